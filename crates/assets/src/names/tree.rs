//! Following paths through folders and symlinks, on the disk or in files that exist only as a plan.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// A folder that holds one of these is the root of a project.
pub const PROJECT_FOLDERS: [&str; 5] = ["scenes", "models", "meshes", "shaders", "textures"];

/// A path that passes more symlinks than this is taken for a loop, as it is by Linux.
const MOST_SYMLINKS: usize = 40;

pub enum Entry {
    File,
    Folder,
    Symlink { target: PathBuf },
}

/// Files and folders. The loader looks names up on the `Disk`. An export or a rename looks them up in the tree that
/// it is about to make, in order to see which names must change.
pub trait FileTree {
    /// Returns what lies at a path whose folder has no symlinks on its way.
    fn entry(&self, path: &Path) -> Option<Entry>;

    /// Returns the path without symlinks, `.` and `..`, or `None` if it leads nowhere.
    ///
    /// Each symlink on the way, and the first name that is missing, is added to `deciding_entries`.
    fn trace(&self, path: &Path, deciding_entries: &mut Vec<PathBuf>) -> Option<PathBuf> {
        trace_counting(self, path, deciding_entries, &mut 0)
    }

    /// Does the same as `trace`, for a caller that does not watch the way.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.trace(path, &mut Vec::new())
    }

    fn is_folder(&self, path: &Path) -> bool {
        matches!(self.resolve(path).and_then(|real| self.entry(&real)), Some(Entry::Folder))
    }

    /// Returns the root of the project that a folder is in: the nearest folder that has one of `PROJECT_FOLDERS`.
    fn root_of<'a>(&self, folder: &'a Path) -> Option<&'a Path> {
        for ancestor in folder.ancestors() {
            if PROJECT_FOLDERS.iter().any(|name| ancestor.ends_with(name)) {
                return ancestor.parent();
            }
            if PROJECT_FOLDERS.iter().any(|name| self.is_folder(&ancestor.join(name))) {
                return Some(ancestor);
            }
        }
        None
    }
}

fn trace_counting(
    tree: &(impl FileTree + ?Sized),
    path: &Path,
    deciding_entries: &mut Vec<PathBuf>,
    symlinks_passed: &mut usize,
) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => {
                let next = real.join(name);
                match tree.entry(&next) {
                    Some(Entry::File | Entry::Folder) => real = next,
                    Some(Entry::Symlink { target }) if *symlinks_passed < MOST_SYMLINKS => {
                        deciding_entries.push(next);
                        *symlinks_passed += 1;
                        real = trace_counting(tree, &real.join(target), deciding_entries, symlinks_passed)?;
                    }
                    _ => {
                        deciding_entries.push(next);
                        return None;
                    }
                }
            }
        }
    }
    Some(real)
}

pub struct Disk;

impl FileTree for Disk {
    fn entry(&self, path: &Path) -> Option<Entry> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(if metadata.is_symlink() {
            Entry::Symlink { target: dunce::simplified(&fs::read_link(path).ok()?).to_owned() }
        } else if metadata.is_dir() {
            Entry::Folder
        } else {
            Entry::File
        })
    }

    /// The system answers this in one call, where `resolve` takes one for each name in the path.
    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }
}
