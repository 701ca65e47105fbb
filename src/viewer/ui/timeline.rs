//! The time bar, for scenes in which time matters.

use std::collections::HashSet;

use egui::{Align2, Context};

use super::{MARGIN, floating};
use crate::viewer::action::Action;
use crate::viewer::clock::Clock;
use crate::viewer::document::Document;
use crate::viewer::keymap::Keymap;

pub fn show(context: &Context, document: &Document, clock: &Clock, keymap: &Keymap, actions: &mut Vec<Action>) {
    let (snapshot, is_animated) = (document.snapshot(), document.live.scene.is_animated());
    let mut clips: Vec<_> = snapshot.models.iter().flatten().flat_map(|model| &model.mesh.clips).collect();
    if !is_animated && clips.is_empty() {
        return;
    }
    floating(context, "time", Align2::LEFT_BOTTOM, MARGIN, |ui| {
        ui.horizontal(|ui| {
            let label = if clock.is_paused() { "Play" } else { "Pause" };
            if ui.add_sized([46.0, 18.0], egui::Button::new(label)).on_hover_text(keymap.relabel("P")).clicked() {
                actions.push(Action::TogglePause);
            }
            // The slider spans the longest clip that plays, or else as many ten seconds as it takes.
            let playing = snapshot.playing(document.clip.as_deref());
            let length = playing.map(|clip| f64::from(clip.duration)).reduce(f64::max).filter(|length| *length > 0.0);
            let span = length.unwrap_or(((clock.time() / 10.0).floor() + 1.0).max(1.0) * 10.0);
            let mut time = length.map_or(clock.time(), |length| clock.time().rem_euclid(length));
            ui.spacing_mut().slider_width = (context.content_rect().width() * 0.15).min(160.0);
            let slider = egui::Slider::new(&mut time, 0.0..=span * 0.9999)
                .clamping(egui::SliderClamping::Never)
                .custom_formatter(|time, _| format!("{time:.2}"));
            if ui.add(slider.suffix(" s")).changed() {
                actions.push(Action::SetTime { time: Some(time), paused: Some(true) });
            }
            if ui.button("Restart").on_hover_text("Time, the count of frames and feedback (F5)").clicked() {
                actions.push(Action::Restart);
            }
            let mut listed = HashSet::new();
            clips.retain(|clip| listed.insert(&clip.name));
            if clips.len() > 1 || (clips.len() == 1 && !is_animated) || document.clip.is_some() {
                let mut chosen = document.clip.clone();
                egui::ComboBox::from_id_salt("clip")
                    .selected_text(chosen.as_deref().unwrap_or("Clip"))
                    .width(70.0)
                    .show_ui(ui, |ui| {
                        ui.selectable_value(&mut chosen, None, "as the scene says");
                        for clip in &clips {
                            ui.selectable_value(&mut chosen, Some(clip.name[..].into()), &clip.name);
                        }
                    });
                if chosen != document.clip {
                    actions.push(Action::PreviewClip(chosen));
                }
            }
        });
    });
}
