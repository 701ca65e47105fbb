//! The material libraries that an OBJ file names.

use super::lines::logical_lines;
use crate::references::{FileReference, FileRole, TextEdit};
use crate::text;

pub fn references(source: &str) -> Vec<FileReference> {
    let mut references = Vec::new();
    for line in logical_lines(source) {
        let ("mtllib", arguments) = line.keyword_and_arguments() else { continue };
        for name in library_names(arguments) {
            let Some(range) = line.range_in_source(source, name) else { continue };
            let is_only_name = arguments.trim_matches('"') == name;
            let removed =
                if is_only_name && !line.is_joined() { text::range_in(source, &line.text) } else { range.clone() };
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
