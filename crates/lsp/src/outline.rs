//! A file's parts, as a tree.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::mentions::{self, Language};
use super::shader;
use super::text::Lines;
use super::workspace::{Source, Workspace};
use hotset_format::glsl::DeclarationKind;
use hotset_format::limits;
use hotset_format::scene::help::Owner;
use hotset_format::scene::walk::{Event, Walk};
use hotset_format::text::range_in;

/// The protocol's numbers for the icons.
const PROPERTY: u8 = 7;
const FUNCTION: u8 = 12;
const VARIABLE: u8 = 13;
const OBJECT: u8 = 19;

fn part(lines: &Lines, name: &str, detail: &str, kind: u8, range: &Range<usize>) -> Value {
    let (name, range) = (if name.trim().is_empty() { detail } else { name }, lines.range(range));
    json!({"name": name, "detail": detail, "kind": kind, "range": range, "selectionRange": range})
}

pub fn of(workspace: &Workspace, source: &Source, lines: &Lines) -> Value {
    match source.language {
        Language::Scene => of_scene(lines),
        Language::Model => {
            let statements =
                source.text.lines().map(|line| (line, mentions::words_of(line))).filter(|(_, words)| words.len() > 1);
            statements
                .map(|(line, words)| part(lines, words[1], words[0], PROPERTY, &range_in(&source.text, line)))
                .collect()
        }
        Language::Glsl => {
            let symbols = shader::symbols(workspace, source).into_iter();
            let global = symbols.filter(|symbol| {
                symbol.path == source.path && !symbol.is_local && symbol.declaration.kind != DeclarationKind::Field
            });
            let kind = |kind| if kind == DeclarationKind::Function { FUNCTION } else { VARIABLE };
            global
                .map(|symbol| {
                    part(
                        lines,
                        &symbol.declaration.name,
                        &symbol.signature,
                        kind(symbol.declaration.kind),
                        &symbol.range,
                    )
                })
                .collect()
        }
    }
}

fn of_scene(lines: &Lines) -> Value {
    // The parts that no later one has taken in yet, each with its start and depth; and the labels of those still open.
    let (mut parts, mut labels, mut key) = (Vec::<(usize, usize, Value)>::new(), FxHashMap::default(), None);
    for event in Walk::new(lines.text) {
        match event {
            Event::Word(word) if word.is_string => match word.spot.field {
                Some("name") => drop(labels.insert(word.spot.owner_start, word.text)),
                Some("model" | "shader") => drop(labels.entry(word.spot.owner_start).or_insert(word.text)),
                Some("views" | "targets" | "buffers") => key = Some(word.text),
                _ => {}
            },
            Event::Closed(scope, end) => {
                let Some(owner) =
                    scope.owner.filter(|owner| ![Owner::Scene, Owner::Grid, Owner::Stencil].contains(owner))
                else {
                    continue;
                };
                let (label, detail) = (labels.remove(&scope.start).or(key.take()), format!("{owner:?}").to_lowercase());
                let mut whole = part(lines, label.unwrap_or(""), &detail, OBJECT, &(scope.start..end));
                let mut inside = parts.split_off(parts.partition_point(|(start, ..)| *start < scope.start));
                inside.retain(|(_, depth, _)| *depth <= limits::DEPTH);
                let depth = inside.iter().map(|(_, depth, _)| depth + 1).max().unwrap_or(0);
                whole["children"] = inside.into_iter().map(|(.., child)| child).collect();
                parts.push((scope.start, depth, whole));
            }
            Event::Word(_) => {}
        }
    }
    parts.into_iter().map(|(.., part)| part).collect()
}
