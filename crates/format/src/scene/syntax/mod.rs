//! A scene as text: its tokens, where each value is written, and how a value is spelled.

pub mod literal;
pub mod references;
pub(super) mod spans;
pub(super) mod tokens;
pub mod walk;
