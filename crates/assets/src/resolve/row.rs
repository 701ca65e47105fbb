//! The scene that stands for meshes and models which are opened by themselves.

use std::sync::Arc;

use glam::Vec3;

use hotset_format::mesh::{Bounds, origin};
use hotset_format::scene::literal;
use hotset_scene::brightness::{BLOWN_OUT, exposure_for};
use hotset_scene::model::Model;

/// Its text, and how far its first model is moved. They stand side by side, and the first stays where it is unless
/// that is far from the origin. A model is `None` until it has loaded.
pub fn scene(names: &[String], models: &[Option<Arc<Model>>]) -> (String, Vec3) {
    let boxes = models.iter().map(|model| model.as_ref().map_or(Bounds::EMPTY, |model| model.bounds).or_unit());
    let shift = |bounds: Bounds| if origin::is_far(bounds) { -bounds.centre().round() } else { Vec3::ZERO };
    let boxes: Vec<(Bounds, Vec3)> = boxes.map(|bounds| (bounds, shift(bounds))).collect();
    let gap = boxes.iter().map(|(bounds, _)| bounds.size().x).sum::<f32>() / boxes.len() as f32 / 4.0;

    let mut text = opening_lines(models) + "    models: [\n";
    let mut edge = boxes[0].0.min.x + boxes[0].1.x;
    for (name, (bounds, shift)) in names.iter().zip(&boxes) {
        let along = literal::rounded(edge - (bounds.min.x + shift.x), gap / 10.0);
        let position =
            literal::position_field(shift + Vec3::X * along).map_or(String::new(), |field| format!(", {field}"));
        text += &format!("        (model: {}{position}),\n", literal::string(name));
        edge += bounds.size().x + gap;
    }
    (text + "    ],\n)\n", boxes[0].1)
}

/// With the settings that a lone mesh was exported with, or else an exposure that suits the models' own lights.
pub fn opening_lines(models: &[Option<Arc<Model>>]) -> String {
    let mut text = "Scene(\n".to_owned();
    if let [Some(only)] = models
        && let Some(staging) = &only.mesh.staging
    {
        return text + &staging.fields;
    }
    let light = models.iter().flatten().map(|model| model.own_light(1.0)).fold(0.0, f32::max);
    if light > BLOWN_OUT {
        let (exposure, gain) = (exposure_for(light), (-exposure_for(light)).exp2() / 2.0);
        text += &format!("    // The mesh has very bright lights.\n    exposure: {exposure},\n");
        text += &format!("    sun: (intensity: 0),\n    environment: (intensity: {gain}),\n");
    }
    text
}
