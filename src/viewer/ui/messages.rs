//! Errors and warnings, the note of what just happened, and the progress of a load.

use std::time::{Duration, Instant};

use egui::{Align2, Context, RichText, Ui};

use super::{ERROR, MARGIN, WARNING, floating};
use crate::format::diagnostic::Diagnostic;
use crate::format::text::file_name;
use crate::terminal::{printable, short_path};
use crate::viewer::action::Action;
use crate::viewer::app::Note;
use crate::viewer::live_scene::LiveScene;

/// A load that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(150);
const MOST_LISTED: usize = 30;

pub fn show(context: &Context, live: &LiveScene, note: Option<&Note>) {
    let room = context.content_rect().size();
    let diagnostics = &live.diagnostics;
    if !diagnostics.is_empty() {
        floating(context, "diagnostics", Align2::LEFT_BOTTOM, 48.0, |ui| {
            ui.set_max_width((room.x - 4.0 * MARGIN).min(720.0));
            ui.set_max_height(room.y * 0.4);
            egui::ScrollArea::vertical().max_height(room.y * 0.4).show(ui, |ui| {
                let (errors, warnings) = diagnostics.split_at(diagnostics.partition_point(Diagnostic::is_error));
                entries(ui, errors);
                if !warnings.is_empty() {
                    let title = RichText::new(format!(
                        "{} warning{}",
                        warnings.len(),
                        if warnings.len() == 1 { "" } else { "s" }
                    ));
                    let list = egui::CollapsingHeader::new(title.color(WARNING))
                        .id_salt("warnings")
                        .default_open(warnings.len() <= 2);
                    list.show_unindented(ui, |ui| entries(ui, warnings));
                }
            });
        });
    }

    let note = note.and_then(|note| Some((note, note.until.checked_duration_since(Instant::now())?)));
    let loading = live.loading_since.map(|since| since.elapsed());
    // egui shortens a wait by a frame, and would ask again and again near its end.
    let waits = note.map(|(_, left)| left).into_iter().chain(loading.map(|_| Duration::from_millis(60)));
    for wait in waits {
        context.request_repaint_after(wait + Duration::from_millis(20));
    }
    let loading = loading.filter(|waited| *waited > PATIENCE);
    if note.is_some() || loading.is_some() {
        floating(context, "status", Align2::RIGHT_BOTTOM, MARGIN, |ui| {
            ui.set_max_width((room.x * 0.45).max(200.0));
            if let Some((note, _)) = note {
                let text = RichText::new(&note.text);
                ui.label(if note.is_complaint { text.color(ERROR) } else { text });
            }
            if let Some(waited) = loading {
                progress(ui, live, waited);
            }
        });
    }
}

/// It takes no clicks, since the way out is often to drag the view.
pub fn explain_blank(context: &Context, explanation: &Diagnostic) {
    let area = egui::Area::new(egui::Id::unique("blank")).order(egui::Order::Background).interactable(false);
    area.anchor(Align2::CENTER_TOP, [0.0, 2.0 * super::TOP]).fade_in(false).show(context, |ui| {
        ui.set_max_width((context.content_rect().width() * 0.4).max(240.0));
        egui::Frame::window(ui.style()).show(ui, |ui| ui.label(RichText::new(&explanation.message).color(WARNING)));
    });
}

pub fn offer_starter(context: &Context, name: &str, actions: &mut Vec<Action>) {
    floating(context, "starter", Align2::CENTER_CENTER, 0.0, |ui| {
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
    let (place, colour) = (&diagnostic.place, if diagnostic.is_error() { ERROR } else { WARNING });
    ui.horizontal_wrapped(|ui| {
        let position = place.line().map_or(String::new(), |line| format!(":{line}:{}", place.column().unwrap_or(1)));
        ui.label(RichText::new(file_name(&place.file) + &position).color(colour).strong())
            .on_hover_text(short_path(&place.file));
        ui.label(RichText::new(&diagnostic.message).color(egui::Color32::WHITE));
    });
    if let Some(excerpt) = &place.excerpt {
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
