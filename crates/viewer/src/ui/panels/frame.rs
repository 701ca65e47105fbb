//! The frame's passes in order with their GPU times, and the targets that they write.

use std::rc::Rc;

use egui::{Color32, ColorImage, DragValue, RichText, TextureHandle, Ui};

use crate::app::action::Action;
use crate::document::Document;
use crate::drawing::timings::Timings;
use crate::ui::widgets::controls::labelled;
use crate::ui::widgets::theme::ACCENT;
use crate::view::View;
use hotset_format::scene::passes::{Target, TargetFormat};
use hotset_format::texture::TargetRef;
use hotset_render::{TargetView, Texels};
use hotset_scene::plan::Plan;

const THUMBNAIL_POINTS: f32 = 72.0;
const FACES: [&str; 6] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];

#[derive(Default)]
pub struct FramePanel {
    /// What `pictures` were made from.
    thumbnails: Rc<Vec<(String, Texels)>>,
    pictures: Vec<TextureHandle>,
}

/// The least and greatest finite value. The far plane is left out of a depth, since nothing was drawn there.
fn extent(texels: &Texels, is_depth: bool) -> [f32; 2] {
    let values = texels.values.iter().flat_map(|texel| &texel[..3]).copied();
    let values = || values.clone().filter(|value| value.is_finite() && !(is_depth && *value == 1.0));
    match values().reduce(f32::min).zip(values().reduce(f32::max)) {
        Some((low, high)) if low < high => [low, high],
        _ => [0.0, 1.0],
    }
}

fn is_depth(plan: &Plan, name: &str) -> bool {
    plan.target(name).is_some_and(|target| target.format == TargetFormat::Depth)
}

fn picture(texels: &Texels, [low, high]: [f32; 2]) -> ColorImage {
    let colour = |texel: &[f32; 4]| {
        let [red, green, blue, _] = texel.map(|value| ((value - low) / (high - low) * 255.0) as u8);
        Color32::from_rgb(red, green, blue)
    };
    ColorImage::new(texels.size, texels.values.rchunks(texels.size[0]).flatten().map(colour).collect())
}

