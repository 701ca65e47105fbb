//! Punctual lights, as a mesh file's nodes carry them.

use glam::Vec3;

/// The directions in which a light shines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beam {
    Point,
    /// A cone, whose light fades between two half angles, in radians.
    Spot {
        inner: f32,
        outer: f32,
    },
    /// A directional light, such as the sun.
    Parallel,
}

/// A light that shines along its own -Z axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    pub beam: Beam,
    /// The colour in linear RGB.
    pub colour: Vec3,
    /// The brightness of a white matte surface that faces the light from one unit away.
    pub intensity: f32,
    /// The distance at which the light has faded to nothing. `None` is unlimited.
    pub range: Option<f32>,
}

impl Light {
    /// The `intensity` of one lux or one candela.
    pub const LUX: f32 = std::f32::consts::FRAC_1_PI;

    pub fn strength(&self) -> Vec3 {
        self.colour * self.intensity
    }
}
