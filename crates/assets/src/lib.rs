//! From the files on the disk to snapshots that are kept up to date, and from edits back to the files.
//!
//! - `names` finds the file that a name means.
//! - `graph` knows which values are loaded and which must be made again, and hands out jobs for those.
//! - `resolve` joins the loaded values into a snapshot.
//! - `project` ties those three together, with no thread and no clock.
//! - `loader` runs a project on a thread of its own, with workers for its jobs and a `watch` for saves.

pub mod files;
mod graph;
pub mod listing;
pub mod loader;
mod names;
pub mod opening;
pub mod paths;
mod project;
mod resolve;
#[cfg(test)]
mod tests;
mod watch;
mod writing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use graph::usd;
use hotset_format::table::FileKind;
pub use names::{lookup, moves, neighbours, renaming, tree};
pub use resolve::extras;
pub use writing::{editable, save, staging};

/// The names of files that a snapshot depends on.
#[derive(Default)]
pub struct Names {
    pub found: BTreeSet<FollowedName>,
    pub missing: BTreeSet<MissingName>,
}

/// A name that leads to no file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MissingName {
    /// The file that holds the name, with the symlinks in its folder's path resolved.
    pub holder: PathBuf,
    pub name: Arc<str>,
}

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
    /// An editor's text that was read in place of the file on the disk.
    pub unsaved_text: Option<Arc<str>>,
}

impl FollowedName {
    /// Whether this is the image of a `--texture`. No file holds that name, so the image counts as its own holder.
    pub fn is_from_flag(&self) -> bool {
        self.holder == self.file && Path::new(&*self.name).is_absolute()
    }
}

/// What the command line adds to the files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder of `--root`, which takes the place of the opened file's project root.
    pub root: Option<PathBuf>,
    /// The folders of `-I`.
    pub include_folders: Vec<PathBuf>,
    /// The name and the value of each `-D`.
    pub defines: Vec<(String, String)>,
    /// The sampler and the image of each `--texture`.
    pub textures: Vec<(String, PathBuf)>,
}
