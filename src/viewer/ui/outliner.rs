//! The tree of placements and of the nodes inside them. Only the rows in view are laid out.

use egui::{RichText, Ui};
use rustc_hash::FxHashSet;

use crate::format::limits;
use crate::scene::layout::PlacementId;
use crate::scene::{Piece, PieceIndex, Snapshot};
use crate::viewer::action::{Action, CameraAction};
use crate::viewer::document::Document;

const ROW_HEIGHT: f32 = 18.0;
const INDENT: f32 = 10.0;

#[derive(Clone, Copy)]
struct Row {
    placement: usize,
    node: Option<usize>,
    level: usize,
    can_open: bool,
}

#[derive(Default)]
pub struct Outliner {
    search: String,
    open: FxHashSet<PlacementId>,
    rows: Vec<Row>,
    /// The serial of the GPU scene that `rows` was made for. They are made anew before they are used with another.
    listed: Option<u64>,
    /// The selection that was last brought into view.
    revealed: Option<Piece>,
}

impl Outliner {
    pub fn show(&mut self, ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
        let (serial, snapshot) = (document.live.scene.serial, document.snapshot());
        let layout = &snapshot.layout;
        let search = egui::TextEdit::singleline(&mut self.search).hint_text("Search");
        let mut is_stale = ui.add(search.desired_width(f32::INFINITY)).changed();
        let is_new = std::mem::replace(&mut self.revealed, document.selection) != document.selection;
        let newly_selected = if is_new { document.selected().map(|selected| selected.placement) } else { None };
        if let Some(index) = newly_selected {
            self.open.extend(layout.lineage(index).skip(1).map(|above| layout.placements[above].id));
            is_stale = true;
        }
        if self.listed.replace(serial) != Some(serial) || is_stale {
            self.list(snapshot);
        }

        let (height, step) =
            ((ui.ctx().content_rect().height() * 0.3).max(80.0), ROW_HEIGHT + ui.spacing().item_spacing.y);
        let mut area = egui::ScrollArea::vertical().id_salt("rows").max_height(height).auto_shrink([false, true]);
        if let Some(row) = newly_selected.and_then(|index| self.rows.iter().position(|row| row.placement == index)) {
            area = area.vertical_scroll_offset((row as f32 * step - height / 2.0).max(0.0));
        }
        area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, range| {
            for at in range {
                ui.horizontal(|ui| self.row(ui, document, self.rows[at], actions));
            }
        });
        if !document.visibility.is_untouched() && ui.button("Show everything").clicked() {
            actions.push(Action::ShowEverything);
        }
    }

    fn list(&mut self, snapshot: &Snapshot) {
        let (layout, search) = (&snapshot.layout, self.search.trim().to_lowercase());
        let matches = |name: &str| name.to_lowercase().contains(&search);
        self.rows.clear();
        let mut index = 0;
        while let Some(placement) = layout.placements.get(index) {
            // A model of one node has nothing more to tell.
            let model = snapshot.model_of(index).filter(|model| model.nodes.len() > 1);
            let is_open = !search.is_empty() || self.open.contains(&placement.id);
            let level = if search.is_empty() { placement.level.into() } else { 0 };
            if search.is_empty() || matches(&layout.label(index)) {
                let can_open = search.is_empty() && (model.is_some() || layout.subtree(index).len() > 1);
                self.rows.push(Row { placement: index, node: None, level, can_open });
            }
            if let Some(model) = model.filter(|_| is_open && self.rows.len() < limits::PLACEMENTS as usize) {
                let mesh = &model.mesh;
                let nodes = model.nodes.iter().copied().filter(|&node| matches(&mesh.nodes[node].name));
                let depth = |node| if search.is_empty() { mesh.lineage(node).take(6).count() } else { 0 };
                self.rows.extend(nodes.map(|node| Row {
                    placement: index,
                    node: Some(node),
                    level: level + depth(node),
                    can_open: false,
                }));
            }
            index = if is_open { index + 1 } else { layout.subtree(index).end };
        }
    }

    fn row(&mut self, ui: &mut Ui, document: &Document, row: Row, actions: &mut Vec<Action>) {
        let (snapshot, layout) = (document.snapshot(), &document.snapshot().layout);
        let placement = &layout.placements[row.placement];
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.add_space(INDENT * row.level.min(10) as f32);
        let (_, arrow) = ui.allocate_exact_size(egui::vec2(12.0, ROW_HEIGHT), egui::Sense::click());
        if row.can_open {
            arrow.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Open"));
            let icon =
                arrow.clone().with_new_rect(egui::Rect::from_center_size(arrow.rect.center(), egui::Vec2::splat(12.0)));
            egui::collapsing_header::paint_default_icon(ui, f32::from(self.open.contains(&placement.id)), &icon);
            if arrow.clicked() {
                if !self.open.remove(&placement.id) {
                    self.open.insert(placement.id);
                }
                self.listed = None;
            }
        }
        let piece = snapshot.piece(PieceIndex { placement: row.placement, node: row.node });
        if ui.checkbox(&mut document.visibility.is_ticked(piece), "").on_hover_text("Show it in this window").changed()
        {
            actions.push(Action::ToggleTick(piece));
        }
        let node_name =
            row.node.zip(snapshot.model_of(row.placement)).map(|(node, model)| model.mesh.nodes[node].name.clone());
        let text = RichText::new(node_name.unwrap_or_else(|| layout.label(row.placement)));
        let is_hidden = document.live.scene.hidden(&document.visibility).has(row.placement, row.node);
        let text = if is_hidden || !placement.visible { text.weak() } else { text };
        let response = ui.add(egui::Button::selectable(document.selection == Some(piece), text).truncate());
        if response.clicked() {
            actions.push(Action::Select(Some(piece)));
            self.revealed = Some(piece);
        }
        if response.double_clicked() {
            actions.push(CameraAction::Frame.into());
        }
    }
}
