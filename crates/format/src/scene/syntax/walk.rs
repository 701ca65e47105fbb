//! Going through a scene's text token by token, and knowing at each what it is for. The text need not parse.

use std::ops::Range;

use super::tokens::Tokens;
use crate::scene::help::Owner;

/// What is between a pair of brackets.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// `None` for a list, a tuple or a map.
    pub owner: Option<Owner>,
    bracket: u8,
    pub start: usize,
    /// The field or key whose value is being read.
    key: Option<&'a str>,
    /// Where the last token of that value ends.
    value_end: Option<usize>,
}

/// What a token would be where the walk stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot<'a> {
    pub owner: Owner,
    /// Where its opening bracket is.
    pub owner_start: usize,
    /// `None` where a field's name belongs.
    pub field: Option<&'a str>,
    /// The key in the field's map, within whose value it lies.
    pub key: Option<&'a str>,
    /// It is a key of a map.
    pub is_key: bool,
}

#[derive(Clone, Debug)]
pub struct Word<'a> {
    /// Without quotes.
    pub text: &'a str,
    pub range: Range<usize>,
    pub is_string: bool,
    pub spot: Spot<'a>,
}

pub enum Event<'a> {
    Word(Word<'a>),
    /// It ends before this offset.
    Closed(Scope<'a>, usize),
}

pub struct Walk<'a> {
    tokens: Tokens<'a>,
    scopes: Vec<Scope<'a>>,
    last: &'a str,
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { tokens: Tokens { text, at: 0 }, scopes: Vec::new(), last: "" }
    }

    /// Through the one value with fields that this spot lies in.
    pub fn within(text: &'a str, spot: &Spot) -> impl Iterator<Item = Word<'a>> {
        let scope =
            Scope { owner: Some(spot.owner), bracket: b'(', start: spot.owner_start, key: None, value_end: None };
        let walk = Self { tokens: Tokens { text, at: scope.start + 1 }, scopes: vec![scope], last: "" };
        let inside =
            walk.take_while(move |event| !matches!(event, Event::Closed(closed, _) if closed.start == scope.start));
        inside.filter_map(|event| if let Event::Word(word) = event { Some(word) } else { None })
    }

    /// The word that ends at an offset, which may be an empty one. `None` in a comment, or outside the scene.
    pub fn up_to(text: &'a str, offset: usize) -> Option<Word<'a>> {
        let mut walk = Self::new(&text[..offset]);
        let (mut last, mut end) = (None, 0);
        while let Some(event) = walk.next() {
            (last, end) = (if let Event::Word(word) = event { Some(word) } else { None }, walk.tokens.at);
        }
        if let Some(word) = last.as_ref().filter(|word| word.range.end == offset) {
            return Some(word.clone());
        }
        let gap = &text[end..offset];
        let is_in_comment = gap.rsplit('\n').next()?.contains("//") || gap.rfind("/*") > gap.rfind("*/");
        let is_after_value = last.is_some() && gap.trim_matches([' ', '\t']).is_empty();
        let spot = walk.spot(offset).filter(|_| !is_in_comment && !is_after_value)?;
        Some(Word { text: "", range: offset..offset, is_string: false, spot })
    }

    /// A new line starts a new entry even if the comma is missing.
    fn spot(&mut self, offset: usize) -> Option<Spot<'a>> {
        let innermost = self.scopes.last_mut()?;
        if innermost.value_end.is_some_and(|end| self.tokens.text[end..offset].contains('\n')) {
            (innermost.key, innermost.value_end) = (None, None);
        }
        let is_key = innermost.bracket == b'{' && innermost.key.is_none();
        let at = self.scopes.iter().rposition(|scope| scope.owner.is_some())?;
        let key = self.scopes[at + 1..].iter().rev().find_map(|scope| scope.key);
        Some(Spot {
            owner: self.scopes[at].owner?,
            owner_start: self.scopes[at].start,
            field: self.scopes[at].key,
            key,
            is_key,
        })
    }

    /// Unlike the reader's, it steps over what no scene can hold, and a string ends with its line.
    fn token(&mut self) -> Option<(usize, &'a str)> {
        loop {
            let found = self.tokens.next();
            let start = self.tokens.at - found.map_or(0, str::len);
            let rest = &self.tokens.text[start..];
            match found {
                Some(token) if !token.starts_with('"') || !token.contains('\n') => return Some((start, token)),
                _ if rest.starts_with('"') => {
                    let line = rest.lines().next()?;
                    self.tokens.at = start + line.len();
                    return Some((start, line));
                }
                _ if rest.starts_with("//") || rest.starts_with("/*") => return None,
                _ => self.tokens.at += rest.chars().next()?.len_utf8(),
            }
        }
    }

    fn open(&mut self, bracket: u8, start: usize, name: &str) {
        let owner = match self.spot(start) {
            _ if bracket != b'(' || name == "Some" || name == "enable" => None,
            Some(Spot { owner, field, .. }) => owner.inside(field.unwrap_or(""), name),
            None => Some(Owner::Scene),
        };
        self.scopes.push(Scope { owner, bracket, start, key: None, value_end: None });
    }

    fn end_value(&mut self) {
        if let Some(scope) = self.scopes.last_mut().filter(|scope| scope.key.is_some()) {
            scope.value_end = Some(self.tokens.at);
        }
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Event<'a>;

    fn next(&mut self) -> Option<Event<'a>> {
        loop {
            let (start, token) = self.token()?;
            let last = std::mem::replace(&mut self.last, token);
            match (token.as_bytes()[0], self.scopes.last_mut()) {
                (bracket @ (b'(' | b'[' | b'{'), _) => self.open(bracket, start, last),
                (b')' | b']' | b'}', _) => {
                    let Some(closed) = self.scopes.pop() else { continue };
                    self.end_value();
                    return Some(Event::Closed(closed, start + 1));
                }
                (b':', Some(scope)) => (scope.key, scope.value_end) = (Some(last.trim_matches('"')), None),
                (b',', Some(scope)) => (scope.key, scope.value_end) = (None, None),
                (first, _) => {
                    let Some(spot) = self.spot(start) else { continue };
                    self.end_value();
                    let text =
                        token.strip_prefix('"').map_or(token, |inside| inside.strip_suffix('"').unwrap_or(inside));
                    let start = start + usize::from(first == b'"');
                    return Some(Event::Word(Word {
                        text,
                        range: start..start + text.len(),
                        is_string: first == b'"',
                        spot,
                    }));
                }
            }
        }
    }
}
