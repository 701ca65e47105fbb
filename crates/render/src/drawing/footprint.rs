//! A quick and conservative test of which parts overlap in the picture, on a coarse grid of cells.

use std::ops::RangeInclusive;

use glam::{Mat4, Vec2};
use hotset_format::mesh::Bounds;

/// A row of the grid, with one bit for each cell.
type Row = u64;

/// The number of cells across the picture, and up it.
const CELLS: usize = Row::BITS as usize;

/// The rectangle of cells that a part may touch.
pub struct Footprint {
    rows: RangeInclusive<usize>,
    columns: Row,
}

impl Footprint {
    pub const WHOLE: Self = Self { rows: 0..=CELLS - 1, columns: Row::MAX };

    pub fn new(bounds: &Bounds, clip_from_object: Mat4) -> Self {
        let corners = bounds.corners().map(|corner| clip_from_object * corner.extend(1.0));
        let is_in_front_of_eye = corners.iter().all(|corner| corner.w > 0.0);
        if !is_in_front_of_eye {
            return Self::WHOLE;
        }
        let points = corners.map(|corner| Vec2::new(corner.x, corner.y) / corner.w);
        let low = points.into_iter().fold(Vec2::MAX, Vec2::min);
        let high = points.into_iter().fold(Vec2::MIN, Vec2::max);
        let from_left_edge = Row::MAX << cell_at(low.x);
        let up_to_right_edge = Row::MAX >> (CELLS - 1 - cell_at(high.x));
        Self { rows: cell_at(low.y)..=cell_at(high.y), columns: from_left_edge & up_to_right_edge }
    }
}

/// Returns the cell for a normalised device coordinate, or the nearest one if that is outside the picture.
fn cell_at(coordinate: f32) -> usize {
    (((coordinate + 1.0) / 2.0 * CELLS as f32) as usize).min(CELLS - 1)
}

/// The cells that any of several footprints touch.
pub struct Coverage([Row; CELLS]);

impl Coverage {
    pub const NOTHING: Self = Self([0; CELLS]);

    pub fn overlaps(&self, footprint: &Footprint) -> bool {
        self.0[footprint.rows.clone()].iter().any(|row| row & footprint.columns != 0)
    }

    pub fn add(&mut self, footprint: &Footprint) {
        for row in &mut self.0[footprint.rows.clone()] {
            *row |= footprint.columns;
        }
    }
}
