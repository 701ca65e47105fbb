//! Finds changes by looking at each file, where the system gives no events.
//!
//! notify has a poller too, but it would read every file in each watched folder.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use hotset_platform::files::identity;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::files::read_from_disk;

pub const INTERVAL: Duration = Duration::from_millis(100);
/// On a slow mount, the pause between polls is this many times what a poll takes.
const PAUSE_PER_POLL_TIME: u32 = 4;
/// Some file systems keep times in steps of two seconds. So a small file that is newer than this is also hashed.
const HASHED_WHILE_NEWER: Duration = Duration::from_secs(3);
const MOST_HASHED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
struct Metadata {
    exists: bool,
    length: u64,
    modified: Option<SystemTime>,
    identity: [u64; 3],
}

/// What one look at a path has found.
struct Observation {
    metadata: Metadata,
    content_hash: Option<u64>,
}

impl Observation {
    fn of(path: &Path) -> Self {
        let Ok(metadata) = std::fs::symlink_metadata(path) else {
            // The file may appear in another letter case, which shows only as a change of its folder.
            let modified = path.parent().and_then(|folder| folder.metadata().ok()?.modified().ok());
            return Self { metadata: Metadata { modified, ..Metadata::default() }, content_hash: None };
        };
        let modified = metadata.modified().ok();
        let is_new = modified.is_some_and(|time| time.elapsed().unwrap_or_default() < HASHED_WHILE_NEWER);
        let content = if is_new { read_from_disk(path, MOST_HASHED_BYTES).ok() } else { None };
        Self {
            metadata: Metadata { exists: true, length: metadata.len(), modified, identity: identity(&metadata) },
            content_hash: content.map(|bytes| xxh3_64(&bytes)),
        }
    }

    fn differs_from(&self, other: &Self) -> bool {
        let hashes = self.content_hash.zip(other.content_hash);
        self.metadata != other.metadata || hashes.is_some_and(|(own, other)| own != other)
    }
}

pub struct Poller {
    observations: FxHashMap<PathBuf, Observation>,
    /// When the next poll is due.
    pub due: Instant,
}

impl Poller {
    pub fn new() -> Self {
        Self { observations: FxHashMap::default(), due: Instant::now() + INTERVAL }
    }

    /// Polls just these entries from now on, and returns whether any of them is new.
    pub fn follow(&mut self, entries: &FxHashSet<&Path>) -> bool {
        self.observations.retain(|path, _| entries.contains(path.as_path()));
        let known_count = self.observations.len();
        for &entry in entries {
            self.observations.entry(entry.to_owned()).or_insert_with(|| Observation::of(entry));
        }
        self.observations.len() > known_count
    }

    /// Polls, and returns the entries that have changed since the last poll.
    pub fn changed(&mut self) -> Vec<PathBuf> {
        let started = Instant::now();
        let mut changed = Vec::new();
        for (path, last) in &mut self.observations {
            let now = Observation::of(path);
            if now.differs_from(last) {
                changed.push(path.clone());
            }
            *last = now;
        }
        self.due = Instant::now() + INTERVAL.max(started.elapsed() * PAUSE_PER_POLL_TIME);
        changed
    }
}
