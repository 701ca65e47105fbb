//! Errors and warnings, each with the span of a file that it is about.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

/// An excerpt of a long line has this many characters on each side of where its span starts.
const EXCERPT_REACH: usize = 100;

/// Errors sort before warnings.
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

/// A line of source text, to show below a message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Excerpt {
    pub text: Arc<str>,
    /// The bytes of `text` that are underlined.
    pub marked: Range<usize>,
}

impl Excerpt {
    /// Returns what comes before the marked text, that text, and what comes after it.
    pub fn parts(&self) -> [&str; 3] {
        [&self.text[..self.marked.start], &self.text[self.marked.clone()], &self.text[self.marked.end..]]
    }
}

/// Lines and columns count from 1. Columns count characters, not bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A range of a text file, or a whole file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: Arc<Path>,
    /// The end is just past the last character. A whole file has no range.
    pub range: Option<Range<Position>>,
    /// The first line of the range.
    pub excerpt: Option<Excerpt>,
}

impl Span {
    pub fn whole(file: &Arc<Path>) -> Self {
        Self { file: file.clone(), range: None, excerpt: None }
    }

    /// Returns the span of some bytes of one line.
    pub fn in_line(file: &Arc<Path>, line_number: usize, line: &str, bytes: Range<usize>) -> Self {
        let line = line.trim_end_matches(['\r', '\n']);
        let Range { start, end } = on_character_boundaries(line, bytes);
        let excerpt_start = line[..start].char_indices().rev().nth(EXCERPT_REACH).map_or(0, |(offset, _)| offset);
        let excerpt_end =
            line[start..].char_indices().nth(EXCERPT_REACH).map_or(line.len(), |(offset, _)| start + offset);
        let position = |offset: usize| Position { line: line_number, column: line[..offset].chars().count() + 1 };
        let excerpt = Excerpt {
            text: line[excerpt_start..excerpt_end].into(),
            marked: start - excerpt_start..end.min(excerpt_end) - excerpt_start,
        };
        Self { file: file.clone(), range: Some(position(start)..position(end)), excerpt: Some(excerpt) }
    }

    /// Returns the span of some bytes of a file's whole text.
    pub fn in_text(file: &Arc<Path>, text: &str, bytes: Range<usize>) -> Self {
        let count_line_ends = |part: &str| memchr::memchr_iter(b'\n', part.as_bytes()).count();
        let Range { start, end } = on_character_boundaries(text, bytes);
        let line_start = text[..start].rfind('\n').map_or(0, |line_end| line_end + 1);
        let line_number = count_line_ends(&text[..start]) + 1;
        let line = text[line_start..].lines().next().unwrap_or("");
        let mut span = Self::in_line(file, line_number, line, start - line_start..end - line_start);
        let spanned = &text[start..end];
        if let Some(range) = &mut span.range
            && let Some((_, last_line)) = spanned.rsplit_once('\n')
        {
            range.end =
                Position { line: line_number + count_line_ends(spanned), column: last_line.chars().count() + 1 };
        }
        span
    }

    /// Returns the span of the token at a byte offset of a file's whole text. This is for parsers that tell only where
    /// a fault starts.
    pub fn at_offset(file: &Arc<Path>, text: &str, offset: usize) -> Self {
        Self::in_text(file, text, token_at(text, offset))
    }

    /// Returns the span of the token at a line and a column.
    pub fn at_position(file: &Arc<Path>, text: &str, line_number: usize, column: usize) -> Self {
        let line = text.lines().nth(line_number.saturating_sub(1)).unwrap_or("");
        let offset = line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(offset, _)| offset);
        Self::in_line(file, line_number.max(1), line, token_at(line, offset))
    }

    pub fn line(&self) -> Option<usize> {
        Some(self.range.as_ref()?.start.line)
    }

    pub fn column(&self) -> Option<usize> {
        Some(self.range.as_ref()?.start.column)
    }

    /// Returns the text of the span, as far as its first line goes.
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

/// A parser's offsets may lie inside a character or past the end of the text.
fn on_character_boundaries(text: &str, bytes: Range<usize>) -> Range<usize> {
    text.floor_char_boundary(bytes.start)..text.floor_char_boundary(bytes.end.max(bytes.start))
}

/// Returns the bytes of the quoted string, the name or the number that starts at an offset, or else of one character.
fn token_at(text: &str, offset: usize) -> Range<usize> {
    let start = text.floor_char_boundary(offset);
    let rest = text[start..].lines().next().unwrap_or("");
    let string_length = rest.strip_prefix('"').and_then(|inside| inside.find('"')).map(|length| length + 2);
    let word_length = rest.find(|next: char| !next.is_alphanumeric() && !"_.-+".contains(next)).unwrap_or(rest.len());
    start..start + string_length.unwrap_or(word_length).max(rest.ceil_char_boundary(1))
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
    let mut seen = FxHashSet::default();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
}

/// A name that a parser has read, with where it is written. Most name a file, and some a node or a material.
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
    const MOST_PER_SEVERITY: usize = 50;

    pub fn new(file: impl Into<Arc<Path>>) -> Self {
        Self { file: file.into(), diagnostics: Vec::new() }
    }

    /// Keeps only the first errors and the first warnings, so that a file of noise does not give a message for each line.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.iter().filter(|kept| kept.severity == diagnostic.severity).count() < Self::MOST_PER_SEVERITY
        {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Adds a warning about the file as a whole.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.push(Span::whole(&self.file).warning(message));
    }

    /// Returns an error about the file as a whole. It is not added to the report.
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
    fn a_span_ends_where_its_text_does_on_whichever_line() {
        let end = |span: Span| span.range.map(|range| (range.end.line, range.end.column));
        let file = Path::new("a").into();
        let text = "a: (1,\r\n \u{e4}) \"b c\" -1.5;";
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
