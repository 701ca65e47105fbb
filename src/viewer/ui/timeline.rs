//! The time bar, for scenes in which time matters.

use std::collections::HashSet;

use egui::{Align2, Context};

use super::{MARGIN, floating};
use crate::viewer::app::App;

pub fn show(context: &Context, app: &mut App) {
    let stage = app.stage().clone();
    let mut clips: Vec<_> = stage.snapshot.models.iter().flatten().flat_map(|model| &model.mesh.clips).collect();
    if !stage.is_animated && clips.is_empty() {
        return;
    }
    floating(context, "time", Align2::LEFT_BOTTOM, MARGIN, |ui| {
        ui.horizontal(|ui| {
            let label = if app.clock.is_paused() { "Play" } else { "Pause" };
            if ui.add_sized([46.0, 18.0], egui::Button::new(label)).on_hover_text("P").clicked() {
                app.clock.toggle();
            }
            // The slider spans the longest clip that plays, or else as many ten seconds as it takes.
            let playing = stage.snapshot.playing(app.inspection.clip.as_deref());
            let length = playing.map(|clip| f64::from(clip.duration)).reduce(f64::max).filter(|length| *length > 0.0);
            let span = length.unwrap_or(((app.clock.time() / 10.0).floor() + 1.0).max(1.0) * 10.0);
            let mut time = length.map_or(app.clock.time(), |length| app.clock.time().rem_euclid(length));
            ui.spacing_mut().slider_width = (context.content_rect().width() * 0.15).min(160.0);
            let slider = egui::Slider::new(&mut time, 0.0..=span * 0.9999)
                .clamping(egui::SliderClamping::Never)
                .custom_formatter(|time, _| format!("{time:.2}"));
            if ui.add(slider.suffix(" s")).changed() {
                app.clock.set(time, true);
            }
            let mut listed = HashSet::new();
            clips.retain(|clip| listed.insert(&clip.name));
            if clips.len() > 1 || (clips.len() == 1 && !stage.is_animated) || app.inspection.clip.is_some() {
                let chosen = &mut app.inspection.clip;
                egui::ComboBox::from_id_salt("clip")
                    .selected_text(chosen.as_deref().unwrap_or("Clip"))
                    .width(70.0)
                    .show_ui(ui, |ui| {
                        ui.selectable_value(chosen, None, "as the scene says");
                        for clip in &clips {
                            ui.selectable_value(chosen, Some(clip.name[..].into()), &clip.name);
                        }
                    });
            }
        });
    });
}
