//! Writes the small scenes, shaders and meshes that the tests open, and reads a project's files back.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::{Project, wait_until};

/// glTF's `componentType` for 32-bit floats.
pub const GLTF_FLOAT: u32 = 5126;

/// Returns a scene with a black background, in whose square picture the plane z = 0 runs from -1 to 1.
pub fn scene(fields: &str) -> String {
    format!("(camera: (position: (0, 0, 1), fov: 90), background: (0, 0, 0), {fields})")
}

/// Returns a placement of a `builtin:` shape, with a comma after it.
pub fn shape(name: &str, fields: &str, uniforms: &str) -> String {
    format!("(model: \"builtin:{name}\", uniforms: {{{uniforms}}}, {fields}),")
}

/// Returns a fragment shader whose output is the expression `colour`. The declarations are on its line 2.
pub fn fragment_shader(declarations: &str, colour: &str) -> String {
    format!("in vec2 UV; in vec3 WorldPos; out vec4 c;\n{declarations}\nvoid main() {{ c = {colour}; }}")
}

/// Writes `a.gltf` with one triangle in the middle of the view. The fields of `overrides` replace the document's.
///
/// Accessor 0 has the positions. Accessors 1 and 2 have one key for an animation: the time 0, and the value (0, -1, 0).
pub fn write_triangle_gltf(project: &Project, overrides: Value) {
    let accessor =
        |kind: &str, count: u32| json!({"bufferView": 0, "componentType": GLTF_FLOAT, "type": kind, "count": count});
    let mut document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [accessor("VEC3", 3), accessor("SCALAR", 1), accessor("VEC3", 1)],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 0}, "material": 0}]}],
        "materials": [{}],
        "nodes": [{"mesh": 0}],
    });
    document.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    project.write("a.bin", bytemuck::cast_slice(&[0f32, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 1.0, 0.0]));
    project.write("a.gltf", document.to_string());
}

impl Project {
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn picture(&self, name: &str) -> RgbaImage {
        image::open(self.path(name)).unwrap().into()
    }

    /// Waits until a file has exactly this text.
    #[track_caller]
    pub fn wait_for_text(&self, name: &str, text: &str) {
        let read = || std::fs::read_to_string(self.path(name)).unwrap_or_default();
        wait_until(|| read() == text, read);
    }

    /// Returns the sorted paths of all files below a folder, relative to that folder.
    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        for entry in std::fs::read_dir(self.path(folder)).unwrap() {
            let entry = entry.unwrap();
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                files.extend(self.files_in(&format!("{folder}/{name}")).iter().map(|inner| format!("{name}/{inner}")));
            } else {
                files.push(name);
            }
        }
        files.sort();
        files
    }
}
