//! Which parts may overlap in the picture.

use glam::{Mat4, Vec2};

use hotset_format::mesh::Bounds;

const CELLS: usize = 64;

/// A rectangle of a coarse grid over the picture.
pub struct Footprint {
    rows: std::ops::RangeInclusive<usize>,
    columns: u64,
}

impl Footprint {
    pub const WHOLE: Self = Self { rows: 0..=CELLS - 1, columns: u64::MAX };

    pub fn new(bounds: &Bounds, to_clip: Mat4) -> Self {
        let corners = bounds.corners().map(|corner| to_clip * corner.extend(1.0));
        let (mut low, mut high) = (Vec2::NEG_ONE, Vec2::ONE);
        if corners.iter().all(|corner| corner.w > 0.0) {
            let points = corners.map(|corner| Vec2::new(corner.x, corner.y) / corner.w);
            (low, high) =
                (points.into_iter().fold(Vec2::MAX, Vec2::min), points.into_iter().fold(Vec2::MIN, Vec2::max));
        }
        let cell = |at: f32| (((at + 1.0) / 2.0 * CELLS as f32) as usize).min(CELLS - 1);
        Self {
            rows: cell(low.y)..=cell(high.y),
            columns: u64::MAX << cell(low.x) & u64::MAX >> (CELLS - 1 - cell(high.x)),
        }
    }
}

/// The cells of several footprints.
pub struct Cover([u64; CELLS]);

impl Cover {
    pub const NOTHING: Self = Self([0; CELLS]);

    pub fn meets(&self, footprint: &Footprint) -> bool {
        self.0[footprint.rows.clone()].iter().any(|row| row & footprint.columns != 0)
    }

    pub fn add(&mut self, footprint: &Footprint) {
        self.0[footprint.rows.clone()].iter_mut().for_each(|row| *row |= footprint.columns);
    }
}
