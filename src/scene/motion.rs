//! Where placements are at one time, for many in a row.

use glam::{Affine3A, Mat3A, Vec3};

use super::layout::Layout;

/// Neighbours mostly share their parent and how they turn, so the last of each is kept.
pub struct Mover<'a> {
    layout: &'a Layout,
    time: f64,
    parent: Option<(u32, Affine3A)>,
    /// With the rotation, spin and scale that it comes from.
    turn: Option<([Vec3; 3], Mat3A)>,
}

impl<'a> Mover<'a> {
    pub fn new(layout: &'a Layout, time: f64) -> Self {
        Self { layout, time, parent: None, turn: None }
    }

    /// The same as `Layout::world_at`.
    #[inline]
    pub fn world(&mut self, index: usize) -> Affine3A {
        let (layout, time, placement) = (self.layout, self.time, &self.layout.placements[index]);
        if !placement.moves {
            return placement.world;
        }
        let key = [placement.spec.rotation, placement.spec.spin, placement.spec.scale];
        self.turn.take_if(|(last, _)| *last != key);
        let matrix3 = self.turn.get_or_insert_with(|| (key, layout.local_at(index, time).matrix3)).1;
        let Some(parent) = placement.parent else { return Affine3A { matrix3, ..placement.world } };
        self.parent.take_if(|(last, _)| *last != parent);
        let above = self.parent.get_or_insert_with(|| (parent, layout.world_at(parent as usize, time))).1;
        above * Affine3A { matrix3, translation: placement.position().into() }
    }
}
