//! `hotset check`, which loads and compiles files and prints their diagnostics.

use hotset_assets::opening::Opening;
use hotset_format::diagnostic::{self, Diagnostic, Span};
use hotset_format::mesh::shapes;
use hotset_format::text::file_name;
use hotset_platform::terminal;
use hotset_scene::model::Model;

use super::arguments::Check;
use super::headless::{Offscreen, finish_loading, start_loading};
use super::{Failure, Outcome};

pub fn run(arguments: &Check) -> Outcome {
    let openings: Result<Vec<Opening>, String> = arguments.files.iter().map(|file| Opening::choose(file)).collect();
    let openings = openings.map_err(Failure::Call)?;
    let mut offscreen = Offscreen::new()?;
    let usual_size = offscreen.renderer.expected.size;
    let mut diagnostics = Vec::new();
    for opening in openings {
        let snapshot = finish_loading(&start_loading(opening, &arguments.loading));
        diagnostics.extend(snapshot.plan().fits(usual_size, offscreen.renderer.gpu.largest_side).err());
        for model in snapshot.models.iter().flatten().filter(|model| !is_built_in(model)) {
            diagnostics.extend(budget_errors(model, arguments));
        }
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

fn is_built_in(model: &Model) -> bool {
    model.is_placeholder() || file_name(&model.path).starts_with(shapes::PREFIX)
}

/// Returns an error for each budget that the model is past, and for each denied fault that it has.
fn budget_errors(model: &Model, budgets: &Check) -> Vec<Diagnostic> {
    let mut messages = Vec::new();
    if let Some(most) = budgets.max_triangles.filter(|most| model.triangles() > *most) {
        messages.push(format!("{} triangles are more than the budget of {most}", model.triangles()));
    }
    for texture in model.materials.iter().flat_map(|material| material.all_textures()) {
        let [width, height] = texture.image.size();
        if let Some(most) = budgets.max_texture_size.filter(|most| width.max(height) > *most) {
            messages.push(format!("the texture `{}` is {width}x{height}, past the budget of {most}", texture.name));
        }
    }
    if !budgets.deny_faults.is_empty() {
        let denied = model.faults(None).found().filter(|(fault, _)| budgets.deny_faults.contains(fault));
        messages.extend(denied.map(|(fault, count)| format!("the mesh has {}", fault.describe(count))));
    }
    messages.into_iter().map(|message| Span::whole(&model.path).error(message)).collect()
}
