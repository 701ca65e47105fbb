//! Generates the GLSL includes that declare and read the material's parameters and maps.

use std::fmt::Write;

use super::{Factor, PARAMETERS, Parameter, ParameterType, built_in_maps};

/// The suffix that turns a sampler's name into the name of its UV matrix, as in `DiffuseMapTransform`.
pub const TRANSFORM: &str = "Transform";

fn glsl_type(parameter: Parameter) -> &'static str {
    ["float", "vec2", "vec3", "vec4"][parameter.size() - 1]
}

/// Returns `<hotset/surface.glsl>`, whose struct holds all that is known about a point on a surface.
pub fn surface() -> String {
    let mut fields = String::new();
    let mut defaults = String::new();
    for row in &PARAMETERS {
        let type_name = glsl_type(row.parameter);
        let name = row.parameter.field();
        let _ = writeln!(fields, "    {type_name} {name};");
        let _ = writeln!(defaults, "    point.{name} = {type_name}({:?});", row.default[0]);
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

/// Returns `<hotset/parameters.glsl>`, which declares the uniforms and reads them into a surface. The uniforms'
/// comments choose their widgets, as in any shader.
pub fn parameters() -> String {
    let mut declarations = "#pragma once\n".to_owned();
    let mut reads = String::new();
    for row in &PARAMETERS {
        let hint = match row.value_type {
            ParameterType::Number(low, high) => format!("range {low} {high}"),
            ParameterType::Colour(_) => "color".to_owned(),
        };
        let _ = writeln!(declarations, "uniform {} {}; // {hint}", glsl_type(row.parameter), row.name);
        let name = row.name;
        let field = row.parameter.field();
        let _ = writeln!(
            reads,
            "#ifdef HOTSET_PER_INSTANCE_{name}\n    point.{field} = HOTSET_PER_INSTANCE_{name};\n\
             #else\n    point.{field} = {name};\n#endif"
        );
    }
    let mut map_reads = String::new();
    for row in built_in_maps() {
        let sampler = row.sampler;
        let _ = writeln!(
            declarations,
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
                map_reads,
                "#ifdef HOTSET_{sampler}\n    point.{field} *= hotset_read{sampler}().{channels};\n#endif"
            );
        }
    }
    format!(
        "{declarations}void hotset_readParameters(inout hotset_Surface point) {{\n{reads}}}\n\
         void hotset_multiplyByMaps(inout hotset_Surface point) {{\n{map_reads}}}\n"
    )
}
