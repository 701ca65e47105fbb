//! Frame time, draw calls, memory, and GPU time for each program.

use egui::{Color32, RichText, Ui, pos2};
use indicatif::{HumanBytes, HumanCount};

use crate::drawing::timings::{FRAMES_KEPT, Timings};
use crate::ui::widgets::theme::{ACCENT, AXES, ERROR};
use hotset_gpu::Gpu;

pub fn show(ui: &mut Ui, timings: &Timings, gpu: &Gpu) {
    plot(ui, timings);
    egui::Grid::new("figures").num_columns(3).min_row_height(15.0).show(ui, |ui| {
        let rows = [
            ("draw calls", HumanCount(timings.draw_calls as u64).to_string()),
            ("triangles", HumanCount(timings.triangles as u64).to_string()),
            ("GPU memory", HumanBytes(gpu.usage().bytes as u64).to_string()),
            ("cull and sort", format!("{:.2} ms", timings.cpu.as_secs_f32() * 1000.0)),
        ];
        for (label, value) in rows {
            ui.weak(label);
            ui.label(value);
            ui.end_row();
        }
        for (label, time, change) in timings.gpu_times().take(12) {
            ui.label(label).on_hover_text("GPU time, and its change since the last save");
            ui.label(format!("{time:.2} ms"));
            if let Some(change) = change {
                let colour = if change.abs() < 0.15 * time {
                    Color32::GRAY
                } else {
                    [AXES[1], ERROR][usize::from(change > 0.0)]
                };
                ui.label(RichText::new(format!("{change:+.2}")).color(colour));
            }
            ui.end_row();
        }
    });
    ui.add(egui::Label::new(RichText::new(&gpu.renderer).small().weak()).truncate());
}

fn plot(ui: &mut Ui, timings: &Timings) {
    let milliseconds: Vec<f32> = timings.frames.iter().map(|(_, took)| took.as_secs_f32() * 1000.0).collect();
    let top = milliseconds.iter().copied().fold(1.0, f32::max);
    ui.label(format!("frame {:.1} ms, worst {top:.1} ms", milliseconds.last().unwrap_or(&0.0)));
    let (area, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 36.0), egui::Sense::hover());
    ui.painter().rect_filled(area, 2.0, Color32::from_black_alpha(150));
    for (age, time) in milliseconds.iter().rev().enumerate() {
        let x = area.right() - (age as f32 + 0.5) * area.width() / FRAMES_KEPT as f32;
        ui.painter()
            .line_segment([pos2(x, area.bottom()), pos2(x, area.bottom() - area.height() * time / top)], (1.5, ACCENT));
    }
}
