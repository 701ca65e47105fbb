//! Shadertoy's JSON, as its API gives it and as its site exports it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Translation, entry, map_field};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::glsl;
use crate::references::{FileReference, FileRole};
use crate::scene::{SceneFile, literal};

const CUBE_SIDE: usize = 1024;
const CUBE_ENTRY: &str = "
in vec3 hotset_Direction;
void mainImage(out vec4 color, in vec2 pixel) { mainCubemap(color, pixel, vec3(0.0), normalize(hotset_Direction)); }
";

#[derive(Default, Deserialize)]
#[serde(default)]
struct RenderPass {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    code: String,
    /// Some tools keep the code in a file of its own.
    filename: String,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    id: Value,
    channel: usize,
    ctype: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    src: Option<String>,
    filepath: Option<String>,
    /// Its switches are strings or bools.
    sampler: Value,
}

#[derive(Deserialize)]
struct Output {
    id: Value,
}

/// Lists the files of code that the passes name, and the images of their inputs.
pub fn references(json: &str) -> Vec<FileReference> {
    /// An input lies in a list, in a pass, in a list, in a shader, in at most two more values.
    const MOST_LEVELS: usize = 6;
    let mut references = Vec::new();
    let mut values = vec![json];
    for _ in 0..MOST_LEVELS {
        for value in std::mem::take(&mut values) {
            values.extend(
                serde_json::from_str::<Vec<&RawValue>>(value).unwrap_or_default().into_iter().map(RawValue::get),
            );
            for (key, member) in serde_json::from_str::<BTreeMap<String, &RawValue>>(value).unwrap_or_default() {
                match key.as_str() {
                    "filename" => references.extend(FileReference::in_json(json, member, FileRole::Include)),
                    "src" | "filepath" => references.extend(image_reference(json, member)),
                    _ => values.push(member.get()),
                }
            }
        }
    }
    references
}

/// Only the last name of an input's URL counts, and the image is looked for beside the JSON file.
fn image_reference(json: &str, url: &RawValue) -> Option<FileReference> {
    let mut reference = FileReference::in_json(json, url, FileRole::Image)?;
    reference.name = last_name_of(&reference.name).to_owned();
    Some(reference)
}

fn last_name_of(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}

/// A pass that draws, with our name for it.
struct Drawing<'a> {
    pass: &'a RenderPass,
    title: String,
    /// `None` for the picture.
    target: Option<String>,
}

pub fn parse(source: &str, report: &mut Report) -> Result<SceneFile, Diagnostic> {
    let passes = render_passes(source, report)?;
    let (mut translation, origin) = (Translation::default(), report.file.clone());
    let mut common = String::new();
    for pass in &passes {
        match &pass.kind[..] {
            "common" => {
                common = format!("#include \"{}\"\n", translation.embed(&origin, "Common", "glsl", "", &pass.source())?)
            }
            "sound" => report.warn("the Sound pass is skipped, since hotset plays no sound"),
            "image" | "buffer" | "cubemap" => {}
            other => report.warn(format!("a pass of the type `{other}` is not supported, and is skipped")),
        }
    }
    let drawings = in_order(&passes);
    if drawings.iter().all(|drawing| drawing.target.is_some()) {
        return Err(report.failure("there is no Image pass"));
    }
    let common_code: String = passes.iter().filter(|pass| pass.kind == "common").map(RenderPass::source).collect();
    let mut with_mips = Vec::new();
    for Drawing { pass, title, target } in &drawings {
        let mut channels: BTreeMap<usize, Channel> = BTreeMap::new();
        for number in 0..4 {
            if [&pass.code, &common_code]
                .iter()
                .any(|code| glsl::words(code).any(|(_, word)| word == format!("iChannel{number}")))
            {
                channels.insert(number, Channel { sampler: "sampler2D", image: "builtin:black".to_owned() });
            }
        }
        for input in pass.inputs.iter().filter(|input| input.channel < 4) {
            let source =
                drawings.iter().find(|drawing| drawing.feeds(input)).and_then(|drawing| drawing.target.as_deref());
            with_mips.extend(source.filter(|_| input.sampler["filter"] == "mipmap"));
            channels.insert(input.channel, input.channel(source, report));
        }
        let declare = |(number, channel): (&usize, &Channel)| match channel.sampler {
            "sampler3D" => format!("uniform sampler2D iChannel{number};\n"),
            sampler => format!("uniform {sampler} iChannel{number};\n"),
        };
        let has_volume = channels.values().any(|channel| channel.sampler == "sampler3D");
        let prelude = channels.iter().map(declare).collect::<String>() + if has_volume { VOLUME } else { "" } + &common;
        let code = pass.source() + if pass.kind == "cubemap" { CUBE_ENTRY } else { "" };
        let shader = translation.embed(&origin, title, "frag", &prelude, &code)?;
        let textures =
            Vec::from_iter(channels.into_iter().map(|(number, channel)| (format!("iChannel{number}"), channel.image)));
        let to = target.as_ref().map_or(String::new(), |target| format!(", to: [\"{target}\"]"));
        let (shader, textures) = (literal::string(&shader), map_field("textures", &textures));
        translation.passes.push(format!("(name: \"{title}\", shader: {shader}{to}{textures})"));
    }
    for Drawing { pass, target, .. } in &drawings {
        let Some(target) = target else { continue };
        let mips = if with_mips.contains(&&target[..]) { ", mips: true" } else { "" };
        let shape = if pass.kind == "cubemap" {
            format!("cube: true, size: {CUBE_SIDE}")
        } else {
            "format: Rgba32F, resize: Crop".into()
        };
        translation.targets.push(entry(target, &format!("({shape}{mips})")));
    }
    translation.into_scene(&origin)
}

