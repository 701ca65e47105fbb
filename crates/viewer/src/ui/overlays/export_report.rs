//! The box that lists what an export took from outside the project, and what it left out or changed.

use egui::{Align2, Context, Rect, RichText, ScrollArea, TextStyle};
use hotset_export::Exported;
use hotset_format::text::file_name;
use hotset_platform::terminal::printable;

use super::floating::floating_box;
use crate::app::action::Action;
use crate::ui::widgets::theme::WARNING;

pub fn show(context: &Context, picture: Rect, exported: &Exported, actions: &mut Vec<Action>) {
    floating_box(context, "export report", picture, Align2::CENTER_CENTER, |ui| {
        ui.set_width((picture.width() * 0.8).min(640.0));
        let list_height = picture.height() * 0.3;
        ui.label(RichText::new(printable(&format!("Wrote {}", exported.path.display()))).strong());
        if !exported.outside_files.is_empty() {
            ui.label(RichText::new(Exported::OUTSIDE_HEADING).color(WARNING));
            let row_height = ui.text_style_height(&TextStyle::Monospace);
            let list = ScrollArea::both().id_salt("outside files").max_height(list_height);
            list.show_rows(ui, row_height, exported.outside_files.len(), |ui, rows| {
                for file in exported.outside_files.iter().skip(rows.start).take(rows.len()) {
                    let path = RichText::new(printable(&file.to_string_lossy())).monospace();
                    ui.add(egui::Label::new(path).extend());
                }
            });
        }
        ScrollArea::vertical().id_salt("export warnings").max_height(list_height).show(ui, |ui| {
            for warning in &exported.warnings {
                ui.label(printable(&format!("{}: {}", file_name(&warning.span.file), warning.message)));
            }
        });
        if ui.button("Close").clicked() {
            actions.push(Action::CloseExportReport);
        }
    });
}
