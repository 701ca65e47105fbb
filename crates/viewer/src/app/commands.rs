//! Every action that has a name. The menus and the palette both show this list.

use glam::Vec3;

use crate::app::App;
use crate::app::action::{Action, ArrangeAction, CameraAction};
use crate::app::docks::{DockAction, Panel};
use crate::app::workspace::{Switch, Tool};
use crate::document::selection::Choice;
use crate::editing::gizmo::GizmoMode;
use crate::editing::placing::Asset;
use crate::exporting::ExportKind;
use hotset_format::scene::Mode;
use hotset_render::DebugView;

pub const MENUS: [&str; 7] = ["File", "Edit", "Add", "Show", "Camera", "Tools", "Window"];

/// Each direction to look along, with its command and key.
pub const SIDES: [(Vec3, &str, &str); 6] = [
    (Vec3::NEG_X, "From the right", "9"),
    (Vec3::NEG_Y, "From the top", "7"),
    (Vec3::NEG_Z, "From the front", "8"),
    (Vec3::X, "From the left", ""),
    (Vec3::Y, "From below", ""),
    (Vec3::Z, "From behind", ""),
];

pub struct Command {
    pub menu: &'static str,
    pub submenu: Option<&'static str>,
    /// Those of one number stand together.
    pub section: usize,
    pub label: String,
    /// As a US keyboard has them.
    pub keys: &'static str,
    pub action: Action,
    pub is_on: bool,
    pub is_possible: bool,
}

struct List<'a> {
    app: &'a App,
    commands: Vec<Command>,
    menu: &'static str,
    submenu: Option<&'static str>,
    section: usize,
}

