//! The scene's own values, under the outliner: uniforms, light and views.

use std::sync::Arc;

use egui::{CollapsingHeader, Ui};

use super::fields::Fields;
use crate::camera::Camera;
use crate::format::model::UniformValue;
use crate::format::scene::edit::{Change, Edit};
use crate::format::scene::{Light, Named, Step, Tonemap, literal};
use crate::render::{GpuScene, Widget};
use crate::scene::Snapshot;
use crate::viewer::action::Action;

/// A longer list of uniforms starts folded.
const MOST_OPEN: usize = 40;

pub fn show(
    ui: &mut Ui,
    shown: &GpuScene,
    camera: &Camera,
    is_editing: bool,
    view_name: &mut String,
    actions: &mut Vec<Action>,
) {
    let (file, scene) = (&shown.snapshot.root, shown.snapshot.scene());
    ui.separator();
    uniforms(ui, shown, actions);
    if file.translated_from.is_some() {
        ui.weak("Changes are only a preview, since this is no RON file.");
        if ui.button("Save as scene").clicked() {
            actions.push(Action::SaveAsScene);
        }
    }
    if !is_editing {
        ui.weak("Switch on Edit to change the light and save views.");
        return;
    }
    CollapsingHeader::new("Sun and sky").default_open(true).show_unindented(ui, |ui| {
        let mut sun = Fields { actions, file, address: &[Step::Field("sun")] };
        sun.numbers(ui, "direction", &scene.sun.direction.to_array(), 0.01);
        sun.colour(ui, "color", scene.sun.color);
        sun.slider(ui, "intensity", scene.sun.intensity, 0.0, 5.0);
        sun.switch(ui, "shadows", scene.sun.shadows);
        let mut whole = Fields { actions, file, address: &[] };
        whole.slider(ui, "exposure", scene.exposure, -4.0, 4.0);
        let tonemaps = Tonemap::ALL.map(|tonemap| format!("{tonemap:?}"));
        whole.pick(ui, "tonemap", scene.tonemap as usize, &tonemaps, |at| Change::Text(tonemaps[at].clone()));
        whole.colour(ui, "background", scene.background);
        whole.switch(ui, "ground", scene.ground);
    });
    CollapsingHeader::new("Environment").show_unindented(ui, |ui| {
        let environment = scene.environment.clone().unwrap_or_default();
        let mut fields = Fields { actions, file, address: &[Step::Field("environment")] };
        fields.slider(ui, "intensity", environment.intensity, 0.0, 4.0);
        fields.slider(ui, "rotation", environment.rotation, -180.0, 180.0);
    });
    CollapsingHeader::new("Lights").show_unindented(ui, |ui| lights(ui, &shown.snapshot, camera, actions));
    CollapsingHeader::new("Save this view").show_unindented(ui, |ui| {
        if ui.button("As the scene's camera").clicked() {
            actions.push(Action::SaveView(None));
        }
        ui.horizontal(|ui| {
            if ui.add_enabled(!view_name.is_empty(), egui::Button::new("As the view")).clicked() {
                actions.push(Action::SaveView(Some(view_name.clone())));
            }
            ui.add(egui::TextEdit::singleline(view_name).hint_text("name").desired_width(f32::INFINITY));
        });
    });
}

/// Those of the scene, and then those of each pass that has any.
fn uniforms(ui: &mut Ui, shown: &GpuScene, actions: &mut Vec<Action>) {
    let (file, scene, plan) = (&shown.snapshot.root, shown.snapshot.scene(), shown.snapshot.plan());
    let mut section = |title: &str, address: &[Step], widgets: Vec<Widget>, written: &Named<UniformValue>| {
        CollapsingHeader::new(title)
            .id_salt(format!("{address:?}"))
            .default_open(widgets.len() <= MOST_OPEN)
            .show_unindented(ui, |ui| {
                Fields { actions, file, address }.uniforms(ui, &widgets, written);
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

fn lights(ui: &mut Ui, snapshot: &Snapshot, camera: &Camera, actions: &mut Vec<Action>) {
    let (file, size) = (&snapshot.root, snapshot.bounds.or_unit().radius());
    for (index, light) in file.scene.lights.iter().enumerate() {
        let (Light::Point { position, color, intensity, shadows, ref name, .. }
        | Light::Spot { position, color, intensity, shadows, ref name, .. }) = *light;
        if let Some(name) = name {
            ui.strong(name);
        }
        let address = [Step::Field("lights"), Step::Index(index)];
        let mut fields = Fields { actions, file, address: &address };
        fields.numbers(ui, "position", &position.to_array(), size / 200.0);
        fields.colour(ui, "color", color);
        fields.amount(ui, "intensity", intensity, size * size / 100.0);
        fields.switch(ui, "shadows", shadows);
        if let Light::Spot { direction, angle, .. } = *light {
            fields.numbers(ui, "direction", &direction.to_array(), 0.01);
            fields.slider(ui, "angle", angle, 1.0, 90.0);
        }
        if ui.small_button("Remove").clicked() {
            actions.push(Action::Preview(file.clone(), Edit { address: address.into(), change: Change::Remove }));
        }
        ui.separator();
    }
    if ui.button("Add a light where the camera is").clicked() {
        let eye = camera.position;
        let position = literal::numbers(&eye.to_array().map(|value| literal::rounded(value, size / 100.0)));
        let squared = eye.distance_squared(camera.target(snapshot.bounds));
        let light = format!(
            "Point(position: {position}, intensity: {})",
            literal::numbers(&[literal::rounded(squared, squared / 10.0)])
        );
        let edit = Edit { address: vec![Step::Field("lights")], change: Change::Append(light) };
        actions.push(Action::Preview(file.clone(), edit));
    }
}
