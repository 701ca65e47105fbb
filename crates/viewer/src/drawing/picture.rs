//! The canvases of a document, now and before the last save, and what is under their pixels.

use std::rc::Rc;
use std::time::{Duration, Instant};

use glam::Vec2;

use crate::document::live_scene::Shown;
use hotset_format::diagnostic::Diagnostic;
use hotset_gpu::{Gpu, Rect};
use hotset_render::{Canvas, Frame, GpuScene, Hit, Probe, Renderer, Statistics, Texels};

/// Refinement waits this long, so that it never comes between two frames of a drag.
const STILL: Duration = Duration::from_millis(250);

/// A canvas, with just the scene and frame that it shows.
#[derive(Default)]
pub struct Drawing {
    pub canvas: Canvas,
    shown: Option<(Rc<GpuScene>, Frame)>,
    /// When it last had a new picture to refine.
    changed: Option<Instant>,
}

impl Drawing {
    pub fn draw(&mut self, renderer: &mut Renderer, scene: &Rc<GpuScene>, frame: Frame) -> Statistics {
        let advances = self.refines_at().is_some_and(|due| due <= Instant::now());
        let (scene, frame) = self.shown.insert((scene.clone(), Frame { advances: false, ..frame }));
        let subject = self.canvas.progress.subject;
        let statistics = renderer.draw(scene, &Frame { advances, ..frame.clone() }, &mut self.canvas);
        if self.canvas.progress.subject != subject {
            self.changed = Some(Instant::now());
        }
        statistics
    }

    pub fn shown(&self) -> Shown<'_> {
        self.shown.as_ref().map(|(scene, frame)| (&**scene, frame))
    }

    /// When its next step is due, if there is one.
    pub fn refines_at(&self) -> Option<Instant> {
        self.changed.filter(|_| self.canvas.progress.is_unfinished()).map(|changed| changed + STILL)
    }

    pub fn finish_refining(&mut self, renderer: &mut Renderer) {
        if let Some((scene, frame)) = &self.shown {
            renderer.draw_finished(scene, frame, &mut self.canvas);
        }
    }

    /// One to draw another version of the scene on, with the same feedback.
    pub fn branch(&self, gpu: &Gpu) -> Self {
        Self { canvas: self.canvas.branch(gpu), ..Self::default() }
    }

    pub fn explain(&mut self, renderer: &mut Renderer) -> Option<Diagnostic> {
        let (scene, frame) = self.shown.as_ref()?;
        renderer.explain(scene, frame, &mut self.canvas)
    }

    /// Asks about a pixel that counts from the top left, if it lies inside.
    fn at<T>(&mut self, pixel: Vec2, ask: impl FnOnce(&GpuScene, &Frame, &mut Canvas, [usize; 2]) -> T) -> Option<T> {
        let (scene, frame) = self.shown.as_ref()?;
        let [x, y] = [pixel.x as usize, frame.size[1].checked_sub((pixel.y as usize).saturating_add(1))?];
        let is_inside = pixel.min_element() >= 0.0 && x < frame.size[0];
        is_inside.then(|| ask(scene, frame, &mut self.canvas, [x, y]))
    }
}

#[derive(Default)]
pub struct Picture {
    pub now: Drawing,
    pub before: Option<Drawing>,
    /// Left of this column, the window shows `before`.
    pub split: usize,
    /// While the probe is on: a pixel, and what is there.
    pub probed: Option<(Vec2, Probe)>,
    /// While a target is shown: its texel under the cursor, and the value there.
    pub texel: Option<([usize; 2], [f32; 4])>,
    /// By the targets' names.
    pub thumbnails: Rc<Vec<(String, Texels)>>,
}

impl Picture {
    pub fn refines_at(&self) -> Option<Instant> {
        self.before.iter().chain([&self.now]).filter_map(Drawing::refines_at).min()
    }

    /// Of what is shown.
    pub fn time(&self) -> f64 {
        self.now.shown.as_ref().map_or(0.0, |(_, frame)| frame.moment.time)
    }

    /// In the present scene.
    pub fn pick(&mut self, renderer: &mut Renderer, pixel: Vec2) -> Option<Hit> {
        self.now.at(pixel, |scene, frame, canvas, pixel| renderer.pick(scene, frame, canvas, pixel))
    }

    /// In whichever scene the window shows there.
    pub fn probe(&mut self, renderer: &mut Renderer, pixel: Vec2) -> Option<Probe> {
        let drawing = match &mut self.before {
            Some(before) if pixel.x < self.split as f32 => before,
            _ => &mut self.now,
        };
        drawing.at(pixel, |scene, frame, canvas, pixel| renderer.probe(scene, frame, canvas, pixel))
    }

    /// Reads the thumbnails, and the texel under a pixel of a target that is shown. Returns whether there is news.
    pub fn look_at_targets(&mut self, renderer: &Renderer, pixel: Vec2, is_redrawn: bool) -> bool {
        let texel = self.now.at(pixel, |_, frame, canvas, pixel| renderer.texel_under(canvas, frame, pixel)).flatten();
        let bits = |texel: Option<([usize; 2], [f32; 4])>| texel.map(|(at, value)| (at, value.map(f32::to_bits)));
        let has_new_texel = bits(std::mem::replace(&mut self.texel, texel)) != bits(texel);
        let Some((scene, _)) = self.now.shown.as_ref().filter(|(_, frame)| frame.has_thumbnails && is_redrawn) else {
            return has_new_texel;
        };
        let read = |name: &str| Some((name.to_owned(), renderer.read_thumbnail(&self.now.canvas, name)?));
        self.thumbnails = Rc::new(scene.snapshot.plan().file.scene.targets.names().filter_map(read).collect());
        true
    }

    /// `corner` counts from the bottom left.
    pub fn copy_to_window(&self, gpu: &Gpu, corner: [usize; 2]) {
        let ([width, height], split) = (self.now.canvas.output().desc.size, self.split);
        if let Some(before) = &self.before {
            gpu.copy_to_window(before.canvas.output(), Rect::whole([split, height]), corner);
        }
        gpu.copy_to_window(
            self.now.canvas.output(),
            Rect { corner: [split, 0], size: [width.saturating_sub(split), height] },
            corner,
        );
    }
}
