//! All that the viewer knows and can do, apart from its window and panels.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use glam::Vec2;

use super::Settings;
use super::clock::Clock;
use super::editor::Editor;
use super::gizmo::Gizmo;
use super::inspection::Inspection;
use super::rig::Rig;
use super::session::{Event, Session};
use super::timings::Timings;
use super::window::Waker;
use crate::assets::opening::{Opening, file_name};
use crate::assets::save;
use crate::camera::{Lens, Viewpoint};
use crate::format::mesh::Bounds;
use crate::render::{Canvas, Frame, Pointer, Probe, Renderer, Stage};
use crate::terminal;

/// A line that shows for a moment.
pub struct Note {
    pub text: String,
    pub is_complaint: bool,
    pub until: Instant,
}

pub struct App {
    pub settings: Settings,
    pub session: Session,
    pub rig: Rig,
    pub clock: Clock,
    pub inspection: Inspection,
    pub editor: Editor,
    pub gizmo: Gizmo,
    pub timings: Timings,
    pub note: Option<Note>,
    pub pointer: Pointer,
    /// Of the window, in pixels.
    pub size: [usize; 2],
    /// Pixels to a point.
    pub scale: f32,
    pub quits: bool,
    /// What the session has reported in this turn.
    pub events: Vec<Event>,
    waker: Waker,
    has_news: bool,
    /// What `canvas` shows.
    drawn: Option<(u64, Frame)>,
    canvas: Canvas,
    before_canvas: Option<Canvas>,
    pub renderer: Renderer,
}

impl App {
    pub fn new(opening: Opening, settings: Settings, mut renderer: Renderer, waker: Waker, size: [usize; 2]) -> Self {
        Self {
            session: Session::start(opening, &settings, &mut renderer, waker.clone()),
            rig: Rig::new(settings.viewpoint.clone()),
            clock: Clock::new(),
            inspection: Inspection { shows_panels: settings.ui, show: settings.show, ..Inspection::default() },
            editor: Editor::new(settings.read_only),
            gizmo: Gizmo::default(),
            timings: Timings::default(),
            note: None,
            pointer: Pointer::default(),
            size,
            scale: 1.0,
            quits: false,
            events: Vec::new(),
            waker,
            has_news: false,
            drawn: None,
            canvas: Canvas::default(),
            before_canvas: None,
            renderer,
            settings,
        }
    }

    pub fn open(&mut self, path: &Path) -> Result<(), String> {
        self.session = Session::start(Opening::choose(path)?, &self.settings, &mut self.renderer, self.waker.clone());
        (self.rig, self.clock, self.editor) =
            (Rig::new(Viewpoint::default()), Clock::new(), Editor::new(self.settings.read_only));
        (self.canvas, self.drawn, self.gizmo, self.has_news) = (Canvas::default(), None, Gizmo::default(), true);
        self.inspection.forget_scene();
        Ok(())
    }

    pub fn open_or_complain(&mut self, path: &Path) {
        let opened = self.open(path);
        self.tell(opened.map(|()| format!("Opened {}", file_name(path))));
    }

    pub fn stage(&self) -> &Rc<Stage> {
        &self.session.stage
    }

    pub fn extent(&self) -> Vec2 {
        Vec2::new(self.size[0] as f32, self.size[1] as f32)
    }

    pub fn aspect(&self) -> f32 {
        self.extent().x / self.extent().y
    }

    pub fn lens(&self) -> Lens {
        self.rig.camera().lens(self.stage().snapshot.bounds, self.aspect())
    }

    /// The time of the picture that is shown.
    pub fn shown_time(&self) -> f64 {
        self.drawn.as_ref().map_or(0.0, |(_, frame)| frame.moment.time)
    }

    /// Shows a note. A complaint is printed too, and stays longer.
    pub fn tell(&mut self, message: Result<String, String>) {
        let (is_complaint, Ok(text) | Err(text)) = (message.is_err(), message);
        if is_complaint {
            terminal::remark(&text);
        }
        self.note = Some(Note {
            text,
            is_complaint,
            until: Instant::now() + Duration::from_secs(if is_complaint { 6 } else { 2 }),
        });
        self.has_news = true;
    }

