//! Changing the names of files where a text has them, and nothing else in it.

use std::ops::Range;
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use hotset_format::scene::{self, literal};
use hotset_format::table::{FileKind, extension};
use hotset_format::text;

const IN_URI: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?').add(b'\\');

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Ron,
    /// Statements by line, in which a name with spaces is quoted.
    Quoted,
    /// The same, where it is not.
    Exported,
    Shader,
    Gltf,
    Usd,
}

impl Syntax {
    /// Shaders go by any extension.
    fn of(path: &Path) -> Option<Self> {
        Some(match (&extension(path)[..], FileKind::of(path)) {
            ("ron", _) => Self::Ron,
            ("model" | "scene", _) => Self::Quoted,
            ("obj" | "mtl", _) => Self::Exported,
            ("gltf", _) => Self::Gltf,
            ("usd" | "usda", _) => Self::Usd,
            (_, None | Some(FileKind::Shader)) => Self::Shader,
            _ => return None,
        })
    }

    /// The parts of a text that can hold a name.
    fn stretches(self, text: &str) -> Vec<&str> {
        fn before_comment(line: &str) -> &str {
            let starts_one = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with([' ', '\t']);
            &line[..line.match_indices('#').find(starts_one).map_or(line.len(), |(at, _)| at)]
        }
        match self {
            Self::Ron => scene::strings(text).collect(),
            Self::Quoted | Self::Exported | Self::Usd => text.lines().map(before_comment).collect(),
            Self::Shader => {
                let includes =
                    text.lines().filter(|line| line.trim_start().starts_with('#') && line.contains("include"));
                includes.map(|line| line.split(" //").next().unwrap_or(line)).collect()
            }
            Self::Gltf => vec![text],
        }
    }

    /// The ways in which a name can be written. The first is how we write it.
    fn spellings(self, name: &str) -> Vec<String> {
        let unquoted = |string: String| string[1..string.len() - 1].to_owned();
        let escaped = match self {
            Self::Ron => vec![unquoted(literal::string(name))],
            Self::Gltf => {
                let in_json = unquoted(serde_json::Value::from(name).to_string());
                let uri = utf8_percent_encode(name, IN_URI).to_string();
                vec![
                    uri.clone(),
                    format!("file://{uri}"),
                    name.replace(' ', "%20"),
                    in_json.replace('/', "\\/"),
                    in_json,
                ]
            }
            _ => Vec::new(),
        };
        escaped.into_iter().chain([name.to_owned()]).collect()
    }
}

/// Whether files of this kind can be mended.
pub fn is_possible(path: &Path) -> bool {
    Syntax::of(path).is_some()
}

/// `None` if the text has none of the old names, or is no text. Otherwise also which of them it has.
pub fn mend(path: &Path, bytes: &[u8], names: &[(&str, String)]) -> Option<(String, Vec<usize>)> {
    let (syntax, text) = (Syntax::of(path)?, text::decode_exported(bytes));
    let spellings = Vec::from_iter(names.iter().map(|(old, _)| syntax.spellings(old)));
    let mut changes: Vec<(Range<usize>, usize)> = Vec::new();
    for stretch in
        syntax.stretches(&text).into_iter().filter(|stretch| stretch.contains(|sign: char| sign.is_alphabetic()))
    {
        for (number, spelling) in
            spellings.iter().enumerate().flat_map(|(number, all)| all.iter().map(move |one| (number, one)))
        {
            let is_apart = |sign: Option<char>| sign.is_none_or(|sign| sign.is_whitespace() || "\"@<>[".contains(sign));
            for (at, found) in stretch.match_indices(spelling) {
                if is_apart(stretch[..at].chars().next_back()) && is_apart(stretch[at + found.len()..].chars().next()) {
                    changes.push((text::range_in(&text, found), number));
                }
            }
        }
    }
    changes.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    changes.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    if changes.is_empty() || text.contains('\0') {
        return None;
    }
    let (mut mended, mut copied) = (String::new(), 0);
    for (range, number) in &changes {
        let (before, new) = (&text[copied..range.start], &syntax.spellings(&names[*number].1)[0]);
        let quote =
            if syntax == Syntax::Quoted && new.contains([' ', '#']) && !before.ends_with('"') { "\"" } else { "" };
        mended.extend([before, quote, new, quote]);
        copied = range.end;
    }
    Some((mended + &text[copied..], changes.into_iter().map(|(_, number)| number).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(file: &str, text: &str) -> String {
        mend(Path::new(file), text.as_bytes(), &[("../a.png", "my art/a.png".to_owned())]).unwrap().0
    }

    #[test]
    fn only_whole_names_outside_comments_change() {
        assert_eq!(
            mended("a.ron", "// \"../a.png\"\r\n(t: \"../a.png flip\", u: \"../../a.png\")"),
            "// \"../a.png\"\r\n(t: \"my art/a.png flip\", u: \"../../a.png\")"
        );
        assert_eq!(mended("a.model", "t A ../a.png # was ../a.png\n"), "t A \"my art/a.png\" # was ../a.png\n");
        assert_eq!(mended("a.mtl", "map_Kd -s 2 2 ../a.png"), "map_Kd -s 2 2 my art/a.png");
        assert_eq!(mended("a.gltf", r#"{"uri":"..\/a.png"}"#), r#"{"uri":"my%20art/a.png"}"#);
        assert_eq!(mended("a.usda", "asset file = @../a.png@"), "asset file = @my art/a.png@");
        assert_eq!(mended("a.vert", "// ../a.png\n#include <../a.png>"), "// ../a.png\n#include <my art/a.png>");
    }
}
