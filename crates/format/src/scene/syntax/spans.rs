//! A lazy syntax tree, which says where each value of a scene lies in its text.
//!
//! A value's items are scanned only when something asks for them. A whole tree would take seconds for a large scene,
//! on every click and drag.

use std::ops::Range;
use std::sync::OnceLock;

use super::tokens::Tokens;
use crate::scene::Step;
use crate::text::offset_in;

/// One value: a number, a string, a list, a struct or a map.
#[derive(Debug)]
pub struct SyntaxNode {
    pub range: Range<usize>,
    /// The offset of the opening bracket, if the value has one. The closing one is the last byte of `range`.
    pub open: Option<usize>,
    items: OnceLock<Option<Vec<Item>>>,
}

/// A field, a map entry or a list element.
#[derive(Debug)]
pub struct Item {
    pub key: Option<String>,
    pub start: usize,
    /// The offset past the value, and past any `Some(..)` around it.
    pub end: usize,
    /// The offset of the comma that follows.
    pub comma: Option<usize>,
    pub value: SyntaxNode,
}

impl Item {
    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn end_with_comma(&self) -> usize {
        self.comma.map_or(self.end, |comma| comma + 1)
    }

    /// Returns the span of the key as it is written, with its quotes.
    pub fn key_range(&self, text: &str) -> Range<usize> {
        self.start..self.start + Tokens::new(&text[self.start..]).next().map_or(0, str::len)
    }

    /// Returns this item after a change. Returns `None` unless the change stays within it.
    fn updated(&self, change: &TextChange) -> Option<Self> {
        if self.value.open.is_some() {
            return Some(Self {
                key: self.key.clone(),
                start: self.start,
                end: change.moved(self.end),
                comma: self.comma.map(|comma| change.moved(comma)),
                value: self.value.updated(change)?,
            });
        }
        if change.span.start <= self.start || change.span.end > self.end {
            return None;
        }
        // If the new item stops where the old one did, the text behind it is read as before.
        let item = scan_item(&mut Tokens { text: change.new, at: self.start })?;
        let has_same_bounds = item.start == self.start
            && item.comma.is_some() == self.comma.is_some()
            && item.end_with_comma() == self.end_with_comma().wrapping_add_signed(change.growth());
        has_same_bounds.then_some(item)
    }

    /// Returns this item moved by some bytes. `text` is the text that it was scanned in.
    fn shifted(&self, bytes: isize, text: &str) -> Self {
        let shift = |offset: usize| offset.wrapping_add_signed(bytes);
        Self {
            key: self.key.clone(),
            start: shift(self.start),
            end: shift(self.end),
            comma: self.comma.map(shift),
            value: self.value.shifted(bytes, text),
        }
    }
}

impl SyntaxNode {
    fn unscanned(range: Range<usize>, open: Option<usize>) -> Self {
        Self { range, open, items: OnceLock::new() }
    }

    /// Returns the outermost value, which follows any attributes.
    pub fn root(text: &str) -> Option<Self> {
        let mut tokens = Tokens::new(text);
        std::iter::from_fn(|| scan_value(&mut tokens)).last()
    }

    /// Returns the root of `new`, given that this is the root of `old`. Only the innermost value around the change is
    /// scanned again.
    pub fn carried_over(&self, old: &str, new: &str) -> Option<Self> {
        self.updated(&TextChange::between(old, new)).or_else(|| Self::root(new))
    }

    /// Returns this value after a change. Returns `None` unless the change stays between its brackets.
    fn updated(&self, change: &TextChange) -> Option<Self> {
        if change.span.start <= self.open? || change.span.end >= self.range.end {
            return None;
        }
        let range = self.range.start..change.moved(self.range.end);
        match self.updated_items(change) {
            Some(items) => Some(Self { range, open: self.open, items: Some(items).into() }),
            None => scan_value(&mut Tokens { text: change.new, at: range.start }).filter(|node| node.range == range),
        }
    }

    /// Returns the items after a change. Returns `None` unless the change stays within one of them.
    fn updated_items(&self, change: &TextChange) -> Option<Vec<Item>> {
        let items = self.items(change.old)?;
        let changed = items.partition_point(|item| item.end < change.span.start);
        let changed_item = items.get(changed)?.updated(change)?;
        let mut updated = Vec::with_capacity(items.len());
        updated.extend(items[..changed].iter().map(|item| item.shifted(0, change.old)));
        updated.push(changed_item);
        updated.extend(items[changed + 1..].iter().map(|item| item.shifted(change.growth(), change.old)));
        Some(updated)
    }

