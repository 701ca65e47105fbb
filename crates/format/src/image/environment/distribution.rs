//! Choosing directions in an environment: half by where its light comes from, and half evenly.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::{direction_at, texel};

const COLUMNS: usize = 128;
const ROWS: usize = COLUMNS / 2;

#[derive(Clone, Copy, Debug)]
pub struct SkyRay {
    pub direction: Vec3,
    pub light: Vec3,
    /// One over the density with which it was chosen.
    pub solid_angle: f32,
}

#[derive(Debug, PartialEq)]
pub struct Distribution {
    /// Each with its light and solid angle.
    cells: Vec<(Vec3, f32)>,
    /// The running sum of the cells' weights, from 0.
    sums: Vec<f64>,
}

/// From a point of the unit square, evenly.
pub fn on_sphere(point: Vec2) -> SkyRay {
    let height = 2.0 * point.y - 1.0;
    let around = Vec2::from_angle(TAU * point.x) * (1.0 - height * height).sqrt();
    SkyRay { direction: Vec3::new(around.x, height, around.y), light: Vec3::ZERO, solid_angle: 4.0 * PI }
}

/// The step of `sums` that lies this share of the way up, and how far into that step.
fn find(sums: &[f64], share: f32) -> (usize, f32) {
    let wanted = sums[0] + (sums[sums.len() - 1] - sums[0]) * f64::from(share);
    let step = sums.partition_point(|sum| *sum <= wanted).clamp(1, sums.len() - 1) - 1;
    (step, ((wanted - sums[step]) / (sums[step + 1] - sums[step])) as f32)
}

impl Distribution {
    /// `lights` are the texels of an equirectangular image that is so wide.
    pub fn new(lights: &[Vec3], width: usize) -> Self {
        let mut cells = vec![(Vec3::ZERO, 0.0); COLUMNS * ROWS];
        for (index, light) in lights.iter().enumerate() {
            let [column, row] = [index % width, index / width].map(|at| at * COLUMNS / width);
            let (cell, (_, solid_angle)) = (&mut cells[row * COLUMNS + column], texel(index, width));
            *cell = (cell.0 + light * solid_angle, cell.1 + solid_angle);
        }
        let mean = cells.iter().map(|(energy, _)| energy.element_sum()).sum::<f32>() / (4.0 * PI);
        let mut sums = vec![0.0];
        for (energy, solid_angle) in &mut cells {
            sums.push(sums[sums.len() - 1] + f64::from(energy.element_sum() + mean.max(1e-9) * *solid_angle));
            *energy /= *solid_angle;
        }
        Self { cells, sums }
    }

    /// From a point of the unit square. Points that are spread well give directions that are.
    pub fn ray(&self, point: Vec2) -> SkyRay {
        let (row, up) = find(&Vec::from_iter(self.sums.iter().step_by(COLUMNS).copied()), point.y);
        let (column, across) = find(&self.sums[row * COLUMNS..=(row + 1) * COLUMNS], point.x);
        let index = row * COLUMNS + column;
        let ((light, solid_angle), chance) =
            (self.cells[index], (self.sums[index + 1] - self.sums[index]) / self.sums[self.cells.len()]);
        let direction =
            direction_at(Vec2::new((column as f32 + across) / COLUMNS as f32, (row as f32 + up) / ROWS as f32));
        SkyRay { direction, light, solid_angle: solid_angle / chance as f32 }
    }
}
