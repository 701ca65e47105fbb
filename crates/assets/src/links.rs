//! Remembers which file each name means and what an opened folder holds, until a folder entry that the answer hangs
//! on changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::FileSource;
use super::listing::Listing;
use super::lookup::Lookup;
use super::neighbours::Neighbours;
use super::paths;
use hotset_format::table::FileKind;
use hotset_scene::last_good::{Absent, LastGood};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// Of the file that holds the name.
    pub folder: Arc<Path>,
    pub written: Arc<str>,
    pub is_include: bool,
}

pub struct Link {
    pub lookup: Lookup,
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

/// For each folder entry, by its folded path, the names whose answers hang on it.
#[derive(Default)]
struct ByEntry(BTreeMap<String, FxHashSet<Name>>);

impl ByEntry {
    fn add(&mut self, name: &Name, lookup: &Lookup) {
        for entry in &lookup.entries {
            self.0.entry(paths::folded(entry)).or_default().insert(name.clone());
        }
    }

    fn remove(&mut self, name: &Name, lookup: &Lookup) {
        for entry in lookup.entries.iter().map(paths::folded) {
            if self.0.get_mut(&entry).is_some_and(|names| names.remove(name) && names.is_empty()) {
                self.0.remove(&entry);
            }
        }
    }

    fn under(&self, path: &Path) -> FxHashSet<Name> {
        let path = paths::folded(path);
        let alike = self.0.range(path.clone()..).take_while(|(entry, _)| entry.starts_with(&path));
        alike.filter(|(entry, _)| paths::is_within(entry, &path)).flat_map(|(_, names)| names).cloned().collect()
    }
}

#[derive(Default)]
pub struct Links {
    pub files: FileSource,
    table: FxHashMap<Name, Link>,
    by_entry: ByEntry,
    neighbours: Neighbours,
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
            let link = Link { lookup: Lookup::default(), file: LastGood::default(), revision: 0, used: true };
            self.table.insert(name.clone(), link);
            self.look_up(name);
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
        for (name, link) in self.table.extract_if(|_, link| !std::mem::take(&mut link.used)) {
            self.by_entry.remove(&name, &link.lookup);
            self.revision += 1;
        }
        self.neighbours = Neighbours::default();
    }

    /// The files whose links pass through `path`.
    pub fn files_under(&self, path: &Path) -> Vec<Arc<Path>> {
        self.by_entry.under(path).iter().filter_map(|name| self.table[name].file.get().ok()).collect()
    }

    /// Looks again wherever the answer hangs on `path`, or everywhere.
    pub fn refresh(&mut self, path: Option<&Path>) {
        if path.is_none_or(|path| self.is_in_followed_folder(&paths::folded(path)))
            && let Some(followed) = &mut self.followed
        {
            let new = FollowedFolder::list(followed.path.clone());
            self.revision += u64::from(new.meshes != followed.meshes);
            *followed = new;
        }
        for name in path.map_or_else(|| self.table.keys().cloned().collect(), |path| self.by_entry.under(path)) {
            self.look_up(&name);
        }
        self.neighbours = Neighbours::default();
    }

    fn look_up(&mut self, name: &Name) {
        let further = if name.is_include { &self.further } else { &self.further[..1] };
        let lookup = paths::look_up(&self.files, &mut self.neighbours, &name.written, &name.folder, further);
        let Some(link) = self.table.get_mut(name).filter(|link| link.lookup != lookup) else { return };
        self.revision += 1;
        self.by_entry.remove(name, &link.lookup);
        self.by_entry.add(name, &lookup);
        link.file.record(lookup.found.as_deref().map(Arc::from).ok_or(Absent::Failed), Vec::new());
        (link.lookup, link.revision) = (lookup, self.revision);
    }

    pub fn entries(&self) -> impl Iterator<Item = &Path> {
        let of_folder = self.followed.iter().flat_map(|followed| &followed.entries);
        self.table.values().flat_map(|link| &link.lookup.entries).chain(of_folder).map(PathBuf::as_path)
    }

    /// Returns the file that a name in use leads to.
    pub fn file_of(&self, name: &Name) -> Option<&Path> {
        self.table.get(name)?.lookup.found.as_deref()
    }

    pub fn found_files(&self) -> BTreeSet<PathBuf> {
        self.table.values().filter_map(|link| link.lookup.found.clone()).collect()
    }
}
