//! Where each panel docks and how large the docks are. This is kept from one run to the next.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use hotset_platform::System;

/// In points.
const WIDTHS: std::ops::RangeInclusive<f32> = 150.0..=900.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Panel {
    Outliner,
    Assets,
    Inspector,
    /// The opened scene's own values.
    Scene,
    /// Passes and targets.
    Frame,
    Statistics,
}

impl Panel {
    pub const ALL: [Self; 6] =
        [Self::Outliner, Self::Assets, Self::Inspector, Self::Scene, Self::Frame, Self::Statistics];

    pub fn title(self) -> &'static str {
        ["Outliner", "Assets", "Selection", "Scene", "Frame", "Stats"][self as usize]
    }
}

/// Panels in the same one are tabs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Slot {
    TopLeft,
    BottomLeft,
    TopRight,
    BottomRight,
}

impl Slot {
    /// By side, from the left and from the top.
    pub const ALL: [[Self; 2]; 2] = [[Self::TopLeft, Self::BottomLeft], [Self::TopRight, Self::BottomRight]];

    pub fn title(self) -> &'static str {
        ["top left", "bottom left", "top right", "bottom right"][self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub enum DockAction {
    Move(Panel, Slot),
    Resize { side: usize, width: f32 },
    Split { side: usize, share: f32 },
    Reset,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Docks {
    /// By side.
    widths: [f32; 2],
    /// The share of each side's height that its upper slot has.
    splits: [f32; 2],
    /// Those that the user has moved.
    slots: BTreeMap<Panel, Slot>,
}

impl Default for Docks {
    fn default() -> Self {
        Self { widths: [196.0, 248.0], splits: [0.5, 0.55], slots: BTreeMap::new() }
    }
}

fn file() -> Option<PathBuf> {
    Some(System::HOST.settings_folder(|name| std::env::var_os(name))?.join("panels.ron"))
}

impl Docks {
    /// As they were last left. Where that cannot be read, nothing is lost but some sizes.
    pub fn load() -> Self {
        file().and_then(|file| ron::from_str(&std::fs::read_to_string(file).ok()?).ok()).unwrap_or_default()
    }

    pub fn save(&self) -> Result<(), String> {
        let Some(file) = file() else { return Ok(()) };
        let text = ron::ser::to_string_pretty(self, Default::default()).map_err(|error| error.to_string())?;
        let saved = std::fs::create_dir_all(file.parent().unwrap_or(&file))
            .and_then(|()| hotset_assets::staging::write_file(&file, &[&text, "\n"]));
        saved.map_err(|error| format!("The panels' places cannot be kept in `{}`: {error}", file.display()))
    }

    pub fn slot(&self, panel: Panel) -> Slot {
        self.slots.get(&panel).copied().unwrap_or(match panel {
            Panel::Outliner => Slot::TopLeft,
            Panel::Assets => Slot::BottomLeft,
            Panel::Inspector | Panel::Scene => Slot::TopRight,
            Panel::Frame | Panel::Statistics => Slot::BottomRight,
        })
    }

    // `max` before `min` also mends a NaN from the file.
    pub fn width(&self, side: usize) -> f32 {
        self.widths[side].max(*WIDTHS.start()).min(*WIDTHS.end())
    }

    pub fn split(&self, side: usize) -> f32 {
        Some(self.splits[side]).filter(|share| share.is_finite()).map_or(0.5, |share| share.clamp(0.15, 0.85))
    }

    pub fn apply(&mut self, action: DockAction) {
        match action {
            DockAction::Move(panel, slot) => drop(self.slots.insert(panel, slot)),
            DockAction::Resize { side, width } => self.widths[side] = width.round(),
            DockAction::Split { side, share } => self.splits[side] = (share * 1000.0).round() / 1000.0,
            DockAction::Reset => *self = Self::default(),
        }
    }
}
