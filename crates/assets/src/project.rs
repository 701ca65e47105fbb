//! An opened file and all that it uses. A project has no threads and no clock: its owner runs its jobs, in any order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hotset_scene::Snapshot;
use rustc_hash::FxHashMap;

use crate::graph::{Done, Graph, Job};
use crate::names::links::Links;
use crate::opening::Opening;
use crate::resolve::Resolver;
use crate::tree::Disk;
use crate::{Names, Options, lookup, paths};

pub struct Project {
    /// The real path of the folder that holds the project.
    pub root: PathBuf,
    pub links: Links,
    graph: Graph,
    pub resolver: Resolver,
    /// For each path that is being written, the files that are not read until it is finished.
    held_files: FxHashMap<PathBuf, Vec<Arc<Path>>>,
}

impl Project {
    pub fn new(opening: Opening, options: Options) -> Self {
        let root = options.root.clone().unwrap_or_else(|| lookup::opened_root(&Disk, opening.path()).to_owned());
        Self {
            root: paths::real(&root),
            links: Links::new(root, &options.include_folders),
            graph: Graph::default(),
            resolver: Resolver::new(opening, options),
            held_files: FxHashMap::default(),
        }
    }

    /// Notes that a write to `path` has begun. Nothing is read from it until `changed` is called.
    pub fn writing(&mut self, path: &Path) {
        if !self.held_files.contains_key(path) {
            let files = self.links.files_under(path);
            self.graph.hold(&files);
            self.held_files.insert(path.to_owned(), files);
        }
    }

    /// Notes that the file, folder or symlink at `path` may have changed.
    pub fn changed(&mut self, path: &Path) {
        self.graph.release(&self.held_files.remove(path).unwrap_or_default());
        // A name may now lead to another file, so the files from before and after the lookups are both read again.
        let mut files = self.links.files_under(path);
        self.links.refresh(path);
        files.extend(self.links.files_under(path));
        self.graph.reread(&files);
    }

    /// Uses this text in place of the file's. With `None` the disk is used again.
    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let real = self.links.files.set_text(path, text);
        self.changed(&real);
    }

    pub fn reread_all(&mut self) {
        self.links.refresh_all();
        self.graph.reread_all();
    }

    pub fn take_jobs(&mut self) -> Vec<Job> {
        self.graph.take_jobs(&self.links.files)
    }

    /// Takes the result of a job, and returns whether a new snapshot would differ.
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

    /// Returns the file of each asset that is still to be made.
    pub fn pending(&self) -> Vec<Arc<Path>> {
        self.graph.pending().map(|key| key.path.clone()).collect()
    }

    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.links.found_files()
    }

    pub fn names(&self) -> Names {
        self.resolver.names(&self.graph, &self.links)
    }
}
