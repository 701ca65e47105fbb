//! The fields of a scene file.

mod expression;
pub mod help;
mod loose;
pub mod passes;
pub(super) mod scene;
pub mod staging;
pub mod state;
pub(super) mod values;
