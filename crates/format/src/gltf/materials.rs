//! Converts glTF materials to `PbrMaterial`s.
//!
//! The tables `PARAMETERS` and `MAPS` give a JSON pointer for each value and texture, so materials are read as JSON.

use gltf::json::material::AlphaMode;
use gltf::json::{self, Root};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::UriLocations;
use super::accessors::BufferData;
use super::extensions::to_json;
use super::lookup::valid;
use super::pointers::{self, METALLIC_ROUGHNESS, SPECULAR_GLOSSINESS, SPECULAR_GLOSSINESS_EQUIVALENTS, UNLIT};
use super::textures::{Images, TextureUse};
use crate::diagnostic::Report;
use crate::mesh::material::{Alpha, PbrMaterial};
use crate::mesh::parameters::{MAPS, PARAMETERS, Parameter, Role};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a list of numbers")]
enum Factor {
    Scalar(f32),
    Vector(Vec<f32>),
}

/// A material whose images have not been loaded yet.
struct PendingMaterial {
    material: PbrMaterial,
    textures: Vec<TextureUse>,
}

/// Returns the file's materials, and after them glTF's default material.
pub fn read_all(data: &BufferData, uris: &UriLocations, report: &mut Report) -> Result<Vec<PbrMaterial>, String> {
    let root = data.root;
    let mut pending = Vec::new();
    for (index, source) in root.materials.iter().enumerate() {
        let mut read = read_material(source, root)?;
        // A scene can pick one of several materials only by its name.
        if read.material.name.is_empty() && root.materials.len() > 1 {
            read.material.name = format!("material {index}");
        }
        pending.push(read);
    }
    pending.push(read_material(&json::Material::default(), root)?);

    let images = Images::load(pending.iter().flat_map(|pending| &pending.textures), data, uris, report)?;
    let mut materials = Vec::new();
    for PendingMaterial { mut material, textures } in pending {
        for texture in textures {
            if let Some(map) = texture.into_map(root, &images, report)? {
                material.maps.push(map);
            }
        }
        materials.push(material);
    }
    Ok(materials)
}

fn read_material(source: &json::Material, root: &Root) -> Result<PendingMaterial, String> {
    let alpha = match valid(&source.alpha_mode, "a material's `alphaMode`")? {
        AlphaMode::Opaque => Alpha::Opaque,
        AlphaMode::Mask => Alpha::Mask,
        AlphaMode::Blend => Alpha::Blend,
    };
    // Coming from the crate's type, the JSON has glTF's defaults filled in. Some of those differ from ours.
    let mut json = to_json(source);
    restate_specular_glossiness(&mut json);

    let mut material = PbrMaterial {
        name: source.name.clone().unwrap_or_default(),
        alpha,
        double_sided: source.double_sided,
        unlit: json.pointer(UNLIT).is_some(),
        colourless: false,
        ..PbrMaterial::plain()
    };
    for row in &PARAMETERS {
        match value_at(&json, row.gltf)? {
            Some(Factor::Scalar(number)) => material[row.parameter].x = row.parameter.convert(number),
            Some(Factor::Vector(numbers)) => {
                for (component, number) in material[row.parameter].as_mut().iter_mut().zip(numbers) {
                    *component = number;
                }
            }
            None => {}
        }
    }
    let mut textures = Vec::new();
    for row in &MAPS {
        if let Some(pointer) = row.gltf
            && let Some(info) = value_at(&json, pointer)?
            && let Some(texture) = TextureUse::new(row.role, info, root)?
        {
            textures.push(texture);
        }
    }
    Ok(PendingMaterial { material, textures })
}

fn value_at<T: DeserializeOwned>(material: &Value, pointer: &str) -> Result<Option<T>, String> {
    let Some(value) = material.pointer(pointer).filter(|value| !value.is_null()) else { return Ok(None) };
    T::deserialize(value).map(Some).map_err(|error| format!("a material's {pointer} is malformed: {error}"))
}

/// Rewrites a material of the older specular-glossiness model in the terms that our tables point to.
///
/// It becomes a dielectric with an index of refraction of 0, which reflects exactly its specular colour head on. So
/// nothing is lost.
fn restate_specular_glossiness(json: &mut Value) {
    let Some(old) = json.pointer(SPECULAR_GLOSSINESS).filter(|old| old.is_object()).cloned() else { return };
    // What the file has in these places is only a fallback for programs that lack the extension.
    for replaced in [METALLIC_ROUGHNESS, "/extensions/KHR_materials_ior", "/extensions/KHR_materials_specular"] {
        pointers::set(json, replaced, Value::Null);
    }
    pointers::set(json, Parameter::BaseColour.row().gltf, [1.0; 4]);
    pointers::set(json, Parameter::Metallic.row().gltf, 0.0);
    pointers::set(json, Parameter::Roughness.row().gltf, 1.0);
    pointers::set(json, Parameter::Ior.row().gltf, 0.0);
    if old.get("glossinessFactor").is_none() {
        pointers::set(json, Parameter::Glossiness.row().gltf, 1.0);
    }
    for (old_pointer, table_pointer) in SPECULAR_GLOSSINESS_EQUIVALENTS {
        if let Some(value) = old.pointer(old_pointer) {
            pointers::set(json, table_pointer, value);
        }
    }
    // This one texture has both the glossiness, which is read where it is, and the specular colour.
    if let Some(pointer) = Role::SpecularColour.row().gltf {
        pointers::set(json, pointer, &old["specularGlossinessTexture"]);
    }
}
