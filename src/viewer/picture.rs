//! Drawing the scene, now and before the last save, and reading pixels back from it.

use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use glam::Vec2;

use super::app::App;
use crate::assets::save;
use crate::render::{Canvas, Frame, Pointer, Probe, Renderer, Stage, Statistics};

#[derive(Default)]
pub struct Picture {
    now: Drawing,
    before: Option<Drawing>,
}

#[derive(Default)]
struct Drawing {
    canvas: Canvas,
    /// The stage's serial and the frame that `canvas` shows.
    drawn: Option<(u64, Frame)>,
}

impl Drawing {
    fn frame_of(&self, stage: &Stage) -> Option<&Frame> {
        self.drawn.as_ref().filter(|(serial, _)| *serial == stage.serial).map(|(_, frame)| frame)
    }

    fn draw(&mut self, renderer: &mut Renderer, stage: &Stage, frame: &Frame) -> Statistics {
        self.drawn = Some((stage.serial, frame.clone()));
        renderer.draw(stage, frame, &mut self.canvas)
    }

    /// `pixel` is from the top left.
    fn probe(&mut self, renderer: &mut Renderer, stage: &Stage, pixel: Vec2, in_depth: bool) -> Option<Probe> {
        let (_, frame) = self.drawn.as_ref()?;
        let [x, y] = [pixel.x as usize, frame.size[1].checked_sub(pixel.y as usize + 1)?];
        let is_inside = pixel.min_element() >= 0.0 && x < frame.size[0];
        is_inside.then(|| renderer.probe(stage, frame, &mut self.canvas, [x, y], in_depth))
    }
}

impl App {
    /// The time of the picture that is shown.
    pub fn shown_time(&self) -> f64 {
        self.picture.now.drawn.as_ref().map_or(0.0, |(_, frame)| frame.moment.time)
    }

    fn before(&self) -> Option<&Rc<Stage>> {
        self.session.before.as_ref().filter(|_| self.inspection.holds_before || self.inspection.wipe.is_some())
    }

    fn is_animated(&self) -> bool {
        self.stage().is_animated
            || self.inspection.clip.is_some()
            || self.before().is_some_and(|before| before.is_animated)
    }

    fn is_timed(&self) -> bool {
        self.inspection.shows_statistics && self.inspection.shows_panels
    }

    /// Whether frames must keep coming.
    pub fn is_moving(&self) -> bool {
        (self.is_animated() && !self.clock.is_paused()) || (self.is_timed() && self.timings.needs_frames())
    }

    fn frame(&mut self) -> Frame {
        let moment = self.clock.moment(self.is_animated());
        let (inspection, size) = (&self.inspection, self.size.map(|side| side.min(self.renderer.gpu.largest_side)));
        let outline =
            inspection.selected_index.zip(inspection.selected).map(|(index, selected)| (index, selected.node));
        Frame {
            pointer: if self.stage().reads_pointer { self.pointer } else { Pointer::default() },
            show: inspection.show,
            grid: inspection.grid && inspection.shows_panels,
            outline: outline.filter(|_| inspection.shows_panels),
            hidden: inspection.visibility.hidden.clone(),
            clip: inspection.clip.clone(),
            timed: self.is_timed(),
            batched: self.settings.batched,
            ..Frame::new(*self.rig.camera(), size, self.settings.samples, moment)
        }
    }

    /// Draws the scene, unless the canvas shows just that already.
    fn draw_scene(&mut self, frame: &Frame) {
        if self.picture.now.frame_of(self.stage()) != Some(frame) || (frame.timed && self.timings.needs_frames()) {
            let started = Instant::now();
            let statistics = self.picture.now.draw(&mut self.renderer, &self.session.stage, frame);
            self.timings.record(&statistics, frame.timed, started);
            // Shadertoy marks only the first frame of a click.
            self.pointer.drag.w = -self.pointer.drag.w.abs();
        }
    }

    /// Left of this column, the window shows the scene before the last save.
    fn split(&self) -> usize {
        let share = if self.inspection.holds_before { 1.0 } else { self.inspection.wipe.unwrap_or(0.0) };
        self.before().map_or(0, |_| (share * self.size[0] as f32) as usize)
    }

    /// Draws the scene before the last save, or frees its picture when that is not wanted.
    fn draw_before(&mut self, now: &Frame) {
        let Some(stage) = self.before().cloned() else { return self.picture.before = None };
        let hidden = self.inspection.visibility.hidden_in(&stage.snapshot);
        let frame = Frame { outline: None, timed: false, hidden, ..now.clone() };
        let drawing = self.picture.before.get_or_insert_default();
        if drawing.frame_of(&stage) != Some(&frame) {
            drawing.draw(&mut self.renderer, &stage, &frame);
        }
    }

    /// Puts the picture in the window.
    pub fn draw(&mut self) {
        let (frame, split, width) = (self.frame(), self.split(), self.size[0]);
        self.draw_before(&frame);
        self.draw_scene(&frame);
        self.picture.before.iter().for_each(|before| before.canvas.output().copy_to_window(0..split));
        self.picture.now.canvas.output().copy_to_window(split..width);
        if let Some(error) =
            self.renderer.gpu.take_error().filter(|error| self.note.as_ref().is_none_or(|note| note.text != *error))
        {
            self.tell(Err(error));
        }
    }

    /// The stage that the window shows at a pixel.
    pub fn stage_at(&self, pixel: Vec2) -> &Rc<Stage> {
        self.before().filter(|_| pixel.x < self.split() as f32).unwrap_or(self.stage())
    }

    /// What the present scene has at a pixel, counted from the top left.
    pub fn probe(&mut self, pixel: Vec2, in_depth: bool) -> Option<Probe> {
        if self.picture.now.frame_of(self.stage()).is_none() {
            let frame = self.frame();
            self.draw_scene(&frame);
        }
        self.picture.now.probe(&mut self.renderer, &self.session.stage, pixel, in_depth)
    }

    /// All about a pixel of `stage_at`.
    pub fn probe_as_shown(&mut self, pixel: Vec2) -> Option<Probe> {
        let stage = self.stage_at(pixel).clone();
        if Rc::ptr_eq(&stage, self.stage()) {
            return self.probe(pixel, true);
        }
        self.draw_before(&self.picture.now.drawn.clone()?.1);
        self.picture.before.as_mut()?.probe(&mut self.renderer, &stage, pixel, true)
    }

    /// The scene alone, as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let frame = Frame { outline: None, ..self.frame() };
        self.draw_scene(&frame);
        let mut bytes = std::io::Cursor::new(Vec::new());
        let picture = self.picture.now.canvas.picture(false);
        picture.write_to(&mut bytes, image::ImageFormat::Png).expect("memory can be written to");
        bytes.into_inner()
    }

    /// Into the working directory, under a name that is not taken.
    pub fn save_screenshot(&mut self) -> Result<std::path::PathBuf, String> {
        let stem = chrono::Local::now().format("hotset-%Y%m%d-%H%M%S").to_string();
        save::create_numbered(Path::new(""), &stem, "png", &self.screenshot())
            .map_err(|error| format!("Cannot save a screenshot here: {error}"))
    }
}
