//! Moving, turning and scaling in the world, as the fewest changes to the numbers that are written.

use glam::{Affine3A, EulerRot, Mat3, Quat, Vec3};

use crate::document::selection::Found;
use hotset_format::scene::edit::{Change, Edit};
use hotset_format::scene::{Address, field_of, literal};
use hotset_scene::Snapshot;
use hotset_scene::camera::Camera;
use hotset_scene::layout::rotation;

/// In the world.
#[derive(Clone, Copy, Debug)]
pub enum Motion {
    Shift(Vec3),
    Turn {
        pivot: Vec3,
        axis: Vec3,
        degrees: f32,
    },
    /// Along a thing's own axes. Only an even one moves it from the pivot.
    Scale {
        pivot: Vec3,
        factors: Vec3,
    },
}

#[derive(Clone, Copy)]
enum Kind {
    Placement { angles: Vec3, scale: Vec3 },
    Light { direction: Option<Vec3> },
    View { look_at: Vec3, has_position: bool },
}

/// A placement, light or view as it was when a change began.
#[derive(Clone)]
pub struct Movable {
    address: Address,
    /// From the space of its numbers to the world.
    pub parent: Affine3A,
    pub position: Vec3,
    /// In the world. For a cell of a grid, this is that cell's.
    pub origin: Vec3,
    kind: Kind,
}

/// `new`, without the noise of arithmetic. What has not really changed stays to the last digit.
pub fn tidy(old: Vec3, new: Vec3, resolution: f32) -> Vec3 {
    let resolution = resolution.max(new.abs().max_element() * 2e-6);
    let one = |axis: usize| {
        if (new[axis] - old[axis]).abs() < resolution / 2.0 {
            old[axis]
        } else {
            literal::rounded(new[axis], resolution)
        }
    };
    Vec3::from_array([0, 1, 2].map(one))
}

/// Of the many angles that give this rotation, those that keep most of the `old` ones.
pub fn angles_near(turned: Quat, old: Vec3) -> Vec3 {
    let (x, y, z) = turned.to_euler(EulerRot::XYZ);
    let plain = Vec3::new(x, y, z).map(f32::to_degrees);
    let mut candidates = vec![plain, Vec3::new(plain.x + 180.0, 180.0 - plain.y, plain.z + 180.0)];
    // One angle alone may do, also where Y is 90 degrees and the others cannot be told apart.
    for axis in 0..3 {
        let keeping = |kept: fn(usize, usize) -> bool| {
            rotation(old * Vec3::from_array([0, 1, 2].map(|at| f32::from(kept(at, axis)))))
        };
        let own = keeping(|at, axis| at < axis).inverse() * turned * keeping(|at, axis| at > axis).inverse();
        let mut angles = old;
        angles[axis] = (2.0 * own.xyz()[axis].atan2(own.w)).to_degrees();
        candidates.push(angles);
    }
    let in_range = |angles: Vec3| angles.map(|angle| 180.0 - (180.005 - angle).rem_euclid(360.0) + 0.005);
    let written = |angles: Vec3| {
        let is_same = in_range(angles - old).abs().cmplt(Vec3::splat(0.005));
        Vec3::select(is_same, old, in_range(angles).map(|angle| literal::rounded(angle, 0.01)))
    };
    let is_right = |angles: &Vec3| Mat3::from_quat(rotation(*angles)).abs_diff_eq(Mat3::from_quat(turned), 1e-3);
    let cost = |angles: &Vec3| (angles.cmpne(old).bitmask().count_ones(), angles.abs().element_sum() as u32);
    candidates.into_iter().map(written).filter(is_right).min_by_key(cost).unwrap_or(plain)
}

impl Movable {
    /// `None` for a node, which only its mesh's file can move, and for what goes with the camera.
    pub fn new(found: Found, snapshot: &Snapshot, time: f64) -> Option<Self> {
        let (layout, address) = (&snapshot.layout, found.source(snapshot).1);
        let (parent, position, kind) = match found {
            Found::Placement(index) => {
                let spec = &Some(&layout.placements[index]).filter(|placement| !placement.fixed)?.spec;
                let (parent, origin) =
                    (layout.parent_world_at(index, time), layout.world_at(index, time).translation.into());
                let kind = Kind::Placement { angles: spec.rotation, scale: spec.scale };
                return Some(Self { address, parent, position: spec.position, origin, kind });
            }
            Found::Node { .. } => return None,
            Found::Light { host, .. } => {
                let (light, parent) = (found.light(snapshot)?, host.map(|host| layout.world_at(host, time)));
                (parent.unwrap_or_default(), light.position(), Kind::Light { direction: light.direction() })
            }
            Found::View(index) => {
                let written = &snapshot.scene().views.0[index].1;
                let camera = Camera::new(written, snapshot.bounds, 1.0);
                let look_at = written.look_at.unwrap_or(camera.target(snapshot.bounds));
                (Affine3A::IDENTITY, camera.position, Kind::View { look_at, has_position: written.position.is_some() })
            }
        };
        Some(Self { address, parent, position, origin: parent.transform_point3(position), kind })
    }

