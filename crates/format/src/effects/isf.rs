//! The Interactive Shader Format: a fragment shader whose first comment is JSON that lists its inputs and passes.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Translation, entry, map_field};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::glsl::{self, ShaderFile};
use crate::references::{FileReference, FileRole};
use crate::scene::literal;
use crate::text;

const SHARED: &str = "\
// ISF's names, in terms of hotset's.
uniform float iTime, iTimeDelta;
uniform int iFrame;
uniform vec4 iDate;
uniform vec2 u_resolution;
#define TIME iTime
#define TIMEDELTA iTimeDelta
#define FRAMEINDEX iFrame
#define DATE (iDate + vec4(0.0, 1.0, 0.0, 0.0))
#define RENDERSIZE u_resolution
#define vv_FragNormCoord isf_FragNormCoord
#define IMG_SIZE(image) vec2(textureSize(image, 0))
#define IMG_NORM_PIXEL(image, at) texture(image, at)
#define IMG_PIXEL(image, at) texture(image, (at) / IMG_SIZE(image))
#define IMG_THIS_NORM_PIXEL(image) texture(image, isf_FragNormCoord)
#define IMG_THIS_PIXEL(image) texture(image, isf_FragNormCoord)
";

const VERTEX: &str = "\
in vec2 Position;
out vec2 isf_FragNormCoord;
#define ftransform() vec4(Position, 0.0, 1.0)
#define vv_vertShaderInit isf_vertShaderInit
void isf_vertShaderInit() {
    gl_Position = ftransform();
    isf_FragNormCoord = Position * 0.5 + 0.5;
}
";

/// What is given beside the shader.
pub struct Surroundings<'a> {
    /// The name of the vertex shader beside it, if there is one.
    pub vertex: Option<&'a str>,
    /// From `--texture inputImage=..`, for a shader whose first image has another name.
    pub first_image: Option<&'a str>,
}

/// The text of its first comment, if it is an ISF shader.
pub fn header(shader: &ShaderFile) -> Option<&str> {
    let comment = first_comment(&shader.text)?;
    let has_own_names = shader.names().any(|name| matches!(name, "RENDERSIZE" | "isf_FragNormCoord" | "PASSINDEX"));
    (comment.starts_with('{') && (has_own_names || comment.contains("\"ISFVSN\"") || comment.contains("\"INPUTS\"")))
        .then_some(comment)
}

fn first_comment(shader: &str) -> Option<&str> {
    Some(shader.split_once("/*")?.1.split_once("*/")?.0.trim())
}

/// Lists the images under `IMPORTED`, which is a map by name or a list.
pub fn references(shader: &str) -> Vec<FileReference> {
    type Object<'a> = BTreeMap<String, &'a RawValue>;
    let images = || -> Option<Vec<Object>> {
        let imported = serde_json::from_str::<Object>(first_comment(shader)?).ok()?.remove("IMPORTED")?.get();
        let by_name = serde_json::from_str::<BTreeMap<String, Object>>(imported);
        by_name.map(|images| images.into_values().collect()).or_else(|_| serde_json::from_str(imported)).ok()
    };
    let paths = images().into_iter().flatten().filter_map(|mut image| image.remove("PATH"));
    paths.filter_map(|path| FileReference::in_json(shader, path, FileRole::Image)).collect()
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from)).or_else(|| text::number(value.as_str()?).ok())
}

fn is_on(value: &Value) -> bool {
    number(value).is_some_and(|number| number != 0.0) || *value == "true"
}

fn copying(image: &str) -> String {
    format!("in vec2 UV;\nuniform sampler2D {image};\nvoid main() {{ gl_FragColor = texture({image}, UV); }}\n")
}

#[derive(Default)]
struct Effect {
    translation: Translation,
    declarations: String,
    textures: Vec<(String, String)>,
}

