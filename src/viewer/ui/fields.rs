//! Widgets that edit one value of a scene file.

use std::sync::Arc;

use egui::{DragValue, Ui};

use crate::format::glsl::Hint;
use crate::format::scene::edit::{Change, Edit};
use crate::format::scene::{Address, Named, SceneFile, Step, field_of, literal};
use crate::gpu::Scalar;
use crate::render::Widget;
use crate::viewer::action::Action;

const LABEL_WIDTH: f32 = 72.0;
const SWATCH_WIDTH: f32 = 18.0;

/// The fields of the value at `address`.
pub struct Fields<'a> {
    pub actions: &'a mut Vec<Action>,
    pub file: &'a Arc<SceneFile>,
    pub address: &'a [Step],
}

/// A label, and beside it whatever `contents` adds.
pub fn labelled<T>(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    resettable(ui, label, false, contents).0
}

/// The same, with a button to reset it if it `is_set`. Also returns whether that was clicked.
fn resettable<T>(ui: &mut Ui, label: &str, is_set: bool, contents: impl FnOnce(&mut Ui) -> T) -> (T, bool) {
    ui.horizontal(|ui| {
        let size = egui::vec2(LABEL_WIDTH.max(ui.available_width() * 0.28), 18.0);
        let heading = ui.allocate_ui_with_layout(size, egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.set_min_size(size);
            ui.spacing_mut().item_spacing.x = 2.0;
            let is_reset = is_set && {
                let button = ui.add(egui::Button::new("\u{d7}").small().frame(false));
                button.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Reset {label}")));
                button.on_hover_text("The scene sets this. Go back to the model's or the shader's value.").clicked()
            };
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(egui::Label::new(egui::RichText::new(label).weak()).truncate());
            });
            is_reset
        });
        (contents(ui), heading.inner)
    })
    .inner
}

/// What a field shows of a number. Confirming that is no change.
fn shown(value: f32) -> f32 {
    super::four_figures(value, 0.01)
}

/// The new values if one was changed, which alone is rounded.
fn drag_values(ui: &mut Ui, old: &[f32], step: f32, least: f32) -> Option<Vec<f32>> {
    let mut values = old.to_vec();
    let columns = if values.len() == 9 { 3 } else { values.len().min(4) };
    let spacing = ui.spacing_mut();
    (spacing.item_spacing.x, spacing.button_padding.x, spacing.interact_size.x) = (2.0, 2.0, 0.0);
    let width = (ui.available_width() / columns.max(3) as f32 - 2.0).floor();
    ui.vertical(|ui| {
        for row in values.chunks_mut(columns) {
            ui.horizontal(|ui| {
                for value in row {
                    let mut edited = *value;
                    let field = DragValue::new(&mut edited)
                        .speed(step)
                        .range(least..=f32::MAX)
                        .clamp_existing_to_range(false)
                        .custom_formatter(|value, _| literal::numbers(&[shown(value as f32)]));
                    let response = ui.add_sized([width, 18.0], field.update_while_editing(false));
                    if response.changed() && edited != shown(*value) {
                        *value = if response.dragged() { literal::rounded(edited, step) } else { edited };
                    }
                }
            });
        }
    });
    (values != old && values.iter().all(|value| value.is_finite())).then_some(values)
}

