//! Checks, once things have stood still for a moment, whether the picture is blank or black and needs explaining.

use std::time::{Duration, Instant};

use hotset_format::diagnostic::Diagnostic;
use hotset_platform::terminal;
use hotset_render::Renderer;
use hotset_scene::camera::Camera;

use crate::document::Document;
use crate::document::live_scene::Event;
use crate::view::View;

/// How long things must stand still. A check reads the picture back, which must never delay a frame that matters.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// The things that can make a picture blank.
#[derive(Clone, Copy, PartialEq)]
struct Situation {
    scene_serial: u64,
    camera: Camera,
    visibility_fingerprint: u64,
}

#[derive(Default)]
pub struct BlankWatch {
    pub explanation: Option<Diagnostic>,
    /// The time of the next check.
    pub due: Option<Instant>,
    situation: Option<Situation>,
    /// The serial of the GPU scene that was last checked.
    checked_serial: u64,
}

#[derive(Default)]
pub struct BlankReport {
    /// Whether the explanation has changed.
    pub has_news: bool,
    pub event: Option<Event>,
}

/// Runs the check if it is due. What a load or a save brings about is also printed and reported as an event, whereas
/// what the user's own flying brings about is only shown.
pub fn update(document: &mut Document, view: &View, renderer: &mut Renderer) -> BlankReport {
    let Document { live, blank: watch, picture, visibility, .. } = document;
    let scene = &live.scene;
    let mut report = BlankReport::default();
    let situation = Situation {
        scene_serial: scene.serial,
        camera: *view.rig.camera(),
        visibility_fingerprint: visibility.fingerprint(),
    };
    if watch.situation != Some(situation) {
        watch.situation = Some(situation);
        watch.due = Some(Instant::now() + QUIET_TIME);
        report.has_news = watch.explanation.take().is_some();
    }
    let is_due = watch.due.take_if(|due| *due <= Instant::now()).is_some();
    if !is_due || !live.is_settled() || scene.diagnostics().iter().any(Diagnostic::is_error) {
        return report;
    }

    let explanation = picture.now.explain_blank(renderer);
    report.has_news |= explanation != watch.explanation;
    watch.explanation = explanation;
    let is_new_scene = watch.checked_serial != scene.serial;
    watch.checked_serial = scene.serial;
    if let Some(explanation) = &watch.explanation {
        // Something may yet move into view.
        if scene.is_animated() && !view.clock.is_paused() {
            watch.due = Some(Instant::now() + QUIET_TIME);
        }
        if is_new_scene {
            terminal::diagnostic(explanation);
            report.event = Some(Event::Notice(explanation.message.clone()));
        }
    }
    report
}
