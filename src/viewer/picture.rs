//! The canvases of a document, now and before the last save, and what is under their pixels.

use std::rc::Rc;

use glam::Vec2;

use crate::format::diagnostic::Diagnostic;
use crate::render::{Canvas, Frame, GpuScene, Hit, Probe, Renderer, Statistics};

/// A canvas, with just the scene and frame that it shows.
#[derive(Default)]
pub struct Drawing {
    pub canvas: Canvas,
    shown: Option<(Rc<GpuScene>, Frame)>,
}

impl Drawing {
    pub fn draw(&mut self, renderer: &mut Renderer, scene: &Rc<GpuScene>, frame: Frame) -> Statistics {
        let (scene, frame) = self.shown.insert((scene.clone(), frame));
        renderer.draw(scene, frame, &mut self.canvas)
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
}

impl Picture {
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

    pub fn copy_to_window(&self, width: usize) {
        if let Some(before) = &self.before {
            before.canvas.output().copy_to_window(0..self.split);
        }
        self.now.canvas.output().copy_to_window(self.split..width);
    }
}
