//! Looks, once things have stood still for a moment, whether the picture needs explaining.

use std::time::{Duration, Instant};

use crate::app::App;
use crate::document::live_scene::Event;
use hotset_format::diagnostic::Diagnostic;
use hotset_platform::terminal;
use hotset_scene::camera::Camera;

/// Looking reads the picture back, which must never come between a save or a step and its frame.
const REST: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct BlankWatch {
    pub explanation: Option<Diagnostic>,
    /// The GPU scene's serial, the camera, and the fingerprint of what is hidden.
    seen: Option<(u64, Camera, u64)>,
    pub due: Option<Instant>,
    /// The GPU scene that was last looked at.
    examined: u64,
}

impl App {
    /// What a load or a save brings about is also printed and reported. What the user's flying does is only shown.
    pub fn watch_for_blank(&mut self) -> Option<Event> {
        let document = &mut self.document;
        let (scene, watch) = (&document.live.scene, &mut document.blank);
        let present = (scene.serial, *self.view.rig.camera(), document.visibility.fingerprint());
        if watch.seen.replace(present) != Some(present) {
            self.has_news |= watch.explanation.take().is_some();
            watch.due = Some(Instant::now() + REST);
        }
        watch.due.take_if(|due| *due <= Instant::now())?;
        if !document.live.is_settled() || scene.diagnostics().iter().any(Diagnostic::is_error) {
            return None;
        }
        let explanation = document.picture.now.explain(&mut self.renderer);
        self.has_news |= explanation != watch.explanation;
        watch.explanation = explanation;
        if watch.explanation.is_some() && scene.is_animated() && !self.view.clock.is_paused() {
            watch.due = Some(Instant::now() + REST);
        }
        let is_new_scene = std::mem::replace(&mut watch.examined, scene.serial) != scene.serial;
        let explanation = watch.explanation.as_ref().filter(|_| is_new_scene)?;
        terminal::diagnostic(explanation);
        Some(Event::Notice(explanation.message.clone()))
    }
}
