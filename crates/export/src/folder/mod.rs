//! A scene and just the files that it needs, in a folder that needs nothing outside it.
//!
//! The whole copy is planned in memory before anything is written:
//!
//! 1. `layout` gives each file its path in the copy.
//! 2. `names` makes every name in those files lead to the same file as it did in the project.
//! 3. `flags` writes the textures of `--texture` into the models.

mod flags;
mod layout;
mod names;
mod plan;

use std::fs::File;
use std::io;
use std::path::Path;

use hotset_assets::extras;
use hotset_assets::staging::StagedFolder;
use hotset_format::diagnostic::{Diagnostic, Span};
use plan::{Plan, PlannedFile};

use crate::{Exported, Progress, Source, outside, unwritable};

pub fn write(source: &Source, to: &Path, progress: Progress) -> Result<Exported, String> {
    let mut plan = layout::plan(source)?;
    let mut warnings = names::keep_meanings(&mut plan, source)?;
    flags::bind_textures(&mut plan, source)?;
    warnings.extend(warnings_about_what_is_in_no_file(source));
    write_files(&plan, to, progress)?;
    Ok(Exported {
        path: to.join(plan::within_copy(&plan.scene)),
        warnings,
        outside_files: outside::files_outside(source, source.needed_names().map(|(name, _)| name.file.as_path())),
    })
}

fn warnings_about_what_is_in_no_file(source: &Source) -> Vec<Diagnostic> {
    let opened = Span::whole(&source.snapshot.root.path);
    let mut warnings = Vec::new();
    if !source.options.defines.is_empty() {
        warnings.push(opened.warning("`-D` is in no file, so the copy needs the same flag"));
    }
    if source.snapshot.layout.files.iter().any(|file| file.path.ends_with(extras::FILE_NAME)) {
        warnings
            .push(opened.warning("the placements that `--control` has added are in no file, so the copy lacks them"));
    }
    warnings
}

fn write_files(plan: &Plan, to: &Path, progress: Progress) -> Result<(), String> {
    let staged = StagedFolder::new(to).map_err(|error| unwritable(to, error))?;
    for (done, (path, file)) in plan.files().iter().enumerate() {
        progress(done, plan.files().len());
        let path = plan::within_copy(path);
        write_file(&staged, path, file).map_err(|error| unwritable(&to.join(path), error))?;
    }
    staged.commit().map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => format!("{error}, so nothing was written"),
        _ => unwritable(to, error),
    })
}

/// A copy does not get the original's permissions, so that it can be edited even if the original is read-only.
fn write_file(staged: &StagedFolder, path: &Path, file: &PlannedFile) -> io::Result<()> {
    match &file.content {
        Some(bytes) => staged.write(path, bytes),
        None => io::copy(&mut File::open(&file.original)?, &mut staged.create(path)?).map(drop),
    }
}
