//! The time bar, for scenes in which time matters.

use std::rc::Rc;

use egui::Ui;
use rustc_hash::FxHashSet;

use crate::app::App;
use crate::app::action::Action;
use crate::document::Document;

/// With no clip to span, the slider grows by this many seconds whenever the time reaches its end.
const SLIDER_GROWTH: f64 = 10.0;

/// What the time bar knows about one GPU scene.
#[derive(Default)]
pub struct Timeline {
    /// The scene's serial and the previewed clip that the other fields were worked out for.
    made_for: Option<(u64, Option<Rc<str>>)>,
    is_animated: bool,
    /// The name and the duration of each clip. A name that several meshes have is listed once.
    clips: Vec<(Rc<str>, f32)>,
    /// The duration of the longest clip that is playing.
    loop_length: Option<f64>,
}

impl Timeline {
    pub fn update(&mut self, document: &Document) {
        let scene = &document.live.scene;
        let key = Some((scene.serial, document.clip.clone()));
        if self.made_for == key {
            return;
        }
        self.made_for = key;
        self.is_animated = scene.is_animated();
        self.clips.clear();
        let mut listed_names = FxHashSet::default();
        for clip in scene.snapshot.models.iter().flatten().flat_map(|model| &model.mesh.clips) {
            if listed_names.insert(&clip.name) {
                self.clips.push((clip.name[..].into(), clip.duration));
            }
        }
        let durations = scene.snapshot.playing(document.clip.as_deref()).map(|clip| f64::from(clip.duration));
        self.loop_length = durations.reduce(f64::max).filter(|length| *length > 0.0);
    }

    pub fn is_needed(&self) -> bool {
        self.is_animated || !self.clips.is_empty()
    }

    pub fn show(&self, ui: &mut Ui, app: &App, actions: &mut Vec<Action>) {
        let clock = &app.view.clock;
        let button = egui::Button::new(if clock.is_paused() { "Play" } else { "Pause" });
        if ui.add_sized([50.0, 20.0], button).on_hover_text(app.keymap.relabel("Stop or resume time (P)")).clicked() {
            actions.push(Action::TogglePause);
        }
        self.show_slider(ui, clock.time(), actions);
        let hint = "Set the time and the frame count back to 0, and clear feedback buffers (F5)";
        if ui.button("Restart").on_hover_text(hint).clicked() {
            actions.push(Action::Restart);
        }
        if !self.clips.is_empty() {
            self.show_clip_list(ui, &app.document.clip, actions);
        }
    }

    fn show_slider(&self, ui: &mut Ui, scene_time: f64, actions: &mut Vec<Action>) {
        let growing_end = ((scene_time / SLIDER_GROWTH).floor() + 1.0).max(1.0) * SLIDER_GROWTH;
        let end = self.loop_length.unwrap_or(growing_end);
        let mut time = self.loop_length.map_or(scene_time, |length| scene_time.rem_euclid(length));
        ui.spacing_mut().slider_width = (ui.ctx().content_rect().width() * 0.15).min(240.0);
        // The slider stops just short of its end, where it would wrap round or grow.
        let slider = egui::Slider::new(&mut time, 0.0..=end * 0.9999)
            .clamping(egui::SliderClamping::Never)
            .custom_formatter(|time, _| format!("{time:.2}"))
            .suffix(" s");
        if ui.add(slider).changed() {
            actions.push(Action::SetTime { time: Some(time), paused: Some(true) });
        }
    }

    /// Shows the clips that can be previewed. The empty name stands for the rest pose.
    fn show_clip_list(&self, ui: &mut Ui, previewed: &Option<Rc<str>>, actions: &mut Vec<Action>) {
        let title = match previewed.as_deref() {
            None => "Clip",
            Some("") => "rest pose",
            Some(name) => name,
        };
        let mut chosen = previewed.clone();
        egui::ComboBox::from_id_salt("clip").selected_text(title).width(70.0).show_ui(ui, |ui| {
            ui.selectable_value(&mut chosen, None, "as the scene says");
            ui.selectable_value(&mut chosen, Some("".into()), "rest pose");
            for (name, duration) in &self.clips {
                ui.selectable_value(&mut chosen, Some(name.clone()), format!("{name}, {duration:.2} s"));
            }
        });
        if chosen != *previewed {
            actions.push(Action::PreviewClip(chosen));
        }
    }
}
