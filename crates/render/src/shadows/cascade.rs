//! The orthographic view of one shadow map of a parallel light.

use glam::camera::rh::proj::opengl::orthographic;
use glam::{Mat4, Quat, Vec3};
use hotset_format::mesh::Bounds;
use hotset_scene::camera::Lens;

/// The depth that a map covers on each side of the scene's centre, in radii of the scene.
const HALF_DEPTH: f32 = 1.5;
/// A map of the whole scene is a tenth wider than the scene.
const PADDED_HALF: f32 = 0.55;

/// A square of the scene as a parallel light sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cascade {
    pub lens: Lens,
    /// Half the side of the square, in the world.
    pub(super) half_side: f32,
}

impl Cascade {
    /// Covers a square around `centre`, through the depth of the whole scene.
    pub(super) fn new(orientation: Quat, centre: Vec3, half_side: f32, scene: Bounds) -> Self {
        let towards_light = orientation * Vec3::Z;
        let half_depth = scene.radius() * HALF_DEPTH;
        let position = centre + towards_light * ((scene.centre() - centre).dot(towards_light) + half_depth);
        let far = 2.0 * half_depth;
        let projection = orthographic(-half_side, half_side, -half_side, half_side, 0.0, far);
        Self { lens: Lens { position, orientation, projection, near: 0.0, far }, half_side }
    }

    pub(super) fn around_scene(scene: Bounds, towards_light: Vec3) -> Self {
        let orientation = Quat::from_rotation_arc(Vec3::Z, towards_light.normalize());
        let corners = scene.corners().map(|corner| orientation.inverse() * (corner - scene.centre()));
        let longer_side = Bounds::around(corners).size().truncate().max_element();
        Self::new(orientation, scene.centre(), (longer_side * PADDED_HALF).max(1e-6), scene)
    }

    /// Returns the matrix from the world to the map's UV and depth, which all run from 0 to 1.
    pub fn map_from_world(&self) -> Mat4 {
        let map_from_clip = Mat4::from_scale_rotation_translation(Vec3::splat(0.5), Quat::IDENTITY, Vec3::splat(0.5));
        map_from_clip * self.lens.projection * self.lens.view()
    }

    /// Returns the size of a texel in the world, for a map with so many texels along its side.
    pub fn texel_size(&self, side: usize) -> f32 {
        2.0 * self.half_side / side as f32
    }
}
