//! Choosing the place for a warning about a shader. It is always in a file that the user can edit.

use hotset_format::diagnostic::Span;
use hotset_format::glsl::{self, Shader};
use hotset_format::mesh::parameters::Role;
use hotset_scene::model::Material;

/// Returns where the user declared an input or a uniform, given its name as OpenGL reports it.
pub fn declaration(material: &Material, shader: &Shader, reflected: &str) -> Span {
    let names: Vec<&str> = glsl::words(reflected).map(|(_, name)| name).collect();
    let mut candidates = Vec::new();
    // A field's own declaration is the most exact place. If its struct is hotset's, the whole uniform's comes next.
    for name in [reflected].iter().chain(names.first()) {
        for stage in shader.users_stages() {
            candidates.extend(stage.symbols.uniform(name).map(|declared| stage.span(&declared.token_range)));
        }
    }
    for stage in shader.users_stages() {
        candidates.extend(names.last().and_then(|name| stage.span_of(name)));
    }
    // For a sampler of the built-in material, the user wrote at most the statement that binds its image.
    candidates.extend(Role::of_sampler(reflected).and_then(|role| material.texture_for(role)?.span.clone()));
    candidates.into_iter().find(|span| !shader.is_in_built_in_file(span)).unwrap_or_else(|| origin(material, shader))
}

/// Returns the span, unless it is in hotset's own GLSL.
pub fn in_users_file(material: &Material, shader: &Shader, span: Span) -> Span {
    if shader.is_in_built_in_file(&span) { origin(material, shader) } else { span }
}

/// Returns the start of the user's shader, or the file that the material comes from if it has none.
fn origin(material: &Material, shader: &Shader) -> Span {
    let of_shader = shader.users_stages().next_back().map(|stage| stage.start());
    // Only a plain built-in shape has neither, and it has no statements or images that could be wrong.
    of_shader.or_else(|| material.span.clone()).unwrap_or_else(|| shader.last_stage().start())
}
