//! One material's statements, and what their exporters mean by them.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::diagnostic::Span;
use crate::image::srgb_to_linear;
use crate::mesh::material::{Alpha, Map, PbrMaterial};
use crate::mesh::parameters::{Parameter, Role};
use crate::skipped::Skipped;

/// Kept until all are known, since they can come in any order.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    /// Blender writes the values of its Principled material, in linear light.
    pub is_blenders: bool,
    /// By keyword, in lower case.
    pub values: FxHashMap<String, Vec3>,
    pub maps: Vec<Map>,
    pub bump_scale: Option<f32>,
    /// Of `d`.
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
        let from_tf = self.value("tf").filter(|tf| tf.min_element() == tf.max_element() && tf.x > 0.0);
        match self.number("d") {
            // The map, or `Tr`, says what was meant.
            Some(0.0) if self.has_map(Role::Opacity) || from_tr.is_some() => from_tr.unwrap_or(1.0),
            written => written.or(from_tr).or(from_tf.map(|tf| tf.x)).unwrap_or(1.0),
        }
        .clamp(0.0, 1.0)
    }

    fn roughness(&self) -> Option<f32> {
        let exponent = self.number("ns").map(|exponent| exponent.max(0.0));
        let from_phong = if self.value("ks") == Some(Vec3::ZERO) {
            Some(1.0)
        } else if self.is_blenders {
            exponent.map(|exponent| 1.0 - (exponent / 1000.0).min(1.0).sqrt())
        } else {
            // The GGX lobe that is as wide as a Blinn-Phong one.
            exponent.map(|exponent| (2.0 / (exponent + 2.0)).powf(0.25))
        };
        self.number("pr").or(from_phong)
    }

    fn metallic(&self) -> Option<f32> {
        // Blender keeps it in `Ka`, and then asks for a model of light that has reflections.
        let is_in_ambient = self.is_blenders && matches!(self.number("illum"), Some(3.0 | 6.0));
        self.number("pm").or(if is_in_ambient { self.number("ka") } else { None })
    }

    pub fn into_material(self) -> PbrMaterial {
        let linear = |colour| if self.is_blenders { colour } else { srgb_to_linear(colour) };
        // Exporters write a grey or black `Kd` beside a map, and their own programs show the map undimmed.
        let diffuse =
            self.value("kd").filter(|kd| !self.has_map(Role::BaseColour) || kd.min_element() != kd.max_element());
        let emissive = self.value("ke").filter(|ke| *ke != Vec3::ZERO).map(linear);
        let mut material =
            PbrMaterial { colourless: diffuse.is_none(), alpha: Alpha::ByImages, ..PbrMaterial::plain() };
        let base = diffuse.map_or(material[Parameter::BaseColour].truncate(), linear);
        material[Parameter::BaseColour] = base.extend(self.opacity());
        if let Some(emissive) = emissive.or(self.has_map(Role::Emissive).then_some(Vec3::ONE)) {
            material[Parameter::Emissive] = emissive.extend(0.0);
        }
        let factor = |role, written: Option<f32>| if self.has_map(role) { Some(1.0) } else { written };
        for (parameter, written) in [
            (Parameter::Metallic, factor(Role::Metallic, self.metallic())),
            (Parameter::Roughness, factor(Role::Roughness, self.roughness())),
            (Parameter::NormalScale, self.bump_scale),
        ] {
            material[parameter].x = written.unwrap_or(material[parameter].x);
        }
        PbrMaterial { name: self.name, maps: self.maps, skipped: self.skipped, ..material }
    }
}
