//! The first-person camera, steered by abstract input.

mod lens;
#[cfg(test)]
mod tests;
mod viewpoint;

use glam::{Mat3, Quat, Vec2, Vec3};
pub use lens::Lens;
pub use viewpoint::Viewpoint;

use hotset_format::mesh::Bounds;
use hotset_format::scene::{Camera as Written, Mode};

const PITCH_LIMIT: f32 = 89f32.to_radians();
const RADIANS_A_POINT: f32 = 0.001;
const KEY_TURN_RADIANS_A_SECOND: f32 = 1.4;
const FAST: f32 = 4.0;

/// The keys that are held, each from -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Steering {
    /// Right, up and forward.
    pub travel: Vec3,
    /// Right, up and clockwise.
    pub turn: Vec3,
    pub fast: bool,
}

impl Steering {
    pub fn is_idle(&self) -> bool {
        self.travel == Vec3::ZERO && self.turn == Vec3::ZERO
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: Vec3,
    pub orientation: Quat,
    /// Vertical, in degrees.
    pub fov: f32,
    /// The height that it sees, if it is orthographic.
    pub ortho: Option<f32>,
    pub mode: Mode,
    /// What `Fly` and `Walk` keep level with.
    pub up: Vec3,
    /// Units a second.
    pub speed: f32,
    pub sensitivity: f32,
    pub near: Option<f32>,
    pub far: Option<f32>,
}

impl Camera {
    /// The camera as a file describes it. Without a position, it frames `bounds`.
    pub fn new(written: &Written, bounds: Bounds, aspect: f32) -> Self {
        let bounds = bounds.or_unit();
        let up = written.up.normalize();
        let mut camera = Self {
            position: Vec3::ZERO,
            orientation: Quat::IDENTITY,
            fov: written.fov,
            ortho: written.ortho,
            mode: written.mode,
            up,
            speed: 1.0,
            sensitivity: 1.0,
            near: None,
            far: None,
        };
        camera.adopt_settings(written, bounds);
        match written.position {
            Some(position) => {
                camera.position = position;
                camera.face(written.look_at.map_or(Vec3::NEG_Z, |target| target - position));
            }
            None => {
                camera.face(framing_direction(bounds, up));
                let centre = written.look_at.unwrap_or(bounds.centre());
                camera.frame(
                    bounds.union(Bounds { min: 2.0 * centre - bounds.max, max: 2.0 * centre - bounds.min }),
                    aspect,
                );
                camera.ortho = written.ortho;
            }
        }
        camera
    }

    /// Takes all that a file says but the pose, the field of view and the mode.
    pub fn adopt_settings(&mut self, written: &Written, bounds: Bounds) {
        self.speed = written.speed.unwrap_or(usable_radius(bounds.or_unit()));
        (self.sensitivity, self.near, self.far) = (written.sensitivity, written.near, written.far);
    }

    pub fn forward(&self) -> Vec3 {
        self.orientation * Vec3::NEG_Z
    }

    pub fn face(&mut self, direction: Vec3) {
        let forward = direction.normalize_or(Vec3::NEG_Z);
        // Looking along `up`, the picture's right is the world's.
        let sideways = Vec3::X.reject_from_normalized(forward).normalize_or(forward.any_orthonormal_vector());
        let right =
            Some(forward.cross(self.up)).filter(|right| right.length() > 1e-5).map_or(sideways, Vec3::normalize);
        self.orientation = Quat::from_mat3(&Mat3::from_cols(right, right.cross(forward), -forward)).normalize();
    }

    /// Backs away from the box, without turning, until all of it shows.
    pub fn frame(&mut self, bounds: Bounds, aspect: f32) {
        const MARGIN: f32 = 1.15;
        let slope = Vec2::new(aspect, 1.0) * (self.fov.to_radians() / 2.0).tan() / MARGIN;
        let needed = |corner: Vec3| {
            let seen = self.orientation.inverse() * (corner - bounds.centre());
            seen.z + (seen.truncate().abs() / slope).max_element()
        };
        let distance = bounds.corners().map(needed).into_iter().fold(usable_radius(bounds) * MARGIN, f32::max);
        self.position = bounds.centre() - self.forward() * distance;
        let seen = Bounds::around(bounds.corners().map(|corner| self.orientation.inverse() * corner)).size();
        self.ortho = self.ortho.map(|_| (seen.y.max(seen.x / aspect) * MARGIN).max(1e-6));
    }

    /// Turns by a mouse movement, in points right and down.
    pub fn look(&mut self, points: Vec2) {
        self.turn(Vec3::new(points.x, -points.y, 0.0) * RADIANS_A_POINT * self.sensitivity);
    }

    /// Radians right, up and clockwise.
    fn turn(&mut self, by: Vec3) {
        let turned = if self.mode == Mode::Free {
            self.orientation * Quat::from_rotation_y(-by.x) * Quat::from_rotation_x(by.y) * Quat::from_rotation_z(-by.z)
        } else {
            let pitch = self.forward().dot(self.up).atan2((self.orientation * Vec3::Y).dot(self.up));
            let wanted = if by.y == 0.0 { pitch } else { (pitch + by.y).clamp(-PITCH_LIMIT, PITCH_LIMIT) };
            Quat::from_axis_angle(self.up, -by.x) * self.orientation * Quat::from_rotation_x(wanted - pitch)
        };
        self.orientation = turned.normalize();
    }

