//! `KHR_animation_pointer`: channels that name what they change by a JSON pointer.

use serde_json::Value;

use crate::mesh::Property;
use crate::mesh::parameters::{MAPS, PARAMETERS, Parameter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Node(usize),
    Material(usize),
    Light(usize),
}

#[derive(Debug)]
pub struct PointerChannel {
    pub animation: usize,
    pub sampler: usize,
    pub owner: Owner,
    pub property: Property,
}

pub fn pointer_of(channel: &Value) -> Option<&str> {
    channel.pointer("/target/extensions/KHR_animation_pointer/pointer")?.as_str()
}

/// What it changes, which for one of a material's images can be several of our maps.
pub fn resolve(pointer: &str) -> Vec<(Owner, Property)> {
    let within = |list: &str| {
        let rest = pointer.strip_prefix(list)?;
        let (index, path) = rest.split_at(rest.find('/')?);
        Some((index.parse::<usize>().ok()?, path))
    };
    if let Some((index, path)) = within("/materials/") {
        return of_material(path).into_iter().map(|property| (Owner::Material(index), property)).collect();
    }
    Vec::from_iter(match (within("/nodes/"), within("/extensions/KHR_lights_punctual/lights/")) {
        (Some((index, "/translation")), _) => Some((Owner::Node(index), Property::Translation)),
        (Some((index, "/rotation")), _) => Some((Owner::Node(index), Property::Rotation)),
        (Some((index, "/scale")), _) => Some((Owner::Node(index), Property::Scale)),
        (Some((index, "/weights")), _) => Some((Owner::Node(index), Property::Weights)),
        (_, Some((index, "/color"))) => Some((Owner::Light(index), Property::LightColour)),
        (_, Some((index, "/intensity"))) => Some((Owner::Light(index), Property::LightIntensity)),
        (_, Some((index, "/range"))) => Some((Owner::Light(index), Property::LightRange)),
        (_, Some((index, "/spot/innerConeAngle"))) => Some((Owner::Light(index), Property::InnerCone)),
        (_, Some((index, "/spot/outerConeAngle"))) => Some((Owner::Light(index), Property::OuterCone)),
        _ => None,
    })
}

fn of_material(path: &str) -> Vec<Property> {
    let Some((image, member)) = path.split_once("/extensions/KHR_texture_transform/") else {
        let parameter = match path.strip_prefix(super::materials::SPECULAR_GLOSSINESS) {
            Some("/diffuseFactor") => Some(Parameter::BaseColour),
            Some("/specularFactor") => Some(Parameter::SpecularColour),
            _ => PARAMETERS.iter().find(|row| row.gltf == path).map(|row| row.parameter),
        };
        return Vec::from_iter(parameter.map(Property::Parameter));
    };
    let property = |role| match member {
        "offset" => Some(Property::MapOffset(role)),
        "rotation" => Some(Property::MapRotation(role)),
        "scale" => Some(Property::MapScale(role)),
        _ => None,
    };
    MAPS.iter().filter(|row| row.gltf == Some(image)).filter_map(|row| property(row.role)).collect()
}
