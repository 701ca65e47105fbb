//! Sorting what can be seen through into rounds, so that glass shows the glass and blended surfaces behind it.
//!
//! Before each round that has glass, all that is drawn so far is copied for it to refract.

use glam::{Mat4, Vec2};

use crate::format::mesh::Bounds;

/// Glass that is stacked deeper does not show the glass of its own round.
pub const ROUNDS: usize = 4;
const CELLS: usize = 64;

/// A rectangle of a coarse grid over the picture.
pub struct Footprint {
    rows: std::ops::RangeInclusive<usize>,
    columns: u64,
}

impl Footprint {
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

#[derive(Clone, Copy, PartialEq)]
pub enum SeeThrough {
    Glass,
    /// It blends in linear light.
    Light,
    /// It blends on the screen, after every round.
    Screen,
}

/// The cells that each round covers, and after them those that are blended on the screen.
pub struct Rounds([[u64; CELLS]; ROUNDS + 1]);

impl Rounds {
    pub fn new() -> Self {
        Self([[0; CELLS]; ROUNDS + 1])
    }

    /// Takes parts from far to near. `ROUNDS` means after them all.
    pub fn place(&mut self, kind: SeeThrough, footprint: &Footprint) -> usize {
        let covers =
            |round: &usize| self.0[*round][footprint.rows.clone()].iter().any(|row| row & footprint.columns != 0);
        let round = match kind {
            SeeThrough::Glass => (0..ROUNDS).rfind(covers).map_or(0, |behind| (behind + 1).min(ROUNDS - 1)),
            SeeThrough::Light => (0..=ROUNDS).rfind(covers).unwrap_or(0),
            SeeThrough::Screen => ROUNDS,
        };
        self.0[round][footprint.rows.clone()].iter_mut().for_each(|row| *row |= footprint.columns);
        round
    }
}
