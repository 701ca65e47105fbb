//! The shadow maps of the lights besides the sun: point lights, spot lights, and parallel lights inside meshes.

use glam::camera::rh::proj::opengl::perspective;
use glam::{Mat4, Quat, Vec3};
use hotset_format::mesh::{Beam, Bounds};
use hotset_scene::camera::Lens;
use hotset_scene::lights::PlacedLight;

use super::SUN_HALF_ANGLE;
use super::cascade::Cascade;

const CUBE_FACES: usize = 6;
/// The widest half angle, in radians, that a spot light gets a single map for. A wider one gets a cube.
const WIDEST_CONE: f32 = 1.05;
/// A spot light's map is wider than its cone by this angle.
const CONE_MARGIN: f32 = 0.03;
/// The half angle of a cube's face. It is a little over 45 degrees, so that a filter stays inside one face.
const FACE_HALF_ANGLE: f32 = 0.79;
/// A lamp's radius in a refined picture, as a share of its distance from the centre of the scene.
const LAMP_SIZE: f32 = 0.02;
/// A lamp that is further off than this many radii of the scene grows no larger.
const FARTHEST_FOR_SIZE: f32 = 4.0;
/// The largest ratio of the far plane to the near one, beyond which depth would be too coarse.
const MOST_DEPTH_RATIO: f32 = 20_000.0;

/// The views that one light's shadows are drawn from.
#[derive(Clone, Debug)]
pub struct LampShadow {
    /// The light's index among the snapshot's lights.
    pub light: usize,
    /// One view, or the six faces of a cube.
    pub lenses: Vec<Lens>,
}

/// The size of a shadow texel in the world is `at_origin + per_distance * distance`.
pub struct TexelSize {
    pub at_origin: f32,
    pub per_distance: f32,
}

impl LampShadow {
    /// `jitter` is a point of the unit ball, which chooses the point on the lamp that the shadows are cast from.
    pub fn new(light: usize, placed: &PlacedLight, scene: Bounds, jitter: Vec3) -> Self {
        let distance = placed.position.distance(scene.centre());
        // The ground may lie well outside the scene, but what is past the far plane is still shaded.
        let far = distance + scene.radius().max(1e-6);
        let near = (scene.distance_to(placed.position) / 2.0).max(far / MOST_DEPTH_RATIO);
        let cone = |half_angle: f32| Lens {
            position: placed.position + jitter * LAMP_SIZE * distance.min(scene.radius() * FARTHEST_FOR_SIZE),
            orientation: Quat::from_rotation_arc(Vec3::NEG_Z, placed.direction),
            projection: perspective(2.0 * half_angle, 1.0, near, far),
            near,
            far,
        };
        let lenses = match placed.light.beam {
            Beam::Parallel => vec![Cascade::around_scene(scene, jitter * SUN_HALF_ANGLE - placed.direction).lens],
            Beam::Spot { outer, .. } if outer <= WIDEST_CONE => vec![cone(outer.max(0.0) + CONE_MARGIN)],
            Beam::Spot { .. } | Beam::Point => {
                let lens = cone(FACE_HALF_ANGLE);
                (0..CUBE_FACES).map(|face| Lens { orientation: lens.cube_face(face).orientation, ..lens }).collect()
            }
        };
        Self { light, lenses }
    }

    pub fn is_cube(&self) -> bool {
        self.lenses.len() == CUBE_FACES
    }

    /// Returns the matrix from a point relative to the lamp to clip space. For a cube, the shader first turns the point
    /// to its face.
    pub fn clip_from_lamp_relative(&self) -> Mat4 {
        let lens = &self.lenses[0];
        lens.projection * Mat4::from_quat(if self.is_cube() { Quat::IDENTITY } else { lens.orientation.inverse() })
    }

    /// Returns the size of a texel, for maps with so many texels along their side.
    pub fn texel_size(&self, side: usize) -> TexelSize {
        let lens = &self.lenses[0];
        let size = 2.0 / lens.scale().x / side as f32;
        if lens.is_orthographic() {
            TexelSize { at_origin: size, per_distance: 0.0 }
        } else {
            TexelSize { at_origin: 0.0, per_distance: size }
        }
    }
}
