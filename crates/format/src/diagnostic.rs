//! What went wrong, and where.

use std::ops::Range;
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

/// A line of source text, and the bytes in it that are meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Excerpt {
    pub text: Arc<str>,
    pub marked: Range<usize>,
}

impl Excerpt {
    /// What comes before the marked text, that text, and the rest.
    pub fn parts(&self) -> [&str; 3] {
        [&self.text[..self.marked.start], &self.text[self.marked.clone()], &self.text[self.marked.end..]]
    }
}

/// Both count from 1, and the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A stretch of a file, or all of one that has no lines to speak of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: Arc<Path>,
    /// Its end is just past the last character.
    pub range: Option<Range<Position>>,
    /// Of its first line.
    pub excerpt: Option<Excerpt>,
}

impl Span {
    pub fn whole(file: &Arc<Path>) -> Self {
        Self { file: file.clone(), range: None, excerpt: None }
    }

    /// Some bytes of `text`, which is line number `line`.
    pub fn in_line(file: &Arc<Path>, line: usize, text: &str, bytes: Range<usize>) -> Self {
        let text = text.trim_end_matches(['\r', '\n']);
        let (start, end) =
            (text.floor_char_boundary(bytes.start), text.floor_char_boundary(bytes.end.max(bytes.start)));
        let first = text[..start].char_indices().rev().nth(EXCERPT_REACH).map_or(0, |(at, _)| at);
        let last = text[start..].char_indices().nth(EXCERPT_REACH).map_or(text.len(), |(at, _)| start + at);
        let position = |offset: usize| Position { line, column: text[..offset].chars().count() + 1 };
        Self {
            file: file.clone(),
            range: Some(position(start)..position(end)),
            excerpt: Some(Excerpt { text: text[first..last].into(), marked: start - first..end.min(last) - first }),
        }
    }

    /// Some bytes of a whole file's text.
    pub fn in_text(file: &Arc<Path>, text: &str, bytes: Range<usize>) -> Self {
        let newlines = |part: &str| memchr::memchr_iter(b'\n', part.as_bytes()).count();
        let (start, end) =
            (text.floor_char_boundary(bytes.start), text.floor_char_boundary(bytes.end.max(bytes.start)));
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let (number, line) = (newlines(&text[..start]) + 1, text[line_start..].lines().next().unwrap_or(""));
        let mut span = Self::in_line(file, number, line, start - line_start..end - line_start);
        if let Some((range, (_, last_line))) = span.range.as_mut().zip(text[start..end].rsplit_once('\n')) {
            range.end = Position { line: number + newlines(&text[start..end]), column: last_line.chars().count() + 1 };
        }
        span
    }

    /// The token at byte `offset` of a whole file's text, for readers that tell only where a fault starts.
    pub fn at_offset(file: &Arc<Path>, text: &str, offset: usize) -> Self {
        Self::in_text(file, text, token_at(text, offset))
    }

    /// The same for a line and column.
    pub fn at_position(file: &Arc<Path>, text: &str, line: usize, column: usize) -> Self {
        let source = text.lines().nth(line.saturating_sub(1)).unwrap_or("");
        let offset = source.char_indices().nth(column.saturating_sub(1)).map_or(source.len(), |(at, _)| at);
        Self::in_line(file, line.max(1), source, token_at(source, offset))
    }

    pub fn line(&self) -> Option<usize> {
        Some(self.range.as_ref()?.start.line)
    }

    pub fn column(&self) -> Option<usize> {
        Some(self.range.as_ref()?.start.column)
    }

    /// As far as its first line has it.
    pub fn source_text(&self) -> &str {
        self.excerpt.as_ref().map_or("", |excerpt| excerpt.parts()[1])
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, span: self.clone(), message: message.into() }
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, span: self.clone(), message: message.into() }
    }
}

/// A quoted string, a run of the characters that names and numbers have, or else one character.
fn token_at(text: &str, offset: usize) -> Range<usize> {
    let start = text.floor_char_boundary(offset);
    let rest = text[start..].lines().next().unwrap_or("");
    let quoted = rest.strip_prefix('"').and_then(|inside| inside.find('"')).map(|at| at + 2);
    let word = rest.find(|c: char| !c.is_alphanumeric() && !"_.-+".contains(c)).unwrap_or(rest.len());
    start..start + quoted.unwrap_or(word).max(rest.ceil_char_boundary(1))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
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
    pub span: Span,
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
        self.push(Span::whole(&self.file).warning(message));
    }

    /// An error about the file as a whole, for the caller to return.
    pub fn failure(&self, message: impl Into<String>) -> Diagnostic {
        Span::whole(&self.file).error(message)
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
        let span = Span::at_offset(&Path::new("a").into(), "one\r\n\u{e4}\u{f6} x\r\nthree", 10);
        assert_eq!((span.line(), span.column()), (Some(2), Some(4)));
        assert_eq!(span.excerpt, Some(Excerpt { text: "\u{e4}\u{f6} x".into(), marked: 5..6 }));
    }

    #[test]
    fn a_place_ends_where_its_text_does_on_whichever_line() {
        let end = |span: Span| span.range.map(|range| (range.end.line, range.end.column));
        let (file, text) = (Path::new("a").into(), "a: (1,\r\n \u{e4}) \"b c\" -1.5;");
        assert_eq!(end(Span::in_text(&file, text, 3..12)), Some((2, 4)));
        assert_eq!(Span::in_text(&file, text, 3..12).source_text(), "(1,");
        let tokens = [0, 13, 19, 23, 99].map(|offset| Span::at_offset(&file, text, offset).source_text().to_owned());
        assert_eq!(tokens, ["a", "\"b c\"", "-1.5", ";", ""]);
    }

    #[test]
    fn a_long_line_is_cut_around_the_column() {
        let text = format!("{}X{}", "a".repeat(5000), "b".repeat(5000));
        let span = Span::in_line(&Path::new("a").into(), 1, &text, 5000..9000);
        let excerpt = span.excerpt.clone().unwrap();
        assert_eq!(span.column(), Some(5001));
        assert!(excerpt.text.len() < 250 && excerpt.parts()[1].starts_with('X'));
    }
}
