//! Which files come from outside the project, so that the user can check that they may be handed on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hotset_assets::paths;
use hotset_assets::tree::PROJECT_FOLDERS;
use hotset_format::table::FileKind;

use crate::Source;

/// Returns the real paths of those files that are not plainly part of the project. A symlink counts as the file that
/// it leads to, and a hidden file counts as outside wherever it lies.
pub fn files_outside<'a>(source: &Source, files: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
    let project = Project::of(source);
    let distinct: BTreeSet<&Path> = files.collect();
    distinct.into_iter().map(paths::real).filter(|file| !project.has(file)).collect()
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

/// The folders whose files are plainly part of the project.
///
/// This is less than the root that names are looked up in. Any folder called `models` makes a root of what holds it,
/// which may be someone's `Documents`.
struct Project {
    folders: Vec<PathBuf>,
    /// Only the files directly in the user's home count, even if that is one of `folders`.
    home: Option<PathBuf>,
}

impl Project {
    fn of(source: &Source) -> Self {
        let opened = opened_folder(source);
        let mut folders: Vec<PathBuf> = stated_root(source).into_iter().collect();
        if let Some(root) = paths::root_of(&opened) {
            folders.extend(PROJECT_FOLDERS.map(|name| root.join(name)));
            // A scene in `scenes` shows that someone has laid the root out as a project.
            let is_scene = FileKind::of(&source.snapshot.root.path) == Some(FileKind::Scene);
            if is_scene && opened.starts_with(root.join("scenes")) {
                folders.push(root.to_owned());
            }
        }
        folders.push(opened);
        Self { folders, home: std::env::home_dir().map(|home| paths::real(&home)) }
    }

    fn has(&self, file: &Path) -> bool {
        self.folders.iter().any(|folder| {
            let Ok(within) = file.strip_prefix(folder) else { return false };
            let is_hidden = within.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
            let is_deep_in_home = self.home.as_ref() == Some(folder) && within.iter().count() > 1;
            !is_hidden && !is_deep_in_home
        })
    }
}
