//! Improving a picture that stands still, step by step.
//!
//! Each step draws the scene from a slightly different point in each pixel, under other samples of its lights, and adds
//! that to a sum. What is drawn afterwards, such as post passes and the outline, can change without starting it again.

use glam::{Mat4, Vec2, Vec3};

use hotset_format::image::environment::on_sphere;
use hotset_scene::camera::Lens;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// 0 draws the ordinary picture once more, to fade from.
    pub index: u32,
    pub of: u32,
    /// It is yet to be added to the sum.
    pub is_new: bool,
}

impl Step {
    /// Whether it has samples of its own.
    pub fn is_shaded(self) -> bool {
        self.index > 0
    }

    /// Each number below `of` once, in an order that spreads the early ones.
    pub fn shuffled(self) -> u32 {
        let is_coprime = |stride: &u32| {
            (2..=*stride).all(|factor| !(stride.is_multiple_of(factor) && self.of.is_multiple_of(factor)))
        };
        let stride = ((self.of as f32 * 0.382) as u32..).find(|stride| *stride > 0 && is_coprime(stride)).unwrap_or(1);
        self.index * stride % self.of
    }

    /// Roberts's sequence, from the middle of the unit square at the last step.
    fn in_square(self) -> Vec2 {
        (0.5 + (self.of - self.index) as f32 * Vec2::new(0.754_877_7, 0.569_840_3)).fract()
    }

    pub fn in_ball(self) -> Vec3 {
        let point =
            Vec2::new((self.index as f32 * 0.414_213_57).fract(), (self.shuffled() as f32 + 0.5) / self.of as f32);
        on_sphere(point).direction * (self.index as f32 * 0.732_050_8).fract().cbrt()
    }

    /// Moved by less than a pixel.
    pub fn jittered(self, lens: Lens, [width, height]: [usize; 2]) -> Lens {
        let pixels = if self.is_shaded() { self.in_square() - 0.5 } else { Vec2::ZERO };
        let shift = 2.0 * pixels / Vec2::new(width as f32, height as f32);
        Lens { projection: Mat4::from_translation(shift.extend(0.0)) * lens.projection, ..lens }
    }

    /// What the sum is multiplied by, and how much of that is shown.
    pub fn weights(self) -> [f32; 2] {
        [1.0 / self.index.max(1) as f32, (self.index as f32 / self.of.min(24) as f32).min(1.0)]
    }
}

/// How far a canvas has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The fingerprint of the ordinary picture, if that is to be refined.
    pub subject: Option<u64>,
    /// The last that was drawn.
    pub(crate) step: Option<Step>,
}

impl Progress {
    pub fn is_unfinished(&self) -> bool {
        self.subject.is_some() && self.step.is_none_or(|step| step.index < step.of)
    }

    /// The step to draw now. A new subject starts with the ordinary picture.
    pub(crate) fn next(&mut self, subject: Option<u64>, steps: u32, advances: bool) -> Option<Step> {
        if self.subject != subject {
            *self = Self { subject, step: None };
        } else if advances && self.is_unfinished() {
            self.step = Some(Step { index: self.step.map_or(0, |step| step.index + 1), of: steps, is_new: false });
            return self.step.map(|step| Step { is_new: true, ..step });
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
            let mut strata = Vec::from_iter(taken.filter(|step| step.is_new && step.is_shaded()).map(Step::shuffled));
            strata.sort();
            assert_eq!(strata, Vec::from_iter(0..steps));
            assert!(!progress.is_unfinished());
            assert_eq!(progress.next(Some(8), steps, true), None);
        }
    }
}