    pub fn steer(&mut self, steering: &Steering, seconds: f32) {
        if steering.turn != Vec3::ZERO {
            self.turn(steering.turn * KEY_TURN_RADIANS_A_SECOND * seconds);
        }
        let right = self.orientation * Vec3::X;
        let (up, forward) = match self.mode {
            Mode::Fly => (self.up, self.forward()),
            Mode::Walk => (self.up, self.up.cross(right)),
            Mode::Free => (self.orientation * Vec3::Y, self.forward()),
        };
        let direction = Mat3::from_cols(right, up, forward) * steering.travel;
        self.position += direction.normalize_or_zero() * self.speed * seconds * if steering.fast { FAST } else { 1.0 };
    }

    /// Swings around a point, which stays where it is in the picture. Radians right and down, as a hand drags the scene.
    pub fn orbit(&mut self, pivot: Vec3, by: Vec2) {
        let seen = self.orientation.inverse() * (self.position - pivot);
        self.turn(Vec3::new(by.x, -by.y, 0.0));
        self.position = pivot + self.orientation * seen;
    }

    /// Slides so that a point follows the cursor. `by` is right and down, in picture heights.
    pub fn pan(&mut self, point: Vec3, by: Vec2) {
        let height = 2.0 * (point - self.position).dot(self.forward()).abs() * (self.fov.to_radians() / 2.0).tan();
        self.position += self.orientation * Vec3::new(-by.x, by.y, 0.0) * self.ortho.unwrap_or(height);
    }

    pub fn zoom(&mut self, notches: f32) {
        let factor = 0.92f32.powf(notches);
        match &mut self.ortho {
            Some(height) => *height = (*height * factor).clamp(1e-6, 1e9),
            None => self.fov = (self.fov * factor).clamp(1.0, 90.0),
        }
    }

    /// Moves towards a point, which stays where it is in the picture.
    pub fn dolly(&mut self, point: Vec3, notches: f32) {
        let (factor, offset) = (0.85f32.powf(notches), self.position - point);
        let moved = if self.ortho.is_some() { offset.reject_from_normalized(self.forward()) } else { offset };
        self.ortho = self.ortho.map(|height| (height * factor).clamp(1e-6, 1e9));
        self.position += moved * (factor - 1.0);
    }

    /// Changes the projection, and keeps the size of what is as far away as `point`.
    pub fn set_orthographic(&mut self, is_orthographic: bool, point: Vec3, scene: Bounds) {
        let (slope, distance) =
            (2.0 * (self.fov.to_radians() / 2.0).tan(), (point - self.position).dot(self.forward()));
        let height = self.ortho.unwrap_or((distance * slope).abs().max(1e-6));
        let ahead = self.position + self.forward() * distance;
        // From outside the scene, since the picture starts at the camera whichever way it turns.
        let clear = ahead.distance(scene.centre()) + 1.5 * usable_radius(scene);
        self.position = ahead - self.forward() * if is_orthographic { clear } else { height / slope };
        self.ortho = is_orthographic.then_some(height);
    }

    /// Looks at `point` along a direction, from as far away as it is now.
    pub fn look_along(&mut self, direction: Vec3, point: Vec3) {
        let distance = (point - self.position).dot(self.forward()).abs();
        self.face(direction);
        self.position = point - self.forward() * distance;
    }

    pub fn change_speed(&mut self, notches: f32) {
        self.speed = (self.speed * 1.25f32.powf(notches)).clamp(1e-6, 1e9);
    }

    pub fn next_mode(&mut self) {
        self.set_mode(match self.mode {
            Mode::Fly => Mode::Walk,
            Mode::Walk => Mode::Free,
            Mode::Free => Mode::Fly,
        });
    }

    pub fn set_mode(&mut self, mode: Mode) {
        if std::mem::replace(&mut self.mode, mode) == Mode::Free && mode != Mode::Free {
            self.face(self.forward());
        }
    }

    /// A point straight ahead, about as far away as the scene is.
    pub fn target(&self, bounds: Bounds) -> Vec3 {
        let bounds = bounds.or_unit();
        self.position
            + self.forward() * (bounds.centre() - self.position).dot(self.forward()).max(usable_radius(bounds) / 2.0)
    }
}

/// A single point has no size to go by.
fn usable_radius(bounds: Bounds) -> f32 {
    Some(bounds.radius()).filter(|radius| *radius > 1e-12).unwrap_or(1.0)
}

/// Down -Z, unless that would show something flat edge on.
fn framing_direction(bounds: Bounds, up: Vec3) -> Vec3 {
    let size = bounds.size();
    let is_flat = |side: f32| side < 0.15 * size.z;
    let slant = Vec3::new(if is_flat(size.x) { -1.0 } else { 0.0 }, if is_flat(size.y) { -0.7 } else { 0.0 }, -1.0);
    if up.abs_diff_eq(Vec3::Z, 1e-3) { Vec3::Y } else { slant }
}
