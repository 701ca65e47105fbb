//! What went wrong, and where.

use std::path::Path;
use std::sync::Arc;

/// Characters of a long source line that are kept on each side of the column.
const EXCERPT_REACH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn label(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// A line of source text, and the byte in it that is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Excerpt {
    pub text: Arc<str>,
    pub caret: usize,
}

/// A spot in a file. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub excerpt: Option<Excerpt>,
}

impl Place {
    pub fn whole(file: &Arc<Path>) -> Self {
        Self { file: file.clone(), line: None, column: None, excerpt: None }
    }

    /// The spot at byte `offset` of `text`, which is line number `line`.
    pub fn in_line(file: &Arc<Path>, line: usize, text: &str, offset: usize) -> Self {
        let text = text.trim_end_matches(['\r', '\n']);
        let (before, after) = text.split_at(text.floor_char_boundary(offset));
        let start = before.char_indices().rev().nth(EXCERPT_REACH).map_or(0, |(at, _)| at);
        let end = after.char_indices().nth(EXCERPT_REACH).map_or(after.len(), |(at, _)| at);
        let excerpt = Excerpt { text: text[start..before.len() + end].into(), caret: before.len() - start };
        Self { file: file.clone(), line: Some(line), column: Some(before.chars().count() + 1), excerpt: Some(excerpt) }
    }

    /// The spot at byte `offset` of a whole file's text.
    pub fn at_offset(file: &Arc<Path>, text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        Self::in_line(file, line, text[start..].lines().next().unwrap_or(""), before.len() - start)
    }

    /// The spot at a line and column of a whole file's text.
    pub fn at_position(file: &Arc<Path>, text: &str, line: usize, column: usize) -> Self {
        let source = text.lines().nth(line.saturating_sub(1)).unwrap_or("");
        let offset = source.char_indices().nth(column.saturating_sub(1)).map_or(source.len(), |(at, _)| at);
        Self::in_line(file, line.max(1), source, offset)
    }

    /// From here to the end of the statement or line.
    pub fn source_text(&self) -> &str {
        self.excerpt.as_ref().and_then(|excerpt| excerpt.text[excerpt.caret..].split(';').next()).unwrap_or("")
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, place: self.clone(), message: message.into() }
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, place: self.clone(), message: message.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Drops repeats and puts errors first, otherwise keeping the order.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = rustc_hash::FxHashSet::default();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
}

/// A file's name as another file wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub name: String,
    pub place: Place,
}

/// Collects what a parser has to say about one file.
pub struct Report {
    pub file: Arc<Path>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    const MOST: usize = 50;

    pub fn new(file: impl Into<Arc<Path>>) -> Self {
        Self { file: file.into(), diagnostics: Vec::new() }
    }

    /// Keeps the first few, so that a file of noise does not give a message a line. Errors have their own count.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.iter().filter(|kept| kept.severity == diagnostic.severity).count() < Self::MOST {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Adds a warning about the file as a whole.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.push(Place::whole(&self.file).warning(message));
    }

    /// An error about the file as a whole, for the caller to return.
    pub fn failure(&self, message: impl Into<String>) -> Diagnostic {
        Place::whole(&self.file).error(message)
    }
}

#[cfg(test)]
impl Report {
    pub fn for_test(name: &str) -> Self {
        Self::new(Path::new(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let place = Place::at_offset(&Path::new("a").into(), "one\r\n\u{e4}\u{f6} x\r\nthree", 10);
        assert_eq!((place.line, place.column), (Some(2), Some(4)));
        assert_eq!(place.excerpt, Some(Excerpt { text: "\u{e4}\u{f6} x".into(), caret: 5 }));
    }

    #[test]
    fn a_long_line_is_cut_around_the_column() {
        let text = format!("{}X{}", "a".repeat(5000), "b".repeat(5000));
        let place = Place::in_line(&Path::new("a").into(), 1, &text, 5000);
        let excerpt = place.excerpt.unwrap();
        assert_eq!(place.column, Some(5001));
        assert!(excerpt.text.len() < 250 && excerpt.text[excerpt.caret..].starts_with('X'));
    }
}
