//! Finding the file that a name means, and every folder entry whose change could alter the answer.

use std::fs;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::files::FileSource;
use super::neighbours::Neighbours;
use hotset_format::table::FileKind;
use hotset_format::text;

const PROJECT_FOLDERS: [&str; 5] = ["scenes", "models", "meshes", "shaders", "textures"];
const MOST_SYMLINKS: usize = 40;

#[derive(Debug, Default, PartialEq)]
pub struct Lookup {
    /// With its folder's real path, so that one file under two spellings is one file.
    pub found: Option<PathBuf>,
    /// Why nothing was found, or why what was found is a guess.
    pub remark: Option<String>,
    /// Real paths: of each symlink on the way, and of where each attempt ended.
    pub entries: Vec<PathBuf>,
}

/// On Windows without `\\?\`, which other programs' paths often start with and editors do not follow.
pub fn absolute(path: impl AsRef<Path>) -> std::io::Result<PathBuf> {
    Ok(dunce::simplified(&std::path::absolute(path)?).to_owned())
}

/// What a file in `folder` would call the one at `path`. Both are absolute.
pub fn name_from(folder: &Path, path: &Path) -> String {
    let (folder, path) = (real(folder), real(path));
    let below =
        |(steps, above): (usize, &Path)| Some("../".repeat(steps) + &path.strip_prefix(above).ok()?.to_string_lossy());
    folder.ancestors().enumerate().find_map(below).unwrap_or_else(|| path.to_string_lossy().into()).replace('\\', "/")
}

/// What the file `from` would call the one at `path`: by its way from the root, if that is where it would be found.
pub fn name_in(from: &Path, path: &Path) -> String {
    let folder = from.parent().unwrap_or(from);
    let from_root = root_of(folder).map(|root| name_from(root, path));
    from_root
        .filter(|name| !name.starts_with("../") && !folder.join(name).exists())
        .unwrap_or_else(|| name_from(folder, path))
}

/// `stem`, then `stem-2` and so on, each with the ending.
pub fn numbered<'a>(stem: &'a str, ending: &'a str) -> impl Iterator<Item = String> + 'a {
    (1..).map(move |number| if number == 1 { format!("{stem}{ending}") } else { format!("{stem}-{number}{ending}") })
}

pub fn root_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find_map(|folder| {
        if PROJECT_FOLDERS.iter().any(|name| folder.ends_with(name)) {
            folder.parent()
        } else {
            PROJECT_FOLDERS.iter().any(|name| folder.join(name).is_dir()).then_some(folder)
        }
    })
}

/// Looks beside the file that names it, which is in `folder`, then in that file's root, then in `further`.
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
    let written = name.replace('\\', "/");
    let bases = [folder].into_iter().chain(root_of(folder)).chain(further.iter().map(PathBuf::as_path));
    let mut candidates: Vec<PathBuf> = Vec::new();
    for candidate in bases.map(|base| base.join(&written)) {
        if !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }
    lookup.found = candidates.iter().find_map(|candidate| reach(files, candidate, &mut lookup.entries));
    if lookup.found.is_some() {
        return lookup;
    }

    let is_absolute = written.starts_with('/') || written.get(1..3) == Some(":/");
    let mut guess = |path: PathBuf| reach(files, &in_any_case(neighbours, &path).unwrap_or(path), &mut lookup.entries);
    let in_place = candidates.iter().cloned().find_map(&mut guess);
    let has_moved = in_place.is_none();
    lookup.found =
        in_place.or_else(|| other_places(&written, is_absolute).map(|other| folder.join(other)).find_map(guess));
    lookup.remark = Some(match &lookup.found {
        Some(found) if is_absolute => format!("`{name}` is not on this machine; using `{}`", found.display()),
        Some(found) if has_moved => format!("there is no `{name}`; using `{}`", found.display()),
        Some(found) if written.is_ascii() => {
            format!("`{name}` differs in letter case from `{}`, which is used", found.display())
        }
        Some(found) => format!(
            "`{name}` differs in letter case, or in how accents are encoded, from `{}`, which is used",
            found.display()
        ),
        None => missing(neighbours, name, &candidates),
    });
    lookup
}

