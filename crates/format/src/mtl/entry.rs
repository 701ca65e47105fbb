//! One material's statements, and what their exporters mean by them.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::diagnostic::Span;
use crate::image::srgb_to_linear;
use crate::mesh::material::{Alpha, Map, PbrMaterial};
use crate::mesh::parameters::{Parameter, Role};
use crate::skipped::Skipped;

/// The program that wrote a library, as far as that changes what its statements mean.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Exporter {
    /// Blender writes the values of its Principled material, in linear light.
    Blender,
    #[default]
    Other,
}

impl Exporter {
    /// Looks at the comments before the first material.
    pub fn from_heading(source: &str) -> Self {
        let mut heading = source.lines().take_while(|line| !line.trim_start().starts_with("newmtl"));
        if heading.any(|line| line.contains("Blender") && line.contains("MTL File")) {
            Self::Blender
        } else {
            Self::Other
        }
    }
}

/// The statements of one material. They are collected first, since they can come in any order and affect each other.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub exporter: Exporter,
    /// The value of each statement, by its keyword in lower case. A single number fills all three channels.
    pub values: FxHashMap<String, Vec3>,
    pub maps: Vec<Map>,
    /// The value of a map's `-bm` option.
    pub bump_scale: Option<f32>,
    /// Where the value of `d` is written.
    pub opacity_span: Option<Span>,
    pub skipped: Skipped,
}

impl Entry {
    fn value(&self, keyword: &str) -> Option<Vec3> {
        self.values.get(keyword).copied()
    }

    fn number(&self, keyword: &str) -> Option<f32> {
        self.value(keyword).map(|value| value.x)
    }

    fn has_map(&self, role: Role) -> bool {
        self.maps.iter().any(|map| map.role == role)
    }

    pub fn opacity(&self) -> f32 {
        // MeshLab and others write `Tr 1` for opaque, and nobody means a material to be invisible.
        let from_tr = self.number("tr").filter(|tr| *tr < 1.0).map(|tr| 1.0 - tr);
        let from_tf = self.value("tf").filter(|tf| is_grey(*tf) && tf.x > 0.0).map(|tf| tf.x);
        let opacity = match self.number("d") {
            // Beside an opacity map or a `Tr`, a `d 0` is not meant.
            Some(0.0) if self.has_map(Role::Opacity) || from_tr.is_some() => from_tr,
            Some(written) => Some(written),
            None => from_tr.or(from_tf),
        };
        opacity.unwrap_or(1.0).clamp(0.0, 1.0)
    }

    fn roughness(&self) -> Option<f32> {
        if self.has_map(Role::Roughness) {
            return Some(1.0);
        }
        if let Some(roughness) = self.number("pr") {
            return Some(roughness);
        }
        if self.value("ks") == Some(Vec3::ZERO) {
            return Some(1.0);
        }
        let exponent = self.number("ns")?.max(0.0);
        Some(match self.exporter {
            Exporter::Blender => 1.0 - (exponent / 1000.0).min(1.0).sqrt(),
            // This gives the GGX lobe that is as wide as the Blinn-Phong one.
            Exporter::Other => (2.0 / (exponent + 2.0)).powf(0.25),
        })
    }

    fn metallic(&self) -> Option<f32> {
        if self.has_map(Role::Metallic) {
            return Some(1.0);
        }
        // Blender puts it into `Ka`, and then chooses an illumination model that has reflections.
        let is_in_ambient = self.exporter == Exporter::Blender && matches!(self.number("illum"), Some(3.0 | 6.0));
        self.number("pm").or(if is_in_ambient { self.number("ka") } else { None })
    }

    fn to_linear(&self, colour: Vec3) -> Vec3 {
        match self.exporter {
            Exporter::Blender => colour,
            Exporter::Other => srgb_to_linear(colour),
        }
    }

    fn base_colour(&self) -> Option<Vec3> {
        let diffuse = self.value("kd")?;
        // Exporters write a grey or black `Kd` beside a map, and their own programs show the map undimmed.
        if self.has_map(Role::BaseColour) && is_grey(diffuse) { None } else { Some(self.to_linear(diffuse)) }
    }

    fn emissive(&self) -> Option<Vec3> {
        match self.value("ke") {
            Some(colour) if colour != Vec3::ZERO => Some(self.to_linear(colour)),
            _ if self.has_map(Role::Emissive) => Some(Vec3::ONE),
            _ => None,
        }
    }

    pub fn into_material(self) -> PbrMaterial {
        let mut material = PbrMaterial { alpha: Alpha::ByImages, ..PbrMaterial::plain() };
        if let Some(colour) = self.base_colour() {
            material[Parameter::BaseColour] = colour.extend(1.0);
            material.colourless = false;
        }
        material[Parameter::BaseColour].w = self.opacity();
        if let Some(emissive) = self.emissive() {
            material[Parameter::Emissive] = emissive.extend(0.0);
        }
        if let Some(metallic) = self.metallic() {
            material[Parameter::Metallic].x = metallic;
        }
        if let Some(roughness) = self.roughness() {
            material[Parameter::Roughness].x = roughness;
        }
        if let Some(bump_scale) = self.bump_scale {
            material[Parameter::NormalScale].x = bump_scale;
        }
        PbrMaterial { name: self.name, maps: self.maps, skipped: self.skipped, ..material }
    }
}

pub fn is_grey(colour: Vec3) -> bool {
    colour.min_element() == colour.max_element()
}
