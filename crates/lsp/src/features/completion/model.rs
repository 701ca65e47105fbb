//! Completion in a `.model` file: the keyword of a statement, and its arguments.

use hotset_format::model::{STATEMENTS, Usage};
use hotset_format::text::range_in;

use super::{CompletionKind, Cursor, Item, Offer, Spelling, names};
use crate::mentions;

pub fn offer(cursor: &Cursor) -> Option<Offer> {
    let mut words = mentions::words_of(cursor.line);
    let after_words = &cursor.line[words.last().map_or(0, |last| range_in(cursor.line, last).end)..];
    if after_words.contains('#') {
        return None;
    }
    // The last word is the one being typed, unless something has ended it.
    let typed = if after_words.is_empty() { words.pop().unwrap_or("") } else { "" };

    let items = match words.first() {
        None => keywords(),
        Some(&keyword) => match mentions::in_model(keyword, words.len(), typed) {
            Some(kind) => names::of_kind(cursor, kind, typed, || Some(cursor.source.path.clone())),
            None if keyword == "t" => names::texture_options(),
            None => choices(keyword)?,
        },
    };
    let mut offer = cursor.offer(items, typed);
    if !cursor.source.text[..offer.replaced.start].ends_with('"') {
        offer.spelling = Spelling::QuotedIfSpaced;
    }
    Some(offer)
}

fn keywords() -> Vec<Item> {
    STATEMENTS
        .iter()
        .map(|usage| Item::new(usage.keyword, CompletionKind::Keyword).with_help(usage.describe()))
        .collect()
}

/// Returns the words among which a statement chooses, such as `back` after `cull`.
fn choices(keyword: &str) -> Option<Vec<Item>> {
    Some(Usage::of(keyword)?.choices().map(|choice| Item::new(choice, CompletionKind::Value)).collect())
}
