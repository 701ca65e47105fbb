//! `hotset new`, which starts a project from the template or from files that exist.

use std::io;
use std::path::{Path, PathBuf};

use hotset_assets::staging::StagedFolder;
use hotset_platform::terminal;

use super::arguments::New;
use super::{Failure, Opened, Outcome, bundled, export};

/// Opening a folder finds its scene if that has one of these paths.
const USUAL_SCENES: [&str; 2] = ["scene.ron", "scenes/scene.ron"];

pub fn run(arguments: &New) -> Outcome {
    let to_open = if arguments.from.is_empty() {
        write_template(&arguments.folder)?;
        arguments.folder.clone()
    } else {
        copy_files(arguments)?
    };
    terminal::result(&format!(
        "Wrote a project. Open it with `hotset {}`, then edit and save its files.",
        to_open.display()
    ));
    Ok(())
}

fn write_template(folder: &Path) -> Outcome {
    let write = || {
        let staged = StagedFolder::new(folder)?;
        for file in bundled::template_files() {
            staged.write(file.path(), file.contents())?;
        }
        staged.commit()
    };
    write().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::Call(format!("{error}, so nothing was written")),
        _ => Failure::Call(format!("cannot write to `{}`: {error}", folder.display())),
    })
}

/// Copies what `--from` names and every file that it needs. Returns the path by which the copy is opened.
fn copy_files(arguments: &New) -> Result<PathBuf, Failure> {
    let folder = &arguments.folder;
    let source = export::load(&Opened::from_arguments(&arguments.from)?, &arguments.loading)?;
    let exported = hotset_export::copy_into(&source, folder, &|_, _| {}).map_err(Failure::Call)?;
    export::report_on(&exported)?;
    let is_usual = USUAL_SCENES.iter().any(|usual| exported.path == folder.join(usual));
    Ok(if is_usual { folder.clone() } else { exported.path })
}
