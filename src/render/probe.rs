//! What is under one pixel. It is drawn again with the real shaders, so moved vertices and `discard` count.

use std::rc::Rc;

use glam::{Vec2, Vec3};

use super::frame::View;
use super::list::Selection;
use super::plan::Plan;
use super::staged::plan_now;
use super::submit::{Sources, Submitter};
use super::variants::{Purpose, Recipe, Traits};
use super::{Canvas, Frame, Renderer, Stage};
use crate::format::diagnostic::Place;
use crate::gpu::{Pipeline, Query, Target};

#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// What the surface's shader wrote, before blending; where there is no surface, the last pass or the background.
    pub colour: [f32; 4],
    pub placement: Option<usize>,
    /// Of the placement's model.
    pub part: usize,
    /// The point in the world, and its distance along the view.
    pub point: Option<(Vec3, f32)>,
    /// What each post pass wrote.
    pub passes: Vec<(String, [f32; 4])>,
    /// The `probe` calls that were reached.
    pub values: Vec<(Place, Vec<f32>)>,
}

impl Renderer {
    /// `pixel` is from the bottom left, and the frame is the one last drawn on the canvas. Without `in_depth`, only
    /// the surface is found.
    pub fn probe(
        &mut self,
        stage: &Stage,
        frame: &Frame,
        canvas: &mut Canvas,
        pixel: [usize; 2],
        in_depth: bool,
    ) -> Probe {
        self.gpu.reset();
        canvas.add_targets(&self.gpu, false, true);
        let (view, target) = (View::new(frame, stage), canvas.probe());
        let size = Vec2::new(frame.size[0] as f32, frame.size[1] as f32);
        let spot = (Vec2::new(pixel[0] as f32, pixel[1] as f32) + 0.5) / size * 2.0 - 1.0;
        let selection = |purpose| Selection { window: [spot; 2], solid: true, ..Selection::new(purpose) };
        let sources = Sources { shadow_map: canvas.shadows.map(), ..Sources::default() };

        self.set_lighting(stage, frame, &view, canvas);
        self.fill_for_probe(stage, frame, &view, &selection(Purpose::Picture));
        target.bind_pixel(pixel);
        self.draw_background(stage, frame, &view);
        let mut submitter = Submitter::new(&self.gpu, &self.cache, stage, frame, &view, &sources);
        let counts: Vec<Query> = self
            .list
            .items
            .chunks(1)
            .enumerate()
            .map(|(index, item)| {
                let count = Query::fragments(&self.gpu);
                submitter.draw(item, &self.list.rows, index, &self.instances);
                count.end()
            })
            .collect();
        let hit = counts.iter().rposition(|count| count.result() > 0).map(|index| &self.list.items[index]);
        let depth = target.read_pixel(None, pixel)[0];
        let distance = view.lens.distance(depth);
        let mut probe = Probe {
            colour: target.read_pixel(Some(0), pixel),
            placement: hit.map(|item| item.placement as usize),
            part: hit.map_or(0, |item| item.part as usize),
            point: (depth < 1.0).then(|| (view.lens.position + view.lens.ray(spot) * distance, distance)),
            ..Probe::default()
        };

        if let Some(placement) =
            probe.placement.filter(|_| in_depth && hit.is_some_and(|item| !calls(&item.plan).is_empty()))
        {
            self.fill_for_probe(
                stage,
                frame,
                &view,
                &Selection { only: Some(placement..placement + 1), ..selection(Purpose::Probing) },
            );
            if let Some(index) = self.list.items.iter().position(|item| item.part as usize == probe.part) {
                let plan = self.list.items[index].plan.clone();
                probe.values = self.read_calls(&plan, target, pixel, |renderer, plan| {
                    renderer.list.items[index].plan = plan;
                    let mut submitter = Submitter::new(&renderer.gpu, &renderer.cache, stage, frame, &view, &sources);
                    submitter.draw(
                        &renderer.list.items[index..=index],
                        &renderer.list.rows,
                        index,
                        &renderer.instances,
                    );
                });
            }
        }
        self.list.items.clear();

        let passes = stage.passes.iter().flatten().filter_map(|pass| Some((pass, pass.plan.as_ref()?)));
        for (index, (pass, plan)) in passes.enumerate().take(if in_depth { canvas.passes.len() } else { 0 }) {
            let sources = canvas.sources_of_pass(index);
            let draw = |renderer: &mut Self, plan: Rc<Plan>| {
                Submitter::new(&renderer.gpu, &renderer.cache, stage, frame, &view, &sources)
                    .draw_screen(&plan, Pipeline::SCREEN);
            };
            target.bind_pixel(pixel);
            draw(self, plan.clone());
            probe.passes.push((plan.look.label.clone(), target.read_pixel(Some(0), pixel)));
            let probing = pass.probing.get_or_init(|| {
                let recipe =
                    Recipe::new(&self.gpu, &pass.style, &pass.shading, Traits::default(), pass.lit, Purpose::Probing);
                let wanted = !calls(plan).is_empty();
                wanted.then(|| {
                    plan_now(&self.gpu, &self.cache, &pass.style, recipe, Traits::default(), Purpose::Probing, false)
                })?
            });
            probe
                .values
                .extend(probing.iter().flat_map(|plan| self.read_calls(plan, target, pixel, draw)).collect::<Vec<_>>());
        }
        if let Some((_, colour)) = probe.passes.last().filter(|_| probe.placement.is_none()) {
            probe.colour = *colour;
        }
        probe
    }

    fn fill_for_probe(&mut self, stage: &Stage, frame: &Frame, view: &View, selection: &Selection) {
        self.list.fill(&self.gpu, &self.cache, stage, frame, view, selection);
        self.instances.replace(bytemuck::cast_slice(&self.list.rows));
    }

    /// Draws once for each call of `probe`.
    fn read_calls(
        &mut self,
        plan: &Plan,
        target: &Target,
        pixel: [usize; 2],
        draw: impl Fn(&mut Self, Rc<Plan>),
    ) -> Vec<(Place, Vec<f32>)> {
        let read = |(number, place): (usize, Place)| {
            let mut plan = plan.clone();
            plan.fix("hotset_ProbeNumber", number as f64);
            target.bind_pixel(pixel);
            self.gpu.clear([0.0; 4]);
            draw(self, Rc::new(plan));
            let size = target.read_pixel(Some(2), pixel)[0] as usize;
            (size > 0).then(|| (place, target.read_pixel(Some(1), pixel).into_iter().take(size).collect()))
        };
        calls(plan).into_iter().filter_map(read).collect()
    }
}

fn calls(plan: &Plan) -> Vec<(usize, Place)> {
    plan.look.recipe.shader.fragment.probes().into_iter().enumerate().collect()
}
