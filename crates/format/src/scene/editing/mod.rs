//! Changes to a scene's text that keep the author's layout and comments.

pub mod edit;
mod formatting;
pub mod rebase;
