//! The metallic-roughness material that every format's materials are mapped onto.

use std::sync::Arc;

use glam::{Mat3, Vec3, Vec4};

use crate::format::diagnostic::Reference;
use crate::format::image::{Encoding, Image, Sampling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    BaseColour,
    Normal,
    /// A height map. Exporters also put normal maps here, which is told from the image.
    Bump,
    Roughness,
    Metallic,
    Occlusion,
    Emissive,
    Specular,
    Opacity,
}

impl Role {
    /// The role that a word in a sampler's name suggests.
    pub fn from_name(name: &str) -> Option<Self> {
        const WORDS: [(&str, Role); 13] = [
            ("diffuse", Role::BaseColour),
            ("albedo", Role::BaseColour),
            ("basecolor", Role::BaseColour),
            ("specular", Role::Specular),
            ("normal", Role::Normal),
            ("rough", Role::Roughness),
            ("metal", Role::Metallic),
            ("occlusion", Role::Occlusion),
            ("emissive", Role::Emissive),
            ("emission", Role::Emissive),
            ("bump", Role::Bump),
            ("opacity", Role::Opacity),
            ("base_color", Role::BaseColour),
        ];
        let name = name.to_ascii_lowercase();
        WORDS.iter().find(|(word, _)| name.contains(word)).map(|&(_, role)| role)
    }

    /// The built-in material's sampler for it.
    pub fn sampler(self) -> &'static str {
        match self {
            Self::BaseColour => "DiffuseMap",
            Self::Normal => "NormalMap",
            Self::Bump => "BumpMap",
            Self::Roughness => "RoughnessMap",
            Self::Metallic => "MetallicMap",
            Self::Occlusion => "OcclusionMap",
            Self::Emissive => "EmissiveMap",
            Self::Specular => "SpecularMap",
            Self::Opacity => "OpacityMap",
        }
    }

    pub fn encoding(self) -> Encoding {
        if matches!(self, Self::BaseColour | Self::Emissive) { Encoding::Srgb } else { Encoding::Data }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ImageSource {
    File(Reference),
    Embedded(Arc<Image>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub role: Role,
    pub image: ImageSource,
    pub sampling: Sampling,
    pub uv_set: usize,
    pub transform: Mat3,
}

impl Map {
    pub fn new(role: Role, image: ImageSource) -> Self {
        Self { role, image, sampling: Sampling::default(), uv_set: 0, transform: Mat3::IDENTITY }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Opaque,
    Mask(f32),
    Blend,
}

/// Colours are linear.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub base_colour: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
    pub maps: Vec<Map>,
    /// Nothing said what colour it is, so a texture or vertex colours replace `base_colour` and are not dimmed by it.
    pub colourless: bool,
}

impl Material {
    /// For meshes that name no material.
    pub fn plain() -> Self {
        Self {
            name: String::new(),
            base_colour: Vec4::new(0.5, 0.5, 0.5, 1.0),
            metallic: 0.0,
            roughness: 0.55,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha: Alpha::Opaque,
            double_sided: true,
            unlit: false,
            maps: Vec::new(),
            colourless: true,
        }
    }

    pub fn map(&self, role: Role) -> Option<&Map> {
        self.maps.iter().find(|map| map.role == role)
    }
}
