//! `hotset export`, which writes the scene as a GLB or as a folder.

use hotset_export::{Exported, Source};
use hotset_platform::terminal;
use hotset_scene::Snapshot;

use super::arguments::{Export, Loading};
use super::headless::{finish_loading, progress_bar, report, start_loading};
use super::{Failure, Opened, Outcome};

pub fn run(arguments: &Export) -> Outcome {
    let opened = Opened::from_arguments(&arguments.files)?;
    let source = load(&opened, &arguments.loading)?;
    let bar = progress_bar(0).with_message("exporting");
    let show_progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let result = hotset_export::export(&source, &arguments.output, &show_progress);
    drop(bar);
    let exported = result.map_err(Failure::Call)?;
    report_on(&exported)?;
    terminal::result(&format!("Wrote {}", exported.path.display()));
    Ok(())
}

/// Loads a scene, and fails if it has an error.
pub(super) fn load(opened: &Opened, loading: &Loading) -> Result<Source, Failure> {
    let loader = start_loading(opened.opening.clone(), loading);
    let snapshot = Snapshot::clone(&finish_loading(&loader));
    report(&snapshot.diagnostics)?;
    Ok(Source { snapshot, names: loader.names(), options: loading.options() })
}

/// Lists the files that were taken from outside the project, and prints the warnings.
pub fn report_on(exported: &Exported) -> Outcome {
    if let Some(text) = exported.describe_outside_files() {
        terminal::remark(&text);
    }
    report(&exported.warnings)
}
