//! The changes that the translation makes to a stage's tokens. No change adds or removes a line.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tokens::Token;

/// The changes to one stage. Several steps of the translation may change the same token.
#[derive(Default)]
pub(super) struct Edits {
    /// The key is the token's line and its offset in that line.
    by_position: BTreeMap<(usize, usize), Edit>,
}

#[derive(Default)]
struct Edit {
    token_length: usize,
    before: String,
    replacement: Option<String>,
    after: String,
}

/// A line with its edits made, which can still say where each of its bytes came from.
pub(super) struct EditedLine {
    pub code: String,
    changes: Vec<Change>,
}

/// The bytes of one token in the user's line, and the bytes that it became.
struct Change {
    original: Range<usize>,
    edited: Range<usize>,
}

impl Edits {
    pub fn replace(&mut self, token: &Token, text: &str) {
        self.edit_of(token).replacement = Some(text.to_owned());
    }

    /// Removes a token together with whatever has been inserted around it.
    pub fn remove(&mut self, token: &Token) {
        let edit = self.edit_of(token);
        edit.before.clear();
        edit.replacement = Some(String::new());
        edit.after.clear();
    }

    /// Inserts text before a token, following any that was inserted there earlier.
    pub fn insert_before(&mut self, token: &Token, text: &str) {
        self.edit_of(token).before += text;
    }

    /// Inserts text after a token, following any that was inserted there earlier.
    pub fn insert_after(&mut self, token: &Token, text: &str) {
        self.edit_of(token).after += text;
    }

    /// Returns what a token has been replaced by, or else its own text.
    pub fn spelling<'a>(&'a self, token: &Token<'a>) -> &'a str {
        let edit = self.by_position.get(&(token.line, token.offset));
        edit.and_then(|edit| edit.replacement.as_deref()).unwrap_or(token.text)
    }

    fn edit_of(&mut self, token: &Token) -> &mut Edit {
        let edit = self.by_position.entry((token.line, token.offset)).or_default();
        edit.token_length = token.text.len();
        edit
    }

    /// Returns a line with its edits made, or `None` if it has none.
    pub fn apply(&self, line: usize, original_code: &str) -> Option<EditedLine> {
        let mut code = String::new();
        let mut changes = Vec::new();
        let mut copied_up_to = 0;
        for (&(_, offset), edit) in self.by_position.range((line, 0)..(line + 1, 0)) {
            let original = offset..offset + edit.token_length;
            code += &original_code[copied_up_to..offset];
            let start = code.len();
            code += &edit.before;
            code += edit.replacement.as_deref().unwrap_or(&original_code[original.clone()]);
            code += &edit.after;
            copied_up_to = original.end;
            changes.push(Change { original, edited: start..code.len() });
        }
        if changes.is_empty() {
            return None;
        }
        code += &original_code[copied_up_to..];
        Some(EditedLine { code, changes })
    }
}

impl EditedLine {
    /// Returns the byte of the user's line that a byte of this one came from. Inserted text belongs to its token.
    pub fn original_offset(&self, offset: usize) -> usize {
        let started_count = self.changes.partition_point(|change| change.edited.start <= offset);
        match self.changes[..started_count].last() {
            None => offset,
            Some(change) if offset < change.edited.end => change.original.start,
            Some(change) => change.original.end + (offset - change.edited.end),
        }
    }
}
