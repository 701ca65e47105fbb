//! The box beside the cursor that says what the shaders wrote there.

use egui::{Align, Align2, Context, Order, Rect, RichText, Ui};
use glam::Vec2;
use hotset_format::diagnostic::Span;
use hotset_format::text::file_name;
use hotset_render::Probe;

use super::floating::has_box_at;
use crate::ui::widgets::text::{format_number, format_numbers};
use crate::ui::widgets::theme::ACCENT;

/// The gap between the cursor and the box.
const CURSOR_GAP: f32 = 16.0;

/// A texel of the target that is shown: its position, counted from the bottom left, and its value.
type Texel = ([usize; 2], [f32; 4]);

/// Shows only the texel under the cursor, while a target fills the picture and the probe is off.
pub fn show_texel(context: &Context, picture: Rect, texel: Texel) {
    grid_beside_cursor(context, picture, |ui| texel_rows(ui, texel));
}

pub fn show(context: &Context, picture: Rect, pixel: Vec2, probe: &Probe, texel: Option<Texel>) {
    grid_beside_cursor(context, picture, |ui| {
        row(ui, "pixel", &format!("{}, {}", pixel.x, pixel.y));
        row(ui, "color", &unrounded(&probe.colour));
        if let Some((_, path)) = &probe.hit.placement {
            row(ui, "placement", path);
        }
        if let Some((point, distance)) = probe.hit.point {
            row(ui, "position", &format_numbers(&point.to_array(), "  "));
            row(ui, "depth", &format_number(distance));
        }
        for (shader, colour) in &probe.passes {
            row(ui, shader, &unrounded(colour));
        }
        if let Some(texel) = texel {
            texel_rows(ui, texel);
        }
        for (call, values) in &probe.values {
            call_row(ui, call, values);
        }
    });
}

fn unrounded(values: &[f32]) -> String {
    values.iter().map(f32::to_string).collect::<Vec<_>>().join("  ")
}

fn row(ui: &mut Ui, label: &str, value: &str) {
    ui.weak(label);
    ui.monospace(value);
    ui.end_row();
}

fn texel_rows(ui: &mut Ui, ([x, y], value): Texel) {
    row(ui, "texel", &format!("{x}, {y}"));
    row(ui, "value", &unrounded(&value));
}

/// Shows the value of one call of `probe` in a shader.
fn call_row(ui: &mut Ui, call: &Span, values: &[f32]) {
    let location = format!("{}:{}", file_name(&call.file), call.line().unwrap_or(1));
    ui.label(RichText::new(location).color(ACCENT));
    ui.monospace(format!("{} = {}", call.source_text(), unrounded(values)));
    ui.end_row();
}

/// Shows rows in a box beside the cursor, if that is over the picture.
fn grid_beside_cursor(context: &Context, picture: Rect, rows: impl FnOnce(&mut Ui)) {
    let Some(cursor) = context.pointer_hover_pos() else { return };
    if !picture.contains(cursor) || has_box_at(context, cursor) {
        return;
    }
    // The box opens towards the middle of the window, so that it fits and never lies under the cursor.
    let from_middle = cursor - context.content_rect().center();
    let pivot = Align2([from_middle.x, from_middle.y].map(|offset| if offset > 0.0 { Align::Max } else { Align::Min }));
    let area = egui::Area::new(egui::Id::unique("probe")).order(Order::Tooltip).interactable(false).fade_in(false);
    area.pivot(pivot).fixed_pos(cursor - pivot.to_sign() * CURSOR_GAP).show(context, |ui| {
        egui::Frame::window(ui.style()).show(ui, |ui| egui::Grid::new("values").min_row_height(14.0).show(ui, rows));
    });
}
