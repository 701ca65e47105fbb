//! The menus, and the tools for editing.

use egui::{Button, DragValue, RichText, Ui};

use crate::app::App;
use crate::app::action::{Action, ArrangeAction};
use crate::app::commands::{self, Command, MENUS};
use crate::app::workspace::{Switch, Tool};
use crate::editing::gizmo::{GizmoMode, SnapSteps};
use crate::input::keymap::Keymap;
use hotset_format::scene::literal;

/// Buttons in a row, with no frame until the cursor is on them.
struct Bar<'a> {
    app: &'a App,
    actions: &'a mut Vec<Action>,
}

impl Bar<'_> {
    fn toggle(&mut self, ui: &mut Ui, label: &str, hint: &str, is_on: bool, action: Action) {
        if ui.selectable_label(is_on, label).on_hover_text(self.app.keymap.relabel(hint)).clicked() {
            self.actions.push(action);
        }
    }

    fn switch(&mut self, ui: &mut Ui, label: &str, hint: &str, switch: Switch) {
        self.toggle(ui, label, hint, self.app.workspace.is_on(switch), Action::Toggle(switch));
    }

    fn button(&mut self, ui: &mut Ui, label: &str, hint: &str, is_possible: bool, action: Action) {
        ui.add_enabled_ui(is_possible, |ui| self.toggle(ui, label, hint, false, action));
    }
}

fn flatten(ui: &mut Ui) {
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
}

pub fn menu_bar(ui: &mut Ui, app: &App, actions: &mut Vec<Action>) {
    flatten(ui);
    for menu in MENUS {
        ui.menu_button(menu, |ui| {
            let height = ui.ctx().content_rect().height() - 60.0;
            egui::ScrollArea::vertical()
                .max_height(height)
                .min_scrolled_height(height)
                .show(ui, |ui| self::menu(ui, menu, app, actions));
        });
    }
    ui.separator();
    let (mut bar, (can_undo, can_redo)) = (Bar { app, actions }, app.document.editor.can_undo_and_redo());
    bar.switch(ui, "Edit mode", "Lay the scene out, and write the changes to its file (T)", Switch::Editing);
    if can_undo || can_redo || app.workspace.is_docked() {
        bar.button(ui, "Undo", "Ctrl+Z", can_undo, Action::Undo);
        bar.button(ui, "Redo", "Ctrl+Y", can_redo, Action::Redo);
    }
    if app.document.wipe.is_some() || app.document.live.is_pinned {
        let hint = "Keep this \"before\" through further saves (Ctrl+B)";
        bar.toggle(ui, "Pin before", hint, app.document.live.is_pinned, Action::TogglePin);
    }
    if let tool @ (Tool::Probe | Tool::Measure) = app.workspace.tool {
        bar.toggle(ui, &format!("{tool:?}"), "Click, or press Esc, to end it", true, Action::ToggleTool(tool));
    }
}

/// What is in one of the `MENUS`.
pub fn menu(ui: &mut Ui, name: &str, app: &App, actions: &mut Vec<Action>) {
    let mut commands = commands::all(app);
    commands.retain(|command| command.menu == name);
    ui.set_min_width(190.0);
    for (index, section) in commands.chunk_by(|a, b| a.section == b.section).enumerate() {
        let mut entries = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let clicked = section
                .iter()
                .filter(|command| entry(ui, command, &command.label, command.is_on, &app.keymap).clicked());
            actions.extend(clicked.map(|command| command.action.clone()));
        };
        match section[0].submenu {
            Some(title) => drop(ui.menu_button(title, entries)),
            None if index == 0 => entries(ui),
            None => {
                ui.separator();
                entries(ui);
            }
        }
    }
}

pub fn entry(ui: &mut Ui, command: &Command, label: &str, is_lit: bool, keymap: &Keymap) -> egui::Response {
    let keys = RichText::new(keymap.relabel(command.keys)).small();
    let button = Button::selectable(is_lit, label).shortcut_text(keys).wrap_mode(egui::TextWrapMode::Extend);
    let response = ui.add_enabled(command.is_possible, button);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, command.is_possible, label));
    response
}

pub fn tool_bar(ui: &mut Ui, app: &App, actions: &mut Vec<Action>) {
    let (workspace, frame) = (&app.workspace, ui.visuals().widgets.inactive.weak_bg_fill);
    let mut bar = Bar { app, actions };
    flatten(ui);
    for (mode, key) in [(GizmoMode::Move, "1"), (GizmoMode::Rotate, "2"), (GizmoMode::Scale, "3")] {
        bar.toggle(ui, &format!("{mode:?}"), key, workspace.gizmo_mode == mode, Action::SetGizmoMode(mode));
    }
    bar.switch(ui, "Local", "Along the selection's own axes, and not the world's (4)", Switch::LocalAxes);
    ui.separator();
    bar.switch(ui, "Snap", "Or hold Ctrl in a drag", Switch::Snapping);
    ui.scope(|ui| {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = frame;
        let SnapSteps { mut distance, mut degrees } = workspace.snap;
        let mut field = |value: &mut f32, most: f32, unit: &str, hint: &str| {
            let (old, field) =
                (*value, DragValue::new(value).range(1e-4..=most).suffix(unit).update_while_editing(false));
            let field = field.speed(old / 50.0).custom_formatter(|value, _| literal::numbers(&[value as f32]));
            ui.add(field).on_hover_text(hint).dragged()
        };
        let is_dragged = field(&mut distance, 1e6, "", "The step of a move")
            | field(&mut degrees, 180.0, "\u{b0}", "The step of a turn");
        let short = |value: f32, old: f32| {
            if is_dragged && value != old { literal::rounded(value, value / 10.0) } else { value }
        };
        let steps = SnapSteps {
            distance: short(distance, workspace.snap.distance),
            degrees: short(degrees, workspace.snap.degrees),
        };
        bar.actions.extend((steps != workspace.snap).then_some(Action::SetSnapSteps(steps)));
    });
    bar.switch(ui, "Grid", "On the ground (G)", Switch::Grid);
    ui.separator();
    bar.toggle(
        ui,
        "Box",
        "A drag selects, as it does with Shift",
        workspace.tool == Tool::Box,
        Action::ToggleTool(Tool::Box),
    );
    ui.separator();
    let has_selection = app.document.selected().last().is_some();
    for (label, hint, action) in [
        ("Duplicate", "Ctrl+D", ArrangeAction::Duplicate),
        ("Group", "Ctrl+G", ArrangeAction::Group),
        ("Drop", "To the surface below (End)", ArrangeAction::DropToSurface),
        ("Delete", "Delete", ArrangeAction::Delete),
    ] {
        bar.button(ui, label, hint, has_selection, action.into());
    }
}
