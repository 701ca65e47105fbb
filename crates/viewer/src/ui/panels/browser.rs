//! The assets that can be dragged into the scene. Only the rows in view are laid out.

use std::rc::Rc;
use std::time::SystemTime;

use egui::{Color32, ColorImage, Context, DragAndDrop, Rect, Sense, TextureHandle, Ui, vec2};
use image::RgbaImage;
use rustc_hash::FxHashMap;

use crate::app::action::{Action, ArrangeAction};
use crate::editing::placing::Asset;
use crate::library::Library;
use crate::ui::widgets::icons::Icon;
use crate::ui::widgets::theme::{ERROR, FAINT, TEXT, WARNING};
use crate::ui::{clipped_text, search_field};
use hotset_format::scene::literal;
use hotset_format::text::file_name;

/// In points.
const LEAST_TILE: f32 = 56.0;
const CAPTION: f32 = 16.0;

#[derive(Default)]
pub struct Browser {
    search: String,
    /// Those that match, and what they were taken from.
    listed: Vec<Asset>,
    source: Rc<Vec<(Asset, Option<SystemTime>)>>,
    pictures: FxHashMap<Asset, (Rc<RgbaImage>, TextureHandle)>,
}

/// From the project's folder.
fn path_of(asset: &Asset, library: &Library) -> String {
    let Asset::File(path) = asset else { return asset.name() };
    path.strip_prefix(&library.folder)
        .map_or_else(|_| file_name(path), |inside| inside.to_string_lossy().replace('\\', "/"))
}

/// In the middle, since a kit's names mostly differ at their ends.
fn shortened(name: &str, most_letters: usize) -> String {
    let (count, kept) = (name.chars().count(), most_letters.saturating_sub(4));
    if count <= most_letters {
        return name.to_owned();
    }
    name.chars().take(3).chain(['\u{2026}']).chain(name.chars().skip(count - kept)).collect()
}

impl Browser {
    pub fn show(&mut self, ui: &mut Ui, library: &Library, actions: &mut Vec<Action>) {
        if search_field(ui, &mut self.search, "Search assets") || !Rc::ptr_eq(&self.source, &library.assets) {
            let search = self.search.to_lowercase();
            let matches =
                |asset: &&Asset| search.split(' ').all(|word| path_of(asset, library).to_lowercase().contains(word));
            self.listed = library.assets.iter().map(|(asset, _)| asset).filter(matches).cloned().collect();
            self.source = library.assets.clone();
        }
        if library.is_cut_short {
            ui.colored_label(WARNING, "The folder is too large to list whole. --root names another.");
        }
        ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
        let width = ui.available_width() - ui.spacing().scroll.allocated_width();
        let columns = ((width / LEAST_TILE) as usize).max(1);
        let (side, rows) = (((width + 2.0) / columns as f32 - 2.0).floor(), self.listed.len().div_ceil(columns));
        let mut in_view = Vec::new();
        egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show_rows(
            ui,
            side + CAPTION,
            rows,
            |ui, range| {
                in_view = self.listed.iter().take(range.end * columns).skip(range.start * columns).cloned().collect();
                for row in in_view.chunks(columns) {
                    ui.horizontal(|ui| row.iter().for_each(|asset| self.tile(ui, asset, side, library, actions)));
                }
            },
        );
        if in_view != library.in_view {
            actions.push(Action::Browse(in_view));
        }
    }

    fn tile(&mut self, ui: &mut Ui, asset: &Asset, side: f32, library: &Library, actions: &mut Vec<Action>) {
        let area = ui.allocate_space(vec2(side, side + CAPTION)).1;
        let response = ui.interact(area, ui.scope_id().with(asset), Sense::click_and_drag());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Add {}", path_of(asset, library)))
        });
        let (square, caption) = area.split_top_bottom_at_y(area.top() + side);
        ui.painter().rect_filled(square, 3.0, Color32::from_gray(if response.hovered() { 96 } else { 74 }));
        self.paint(ui.painter(), asset, square, library);
        clipped_text(
            ui.painter(),
            caption,
            egui::Align::Center,
            &shortened(&asset.name(), (side / 5.4) as usize),
            11.0,
            TEXT,
        );
        response.dnd_set_drag_payload(asset.clone());
        if response.double_clicked() {
            actions.push(ArrangeAction::Add(asset.clone(), None).into());
        }
        response.on_hover_ui(|ui| {
            ui.label(path_of(asset, library));
            if let Some(size) = library.bounds_of(asset).map(|bounds| bounds.size().to_array()) {
                ui.weak(size.map(|side| literal::numbers(&[literal::rounded(side, side / 100.0)])).join(" \u{d7} "));
            }
            match library.thumbnails.get(asset).and_then(|thumbnail| thumbnail.error.as_ref()) {
                Some(error) => ui.colored_label(ERROR, error),
                None => ui.weak("Drag it into the scene, or double-click."),
            };
        });
    }

    fn paint(&mut self, painter: &egui::Painter, asset: &Asset, square: Rect, library: &Library) {
        let thumbnail = library.thumbnails.get(asset);
        let Some(picture) = thumbnail.and_then(|thumbnail| thumbnail.picture.as_ref()) else {
            let (icon, colour) = match asset {
                Asset::PointLight => (Icon::PointLight, WARNING),
                Asset::SpotLight => (Icon::SpotLight, WARNING),
                _ if thumbnail.is_some_and(|thumbnail| thumbnail.error.is_some()) => (Icon::Mesh, ERROR),
                _ => (Icon::Mesh, FAINT),
            };
            return icon.paint(painter, square.center(), square.width() / 4.0, colour);
        };
        if self.pictures.get(asset).is_none_or(|(source, _)| !Rc::ptr_eq(source, picture)) {
            let image =
                ColorImage::from_rgba_unmultiplied([picture.width() as usize, picture.height() as usize], picture);
            let options = egui::TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
            self.pictures
                .insert(asset.clone(), (picture.clone(), painter.ctx().load_texture("thumbnail", image, options)));
        }
        painter.image(self.pictures[asset].1.id(), square, crate::ui::WHOLE_IMAGE, Color32::WHITE);
    }

    /// An asset that is dragged follows the cursor, and is added where it is let go in the picture.
    pub fn carry(&mut self, context: &Context, picture: Rect, library: &Library, actions: &mut Vec<Action>) {
        let Some((asset, cursor)) = DragAndDrop::payload::<Asset>(context).zip(context.pointer_latest_pos()) else {
            return;
        };
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Tooltip, egui::Id::unique("carried")));
        self.paint(
            &painter,
            &asset,
            Rect::from_center_size(cursor - vec2(0.0, 24.0), egui::Vec2::splat(72.0)),
            library,
        );
        if picture.contains(cursor) && context.input(|input| input.pointer.any_released()) {
            let pixel = (cursor - picture.min) * context.pixels_per_point();
            actions.push(ArrangeAction::Add(Asset::clone(&asset), Some(glam::vec2(pixel.x, pixel.y))).into());
        }
    }
}
