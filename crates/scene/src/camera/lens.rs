//! A camera's matrices for one picture.

use glam::camera::rh::proj::opengl::{orthographic, perspective};
use glam::{Mat3, Mat4, Quat, Vec2, Vec3};

use super::{Camera, usable_radius};
use hotset_format::mesh::Bounds;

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
        if let Some(height) = self.ortho {
            // Depth is spread evenly, so the range is kept tight.
            let near = self.near.unwrap_or(0.0);
            let far = self.far.unwrap_or((self.position.distance(bounds.centre()) + radius) * 2.0).max(near * 1.001);
            let half = Vec2::new(aspect, 1.0) * height / 2.0;
            let projection = orthographic(-half.x, half.x, -half.y, half.y, near, far);
            return Lens { position: self.position, orientation: self.orientation, projection, near, far };
        }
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
    /// One face of a cube around the eye, as table 3.19 of the OpenGL 3.3 specification lays them out.
    pub fn cube_face(&self, face: usize) -> Self {
        let forward = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z][face];
        let up = if forward.y == 0.0 { Vec3::NEG_Y } else { Vec3::Z * forward.y };
        let orientation = Quat::from_mat3(&Mat3::from_cols(forward.cross(up), up, -forward));
        let near = if self.near > 0.0 { self.near } else { self.far / 1e4 };
        Self { orientation, projection: perspective(std::f32::consts::FRAC_PI_2, 1.0, near, self.far), near, ..*self }
    }

    pub fn is_orthographic(&self) -> bool {
        self.projection.w_axis.w == 1.0
    }

    pub fn forward(&self) -> Vec3 {
        self.orientation * Vec3::NEG_Z
    }

    pub fn view(&self) -> Mat4 {
        Mat4::from_quat(self.orientation.inverse()) * Mat4::from_translation(-self.position)
    }

    /// Through a point of the picture, from -1 to 1: where it starts, and a step along it that goes one unit forward.
    pub fn ray(&self, point: Vec2) -> (Vec3, Vec3) {
        let aside = self.orientation * (point / self.scale()).extend(0.0);
        if self.is_orthographic() {
            (self.position + aside, self.forward())
        } else {
            (self.position, self.forward() + aside)
        }
    }

    /// How much of the world the picture spans at a point, from bottom to top.
    pub fn height_at(&self, point: Vec3) -> f32 {
        let distance = if self.is_orthographic() { 1.0 } else { (point - self.position).dot(self.forward()).abs() };
        2.0 * distance / self.scale().y
    }

    /// Where a point is in the picture, from -1 to 1, if it is in front of the eye.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let seen = self.orientation.inverse() * (point - self.position);
        (seen.z < 0.0).then(|| seen.truncate() * self.scale() / if self.is_orthographic() { 1.0 } else { -seen.z })
    }

    /// The distance along the view that a value from the depth buffer stands for.
    pub fn distance(&self, depth: f32) -> f32 {
        if self.is_orthographic() {
            return self.near + depth * (self.far - self.near);
        }
        let (near, far) = (f64::from(self.near), f64::from(self.far));
        (near * far / (far - f64::from(depth) * (far - near))) as f32
    }

    pub fn scale(&self) -> Vec2 {
        Vec2::new(self.projection.x_axis.x, self.projection.y_axis.y)
    }
}
