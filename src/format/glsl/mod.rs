//! GLSL: scanning files, expanding includes, bringing dialects to 330 core, and reading drivers' logs.

mod conditions;
mod dialect;
mod expand;
pub mod library;
pub mod log;
mod source;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use dialect::Compilable;
pub use expand::expand;
use rustc_hash::FxHashSet;
pub use source::{Hint, Source};

use super::diagnostic::{Diagnostic, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    Geometry,
    Fragment,
}

/// One stage with its includes filled in and its comments gone.
#[derive(Debug)]
pub struct Expanded {
    pub stage: Stage,
    defines: Vec<(String, String)>,
    /// The first is the stage's own file.
    pub files: Vec<Arc<Source>>,
    /// Each line that may be compiled, as a file and a line of it. Drivers disagree about `#line`, so it is not used.
    lines: Vec<(usize, usize)>,
    /// Includes that failed in a branch that only the driver can decide, by their position in `lines`.
    problems: Vec<(usize, Diagnostic)>,
    words: FxHashSet<String>,
    /// Of everything that decides what is compiled.
    pub hash: u64,
}

impl Expanded {
    fn code(&self, line: usize) -> &str {
        let (file, line) = self.lines[line];
        &self.files[file].lines[line].code
    }

    fn all_code(&self) -> impl Iterator<Item = &str> {
        (0..self.lines.len()).map(|line| self.code(line))
    }

    fn place(&self, line: usize, offset: usize) -> Place {
        let (file, line) = self.lines[line];
        self.files[file].place(line, offset)
    }

    /// Whether the word is in code that may be compiled.
    pub fn uses(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn count(&self, word: &str) -> usize {
        self.all_code().flat_map(words).filter(|&(_, found)| found == word).count()
    }

    /// Every word of every file, in whichever branch.
    pub fn written_words(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| &file.words).map(String::as_str)
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.files.iter().any(|file| file.words.contains(word))
    }

    /// Where the word first stands, which for a variable is its declaration.
    pub fn find(&self, word: &str) -> Option<Place> {
        let in_line = |(line, code)| words(code).find(|&(_, found)| found == word).map(|(at, _)| self.place(line, at));
        self.uses(word).then(|| self.all_code().enumerate().find_map(in_line)).flatten()
    }

    /// Whether a line holds both words, as a declaration holds a type and a name.
    pub fn pairs(&self, first: &str, second: &str) -> bool {
        let holds = |code: &str| [first, second].iter().all(|wanted| words(code).any(|(_, word)| word == *wanted));
        self.uses(first) && self.all_code().any(holds)
    }

    /// The variables that it declares as `in` or as `out`, apart from blocks and those with a location.
    pub fn interface(&self, direction: &str) -> Vec<&str> {
        let statements = self.all_code().flat_map(|code| code.split_inclusive(';'));
        let plain =
            statements.filter(|statement| statement.ends_with(';') && !statement.contains(['(', ')', '{', '#']));
        let declared =
            plain.filter(|statement| words(statement).any(|(_, word)| word == direction || word == "varying"));
        declared.flat_map(source::declared).collect()
    }

    pub fn hint(&self, name: &str) -> Option<Hint> {
        self.files.iter().flat_map(|file| &file.hints).find(|(hinted, _)| hinted == name).map(|&(_, hint)| hint)
    }

    pub fn start(&self) -> Place {
        Place::at_offset(&self.files[0].path, &self.files[0].text, 0)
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
