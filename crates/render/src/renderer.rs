//! The renderer: one OpenGL context, with all that outlasts a scene.

use std::sync::Arc;

use hotset_format::diagnostic::Diagnostic;
use hotset_gpu::{Attachment, Gpu};
use hotset_scene::Snapshot;

use crate::execution::executor::{Executed, Executor, FrameContext};
use crate::execution::pass_inputs;
use crate::execution::refinement::Step;
use crate::gpu_scene::builder::SceneBuilder;
use crate::inspection::{blank, texels};
use crate::pass::{PassList, TargetName};
use crate::pass_lists::{self, DriverLimits, FrameSetup};
use crate::resources::cache::Cache;
use crate::resources::uploads::Deadline;
use crate::{Canvas, Frame, GpuScene, Hit, Probe, Statistics, Texels};

pub struct Renderer {
    cache: Cache,
    executor: Executor,
    scenes_prepared: u64,
    /// The size of the picture that the next scene is for. Its targets are tried at this size before it is accepted.
    pub expected_size: [usize; 2],
    /// This field is dropped last, since the others hold its objects.
    pub gpu: Gpu,
}

impl Renderer {
    pub fn new(gpu: Gpu) -> Self {
        Self { cache: Cache::new(&gpu), executor: Executor::new(&gpu), scenes_prepared: 0, expected_size: [1, 1], gpu }
    }

    /// Puts a snapshot on the GPU, as far as that goes before the deadline. Whatever is not ready by then, or is
    /// broken, is taken from the scene `before`.
    pub fn prepare(&mut self, snapshot: Arc<Snapshot>, before: Option<&GpuScene>, deadline: Deadline) -> GpuScene {
        self.scenes_prepared += 1;
        SceneBuilder::new(&self.gpu, &self.cache, &snapshot, before, deadline)
            .build(self.scenes_prepared, self.expected_size)
    }

    /// Brings the canvas's picture up to date. If it is already, that costs next to nothing.
    pub fn draw(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) -> Statistics {
        let mut list = pass_lists::picture(&self.setup(scene, frame, None));
        let context = FrameContext { gpu: &self.gpu, cache: &self.cache, scene, frame, list: &list };
        let subject = pass_inputs::subject_of_refinement(context);
        if let Some(step) = canvas.progress.next(subject, frame.refine, frame.advances_refinement) {
            list = pass_lists::picture(&self.setup(scene, frame, Some(step)));
        }
        self.execute(&list, scene, frame, canvas).statistics
    }

    /// Draws the picture with every step of its refinement.
    pub fn draw_finished(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) {
        let frame = Frame { advances_refinement: true, ..frame.clone() };
        self.draw(scene, &frame, canvas);
        while canvas.progress.is_unfinished() && canvas.refusal().is_none() {
            self.draw(scene, &frame, canvas);
        }
    }

    /// Finds the surface at a pixel, counted from the bottom left. `frame` is the one last drawn on the canvas.
    pub fn pick(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, pixel: [usize; 2]) -> Hit {
        let list = pass_lists::pick(&self.setup(scene, frame, canvas.progress.step), pixel);
        let readings = self.execute(&list, scene, frame, canvas).readings;
        Hit::from_readings(scene, frame, &list, pixel, &readings)
    }

    /// Does what `pick` does, and also finds what each pass writes at the pixel.
    pub fn probe(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, pixel: [usize; 2]) -> Probe {
        let list = pass_lists::probe(&self.setup(scene, frame, canvas.progress.step), pixel);
        let readings = self.execute(&list, scene, frame, canvas).readings;
        Probe::from_readings(scene, frame, &list, pixel, &readings)
    }

    /// Returns how far it is to the first surface straight ahead of the camera. The frame has one pixel.
    pub fn distance_ahead(&mut self, scene: &GpuScene, frame: &Frame) -> Option<f32> {
        let list = pass_lists::depth_alone(&self.setup(scene, frame, None));
        let mut canvas = Canvas::default();
        self.execute(&list, scene, frame, &mut canvas);
        let [depth, ..] = self.gpu.read_texel(Attachment::of(canvas.texture(&TargetName::Mask)?), [0, 0]);
        (depth < 1.0).then(|| list.eye.distance(depth))
    }

    /// Returns a warning that says why the picture is empty, black or white, if it is and a cause is found. `frame` is
    /// the one last drawn on the canvas, which shows it afterwards too.
    pub fn explain_blank(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) -> Option<Diagnostic> {
        blank::explain(self, scene, frame, canvas)
    }

    pub fn read_picture(&self, canvas: &Canvas) -> Texels {
        Texels::read(&self.gpu, Attachment::of(canvas.output()))
    }

    /// Reads a level and slice of one of the scene's targets. Returns `None` if no pass has used the target.
    pub fn read_target(&self, canvas: &Canvas, name: &str, level: usize, slice: usize) -> Option<Texels> {
        Some(Texels::read(&self.gpu, texels::part_of_target(canvas, name, level, slice)?))
    }

    pub fn read_thumbnail(&self, canvas: &Canvas, name: &str) -> Option<Texels> {
        let thumbnail = canvas.texture(&TargetName::Thumbnail(name.into()))?;
        Some(Texels::read(&self.gpu, Attachment::of(thumbnail)))
    }

    /// Returns which texel of the target that fills the picture is at a pixel, and its value.
    pub fn texel_under(&self, canvas: &Canvas, frame: &Frame, pixel: [usize; 2]) -> Option<([usize; 2], [f32; 4])> {
        texels::texel_under(&self.gpu, canvas, frame, pixel)
    }

    /// Returns how many meshes, textures and programs were ever sent to the GPU.
    pub fn uploads(&self) -> usize {
        self.cache.uploads()
    }

    /// Has `wake` called, from any thread, whenever splats have been sorted for a frame that did not wait for that.
    pub fn on_sorted(&mut self, wake: Arc<dyn Fn() + Send + Sync>) {
        self.cache.sorter.wake = Some(wake);
    }

    pub fn completed_splat_sorts(&self) -> u64 {
        self.cache.sorter.finished()
    }

    pub(crate) fn setup<'a>(&self, scene: &'a GpuScene, frame: &'a Frame, step: Option<Step>) -> FrameSetup<'a> {
        let limits = DriverLimits { most_samples: self.gpu.most_samples, largest_side: self.gpu.largest_side };
        let mut setup = FrameSetup::new(&scene.snapshot, &scene.usage, frame, limits);
        setup.step = step;
        setup
    }

    pub(crate) fn execute(
        &mut self,
        list: &PassList,
        scene: &GpuScene,
        frame: &Frame,
        canvas: &mut Canvas,
    ) -> Executed {
        self.executor.execute(FrameContext { gpu: &self.gpu, cache: &self.cache, scene, frame, list }, canvas)
    }
}
