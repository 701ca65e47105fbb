//! The scene that stands for a fragment shader which is opened by itself.

use std::path::Path;
use std::sync::Arc;

use super::fetch::{Fetched, Fetcher};
use crate::Options;
use hotset_format::diagnostic::Report;
use hotset_format::effects::{Translation, glsl_viewer, isf};
use hotset_format::glsl::ShaderFile;
use hotset_format::table::FileKind;
use hotset_format::text::file_name;

pub fn translate(
    fetcher: &mut Fetcher,
    path: &Path,
    files: &glsl_viewer::Files,
    options: &Options,
) -> Fetched<Translation> {
    // The pass that names the shader says so if it is missing.
    let found = fetcher.follow(path, &files.fragment, false).0;
    let shader: Option<Arc<ShaderFile>> = found.and_then(|found| fetcher.read(FileKind::Shader, &found).ok());
    let Some((shader, header)) = shader.as_deref().and_then(|shader| Some((shader, isf::header(shader)?))) else {
        return Ok(glsl_viewer::translate(files, shader.as_deref()));
    };
    let vertex = file_name(&path.with_extension("vs"));
    let has_vertex = matches!(fetcher.follow(path, &vertex, false), (Some(_), None));
    let flag = options.textures.iter().find(|(name, _)| name == "inputImage").map(|(_, image)| image.to_string_lossy());
    let beside = isf::Surroundings { vertex: has_vertex.then_some(&vertex), first_image: flag.as_deref() };
    let mut report = Report::new(shader.path.clone());
    let translation = isf::translate(shader, header, &beside, &mut report);
    fetcher.diagnostics.extend(report.diagnostics);
    translation.or_else(|error| fetcher.fail(error))
}
