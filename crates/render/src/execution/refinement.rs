//! Improving a picture that stands still, step by step.
//!
//! Each step draws the scene from a slightly different point in each pixel, under other samples of its lights, and adds
//! that to a sum. What is drawn afterwards, such as post passes and the outline, can change without starting it again.

use glam::{Vec2, Vec3};
use hotset_format::image::environment::on_sphere;
use hotset_scene::camera::Lens;

/// The smaller part of the golden section. A stride of this share of the steps spreads them most evenly.
const GOLDEN_SHARE: f32 = 0.382;
/// The increment of Martin Roberts's R2 sequence: one over the plastic number, and one over its square.
const R2_INCREMENT: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
/// The multiples of these two irrational numbers spread evenly between 0 and 1, and independently of each other.
const SQRT_2_FRACTION: f32 = 0.414_213_57;
const SQRT_3_FRACTION: f32 = 0.732_050_8;
/// The refined light fades in over at most this many steps, since the first few are harsh.
const FADE_STEPS: u32 = 24;

/// One step of refinement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// This runs from 0 to `count`. Step 0 draws the ordinary picture once more, to fade from.
    pub index: u32,
    pub count: u32,
    /// Whether it is yet to be added to the sum.
    pub is_new: bool,
}

impl Step {
    /// Returns whether it has samples of its own.
    pub fn is_shaded(self) -> bool {
        self.index > 0
    }

    /// Returns the step's stratum. The steps take each number below `count` once, in an order that spreads the early
    /// ones.
    pub fn shuffled(self) -> u32 {
        let mut stride = ((self.count as f32 * GOLDEN_SHARE) as u32).max(1);
        while (2..=stride).any(|factor| stride.is_multiple_of(factor) && self.count.is_multiple_of(factor)) {
            stride += 1;
        }
        self.index * stride % self.count
    }

    /// Returns the step's point in the unit square. That of the last step is the middle.
    fn in_square(self) -> Vec2 {
        (0.5 + (self.count - self.index) as f32 * R2_INCREMENT).fract()
    }

    /// Returns the step's point in the unit ball.
    pub fn in_ball(self) -> Vec3 {
        let around = (self.index as f32 * SQRT_2_FRACTION).fract();
        let height = (self.shuffled() as f32 + 0.5) / self.count as f32;
        let radius = (self.index as f32 * SQRT_3_FRACTION).fract().cbrt();
        on_sphere(Vec2::new(around, height)).direction * radius
    }

    /// Returns the lens moved by less than a pixel of a target of this size.
    pub fn jittered(self, lens: Lens, size: [usize; 2]) -> Lens {
        let pixels = if self.is_shaded() { self.in_square() - 0.5 } else { Vec2::ZERO };
        lens.shifted(pixels, size)
    }

    /// Returns what turns the sum into the mean, and how far the mean has faded in.
    pub fn weights(self) -> [f32; 2] {
        let fade = self.index as f32 / self.count.min(FADE_STEPS) as f32;
        [1.0 / self.index.max(1) as f32, fade.min(1.0)]
    }
}

/// How far the refinement on a canvas has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The fingerprint of the ordinary picture, if that is to be refined.
    pub subject: Option<u64>,
    /// The last step that was drawn.
    pub(crate) step: Option<Step>,
}

impl Progress {
    pub fn is_unfinished(&self) -> bool {
        self.subject.is_some() && self.step.is_none_or(|step| step.index < step.count)
    }

    /// Returns the step to draw now, or `None` for the ordinary picture, with which a new subject starts. Unless it
    /// `advances_refinement`, that is the last step again.
    pub(crate) fn next(&mut self, subject: Option<u64>, count: u32, advances_refinement: bool) -> Option<Step> {
        if self.subject != subject {
            *self = Self { subject, step: None };
        } else if advances_refinement && self.is_unfinished() {
            let step = Step { index: self.step.map_or(0, |last| last.index + 1), count, is_new: false };
            self.step = Some(step);
            return Some(Step { is_new: true, ..step });
        }
        self.step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stratum_is_taken_once_and_then_it_stops() {
        for steps in [1, 2, 6, 30, 64] {
            let mut progress = Progress::default();
            assert_eq!(progress.next(Some(7), steps, true), None);
            let taken = (0..100).filter_map(|_| progress.next(Some(7), steps, true));
            let mut strata: Vec<u32> =
                taken.filter(|step| step.is_new && step.is_shaded()).map(Step::shuffled).collect();
            strata.sort();
            assert_eq!(strata, (0..steps).collect::<Vec<_>>());
            assert!(!progress.is_unfinished());
            assert_eq!(progress.next(Some(8), steps, true), None);
        }
    }
}
