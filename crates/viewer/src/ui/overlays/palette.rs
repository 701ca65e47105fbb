//! Finds a command by some of its words.

use egui::{Align2, Context, Key, Modifiers};

use crate::app::App;
use crate::app::action::Action;
use crate::app::commands;
use crate::app::workspace::Switch;
use crate::ui::{bars, floating};

const MOST_LISTED: usize = 10;

#[derive(Default)]
pub struct Palette {
    query: String,
    /// Among those listed.
    chosen: usize,
}

impl Palette {
    pub fn show(&mut self, context: &Context, app: &App, actions: &mut Vec<Action>) {
        let pressed = |key| context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let (up, down, is_entered) = (pressed(Key::ArrowUp), pressed(Key::ArrowDown), pressed(Key::Enter) > 0);
        let (mut picked, room) = (None, context.content_rect());
        let area = floating(context, "palette", room.shrink(40.0), Align2::CENTER_TOP, |ui| {
            ui.set_width(room.width().min(400.0) - 20.0);
            let field = egui::TextEdit::singleline(&mut self.query).hint_text("Find a command");
            let field = ui.add(field.desired_width(f32::INFINITY));
            field.request_focus();

            let ranked =
                commands::all(app).into_iter().filter_map(|command| Some((command.rank(&self.query)?, command)));
            let mut listed = Vec::from_iter(ranked);
            listed.sort_by_key(|(rank, _)| *rank);
            listed.truncate(MOST_LISTED);
            let moved = (if field.changed() { 0 } else { self.chosen } + down).saturating_sub(up);
            self.chosen = moved.min(listed.len().saturating_sub(1));
            if listed.is_empty() {
                ui.weak("No command that can be used now has those words.");
            }
            ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
                for (index, (_, command)) in listed.into_iter().enumerate() {
                    let (label, is_chosen) = (format!("{}: {}", command.menu, command.label), index == self.chosen);
                    if bars::entry(ui, &command, &label, is_chosen, &app.keymap).clicked() || (is_chosen && is_entered)
                    {
                        picked = Some(command.action);
                    }
                }
            });
        });
        let is_outside = context.input(|input| {
            input.pointer.any_pressed() && input.pointer.interact_pos().is_some_and(|at| !area.contains(at))
        });
        if picked.is_some() || is_outside {
            actions.extend([Action::Set(Switch::Palette, false)].into_iter().chain(picked));
        }
    }
}
