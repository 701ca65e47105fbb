//! Writing to the user's disk: `save` changes a file that exists, and `staging` makes new ones.

pub mod editable;
pub mod save;
pub mod staging;
