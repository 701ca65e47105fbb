//! Whether a name that a file gives means anything to a material's shaders.

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::glsl::{self, DeclarationKind, Shader};
use hotset_format::mesh::parameters::{PARAMETERS, Parameter};
use hotset_format::text;
use hotset_scene::model::{Material, Shading};

/// Whether it is declared, and as nothing that a uniform's name could hold.
fn is_no_uniform(shader: &Shader, name: &str) -> bool {
    use DeclarationKind::{Function, Input, Output, Variable};
    let mut declarations = shader.stages().flat_map(|stage| stage.symbols.named(name)).peekable();
    declarations.peek().is_some()
        && declarations.all(|found| matches!(found.kind, Input | Output | Variable | Function))
}

/// Whether the source may have such a uniform, in whichever branch and whether or not the compiler kept it.
pub fn knows(material: &Material, name: &str) -> bool {
    match &material.shading {
        Shading::BuiltIn => Parameter::named(name).is_some(),
        Shading::Custom(shader) => glsl::words(name)
            .all(|(_, word)| shader.stages().any(|stage| stage.mentions(word)) && !is_no_uniform(shader, word)),
        Shading::Placeholder => true,
    }
}

pub fn unknown(material: &Material, name: &str, span: &Span) -> Diagnostic {
    let Some(shader) = material.shader() else {
        let nearest = text::suggestion(name, PARAMETERS.map(|row| row.name));
        return span.warning(format!("the built-in material has no uniform `{name}`{nearest}"));
    };
    let missing = glsl::words(name).map(|(_, word)| word).find(|word| !knows(material, word)).unwrap_or(name);
    if is_no_uniform(shader, missing) {
        return span.warning(format!("`{missing}` is in the shaders, but not as a `uniform`"));
    }
    let written = shader.users_stages().flat_map(|stage| stage.written_names());
    span.warning(format!("`{missing}` appears nowhere in the shaders{}", text::suggestion(missing, written)))
}

/// Where an input or uniform is declared, by its name as OpenGL gives it.
pub fn declaration(shader: &Shader, name: &str) -> Span {
    let as_uniform =
        || shader.users_stages().find_map(|stage| Some(stage.span(&stage.symbols.uniform(name)?.token_range)));
    let by_name = || shader.users_stages().find_map(|stage| stage.span_of(glsl::words(name).last()?.1));
    as_uniform().or_else(by_name).unwrap_or_else(|| shader.users_stages().next_back().unwrap_or(shader.first()).start())
}
