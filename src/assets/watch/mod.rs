//! Watches the folder entries that links hang on, and tells the project when to hold and when to reread.
//!
//! Each folder on the way to an entry is watched, never a tree: a watch on a file would miss a rename over it, and
//! one on its folder alone would miss the folder being swapped.

mod poll;
mod settle;

use std::path::{Path, PathBuf};
use std::time::Instant;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use poll::Poller;
use rustc_hash::FxHashSet;
use settle::{Found, Verdict, Waiting};

use super::paths::folded;
use super::project::Project;

pub type Event = notify::Result<notify::Event>;

enum Source {
    Events { watcher: RecommendedWatcher, folders: FxHashSet<PathBuf> },
    Polling(Poller),
}

pub struct Watch {
    source: Source,
    /// Every entry and every folder above one, folded.
    relevant: FxHashSet<String>,
    /// The revision of the links that `relevant` was made from.
    followed: Option<u64>,
    waiting: Waiting,
    /// Something to tell the user.
    pub notice: Option<String>,
}

impl Watch {
    pub fn new(poll: bool, deliver: impl Fn(Event) + Send + 'static) -> Self {
        let mut watch = Self {
            source: Source::Polling(Poller::new()),
            relevant: FxHashSet::default(),
            followed: None,
            waiting: Waiting::default(),
            notice: None,
        };
        if !poll {
            // Of all access events only close-after-write is wanted; the rest would report our own reads.
            let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
            match RecommendedWatcher::new(deliver, config) {
                Ok(watcher) => watch.source = Source::Events { watcher, folders: FxHashSet::default() },
                Err(error) => watch.turn_to_polling(&error),
            }
        }
        watch
    }

    fn turn_to_polling(&mut self, error: &notify::Error) {
        self.notice = Some(format!("cannot watch for file events ({error}); polling instead"));
        (self.source, self.followed) = (Source::Polling(Poller::new()), None);
    }

    pub fn folders(&self) -> usize {
        if let Source::Events { folders, .. } = &self.source { folders.len() } else { 0 }
    }

    /// Brings the watches in line with the links. This comes before any file is read, so that no save slips between.
    pub fn follow(&mut self, project: &mut Project) {
        while self.followed.replace(project.links.revision) != Some(project.links.revision) {
            let entries: FxHashSet<&Path> = project.links.entries().collect();
            let parents: FxHashSet<&Path> = entries.iter().filter_map(|entry| entry.parent()).collect();
            let above = parents.iter().flat_map(|parent| parent.ancestors()).filter(|folder| folder.parent().is_some());
            let wanted: FxHashSet<&Path> = above.chain(parents.iter().copied()).collect();
            self.relevant = entries.iter().chain(&wanted).map(|path| folded(path)).collect();
            let grew = match &mut self.source {
                Source::Polling(poller) => Ok(poller.follow(&entries)),
                Source::Events { watcher, folders } => watch_folders(watcher, folders, &wanted, &parents),
            };
            match grew {
                // Something may have come or gone between the lookup and the watch.
                Ok(true) => project.links.refresh(None),
                Ok(false) => {}
                Err(error) => {
                    self.turn_to_polling(&error);
                    project.reread_all();
                }
            }
        }
    }

    pub fn handle(&mut self, event: Event, project: &mut Project) {
        match event {
            Ok(event) if !event.need_rescan() => {
                for path in &event.paths {
                    if self.relevant.contains(&folded(path)) {
                        self.act(path, settle::judge(event.kind, Found::at(path)), project);
                    }
                }
            }
            // Events were lost.
            _ => {
                self.forget_watches_under(Path::new(""));
                project.reread_all();
            }
        }
    }

    /// Acts on whatever has waited long enough.
    pub fn tick(&mut self, project: &mut Project) {
        let now = Instant::now();
        if let Source::Polling(poller) = &mut self.source
            && poller.due <= now
        {
            for path in poller.changed() {
                // A file is taken as finished once a further look finds it unchanged.
                let wait = if Found::at(&path) == Found::File { poll::INTERVAL * 3 / 2 } else { settle::GAP };
                self.act(&path, Verdict::Unfinished(wait), project);
            }
        }
        for path in self.waiting.take_due(now) {
            self.act(&path, Verdict::Ready, project);
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        let poll = if let Source::Polling(poller) = &self.source { Some(poller.due) } else { None };
        self.waiting.next_due().into_iter().chain(poll).min()
    }

    fn act(&mut self, path: &Path, verdict: Verdict, project: &mut Project) {
        self.waiting.note(path, verdict, Instant::now());
        match verdict {
            Verdict::Unfinished(_) => project.writing(path),
            Verdict::Ready => {
                self.forget_watches_under(path);
                self.waiting.take_under(path).iter().for_each(|inner| project.changed(inner));
                project.changed(path);
            }
            Verdict::Perhaps(_) | Verdict::Nothing => {}
        }
    }

    /// A watch follows a folder that is moved away and dies with one that is removed, so these are made anew.
    fn forget_watches_under(&mut self, path: &Path) {
        if let Source::Events { watcher, folders } = &mut self.source {
            for folder in folders.extract_if(|folder| folder.starts_with(path)) {
                let _ = watcher.unwatch(&folder);
                self.followed = None;
            }
        }
    }
}

/// Whether a watch was added. Folders that are only on the way to `parents` may be closed to us.
fn watch_folders(
    watcher: &mut RecommendedWatcher,
    folders: &mut FxHashSet<PathBuf>,
    wanted: &FxHashSet<&Path>,
    parents: &FxHashSet<&Path>,
) -> notify::Result<bool> {
    for unused in folders.extract_if(|folder| !wanted.contains(folder.as_path())) {
        let _ = watcher.unwatch(&unused);
    }
    let mut added: Vec<&Path> = wanted.iter().copied().filter(|folder| !folders.contains(*folder)).collect();
    // From the top down, so that a folder that goes meanwhile is reported by its parent.
    added.sort();
    for &folder in &added {
        if let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive)
            && folder.is_dir()
            && (parents.contains(folder) || matches!(error.kind, notify::ErrorKind::MaxFilesWatch))
            && !matches!(error.kind, notify::ErrorKind::PathNotFound)
        {
            return Err(error);
        }
        folders.insert(folder.to_owned());
    }
    Ok(!added.is_empty())
}
