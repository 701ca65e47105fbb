//! Whether a name that a scene or model file gives means anything to a material's shaders.

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::glsl::{self, DeclarationKind, Shader};
use hotset_format::mesh::parameters::{PARAMETERS, Parameter};
use hotset_format::text;
use hotset_scene::model::{Material, Shading};

/// Returns whether the shaders declare a name, but only as things that cannot be part of a uniform's name.
fn is_declared_as_non_uniform(shader: &Shader, name: &str) -> bool {
    use DeclarationKind::{Function, Input, Output, Variable};
    let mut declarations = shader.stages().flat_map(|stage| stage.symbols.named(name)).peekable();
    declarations.peek().is_some()
        && declarations.all(|declared| matches!(declared.kind, Input | Output | Variable | Function))
}

/// Returns whether the source may have such a uniform, in any `#if` branch, and whether or not the compiler kept it.
pub fn may_have_uniform(material: &Material, name: &str) -> bool {
    match &material.shading {
        Shading::BuiltIn => Parameter::named(name).is_some(),
        Shading::Custom(shader) => glsl::words(name).all(|(_, word)| {
            shader.stages().any(|stage| stage.mentions(word)) && !is_declared_as_non_uniform(shader, word)
        }),
        Shading::Placeholder => true,
    }
}

/// Returns the warning for a name that `may_have_uniform` denies.
pub fn unknown_uniform(material: &Material, name: &str, span: &Span) -> Diagnostic {
    let Some(shader) = material.shader() else {
        let suggestion = text::suggestion(name, PARAMETERS.map(|row| row.name));
        return span.warning(format!("the built-in material has no uniform `{name}`{suggestion}"));
    };
    // In a name such as `lamp.power`, only one word may be wrong.
    let mut words = glsl::words(name).map(|(_, word)| word);
    let missing = words.find(|word| !may_have_uniform(material, word)).unwrap_or(name);
    if is_declared_as_non_uniform(shader, missing) {
        return span.warning(format!("`{missing}` is in the shaders, but not as a `uniform`"));
    }
    let suggestion = text::suggestion(missing, shader.users_stages().flat_map(|stage| stage.written_names()));
    span.warning(format!("`{missing}` appears nowhere in the shaders{suggestion}"))
}
