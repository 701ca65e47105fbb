//! What surrounds the RON parser: plain error messages, finding every error, and reading only what changed.

pub(super) mod errors;
pub mod recover;
pub(super) mod reuse;
