//! The rows, headings and number fields that panels are made of.

use egui::{DragValue, RichText, Ui};
use glam::Vec3;

use super::icons::Icon;
use super::theme::{AXES, AXIS_NAMES, HOVERED, ROW_HEIGHT, TEXT};
use crate::document::selection::Item;
use hotset_format::scene::literal;

/// Of the panel's width.
const LABEL_SHARE: f32 = 0.38;
const SWATCH_WIDTH: f32 = 20.0;
const NUMBER_WIDTH: f32 = 44.0;

/// A heading across the panel, which folds what is under it.
pub fn section(ui: &mut Ui, title: &str, starts_open: bool, contents: impl FnOnce(&mut Ui)) {
    // By its title alone, so that it stays folded from one selection to the next.
    let id = egui::Id::unique(("section", title, starts_open));
    let (area, response) = ui.allocate_exact_size(egui::vec2(ui.available_width(), ROW_HEIGHT), egui::Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, title));
    let is_open = ui.data(|data| data.get_temp(id)).unwrap_or(starts_open) != response.clicked();
    ui.data_mut(|data| data.insert_temp(id, is_open));
    let (arrow, text) = area.split_left_right_at_x(area.left() + 18.0);
    ui.painter().rect_filled(area, 3.0, HOVERED.gamma_multiply(if response.hovered() { 1.0 } else { 0.7 }));
    if is_open { Icon::Unfolded } else { Icon::Folded }.paint(ui.painter(), arrow.center(), 6.0, TEXT);
    crate::ui::clipped_text(ui.painter(), text, egui::Align::Min, title, 13.0, TEXT);
    if is_open {
        ui.push_id(title, contents);
    }
}

pub fn fact(ui: &mut Ui, label: &str, value: String) {
    labelled(ui, label, |ui| ui.add(egui::Label::new(value).truncate()));
}

/// Returns a new name once it is confirmed, and whether typing has ended.
pub fn name_field(ui: &mut Ui, item: &Item, written: Option<&str>, takes_focus: bool) -> (Option<String>, bool) {
    let (id, old) = (egui::Id::unique(("name", item, takes_focus)), written.unwrap_or_default());
    let typed: Option<String> = ui.data_mut(|data| data.remove_temp(id));
    if takes_focus && typed.is_none() {
        let mut state = egui::text_edit::TextEditState::default();
        let [start, end] = [0, old.chars().count()].map(egui::text::CCursor::new);
        state.cursor.set_char_range(Some(egui::text::CCursorRange::two(start, end)));
        state.store(ui.ctx(), id);
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let mut text = typed.unwrap_or_else(|| old.to_owned());
    let response = ui.add(egui::TextEdit::singleline(&mut text).id(id).hint_text("none").desired_width(f32::INFINITY));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
        return (None, false);
    }
    ((text != old && !ui.input(|input| input.key_pressed(egui::Key::Escape))).then_some(text), true)
}

/// A label, and beside it whatever `contents` adds.
pub fn labelled<T>(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    resettable(ui, label, false, contents).0
}

/// The same, with a button to reset it if it `is_set`. Also returns whether that was clicked.
pub fn resettable<T>(ui: &mut Ui, label: &str, is_set: bool, contents: impl FnOnce(&mut Ui) -> T) -> (T, bool) {
    ui.horizontal(|ui| {
        let size = egui::vec2((ui.available_width() * LABEL_SHARE).round(), ROW_HEIGHT);
        let heading = ui.allocate_ui_with_layout(size, egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.set_min_size(size);
            ui.spacing_mut().item_spacing.x = 2.0;
            let is_reset = is_set && {
                let button = ui.add(egui::Button::new("\u{d7}").small().frame(false));
                button.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Reset {label}")));
                button.on_hover_text("The scene sets this. Go back to the model's or the shader's value.").clicked()
            };
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(egui::Label::new(RichText::new(label).weak()).truncate());
            });
            is_reset
        });
        (contents(ui), heading.inner)
    })
    .inner
}

/// What a field shows of a number. Confirming that is no change.
fn shown(value: f32) -> f32 {
    crate::ui::four_figures(value, 0.01)
}

/// No field shows a comma, so one that is typed is a decimal comma.
fn typed_number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok()
}

/// The new value, if it was changed.
fn drag_value(ui: &mut Ui, old: f32, step: f32, least: f32, width: f32, axis: Option<usize>) -> Option<f32> {
    // A narrow field has room for two decimals.
    let shown = |value: f32| {
        if width < 1.5 * NUMBER_WIDTH && value.abs() >= 0.01 { literal::rounded(value, 0.01) } else { shown(value) }
    };
    let mut edited = old;
    let field = DragValue::new(&mut edited)
        .speed(step)
        .range(least..=f32::MAX)
        .clamp_existing_to_range(false)
        .custom_parser(typed_number)
        .custom_formatter(|value, _| literal::numbers(&[shown(value as f32)]));
    let letter_width = if axis.is_some() { 12.0 } else { 0.0 };
    if let Some(axis) = axis {
        ui.add_sized(
            [letter_width - 2.0, ROW_HEIGHT],
            egui::Label::new(RichText::new(AXIS_NAMES[axis]).monospace().color(AXES[axis])),
        );
    }
    let response = ui.add_sized([width - letter_width, ROW_HEIGHT], field.update_while_editing(false));
    let is_new = response.changed() && edited != shown(old) && edited.is_finite();
    is_new.then(|| if response.dragged() { literal::rounded(edited, step) } else { edited })
}

