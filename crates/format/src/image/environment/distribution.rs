//! Importance sampling of an environment. Half of the rays go where its light comes from, and half are spread evenly.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::{TexelFootprint, panorama_direction};

const COLUMNS: usize = 128;
const ROWS: usize = COLUMNS / 2;

/// A sampled direction towards the sky.
#[derive(Clone, Copy, Debug)]
pub struct SkyRay {
    pub direction: Vec3,
    /// The radiance that arrives from this direction.
    pub light: Vec3,
    /// The solid angle that the ray stands for, which is one over its probability density.
    pub solid_angle: f32,
}

/// Maps a point of the unit square to a ray, uniformly over the sphere. The ray carries no light.
pub fn on_sphere(point: Vec2) -> SkyRay {
    let height = 2.0 * point.y - 1.0;
    let horizontal = Vec2::from_angle(TAU * point.x) * (1.0 - height * height).sqrt();
    SkyRay { direction: Vec3::new(horizontal.x, height, horizontal.y), light: Vec3::ZERO, solid_angle: 4.0 * PI }
}

/// A piecewise constant distribution over a coarse grid on the panorama.
#[derive(Debug, PartialEq)]
pub struct Distribution {
    cells: Vec<Cell>,
    /// The running sum of the cells' weights, row by row. It starts with a zero.
    cumulative_weights: Vec<f64>,
}

#[derive(Debug, PartialEq)]
struct Cell {
    radiance: Vec3,
    solid_angle: f32,
}

impl Distribution {
    /// `radiances` are the texels of a panorama that is `width` texels wide and half as high.
    pub(super) fn new(radiances: &[Vec3], width: usize) -> Self {
        let mut irradiances = vec![Vec3::ZERO; COLUMNS * ROWS];
        let mut solid_angles = vec![0.0; COLUMNS * ROWS];
        for (index, radiance) in radiances.iter().enumerate() {
            let column = index % width * COLUMNS / width;
            let row = index / width * COLUMNS / width;
            let solid_angle = TexelFootprint::new(index, width).solid_angle;
            irradiances[row * COLUMNS + column] += radiance * solid_angle;
            solid_angles[row * COLUMNS + column] += solid_angle;
        }
        // Adding the mean brightness everywhere gives the even half of the rays. A black sky gets only those.
        let total: f32 = irradiances.iter().map(|irradiance| irradiance.element_sum()).sum();
        let mean_brightness = (total / (4.0 * PI)).max(1e-9);

        let mut cells = Vec::new();
        let mut running_sum = 0.0;
        let mut cumulative_weights = vec![running_sum];
        for (irradiance, solid_angle) in irradiances.into_iter().zip(solid_angles) {
            running_sum += f64::from(irradiance.element_sum() + mean_brightness * solid_angle);
            cumulative_weights.push(running_sum);
            cells.push(Cell { radiance: irradiance / solid_angle, solid_angle });
        }
        Self { cells, cumulative_weights }
    }

    /// Maps a point of the unit square to a ray. Well-stratified points give well-stratified directions.
    pub fn ray(&self, point: Vec2) -> SkyRay {
        let weights = &self.cumulative_weights;
        let row_starts: Vec<f64> = weights.iter().step_by(COLUMNS).copied().collect();
        let (row, within_row) = invert_cdf(&row_starts, point.y);
        let (column, within_column) = invert_cdf(&weights[row * COLUMNS..=(row + 1) * COLUMNS], point.x);
        let uv = Vec2::new((column as f32 + within_column) / COLUMNS as f32, (row as f32 + within_row) / ROWS as f32);

        let index = row * COLUMNS + column;
        let cell = &self.cells[index];
        let probability = (weights[index + 1] - weights[index]) / weights[self.cells.len()];
        SkyRay {
            direction: panorama_direction(uv),
            light: cell.radiance,
            solid_angle: cell.solid_angle / probability as f32,
        }
    }
}

/// Returns the interval of `cumulative` that holds a quantile, and how far into it the quantile lies, from 0 to 1.
fn invert_cdf(cumulative: &[f64], quantile: f32) -> (usize, f32) {
    let last = cumulative.len() - 1;
    let wanted = cumulative[0] + (cumulative[last] - cumulative[0]) * f64::from(quantile);
    let interval = cumulative.partition_point(|sum| *sum <= wanted).clamp(1, last) - 1;
    let fraction = (wanted - cumulative[interval]) / (cumulative[interval + 1] - cumulative[interval]);
    (interval, fraction as f32)
}
