//! How strongly a mesh's own lights fall on it.
//!
//! A glTF file gives its lights in real candela, which are often hundreds of times as strong as hotset's sun.

use glam::Vec3;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::mesh::Beam;

use crate::Snapshot;
use crate::model::Model;

/// Only so many lights of a mesh, and so many placements with lights, are looked at.
const MOST_LIGHTS_JUDGED: usize = 16;
/// Above this much light, tone mapping makes nearly every colour white.
pub const BLOWN_OUT: f32 = 16.0;
/// The most triangles at which the light is measured.
const MAX_SAMPLES: usize = 4096;

/// Returns the whole number of stops that brings `light` to about 1.
pub fn exposure_for(light: f32) -> f32 {
    -light.log2().round()
}

/// The light at the middle of one triangle.
struct Sample {
    light: f32,
    area: f32,
}

impl Model {
    /// Returns the median, by area, of the light that the model's own lights give its surface. Shadows and the angle of
    /// the surface are ignored. `scale` is that of the model's placement.
    pub fn own_light(&self, scale: f32) -> f32 {
        if self.lights.is_empty() {
            return 0.0;
        }
        let step = self.triangles().div_ceil(MAX_SAMPLES).max(1);
        let triangles =
            self.parts.iter().flat_map(|part| part.geometry.triangles().iter().map(move |triangle| (part, triangle)));
        let mut samples = Vec::new();
        for (part, triangle) in triangles.step_by(step) {
            let matrix = self.rest.matrix(part);
            let [a, b, c] = triangle.map(|index| matrix.transform_point3(part.geometry.positions[index as usize]));
            let area = (b - a).cross(c - a).length() / 2.0;
            samples.push(Sample { light: self.light_at((a + b + c) / 3.0, scale), area });
        }
        median_by_area(samples).filter(|light| light.is_finite()).unwrap_or(0.0)
    }

    fn light_at(&self, point: Vec3, scale: f32) -> f32 {
        let mut sum = 0.0;
        for &node in self.lights.iter().take(MOST_LIGHTS_JUDGED) {
            let Some(light) = self.mesh.nodes[node].light else { continue };
            let model_from_light = self.rest.worlds[node];
            let offset = (point - Vec3::from(model_from_light.translation)) * scale;
            let is_in_range = light.range.is_none_or(|range| offset.length() < range);
            let falloff = match light.beam {
                Beam::Parallel => 1.0,
                Beam::Spot { outer, .. }
                    if offset.angle_between(model_from_light.transform_vector3(Vec3::NEG_Z)) > outer =>
                {
                    0.0
                }
                _ => f32::from(is_in_range) / offset.length_squared(),
            };
            sum += light.strength().max_element() * falloff;
        }
        sum
    }
}

fn median_by_area(mut samples: Vec<Sample>) -> Option<f32> {
    samples.sort_by(|a, b| a.light.total_cmp(&b.light));
    let mut area_left = samples.iter().map(|sample| sample.area).sum::<f32>() / 2.0;
    for sample in samples {
        area_left -= sample.area;
        if area_left < 0.0 {
            return Some(sample.light);
        }
    }
    None
}

impl Snapshot {
    /// Returns a warning at the first placement that its own lights make white.
    pub fn too_bright(&self) -> Option<Diagnostic> {
        for (index, model) in self.placed(|model| !model.lights.is_empty()).take(MOST_LIGHTS_JUDGED) {
            let mean_scale = self.layout.placements[index].world.matrix3.determinant().abs().cbrt();
            let light = model.own_light(mean_scale);
            if light * self.scene().exposure.exp2() > BLOWN_OUT {
                let exposure = exposure_for(light);
                let message =
                    format!("this mesh's lights are so bright that it is blown out; try `exposure: {exposure}`");
                return Some(self.layout.span_of(index, "model").warning(message));
            }
        }
        None
    }
}
