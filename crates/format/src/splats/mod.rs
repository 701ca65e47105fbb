//! Gaussian splats: a cloud of points, each with a shape, and a colour that changes with the view.

pub mod spz;
#[cfg(test)]
mod tests;

use glam::{Mat3, Quat, Vec3, Vec4};

use super::diagnostic::{Diagnostic, Report};
use super::mesh::material::{Alpha, PbrMaterial};
use super::mesh::{Bounds, Geometry, Harmonics, Mesh, Topology};

/// The spherical harmonic of degree 0.
const CONSTANT_HARMONIC: f32 = 0.282_094_8;
/// How many standard deviations of a splat are drawn. `hotset/splat.geom` has the same number.
const REACH: f32 = 3.0;

/// In sRGB, from the coefficients of degree 0.
pub fn base_colour(coefficients: Vec3) -> Vec3 {
    0.5 + CONSTANT_HARMONIC * coefficients
}

pub struct Splat {
    pub position: Vec3,
    /// Standard deviations along its axes.
    pub scale: Vec3,
    /// As x, y, z and w, of any length.
    pub rotation: Vec4,
    /// In sRGB, with its opacity.
    pub colour: Vec4,
}

#[derive(Default)]
pub struct Cloud {
    geometry: Geometry,
}

impl Cloud {
    /// One that is not finite is left out. Either all have harmonics or none.
    pub fn push(&mut self, Splat { position, scale, rotation, colour }: Splat, harmonics: Option<Harmonics>) {
        let axes = Mat3::from_quat(Quat::from_vec4(rotation.normalize_or(Vec4::W))) * Mat3::from_diagonal(scale);
        let (Mat3 { x_axis, y_axis, z_axis }, geometry) = (axes * axes.transpose(), &mut self.geometry);
        let (diagonal, others) = (Vec3::new(x_axis.x, y_axis.y, z_axis.z), Vec3::new(x_axis.y, x_axis.z, y_axis.z));
        if !(position.is_finite() && diagonal.is_finite() && colour.is_finite()) {
            return;
        }
        let reach = REACH * diagonal.map(f32::sqrt);
        geometry.bounds = geometry.bounds.union(Bounds { min: position - reach, max: position + reach });
        geometry.indices.push(geometry.positions.len() as u32);
        geometry.positions.push(position);
        geometry.colours.push(colour);
        geometry.covariances.push([diagonal, others]);
        geometry.harmonics.extend(harmonics);
    }

    pub fn into_mesh(self) -> Result<Mesh, String> {
        if self.geometry.positions.is_empty() {
            return Err("there are no splats in this file, or all are NaN or infinite".to_owned());
        }
        let material = PbrMaterial { alpha: Alpha::Blend, ..PbrMaterial::plain() };
        Ok(Mesh::single(Geometry { topology: Topology::Points, ..self.geometry }, material))
    }
}

/// A `.splat` file has no header. Each record is a position, a scale, a colour and a rotation.
pub fn parse(bytes: &[u8], report: &Report) -> Result<Mesh, Diagnostic> {
    let (records, rest) = bytes.as_chunks::<32>();
    if !rest.is_empty() {
        return Err(report.failure("the file is cut short, or holds no splats: its length is not a multiple of 32"));
    }
    let mut cloud = Cloud::default();
    for record in records {
        let words: [[u8; 4]; 8] = bytemuck::cast(*record);
        let vector = |first: usize| Vec3::from([0, 1, 2].map(|at| f32::from_le_bytes(words[first + at])));
        let [colour, turn] = [words[6], words[7]].map(|word| Vec4::from(word.map(f32::from)));
        let rotation = Vec4::new(turn.y, turn.z, turn.w, turn.x) - 128.0;
        cloud.push(Splat { position: vector(0), scale: vector(3), rotation, colour: colour / 255.0 }, None);
    }
    cloud.into_mesh().map_err(|cause| report.failure(cause))
}
