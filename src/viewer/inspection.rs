//! What the user has chosen to look at. Placements are kept by identity, so it survives reloads.

use std::rc::Rc;

use glam::Vec3;

use super::visibility::Visibility;
use crate::render::Show;
use crate::scene::Snapshot;
use crate::scene::layout::Layout;

/// A placement, or one node of its mesh with those below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub id: u64,
    pub node: Option<usize>,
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
pub struct Inspection {
    pub shows_panels: bool,
    pub shows_scene_panel: bool,
    pub shows_statistics: bool,
    pub shows_help: bool,
    pub show: Option<Show>,
    pub grid: bool,
    pub axes: bool,
    pub bounds: bool,
    pub light_markers: bool,
    pub tool: Tool,
    pub measured: Vec<Vec3>,
    pub holds_before: bool,
    /// The share of the width, from the left, that shows the scene before the last save.
    pub wipe: Option<f32>,
    pub clip: Option<Rc<str>>,
    pub selected: Option<Piece>,
    /// Where `selected` is in the present layout.
    pub selected_index: Option<usize>,
    pub visibility: Visibility,
}

impl Inspection {
    pub fn refresh(&mut self, snapshot: &Snapshot) {
        self.selected_index = self.selected.and_then(|selected| snapshot.layout.find(selected.id));
        self.visibility.refresh(snapshot);
    }

    pub fn select(&mut self, placement: Option<usize>, node: Option<usize>, layout: &Layout) {
        self.selected = placement.map(|index| Piece { id: layout.placements[index].id, node });
        self.selected_index = placement;
    }

    pub fn toggle_tool(&mut self, tool: Tool) {
        self.tool = if self.tool == tool { Tool::Select } else { tool };
        self.measured.clear();
    }

    /// Closes the help, or else ends the probe or a measurement. Returns whether there was one.
    pub fn back_out(&mut self) -> bool {
        if std::mem::take(&mut self.shows_help) {
            return true;
        }
        self.measured.clear();
        std::mem::take(&mut self.tool) != Tool::Select
    }

    pub fn toggle_wipe(&mut self) {
        self.wipe = self.wipe.xor(Some(0.5));
    }

    /// Forgets all that belongs to one scene.
    pub fn forget_scene(&mut self) {
        (self.selected, self.selected_index, self.visibility, self.clip, self.wipe) = Default::default();
        self.measured.clear();
    }
}
