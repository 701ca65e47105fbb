//! Where each value of a scene lies in its text.
//!
//! A value is opened only when something asks for what is in it. A whole syntax tree would take seconds for a large
//! scene, on every click and drag.

use std::ops::Range;
use std::sync::OnceLock;

use super::tokens::Tokens;
use crate::scene::Step;
use crate::text::offset_in;

#[derive(Debug)]
pub struct SyntaxNode {
    pub range: Range<usize>,
    /// The offset of the opening bracket, if the value has one. The closing one is the last byte of `range`.
    pub open: Option<usize>,
    items: OnceLock<Option<Vec<Item>>>,
}

/// A field, map entry or list element.
#[derive(Debug)]
pub struct Item {
    pub key: Option<String>,
    pub start: usize,
    /// Past the value, and past any `Some(..)` around it.
    pub end: usize,
    pub comma: Option<usize>,
    pub value: SyntaxNode,
}

impl SyntaxNode {
    /// The outermost value, which follows any attributes.
    pub fn root(text: &str) -> Option<Self> {
        let mut tokens = Tokens { text, at: 0 };
        std::iter::from_fn(|| value(&mut tokens)).last()
    }

    /// The root of a text that has changed since. Only the innermost value around the change is scanned again.
    pub fn carried_over(&self, old: &str, new: &str) -> Option<Self> {
        let (mut start, mut kept) = (0, 0);
        for size in [1024, 1] {
            start += same_length([old, new].map(|text| text.as_bytes()[start..].chunks(size)));
        }
        for size in [1024, 1] {
            kept += same_length([old, new].map(|text| text.as_bytes()[start..text.len() - kept].rchunks(size)));
        }
        self.around(&(start..old.len() - kept), old, new).or_else(|| Self::root(new))
    }

    /// `None` unless the change stays within its brackets.
    fn around(&self, change: &Range<usize>, old: &str, text: &str) -> Option<Self> {
        let growth = text.len() as isize - old.len() as isize;
        (self.open? < change.start && change.end < self.range.end).then_some(())?;
        let moved = |at: usize| if at > change.start { at.wrapping_add_signed(growth) } else { at };
        let range = self.range.start..moved(self.range.end);
        let within_an_item = || {
            let items = self.items(old)?;
            let changed = items.partition_point(|item| item.end <= change.start);
            let mut inner = Some(items.get(changed)?.value.around(change, old, text)?);
            let carry = |(index, item): (usize, &Item)| {
                let moved = |at: usize| if index < changed { at } else { moved(at) };
                let SyntaxNode { range, open, .. } = &item.value;
                let unopened = || SyntaxNode {
                    range: moved(range.start)..moved(range.end),
                    open: open.map(moved),
                    items: OnceLock::new(),
                };
                let value = inner.take_if(|_| index == changed).unwrap_or_else(unopened);
                Item {
                    key: item.key.clone(),
                    start: moved(item.start),
                    end: moved(item.end),
                    comma: item.comma.map(moved),
                    value,
                }
            };
            let items = Some(items.iter().enumerate().map(carry).collect());
            Some(Self { range: range.clone(), open: self.open, items: items.into() })
        };
        within_an_item().or_else(|| value(&mut Tokens { text, at: range.start }).filter(|node| node.range == range))
    }

    /// `None` if they are not well formed.
    pub fn items(&self, text: &str) -> Option<&[Item]> {
        let read = || {
            let Some(open) = self.open else { return Some(Vec::new()) };
            let (mut tokens, mut items) = (Tokens { text, at: open + 1 }, Vec::<Item>::new());
            while !tokens.accept(&text[self.range.end - 1..self.range.end]) {
                items.last().is_none_or(|last| last.comma.is_some()).then_some(())?;
                items.push(item(&mut tokens)?);
            }
            Some(items)
        };
        self.items.get_or_init(read).as_deref()
    }

    pub fn find(&self, text: &str, step: &Step) -> Option<&Item> {
        let items = self.items(text)?;
        let keyed = |name: &str| items.iter().find(|item| item.key.as_deref() == Some(name));
        match step {
            Step::Field(name) => keyed(name),
            Step::Key(name) => keyed(name),
            Step::Index(index) => items.get(*index),
        }
    }

    /// Of the value at `address`, and for an entry of a map, of its name too.
    pub fn range_of(&self, text: &str, address: &[Step]) -> Range<usize> {
        let entry = match address.split_last() {
            Some((key @ Step::Key(_), around)) => self.walk(text, around).0.find(text, key),
            _ => None,
        };
        entry.map_or_else(|| self.walk(text, address).0.range.clone(), |item| item.start..item.end)
    }

    /// The innermost field's or entry's value that ends at this offset.
    pub fn value_ending_at(&self, text: &str, end: usize) -> Option<Range<usize>> {
        let item = self.items(text)?.iter().find(|item| item.start < end && end <= item.end)?;
        let own = (item.value.range.end == end).then(|| item.value.range.clone());
        own.or_else(|| item.value.value_ending_at(text, end))
    }

    /// The deepest value along `address`, and the steps that are not written.
    pub fn walk<'a>(&self, text: &str, address: &'a [Step]) -> (&Self, &'a [Step]) {
        match address.first().and_then(|step| self.find(text, step)) {
            Some(item) => item.value.walk(text, &address[1..]),
            None => (self, address),
        }
    }
}

/// How many bytes two texts share, from the end at which their pieces start.
fn same_length<'a>([first, second]: [impl Iterator<Item = &'a [u8]>; 2]) -> usize {
    first.zip(second).take_while(|(a, b)| a == b).map(|(piece, _)| piece.len()).sum()
}

fn item(tokens: &mut Tokens) -> Option<Item> {
    let mut ahead = *tokens;
    let (first, mut key) = (ahead.next()?, None);
    if nesting(first) == 0 && ahead.accept(":") {
        let name = || first.trim_start_matches("r#").to_owned();
        key = Some(if first.ends_with(['"', '#']) { ron::from_str(first).ok()? } else { name() });
        *tokens = ahead;
    }
    let (value, end) = (value(tokens)?, tokens.at);
    let comma = tokens.accept(",").then(|| tokens.at - 1);
    Some(Item { key, start: offset_in(tokens.text, first), end, comma, value })
}

fn value(tokens: &mut Tokens) -> Option<SyntaxNode> {
    let (mut first, mut wrappers) = (tokens.next()?, 0);
    while first == "Some" && tokens.accept("(") {
        (first, wrappers) = (tokens.next()?, wrappers + 1);
    }
    // Else an item could reach past the value that holds it.
    (nesting(first) >= 0).then_some(())?;
    // A struct may have its name before it.
    let open = (nesting(first) > 0 || tokens.accept("(")).then(|| tokens.at - 1);
    let mut depth = usize::from(open.is_some());
    while depth > 0 {
        depth = depth.checked_add_signed(nesting(tokens.next()?))?;
    }
    let range = offset_in(tokens.text, first)..tokens.at;
    for _ in 0..wrappers {
        tokens.accept(",");
        tokens.accept(")").then_some(())?;
    }
    Some(SyntaxNode { range, open, items: OnceLock::new() })
}

fn nesting(token: &str) -> isize {
    match token.as_bytes()[0] {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    }
}