    /// Its own, in the world.
    pub fn axes(&self) -> [Vec3; 3] {
        let facing = |direction: Vec3| {
            let (forward, right) =
                (direction.normalize_or(Vec3::NEG_Z), direction.cross(Vec3::Y).normalize_or(Vec3::X));
            Mat3::from_cols(right, right.cross(forward), -forward)
        };
        let own = match self.kind {
            Kind::Placement { angles, .. } => Mat3::from_quat(rotation(angles)),
            Kind::Light { direction } => direction.map_or(Mat3::IDENTITY, facing),
            Kind::View { look_at, .. } => facing(look_at - self.position),
        };
        Vec3::AXES.map(|axis| self.parent.transform_vector3(own * axis).normalize_or(axis))
    }

    pub fn can_turn(&self) -> bool {
        !matches!(self.kind, Kind::Light { direction: None })
    }

    pub fn scale(&self) -> Option<Vec3> {
        if let Kind::Placement { scale, .. } = self.kind { Some(scale) } else { None }
    }

    /// Positions are written to `resolution`, in units of the world.
    pub fn edits(&self, motion: Motion, resolution: f32) -> Vec<Edit> {
        let (inward, from_pivot) = (self.parent.inverse(), |pivot: Vec3| self.origin - pivot);
        let (shift, turn, factors) = match motion {
            Motion::Shift(shift) => (shift, Quat::IDENTITY, Vec3::ONE),
            Motion::Turn { pivot, axis, degrees } => {
                // A mirrored parent turns the other way.
                let own_axis =
                    inward.transform_vector3(axis).normalize_or(axis) * self.parent.matrix3.determinant().signum();
                let [outer, own] = [axis, own_axis].map(|axis| Quat::from_axis_angle(axis, degrees.to_radians()));
                (outer * from_pivot(pivot) - from_pivot(pivot), own, Vec3::ONE)
            }
            Motion::Scale { pivot, factors } => (from_pivot(pivot) * (factors.x - 1.0), Quat::IDENTITY, factors),
        };
        let resolution = resolution * inward.transform_vector3(Vec3::ONE.normalize()).length();
        let position = tidy(self.position, self.position + inward.transform_vector3(shift), resolution);

        let mut edits = Vec::new();
        let mut write = |field, old: Vec3, new: Vec3| {
            let values = if field == "scale" { literal::scale(new) } else { new.to_array().into() };
            if new != old && new.is_finite() {
                edits.push(Edit { address: field_of(&self.address, field), change: Change::Numbers(values) });
            }
        };
        let is_unwritten = matches!(self.kind, Kind::View { has_position: false, .. });
        write("position", if is_unwritten { Vec3::NAN } else { self.position }, position);
        match self.kind {
            Kind::Placement { angles, scale } => {
                if turn != Quat::IDENTITY {
                    write("rotation", angles, angles_near(turn * rotation(angles), angles));
                }
                let scaled = (scale * factors).map(|size| literal::rounded(size, size.abs() / 1000.0));
                write("scale", scale, Vec3::select(factors.cmpeq(Vec3::ONE), scale, scaled));
            }
            Kind::Light { direction: Some(old) } => {
                write("direction", old, tidy(old, turn * old, old.length() / 900.0))
            }
            Kind::Light { direction: None } => {}
            Kind::View { look_at, .. } => {
                write("look_at", look_at, tidy(look_at, position + turn * (look_at - self.position), resolution));
            }
        }
        edits
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn turned(old: [f32; 3], axis: Vec3, degrees: f32) -> [f32; 3] {
        angles_near(Quat::from_axis_angle(axis, degrees.to_radians()) * rotation(old.into()), old.into()).into()
    }

    #[test]
    fn a_turn_changes_one_angle_where_one_will_do() {
        assert_eq!(turned([0.0, 80.0, 0.0], Vec3::Y, 45.0), [0.0, 125.0, 0.0]);
        assert_eq!(turned([0.0, 90.0, 0.0], Vec3::Y, 90.0), [0.0, 180.0, 0.0]);
        assert_eq!(turned([0.0, 170.0, 0.0], Vec3::Y, 30.0), [0.0, -160.0, 0.0]);
        assert_eq!(turned([0.0, 90.0, 12.3456], Vec3::X, 15.0), [15.0, 90.0, 12.3456]);
        assert_eq!(turned([-90.0, 0.0, 720.0], Vec3::X, 90.0), [0.0, 0.0, 720.0]);
    }

    proptest! {
        #![proptest_config(hotset_testing::seeded(300))]

        #[test]
        fn the_angles_give_the_rotation(old in [-12..12i8, -12..12, -12..12], axis in 0..3usize, degrees in -200f32..200.0) {
            let (old, axis) = (old.map(|step| f32::from(step) * 15.0), Vec3::AXES[axis]);
            let expected = Mat3::from_axis_angle(axis, degrees.to_radians()) * Mat3::from_quat(rotation(old.into()));
            prop_assert!(Mat3::from_quat(rotation(turned(old, axis, degrees).into())).abs_diff_eq(expected, 2e-3));
        }
    }
}
