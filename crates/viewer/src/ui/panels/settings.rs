//! The panel for the scene's own values: its uniforms, the sun, the environment and the picture.

use std::sync::Arc;

use egui::Ui;
use hotset_format::model::UniformValue;
use hotset_format::scene::description::{Control, Record, Value, ValueType};
use hotset_format::scene::{Named, Scene, Step};
use hotset_render::{GpuScene, Widget};
use hotset_scene::Snapshot;

use crate::app::action::Action;
use crate::document::Document;
use crate::ui::widgets::controls::section;
use crate::ui::widgets::fields::Fields;
use crate::ui::widgets::theme::WARNING;

/// A longer list of uniforms starts folded.
const MAX_UNFOLDED_UNIFORMS: usize = 40;

pub fn show(ui: &mut Ui, document: &Document, is_editing: bool, actions: &mut Vec<Action>) {
    let shown = &document.live.scene;
    offer_to_save(ui, document, actions);
    uniforms(ui, shown, actions);
    if is_editing {
        scene_fields(ui, &shown.snapshot, actions);
    } else {
        ui.weak("Switch on Edit mode to change the light.");
    }
}

/// Shows a button that saves the scene, if the opened file is not a scene file itself.
pub fn offer_to_save(ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
    if document.snapshot().root.translated_from.is_none() {
        return;
    }
    ui.horizontal(|ui| {
        if ui.button("Save as scene").clicked() {
            actions.push(Action::SaveAsScene);
        }
        if document.has_unsaved_changes() {
            ui.add(egui::Label::new(egui::RichText::new("or changes are lost").color(WARNING)).truncate());
        }
    });
}

/// Shows a section for each record in the scene, such as the sun, and then one for the scene's plain fields.
fn scene_fields(ui: &mut Ui, snapshot: &Snapshot, actions: &mut Vec<Action>) {
    let file = &snapshot.root;
    let scene_radius = snapshot.bounds.or_unit().radius();
    for field in Scene::schema().fields.iter().filter(|field| field.control != Control::Hidden) {
        let ValueType::Record(schema) = field.value_type else { continue };
        let default = schema().default_record();
        let record = if let Value::Record(written) = file.scene.value(field) { written } else { &*default };
        let mut fields = Fields { actions, file, address: &[Step::Field(field.name)] };
        section(ui, schema().name, true, |ui| fields.record(ui, record, scene_radius));
    }
    let mut fields = Fields { actions, file, address: &[] };
    section(ui, "Picture", true, |ui| fields.record(ui, &file.scene, scene_radius));
}

/// Shows the scene's uniforms, then those of each pass that has any, and then those of each post pass.
fn uniforms(ui: &mut Ui, shown: &GpuScene, actions: &mut Vec<Action>) {
    let file = &shown.snapshot.root;
    let mut uniform_section = |title: &str, address: &[Step], widgets: &[Widget], written: &Named<UniformValue>| {
        let mut fields = Fields { actions, file, address };
        let starts_open = widgets.len() <= MAX_UNFOLDED_UNIFORMS;
        ui.push_id(address, |ui| section(ui, title, starts_open, |ui| fields.uniforms(ui, widgets, written)));
    };

    let widgets = shown.scene_widgets();
    if !widgets.is_empty() {
        uniform_section("Uniforms", &[], &widgets, &file.scene.uniforms);
    }

    // While the passes have an error, the last good ones are drawn, and those are not in the text to be edited.
    let plan = shown.snapshot.plan();
    if plan.is_written() && Arc::ptr_eq(&plan.file, file) {
        for (index, pass) in plan.passes.iter().enumerate() {
            let widgets = shown.pass_widgets(index);
            if !widgets.is_empty() {
                uniform_section(&pass.label, &pass.address, &widgets, &pass.spec.uniforms);
            }
        }
    }

    for (index, post) in file.scene.post.iter().enumerate() {
        let title = post.shader.as_deref().and_then(|shader| shader.rsplit('/').next()).unwrap_or("pass");
        uniform_section(title, &[Step::Field("post"), Step::Index(index)], &shown.post_widgets(index), &post.uniforms);
    }
}
