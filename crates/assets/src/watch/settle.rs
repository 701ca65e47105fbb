//! Decides when a file that is changing is ready to be read.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hotset_platform::System;
use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind, RenameMode};
use rustc_hash::FxHashMap;

/// How long a file may be gone or empty before that counts as its new state.
pub const BLANK_TIME: Duration = Duration::from_millis(300);
/// How long a writer that has not closed its file must be silent.
const SILENCE_WHILE_OPEN: Duration = Duration::from_millis(500);
/// How long a writer must be silent on a system that does not report closes. Every save waits for this there.
const SILENCE_WITHOUT_CLOSES: Duration = Duration::from_millis(30);
/// How long to wait after a change of times or permissions. A close usually follows at once, and then only that is read.
const AFTER_METADATA: Duration = Duration::from_millis(50);

/// What to do about a path after an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Read the file now.
    Ready,
    /// Do not read the file until it has been left alone for this long, or is `Ready`.
    Unfinished(Duration),
    /// Read the file after this long, unless another event comes for it.
    MayHaveChanged(Duration),
    Ignore,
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
    let silence = if system.reports_closes { SILENCE_WHILE_OPEN } else { SILENCE_WITHOUT_CLOSES };
    match (kind, found) {
        // A rename also comes as its two halves.
        (EventKind::Modify(ModifyKind::Name(RenameMode::Both)), _) => Verdict::Ignore,
        (
            EventKind::Modify(ModifyKind::Metadata(_) | ModifyKind::Data(_) | ModifyKind::Any),
            Found::FolderOrSymlink,
        ) => Verdict::Ignore,
        // macOS reports a truncation as a change of metadata.
        (EventKind::Modify(ModifyKind::Metadata(_)), Found::EmptyFile) => Verdict::Unfinished(BLANK_TIME.max(silence)),
        (EventKind::Modify(ModifyKind::Metadata(_)), _) => Verdict::MayHaveChanged(AFTER_METADATA),
        // The file is back already. macOS joins the events of one path, so this may be its last event.
        (EventKind::Remove(_), Found::File) if !system.reports_closes => Verdict::Unfinished(silence),
        (EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)), _) | (_, Found::Nothing) => {
            Verdict::Unfinished(BLANK_TIME)
        }
        (_, Found::FolderOrSymlink) => Verdict::Ready,
        (EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Modify(ModifyKind::Name(_)), found) => {
            if found == Found::File {
                Verdict::Ready
            } else {
                Verdict::Unfinished(BLANK_TIME)
            }
        }
        (EventKind::Access(_), _) => Verdict::Ignore,
        (_, Found::EmptyFile) => Verdict::Unfinished(BLANK_TIME.max(silence)),
        (_, Found::File) => Verdict::Unfinished(silence),
    }
}

/// The paths that are not ready yet, each with the time at which it will be read.
#[derive(Default)]
pub struct Waiting(FxHashMap<PathBuf, Instant>);

impl Waiting {
    pub fn note(&mut self, path: &Path, verdict: Verdict, now: Instant) {
        match verdict {
            Verdict::Ready => {
                self.0.remove(path);
            }
            Verdict::Unfinished(wait) => {
                self.0.insert(path.to_owned(), now + wait);
            }
            Verdict::MayHaveChanged(wait) => {
                self.0.entry(path.to_owned()).or_insert(now + wait);
            }
            Verdict::Ignore => {}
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
                assert!(matches!(verdict, Verdict::Unfinished(wait) if wait >= BLANK_TIME), "{system:?} {kind:?}");
            }
            assert_eq!(judge(system, REMOVE, Found::Nothing), Verdict::Unfinished(BLANK_TIME));
        }
    }

    #[test]
    fn a_write_waits_for_its_close_only_where_that_is_reported() {
        assert_eq!(judge(System::LINUX, WRITE, Found::File), Verdict::Unfinished(SILENCE_WHILE_OPEN));
        assert_eq!(judge(System::LINUX, CLOSE, Found::File), Verdict::Ready);
        for system in [System::WINDOWS, System::MACOS] {
            assert_eq!(judge(system, WRITE, Found::File), Verdict::Unfinished(SILENCE_WITHOUT_CLOSES));
            assert_eq!(judge(system, REMOVE, Found::File), Verdict::Unfinished(SILENCE_WITHOUT_CLOSES));
        }
    }

    #[test]
    fn each_write_starts_the_wait_anew() {
        let path = Path::new("a");
        let start = Instant::now();
        let mut waiting = Waiting::default();
        waiting.note(path, Verdict::Unfinished(BLANK_TIME), start);
        waiting.note(path, Verdict::Unfinished(BLANK_TIME), start + BLANK_TIME / 2);
        waiting.note(path, Verdict::MayHaveChanged(AFTER_METADATA), start + BLANK_TIME / 2);
        assert!(waiting.take_due(start + BLANK_TIME).is_empty());
        assert_eq!(waiting.take_due(start + BLANK_TIME * 3 / 2), [path]);
    }
}
