//! The material libraries that an OBJ file names.

use std::borrow::Cow;
use std::ops::Range;

use super::{keyword_and_rest, logical_lines};
use crate::references::{FileReference, FileRole, TextEdit};
use crate::text;

pub fn references(source: &str) -> Vec<FileReference> {
    let mut references = Vec::new();
    for (number, line) in logical_lines(source) {
        let ("mtllib", rest) = keyword_and_rest(&line) else { continue };
        for name in library_names(rest) {
            let Some(range) = range_in_source(source, number, &line, name) else { continue };
            let is_only_name = rest.trim_matches('"') == name;
            let removed = match &line {
                Cow::Borrowed(statement) if is_only_name => text::range_in(source, statement),
                _ => range.clone(),
            };
            let mut reference = FileReference::new(name, FileRole::Materials, range);
            reference.removal = Some(TextEdit { range: removed, text: String::new() });
            references.push(reference);
        }
    }
    references
}

/// Splits what follows `mtllib`. A name may hold spaces, and several may share a line, so each ends at `.mtl`.
pub(super) fn library_names(rest: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut name_start = 0;
    for word in rest.split_inclusive([' ', '\t']) {
        let word_end = text::range_in(rest, word).end;
        let ends_name = word.trim().trim_end_matches('"').to_ascii_lowercase().ends_with(".mtl");
        if ends_name || word_end == rest.len() {
            names.push(rest[name_start..word_end].trim().trim_matches('"'));
            name_start = word_end;
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Returns where a part of one of the `logical_lines` lies in the source. A line that was joined from several is a
/// copy, so the part is looked for in the lines that it was joined from.
pub(crate) fn range_in_source(source: &str, number: usize, line: &str, part: &str) -> Option<Range<usize>> {
    let is_slice_of_source = source.as_bytes().as_ptr_range().contains(&line.as_ptr());
    if is_slice_of_source {
        return Some(text::range_in(source, part));
    }
    // Each physical line keeps its length in the joined one, where a space takes the place of its backslash.
    let mut offset = text::offset_in(line, part);
    for physical in source.lines().skip(number - 1).map(str::trim_end) {
        if offset < physical.len() {
            let found = physical.get(offset..offset + part.len()).filter(|found| *found == part)?;
            return Some(text::range_in(source, found));
        }
        offset -= physical.len();
    }
    None
}
