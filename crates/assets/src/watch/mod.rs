//! Watches the folder entries that links hang on, and tells the project when to hold and when to reread.

mod plan;
mod poll;
mod settle;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use plan::Reach;
use poll::Poller;
use rustc_hash::FxHashSet;
use settle::{Found, Verdict, Waiting};

use super::paths::folded;
use super::project::Project;
use hotset_platform::System;

pub type Event = notify::Result<notify::Event>;

enum Method {
    Events { watcher: RecommendedWatcher, folders: BTreeMap<PathBuf, Reach> },
    Polling(Poller),
}

pub struct Watch {
    system: System,
    method: Method,
    /// Every entry and every folder above one, folded.
    relevant: FxHashSet<String>,
    /// The revision of the links that `relevant` was made from.
    followed: Option<u64>,
    waiting: Waiting,
    /// Something to tell the user.
    pub notice: Option<String>,
}

impl Watch {
    pub fn new(system: System, poll: bool, deliver: impl Fn(Event) + Send + 'static) -> Self {
        let mut watch = Self {
            system,
            method: Method::Polling(Poller::new()),
            relevant: FxHashSet::default(),
            followed: None,
            waiting: Waiting::default(),
            notice: None,
        };
        if !poll {
            // Of all access events only close-after-write is wanted; the rest would report our own reads.
            let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
            match RecommendedWatcher::new(deliver, config) {
                Ok(watcher) => watch.method = Method::Events { watcher, folders: BTreeMap::new() },
                Err(error) => watch.turn_to_polling(&error),
            }
        }
        watch
    }

    fn turn_to_polling(&mut self, error: &notify::Error) {
        self.notice = Some(format!("cannot watch for file events ({error}); polling instead"));
        (self.method, self.followed) = (Method::Polling(Poller::new()), None);
    }

    pub fn folders(&self) -> usize {
        if let Method::Events { folders, .. } = &self.method { folders.len() } else { 0 }
    }

    /// Brings the watches in line with the links. This comes before any file is read, so that no save slips between.
    pub fn follow(&mut self, project: &mut Project) {
        while self.followed.replace(project.links.revision) != Some(project.links.revision) {
            let entries: FxHashSet<&Path> = project.links.entries().collect();
            let parents: BTreeSet<&Path> = entries.iter().filter_map(|entry| entry.parent()).collect();
            let above: FxHashSet<&Path> = parents.iter().flat_map(|parent| parent.ancestors()).collect();
            self.relevant = entries.iter().chain(&above).map(folded).collect();
            let has_gap = match &mut self.method {
                Method::Polling(poller) => Ok(poller.follow(&entries)),
                Method::Events { watcher, folders } => {
                    watch_folders(watcher, folders, &plan::watches(self.system, &parents, &project.root))
                }
            };
            match has_gap {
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
                    let name = folded(path);
                    if self.relevant.contains(&name) || project.links.is_in_followed_folder(&name) {
                        self.act(path, settle::judge(self.system, event.kind, Found::at(path)), project);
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
    pub fn tick(&mut self, project: &mut Project, now: Instant) {
        if let Method::Polling(poller) = &mut self.method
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
        let poll = if let Method::Polling(poller) = &self.method { Some(poller.due) } else { None };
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
        if let Method::Events { watcher, folders } = &mut self.method {
            let under = folders.range(path.to_owned()..).map(|(folder, _)| folder.clone());
            for folder in Vec::from_iter(under.take_while(|folder| folder.starts_with(path))) {
                folders.remove(&folder);
                let _ = watcher.unwatch(&folder);
                self.followed = None;
            }
        }
    }
}

/// Whether anything may have gone unseen before the watches were as wanted.
fn watch_folders(
    watcher: &mut RecommendedWatcher,
    folders: &mut BTreeMap<PathBuf, Reach>,
    wanted: &BTreeMap<&Path, Reach>,
) -> notify::Result<bool> {
    let is_tree = |reach: &Reach| *reach == Reach::Tree;
    let is_unused =
        |folder: &PathBuf, reach: &mut Reach| wanted.get(folder.as_path()).map(is_tree) != Some(is_tree(reach));
    let mut has_gap = false;
    for (unused, reach) in folders.extract_if(.., is_unused) {
        let _ = watcher.unwatch(&unused);
        // Until another watch takes over, what happens in it goes unseen.
        has_gap |= is_tree(&reach);
    }
    // From the top down, so that a folder that goes meanwhile is reported by its parent.
    for (&folder, &reach) in wanted {
        if folders.contains_key(folder) {
            continue;
        }
        let mode = if is_tree(&reach) { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        if let Err(error) = watcher.watch(folder, mode)
            && folder.is_dir()
            && (reach != Reach::Passage || matches!(error.kind, notify::ErrorKind::MaxFilesWatch))
            && !matches!(error.kind, notify::ErrorKind::PathNotFound)
        {
            return Err(error);
        }
        folders.insert(folder.to_owned(), reach);
        has_gap = true;
    }
    Ok(has_gap)
}
