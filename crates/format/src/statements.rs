//! The line syntax that `.model` and `.scene` files share.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::diagnostic::{Diagnostic, Reference, Report, Span};
use super::text;

/// One line's words. The first is the keyword.
pub struct Statement<'a> {
    file: Arc<Path>,
    number: usize,
    line: &'a str,
    /// Of each word, with its quotes.
    ranges: Vec<Range<usize>>,
    pub words: Vec<&'a str>,
}

impl Statement<'_> {
    /// Where a word is, or the end of the last one if there are fewer.
    pub fn span(&self, word: usize) -> Span {
        let end = self.ranges.last().map_or(0, |last| last.end);
        Span::in_line(&self.file, self.number, self.line, self.ranges.get(word).cloned().unwrap_or(end..end))
    }

    pub fn reference(&self, word: usize) -> Reference {
        Reference { name: self.words[word].to_owned(), span: self.span(word) }
    }

    /// Checks the number of words after the keyword.
    pub fn expect(&self, count: std::ops::RangeInclusive<usize>, usage: &str) -> Result<(), Diagnostic> {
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

    pub fn unknown(&self, known: &[&str]) -> Diagnostic {
        let keyword = text::shorten(self.words[0]);
        let nearest = text::suggestion(keyword, known.iter().copied());
        self.span(0).warning(format!("unknown statement `{keyword}`{nearest}"))
    }
}

/// Hands each statement to `take`, and reports the errors of all lines.
pub fn each(
    source: &str,
    report: &mut Report,
    mut take: impl FnMut(&Statement, &mut Report) -> Result<(), Diagnostic>,
) {
    for (index, line) in source.lines().enumerate() {
        let taken = split(&report.file, index + 1, line)
            .and_then(|statement| if statement.words.is_empty() { Ok(()) } else { take(&statement, report) });
        if let Err(error) = taken {
            report.push(error);
        }
    }
}

fn split<'a>(file: &Arc<Path>, number: usize, line: &'a str) -> Result<Statement<'a>, Diagnostic> {
    let mut statement = Statement { file: file.clone(), number, line, ranges: Vec::new(), words: Vec::new() };
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with('#') {
        let offset = line.len() - rest.len();
        let fail = |end: usize, message: &str| Span::in_line(file, number, line, offset..end).error(message);
        let (word, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or_else(|| fail(line.len(), "this quote is never closed"))?,
            None => rest.split_at(rest.find(|c: char| c.is_whitespace() || c == '#').unwrap_or(rest.len())),
        };
        // Further into a word such characters may be part of a file's name.
        let first = &rest[..rest.ceil_char_boundary(1)];
        if let Some(cause) = text::stray_character(if word.contains('\0') { "\0" } else { first }) {
            return Err(fail(line.len() - after.len(), cause));
        }
        statement.ranges.push(offset..line.len() - after.len());
        statement.words.push(word);
        rest = after.trim_start();
    }
    Ok(statement)
}