/// A path from the author's machine may still end in the right name. What a mesh needs is also often moved on the way,
/// to lie beside it or in a folder of textures.
fn other_places(written: &str, is_absolute: bool) -> impl Iterator<Item = String> {
    let kind = FileKind::of(Path::new(written));
    let may_have_moved = is_absolute || matches!(kind, Some(FileKind::Image | FileKind::Materials));
    let endings = written.rmatch_indices('/').take(if may_have_moved { 2 } else { 0 });
    let folders = if kind == Some(FileKind::Image) { &["textures", "../textures"][..] } else { &[] };
    let name = written.rsplit('/').next().unwrap_or(written);
    endings
        .map(|(at, _)| written[at + 1..].to_owned())
        .chain(folders.iter().map(move |folder| format!("{folder}/{name}")))
}

fn missing(neighbours: &mut Neighbours, name: &str, candidates: &[PathBuf]) -> String {
    if name.contains(['\t', '\n', '\r']) {
        return text::with_cause(format!("cannot find `{}`", name.escape_debug()), Some(text::BACKSLASH));
    }
    let alike = Vec::from_iter(candidates.iter().flat_map(|candidate| neighbours.like(candidate).to_vec()));
    let wanted = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let same_kind = alike.iter().filter(|other| *other != wanted);
    let message = format!("cannot find `{name}`{}", text::suggestion(wanted, same_kind.map(String::as_str)));
    text::with_cause(message, text::stray_character(name))
}

/// Like `trace`, but a symlink at the very end keeps its own name and folder, which other names are relative to.
fn reach(files: &FileSource, path: &Path, entries: &mut Vec<PathBuf>) -> Option<PathBuf> {
    let kept = trace(path.parent()?, entries, &mut 0)?.join(path.file_name()?);
    let Some(real) = trace(&kept, entries, &mut 0) else { return files.is_unsaved(&kept).then_some(kept) };
    entries.push(real);
    Some(kept)
}

/// Without symlinks, as the paths in a `Lookup` are. Its last name need not exist.
pub fn real(path: &Path) -> PathBuf {
    let traced = |path: &Path| trace(path, &mut Vec::new(), &mut 0);
    let in_real_folder = || Some(traced(path.parent()?)?.join(path.file_name()?));
    traced(path).or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

/// The real path. Notes each symlink, and the first name that is missing.
fn trace(path: &Path, entries: &mut Vec<PathBuf>, symlinks: &mut usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => {
                let entry = real.join(name);
                match fs::symlink_metadata(&entry) {
                    Ok(kind) if !kind.is_symlink() => real = entry,
                    _ => {
                        let target = fs::read_link(&entry).ok().filter(|_| *symlinks < MOST_SYMLINKS);
                        entries.push(entry);
                        *symlinks += 1;
                        real = trace(&real.join(dunce::simplified(&target?)), entries, symlinks)?;
                    }
                }
            }
        }
    }
    Some(real)
}

/// The path with as many of its names as exist in another letter case put right.
fn in_any_case(neighbours: &mut Neighbours, path: &Path) -> Option<PathBuf> {
    if path.exists() || path.components().count() > 256 {
        return None;
    }
    let folder = in_any_case(neighbours, path.parent()?).unwrap_or(path.parent()?.to_owned());
    let name = path.file_name()?;
    Some(folder.join(neighbours.in_any_case(&folder, name).map_or(name, |found| found)))
}

/// A path in a form in which names are equal that differ only in letter case, or in how accents are encoded.
/// macOS reports `é` as a letter and a mark, whichever way it was written.
pub fn folded(path: impl AsRef<Path>) -> String {
    let lower = text::decode_exported(path.as_ref().as_os_str().as_encoded_bytes()).to_lowercase();
    if lower.is_ascii() { lower } else { lower.nfc().collect() }
}

/// Whether one folded path is the other or lies under it.
pub fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator))
}
