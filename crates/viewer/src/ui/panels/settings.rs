//! The scene's own values: uniforms, the sun, the environment and the picture.

use std::sync::Arc;

use egui::Ui;

use crate::app::action::Action;
use crate::document::Document;
use crate::ui::widgets::controls::section;
use crate::ui::widgets::fields::Fields;
use crate::ui::widgets::theme::WARNING;
use hotset_format::model::UniformValue;
use hotset_format::scene::edit::Change;
use hotset_format::scene::{Named, Step, Tonemap};
use hotset_render::{GpuScene, Widget};

/// A longer list of uniforms starts folded.
const MOST_OPEN: usize = 40;

pub fn show(ui: &mut Ui, document: &Document, is_editing: bool, actions: &mut Vec<Action>) {
    let shown = &document.live.scene;
    let (file, scene) = (&shown.snapshot.root, shown.snapshot.scene());
    offer_to_save(ui, document, actions);
    uniforms(ui, shown, actions);
    if !is_editing {
        ui.weak("Switch on Edit mode to change the light.");
        return;
    }
    section(ui, "Sun", true, |ui| {
        let mut sun = Fields { actions, file, address: &[Step::Field("sun")] };
        sun.vector(ui, "direction", scene.sun.direction, 0.01);
        sun.colour(ui, "color", scene.sun.color);
        sun.slider(ui, "intensity", scene.sun.intensity, 0.0, 5.0);
        sun.switch(ui, "shadows", scene.sun.shadows);
    });
    section(ui, "Environment", true, |ui| {
        let environment = scene.environment.clone().unwrap_or_default();
        let mut fields = Fields { actions, file, address: &[Step::Field("environment")] };
        fields.slider(ui, "intensity", environment.intensity, 0.0, 4.0);
        fields.slider(ui, "rotation", environment.rotation, -180.0, 180.0);
    });
    section(ui, "Picture", true, |ui| {
        let mut whole = Fields { actions, file, address: &[] };
        whole.slider(ui, "exposure", scene.exposure, -4.0, 4.0);
        let tonemaps = Tonemap::ALL.map(|tonemap| format!("{tonemap:?}"));
        whole.pick(ui, "tonemap", scene.tonemap as usize, &tonemaps, |at| Change::Text(tonemaps[at].clone()));
        whole.colour(ui, "background", scene.background);
        whole.switch(ui, "ground", scene.ground);
    });
}

pub fn offer_to_save(ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
    if document.snapshot().root.translated_from.is_some() {
        ui.horizontal(|ui| {
            if ui.button("Save as scene").clicked() {
                actions.push(Action::SaveAsScene);
            }
            if document.has_unsaved_changes() {
                ui.add(egui::Label::new(egui::RichText::new("or changes are lost").color(WARNING)).truncate());
            }
        });
    }
}

/// Those of the scene, and then those of each pass that has any.
fn uniforms(ui: &mut Ui, shown: &GpuScene, actions: &mut Vec<Action>) {
    let (file, scene, plan) = (&shown.snapshot.root, shown.snapshot.scene(), shown.snapshot.plan());
    let mut section = |title: &str, address: &[Step], widgets: Vec<Widget>, written: &Named<UniformValue>| {
        let mut fields = Fields { actions, file, address };
        ui.push_id(address, |ui| {
            section(ui, title, widgets.len() <= MOST_OPEN, |ui| fields.uniforms(ui, &widgets, written))
        });
    };
    if let Some(widgets) = Some(shown.scene_widgets()).filter(|widgets| !widgets.is_empty()) {
        section("Uniforms", &[], widgets, &scene.uniforms);
    }
    // While the passes have an error, those that are drawn are not the ones in the text.
    for (index, pass) in plan.passes.iter().enumerate().filter(|_| plan.is_written() && Arc::ptr_eq(&plan.file, file)) {
        if let Some(widgets) = Some(shown.pass_widgets(index)).filter(|widgets| !widgets.is_empty()) {
            section(&pass.label, &pass.address, widgets, &pass.spec.uniforms);
        }
    }
    for (index, post) in scene.post.iter().enumerate() {
        let name = post.shader.as_deref().and_then(|shader| shader.rsplit('/').next()).unwrap_or("pass");
        section(name, &[Step::Field("post"), Step::Index(index)], shown.post_widgets(index), &post.uniforms);
    }
}
