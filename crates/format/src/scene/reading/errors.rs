//! The parser's errors in a scene author's words.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ron::error::{Error, Position, SpannedError};

use crate::diagnostic::{Diagnostic, Span};
use crate::scene::syntax::spans::SyntaxNode;
use crate::{limits, text};

pub fn explain(path: &Arc<Path>, source: &str, error: &SpannedError) -> Diagnostic {
    let (start, end) = (error.span.start, error.span.end);
    let unknown = |kind: &str, found: &str, expected: &[&str]| {
        let mut help = text::suggestion(found, expected.iter().copied());
        if help.is_empty() {
            help = format!("; expected one of {}", expected.join(", "));
        }
        let column = end.col.saturating_sub(found.chars().count());
        Span::at_position(path, source, end.line, column).error(format!("unknown {kind} `{found}`{help}"))
    };
    // The span runs from the last thing that was read to the fault, which for a value is that value.
    let (message, at) = match &error.code {
        Error::NoSuchStructField { expected, found, .. } => return unknown("field", found, expected),
        Error::NoSuchEnumVariant { expected, found, .. } => return unknown("name", found, expected),
        _ if source.trim().is_empty() => ("the file is empty; the smallest scene is `()`".to_owned(), end),
        Error::ExceededRecursionLimit => (format!("nesting is deeper than the limit of {} levels", limits::DEPTH), end),
        Error::Message(message) => (message.clone(), if start.line == end.line { start } else { end }),
        Error::Eof => ("the file ends early; a bracket or quote is not closed".to_owned(), end),
        Error::ExpectedComma => ("expected a comma or a closing bracket".to_owned(), end),
        Error::SuggestRawIdentifier(found) => (format!("expected the name of a field, found `{found}`"), end),
        Error::ExpectedAttribute => ("expected a scene; comments start with `//`".to_owned(), end),
        Error::ExpectedIdentifier => {
            let wanted = "a field, a mode such as `Fly` without quotes, or a light such as `Point(..)`";
            (format!("expected a name: {wanted}; or is a `)` missing before this?"), end)
        }
        Error::InvalidEscape(_) => (text::with_cause("unknown escape".to_owned(), Some(text::BACKSLASH)), end),
        Error::ExpectedString => ("expected text in double quotes".to_owned(), end),
        Error::ExpectedNamedStructLike(_) | Error::ExpectedStructLike => ("expected `(` and fields".to_owned(), end),
        other => (lower_first(&other.to_string()), end),
    };
    let is_about_value = matches!(error.code, Error::Message(_) | Error::InvalidValueForType { .. });
    let value = is_about_value.then(|| value_before(source, end)).flatten();
    let span = value
        .map_or_else(|| Span::at_position(path, source, at.line, at.col), |value| Span::in_text(path, source, value));
    let line = source.lines().nth(end.line - 1).unwrap_or("");
    let near: String = line.chars().skip(end.col.saturating_sub(2)).take(3).collect();
    let miscounted = (message.contains("numbers, found") && !message.ends_with(['1', '2']))
        || matches!(error.code, Error::SuggestRawIdentifier(_) | Error::ExpectedString);
    let code = line.split("//").next().unwrap_or(line);
    let decimal_comma = (miscounted && text::has_decimal_comma(code)).then_some(text::DECIMAL_COMMA);
    let has_open_quote =
        |line: &str| line.split("//").next().is_some_and(|code| code.replace("\\\"", "").matches('"').count() % 2 == 1);
    let open_quote = source
        .lines()
        .take(end.line)
        .position(has_open_quote)
        .map(|at| format!("the quote on line {} is not closed", at + 1));
    let cause = text::stray_character(&near).or(open_quote.as_deref()).or(decimal_comma);
    span.error(text::with_cause(message, cause))
}

/// The one that has just been read, if it lies on one line.
fn value_before(source: &str, end: Position) -> Option<Range<usize>> {
    let line_start: usize = source.split_inclusive('\n').take(end.line - 1).map(str::len).sum();
    let offset = line_start + source[line_start..].chars().take(end.col - 1).map(char::len_utf8).sum::<usize>();
    SyntaxNode::root(source)?.value_ending_at(source, offset).filter(|value| value.start >= line_start)
}

fn lower_first(message: &str) -> String {
    let (first, rest) = message.split_at(message.ceil_char_boundary(1));
    first.to_lowercase() + rest
}
