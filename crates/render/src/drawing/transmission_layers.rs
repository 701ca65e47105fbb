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
    /// Like `Screen`, but a capture often surrounds other things, so some of it may lie behind any glass.
    Splats,
}

pub struct Rounds {
    /// The cells that each round covers, and after them those that are blended on the screen.
    covers: [Cover; ROUNDS + 1],
    glass_cover: Cover,
    count_on_screen: usize,
    /// How many of the farthest parts that blend on the screen must be drawn for glass to show them.
    pub count_behind_glass: usize,
}

impl Rounds {
    pub fn new() -> Self {
        Self {
            covers: [Cover::NOTHING; ROUNDS + 1],
            glass_cover: Cover::NOTHING,
            count_on_screen: 0,
            count_behind_glass: 0,
        }
    }

    /// Takes parts from far to near. `ROUNDS` means after them all.
    pub fn place(&mut self, kind: SeeThrough, footprint: &Footprint) -> usize {
        let covers = |round: &usize| self.covers[*round].meets(footprint);
        let round = match kind {
            SeeThrough::Glass => (0..ROUNDS).rfind(covers).map_or(0, |behind| (behind + 1).min(ROUNDS - 1)),
            SeeThrough::Light => (0..=ROUNDS).rfind(covers).unwrap_or(0),
            SeeThrough::Screen | SeeThrough::Splats => ROUNDS,
        };
        self.covers[round].add(footprint);
        self.count_on_screen += usize::from(round == ROUNDS);
        let shows_through_glass = match kind {
            SeeThrough::Glass => {
                self.glass_cover.add(footprint);
                self.covers[ROUNDS].meets(footprint)
            }
            SeeThrough::Splats => self.glass_cover.meets(footprint),
            SeeThrough::Light | SeeThrough::Screen => false,
        };
        if shows_through_glass {
            self.count_behind_glass = self.count_on_screen;
        }
        round
    }
}
