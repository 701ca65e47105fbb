//! Keeps names right when the editor renames or moves files and folders.

use std::ops::Range;
use std::path::PathBuf;

use hotset_assets::moves::Moves;
use hotset_assets::renaming::{self, EditedFile, Holder, Renaming};
use hotset_format::glsl::ShaderStage;
use hotset_format::table::FileKind;
use serde_json::{Map, Value, json};

use super::text::{self, Lines};
use super::workspace::Workspace;

/// Returns the workspace edit, and the sentences about names that it cannot keep right. `files` has the protocol's
/// old and new URIs. Nothing has moved yet.
pub fn edits(workspace: &Workspace, files: &Value) -> (Value, Vec<String>) {
    let mut moves = Moves::default();
    for file in files.as_array().into_iter().flatten() {
        // `path_in` would follow a symlink, and it is the symlink itself that is renamed.
        let path = |key: &str| text::path_of(file[key].as_str()?);
        if let Some((old, new)) = path("oldUri").zip(path("newUri")) {
            moves.add(&old, &new);
        }
    }
    let Renaming { files, problems } = plan(workspace, &moves);
    let mut changes = Map::new();
    for file in files {
        let editors_text = workspace.open.get(&file.path).map_or(file.text.as_str(), |(_, source)| &source.text);
        let lines = Lines::new(editors_text, workspace.encoding);
        let edits =
            file.edits.iter().map(|edit| lines.edit(&in_editors_text(&edit.range, &file, editors_text), &edit.text));
        changes.insert(workspace.uri(&file.path), edits.collect());
    }
    (json!({"changes": changes}), problems.into_iter().collect())
}

fn plan(workspace: &Workspace, moves: &Moves) -> Renaming {
    let starts = workspace.all_files().into_iter().filter_map(as_holder).collect();
    renaming::plan(&workspace.files, moves, starts, &workspace.folders)
}

/// Returns `None` for a file whose extension does not say that it can name others. An include with such an extension
/// is reached through the shader that includes it.
fn as_holder(path: PathBuf) -> Option<Holder> {
    let is_shader_stage = ShaderStage::of(&path.to_string_lossy()).is_some();
    let kind = if is_shader_stage { FileKind::Shader } else { FileKind::of(&path)? };
    (!matches!(kind, FileKind::Image | FileKind::Buffer)).then_some(Holder { path, kind })
}

/// Some editors leave the byte order mark in the text that they send, and count it as a character.
fn in_editors_text(range: &Range<usize>, file: &EditedFile, editors_text: &str) -> Range<usize> {
    let mark_length = editors_text.len().saturating_sub(file.text.len());
    range.start + mark_length..range.end + mark_length
}
