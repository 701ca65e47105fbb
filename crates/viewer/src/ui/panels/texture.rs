//! One texture in place of the picture: at any size, by channel, and with the mesh's UV layout over it.

use std::sync::Arc;

use egui::{Color32, ColorImage, Pos2, Rect, Sense, TextureHandle, Ui, Vec2, pos2, vec2};
use rustc_hash::FxHashSet;

use crate::app::action::Action;
use crate::ui::widgets::theme::{LINE, WARNING};
use crate::ui::{WHOLE_IMAGE, docking, figures};
use hotset_format::image::{Encoding, Image, Texels, linear_to_srgb};
use hotset_scene::model::{Model, TextureBinding};

pub const CHANNELS: [(&str, Option<usize>); 5] =
    [("RGB", None), ("R", Some(0)), ("G", Some(1)), ("B", Some(2)), ("A", Some(3))];
/// More than these would only fill the picture.
const MOST_EDGES: usize = 100_000;
const MOST_SIDE: usize = 8192;

/// The largest level that fits a side, of the first face. A channel shows as a grey.
pub fn picture(image: &Image, most_side: usize, channel: Option<usize>) -> ColorImage {
    let fitting = image.levels.iter().find(|level| level.width.max(level.height) <= most_side);
    let level = fitting.unwrap_or(&image.levels[image.levels.len() - 1]);
    let colour = |index| {
        let mut texel = level.texel(index, Encoding::Data);
        if matches!(level.texels, Texels::F32(_)) {
            texel = linear_to_srgb(texel.truncate()).extend(texel.w);
        }
        let bytes = (texel * 255.0 + 0.5).to_array().map(|value| value as u8);
        channel.map_or(Color32::from_rgb(bytes[0], bytes[1], bytes[2]), |channel| Color32::from_gray(bytes[channel]))
    };
    let rows = (0..level.height).rev().flat_map(|row| row * level.width..(row + 1) * level.width);
    ColorImage::new([level.width, level.height], rows.map(colour).collect())
}

/// Each edge once, from the image's top left. A triangle outside the image is moved onto it, as repeating does.
fn layout(model: &Model, texture: &TextureBinding) -> Vec<[Pos2; 2]> {
    let has_it = |&material: &usize| {
        model.materials[material].all_textures().any(|other| Arc::ptr_eq(&other.image, &texture.image))
    };
    let (mut edges, mut geometries) = (FxHashSet::default(), FxHashSet::default());
    for part in &model.parts {
        let (geometry, uvs) = (&part.geometry, &part.geometry.uvs[texture.uv_set]);
        let mut materials = [part.material].into_iter().chain(part.variants.iter().map(|(_, material)| *material));
        if uvs.is_empty() || !materials.any(|material| has_it(&material)) || !geometries.insert(Arc::as_ptr(geometry)) {
            continue;
        }
        for triangle in geometry.triangles() {
            let corners = triangle.map(|index| texture.transform.transform_point2(uvs[index as usize]));
            let tile = (corners.iter().sum::<glam::Vec2>() / 3.0).floor();
            let [a, b, c] = corners.map(|corner| (corner - tile).to_array().map(f32::to_bits));
            edges.extend([[a, b], [b, c], [c, a]].map(|[from, to]| [from.min(to), from.max(to)]));
            if edges.len() > MOST_EDGES {
                break;
            }
        }
    }
    edges.into_iter().map(|ends| ends.map(|[u, v]| pos2(f32::from_bits(u), 1.0 - f32::from_bits(v)))).collect()
}

#[derive(Default)]
pub struct TexturePanel {
    channel: Option<usize>,
    hides_layout: bool,
    /// Points to a texel, and where the image's middle is from the area's. `None` fits it.
    placing: Option<(f32, Vec2)>,
    shown: Option<(Arc<Image>, Option<usize>, TextureHandle)>,
    edges: Option<(Arc<Model>, Vec<[Pos2; 2]>)>,
}

