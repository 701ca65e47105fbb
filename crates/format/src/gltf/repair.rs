//! Brings the JSON that exporters write to the shape that the `gltf` crate takes, and notes what will not be read.

use serde_json::{Map, Value};

use super::SUPPORTED;
use super::pointers::{self, PointerChannel};
use crate::diagnostic::Report;
use crate::skipped::Skipped;

const READ_ATTRIBUTES: [&str; 6] = ["POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0"];

struct Repair<'a> {
    skipped: Skipped,
    report: &'a mut Report,
    /// The JSON pointer to where it is.
    pointer: String,
}

/// Also takes out the channels that the crate has no type for.
pub fn repair(root: &mut Value, report: &mut Report) -> (Skipped, Vec<PointerChannel>) {
    let mut repair = Repair { skipped: Skipped::default(), report, pointer: String::new() };
    for name in root["extensionsUsed"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        repair.note_extension(name);
    }
    repair.value(root);
    // The specification lets a scene have no nodes and a channel no target node; the crate's types do not.
    let shown = root["scene"].as_u64().unwrap_or(0);
    for (index, scene) in (0..).zip(each(root, "scenes")) {
        if index != shown {
            repair.skipped.note("scene", scene.get("name").and_then(Value::as_str).unwrap_or(&index.to_string()));
        }
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    let mut by_pointer = Vec::new();
    for (animation, written) in each(root, "animations").enumerate() {
        let Some(channels) = written.get_mut("channels").and_then(Value::as_array_mut) else { continue };
        for (channel, pointer) in channels.iter().filter_map(|channel| Some((channel, pointers::pointer_of(channel)?)))
        {
            let (targets, sampler) =
                (pointers::resolve(pointer), channel["sampler"].as_u64().unwrap_or(u64::MAX) as usize);
            if targets.is_empty() {
                let whole = crate::diagnostic::Span::whole(&repair.report.file);
                repair.skipped.warn("animation of", pointer, || whole, repair.report);
            }
            by_pointer.extend(targets.into_iter().map(|(owner, property)| PointerChannel {
                animation,
                sampler,
                owner,
                property,
            }));
        }
        channels.retain(|channel| channel["target"].get("node").is_some());
    }
    (repair.skipped, by_pointer)
}

fn each<'a>(value: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Map<String, Value>> {
    value.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// JavaScript writes NaN and infinity as null.
fn has_undefined_numbers(value: &Value) -> bool {
    let Value::Array(items) = value else { return false };
    items.iter().any(Value::is_null) && items.iter().all(|item| item.is_null() || item.is_number())
}

impl Repair<'_> {
    fn note_extension(&mut self, name: &str) {
        if !SUPPORTED.contains(&name) && self.skipped.note("extension", name) {
            self.report.warn(format!("the extension {name} is not supported, and is ignored"));
        }
    }

    fn value(&mut self, value: &mut Value) {
        match value {
            // By section 2.7, an integer may be written as `3.0` or `3e0`.
            Value::Number(number) if number.is_f64() => {
                if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15) {
                    *value = Value::from(whole as i64);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.inside(index, item);
                }
            }
            Value::Object(members) => members.retain(|key, member| self.member(key, member)),
            _ => {}
        }
    }

    fn inside(&mut self, step: impl std::fmt::Display, value: &mut Value) {
        let length = self.pointer.len();
        if value.is_array() || value.is_object() {
            self.pointer += &format!("/{step}");
        }
        self.value(value);
        self.pointer.truncate(length);
    }

    /// Returns whether to keep it.
    fn member(&mut self, key: &str, member: &mut Value) -> bool {
        if member.is_null() || matches!(key, "extras" | "min" | "max") {
            return false;
        } else if has_undefined_numbers(member) {
            self.report.warn(format!("{}/{key} has null in place of numbers, and is ignored", self.pointer));
            return false;
        }
        let names = member.as_object().into_iter().flat_map(Map::keys);
        if key == "extensions" {
            // Some files use more than they declare.
            names.for_each(|name| self.note_extension(name));
        } else if key == "attributes" && self.pointer.starts_with("/meshes/") && !self.pointer.contains("/extensions") {
            let is_read = |name: &str| {
                READ_ATTRIBUTES.contains(&name) || name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_")
            };
            for name in names.filter(|name| !is_read(name)) {
                self.skipped.note("attribute", name);
            }
        } else if key == "targets" {
            let targets = member.as_array().into_iter().flatten().filter_map(Value::as_object);
            for name in targets.flat_map(Map::keys).filter(|name| !READ_ATTRIBUTES[..3].contains(&&name[..])) {
                let whole = crate::diagnostic::Span::whole(&self.report.file);
                self.skipped.warn("morph target attribute", name, || whole, self.report);
            }
        }
        self.inside(key, member);
        true
    }
}
