//! From files on disk to snapshots, kept up to date.
//!
//! `links` finds the file that a name means, `graph` knows what is read and what must be read again, `jobs` does the
//! reading from `files`, and `resolve` joins the values. `project` ties those together with no thread or clock, and `loader` runs
//! it on a thread of its own with `workers` and `watch`.

pub mod editable;
pub mod files;
mod graph;
mod jobs;
mod links;
pub mod listing;
pub mod loader;
pub mod lookup;
pub mod moves;
pub mod neighbours;
pub mod opening;
pub mod paths;
mod project;
pub mod renaming;
mod resolve;
pub mod save;
pub mod staging;
#[cfg(test)]
mod tests;
pub mod tree;
pub mod usd;
mod watch;
mod workers;

pub use resolve::extras;

use std::path::PathBuf;
use std::sync::Arc;

use hotset_format::table::FileKind;

/// A name that the loader has followed, and the file that it leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FollowedName {
    /// The file that holds the name. Like `file`, it has the real path of its folder.
    pub holder: PathBuf,
    pub name: Arc<str>,
    pub is_include: bool,
    pub file: PathBuf,
    /// What the file was read as. It is `None` if the file could not be read, or gives nothing to the picture.
    pub read_as: Option<FileKind>,
}

/// What the command line adds to the files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of the opened file's root.
    pub root: Option<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    pub textures: Vec<(String, PathBuf)>,
}