pub fn translate(
    shader: &ShaderFile,
    header: &str,
    beside: &Surroundings,
    report: &mut Report,
) -> Result<Translation, Diagnostic> {
    let json: Value = serde_json::from_str(header).map_err(|error| {
        let lines_before = shader.text[..text::offset_in(&shader.text, header)].matches('\n').count();
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or("");
        Span::at_position(&shader.path, &shader.text, lines_before + error.line(), error.column())
            .error(format!("the ISF header is not valid JSON: {cause}"))
    })?;
    let span = |name: &str| {
        let at = shader.text.find(&format!("\"{name}\""));
        at.map_or(Span::whole(&shader.path), |at| Span::at_offset(&shader.path, &shader.text, at))
    };
    let glsl_name = |name: Option<&str>| match name {
        Some(name) if glsl::is_identifier(name) => Ok(name.to_owned()),
        Some(name) => Err(span(name).error(format!("`{}` is not a GLSL name", text::shorten(name)))),
        None => Err(span("INPUTS").error("an input has no `NAME`")),
    };
    let mut effect = Effect { declarations: SHARED.to_owned(), ..Effect::default() };
    let has_input_image = list(&json, "INPUTS").iter().any(|input| input["NAME"] == "inputImage");
    let (mut first_image, mut has_image) = (beside.first_image.filter(|_| !has_input_image), false);
    for input in list(&json, "INPUTS") {
        let name = glsl_name(input["NAME"].as_str())?;
        match input["TYPE"].as_str().unwrap_or("") {
            "image" if name == "inputImage" && beside.first_image.is_none() => {
                effect.add_fitted_stand_in(shader)?;
                has_image = true;
            }
            "image" => {
                let stand_in = if has_image { "builtin:sky" } else { "builtin:testcard" };
                has_image = true;
                effect.add_image(&name, Some(first_image.take().unwrap_or(stand_in)));
            }
            "audio" | "audioFFT" => {
                report.push(span(&name).warning("hotset has no sound input; `builtin:clouds` stands in"));
                effect.add_image(&name, Some("builtin:clouds"));
            }
            kind => effect
                .add_value(&name, kind, input)
                .ok_or_else(|| span(kind).error(format!("`{kind}` is not a type of ISF input")))?,
        }
    }
    let by_name = json["IMPORTED"].as_object().into_iter().flatten().map(|(name, image)| (Some(&name[..]), image));
    for (name, image) in by_name.chain(list(&json, "IMPORTED").iter().map(|image| (image["NAME"].as_str(), image))) {
        effect.add_image(&glsl_name(name)?, Some(image["PATH"].as_str().unwrap_or("builtin:black")));
    }
    let mut targets: Vec<Option<String>> = Vec::new();
    for pass in list(&json, "PASSES") {
        let target = pass["TARGET"].as_str().map(|name| glsl_name(Some(name))).transpose()?;
        if let Some(name) = target.as_ref().filter(|_| !targets.contains(&target)) {
            effect.add_target(name, pass);
        }
        targets.push(target);
    }
    effect.with_passes(shader, beside, if targets.is_empty() { &[None] } else { &targets })
}

impl Effect {
    fn add_image(&mut self, name: &str, image: Option<&str>) {
        let _ = writeln!(self.declarations, "uniform sampler2D {name};");
        let _ = writeln!(
            self.declarations,
            "#define _{name}_imgSize IMG_SIZE({name})\n#define _{name}_imgRect vec4(0.0, 0.0, 1.0, 1.0)"
        );
        self.textures.extend(image.map(|image| (name.to_owned(), format!("{image} linear clamp"))));
    }

