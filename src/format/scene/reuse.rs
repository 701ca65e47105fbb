//! Reading a scene again at the cost of what changed: placements whose text is the same are not parsed anew.
//!
//! The text is only cut up here, and every new piece still goes through the parser. At anything unusual or wrong this
//! gives up, and the whole text is parsed.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::{Placement, Scene, SceneFile, options};
use crate::format::limits;

type List = Vec<Arc<Placement>>;

pub fn reread(earlier: &SceneFile, text: &str) -> Option<Scene> {
    let (scene, models) = around_list(&earlier.text, &earlier.scene.models, text, 0)?;
    Some(Scene { models, ..scene })
}

/// The scene, or further down a placement, without its list of placements; and that list.
fn around_list<T: DeserializeOwned>(old: &str, kept: &List, new: &str, level: usize) -> Option<(T, List)> {
    let field = if level == 0 { "models" } else { "children" };
    let (old, new) = (cut(old, field)?.elements, cut(new, field)?);
    let known: FxHashMap<&str, &Arc<Placement>> = old.iter().copied().zip(kept).collect();
    let element = |(index, text): (usize, &&str)| {
        let in_parts = || {
            let (rest, children) = around_list(old.get(index)?, &kept.get(index)?.children, text, level + 1)?;
            Some(Placement { children, ..rest })
        };
        known.get(text).map(|&same| same.clone()).or_else(|| in_parts().or_else(|| parse(text, level)).map(Arc::new))
    };
    let list = new.elements.iter().enumerate().map(element).collect::<Option<_>>()?;
    Some((parse(&new.around.concat(), level)?, list))
}

fn parse<T: DeserializeOwned>(text: &str, level: usize) -> Option<T> {
    options(limits::DEPTH.checked_sub(level + 1)?).from_str(text).ok()
}

struct Cut<'a> {
    /// The text before the first element, and after the last.
    around: [&'a str; 2],
    /// Each with the comments beside it.
    elements: Vec<&'a str>,
}

/// Cuts up the list that a field of the outermost struct holds.
fn cut<'a>(text: &'a str, field: &str) -> Option<Cut<'a>> {
    let mut tokens = Tokens { text, at: 0 };
    let (mut depth, mut previous) = (0usize, ["", ""]);
    loop {
        match tokens.next()? {
            "[" if depth == 1 && previous == [field, ":"] => break,
            token => (depth, previous) = (depth.checked_add_signed(nesting(token))?, [previous[1], token]),
        }
    }
    let (before, mut start, mut elements) = (&text[..tokens.at], tokens.at, Vec::new());
    let mut is_blank = true;
    loop {
        match tokens.next()? {
            "," if depth == 1 => {
                elements.push(&text[start..tokens.at - 1]);
                (start, is_blank) = (tokens.at, true);
            }
            "]" if depth == 1 => {
                let end = if is_blank { start } else { tokens.at - 1 };
                elements.extend((!is_blank).then(|| &text[start..end]));
                return Some(Cut { around: [before, &text[end..]], elements });
            }
            token => (depth, is_blank) = (depth.checked_add_signed(nesting(token))?, false),
        }
    }
}

fn nesting(token: &str) -> isize {
    match token.as_bytes()[0] {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    }
}

/// Words, strings and signs. They end early at attributes, characters and anything else that scenes have no use for.
struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte);
        loop {
            let rest = &self.text[self.at..];
            let (length, counts) = match rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => (1, false),
                [b'/', b'/', ..] => (rest.find('\n')?, false),
                [b'/', b'*', ..] => (comment_length(rest.as_bytes())?, false),
                [b'"', ..] => (string_length(rest.as_bytes())?, true),
                [b'r', b'"' | b'#', ..] => (raw_string_length(rest)?, true),
                [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':', ..] => (1, true),
                bytes => (bytes.iter().position(|byte| !is_word(byte)).filter(|length| *length > 0)?, true),
            };
            self.at += length;
            if counts {
                return Some(&rest[..length]);
            }
        }
    }
}

/// These comments nest.
fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut open) = (2, 1);
    while open > 0 {
        (at, open) = match text.get(at..at + 2)? {
            b"/*" => (at + 2, open + 1),
            b"*/" => (at + 2, open - 1),
            _ => (at + 1, open),
        };
    }
    Some(at)
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn raw_string_length(text: &str) -> Option<usize> {
    let opened = text[1..].trim_start_matches('#');
    let ending = format!("\"{}", &text[1..text.len() - opened.len()]);
    let inside = opened.strip_prefix('"')?;
    Some(text.len() - inside.len() + inside.find(&ending)? + ending.len())
}
