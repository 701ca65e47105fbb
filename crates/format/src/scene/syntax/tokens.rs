//! Splits RON text into words, strings and punctuation, skipping white space and comments.

/// An iterator over tokens. It ends early at anything that no valid scene can hold.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub text: &'a str,
    /// The offset just past the last token.
    pub at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Takes the next token only if it is the `wanted` one.
    pub fn accept(&mut self, wanted: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.next() == Some(wanted);
        if is_next {
            *self = ahead;
        }
        is_next
    }

    #[inline]
    fn next_lexeme(&mut self) -> Option<(Lexeme, &'a str)> {
        let rest = &self.text[self.at..];
        let (lexeme, length) = match rest.as_bytes() {
            // These are all the characters that `ron` takes for white space, in UTF-8.
            [b' ' | b'\t'..=b'\r', ..] => (Lexeme::Space, 1),
            [0xc2, 0x85, ..] => (Lexeme::Space, 2),
            [0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9, ..] => (Lexeme::Space, 3),
            [b'/', b'/', ..] => (Lexeme::Comment, rest.find('\n')?),
            [b'/', b'*', ..] => (Lexeme::Comment, block_comment_length(rest.as_bytes())?),
            [b'"', ..] => (Lexeme::Token, string_length(rest.as_bytes())?),
            [b'r', b'"', ..] | [b'r', b'#', b'"' | b'#', ..] => (Lexeme::Token, raw_string_length(rest)?),
            [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':', ..] => (Lexeme::Token, 1),
            bytes => (Lexeme::Token, word_length(bytes)?),
        };
        self.at += length;
        Some((lexeme, &rest[..length]))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            if let (Lexeme::Token, token) = self.next_lexeme()? {
                return Some(token);
            }
        }
    }
}

#[derive(PartialEq)]
enum Lexeme {
    Space,
    Comment,
    Token,
}

/// Returns the comments in a piece of RON.
pub fn comments_in(text: &str) -> impl Iterator<Item = &str> {
    let mut tokens = Tokens::new(text);
    let lexemes = std::iter::from_fn(move || tokens.next_lexeme());
    lexemes.filter(|(lexeme, _)| *lexeme == Lexeme::Comment).map(|(_, comment)| comment)
}

/// A word is an identifier, a number or the `#!` of an attribute.
fn word_length(text: &[u8]) -> Option<usize> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.+-#!".contains(byte)).count();
    (length > 0).then_some(length)
}

/// Block comments nest in RON.
fn block_comment_length(text: &[u8]) -> Option<usize> {
    let mut length = 2;
    let mut depth = 1;
    while depth > 0 {
        match text.get(length..length + 2)? {
            b"/*" => depth += 1,
            b"*/" => depth -= 1,
            _ => {
                length += 1;
                continue;
            }
        }
        length += 2;
    }
    Some(length)
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    while *text.get(length)? != b'"' {
        length += if text[length] == b'\\' { 2 } else { 1 };
    }
    Some(length + 1)
}

/// A raw string such as `r##"a"##` ends at a quote that is followed by as many hashes as it began with.
fn raw_string_length(text: &str) -> Option<usize> {
    let from_quote = text[1..].trim_start_matches('#');
    let hashes = &text[1..text.len() - from_quote.len()];
    let ending = format!("\"{hashes}");
    let inside = from_quote.strip_prefix('"')?;
    Some(text.len() - inside.len() + inside.find(&ending)? + ending.len())
}
