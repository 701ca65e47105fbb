//! A fragment shader by itself or on a mesh. As in glslViewer, macros choose which pass of it is compiled.

use std::collections::BTreeSet;

use super::{Translation, entry, map_field};
use crate::glsl::ShaderFile;
use crate::scene::literal;
use crate::text;

/// The names of the files that were opened together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    pub fragment: String,
    /// Vertex, geometry and tessellation shaders.
    pub other_stages: Vec<String>,
    pub mesh: Option<String>,
    /// For `u_tex0` and on.
    pub images: Vec<String>,
}

/// `shader` is the fragment shader, once it has loaded.
pub fn translate(files: &Files, shader: Option<&ShaderFile>) -> Translation {
    let (mut translation, fragment) = (Translation::default(), literal::string(&files.fragment));
    let names = || shader.into_iter().flat_map(ShaderFile::names);
    let images = Vec::from_iter(
        files.images.iter().enumerate().map(|(number, image)| (format!("u_tex{number}"), image.clone())),
    );
    let textures = map_field("textures", &images);
    let under = |name: &str| format!("name: \"{name}\", shader: {fragment}, defines: {{\"{name}\": 1}}{textures}");

    for (prefix, sampler) in [("BUFFER_", "u_buffer"), ("DOUBLE_BUFFER_", "u_doubleBuffer")] {
        for number in names().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).collect::<BTreeSet<u8>>() {
            let target = format!("{sampler}{number}");
            if names().any(|name| name == target) {
                let size = shader.and_then(|shader| size(shader.comment_on(&target)?)).unwrap_or_default();
                translation.targets.push(entry(&target, &format!("(format: Rgba32F{size})")));
                translation.passes.push(format!("({}, to: [\"{target}\"])", under(&format!("{prefix}{number}"))));
            }
        }
    }
    let stages =
        Vec::from_iter(files.other_stages.iter().chain([&files.fragment]).map(|name| literal::string(name))).join(", ");
    let Some(mesh) = &files.mesh else {
        let is_plain = translation.passes.is_empty() && files.other_stages.is_empty();
        if is_plain {
            translation.post.push(format!("(shader: {fragment}{textures})"));
        } else {
            translation.passes.push(format!("(shader: [{stages}]{textures})"));
        }
        return translation;
    };
    translation.models.push(format!("(model: {})", literal::string(mesh)));
    if names().any(|name| name == "BACKGROUND") {
        translation.passes.push(format!("({})", under("BACKGROUND")));
    }
    translation.passes.push(format!("(draw: All, shader: [{stages}]{textures})"));
    if names().any(|name| name == "POSTPROCESSING") {
        translation.post.push(format!("(shader: {fragment}, defines: {{\"POSTPROCESSING\": 1}}{textures})"));
    }
    translation
}

/// From a comment such as `0.5` or `512x256`.
fn size(comment: &str) -> Option<String> {
    match comment.split_once('x') {
        Some((width, height)) => {
            Some(format!(", size: ({}, {})", width.parse::<u32>().ok()?, height.parse::<u32>().ok()?))
        }
        None => text::number(comment).ok().filter(|scale| *scale > 0.0).map(|scale| format!(", scale: {scale}")),
    }
}