/// Makes room for so many fields in a row, and returns the width of each.
fn share_row(ui: &mut Ui, columns: usize) -> f32 {
    let spacing = ui.spacing_mut();
    (spacing.item_spacing.x, spacing.button_padding.x, spacing.interact_size.x) = (2.0, 2.0, 0.0);
    ((ui.available_width() + 2.0) / columns as f32 - 2.0).floor()
}

/// A row of X, Y and Z. Returns the one that was changed.
pub fn axes(ui: &mut Ui, old: Vec3, step: f32) -> Option<(usize, f32)> {
    ui.horizontal(|ui| {
        let width = share_row(ui, 3);
        [0, 1, 2]
            .map(|axis| Some((axis, drag_value(ui, old[axis], step, f32::MIN, width, Some(axis))?)))
            .into_iter()
            .flatten()
            .next()
    })
    .inner
}

/// The new values if one was changed, which alone is rounded.
pub fn drag_values(ui: &mut Ui, old: &[f32], step: f32, least: f32) -> Option<Vec<f32>> {
    let mut values = old.to_vec();
    let columns = if values.len() == 9 { 3 } else { values.len().min(4) };
    let width = share_row(ui, columns);
    ui.vertical(|ui| {
        for row in values.chunks_mut(columns) {
            ui.horizontal(|ui| {
                for value in row {
                    *value = drag_value(ui, *value, step, least, width, None).unwrap_or(*value);
                }
            });
        }
    });
    (values != old).then_some(values)
}

/// A picker, and beside it the alpha, or else the numbers.
pub fn colour_values(ui: &mut Ui, old: &[f32]) -> Option<Vec<f32>> {
    ui.spacing_mut().item_spacing.x = 4.0;
    let picked = ui.scope(|ui| picked_colour(ui, &old[..3])).inner.map(|colour| [&colour, &old[3..]].concat());
    let beside = match old.get(3) {
        Some(&alpha) => slider_value(ui, alpha, 0.0, 1.0, false).map(|alpha| [&old[..3], &[alpha]].concat()),
        None => drag_values(ui, old, 0.01, 0.0),
    };
    picked.or(beside)
}

/// The picker ends at 1, so a brighter colour keeps its strength apart.
fn picked_colour(ui: &mut Ui, old: &[f32]) -> Option<[f32; 3]> {
    let (id, brightest) = (ui.next_auto_id().with("strength"), old.iter().copied().fold(1.0, f32::max));
    // Taken anew from each frame's preview, the strength would fade for as long as the button is held.
    let is_held = ui.input(|input| input.pointer.any_down() || input.pointer.any_released());
    let strength = ui.data(|data| data.get_temp(id)).filter(|_| is_held).unwrap_or(brightest);
    ui.data_mut(|data| data.insert_temp(id, strength));

    let mut bytes: [u8; 3] = std::array::from_fn(|at| (old[at] / strength * 255.0).round() as u8);
    ui.spacing_mut().interact_size.x = SWATCH_WIDTH;
    let is_picked = ui.color_edit_button_srgb(&mut bytes).changed();
    is_picked.then(|| bytes.map(|byte| literal::rounded(f32::from(byte) / 255.0 * strength, 0.001)))
}

pub fn slider_value(ui: &mut Ui, old: f32, low: f32, high: f32, is_whole: bool) -> Option<f32> {
    let mut value = old;
    let slider_width = (ui.available_width() - NUMBER_WIDTH - 4.0).max(20.0);
    let spacing = ui.spacing_mut();
    (spacing.slider_width, spacing.interact_size.x, spacing.item_spacing.x, spacing.button_padding.x) =
        (slider_width, NUMBER_WIDTH, 4.0, 1.0);
    let slider = egui::Slider::new(&mut value, low..=high)
        .clamping(egui::SliderClamping::Never)
        .custom_parser(typed_number)
        .custom_formatter(|value, _| literal::numbers(&[shown(value as f32)]));
    let response = ui.add(slider.update_while_editing(false));
    let is_typed = !response.dragged() && !response.drag_stopped();
    let rounded = match (is_whole, is_typed) {
        (true, _) => value.round(),
        (false, true) => value,
        (false, false) => literal::rounded(value, (high - low) / 500.0),
    };
    (response.changed() && value != shown(old) && value.is_finite()).then_some(rounded)
}

pub fn choice(ui: &mut Ui, id: &str, choices: &[(i32, String)], old: i32) -> Option<i32> {
    let mut chosen = old;
    let label = choices.iter().find(|(value, _)| *value == old).map_or(old.to_string(), |(_, label)| label.clone());
    egui::ComboBox::from_id_salt(id).selected_text(label).width(ui.available_width()).truncate().show_ui(ui, |ui| {
        for (value, label) in choices {
            ui.selectable_value(&mut chosen, *value, label);
        }
    });
    (chosen != old).then_some(chosen)
}
