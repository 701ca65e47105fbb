//! The scene that stands for a folder of meshes: rows of them on the ground, at their true sizes.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::fetch::Fetcher;
use super::row;
use crate::paths;
use hotset_format::diagnostic::Span;
use hotset_format::limits;
use hotset_format::mesh::Bounds;
use hotset_format::scene::literal;
use hotset_scene::camera::Camera;
use hotset_scene::model::Model;

/// From the camera to the kit.
const VIEW: Vec3 = Vec3::new(0.0, -0.75, -1.0);
/// The narrowest picture that shows all of it.
const ASPECT: f32 = 4.0 / 3.0;

/// Of the meshes in the folder that holds `path`.
pub fn names(fetcher: &mut Fetcher, path: &Arc<Path>) -> Vec<String> {
    let folder = path.parent().unwrap_or(path);
    let listing = fetcher.meshes_in(folder);
    if listing.is_cut_short || listing.files.len() > limits::KIT_MESHES {
        let message = format!("the folder is too large to show whole; the limit is {} meshes", limits::KIT_MESHES);
        fetcher.say(Span::whole(&folder.into()).warning(message));
    }
    let name = |file: &std::path::PathBuf| paths::name_from(folder, file.parent().unwrap_or(file));
    let names = listing
        .files
        .iter()
        .take(limits::KIT_MESHES)
        .map(|file| Path::new(&name(file)).join(file.file_name().unwrap_or_default()));
    names.map(|name| name.to_string_lossy().replace('\\', "/")).collect()
}

/// A model is `None` until it has loaded.
pub fn scene(names: &[String], models: &[Option<Arc<Model>>]) -> String {
    let boxes = models.iter().map(|model| model.as_ref().map_or(Bounds::EMPTY, |model| model.bounds).or_unit());
    let boxes = Vec::from_iter(boxes);
    let gap = (boxes.iter().map(Bounds::radius).sum::<f32>() / boxes.len().max(1) as f32 / 2.0).max(1e-6);
    let positions = arrange(&boxes, gap);

    let moved = boxes.iter().zip(&positions).map(|(own, at)| Bounds { min: own.min + at, max: own.max + at });
    let whole = moved.collect::<Bounds>().or_unit();
    let mut camera = Camera::new(&Default::default(), whole, ASPECT);
    camera.face(VIEW);
    camera.frame(whole, ASPECT);

    let point = |point: Vec3| literal::numbers(&point.to_array().map(|value| literal::rounded(value, gap / 100.0)));
    let mut text = row::opening_lines(models);
    text += &format!("    camera: (position: {}, look_at: {}),\n", point(camera.position), point(whole.centre()));
    text += "    models: [\n";
    for (name, position) in names.iter().zip(positions) {
        text += &format!("        (model: {}, position: {}),\n", literal::string(name), point(position));
    }
    text + "    ],\n)\n"
}

/// In reading order from the back, with enough room behind each row that it hides little of the one before.
fn arrange(boxes: &[Bounds], gap: f32) -> Vec<Vec3> {
    let hidden_depth = |bounds: &Bounds| bounds.size().y * VIEW.z / VIEW.y;
    let cell = |bounds: &Bounds| (bounds.size().x + gap) * (bounds.size().z + hidden_depth(bounds) + gap);
    let width = boxes.iter().map(cell).sum::<f32>().sqrt();
    let (mut positions, mut rest, mut front) = (Vec::new(), boxes, 0.0);
    while !rest.is_empty() {
        let (mut count, mut length) = (0, 0.0);
        while count < rest.len() && length < width.max(f32::MIN_POSITIVE) {
            length += rest[count].size().x + gap;
            count += 1;
        }
        let row;
        (row, rest) = rest.split_at(count);
        front += gap + row.iter().map(|bounds| bounds.size().z + hidden_depth(bounds)).fold(0.0, f32::max);
        let mut left = (gap - length) / 2.0;
        for bounds in row {
            positions.push(Vec3::new(left - bounds.min.x, -bounds.min.y, front - bounds.max.z));
            left += bounds.size().x + gap;
        }
    }
    positions
}
