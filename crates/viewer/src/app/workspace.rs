//! Which panels and tools are on. This stays as it is when another file is opened.

use rustc_hash::FxHashSet;

use crate::app::docks::{Docks, Panel};
use crate::editing::gizmo::{GizmoMode, SnapSteps};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Switch {
    /// All that is drawn over and beside the scene.
    Panels,
    Panel(Panel),
    /// The outliner and the scene's values together.
    ScenePanels,
    Help,
    Palette,
    Grid,
    Axes,
    Bounds,
    Lights,
    Skeleton,
    Faults,
    /// Gizmos and fields are shown.
    Editing,
    Snapping,
    /// The gizmo goes along the selection's own axes, and not the world's.
    LocalAxes,
    /// The whole window shows the scene before the last save.
    Before,
    Fullscreen,
    /// The mouse looks around with no button held.
    Capture,
}

impl Switch {
    /// Those that come and go with it. The last is in front.
    fn panels(&self) -> &[Panel] {
        match self {
            Self::Panel(panel) => std::slice::from_ref(panel),
            Self::ScenePanels => &[Panel::Outliner, Panel::Scene],
            Self::Editing => &[Panel::Outliner, Panel::Assets, Panel::Scene, Panel::Inspector],
            _ => &[],
        }
    }
}

/// What a click or the cursor does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Select,
    /// A drag draws a box to select with.
    Box,
    Probe,
    Measure,
}

#[derive(Default)]
pub struct Workspace {
    on: FxHashSet<Switch>,
    /// A later one is in front of an earlier one in its slot.
    pub open: Vec<Panel>,
    pub docks: Docks,
    pub tool: Tool,
    pub gizmo_mode: GizmoMode,
    pub snap: SnapSteps,
}

impl Workspace {
    /// A panel is on only while it is in front.
    pub fn is_on(&self, switch: Switch) -> bool {
        let is_in_front = |panel: &Panel| {
            self.open.iter().rfind(|other| self.docks.slot(**other) == self.docks.slot(*panel)) == Some(panel)
        };
        match switch {
            Switch::Panel(_) | Switch::ScenePanels => switch.panels().iter().all(is_in_front),
            _ => self.on.contains(&switch),
        }
    }

    /// Whether it is on, and the panels that it belongs to are not hidden.
    pub fn shows(&self, switch: Switch) -> bool {
        self.is_on(switch) && self.is_on(Switch::Panels)
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        self.open.retain(|panel| !switch.panels().contains(panel));
        if on {
            self.on.insert(switch);
            self.open.extend(switch.panels());
        } else {
            self.on.remove(&switch);
        }
    }

    /// Then bars and panels lie around the picture. Else it has the whole window.
    pub fn is_docked(&self) -> bool {
        self.is_on(Switch::Panels) && (!self.open.is_empty() || self.is_on(Switch::Editing))
    }

    pub fn is_probing(&self) -> bool {
        self.tool == Tool::Probe && self.is_on(Switch::Panels)
    }
}
