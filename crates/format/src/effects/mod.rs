//! Shaders that were written for other tools, translated into scenes with passes.

pub mod glsl_viewer;
pub mod isf;
pub mod shadertoy;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use super::diagnostic::{Diagnostic, Report};
use super::glsl::ShaderFile;
use super::scene::{self, Embedded, SceneFile, literal};
use super::text;

/// The entries of a scene's fields, as RON.
#[derive(Default)]
pub struct Translation {
    models: Vec<String>,
    uniforms: Vec<String>,
    targets: Vec<String>,
    passes: Vec<String>,
    post: Vec<String>,
    embedded: Vec<Embedded>,
}

fn entry(name: &str, value: &str) -> String {
    format!("{}: {value}", literal::string(name))
}

/// As in `, textures: {"A": "a.png"}`, or nothing.
fn map_field(field: &str, entries: &[(String, String)]) -> String {
    let entries = Vec::from_iter(entries.iter().map(|(name, value)| entry(name, &literal::string(value))));
    if entries.is_empty() { String::new() } else { format!(", {field}: {{{}}}", entries.join(", ")) }
}

impl Translation {
    /// Adds a shader of `prelude` and then `code`, and returns what to call it. Messages call it `title`.
    fn embed(
        &mut self,
        origin: &Path,
        title: &str,
        extension: &str,
        prelude: &str,
        code: &str,
    ) -> Result<String, Diagnostic> {
        let report = Report::new(origin.with_file_name(format!("{} ({title})", text::file_name(origin))));
        let stem = origin.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}.{}.{extension}", title.to_lowercase().replace(' ', "_"));
        // So that a fault in the author's text has the author's line.
        ShaderFile::scan(code, &report)?;
        let file = ShaderFile::scan(&format!("{prelude}{code}"), &report)?.after_lines(prelude.lines().count());
        self.embedded.push(Embedded { name: name.clone(), file: Arc::new(file) });
        Ok(name)
    }

    pub fn text(&self) -> String {
        let mut text = "Scene(\n    background: (0, 0, 0),\n".to_owned();
        for (field, [open, close], entries) in [
            ("models", ['[', ']'], &self.models),
            ("uniforms", ['{', '}'], &self.uniforms),
            ("targets", ['{', '}'], &self.targets),
            ("passes", ['[', ']'], &self.passes),
            ("post", ['[', ']'], &self.post),
        ] {
            if !entries.is_empty() {
                let lines: String = entries.iter().map(|entry| format!("        {entry},\n")).collect();
                text += &format!("    {field}: {open}\n{lines}    {close},\n");
            }
        }
        text + ")\n"
    }

    /// Whether an earlier one gave just this.
    pub fn is(&self, scene: &SceneFile) -> bool {
        let texts = |all: &[Embedded]| Vec::from_iter(all.iter().map(|embedded| embedded.file.text.clone()));
        scene.text == self.text() && texts(&scene.embedded) == texts(&self.embedded)
    }

    pub fn into_scene(self, origin: &Arc<Path>) -> Result<SceneFile, Diagnostic> {
        let whole = |error: Diagnostic| Report::new(origin.clone()).failure(error.message);
        let mut scene = scene::translated(origin, self.text(), Vec::new()).map_err(whole)?;
        scene.embedded = self.embedded;
        Ok(scene)
    }
}
