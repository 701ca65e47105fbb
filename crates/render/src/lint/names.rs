//! The warning for a name in a scene or model file that means nothing to a material's shaders.

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::glsl;
use hotset_format::mesh::parameters::PARAMETERS;
use hotset_format::text;
use hotset_scene::model::Material;

/// Returns the warning for a name that `Material::may_have_uniform` denies.
pub fn unknown_uniform(material: &Material, name: &str, span: &Span) -> Diagnostic {
    let Some(shader) = material.shader() else {
        let suggestion = text::suggestion(name, PARAMETERS.map(|row| row.name));
        return span.warning(format!("the built-in material has no uniform `{name}`{suggestion}"));
    };
    // In a name such as `lamp.power`, only one word may be wrong.
    let mut words = glsl::words(name).map(|(_, word)| word);
    let missing = words.find(|word| !material.may_have_uniform(word)).unwrap_or(name);
    if material.declares_as_non_uniform(missing) {
        return span.warning(format!("`{missing}` is in the shaders, but not as a `uniform`"));
    }
    let suggestion = text::suggestion(missing, shader.users_stages().flat_map(|stage| stage.written_names()));
    span.warning(format!("`{missing}` appears nowhere in the shaders{suggestion}"))
}
