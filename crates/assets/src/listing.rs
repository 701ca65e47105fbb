//! The files of some kinds in a folder and the folders below it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use hotset_format::table::FileKind;
use hotset_format::text::file_name;

const MOST_LEVELS: usize = 4;
/// The folder may be someone's whole home.
const MOST_ENTRIES: usize = 20_000;
/// What build tools fill.
const PASSED_OVER: [&str; 2] = ["target", "node_modules"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    /// In order.
    pub files: Vec<PathBuf>,
    /// Those that were looked into.
    pub folders: Vec<PathBuf>,
    /// There was more than could be looked at.
    pub is_cut_short: bool,
}

impl Listing {
    /// Hidden files are left out, and links to folders are not followed.
    pub fn of(top: &Path, kinds: &[FileKind]) -> Self {
        let (mut listing, mut waiting, mut room) =
            (Self::default(), VecDeque::from([(top.to_owned(), 0)]), MOST_ENTRIES);
        while let Some((folder, level)) = waiting.pop_front().filter(|_| room > 0) {
            for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten().take(room) {
                let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                let name = file_name(&path);
                room -= 1;
                if name.starts_with('.') || PASSED_OVER.contains(&&name[..]) {
                    continue;
                }
                if is_folder && level < MOST_LEVELS {
                    waiting.push_back((path, level + 1));
                } else if !is_folder && FileKind::of(&path).is_some_and(|kind| kinds.contains(&kind)) {
                    listing.files.push(path);
                }
            }
            listing.folders.push(folder);
        }
        listing.files.sort();
        listing.folders.sort();
        Self { is_cut_short: room == 0, ..listing }
    }
}
