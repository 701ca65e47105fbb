//! A glTF file while it is put together: its lists, its extensions and its buffer.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub const VERTICES: Option<u32> = Some(34962);
pub const INDICES: Option<u32> = Some(34963);
/// A file that uses one of these has no image without it.
const REQUIRED: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

pub trait Component: bytemuck::Pod {
    const TYPE: u32;
}

impl Component for u16 {
    const TYPE: u32 = 5123;
}

impl Component for u32 {
    const TYPE: u32 = 5125;
}

impl Component for f32 {
    const TYPE: u32 = 5126;
}

#[derive(Default)]
pub struct Document {
    /// By JSON pointer.
    lists: BTreeMap<&'static str, Vec<Value>>,
    buffer: Vec<u8>,
}

/// The value at a JSON pointer, which is made if it is not there.
pub fn slot<'a>(tree: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer.split('/').skip(1).fold(tree, |tree, key| &mut tree[key])
}

fn note_extensions(value: &Value, used: &mut BTreeSet<String>) {
    used.extend(value["extensions"].as_object().into_iter().flat_map(|extensions| extensions.keys().cloned()));
    let inside = value.as_object().into_iter().flat_map(|members| members.values());
    inside.chain(value.as_array().into_iter().flatten()).for_each(|inner| note_extensions(inner, used));
}

impl Document {
    /// Returns its number in the list.
    pub fn add(&mut self, list: &'static str, value: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(value);
        list.len() - 1
    }

    pub fn get(&mut self, list: &'static str, number: usize) -> &mut Value {
        &mut self.lists.entry(list).or_default()[number]
    }

    pub fn count(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, Vec::len)
    }

    pub fn add_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        target.into_iter().for_each(|target| view["target"] = target.into());
        self.buffer.extend_from_slice(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("/bufferViews", view)
    }

    /// Of elements that are so many numbers wide.
    pub fn add_accessor<T: Component>(&mut self, numbers: &[T], width: usize, target: Option<u32>) -> usize {
        let view = self.add_view(bytemuck::cast_slice(numbers), target);
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(width - 1).unwrap_or(&"MAT4");
        self.add(
            "/accessors",
            json!({"bufferView": view, "componentType": T::TYPE, "count": numbers.len() / width, "type": kind}),
        )
    }

    /// The same with the least and the greatest of each component, as positions and times must have.
    pub fn add_bounded(&mut self, numbers: &[f32], width: usize, target: Option<u32>) -> usize {
        let number = self.add_accessor(numbers, width, target);
        for (key, choose) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let extreme = |at: usize| numbers[at..].iter().step_by(width).copied().reduce(choose);
            self.get("/accessors", number)[key] = Value::from_iter((0..width).filter_map(extreme));
        }
        number
    }

    pub fn finish(mut self) -> Result<Vec<Vec<u8>>, String> {
        let mut root = json!({"asset": {"version": "2.0", "generator": concat!("hotset ", env!("CARGO_PKG_VERSION"))}, "scene": 0});
        if !self.buffer.is_empty() {
            self.add("/buffers", json!({"byteLength": self.buffer.len()}));
        }
        for (pointer, list) in self.lists {
            *slot(&mut root, pointer) = list.into();
        }
        let mut used = BTreeSet::new();
        note_extensions(&root, &mut used);
        let required = Vec::from_iter(used.iter().filter(|name| REQUIRED.contains(&&name[..])));
        for (key, names) in [("extensionsRequired", required), ("extensionsUsed", used.iter().collect())] {
            if !names.is_empty() {
                root[key] = json!(names);
            }
        }
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');

        let mut pieces = vec![Vec::new()];
        for (kind, chunk) in
            [(b"JSON", text), (b"BIN\0", self.buffer)].into_iter().filter(|(_, chunk)| !chunk.is_empty())
        {
            pieces.extend([[&(chunk.len() as u32).to_le_bytes()[..], kind].concat(), chunk]);
        }
        let length = u32::try_from(12 + pieces.iter().map(Vec::len).sum::<usize>());
        let length =
            length.map_err(|_| "the scene is larger than the 4 GiB that a GLB can hold; export it to a folder")?;
        pieces[0] = [*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes()].concat();
        Ok(pieces)
    }
}
