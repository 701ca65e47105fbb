//! Errors and warnings, the note of what just happened, and the progress of a load.

use std::time::{Duration, Instant};

use egui::{Align2, Context, Rect, RichText, Ui};

use crate::app::action::Action;
use crate::app::{App, Note};
use crate::document::live_scene::LiveScene;
use crate::exporting::Exporting;
use crate::ui::floating;
use crate::ui::widgets::theme::{ERROR, WARNING};
use hotset_format::diagnostic::Diagnostic;
use hotset_format::text::file_name;
use hotset_platform::terminal::{printable, short_path};

/// A load that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(150);
const MOST_LISTED: usize = 30;

/// In a list no higher than `most_height`.
pub fn diagnostics(ui: &mut Ui, diagnostics: &[Diagnostic], most_height: f32) {
    ui.set_max_height(most_height);
    egui::ScrollArea::vertical().max_height(most_height).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        let (errors, warnings) = diagnostics.split_at(diagnostics.partition_point(Diagnostic::is_error));
        entries(ui, errors);
        if !warnings.is_empty() {
            let title = format!("{} warning{}", warnings.len(), if warnings.len() == 1 { "" } else { "s" });
            let list = egui::CollapsingHeader::new(RichText::new(title).color(WARNING)).id_salt("warnings");
            list.default_open(warnings.len() <= 2).show_unindented(ui, |ui| entries(ui, warnings));
        }
    });
}

/// The note of what just happened, and how long a load has taken.
pub struct Status<'a> {
    live: &'a LiveScene,
    note: Option<&'a Note>,
    loading: Option<Duration>,
    exporting: Option<&'a Exporting>,
}

impl<'a> Status<'a> {
    /// `None` if there is nothing to say.
    pub fn of(context: &Context, app: &'a App) -> Option<Self> {
        let (live, note, exporting) = (&app.document.live, app.note.as_ref(), app.exporting.as_ref());
        let note = note.and_then(|note| Some((note, note.until.checked_duration_since(Instant::now())?)));
        let loading = live.loading_since.map(|since| since.elapsed());
        // egui shortens a wait by a frame, and would ask again and again near its end.
        let waits = note
            .map(|(_, left)| left)
            .into_iter()
            .chain((loading.is_some() || exporting.is_some()).then_some(Duration::from_millis(60)));
        for wait in waits {
            context.request_repaint_after(wait + Duration::from_millis(20));
        }
        let (note, loading) = (note.map(|(note, _)| note), loading.filter(|waited| *waited > PATIENCE));
        (note.is_some() || loading.is_some() || exporting.is_some()).then_some(Self { live, note, loading, exporting })
    }

    pub fn show(&self, ui: &mut Ui) {
        if let Some(waited) = self.loading {
            progress(ui, self.live, waited);
        }
        if let Some(exporting) = self.exporting {
            let text = format!("Writing {}", file_name(&exporting.to));
            ui.add(egui::ProgressBar::new(exporting.share()).desired_width(200.0).text(text));
        }
        if let Some(note) = self.note {
            let text = RichText::new(&note.text);
            ui.label(if note.is_complaint { text.color(ERROR) } else { text });
        }
    }
}

/// It takes no clicks, since the way out is often to drag the view.
pub fn explain_blank(context: &Context, picture: Rect, explanation: &Diagnostic) {
    let area = egui::Area::new(egui::Id::unique("blank")).order(egui::Order::Background).interactable(false);
    area.pivot(Align2::CENTER_TOP).fixed_pos(picture.center_top() + egui::vec2(0.0, 92.0)).fade_in(false).show(
        context,
        |ui| {
            ui.set_max_width((picture.width() * 0.4).max(180.0));
            egui::Frame::window(ui.style()).show(ui, |ui| ui.label(RichText::new(&explanation.message).color(WARNING)));
        },
    );
}

pub fn offer_starter(context: &Context, picture: Rect, name: &str, actions: &mut Vec<Action>) {
    floating(context, "starter", picture, Align2::CENTER_CENTER, |ui| {
        ui.label(format!("There is nothing in {name} yet."));
        if ui.button("Write a starter shader into it").clicked() {
            actions.push(Action::WriteStarter);
        }
    });
}

fn entries(ui: &mut Ui, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics.iter().take(MOST_LISTED) {
        entry(ui, diagnostic);
    }
}

fn entry(ui: &mut Ui, diagnostic: &Diagnostic) {
    let (span, colour) = (&diagnostic.span, if diagnostic.is_error() { ERROR } else { WARNING });
    ui.horizontal_wrapped(|ui| {
        let position = span.line().map_or(String::new(), |line| format!(":{line}:{}", span.column().unwrap_or(1)));
        ui.label(RichText::new(file_name(&span.file) + &position).color(colour).strong())
            .on_hover_text(short_path(&span.file));
        ui.label(RichText::new(&diagnostic.message).color(egui::Color32::WHITE));
    });
    if let Some(excerpt) = &span.excerpt {
        let [before, word, rest] = excerpt.parts();
        let mut line = egui::text::LayoutJob::default();
        for (text, is_fault) in [(before.trim_start(), false), (word, true), (rest, false)] {
            let text = RichText::new(printable(text)).monospace();
            if is_fault { text.color(colour).underline() } else { text }.append_to(
                &mut line,
                ui.style(),
                egui::FontSelection::Default,
                egui::Align::Center,
            );
        }
        ui.label(line);
    }
    ui.add_space(4.0);
}

/// Decoders do not say how far they are, so within one file the bar creeps towards its end.
fn progress(ui: &mut Ui, live: &LiveScene, waited: Duration) {
    let status = &live.status;
    let creep = 1.0 - 1.0 / (1.0 + waited.as_secs_f32());
    let share = (status.finished as f32 + creep) / (status.finished + status.pending.len().max(1)) as f32;
    let text = status
        .pending
        .iter()
        .min()
        .map_or("Sending to the GPU".to_owned(), |path| format!("Loading {}", file_name(path)));
    ui.add(egui::ProgressBar::new(share).desired_width(200.0).text(text));
}
