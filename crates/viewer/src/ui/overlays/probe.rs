//! The box beside the cursor that says what the shaders wrote there.

use egui::{Context, Order, Rect, RichText};
use glam::Vec2;

use crate::ui::widgets::theme::ACCENT;
use crate::ui::{figure, figures};
use hotset_format::diagnostic::Span;
use hotset_format::text::file_name;
use hotset_render::Probe;

/// Where it is in the target that is shown, from the bottom left, and its value.
type Texel = ([usize; 2], [f32; 4]);

fn exact(values: &[f32]) -> String {
    values.iter().map(f32::to_string).collect::<Vec<_>>().join("  ")
}

fn texel_rows(([x, y], value): Texel) -> [(String, String); 2] {
    [("texel".to_owned(), format!("{x}, {y}")), ("value".to_owned(), exact(&value))]
}

pub fn show_texel(context: &Context, picture: Rect, texel: Texel) {
    beside_cursor(context, picture, texel_rows(texel).into(), &[]);
}

pub fn show(context: &Context, picture: Rect, pixel: Vec2, probe: &Probe, texel: Option<Texel>) {
    let mut rows =
        vec![("pixel".to_owned(), format!("{}, {}", pixel.x, pixel.y)), ("color".to_owned(), exact(&probe.colour))];
    rows.extend(probe.hit.placement.iter().map(|(_, path)| ("placement".to_owned(), path.clone())));
    if let Some((point, distance)) = probe.hit.point {
        rows.extend([
            ("position".to_owned(), figures(&point.to_array(), "  ")),
            ("depth".to_owned(), figure(distance)),
        ]);
    }
    rows.extend(probe.passes.iter().map(|(shader, colour)| (shader.clone(), exact(colour))));
    rows.extend(texel.into_iter().flat_map(texel_rows));
    beside_cursor(context, picture, rows, &probe.values);
}

fn beside_cursor(context: &Context, picture: Rect, rows: Vec<(String, String)>, calls: &[(Span, Vec<f32>)]) {
    let Some(cursor) =
        context.pointer_hover_pos().filter(|at| picture.contains(*at) && !crate::ui::floats_at(context, *at))
    else {
        return;
    };
    // It opens towards the middle of the window, so that it never lies under the cursor.
    let away = cursor - context.content_rect().center();
    let side = |offset: f32| if offset > 0.0 { egui::Align::Max } else { egui::Align::Min };
    let pivot = egui::Align2([side(away.x), side(away.y)]);
    let area = egui::Area::new(egui::Id::unique("probe")).order(Order::Tooltip).interactable(false).fade_in(false);
    area.pivot(pivot).fixed_pos(cursor - pivot.to_sign() * 16.0).show(context, |ui| {
        egui::Frame::window(ui.style()).show(ui, |ui| {
            egui::Grid::new("values").min_row_height(14.0).show(ui, |ui| {
                for (label, value) in rows {
                    ui.weak(label);
                    ui.monospace(value);
                    ui.end_row();
                }
                for (span, values) in calls {
                    ui.label(
                        RichText::new(format!("{}:{}", file_name(&span.file), span.line().unwrap_or(1))).color(ACCENT),
                    );
                    ui.monospace(format!("{} = {}", span.source_text(), exact(values)));
                    ui.end_row();
                }
            });
        });
    });
}
