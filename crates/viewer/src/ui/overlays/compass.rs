//! The axes in the picture's corner. A click on one looks along it.

use egui::{Align2, Color32, Context, FontId, Rect, Sense, vec2};

use crate::app::action::{Action, CameraAction};
use crate::app::commands::SIDES;
use crate::ui::widgets::theme::{AXES, AXIS_NAMES, TEXT};
use hotset_scene::camera::Camera;

/// In points.
const RADIUS: f32 = 26.0;
const BALL: f32 = 8.0;
const SIDE: f32 = 2.0 * (RADIUS + BALL);

pub fn show(context: &Context, picture: Rect, camera: &Camera, actions: &mut Vec<Action>) {
    let area = egui::Area::new(egui::Id::unique("compass")).order(egui::Order::Middle).fade_in(false).constrain(false);
    area.fixed_pos(picture.right_top() + vec2(-SIDE - 8.0, 8.0)).show(context, |ui| {
        let centre = ui.allocate_space(vec2(SIDE, SIDE)).1.center();
        let mut ends = SIDES.map(|(direction, label, _)| (camera.orientation.inverse() * -direction, direction, label));
        ends.sort_by(|a, b| a.0.z.total_cmp(&b.0.z));
        for (seen, direction, label) in ends {
            let (at, axis) = (centre + vec2(seen.x, -seen.y) * RADIUS, direction.abs().max_position());
            let response = ui.interact(
                Rect::from_center_size(at, egui::Vec2::splat(2.0 * BALL)),
                ui.scope_id().with(label),
                Sense::click(),
            );
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, label));
            let rim = (1.0, if response.hovered() { Color32::WHITE } else { AXES[axis] });
            if direction[axis] < 0.0 {
                ui.painter().line_segment([centre, at], (2.0, AXES[axis]));
                ui.painter().circle(at, BALL, AXES[axis], rim);
                ui.painter().text(at, Align2::CENTER_CENTER, AXIS_NAMES[axis], FontId::monospace(11.0), Color32::BLACK);
            } else {
                ui.painter().circle(at, BALL - 2.0, AXES[axis].gamma_multiply(0.3), rim);
            }
            if response.on_hover_text(label).clicked() {
                // The opposite one is hidden behind it then.
                let is_there = camera.ortho.is_some() && camera.forward().abs_diff_eq(direction, 1e-3);
                actions.push(CameraAction::LookAlong(if is_there { -direction } else { direction }).into());
            }
        }
        let text =
            egui::RichText::new(if camera.ortho.is_some() { "Ortho" } else { "Perspective" }).small().color(TEXT);
        let button = egui::Button::new(text).fill(Color32::from_black_alpha(130)).wrap_mode(egui::TextWrapMode::Extend);
        if ui.add_sized([SIDE, 16.0], button).clicked() {
            actions.push(CameraAction::ToggleOrthographic.into());
        }
    });
}
