//! Widgets that edit one value of a scene file.

use std::sync::Arc;

use egui::{DragValue, Ui};
use glam::Vec3;

use super::controls::{axes, choice, colour_values, drag_values, labelled, resettable, slider_value};
use crate::app::action::Action;
use hotset_format::glsl::Hint;
use hotset_format::scene::edit::{Change, Edit};
use hotset_format::scene::{Address, Named, SceneFile, Step, field_of, literal};
use hotset_gpu::Scalar;
use hotset_render::Widget;

/// The fields of the value at `address`.
pub struct Fields<'a> {
    pub actions: &'a mut Vec<Action>,
    pub file: &'a Arc<SceneFile>,
    pub address: &'a [Step],
}

impl Fields<'_> {
    pub fn set(&mut self, address: Address, change: Option<Change>) {
        self.actions.extend(change.map(|change| Action::Preview(self.file.clone(), Edit { address, change })));
    }

    pub fn vector(&mut self, ui: &mut Ui, field: &'static str, mut vector: Vec3, step: f32) {
        ui.weak(field);
        if let Some((axis, value)) = axes(ui, vector, step) {
            vector[axis] = value;
            self.set(field_of(self.address, field), Some(Change::Numbers(vector.to_array().into())));
        }
    }

    pub fn scale(&mut self, ui: &mut Ui, mut scale: Vec3) {
        let id = ui.scope_id().with("even");
        let mut is_even = scale == Vec3::splat(scale.x) && ui.data(|data| data.get_temp(id)).unwrap_or(true);
        if labelled(ui, "scale", |ui| ui.checkbox(&mut is_even, "even").changed()) {
            ui.data_mut(|data| data.insert_temp(id, is_even));
            let is_new = is_even && scale != Vec3::splat(scale.x);
            self.set(field_of(self.address, "scale"), is_new.then(|| Change::Numbers(vec![scale.x])));
        }
        if let Some((axis, value)) = axes(ui, scale, (scale.abs().max_element() / 100.0).max(1e-6)) {
            scale[axis] = value;
            let values = if is_even { vec![value] } else { literal::scale(scale) };
            self.set(field_of(self.address, "scale"), Some(Change::Numbers(values)));
        }
    }

    /// A number above 0 that may be left out. It starts at `usual`.
    pub fn optional_amount(&mut self, ui: &mut Ui, field: &'static str, value: Option<f32>, usual: f32) {
        let change = labelled(ui, field, |ui| {
            let is_toggled = ui.checkbox(&mut value.is_some(), "").changed();
            match value {
                Some(_) if is_toggled => Some(Change::Remove),
                Some(value) => drag_values(ui, &[value], value / 50.0, 1e-4).map(Change::Numbers),
                None => is_toggled.then(|| Change::Numbers(vec![literal::rounded(usual, usual / 10.0)])),
            }
        });
        self.set(field_of(self.address, field), change);
    }

    /// A slider from 0 to 1 for an entry of a map.
    pub fn share(&mut self, ui: &mut Ui, label: &str, address: Address, written: Option<f32>, default: f32) {
        let (value, is_reset) = resettable(ui, label, written.is_some(), |ui| {
            slider_value(ui, written.unwrap_or(default), 0.0, 1.0, false)
        });
        self.set(
            address,
            if is_reset { Some(Change::Remove) } else { value.map(|value| Change::Numbers(vec![value])) },
        );
    }

    /// A number from 0 up. It drags by a share of itself, or of `small` if that is more.
    pub fn amount(&mut self, ui: &mut Ui, field: &'static str, value: f32, small: f32) {
        let change = labelled(ui, field, |ui| drag_values(ui, &[value], value.max(small) / 50.0, 0.0));
        self.set(field_of(self.address, field), change.map(Change::Numbers));
    }

    pub fn colour(&mut self, ui: &mut Ui, field: &'static str, colour: Vec3) {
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
