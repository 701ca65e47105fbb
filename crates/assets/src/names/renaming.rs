//! The edits to a project's files that keep its names right when files or folders are renamed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hotset_format::references::{FileReference, FileRole, TextEdit};
use hotset_format::table::FileKind;
use hotset_format::text::file_name;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::FileSource;
use crate::moves::{Moves, NameInUse};
use crate::neighbours::Neighbours;
use crate::tree::Disk;
use crate::{lookup, paths};

#[derive(Default)]
pub struct Renaming {
    pub files: Vec<EditedFile>,
    /// The names that cannot be kept right by editing text, each as a sentence for the user.
    pub problems: BTreeSet<String>,
}

pub struct EditedFile {
    /// The real path, before the moves.
    pub path: PathBuf,
    /// The file's text without its byte order mark, in which the edits count their offsets.
    pub text: String,
    pub edits: Vec<TextEdit>,
}

/// A file that may hold names, and what it is read as.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holder {
    /// The path with its real folder.
    pub path: PathBuf,
    pub kind: FileKind,
}

/// Follows the names from each of `starts`, as the loader would if that file were opened, and finds those that the
/// moves break. A name is also looked for in `further_folders`, which stand for `--root` and `-I`.
pub fn plan(files: &FileSource, moves: &Moves, starts: Vec<Holder>, further_folders: &[PathBuf]) -> Renaming {
    let mut search = Search {
        files,
        moves,
        neighbours: Neighbours::default(),
        references: FxHashMap::default(),
        visited: FxHashSet::default(),
        new_names: BTreeMap::new(),
        problems: BTreeSet::new(),
    };
    for start in starts {
        let folders = FurtherFolders::for_opening(&start.path, further_folders, moves);
        let mut waiting = vec![start];
        while let Some(holder) = waiting.pop() {
            if search.visited.insert((holder.clone(), folders.clone())) {
                waiting.extend(search.check_names_in(&holder, &folders));
            }
        }
    }
    search.into_edits()
}

/// The folders in which every name of an opened project is also looked for, before and after the moves.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FurtherFolders {
    before: Vec<PathBuf>,
    after: Vec<PathBuf>,
}

impl FurtherFolders {
    fn for_opening(opened: &Path, others: &[PathBuf], moves: &Moves) -> Self {
        let opened_after = moves.destination(opened);
        let root = lookup::opened_root(&Disk, opened).to_owned();
        let root_after = lookup::opened_root(moves, &opened_after).to_owned();
        Self {
            before: [root].into_iter().chain(others.iter().cloned()).collect(),
            after: [root_after].into_iter().chain(others.iter().map(|other| moves.destination(other))).collect(),
        }
    }

    /// The loader uses the folders of `-I` only for includes, and another name found there would be found by luck.
    /// So such a name is allowed to depend on them only if it does already.
    fn after_for(&self, name: &str, folder: &Path) -> &[PathBuf] {
        let is_found_without = lookup::find_exactly(&Disk, name, folder, &self.before[..1]).is_some();
        if is_found_without { &self.after[..1] } else { &self.after }
    }
}

struct Search<'a> {
    files: &'a FileSource,
    moves: &'a Moves,
    neighbours: Neighbours,
    references: FxHashMap<Holder, Vec<FileReference>>,
    visited: FxHashSet<(Holder, FurtherFolders)>,
    /// For each file by its real path, the new names by the indices of their references.
    new_names: BTreeMap<Holder, BTreeMap<usize, String>>,
    problems: BTreeSet<String>,
}

impl Search<'_> {
    /// Notes the names in a file that must change, and returns the files that it names.
    fn check_names_in(&mut self, holder: &Holder, further: &FurtherFolders) -> Vec<Holder> {
        let files = self.files;
        let references = self.references.entry(holder.clone()).or_insert_with(|| {
            let bytes = read(files, holder).unwrap_or_default();
            holder.kind.format_for(&holder.path).references(&bytes).list
        });
        let folder = paths::folder_of(&holder.path);
        let path_after = self.moves.destination(&holder.path);
        let mut answers = FxHashMap::default();
        let mut named = Vec::new();
        for (index, reference) in references.iter().enumerate().filter(|(_, reference)| !reference.is_built_in) {
            let name = reference.name.as_str();
            // A large scene has few distinct names, so each is looked up once.
            let new_name = answers.entry((name, reference.role)).or_insert_with(|| {
                let file = lookup::look_up(files, &mut self.neighbours, name, folder, &further.before).found?;
                let new_name = self.moves.new_name(&NameInUse {
                    name,
                    folder,
                    folder_after: paths::folder_of(&path_after),
                    further: &further.before,
                    further_after: further.after_for(name, folder),
                    file: &file,
                });
                if !matches!(reference.role, FileRole::Image | FileRole::Buffer) {
                    named.push(Holder { kind: reference.role.kind_of(&file), path: file });
                }
                new_name
            });
            let Some(new_name) = new_name else { continue };
            if new_name.bypasses_symlink {
                self.problems.insert(format!(
                    "This breaks a symlink on the way to `{name}`, so {} now names `{}` directly.",
                    file_name(&holder.path),
                    new_name.name
                ));
            }
            let real = Holder { path: paths::real(&holder.path), kind: holder.kind };
            self.new_names.entry(real).or_default().entry(index).or_insert_with(|| new_name.name.clone());
        }
        named
    }

    fn into_edits(self) -> Renaming {
        let mut result = Renaming { files: Vec::new(), problems: self.problems };
        for (holder, new_names) in self.new_names {
            let bytes = read(self.files, &holder).unwrap_or_default();
            let references = holder.kind.format_for(&holder.path).references(&bytes);
            let still_there = new_names.range(..references.list.len());
            let mut renaming = references.rename(still_there.clone().map(|(index, name)| (*index, name.clone())));
            let mut cause = "its format cannot hold that name";
            if !references.is_plain_text() {
                renaming.edits.clear();
                renaming.refused = still_there.map(|(index, _)| *index).collect();
                cause = "hotset cannot edit that kind of file";
            }
            for index in renaming.refused {
                result.problems.insert(format!(
                    "{} still names `{}`, which should now be `{}`, but {cause}.",
                    file_name(&holder.path),
                    references.list[index].name,
                    new_names[&index]
                ));
            }
            if !renaming.edits.is_empty() {
                let text = references.text.into_owned();
                result.files.push(EditedFile { path: holder.path, text, edits: renaming.edits });
            }
        }
        result
    }
}

fn read(files: &FileSource, holder: &Holder) -> std::io::Result<Vec<u8>> {
    files.read(&holder.path, holder.kind.format_for(&holder.path).most_bytes)
}
