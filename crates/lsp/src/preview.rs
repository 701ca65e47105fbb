//! Windows that follow the typing. Each is hotset under `--control`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::child::Child;
use super::mentions::Language;
use super::workspace::{Source, Workspace};
use super::{Client, Input};
use hotset_assets::paths;

#[derive(Default)]
pub struct Previews(BTreeMap<PathBuf, Child>);

/// Text that is the same as on the disk is not given, so that a drag in the window is written there.
fn set_text(path: &Path, workspace: &Workspace) -> Value {
    let unsaved = workspace.open.get(path).filter(|(_, source)| workspace.is_unsaved(source));
    json!({"command": "set_text", "path": path.to_string_lossy(), "text": unsaved.map(|(_, source)| &source.text)})
}

impl Previews {
    /// A shader is shown in whatever uses it.
    pub fn open(&mut self, path: PathBuf, workspace: &Workspace, client: &Client) -> Result<(), String> {
        let shader = workspace.source(&path).filter(|source| source.language == Language::Glsl);
        let path = shader.map_or(path, |shader| workspace.roots_of(&shader).swap_remove(0));
        if self.0.contains_key(&path) {
            return Ok(());
        }
        hotset_assets::opening::Opening::choose(&path)?;
        let (inbox, shown) = (client.inbox.clone(), path.clone());
        let hear = move |said| drop(inbox.send(Input::Preview(shown.clone(), said)));
        let window = Child::start(&[path.as_os_str(), "--control".as_ref()], hear)
            .map_err(|error| format!("cannot start the window: {error}"))?;
        workspace.open.keys().for_each(|open| window.send(set_text(open, workspace)));
        self.0.insert(path, window);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn follow(&self, changed: &Path, workspace: &Workspace) {
        self.0.values().for_each(|window| window.send(set_text(changed, workspace)));
    }

    pub fn select(&self, source: &Source, position: &Value) {
        let line = position["line"].as_u64().unwrap_or(0).saturating_add(1);
        for window in self.0.values().filter(|_| source.language == Language::Scene) {
            window.send(json!({"command": "select", "file": source.path.to_string_lossy(), "line": line}));
        }
    }

    /// `None` is its end.
    pub fn hear(&mut self, from: &Path, said: Option<Value>, workspace: &Workspace, client: &mut Client) {
        let Some(said) = said else {
            if self.0.remove(from).is_some_and(|mut window| window.has_failed()) {
                client.warn("the preview has ended with an error; the server's log says why");
            }
            return;
        };
        let path = |key: &str| Some(paths::real(&paths::absolute(said[key].as_str()?).ok()?));
        if let (Some("selected"), Some(path)) = (said["event"].as_str(), path("file")) {
            let start = json!({"line": said["line"].as_u64().unwrap_or(1) - 1, "character": 0});
            client.ask(
                "window/showDocument",
                json!({"uri": workspace.uri(&path), "takeFocus": false, "selection": {"start": start, "end": start}}),
                None,
            );
        } else if let (Some("edit"), Some(path), Some(text)) =
            (said["event"].as_str(), path("path"), said["text"].as_str())
        {
            let Some((uri, source)) = workspace.open.get(&path).filter(|(_, source)| said["from"] == *source.text)
            else {
                return self.refuse(&path, workspace, client);
            };
            let changes = json!({uri: [workspace.lines(source).edit_towards(text)]});
            client.ask(
                "workspace/applyEdit",
                json!({"label": "Edit in the preview", "edit": {"changes": changes}}),
                Some(path),
            );
        }
    }

    /// Takes the windows back to what the buffer has.
    pub fn refuse(&self, path: &Path, workspace: &Workspace, client: &Client) {
        client.warn("the change in the preview could not be made in the buffer, and is taken back");
        self.follow(path, workspace);
    }
}