/// Reads flat noise as a volume. Overloading a built-in function would hide it, so calls are renamed.
const VOLUME: &str = "\
vec4 sampled(sampler2D image, vec2 at) { return texture(image, at); }
vec4 sampled(sampler2D image, vec2 at, float level) { return textureLod(image, at, level); }
vec4 sampled(samplerCube image, vec3 at) { return texture(image, at); }
vec4 sampled(samplerCube image, vec3 at, float level) { return textureLod(image, at, level); }
vec4 sampled(sampler2D noise, vec3 at) {
    vec3 cell = fract(at) * 32.0;
    vec4 pairs = textureLod(noise, (cell.xy + vec2(37.0, 17.0) * floor(cell.z)) / 256.0, 0.0);
    return mix(pairs.gaga, pairs.rbrb, fract(cell.z));
}
vec4 sampled(sampler2D noise, vec3 at, float level) { return sampled(noise, at); }
#define sampler3D sampler2D
#define texture sampled
#define textureLod sampled
";

fn render_passes(source: &str, report: &mut Report) -> Result<Vec<RenderPass>, Diagnostic> {
    let whole: Value = serde_json::from_str(source).map_err(|error| {
        Span::at_position(&report.file, source, error.line(), error.column()).error(format!("not valid JSON: {error}"))
    })?;
    let shaders = whole.as_array().or(whole["shaders"].as_array()).map_or(std::slice::from_ref(&whole), Vec::as_slice);
    if shaders.len() > 1 {
        report.warn(format!("the file holds {} shaders; only the first is shown", shaders.len()));
    }
    let shader = shaders.first().map(|shader| shader.get("Shader").unwrap_or(shader));
    let Some(passes) = shader.and_then(|shader| shader.get("renderpass")) else {
        let cause = whole["Error"]
            .as_str()
            .map_or("it has no `renderpass`".to_owned(), |said| format!("the site said \"{said}\""));
        return Err(report.failure(format!("this is not a Shadertoy export: {cause}")));
    };
    Vec::deserialize(passes).map_err(|error| report.failure(format!("`renderpass` is malformed: {error}")))
}