    /// Returns this value moved by some bytes. Only a list keeps its items, since only a list can be slow to scan.
    fn shifted(&self, bytes: isize, text: &str) -> Self {
        let shift = |offset: usize| offset.wrapping_add_signed(bytes);
        let mut shifted = Self::unscanned(shift(self.range.start)..shift(self.range.end), self.open.map(shift));
        if let Some(Some(items)) = self.items.get()
            && text[..self.range.end].ends_with(']')
        {
            shifted.items = Some(items.iter().map(|item| item.shifted(bytes, text)).collect()).into();
        }
        shifted
    }

    /// Returns the span between the brackets, or the whole value if it has none.
    pub fn inside(&self) -> Range<usize> {
        self.open.map_or(self.range.clone(), |open| open + 1..self.range.end - 1)
    }

    /// Returns `None` if the items are not well formed. A value without brackets has no items.
    pub fn items(&self, text: &str) -> Option<&[Item]> {
        self.items.get_or_init(|| self.scan_items(text)).as_deref()
    }

    fn scan_items(&self, text: &str) -> Option<Vec<Item>> {
        let mut items: Vec<Item> = Vec::new();
        let Some(open) = self.open else { return Some(items) };
        let closing_bracket = &text[self.range.end - 1..self.range.end];
        let mut tokens = Tokens { text, at: open + 1 };
        while !tokens.accept(closing_bracket) {
            if items.last().is_some_and(|previous| previous.comma.is_none()) {
                return None;
            }
            items.push(scan_item(&mut tokens)?);
        }
        Some(items)
    }

    pub fn find(&self, text: &str, step: &Step) -> Option<&Item> {
        let items = self.items(text)?;
        let with_key = |key: &str| items.iter().find(|item| item.key.as_deref() == Some(key));
        match step {
            Step::Field(name) => with_key(name),
            Step::Key(key) => with_key(key),
            Step::Index(index) => items.get(*index),
        }
    }

    /// Follows `address` as far as it is written. Returns the value that it gets to, and the steps that are left.
    pub fn walk<'a>(&self, text: &str, address: &'a [Step]) -> (&Self, &'a [Step]) {
        match address.first().and_then(|step| self.find(text, step)) {
            Some(item) => item.value.walk(text, &address[1..]),
            None => (self, address),
        }
    }

    /// Returns the value at `address`, if that is written.
    pub fn value_at(&self, text: &str, address: &[Step]) -> Option<&Self> {
        let (node, unwritten) = self.walk(text, address);
        unwritten.is_empty().then_some(node)
    }

    /// Returns the span of the value at `address`, or of the nearest one around it. A map entry's includes its key.
    pub fn range_of(&self, text: &str, address: &[Step]) -> Range<usize> {
        if let Some((key @ Step::Key(_), map)) = address.split_last()
            && let Some(entry) = self.walk(text, map).0.find(text, key)
        {
            return entry.span();
        }
        self.walk(text, address).0.range.clone()
    }

    /// Returns the span of the outermost item's value that ends at this offset.
    pub fn value_ending_at(&self, text: &str, end: usize) -> Option<Range<usize>> {
        let value = &self.items(text)?.iter().find(|item| item.start < end && end <= item.end)?.value;
        if value.range.end == end { Some(value.range.clone()) } else { value.value_ending_at(text, end) }
    }

    /// Returns the item, at any depth, that starts at this offset.
    pub fn item_starting_at(&self, text: &str, start: usize) -> Option<&Item> {
        let items = self.items(text)?;
        let item = items.get(items.partition_point(|item| item.end <= start))?;
        if item.start == start { Some(item) } else { item.value.item_starting_at(text, start) }
    }
}

/// Two versions of a text, which differ in one span.
struct TextChange<'a> {
    old: &'a str,
    new: &'a str,
    /// The part of `old` that was replaced.
    span: Range<usize>,
}

impl<'a> TextChange<'a> {
    fn between(old: &'a str, new: &'a str) -> Self {
        // Comparing large chunks first is much faster than going byte by byte.
        const CHUNK_SIZES: [usize; 2] = [1024, 1];
        let mut prefix = 0;
        for size in CHUNK_SIZES {
            prefix += equal_length([old, new].map(|text| text.as_bytes()[prefix..].chunks(size)));
        }
        let mut suffix = 0;
        for size in CHUNK_SIZES {
            suffix += equal_length([old, new].map(|text| text.as_bytes()[prefix..text.len() - suffix].rchunks(size)));
        }
        Self { old, new, span: prefix..old.len() - suffix }
    }

