//! Keeping names right when the editor moves files or folders.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::mentions::Language;
use super::path_in;
use super::workspace::Workspace;
use hotset_assets::paths;

/// `files` are the protocol's old and new URIs. Nothing has moved yet.
pub fn edits(workspace: &Workspace, files: &Value) -> Value {
    let moves = files
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|file| path_in(&file["oldUri"]).zip(path_in(&file["newUri"])));
    let moves = Vec::from_iter(moves);
    let afterwards = |path: &Path| -> PathBuf {
        let moved =
            moves.iter().find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?).components().collect()));
        moved.unwrap_or_else(|| path.to_owned())
    };
    let mut changes = Map::new();
    for source in workspace.all_sources() {
        let (new_path, lines, mut edits) = (afterwards(&source.path), workspace.lines(&source), Vec::new());
        let Some((old_folder, new_folder)) = source.path.parent().zip(new_path.parent()) else { continue };
        for (mention, named) in workspace.links(&source) {
            let (written, target) = (source.name(mention), afterwards(&named));
            if target == named && new_folder == old_folder {
                continue;
            }
            // A name that starts from the project's root goes on doing so.
            let is_beside = paths::real(&old_folder.join(written.replace('\\', "/"))) == named;
            let root = paths::root_of(new_folder).filter(|root| !is_beside && target.starts_with(root));
            let name = match Path::new(written).is_absolute() {
                true => target.to_string_lossy().replace('\\', "/"),
                false => paths::name_from(root.unwrap_or(new_folder), &target),
            };
            let needs_quotes = source.language == Language::Model
                && name.contains([' ', '#'])
                && !source.text[..mention.range.start].ends_with('"');
            if name != written {
                edits.push(lines.edit(&mention.range, &if needs_quotes { format!("\"{name}\"") } else { name }));
            }
        }
        if !edits.is_empty() {
            changes.insert(workspace.uri(&source.path), edits.into());
        }
    }
    json!({"changes": changes})
}
