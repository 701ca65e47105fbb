//! What is under one pixel, as the readings of a pick or a probe tell it.

use glam::Vec3;
use hotset_format::diagnostic::Span;
use hotset_scene::layout::PlacementId;
use hotset_scene::model::NodeId;

use crate::execution::executor::{PlacedPart, Reading};
use crate::frame::point_of;
use crate::pass::{Draw, Pass, PassList};
use crate::{Frame, GpuScene};

/// The surface that the live camera sees at a pixel. Every field is `None` if there is none.
#[derive(Clone, Debug, Default)]
pub struct Hit {
    /// The placement, with its path of labels.
    pub placement: Option<(PlacementId, String)>,
    /// The node of the placement's mesh.
    pub node: Option<NodeId>,
    /// The point in the world, and its distance along the view.
    pub point: Option<(Vec3, f32)>,
}

impl Hit {
    /// Takes the nearest surface of any pass from the live camera. Of two at the same depth, the later one counts.
    pub(crate) fn from_readings(
        scene: &GpuScene,
        frame: &Frame,
        list: &PassList,
        pixel: [usize; 2],
        readings: &[Reading],
    ) -> Self {
        let seen =
            readings.iter().filter(|reading| reading.surface.is_some() && list.passes[reading.pass].has_live_view());
        let nearest = seen.rev().min_by(|a, b| a.depth.total_cmp(&b.depth));
        let Some(&Reading { surface: Some(PlacedPart { placement, part }), depth, .. }) = nearest else {
            return Self::default();
        };
        let layout = &scene.snapshot.layout;
        let distance = list.eye.distance(depth);
        let (origin, step) = list.eye.ray(point_of(pixel, frame.size));
        Self {
            placement: Some((layout.placements[placement].id, layout.path(placement))),
            node: scene.snapshot.model_of(placement).map(|model| model.node_id(model.parts[part].node)),
            // What is drawn without a depth test has no place along the ray.
            point: (depth < 1.0).then_some((origin + step * distance, distance)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub hit: Hit,
    /// What the surface's shader wrote, before blending. Where there is no surface, this is what the last pass wrote,
    /// or the background.
    pub colour: [f32; 4],
    /// The label of each of the user's passes, with what it wrote to its first output.
    pub passes: Vec<(String, [f32; 4])>,
    /// Each call of `probe` that was reached, with its value.
    pub values: Vec<(Span, Vec<f32>)>,
}

impl Probe {
    pub(crate) fn from_readings(
        scene: &GpuScene,
        frame: &Frame,
        list: &PassList,
        pixel: [usize; 2],
        readings: &[Reading],
    ) -> Self {
        let hit = Hit::from_readings(scene, frame, list, pixel, readings);
        let mut probe = Self { hit, colour: [0.0; 4], passes: Vec::new(), values: Vec::new() };
        let mut is_colour_of_surface = false;
        for reading in readings {
            let pass = &list.passes[reading.pass];
            if pass.probe_call.is_some() {
                probe.values.extend(probed_value(scene, pass, reading));
                continue;
            }
            if pass.draws_parts() && reading.surface.is_none() {
                continue;
            }
            let colour = reading.colours[0];
            if let Some(label) = &pass.label {
                probe.passes.push((label.to_string(), colour));
            }
            let is_post_over_surface = is_colour_of_surface && matches!(pass.draw, Draw::Post(_));
            if pass.probed.is_some_and(|probed| probed.writes_picture) && !is_post_over_surface {
                probe.colour = colour;
                is_colour_of_surface = reading.surface.is_some();
            }
        }
        probe
    }
}

/// Returns where the call of `probe` that a reading is of is written, and its value, if the shader reached it.
fn probed_value(scene: &GpuScene, pass: &Pass, reading: &Reading) -> Option<(Span, Vec<f32>)> {
    let material = match &pass.draw {
        Draw::Parts(filter, _) => {
            let PlacedPart { placement, part } = reading.surface?;
            scene.material_of(placement, part, filter.pass)?
        }
        draw => scene.own_material(draw)?,
    };
    let (_, span) = material.probes.iter().find(|(number, _)| Some(*number) == pass.probe_call)?;
    let [_, value, [components, ..]] = reading.colours[..] else { return None };
    let value: Vec<f32> = value.into_iter().take(components as usize).collect();
    (!value.is_empty()).then(|| (span.clone(), value))
}