    /// Returns how many bytes longer the new text is.
    fn growth(&self) -> isize {
        self.new.len() as isize - self.old.len() as isize
    }

    /// Returns where an offset of the old text is in the new one.
    fn moved(&self, offset: usize) -> usize {
        if offset > self.span.start { offset.wrapping_add_signed(self.growth()) } else { offset }
    }
}

/// Returns the number of bytes in the chunks before the first two that differ.
fn equal_length<'a>([first, second]: [impl Iterator<Item = &'a [u8]>; 2]) -> usize {
    first.zip(second).take_while(|(left, right)| left == right).map(|(chunk, _)| chunk.len()).sum()
}

fn scan_item(tokens: &mut Tokens) -> Option<Item> {
    let mut ahead = *tokens;
    let first = ahead.next()?;
    let mut key = None;
    if depth_change(first) == 0 && ahead.accept(":") {
        let is_string = first.ends_with(['"', '#']);
        key = Some(if is_string { ron::from_str(first).ok()? } else { first.trim_start_matches("r#").to_owned() });
        *tokens = ahead;
    }
    let value = scan_value(tokens)?;
    let end = tokens.at;
    let comma = tokens.accept(",").then(|| tokens.at - 1);
    Some(Item { key, start: offset_in(tokens.text, first), end, comma, value })
}

/// Scans one value, and looks through any `Some(..)` around it.
fn scan_value(tokens: &mut Tokens) -> Option<SyntaxNode> {
    let mut first = tokens.next()?;
    let mut wrappers = 0;
    while first == "Some" && tokens.accept("(") {
        first = tokens.next()?;
        wrappers += 1;
    }
    // Taking a closing bracket for a value would let an item reach past its container.
    if depth_change(first) < 0 {
        return None;
    }
    // A struct may have its name before its bracket.
    let has_bracket = depth_change(first) > 0 || tokens.accept("(");
    let open = has_bracket.then(|| tokens.at - 1);
    let mut depth = usize::from(has_bracket);
    while depth > 0 {
        depth = depth.checked_add_signed(depth_change(tokens.next()?))?;
    }
    let range = offset_in(tokens.text, first)..tokens.at;
    for _ in 0..wrappers {
        tokens.accept(",");
        if !tokens.accept(")") {
            return None;
        }
    }
    Some(SyntaxNode::unscanned(range, open))
}

/// Returns 1 for an opening bracket, -1 for a closing one and 0 for any other token.
fn depth_change(token: &str) -> isize {
    match token.as_bytes()[0] {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCENE: &str = "(exposure: 0, camera: (fov: 9), a: Some(1),\n models: [(b: [2, 3]), (c: \"d\")], e: F )";

    /// Writes out a whole tree, which scans all of it.
    fn describe(node: &SyntaxNode, text: &str) -> String {
        let mut description = format!("{:?} {:?}", node.range, node.open);
        let Some(items) = node.items(text) else { return description + " malformed" };
        for Item { key, start, end, comma, value } in items {
            description += &format!(" [{key:?} {start} {end} {comma:?} {}]", describe(value, text));
        }
        description
    }

    fn scanned_scene() -> SyntaxNode {
        let root = SyntaxNode::root(SCENE).unwrap();
        describe(&root, SCENE);
        root
    }

    #[test]
    fn a_tree_that_is_carried_over_any_small_change_equals_a_fresh_one() {
        let old = scanned_scene();
        for start in 0..SCENE.len() {
            for end in start..SCENE.len().min(start + 4) {
                for insertion in ["", "7", " ", ",", ":", "(", ")", "]", "()", "\"", "//", "/*", "/**/", "1, g: 2"] {
                    let new = [&SCENE[..start], insertion, &SCENE[end..]].concat();
                    let trees = [old.carried_over(SCENE, &new), SyntaxNode::root(&new)];
                    let [carried, fresh] = trees.map(|root| root.map(|root| describe(&root, &new)));
                    assert_eq!(carried, fresh, "{new}");
                }
            }
        }
    }

    #[test]
    fn the_models_are_not_scanned_again_for_a_change_beside_them() {
        for (old, new) in [("exposure: 0", "exposure: 0.5"), ("exposure: 0", "exposure: -9"), ("fov: 9", "fov: 10")] {
            let text = SCENE.replace(old, new);
            let root = scanned_scene().carried_over(SCENE, &text).unwrap();
            let models = &root.find(&text, &Step::Field("models")).unwrap().value;
            assert!(models.items.get().is_some(), "{new}");
        }
    }
}
