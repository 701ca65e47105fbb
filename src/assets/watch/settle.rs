//! Decides when a file that is changing is ready to be read.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, EventKind, ModifyKind, RenameMode};
use rustc_hash::FxHashMap;

/// How long a file may be gone or empty before that counts as its new state.
pub const GAP: Duration = Duration::from_millis(300);
/// How long a writer that has not closed its file must be silent. Only Linux says when a file is closed, so
/// elsewhere every save waits for this.
const QUIET: Duration = Duration::from_millis(if crate::platform::REPORTS_CLOSES { 500 } else { 30 });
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

pub fn judge(kind: EventKind, found: Found) -> Verdict {
    match (kind, found) {
        // A rename also comes as its two halves.
        (EventKind::Modify(ModifyKind::Name(RenameMode::Both)), _) => Verdict::Nothing,
        (
            EventKind::Modify(ModifyKind::Metadata(_) | ModifyKind::Data(_) | ModifyKind::Any),
            Found::FolderOrSymlink,
        ) => Verdict::Nothing,
        (EventKind::Modify(ModifyKind::Metadata(_)), _) => Verdict::Perhaps(AFTER_METADATA),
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
        _ => Verdict::Unfinished(QUIET),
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
