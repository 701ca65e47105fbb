//! The boxes that float over the picture.

use egui::{Align2, Area, Context, Frame, Id, Order, Pos2, Rect, Ui};

/// Shows a box that is pinned to a corner or an edge of `room`, and returns the area that it takes.
pub fn floating_box(context: &Context, name: &str, room: Rect, anchor: Align2, contents: impl FnOnce(&mut Ui)) -> Rect {
    let id = Id::unique(name);
    let earlier_size = context.memory(|memory| memory.area_rect(id)).map(|rect| rect.size());
    let area = Area::new(id).pivot(anchor).fixed_pos(anchor.pos_in_rect(&room)).order(Order::Middle).fade_in(false);
    let shown = area.show(context, |ui| Frame::window(ui.style()).inner_margin(4).show(ui, contents)).response.rect;
    // egui places a box by the size that it had before, so a box that has changed size needs another frame.
    if earlier_size.is_some_and(|size| (size - shown.size()).length() > 0.5) {
        context.request_repaint();
    }
    shown
}

/// Returns whether a floating box or an open menu lies at a point.
pub fn has_box_at(context: &Context, point: Pos2) -> bool {
    context.layer_id_at(point).is_some_and(|layer| matches!(layer.order, Order::Middle | Order::Foreground))
}
