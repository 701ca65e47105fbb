//! The environment's shadows: maps of the scene from a few directions of the sky, which differ at each step of refinement.

use glam::{Quat, Vec2};
use hotset_format::image::environment::{SkyRay, on_sphere};
use hotset_format::shader_layouts::SKY_RAYS;
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;

use super::cascade::Cascade;
use super::sun;
use crate::execution::refinement::Step;

/// The side of one ray's map, in texels.
pub const SKY_SIDE: usize = 512;
/// In a scene that is far larger than the view, a map is at most this many times as wide as the sun's finest cascade.
const MOST_BEYOND_VIEW: f32 = 10.0;
const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_75;

/// One ray to the sky, and the map that shows what blocks it.
#[derive(Clone, Copy, Debug)]
pub struct SkyView {
    /// The ray in the world, with its share of the step's solid angle.
    pub ray: SkyRay,
    pub map: Cascade,
}

/// Returns the views of one step. With an environment image, the rays go where it is bright.
pub fn views(snapshot: &Snapshot, eye: &Lens, step: Step) -> Vec<SkyView> {
    let world_from_environment = Quat::from_rotation_y(snapshot.scene().environment_rotation());
    let mut views = Vec::new();
    for ray_index in 0..SKY_RAYS {
        let point = lattice_point(step, ray_index);
        let ray = match &snapshot.sky {
            Some(sky) => sky.light.distribution.ray(point),
            None => on_sphere(point),
        };
        let direction = world_from_environment * ray.direction;
        let cascades = sun::fit_cascades(snapshot.bounds.or_unit(), direction, eye);
        let finest = cascades[cascades.len() - 1];
        let widest_allowed = cascades.into_iter().find(|map| map.half_side <= finest.half_side * MOST_BEYOND_VIEW);
        views.push(SkyView {
            ray: SkyRay { direction, solid_angle: ray.solid_angle / SKY_RAYS as f32, ..ray },
            map: widest_allowed.unwrap_or(finest),
        });
    }
    views
}

/// Returns a point of the unit square. The points of all rays in all steps together make a Fibonacci lattice.
fn lattice_point(step: Step, ray_index: usize) -> Vec2 {
    let step_count = f64::from(step.count);
    let index = f64::from(step.shuffled()) + ray_index as f64 * step_count;
    let x = (0.5 + index * INVERSE_GOLDEN_RATIO).fract();
    let y = (index + 0.5) / step_count / SKY_RAYS as f64;
    Vec2::new(x as f32, y as f32)
}
