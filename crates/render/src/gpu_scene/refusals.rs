//! Finds what the driver would not give memory to while a scene was prepared, so that the last good version is kept.

use std::path::Path;
use std::sync::Arc;

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::limits::MIB;
use hotset_gpu::Gpu;
use hotset_scene::plan::Plan;

use crate::execution::surface::Surface;
use crate::gpu_scene::material::GpuMaterial;
use crate::gpu_scene::model::GpuModel;
use crate::pass_lists::scene_targets;
use crate::resources::uploads::GpuImage;

/// A trial costs as much as making the targets. Less than this is left to the frame, which reports a refusal too.
const LEAST_TRIAL_BYTES: usize = 64 << 20;

/// Returns an error in `file`, which uses the image, if the image was refused.
pub fn of_image(image: &GpuImage, file: &Arc<Path>) -> Option<Diagnostic> {
    if !image.texture.is_refused() {
        return None;
    }
    let [width, height] = image.texture.desc.size;
    let mebibytes = image.texture.desc.bytes() as u64 / MIB;
    Some(Span::whole(file).error(format!(
        "the graphics driver has no room for an image that this uses ({width}x{height} pixels, {mebibytes} MiB); \
         use a smaller one"
    )))
}

pub fn of_material(material: &GpuMaterial, file: &Arc<Path>) -> Option<Diagnostic> {
    material.main.as_ref()?.bindings.textures().find_map(|image| of_image(image, file))
}

pub fn of_model(gpu: &Gpu, model: &GpuModel) -> Option<Diagnostic> {
    let file = &model.source.path;
    if let Some(part) = model.parts.iter().find(|part| part.geometry.is_refused(gpu)) {
        let vertices = part.geometry.source.positions.len();
        return Some(Span::whole(file).error(format!(
            "the graphics driver has no room for this model's mesh ({vertices} vertices in one part); use a smaller one"
        )));
    }
    model.materials.iter().find_map(|material| of_material(material, file))
}

/// Makes, as a trial, the targets and buffers that `plan` has and `earlier` has not, and frees them again.
pub fn of_targets(gpu: &Gpu, plan: &Plan, earlier: Option<&Plan>, picture_size: [usize; 2]) -> Option<Diagnostic> {
    // Targets past our own limits are never made, and are reported where the size of the picture is chosen.
    plan.fits(picture_size, gpu.largest_side).ok()?;
    let existing = earlier.map(|earlier| scene_targets(earlier, picture_size)).unwrap_or_default();
    let mut added = scene_targets(plan, picture_size);
    added.retain(|desc| !existing.iter().any(|old| old.name == desc.name && old.storage == desc.storage));
    if added.iter().map(|desc| desc.storage.bytes()).sum::<usize>() < LEAST_TRIAL_BYTES {
        return None;
    }
    let surfaces: Result<Vec<Surface>, _> = added.iter().map(|desc| Surface::blank(gpu, desc)).collect();
    Some(surfaces.err()?.diagnostic(plan))
}
