//! Files and folders that are about to be renamed or moved, and the names that must change with them.

use std::path::{Component, Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lookup::{self, find_exactly};
use crate::paths;
use crate::tree::{Disk, Entry, FileTree};

/// As a `FileTree`, this is the disk as it will be after the moves.
#[derive(Default)]
pub struct Moves {
    new_by_old: FxHashMap<PathBuf, PathBuf>,
    old_by_new: FxHashMap<PathBuf, PathBuf>,
    /// The folders above the new paths, which an editor makes if they are missing.
    new_folders: FxHashSet<PathBuf>,
}

/// A name in a file, and what it means before the moves.
pub struct NameInUse<'a> {
    pub name: &'a str,
    /// The folder of the file that holds the name, before and after the moves.
    pub folder: &'a Path,
    pub folder_after: &'a Path,
    /// The further folders in which the name is looked for, before and after the moves.
    pub further: &'a [PathBuf],
    pub further_after: &'a [PathBuf],
    /// The file that the loader finds for the name, perhaps by a guess.
    pub file: &'a Path,
}

#[derive(Debug, PartialEq)]
pub struct NewName {
    pub name: String,
    /// The old name went through a symlink that the moves break, so the new name goes straight to the file.
    pub bypasses_symlink: bool,
}

impl Moves {
    /// Adds a move between two absolute paths. If `old` is a symlink, the symlink moves and not its target.
    pub fn add(&mut self, old: &Path, new: &Path) {
        let old = paths::in_real_folder(old);
        let new = in_real_ancestor(new);
        self.new_folders.extend(new.ancestors().skip(1).map(Path::to_owned));
        self.new_by_old.insert(old.clone(), new.clone());
        self.old_by_new.insert(new, old);
    }

    /// Returns where a file or folder will be. The path's folder must have no symlinks on its way.
    pub fn destination(&self, path: &Path) -> PathBuf {
        translate(&self.new_by_old, path).unwrap_or_else(|| path.to_owned())
    }

    /// Returns the name that leads to the same file after the moves, or `None` if the old name still does.
    pub fn new_name(&self, used: &NameInUse) -> Option<NewName> {
        let file_after = self.destination(&paths::real(used.file));
        let find_after = |name: &str| find_exactly(self, name, used.folder_after, used.further_after);
        let leads_to_file = |name: &str| find_after(name).is_some_and(|found| found.real == file_after);

        let before = find_exactly(&Disk, used.name, used.folder, used.further);
        let way_after = match &before {
            Some(found) => self.way_after(found.base, used.name),
            None => self.destination(used.file),
        };
        // A name that is found only by a guess can stay if neither file moves and nothing new gets in its way.
        let is_untouched_guess = before.is_none()
            && used.folder == used.folder_after
            && way_after == used.file
            && find_after(used.name).is_none();
        if is_untouched_guess || leads_to_file(used.name) {
            return None;
        }

        // The new name keeps the old one's style: absolute, from the project's root, or from its own folder.
        let mut candidates = Vec::new();
        if Path::new(used.name).is_absolute() {
            candidates.push(paths::with_slashes(&way_after));
        }
        if before.is_some_and(|found| found.base != used.folder)
            && let Some(root) = self.root_of(used.folder_after)
            && let Ok(from_root) = way_after.strip_prefix(root)
        {
            candidates.push(paths::with_slashes(from_root));
        }
        candidates.push(paths::relative_name(used.folder_after, &way_after));
        Some(match candidates.into_iter().find(|name| leads_to_file(name)) {
            Some(name) => NewName { name, bypasses_symlink: false },
            None => NewName { name: paths::relative_name(used.folder_after, &file_after), bypasses_symlink: true },
        })
    }

    /// Returns the path that a name will take after the moves. It goes through the same symlinks as it does now.
    ///
    /// If `kit` is a symlink to `../store`, and `store/a.obj` becomes `store/b.obj`, then `kit/a.obj` gives `kit/b.obj`.
    /// The name is walked step by step: `real` is where the walk is now, and `way` is how to get there afterwards.
    fn way_after(&self, base: &Path, name: &str) -> PathBuf {
        let mut real = paths::real(base);
        let mut way = self.destination(&real);
        for component in Path::new(&lookup::with_forward_slashes(name)).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => {
                    real.pop();
                    way = self.destination(&real);
                }
                Component::Prefix(_) | Component::RootDir => {
                    real.push(component);
                    way = real.clone();
                }
                Component::Normal(step) => {
                    let entry = real.join(step);
                    way = match self.new_by_old.get(&entry) {
                        // An entry that stays in its folder can still be reached through a symlink to that folder.
                        Some(new) if new.parent() == Some(&self.destination(&real)) => {
                            way.join(new.file_name().unwrap_or(step))
                        }
                        Some(new) => new.clone(),
                        None => way.join(step),
                    };
                    real = paths::real(&entry);
                }
            }
        }
        way
    }
}

impl FileTree for Moves {
    fn entry(&self, path: &Path) -> Option<Entry> {
        if let Some(old) = translate(&self.old_by_new, path) {
            return Disk.entry(&old);
        }
        if self.new_folders.contains(path) {
            return Some(Entry::Folder);
        }
        let has_moved_away = translate(&self.new_by_old, path).is_some();
        if has_moved_away { None } else { Disk.entry(path) }
    }
}

/// Replaces the nearest ancestor of the path that is a key of the map, if there is one.
fn translate(map: &FxHashMap<PathBuf, PathBuf>, path: &Path) -> Option<PathBuf> {
    let (ancestor, replacement) = path.ancestors().find_map(|ancestor| map.get_key_value(ancestor))?;
    let rest = path.strip_prefix(ancestor).ok()?;
    Some(replacement.components().chain(rest.components()).collect())
}

/// Returns the path without symlinks in those of its folders that exist already.
fn in_real_ancestor(path: &Path) -> PathBuf {
    let in_real = |ancestor: &Path| Some(Disk.resolve(ancestor)?.join(path.strip_prefix(ancestor).ok()?));
    path.ancestors().skip(1).find_map(in_real).unwrap_or_else(|| path.to_owned())
}
