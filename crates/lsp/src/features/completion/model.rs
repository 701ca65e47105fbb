//! Completion in a `.model` file: the keyword of a statement, and its arguments.

use hotset_format::model::KEYWORDS;
use hotset_format::text::range_in;

use super::{CompletionKind, Cursor, Item, Offer, Spelling, names};
use crate::features::hover::statement_row;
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
    let help = |keyword| statement_row(keyword).map(|row| row.describe()).unwrap_or_default();
    KEYWORDS.iter().map(|&keyword| Item::new(keyword, CompletionKind::Keyword).with_help(help(keyword))).collect()
}

/// Returns the lower-case words in the manual's usage of a statement, such as `back` in `cull back|front`.
fn choices(keyword: &str) -> Option<Vec<Item>> {
    let start = format!("{keyword} ");
    let arguments = statement_row(keyword)?.subject.split('`').find_map(|usage| usage.strip_prefix(&start))?;
    let choices = arguments.split([' ', '\\', '|']).filter(|word| word.starts_with(char::is_lowercase));
    Some(choices.map(|choice| Item::new(choice, CompletionKind::Value)).collect())
}
