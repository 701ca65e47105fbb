//! The time bar, for scenes in which time matters.

use std::rc::Rc;

use egui::Ui;
use rustc_hash::FxHashSet;

use crate::app::App;
use crate::app::action::Action;
use crate::document::Document;

/// What it shows of one GPU scene.
#[derive(Default)]
pub struct Timeline {
    /// The scene's serial, and the clip that is previewed.
    made_for: Option<(u64, Option<Rc<str>>)>,
    is_animated: bool,
    /// Each name once, with its length.
    clips: Vec<(Rc<str>, f32)>,
    /// Of the longest that plays.
    length: Option<f64>,
}

impl Timeline {
    /// Returns whether there is anything to show.
    pub fn follow(&mut self, document: &Document) -> bool {
        let (scene, wanted) = (&document.live.scene, Some((document.live.scene.serial, document.clip.clone())));
        if self.made_for != wanted {
            let (all, mut listed) =
                (scene.snapshot.models.iter().flatten().flat_map(|model| &model.mesh.clips), FxHashSet::default());
            let playing = scene.snapshot.playing(document.clip.as_deref()).map(|clip| f64::from(clip.duration));
            *self = Self {
                made_for: wanted,
                is_animated: scene.is_animated(),
                clips: all
                    .filter(|clip| listed.insert(&clip.name))
                    .map(|clip| (clip.name[..].into(), clip.duration))
                    .collect(),
                length: playing.reduce(f64::max).filter(|length| *length > 0.0),
            };
        }
        self.is_animated || !self.clips.is_empty()
    }

    pub fn show(&self, ui: &mut Ui, app: &App, actions: &mut Vec<Action>) {
        let (clock, previewed) = (&app.view.clock, &app.document.clip);
        let label = if clock.is_paused() { "Play" } else { "Pause" };
        if ui.add_sized([50.0, 20.0], egui::Button::new(label)).on_hover_text(app.keymap.relabel("P")).clicked() {
            actions.push(Action::TogglePause);
        }
        // The slider spans the longest clip that plays, or else as many ten seconds as it takes.
        let span = self.length.unwrap_or(((clock.time() / 10.0).floor() + 1.0).max(1.0) * 10.0);
        let mut time = self.length.map_or(clock.time(), |length| clock.time().rem_euclid(length));
        ui.spacing_mut().slider_width = (ui.ctx().content_rect().width() * 0.15).min(240.0);
        let slider = egui::Slider::new(&mut time, 0.0..=span * 0.9999)
            .clamping(egui::SliderClamping::Never)
            .custom_formatter(|time, _| format!("{time:.2}"));
        if ui.add(slider.suffix(" s")).changed() {
            actions.push(Action::SetTime { time: Some(time), paused: Some(true) });
        }
        if ui.button("Restart").on_hover_text("Time, the count of frames and feedback (F5)").clicked() {
            actions.push(Action::Restart);
        }
        if self.clips.is_empty() {
            return;
        }
        let mut chosen = previewed.clone();
        let title = chosen.as_deref().map_or("Clip", |name| if name.is_empty() { "rest pose" } else { name });
        egui::ComboBox::from_id_salt("clip").selected_text(title).width(70.0).show_ui(ui, |ui| {
            ui.selectable_value(&mut chosen, None, "as the scene says");
            ui.selectable_value(&mut chosen, Some("".into()), "rest pose");
            for (name, length) in &self.clips {
                ui.selectable_value(&mut chosen, Some(name.clone()), format!("{name}, {length:.2} s"));
            }
        });
        if chosen != *previewed {
            actions.push(Action::PreviewClip(chosen));
        }
    }
}
