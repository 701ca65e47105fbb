//! The table of a material's texture maps.

use super::Parameter;
use crate::image::Encoding;

/// What a material uses an image for. The variants are in the order of `MAPS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    BaseColour,
    Specular,
    Normal,
    Roughness,
    Metallic,
    Occlusion,
    Emissive,
    /// A height map. Exporters also put normal maps here, which the loader tells by their colour.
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

/// How a map combines with a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Factor {
    /// The parameter is multiplied by the channels of this GLSL swizzle.
    Multiplies(Parameter, &'static str),
    /// The shader has its own code for the map, which the parameter controls.
    IsGovernedBy(Parameter),
    /// The built-in material ignores the map, and only users' shaders read it.
    Unused,
}

pub struct MapRow {
    pub role: Role,
    /// The map's name in the manual, and in a model file's `t` statement.
    pub name: &'static str,
    /// The sampler's name in the built-in material. With `HOTSET_` before it, it is the macro that enables the map.
    pub sampler: &'static str,
    /// A user's sampler gets this map if its name contains one of these words. An earlier row wins.
    pub words: &'static [&'static str],
    pub encoding: Encoding,
    pub factor: Factor,
    /// The JSON pointer to the texture in a glTF material.
    pub gltf: Option<&'static str>,
    /// The MTL statements that set this map, in lower case.
    pub mtl: &'static [&'static str],
}

/// Makes the row of a map from a glTF extension. It has no `words`, so users' samplers match it by its `name`.
const fn extension_map(
    role: Role,
    name: &'static str,
    sampler: &'static str,
    encoding: Encoding,
    factor: Factor,
    gltf: &'static str,
) -> MapRow {
    MapRow { role, name, sampler, words: &[], encoding, factor, gltf: Some(gltf), mtl: &[] }
}

/// The maps in order of importance. If a driver has too few texture units, the last are left out.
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
    extension_map(Role::SpecularStrength, "Specular", "SpecularStrengthMap", Encoding::Data,
        Factor::Multiplies(Parameter::Specular, "a"),
        khr!("specular/specularTexture")),
    extension_map(Role::SpecularColour, "SpecularColor", "SpecularColorMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::SpecularColour, "rgb"),
        khr!("specular/specularColorTexture")),
    extension_map(Role::Glossiness, "Glossiness", "GlossinessMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::Glossiness, "a"),
        khr!("pbrSpecularGlossiness/specularGlossinessTexture")),
    extension_map(Role::Transmission, "Transmission", "TransmissionMap", Encoding::Data,
        Factor::Multiplies(Parameter::Transmission, "r"),
        khr!("transmission/transmissionTexture")),
    extension_map(Role::Thickness, "Thickness", "ThicknessMap", Encoding::Data,
        Factor::Multiplies(Parameter::Thickness, "g"),
        khr!("volume/thicknessTexture")),
    extension_map(Role::DiffuseTransmission, "DiffuseTransmission", "DiffuseTransmissionMap", Encoding::Data,
        Factor::Multiplies(Parameter::DiffuseTransmission, "a"),
        khr!("diffuse_transmission/diffuseTransmissionTexture")),
    extension_map(Role::DiffuseTransmissionColour, "DiffuseTransmissionColor", "DiffuseTransmissionColorMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::DiffuseTransmissionColour, "rgb"),
        khr!("diffuse_transmission/diffuseTransmissionColorTexture")),
    extension_map(Role::Clearcoat, "Clearcoat", "ClearcoatMap", Encoding::Data,
        Factor::Multiplies(Parameter::Clearcoat, "r"),
        khr!("clearcoat/clearcoatTexture")),
    extension_map(Role::ClearcoatRoughness, "ClearcoatRoughness", "ClearcoatRoughnessMap", Encoding::Data,
        Factor::Multiplies(Parameter::ClearcoatRoughness, "g"),
        khr!("clearcoat/clearcoatRoughnessTexture")),
    extension_map(Role::ClearcoatNormal, "ClearcoatNormal", "ClearcoatNormalMap", Encoding::Data,
        Factor::IsGovernedBy(Parameter::ClearcoatNormalScale),
        khr!("clearcoat/clearcoatNormalTexture")),
    extension_map(Role::SheenColour, "SheenColor", "SheenColorMap", Encoding::Srgb,
        Factor::Multiplies(Parameter::SheenColour, "rgb"),
        khr!("sheen/sheenColorTexture")),
    extension_map(Role::SheenRoughness, "SheenRoughness", "SheenRoughnessMap", Encoding::Data,
        Factor::Multiplies(Parameter::SheenRoughness, "a"),
        khr!("sheen/sheenRoughnessTexture")),
    extension_map(Role::Iridescence, "Iridescence", "IridescenceMap", Encoding::Data,
        Factor::Multiplies(Parameter::Iridescence, "r"),
        khr!("iridescence/iridescenceTexture")),
    extension_map(Role::IridescenceThickness, "IridescenceThickness", "IridescenceThicknessMap", Encoding::Data,
        Factor::IsGovernedBy(Parameter::IridescenceThickness),
        khr!("iridescence/iridescenceThicknessTexture")),
    extension_map(Role::Anisotropy, "Anisotropy", "AnisotropyMap", Encoding::Data,
        Factor::Multiplies(Parameter::Anisotropy, "b"),
        khr!("anisotropy/anisotropyTexture")),
];

/// Returns the maps that the built-in material reads.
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

    /// Whether the map's value is in the alpha channel. A grey image without alpha can stand in for that.
    pub fn is_in_alpha(&self) -> bool {
        self.role == Role::Opacity || matches!(self.factor, Factor::Multiplies(_, "a"))
    }
}

impl Role {
    pub fn row(self) -> &'static MapRow {
        &MAPS[self as usize]
    }

    /// Returns the roles that the name of a user's sampler suggests, likeliest first.
    pub fn suggested_by(sampler: &str) -> Vec<Self> {
        let name = sampler.to_ascii_lowercase();
        let without_underscores = name.replace('_', "");
        let matches_name = |row: &&MapRow| without_underscores.contains(&row.name.to_ascii_lowercase());
        let mut rows: Vec<&MapRow> = MAPS.iter().filter(|row| row.words.is_empty()).filter(matches_name).collect();
        // The longest name is the most specific: `ClearcoatRoughness` comes before `Clearcoat`.
        rows.sort_by_key(|row| std::cmp::Reverse(row.name.len()));
        if let Some(row) = MAPS.iter().find(|row| row.words.iter().any(|word| name.contains(word))) {
            rows.push(row);
        }
        rows.into_iter().map(|row| row.role).collect()
    }

    pub fn of_sampler(sampler: &str) -> Option<Self> {
        MAPS.iter().find(|row| row.sampler == sampler).map(|row| row.role)
    }
}
