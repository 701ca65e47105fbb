//! The shadows of point, spot and parallel lights.

use glam::camera::rh::proj::opengl::perspective;
use glam::{Mat4, Quat, Vec3};

use super::{Cascade, SUN_SIZE};
use hotset_format::mesh::{Beam, Bounds};
use hotset_scene::camera::Lens;
use hotset_scene::lights::PlacedLight;

/// Half angles in radians. A wider cone gets a cube, whose faces overlap a little so that a filter stays inside one.
const WIDEST_CONE: f32 = 1.05;
const FACE: f32 = 0.79;
/// In a refined picture, as a share of its distance from the middle of the scene.
const LAMP_SIZE: f32 = 0.02;

#[derive(Clone, Debug)]
pub struct LampShadow {
    /// Among the snapshot's lights.
    pub light: usize,
    /// One, or the six faces of a cube.
    pub lenses: Vec<Lens>,
}

impl LampShadow {
    /// `spread` is the point on the lamp, within a unit ball.
    pub fn new(light: usize, placed: &PlacedLight, scene: Bounds, spread: Vec3) -> Self {
        let away = placed.position.distance(scene.centre());
        // The ground may lie well outside the scene, and what is past the far plane is still shaded.
        let far = away + scene.radius().max(1e-6);
        let near = (scene.distance_to(placed.position) / 2.0).max(far / 20_000.0);
        let cone = |half_angle: f32| Lens {
            position: placed.position + spread * LAMP_SIZE * away.min(scene.radius() * 4.0),
            orientation: Quat::from_rotation_arc(Vec3::NEG_Z, placed.direction),
            projection: perspective(2.0 * half_angle, 1.0, near, far),
            near,
            far,
        };
        let lenses = match placed.light.beam {
            Beam::Parallel => vec![Cascade::whole(scene, spread * SUN_SIZE - placed.direction).lens],
            Beam::Spot { outer, .. } if outer <= WIDEST_CONE => vec![cone(outer.max(0.0) + 0.03)],
            _ => {
                (0..6).map(|face| Lens { orientation: cone(FACE).cube_face(face).orientation, ..cone(FACE) }).collect()
            }
        };
        Self { light, lenses }
    }

    pub fn is_cube(&self) -> bool {
        self.lenses.len() == 6
    }

    /// To clip space, from the way from the lamp to a point. For a cube, the shader turns that to its face first.
    pub fn matrix(&self) -> Mat4 {
        let lens = &self.lenses[0];
        lens.projection * Mat4::from_quat(if self.is_cube() { Quat::IDENTITY } else { lens.orientation.inverse() })
    }

    /// A texel's size in the world: for each unit of distance, and at none.
    pub fn texel(&self, side: usize) -> [f32; 2] {
        let size = 2.0 / self.lenses[0].scale().x / side as f32;
        if self.lenses[0].is_orthographic() { [0.0, size] } else { [size, 0.0] }
    }
}
