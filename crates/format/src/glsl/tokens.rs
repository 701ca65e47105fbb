//! Splits GLSL into tokens. Comments are removed before this, and macros are not expanded.

use std::ops::Range;

use super::Expanded;

/// The operators of more than one character. Each comes before any that it starts with.
const LONG_OPERATORS: [&str; 21] = [
    "<<=", ">>=", "++", "--", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "&&", "||", "^^",
    "<<", ">>",
];

/// The operators that change the variable before them.
pub(super) const ASSIGNMENTS: [&str; 13] =
    ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

/// A part of one line of an expanded stage. [`Expanded::span`] turns it into a position in a file.
#[derive(Clone, Debug, PartialEq)]
pub struct TokenRange {
    /// The index among the stage's lines.
    pub(super) line: usize,
    pub(super) bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// The index among the stage's lines.
    pub line: usize,
    /// The byte of that line at which the token starts.
    pub offset: usize,
    /// Whether the line starts with `#`.
    pub is_in_directive: bool,
}

impl Token<'_> {
    pub fn is_identifier(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    pub fn token_range(&self) -> TokenRange {
        TokenRange { line: self.line, bytes: self.offset..self.offset + self.text.len() }
    }
}

/// Returns the tokens of one line, each with its offset.
pub(super) fn split(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let offset = code.len() - rest.len();
        let (token, after) = rest.split_at(first_token_length(rest)?);
        rest = after;
        Some((offset, token))
    })
}

fn first_token_length(text: &str) -> Option<usize> {
    let length_while = |is_part: fn(char) -> bool| text.find(|character| !is_part(character)).unwrap_or(text.len());
    let length = match text.as_bytes() {
        [] => return None,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => length_while(is_in_number),
        [first, ..] if is_in_word(char::from(*first)) => length_while(is_in_word),
        _ => match LONG_OPERATORS.iter().find(|operator| text.starts_with(**operator)) {
            Some(operator) => operator.len(),
            None => text.ceil_char_boundary(1),
        },
    };
    Some(length)
}

pub(super) fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_in_number(character: char) -> bool {
    is_in_word(character) || character == '.'
}

/// A list of tokens with its brackets matched. Looking past either end gives an empty token, never a panic.
pub(super) struct Tokens<'a> {
    pub all: Vec<Token<'a>>,
    /// For each token that is an opening bracket, the index of the bracket that closes it.
    closing_brackets: Vec<Option<usize>>,
}

impl<'a> Tokens<'a> {
    pub fn new(all: Vec<Token<'a>>) -> Self {
        let mut closing_brackets = vec![None; all.len()];
        // Each kind is matched by itself, so that a missing `)` does not disturb the braces.
        let mut open_parentheses = Vec::new();
        let mut open_squares = Vec::new();
        let mut open_braces = Vec::new();
        for (index, token) in all.iter().enumerate() {
            let open = match token.text {
                "(" | ")" => &mut open_parentheses,
                "[" | "]" => &mut open_squares,
                "{" | "}" => &mut open_braces,
                _ => continue,
            };
            if matches!(token.text, "(" | "[" | "{") {
                open.push(index);
            } else if let Some(opening) = open.pop() {
                closing_brackets[opening] = Some(index);
            }
        }
        Self { all, closing_brackets }
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.all.get(index).map_or("", |token| token.text)
    }

    /// Returns the text of the token before the one at `index`.
    pub fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    pub fn is_identifier(&self, index: usize) -> bool {
        self.all.get(index).is_some_and(Token::is_identifier)
    }

    pub fn closing_bracket(&self, opening: usize) -> Option<usize> {
        self.closing_brackets.get(opening).copied().flatten()
    }

    /// Returns the index after this token or, if it is an opening bracket, after the closing one.
    pub fn skip(&self, index: usize) -> usize {
        self.closing_bracket(index).unwrap_or(index) + 1
    }

    pub fn texts(&self, indices: Range<usize>) -> impl Iterator<Item = &'a str> {
        indices.map(|index| self.text(index))
    }

    /// Returns the index after whatever picks a part of a variable, as the `[1].colour.r` after `lamps` does.
    pub fn after_selectors(&self, mut index: usize) -> usize {
        loop {
            match self.text(index) {
                "." => index += 2,
                "[" => index = self.skip(index),
                _ => return index,
            }
        }
    }

    /// Splits a range of tokens at each separator that is not in brackets.
    pub fn split_at(&self, indices: Range<usize>, separator: &str) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = indices.start;
        let mut index = start;
        while index < indices.end {
            if self.text(index) == separator {
                parts.push(start..index);
                start = index + 1;
            }
            index = self.skip(index);
        }
        parts.push(start..indices.end);
        parts
    }

    /// Returns the text that some tokens cover. If they span several lines, it stops at the end of the first.
    pub fn token_range(&self, indices: Range<usize>) -> TokenRange {
        let tokens = &self.all[indices];
        let first = &tokens[0];
        let last = &tokens[tokens.partition_point(|token| token.line == first.line) - 1];
        TokenRange { line: first.line, bytes: first.offset..last.offset + last.text.len() }
    }
}

impl Expanded {
    pub(super) fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        self.all_code().enumerate().flat_map(|(line, code)| {
            let is_in_directive = code.trim_start().starts_with('#');
            split(code).map(move |(offset, text)| Token { text, line, offset, is_in_directive })
        })
    }
}
