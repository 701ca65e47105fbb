//! Finding changes by looking, where events cannot be had. notify's poller would read every file in each folder.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

pub const INTERVAL: Duration = Duration::from_millis(100);
/// Some file systems keep times in steps of two seconds, so a small file this fresh is compared by content too.
const FRESH: Duration = Duration::from_secs(3);
const SMALL_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
struct Stamp {
    exists: bool,
    length: u64,
    modified: Option<SystemTime>,
    identity: [u64; 3],
}

pub struct Poller {
    seen: FxHashMap<PathBuf, (Stamp, Option<u64>)>,
    pub due: Instant,
}

impl Poller {
    pub fn new() -> Self {
        Self { seen: FxHashMap::default(), due: Instant::now() + INTERVAL }
    }

    /// Whether any of the entries is new.
    pub fn follow(&mut self, entries: &FxHashSet<&Path>) -> bool {
        self.seen.retain(|path, _| entries.contains(path.as_path()));
        let before = self.seen.len();
        for &entry in entries {
            self.seen.entry(entry.to_owned()).or_insert_with(|| look(entry));
        }
        self.seen.len() > before
    }

    pub fn changed(&mut self) -> Vec<PathBuf> {
        let started = Instant::now();
        let mut changed = Vec::new();
        for (path, seen) in &mut self.seen {
            let (old, new) = (*seen, look(path));
            if old.0 != new.0 || old.1.zip(new.1).is_some_and(|(old, new)| old != new) {
                changed.push(path.clone());
            }
            *seen = new;
        }
        // On a slow mount, looking must not take up all the time.
        self.due = Instant::now() + INTERVAL.max(started.elapsed() * 4);
        changed
    }
}

fn look(path: &Path) -> (Stamp, Option<u64>) {
    let Ok(metadata) = std::fs::symlink_metadata(path) else {
        // The file may appear under a name in another letter case, which shows only in its folder.
        let folder = path.parent().and_then(|folder| folder.metadata().ok());
        return (Stamp { modified: folder.and_then(|folder| folder.modified().ok()), ..Stamp::default() }, None);
    };
    let modified = metadata.modified().ok();
    let is_fresh = modified.is_some_and(|time| time.elapsed().unwrap_or_default() < FRESH);
    let content = is_fresh.then(|| crate::files::read_from_disk(path, SMALL_BYTES).ok()).flatten();
    let stamp =
        Stamp { exists: true, length: metadata.len(), modified, identity: hotset_platform::files::identity(&metadata) };
    (stamp, content.map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes)))
}
