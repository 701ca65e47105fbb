//! The strip in the corner that opens everything else.

use egui::{Align2, Context, Ui};

use super::{MARGIN, floating};
use crate::format::scene::Mode;
use crate::render::DebugView;
use crate::scene::Snapshot;
use crate::viewer::action::{Action, CameraAction};
use crate::viewer::document::Document;
use crate::viewer::keymap::Keymap;
use crate::viewer::view::View;
use crate::viewer::workspace::{Switch, Tool, Workspace};

/// Its label, its hint, whether it is on, and what it does.
type Button = (&'static str, &'static str, bool, Action);

pub fn show(
    context: &Context,
    document: &Document,
    view: &View,
    workspace: &Workspace,
    keymap: &Keymap,
    actions: &mut Vec<Action>,
) {
    let switch = |label, hint, switch| (label, hint, workspace.is_on(switch), Action::Toggle(switch));
    let tool = |label, hint, tool| (label, hint, workspace.tool == tool, Action::ToggleTool(tool));
    let before_menus = [
        switch("Scene", "Placements, light, passes and views (F2)", Switch::ScenePanel),
        switch("Edit", "Move things, and write the changes to the scene file (T)", Switch::Editing),
    ];
    let compare = "Before and after the last save, side by side (N); or hold B";
    let after_menus = [
        tool("Probe", "What the shader wrote under the cursor (X)", Tool::Probe),
        tool("Measure", "Click two points", Tool::Measure),
        ("Compare", compare, document.wipe.is_some(), Action::ToggleWipe),
        switch("Frame", "Passes, their times and their targets (F4)", Switch::FramePanel),
        switch("Stats", "Frame time, draw calls and memory (F3)", Switch::Statistics),
        switch("Help", "The controls (F1)", Switch::Help),
    ];
    floating(context, "toolbar", Align2::LEFT_TOP, MARGIN, |ui| {
        ui.horizontal(|ui| {
            buttons(ui, before_menus, keymap, actions);
            ui.menu_button("Show", |ui| scrolling(ui, |ui| show_menu(ui, view.debug_view, workspace, keymap, actions)));
            ui.menu_button("Camera", |ui| {
                scrolling(ui, |ui| camera_menu(ui, document.snapshot(), view.rig.camera().mode, keymap, actions))
            });
            buttons(ui, after_menus, keymap, actions);
            if document.wipe.is_some() || document.live.is_pinned {
                let hint = "Keep this \"before\" through further saves (Ctrl+B)";
                buttons(ui, [("Pin before", hint, document.live.is_pinned, Action::TogglePin)], keymap, actions);
            }
        });
    });
}

fn buttons(ui: &mut Ui, buttons: impl IntoIterator<Item = Button>, keymap: &Keymap, actions: &mut Vec<Action>) {
    for (label, hint, is_on, action) in buttons {
        if ui.selectable_label(is_on, label).on_hover_text(keymap.relabel(hint)).clicked() {
            actions.push(action);
        }
    }
}

fn scrolling(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    egui::ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 60.0).show(ui, contents);
}

fn show_menu(ui: &mut Ui, shown: Option<DebugView>, workspace: &Workspace, keymap: &Keymap, actions: &mut Vec<Action>) {
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            for (name, view) in
                [("shaded", None)].into_iter().chain(DebugView::NAMED.map(|(name, view)| (name, Some(view))))
            {
                if ui.radio(shown == view, name).clicked() {
                    actions.push(Action::SetDebugView(view));
                }
            }
        });
        ui.vertical(|ui| {
            for (label, switch) in [
                ("ground grid (G)", Switch::Grid),
                ("axes", Switch::Axes),
                ("bounds", Switch::Bounds),
                ("lights", Switch::LightMarkers),
            ] {
                if ui.checkbox(&mut workspace.is_on(switch), keymap.relabel(label)).changed() {
                    actions.push(Action::Toggle(switch));
                }
            }
        });
    });
}

fn camera_menu(ui: &mut Ui, snapshot: &Snapshot, present: Mode, keymap: &Keymap, actions: &mut Vec<Action>) {
    let mut entries = vec![
        (keymap.relabel("Frame (F)"), CameraAction::Frame),
        ("The scene's camera (Home)".to_owned(), CameraAction::GoTo(None)),
    ];
    entries.extend(snapshot.views().into_iter().map(|(name, camera)| (name, CameraAction::GoTo(Some(camera)))));
    for (label, action) in entries {
        if ui.button(label).clicked() {
            actions.push(action.into());
        }
    }
    ui.separator();
    for mode in [Mode::Fly, Mode::Walk, Mode::Free] {
        if ui.radio(present == mode, format!("{mode:?}")).clicked() {
            actions.push(CameraAction::Set { position: None, look_at: None, fov: None, mode: Some(mode) }.into());
        }
    }
}
