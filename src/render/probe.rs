//! What is under one pixel. Pixels count from the bottom left, and the frame is the one last drawn on the canvas.

use glam::Vec3;

use super::executor::Reading;
use super::pass::PassList;
use super::{Canvas, Frame, GpuScene, Renderer};
use crate::format::diagnostic::Place;
use crate::scene::layout::PlacementId;

#[derive(Clone, Debug, Default)]
pub struct Hit {
    /// With its path of labels.
    pub placement: Option<(PlacementId, String)>,
    /// The point in the world, and its distance along the view.
    pub point: Option<(Vec3, f32)>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub hit: Hit,
    /// What the surface's shader wrote, before blending; where there is no surface, the last pass or the background.
    pub colour: [f32; 4],
    /// What each post pass wrote.
    pub passes: Vec<(String, [f32; 4])>,
    /// The `probe` calls that were reached.
    pub values: Vec<(Place, Vec<f32>)>,
}

fn hit(scene: &GpuScene, frame: &Frame, list: &PassList, pixel: [usize; 2], reading: &Reading) -> Hit {
    let (layout, distance) = (&scene.snapshot.layout, list.eye.distance(reading.depth));
    let point = list.eye.position + list.eye.ray(frame.point_of(pixel)) * distance;
    Hit {
        placement: reading.surface.map(|(index, _)| (layout.placements[index].id, layout.path(index))),
        point: (reading.depth < 1.0).then_some((point, distance)),
    }
}

impl Renderer {
    pub fn pick(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, pixel: [usize; 2]) -> Hit {
        let list = self.frame_passes(scene, frame).pick(pixel);
        hit(scene, frame, &list, pixel, &self.execute(&list, scene, frame, canvas).readings[0])
    }

    pub fn probe(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, pixel: [usize; 2]) -> Probe {
        let lists = self.frame_passes(scene, frame);
        let list = lists.probe(pixel);
        let readings = self.execute(&list, scene, frame, canvas).readings;
        let (of_surface, of_posts) = (&readings[0], &readings[1..]);

        let (mut calls, mut places, mut passes) = (Vec::new(), Vec::new(), Vec::new());
        if let Some((placement, part)) = of_surface.surface {
            for (number, place) in scene.material_of(placement, part).iter().flat_map(|material| &material.probes) {
                calls.push(lists.surface_call(placement, part, *number));
                places.push(place.clone());
            }
        }
        for (index, (post, reading)) in scene.working_posts().zip(of_posts).enumerate() {
            passes.extend(post.main.iter().map(|state| (state.bindings.label.clone(), reading.colours[0])));
            for (number, place) in &post.probes {
                calls.push(lists.post_call(index, *number));
                places.push(place.clone());
            }
        }
        let mut values = Vec::new();
        for (place, call) in
            places.into_iter().zip(self.execute(&lists.probe_calls(pixel, calls), scene, frame, canvas).readings)
        {
            let (value, size) = (call.colours[1], call.colours[2][0] as usize);
            if size > 0 {
                values.push((place, value.into_iter().take(size).collect()));
            }
        }
        let coloured = if of_surface.surface.is_some() { of_surface } else { &readings[readings.len() - 1] };
        Probe { hit: hit(scene, frame, &list, pixel, of_surface), colour: coloured.colours[0], passes, values }
    }
}
