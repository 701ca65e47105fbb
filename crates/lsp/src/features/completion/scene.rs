//! Completion in a scene: the names of fields, and their values.

use hotset_format::scene::walk::{Walk, Word};

use super::{CompletionKind, Cursor, Item, Offer, Spelling, names};
use crate::mentions::{self, IMAGES, Kind};

pub fn offer(cursor: &Cursor) -> Option<Offer> {
    let word = Walk::up_to(&cursor.source.text, cursor.offset)?;
    Some(match word.spot.field {
        None => field_names(cursor, &word),
        Some(_) => values(cursor, &word),
    })
}

/// Returns the words of the object that contains this word, without those of the objects inside it.
fn words_of_object<'a>(text: &'a str, word: &Word<'a>) -> Vec<Word<'a>> {
    Walk::within(text, &word.spot).filter(|other| other.spot.owner_start == word.spot.owner_start).collect()
}

/// Offers the object's fields that have not been written yet.
fn field_names(cursor: &Cursor, word: &Word) -> Offer {
    let text = &cursor.source.text;
    let owner = word.spot.owner;
    let mut written = words_of_object(text, word);
    written.retain(|other| other.spot.field.is_none() && other.range.start != word.range.start);

    let mut items = Vec::new();
    for field in &owner.fields {
        if written.iter().all(|other| other.text != field.name) {
            items.push(Item::new(field.name, CompletionKind::Field).with_help(field.describe()));
        }
    }

    // In the middle of a name that has its colon, the whole name is replaced. But if a known field starts at the
    // cursor, the user is typing a new field in front of that one.
    let after_cursor = &text[cursor.offset..];
    let after_name = after_cursor.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
    let rest_of_name = &after_cursor[..after_cursor.len() - after_name.len()];
    if !word.text.is_empty() && after_name.starts_with(':') && owner.field(rest_of_name).is_none() {
        Offer { items, replaced: word.range.start..word.range.end + rest_of_name.len(), spelling: Spelling::Bare }
    } else {
        Offer { items, replaced: word.range.clone(), spelling: Spelling::WithColon }
    }
}

/// Offers a field's keywords, such as `AgX`, or the names that its string can hold.
fn values(cursor: &Cursor, word: &Word) -> Offer {
    let replaced = word.range.clone();
    let keywords = match word.spot.description() {
        Some(field) if !word.is_string => field.value_type.words(),
        _ => Vec::new(),
    };
    let Some(kind) = mentions::in_scene(&word.spot).filter(|_| keywords.is_empty()) else {
        let items = keywords.into_iter().map(|keyword| Item::new(keyword, CompletionKind::Value)).collect();
        return Offer { items, replaced, spelling: Spelling::Bare };
    };

    // A texture's options follow its file, target or built-in name in the same string.
    if kind == Kind::File(IMAGES)
        && word.text.contains(['.', '@', ':'])
        && let Some((_, typed)) = word.text.rsplit_once(' ')
    {
        return cursor.offer(names::texture_options(), typed);
    }

    let model_path = || {
        let words = words_of_object(&cursor.source.text, word);
        let model = words.iter().find(|other| other.spot.field == Some("model"))?;
        cursor.workspace.resolve(&cursor.source.path, model.text)
    };
    let items = names::of_kind(cursor, kind, word.text, model_path);
    Offer { items, replaced, spelling: if word.is_string { Spelling::Bare } else { Spelling::Quoted } }
}
