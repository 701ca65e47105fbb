//! From a snapshot to a picture.
//!
//! `stage` puts a snapshot on the GPU through `cache`. For each pass, `list` culls and sorts its parts, and `submit`
//! draws them with the `look` and `plan` of each. `canvas` holds the targets, and this file runs the passes in order.

mod builtins;
mod cache;
mod canvas;
mod frame;
mod lighting;
mod lint;
mod list;
mod look;
mod plan;
mod probe;
mod screen;
mod shadows;
mod stage;
mod staged;
mod submit;
mod uploads;
mod variants;

use std::time::Instant;

use cache::Cache;
pub use canvas::Canvas;
use frame::View;
pub use frame::{Frame, Hidden, Moment, Pointer, Show, Statistics};
use list::{List, Selection};
pub use plan::Widget;
pub use probe::Probe;
pub use stage::Stage;
use submit::{Sources, Submitter};
use variants::Purpose;

use crate::gpu::{Buffer, Gpu};

pub struct Renderer {
    cache: Cache,
    list: List,
    instances: Buffer,
    lighting: Buffer,
    screen: screen::Programs,
    /// How many were prepared.
    stages: u64,
    /// Dropped last, since all the rest are its objects.
    pub gpu: Gpu,
}

impl Renderer {
    pub fn new(gpu: Gpu) -> Self {
        let (instances, lighting) = (Buffer::new(&gpu, 0), lighting::blank_block(&gpu));
        Self {
            cache: Cache::new(&gpu),
            list: List::default(),
            instances,
            lighting,
            screen: Default::default(),
            stages: 0,
            gpu,
        }
    }

    /// How many meshes, textures and programs were ever sent to the GPU.
    pub fn uploads(&self) -> usize {
        self.cache.uploads.get()
    }

    /// Leaves the picture in the canvas's output.
    pub fn draw(&mut self, stage: &Stage, frame: &Frame, canvas: &mut Canvas) -> Statistics {
        let started = Instant::now();
        let mut statistics = Statistics::default();
        self.gpu.reset();
        let has_post = frame.show.is_none_or(|show| show == Show::Nan) && stage.passes.iter().any(Option::is_some);
        canvas.fit(&self.gpu, frame, has_post);
        let view = View::new(frame, stage);
        self.draw_shadows(stage, frame, &view, canvas, &mut statistics);
        self.set_lighting(stage, frame, &view, canvas);

        canvas.scene().bind();
        self.draw_background(stage, frame, &view);
        let sources = Sources { shadow_map: canvas.shadows.map(), ..Sources::default() };
        for purpose in Purpose::for_show(frame.show) {
            self.draw_parts(stage, frame, &view, Selection::new(purpose), &sources, &mut statistics);
        }
        if frame.grid {
            self.draw_grid(frame, &view, stage);
        }
        canvas.resolve(has_post);
        self.draw_post(stage, frame, &view, canvas, has_post, &mut statistics);
        if let Some((selected, node)) = frame.outline {
            canvas.add_targets(&self.gpu, true, false);
            canvas.mask().bind();
            self.gpu.clear([0.0; 4]);
            let selection = Selection {
                only: Some(stage.snapshot.layout.subtree(selected)),
                node,
                solid: true,
                ..Selection::new(Purpose::Depth)
            };
            self.draw_parts(stage, frame, &view, selection, &Sources::default(), &mut statistics);
            self.draw_outline(stage, frame, &view, canvas);
        }
        statistics.submit = started.elapsed().saturating_sub(statistics.prepare);
        statistics
    }

    fn draw_parts(
        &mut self,
        stage: &Stage,
        frame: &Frame,
        view: &View,
        selection: Selection,
        sources: &Sources,
        statistics: &mut Statistics,
    ) {
        let started = Instant::now();
        self.list.fill(&self.gpu, &self.cache, stage, frame, view, &selection);
        statistics.prepare += started.elapsed();
        self.instances.replace(bytemuck::cast_slice(&self.list.rows));
        let mut submitter = Submitter::new(&self.gpu, &self.cache, stage, frame, view, sources);
        let same_timer = |a: &list::Item, b: &list::Item| !frame.timed || a.plan.look.label == b.plan.look.label;
        let mut first = 0;
        for run in self.list.items.chunk_by(same_timer) {
            let label = if selection.purpose == Purpose::Depth { "shadows, outline" } else { &run[0].plan.look.label };
            statistics.time(&self.gpu, frame, label, |statistics| {
                for batch in run.chunk_by(|a, b| frame.batched && a.batches_with(b)) {
                    statistics.draw_calls += submitter.draw(batch, &self.list.rows, first, &self.instances);
                    statistics.triangles += batch.len() * batch[0].geometry.source.triangles().len();
                    first += batch.len();
                }
            });
        }
        // The items hold GPU objects, which must be free to go with their stage.
        self.list.items.clear();
    }
}
