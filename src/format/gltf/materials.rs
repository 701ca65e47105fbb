//! glTF materials, with their textures and samplers.

use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{self, MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::accessors::Data;
use super::{Document, decode_data_uri, extension, get, valid};
use crate::format::diagnostic::Report;
use crate::format::image::{self, Encoding, Filter, Sampling, Wrap};
use crate::format::mesh::material::{Alpha, ImageSource, Map, Material, Role};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EmissiveStrength {
    emissive_strength: Option<f32>,
}

#[derive(Deserialize)]
struct Webp {
    source: Index<json::Image>,
}

/// A material's use of a texture.
struct Use<'a> {
    role: Role,
    texture: Index<json::Texture>,
    uv_set: u32,
    extensions: Option<&'a serde_json::Map<String, Value>>,
}

type Images = FxHashMap<(usize, Encoding), ImageSource>;

/// The file's materials, and after them the default one.
pub fn read(document: &Document, data: &Data, report: &mut Report) -> Result<Vec<Material>, String> {
    let images = images(document, data, report)?;
    let default = json::Material::default();
    data.root.materials.iter().chain([&default]).map(|material| convert(material, data.root, &images, report)).collect()
}

fn uses(material: &json::Material) -> Vec<Use<'_>> {
    macro_rules! use_of {
        ($role:expr, $info:expr) => {
            $info.as_ref().map(|info| Use {
                role: $role,
                texture: info.index,
                uv_set: info.tex_coord,
                extensions: info.extensions.as_ref().map(|extensions| &extensions.others),
            })
        };
    }
    let pbr = &material.pbr_metallic_roughness;
    let all = [
        use_of!(Role::BaseColour, pbr.base_color_texture),
        use_of!(Role::Roughness, pbr.metallic_roughness_texture),
        use_of!(Role::Metallic, pbr.metallic_roughness_texture),
        use_of!(Role::Normal, material.normal_texture),
        use_of!(Role::Occlusion, material.occlusion_texture),
        use_of!(Role::Emissive, material.emissive_texture),
    ];
    all.into_iter().flatten().collect()
}

fn image_key(root: &json::Root, used: &Use) -> Result<Option<(usize, Encoding)>, String> {
    let texture = get(root, used.texture, "texture")?;
    let webp = extension::<Webp>(texture.extensions.as_ref().map(|extensions| &extensions.others), "EXT_texture_webp")?;
    let source = webp.map_or(texture.source, |webp| webp.source).value();
    // The crate's mark for a texture whose only image is in an extension.
    Ok((source != u32::MAX as usize).then_some((source, used.role.encoding())))
}

/// Each image that a material uses: decoded if it is inside the file, and named if it is not.
fn images(document: &Document, data: &Data, report: &Report) -> Result<Images, String> {
    use rayon::prelude::*;
    let mut keys = rustc_hash::FxHashSet::default();
    for used in data.root.materials.iter().flat_map(uses) {
        keys.extend(image_key(data.root, &used)?);
    }
    let source = |(index, encoding): (usize, Encoding)| {
        let decode =
            |bytes: &[u8]| image::decode(bytes, None, encoding).map_err(|message| format!("image {index}: {message}"));
        let image = get(data.root, Index::<json::Image>::new(index as u32), "image")?;
        let source = match (&image.uri, image.buffer_view) {
            (Some(uri), _) if uri.starts_with("data:") => {
                ImageSource::Embedded(Arc::new(decode(&decode_data_uri(uri)?)?))
            }
            (Some(uri), _) => ImageSource::File(document.reference(uri, report)),
            (None, Some(view)) => ImageSource::Embedded(Arc::new(decode(data.view(view.value())?)?)),
            (None, None) => return Err(format!("image {index} has neither a URI nor a buffer view")),
        };
        Ok(((index, encoding), source))
    };
    keys.into_iter().collect::<Vec<_>>().into_par_iter().map(source).collect()
}

fn convert(
    material: &json::Material,
    root: &json::Root,
    images: &Images,
    report: &mut Report,
) -> Result<Material, String> {
    let others = material.extensions.as_ref().map(|extensions| &extensions.others);
    let strength = extension::<EmissiveStrength>(others, "KHR_materials_emissive_strength")?;
    let pbr = &material.pbr_metallic_roughness;
    let mut maps = Vec::new();
    for used in uses(material) {
        let Some(key) = image_key(root, &used)? else { continue };
        let transform = extension::<TextureTransform>(used.extensions, "KHR_texture_transform")?.unwrap_or_default();
        let uv_set = transform.tex_coord.unwrap_or(used.uv_set) as usize;
        if uv_set > 1 {
            report.warn(format!("only two UV sets are supported, so a texture that uses set {uv_set} is left out"));
            continue;
        }
        let sampler =
            get(root, used.texture, "texture")?.sampler.map(|index| get(root, index, "sampler")).transpose()?;
        let sampling = sampler.map_or(Ok(Sampling::default()), sampling)?;
        maps.push(Map {
            role: used.role,
            image: images[&key].clone(),
            sampling,
            uv_set,
            transform: transform.matrix(),
        });
    }
    Ok(Material {
        name: material.name.clone().unwrap_or_default(),
        base_colour: pbr.base_color_factor.0.into(),
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        emissive: Vec3::from(material.emissive_factor.0) * strength.and_then(|s| s.emissive_strength).unwrap_or(1.0),
        normal_scale: material.normal_texture.as_ref().map_or(1.0, |texture| texture.scale),
        occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |texture| texture.strength.0),
        alpha: match valid(&material.alpha_mode, "an alpha mode")? {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask(material.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)),
            AlphaMode::Blend => Alpha::Blend,
        },
        double_sided: material.double_sided,
        unlit: extension::<Value>(others, "KHR_materials_unlit")?.is_some(),
        maps,
        colourless: false,
    })
}

impl TextureTransform {
    /// The extension works with v downwards, and our UVs have it upwards.
    fn matrix(&self) -> Mat3 {
        let flip = Mat3::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        let scale = self.scale.map_or(Vec2::ONE, Vec2::from);
        flip * Mat3::from_scale_angle_translation(scale, -self.rotation, self.offset.into()) * flip
    }
}

fn sampling(sampler: &texture::Sampler) -> Result<Sampling, String> {
    use Filter::{Linear, Nearest};
    let wrap = |mode| {
        valid(mode, "a wrapping mode").map(|mode| match mode {
            WrappingMode::Repeat => Wrap::Repeat,
            WrappingMode::ClampToEdge => Wrap::Clamp,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
        })
    };
    let (minify, mipmap) = match sampler.min_filter.as_ref().and_then(|filter| valid(filter, "").ok()) {
        Some(MinFilter::Nearest) => (Nearest, None),
        Some(MinFilter::Linear) => (Linear, None),
        Some(MinFilter::NearestMipmapNearest) => (Nearest, Some(Nearest)),
        Some(MinFilter::LinearMipmapNearest) => (Linear, Some(Nearest)),
        Some(MinFilter::NearestMipmapLinear) => (Nearest, Some(Linear)),
        Some(MinFilter::LinearMipmapLinear) | None => (Linear, Some(Linear)),
    };
    let sharp = sampler.mag_filter == Some(json::validation::Checked::Valid(MagFilter::Nearest));
    Ok(Sampling {
        wrap: [wrap(&sampler.wrap_s)?, wrap(&sampler.wrap_t)?],
        magnify: if sharp { Nearest } else { Linear },
        minify,
        mipmap,
    })
}
