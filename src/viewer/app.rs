//! All that the viewer knows, apart from its window and panels. Only `apply` changes it at a user's word.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Settings;
use super::action::Action;
use super::apply::Outcome;
use super::document::Document;
use super::gizmo::{self, Handle};
use super::keymap::Keymap;
use super::live_scene::{Event, LiveScene};
use super::timings::Timings;
use super::view::View;
use super::workspace::{Switch, Workspace};
use crate::assets::opening::Opening;
use crate::format::text::file_name;
use crate::render::Renderer;
use crate::terminal;

/// The time that a frame gives to large uploads, unless it is slow anyway.
const UPLOAD_TIME: Duration = Duration::from_millis(6);

/// Ends the event loop's wait, from any thread.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// A line that shows for a moment.
pub struct Note {
    pub text: String,
    pub is_complaint: bool,
    pub until: Instant,
}

pub struct App {
    pub settings: Settings,
    pub document: Document,
    pub view: View,
    pub workspace: Workspace,
    pub keymap: Keymap,
    pub timings: Timings,
    pub note: Option<Note>,
    pub quits: bool,
    /// The panels have something new to show.
    pub has_news: bool,
    pub wake: Wake,
    /// Dropped last, since the document holds its objects.
    pub renderer: Renderer,
}

impl App {
    pub fn new(opening: Opening, settings: Settings, mut renderer: Renderer, wake: Wake, size: [usize; 2]) -> Self {
        let mut workspace = Workspace::default();
        workspace.set(Switch::Panels, settings.ui);
        workspace.set(Switch::Fullscreen, settings.fullscreen);
        Self {
            document: Document::new(
                LiveScene::start(opening, &settings, &mut renderer, wake.clone()),
                settings.read_only,
            ),
            view: View::new(settings.viewpoint.clone(), settings.debug_view, size),
            workspace,
            keymap: Keymap::new(|_| None),
            timings: Timings::default(),
            note: None,
            quits: false,
            has_news: false,
            wake,
            renderer,
            settings,
        }
    }

    /// Applies actions for someone at the window, who is told how they went.
    pub fn perform(&mut self, actions: impl IntoIterator<Item = Action>) {
        for action in actions {
            match self.apply(action) {
                Ok(Outcome::Done) => {}
                Ok(Outcome::Remark(text)) => self.tell(text, false),
                Ok(Outcome::Saved(path)) => self.tell(format!("Saved {}", path.display()), false),
                Err(complaint) => self.tell(complaint, true),
            }
        }
    }

    /// Shows a note. A complaint is printed too, and stays longer.
    pub fn tell(&mut self, text: String, is_complaint: bool) {
        if is_complaint {
            terminal::remark(&text);
        }
        let until = Instant::now() + Duration::from_secs(if is_complaint { 6 } else { 2 });
        self.note = Some(Note { text, is_complaint, until });
        self.has_news = true;
    }

    pub fn upload_time(&self) -> Duration {
        UPLOAD_TIME.max(self.timings.last_frame() / 2)
    }

    /// Takes in what has loaded, and returns what there is to report of it.
    pub fn update(&mut self, upload_time: Duration) -> Vec<Event> {
        let state = |live: &LiveScene| (live.loading_since, live.diagnostics.len(), live.is_loaded, live.wants_starter);
        let live = &mut self.document.live;
        let (before, serial, was_loaded) = (state(live), live.scene.serial, live.is_loaded);
        let mut events = live.update(&mut self.renderer, upload_time);
        self.has_news |= before != state(live);
        if serial != live.scene.serial || was_loaded != live.is_loaded {
            let aspect = self.view.aspect();
            if let Err(complaint) = self.view.rig.follow(&live.scene.snapshot, live.is_loaded, aspect) {
                self.tell(complaint, true);
            }
        }
        for event in &events {
            self.announce(event);
        }
        events.extend(self.watch_for_blank());
        events.append(&mut self.document.events);
        events
    }

    fn announce(&mut self, event: &Event) {
        match event {
            Event::Raised(diagnostic) => terminal::diagnostic(diagnostic),
            Event::Notice(notice) => self.tell(notice.clone(), true),
            Event::Reloaded { files, since } => {
                self.timings.note_save();
                let diagnostics = self.document.live.scene.diagnostics();
                let is_broken = diagnostics.iter().any(|said| said.is_error() && files.contains(&said.place.file));
                let is_complaining =
                    self.note.as_ref().is_some_and(|note| note.is_complaint && note.until >= Instant::now());
                if !is_broken && !is_complaining {
                    let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
                    let milliseconds = since.elapsed().as_millis().max(1);
                    self.tell(format!("Reloaded {}{others} in {milliseconds} ms", file_name(&files[0])), false);
                }
            }
            // Passes that were still loading have missed frame 0.
            Event::Loaded => self.view.clock.restart_frames(),
            Event::Cleared | Event::Selected(_) | Event::Edited(_) => {}
        }
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let rate = self.timings.rate().map(|(_, until)| until);
        let news = (!self.document.events.is_empty()).then(Instant::now);
        [self.document.live.wake_at(), self.document.blank.due, rate, news].into_iter().flatten().min()
    }

    pub fn title(&self) -> String {
        let rate = self.timings.rate().map_or(String::new(), |(rate, _)| format!(" - {rate} fps"));
        format!("{} - hotset{rate}", terminal::printable(&self.document.live.opening.title()))
    }

    /// Of the gizmo; none unless a placement is being edited.
    pub fn handles(&self) -> Vec<Handle> {
        let snapshot = self.document.snapshot();
        match self.document.selected() {
            Some(selected) if self.workspace.shows(Switch::Editing) => {
                let (time, projection) = (self.document.picture.time(), self.view.projection(snapshot));
                gizmo::handles(&snapshot.layout, selected.placement, time, self.workspace.gizmo_mode, &projection)
            }
            _ => Vec::new(),
        }
    }
}
