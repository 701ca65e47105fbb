//! Lists the widgets that are shown, so that a program can find one by its label. The list comes from egui's
//! accessibility tree.

use egui::accesskit::{Action, Node};
use serde::Serialize;

use super::Panels;
use crate::app::App;
use crate::app::workspace::Switch;

#[derive(Clone, Debug, Serialize)]
pub struct WidgetPlace {
    /// The widget's text, or else its value or hint. It is empty if the widget has none of those.
    pub label: String,
    /// Whether the widget can be clicked, dragged or typed in.
    pub control: bool,
    /// The left, top, right and bottom edges, in pixels.
    pub rect: [f32; 4],
}

/// Returns `None` for a node that only holds others, or that has neither a label nor a use.
fn place_of(node: &Node, scale: f32) -> Option<WidgetPlace> {
    let bounds = node.bounds()?;
    let label = [node.label(), node.value(), node.placeholder()].into_iter().flatten().find(|text| !text.is_empty());
    let label = label.unwrap_or_default().to_owned();
    let control = [Action::Click, Action::Focus].into_iter().any(|action| node.supports_action(action));
    let is_container = matches!(node.role(), egui::Role::GenericContainer | egui::Role::TextRun | egui::Role::Pane);
    let rect = [bounds.x0, bounds.y0, bounds.x1, bounds.y1].map(|side| side as f32 * scale);
    (!is_container && (control || !label.is_empty())).then_some(WidgetPlace { label, control, rect })
}

impl Panels {
    /// Returns the widgets from top to bottom, and then from left to right.
    pub fn widgets(&mut self, app: &mut App) -> Vec<WidgetPlace> {
        if !app.workspace.is_on(Switch::Panels) {
            return Vec::new();
        }
        self.context.enable_accesskit();
        self.process_events(app);
        self.context.disable_accesskit();
        let nodes = self.unpainted.platform_output.accesskit_update.take().map_or(Vec::new(), |tree| tree.nodes);
        let mut widgets: Vec<_> = nodes.iter().filter_map(|(_, node)| place_of(node, app.view.scale)).collect();
        widgets.sort_by(|a, b| a.rect[1].total_cmp(&b.rect[1]).then(a.rect[0].total_cmp(&b.rect[0])));
        widgets
    }
}
