//! Decides when a file that is changing is ready to be read.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind, RenameMode};
use rustc_hash::FxHashMap;

use hotset_platform::System;

/// How long a file may be gone or empty before that counts as its new state.
pub const GAP: Duration = Duration::from_millis(300);
/// How long a writer that has not closed its file must be silent.
const QUIET_WHILE_OPEN: Duration = Duration::from_millis(500);
/// The same where closes are not reported, and so every save waits for it.
const QUIET: Duration = Duration::from_millis(30);
/// A change of times or permissions is mostly followed at once by a close, which then does the one read.
const AFTER_METADATA: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Ready,
    /// Do not read it until it has been left alone for this long, or is `Ready`.
    Unfinished(Duration),
    /// Read it after this long, unless there is other news of it.
    Perhaps(Duration),
    Nothing,
}

/// What is at the path when the event is handled.
#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    Nothing,
    EmptyFile,
    File,
    FolderOrSymlink,
}

impl Found {
    pub fn at(path: &Path) -> Self {
        match std::fs::symlink_metadata(path) {
            Err(_) => Self::Nothing,
            Ok(metadata) if !metadata.is_file() => Self::FolderOrSymlink,
            Ok(metadata) if metadata.len() == 0 => Self::EmptyFile,
            Ok(_) => Self::File,
        }
    }
}

pub fn judge(system: System, kind: EventKind, found: Found) -> Verdict {
    let quiet = if system.reports_closes { QUIET_WHILE_OPEN } else { QUIET };
    match (kind, found) {
        // A rename also comes as its two halves.
        (EventKind::Modify(ModifyKind::Name(RenameMode::Both)), _) => Verdict::Nothing,
        (
            EventKind::Modify(ModifyKind::Metadata(_) | ModifyKind::Data(_) | ModifyKind::Any),
            Found::FolderOrSymlink,
        ) => Verdict::Nothing,
        // macOS reports a truncation as a change of metadata.
        (EventKind::Modify(ModifyKind::Metadata(_)), Found::EmptyFile) => Verdict::Unfinished(GAP.max(quiet)),
        (EventKind::Modify(ModifyKind::Metadata(_)), _) => Verdict::Perhaps(AFTER_METADATA),
        // It is back already. macOS joins the events of one path, so this may be the last word of it.
        (EventKind::Remove(_), Found::File) if !system.reports_closes => Verdict::Unfinished(quiet),
        (EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)), _) | (_, Found::Nothing) => {
            Verdict::Unfinished(GAP)
        }
        (_, Found::FolderOrSymlink) => Verdict::Ready,
        (EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Modify(ModifyKind::Name(_)), found) => {
            if found == Found::File {
                Verdict::Ready
            } else {
                Verdict::Unfinished(GAP)
            }
        }
        (EventKind::Access(_), _) => Verdict::Nothing,
        (_, Found::EmptyFile) => Verdict::Unfinished(GAP.max(quiet)),
        (_, Found::File) => Verdict::Unfinished(quiet),
    }
}

/// The paths that are waited for.
#[derive(Default)]
pub struct Waiting(FxHashMap<PathBuf, Instant>);

impl Waiting {
    pub fn note(&mut self, path: &Path, verdict: Verdict, now: Instant) {
        match verdict {
            Verdict::Ready => drop(self.0.remove(path)),
            Verdict::Unfinished(wait) => drop(self.0.insert(path.to_owned(), now + wait)),
            Verdict::Perhaps(wait) => drop(self.0.entry(path.to_owned()).or_insert(now + wait)),
            Verdict::Nothing => {}
        }
    }

    /// Takes the paths under a folder that came back, since no event will come for each of them.
    pub fn take_under(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.0
            .extract_if(|path, _| path.starts_with(folder) && Found::at(path) == Found::File)
            .map(|(path, _)| path)
            .collect()
    }

    pub fn take_due(&mut self, now: Instant) -> Vec<PathBuf> {
        self.0.extract_if(|_, due| *due <= now).map(|(path, _)| path).collect()
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.0.values().min().copied()
    }
}

#[cfg(test)]
mod tests {
    use notify::event::{CreateKind, DataChange, MetadataKind, RemoveKind};

    use super::*;

    const WRITE: EventKind = EventKind::Modify(ModifyKind::Data(DataChange::Any));
    const CLOSE: EventKind = EventKind::Access(AccessKind::Close(AccessMode::Write));
    const REMOVE: EventKind = EventKind::Remove(RemoveKind::File);

    #[test]
    fn an_empty_or_missing_file_gets_the_whole_gap_on_every_system() {
        let create = EventKind::Create(CreateKind::File);
        let changes = [ModifyKind::Any, ModifyKind::Metadata(MetadataKind::Any), ModifyKind::Name(RenameMode::Any)];
        for system in [System::LINUX, System::WINDOWS, System::MACOS] {
            for kind in [WRITE, CLOSE, REMOVE, create].into_iter().chain(changes.map(EventKind::Modify)) {
                let verdict = judge(system, kind, Found::EmptyFile);
                assert!(matches!(verdict, Verdict::Unfinished(wait) if wait >= GAP), "{system:?} {kind:?}");
            }
            assert_eq!(judge(system, REMOVE, Found::Nothing), Verdict::Unfinished(GAP));
        }
    }

    #[test]
    fn a_write_waits_for_its_close_only_where_that_is_reported() {
        assert_eq!(judge(System::LINUX, WRITE, Found::File), Verdict::Unfinished(QUIET_WHILE_OPEN));
        assert_eq!(judge(System::LINUX, CLOSE, Found::File), Verdict::Ready);
        for system in [System::WINDOWS, System::MACOS] {
            assert_eq!(judge(system, WRITE, Found::File), Verdict::Unfinished(QUIET));
            assert_eq!(judge(system, REMOVE, Found::File), Verdict::Unfinished(QUIET));
        }
    }

    #[test]
    fn each_write_starts_the_wait_anew() {
        let (path, start, mut waiting) = (Path::new("a"), Instant::now(), Waiting::default());
        waiting.note(path, Verdict::Unfinished(GAP), start);
        waiting.note(path, Verdict::Unfinished(GAP), start + GAP / 2);
        waiting.note(path, Verdict::Perhaps(AFTER_METADATA), start + GAP / 2);
        assert!(waiting.take_due(start + GAP).is_empty());
        assert_eq!(waiting.take_due(start + GAP * 3 / 2), [path]);
    }
}
