//! Sending a scene out: as one GLB, or as a folder of just the files that it uses.
//!
//! Each is made under another name beside its place, and then renamed, so a failure leaves nothing behind.

pub mod folder;
mod glb;
mod mending;

use std::io::Write;
use std::path::{Path, PathBuf};

use hotset_assets::Found;
use hotset_assets::{Options, paths};
use hotset_format::diagnostic::{self, Diagnostic};
use hotset_format::table::extension;
use hotset_scene::Snapshot;

/// A scene that has loaded.
pub struct Source {
    pub snapshot: Snapshot,
    /// Every name in it that leads to a file.
    pub names: Vec<Found>,
    pub options: Options,
}

/// Is told how many steps are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

pub struct Exported {
    /// What to open.
    pub path: PathBuf,
    /// Of what was left out or changed.
    pub warnings: Vec<Diagnostic>,
}

/// A name that ends in `.glb` is that file, and any other a folder.
pub fn export(source: &Source, to: &Path, progress: Progress) -> Result<Exported, String> {
    let whole = paths::real(&paths::absolute(to).map_err(|error| unwritable(to, error))?);
    if source.names.iter().any(|name| paths::folded(paths::real(&name.found)) == paths::folded(&whole)) {
        return Err(format!("`{}` is one of the scene's own files, so nothing was written", to.display()));
    }
    let mut exported = match &extension(to)[..] {
        "glb" => write_glb(source, to, &whole, progress)?,
        _ if hotset_format::table::FileKind::of(to).is_some() && !whole.is_dir() => {
            return Err(format!("cannot write `{}`: the name must end in .glb, or be a folder's", to.display()));
        }
        _ => write_folder(source, to, &whole, progress)?,
    };
    diagnostic::tidy(&mut exported.warnings);
    Ok(exported)
}

fn unwritable(path: &Path, error: impl std::fmt::Display) -> String {
    format!("cannot write `{}`: {error}", path.display())
}

/// With the permissions that anything else would be made with.
fn hidden(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".hotset-");
    hotset_platform::files::permissions(mode).map(|permissions| builder.permissions(permissions));
    builder
}

fn write_glb(source: &Source, to: &Path, whole: &Path, progress: Progress) -> Result<Exported, String> {
    let mut file =
        hidden(0o666).tempfile_in(whole.parent().unwrap_or(whole)).map_err(|error| unwritable(to, error.kind()))?;
    let (pieces, warnings) = glb::write(&source.snapshot, progress)?;
    pieces.iter().try_for_each(|piece| file.write_all(piece)).map_err(|error| unwritable(to, error.kind()))?;
    file.persist(whole).map_err(|error| unwritable(to, error.error))?;
    Ok(Exported { path: to.to_owned(), warnings })
}

fn write_folder(source: &Source, to: &Path, whole: &Path, progress: Progress) -> Result<Exported, String> {
    if whole.exists() && whole.read_dir().is_ok_and(|mut entries| entries.next().is_some()) || whole.is_file() {
        return Err(format!("`{}` exists and is not an empty folder, so nothing was written", to.display()));
    }
    // Folders above it are made only once there is something to put in them.
    let nearest = whole.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(whole);
    let staging = hidden(0o777).tempdir_in(nearest).map_err(|error| unwritable(to, error.kind()))?;
    let Exported { path, warnings } = folder::gather(source, staging.path(), progress)?;
    let into_place = || {
        if !whole.exists() {
            std::fs::create_dir_all(whole.parent().unwrap_or(whole))?;
            return std::fs::rename(staging.path(), whole);
        }
        // The folder itself stays, since a shell may be in it.
        staging
            .path()
            .read_dir()?
            .flatten()
            .try_for_each(|entry| std::fs::rename(entry.path(), whole.join(entry.file_name())))
    };
    into_place().map_err(|error| unwritable(to, error))?;
    Ok(Exported { path: to.join(path), warnings })
}
