//! What a reader passes over, so that nothing is dropped in silence. `hotset info` lists it.

use super::diagnostic::{Report, Span};
use super::text;

/// A file of noise has a new keyword on every line.
const MOST: usize = 100;

/// Each as in ``statement `disp` ``.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skipped(Vec<String>);

impl Skipped {
    /// For what would not change the picture. Returns whether it is new.
    pub fn note(&mut self, kind: &str, name: &str) -> bool {
        let what = format!("{kind} `{}`", text::shorten(name));
        let is_new = self.0.len() < MOST && !self.0.contains(&what);
        if is_new {
            self.0.push(what);
        }
        is_new
    }

    /// Also warns, the first time.
    pub fn warn(&mut self, kind: &str, name: &str, span: impl FnOnce() -> Span, report: &mut Report) {
        if self.note(kind, name) {
            report
                .push(span().warning(format!("the {kind} `{}` is not supported, and is ignored", text::shorten(name))));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
