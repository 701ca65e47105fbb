//! The line syntax that `.model` and `.scene` files share: a keyword, then words, which may be in double quotes.

use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Reference, Report, Span};
use crate::references::{FileReference, FileRole};
use crate::text;

/// One word of a line.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// The word without its quotes.
    pub text: &'a str,
    /// The word as it stands in the line, with its quotes.
    pub token: &'a str,
}

impl Word<'_> {
    fn has_open_quote(self) -> bool {
        self.token.len() == self.text.len() + 1
    }
}

/// Splits a line into words, up to its comment. A quote that is never closed runs to the end of the line.
pub fn words(line: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with('#') {
        let (text, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => rest.split_at(rest.find(ends_bare_word).unwrap_or(rest.len())),
        };
        words.push(Word { text, token: &rest[..rest.len() - after.len()] });
        rest = after.trim_start();
    }
    words
}

fn ends_bare_word(character: char) -> bool {
    character.is_whitespace() || character == '#'
}

/// Returns the name as one word, in quotes if it needs them.
pub fn spell_word(name: &str) -> String {
    if name.contains(ends_bare_word) { format!("\"{name}\"") } else { name.to_owned() }
}

/// Lists the words that name files. `role_of` gets a line's keyword, a word's position in the line, and the word.
pub(crate) fn references(source: &str, role_of: fn(&str, usize, &str) -> Option<FileRole>) -> Vec<FileReference> {
    let mut references = Vec::new();
    for line in source.lines() {
        let words = words(line);
        for (position, word) in words.iter().enumerate() {
            if let Some(role) = role_of(words[0].text, position, word.text) {
                let reference = FileReference::new(word.text, role, text::range_in(source, word.text));
                references.push(reference.spelled(text::range_in(source, word.token), spell_word));
            }
        }
    }
    references
}

/// One line that is not blank.
pub(crate) struct Statement<'a> {
    file: Arc<Path>,
    line_number: usize,
    line: &'a str,
    /// The bytes of the line that hold each word, with its quotes.
    ranges: Vec<Range<usize>>,
    /// The first word is the keyword.
    pub words: Vec<&'a str>,
}

impl<'a> Statement<'a> {
    fn parse(file: &Arc<Path>, line_number: usize, line: &'a str) -> Result<Self, Diagnostic> {
        let mut statement = Self { file: file.clone(), line_number, line, ranges: Vec::new(), words: Vec::new() };
        for word in words(line) {
            let range = text::range_in(line, word.token);
            if let Some(fault) = fault_in(word) {
                return Err(Span::in_line(file, line_number, line, range).error(fault));
            }
            statement.ranges.push(range);
            statement.words.push(word.text);
        }
        Ok(statement)
    }

    /// Returns the span of a word, or the end of the last word if the line has fewer.
    pub fn span(&self, word: usize) -> Span {
        let end = self.ranges.last().map_or(0, |last| last.end);
        let range = self.ranges.get(word).cloned().unwrap_or(end..end);
        Span::in_line(&self.file, self.line_number, self.line, range)
    }

    pub fn reference(&self, word: usize) -> Reference {
        Reference { name: self.words[word].to_owned(), span: self.span(word) }
    }

    /// Checks the number of words after the keyword.
    pub fn expect(&self, count: RangeInclusive<usize>, usage: &str) -> Result<(), Diagnostic> {
        let found = self.words.len() - 1;
        if count.contains(&found) {
            return Ok(());
        }
        let takes_names = usage.starts_with("m ") || usage.ends_with("FRAG");
        let hint = if takes_names && found > *count.end() { "; a name with spaces goes in double quotes" } else { "" };
        Err(self.span(found.min(*count.end()) + 1).error(format!("expected `{usage}`{hint}")))
    }

    pub fn number(&self, word: usize) -> Result<f64, Diagnostic> {
        text::number(self.words[word]).map_err(|message| self.span(word).error(message))
    }

    /// Returns the warning for a keyword that is none of `known`.
    pub fn unknown(&self, known: &[&str]) -> Diagnostic {
        let keyword = text::shorten(self.words[0]);
        let nearest = text::suggestion(keyword, known.iter().copied());
        self.span(0).warning(format!("unknown statement `{keyword}`{nearest}"))
    }
}

fn fault_in(word: Word) -> Option<&'static str> {
    if word.has_open_quote() {
        return Some("this quote is never closed");
    }
    // Only the first character is judged, since a curly quote or a dash further on may be part of a file's name.
    let first_character = &word.token[..word.token.ceil_char_boundary(1)];
    text::stray_character(if word.text.contains('\0') { "\0" } else { first_character })
}

/// Hands each statement to `take`, and reports the errors of all lines.
pub(crate) fn each(
    source: &str,
    report: &mut Report,
    mut take: impl FnMut(&Statement, &mut Report) -> Result<(), Diagnostic>,
) {
    for (line, line_number) in source.lines().zip(1..) {
        let result = match Statement::parse(&report.file, line_number, line) {
            Ok(statement) if statement.words.is_empty() => Ok(()),
            Ok(statement) => take(&statement, report),
            Err(error) => Err(error),
        };
        if let Err(error) = result {
            report.push(error);
        }
    }
}
