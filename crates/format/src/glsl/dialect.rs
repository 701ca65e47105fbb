//! Brings old GLSL, GLSL ES and Shadertoy's dialect to what a 3.3 core context compiles.

use std::fmt::Write;

use super::symbols::DeclarationKind;
use super::tokens::{TokenRange, Tokens};
use super::{Expanded, ShaderStage, probes, words};

const SHADERTOY_UNIFORMS: [(&str, &str); 17] = [
    ("iResolution", "vec3 iResolution"),
    ("iTime", "float iTime"),
    ("iGlobalTime", "float iGlobalTime"),
    ("iGlobalDelta", "float iGlobalDelta"),
    ("iGlobalFrame", "int iGlobalFrame"),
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

/// Built into desktop GLSL but not into WebGL, whose users often write their own. Apple refuses that.
const NOISE_FUNCTIONS: [&str; 4] = ["noise1", "noise2", "noise3", "noise4"];

/// Extensions of GLSL ES whose features are core here.
const ES_EXTENSIONS: [&str; 3] = ["GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod", "GL_EXT_frag_depth"];

/// The text to hand to the driver.
pub struct Compilable {
    pub text: String,
    /// Lines of our own before the first of the user's.
    pub(super) prelude_lines: usize,
}

impl Expanded {
    /// `defines` are further macros, by the renderer's choice. `probes` number the calls to compile, in order.
    pub fn compilable(&self, defines: &[String], probes: &[usize]) -> Compilable {
        let probes = if self.has_probes() { probes } else { &[] };
        let setup = if probes.is_empty() { self.zeroed_outputs() } else { probes::RESET.to_owned() };
        let wraps_main = !setup.is_empty() && (self.is_shadertoy() || self.has_function("main"));
        let mut declarations = self.own_declarations(!probes.is_empty());
        if wraps_main {
            declarations += "#define main hotset_main\n";
        }
        // Extensions have to come before any declaration, ours included.
        let hoists = !declarations.is_empty();
        let mut text = self.header(defines, hoists) + &declarations;
        let prelude_lines = text.lines().count();

        let mut replacements = self.replacements(probes).into_iter().peekable();
        let mut problems = self.problems.iter().peekable();
        for index in 0..self.lines.len() {
            let (line, mut translated, mut copied) = (self.line(index), String::new(), 0);
            while let Some((token_range, replacement)) =
                replacements.next_if(|(token_range, _)| token_range.line == index)
            {
                translated += &line.code[copied..token_range.bytes.start];
                translated += &replacement;
                copied = token_range.bytes.end;
            }
            translated += &line.code[copied..];
            match line.directive() {
                _ if problems.next_if(|(at, _)| *at == index).is_some() => text += "#error cannot include",
                Some(("version" | "line", _)) => {}
                Some(("extension", rest)) if hoists || ES_EXTENSIONS.iter().any(|name| rest.starts_with(name)) => {}
                _ => text += &translated,
            }
            text.push('\n');
        }
        if self.is_shadertoy() {
            text += "void main() {\n    vec4 colour = vec4(0.0);\n    mainImage(colour, gl_FragCoord.xy);\n";
            text += "    hotset_FragColor = colour;\n}\n";
        }
        if wraps_main {
            let _ = writeln!(text, "#undef main\nvoid main() {{\n    {setup}\n    hotset_main();\n}}");
        }
        Compilable { text, prelude_lines }
    }

    /// The version, extensions and macros.
    fn header(&self, defines: &[String], hoists_extensions: bool) -> String {
        let version = self.version().or(self.needed_version().map(|(version, _)| version));
        let mut text = format!("#version {}\n", version.unwrap_or(0).max(330));
        let mut enable = |name: &str| text += &format!("#ifdef {name}\n#extension {name} : enable\n#endif\n");
        for (_, name) in self.directives("extension").filter_map(|rest| words(rest).next()) {
            if hoists_extensions && name != "all" && !ES_EXTENSIONS.contains(&name) {
                enable(name);
            }
        }
        // GLSL ES 3.0 has these built in.
        if self.symbols.used_names().any(|name| name.contains("pack") && name.ends_with("2x16")) {
            enable("GL_ARB_shading_language_packing");
        }
        for (name, value) in &self.defines {
            let _ = writeln!(text, "#define {name} {}", value.replace(['\n', '\\'], " "));
        }
        for define in defines {
            let _ = writeln!(text, "#ifndef {}\n#define {define}\n#endif", define.split(' ').next().unwrap_or(""));
        }
        // Shadertoy has it as 0 on phones.
        if self.is_shadertoy() && self.mentions("HW_PERFORMANCE") && !self.symbols.declares("HW_PERFORMANCE") {
            text += "#ifndef HW_PERFORMANCE\n#define HW_PERFORMANCE 1\n#endif\n";
        }
        text
    }

    pub(super) fn directives(&self, wanted: &'static str) -> impl Iterator<Item = &str> {
        let all = (0..self.lines.len()).filter_map(|line| self.line(line).directive());
        all.filter(move |(name, _)| *name == wanted).map(|(_, rest)| rest)
    }

    /// The desktop version that has what the written one has.
    fn version(&self) -> Option<u32> {
        let written = self.directives("version").next()?.split_whitespace().next()?.parse().ok()?;
        Some(if matches!(written, 310 | 320) { 430 } else { written })
    }

    /// Short shaders make their entry with a macro, which counts too.
    fn has_function(&self, name: &str) -> bool {
        let is_function = |kind| matches!(kind, DeclarationKind::Function | DeclarationKind::Macro);
        self.symbols.named(name).any(|declaration| is_function(declaration.kind))
            || (self.symbols.uses(name) && !self.symbols.declares(name))
    }

    pub(super) fn is_shadertoy(&self) -> bool {
        self.stage == ShaderStage::Fragment && self.has_function("mainImage") && !self.has_function("main")
    }

    /// What the dialect has built in.
    fn own_declarations(&self, is_probed: bool) -> String {
        let (mut text, is_shadertoy) = (String::new(), self.is_shadertoy());
        if is_shadertoy || self.symbols.uses("gl_FragColor") || self.symbols.uses("gl_FragData") {
            text += "layout(location = 0) out vec4 hotset_FragColor;\n";
        }
        for (name, declaration) in SHADERTOY_UNIFORMS {
            // Shaders from before `iTime` were often mended with a macro or a variable of the old name.
            let is_declared = self.symbols.find(DeclarationKind::Uniform, name).is_some()
                || (name.starts_with("iGlobal") && self.symbols.declares(name));
            if is_shadertoy && self.symbols.uses(name) && !is_declared {
                let _ = writeln!(text, "uniform {declaration};");
            }
        }
        if self.has_probes() {
            text += probes::IDLE_SUPPORT;
        }
        if is_probed {
            text += probes::SUPPORT;
        }
        text
    }

    /// In the order of the text.
    fn replacements(&self, probes: &[usize]) -> Vec<(TokenRange, String)> {
        let tokens = Tokens::new(self.tokens().collect());
        let (is_old, has_probes) = (self.version().is_none_or(|version| version < 130), self.has_probes());
        let (mut replacements, mut calls) = (Vec::new(), 0..);
        for (index, token) in tokens.all.iter().enumerate() {
            let (word, next) = (token.text, tokens.text(index + 1));
            let mut replace =
                |at: usize, text: &str| replacements.push((tokens.all[at].token_range(), text.to_owned()));
            match word {
                "gl_FragData" if [1, 2, 3].map(|ahead| tokens.text(index + ahead)) == ["[", "0", "]"] => {
                    replace(index, "hotset_FragColor");
                    for at in index + 1..=index + 3 {
                        replace(at, "");
                    }
                }
                // WebGL starts an `out` parameter at zero, and short shaders count on that.
                "out" if tokens.before(index) == "(" && tokens.text(index.wrapping_sub(2)) == "mainImage" => {
                    replace(index, "inout")
                }
                // These became keywords later, as which they are followed by a word or a bracket.
                "flat" | "smooth" | "layout"
                    if is_old && !tokens.is_identifier(index + 1) && !matches!(next, "(" | "#") =>
                {
                    replace(index, &format!("hotset_{word}"))
                }
                "attribute" => replace(index, "in"),
                "varying" => replace(index, if self.stage == ShaderStage::Vertex { "out" } else { "in" }),
                // Old shaders often call their sampler `texture`, which hides the function.
                "texture" if is_old && next != "(" && !token.is_in_directive => replace(index, "hotset_texture"),
                "probe" if has_probes && probes::is_call(&tokens, index) => {
                    match calls.next().filter(|number| probes.binary_search(number).is_ok()) {
                        Some(number) => {
                            replace(index, "hotset_probe");
                            replace(index + 1, &format!("({number}, "));
                        }
                        None => replace(index, "hotset_idle_probe"),
                    }
                }
                _ if NOISE_FUNCTIONS.contains(&word)
                    && self.symbols.find(DeclarationKind::Function, word).is_some() =>
                {
                    replace(index, &format!("hotset_{word}"))
                }
                _ => {
                    // A shader that makes its own `texture2D` keeps it.
                    if let Some((_, new)) =
                        OLD_NAMES.iter().find(|(old, _)| *old == word && !self.symbols.declares(old))
                    {
                        replace(index, new);
                    }
                }
            }
        }
        replacements
    }
}