impl TexturePanel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        model: &Arc<Model>,
        texture: &TextureBinding,
        actions: &mut Vec<Action>,
    ) {
        let (top, area) = area.split_top_bottom_at_y(area.top() + 28.0);
        let (image, mut bar) = (&texture.image, docking::bar(ui, "texture", top));
        self.controls(&mut bar, actions);
        if self.shown.as_ref().is_none_or(|(old, channel, _)| !Arc::ptr_eq(old, image) || *channel != self.channel) {
            let most_side = ui.input(|input| input.max_texture_side).min(MOST_SIDE);
            let options =
                egui::TextureOptions { magnification: egui::TextureFilter::Nearest, ..egui::TextureOptions::LINEAR };
            let options = options.with_mipmap_mode(Some(egui::TextureFilter::Linear));
            let handle = ui.ctx().load_texture("texture", picture(image, most_side, self.channel), options);
            (self.shown, self.edges) = (Some((image.clone(), self.channel, handle)), None);
        }
        let (painter, size) = (ui.painter_at(area), Vec2::from(image.size().map(|side| side as f32)));
        let (placed, cursor) = self.place(ui, area, size);
        painter.rect_filled(area, 0.0, LINE);
        self.shown.iter().for_each(|(.., handle)| _ = painter.image(handle.id(), placed, WHOLE_IMAGE, Color32::WHITE));

        self.edges.take_if(|(old, _)| !Arc::ptr_eq(old, model));
        if !self.hides_layout {
            let (_, edges) = self.edges.get_or_insert_with(|| (model.clone(), layout(model, texture)));
            let lines = edges.iter().map(|ends| ends.map(|end| placed.lerp_inside(end.to_vec2())));
            let in_view = lines.filter(|[from, to]| Rect::from_two_pos(*from, *to).intersects(area));
            // Light on dark, to be seen on any colour.
            for stroke in [(2.0, Color32::from_black_alpha(130)), (0.8, Color32::WHITE)] {
                painter.extend(in_view.clone().map(|ends| egui::Shape::line_segment(ends, stroke)));
            }
            if edges.len() > MOST_EDGES {
                bar.colored_label(WARNING, "only some edges are shown");
            }
        }
        let reading = cursor.filter(|cursor| placed.contains(*cursor)).map(|cursor| {
            let ([width, height], at) = (image.size(), (cursor - placed.min) / placed.size() * size);
            let (x, y) = ((at.x as usize).min(width - 1), (at.y as usize).min(height - 1));
            let texel = image.levels[0].texel((height - 1 - y) * width + x, Encoding::Data);
            format!("{x}, {y}:  {}", figures(&texel.to_array(), "  "))
        });
        bar.add(
            egui::Label::new(reading.unwrap_or_else(|| format!("{}, {}", texture.name, image.describe()))).truncate(),
        );
    }

    fn controls(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.spacing_mut().item_spacing.x = 2.0;
        if ui.button("Back").on_hover_text("To the picture (Esc)").clicked() {
            actions.push(Action::ShowTexture(None));
        }
        CHANNELS.into_iter().for_each(|(name, channel)| drop(ui.selectable_value(&mut self.channel, channel, name)));
        ui.separator();
        self.hides_layout ^= ui.selectable_label(!self.hides_layout, "UVs").clicked();
        ui.selectable_value(&mut self.placing, None, "Fit");
        let one_to_one = Some((ui.pixels_per_point().recip(), Vec2::ZERO));
        ui.selectable_value(&mut self.placing, one_to_one, "1:1");
        ui.separator();
    }

    /// Follows the wheel and a drag. Returns where the image lies, and where the cursor is.
    fn place(&mut self, ui: &Ui, area: Rect, size: Vec2) -> (Rect, Option<Pos2>) {
        let response = ui.interact(area, ui.scope_id().with("image"), Sense::DRAG);
        let fitting = ((area.size() - vec2(16.0, 16.0)) / size).min_elem().max(1e-3);
        let (mut zoom, mut offset) = self.placing.unwrap_or((fitting, Vec2::ZERO));
        let wheel = ui.input(|input| input.smooth_scroll_delta.y);
        if let Some(cursor) = response.hover_pos().filter(|_| wheel != 0.0 || response.dragged()) {
            let (factor, held) = (
                (zoom * (wheel / 150.0).exp2()).clamp(fitting / 4.0, 64f32.max(fitting)) / zoom,
                cursor - area.center(),
            );
            (zoom, offset) = (zoom * factor, held + (offset - held) * factor + response.drag_delta());
            self.placing = Some((zoom, offset));
        }
        let corner =
            ((area.center() + offset - size * zoom / 2.0) * ui.pixels_per_point()).round() / ui.pixels_per_point();
        (Rect::from_min_size(corner, size * zoom), response.hover_pos())
    }
}
