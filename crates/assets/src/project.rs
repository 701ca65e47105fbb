//! An opened file and all that it uses. It has no threads and no clock: the caller runs its jobs, in any order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::jobs::{Done, Job};
use super::links::Links;
use super::opening::Opening;
use super::resolve::Resolver;
use super::tree::Disk;
use super::{FollowedName, Options, lookup, paths};
use hotset_scene::Snapshot;

pub struct Project {
    /// The folder that holds the project.
    pub root: PathBuf,
    pub links: Links,
    graph: Graph,
    pub resolver: Resolver,
    /// For each path that is being written, the files that wait for it.
    held: FxHashMap<PathBuf, Vec<Arc<Path>>>,
}

impl Project {
    pub fn new(opening: Opening, options: Options) -> Self {
        let root = options.root.clone().unwrap_or_else(|| lookup::opened_root(&Disk, opening.path()).to_owned());
        let links = Links::new(root.clone(), &options.include_folders);
        Self {
            root: paths::real(&root),
            links,
            graph: Graph::default(),
            resolver: Resolver::new(opening, options),
            held: FxHashMap::default(),
        }
    }

    /// A write to `path` has begun. Nothing is read from it until `changed`.
    pub fn writing(&mut self, path: &Path) {
        if !self.held.contains_key(path) {
            let files = self.links.files_under(path);
            self.graph.hold(&files);
            self.held.insert(path.to_owned(), files);
        }
    }

    /// The file, folder or symlink at `path` may have changed.
    pub fn changed(&mut self, path: &Path) {
        self.graph.release(&self.held.remove(path).unwrap_or_default());
        let mut files = self.links.files_under(path);
        self.links.refresh(Some(path));
        files.extend(self.links.files_under(path));
        self.graph.reread(Some(&files));
    }

    /// Uses this text in place of the file's, or with `None` the disk again.
    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let real = self.links.files.set_text(path, text);
        self.changed(&real);
    }

    pub fn reread_all(&mut self) {
        self.links.refresh(None);
        self.graph.reread(None);
    }

    pub fn take_jobs(&mut self) -> Vec<Job> {
        self.graph.take_jobs(&self.links.files)
    }

    /// Whether a new snapshot would differ.
    pub fn finish(&mut self, done: Done) -> bool {
        self.graph.finish(done)
    }

    /// Joins what is loaded, asks for what is missing, and frees what nothing uses.
    pub fn snapshot(&mut self) -> Arc<Snapshot> {
        let snapshot = self.resolver.resolve(&mut self.graph, &mut self.links);
        self.graph.sweep();
        self.links.sweep();
        snapshot
    }

    pub fn pending(&self) -> Vec<Arc<Path>> {
        self.graph.pending().map(|key| key.path.clone()).collect()
    }

    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.links.found_files()
    }

    pub fn followed_names(&self) -> Vec<FollowedName> {
        self.resolver.followed_names(&self.graph, &self.links)
    }
}
