//! `hotset new`.

use std::path::{Path, PathBuf};

use super::arguments::New;
use super::headless::report;
use super::{Failure, Outcome, bundled};
use hotset_export::folder;
use hotset_platform::terminal;

/// Each with its path in the project.
type Files = Vec<(PathBuf, Vec<u8>)>;

pub fn run(arguments: &New) -> Outcome {
    let folder = &arguments.folder;
    let (files, scene) = if arguments.from.is_empty() { (bundled::template(), None) } else { gather(arguments)? };
    if let Some(taken) = files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Failure::Call(format!("`{}` exists, so nothing was written", taken.display())));
    }
    let written = files.iter().try_for_each(|(name, contents)| bundled::write_new(&folder.join(name), contents));
    written.map_err(|error| Failure::Call(format!("cannot write to `{}`: {error}", folder.display())))?;
    let to_open = scene.map_or(folder.clone(), |scene| folder.join(scene));
    terminal::result(&format!(
        "Wrote a project. Open it with `hotset {}`, then edit and save its files.",
        to_open.display()
    ));
    Ok(())
}

/// A scene for what is opened, and every file that it uses. Also gives the scene's path, unless opening the folder
/// finds it.
fn gather(arguments: &New) -> Result<(Files, Option<PathBuf>), Failure> {
    let unusable = |error| Failure::System(format!("cannot use the temporary folder: {error}"));
    let ((source, _demo), staging) =
        (super::export::load(&arguments.from, &arguments.loading)?, tempfile::tempdir().map_err(unusable)?);
    let gathered = folder::gather(&source, staging.path(), &|_, _| {}).map_err(Failure::Call)?;
    report(&gathered.warnings)?;
    let mut files = Files::new();
    read_all(staging.path(), Path::new(""), &mut files).map_err(unusable)?;
    let is_usual = ["scene.ron", "scenes/scene.ron"].iter().any(|usual| gathered.path == Path::new(usual));
    Ok((files, (!is_usual).then_some(gathered.path)))
}

fn read_all(root: &Path, folder: &Path, files: &mut Files) -> std::io::Result<()> {
    for entry in root.join(folder).read_dir()? {
        let path = folder.join(entry?.file_name());
        if root.join(&path).is_dir() {
            read_all(root, &path, files)?;
        } else {
            files.push((path.clone(), std::fs::read(root.join(path))?));
        }
    }
    Ok(())
}
