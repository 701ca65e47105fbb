//! Records what a reader ignores in a file, so that nothing is dropped in silence. `hotset info` lists it.

use crate::diagnostic::{Report, Span};
use crate::text;

/// The list is capped, since a file of noise has a new keyword on every line.
const MAX_ENTRIES: usize = 100;

/// Descriptions such as ``statement `disp` ``, without repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skipped(Vec<String>);

impl Skipped {
    /// Records something without a warning, as suits what would not change the picture. Returns whether it was added.
    pub fn note(&mut self, kind: &str, name: &str) -> bool {
        let description = format!("{kind} `{}`", text::shorten(name));
        let is_added = self.0.len() < MAX_ENTRIES && !self.0.contains(&description);
        if is_added {
            self.0.push(description);
        }
        is_added
    }

    /// Records something, and warns about it the first time.
    pub fn warn(&mut self, kind: &str, name: &str, span: impl FnOnce() -> Span, report: &mut Report) {
        if self.note(kind, name) {
            let message = format!("the {kind} `{}` is not supported, and is ignored", text::shorten(name));
            report.push(span().warning(message));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