/// A picker, and beside it the alpha, or else the numbers.
fn colour_values(ui: &mut Ui, old: &[f32]) -> Option<Vec<f32>> {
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

fn slider_value(ui: &mut Ui, old: f32, low: f32, high: f32, is_whole: bool) -> Option<f32> {
    let mut value = old;
    ui.spacing_mut().slider_width = (ui.available_width() - 56.0).max(30.0);
    let slider = egui::Slider::new(&mut value, low..=high)
        .clamping(egui::SliderClamping::Never)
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

fn choice(ui: &mut Ui, id: &str, choices: &[(i32, String)], old: i32) -> Option<i32> {
    let mut chosen = old;
    let label = choices.iter().find(|(value, _)| *value == old).map_or(old.to_string(), |(_, label)| label.clone());
    egui::ComboBox::from_id_salt(id).selected_text(label).width(ui.available_width()).truncate().show_ui(ui, |ui| {
        for (value, label) in choices {
            ui.selectable_value(&mut chosen, *value, label);
        }
    });
    (chosen != old).then_some(chosen)
}

impl Fields<'_> {
    fn set(&mut self, address: Address, change: Option<Change>) {
        self.actions.extend(change.map(|change| Action::Preview(self.file.clone(), Edit { address, change })));
    }

    pub fn numbers(&mut self, ui: &mut Ui, field: &'static str, values: &[f32], step: f32) {
        let change = labelled(ui, field, |ui| drag_values(ui, values, step, f32::MIN));
        self.set(field_of(self.address, field), change.map(Change::Numbers));
    }

    /// A number from 0 up. It drags by a share of itself, or of `small` if that is more.
    pub fn amount(&mut self, ui: &mut Ui, field: &'static str, value: f32, small: f32) {
        let change = labelled(ui, field, |ui| drag_values(ui, &[value], value.max(small) / 50.0, 0.0));
        self.set(field_of(self.address, field), change.map(Change::Numbers));
    }

    pub fn colour(&mut self, ui: &mut Ui, field: &'static str, colour: glam::Vec3) {
        let change = labelled(ui, field, |ui| colour_values(ui, &colour.to_array()));
        self.set(field_of(self.address, field), change.map(Change::Numbers));
    }

    pub fn slider(&mut self, ui: &mut Ui, field: &'static str, value: f32, low: f32, high: f32) {
        let change = labelled(ui, field, |ui| slider_value(ui, value, low, high, false));
        self.set(field_of(self.address, field), change.map(|value| Change::Numbers(vec![value])));
    }

    pub fn switch(&mut self, ui: &mut Ui, field: &'static str, mut on: bool) {
        let changed = labelled(ui, field, |ui| ui.checkbox(&mut on, "").changed());
        self.set(field_of(self.address, field), changed.then(|| Change::Text(on.to_string())));
    }

    /// `written` is the `uniforms` field at the address.
    pub fn uniforms<T>(&mut self, ui: &mut Ui, widgets: &[Widget], written: &Named<T>) {
        self.values(ui, widgets, Some(written), &field_of(self.address, "uniforms"));
    }

    /// One of `labels`, by its position.
    pub fn pick(
        &mut self,
        ui: &mut Ui,
        field: &'static str,
        chosen: usize,
        labels: &[String],
        write: impl Fn(usize) -> Change,
    ) {
        let choices = Vec::from_iter((0..).zip(labels.iter().cloned()));
        let picked = labelled(ui, field, |ui| choice(ui, field, &choices, chosen as i32));
        self.set(field_of(self.address, field), picked.map(|at| write(at as usize)));
    }

    /// `written` is the map at `map`, if it is there.
    pub fn values<T>(&mut self, ui: &mut Ui, widgets: &[Widget], written: Option<&Named<T>>, map: &[Step]) {
        const MOST: usize = 200;
        for widget in widgets.iter().take(MOST) {
            let values: Vec<f32> = widget.values.iter().map(|&value| value as f32).collect();
            let is_whole = widget.scalar != Scalar::Float;
            let range = if widget.scalar == Scalar::Unsigned {
                0..=u32::MAX.into()
            } else {
                i64::from(i32::MIN)..=i32::MAX.into()
            };
            let is_set = written.is_some_and(|written| written.get(&widget.name).is_some())
                && !(self.address.is_empty() && self.file.translated_from.is_some());
            let (change, is_reset) =
                resettable(ui, &widget.name, is_set, |ui| match (widget.scalar, &widget.hint, &values[..]) {
                    (Scalar::Bool, _, &[value]) => {
                        let mut on = value != 0.0;
                        ui.checkbox(&mut on, "").changed().then(|| Change::Text(on.to_string()))
                    }
                    (Scalar::Float, Some(Hint::Colour), [_, _, _] | [_, _, _, _]) => {
                        colour_values(ui, &values).map(Change::Numbers)
                    }
                    (_, Some(Hint::Choice(choices)), &[value]) => {
                        choice(ui, &widget.name, choices, value as i32).map(|chosen| Change::Text(chosen.to_string()))
                    }
                    (_, &Some(Hint::Range(low, high)), _) => {
                        let mut edited = values.clone();
                        ui.vertical(|ui| {
                            for value in &mut edited {
                                *value = slider_value(ui, *value, low, high, is_whole).unwrap_or(*value);
                            }
                        });
                        (edited != values).then_some(Change::Numbers(edited))
                    }
                    // A seed has more digits than a float holds.
                    (_, _, [_]) if is_whole => {
                        let mut value = widget.values[0] as i64;
                        let field = DragValue::new(&mut value)
                            .speed(0.1)
                            .range(range)
                            .clamp_existing_to_range(false)
                            .update_while_editing(false);
                        ui.add(field).changed().then(|| Change::Text(value.to_string()))
                    }
                    _ if is_whole => drag_values(ui, &values, 0.1, *range.start() as f32)
                        .map(|values| Change::Numbers(values.into_iter().map(f32::round).collect())),
                    _ => drag_values(ui, &values, 0.01, f32::MIN).map(Change::Numbers),
                });
            self.set(
                [map, &[Step::Key(widget.name.clone())]].concat(),
                if is_reset { Some(Change::Remove) } else { change },
            );
        }
    }
}
