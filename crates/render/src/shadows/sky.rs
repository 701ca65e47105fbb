//! The environment's shadows: the scene as it is seen from a few directions of the sky, others at each step.

use glam::{Quat, Vec2};

use super::{Cascade, sun};
use crate::execution::refinement::Step;
use hotset_format::image::environment::{SkyRay, on_sphere};
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;

/// In each step. Their maps lie two by two in one texture.
pub const SKY_RAYS: usize = 4;
pub const SKY_SIDE: usize = 512;
/// The map of a scene that is far larger than what is in view keeps to this many times the latter.
const MOST_BEYOND_VIEW: f32 = 10.0;

#[derive(Clone, Copy, Debug)]
pub struct SkyView {
    /// In the world, with its share of the step's solid angle.
    pub ray: SkyRay,
    pub map: Cascade,
}

/// All steps together make a Fibonacci lattice.
pub fn views(snapshot: &Snapshot, eye: &Lens, step: Step) -> Vec<SkyView> {
    let rotation = snapshot.scene().environment.as_ref().map_or(0.0, |environment| environment.rotation);
    let view = |number: usize| {
        let index = f64::from(step.shuffled()) + number as f64 * f64::from(step.of);
        let along = (index + 0.5) / f64::from(step.of) / SKY_RAYS as f64;
        let point = Vec2::new((0.5 + index * 0.618_033_988_75).fract() as f32, along as f32);
        let ray = snapshot.sky.as_ref().map_or_else(|| on_sphere(point), |sky| sky.light.distribution.ray(point));
        let direction = Quat::from_rotation_y(rotation.to_radians()) * ray.direction;
        let maps = sun::fit(snapshot.bounds.or_unit(), direction, eye);
        let finest = maps[maps.len() - 1];
        let map = maps.into_iter().find(|map| map.radius <= finest.radius * MOST_BEYOND_VIEW).unwrap_or(finest);
        SkyView { ray: SkyRay { direction, solid_angle: ray.solid_angle / SKY_RAYS as f32, ..ray }, map }
    };
    (0..SKY_RAYS).map(view).collect()
}
