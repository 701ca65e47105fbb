//! The scene's own values, under the outliner: light, post passes and views.

use egui::{CollapsingHeader, Ui};

use super::fields::Fields;
use crate::camera::Camera;
use crate::format::scene::edit::{Change, Edit};
use crate::format::scene::{Light, Step, literal};
use crate::render::GpuScene;
use crate::scene::Snapshot;
use crate::viewer::action::Action;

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
    for (index, pass) in scene.post.iter().enumerate() {
        let name = pass.shader.as_deref().and_then(|shader| shader.rsplit('/').next()).unwrap_or("pass");
        CollapsingHeader::new(name).id_salt(("pass", index)).default_open(true).show_unindented(ui, |ui| {
            Fields { actions, file, address: &[Step::Field("post"), Step::Index(index)] }.uniforms(
                ui,
                &shown.pass_widgets(index),
                &pass.uniforms.0,
            );
        });
    }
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
        whole.colour(ui, "background", scene.background);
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

fn lights(ui: &mut Ui, snapshot: &Snapshot, camera: &Camera, actions: &mut Vec<Action>) {
    let (file, size) = (&snapshot.root, snapshot.bounds.or_unit().radius());
    for (index, light) in file.scene.lights.iter().enumerate() {
        let (Light::Point { position, color, intensity, .. } | Light::Spot { position, color, intensity, .. }) = *light;
        let address = [Step::Field("lights"), Step::Index(index)];
        let mut fields = Fields { actions, file, address: &address };
        fields.numbers(ui, "position", &position.to_array(), size / 200.0);
        fields.colour(ui, "color", color);
        fields.amount(ui, "intensity", intensity, size * size / 100.0);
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
