//! Importance sampling of an environment, on a coarse grid over its panorama.

use std::f32::consts::PI;

use glam::Vec3;

use super::TexelFootprint;

pub const SKY_COLUMNS: usize = 128;
pub const SKY_ROWS: usize = SKY_COLUMNS / 2;
/// This share of the mean brightness is added everywhere, so that a dim part of the sky still gets rays.
const EVEN_SHARE: f32 = 0.25;
/// A sky with no cell that is this many times as bright as the mean is left to the paths, which find its light anyway.
const LEAST_CONTRAST: f32 = 5.0;

/// Returns the running sum of the probabilities of the grid's cells, row by row, from 0 to 1. `radiances` are the
/// texels of a panorama that is `width` texels wide and half as high. Returns nothing for an even sky.
pub(super) fn cumulative_probabilities(radiances: &[Vec3], width: usize) -> Vec<f32> {
    let mut irradiances = vec![0.0; SKY_COLUMNS * SKY_ROWS];
    let mut solid_angles = vec![0.0; SKY_COLUMNS * SKY_ROWS];
    for (index, radiance) in radiances.iter().enumerate() {
        let column = index % width * SKY_COLUMNS / width;
        let row = index / width * SKY_COLUMNS / width;
        let solid_angle = TexelFootprint::new(index, width).solid_angle;
        irradiances[row * SKY_COLUMNS + column] += radiance.element_sum() * solid_angle;
        solid_angles[row * SKY_COLUMNS + column] += solid_angle;
    }
    let mean_brightness = (irradiances.iter().sum::<f32>() / (4.0 * PI)).max(1e-9);
    if irradiances.iter().zip(&solid_angles).all(|(light, angle)| *light < LEAST_CONTRAST * mean_brightness * angle) {
        return Vec::new();
    }
    let weights =
        irradiances.iter().zip(solid_angles).map(|(light, angle)| light + EVEN_SHARE * mean_brightness * angle);
    running_shares(weights)
}

/// Returns a 0, and after each weight the share of the total that the weights so far make up.
pub fn running_shares(weights: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let mut total = 0.0;
    let mut sums = vec![total];
    for weight in weights {
        total += f64::from(weight);
        sums.push(total);
    }
    sums.iter().map(|sum| (sum / total.max(f64::MIN_POSITIVE)) as f32).collect()
}
