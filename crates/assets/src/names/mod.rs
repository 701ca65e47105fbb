//! From the name of a file, as another file writes it, to the file itself; and back again when files move.

pub(crate) mod links;
pub mod lookup;
pub mod moves;
pub mod neighbours;
pub mod renaming;
pub mod tree;
