//! Facts about the selection that cost time to work out, and so are kept until it or the scene changes.

use std::sync::Arc;

use egui::{Color32, ColorImage, Context, TextureHandle};

use crate::format::diagnostic::Place;
use crate::format::image::{Encoding, Image};
use crate::render::GpuScene;
use crate::scene::layout::PlacementId;
use crate::scene::model::{Material, TextureBinding};
use crate::scene::summary::Summary;

const MOST_LISTED: usize = 24;
pub const PREVIEW_POINTS: f32 = 40.0;

pub struct Preview {
    pub name: String,
    pub description: String,
    pub picture: TextureHandle,
}

pub struct Details {
    pub placement: PlacementId,
    /// Of the GPU scene that they were taken from.
    pub serial: u64,
    pub place: Place,
    pub summary: Summary,
    pub materials: Vec<String>,
    pub previews: Vec<Preview>,
}

impl Details {
    pub fn new(context: &Context, scene: &GpuScene, index: usize) -> Self {
        let (snapshot, layout) = (&scene.snapshot, &scene.snapshot.layout);
        let materials = || snapshot.model_of(index).into_iter().flat_map(|model| &model.materials);
        let material = |material: &Arc<Material>| {
            let shader = material.shader().map_or("built-in material".to_owned(), |shader| {
                crate::format::text::file_name(&shader.last().files[0].path)
            });
            if material.pbr.name.is_empty() { shader } else { format!("{} ({shader})", material.pbr.name) }
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let textures = materials()
            .flat_map(|material| material.all_textures())
            .filter(|texture| seen.insert(Arc::as_ptr(&texture.image)));
        let preview = |texture: &TextureBinding| Preview {
            name: texture.name.clone(),
            description: texture.image.describe(),
            picture: context.load_texture("preview", thumbnail(&texture.image), Default::default()),
        };
        let (file, address) = layout.source(index);
        Self {
            placement: layout.placements[index].id,
            serial: scene.serial,
            place: file.place(&address),
            summary: snapshot.summarise(layout.subtree(index)),
            materials: materials().take(MOST_LISTED).map(material).collect(),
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
