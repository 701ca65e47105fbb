//! What the panels show and where, as a screen reader would be told, so that a program can find a widget by its label.

use egui::accesskit::{Action, Node};
use serde::Serialize;

use super::Panels;
use crate::app::App;
use crate::app::workspace::Switch;

#[derive(Clone, Debug, Serialize)]
pub struct WidgetPlace {
    /// Its text, or else its value or hint; empty if it has none.
    pub label: String,
    /// It can be clicked, dragged or typed in.
    pub control: bool,
    /// Left, top, right and bottom, in pixels.
    pub rect: [f32; 4],
}

fn place(node: &Node, scale: f32) -> Option<WidgetPlace> {
    let bounds = node.bounds()?;
    let label = [node.label(), node.value(), node.placeholder()].into_iter().flatten().find(|text| !text.is_empty());
    let label = label.unwrap_or_default().to_owned();
    let control = [Action::Click, Action::Focus].into_iter().any(|action| node.supports_action(action));
    let is_container = matches!(node.role(), egui::Role::GenericContainer | egui::Role::TextRun | egui::Role::Pane);
    let rect = [bounds.x0, bounds.y0, bounds.x1, bounds.y1].map(|side| side as f32 * scale);
    (!is_container && (control || !label.is_empty())).then_some(WidgetPlace { label, control, rect })
}

impl Panels {
    /// From top to bottom.
    pub fn widgets(&mut self, app: &mut App) -> Vec<WidgetPlace> {
        if !app.workspace.is_on(Switch::Panels) {
            return Vec::new();
        }
        self.context.enable_accesskit();
        self.take_in_events(app);
        self.context.disable_accesskit();
        let nodes = self.unpainted.platform_output.accesskit_update.take().map_or(Vec::new(), |tree| tree.nodes);
        let mut widgets: Vec<_> = nodes.iter().filter_map(|(_, node)| place(node, app.view.scale)).collect();
        widgets.sort_by(|a, b| a.rect[1].total_cmp(&b.rect[1]).then(a.rect[0].total_cmp(&b.rect[0])));
        widgets
    }
}
