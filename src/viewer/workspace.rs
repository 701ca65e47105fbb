//! Which panels and tools are on. This stays as it is when another file is opened.

use rustc_hash::FxHashSet;

use super::gizmo::GizmoMode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Switch {
    /// All that is drawn over the scene.
    Panels,
    ScenePanel,
    Statistics,
    /// Passes and targets.
    FramePanel,
    Help,
    Grid,
    Axes,
    Bounds,
    LightMarkers,
    /// Gizmos and fields are shown.
    Editing,
    Snapping,
    /// The whole window shows the scene before the last save.
    Before,
    Fullscreen,
    /// The mouse looks around with no button held.
    Capture,
}

/// What a click or the cursor does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Select,
    Probe,
    Measure,
}

#[derive(Default)]
pub struct Workspace {
    on: FxHashSet<Switch>,
    pub tool: Tool,
    pub gizmo_mode: GizmoMode,
}

impl Workspace {
    pub fn is_on(&self, switch: Switch) -> bool {
        self.on.contains(&switch)
    }

    /// Whether it is on, and the panels that it belongs to are not hidden.
    pub fn shows(&self, switch: Switch) -> bool {
        self.is_on(switch) && self.is_on(Switch::Panels)
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        if on {
            self.on.insert(switch);
        } else {
            self.on.remove(&switch);
        }
    }

    pub fn is_probing(&self) -> bool {
        self.tool == Tool::Probe && self.is_on(Switch::Panels)
    }
}
