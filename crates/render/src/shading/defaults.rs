//! What a uniform gets if nothing sets it.

use glam::Vec3;

use crate::Keys;
use crate::execution::staleness::fingerprint;
use crate::shading::bindings::{ProgramBindings, Supplied, supplied, target_of, texture_of};
use crate::shading::builtins::Builtin;
use crate::shading::draw_state::UniformSource;
use crate::shading::variant::SceneInputs;
use hotset_format::image::linear_to_srgb;
use hotset_format::mesh::parameters::glsl::TRANSFORM;
use hotset_format::mesh::parameters::{Parameter, ParameterType};
use hotset_gpu::Uniform;
use hotset_scene::model::Material;

/// A member of a block is reflected with the block's name before it, if the block has an instance name.
pub fn short_name(uniform: &Uniform) -> &str {
    match uniform.name.split_once('.') {
        Some((_, member)) if uniform.is_in_block() => member,
        _ => &uniform.name,
    }
}

/// As users write it.
pub fn of_mesh(parameter: Parameter, material: &Material, bindings: &ProgramBindings) -> Vec<f64> {
    let mut value = material.pbr[parameter];
    if parameter == Parameter::BaseColour && material.pbr.colourless && bindings.vertices.colours {
        value = Vec3::ONE.extend(value.w);
    }
    if matches!(parameter.row().value_type, ParameterType::Colour(_)) {
        value = linear_to_srgb(value.truncate()).extend(value.w);
    }
    value.as_dvec4().to_array()[..parameter.size()].into()
}

pub fn default_source(
    uniform: &Uniform,
    bindings: &ProgramBindings,
    material: &Material,
    scene: &SceneInputs,
) -> UniformSource {
    let (name, count, shader) = (short_name(uniform), uniform.shape.count(), &bindings.variant.shader);
    let numbers = |values: &[f32]| values.iter().take(count).map(|&value| f64::from(value)).collect::<Vec<_>>();
    let has_own_value =
        || shader.uniform(name).is_some_and(|found| found.initialiser.is_some() || found.hint.is_some());
    if let Some((builtin, size)) = Builtin::named(name)
        && !(Builtin::yields_to_initialiser(name) && has_own_value())
        && (size == count || (builtin == Builtin::Resolution && matches!(count, 2 | 3)))
    {
        return UniformSource::Builtin(builtin);
    }
    let channel =
        name.strip_prefix("iChannelResolution[").map(|rest| format!("iChannel{}", rest.trim_end_matches(']')));
    if let Some(sampler) = channel.as_deref().or(name.strip_suffix("Resolution"))
        && matches!(count, 2 | 3)
    {
        if let Some((target, _)) = target_of(material, sampler, false, scene) {
            return match target {
                Supplied::Target(target) => {
                    UniformSource::Builtin(Builtin::SizeOf(fingerprint(&target.name[..]), target.level.unwrap_or(0)))
                }
                _ => UniformSource::Fixed(numbers(&[Keys::SIZE[0] as f32, Keys::SIZE[1] as f32, 1.0])),
            };
        } else if let Some([width, height]) = texture_of(material, sampler, false).map(|texture| texture.image.size()) {
            return UniformSource::Fixed(numbers(&[width as f32, height as f32, 1.0]));
        } else if supplied(sampler).is_some() {
            return UniformSource::Builtin(Builtin::Resolution);
        } else if sampler.starts_with("u_tex") {
            // glslViewer's shaders tell from this that there is no image.
            return UniformSource::Fixed(numbers(&[0.0; 3]));
        } else if channel.is_some() || shader.uniform(sampler).is_some_and(|found| found.type_name == "sampler2D") {
            return UniformSource::Fixed(numbers(&[1.0; 3]));
        }
    }
    let is_ours = shader.is_built_in() || shader.has_material();
    let map = name.strip_suffix(TRANSFORM).filter(|_| is_ours).and_then(|sampler| texture_of(material, sampler, true));
    match (Parameter::named(name), is_ours) {
        (Some(parameter), true) => match parameter.row().value_type {
            ParameterType::Colour(_) => UniformSource::Colour(of_mesh(parameter, material, bindings)),
            ParameterType::Number(..) => UniformSource::Value(of_mesh(parameter, material, bindings)),
        },
        (Some(Parameter::BaseColour), false) if matches!(count, 3 | 4) => {
            UniformSource::Value(of_mesh(Parameter::BaseColour, material, bindings)[..count].into())
        }
        _ if name.starts_with("hotset_") => UniformSource::Fixed(uniform.initial.clone()),
        _ => map.map_or(UniformSource::Initial, |map| UniformSource::Fixed(numbers(&map.transform.to_cols_array()))),
    }
}
