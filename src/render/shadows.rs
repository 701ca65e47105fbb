//! The sun's shadows: one map of the whole scene, and finer ones around the view when the camera is close.

use glam::camera::rh::proj::opengl::orthographic;
use glam::{Mat4, Quat, Vec3};

use crate::camera::Lens;
use crate::format::mesh::Bounds;

pub const CASCADES: usize = 3;
/// Of one cascade. They lie two by two in one texture.
pub const SIDE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cascade {
    pub lens: Lens,
    radius: f32,
}

impl Cascade {
    /// Covers a square around `centre` as the sun sees it, and the depth of the whole scene.
    fn new(orientation: Quat, centre: Vec3, radius: f32, scene: Bounds) -> Self {
        let (towards_sun, reach) = (orientation * Vec3::Z, scene.radius() * 1.5);
        let position = centre + towards_sun * ((scene.centre() - centre).dot(towards_sun) + reach);
        let projection = orthographic(-radius, radius, -radius, radius, 0.0, 2.0 * reach);
        Self { lens: Lens { position, orientation, projection, near: 0.0, far: 2.0 * reach }, radius }
    }

    /// From the world to 0 to 1 across the map and in depth.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(Vec3::splat(0.5), Quat::IDENTITY, Vec3::splat(0.5))
            * self.lens.projection
            * self.lens.view()
    }

    pub fn texel(&self) -> f32 {
        2.0 * self.radius / SIDE as f32
    }
}

/// The coarsest first.
pub fn fit(scene: Bounds, sun: Vec3, eye: &Lens) -> Vec<Cascade> {
    let orientation = Quat::from_rotation_arc(Vec3::Z, sun.normalize());
    let across = Bounds::around(scene.corners().map(|corner| orientation.inverse() * (corner - scene.centre())));
    let whole = (across.size().truncate().max_element() * 0.55).max(1e-6);
    // What is nearest in view lies about as far off as the scene's box, or its floor if the eye is inside.
    let nearest = scene
        .distance_to(eye.position)
        .max((eye.position.y - scene.min.y).clamp(0.0, scene.size().y))
        .max(whole / 200.0);
    let spread =
        if eye.is_orthographic() { eye.scale().min_element() * nearest } else { eye.scale().min_element().max(0.5) };
    let finest = nearest / spread * 1.2;
    let finer = [(finest * whole).sqrt(), finest].map(|radius| (radius.log2() * 2.0).ceil() / 2.0).map(f32::exp2);
    let worthwhile = [finer[0] < whole / 1.5 && finer[0] > finer[1] * 1.5, finer[1] < whole / 1.3];
    let around_view =
        finer.into_iter().zip(worthwhile).filter(|(_, worthwhile)| *worthwhile).map(move |(radius, _)| {
            // Moving in steps of whole texels keeps edges still, and in large steps keeps redrawing rare.
            let wanted = orientation.inverse() * (eye.position + eye.forward() * (nearest + radius * 0.6));
            let stepped = (wanted / (radius / 4.0)).round() * (radius / 4.0);
            Cascade::new(orientation, orientation * stepped.with_z(0.0), radius, scene)
        });
    [Cascade::new(orientation, scene.centre(), whole, scene)].into_iter().chain(around_view).collect()
}