impl FramePanel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        view: &View,
        timings: &Timings,
        actions: &mut Vec<Action>,
    ) {
        let (plan, scene) = (document.snapshot().plan(), &document.live.scene);
        if !Rc::ptr_eq(&self.thumbnails, &document.picture.thumbnails) {
            self.thumbnails = document.picture.thumbnails.clone();
            let load = |(name, texels): &(String, Texels)| {
                let range = if is_depth(plan, name) { extent(texels, true) } else { [0.0, 1.0] };
                ui.ctx().load_texture(name, picture(texels, range), Default::default())
            };
            self.pictures = self.thumbnails.iter().map(load).collect();
        }
        if let Some((shown, target)) =
            view.target_view.as_ref().and_then(|shown| Some((shown, plan.target(&shown.name)?)))
        {
            self.controls(ui, shown, target, plan.size_of(target, view.size()), actions);
            ui.separator();
        }
        if !plan.is_written() {
            ui.weak("The scene has no `passes`, so all of it is drawn once.");
        }
        for (index, pass) in plan.passes.iter().enumerate().filter(|_| plan.is_written()) {
            heading(ui, &pass.label, plan.order.iter().filter(|turn| turn.pass == index).count(), timings);
            ui.horizontal_wrapped(|ui| {
                for target in scene.written_by(index) {
                    self.thumbnail(ui, plan, &target, view, actions);
                }
            });
        }
        for post in &document.snapshot().scene().post {
            heading(ui, post.shader.as_deref().and_then(|shader| shader.rsplit('/').next()).unwrap_or(""), 1, timings);
        }
    }

    fn thumbnail(&self, ui: &mut Ui, plan: &Plan, wanted: &TargetRef, view: &View, actions: &mut Vec<Action>) {
        let (name, level) = (&wanted.name, wanted.level.unwrap_or(0));
        let found = self.thumbnails.iter().zip(&self.pictures).find(|((other, _), _)| other == name);
        let Some((((_, texels), picture), target)) = found.zip(plan.target(name)) else { return };
        let is_shown = view.target_view.as_ref().is_some_and(|shown| (&shown.name, shown.level) == (name, level));
        let title = wanted.level.map_or(name.clone(), |level| format!("{name}.{level}"));
        let size = picture.resolution_vec2() * THUMBNAIL_POINTS / picture.resolution_vec2().max_elem();
        let (area, response) =
            ui.allocate_exact_size(egui::vec2(THUMBNAIL_POINTS, size.y + 15.0), egui::Sense::click());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Show {title}")));
        let image = egui::Rect::from_min_size(area.min, size);
        egui::Image::new((picture.id(), size)).paint_at(ui, image);
        let colour = if is_shown || response.hovered() { ACCENT } else { Color32::from_gray(70) };
        ui.painter().rect_stroke(image, 0.0, (1.0, colour), egui::StrokeKind::Outside);
        let caption = egui::FontId::proportional(11.0);
        ui.painter_at(area).text(
            area.left_bottom(),
            egui::Align2::LEFT_BOTTOM,
            &title,
            caption,
            ui.visuals().text_color(),
        );
        let [width, height] = plan.size_of(target, view.size()).map(|side| (side >> level).max(1));
        if response
            .on_hover_text(format!(
                "{title}: {:?}, {width}x{height}. Click to fill the picture with it.",
                target.format
            ))
            .clicked()
        {
            let range = if is_depth(plan, name) { extent(texels, true) } else { [0.0, 1.0] };
            actions.push(Action::ShowTarget((!is_shown).then(|| TargetView { level, range, ..TargetView::of(name) })));
        }
    }

    fn controls(&self, ui: &mut Ui, old: &TargetView, target: &Target, size: [usize; 2], actions: &mut Vec<Action>) {
        let (mut view, is_depth) = (old.clone(), target.format == TargetFormat::Depth);
        ui.horizontal(|ui| {
            ui.label(RichText::new(&view.name).color(ACCENT).strong());
            if ui.button("Back to the picture").clicked() {
                actions.push(Action::ShowTarget(None));
            }
        });
        let mut choose = |label, chosen: &mut Option<usize>, options: &[(&str, Option<usize>)]| {
            labelled(ui, label, |ui| {
                (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (1.0, 2.0);
                options.iter().for_each(|&(name, value)| drop(ui.selectable_value(chosen, value, name)));
            })
        };
        if !is_depth {
            choose("channel", &mut view.channel, &super::texture::CHANNELS);
        }
        if target.cube {
            let mut face = Some(view.slice);
            choose("face", &mut face, &Vec::from_iter(FACES.into_iter().zip((0..).map(Some))));
            view.slice = face.unwrap_or(0);
        } else if target.slices() > 1 {
            labelled(ui, "layer", |ui| ui.add(egui::Slider::new(&mut view.slice, 0..=target.slices() - 1)));
        }
        if target.levels(size) > 1 {
            labelled(ui, "mip", |ui| ui.add(egui::Slider::new(&mut view.level, 0..=target.levels(size) - 1)));
        }
        labelled(ui, "range", |ui| {
            let step = (view.range[1] - view.range[0]).abs().max(1e-4) / 200.0;
            for end in &mut view.range {
                ui.add(DragValue::new(end).speed(step).max_decimals(4));
            }
            if let Some((_, texels)) = self.thumbnails.iter().find(|(name, _)| *name == view.name)
                && ui.button("Fit").clicked()
            {
                view.range = extent(texels, is_depth);
            }
        });
        if view != *old && view.range[0] != view.range[1] {
            actions.push(Action::ShowTarget(Some(view)));
        }
    }
}

fn heading(ui: &mut Ui, label: &str, repeats: usize, timings: &Timings) {
    let title = if repeats == 1 { label.to_owned() } else { format!("{label} \u{d7} {repeats}") };
    egui::Sides::new().shrink_left().truncate().show(
        ui,
        |ui| ui.strong(title),
        |ui| match timings.of_pass(label) {
            Some((time, true)) => drop(ui.label(format!("{time:.2} ms"))),
            Some((time, false)) => {
                drop(ui.weak(format!("kept; {time:.2} ms")).on_hover_text("Nothing that it reads has changed."))
            }
            None => {}
        },
    );
}
