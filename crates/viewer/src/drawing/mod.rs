//! From the document, the view and the workspace to a frame, and from that to the picture.

pub mod blank_watch;
pub mod picture;
pub mod timings;

use std::rc::Rc;
use std::time::Instant;

use crate::app::App;
use crate::app::docks::Panel;
use crate::app::workspace::Switch;
use hotset_render::{Forced, Frame, GpuScene};

/// The steps for a mesh that is opened by itself.
const BARE_REFINEMENT: u32 = 32;

impl App {
    /// The scene before the last save, if any of it is shown.
    fn before(&self) -> Option<&Rc<GpuScene>> {
        let is_shown = self.workspace.is_on(Switch::Before) || self.document.wipe.is_some();
        if is_shown { self.document.live.before.as_ref().map(|before| &before.scene) } else { None }
    }

    fn is_animated(&self) -> bool {
        self.document.live.scene.is_animated()
            || self.document.clip.as_ref().is_some_and(|clip| !clip.is_empty())
            || self.before().is_some_and(|before| before.is_animated())
    }

    /// The scene's time in the frame that is about to be drawn, to within the panels' own time.
    pub fn time_to_draw(&self) -> f64 {
        if self.is_animated() { self.view.clock.time() } else { self.document.picture.time() }
    }

    fn shows_timings(&self) -> bool {
        self.workspace.shows(Switch::Panel(Panel::Statistics)) || self.workspace.shows(Switch::Panel(Panel::Frame))
    }

    /// What must be drawn only to be timed.
    fn forced(&self) -> Forced {
        if self.workspace.shows(Switch::Panel(Panel::Frame)) && !self.timings.has_every_pass {
            Forced::Everything
        } else if self.shows_timings() && self.timings.needs_frames() {
            Forced::Picture
        } else {
            Forced::Nothing
        }
    }

    /// Whether frames must keep coming.
    pub fn is_moving(&self) -> bool {
        (self.is_animated() && !self.view.clock.is_paused()) || self.forced() != Forced::Nothing
    }

    fn frame(&mut self) -> Frame {
        let moment = self.view.clock.moment(self.is_animated());
        let (document, view, workspace) = (&self.document, &self.view, &self.workspace);
        let size = view.size().map(|side| side.min(self.renderer.gpu.largest_side));
        Frame {
            pointer: view.pointer,
            keys: view.keys.clone(),
            debug_view: view.debug_view,
            target_view: view.target_view.clone(),
            has_thumbnails: workspace.shows(Switch::Panel(Panel::Frame)),
            grid: workspace.shows(Switch::Grid),
            outline: if workspace.is_on(Switch::Panels) { document.selected().outline.clone() } else { None },
            visibility: document.visibility.clone(),
            clip: document.clip.clone(),
            expects_probes: workspace.is_probing(),
            waits_for_workers: false,
            refine: if document.live.opening.is_bare_mesh() && !document.live.scene.has_splats() {
                BARE_REFINEMENT
            } else {
                document.snapshot().scene().refine
            },
            forced: self.forced(),
            timed: self.shows_timings(),
            batched: self.settings.batched,
            ..Frame::new(*view.rig.camera(), size, self.settings.samples, moment)
        }
    }

    /// Returns whether anything had to be drawn.
    fn draw_present(&mut self, frame: Frame) -> bool {
        let (started, document, timed) = (Instant::now(), &mut self.document, frame.timed);
        self.timings.has_every_pass |= frame.forced == Forced::Everything;
        let statistics = document.picture.now.draw(&mut self.renderer, &document.live.scene, frame);
        if statistics.passes > 0 {
            self.timings.record(&statistics, timed, started);
        }
        self.view.end_presses();
        statistics.passes > 0
    }

    /// Draws the scene before the last save, or frees its picture when that is not wanted.
    fn draw_before(&mut self, frame: Frame) -> bool {
        if self.before().is_some() {
            self.document.live.update_before(&mut self.renderer);
        }
        let (scene, width) = (self.before().cloned(), self.view.extent().x);
        let share = if self.workspace.is_on(Switch::Before) { 1.0 } else { self.document.wipe.unwrap_or(0.0) };
        let picture = &mut self.document.picture;
        let old_split =
            std::mem::replace(&mut picture.split, if scene.is_some() { (share * width) as usize } else { 0 });
        let Some(scene) = scene else { return picture.before.take().is_some() };
        let frame = Frame { outline: None, timed: false, forced: Forced::Nothing, has_thumbnails: false, ..frame };
        picture
            .before
            .get_or_insert_with(|| picture.now.branch(&self.renderer.gpu))
            .draw(&mut self.renderer, &scene, frame)
            .passes
            > 0
            || picture.split != old_split
    }

    /// Brings the document's picture up to date, and what the probe says of it.
    pub fn draw(&mut self) {
        let frame = self.frame();
        self.renderer.expected_size = frame.size;
        let misfit = self.document.snapshot().plan().fits(frame.size, self.renderer.gpu.largest_side).err();
        let has_changed = self.draw_before(frame.clone()) | self.draw_present(frame);
        let (picture, pixel) = (&mut self.document.picture, (self.view.cursor() + 0.01).floor());
        if !self.workspace.is_probing() {
            picture.probed = None;
        } else if has_changed || picture.probed.as_ref().is_none_or(|(probed, _)| *probed != pixel) {
            let probed = picture.probe(&mut self.renderer, pixel).map(|probe| (pixel, probe));
            self.has_news |= probed.is_some() || picture.probed.is_some();
            picture.probed = probed;
        }
        self.has_news |= picture.look_at_targets(&self.renderer, pixel, has_changed);
        let misfit = misfit.map(|error| format!("The passes cannot run in a window of this size: {}", error.message));
        let refusal = picture.now.canvas.refusal().map(|error| format!("The picture stands still: {}", error.message));
        if let Some(error) = self.renderer.gpu.take_error().or(refusal).or(misfit)
            && self.note.as_ref().is_none_or(|note| note.text != error)
        {
            self.tell(error, true);
        }
    }

    /// The scene alone, as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let frame = Frame { outline: None, waits_for_workers: true, ..self.frame() };
        self.draw_present(frame);
        if !self.is_animated() || self.view.clock.is_paused() {
            self.document.picture.now.finish_refining(&mut self.renderer);
        }
        let mut bytes = std::io::Cursor::new(Vec::new());
        let picture = self.document.picture.now.canvas.picture(&self.renderer.gpu, false);
        picture.write_to(&mut bytes, image::ImageFormat::Png).expect("memory can be written to");
        bytes.into_inner()
    }
}
