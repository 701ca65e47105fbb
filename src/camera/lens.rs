//! A camera's matrices for one picture.

use glam::camera::rh::proj::opengl::perspective;
use glam::{Mat4, Quat, Vec2, Vec3};

use super::{Camera, usable_radius};
use crate::format::mesh::Bounds;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub position: Vec3,
    pub orientation: Quat,
    pub projection: Mat4,
    pub near: f32,
    pub far: f32,
}

impl Camera {
    /// Fits near and far to the scene, with a wide margin for vertices that shaders move.
    pub fn lens(&self, bounds: Bounds, aspect: f32) -> Lens {
        let bounds = bounds.or_unit();
        let radius = usable_radius(bounds);
        // Depth precision hangs on the near plane, so the far one can be generous.
        let far = self.far.unwrap_or((self.position.distance(bounds.centre()) + radius) * 100.0);
        let near =
            self.near.unwrap_or((bounds.distance_to(self.position) / 20.0).max(radius / 5000.0).min(far / 100.0));
        let far = far.max(near * 1.001);
        let projection = perspective(self.fov.to_radians(), aspect, near, far);
        Lens { position: self.position, orientation: self.orientation, projection, near, far }
    }
}

impl Lens {
    pub fn forward(&self) -> Vec3 {
        self.orientation * Vec3::NEG_Z
    }

    pub fn view(&self) -> Mat4 {
        Mat4::from_quat(self.orientation.inverse()) * Mat4::from_translation(-self.position)
    }

    /// The way from the eye through a point of the picture, from -1 to 1, scaled to go one unit forward.
    pub fn ray(&self, point: Vec2) -> Vec3 {
        self.orientation * (point / self.scale()).extend(-1.0)
    }

    /// Where a point is in the picture, from -1 to 1, if it is in front of the eye.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let seen = self.orientation.inverse() * (point - self.position);
        (seen.z < 0.0).then(|| seen.truncate() * self.scale() / -seen.z)
    }

    /// The distance along the view that a value from the depth buffer stands for.
    pub fn distance(&self, depth: f32) -> f32 {
        let (near, far) = (f64::from(self.near), f64::from(self.far));
        (near * far / (far - f64::from(depth) * (far - near))) as f32
    }

    pub fn scale(&self) -> Vec2 {
        Vec2::new(self.projection.x_axis.x, self.projection.y_axis.y)
    }
}
