//! What the user has chosen to look at. Placements are kept by identity, so it survives reloads.

use std::rc::Rc;

use glam::Vec3;
use rustc_hash::FxHashSet;

use crate::render::Show;
use crate::scene::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Selected {
    pub id: u64,
    /// Of the placement's mesh.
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
    pub selected: Option<Selected>,
    pub hidden_ids: FxHashSet<u64>,
    pub isolated: Option<u64>,
    /// Where `selected` is in the present layout.
    pub selected_index: Option<usize>,
    /// By placement of the present layout.
    pub hidden: Rc<[bool]>,
}

impl Inspection {
    /// Comes after a change of the layout, the selection or what is hidden.
    pub fn refresh(&mut self, layout: &Layout) {
        self.selected_index = self.selected.and_then(|selected| layout.find(selected.id));
        self.hidden = self.hidden_in(layout);
    }

    pub fn select(&mut self, placement: Option<usize>, node: Option<usize>, layout: &Layout) {
        self.selected = placement.map(|index| Selected { id: layout.placements[index].id, node });
        self.selected_index = placement;
    }

    pub fn hidden_in(&self, layout: &Layout) -> Rc<[bool]> {
        let shown = self.isolated.and_then(|id| layout.find(id)).map(|index| layout.subtree(index));
        if shown.is_none() && self.hidden_ids.is_empty() {
            return Rc::default();
        }
        let mut by_choice: Vec<bool> = Vec::with_capacity(layout.placements.len());
        for placement in &layout.placements {
            by_choice.push(
                self.hidden_ids.contains(&placement.id)
                    || placement.parent.is_some_and(|parent| by_choice[parent as usize]),
            );
        }
        by_choice
            .into_iter()
            .enumerate()
            .map(|(index, hidden)| hidden || shown.as_ref().is_some_and(|shown| !shown.contains(&index)))
            .collect()
    }

    pub fn toggle_tool(&mut self, tool: Tool) {
        self.tool = if self.tool == tool { Tool::Select } else { tool };
        self.measured.clear();
    }

    pub fn toggle_wipe(&mut self) {
        self.wipe = self.wipe.xor(Some(0.5));
    }

    /// Forgets all that belongs to one scene.
    pub fn forget_scene(&mut self) {
        (self.selected, self.selected_index, self.isolated, self.clip, self.wipe, self.hidden) = Default::default();
        self.hidden_ids.clear();
        self.measured.clear();
    }
}
