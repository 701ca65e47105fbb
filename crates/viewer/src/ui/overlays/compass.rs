//! The axes in the picture's corner. A click on one looks along it.

use egui::{Align2, Color32, Context, FontId, Pos2, Rect, Sense, Ui, vec2};
use glam::Vec3;
use hotset_scene::camera::Camera;

use crate::app::action::{Action, CameraAction};
use crate::app::commands::AXIS_VIEWS;
use crate::ui::widgets::theme::{AXES, AXIS_NAMES, SMALL_FONT_SIZE, TEXT};

const AXIS_LENGTH: f32 = 26.0;
const BALL_RADIUS: f32 = 8.0;
const WIDTH: f32 = 2.0 * (AXIS_LENGTH + BALL_RADIUS);
const MARGIN: f32 = 8.0;

/// One of the six ends of the axes.
struct AxisEnd {
    /// The direction from the compass's centre to the end, in view space.
    in_view: Vec3,
    /// The direction in which a camera at this end looks, in world space.
    look_direction: Vec3,
    label: &'static str,
}

pub fn show(context: &Context, picture: Rect, camera: &Camera, actions: &mut Vec<Action>) {
    let area = egui::Area::new(egui::Id::unique("compass")).order(egui::Order::Middle).fade_in(false).constrain(false);
    area.fixed_pos(picture.right_top() + vec2(-WIDTH - MARGIN, MARGIN)).show(context, |ui| {
        let (_, square) = ui.allocate_space(vec2(WIDTH, WIDTH));
        let mut ends = AXIS_VIEWS.map(|(look_direction, label, _)| AxisEnd {
            in_view: camera.orientation.inverse() * -look_direction,
            look_direction,
            label,
        });
        // The nearest end is drawn last.
        ends.sort_by(|first, second| first.in_view.z.total_cmp(&second.in_view.z));
        for end in ends {
            if end.show(ui, square.center()).clicked() {
                // While the camera looks along an axis, the opposite end is hidden, so a second click goes there.
                let is_there = camera.ortho.is_some() && camera.forward().abs_diff_eq(end.look_direction, 1e-3);
                let direction = if is_there { -end.look_direction } else { end.look_direction };
                actions.push(CameraAction::LookAlong(direction).into());
            }
        }

        let projection = if camera.ortho.is_some() { "Ortho" } else { "Perspective" };
        let button = egui::Button::new(egui::RichText::new(projection).small().color(TEXT))
            .fill(Color32::from_black_alpha(130))
            .wrap_mode(egui::TextWrapMode::Extend);
        let hint = "Switch between a perspective and an orthographic view (5)";
        if ui.add_sized([WIDTH, 16.0], button).on_hover_text(hint).clicked() {
            actions.push(CameraAction::ToggleOrthographic.into());
        }
    });
}

impl AxisEnd {
    fn show(&self, ui: &Ui, centre: Pos2) -> egui::Response {
        let position = centre + vec2(self.in_view.x, -self.in_view.y) * AXIS_LENGTH;
        let area = Rect::from_center_size(position, egui::Vec2::splat(2.0 * BALL_RADIUS));
        let response = ui.interact(area, ui.scope_id().with(self.label), Sense::click());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, self.label));

        let axis = self.look_direction.abs().max_position();
        let is_positive_end = self.look_direction[axis] < 0.0;
        let rim = (1.0, if response.hovered() { Color32::WHITE } else { AXES[axis] });
        let painter = ui.painter();
        if is_positive_end {
            painter.line_segment([centre, position], (2.0, AXES[axis]));
            painter.circle(position, BALL_RADIUS, AXES[axis], rim);
            let font = FontId::monospace(SMALL_FONT_SIZE);
            painter.text(position, Align2::CENTER_CENTER, AXIS_NAMES[axis], font, Color32::BLACK);
        } else {
            painter.circle(position, BALL_RADIUS - 2.0, AXES[axis].gamma_multiply(0.3), rim);
        }
        response.on_hover_text(self.label)
    }
}
