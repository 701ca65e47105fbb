//! GLSL: scanning files, expanding includes, finding declarations,
//! bringing dialects to 330 core, and reading drivers' logs.

mod conditions;
mod dialect;
mod expand;
mod file;
mod interface;
pub mod library;
pub mod log;
mod probes;
mod references;
mod stage;
mod symbols;
#[cfg(test)]
mod tests;
mod tokens;

use std::sync::Arc;

pub use dialect::Compilable;
pub use expand::expand;
use file::Line;
pub use file::{Hint, ShaderFile};
pub use interface::Shader;
pub use probes::PROBE_LOCATION;
pub use references::references;
pub use stage::ShaderStage;
use symbols::Symbols;
pub use symbols::{Declaration, DeclarationKind};
use tokens::TokenRange;

use super::diagnostic::{Diagnostic, Span};

/// A line that may be compiled.
#[derive(Clone, Copy, Debug)]
struct LineOrigin {
    file: usize,
    line: usize,
    /// It is in no branch that only the driver can decide.
    is_certain: bool,
}

/// One stage with its includes filled in and its comments gone.
#[derive(Debug)]
pub struct Expanded {
    pub stage: ShaderStage,
    pub defines: Vec<(String, String)>,
    /// The first is the stage's own file.
    pub files: Vec<Arc<ShaderFile>>,
    /// Drivers disagree about `#line`, so it is not used.
    lines: Vec<LineOrigin>,
    /// Includes that failed in a branch that only the driver can decide, by their position in `lines`.
    problems: Vec<(usize, Diagnostic)>,
    pub symbols: Symbols,
    /// Of everything that decides what is compiled.
    pub hash: u64,
}

impl Expanded {
    fn line(&self, line: usize) -> &Line {
        let origin = self.lines[line];
        &self.files[origin.file].lines[origin.line]
    }

    fn all_code(&self) -> impl Iterator<Item = &str> {
        (0..self.lines.len()).map(|line| &self.line(line).code[..])
    }

    pub fn span(&self, token_range: &TokenRange) -> Span {
        let origin = self.lines[token_range.line];
        self.files[origin.file].span(origin.line, token_range.bytes.clone())
    }

    /// Where the name is first declared, or else first used.
    pub fn span_of(&self, name: &str) -> Option<Span> {
        self.symbols.span_of(name).map(|token_range| self.span(token_range))
    }

    pub fn start(&self) -> Span {
        let own = &self.files[0];
        Span::in_text(&own.path, &own.text, 0..own.text.lines().next().map_or(0, str::len))
    }

    /// Whether it includes one of our own files, such as `pbr.glsl`.
    fn includes_built_in(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.path.as_os_str() == &format!("<hotset/{name}>")[..])
    }

    /// Every name in every file, also in the branches that are not compiled.
    pub fn written_names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| &file.names).map(String::as_str)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.names.contains(name))
    }
}

pub fn is_identifier(word: &str) -> bool {
    words(word).next() == Some((0, word))
}

/// The identifiers in a line of code, each with its offset.
pub fn words(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = code.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    runs.filter(|run| run.starts_with(|first: char| !first.is_ascii_digit()))
        .map(|run| (super::text::offset_in(code, run), run))
}
