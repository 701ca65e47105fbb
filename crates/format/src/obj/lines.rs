//! The line syntax that OBJ and MTL files share: a keyword, its arguments, comments, and continuation with a backslash.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::Span;
use crate::text;

/// One statement, which is several lines of the file if they end in backslashes.
pub struct Line<'a> {
    /// The number of the first line in the file, from 1.
    pub number: usize,
    /// The text without trailing white space. It is a slice of the file unless lines were joined.
    pub text: Cow<'a, str>,
}

pub fn logical_lines(source: &str) -> impl Iterator<Item = Line<'_>> {
    let mut physical_lines = source.lines().zip(1..);
    std::iter::from_fn(move || {
        let (first, number) = physical_lines.next()?;
        let mut text = Cow::Borrowed(first.trim_end());
        // A comment is never continued, since it may end in a Windows folder's name.
        while text.ends_with('\\') && !first.trim_start().starts_with('#') {
            let joined = text.to_mut();
            joined.pop();
            joined.push(' ');
            if let Some((next, _)) = physical_lines.next() {
                joined.push_str(next.trim_end());
            }
        }
        Some(Line { number, text })
    })
}

impl Line<'_> {
    pub fn is_joined(&self) -> bool {
        matches!(self.text, Cow::Owned(_))
    }

    /// Returns the first word, and the rest of the line without a trailing comment.
    pub fn keyword_and_arguments(&self) -> (&str, &str) {
        let line = self.text.trim_start();
        let (keyword, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        let mut hashes = rest.match_indices('#').map(|(offset, _)| offset);
        let comment_start = hashes.find(|&offset| starts_comment(keyword, &rest[..offset], &rest[offset + 1..]));
        (keyword, rest[..comment_start.unwrap_or(rest.len())].trim())
    }

    /// Returns the span of `part`, which must be a slice of `text`.
    pub fn span(&self, file: &Arc<Path>, part: &str) -> Span {
        Span::in_line(file, self.number, &self.text, text::range_in(&self.text, part))
    }

    /// Returns where `part`, a slice of `text`, lies in the file. It has no range if it runs over a line's end.
    pub fn range_in_source(&self, source: &str, part: &str) -> Option<Range<usize>> {
        if !self.is_joined() {
            return Some(text::range_in(source, part));
        }
        // Each physical line keeps its length in the joined one, where a space takes the place of its backslash.
        let mut offset = text::offset_in(&self.text, part);
        for physical in source.lines().skip(self.number - 1).map(str::trim_end) {
            if offset < physical.len() {
                let found = physical.get(offset..offset + part.len()).filter(|found| *found == part)?;
                return Some(text::range_in(source, found));
            }
            offset -= physical.len();
        }
        None
    }
}

/// Whether a `#` between these two parts of a statement's arguments starts a comment.
fn starts_comment(keyword: &str, before: &str, after: &str) -> bool {
    let takes_name = matches!(keyword, "o" | "g" | "usemtl" | "newmtl" | "mtllib") || keyword.starts_with("map_");
    if takes_name {
        // Names such as `Material #25` are common, so here a comment needs white space on both sides.
        before.ends_with([' ', '\t']) && after.chars().next().is_none_or(char::is_whitespace)
    } else {
        let is_in_windows_nan = before.ends_with("1.") && after.starts_with(['I', 'Q', 'S', 'J', 'R']);
        !is_in_windows_nan
    }
}

/// Whether the line that starts with this word says nothing. A NUL byte is never harmless: it means a wrong encoding.
pub fn is_blank_or_comment(keyword: &str) -> bool {
    keyword.is_empty() || (keyword.starts_with('#') && !keyword.contains('\0'))
}
