//! Divides the window among the bars, the docks and the picture.

use egui::{Align, DragAndDrop, Layout, Pos2, Rect, Sense, Ui, UiBuilder, pos2, vec2};

use super::widgets::theme::{ACCENT, BAR, FAINT, LINE, PADDING, PANEL, TEXT};
use crate::app::action::Action;
use crate::app::docks::{DockAction, Panel, Slot};
use crate::app::workspace::{Switch, Workspace};

/// In points.
const BAR_HEIGHT: f32 = 28.0;
const TABS_HEIGHT: f32 = 24.0;
const GRIP: f32 = 5.0;
/// Of the window's width, for both docks together.
const MOST_DOCKED: f32 = 0.7;

pub struct Areas {
    pub menu_bar: Rect,
    pub tool_bar: Option<Rect>,
    pub status_bar: Rect,
    /// By side.
    pub docks: [Option<Rect>; 2],
    pub picture: Rect,
}

fn tabs_in(workspace: &Workspace, slot: Slot) -> Vec<Panel> {
    Panel::ALL
        .into_iter()
        .filter(|panel| workspace.open.contains(panel) && workspace.docks.slot(*panel) == slot)
        .collect()
}

impl Areas {
    /// Every edge lies between two pixels.
    pub fn new(window: Rect, workspace: &Workspace, scale: f32) -> Self {
        let whole = |points: f32| (points * scale).round() / scale;
        let (menu_bar, rest) = window.split_top_bottom_at_y(whole(BAR_HEIGHT));
        let (rest, status_bar) = rest.split_top_bottom_at_y(window.bottom() - whole(BAR_HEIGHT));
        let is_used = |side: usize| Slot::ALL[side].iter().any(|&slot| !tabs_in(workspace, slot).is_empty());
        let widths = [0, 1].map(|side| if is_used(side) { workspace.docks.width(side) } else { 0.0 });
        let squeeze = (MOST_DOCKED * window.width() / (widths[0] + widths[1])).min(1.0);
        let (left, rest) = rest.split_left_right_at_x(whole(widths[0] * squeeze));
        let (rest, right) = rest.split_left_right_at_x(window.right() - whole(widths[1] * squeeze));
        let has_tools = workspace.is_on(Switch::Editing);
        let (tools, picture) = rest.split_top_bottom_at_y(rest.top() + if has_tools { whole(BAR_HEIGHT) } else { 0.0 });
        let docks = [left, right].map(|dock| (dock.width() > 0.0).then_some(dock));
        Self { menu_bar, tool_bar: has_tools.then_some(tools), status_bar, docks, picture }
    }
}

/// What is added there never leaves the rectangle, nor makes it grow.
pub fn within(ui: &mut Ui, name: impl std::hash::Hash + std::fmt::Debug, area: Rect, layout: Layout) -> Ui {
    let mut inner = ui.new_child(UiBuilder::new().scope_id(egui::Id::unique(name)).max_rect(area).layout(layout));
    inner.set_clip_rect(area.expand(2.0).intersect(ui.clip_rect()));
    inner
}

pub fn bar(ui: &mut Ui, name: &str, area: Rect) -> Ui {
    ui.painter().rect_filled(area, 0.0, BAR);
    within(ui, name, area.shrink2(vec2(PADDING, 3.0)), Layout::left_to_right(Align::Center))
}

/// Where a line between two areas is dragged to.
fn grip(ui: &mut Ui, label: String, area: Rect) -> Option<Pos2> {
    let response = ui.interact(area, egui::Id::unique(&label), Sense::DRAG);
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Splitter, true, &label));
    if response.hovered() || response.dragged() {
        ui.painter().rect_filled(area.shrink(1.0), 1.0, ACCENT);
    }
    response.interact_pointer_pos().filter(|_| response.dragged() && response.drag_delta() != egui::Vec2::ZERO)
}

