//! Forms of paths, and the names by which one file refers to another.

use std::path::{Path, PathBuf};

use hotset_format::text;
use unicode_normalization::UnicodeNormalization;

use crate::tree::{Disk, FileTree};

/// On Windows the result has no `\\?\`, which editors do not understand.
pub fn absolute(path: impl AsRef<Path>) -> std::io::Result<PathBuf> {
    Ok(dunce::simplified(&std::path::absolute(path)?).to_owned())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Returns the path without symlinks. Its last name need not exist.
pub fn real(path: &Path) -> PathBuf {
    Disk.resolve(path).unwrap_or_else(|| in_real_folder(path))
}

/// Returns the path without symlinks in its folder. If the file itself is a symlink, it keeps its own name.
pub fn in_real_folder(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| Disk.resolve(folder));
    match folder.zip(path.file_name()) {
        Some((folder, name)) => folder.join(name),
        None => path.to_owned(),
    }
}

/// Returns the root of the project that a folder on the disk is in.
pub fn root_of(folder: &Path) -> Option<&Path> {
    Disk.root_of(folder)
}

/// Returns the way from a folder to a path, with `/` between its names. Both are absolute, and the disk is not asked.
pub fn relative_name(folder: &Path, path: &Path) -> String {
    for (steps_up, ancestor) in folder.ancestors().enumerate() {
        if let Ok(way_down) = path.strip_prefix(ancestor) {
            return "../".repeat(steps_up) + &with_slashes(way_down);
        }
    }
    // On Windows, the two may be on different drives.
    with_slashes(path)
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Returns what a file in `folder` would call the file at `path`. Both are absolute.
pub fn name_from(folder: &Path, path: &Path) -> String {
    relative_name(&real(folder), &real(path))
}

/// Returns what the file `from` would call the file at `path`. That is its way from the project's root, if a lookup
/// would find it so.
pub fn name_in(from: &Path, path: &Path) -> String {
    let folder = folder_of(from);
    let from_root = root_of(folder).map(|root| name_from(root, path));
    from_root
        .filter(|name| !name.starts_with("../") && !folder.join(name).exists())
        .unwrap_or_else(|| name_from(folder, path))
}

/// Returns the first name that is not taken, of `STEM`, `STEM-2`, `STEM-3` and so on, each with the ending.
pub fn numbered_name(stem: &str, ending: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = format!("{stem}{ending}");
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}-{number}{ending}");
    }
    name
}

/// Returns the first such name that nothing in a folder on the disk has.
pub fn free_name(folder: &Path, stem: &str, ending: &str) -> String {
    numbered_name(stem, ending, |name| folder.join(name).symlink_metadata().is_ok())
}

/// Returns a form in which paths are equal if they differ only in letter case, or in how accents are encoded.
/// macOS reports `é` as a letter and a mark, whichever way it was written.
pub fn folded(path: impl AsRef<Path>) -> String {
    let lower = text::decode_exported(path.as_ref().as_os_str().as_encoded_bytes()).to_lowercase();
    if lower.is_ascii() { lower } else { lower.nfc().collect() }
}

/// Whether one folded path is the other, or lies under it.
pub fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator))
}
