//! Which values exist, which are being made, and which must be made again. A state machine with no I/O.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::FileSource;
use super::jobs::{Done, Job, Key, Outcome, Product};
use hotset_format::table::{FileKind, Value};
use hotset_scene::last_good::{Absent, LastGood};

/// Saves can come faster than a large file loads; more jobs than this for one value would only be in each other's way.
const MOST_JOBS_A_NODE: u8 = 2;

#[derive(Default)]
pub struct Node {
    pub value: LastGood<Value>,
    /// 0 until the first attempt ends.
    pub revision: u64,
    /// The hash of the bytes of the last attempt, good or not.
    attempt: Option<u64>,
    /// What it is made from, unless it is read from a file.
    inputs: Option<Vec<Value>>,
    /// The only job whose result will count.
    ticket: Option<u64>,
    wanted: bool,
    /// How many writes to its file are under way.
    holds: usize,
    jobs: u8,
    used: bool,
}

#[derive(Default)]
pub struct Graph {
    nodes: FxHashMap<Key, Node>,
    /// Each product that was ever read from a file. They are few.
    read_as: FxHashSet<Product>,
    /// Those that may be ready for a job.
    touched: Vec<Key>,
    /// Gives tickets and revisions.
    counter: u64,
}

impl Graph {
    /// A file's value, or one made from `inputs`, which is made again when they are other values than before.
    pub fn get(&mut self, key: &Key, inputs: Option<Vec<Value>>) -> &Node {
        let node = self.nodes.entry(key.clone()).or_insert_with(|| Node { wanted: true, ..Node::default() });
        self.read_as.extend(inputs.is_none().then_some(key.product));
        let same = |(old, new): (&Vec<Value>, &Vec<Value>)| {
            old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.is(b))
        };
        if inputs.is_some() && !node.inputs.as_ref().zip(inputs.as_ref()).is_some_and(same) {
            (node.inputs, node.wanted, node.ticket) = (inputs, true, None);
        }
        self.touched.extend(node.wanted.then(|| key.clone()));
        node.used = true;
        node
    }

    /// Marks a node as still in use, and gives its revision.
    pub fn keep(&mut self, key: &Key) -> Option<u64> {
        let node = self.nodes.get_mut(key)?;
        node.used = true;
        Some(node.revision)
    }

    /// Drops the nodes that were not used since the last sweep.
    pub fn sweep(&mut self) {
        self.nodes.retain(|_, node| std::mem::take(&mut node.used));
    }

    /// Changes the nodes that are read from these files, or from any.
    fn change_readers(&mut self, files: Option<&[Arc<Path>]>, change: impl Fn(&mut Node)) {
        let keys_of =
            |path: &Arc<Path>| Vec::from_iter(self.read_as.iter().map(|&product| Key { product, path: path.clone() }));
        let keys: FxHashSet<Key> = files
            .map_or_else(|| self.nodes.keys().cloned().collect(), |files| files.iter().flat_map(keys_of).collect());
        for key in keys {
            if let Some(node) = self.nodes.get_mut(&key).filter(|node| node.inputs.is_none()) {
                change(node);
                self.touched.push(key);
            }
        }
    }

    /// These files, or all, may have changed.
    pub fn reread(&mut self, files: Option<&[Arc<Path>]>) {
        self.change_readers(files, |node| (node.wanted, node.ticket) = (true, None));
    }

    /// These files are being written: what is read from them now may be half of something.
    pub fn hold(&mut self, files: &[Arc<Path>]) {
        self.change_readers(Some(files), |node| (node.holds, node.wanted, node.ticket) = (node.holds + 1, true, None));
    }

    pub fn release(&mut self, files: &[Arc<Path>]) {
        self.change_readers(Some(files), |node| node.holds = node.holds.saturating_sub(1));
    }

    pub fn take_jobs(&mut self, files: &FileSource) -> Vec<Job> {
        let start = |key: Key| {
            let is_ready = |node: &&mut Node| node.wanted && node.holds == 0 && node.jobs < MOST_JOBS_A_NODE;
            let node = self.nodes.get_mut(&key).filter(is_ready)?;
            self.counter += 1;
            (node.wanted, node.ticket, node.jobs) = (false, Some(self.counter), node.jobs + 1);
            Some(Job {
                key,
                ticket: self.counter,
                files: files.clone(),
                last_read: node.attempt,
                last_good: node.value.get().ok(),
                inputs: node.inputs.clone().unwrap_or_default(),
            })
        };
        std::mem::take(&mut self.touched).into_iter().filter_map(start).collect()
    }

    /// Whether the result changed anything.
    pub fn finish(&mut self, done: Done) -> bool {
        let Some(node) = self.nodes.get_mut(&done.key) else { return false };
        node.jobs = node.jobs.saturating_sub(1);
        self.touched.extend(node.wanted.then(|| done.key.clone()));
        if node.ticket.take_if(|ticket| *ticket == done.ticket).is_none() {
            return false;
        }
        let Outcome::Attempt { hash, value, diagnostics } = done.outcome else { return false };
        self.counter += 1;
        (node.attempt, node.revision) = (hash, self.counter);
        node.value.record(value.ok_or(Absent::Failed), diagnostics);
        true
    }

    /// Returns what a file has been read as, if that gave a value.
    pub fn kind_read(&self, path: &Path) -> Option<FileKind> {
        let path: Arc<Path> = path.into();
        let has_value = |product: &&Product| {
            self.nodes
                .get(&Key { product: **product, path: path.clone() })
                .is_some_and(|node| node.value.value().is_some())
        };
        let kinds = self.read_as.iter().filter(has_value).filter_map(|product| match product {
            Product::Decoded(kind, _) => Some(*kind),
            _ => None,
        });
        kinds.min()
    }

    /// The values that are being made, or wait to be.
    pub fn pending(&self) -> impl Iterator<Item = &Key> {
        self.nodes.iter().filter(|(_, node)| node.wanted || node.ticket.is_some()).map(|(key, _)| key)
    }
}
