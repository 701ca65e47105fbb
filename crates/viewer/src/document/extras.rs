//! The placements that `--control` adds, which are in no file. They arrive as JSON, and the loader takes them as RON.

use std::collections::BTreeMap;
use std::path::Path;

use hotset_assets::extras;
use hotset_format::scene::literal;
use hotset_format::text;
use serde_json::{Map, Value};

const FIELDS: [&str; 9] =
    ["model", "name", "position", "rotation", "scale", "spin", "visible", "animation", "uniforms"];

/// The fields of one placement.
pub type Fields = Map<String, Value>;

/// The added placements, by id.
#[derive(Default)]
pub struct Extras(BTreeMap<u64, Fields>);

impl Extras {
    pub fn get(&self, id: u64) -> Result<&Fields, String> {
        self.0.get(&id).ok_or_else(|| format!("no model has the id {id}"))
    }

    /// Adds or replaces a placement and returns its RON text. If a scene would not accept it, nothing changes.
    pub fn place(&mut self, id: u64, fields: Fields, opened: &Path) -> Result<String, String> {
        if let Some(name) = fields.keys().find(|name| !FIELDS.contains(&&name[..])) {
            return Err(format!("unknown field `{name}`{}", text::suggestion(name, FIELDS)));
        }
        let written: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {}", to_ron(value))).collect();
        let text = format!("({})", written.join(", "));
        extras::scene_of(&[&text], opened).map_err(|error| error.message)?;
        self.0.insert(id, fields);
        Ok(text)
    }

    pub fn remove(&mut self, id: u64) -> Result<(), String> {
        self.get(id)?;
        self.0.remove(&id);
        Ok(())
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
