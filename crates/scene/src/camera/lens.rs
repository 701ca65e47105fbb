//! A camera's matrices for one picture.

use glam::camera::rh::proj::opengl::{orthographic, perspective};
use glam::{Mat3, Mat4, Quat, Vec2, Vec3, Vec4};
use hotset_format::mesh::Bounds;
use hotset_format::scene::Mirror;

use super::{Camera, usable_radius};

/// The far plane lies at least this many times as far away as the near plane.
const MIN_FAR_TO_NEAR: f32 = 1.001;

/// A mirror clips this share of the eye's distance above its plane, so that a surface in the plane does not flicker.
const MIRROR_CLEARANCE: f32 = 1e-4;

/// A camera's pose and projection, with its clipping distances decided.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub position: Vec3,
    pub orientation: Quat,
    pub projection: Mat4,
    pub near: f32,
    pub far: f32,
}

impl Camera {
    /// Returns the lens for a picture of a scene. Unless the camera sets `near` and `far`, they are fitted to the
    /// scene's bounds, with a wide margin for vertices that shaders move.
    pub fn lens(&self, bounds: Bounds, aspect: f32) -> Lens {
        let bounds = bounds.or_unit();
        let radius = usable_radius(bounds);
        let farthest = self.position.distance(bounds.centre()) + radius;
        if let Some(height) = self.ortho {
            // Orthographic depth is spread evenly, so a wider range would cost precision everywhere.
            let near = self.near.unwrap_or(0.0);
            let far = self.far.unwrap_or(farthest * 2.0).max(near * MIN_FAR_TO_NEAR);
            let half = Vec2::new(aspect, 1.0) * height / 2.0;
            let projection = orthographic(-half.x, half.x, -half.y, half.y, near, far);
            return Lens { position: self.position, orientation: self.orientation, projection, near, far };
        }
        // The precision of perspective depth depends on the near plane, so the far plane can be generous.
        let far = self.far.unwrap_or(farthest * 100.0);
        let nearest = bounds.distance_to(self.position);
        let near = self.near.unwrap_or((nearest / 20.0).max(radius / 5000.0).min(far / 100.0));
        let far = far.max(near * MIN_FAR_TO_NEAR);
        let projection = perspective(self.fov.to_radians(), aspect, near, far);
        Lens { position: self.position, orientation: self.orientation, projection, near, far }
    }
}

impl Lens {
    /// Returns the lens for one face of a cube around the eye. Table 3.19 of the OpenGL 3.3 specification has the
    /// faces.
    pub fn cube_face(&self, face: usize) -> Self {
        let forward = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z][face];
        let up = if forward.y == 0.0 { Vec3::NEG_Y } else { Vec3::Z * forward.y };
        let orientation = Quat::from_mat3(&Mat3::from_cols(forward.cross(up), up, -forward));
        // An orthographic lens may start at 0, which a perspective one cannot.
        let near = if self.near > 0.0 { self.near } else { self.far / 1e4 };
        Self { orientation, projection: perspective(std::f32::consts::FRAC_PI_2, 1.0, near, self.far), near, ..*self }
    }

    /// Returns the lens that sees this one's reflection in a plane, at the same place in the picture. It clips away
    /// what lies beyond the plane.
    pub fn mirrored(&self, mirror: &Mirror) -> Self {
        let height = (self.position - mirror.point).dot(mirror.normal.normalize());
        let towards_eye = mirror.normal.normalize() * height.signum();
        let reflected = |axis: Vec3| (self.orientation * axis).reflect(towards_eye);
        // An orientation cannot mirror, so X is reversed in it, and reversed again in the projection.
        let orientation =
            Quat::from_mat3(&Mat3::from_cols(-reflected(Vec3::X), reflected(Vec3::Y), reflected(Vec3::Z)));
        let projection = self.projection * Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0));
        let plane = (orientation.inverse() * towards_eye).extend(-height.abs() * (1.0 + MIRROR_CLEARANCE));
        let position = self.position - 2.0 * height.abs() * towards_eye;
        Self { position, orientation, projection: with_near_plane(projection, plane), ..*self }
    }

    /// Returns whether it sees a mirror image, in which front faces are clockwise.
    pub fn is_mirrored(&self) -> bool {
        self.scale().x < 0.0
    }

    /// Returns the lens with its picture moved by so many pixels of a target of this size.
    pub fn shifted(&self, pixels: Vec2, [width, height]: [usize; 2]) -> Self {
        let shift = 2.0 * pixels / Vec2::new(width as f32, height as f32);
        Self { projection: Mat4::from_translation(shift.extend(0.0)) * self.projection, ..*self }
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

    /// Returns the origin and the direction of the ray through a point of the picture, whose sides run from -1 to 1.
    /// The direction is scaled to go one unit forward.
    pub fn ray(&self, point: Vec2) -> (Vec3, Vec3) {
        let aside = self.orientation * (point / self.scale()).extend(0.0);
        if self.is_orthographic() {
            (self.position + aside, self.forward())
        } else {
            (self.position, self.forward() + aside)
        }
    }

    /// Returns the height of the picture in world units, at the depth of a point.
    pub fn height_at(&self, point: Vec3) -> f32 {
        let distance = if self.is_orthographic() { 1.0 } else { (point - self.position).dot(self.forward()).abs() };
        2.0 * distance / self.scale().y
    }

    /// Returns where a point is in the picture, from -1 to 1, if it is in front of the eye.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let in_view = self.orientation.inverse() * (point - self.position);
        let divisor = if self.is_orthographic() { 1.0 } else { -in_view.z };
        (in_view.z < 0.0).then(|| in_view.truncate() * self.scale() / divisor)
    }

    /// Returns the distance along the view that a value from the depth buffer stands for.
    pub fn distance(&self, depth: f32) -> f32 {
        if self.is_orthographic() {
            return self.near + depth * (self.far - self.near);
        }
        let near = f64::from(self.near);
        let far = f64::from(self.far);
        (near * far / (far - f64::from(depth) * (far - near))) as f32
    }

    /// Returns the factors by which the projection scales X and Y.
    pub fn scale(&self) -> Vec2 {
        Vec2::new(self.projection.x_axis.x, self.projection.y_axis.y)
    }
}

/// Returns a projection whose near plane is `plane`, which is in view space and faces away from the eye. The method is
/// from Lengyel, "Oblique View Frustum Depth Projection and Clipping", 2005.
fn with_near_plane(projection: Mat4, plane: Vec4) -> Mat4 {
    let view_from_clip = projection.as_dmat4().inverse();
    let in_clip_space = view_from_clip.transpose() * plane.as_dvec4();
    // The far plane is tilted too. It is made to pass through the frustum's corner that is furthest from `plane`.
    let at_far_corner = in_clip_space.x.abs() + in_clip_space.y.abs() + in_clip_space.z + in_clip_space.w;
    // If even that corner is clipped, nothing is in view at any scale.
    let scale = if at_far_corner > 0.0 { (2.0 / at_far_corner) as f32 } else { 1.0 };
    let mut rows = projection.transpose();
    rows.z_axis = plane * scale - rows.w_axis;
    rows.transpose()
}
