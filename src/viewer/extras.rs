//! Placements that `--control` adds. They make a scene of their own beside the opened file, and so load and reload
//! like any others.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use crate::format::diagnostic::Place;
use crate::format::scene::{self, SceneFile, literal};
use crate::format::text;

/// Stands for the file that would hold them.
pub const FILE_NAME: &str = "<control>";
const FIELDS: [&str; 9] =
    ["model", "name", "position", "rotation", "scale", "spin", "visible", "animation", "uniforms"];

/// Of one placement.
pub type Fields = Map<String, Value>;

#[derive(Default)]
pub struct Extras(BTreeMap<u64, Fields>);

impl Extras {
    pub fn get(&self, id: u64) -> Result<&Fields, String> {
        self.0.get(&id).ok_or_else(|| format!("no model has the id {id}"))
    }

    /// Returns the scene of them all. Fields that a scene would not accept change nothing.
    pub fn place(&mut self, id: u64, fields: Fields, opened: &Path) -> Result<SceneFile, String> {
        if let Some(name) = fields.keys().find(|name| !FIELDS.contains(&&name[..])) {
            return Err(format!("unknown field `{name}`{}", text::suggestion(name, FIELDS)));
        }
        let old = self.0.insert(id, fields);
        let scene = self.scene(opened);
        if scene.is_err() {
            self.0.remove(&id);
            self.0.extend(old.map(|old| (id, old)));
        }
        scene
    }

    pub fn remove(&mut self, id: u64, opened: &Path) -> Result<SceneFile, String> {
        self.get(id)?;
        self.0.remove(&id);
        self.scene(opened)
    }

    fn scene(&self, opened: &Path) -> Result<SceneFile, String> {
        let placement = |fields: &Fields| {
            let fields = fields.iter().map(|(name, value)| format!("{name}: {}", to_ron(value)));
            format!("({}),\n", Vec::from_iter(fields).join(", "))
        };
        let text = format!("(models: [\n{}])", self.0.values().map(placement).collect::<String>());
        let path = opened.with_file_name(FILE_NAME).into();
        scene::translated(&path, text, vec![Place::whole(&path); self.0.len()]).map_err(|error| error.message)
    }
}

fn to_ron(value: &Value) -> String {
    match value {
        Value::String(text) => literal::string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(to_ron).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entry = |(name, value): (&String, &Value)| format!("{}: {}", literal::string(name), to_ron(value));
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        Value::Null => "None".to_owned(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
