//! Remembers which file each name means and what an opened folder holds, until a folder entry that the answer hangs
//! on changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Found;
use super::files::FileSource;
use super::listing::Listing;
use super::paths::{self, Lookup};
use crate::format::table::FileKind;
use crate::scene::last_good::{Absent, LastGood};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// Of the file that holds the name.
    pub folder: Arc<Path>,
    pub written: Arc<str>,
    pub is_include: bool,
}

pub struct Link {
    pub lookup: Lookup,
    folded_entries: Vec<String>,
    pub file: LastGood<Arc<Path>>,
    pub revision: u64,
    used: bool,
}

struct FollowedFolder {
    path: PathBuf,
    meshes: Listing,
    /// A name in each of its folders that stands for any, so that they are watched.
    entries: Vec<PathBuf>,
}

impl FollowedFolder {
    fn list(path: PathBuf) -> Self {
        let meshes = Listing::of(&path, &[FileKind::Mesh]);
        Self { entries: meshes.folders.iter().map(|folder| folder.join("*")).collect(), meshes, path }
    }
}

#[derive(Default)]
pub struct Links {
    pub files: FileSource,
    table: FxHashMap<Name, Link>,
    /// The opened file's root, then the folders for includes.
    further: Vec<PathBuf>,
    followed: Option<FollowedFolder>,
    /// Rises whenever an answer changes, or a link comes or goes.
    pub revision: u64,
}

impl Links {
    pub fn new(root: PathBuf, include_folders: &[PathBuf]) -> Self {
        Self { further: [&[root], include_folders].concat(), ..Self::default() }
    }

    pub fn get(&mut self, name: &Name) -> &Link {
        if !self.table.contains_key(name) {
            let mut link = Link {
                lookup: Lookup::default(),
                folded_entries: Vec::new(),
                file: LastGood::default(),
                revision: 0,
                used: true,
            };
            link.refresh(&self.files, name, &self.further, &mut self.revision);
            self.table.insert(name.clone(), link);
        }
        self.keep(name);
        &self.table[name]
    }

    /// From now on the answer follows the folder.
    pub fn meshes_in(&mut self, folder: &Path) -> &Listing {
        self.revision += u64::from(self.followed.is_none());
        &self.followed.get_or_insert_with(|| FollowedFolder::list(paths::real(folder))).meshes
    }

    /// Whether something that comes or goes at this path, which is folded, may change that answer.
    pub fn is_in_followed_folder(&self, path: &str) -> bool {
        let folder = self.followed.as_ref().map(|followed| paths::folded(&followed.path));
        folder.is_some_and(|folder| paths::is_within(path, &folder) || paths::is_within(&folder, path))
    }

    /// Marks a link as still in use, and gives its revision.
    pub fn keep(&mut self, name: &Name) -> Option<u64> {
        let link = self.table.get_mut(name)?;
        link.used = true;
        Some(link.revision)
    }

    /// Drops the links that were not used since the last sweep.
    pub fn sweep(&mut self) {
        let before = self.table.len();
        self.table.retain(|_, link| std::mem::take(&mut link.used));
        self.revision += u64::from(self.table.len() != before);
    }

    /// The files whose links pass through `path`.
    pub fn files_under(&self, path: &Path) -> Vec<Arc<Path>> {
        let path = paths::folded(path);
        self.table.values().filter(|link| link.passes(&path)).filter_map(|link| link.file.get().ok()).collect()
    }

    /// Looks again wherever the answer hangs on `path`, or everywhere.
    pub fn refresh(&mut self, path: Option<&Path>) {
        let path = path.map(paths::folded);
        if path.as_ref().is_none_or(|path| self.is_in_followed_folder(path))
            && let Some(followed) = &mut self.followed
        {
            let new = FollowedFolder::list(followed.path.clone());
            self.revision += u64::from(new.meshes != followed.meshes);
            *followed = new;
        }
        for (name, link) in self.table.iter_mut().filter(|(_, link)| path.as_ref().is_none_or(|path| link.passes(path)))
        {
            link.refresh(&self.files, name, &self.further, &mut self.revision);
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Path> {
        let of_folder = self.followed.iter().flat_map(|followed| &followed.entries);
        self.table.values().flat_map(|link| &link.lookup.entries).chain(of_folder).map(PathBuf::as_path)
    }

    pub fn found(&self) -> impl Iterator<Item = Found> {
        self.table.iter().filter_map(|(Name { folder, written, .. }, link)| {
            Some(Found { folder: folder.clone(), written: written.clone(), found: link.lookup.found.clone()? })
        })
    }
}

impl Link {
    fn passes(&self, folded: &str) -> bool {
        self.folded_entries.iter().any(|entry| paths::is_within(entry, folded))
    }

    fn refresh(&mut self, files: &FileSource, name: &Name, further: &[PathBuf], revision: &mut u64) {
        let lookup =
            paths::look_up(files, &name.written, &name.folder, if name.is_include { further } else { &further[..1] });
        if lookup != self.lookup {
            *revision += 1;
            self.revision = *revision;
            self.folded_entries = lookup.entries.iter().map(paths::folded).collect();
            self.file.record(lookup.found.as_deref().map(Arc::from).ok_or(Absent::Failed), Vec::new());
            self.lookup = lookup;
        }
    }
}