/// Buffers A to D, the cube, then the picture, whatever their order in the file.
fn in_order(passes: &[RenderPass]) -> Vec<Drawing<'_>> {
    let of_kind = |kind: &'static str| passes.iter().filter(move |pass| pass.kind == kind);
    let mut buffers: Vec<(char, &RenderPass)> = Vec::new();
    for pass in of_kind("buffer").take(4) {
        let is_free = |letter: &char| ('A'..='D').contains(letter) && buffers.iter().all(|(taken, _)| taken != letter);
        let letter = pass.name.chars().last().filter(is_free).or_else(|| ('A'..='D').find(is_free));
        buffers.extend(letter.map(|letter| (letter, pass)));
    }
    buffers.sort_by_key(|(letter, _)| *letter);
    let buffer =
        |(letter, pass)| Drawing { pass, title: format!("Buffer {letter}"), target: Some(format!("buffer{letter}")) };
    let cube =
        of_kind("cubemap").next().map(|pass| Drawing { pass, title: "Cube A".into(), target: Some("cubeA".into()) });
    let image = of_kind("image").next().map(|pass| Drawing { pass, title: "Image".into(), target: None });
    buffers.into_iter().map(buffer).chain(cube).chain(image).collect()
}

impl RenderPass {
    fn source(&self) -> String {
        if self.code.is_empty() && !self.filename.is_empty() {
            format!("#include \"{}\"\n", self.filename)
        } else {
            self.code.clone()
        }
    }
}

impl Drawing<'_> {
    fn feeds(&self, input: &Input) -> bool {
        let letter = self.title.bytes().last().unwrap_or(b'A').saturating_sub(b'A');
        let by_preview = input.file_name() == format!("{}0{letter}.png", self.pass.kind);
        input.kind() == self.pass.kind && (by_preview || self.pass.outputs.iter().any(|output| output.id == input.id))
    }
}

struct Channel {
    sampler: &'static str,
    /// As `textures` takes it.
    image: String,
}

impl Input {
    fn kind(&self) -> &str {
        self.ctype.as_deref().or(self.kind.as_deref()).unwrap_or("texture")
    }

    fn file_name(&self) -> &str {
        self.src.as_deref().or(self.filepath.as_deref()).map_or("", last_name_of)
    }

    fn is_on(&self, switch: &str) -> bool {
        self.sampler[switch] == true || self.sampler[switch] == "true"
    }

    /// `target` is that of the pass which it reads, if it reads one.
    fn channel(&self, target: Option<&str>, report: &mut Report) -> Channel {
        let choose = |key: &str, choices: &[&'static str]| {
            *choices.iter().find(|choice| self.sampler[key] == **choice).unwrap_or(&choices[0])
        };
        let sampling =
            format!("{} {}", choose("filter", &["linear", "nearest", "mipmap"]), choose("wrap", &["clamp", "repeat"]));
        let (file, srgb) = (self.file_name(), if self.is_on("srgb") { " srgb" } else { "" });
        let mut stand_in = |image: &str| {
            report.warn(format!(
                "iChannel{} is {} input, which hotset lacks; `{image}` stands in",
                self.channel,
                self.kind()
            ));
            format!("{image} {sampling}")
        };
        let image = match (self.kind(), target) {
            (_, Some(target)) => format!("@{target} {sampling}"),
            ("keyboard", _) => "@Keyboard nearest".to_owned(),
            ("buffer", _) => "builtin:black".to_owned(),
            ("cubemap", _) if file.starts_with("cubemap0") => "builtin:black".to_owned(),
            ("cubemap", _) => {
                let (stem, extension) = file.rsplit_once('.').unwrap_or((file, "jpg"));
                let faces = ["", "_1", "_2", "_3", "_4", "_5"]
                    .map(|face| format!("{}{face}.{extension}", stem.replace(' ', "_")));
                format!("{} {sampling}{srgb} builtin:sky", faces.join(" "))
            }
            ("texture", _) => {
                // Of the site's own images, the noises are PNGs and the photographs are JPEGs.
                let generated = if file.ends_with(".png") { "noise" } else { "clouds" };
                format!("{file} {sampling}{srgb}{} builtin:{generated}", if self.is_on("vflip") { "" } else { " flip" })
            }
            ("volume", _) => stand_in("builtin:noise").replace("clamp", "repeat"),
            ("video" | "webcam", _) => stand_in("builtin:testcard"),
            _ => stand_in("builtin:clouds"),
        };
        let sampler = match self.kind() {
            "cubemap" => "samplerCube",
            "volume" => "sampler3D",
            _ => "sampler2D",
        };
        Channel { sampler, image }
    }
}
