//! Brings old GLSL, GLSL ES and Shadertoy's dialect to what a 3.3 core context compiles.

use std::fmt::Write;

use super::{Expanded, Stage, words};
use crate::format::diagnostic::{Diagnostic, Place};

const SHADERTOY_UNIFORMS: [(&str, &str); 14] = [
    ("iResolution", "vec3 iResolution"),
    ("iTime", "float iTime"),
    ("iTimeDelta", "float iTimeDelta"),
    ("iFrame", "int iFrame"),
    ("iFrameRate", "float iFrameRate"),
    ("iMouse", "vec4 iMouse"),
    ("iDate", "vec4 iDate"),
    ("iSampleRate", "float iSampleRate = 44100.0"),
    ("iChannelTime", "float iChannelTime[4]"),
    ("iChannelResolution", "vec3 iChannelResolution[4]"),
    ("iChannel0", "sampler2D iChannel0"),
    ("iChannel1", "sampler2D iChannel1"),
    ("iChannel2", "sampler2D iChannel2"),
    ("iChannel3", "sampler2D iChannel3"),
];

const OLD_NAMES: [(&str, &str); 11] = [
    ("gl_FragColor", "hotset_FragColor"),
    ("gl_FragDepthEXT", "gl_FragDepth"),
    ("texture1D", "texture"),
    ("texture2D", "texture"),
    ("texture3D", "texture"),
    ("textureCube", "texture"),
    ("texture2DProj", "textureProj"),
    ("texture2DLod", "textureLod"),
    ("texture2DLodEXT", "textureLod"),
    ("textureCubeLod", "textureLod"),
    ("textureCubeLodEXT", "textureLod"),
];

/// Extensions of GLSL ES whose features are core here.
const ES_EXTENSIONS: [&str; 3] = ["GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod", "GL_EXT_frag_depth"];

/// The text to hand to the driver.
pub struct Compilable {
    pub text: String,
    /// Lines of our own before the first of the user's.
    pub(super) prelude_lines: usize,
}

impl Expanded {
    /// `switches` are further macros to define, by the renderer's choice.
    pub fn compilable(&self, switches: &[String]) -> Compilable {
        let (version, declarations) = (self.version(), self.declarations());
        let mut text = format!("#version {}\n", version.filter(|&version| version > 330).unwrap_or(330));
        // Extensions have to come before any declaration, ours included.
        let hoists = !declarations.is_empty();
        for name in self.directives("extension").filter_map(|rest| words(rest).next()).map(|(_, name)| name) {
            if hoists && name != "all" && !ES_EXTENSIONS.contains(&name) {
                let _ = writeln!(text, "#ifdef {name}\n#extension {name} : enable\n#endif");
            }
        }
        // GLSL ES 3.0 has these built in.
        if self.words.iter().any(|word| word.contains("pack") && word.ends_with("2x16")) {
            text +=
                "#ifdef GL_ARB_shading_language_packing\n#extension GL_ARB_shading_language_packing : enable\n#endif\n";
        }
        text.extend(
            self.defines.iter().map(|(name, value)| format!("#define {name} {}\n", value.replace(['\n', '\\'], " "))),
        );
        text.extend(switches.iter().map(|switch| format!("#define {switch}\n")));
        text += &declarations;
        let prelude_lines = text.lines().count();

        let has_probes = self.has_probes();
        let is_old = version.is_none_or(|version| version < 130);
        // A shader that makes its own `texture2D` keeps it.
        let renamed: Vec<_> = OLD_NAMES.into_iter().filter(|(old, _)| self.uses(old) && !self.declares(old)).collect();
        let mut problems = self.problems.iter().peekable();
        for (index, &(file, line)) in self.lines.iter().enumerate() {
            let line = &self.files[file].lines[line];
            match line.directive() {
                _ if problems.next_if(|(at, _)| *at == index).is_some() => text += "#error cannot include",
                Some(("version" | "line", _)) => {}
                Some(("extension", rest)) if hoists || ES_EXTENSIONS.iter().any(|name| rest.starts_with(name)) => {}
                _ => self.translate(&line.code, &renamed, is_old, has_probes.then_some(index), &mut text),
            }
            text.push('\n');
        }
        if self.is_shadertoy() {
            text += "void main() {\n    vec4 colour = vec4(0.0);\n    mainImage(colour, gl_FragCoord.xy);\n";
            text += "    hotset_FragColor = colour;\n}\n";
        }
        if has_probes {
            text += "#ifdef HOTSET_PROBING\n#undef main\n";
            text +=
                "void main() {\n    hotset_ProbeValue = hotset_ProbeSize = vec4(0.0);\n    hotset_main();\n}\n#endif\n";
        }
        Compilable { text, prelude_lines }
    }

    fn directives(&self, wanted: &'static str) -> impl Iterator<Item = &str> {
        let all = self.lines.iter().filter_map(|&(file, line)| self.files[file].lines[line].directive());
        all.filter(move |(name, _)| *name == wanted).map(|(_, rest)| rest)
    }

    /// The desktop version that has what the written one has.
    fn version(&self) -> Option<u32> {
        let written = self.directives("version").next()?.split_whitespace().next()?.parse().ok()?;
        Some(if matches!(written, 310 | 320) { 430 } else { written })
    }

