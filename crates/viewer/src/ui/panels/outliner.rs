//! The tree of placements, nodes, lights and views. Only the rows in view are laid out.

use std::rc::Rc;

use egui::{Rect, Response, Sense, Ui, vec2};
use rustc_hash::FxHashSet;

use crate::app::App;
use crate::app::action::{Action, ArrangeAction, CameraAction};
use crate::app::workspace::Switch;
use crate::document::selection::{Choice, Found, Item};
use crate::ui::widgets::controls;
use crate::ui::widgets::icons::Icon;
use crate::ui::widgets::theme::{ACCENT, FAINT, HOVERED, ROW_HEIGHT, SELECTED, TEXT, WARNING};
use crate::ui::{bars, clipped_text, search_field};
use hotset_format::limits;
use hotset_format::text::file_name;
use hotset_scene::Snapshot;
use hotset_scene::layout::{PlacementId, Referent};

/// In points.
const INDENT: f32 = 11.0;
const SIGN: f32 = 16.0;

#[derive(Clone, Copy)]
struct Row {
    found: Found,
    level: u8,
}

/// Stands for the selection while it is dragged.
struct Carried;

#[derive(Default)]
pub struct Outliner {
    search: String,
    open: FxHashSet<PlacementId>,
    rows: Vec<Row>,
    /// The epoch of the GPU scene that `rows` was made for. They are made anew before they are used with another.
    listed: Option<u64>,
    /// The selection that was last seen, and the rows that were then in view.
    seen: Rc<[Item]>,
    in_view: std::ops::Range<usize>,
    renamed: Option<Item>,
}

/// A model of one node has nothing more to tell.
fn has_rows_inside(snapshot: &Snapshot, index: usize) -> bool {
    snapshot.layout.subtree(index).len() > 1
        || snapshot.model_of(index).is_some_and(|model| model.nodes.len() > 1)
        || snapshot.layout.nested(index).is_some_and(|file| !file.scene.lights.is_empty())
}

fn icon_of(found: Found, snapshot: &Snapshot) -> Icon {
    match found {
        Found::Placement(index) => match snapshot.layout.placements[index].referent {
            Some(Referent::Model(_)) => Icon::Mesh,
            Some(Referent::Scene(_)) => Icon::Scene,
            None => Icon::Group,
        },
        Found::Node { .. } => Icon::Node,
        Found::Light { .. } => found.light(snapshot).map_or(Icon::PointLight, Icon::of_light),
        Found::View(_) => Icon::View,
    }
}

/// A sign in a row that can be clicked.
fn sign(ui: &Ui, area: Rect, row: &Response, label: &str, icon: Option<Icon>) -> bool {
    let response = ui.interact(area, row.id.with(area.left() as i32), Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, label));
    icon.into_iter()
        .for_each(|icon| icon.paint(ui.painter(), area.center(), 6.0, if response.hovered() { ACCENT } else { FAINT }));
    response.clicked()
}

/// Whether the selection was let go on it.
fn takes_drop(ui: &Ui, response: &Response) -> bool {
    if response.dnd_hover_payload::<Carried>().is_some() {
        ui.painter().rect_stroke(response.rect, 3.0, (1.0, ACCENT), egui::StrokeKind::Inside);
    }
    response.dnd_release_payload::<Carried>().is_some()
}

