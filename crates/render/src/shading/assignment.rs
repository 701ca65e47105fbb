//! Matching a name and a value that the user wrote with the uniforms of a linked program.

use hotset_format::mesh::parameters::Parameter;
use hotset_gpu::{Scalar, Shape, Uniform};
use hotset_scene::final_material::{self, Assigned};

use crate::shading::bindings::ProgramBindings;
use crate::shading::builtins::Builtin;
use crate::shading::draw_state::UniformSource;

/// Returns a uniform's name without the name of its block, which OpenGL puts first if the block has an instance name.
pub fn short_name(uniform: &Uniform) -> &str {
    match uniform.name.split_once('.') {
        Some((_, member)) if uniform.is_in_block() => member,
        _ => &uniform.name,
    }
}

/// Returns the index of the uniform with that name, or the indices of the elements of that array.
pub fn uniforms_named(bindings: &ProgramBindings, name: &str) -> Vec<usize> {
    let uniforms = &bindings.program.uniforms;
    let as_written: Vec<usize> = (0..uniforms.len()).filter(|&index| has_name(&uniforms[index], name)).collect();
    // OpenGL knows a block by the name of its type, but the shader's author knows it by the name of its instance.
    if as_written.is_empty()
        && let Some((instance, member)) = name.split_once('.')
        && bindings.variant.shader.uniform(instance).is_some_and(|declared| declared.is_in_block)
    {
        let is_member = |uniform: &Uniform| uniform.is_in_block() && has_name(uniform, member);
        return (0..uniforms.len()).filter(|&index| is_member(&uniforms[index])).collect();
    }
    as_written
}

fn has_name(uniform: &Uniform, name: &str) -> bool {
    [&uniform.name, short_name(uniform)].iter().any(|&candidate| candidate == name || is_element_of(candidate, name))
}

fn is_element_of(name: &str, array: &str) -> bool {
    name.strip_prefix(array).is_some_and(|rest| rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1))
}

/// Returns the parameter of the material that a uniform takes. A shader that is all the user's takes only `BaseColor`,
/// and its other uniforms are its own whatever their names.
pub fn parameter_of(bindings: &ProgramBindings, uniform: &Uniform) -> Option<Parameter> {
    let parameter = Parameter::named(short_name(uniform))?;
    let is_base_colour = parameter == Parameter::BaseColour && matches!(uniform.shape.count(), 3 | 4);
    (is_base_colour || bindings.variant.shader.has_material()).then_some(parameter)
}

/// Returns the parameter of the material that a name means to a program.
pub fn parameter_named(bindings: &ProgramBindings, name: &str) -> Option<Parameter> {
    let parameter = Parameter::named(name)?;
    let is_taken = |uniform| parameter_of(bindings, uniform) == Some(parameter);
    // The built-in material has every parameter, even where its program was compiled without the lobe.
    (bindings.variant.shader.has_material() || bindings.program.uniforms.iter().any(is_taken)).then_some(parameter)
}

/// Says why a value does not suit the uniform or the parameter of that name. A name that the program lacks is no fault.
pub fn check(bindings: &ProgramBindings, name: &str, value: Assigned) -> Result<(), String> {
    match (parameter_named(bindings, name), value) {
        (Some(parameter), Assigned::Numbers(numbers)) => final_material::linear_value(parameter, numbers).map(drop),
        _ => sources_for(bindings, name, value).map(drop),
    }
}

/// Returns the index and the new source of each uniform that an assignment sets, or why the value does not fit.
pub fn sources_for(
    bindings: &ProgramBindings,
    name: &str,
    value: Assigned,
) -> Result<Vec<(usize, UniformSource)>, String> {
    let indices = uniforms_named(bindings, name);
    let Some(&first) = indices.first() else { return Ok(Vec::new()) };
    let first = &bindings.program.uniforms[first];
    let target = Target { name, shape: first.shape, is_array: first.name.ends_with(']') && !name.ends_with(']') };
    let sources = match value {
        Assigned::Numbers(numbers) => target.take_numbers(numbers)?,
        Assigned::Tie(builtin) => target.take_tie(builtin, indices.len())?,
    };
    Ok(indices.into_iter().zip(sources).collect())
}

/// The uniform, or the whole array, that an assignment names.
struct Target<'a> {
    name: &'a str,
    /// The type of the uniform, or of one element of the array.
    shape: Shape,
    is_array: bool,
}

impl Target<'_> {
    /// Returns a source for each element that the numbers fill. An array need not be filled to its end.
    fn take_numbers(&self, numbers: &[f64]) -> Result<Vec<UniformSource>, String> {
        let count = self.shape.count();
        let fits = if self.is_array { numbers.len().is_multiple_of(count) } else { numbers.len() == count };
        if count == 0 || !fits {
            return Err(self.wrong_count(numbers.len()));
        }
        if matches!(self.shape, Shape::Numbers { scalar: Scalar::Unsigned, .. })
            && let Some(negative) = numbers.iter().find(|&&number| number < 0.0)
        {
            return Err(format!("`{}` is unsigned, but is given {negative}", self.name));
        }
        Ok(numbers.chunks(count).map(|element| UniformSource::Value(element.to_vec())).collect())
    }

    /// Returns a source for each of so many elements. A built-in that does not exist sets nothing.
    fn take_tie(&self, builtin_name: &str, elements: usize) -> Result<Vec<UniformSource>, String> {
        let Some((builtins, components)) = Builtin::tied(builtin_name) else { return Ok(Vec::new()) };
        if !builtins[0].fits(components, self.shape.count()) {
            return Err(self.wrong_count(components));
        }
        if builtins.len() > 1 && !self.is_array {
            return Err(format!(
                "`@{builtin_name}` is {} matrices, so `{}` must be an array",
                builtins.len(),
                self.name
            ));
        }
        Ok(builtins.into_iter().cycle().take(elements).map(UniformSource::Builtin).collect())
    }

    fn wrong_count(&self, given: usize) -> String {
        let name = self.name;
        let count = self.shape.count();
        if count == 0 {
            return format!("`{name}` is a sampler, and takes an image, not numbers");
        }
        let plural = if count > 1 { "s" } else { "" };
        let per_element = if self.is_array { " for each element" } else { "" };
        format!("`{name}` takes {count} number{plural}{per_element}, but is given {given}")
    }
}
