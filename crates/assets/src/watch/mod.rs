//! Watches the folder entries that the project's names depend on, and tells the project when a file is being written
//! and when it can be read.

mod plan;
mod poll;
mod settle;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use hotset_platform::System;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use plan::Reach;
use poll::Poller;
use rustc_hash::FxHashSet;
use settle::{Found, Verdict, Waiting};

use crate::paths::folded;
use crate::project::Project;

pub type Event = notify::Result<notify::Event>;

enum Method {
    Events(FolderWatches),
    Polling(Poller),
}

pub struct Watch {
    system: System,
    method: Method,
    /// The folded path of every watched entry, and of every folder above one. Other events are ignored.
    relevant_paths: FxHashSet<String>,
    /// The revision of the project's links that the watches were made for.
    links_revision: Option<u64>,
    waiting: Waiting,
    /// Something to tell the user.
    pub notice: Option<String>,
}

impl Watch {
    pub fn by_polling(system: System) -> Self {
        Self {
            system,
            method: Method::Polling(Poller::new()),
            relevant_paths: FxHashSet::default(),
            links_revision: None,
            waiting: Waiting::default(),
            notice: None,
        }
    }

    /// `deliver` gets each event on the watcher's thread, and must pass it on to `handle`.
    pub fn by_events(system: System, deliver: impl Fn(Event) + Send + 'static) -> Self {
        let mut watch = Self::by_polling(system);
        // Of the access events only the close after a write is wanted. The others would report our own reads.
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        match RecommendedWatcher::new(deliver, config) {
            Ok(watcher) => watch.method = Method::Events(FolderWatches { watcher, folders: BTreeMap::new() }),
            Err(error) => watch.fall_back_to_polling(&error),
        }
        watch
    }

    fn fall_back_to_polling(&mut self, error: &notify::Error) {
        self.notice = Some(format!("cannot watch for file events ({error}); polling instead"));
        self.method = Method::Polling(Poller::new());
        self.links_revision = None;
    }

    pub fn folder_count(&self) -> usize {
        match &self.method {
            Method::Events(watches) => watches.folders.len(),
            Method::Polling(_) => 0,
        }
    }

    /// Brings the watches in line with the project's links.
    pub fn follow(&mut self, project: &mut Project) {
        while self.links_revision != Some(project.links.revision) {
            self.links_revision = Some(project.links.revision);
            let entries: FxHashSet<&Path> = project.links.entries().collect();
            let parents: BTreeSet<&Path> = entries.iter().filter_map(|entry| entry.parent()).collect();
            let ancestors: FxHashSet<&Path> = parents.iter().flat_map(|parent| parent.ancestors()).collect();
            self.relevant_paths = entries.iter().chain(&ancestors).map(folded).collect();
            let may_have_missed_changes = match &mut self.method {
                Method::Polling(poller) => Ok(poller.follow(&entries)),
                Method::Events(watches) => watches.change_to(&plan::watches(self.system, &parents, &project.root)),
            };
            match may_have_missed_changes {
                // Something may have come or gone between a lookup and its new watch.
                Ok(true) => project.links.refresh_all(),
                Ok(false) => {}
                Err(error) => {
                    self.fall_back_to_polling(&error);
                    project.reread_all();
                }
            }
        }
    }

    pub fn handle(&mut self, event: Event, project: &mut Project) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // The system has lost events, so anything may have changed.
            self.forget_watches_under(Path::new(""));
            project.reread_all();
            return;
        };
        for path in &event.paths {
            let folded_path = folded(path);
            if self.relevant_paths.contains(&folded_path) || project.links.may_change_kit(&folded_path) {
                self.act(path, settle::judge(self.system, event.kind, Found::at(path)), project);
            }
        }
    }

    /// Polls if that is due, and acts on whatever has waited long enough.
    pub fn tick(&mut self, project: &mut Project, now: Instant) {
        if let Method::Polling(poller) = &mut self.method
            && poller.due <= now
        {
            for path in poller.changed() {
                // A file counts as finished once the next poll finds it unchanged.
                let wait = if Found::at(&path) == Found::File { poll::INTERVAL * 3 / 2 } else { settle::BLANK_TIME };
                self.act(&path, Verdict::Unfinished(wait), project);
            }
        }
        for path in self.waiting.take_due(now) {
            self.act(&path, Verdict::Ready, project);
        }
    }

    /// Returns when `tick` next has something to do.
    pub fn next_due(&self) -> Option<Instant> {
        let next_poll = match &self.method {
            Method::Polling(poller) => Some(poller.due),
            Method::Events(_) => None,
        };
        self.waiting.next_due().into_iter().chain(next_poll).min()
    }

    fn act(&mut self, path: &Path, verdict: Verdict, project: &mut Project) {
        self.waiting.note(path, verdict, Instant::now());
        match verdict {
            Verdict::Unfinished(_) => project.writing(path),
            Verdict::Ready => {
                self.forget_watches_under(path);
                for file in self.waiting.take_under(path) {
                    project.changed(&file);
                }
                project.changed(path);
            }
            Verdict::MayHaveChanged(_) | Verdict::Ignore => {}
        }
    }

    /// A watch follows a folder that is moved away, and ends with one that is removed. So `follow` makes them anew.
    fn forget_watches_under(&mut self, path: &Path) {
        if let Method::Events(watches) = &mut self.method
            && watches.remove_under(path)
        {
            self.links_revision = None;
        }
    }
}

/// The system's watches.
struct FolderWatches {
    watcher: RecommendedWatcher,
    folders: BTreeMap<PathBuf, Reach>,
}

impl FolderWatches {
    /// Returns whether a change may have gone unseen before the watches were as wanted.
    fn change_to(&mut self, wanted: &BTreeMap<&Path, Reach>) -> notify::Result<bool> {
        let mut may_have_missed_changes = false;
        let is_unwanted = |folder: &PathBuf, reach: &mut Reach| {
            wanted.get(folder.as_path()).map(|wanted| wanted.is_recursive()) != Some(reach.is_recursive())
        };
        for (folder, reach) in self.folders.extract_if(.., is_unwanted) {
            let _ = self.watcher.unwatch(&folder);
            // What happens inside a tree goes unseen until another watch takes over.
            may_have_missed_changes |= reach.is_recursive();
        }
        // Parents come first, so that a folder which goes meanwhile is reported by its parent.
        for (&folder, &reach) in wanted {
            if !self.folders.contains_key(folder) {
                self.add(folder, reach)?;
                may_have_missed_changes = true;
            }
        }
        Ok(may_have_missed_changes)
    }

    fn add(&mut self, folder: &Path, reach: Reach) -> notify::Result<()> {
        let mode = if reach.is_recursive() { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        if let Err(error) = self.watcher.watch(folder, mode) {
            let is_gone = !folder.is_dir() || matches!(error.kind, notify::ErrorKind::PathNotFound);
            let is_dispensable = reach == Reach::Ancestor && !matches!(error.kind, notify::ErrorKind::MaxFilesWatch);
            if !is_gone && !is_dispensable {
                return Err(error);
            }
        }
        self.folders.insert(folder.to_owned(), reach);
        Ok(())
    }

    /// Returns whether there was any watch at `path` or below it.
    fn remove_under(&mut self, path: &Path) -> bool {
        let from_path = self.folders.range(path.to_owned()..).map(|(folder, _)| folder);
        let under: Vec<PathBuf> = from_path.take_while(|folder| folder.starts_with(path)).cloned().collect();
        for folder in &under {
            self.folders.remove(folder);
            let _ = self.watcher.unwatch(folder);
        }
        !under.is_empty()
    }
}