impl List<'_> {
    fn section(&mut self, menu: &'static str, submenu: Option<&'static str>) {
        (self.menu, self.submenu, self.section) = (menu, submenu, self.section + 1);
    }

    fn add(&mut self, label: impl Into<String>, keys: &'static str, action: impl Into<Action>) -> &mut Command {
        let Self { menu, submenu, section, .. } = *self;
        let (label, action) = (label.into(), action.into());
        self.commands.push_mut(Command { menu, submenu, section, label, keys, action, is_on: false, is_possible: true })
    }

    fn switch(&mut self, label: &str, keys: &'static str, switch: Switch) {
        self.add(label, keys, Action::Toggle(switch)).is_on = self.app.workspace.is_on(switch);
    }

    fn file_and_edit(&mut self) {
        let App { document, workspace, .. } = self.app;
        self.section("File", None);
        self.add("Save as scene", "", Action::SaveAsScene).is_possible =
            document.snapshot().root.translated_from.is_some();
        self.add("Export as GLB", "", Action::Export(ExportKind::Glb));
        self.add("Export to a folder", "", Action::Export(ExportKind::Folder));
        self.add("Save a screenshot", "F12", Action::Screenshot(None));
        self.add("Reread everything", "R", Action::RereadAll);
        self.section("File", None);
        self.add("Quit", "", Action::Quit);

        let ((can_undo, can_redo), has_selection) =
            (document.editor.can_undo_and_redo(), document.selected().last().is_some());
        self.section("Edit", None);
        self.add("Undo", "Ctrl+Z", Action::Undo).is_possible = can_undo;
        self.add("Redo", "Ctrl+Y", Action::Redo).is_possible = can_redo;
        self.section("Edit", None);
        for (label, keys, action) in [
            ("Duplicate", "Ctrl+D", ArrangeAction::Duplicate),
            ("Delete", "Delete", ArrangeAction::Delete),
            ("Group", "Ctrl+G", ArrangeAction::Group),
            ("Move to the top level", "", ArrangeAction::Reparent(None)),
            ("Drop to the surface", "End", ArrangeAction::DropToSurface),
        ] {
            self.add(label, keys, action).is_possible = has_selection && workspace.is_on(Switch::Editing);
        }
        self.section("Edit", None);
        self.add("Select all", "Ctrl+A", Action::SelectAll);
        self.add("Select none", "Esc", Action::Select(Vec::new(), Choice::Only)).is_possible = has_selection;
        self.section("Edit", None);
        self.add("Hide", "Ctrl+H", Action::HideSelected).is_possible = has_selection;
        let isolate = self.add("Isolate", "Ctrl+I", Action::ToggleIsolation);
        (isolate.is_on, isolate.is_possible) =
            (document.visibility.isolates(), has_selection || document.visibility.isolates());
        self.add("Show everything", "Ctrl+Shift+H", Action::ShowEverything).is_possible =
            !document.visibility.is_untouched();

        self.section("Add", None);
        for asset in Asset::built_in() {
            self.add(asset.name(), "", ArrangeAction::Add(asset, None));
        }
        self.section("Add", None);
        self.add("A view from here", "", Action::AddView);
        self.add("From a file", "", Action::Set(Switch::Panel(Panel::Assets), true));
    }

    fn show_and_camera(&mut self) {
        let (view, camera) = (&self.app.view, self.app.view.rig.camera());
        self.section("Show", None);
        self.add("shaded", "", Action::SetDebugView(None)).is_on = view.debug_view.is_none();
        for (name, shown) in DebugView::named() {
            if shown == DebugView::BaseColor {
                self.section("Show", Some("Material channel"));
            }
            self.add(name, "", Action::SetDebugView(Some(shown))).is_on = view.debug_view == Some(shown);
        }
        self.section("Show", None);
        self.switch("Ground grid", "G", Switch::Grid);
        for switch in [Switch::Axes, Switch::Bounds, Switch::Lights, Switch::Skeleton, Switch::Faults] {
            self.switch(&format!("{switch:?}"), "", switch);
        }

        self.section("Camera", None);
        self.add("Frame", "F", CameraAction::Frame);
        self.add("The scene's camera", "Home", CameraAction::GoTo(None));
        for (name, written) in self.app.document.snapshot().views() {
            self.add(name, "", CameraAction::GoTo(Some(written)));
        }
        self.add("Save as the scene's camera", "", Action::SaveView(None));
        self.section("Camera", None);
        for (direction, label, keys) in SIDES {
            self.add(label, keys, CameraAction::LookAlong(direction));
        }
        self.add("Orthographic", "5", CameraAction::ToggleOrthographic).is_on = camera.ortho.is_some();
        self.section("Camera", None);
        for mode in [Mode::Fly, Mode::Walk, Mode::Free] {
            let action = CameraAction::Set { position: None, look_at: None, fov: None, mode: Some(mode) };
            self.add(format!("{mode:?}"), "", action).is_on = camera.mode == mode;
        }
    }

    fn tools_and_window(&mut self) {
        let App { document, workspace, view, .. } = self.app;
        self.section("Tools", None);
        for (label, keys, tool) in
            [("Select by box", "", Tool::Box), ("Probe", "X", Tool::Probe), ("Measure", "", Tool::Measure)]
        {
            self.add(label, keys, Action::ToggleTool(tool)).is_on = workspace.tool == tool;
        }
        self.section("Tools", None);
        self.switch("Edit mode", "T", Switch::Editing);
        for (mode, keys) in [(GizmoMode::Move, "1"), (GizmoMode::Rotate, "2"), (GizmoMode::Scale, "3")] {
            self.add(format!("{mode:?}"), keys, Action::SetGizmoMode(mode)).is_on = workspace.gizmo_mode == mode;
        }
        self.switch("Local axes", "4", Switch::LocalAxes);
        self.switch("Snap", "", Switch::Snapping);
        self.section("Tools", None);
        self.add("Compare with the last save", "N", Action::ToggleWipe).is_on = document.wipe.is_some();
        self.add("Pin before", "Ctrl+B", Action::TogglePin).is_on = document.live.is_pinned;
        self.add("Pause time", "P", Action::TogglePause).is_on = view.clock.is_paused();
        self.add("Restart time and feedback", "F5", Action::Restart);

        self.section("Window", None);
        for (panel, keys) in Panel::ALL.into_iter().zip(["F2", "", "", "F2", "F4", "F3"]) {
            self.switch(panel.title(), keys, Switch::Panel(panel));
        }
        self.add("Reset the panels' places", "", Action::Dock(DockAction::Reset));
        self.section("Window", None);
        self.add("Hide all panels", "H", Action::Toggle(Switch::Panels));
        self.switch("Fullscreen", "F11", Switch::Fullscreen);
        self.section("Window", None);
        self.switch("Find a command", "Ctrl+P", Switch::Palette);
        self.switch("Help", "F1", Switch::Help);
    }
}

pub fn all(app: &App) -> Vec<Command> {
    let mut list = List { app, commands: Vec::new(), menu: "", submenu: None, section: 0 };
    list.file_and_edit();
    list.show_and_camera();
    list.tools_and_window();
    list.commands
}

impl Command {
    /// Lower is better, and `None` is no match. Each word of the query must be in its menu's name or its own.
    pub fn rank(&self, query: &str) -> Option<usize> {
        let (query, label) = (query.trim().to_lowercase(), self.label.to_lowercase());
        let whole = format!("{} {} {label}", self.menu, self.submenu.unwrap_or_default()).to_lowercase();
        let tests = [
            label == query,
            label.starts_with(&query),
            query.split(' ').all(|start| whole.split([' ', '-']).any(|word| word.starts_with(start))),
            query.split(' ').all(|word| whole.contains(word)),
        ];
        tests.iter().position(|passes| *passes).filter(|_| self.is_possible)
    }
}
