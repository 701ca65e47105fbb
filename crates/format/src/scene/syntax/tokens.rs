//! RON text as words, strings and signs. They end early at anything that no scene can hold.

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub text: &'a str,
    /// Past the last token.
    pub at: usize,
}

impl Tokens<'_> {
    /// Takes the next token only if it is this one.
    pub fn accept(&mut self, wanted: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.next() == Some(wanted);
        if is_next {
            *self = ahead;
        }
        is_next
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-#!".contains(byte);
        loop {
            let rest = &self.text[self.at..];
            let (length, counts) = match rest.as_bytes() {
                // All that ron takes for white space.
                [b' ' | b'\t'..=b'\r', ..] => (1, false),
                [0xc2, 0x85, ..] => (2, false),
                [0xe2, 0x80, 0x8e | 0x8f | 0xa8 | 0xa9, ..] => (3, false),
                [b'/', b'/', ..] => (rest.find('\n')?, false),
                [b'/', b'*', ..] => (comment_length(rest.as_bytes())?, false),
                [b'"', ..] => (string_length(rest.as_bytes())?, true),
                [b'r', b'"', ..] | [b'r', b'#', b'"' | b'#', ..] => (raw_string_length(rest)?, true),
                [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':', ..] => (1, true),
                bytes => {
                    (Some(bytes.iter().take_while(|byte| is_word(byte)).count()).filter(|length| *length > 0)?, true)
                }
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
