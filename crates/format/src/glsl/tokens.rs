//! GLSL as tokens. Comments are gone before this, and macros are not expanded.

use std::ops::Range;

use super::Expanded;

const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "++", "--", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "&&", "||", "^^",
    "<<", ">>",
];

/// Some bytes of one line of an expanded stage.
#[derive(Clone, Debug, PartialEq)]
pub struct TokenRange {
    pub(super) line: usize,
    pub(super) bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub line: usize,
    pub offset: usize,
    /// It stands in a line that starts with `#`.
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

/// The tokens of one line, each with its offset.
pub(super) fn split(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let offset = code.len() - rest.len();
        let (token, after) = rest.split_at(token_length(rest)?);
        rest = after;
        Some((offset, token))
    })
}

fn token_length(text: &str) -> Option<usize> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let run = |is_part: &dyn Fn(char) -> bool| text.find(|character| !is_part(character)).unwrap_or(text.len());
    Some(match text.as_bytes() {
        [] => return None,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => run(&|character| is_in_word(character) || character == '.'),
        [first, ..] if is_in_word(char::from(*first)) => run(&is_in_word),
        _ => OPERATORS
            .iter()
            .find(|operator| text.starts_with(**operator))
            .map_or(text.ceil_char_boundary(1), |found| found.len()),
    })
}

/// A list of tokens that can be looked around in without care for its ends.
pub(super) struct Tokens<'a> {
    pub all: Vec<Token<'a>>,
    /// For each opening bracket, the one that closes it.
    closers: Vec<Option<usize>>,
}

impl<'a> Tokens<'a> {
    pub fn new(all: Vec<Token<'a>>) -> Self {
        let mut closers = vec![None; all.len()];
        let (mut open_round, mut open_square, mut open_curly) = (Vec::new(), Vec::new(), Vec::new());
        for (index, token) in all.iter().enumerate() {
            let open = match token.text {
                "(" | ")" => &mut open_round,
                "[" | "]" => &mut open_square,
                "{" | "}" => &mut open_curly,
                _ => continue,
            };
            if matches!(token.text, "(" | "[" | "{") {
                open.push(index);
            } else if let Some(opener) = open.pop() {
                closers[opener] = Some(index);
            }
        }
        Self { all, closers }
    }

    /// Empty past either end.
    pub fn text(&self, index: usize) -> &'a str {
        self.all.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    pub fn is_identifier(&self, index: usize) -> bool {
        self.all.get(index).is_some_and(Token::is_identifier)
    }

    /// The index after this token, or after all that it opens.
    pub fn skip(&self, index: usize) -> usize {
        self.closers.get(index).copied().flatten().unwrap_or(index) + 1
    }

    /// From one token up to another, or to the end of its line if they are further apart.
    pub fn token_range(&self, tokens: Range<usize>) -> TokenRange {
        let (first, on_line) = (&self.all[tokens.start], &self.all[tokens]);
        let last = &on_line[on_line.partition_point(|token| token.line == first.line) - 1];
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
