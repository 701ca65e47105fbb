//! How strongly a mesh's own lights fall on it. Lamps in real candela are hundreds of times too strong for the sun.

use glam::Vec3;

use super::Snapshot;
use super::model::Model;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::mesh::Beam;

/// Under this much light, tone mapping leaves next to nothing of any colour.
pub const BLOWN_OUT: f32 = 16.0;
const SAMPLES: usize = 4096;

/// The whole number of stops that brings `light` to about 1.
pub fn exposure_for(light: f32) -> f32 {
    -light.log2().round()
}

impl Model {
    /// What half of its surface gets at least, whichever way that faces. `scale` is that of its placement.
    pub fn own_light(&self, scale: f32) -> f32 {
        if self.lights.is_empty() {
            return 0.0;
        }
        let light_at = |point: Vec3| {
            let from = |&node: &usize| {
                let (light, world) = (self.mesh.nodes[node].light?, self.rest.worlds[node]);
                let way = (point - Vec3::from(world.translation)) * scale;
                let reaches = light.range.is_none_or(|range| way.length() < range);
                let share = match light.beam {
                    Beam::Parallel => 1.0,
                    Beam::Spot { outer, .. } if way.angle_between(world.transform_vector3(Vec3::NEG_Z)) > outer => 0.0,
                    _ => f32::from(reaches) / way.length_squared(),
                };
                Some(light.strength().max_element() * share)
            };
            self.lights.iter().take(hotset_format::limits::LIGHTS).filter_map(from).sum::<f32>()
        };
        let (step, mut samples) = (self.triangles().div_ceil(SAMPLES).max(1), Vec::new());
        let triangles = self.parts.iter().flat_map(|part| part.geometry.triangles().iter().map(move |all| (part, all)));
        for (part, triangle) in triangles.step_by(step) {
            let matrix = self.rest.matrix(part);
            let [a, b, c] = triangle.map(|index| matrix.transform_point3(part.geometry.positions[index as usize]));
            samples.push((light_at((a + b + c) / 3.0), (b - a).cross(c - a).length()));
        }
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut area_left = samples.iter().map(|(_, area)| area).sum::<f32>() / 2.0;
        let is_median = |(_, area): &(f32, f32)| {
            area_left -= area;
            area_left < 0.0
        };
        samples.into_iter().find(is_median).map(|(light, _)| light).filter(|light| light.is_finite()).unwrap_or(0.0)
    }
}

impl Snapshot {
    /// At the first placement whose own lights blow it out.
    pub fn too_bright(&self) -> Option<Diagnostic> {
        let mut lit = self.placed(|model| !model.lights.is_empty()).take(hotset_format::limits::LIGHTS);
        let (index, light) = lit.find_map(|(index, model)| {
            let light = model.own_light(self.layout.placements[index].world.matrix3.determinant().abs().cbrt());
            (light * self.scene().exposure.exp2() > BLOWN_OUT).then_some((index, light))
        })?;
        let message =
            format!("this mesh's lights are so bright that it is blown out; try `exposure: {}`", exposure_for(light));
        Some(self.layout.span_of(index, "model").warning(message))
    }
}
