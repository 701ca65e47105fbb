//! The built-in material's parameters and maps. The decoders, the shader's declarations, its variants, the widgets
//! and the manual all take them from here.

use std::fmt::Write;

use crate::format::image::Encoding;

/// In the order of `PARAMETERS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    BaseColour,
    Metallic,
    Roughness,
    Emissive,
    NormalScale,
    OcclusionStrength,
    AlphaCutoff,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParameterType {
    /// With the range of its slider.
    Number(f32, f32),
    /// Of so many numbers. Users write it in sRGB, and files and the shader have it linear.
    Colour(usize),
}

pub struct ParameterRow {
    pub parameter: Parameter,
    /// Of the uniform.
    pub name: &'static str,
    pub value_type: ParameterType,
    /// Where a mesh does not say. Linear, and padded to four numbers.
    pub default: [f32; 4],
    /// As a JSON pointer into a glTF material.
    pub gltf: &'static str,
}

const fn number(parameter: Parameter, name: &'static str, default: f32, high: f32, gltf: &'static str) -> ParameterRow {
    ParameterRow { parameter, name, value_type: ParameterType::Number(0.0, high), default: [default; 4], gltf }
}

pub const PARAMETERS: [ParameterRow; 7] = [
    ParameterRow {
        parameter: Parameter::BaseColour,
        name: "BaseColor",
        value_type: ParameterType::Colour(4),
        default: [0.5, 0.5, 0.5, 1.0],
        gltf: "/pbrMetallicRoughness/baseColorFactor",
    },
    number(Parameter::Metallic, "Metallic", 0.0, 1.0, "/pbrMetallicRoughness/metallicFactor"),
    number(Parameter::Roughness, "Roughness", 0.55, 1.0, "/pbrMetallicRoughness/roughnessFactor"),
    ParameterRow {
        parameter: Parameter::Emissive,
        name: "Emissive",
        value_type: ParameterType::Colour(3),
        default: [0.0; 4],
        gltf: "/emissiveFactor",
    },
    number(Parameter::NormalScale, "NormalScale", 1.0, 2.0, "/normalTexture/scale"),
    number(Parameter::OcclusionStrength, "OcclusionStrength", 1.0, 1.0, "/occlusionTexture/strength"),
    number(Parameter::AlphaCutoff, "AlphaCutoff", 0.5, 1.0, "/alphaCutoff"),
];

impl Parameter {
    pub fn row(self) -> &'static ParameterRow {
        &PARAMETERS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        PARAMETERS.iter().find(|row| row.name == name).map(|row| row.parameter)
    }
}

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
}

/// What a map has to do with a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Factor {
    Multiplies(Parameter),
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

pub const MAPS: [MapRow; 9] = [
    MapRow {
        role: Role::BaseColour,
        name: "Diffuse",
        sampler: "DiffuseMap",
        words: &["diffuse", "albedo", "basecolor", "base_color"],
        encoding: Encoding::Srgb,
        factor: Factor::Multiplies(Parameter::BaseColour),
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
        factor: Factor::Multiplies(Parameter::Roughness),
        gltf: Some("/pbrMetallicRoughness/metallicRoughnessTexture"),
        mtl: &["map_pr"],
    },
    MapRow {
        role: Role::Metallic,
        name: "Metallic",
        sampler: "MetallicMap",
        words: &["metal"],
        encoding: Encoding::Data,
        factor: Factor::Multiplies(Parameter::Metallic),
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
        factor: Factor::Multiplies(Parameter::Emissive),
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
];

/// The maps that the built-in material reads.
pub fn built_in_maps() -> impl Iterator<Item = &'static MapRow> {
    MAPS.iter().filter(|row| row.factor != Factor::Unused)
}

impl Role {
    pub fn row(self) -> &'static MapRow {
        &MAPS[self as usize]
    }

    /// The role that a word in a name of the user's suggests.
    pub fn suggested_by(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        MAPS.iter().find(|row| row.words.iter().any(|word| name.contains(word))).map(|row| row.role)
    }

    pub fn of_sampler(sampler: &str) -> Option<Self> {
        MAPS.iter().find(|row| row.sampler == sampler).map(|row| row.role)
    }
}

/// Follows a sampler's name in that of the matrix which moves its UVs.
pub const TRANSFORM: &str = "Transform";

/// The text of `<hotset/parameters.glsl>`. Its comments shape the widgets, as in any shader.
pub fn glsl() -> String {
    let mut text = String::new();
    for ParameterRow { name, value_type, .. } in PARAMETERS {
        let _ = match value_type {
            ParameterType::Number(low, high) => writeln!(text, "uniform float {name}; // range {low} {high}"),
            ParameterType::Colour(size) => writeln!(text, "uniform vec{size} {name}; // color"),
        };
    }
    for MapRow { sampler, .. } in built_in_maps() {
        let _ = writeln!(text, "uniform sampler2D {sampler};\nuniform mat3 {sampler}{TRANSFORM};");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::image::linear_to_srgb;

    #[test]
    fn each_row_is_where_its_name_leads() {
        assert!(PARAMETERS.iter().enumerate().all(|(index, row)| row.parameter as usize == index));
        for (index, row) in MAPS.iter().enumerate() {
            assert_eq!((row.role as usize, Role::suggested_by(row.name)), (index, Some(row.role)));
        }
    }

    #[test]
    fn the_manual_has_this_table() {
        let mut table = "| Uniform | Takes | Default | Texture |\n|---|---|---|---|\n".to_owned();
        for row in PARAMETERS {
            let (takes, default) = match row.value_type {
                ParameterType::Number(low, high) => (format!("{low} to {high}"), row.default[0].to_string()),
                ParameterType::Colour(size) => {
                    let grey = (linear_to_srgb(glam::Vec3::from_slice(&row.default)).x * 100.0).round() / 100.0;
                    (
                        if size == 4 { "an sRGB colour, and alpha" } else { "an sRGB colour" }.to_owned(),
                        grey.to_string(),
                    )
                }
            };
            let factors = [Factor::Multiplies(row.parameter), Factor::IsGovernedBy(row.parameter)];
            let maps = MAPS.iter().filter(|map| factors.contains(&map.factor)).map(|map| format!("`{}`", map.name));
            table += &format!("| `{}` | {takes} | {default} | {} |\n", row.name, Vec::from_iter(maps).join(", "));
        }
        assert!(include_str!("../../../docs/model.md").contains(&table), "docs/model.md should have:\n{table}");
    }
}
