//! The colours that the tests expect, and the check of a pixel.

use image::RgbaImage;

use crate::support::{Rgb, is_near};

pub const RED: Rgb = [255, 0, 0];
pub const GREEN: Rgb = [0, 255, 0];
pub const BLUE: Rgb = [0, 0, 255];
pub const WHITE: Rgb = [255; 3];
pub const BLACK: Rgb = [0; 3];

/// Returns what the screen shows for linear light that is not tone mapped.
pub fn to_srgb(linear: [f64; 3]) -> Rgb {
    linear.map(|light| {
        let encoded = if light < 0.0031 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
        (encoded * 255.0).round() as u8
    })
}

/// Returns the linear light of an sRGB value, in which 1 is white.
pub fn to_linear(encoded: f64) -> f64 {
    if encoded < 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Checks a pixel, counted from the top left, to within the drivers' rounding.
#[track_caller]
pub fn assert_pixel(picture: &RgbaImage, [x, y]: [u32; 2], expected: Rgb) {
    let [red, green, blue, _] = picture.get_pixel(x, y).0;
    assert!(is_near([red, green, blue], expected), "({x}, {y}) is {:?}, not {expected:?}", [red, green, blue]);
}