    pub(super) fn is_shadertoy(&self) -> bool {
        self.stage == Stage::Fragment && self.uses("mainImage") && !self.uses("main")
    }

    /// Whether the word follows another, as a name follows its type or `#define`.
    fn declares(&self, name: &str) -> bool {
        let in_line = |code: &str| {
            let follows_a_word = |at: usize| code[..at].trim_end().ends_with(|c: char| c.is_ascii_alphanumeric());
            let pairs = words(code).zip(words(code).skip(1));
            let mut named = pairs.filter(|(_, (at, word))| *word == name && follows_a_word(*at));
            // The body of a macro follows the macro's name, and declares nothing.
            named.any(|((_, before), _)| {
                !matches!(before, "return" | "else" | "do") && (before == "define" || !code.contains('#'))
            })
        };
        self.uses(name) && self.all_code().any(in_line)
    }

    fn has_probes(&self) -> bool {
        self.stage == Stage::Fragment && self.uses("probe") && !self.declares("probe")
    }

    /// Each call of `probe`, with the value of `hotset_ProbeNumber` that selects it.
    pub fn probes(&self) -> Vec<(usize, Place)> {
        let calls = |(line, code)| words(code).filter(|&(_, word)| word == "probe").map(move |(at, _)| (line, at));
        let all = self
            .all_code()
            .enumerate()
            .flat_map(calls)
            .map(|(line, at)| (probe_number(line, at), self.place(line, at)));
        if self.has_probes() { all.collect() } else { Vec::new() }
    }

    fn declarations(&self) -> String {
        let mut text = String::new();
        if self.is_shadertoy() || self.uses("gl_FragColor") || self.uses("gl_FragData") {
            text += "layout(location = 0) out vec4 hotset_FragColor;\n";
        }
        for (name, declaration) in SHADERTOY_UNIFORMS {
            if self.is_shadertoy() && self.uses(name) && !self.pairs("uniform", name) {
                let _ = writeln!(text, "uniform {declaration};");
            }
        }
        if self.has_probes() {
            text += PROBE_SUPPORT;
        }
        text
    }

    fn translate(
        &self,
        code: &str,
        renamed: &[(&str, &str)],
        is_old: bool,
        probe_line: Option<usize>,
        text: &mut String,
    ) {
        let mut copied = 0;
        for (at, word) in words(code) {
            let after = code[at + word.len()..].trim_start();
            let mut end = at + word.len();
            let replacement = match word {
                "gl_FragData" if after.starts_with("[0]") => {
                    end = code.len() - after.len() + 3;
                    "hotset_FragColor".into()
                }
                // WebGL starts an `out` parameter at zero, and short shaders count on that.
                "out" if code[..at].contains("mainImage") && !code[..at].contains(')') => "inout".into(),
                // These became keywords later, as which they are followed by a word or a bracket.
                "flat" | "smooth" | "layout"
                    if is_old && after.starts_with(|next: char| !next.is_alphabetic() && next != '(') =>
                {
                    format!("hotset_{word}")
                }
                "attribute" => "in".into(),
                "varying" => if self.stage == Stage::Vertex { "out" } else { "in" }.into(),
                // Old shaders often call their sampler `texture`, which hides the function.
                "texture" if is_old && !after.starts_with('(') && !code.contains('#') => "hotset_texture".into(),
                "probe" if after.starts_with('(') => {
                    let Some(line) = probe_line else { continue };
                    end = code.len() - after.len() + 1;
                    format!("hotset_probe({}, ", probe_number(line, at))
                }
                _ => match renamed.iter().find(|(old, _)| *old == word) {
                    Some((_, new)) => new.to_string(),
                    None => continue,
                },
            };
            *text += &code[copied..at];
            *text += &replacement;
            copied = end;
        }
        *text += &code[copied..];
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let is_buffer = |word: &&String| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            stem.len() < word.len() && matches!(stem, "u_buffer" | "u_doubleBuffer" | "u_pyramid" | "u_sceneBuffer")
        };
        let buffer = self.words.iter().filter(is_buffer).min().and_then(|word| self.find(word));
        let buffer = buffer.map(|place| {
            place.warning("glslViewer's extra buffers are not supported; for feedback use `PreviousFrame`")
        });
        Vec::from_iter(buffer)
    }
}

/// Differs for each call, short of two that are a multiple of 509 columns apart, and fits an `int`.
fn probe_number(line: usize, offset: usize) -> usize {
    line * 509 + offset % 509
}

/// While nobody probes, a call is an empty statement and its argument is not even compiled.
const PROBE_SUPPORT: &str = "\
#ifdef HOTSET_PROBING
uniform int hotset_ProbeNumber;
layout(location = 1) out vec4 hotset_ProbeValue;
layout(location = 2) out vec4 hotset_ProbeSize;
void hotset_keep(int call, vec4 value, float size) {
    if (call == hotset_ProbeNumber) { hotset_ProbeValue = value; hotset_ProbeSize = vec4(size); }
}
void hotset_probe(int call, bool value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, int value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, uint value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, float value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, vec2 value) { hotset_keep(call, value.xyxy, 2.0); }
void hotset_probe(int call, vec3 value) { hotset_keep(call, value.xyzx, 3.0); }
void hotset_probe(int call, vec4 value) { hotset_keep(call, value, 4.0); }
#define main hotset_main
#else
#define hotset_probe(call, value)
#endif
";
