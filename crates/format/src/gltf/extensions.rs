//! The glTF extensions and `extras` that the `gltf` crate has no types for, shared by the reader and the exporter.
//!
//! Material extensions are not here. The tables in `mesh/parameters/` say where each of their values is.

use gltf::json::{self, Index};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The members of a JSON object.
pub type Members = serde_json::Map<String, Value>;

/// The object that an extension puts under its name in `extensions`.
pub trait Extension {
    const NAME: &'static str;
}

/// A glTF object that can have extensions.
pub trait Extensible {
    fn extension_members(&self) -> Option<&Members>;

    fn extension_members_mut(&mut self) -> &mut Members;

    /// Returns `None` if the object does not have the extension, and an error if that is malformed.
    fn extension<E: Extension + DeserializeOwned>(&self) -> Result<Option<E>, String> {
        let Some(value) = self.extension_members().and_then(|members| members.get(E::NAME)) else { return Ok(None) };
        E::deserialize(value).map(Some).map_err(|error| format!("{} is malformed: {error}", E::NAME))
    }

    fn set_extension<E: Extension + Serialize>(&mut self, extension: E) {
        self.extension_members_mut().insert(E::NAME.to_owned(), to_json(extension));
    }
}

macro_rules! impl_extensible {
    ($($object:ty),*) => {$(
        impl Extensible for $object {
            fn extension_members(&self) -> Option<&Members> {
                Some(&self.extensions.as_ref()?.others)
            }

            fn extension_members_mut(&mut self) -> &mut Members {
                &mut self.extensions.get_or_insert_default().others
            }
        }
    )*};
}

impl_extensible!(
    json::Root,
    json::Node,
    json::Material,
    json::Texture,
    json::buffer::View,
    json::mesh::Primitive,
    json::texture::Info
);

/// Converts one of glTF's objects, or a part of one, to JSON.
pub fn to_json(object: impl Serialize) -> Value {
    serde_json::to_value(object).expect("glTF's objects have only strings as keys")
}

/// The file's list of lights.
#[derive(Default, Serialize, Deserialize)]
pub struct Lights {
    pub lights: Vec<Light>,
}

impl Extension for Lights {
    const NAME: &'static str = "KHR_lights_punctual";
}

/// The light that a node carries.
#[derive(Serialize, Deserialize)]
pub struct NodeLight {
    pub light: Index<Light>,
}

impl Extension for NodeLight {
    const NAME: &'static str = Lights::NAME;
}

#[derive(Serialize, Deserialize)]
pub struct Light {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: LightKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<[f32; 3]>,
    /// The intensity is in lux for a directional light, and in candela for the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intensity: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spot: Option<Cone>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LightKind {
    Directional,
    Spot,
    /// A light of an unknown kind is read as a point light.
    #[serde(other)]
    Point,
}

/// The half angles, in radians, between which a spot light fades.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cone {
    pub inner_cone_angle: f32,
    pub outer_cone_angle: f32,
}

impl Default for Cone {
    fn default() -> Self {
        Self { inner_cone_angle: 0.0, outer_cone_angle: std::f32::consts::FRAC_PI_4 }
    }
}

/// The file's list of material variants.
#[derive(Default, Serialize, Deserialize)]
pub struct Variants {
    #[serde(default)]
    pub variants: Vec<Variant>,
}

impl Extension for Variants {
    const NAME: &'static str = "KHR_materials_variants";
}

#[derive(Serialize, Deserialize)]
pub struct Variant {
    #[serde(default)]
    pub name: String,
}

/// The materials that a primitive has in the file's variants.
#[derive(Default, Serialize, Deserialize)]
pub struct VariantMappings {
    #[serde(default)]
    pub mappings: Vec<VariantMapping>,
}

impl Extension for VariantMappings {
    const NAME: &'static str = Variants::NAME;
}

#[derive(Serialize, Deserialize)]
pub struct VariantMapping {
    pub material: Index<json::Material>,
    pub variants: Vec<Index<Variant>>,
}

#[derive(Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TextureTransform {
    pub offset: [f32; 2],
    pub rotation: f32,
    pub scale: [f32; 2],
    /// A UV set that replaces the one that the material names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tex_coord: Option<u32>,
}

impl Default for TextureTransform {
    fn default() -> Self {
        Self { offset: [0.0; 2], rotation: 0.0, scale: [1.0; 2], tex_coord: None }
    }
}

impl Extension for TextureTransform {
    const NAME: &'static str = "KHR_texture_transform";
}

/// A texture's image in the WebP format.
#[derive(Serialize, Deserialize)]
pub struct WebpImage {
    pub source: Index<json::Image>,
}

impl Extension for WebpImage {
    const NAME: &'static str = "EXT_texture_webp";
}

/// A texture's image in a KTX2 file with Basis Universal compression.
#[derive(Serialize, Deserialize)]
pub struct BasisuImage {
    pub source: Index<json::Image>,
}

impl Extension for BasisuImage {
    const NAME: &'static str = "KHR_texture_basisu";
}

/// A texture's image in the DDS format.
#[derive(Deserialize)]
pub(super) struct DdsImage {
    pub source: Index<json::Image>,
}

impl Extension for DdsImage {
    const NAME: &'static str = "MSFT_texture_dds";
}

/// The `source` that the `gltf` crate gives a texture whose only image is in an extension.
pub fn no_image() -> Index<json::Image> {
    Index::new(u32::MAX)
}

/// The target of an animation channel, as a JSON pointer into the file.
#[derive(Serialize)]
pub struct AnimationPointer {
    pub pointer: String,
}

impl Extension for AnimationPointer {
    const NAME: &'static str = "KHR_animation_pointer";
}

/// The `extras` of a mesh. The specification suggests this place for the names of morph targets.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MeshExtras {
    pub target_names: Vec<String>,
}

/// The `extras` of a scene that hotset exported. Other programs ignore them.
#[derive(Serialize, Deserialize)]
pub struct SceneExtras {
    pub hotset: ExportedScene,
}

/// What hotset needs to show an exported file as it showed the scene.
#[derive(Serialize, Deserialize)]
pub struct ExportedScene {
    /// The scene's camera, background, sun and so on, as the text of a scene file.
    pub scene: String,
    /// The least and the greatest corner of the box that the camera and the shadows were fitted to.
    pub bounds: [[f32; 3]; 2],
}
