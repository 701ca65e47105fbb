//! The built-in material's parameters and maps. The decoders, the shader's declarations, its variants, the widgets
//! and the manual all take them from here.

/// Makes a JSON pointer into one of Khronos's material extensions.
macro_rules! khr {
    ($path:literal) => {
        concat!("/extensions/KHR_materials_", $path)
    };
}

pub mod glsl;
mod lobes;
mod maps;
#[cfg(test)]
mod tests;

use crate::image::linear_to_srgb;
use ParameterType::{Colour, Number};
use Part::{Always, Asks, Switches, Tunes};
pub use lobes::{Lobe, Lobes, Part};
pub use maps::{Factor, MAPS, Role, built_in_maps};

/// A number or colour of the built-in material. The variants are in the order of `PARAMETERS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Parameter {
    BaseColour,
    Metallic,
    Roughness,
    Emissive,
    EmissiveStrength,
    NormalScale,
    OcclusionStrength,
    AlphaCutoff,
    Ior,
    Specular,
    SpecularColour,
    Glossiness,
    Transmission,
    Thickness,
    AttenuationColour,
    AttenuationDistance,
    Dispersion,
    DiffuseTransmission,
    DiffuseTransmissionColour,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormalScale,
    SheenColour,
    SheenRoughness,
    Iridescence,
    IridescenceIor,
    IridescenceThickness,
    IridescenceThicknessMin,
    Anisotropy,
    AnisotropyRotation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParameterType {
    /// A single number, with the two ends of its slider.
    Number(f32, f32),
    /// A colour with this many channels. Users write it in sRGB, whereas mesh files and the shader have it linear.
    Colour(usize),
}

pub struct ParameterRow {
    pub parameter: Parameter,
    /// The name of the uniform.
    pub name: &'static str,
    pub value_type: ParameterType,
    /// The value for a mesh that gives none. It is linear, and padded to four numbers.
    pub default: [f32; 4],
    pub part: Part,
    /// The JSON pointer to the value in a glTF material.
    pub gltf: &'static str,
}

const FRACTION: ParameterType = Number(0.0, 1.0);

const fn row(
    parameter: Parameter,
    name: &'static str,
    value_type: ParameterType,
    default: f32,
    part: Part,
    gltf: &'static str,
) -> ParameterRow {
    ParameterRow { parameter, name, value_type, default: [default, default, default, 1.0], part, gltf }
}

