//! glTF materials, with their textures and samplers.

use std::sync::Arc;

use glam::Vec2;
use gltf::json::material::AlphaMode;
use gltf::json::texture::{self, MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::accessors::Data;
use super::{Document, decode_data_uri, extension, get, valid};
use crate::diagnostic::Report;
use crate::image::{self, Encoding, Filter, Sampling, Wrap};
use crate::mesh::material::{Alpha, ImageSource, Map, PbrMaterial, UvTransform};
use crate::mesh::parameters::{MAPS, PARAMETERS, Role};

pub const SPECULAR_GLOSSINESS: &str = "/extensions/KHR_materials_pbrSpecularGlossiness";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

#[derive(Deserialize)]
struct OtherSource {
    source: Index<json::Image>,
}

/// A material's use of a texture.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureInfo {
    index: Index<json::Texture>,
    #[serde(default)]
    tex_coord: u32,
    extensions: Option<serde_json::Map<String, Value>>,
}

/// One number or a list.
#[derive(Deserialize)]
#[serde(untagged)]
enum Factors {
    One(f32),
    Several(Vec<f32>),
}

type Images = FxHashMap<(usize, Encoding), ImageSource>;

/// The file's materials, and after them the default one.
pub fn read(document: &Document, data: &Data, report: &mut Report) -> Result<Vec<PbrMaterial>, String> {
    let default = json::Material::default();
    let mut materials = Vec::new();
    for material in data.root.materials.iter().chain([&default]) {
        valid(&material.alpha_mode, "an alpha mode")?;
        // As JSON again, with glTF's defaults filled in, for the table of parameters to point into.
        let mut tree = serde_json::to_value(material).map_err(|error| error.to_string())?;
        restate_specular_glossiness(&mut tree);
        materials.push((material, tree));
    }
    let mut used = Vec::new();
    for (_, tree) in &materials {
        used.extend(textures(tree)?);
    }
    let images = images(document, data, &used, report)?;
    let converted = materials.iter().map(|(material, tree)| convert(material, tree, data.root, &images, report));
    let mut converted = converted.collect::<Result<Vec<_>, _>>()?;
    // A scene can address one of several only by its name.
    for (index, material) in converted.iter_mut().enumerate().take(data.root.materials.len()) {
        if material.name.is_empty() && data.root.materials.len() > 1 {
            material.name = format!("material {index}");
        }
    }
    Ok(converted)
}

/// With an index of refraction of 0, the specular colour is what a dielectric reflects head on, so nothing is lost.
fn restate_specular_glossiness(tree: &mut Value) {
    let Some(Value::Object(old)) = tree.pointer_mut(SPECULAR_GLOSSINESS) else { return };
    old.entry("glossinessFactor").or_insert(1.into());
    let old = Value::Object(old.clone());
    tree["pbrMetallicRoughness"] = json!({
        "baseColorFactor": old.get("diffuseFactor").unwrap_or(&json!([1, 1, 1, 1])),
        "baseColorTexture": old["diffuseTexture"],
        "metallicFactor": 0,
        "roughnessFactor": 1,
    });
    tree["extensions"]["KHR_materials_ior"] = json!({"ior": 0});
    tree["extensions"]["KHR_materials_specular"] =
        json!({"specularColorFactor": old["specularFactor"], "specularColorTexture": old["specularGlossinessTexture"]});
}

fn at<T: serde::de::DeserializeOwned>(tree: &Value, pointer: &str) -> Result<Option<T>, String> {
    let read = |value| T::deserialize(value).map_err(|error| format!("a material's {pointer} is malformed: {error}"));
    tree.pointer(pointer).filter(|value| !value.is_null()).map(read).transpose()
}

fn textures(tree: &Value) -> Result<Vec<(Role, TextureInfo)>, String> {
    let mut textures = Vec::new();
    for row in &MAPS {
        if let Some(pointer) = row.gltf {
            textures.extend(at(tree, pointer)?.map(|info| (row.role, info)));
        }
    }
    Ok(textures)
}

fn image_key(root: &json::Root, (role, info): &(Role, TextureInfo)) -> Result<Option<(usize, Encoding)>, String> {
    let texture = get(root, info.index, "texture")?;
    let mut source = texture.source.value();
    for name in ["EXT_texture_webp", "MSFT_texture_dds", "KHR_texture_basisu"] {
        let other = extension::<OtherSource>(texture.extensions.as_ref().map(|extensions| &extensions.others), name)?;
        source = other.map_or(source, |other| other.source.value());
    }
    // The crate's mark for a texture whose only image is in an extension.
    Ok((source != u32::MAX as usize).then_some((source, role.row().encoding)))
}

/// Each image that a material uses: decoded if it is inside the file, and named if it is not.
fn images(document: &Document, data: &Data, used: &[(Role, TextureInfo)], report: &Report) -> Result<Images, String> {
    use rayon::prelude::*;
    let mut keys = rustc_hash::FxHashSet::default();
    for texture in used {
        keys.extend(image_key(data.root, texture)?);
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
    tree: &Value,
    root: &json::Root,
    images: &Images,
    report: &mut Report,
) -> Result<PbrMaterial, String> {
    let others = material.extensions.as_ref().map(|extensions| &extensions.others);
    let mut maps = Vec::new();
    for used in textures(tree)? {
        let Some(key) = image_key(root, &used)? else { continue };
        let (role, info) = used;
        let transform =
            extension::<TextureTransform>(info.extensions.as_ref(), "KHR_texture_transform")?.unwrap_or_default();
        let uv_set = transform.tex_coord.unwrap_or(info.tex_coord) as usize;
        if uv_set > 1 {
            report.warn(format!("only two UV sets are supported, so a texture that uses set {uv_set} is left out"));
            continue;
        }
        let sampler = get(root, info.index, "texture")?.sampler.map(|index| get(root, index, "sampler")).transpose()?;
        let sampling = sampler.map_or(Ok(Sampling::default()), sampling)?;
        let TextureTransform { offset, rotation, scale, .. } = transform;
        let transform = UvTransform { offset: offset.into(), rotation, scale: scale.map_or(Vec2::ONE, Vec2::from) };
        maps.push(Map { sampling, uv_set, transform, ..Map::new(role, images[&key].clone()) });
    }
    let mut converted = PbrMaterial {
        name: material.name.clone().unwrap_or_default(),
        alpha: match valid(&material.alpha_mode, "an alpha mode")? {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask,
            AlphaMode::Blend => Alpha::Blend,
        },
        double_sided: material.double_sided,
        unlit: extension::<Value>(others, "KHR_materials_unlit")?.is_some(),
        maps,
        colourless: false,
        ..PbrMaterial::plain()
    };
    for row in &PARAMETERS {
        match at(tree, row.gltf)? {
            Some(Factors::One(number)) => converted[row.parameter].x = row.parameter.convert(number),
            Some(Factors::Several(numbers)) => {
                for (slot, number) in converted[row.parameter].as_mut().iter_mut().zip(numbers) {
                    *slot = number;
                }
            }
            None => {}
        }
    }
    Ok(converted)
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