/// Draws one side's tabs, and returns the panels that are in front, each with its room.
pub fn dock(
    ui: &mut Ui,
    side: usize,
    area: Rect,
    workspace: &Workspace,
    actions: &mut Vec<Action>,
) -> Vec<(Panel, Ui)> {
    let slots = Slot::ALL[side].map(|slot| tabs_in(workspace, slot));
    let is_split = slots.iter().all(|tabs| !tabs.is_empty());
    let share = if is_split { workspace.docks.split(side) } else { f32::from(!slots[0].is_empty()) };
    let (upper, lower) = area.split_top_bottom_at_y((area.top() + area.height() * share).round());
    let mut shown = Vec::new();
    for (tabs, room) in slots.into_iter().zip([upper, lower]).filter(|(tabs, _)| !tabs.is_empty()) {
        let (heading, body) = room.split_top_bottom_at_y(room.top() + TABS_HEIGHT);
        ui.painter().rect_filled(heading, 0.0, BAR);
        ui.painter().rect_filled(body, 0.0, PANEL);
        ui.painter().hline(room.x_range(), room.top() + 0.5, (1.0, LINE));
        let mut heading =
            within(ui, ("tabs", tabs[0]), heading.shrink2(vec2(2.0, 0.0)), Layout::left_to_right(Align::Max));
        heading.spacing_mut().item_spacing.x = 0.0;
        for panel in tabs {
            let is_in_front = workspace.is_on(Switch::Panel(panel));
            tab(&mut heading, panel, is_in_front, actions);
            shown.extend(
                is_in_front.then(|| (panel, within(ui, panel, body.shrink(PADDING), Layout::top_down(Align::Min)))),
            );
        }
    }

    let (name, edge) = [("left", area.right() - GRIP), ("right", area.left())][side];
    ui.painter().vline([area.right() - 0.5, area.left() + 0.5][side], area.y_range(), (1.0, LINE));
    if let Some(to) =
        grip(ui, format!("Width of the {name} dock"), Rect::from_x_y_ranges(edge..=edge + GRIP, area.y_range()))
    {
        let width = [to.x - area.left(), area.right() - to.x][side] + GRIP / 2.0;
        actions.push(Action::Dock(DockAction::Resize { side, width }));
    }
    let between = Rect::from_x_y_ranges(area.x_range(), lower.top() - GRIP + 1.0..=lower.top() + 1.0);
    if let Some(to) = is_split.then(|| grip(ui, format!("Split of the {name} dock"), between)).flatten() {
        actions.push(Action::Dock(DockAction::Split { side, share: (to.y - area.top()) / area.height() }));
    }
    shown
}

fn tab(ui: &mut Ui, panel: Panel, is_in_front: bool, actions: &mut Vec<Action>) {
    const CROSS: f32 = 16.0;
    let colour = if is_in_front { TEXT } else { FAINT };
    let title = ui.painter().layout_no_wrap(panel.title().to_owned(), egui::FontId::proportional(13.0), colour);
    let size = vec2(title.size().x + 2.0 * PADDING + CROSS, TABS_HEIGHT - 2.0);
    let (area, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Tab, true, panel.title()));
    if is_in_front {
        ui.painter().rect_filled(area, egui::CornerRadius { nw: 4, ne: 4, sw: 0, se: 0 }, PANEL);
    }
    ui.painter().galley(pos2(area.left() + PADDING + 2.0, area.center().y - title.size().y / 2.0), title, colour);
    response.dnd_set_drag_payload(panel);
    if response.clicked() {
        actions.push(Action::Set(Switch::Panel(panel), true));
    }
    response.context_menu(|ui| {
        for slot in
            Slot::ALL.into_iter().flatten().filter(|slot| ui.button(format!("Move to the {}", slot.title())).clicked())
        {
            actions.extend(moved(panel, slot));
        }
    });

    let cross = ui.interact(area.with_min_x(area.right() - CROSS), response.id.with("close"), Sense::click());
    cross.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Close {}", panel.title())));
    if is_in_front || ui.rect_contains_pointer(area) {
        let (font, colour) = (egui::FontId::proportional(13.0), if cross.hovered() { ACCENT } else { FAINT });
        ui.painter().text(cross.rect.center() - vec2(2.0, 0.0), egui::Align2::CENTER_CENTER, "\u{d7}", font, colour);
    }
    if cross.clicked() {
        actions.push(Action::Set(Switch::Panel(panel), false));
    }
}

fn moved(panel: Panel, slot: Slot) -> [Action; 2] {
    [Action::Dock(DockAction::Move(panel, slot)), Action::Set(Switch::Panel(panel), true)]
}

/// A tab that is dragged goes to the quarter of the window that it is let go in.
pub fn drop_tab(ui: &Ui, workspace: &Workspace, actions: &mut Vec<Action>) {
    let (context, window) = (ui.ctx(), ui.ctx().content_rect().shrink2(vec2(0.0, BAR_HEIGHT)));
    let Some((panel, cursor)) = DragAndDrop::payload::<Panel>(context).zip(context.pointer_latest_pos()) else {
        return;
    };
    let [side, row] = [cursor.x > window.center().x, cursor.y > window.center().y].map(usize::from);
    let size = vec2(workspace.docks.width(side), window.height() / 2.0);
    let corner = pos2([window.left(), window.right() - size.x][side], window.top() + size.y * row as f32);
    let painter = context.layer_painter(egui::LayerId::new(egui::Order::Tooltip, egui::Id::unique("slot")));
    painter.rect(
        Rect::from_min_size(corner, size),
        3.0,
        ACCENT.gamma_multiply(0.15),
        (1.5, ACCENT),
        egui::StrokeKind::Inside,
    );
    if context.input(|input| input.pointer.any_released()) && context.content_rect().contains(cursor) {
        actions.extend(moved(*panel, Slot::ALL[side][row]));
    }
}
