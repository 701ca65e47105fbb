//! `hotset check`.

use super::arguments::Check;
use super::headless::{Offscreen, finish_loading, start_loading};
use super::{Failure, Outcome};
use crate::assets::opening::Opening;
use crate::format::diagnostic;
use crate::terminal;

/// Targets are checked against the limits for a picture of this size.
const USUAL_SIZE: [usize; 2] = [1280, 720];

pub fn run(arguments: &Check) -> Outcome {
    let openings = arguments
        .files
        .iter()
        .map(|file| Opening::choose(file))
        .collect::<Result<Vec<_>, _>>()
        .map_err(Failure::Call)?;
    let mut offscreen = Offscreen::new()?;
    let mut diagnostics = Vec::new();
    for opening in openings {
        let snapshot = finish_loading(&start_loading(opening, &arguments.loading));
        diagnostics.extend(snapshot.plan().fits(USUAL_SIZE, offscreen.renderer.gpu.largest_side).err());
        diagnostics.extend(offscreen.renderer.prepare(snapshot, None, None).snapshot.diagnostics);
    }
    diagnostic::tidy(&mut diagnostics);
    for diagnostic in &diagnostics {
        if arguments.json {
            terminal::json_line(&terminal::diagnostic_json(diagnostic))
        } else {
            terminal::diagnostic(diagnostic)
        }
    }
    if diagnostics.iter().any(|diagnostic| diagnostic.is_error() || arguments.deny_warnings) {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}
