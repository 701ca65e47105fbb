//! Finding all of a scene's errors, although the parser stops at the first.
//!
//! The entry that has the error is overwritten with spaces, and the text is parsed again.

use std::ops::Range;

use crate::diagnostic::{Diagnostic, Span};
use crate::scene::SceneFile;
use crate::scene::syntax::spans::{Item, SyntaxNode};

const MAX_ERRORS: usize = 20;

/// Returns the errors, and the file without its faulty entries if the rest can be read.
///
/// `earlier` is any earlier version of the file. Placements that are the same in it are not parsed again.
pub fn read(earlier: &SceneFile, mut text: String) -> (Vec<Diagnostic>, Option<SceneFile>) {
    let mut errors = Vec::new();
    while errors.len() < MAX_ERRORS {
        let error = match earlier.with_text(text.clone()) {
            Ok(file) => return (errors, Some(file)),
            Err(error) => error,
        };
        let faulty = entry_with_error(&text, &error.span);
        errors.push(error);
        let Some(faulty) = faulty else { break };
        // With one space for each character, the later errors keep their lines and columns.
        let blank: String = text[faulty.clone()].chars().map(|old| if old == '\n' { '\n' } else { ' ' }).collect();
        text.replace_range(faulty, &blank);
    }
    (errors, None)
}

fn entry_with_error(text: &str, error: &Span) -> Option<Range<usize>> {
    let line_start: usize = text.split_inclusive('\n').take(error.line()? - 1).map(str::len).sum();
    let (offset_in_line, _) = text[line_start..].char_indices().nth(error.column()? - 1)?;
    innermost_entry(&SyntaxNode::root(text)?, text, line_start + offset_in_line)
}

/// Returns the range of the innermost field or element around an offset that can be left out, with its comma.
fn innermost_entry(node: &SyntaxNode, text: &str, offset: usize) -> Option<Range<usize>> {
    let with_comma = |item: &Item| item.start..item.comma.map_or(item.end, |comma| comma + 1);
    let item = node.items(text)?.iter().rfind(|item| item.start <= offset && offset <= with_comma(item).end)?;
    // One number of a vector cannot be left out, but anything with a name or with brackets can.
    let can_be_left_out = item.start < item.value.range.start || item.value.open.is_some();
    innermost_entry(&item.value, text, offset).or_else(|| can_be_left_out.then(|| with_comma(item)))
}
