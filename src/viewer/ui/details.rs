//! Facts about the selection that cost time to work out, and so are kept until it or the scene changes.

use std::sync::Arc;

use egui::{Color32, ColorImage, Context, TextureHandle};

use crate::format::diagnostic::Place;
use crate::format::image::{Encoding, Image};
use crate::render::Stage;
use crate::scene::summary::Summary;

const MOST_LISTED: usize = 24;
pub const PREVIEW_POINTS: f32 = 40.0;

pub struct Preview {
    pub name: String,
    pub description: String,
    pub picture: TextureHandle,
}

pub struct Details {
    pub of: (u64, usize),
    pub place: Place,
    pub summary: Summary,
    pub materials: Vec<String>,
    pub previews: Vec<Preview>,
}

impl Details {
    pub fn new(context: &Context, stage: &Stage, index: usize) -> Self {
        let (snapshot, layout) = (&stage.snapshot, &stage.snapshot.layout);
        let styles = || snapshot.model_of(index).into_iter().flat_map(|model| &model.styles);
        let material = |style: &crate::scene::model::Style| {
            let shader = style.shader().map_or("built-in material".to_owned(), |shader| {
                crate::assets::opening::file_name(&shader.fragment.files[0].path)
            });
            if style.material.name.is_empty() { shader } else { format!("{} ({shader})", style.material.name) }
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let textures =
            styles().flat_map(|style| style.all_textures()).filter(|texture| seen.insert(Arc::as_ptr(&texture.image)));
        let preview = |texture: &crate::scene::model::Texture| Preview {
            name: texture.name.clone(),
            description: texture.image.describe(),
            picture: context.load_texture("preview", thumbnail(&texture.image), Default::default()),
        };
        let (file, address) = layout.source(index);
        Self {
            of: (stage.serial, index),
            place: file.place(&address),
            summary: snapshot.summarise(layout.subtree(index)),
            materials: styles().take(MOST_LISTED).map(material).collect(),
            previews: textures.take(MOST_LISTED).map(preview).collect(),
        }
    }
}

fn thumbnail(image: &Image) -> ColorImage {
    let level = image
        .levels
        .iter()
        .find(|level| level.width.max(level.height) <= 128)
        .unwrap_or(&image.levels[image.levels.len() - 1]);
    let rows = (0..level.height).rev().flat_map(|row| row * level.width..(row + 1) * level.width);
    let colour = |index| {
        let [red, green, blue, _] = (level.texel(index, Encoding::Data) * 255.0).to_array().map(|value| value as u8);
        Color32::from_rgb(red, green, blue)
    };
    ColorImage::new([level.width, level.height], rows.map(colour).collect())
}
