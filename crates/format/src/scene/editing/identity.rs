//! Decides which item of a list, struct or map is which after the file was edited by hand.
//!
//! Undo and a drag that races a save both depend on this. Only items with the same content are paired by their order.
//! Where the text leaves any other doubt, an item is not identified at all.

use rustc_hash::FxHashMap;

use super::formatting::Formatting;
use crate::scene::Step;
use crate::scene::syntax::spans::Item;
use crate::scene::syntax::tokens::Tokens;

/// The items of one list, struct or map, with the text that they lie in.
#[derive(Clone, Copy)]
pub struct Items<'a> {
    pub formatting: &'a Formatting<'a>,
    pub items: &'a [Item],
}

/// What has become of an item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    /// The item now has this index.
    Found(usize),
    Missing,
    /// There are items like it, but nothing shows which of them it is.
    Ambiguous,
}

impl Match {
    pub fn index(self) -> Option<usize> {
        if let Self::Found(index) = self { Some(index) } else { None }
    }
}

/// A way to recognise an item.
#[derive(Clone, Copy, PartialEq)]
enum Clue {
    /// All its values, and the comments above and beside it.
    ContentAndComments,
    /// All its values.
    Content,
    /// All its values except `children`.
    OwnFields,
    /// The item's key or name. An item with neither is labelled by its model, shader or kind of light.
    Label,
}

impl Clue {
    const STRONGEST_FIRST: [Self; 4] = [Self::ContentAndComments, Self::Content, Self::OwnFields, Self::Label];

    fn of(self, formatting: &Formatting, item: &Item) -> String {
        let text = formatting.text;
        match self {
            _ if item.key.is_some() => label(text, item),
            Self::ContentAndComments => {
                let comments = formatting.comment_lines(item).join("\n");
                content(&text[item.span()]) + &comments
            }
            Self::Content => content(&text[item.span()]),
            Self::OwnFields => content_without(text, item, "children"),
            Self::Label => label(text, item),
        }
    }

    /// Whether items that share this clue are the same in the scene, so that it does not matter which is which.
    fn makes_interchangeable(self) -> bool {
        matches!(self, Self::ContentAndComments | Self::Content)
    }

    /// Returns the indices of the items that have each value of this clue.
    fn groups(self, list: Items) -> FxHashMap<String, Vec<usize>> {
        let mut groups: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, item) in list.items.iter().enumerate() {
            groups.entry(self.of(list.formatting, item)).or_default().push(index);
        }
        groups
    }
}

/// Finds each of the `old` items among the `new` ones. A clue counts only if it singles out one item on each side.
pub fn match_items(old: Items, new: Items) -> Vec<Match> {
    let mut matches = vec![Match::Missing; old.items.len()];
    let mut is_taken = vec![false; new.items.len()];
    for clue in Clue::STRONGEST_FIRST {
        if matches.iter().all(|found| found.index().is_some()) {
            break;
        }
        let new_groups = clue.groups(new);
        for (value, mut old_group) in clue.groups(old) {
            let Some(mut new_group) = new_groups.get(&value).cloned() else { continue };
            let is_certain =
                old_group.len() == new_group.len() && (old_group.len() == 1 || clue.makes_interchangeable());
            old_group.retain(|&index| matches[index].index().is_none());
            new_group.retain(|&index| !is_taken[index]);
            for (rank, old_index) in old_group.into_iter().enumerate() {
                match new_group.get(rank) {
                    Some(&new_index) if is_certain => {
                        matches[old_index] = Match::Found(new_index);
                        is_taken[new_index] = true;
                    }
                    _ if !new_group.is_empty() => matches[old_index] = Match::Ambiguous,
                    _ => {}
                }
            }
        }
    }
    matches
}

/// Spells RON text in one way, whatever its white space, comments, trailing commas and number formats are.
pub fn content(code: &str) -> String {
    let mut content = String::with_capacity(code.len());
    for token in Tokens::new(code) {
        match (token, token.parse::<f64>()) {
            (",", _) => continue,
            ("[", _) => content.push('('),
            ("]", _) => content.push(')'),
            (_, Ok(number)) => content += &number.to_string(),
            (_, Err(_)) => content += token,
        }
        content.push(' ');
    }
    content
}

/// Returns the `content` of an item's value, apart from one of its fields.
pub fn content_without(text: &str, item: &Item, field: &'static str) -> String {
    let value = &item.value.range;
    match item.value.find(text, &Step::Field(field)) {
        Some(left_out) => content(&text[value.start..left_out.start]) + &content(&text[left_out.end..value.end]),
        None => content(&text[value.clone()]),
    }
}

/// Returns the `content` of the part of an item that says what it is.
pub fn label(text: &str, item: &Item) -> String {
    if let Some(key) = &item.key {
        return key.clone();
    }
    for field in ["name", "model", "shader"] {
        if let Some(found) = item.value.find(text, &Step::Field(field)) {
            return format!("{field} {}", content(&text[found.value.range.clone()]));
        }
    }
    // What is left is the `Point` of a light, nothing for a group, or all of a plain value.
    content(&text[item.value.range.start..item.value.open.unwrap_or(item.value.range.end)])
}