#[rustfmt::skip]
pub const PARAMETERS: [ParameterRow; 30] = [
    row(Parameter::BaseColour, "BaseColor", Colour(4), 0.5, Always,
        "/pbrMetallicRoughness/baseColorFactor"),
    row(Parameter::Metallic, "Metallic", FRACTION, 0.0, Always,
        "/pbrMetallicRoughness/metallicFactor"),
    row(Parameter::Roughness, "Roughness", FRACTION, 0.55, Always,
        "/pbrMetallicRoughness/roughnessFactor"),
    row(Parameter::Emissive, "Emissive", Colour(3), 0.0, Always,
        "/emissiveFactor"),
    row(Parameter::EmissiveStrength, "EmissiveStrength", Number(0.0, 20.0), 1.0, Always,
        khr!("emissive_strength/emissiveStrength")),
    row(Parameter::NormalScale, "NormalScale", Number(0.0, 2.0), 1.0, Always,
        "/normalTexture/scale"),
    row(Parameter::OcclusionStrength, "OcclusionStrength", FRACTION, 1.0, Always,
        "/occlusionTexture/strength"),
    row(Parameter::AlphaCutoff, "AlphaCutoff", FRACTION, 0.5, Asks(Lobe::Cutout),
        "/alphaCutoff"),
    row(Parameter::Ior, "Ior", Number(1.0, 3.0), 1.5, Switches(Lobe::Specular),
        khr!("ior/ior")),
    row(Parameter::Specular, "Specular", FRACTION, 1.0, Switches(Lobe::Specular),
        khr!("specular/specularFactor")),
    row(Parameter::SpecularColour, "SpecularColor", Colour(3), 1.0, Switches(Lobe::Specular),
        khr!("specular/specularColorFactor")),
    row(Parameter::Glossiness, "Glossiness", FRACTION, 0.0, Switches(Lobe::Glossiness),
        khr!("pbrSpecularGlossiness/glossinessFactor")),
    row(Parameter::Transmission, "Transmission", FRACTION, 0.0, Switches(Lobe::Transmission),
        khr!("transmission/transmissionFactor")),
    row(Parameter::Thickness, "Thickness", Number(0.0, 2.0), 0.0, Switches(Lobe::Volume),
        khr!("volume/thicknessFactor")),
    row(Parameter::AttenuationColour, "AttenuationColor", Colour(3), 1.0, Tunes(Lobe::Volume),
        khr!("volume/attenuationColor")),
    row(Parameter::AttenuationDistance, "AttenuationDistance", Number(0.0, 5.0), 0.0, Tunes(Lobe::Volume),
        khr!("volume/attenuationDistance")),
    row(Parameter::Dispersion, "Dispersion", Number(0.0, 5.0), 0.0, Switches(Lobe::Dispersion),
        khr!("dispersion/dispersion")),
    row(Parameter::DiffuseTransmission, "DiffuseTransmission", FRACTION, 0.0, Switches(Lobe::DiffuseTransmission),
        khr!("diffuse_transmission/diffuseTransmissionFactor")),
    row(Parameter::DiffuseTransmissionColour, "DiffuseTransmissionColor", Colour(3), 1.0, Tunes(Lobe::DiffuseTransmission),
        khr!("diffuse_transmission/diffuseTransmissionColorFactor")),
    row(Parameter::Clearcoat, "Clearcoat", FRACTION, 0.0, Switches(Lobe::Clearcoat),
        khr!("clearcoat/clearcoatFactor")),
    row(Parameter::ClearcoatRoughness, "ClearcoatRoughness", FRACTION, 0.0, Tunes(Lobe::Clearcoat),
        khr!("clearcoat/clearcoatRoughnessFactor")),
    row(Parameter::ClearcoatNormalScale, "ClearcoatNormalScale", Number(0.0, 2.0), 1.0, Tunes(Lobe::Clearcoat),
        khr!("clearcoat/clearcoatNormalTexture/scale")),
    row(Parameter::SheenColour, "SheenColor", Colour(3), 0.0, Switches(Lobe::Sheen),
        khr!("sheen/sheenColorFactor")),
    row(Parameter::SheenRoughness, "SheenRoughness", FRACTION, 0.0, Tunes(Lobe::Sheen),
        khr!("sheen/sheenRoughnessFactor")),
    row(Parameter::Iridescence, "Iridescence", FRACTION, 0.0, Switches(Lobe::Iridescence),
        khr!("iridescence/iridescenceFactor")),
    row(Parameter::IridescenceIor, "IridescenceIor", Number(1.0, 3.0), 1.3, Tunes(Lobe::Iridescence),
        khr!("iridescence/iridescenceIor")),
    row(Parameter::IridescenceThickness, "IridescenceThickness", Number(0.0, 1200.0), 400.0, Tunes(Lobe::Iridescence),
        khr!("iridescence/iridescenceThicknessMaximum")),
    row(Parameter::IridescenceThicknessMin, "IridescenceThicknessMin", Number(0.0, 1200.0), 100.0, Tunes(Lobe::Iridescence),
        khr!("iridescence/iridescenceThicknessMinimum")),
    row(Parameter::Anisotropy, "Anisotropy", FRACTION, 0.0, Switches(Lobe::Anisotropy),
        khr!("anisotropy/anisotropyStrength")),
    row(Parameter::AnisotropyRotation, "AnisotropyRotation", Number(-180.0, 180.0), 0.0, Tunes(Lobe::Anisotropy),
        khr!("anisotropy/anisotropyRotation")),
];

impl ParameterRow {
    /// Returns what the parameter takes, in words.
    fn takes(&self) -> String {
        match self.value_type {
            Number(low, high) => format!("{low} to {high}"),
            Colour(4) => "an sRGB colour, and alpha".to_owned(),
            Colour(_) => "an sRGB colour".to_owned(),
        }
    }

    /// Returns the default as a user would write it. Every colour's default is a grey, and this is its sRGB level.
    fn written_default(&self) -> f32 {
        match self.value_type {
            Number(..) => self.default[0],
            Colour(_) => (linear_to_srgb(glam::Vec3::from_slice(&self.default)).x * 100.0).round() / 100.0,
        }
    }

    /// Returns the Markdown that an editor shows for the parameter.
    pub fn describe(&self) -> String {
        format!("The built-in material's `{}`: {}\n\nDefault: {}", self.name, self.takes(), self.written_default())
    }
}

impl Parameter {
    pub fn row(self) -> &'static ParameterRow {
        &PARAMETERS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        PARAMETERS.iter().find(|row| row.name == name).map(|row| row.parameter)
    }

    /// Returns the number of components.
    pub fn size(self) -> usize {
        if let Colour(size) = self.row().value_type { size } else { 1 }
    }

    /// Converts a number from glTF's unit to hotset's. Only the one angle differs, which glTF has in radians.
    pub fn convert(self, number: f32) -> f32 {
        if self == Self::AnisotropyRotation { number.to_degrees() } else { number }
    }

    /// Returns the name of the parameter's field in the shader's `Surface`.
    pub fn field(self) -> String {
        let (initial, rest) = self.row().name.split_at(1);
        initial.to_lowercase() + rest
    }
}
