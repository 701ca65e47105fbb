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
pub mod neighbours;
pub mod opening;
pub mod paths;
mod project;
mod resolve;
pub mod save;
#[cfg(test)]
mod tests;
pub mod usd;
mod watch;
mod workers;

pub use resolve::extras;

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A name in some file of a folder, and the file that it means.
#[derive(Clone, Debug)]
pub struct Found {
    pub folder: Arc<Path>,
    pub written: Arc<str>,
    pub found: PathBuf,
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
