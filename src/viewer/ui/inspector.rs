//! The panel for the selection.

use egui::{CollapsingHeader, Label, RichText, Ui};
use indicatif::HumanCount;

use super::details::{Details, PREVIEW_POINTS};
use super::fields::{Fields, labelled};
use super::{ACCENT, WARNING, figures};
use crate::assets::opening::file_name;
use crate::format::scene::edit::Change;
use crate::terminal;
use crate::viewer::app::App;
use crate::viewer::control;
use crate::viewer::gizmo::Mode;

pub fn show(ui: &mut Ui, app: &mut App, index: usize, kept: &mut Option<Details>) {
    let stage = app.stage().clone();
    let layout = &stage.snapshot.layout;
    // A drag makes a new stage for every frame, and the facts can wait for its end.
    kept.take_if(|details| details.of.1 != index || (details.of.0 != stage.serial && !app.editor.has_draft()));
    let details = kept.get_or_insert_with(|| Details::new(ui.ctx(), &stage, index));
    let ((file, address), placement) = (layout.source(index), &layout.placements[index]);
    let is_editable = !file.path.ends_with(control::FILE_NAME);

    ui.add(Label::new(RichText::new(layout.path(index)).color(ACCENT).size(15.0)).truncate());
    let line = details.place.line().map_or(String::new(), |line| format!(", line {line}"));
    ui.add(Label::new(RichText::new(file_name(&details.place.file) + &line).weak()).truncate())
        .on_hover_text(terminal::location(&details.place));
    ui.horizontal(|ui| {
        if ui.button("Frame").clicked() {
            app.frame_selection();
        }
        let visibility = &mut app.inspection.visibility;
        if let Some(piece) = app.inspection.selected
            && ui.add(egui::Button::new("Isolate").selected(visibility.is_isolated(piece))).clicked()
        {
            visibility.toggle_isolation(piece, &stage.snapshot);
        }
    });
    ui.separator();

    let spec = &placement.spec;
    let scale =
        if spec.scale == glam::Vec3::splat(spec.scale.x) { vec![spec.scale.x] } else { spec.scale.to_array().into() };
    let transform = [
        ("position", spec.position.to_array().to_vec(), stage.snapshot.bounds.or_unit().radius() / 300.0),
        ("rotation", spec.rotation.to_array().into(), 0.5),
        ("scale", scale, (spec.scale.abs().max_element() / 100.0).max(1e-6)),
    ];
    if app.editor.is_on && is_editable {
        tools(ui, app);
        transform.iter().for_each(|(field, values, step)| {
            Fields { app, file, address: &address }.numbers(ui, field, values, *step)
        });
    } else {
        transform.iter().for_each(|(field, values, _)| fact(ui, field, figures(values, ", ")));
    }
    let widgets = stage.widgets(index);
    if !widgets.is_empty() {
        CollapsingHeader::new("Uniforms").default_open(true).show_unindented(ui, |ui| {
            ui.add_enabled_ui(is_editable, |ui| Fields { app, file, address: &address }.uniforms(ui, &widgets));
        });
    }
    if file.translated_from.is_some()
        && is_editable
        && app.editor.can_undo_and_redo().0
        && ui.button("Save as scene").on_hover_text("Changes are only a preview until then").clicked()
    {
        app.save_as_scene();
    }
    CollapsingHeader::new("Mesh").default_open(true).show_unindented(ui, |ui| mesh(ui, app, details));
}

fn fact(ui: &mut Ui, label: &str, value: String) {
    labelled(ui, label, |ui| ui.add(Label::new(value).truncate()));
}

fn tools(ui: &mut Ui, app: &mut App) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for mode in [Mode::Move, Mode::Rotate, Mode::Scale] {
            ui.selectable_value(&mut app.gizmo.mode, mode, format!("{mode:?}"));
        }
        ui.checkbox(&mut app.gizmo.snaps, "Snap").on_hover_text("Or hold Ctrl");
    });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for (label, change) in [("Duplicate", Change::Duplicate), ("Delete", Change::Remove)] {
            if ui.button(label).clicked() {
                app.change_selected(change);
            }
        }
        let (can_undo, can_redo) = app.editor.can_undo_and_redo();
        for (label, is_possible, redo) in [("Undo", can_undo, false), ("Redo", can_redo, true)] {
            if ui.add_enabled(is_possible, egui::Button::new(label)).clicked() {
                app.undo(redo);
            }
        }
    });
}

fn mesh(ui: &mut Ui, app: &App, details: &Details) {
    let (summary, model) = (&details.summary, app.stage().snapshot.model_of(details.of.1));
    let node = app.inspection.selected.and_then(|selected| model?.mesh.nodes.get(selected.node?));
    model.into_iter().for_each(|model| fact(ui, "model", file_name(&model.path)));
    if let Some(node) = node {
        let triangles: usize = node.primitives.iter().map(|primitive| primitive.geometry.triangles().len()).sum();
        fact(ui, "node", format!("{}, {} triangles", node.name, HumanCount(triangles as u64)));
    }
    if !summary.bounds.is_empty() {
        fact(ui, "size", figures(&summary.bounds.size().to_array(), " x "));
    }
    fact(ui, "triangles", HumanCount(summary.triangles as u64).to_string());
    fact(ui, "vertices", HumanCount(summary.vertices as u64).to_string());
    for fault in summary.faults.describe() {
        ui.label(RichText::new(fault).color(WARNING));
    }
    details.materials.iter().for_each(|material| fact(ui, "material", material.clone()));
    for preview in &details.previews {
        ui.horizontal(|ui| {
            let picture = egui::Image::new(&preview.picture);
            ui.add(picture.clone().fit_to_exact_size(egui::Vec2::splat(PREVIEW_POINTS)).maintain_aspect_ratio(false))
                .on_hover_ui(|ui| {
                    ui.add(picture.fit_to_exact_size(egui::Vec2::splat(192.0)));
                });
            ui.vertical(|ui| {
                ui.add(Label::new(&preview.name).truncate());
                ui.weak(&preview.description);
            });
        });
    }
}
