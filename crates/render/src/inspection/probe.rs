//! What is under one pixel. Pixels count from the bottom left, and the frame is the one last drawn on the canvas.

use glam::Vec3;

use crate::execution::executor::Reading;
use crate::frame::point_of;
use crate::pass::{Draw, Pass, PassList, TargetName};
use crate::{Canvas, Frame, GpuScene, Renderer};
use hotset_format::diagnostic::Span;
use hotset_gpu::Slot;
use hotset_scene::layout::PlacementId;
use hotset_scene::model::NodeId;

#[derive(Clone, Debug, Default)]
pub struct Hit {
    /// With its path of labels.
    pub placement: Option<(PlacementId, String)>,
    /// Of its mesh.
    pub node: Option<NodeId>,
    /// The point in the world, and its distance along the view.
    pub point: Option<(Vec3, f32)>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub hit: Hit,
    /// What the surface's shader wrote, before blending; where there is no surface, the last pass or the background.
    pub colour: [f32; 4],
    /// What each of the user's passes wrote first.
    pub passes: Vec<(String, [f32; 4])>,
    /// The `probe` calls that were reached.
    pub values: Vec<(Span, Vec<f32>)>,
}

/// The nearest surface that a pass from the live camera has.
fn hit(scene: &GpuScene, frame: &Frame, list: &PassList, pixel: [usize; 2], readings: &[Reading]) -> Hit {
    let is_seen = |reading: &&Reading| {
        reading.surface.is_some() && list.passes[reading.pass].probed.is_some_and(|probed| probed.has_live_view)
    };
    let Some(nearest) = readings.iter().rev().filter(is_seen).min_by(|a, b| a.depth.total_cmp(&b.depth)) else {
        return Hit::default();
    };
    let (layout, distance) = (&scene.snapshot.layout, list.eye.distance(nearest.depth));
    let (start, step) = list.eye.ray(point_of(pixel, frame.size));
    Hit {
        placement: nearest.surface.map(|(index, _)| (layout.placements[index].id, layout.path(index))),
        node: nearest.surface.and_then(|(index, part)| {
            let model = scene.snapshot.model_of(index)?;
            Some(model.node_id(model.parts[part].node))
        }),
        point: (nearest.depth < 1.0).then_some((start + step * distance, distance)),
    }
}

/// Where the call that a reading is of is written, and its value if it was reached.
fn call_value(scene: &GpuScene, pass: &Pass, reading: &Reading) -> Option<(Span, Vec<f32>)> {
    let material = match &pass.draw {
        Draw::Parts(filter, _) => {
            reading.surface.and_then(|(placement, part)| scene.material_of(placement, part, filter.pass))
        }
        lone => scene.own_material(lone),
    };
    let (_, span) = material?.probes.iter().find(|(number, _)| Some(*number) == pass.probe_call)?;
    let (value, size) = (reading.colours[1], reading.colours[2][0] as usize);
    (size > 0).then(|| (span.clone(), value.into_iter().take(size).collect()))
}

impl Renderer {
    pub fn pick(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, pixel: [usize; 2]) -> Hit {
        let list = self.frame_passes(scene, frame, canvas.progress.step).pick(pixel);
        hit(scene, frame, &list, pixel, &self.execute(&list, scene, frame, canvas).readings)
    }

    /// How far it is to the first surface straight ahead of the frame's camera. The frame has one pixel.
    pub fn distance_ahead(&mut self, scene: &GpuScene, frame: &Frame) -> Option<f32> {
        let (list, mut canvas) = (self.frame_passes(scene, frame, None).depth_alone(), Canvas::default());
        self.execute(&list, scene, frame, &mut canvas);
        let [depth, ..] = self.gpu.read_texel(Slot::of(canvas.texture(&TargetName::Mask)?), [0, 0]);
        (depth < 1.0).then(|| list.eye.distance(depth))
    }

    pub fn probe(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, pixel: [usize; 2]) -> Probe {
        let list = self.frame_passes(scene, frame, canvas.progress.step).probe(pixel);
        let readings = self.execute(&list, scene, frame, canvas).readings;
        let mut probe = Probe {
            hit: hit(scene, frame, &list, pixel, &readings),
            colour: [0.0; 4],
            passes: Vec::new(),
            values: Vec::new(),
        };
        let mut is_on_surface = false;
        for reading in &readings {
            let pass = &list.passes[reading.pass];
            if pass.probe_call.is_some() {
                probe.values.extend(call_value(scene, pass, reading));
            } else if reading.surface.is_some() || !matches!(pass.draw, Draw::Parts(..)) {
                probe.passes.extend(pass.label.iter().map(|label| (label.to_string(), reading.colours[0])));
                let is_after_surface = is_on_surface && matches!(pass.draw, Draw::Post(_));
                if pass.probed.is_some_and(|probed| probed.writes_picture) && !is_after_surface {
                    (probe.colour, is_on_surface) = (reading.colours[0], reading.surface.is_some());
                }
            }
        }
        probe
    }
}
