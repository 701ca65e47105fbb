//! The built-in includes that follow from the tables.

use std::fmt::Write;

use super::{Factor, PARAMETERS, Parameter, ParameterType, built_in_maps};

/// Follows a sampler's name in that of the matrix which moves its UVs.
pub const TRANSFORM: &str = "Transform";

fn type_of(parameter: Parameter) -> &'static str {
    ["float", "vec2", "vec3", "vec4"][parameter.size() - 1]
}

/// `<hotset/surface.glsl>`: all that is known of a point on a surface.
pub fn surface() -> String {
    let (mut fields, mut defaults) = (String::new(), String::new());
    for row in &PARAMETERS {
        let (kind, name) = (type_of(row.parameter), row.parameter.field());
        let _ = writeln!(fields, "    {kind} {name};");
        let _ = writeln!(defaults, "    point.{name} = {kind}({:?});", row.default[0]);
    }
    format!(
        "#pragma once
struct hotset_Surface {{
    vec3 position, normal, vertexNormal, clearcoatNormal, anisotropyDirection;
    float occlusion;
{fields}}};
hotset_Surface hotset_plainSurface(vec3 position, vec3 normal) {{
    hotset_Surface point;
    point.position = position;
    point.normal = point.vertexNormal = point.clearcoatNormal = point.anisotropyDirection = normal;
    point.occlusion = 1.0;
{defaults}    return point;
}}
"
    )
}

/// `<hotset/parameters.glsl>`: the uniforms, whose comments shape the widgets as in any shader, and reading them.
pub fn parameters() -> String {
    let (mut text, mut reads) = ("#pragma once\n".to_owned(), String::new());
    for row in &PARAMETERS {
        let hint = match row.value_type {
            ParameterType::Number(low, high) => format!("range {low} {high}"),
            ParameterType::Colour(_) => "color".to_owned(),
        };
        let _ = writeln!(text, "uniform {} {}; // {hint}", type_of(row.parameter), row.name);
        let _ = writeln!(reads, "    point.{} = {};", row.parameter.field(), row.name);
    }
    for row in built_in_maps() {
        let sampler = row.sampler;
        let _ = writeln!(
            text,
            "#ifdef HOTSET_{sampler}
uniform sampler2D {sampler};
uniform mat3 {sampler}{TRANSFORM};
vec2 hotset_on{sampler}() {{
    vec2 uv = ({sampler}{TRANSFORM} * vec3(HOTSET_{sampler}, 1.0)).xy;
#ifdef HOTSET_{sampler}_UPSIDE_DOWN
    uv.y = 1.0 - uv.y;
#endif
    return uv;
}}
vec4 hotset_read{sampler}() {{ return hotset_filtered({sampler}, hotset_on{sampler}()).HOTSET_{sampler}_CHANNELS; }}
#endif"
        );
        if let Factor::Multiplies(parameter, channels) = row.factor {
            let field = parameter.field();
            let _ = writeln!(
                reads,
                "#ifdef HOTSET_{sampler}\n    point.{field} *= hotset_read{sampler}().{channels};\n#endif"
            );
        }
    }
    format!("{text}void hotset_readParameters(inout hotset_Surface point) {{\n{reads}}}\n")
}
