//! Writing to the user's disk: `save` changes a file that exists, and `staging` makes new ones.
//! `editable` works out the text for a scene that is in no file yet.

pub mod editable;
pub mod save;
pub mod staging;
