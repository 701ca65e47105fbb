//! The images of a material.

use super::Parameter;
use crate::image::Encoding;

/// What an image is to a material. In the order of `MAPS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    BaseColour,
    Specular,
    Normal,
    Roughness,
    Metallic,
    Occlusion,
    Emissive,
    /// A height map. Exporters also put normal maps here, which is told from the image.
    Bump,
    Opacity,
    SpecularStrength,
    SpecularColour,
    Glossiness,
    Transmission,
    Thickness,
    DiffuseTransmission,
    DiffuseTransmissionColour,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    SheenColour,
    SheenRoughness,
    Iridescence,
    IridescenceThickness,
    Anisotropy,
}

/// What a map has to do with a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Factor {
    /// By these channels.
    Multiplies(Parameter, &'static str),
    IsGovernedBy(Parameter),
    /// Only users' shaders read it.
    Unused,
}

pub struct MapRow {
    pub role: Role,
    /// As the manual gives it for `t`.
    pub name: &'static str,
    /// The built-in material's. With `HOTSET_` before it, it is also the macro that switches the map on.
    pub sampler: &'static str,
    /// A sampler of the user's with one of these in its name takes the map. An earlier row wins.
    pub words: &'static [&'static str],
    pub encoding: Encoding,
    pub factor: Factor,
    /// As a JSON pointer into a glTF material.
    pub gltf: Option<&'static str>,
    /// In lower case.
    pub mtl: &'static [&'static str],
}

/// One of an extension's. It goes by its name.
const fn layered(
    role: Role,
    name: &'static str,
    sampler: &'static str,
    encoding: Encoding,
    factor: Factor,
    gltf: &'static str,
) -> MapRow {
    MapRow { role, name, sampler, words: &[], encoding, factor, gltf: Some(gltf), mtl: &[] }
}

