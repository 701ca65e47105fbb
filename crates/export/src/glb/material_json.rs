//! The JSON of a glTF material, and where each of our parameters and maps goes in it.
//!
//! The tables `PARAMETERS` and `MAPS` give those places as JSON pointers. A material is therefore filled in by pointer,
//! and a new row in either table is exported with no code here.

use gltf::json::material::AlphaMode;
use hotset_format::gltf::extensions::Members;
use hotset_format::gltf::pointers::{
    self, METALLIC_ROUGHNESS, SPECULAR_GLOSSINESS, SPECULAR_GLOSSINESS_EQUIVALENTS, UNLIT,
};
use hotset_format::mesh::Property;
use hotset_format::mesh::material::{Alpha, PbrMaterial};
use serde::Serialize;
use serde_json::Value;

const EMISSIVE_STRENGTH: &str = "/extensions/KHR_materials_emissive_strength";

#[derive(Clone, Copy, PartialEq)]
pub enum ShadingModel {
    MetallicRoughness,
    /// The older model of `KHR_materials_pbrSpecularGlossiness`.
    SpecularGlossiness,
    Unlit,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MaterialJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    double_sided: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    alpha_mode: Option<AlphaMode>,
    #[serde(skip)]
    model: ShadingModel,
    /// An object with everything that is set by pointer.
    #[serde(flatten)]
    members: Value,
}

impl MaterialJson {
    /// Returns a material that has no parameters or maps yet.
    pub fn new(pbr: &PbrMaterial, model: ShadingModel) -> Self {
        let alpha_mode = match pbr.alpha {
            Alpha::Opaque => None,
            Alpha::Mask => Some(AlphaMode::Mask),
            Alpha::Blend | Alpha::ByImages => Some(AlphaMode::Blend),
        };
        let members = Value::Object(Members::new());
        let mut material = Self { name: pbr.name.clone(), double_sided: pbr.double_sided, alpha_mode, model, members };
        match model {
            ShadingModel::MetallicRoughness => {}
            ShadingModel::SpecularGlossiness => material.set(SPECULAR_GLOSSINESS, Members::new()),
            ShadingModel::Unlit => material.set(UNLIT, Members::new()),
        }
        material
    }

    pub fn has(&self, pointer: &str) -> bool {
        self.members.pointer(pointer).is_some()
    }

    /// Sets the value at a pointer, and makes the objects on the way to it.
    pub fn set(&mut self, pointer: &str, value: impl Serialize) {
        pointers::set(&mut self.members, pointer, value);
    }

    /// Translates a pointer from the tables to this material's shading model. Returns `None` if that has no such value.
    pub fn locate(&self, table_pointer: &str) -> Option<String> {
        let is_specular_glossiness = table_pointer.starts_with(SPECULAR_GLOSSINESS);
        if self.model != ShadingModel::SpecularGlossiness {
            return (!is_specular_glossiness).then(|| table_pointer.to_owned());
        }
        if let Some((old_pointer, _)) = SPECULAR_GLOSSINESS_EQUIVALENTS.iter().find(|(_, ours)| *ours == table_pointer)
        {
            return Some(format!("{SPECULAR_GLOSSINESS}{old_pointer}"));
        }
        // The other material extensions build on the metallic-roughness model, apart from the strength of emission.
        let is_allowed = if table_pointer.starts_with("/extensions") {
            is_specular_glossiness || table_pointer.starts_with(EMISSIVE_STRENGTH)
        } else {
            !table_pointer.starts_with(METALLIC_ROUGHNESS)
        };
        is_allowed.then(|| table_pointer.to_owned())
    }

    /// Returns the pointer to what a channel animates, or `None` if the material lacks it. A map whose transform is
    /// animated gets `KHR_texture_transform` if it has none, since a pointer must lead into an object that exists.
    pub fn prepare_for_animation(&mut self, property: Property) -> Option<String> {
        let (table_pointer, transform_member) = match property {
            Property::Parameter(parameter) => (parameter.row().gltf, None),
            Property::MapOffset(role) => (role.row().gltf?, Some("offset")),
            Property::MapRotation(role) => (role.row().gltf?, Some("rotation")),
            Property::MapScale(role) => (role.row().gltf?, Some("scale")),
            _ => return None,
        };
        let pointer = self.locate(table_pointer).filter(|pointer| self.has(pointer))?;
        let Some(member) = transform_member else { return Some(pointer) };
        let transform = format!("{pointer}{}", pointers::TEXTURE_TRANSFORM);
        if !self.has(&transform) {
            self.set(&transform, Members::new());
        }
        Some(format!("{transform}/{member}"))
    }
}

/// Returns whether a pointer leads into the object of the shading model itself, and not into a further extension.
pub fn is_in_shading_model(pointer: &str) -> bool {
    pointer.starts_with(METALLIC_ROUGHNESS) || pointer.starts_with(SPECULAR_GLOSSINESS)
}

#[cfg(test)]
mod tests {
    use hotset_format::gltf::extensions::to_json;
    use hotset_format::mesh::parameters::{Parameter, Role};
    use serde_json::json;

    use super::*;

    fn locate(model: ShadingModel, parameter: Parameter) -> Option<String> {
        MaterialJson::new(&PbrMaterial::plain(), model).locate(parameter.row().gltf)
    }

    #[test]
    fn each_shading_model_has_only_its_own_parameters() {
        let base_colour = locate(ShadingModel::SpecularGlossiness, Parameter::BaseColour);
        assert_eq!(base_colour.unwrap(), "/extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor");
        for parameter in [Parameter::Glossiness, Parameter::Emissive, Parameter::EmissiveStrength] {
            assert_eq!(locate(ShadingModel::SpecularGlossiness, parameter).unwrap(), parameter.row().gltf);
        }
        assert_eq!(locate(ShadingModel::SpecularGlossiness, Parameter::Metallic), None);
        assert_eq!(locate(ShadingModel::SpecularGlossiness, Parameter::Clearcoat), None);
        assert_eq!(locate(ShadingModel::MetallicRoughness, Parameter::Glossiness), None);
    }

    #[test]
    fn a_map_whose_transform_is_animated_gets_the_extension_that_the_pointer_leads_into() {
        let mut material = MaterialJson::new(&PbrMaterial::plain(), ShadingModel::MetallicRoughness);
        assert_eq!(material.prepare_for_animation(Property::MapOffset(Role::Normal)), None);

        material.set("/normalTexture/index", 0);
        let pointer = material.prepare_for_animation(Property::MapOffset(Role::Normal));
        assert_eq!(pointer.unwrap(), "/normalTexture/extensions/KHR_texture_transform/offset");
        assert_eq!(
            to_json(material)["normalTexture"],
            json!({"index": 0, "extensions": {"KHR_texture_transform": {}}})
        );
    }
}
