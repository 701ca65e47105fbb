//! Finding all of a scene's errors, where the reader stops at the first.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Span};
use crate::scene::SceneFile;
use crate::scene::syntax::spans::{Item, SyntaxNode};

const MOST: usize = 20;

/// The errors, and the file without the entries that have them if that can be read. `earlier` saves work.
pub fn read(earlier: &SceneFile, mut text: String) -> (Vec<Diagnostic>, Option<SceneFile>) {
    let mut errors = Vec::new();
    while errors.len() < MOST {
        let error = match earlier.with_text(text.clone()) {
            Ok(file) => return (errors, Some(file)),
            Err(error) => error,
        };
        let faulty =
            offset_of(&error.span, &text).and_then(|offset| entry_at(&SyntaxNode::root(&text)?, &text, offset));
        errors.push(error);
        let Some(faulty) = faulty else { break };
        // Every other character stays in its line and column.
        let blank = String::from_iter(text[faulty.clone()].chars().map(|kept| if kept == '\n' { kept } else { ' ' }));
        text.replace_range(faulty, &blank);
    }
    (errors, None)
}

fn offset_of(span: &Span, text: &str) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take(span.line()? - 1).map(str::len).sum();
    Some(start + text[start..].char_indices().nth(span.column()? - 1)?.0)
}

/// The innermost field or element that can be left out, with its comma.
fn entry_at(span: &SyntaxNode, text: &str, offset: usize) -> Option<Range<usize>> {
    let whole = |item: &Item| item.start..item.comma.map_or(item.end, |comma| comma + 1);
    let item = span.items(text)?.iter().rfind(|item| item.start <= offset && offset <= whole(item).end)?;
    let is_entry = item.start < item.value.range.start || item.value.open.is_some();
    entry_at(&item.value, text, offset).or_else(|| is_entry.then(|| whole(item)))
}