    /// Filters count on an input that is as large as the picture.
    fn add_fitted_stand_in(&mut self, shader: &ShaderFile) -> Result<(), Diagnostic> {
        let fit = literal::string(&self.translation.embed(&shader.path, "fit", "frag", "", &copying("Source"))?);
        self.translation.targets.push(entry("inputImage", "(format: Rgba8)"));
        let source = r#"textures: {"Source": "builtin:testcard"}"#;
        self.translation.passes.push(format!(r#"(name: "input", to: ["inputImage"], shader: {fit}, {source})"#));
        self.add_image("inputImage", None);
        Ok(())
    }

    fn add_value(&mut self, name: &str, kind: &str, input: &Value) -> Option<()> {
        let numbers = |key: &str| {
            input[key].as_array().map_or(std::slice::from_ref(&input[key]), Vec::as_slice).iter().filter_map(number)
        };
        let (least, most) = (numbers("MIN").reduce(f64::min), numbers("MAX").reduce(f64::max));
        let mut hint = least.zip(most).map_or(String::new(), |(least, most)| format!(" // range {least} {most}"));
        let (glsl_type, mut values) = match kind {
            "float" => ("float", vec![least.unwrap_or(0.0)]),
            "bool" | "event" => ("bool", vec![0.0]),
            "long" => ("int", vec![numbers("VALUES").next().unwrap_or(0.0)]),
            "point2D" => ("vec2", vec![0.0; 2]),
            "color" => ("vec4", vec![1.0; 4]),
            _ => return None,
        };
        if kind == "color" {
            hint = " // color".to_owned();
        } else if numbers("VALUES").next().is_some() {
            let label = |at: usize| {
                list(input, "LABELS")
                    .get(at)
                    .and_then(Value::as_str)
                    .unwrap_or("")
                    .replace([',', '\n', '\r', '\\'], " ")
            };
            let options = numbers("VALUES").enumerate().map(|(at, value)| format!("{} = {}", value as i32, label(at)));
            hint = format!(" // choice {}", Vec::from_iter(options).join(", "));
        }
        for (value, given) in values.iter_mut().zip(numbers("DEFAULT")) {
            *value = given;
        }
        let _ = writeln!(self.declarations, "uniform {glsl_type} {name};{hint}");
        let values = Vec::from_iter(values.into_iter().map(|value| value as f32));
        let value = if glsl_type == "bool" { (values[0] != 0.0).to_string() } else { literal::numbers(&values) };
        self.translation.uniforms.push(entry(name, &value));
        Some(())
    }

    fn add_target(&mut self, name: &str, pass: &Value) {
        let side = |key: &str| match (number(&pass[key]), pass[key].as_str()) {
            (Some(pixels), _) => pixels.max(1.0).round().to_string(),
            (None, formula) => literal::string(formula.unwrap_or(&format!("${key}"))),
        };
        let is_sized = !pass["WIDTH"].is_null() || !pass["HEIGHT"].is_null();
        let size = if is_sized { format!(", size: ({}, {})", side("WIDTH"), side("HEIGHT")) } else { String::new() };
        let format = if is_on(&pass["FLOAT"]) { "Rgba32F" } else { "Rgba8" };
        self.translation.targets.push(entry(name, &format!("(format: {format}{size})")));
        self.add_image(name, None);
    }

    /// Each pass is compiled for its own number, so that it reads only the targets that it needs.
    fn with_passes(
        self,
        shader: &ShaderFile,
        beside: &Surroundings,
        targets: &[Option<String>],
    ) -> Result<Translation, Diagnostic> {
        let Self { mut translation, declarations, textures } = self;
        let mut embed = |title, extension, code: &str| translation.embed(&shader.path, title, extension, "", code);
        let inputs = format!("#include \"{}\"\n", embed("inputs", "glsl", &declarations)?);
        let own = format!("#include \"{}\"\n", text::file_name(&shader.path));
        let mut shaders = Vec::new();
        if let Some(vertex) = beside.vertex {
            shaders.push(embed("vertex", "vert", &format!("{inputs}{VERTEX}#include \"{vertex}\"\n"))?);
        }
        let coordinate = if beside.vertex.is_some() {
            "in vec2 isf_FragNormCoord;"
        } else {
            "#define isf_FragNormCoord (gl_FragCoord.xy / RENDERSIZE)"
        };
        shaders.push(embed("main", "frag", &format!("{inputs}{coordinate}\n{own}"))?);
        let shown = match targets.last() {
            Some(Some(last)) => Some(embed("result", "frag", &copying(last))?),
            _ => None,
        };

        let (shaders, textures) = (
            Vec::from_iter(shaders.iter().map(|name| literal::string(name))).join(", "),
            map_field("textures", &textures),
        );
        for (index, target) in targets.iter().enumerate() {
            let to = match target {
                Some(target) => format!("to: [\"{target}\"]"),
                None if index + 1 == targets.len() => "name: \"result\", blend: Alpha".to_owned(),
                None => continue,
            };
            let name = target.as_ref().map_or(String::new(), |target| format!("name: \"{target}\", "));
            translation
                .passes
                .push(format!("({name}{to}, shader: [{shaders}], defines: {{\"PASSINDEX\": {index}}}{textures})"));
        }
        translation.passes.extend(
            shown.map(|shader| format!("(name: \"result\", blend: Alpha, shader: {})", literal::string(&shader))),
        );
        Ok(translation)
    }
}
