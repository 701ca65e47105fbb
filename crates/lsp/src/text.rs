//! Between hotset's paths and offsets, and the protocol's URIs and positions.

use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use hotset_format::diagnostic::Position;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b':');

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
    let written = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let rooted = match written.strip_prefix("//") {
        Some(on_host) => on_host.to_owned(),
        None => format!("/{}", written.trim_start_matches('/')),
    };
    format!("file://{}", utf8_percent_encode(&rooted, ESCAPED))
}

/// What the client counts columns in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub const NAMED: [(&str, Self); 3] = [("utf-8", Self::Utf8), ("utf-16", Self::Utf16), ("utf-32", Self::Utf32)];

    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// A text and where its lines start.
pub struct Lines<'a> {
    pub text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Self { text, starts, encoding }
    }

    /// What lies past the end of a line is at its end.
    fn offset_in(&self, line: usize, mut column: usize, encoding: Encoding) -> usize {
        let Some(&start) = self.starts.get(line) else { return self.text.len() };
        let content = self.text[start..].lines().next().unwrap_or("");
        let is_reached = |(_, character): &(usize, char)| {
            column.checked_sub(encoding.units(*character)).map(|rest| column = rest).is_none()
        };
        start + content.char_indices().find(is_reached).map_or(content.len(), |(at, _)| at)
    }

    pub fn offset(&self, position: &Value) -> usize {
        let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap_or(0) as usize);
        self.offset_in(line, column, self.encoding)
    }

    pub fn offsets(&self, range: &Value) -> Range<usize> {
        let start = self.offset(&range["start"]);
        start..self.offset(&range["end"]).max(start)
    }

    pub fn offset_of(&self, position: Position) -> usize {
        self.offset_in(position.line.saturating_sub(1), position.column.saturating_sub(1), Encoding::Utf32)
    }

    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        self.starts[line]..self.offset_in(line, usize::MAX, Encoding::Utf32)
    }

    pub fn position(&self, offset: usize) -> Value {
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let before = &self.text[self.starts[line]..offset];
        let column = if before.is_ascii() {
            before.len()
        } else {
            before.chars().map(|character| self.encoding.units(character)).sum()
        };
        json!({"line": line, "character": column})
    }

    pub fn range(&self, bytes: &Range<usize>) -> Value {
        json!({"start": self.position(bytes.start), "end": self.position(bytes.end)})
    }

    pub fn edit(&self, bytes: &Range<usize>, text: &str) -> Value {
        json!({"range": self.range(bytes), "newText": text})
    }

    /// The one edit that makes it the other text, and touches the least.
    pub fn edit_towards(&self, other: &str) -> Value {
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
        };
        let start = same(&mut self.text.chars().zip(other.chars()));
        let end = same(&mut self.text[start..].chars().rev().zip(other[start..].chars().rev()));
        // No position lies between the two halves of a CRLF.
        let end = end - usize::from(self.text[..self.text.len() - end].ends_with('\r') && end > 0);
        self.edit(&(start..self.text.len() - end), &other[start..other.len() - end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_counted_in_the_clients_units_and_uris_go_both_ways() {
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)] {
            let lines = Lines::new("a\r\n\u{e4}\u{1f600}x\r\n", encoding);
            assert_eq!(lines.position(9), json!({"line": 1, "character": column}));
            assert_eq!(lines.offset(&lines.position(9)), 9);
            assert_eq!(lines.offset(&json!({"line": 1, "character": 99})), 10);
        }
        let path = std::env::temp_dir().join("a b#\u{e4}%20.ron");
        assert_eq!(path_of(&uri_of(&path)), Some(path));
    }
}