    /// Whether the panels have something new to show.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news) && self.inspection.shows_panels
    }

    /// Takes in what has loaded. Returns whether there is a new stage to draw.
    pub fn update(&mut self) -> bool {
        let was = (self.session.loading_since, self.session.diagnostics.len(), self.session.is_loaded);
        let mut events = Vec::new();
        let is_new = self.session.update(&mut self.renderer, self.timings.last_frame(), &mut events);
        if is_new || was.2 != self.session.is_loaded {
            let snapshot = self.stage().snapshot.clone();
            self.inspection.refresh(&snapshot);
            if let Err(complaint) = self.rig.follow(&snapshot, self.session.is_loaded, self.aspect()) {
                self.tell(Err(complaint));
            }
        }
        self.has_news |= was != (self.session.loading_since, self.session.diagnostics.len(), self.session.is_loaded);
        for event in &events {
            match event {
                Event::Raised(diagnostic) => terminal::diagnostic(diagnostic),
                Event::Notice(notice) => self.tell(Err(notice.clone())),
                Event::Reloaded { files, since } => {
                    self.timings.note_save();
                    let is_broken =
                        self.stage().diagnostics.iter().any(|said| said.is_error() && files.contains(&said.place.file));
                    let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
                    if !is_broken
                        && self.note.as_ref().is_none_or(|note| !note.is_complaint || note.until < Instant::now())
                    {
                        self.tell(Ok(format!(
                            "Reloaded {}{others} in {} ms",
                            file_name(&files[0]),
                            since.elapsed().as_millis().max(1)
                        )));
                    }
                }
                Event::Loaded | Event::Cleared => {}
            }
        }
        self.events = events;
        is_new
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

    pub fn wake_at(&self) -> Option<Instant> {
        self.session.wake_at().into_iter().chain(self.timings.rate().map(|(_, until)| until)).min()
    }

    pub fn title(&self) -> String {
        let rate = self.timings.rate().map_or(String::new(), |(rate, _)| format!(" - {rate} fps"));
        format!("{} - hotset{rate}", terminal::printable(&self.session.opening.title()))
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
        let is_drawn =
            self.drawn.as_ref().is_some_and(|(serial, drawn)| *serial == self.stage().serial && drawn == frame);
        if !is_drawn || (frame.timed && self.timings.needs_frames()) {
            let started = Instant::now();
            let statistics = self.renderer.draw(&self.session.stage, frame, &mut self.canvas);
            self.timings.record(&statistics, frame.timed, started);
            self.drawn = Some((self.stage().serial, frame.clone()));
            // Shadertoy marks only the first frame of a click.
            self.pointer.drag.w = -self.pointer.drag.w.abs();
        }
    }

    /// Left of this column, the window shows the scene before the last save.
    fn split(&self) -> usize {
        let share = if self.inspection.holds_before { 1.0 } else { self.inspection.wipe.unwrap_or(0.0) };
        self.before().map_or(0, |_| (share * self.size[0] as f32) as usize)
    }

    /// Draws the scene before the last save, if that is wanted, and gives the frame that it used.
    fn draw_before(&mut self, now: &Frame) -> Option<Frame> {
        let Some(before) = self.before().cloned() else {
            self.before_canvas = None;
            return None;
        };
        let hidden = self.inspection.visibility.hidden_in(&before.snapshot);
        let frame = Frame { outline: None, timed: false, hidden, ..now.clone() };
        self.renderer.draw(&before, &frame, self.before_canvas.get_or_insert_default());
        Some(frame)
    }

    /// Puts the picture in the window.
    pub fn draw(&mut self) {
        let (frame, split, width) = (self.frame(), self.split(), self.size[0]);
        self.draw_before(&frame);
        self.draw_scene(&frame);
        self.before_canvas.iter().for_each(|canvas| canvas.output().copy_to_window(0..split));
        self.canvas.output().copy_to_window(split..width);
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
        if self.drawn.as_ref().is_none_or(|(serial, _)| *serial != self.stage().serial) {
            let frame = self.frame();
            self.draw_scene(&frame);
        }
        let (_, frame) = self.drawn.as_ref()?;
        Some(self.renderer.probe(&self.session.stage, frame, &mut self.canvas, within(frame, pixel)?, in_depth))
    }

    /// All about a pixel of `stage_at`.
    pub fn probe_as_shown(&mut self, pixel: Vec2) -> Option<Probe> {
        let stage = self.stage_at(pixel).clone();
        if Rc::ptr_eq(&stage, self.stage()) {
            return self.probe(pixel, true);
        }
        let frame = self.draw_before(&self.drawn.clone()?.1)?;
        Some(self.renderer.probe(&stage, &frame, self.before_canvas.as_mut()?, within(&frame, pixel)?, true))
    }

    /// The scene alone, as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let frame = Frame { outline: None, ..self.frame() };
        self.draw_scene(&frame);
        let mut bytes = std::io::Cursor::new(Vec::new());
        self.canvas.picture(false).write_to(&mut bytes, image::ImageFormat::Png).expect("memory can be written to");
        bytes.into_inner()
    }

    /// Into the working directory, under a name that is not taken.
    pub fn save_screenshot(&mut self) -> Result<std::path::PathBuf, String> {
        let stem = chrono::Local::now().format("hotset-%Y%m%d-%H%M%S").to_string();
        save::create_numbered(Path::new(""), &stem, "png", &self.screenshot())
            .map_err(|error| format!("Cannot save a screenshot here: {error}"))
    }

    /// Around the selection, or else the scene.
    pub fn bounds_of_interest(&self) -> Bounds {
        let (snapshot, time) = (&self.stage().snapshot, self.shown_time());
        let of_selection = self.inspection.selected_index.map(|index| {
            match self.inspection.selected.and_then(|selected| selected.node) {
                Some(node) => snapshot.bounds_of_node(index, node, time),
                None => snapshot.bounds_of(index, time),
            }
        });
        of_selection.filter(|bounds| !bounds.is_empty()).unwrap_or(snapshot.bounds.or_unit())
    }

    pub fn frame_selection(&mut self) {
        let (bounds, aspect) = (self.bounds_of_interest(), self.aspect());
        self.rig.take_over().frame(bounds, aspect);
    }

    pub fn go_to(&mut self, written: &crate::format::scene::Camera) {
        let aspect = self.aspect();
        self.rig.go_to(written, &self.session.stage.snapshot, aspect);
    }

    /// Drops an edit or a measurement that is under way, or closes the help. Returns whether there was one.
    pub fn cancel(&mut self) -> bool {
        let was_measuring = self.inspection.measured.len() == 1 && self.inspection.measured.pop().is_some();
        self.editor.cancel(&mut self.session.loader) | was_measuring | std::mem::take(&mut self.inspection.shows_help)
    }
}

/// From the top left to the bottom left, if the frame has that pixel.
fn within(frame: &Frame, pixel: Vec2) -> Option<[usize; 2]> {
    let [x, y] = [pixel.x as usize, frame.size[1].checked_sub(pixel.y as usize + 1)?];
    (pixel.min_element() >= 0.0 && x < frame.size[0]).then_some([x, y])
}
