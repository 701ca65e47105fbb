//! From a snapshot to a picture.
//!
//! `gpu_scene` puts a snapshot on the GPU through `cache`. `pass_lists` says, as the plain values of `pass`, what a
//! frame consists of, and `executor` runs those passes that are stale on the targets of a `canvas`. For a pass over the
//! scene, `drawing` culls its parts, sorts them, and draws each with a state from `shading`.

mod drawing;
mod execution;
mod frame;
mod gpu_scene;
mod inspection;
mod lint;
mod pass;
mod pass_lists;
mod resources;
mod shading;
mod shadows;
#[cfg(test)]
mod tests;

use drawing::draw_list::DrawList;
pub use execution::canvas::Canvas;
use execution::refinement::Step;
pub use execution::statistics::Statistics;
pub use execution::warm_up::WarmUp;
pub use frame::{DebugView, Forced, Frame, Keys, Moment, Pointer, TargetView};
pub use gpu_scene::GpuScene;
pub use inspection::probe::{Hit, Probe};
pub use inspection::texels::Texels;
pub use inspection::widgets::Widget;
use pass_lists::FramePasses;
use resources::cache::Cache;
use shading::builtins;

use hotset_gpu::{Buffer, Format, Gpu, Texture, TextureDesc};

/// Each name, with the number of its components.
pub fn built_in_uniforms() -> impl Iterator<Item = (&'static str, usize)> {
    builtins::Builtin::all_names().filter_map(|name| Some((name, builtins::Builtin::named(name)?.1)))
}

/// What can follow a view's name and a dot.
pub fn view_properties() -> impl Iterator<Item = &'static str> {
    builtins::VIEW_PROPERTIES.into_iter().map(|(name, ..)| name)
}

pub struct Renderer {
    cache: Cache,
    draw_list: DrawList,
    instances: Buffer,
    /// Of the items in `draw_list`, for users' shaders that take them by instance.
    matrices: Buffer,
    lighting: Buffer,
    /// With the keys that it holds.
    keyboard: (Texture, Keys),
    /// Gives each GPU scene its serial, and each forced pass a version that no other has.
    counter: u64,
    /// The size of the picture that the next scene is for. Its targets are tried at this size before it is accepted.
    pub expected_size: [usize; 2],
    /// Dropped last, since all the rest are its objects.
    pub gpu: Gpu,
}

impl Renderer {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            cache: Cache::new(&gpu),
            draw_list: DrawList::default(),
            instances: Buffer::new(&gpu, 0),
            matrices: Buffer::new(&gpu, 0),
            lighting: Buffer::new(&gpu, 0),
            keyboard: (
                Texture::for_target(&gpu, TextureDesc::flat(Format::Bytes, Keys::SIZE), "keyboard"),
                Keys::default(),
            ),
            counter: 0,
            expected_size: [1, 1],
            gpu,
        }
    }

    /// How many meshes, textures and programs were ever sent to the GPU.
    pub fn uploads(&self) -> usize {
        self.cache.uploads.get()
    }

    /// `wake` is called, from any thread, when splats have been sorted for a frame that did not wait for that.
    pub fn on_sorted(&mut self, wake: std::sync::Arc<dyn Fn() + Send + Sync>) {
        self.cache.sorter.wake = Some(wake);
    }

    /// How often that has been.
    pub fn sorts(&self) -> u64 {
        self.cache.sorter.finished()
    }

    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn frame_passes<'a>(&self, scene: &'a GpuScene, frame: &'a Frame, step: Option<Step>) -> FramePasses<'a> {
        FramePasses::new(&scene.snapshot, &scene.usage, frame, self.gpu.most_samples, self.gpu.largest_side).at(step)
    }

    /// Brings the canvas's picture up to date. If it is already, that costs next to nothing.
    pub fn draw(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) -> Statistics {
        let mut list = self.frame_passes(scene, frame, None).picture();
        let subject = self.subject_of_refinement(&list, scene, frame);
        if let Some(step) = canvas.progress.next(subject, frame.refine, frame.advances) {
            list = self.frame_passes(scene, frame, Some(step)).picture();
        }
        self.execute(&list, scene, frame, canvas).statistics
    }

    /// The same, with every step of refinement.
    pub fn draw_finished(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) {
        let frame = Frame { advances: true, ..frame.clone() };
        self.draw(scene, &frame, canvas);
        while canvas.progress.is_unfinished() && canvas.refusal().is_none() {
            self.draw(scene, &frame, canvas);
        }
    }
}
