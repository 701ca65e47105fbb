//! Text that is cut to fit, and numbers that are rounded for reading.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Align2, Color32, FontId, Painter, Rect};
use hotset_format::scene::literal;

/// Paints one line of text, centred vertically in `area` and cut short if it is too wide.
pub fn clipped_text(painter: &Painter, area: Rect, align: Align, text: &str, size: f32, colour: Color32) {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), FontId::proportional(size), colour);
    job.wrap = TextWrapping::truncate_at_width(area.width().max(1.0));
    let galley = painter.layout_job(job);
    let placed = Align2([align, Align::Center]).align_size_within_rect(galley.size(), area);
    painter.galley(placed.min, galley, colour);
}

/// Rounds to about four significant figures, but never to a step that is larger than `coarsest_step`.
pub fn round_for_display(value: f32, coarsest_step: f32) -> f32 {
    literal::rounded(value, (value.abs() / 1000.0).clamp(1e-6, coarsest_step))
}

pub fn format_number(value: f32) -> String {
    literal::numbers(&[round_for_display(value, 1.0)])
}

pub fn format_numbers(values: &[f32], separator: &str) -> String {
    values.iter().map(|&value| format_number(value)).collect::<Vec<_>>().join(separator)
}
