//! Reads text STL. Exporters run keywords and numbers together and end lines in any way, so this looks for a keyword
//! at every byte rather than splitting the text into lines and words.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::Facets;
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::text;

const KEYWORDS: [&str; 6] = ["vertex", "endloop", "endfacet", "endsolid", "solid", "facet"];

pub fn read(source: &str, report: &mut Report) -> Result<Facets, Diagnostic> {
    let mut scanner = Scanner { file: report.file.clone(), source, rest: source };
    let mut facets = Facets::default();
    let mut last_keyword = "";
    while let Some(keyword) = scanner.next_keyword() {
        last_keyword = keyword.name;
        match keyword.name {
            "vertex" => {
                let mut coordinate = || scanner.coordinate(keyword.written);
                facets.push_corner(DVec3::new(coordinate()?, coordinate()?, coordinate()?));
            }
            "endloop" if !facets.corners.len().is_multiple_of(3) => {
                return Err(scanner.span(keyword.written).error("a facet needs three vertices"));
            }
            "solid" | "endsolid" => scanner.skip_name(),
            _ => {}
        }
    }
    let end = Span::at_offset(&report.file, source, source.trim_end().len());
    match last_keyword {
        // Some exporters write `end solid` as two words.
        "endsolid" | "solid" => {}
        "endfacet" => report.push(end.warning("`endsolid` is missing, so the file may be cut short")),
        _ => return Err(end.error("the file is cut short: `endsolid` is missing")),
    }
    Ok(facets)
}

struct Keyword<'a> {
    /// The keyword as `KEYWORDS` has it.
    name: &'static str,
    /// The slice of the source, which may be in upper case.
    written: &'a str,
}

struct Scanner<'a> {
    file: Arc<Path>,
    source: &'a str,
    /// The end of `source` that has not been read yet.
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    fn span(&self, word: &str) -> Span {
        Span::in_text(&self.file, self.source, text::range_in(self.source, word))
    }

    /// Skips to the next keyword and past it.
    fn next_keyword(&mut self) -> Option<Keyword<'a>> {
        loop {
            for name in KEYWORDS {
                if let Some(after) = strip_keyword(self.rest, name) {
                    let written = &self.rest[..name.len()];
                    self.rest = after;
                    return Some(Keyword { name, written });
                }
            }
            let could_start_keyword = |byte: u8| matches!(byte.to_ascii_lowercase(), b'v' | b'e' | b's' | b'f');
            let next_candidate = 1 + self.rest.bytes().skip(1).position(could_start_keyword)?;
            self.rest = &self.rest[next_candidate..];
        }
    }

    /// Skips a solid's name, which may contain keywords. It ends with its line, or in a file of one line where the
    /// first facet starts.
    fn skip_name(&mut self) {
        let starts_facet = |text: &str| {
            strip_keyword(text, "facet").is_some_and(|after| strip_keyword(after.trim_start(), "normal").is_some())
        };
        while let Some(character) = self.rest.chars().next() {
            if matches!(character, '\n' | '\r') || starts_facet(self.rest) {
                break;
            }
            self.rest = &self.rest[character.len_utf8()..];
        }
    }

    /// Reads the next number of a vertex. If there is none, the error points at `vertex_keyword`.
    fn coordinate(&mut self, vertex_keyword: &str) -> Result<f64, Diagnostic> {
        self.rest = self.rest.trim_ascii_start();
        if let Ok((number, length)) = fast_float2::parse_partial::<f64, _>(self.rest)
            && (number as f32).is_finite()
            && !self.rest[length..].starts_with([',', '#', '.'])
        {
            self.rest = &self.rest[length..];
            return Ok(number);
        }
        let ends_vertex = |word: &str| strip_keyword(word, "vertex").is_some() || strip_keyword(word, "end").is_some();
        Err(match self.rest.split_ascii_whitespace().next() {
            Some(word) if !ends_vertex(word) => self.span(word).error(text::number(word).err().unwrap_or_default()),
            _ => self.span(vertex_keyword).error("a vertex needs three numbers"),
        })
    }
}

/// Returns the text after a keyword that it starts with, in upper or lower case.
fn strip_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}