/// Where a driver has too few texture units, the last are left out.
#[rustfmt::skip]
pub const MAPS: [MapRow; 24] = [
    MapRow {
        role: Role::BaseColour,
        name: "Diffuse",
        sampler: "DiffuseMap",
        words: &["diffuse", "albedo", "basecolor", "base_color"],
        encoding: Encoding::Srgb,
        factor: Factor::Multiplies(Parameter::BaseColour, "rgba"),
        gltf: Some("/pbrMetallicRoughness/baseColorTexture"),
        mtl: &["map_kd"],
    },
    MapRow {
        role: Role::Specular,
        name: "Specular",
        sampler: "SpecularMap",
        words: &["specular"],
        encoding: Encoding::Data,
        factor: Factor::Unused,
        gltf: None,
        mtl: &["map_ks"],
    },
    MapRow {
        role: Role::Normal,
        name: "NormalMap",
        sampler: "NormalMap",
        words: &["normal"],
        encoding: Encoding::Data,
        factor: Factor::IsGovernedBy(Parameter::NormalScale),
        gltf: Some("/normalTexture"),
        mtl: &["norm", "map_norm", "map_kn"],
    },
    MapRow {
        role: Role::Roughness,
        name: "Roughness",
        sampler: "RoughnessMap",
        words: &["rough"],
        encoding: Encoding::Data,
        factor: Factor::Multiplies(Parameter::Roughness, "g"),
        gltf: Some("/pbrMetallicRoughness/metallicRoughnessTexture"),
        mtl: &["map_pr"],
    },
    MapRow {
        role: Role::Metallic,
        name: "Metallic",
        sampler: "MetallicMap",
        words: &["metal"],
        encoding: Encoding::Data,
        factor: Factor::Multiplies(Parameter::Metallic, "b"),
        gltf: Some("/pbrMetallicRoughness/metallicRoughnessTexture"),
        mtl: &["map_pm"],
    },
    MapRow {
        role: Role::Occlusion,
        name: "Occlusion",
        sampler: "OcclusionMap",
        words: &["occlusion"],
        encoding: Encoding::Data,
        factor: Factor::IsGovernedBy(Parameter::OcclusionStrength),
        gltf: Some("/occlusionTexture"),
        mtl: &[],
    },
    MapRow {
        role: Role::Emissive,
        name: "Emissive",
        sampler: "EmissiveMap",
        words: &["emissive", "emission"],
        encoding: Encoding::Srgb,
        factor: Factor::Multiplies(Parameter::Emissive, "rgb"),
        gltf: Some("/emissiveTexture"),
        mtl: &["map_ke"],
    },
    MapRow {
        role: Role::Bump,
        name: "Bump",
        sampler: "BumpMap",
        words: &["bump"],
        encoding: Encoding::Data,
        factor: Factor::IsGovernedBy(Parameter::NormalScale),
        gltf: None,
        mtl: &["bump", "map_bump"],
    },
    MapRow {
        role: Role::Opacity,
        name: "Opacity",
        sampler: "OpacityMap",
        words: &["opacity"],
        encoding: Encoding::Data,
        factor: Factor::IsGovernedBy(Parameter::AlphaCutoff),
        gltf: None,
        mtl: &["map_d"],
    },
    layered(Role::SpecularStrength, "Specular", "SpecularStrengthMap", Encoding::Data,
        Factor::Multiplies(Parameter::Specular, "a"),
        khr!("specular/specularTexture")),
    layered(Role::SpecularColour, "SpecularColor", "SpecularColorMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::SpecularColour, "rgb"),
        khr!("specular/specularColorTexture")),
    layered(Role::Glossiness, "Glossiness", "GlossinessMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::Glossiness, "a"),
        khr!("pbrSpecularGlossiness/specularGlossinessTexture")),
    layered(Role::Transmission, "Transmission", "TransmissionMap", Encoding::Data,
        Factor::Multiplies(Parameter::Transmission, "r"),
        khr!("transmission/transmissionTexture")),
    layered(Role::Thickness, "Thickness", "ThicknessMap", Encoding::Data,
        Factor::Multiplies(Parameter::Thickness, "g"),
        khr!("volume/thicknessTexture")),
    layered(Role::DiffuseTransmission, "DiffuseTransmission", "DiffuseTransmissionMap", Encoding::Data,
        Factor::Multiplies(Parameter::DiffuseTransmission, "a"),
        khr!("diffuse_transmission/diffuseTransmissionTexture")),
    layered(Role::DiffuseTransmissionColour, "DiffuseTransmissionColor", "DiffuseTransmissionColorMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::DiffuseTransmissionColour, "rgb"),
        khr!("diffuse_transmission/diffuseTransmissionColorTexture")),
    layered(Role::Clearcoat, "Clearcoat", "ClearcoatMap", Encoding::Data,
        Factor::Multiplies(Parameter::Clearcoat, "r"),
        khr!("clearcoat/clearcoatTexture")),
    layered(Role::ClearcoatRoughness, "ClearcoatRoughness", "ClearcoatRoughnessMap", Encoding::Data,
        Factor::Multiplies(Parameter::ClearcoatRoughness, "g"),
        khr!("clearcoat/clearcoatRoughnessTexture")),
    layered(Role::ClearcoatNormal, "ClearcoatNormal", "ClearcoatNormalMap", Encoding::Data,
        Factor::IsGovernedBy(Parameter::ClearcoatNormalScale),
        khr!("clearcoat/clearcoatNormalTexture")),
    layered(Role::SheenColour, "SheenColor", "SheenColorMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::SheenColour, "rgb"),
        khr!("sheen/sheenColorTexture")),
    layered(Role::SheenRoughness, "SheenRoughness", "SheenRoughnessMap", Encoding::Data,
        Factor::Multiplies(Parameter::SheenRoughness, "a"),
        khr!("sheen/sheenRoughnessTexture")),
    layered(Role::Iridescence, "Iridescence", "IridescenceMap", Encoding::Data,
        Factor::Multiplies(Parameter::Iridescence, "r"),
        khr!("iridescence/iridescenceTexture")),
    layered(Role::IridescenceThickness, "IridescenceThickness", "IridescenceThicknessMap", Encoding::Data,
        Factor::IsGovernedBy(Parameter::IridescenceThickness),
        khr!("iridescence/iridescenceThicknessTexture")),
    layered(Role::Anisotropy, "Anisotropy", "AnisotropyMap", Encoding::Data,
        Factor::Multiplies(Parameter::Anisotropy, "b"),
        khr!("anisotropy/anisotropyTexture")),
];

/// The maps that the built-in material reads.
pub fn built_in_maps() -> impl Iterator<Item = &'static MapRow> {
    MAPS.iter().filter(|row| row.factor != Factor::Unused)
}

impl MapRow {
    pub fn parameter(&self) -> Option<Parameter> {
        match self.factor {
            Factor::Multiplies(parameter, _) | Factor::IsGovernedBy(parameter) => Some(parameter),
            Factor::Unused => None,
        }
    }

    /// A grey image without alpha can stand in for that.
    pub fn is_in_alpha(&self) -> bool {
        self.role == Role::Opacity || matches!(self.factor, Factor::Multiplies(_, "a"))
    }
}

impl Role {
    pub fn row(self) -> &'static MapRow {
        &MAPS[self as usize]
    }

    /// The roles that the words in a name of the user's suggest, likeliest first.
    pub fn suggested_by(name: &str) -> Vec<Self> {
        let name = name.to_ascii_lowercase();
        let joined = name.replace('_', "");
        let is_named = |row: &&MapRow| row.words.is_empty() && joined.contains(&row.name.to_ascii_lowercase());
        let mut named = Vec::from_iter(MAPS.iter().filter(is_named));
        named.sort_by_key(|row| std::cmp::Reverse(row.name.len()));
        let by_word = MAPS.iter().find(|row| row.words.iter().any(|word| name.contains(word)));
        named.into_iter().chain(by_word).map(|row| row.role).collect()
    }

    pub fn of_sampler(sampler: &str) -> Option<Self> {
        MAPS.iter().find(|row| row.sampler == sampler).map(|row| row.role)
    }
}
