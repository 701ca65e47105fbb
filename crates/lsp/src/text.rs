//! Converts between hotset's paths and byte offsets, and the editor's URIs, lines and columns.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hotset_format::diagnostic::Position;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The characters of a path that are percent-encoded in its URI.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

/// Returns the path in a `file:` URI, or `None` for any other scheme.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let decoded = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8_lossy();
    let path = match decoded.strip_prefix("localhost").unwrap_or(&decoded) {
        with_drive if cfg!(windows) && with_drive.get(2..3) == Some(":") => {
            with_drive[1..2].to_uppercase() + &with_drive[2..]
        }
        local if local.starts_with('/') => local.to_owned(),
        on_host => format!("//{on_host}"),
    };
    Some(Path::new(&path).components().collect())
}

pub fn uri_of(path: &Path) -> String {
    let with_slashes = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let host_and_path = match with_slashes.strip_prefix("//") {
        Some(on_host) => on_host.to_owned(),
        None => format!("/{}", with_slashes.trim_start_matches('/')),
    };
    format!("file://{}", utf8_percent_encode(&host_and_path, ESCAPED))
}

/// The code units in which the editor counts columns.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    fn width_of(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// A position as the editor counts it: from 0, and with the column in the editor's [`Encoding`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
}

/// A replacement for a range of bytes.
#[derive(Debug, PartialEq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    /// Returns the smallest single edit that turns one text into the other.
    pub fn between(old: &str, new: &str) -> Self {
        let mut prefix = common_length(old.chars(), new.chars());
        // The editor has no position between the two halves of a CRLF.
        if old[..prefix].ends_with('\r') {
            prefix -= 1;
        }
        let mut suffix = common_length(old[prefix..].chars().rev(), new[prefix..].chars().rev());
        let (before_suffix, unchanged) = old.split_at(old.len() - suffix);
        if before_suffix.ends_with('\r') && unchanged.starts_with('\n') {
            suffix -= 1;
        }
        Self { range: prefix..old.len() - suffix, text: new[prefix..new.len() - suffix].to_owned() }
    }
}

/// Edits to one file, with the text to which their ranges refer.
pub struct FileEdits {
    pub path: PathBuf,
    pub text: Arc<str>,
    pub edits: Vec<Edit>,
}

/// Returns the number of bytes for which two sequences of characters agree.
fn common_length(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).map(|(character, _)| character.len_utf8()).sum()
}

/// A text with an index of its lines.
pub struct Lines<'a> {
    pub text: &'a str,
    /// The byte offset at which each line starts.
    starts: Vec<usize>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1));
        Self { text, starts, encoding }
    }

    /// Returns the byte offset of the editor's position. A column past the end of its line means the line's end.
    pub fn offset(&self, position: LineColumn) -> usize {
        self.offset_in(position, self.encoding)
    }

    pub fn offsets(&self, range: &Range<LineColumn>) -> Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    /// Returns the byte offset of a diagnostic's position, which counts lines and characters from 1.
    pub fn offset_of(&self, position: Position) -> usize {
        let from_zero = LineColumn { line: position.line.saturating_sub(1), column: position.column.saturating_sub(1) };
        self.offset_in(from_zero, Encoding::Utf32)
    }

    fn offset_in(&self, position: LineColumn, encoding: Encoding) -> usize {
        let Some(&line_start) = self.starts.get(position.line) else { return self.text.len() };
        let line = self.line_from(line_start);
        let mut width = 0;
        for (offset, character) in line.char_indices() {
            width += encoding.width_of(character);
            if width > position.column {
                return line_start + offset;
            }
        }
        line_start + line.len()
    }

    fn line_from(&self, start: usize) -> &'a str {
        self.text[start..].lines().next().unwrap_or("")
    }

    fn line_index(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }

    /// Returns the bytes of the line that contains an offset, without the line's ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let start = self.starts[self.line_index(offset)];
        start..start + self.line_from(start).len()
    }

    pub fn position(&self, offset: usize) -> LineColumn {
        let line = self.line_index(offset);
        let before = &self.text[self.starts[line]..offset];
        let column = if before.is_ascii() {
            before.len()
        } else {
            before.chars().map(|character| self.encoding.width_of(character)).sum()
        };
        LineColumn { line, column }
    }

    pub fn positions(&self, bytes: &Range<usize>) -> Range<LineColumn> {
        self.position(bytes.start)..self.position(bytes.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_counted_in_the_clients_units() {
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            let lines = Lines::new("a\r\n\u{e4}\u{1f600}x\r\n", encoding);
            assert_eq!(lines.position(9), LineColumn { line: 1, column });
            assert_eq!(lines.offset(lines.position(9)), 9);
            assert_eq!(lines.offset(LineColumn { line: 1, column: 99 }), 10);
        }
    }

    #[test]
    fn a_path_survives_the_trip_through_a_uri() {
        let path = std::env::temp_dir().join("a b#\u{e4}%20.ron");
        assert_eq!(path_of(&uri_of(&path)), Some(path));
    }

    #[test]
    fn the_edit_between_two_texts_survives_the_trip_through_lines_and_columns() {
        let texts = ["", "a\r\nb", "a\nb", "a\r\n\r\nb", "a\rb", "a\r\n\u{e4}", "a\r\n\u{e5}"];
        for old in texts {
            let lines = Lines::new(old, Encoding::Utf16);
            for new in texts {
                let edit = Edit::between(old, new);
                let mut edited = old.to_owned();
                edited.replace_range(lines.offsets(&lines.positions(&edit.range)), &edit.text);
                assert_eq!(edited, new, "from {old:?}");
            }
        }
    }
}
