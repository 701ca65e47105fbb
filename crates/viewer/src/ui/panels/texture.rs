//! The texture viewer, which shows one texture in place of the picture: at any size, by channel, and
//! with the mesh's UV layout over it.

use std::sync::Arc;

use egui::{Color32, ColorImage, Pos2, Rect, Sense, TextureHandle, Ui, Vec2, pos2, vec2};
use hotset_format::image::{Encoding, Image, Texels, linear_to_srgb};
use hotset_scene::model::{Model, TextureBinding};
use rustc_hash::FxHashSet;

use crate::app::action::Action;
use crate::ui::widgets::text::format_numbers;
use crate::ui::widgets::theme::{LINE, WARNING};
use crate::ui::{WHOLE_IMAGE, docking};

/// The labels of the ways to show an image, each with the index of its one channel.
pub const CHANNELS: [(&str, Option<usize>); 5] =
    [("RGB", None), ("R", Some(0)), ("G", Some(1)), ("B", Some(2)), ("A", Some(3))];
/// More UV edges than this would only fill the picture.
const MOST_EDGES: usize = 100_000;
/// The largest side that is shown, in pixels. A larger image shows one of its mips.
const MOST_SIDE: usize = 8192;
const MOST_POINTS_PER_TEXEL: f32 = 64.0;
/// Scrolling this far doubles the zoom.
const SCROLL_PER_DOUBLING: f32 = 150.0;

/// An edge of a UV layout. Its ends run from 0 to 1 over the image, from the top left.
type Edge = [Pos2; 2];

#[derive(Default)]
pub struct TexturePanel {
    channel: Option<usize>,
    hides_uvs: bool,
    /// `None` fits the image into the area.
    zoom: Option<Zoom>,
    uploaded: Option<UploadedImage>,
    /// The UV layout, with the model that it was taken from.
    uv_edges: Option<(Arc<Model>, Vec<Edge>)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Zoom {
    points_per_texel: f32,
    /// The offset of the image's middle from the area's.
    pan: Vec2,
}

struct UploadedImage {
    image: Arc<Image>,
    channel: Option<usize>,
    texture: TextureHandle,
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
        let image = &texture.image;
        let (bar_area, area) = area.split_top_bottom_at_y(area.top() + docking::BAR_HEIGHT);
        let mut bar = docking::bar(ui, "texture", bar_area);
        self.show_controls(&mut bar, actions);

        let texture_id = self.upload(ui, image);
        let response = ui.interact(area, ui.scope_id().with("image"), Sense::DRAG);
        let image_area = self.zoom_and_pan(ui, area, &response, image);
        let painter = ui.painter_at(area);
        painter.rect_filled(area, 0.0, LINE);
        painter.image(texture_id, image_area, WHOLE_IMAGE, Color32::WHITE);

        self.uv_edges.take_if(|(taken_from, _)| !Arc::ptr_eq(taken_from, model));
        if !self.hides_uvs {
            let (_, edges) = self.uv_edges.get_or_insert_with(|| (model.clone(), uv_edges(model, texture)));
            paint_edges(&painter, edges, image_area);
            if edges.len() > MOST_EDGES {
                bar.colored_label(WARNING, "too many UV edges to show them all");
            }
        }
        let caption = match response.hover_pos() {
            Some(cursor) if image_area.contains(cursor) => describe_texel(image, image_area, cursor),
            _ => format!("{}, {}", texture.name, image.describe()),
        };
        bar.add(egui::Label::new(caption).truncate());
    }

    fn show_controls(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.spacing_mut().item_spacing.x = 2.0;
        if ui.button("Back").on_hover_text("Go back to the picture (Esc)").clicked() {
            actions.push(Action::ShowTexture(None));
        }
        for (name, channel) in CHANNELS {
            ui.selectable_value(&mut self.channel, channel, name);
        }
        ui.separator();
        if ui.selectable_label(!self.hides_uvs, "UVs").on_hover_text("Show the mesh's UV layout").clicked() {
            self.hides_uvs = !self.hides_uvs;
        }
        ui.selectable_value(&mut self.zoom, None, "Fit").on_hover_text("Show the whole image");
        let one_to_one = Zoom { points_per_texel: ui.pixels_per_point().recip(), pan: Vec2::ZERO };
        ui.selectable_value(&mut self.zoom, Some(one_to_one), "1:1").on_hover_text("Show each texel as one pixel");
        ui.separator();
    }

    /// Returns egui's copy of the image in the chosen channel. It is made again only when either changes.
    fn upload(&mut self, ui: &Ui, image: &Arc<Image>) -> egui::TextureId {
        if let Some(uploaded) = &self.uploaded
            && Arc::ptr_eq(&uploaded.image, image)
            && uploaded.channel == self.channel
        {
            return uploaded.texture.id();
        }
        let most_side = ui.input(|input| input.max_texture_side).min(MOST_SIDE);
        let options = egui::TextureOptions {
            magnification: egui::TextureFilter::Nearest,
            mipmap_mode: Some(egui::TextureFilter::Linear),
            ..egui::TextureOptions::LINEAR
        };
        let texture = ui.ctx().load_texture("texture", to_egui_image(image, most_side, self.channel), options);
        let id = texture.id();
        self.uploaded = Some(UploadedImage { image: image.clone(), channel: self.channel, texture });
        self.uv_edges = None;
        id
    }

