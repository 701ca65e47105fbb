//! Which files come from outside the project, so that the user can check that they may be handed on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hotset_assets::paths;
use hotset_assets::tree::PROJECT_FOLDERS;

use crate::Source;

/// Returns the real paths of those files that are not plainly part of the project. A symlink counts as the file that
/// it leads to, and a hidden file counts as outside wherever it lies.
pub fn files_outside<'a>(source: &Source, files: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
    let own_folders = own_folders(source);
    let is_hidden = |within: &Path| within.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_own = |file: &PathBuf| {
        own_folders.iter().any(|folder| file.strip_prefix(folder).is_ok_and(|within| !is_hidden(within)))
    };
    let distinct: BTreeSet<&Path> = files.collect();
    distinct.into_iter().map(paths::real).filter(|file| !is_own(file)).collect()
}

/// Returns the folder in which the opened file lies, without symlinks.
pub fn opened_folder(source: &Source) -> PathBuf {
    paths::real(paths::folder_of(&source.snapshot.root.path))
}

/// Returns `--root`, if it is given and holds the opened file.
pub fn stated_root(source: &Source) -> Option<PathBuf> {
    let root = paths::real(source.options.root.as_deref()?);
    opened_folder(source).starts_with(&root).then_some(root)
}

fn own_folders(source: &Source) -> Vec<PathBuf> {
    if let Some(root) = stated_root(source) {
        return vec![root];
    }
    let opened = opened_folder(source);
    let Some(root) = paths::root_of(&opened) else { return vec![opened] };
    let mut folders = PROJECT_FOLDERS.map(|name| root.join(name)).to_vec();
    // A stray `models` folder makes a root of whatever holds it, such as someone's home. So the rest of a root counts
    // only if the opened file lies in one of its project folders, and it is not a home.
    let is_home = std::env::home_dir().is_some_and(|home| paths::real(&home) == root);
    if !is_home && folders.iter().any(|folder| opened.starts_with(folder)) {
        folders.push(root.to_owned());
    }
    folders.push(opened);
    folders
}
