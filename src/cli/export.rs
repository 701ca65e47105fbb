//! `hotset export`.

use std::path::PathBuf;

use super::arguments::{Export, Loading};
use super::headless::{finish_loading, progress_bar, report, start_loading};
use super::{Failure, Outcome};
use hotset_export::{Exported, Source};
use hotset_platform::terminal;
use hotset_scene::Snapshot;

pub fn run(arguments: &Export) -> Outcome {
    let (source, _demo) = load(&arguments.files, &arguments.loading)?;
    let bar = progress_bar(0).with_message("exporting");
    let progress = |done: usize, all: usize| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    };
    let exported = hotset_export::export(&source, &arguments.output, &progress);
    drop(bar);
    let exported = exported.map_err(Failure::Call)?;
    report_on(&exported)?;
    terminal::result(&format!("Wrote {}", exported.path.display()));
    Ok(())
}

/// Prints the warnings, and lists the files that were taken from outside the project.
pub fn report_on(exported: &Exported) -> Outcome {
    if let Some(text) = exported.describe_outside_files() {
        terminal::remark(&text);
    }
    report(&exported.warnings)
}

/// Loads a scene, and fails if it has an error. The demo's files last as long as its folder.
pub fn load(files: &[PathBuf], loading: &Loading) -> Result<(Source, Option<tempfile::TempDir>), Failure> {
    let (opening, demo) = super::open(files)?;
    let loader = start_loading(opening, loading);
    let snapshot = Snapshot::clone(&finish_loading(&loader));
    report(&snapshot.diagnostics)?;
    Ok((Source { snapshot, names: loader.names(), options: loading.options() }, demo))
}
