//! Where placements are at one time, for many in a row.

use glam::{Affine3A, Mat3A, Quat, Vec3};

use super::layout::{self, Layout, Placement};
use hotset_format::mesh::Bounds;
use hotset_format::scene::Placement as Spec;

/// A placement's rotation, spin and scale.
#[derive(Clone, Copy, PartialEq)]
pub struct Turning {
    rest: Quat,
    spin: Vec3,
    scale: Vec3,
}

impl Turning {
    pub fn of(spec: &Spec) -> Self {
        Self { rest: layout::rotation(spec.rotation), spin: spec.spin, scale: spec.scale }
    }

    #[inline]
    pub fn at(&self, time: f64) -> Mat3A {
        let mut turn = self.rest;
        for (speed, axis) in self.spin.to_array().into_iter().zip(Vec3::AXES).filter(|(speed, _)| *speed != 0.0) {
            // Whole turns go while it is still precise. `%` takes longer than all the rest.
            let degrees = f64::from(speed) * time;
            let rest = degrees - 360.0 * ((degrees / 360.0) as i64) as f64;
            turn *= Quat::from_axis_angle(axis, (rest as f32).to_radians());
        }
        Affine3A::from_scale_rotation_translation(self.scale, turn, Vec3::ZERO).matrix3
    }
}

/// All that says where a moving placement is. Many of them lie close together in memory, which placements do not.
#[derive(Clone, Copy)]
pub struct Motion {
    turning: Turning,
    position: Vec3,
    parent: Option<u32>,
}

impl Motion {
    pub fn of(placement: &Placement) -> Self {
        Self { turning: Turning::of(&placement.spec), position: placement.position(), parent: placement.parent }
    }
}

impl Layout {
    /// Around a box in a placement's own space, wherever that spins to.
    pub fn swept_bounds(&self, index: usize, own: &Bounds) -> Bounds {
        let mut placement = &self.placements[index];
        if !placement.moves {
            return own.transformed(&placement.world);
        }
        let mut radius = own.min.abs().max(own.max.abs()).length();
        loop {
            radius *= placement.spec.scale.abs().max_element();
            match placement.parent.map(|parent| &self.placements[parent as usize]) {
                Some(parent) if parent.moves => (radius, placement) = (radius + placement.position().length(), parent),
                parent => {
                    let around = Bounds { min: placement.position() - radius, max: placement.position() + radius };
                    return parent.map_or(around, |parent| around.transformed(&parent.world));
                }
            }
        }
    }
}

/// Neighbours mostly share their parent and how they turn, so the last of each is kept.
pub struct Mover<'a> {
    layout: &'a Layout,
    time: f64,
    parent: Option<(u32, Affine3A)>,
    turn: Option<(Turning, Mat3A)>,
}

impl<'a> Mover<'a> {
    pub fn new(layout: &'a Layout, time: f64) -> Self {
        Self { layout, time, parent: None, turn: None }
    }

    /// The same as `Layout::world_at`.
    #[inline]
    pub fn world(&mut self, motion: &Motion) -> Affine3A {
        let (layout, time) = (self.layout, self.time);
        self.turn.take_if(|(last, _)| *last != motion.turning);
        let matrix3 = self.turn.get_or_insert_with(|| (motion.turning, motion.turning.at(time))).1;
        let local = Affine3A { matrix3, translation: motion.position.into() };
        let Some(parent) = motion.parent else { return local };
        self.parent.take_if(|(last, _)| *last != parent);
        self.parent.get_or_insert_with(|| (parent, layout.world_at(parent as usize, time))).1 * local
    }
}