impl Outliner {
    pub fn show(&mut self, ui: &mut Ui, app: &App, actions: &mut Vec<Action>) {
        let (document, snapshot) = (&app.document, app.document.snapshot());
        if search_field(ui, &mut self.search, "Search") {
            self.listed = None;
        }
        let is_new = !Rc::ptr_eq(&std::mem::replace(&mut self.seen, document.selection.items.clone()), &self.seen);
        let newly_selected = document.selected().last().filter(|_| is_new);
        if let Some(found) = newly_selected {
            let parent = if let Found::Placement(index) = found {
                snapshot.layout.lineage(index).nth(1)
            } else {
                found.host(snapshot)
            };
            for above in parent.into_iter().flat_map(|parent| snapshot.layout.lineage(parent)) {
                if self.open.insert(snapshot.layout.placements[above].id) {
                    self.listed = None;
                }
            }
        }
        if self.listed.replace(document.live.scene.epoch) != self.listed {
            self.list(snapshot);
        }
        self.heading(ui, app, actions);

        ui.spacing_mut().item_spacing.y = 0.0;
        let mut area = egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
        let revealed = newly_selected.and_then(|found| self.rows.iter().position(|row| row.found == found));
        if let Some(row) = revealed.filter(|row| !self.in_view.contains(row)) {
            area = area.vertical_scroll_offset((row as f32 * ROW_HEIGHT - ui.available_height() / 2.0).max(0.0));
        }
        area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, range| {
            // The last that are laid out may be out of sight.
            self.in_view = range.start..range.start + (ui.clip_rect().height() / ROW_HEIGHT) as usize;
            range.for_each(|at| self.row(ui, at, app, actions));
        });
    }

    /// The opened file, which takes what is dragged out of a group.
    fn heading(&self, ui: &mut Ui, app: &App, actions: &mut Vec<Action>) {
        let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
        let name = file_name(&app.document.snapshot().root.path);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, &name));
        let (text, eye) = area.split_left_right_at_x(area.right() - SIGN - 4.0);
        clipped_text(ui.painter(), text, egui::Align::Min, &name, 13.0, FAINT);
        if !app.document.visibility.is_untouched() && sign(ui, eye, &response, "Show everything", Some(Icon::ClosedEye))
        {
            actions.push(Action::ShowEverything);
        }
        if takes_drop(ui, &response) {
            actions.push(ArrangeAction::Reparent(None).into());
        }
    }

    fn list(&mut self, snapshot: &Snapshot) {
        let (layout, search) = (&snapshot.layout, self.search.trim().to_lowercase());
        let mut rows = std::mem::take(&mut self.rows);
        rows.clear();
        let mut add = |found: Found, level: u8| {
            if search.is_empty() {
                rows.push(Row { found, level });
            } else if found.label(snapshot).to_lowercase().contains(&search) {
                rows.push(Row { found, level: 0 });
            }
        };
        let (mut index, mut room) = (0, limits::PLACEMENTS as usize);
        while let Some(placement) = layout.placements.get(index) {
            add(Found::Placement(index), placement.level);
            if search.is_empty() && !self.open.contains(&placement.id) {
                index = layout.subtree(index).end;
                continue;
            }
            for model in snapshot.model_of(index).into_iter().filter(|model| model.nodes.len() > 1) {
                for &node in model.nodes.iter().take(room) {
                    add(
                        Found::Node { placement: index, node },
                        placement.level + model.mesh.lineage(node).take(6).count() as u8,
                    );
                }
                room = room.saturating_sub(model.nodes.len());
            }
            for number in 0..layout.nested(index).map_or(0, |file| file.scene.lights.len()) {
                add(Found::Light { host: Some(index), number }, placement.level + 1);
            }
            index += 1;
        }
        (0..snapshot.scene().lights.len()).for_each(|number| add(Found::Light { host: None, number }, 0));
        (0..snapshot.scene().views.0.len()).for_each(|index| add(Found::View(index), 0));
        self.rows = rows;
    }

    fn row(&mut self, ui: &mut Ui, at: usize, app: &App, actions: &mut Vec<Action>) {
        let (Row { found, level }, document, snapshot) = (self.rows[at], &app.document, app.document.snapshot());
        let (item, label, is_selected) =
            (found.item(snapshot), found.label(snapshot), document.selected().has(found, snapshot));
        let area = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)).1;
        let response = ui.interact(area, ui.scope_id().with(&item), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TreeItem, true, &label));
        if is_selected || response.contains_pointer() {
            ui.painter().rect_filled(area, 3.0, if is_selected { SELECTED } else { HOVERED });
        }
        let left = area.left() + INDENT * f32::from(level.min(8));
        let cell = |left: f32| Rect::from_min_size(egui::pos2(left, area.top()), vec2(SIGN, ROW_HEIGHT));
        if let Found::Placement(index) = found
            && self.search.is_empty()
            && has_rows_inside(snapshot, index)
        {
            let id = snapshot.layout.placements[index].id;
            let icon = if self.open.contains(&id) { Icon::Unfolded } else { Icon::Folded };
            if sign(ui, cell(left), &response, "Open", Some(icon)) {
                if !self.open.remove(&id) {
                    self.open.insert(id);
                }
                self.listed = None;
                ui.ctx().request_repaint();
            }
        }
        let is_hidden = found.placement().is_some_and(|index| {
            !snapshot.layout.placements[index].visible
                || document.live.scene.hidden(&document.visibility).has(index, found.node())
        });
        let colour = if is_hidden { FAINT.gamma_multiply(0.7) } else { TEXT };
        let tint = if matches!(found, Found::Light { .. }) { WARNING } else { colour.gamma_multiply(0.8) };
        icon_of(found, snapshot).paint(ui.painter(), cell(left + SIGN).center(), 5.5, tint);

        let text = Rect::from_x_y_ranges(left + 2.0 * SIGN + 3.0..=area.right() - SIGN - 4.0, area.y_range());
        if self.renamed.as_ref() == Some(&item) {
            let (name, is_done) = controls::name_field(
                &mut ui.new_child(egui::UiBuilder::new().max_rect(text)),
                &item,
                found.name(snapshot),
                true,
            );
            actions.extend(name.map(|name| ArrangeAction::Rename(item.clone(), name).into()));
            self.renamed.take_if(|_| is_done);
        } else {
            clipped_text(ui.painter(), text, egui::Align::Min, &label, 13.0, colour);
        }
        if let Some(piece) = item.piece() {
            let is_ticked = document.visibility.is_ticked(piece);
            let icon = if is_ticked { response.contains_pointer().then_some(Icon::Eye) } else { Some(Icon::ClosedEye) };
            let label = format!("{} {label}", if is_ticked { "Hide" } else { "Show" });
            actions.extend(
                sign(ui, cell(area.right() - SIGN - 2.0), &response, &label, icon).then_some(Action::ToggleTick(piece)),
            );
        }
        self.respond(ui, at, &response, app, actions);
    }

    fn respond(&mut self, ui: &Ui, at: usize, response: &Response, app: &App, actions: &mut Vec<Action>) {
        let (snapshot, selected, found) = (app.document.snapshot(), app.document.selected(), self.rows[at].found);
        let (item, held) = (found.item(snapshot), ui.input(|input| input.modifiers));
        let can_edit = app.workspace.is_on(Switch::Editing) && found.node().is_none();
        let takes_it = (response.drag_started() || response.secondary_clicked()) && !selected.has(found, snapshot);
        if response.clicked() && held.shift {
            let from = self.rows.iter().position(|row| Some(row.found) == selected.last()).unwrap_or(at);
            let between = self.rows[from.min(at)..=from.max(at)].iter().filter(|row| row.found != found);
            actions.push(Action::Select(
                between.map(|row| row.found.item(snapshot)).chain([item.clone()]).collect(),
                Choice::Add,
            ));
        } else if response.clicked() || takes_it {
            actions.push(Action::Select(vec![item.clone()], if held.command { Choice::Toggle } else { Choice::Only }));
        }
        // egui counts a click elsewhere just before, too.
        if (response.double_clicked() || response.triple_clicked()) && held.is_none() {
            if can_edit {
                self.renamed = Some(item.clone());
            } else {
                actions.push(CameraAction::Frame.into());
            }
        }
        if can_edit {
            response.dnd_set_drag_payload(Carried);
        }
        if let Found::Placement(index) = found
            && !selected.has(found, snapshot)
            && takes_drop(ui, response)
        {
            actions.push(ArrangeAction::Reparent(Some(snapshot.layout.placements[index].id)).into());
        }
        response.context_menu(|ui| {
            if ui.add_enabled(can_edit, egui::Button::new("Rename")).clicked() {
                self.renamed = Some(item);
            }
            bars::menu(ui, "Edit", app, actions);
        });
    }
}
