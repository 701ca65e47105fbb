//! Finding the file that a name means.
//!
//! A name is looked for beside the file that holds it, then in that file's project root, then in some further folders.
//! If it is in none of them, a file in another letter case or in a likely folder is used, with a warning.

use std::path::{Path, PathBuf};

use hotset_format::table::FileKind;
use hotset_format::text;

use crate::files::FileSource;
use crate::neighbours::Neighbours;
use crate::tree::{Disk, FileTree};

/// A path with more names than this is not searched in other letter cases, since that search recurses.
const MOST_NAMES_IN_PATH: usize = 256;

#[derive(Debug, Default, PartialEq)]
pub struct Lookup {
    /// The file, with the real path of its folder, so that two spellings of one file are equal.
    pub found: Option<PathBuf>,
    /// Why nothing was found, or why what was found is a guess.
    pub remark: Option<String>,
    /// The folder entries whose change could alter the answer: each symlink on the way, and where each attempt ended.
    pub entries: Vec<PathBuf>,
}

/// Returns the folders in which a name is looked for, in order. `folder` is that of the file that holds the name.
fn search_folders<'a>(tree: &impl FileTree, folder: &'a Path, further: &'a [PathBuf]) -> Vec<&'a Path> {
    let mut folders = vec![folder];
    for next in tree.root_of(folder).into_iter().chain(further.iter().map(PathBuf::as_path)) {
        if !folders.contains(&next) {
            folders.push(next);
        }
    }
    folders
}

/// Returns the first of the further folders when a file is opened without `--root`: its project's root, or else its
/// own folder.
pub fn opened_root<'a>(tree: &impl FileTree, opened: &'a Path) -> &'a Path {
    let folder = opened.parent().unwrap_or(opened);
    tree.root_of(folder).unwrap_or(folder)
}

/// Files written on Windows have backslashes in their names.
pub fn with_forward_slashes(name: &str) -> String {
    name.replace('\\', "/")
}

/// Whether the name is absolute on any system.
pub fn is_absolute(name: &str) -> bool {
    let name = with_forward_slashes(name);
    name.starts_with('/') || name.get(1..3) == Some(":/")
}

/// A file that a name leads to without a guess.
pub struct ExactMatch<'a> {
    /// The search folder that the name starts from.
    pub base: &'a Path,
    /// The file's path without symlinks.
    pub real: PathBuf,
}

/// Looks a name up in any tree, and makes no guesses.
pub fn find_exactly<'a>(
    tree: &impl FileTree,
    name: &str,
    folder: &'a Path,
    further: &'a [PathBuf],
) -> Option<ExactMatch<'a>> {
    let name = with_forward_slashes(name);
    search_folders(tree, folder, further)
        .into_iter()
        .find_map(|base| Some(ExactMatch { base, real: tree.resolve(&base.join(&name))? }))
}

/// Looks a name up on the disk, and guesses if it leads nowhere.
pub fn look_up(
    files: &FileSource,
    neighbours: &mut Neighbours,
    name: &str,
    folder: &Path,
    further: &[PathBuf],
) -> Lookup {
    let mut lookup = Lookup::default();
    if name.contains("://") {
        lookup.remark = Some(format!("cannot load `{}`: nothing is fetched from a network", text::shorten(name)));
        return lookup;
    }
    let written = with_forward_slashes(name);
    let mut candidates: Vec<PathBuf> =
        search_folders(&Disk, folder, further).into_iter().map(|base| base.join(&written)).collect();
    // An absolute name gives the same candidate from every folder.
    candidates.dedup();
    lookup.found = candidates.iter().find_map(|candidate| reach(files, candidate, &mut lookup.entries));
    if lookup.found.is_some() {
        return lookup;
    }

    let mut guess = |path: PathBuf| reach(files, &in_any_case(neighbours, &path).unwrap_or(path), &mut lookup.entries);
    let in_other_case = candidates.iter().cloned().find_map(&mut guess);
    let has_moved = in_other_case.is_none();
    lookup.found =
        in_other_case.or_else(|| guessed_names(name).into_iter().find_map(|other| guess(folder.join(other))));
    lookup.remark = Some(match &lookup.found {
        Some(found) => explain_guess(name, found, has_moved),
        None => explain_missing(neighbours, name, &candidates),
    });
    lookup
}

/// Returns the names that are tried, in order, beside the file whose name leads nowhere.
///
/// A path from its author's machine may still end in the right name. A mesh's images and materials are also often
/// moved on their way to the user, to lie beside the mesh or in a folder of textures.
pub fn guessed_names(name: &str) -> Vec<String> {
    let name = with_forward_slashes(name);
    let kind = FileKind::of(Path::new(&name));
    let mut guesses = Vec::new();
    if is_absolute(&name) || matches!(kind, Some(FileKind::Image | FileKind::Materials)) {
        guesses.extend(name.rmatch_indices('/').take(2).map(|(slash, _)| name[slash + 1..].to_owned()));
    }
    if kind == Some(FileKind::Image) {
        guesses.extend(["textures", "../textures"].map(|folder| format!("{folder}/{}", last_name(&name))));
    }
    guesses
}

fn last_name(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

fn explain_guess(name: &str, found: &Path, has_moved: bool) -> String {
    let found = found.display();
    if is_absolute(name) {
        format!("`{name}` is not on this machine; using `{found}`")
    } else if has_moved {
        format!("there is no `{name}`; using `{found}`")
    } else if name.is_ascii() {
        format!("`{name}` differs in letter case from `{found}`, which is used")
    } else {
        format!("`{name}` differs in letter case, or in how accents are encoded, from `{found}`, which is used")
    }
}

fn explain_missing(neighbours: &mut Neighbours, name: &str, candidates: &[PathBuf]) -> String {
    // A Windows path such as "a\texture.png" gets a tab from its backslash.
    if name.contains(['\t', '\n', '\r']) {
        return text::with_cause(format!("cannot find `{}`", name.escape_debug()), Some(text::BACKSLASH));
    }
    let similar: Vec<String> =
        candidates.iter().flat_map(|candidate| neighbours.with_extension_of(candidate).to_vec()).collect();
    let wanted = last_name(name);
    let others = similar.iter().map(String::as_str).filter(|other| *other != wanted);
    let message = format!("cannot find `{name}`{}", text::suggestion(wanted, others));
    text::with_cause(message, text::stray_character(name))
}

/// Returns the path with its real folder if there is a file, on the disk or unsaved. A symlink at the very end keeps
/// its own name and folder, since the names in the file are relative to that.
fn reach(files: &FileSource, path: &Path, entries: &mut Vec<PathBuf>) -> Option<PathBuf> {
    let in_real_folder = Disk.trace(path.parent()?, entries)?.join(path.file_name()?);
    match Disk.trace(&in_real_folder, entries) {
        Some(real) => entries.push(real),
        None if files.is_unsaved(&in_real_folder) => {}
        None => return None,
    }
    Some(in_real_folder)
}

/// Returns the path with each name that exists only in another letter case put right, or `None` if it exists as it is.
fn in_any_case(neighbours: &mut Neighbours, path: &Path) -> Option<PathBuf> {
    if path.exists() || path.components().count() > MOST_NAMES_IN_PATH {
        return None;
    }
    let folder = in_any_case(neighbours, path.parent()?).unwrap_or(path.parent()?.to_owned());
    let name = path.file_name()?;
    Some(folder.join(neighbours.in_any_case(&folder, name).map_or(name, |found| found)))
}
