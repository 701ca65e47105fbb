//! The matrices of spinning placements at a given time, computed quickly for many in a row.

use glam::{Affine3A, Mat3A, Quat, Vec3};
use hotset_format::mesh::Bounds;
use hotset_format::scene::Placement as Spec;

use crate::layout::{self, Layout, Placement};

/// A placement's rotation, spin and scale, which is its transform without its position.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Turning {
    rotation: Quat,
    /// The speed about each axis, in degrees a second.
    spin: Vec3,
    scale: Vec3,
}

impl Turning {
    pub(crate) fn of(spec: &Spec) -> Self {
        Self { rotation: layout::rotation(spec.rotation), spin: spec.spin, scale: spec.scale }
    }

    #[inline]
    pub(crate) fn matrix_at(&self, time: f64) -> Mat3A {
        let mut rotation = self.rotation;
        for (speed, axis) in self.spin.to_array().into_iter().zip(Vec3::AXES) {
            if speed != 0.0 {
                // Whole turns are taken off in `f64`, while the angle is still precise. `%` would be the slowest step.
                let degrees = f64::from(speed) * time;
                let within_turn = degrees - 360.0 * ((degrees / 360.0) as i64) as f64;
                rotation *= Quat::from_axis_angle(axis, (within_turn as f32).to_radians());
            }
        }
        Affine3A::from_scale_rotation_translation(self.scale, rotation, Vec3::ZERO).matrix3
    }
}

/// All that decides where a moving placement is. A list of these is compact, whereas placements point to their specs.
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
    /// Returns world bounds that hold a box at every time, however its placement spins. `local` is the box in the
    /// placement's own space.
    pub fn swept_bounds(&self, index: usize, local: &Bounds) -> Bounds {
        let mut placement = &self.placements[index];
        if !placement.moves {
            return local.transformed(&placement.world);
        }
        // A sphere around the placement's origin holds the box. It grows with each moving ancestor.
        let mut radius = local.min.abs().max(local.max.abs()).length();
        loop {
            radius *= placement.spec.scale.abs().max_element();
            let parent = placement.parent.map(|parent| &self.placements[parent as usize]);
            let Some(moving_parent) = parent.filter(|parent| parent.moves) else {
                let in_parent = Bounds { min: placement.position() - radius, max: placement.position() + radius };
                return parent.map_or(in_parent, |parent| in_parent.transformed(&parent.world));
            };
            radius += placement.position().length();
            placement = moving_parent;
        }
    }
}

/// Computes world matrices at one time. Neighbours mostly share their parent and their turning, so it caches the last
/// matrix of each.
pub struct Mover<'a> {
    layout: &'a Layout,
    time: f64,
    last_parent: Option<(u32, Affine3A)>,
    last_turning: Option<(Turning, Mat3A)>,
}

impl<'a> Mover<'a> {
    pub fn new(layout: &'a Layout, time: f64) -> Self {
        Self { layout, time, last_parent: None, last_turning: None }
    }

    /// Returns the same matrix as `Layout::world_at`.
    #[inline]
    pub fn world(&mut self, motion: &Motion) -> Affine3A {
        let local = Affine3A { matrix3: self.turning_matrix(&motion.turning), translation: motion.position.into() };
        match motion.parent {
            Some(parent) => self.parent_world(parent) * local,
            None => local,
        }
    }

    #[inline]
    fn turning_matrix(&mut self, turning: &Turning) -> Mat3A {
        if let Some((last, matrix)) = &self.last_turning
            && last == turning
        {
            return *matrix;
        }
        let matrix = turning.matrix_at(self.time);
        self.last_turning = Some((*turning, matrix));
        matrix
    }

    #[inline]
    fn parent_world(&mut self, parent: u32) -> Affine3A {
        if let Some((last, world)) = &self.last_parent
            && *last == parent
        {
            return *world;
        }
        let world = self.layout.world_at(parent as usize, self.time);
        self.last_parent = Some((parent, world));
        world
    }
}
