//! The strip in the corner that opens everything else.

use clap::ValueEnum;
use egui::{Align2, Context, Ui};

use super::{MARGIN, floating};
use crate::format::scene::Mode;
use crate::render::Show;
use crate::viewer::app::App;
use crate::viewer::inspection::Tool;

pub fn show(context: &Context, app: &mut App) {
    floating(context, "toolbar", Align2::LEFT_TOP, MARGIN, |ui| {
        ui.horizontal(|ui| {
            ui.toggle_value(&mut app.inspection.shows_scene_panel, "Scene")
                .on_hover_text("Placements, light, passes and views (F2)");
            ui.toggle_value(&mut app.editor.is_on, "Edit")
                .on_hover_text("Move things, and write the changes to the scene file (T)");
            ui.menu_button("Show", |ui| scrolling(ui, |ui| show_menu(ui, app)));
            ui.menu_button("Camera", |ui| scrolling(ui, |ui| camera_menu(ui, app)));
            let tools = [
                (Tool::Probe, "Probe", "What the shader wrote under the cursor (X)"),
                (Tool::Measure, "Measure", "Click two points"),
            ];
            for (tool, label, hint) in tools {
                if ui.selectable_label(app.inspection.tool == tool, label).on_hover_text(hint).clicked() {
                    app.inspection.toggle_tool(tool);
                }
            }
            let compare = ui.selectable_label(app.inspection.wipe.is_some(), "Compare");
            if compare.on_hover_text("Before and after the last save, side by side (N); or hold B").clicked() {
                app.inspection.toggle_wipe();
            }
            ui.toggle_value(&mut app.inspection.shows_statistics, "Stats")
                .on_hover_text("Frame time, draw calls and memory (F3)");
            ui.toggle_value(&mut app.inspection.shows_help, "Help").on_hover_text("The controls (F1)");
        });
    });
}

fn scrolling(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    egui::ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 60.0).show(ui, contents);
}

fn show_menu(ui: &mut Ui, app: &mut App) {
    let inspection = &mut app.inspection;
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            ui.radio_value(&mut inspection.show, None, "shaded");
            for (show, value) in
                Show::value_variants().iter().filter_map(|show| Some((*show, show.to_possible_value()?)))
            {
                ui.radio_value(&mut inspection.show, Some(show), value.get_name());
            }
        });
        ui.vertical(|ui| {
            ui.checkbox(&mut inspection.grid, "ground grid (G)");
            ui.checkbox(&mut inspection.axes, "axes");
            ui.checkbox(&mut inspection.bounds, "bounds");
            ui.checkbox(&mut inspection.light_markers, "lights");
        });
    });
}

fn camera_menu(ui: &mut Ui, app: &mut App) {
    let snapshot = app.stage().snapshot.clone();
    if ui.button("Frame (F)").clicked() {
        app.frame_selection();
    }
    for (name, camera) in
        [("The scene's camera (Home)".to_owned(), snapshot.scene().camera)].into_iter().chain(snapshot.views())
    {
        if ui.button(name).clicked() {
            app.go_to(&camera);
        }
    }
    ui.separator();
    for mode in [Mode::Fly, Mode::Walk, Mode::Free] {
        if ui.radio(app.rig.camera().mode == mode, format!("{mode:?}")).clicked() {
            app.rig.take_over().set_mode(mode);
        }
    }
}
