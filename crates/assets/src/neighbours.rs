//! What folders hold, for guessing at names that lead nowhere. Each is listed once, however many names are looked up.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::paths::folded;
use hotset_format::table::extension;

/// Of each extension.
const MOST_OFFERED: usize = 200;

#[derive(Default)]
struct Folder {
    by_folded_name: FxHashMap<String, OsString>,
    by_extension: FxHashMap<String, Vec<String>>,
}

impl Folder {
    fn list(path: &Path) -> Self {
        let mut names =
            Vec::from_iter(std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name()));
        names.sort_unstable();
        let mut folder = Self::default();
        for name in names {
            let alike = folder.by_extension.entry(extension(Path::new(&name))).or_default();
            alike.extend(name.to_str().filter(|_| alike.len() < MOST_OFFERED).map(str::to_owned));
            folder.by_folded_name.entry(folded(&name)).or_insert(name);
        }
        folder
    }
}

/// It does not follow the disk, so it is kept for one round of lookups.
#[derive(Default)]
pub struct Neighbours(FxHashMap<PathBuf, Folder>);

impl Neighbours {
    fn of(&mut self, folder: &Path) -> &Folder {
        self.0.entry(folder.to_owned()).or_insert_with(|| Folder::list(folder))
    }

    pub fn in_any_case(&mut self, folder: &Path, name: &OsStr) -> Option<&OsString> {
        self.of(folder).by_folded_name.get(&folded(name))
    }

    /// Some of the names in its folder that have its extension.
    pub fn like(&mut self, path: &Path) -> &[String] {
        path.parent().and_then(|folder| self.of(folder).by_extension.get(&extension(path))).map_or(&[], |names| names)
    }

    #[cfg(test)]
    pub fn listings(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::FileSource;
    use crate::lookup::look_up;

    #[test]
    fn many_missing_names_list_their_folder_once_and_still_get_a_near_name() {
        let (folder, mut neighbours) = (tempfile::tempdir().unwrap(), Neighbours::default());
        for name in (0..300).map(|number| format!("{number}.png")).chain(["wagon.model".to_owned()]) {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let mut remark = |name: &str| look_up(&FileSource::default(), &mut neighbours, name, folder.path(), &[]).remark;
        assert!((0..50).all(|number| remark(&format!("gone{number}.model")).is_some()));
        assert!(remark("wagn.model").unwrap().contains("did you mean `wagon.model`?"));
        assert_eq!(neighbours.listings(), 1);
    }
}
