//! Sorting what can be seen through into rounds, so that glass shows the glass and blended surfaces behind it.
//!
//! Before each round that has glass, all that is drawn so far is copied for it to refract.

use crate::drawing::footprint::{Cover, Footprint};

/// Glass that is stacked deeper does not show the glass of its own round.
pub const ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum SeeThrough {
    Glass,
    /// It blends in linear light.
    Light,
    /// It blends on the screen, after every round.
    Screen,
}

/// The cells that each round covers, and after them those that are blended on the screen.
pub struct Rounds([Cover; ROUNDS + 1]);

impl Rounds {
    pub fn new() -> Self {
        Self([Cover::NOTHING; ROUNDS + 1])
    }

    /// Takes parts from far to near. `ROUNDS` means after them all.
    pub fn place(&mut self, kind: SeeThrough, footprint: &Footprint) -> usize {
        let covers = |round: &usize| self.0[*round].meets(footprint);
        let round = match kind {
            SeeThrough::Glass => (0..ROUNDS).rfind(covers).map_or(0, |behind| (behind + 1).min(ROUNDS - 1)),
            SeeThrough::Light => (0..=ROUNDS).rfind(covers).unwrap_or(0),
            SeeThrough::Screen => ROUNDS,
        };
        self.0[round].add(footprint);
        round
    }
}
