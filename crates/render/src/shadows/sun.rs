//! The sun's cascaded shadow maps: one of the whole scene, and finer ones around the view when the camera is close.

use glam::Vec3;
use hotset_format::mesh::Bounds;
use hotset_format::shader_layouts::CASCADES;
use hotset_scene::camera::Lens;

use super::cascade::Cascade;

/// The side of one cascade, in texels.
pub const SIDE: usize = 1024;
/// A further cascade is added for each of these that the whole scene's map is too coarse by.
const ZOOMS_FOR_FURTHER_CASCADES: [f32; CASCADES - 1 - OUTER_CASCADE_WIDTHS.len()] = [1.3, 3.0, 25.0];
/// The widths of the cascades for vertices that shaders move out of the scene, as multiples of the whole scene's.
const OUTER_CASCADE_WIDTHS: [f32; 2] = [32.0, 4.0];
/// The nearest surface is taken to be no nearer than the half side of the whole scene's map divided by this.
const MOST_ZOOM: f32 = 4000.0;
/// The finest cascade is this much wider than the view is at the nearest surface.
const VIEW_MARGIN: f32 = 1.2;
/// A cascade's centre lies beyond the nearest surface by this share of its half side.
const SHIFT_FORWARD: f32 = 0.6;
/// A cascade moves in steps of its half side divided by this.
const STEPS_PER_HALF_SIDE: f32 = 4.0;

/// Returns the cascades for a parallel light, the coarsest first.
pub fn fit_cascades(scene: Bounds, towards_light: Vec3, eye: &Lens) -> Vec<Cascade> {
    let whole = Cascade::around_scene(scene, towards_light);
    // The nearest surface in view is about as far off as the scene's box, or as its floor if the eye is inside.
    let height_above_floor = (eye.position.y - scene.min.y).clamp(0.0, scene.size().y);
    let nearest = scene.distance_to(eye.position).max(height_above_floor).max(whole.half_side / MOST_ZOOM);
    let zoom = whole.half_side / (half_view_size(eye, nearest) * VIEW_MARGIN);

    // The finer cascades divide the zoom into equal ratios.
    let finer_count = ZOOMS_FOR_FURTHER_CASCADES.iter().filter(|&&least| zoom > least).count();
    let mut cascades = vec![whole];
    for level in 1..=finer_count {
        let half_side = round_up_to_half_octave(whole.half_side / zoom.powf(level as f32 / finer_count as f32));
        if half_side >= whole.half_side {
            continue;
        }
        let orientation = whole.lens.orientation;
        let centre = eye.position + eye.forward() * (nearest + half_side * SHIFT_FORWARD);
        // Steps of whole texels keep the edges of shadows still, and large steps keep redrawing rare.
        let step = half_side / STEPS_PER_HALF_SIDE;
        let snapped_in_light_space = (orientation.inverse() * centre / step).round() * step;
        cascades.push(Cascade::new(orientation, orientation * snapped_in_light_space.with_z(0.0), half_side, scene));
    }
    cascades
}

/// Adds wider cascades around those of a scene, and makes all of them span the depth of `reach`.
pub fn widened(cascades: &[Cascade], reach: Bounds) -> Vec<Cascade> {
    let whole = cascades[0];
    let outer = OUTER_CASCADE_WIDTHS.map(|width| Cascade { half_side: whole.half_side * width, ..whole });
    let deepened =
        |cascade: &Cascade| Cascade::new(cascade.lens.orientation, cascade.lens.position, cascade.half_side, reach);
    outer.iter().chain(cascades).map(deepened).collect()
}

/// Returns half the longer side of the view at a distance. A very wide lens counts as a narrower one.
fn half_view_size(eye: &Lens, distance: f32) -> f32 {
    let scale = eye.scale().min_element();
    if eye.is_orthographic() { scale.recip() } else { distance / scale.max(0.5) }
}

/// Rounds up to a power of the square root of 2, so that a cascade keeps its size while the camera moves a little.
fn round_up_to_half_octave(value: f32) -> f32 {
    ((value.log2() * 2.0).ceil() / 2.0).exp2()
}
