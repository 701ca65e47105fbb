//! All that the viewer knows, apart from its window and panels. Only `apply` changes it at a user's word.

pub mod action;
pub mod apply;
pub mod commands;
pub mod docks;
pub mod workspace;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Settings;
use crate::app::action::Action;
use crate::app::apply::Outcome;
use crate::app::docks::Panel;
use crate::app::workspace::{Switch, Workspace};
use crate::document::Document;
use crate::document::live_scene::{Event, LiveScene};
use crate::drawing::timings::Timings;
use crate::editing::gizmo::Gizmo;
use crate::editing::motion::Movable;
use crate::exporting::Exporting;
use crate::input::keymap::Keymap;
use crate::view::View;
use hotset_assets::opening::Opening;
use hotset_format::text::file_name;
use hotset_platform::terminal;
use hotset_render::Renderer;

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
    pub exporting: Option<Exporting>,
    /// The last export, while it has outside files or warnings that the user has not dismissed.
    pub export_report: Option<hotset_export::Exported>,
    /// For telling a double click. It leaves out stalls, since events do not say when they came.
    pub input_time: Duration,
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
        renderer.on_sorted(wake.clone());
        let mut document = Document::open(opening, &settings, &mut renderer, &wake);
        document.clip = settings.clip.as_deref().map(Into::into);
        Self {
            document,
            view: View::new(settings.viewpoint.clone(), settings.debug_view, size),
            workspace,
            keymap: Keymap::new(|_| None),
            timings: Timings::default(),
            note: None,
            exporting: None,
            export_report: None,
            input_time: Duration::ZERO,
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
        let mut events = live.update(&mut self.renderer, upload_time, self.document.picture.now.shown());
        self.has_news |= before != state(live);
        // A kit's camera is ours, and changes with every mesh that comes or goes.
        let is_followed = !(was_loaded && live.opening.is_kit());
        if is_followed && (serial != live.scene.serial || was_loaded != live.is_loaded) {
            let aspect = self.view.aspect();
            if let Err(complaint) = self.view.rig.follow(&live.scene.snapshot, live.is_loaded, aspect) {
                self.tell(complaint, true);
            }
        }
        for event in &events {
            self.announce(event);
        }
        let Document { library, live, .. } = &mut self.document;
        if self.workspace.shows(Switch::Panel(Panel::Assets)) && live.is_loaded {
            self.has_news |= library.update(&mut self.renderer, &self.settings.options, &self.wake, upload_time);
        } else {
            library.rest();
        }
        self.follow_export();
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
                let is_broken = diagnostics.iter().any(|said| said.is_error() && files.contains(&said.span.file));
                let is_complaining =
                    self.note.as_ref().is_some_and(|note| note.is_complaint && note.until >= Instant::now());
                if !is_broken && !is_complaining {
                    let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
                    let milliseconds = since.elapsed().as_millis().max(1);
                    self.tell(format!("Reloaded {}{others} in {milliseconds} ms", file_name(&files[0])), false);
                }
            }
            Event::Loaded => {
                // Passes that were still loading have missed frame 0.
                self.view.clock.restart_frames();
                let clip = self.document.clip.as_deref();
                if let Some(complaint) = clip.and_then(|name| self.document.snapshot().check_clip(name).err()) {
                    self.document.clip = None;
                    self.tell(complaint, true);
                }
            }
            Event::Cleared | Event::Selected(_) | Event::Edited(_) => {}
        }
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let rate = self.timings.rate().map(|(_, until)| until);
        let news = (!self.document.events.is_empty()).then(Instant::now);
        [self.document.live.wake_at(), self.document.library.wake_at(), self.document.blank.due, rate, news]
            .into_iter()
            .flatten()
            .min()
    }

    pub fn title(&self) -> String {
        let rate = self.timings.rate().map_or(String::new(), |(rate, _)| format!(" - {rate} fps"));
        format!("{} - hotset{rate}", terminal::printable(&self.document.live.opening.title()))
    }

    /// `None` unless something that can be moved is being edited.
    pub fn gizmo(&self) -> Option<Gizmo> {
        let (snapshot, selected) = (self.document.snapshot(), self.document.selected());
        let last = selected.last().filter(|_| self.workspace.shows(Switch::Editing))?;
        let lead = Movable::new(last, snapshot, self.document.picture.time())?;
        let (mode, is_local) = (self.workspace.gizmo_mode, self.workspace.is_on(Switch::LocalAxes));
        Some(Gizmo::new(&lead, selected.all.len() == 1, mode, is_local, &self.view.projection(snapshot)))
    }
}