    /// Follows the wheel and a drag, and returns where the image then lies.
    fn zoom_and_pan(&mut self, ui: &Ui, area: Rect, response: &egui::Response, image: &Image) -> Rect {
        let texels = Vec2::from(image.size().map(|side| side as f32));
        let fitting_scale = ((area.size() - vec2(16.0, 16.0)) / texels).min_elem().max(1e-3);
        let mut zoom = self.zoom.unwrap_or(Zoom { points_per_texel: fitting_scale, pan: Vec2::ZERO });
        let scroll = ui.input(|input| input.smooth_scroll_delta.y);
        if let Some(cursor) = response.hover_pos()
            && (scroll != 0.0 || response.dragged())
        {
            let wanted_scale = zoom.points_per_texel * (scroll / SCROLL_PER_DOUBLING).exp2();
            let scale = wanted_scale.clamp(fitting_scale / 4.0, MOST_POINTS_PER_TEXEL.max(fitting_scale));
            // The texel under the cursor stays where it is.
            let pivot = cursor - area.center();
            let pan = pivot + (zoom.pan - pivot) * (scale / zoom.points_per_texel) + response.drag_delta();
            zoom = Zoom { points_per_texel: scale, pan };
            self.zoom = Some(zoom);
        }
        let size = texels * zoom.points_per_texel;
        // With its corner on a whole pixel, the image is sharp at 1:1.
        let corner_pixel = ((area.center() + zoom.pan - size / 2.0) * ui.pixels_per_point()).round();
        Rect::from_min_size(corner_pixel / ui.pixels_per_point(), size)
    }
}

/// Returns the position and the stored value of the texel under the cursor.
fn describe_texel(image: &Image, image_area: Rect, cursor: Pos2) -> String {
    let [width, height] = image.size();
    let share = (cursor - image_area.min) / image_area.size();
    let x = ((share.x * width as f32) as usize).min(width - 1);
    let y = ((share.y * height as f32) as usize).min(height - 1);
    let texel = image.levels[0].texel((height - 1 - y) * width + x, Encoding::Data);
    format!("{x}, {y}:  {}", format_numbers(&texel.to_array(), "  "))
}

/// Converts the first face of the largest mip level that fits `most_side`. A single channel is shown as grey.
pub fn to_egui_image(image: &Image, most_side: usize, channel: Option<usize>) -> ColorImage {
    let fitting = image.levels.iter().find(|level| level.width.max(level.height) <= most_side);
    let level = fitting.unwrap_or(&image.levels[image.levels.len() - 1]);
    let colour = |index| {
        let mut texel = level.texel(index, Encoding::Data);
        if matches!(level.texels, Texels::F32(_)) {
            texel = linear_to_srgb(texel.truncate()).extend(texel.w);
        }
        let bytes = (texel * 255.0 + 0.5).to_array().map(|value| value as u8);
        match channel {
            Some(channel) => Color32::from_gray(bytes[channel]),
            None => Color32::from_rgb(bytes[0], bytes[1], bytes[2]),
        }
    };
    // An image's rows go up, and egui's go down.
    let indices = (0..level.height).rev().flat_map(|row| row * level.width..(row + 1) * level.width);
    ColorImage::new([level.width, level.height], indices.map(colour).collect())
}

/// Returns the UV edges of the parts of a model that use a texture, each edge once.
fn uv_edges(model: &Model, texture: &TextureBinding) -> Vec<Edge> {
    let uses_texture = |material: usize| {
        model.materials[material].all_textures().any(|other| Arc::ptr_eq(&other.image, &texture.image))
    };
    // The ends are kept as bits, since floats cannot be hashed.
    let mut edges = FxHashSet::default();
    let mut seen_geometries = FxHashSet::default();
    for part in &model.parts {
        let uvs = &part.geometry.uvs[texture.uv_set];
        let is_textured =
            uses_texture(part.material) || part.variants.iter().any(|(_, material)| uses_texture(*material));
        if uvs.is_empty() || !is_textured || !seen_geometries.insert(Arc::as_ptr(&part.geometry)) {
            continue;
        }
        for triangle in part.geometry.triangles() {
            let corners = triangle.map(|index| texture.transform.transform_point2(uvs[index as usize]));
            // A triangle outside the image is moved onto it, as a repeating sampler would read it.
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

fn paint_edges(painter: &egui::Painter, edges: &[Edge], image_area: Rect) {
    let lines = edges.iter().map(|ends| ends.map(|end| image_area.lerp_inside(end.to_vec2())));
    let lines_in_view = lines.filter(|[from, to]| Rect::from_two_pos(*from, *to).intersects(painter.clip_rect()));
    // A light line on a dark one can be seen on any colour.
    for stroke in [(2.0, Color32::from_black_alpha(130)), (0.8, Color32::WHITE)] {
        painter.extend(lines_in_view.clone().map(|ends| egui::Shape::line_segment(ends, stroke)));
    }
}
