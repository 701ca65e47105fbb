//! The files of a copy that is not written yet.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hotset_assets::tree::{Entry, FileTree};
use hotset_assets::{lookup, paths};
use hotset_format::table::FileKind;
use rustc_hash::FxHashMap;

/// The paths of a plan lie below this imaginary folder, which has nothing around it. So a name that leads to a file in
/// the plan does so wherever the copy is put.
pub const TOP: &str = "/outside the copy/the copy";

/// Returns a path of the plan as it is relative to the copy's folder.
pub fn within_copy(path: &Path) -> &Path {
    path.strip_prefix(TOP).unwrap_or(path)
}

#[derive(Clone)]
pub struct PlannedFile {
    /// The file that this is a copy of, or the opened file if it is no copy. Names in it are looked up from there.
    pub original: PathBuf,
    /// The opened scene is not a copy, since it is written from its text as shown. Nor are the files that go with it.
    pub is_copy: bool,
    pub kind: FileKind,
    /// The bytes to write, or `None` to copy those of the original.
    pub content: Option<Vec<u8>>,
}

impl PlannedFile {
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, String> {
        match &self.content {
            Some(bytes) => Ok(Cow::Borrowed(bytes)),
            None => std::fs::read(&self.original)
                .map(Cow::Owned)
                .map_err(|error| format!("cannot read `{}`: {error}", self.original.display())),
        }
    }
}

#[derive(Default)]
pub struct Plan {
    /// The path of the scene file that opens the copy.
    pub scene: PathBuf,
    files: BTreeMap<PathBuf, PlannedFile>,
    /// The number of files in and below each folder.
    file_counts: FxHashMap<PathBuf, usize>,
    /// The path of the first copy of each original.
    copies: FxHashMap<PathBuf, PathBuf>,
}

impl Plan {
    pub fn files(&self) -> &BTreeMap<PathBuf, PlannedFile> {
        &self.files
    }

    pub fn copy_of(&self, original: &Path) -> Option<&Path> {
        self.copies.get(original).map(PathBuf::as_path)
    }

    /// The path must be free.
    pub fn add(&mut self, path: PathBuf, file: PlannedFile) {
        for folder in path.ancestors().skip(1) {
            *self.file_counts.entry(folder.to_owned()).or_default() += 1;
        }
        if file.is_copy {
            self.copies.entry(file.original.clone()).or_insert_with(|| path.clone());
        }
        self.files.insert(path, file);
    }

    /// Drops the first copy of a file that has another one at `other_copy`.
    pub fn drop_first_copy(&mut self, original: &Path, other_copy: &Path) {
        let Some(first) = self.copies.insert(original.to_owned(), other_copy.to_owned()) else { return };
        self.files.remove(&first);
        for folder in first.ancestors().skip(1) {
            self.file_counts.entry(folder.to_owned()).and_modify(|count| *count -= 1);
        }
    }

    pub fn set_content(&mut self, path: &Path, bytes: Vec<u8>) {
        if let Some(file) = self.files.get_mut(path) {
            file.content = Some(bytes);
        }
    }

    /// Returns the first path that is free, of `STEM.ENDING`, `STEM-2.ENDING` and so on.
    pub fn free_path(&self, folder: &Path, stem: &str, ending: &str) -> PathBuf {
        folder.join(paths::numbered_name(stem, ending, |name| self.entry(&folder.join(name)).is_some()))
    }

    /// Returns the path of the file that a name in `folder` will lead to, without a guess.
    pub fn look_up(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        let scene_root: Vec<PathBuf> =
            self.root_of(paths::folder_of(&self.scene)).map(Path::to_owned).into_iter().collect();
        let found = lookup::find_exactly(self, name, folder, &scene_root)?;
        // A folder without a root in the copy would take the root of any project that the copy is put into. That one
        // would be searched before the scene's root, so only a file beside the holder is certain then.
        (found.base == folder || self.root_of(folder).is_some()).then_some(found.real)
    }

    pub fn is_copy_of(&self, path: &Path, original: &Path) -> bool {
        self.files.get(path).is_some_and(|file| file.is_copy && file.original == original)
    }
}

impl FileTree for Plan {
    fn entry(&self, path: &Path) -> Option<Entry> {
        if self.files.contains_key(path) {
            Some(Entry::File)
        } else if self.file_counts.get(path).is_some_and(|count| *count > 0) {
            Some(Entry::Folder)
        } else {
            None
        }
    }
}
