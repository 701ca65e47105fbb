//! Where shadow maps are drawn from. Each kind lies side by side in an atlas of its own.

mod lamps;
mod sky;
mod sun;

use glam::camera::rh::proj::opengl::orthographic;
use glam::{Mat4, Quat, Vec3};
pub use lamps::LampShadow;
pub use sky::{SKY_RAYS, SKY_SIDE, SkyView};
pub use sun::{CASCADES, SIDE};

use crate::Frame;
use crate::execution::refinement::Step;
use hotset_format::mesh::Bounds;
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;

/// Half the angle that the sun and other parallel lights fill in a refined picture, in radians.
const SUN_SIZE: f32 = 0.02;

#[derive(Clone, Debug, Default)]
pub struct Shadows {
    /// The coarsest first.
    pub cascades: Vec<Cascade>,
    pub lamps: Vec<LampShadow>,
    pub sky: Vec<SkyView>,
}

impl Shadows {
    /// Each step of refinement takes another point on each light, and other rays to the sky.
    pub fn fit(snapshot: &Snapshot, frame: &Frame, eye: &Lens, step: Option<Step>) -> Self {
        let (scene, bounds, step) = (snapshot.scene(), snapshot.bounds.or_unit(), step.filter(|step| step.is_shaded()));
        let spread = step.map_or(Vec3::ZERO, Step::in_ball);
        let towards_sun = scene.sun.direction.normalize() + spread * SUN_SIZE;
        let lights = snapshot.lights(frame.moment.time, frame.clip.as_deref()).enumerate();
        let casting = lights.filter(|(_, light)| light.shadows.unwrap_or(step.is_some()));
        Self {
            cascades: if scene.sun.shadows || scene.ground { sun::fit(bounds, towards_sun, eye) } else { Vec::new() },
            lamps: casting.map(|(number, light)| LampShadow::new(number, &light, bounds, spread)).collect(),
            sky: step.map_or(Vec::new(), |step| sky::views(snapshot, eye, step)),
        }
    }

    /// Of one map.
    pub fn lamp_side(&self) -> usize {
        if self.lamps.len() <= 4 { 1024 } else { 512 }
    }

    /// In maps, across and up.
    pub fn lamp_atlas(&self) -> [usize; 2] {
        [self.lamps.iter().map(|lamp| lamp.lenses.len()).max().unwrap_or(1), self.lamps.len().max(1)]
    }
}

/// A square of the scene as a parallel light sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cascade {
    pub lens: Lens,
    radius: f32,
}

impl Cascade {
    /// Covers a square around `centre`, and the depth of the whole scene.
    fn new(orientation: Quat, centre: Vec3, radius: f32, scene: Bounds) -> Self {
        let (towards_light, reach) = (orientation * Vec3::Z, scene.radius() * 1.5);
        let position = centre + towards_light * ((scene.centre() - centre).dot(towards_light) + reach);
        let projection = orthographic(-radius, radius, -radius, radius, 0.0, 2.0 * reach);
        Self { lens: Lens { position, orientation, projection, near: 0.0, far: 2.0 * reach }, radius }
    }

    fn whole(scene: Bounds, towards_light: Vec3) -> Self {
        let orientation = Quat::from_rotation_arc(Vec3::Z, towards_light.normalize());
        let across = Bounds::around(scene.corners().map(|corner| orientation.inverse() * (corner - scene.centre())));
        Self::new(orientation, scene.centre(), (across.size().truncate().max_element() * 0.55).max(1e-6), scene)
    }

    /// From the world to 0 to 1 across the map and in depth.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(Vec3::splat(0.5), Quat::IDENTITY, Vec3::splat(0.5))
            * self.lens.projection
            * self.lens.view()
    }

    /// Its size in the world, in a map of so many a side.
    pub fn texel(&self, side: usize) -> f32 {
        2.0 * self.radius / side as f32
    }
}
