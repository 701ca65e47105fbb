//! The Stats panel: frame time, draw calls, memory, and GPU time for each program.

use egui::{Color32, RichText, Ui, pos2};
use hotset_gpu::Gpu;
use indicatif::{HumanBytes, HumanCount};

use crate::drawing::timings::{FRAMES_KEPT, Timings};
use crate::ui::widgets::theme::{ACCENT, AXES, ERROR};

const MOST_PROGRAMS: usize = 12;
/// A GPU time that has changed by less than this share is within the noise, and its change is shown in grey.
const NOISE_SHARE: f32 = 0.15;
const FASTER_COLOUR: Color32 = AXES[1];
const PLOT_HEIGHT: f32 = 36.0;

pub fn show(ui: &mut Ui, timings: &Timings, gpu: &Gpu) {
    plot_frame_times(ui, timings);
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
        for time in timings.gpu_times().take(MOST_PROGRAMS) {
            ui.label(time.label)
                .on_hover_text("The time that this takes on the GPU, and its change since the last save");
            ui.label(format!("{:.2} ms", time.milliseconds));
            if let Some(change) = time.change_since_save {
                ui.label(RichText::new(format!("{change:+.2}")).color(colour_of_change(time.milliseconds, change)));
            }
            ui.end_row();
        }
    });
    ui.add(egui::Label::new(RichText::new(&gpu.renderer).small().weak()).truncate());
}

fn colour_of_change(time: f32, change: f32) -> Color32 {
    if change.abs() < NOISE_SHARE * time {
        Color32::GRAY
    } else if change > 0.0 {
        ERROR
    } else {
        FASTER_COLOUR
    }
}

/// Draws a bar for each recent frame, with the newest on the right.
fn plot_frame_times(ui: &mut Ui, timings: &Timings) {
    let milliseconds: Vec<f32> = timings.frames.iter().map(|(_, took)| took.as_secs_f32() * 1000.0).collect();
    let worst = milliseconds.iter().copied().fold(1.0, f32::max);
    ui.label(format!("frame {:.1} ms, worst {worst:.1} ms", milliseconds.last().unwrap_or(&0.0)));
    let (area, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), PLOT_HEIGHT), egui::Sense::hover());
    ui.painter().rect_filled(area, 2.0, Color32::from_black_alpha(150));
    for (age, time) in milliseconds.iter().rev().enumerate() {
        let x = area.right() - (age as f32 + 0.5) * area.width() / FRAMES_KEPT as f32;
        let top = area.bottom() - area.height() * time / worst;
        ui.painter().line_segment([pos2(x, area.bottom()), pos2(x, top)], (1.5, ACCENT));
    }
}
