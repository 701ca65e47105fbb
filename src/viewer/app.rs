//! All that the viewer knows, apart from its window and panels.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use glam::Vec2;

use super::Settings;
use super::clock::Clock;
use super::editor::Editor;
use super::gizmo::Gizmo;
use super::inspection::Inspection;
use super::keymap::Keymap;
use super::picture::Picture;
use super::rig::Rig;
use super::session::{Event, Session};
use super::timings::Timings;
use super::window::Waker;
use crate::assets::opening::{Opening, file_name};
use crate::camera::{Lens, Viewpoint};
use crate::format::mesh::Bounds;
use crate::render::{Pointer, Renderer, Stage};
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
    pub keymap: Keymap,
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
    pub picture: Picture,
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
            keymap: Keymap::new(|_| None),
            timings: Timings::default(),
            note: None,
            pointer: Pointer::default(),
            size,
            scale: 1.0,
            quits: false,
            events: Vec::new(),
            waker,
            has_news: false,
            picture: Picture::default(),
            renderer,
            settings,
        }
    }

    pub fn open(&mut self, path: &Path) -> Result<(), String> {
        self.session = Session::start(Opening::choose(path)?, &self.settings, &mut self.renderer, self.waker.clone());
        (self.rig, self.clock, self.editor) =
            (Rig::new(Viewpoint::default()), Clock::new(), Editor::new(self.settings.read_only));
        (self.picture, self.gizmo, self.has_news) = (Picture::default(), Gizmo::default(), true);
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

    pub fn wake_at(&self) -> Option<Instant> {
        self.session.wake_at().into_iter().chain(self.timings.rate().map(|(_, until)| until)).min()
    }

    pub fn title(&self) -> String {
        let rate = self.timings.rate().map_or(String::new(), |(rate, _)| format!(" - {rate} fps"));
        format!("{} - hotset{rate}", terminal::printable(&self.session.opening.title()))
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
}
