//! The GLSL in this folder, built into the program.
//!
//! The includes lie at the top. `surfaces/` has the stages that draw models, `passes/` has those that cover a target,
//! and `tracing/` has the path tracer with its own includes.
//! A shader is known by its file name alone, as in `<hotset/noise.glsl>`.
//!
//! The folder is a crate because a package can only carry the files that lie inside it.

use include_dir::{Dir, include_dir};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR");

/// An `.inc` file is text that the translation adds to a user's stage.
const SHADER_EXTENSIONS: [&str; 5] = ["glsl", "inc", "vert", "geom", "frag"];

/// Returns the file name and the text of each shader.
pub fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    FOLDER.files().chain(FOLDER.dirs().flat_map(Dir::files)).filter_map(|file| {
        let name = file.path().file_name()?.to_str()?;
        let (_, extension) = name.rsplit_once('.')?;
        SHADER_EXTENSIONS.contains(&extension).then_some((name, file.contents_utf8()?))
    })
}
