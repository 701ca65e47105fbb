//! The stages of one program, and what passes into and between them.

use std::sync::Arc;

use super::symbols::{Declaration, DeclarationKind};
use super::{Expanded, ShaderStage};
use crate::diagnostic::{Diagnostic, Span};
use crate::text;

/// A vertex and a fragment stage with any between them, or a compute stage.
#[derive(Clone, Debug)]
pub struct Shader(Vec<Arc<Expanded>>);

impl Shader {
    pub fn new(stages: impl IntoIterator<Item = Arc<Expanded>>) -> Self {
        let mut stages: Vec<_> = stages.into_iter().collect();
        stages.sort_by_key(|stage| stage.stage);
        Self(stages)
    }

    /// In the order in which they run.
    pub fn stages(&self) -> impl DoubleEndedIterator<Item = &Arc<Expanded>> {
        self.0.iter()
    }

    pub fn stage(&self, wanted: ShaderStage) -> Option<&Arc<Expanded>> {
        self.stages().find(|stage| stage.stage == wanted)
    }

    /// The vertex or compute stage.
    pub fn first(&self) -> &Arc<Expanded> {
        &self.0[0]
    }

    /// The fragment or compute stage.
    pub fn last(&self) -> &Arc<Expanded> {
        &self.0[self.0.len() - 1]
    }

    pub fn with_fragment(&self, fragment: Arc<Expanded>) -> Self {
        Self::new(self.stages().filter(|stage| stage.stage != ShaderStage::Fragment).cloned().chain([fragment]))
    }

    pub fn is_compute(&self) -> bool {
        self.first().stage == ShaderStage::Compute
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.users_stages().any(|stage| stage.mentions(name))
    }

    pub fn users_stages(&self) -> impl DoubleEndedIterator<Item = &Arc<Expanded>> {
        self.stages().filter(|stage| !stage.is_built_in())
    }

    pub fn is_built_in(&self) -> bool {
        self.users_stages().next().is_none()
    }

    pub fn includes_built_in(&self, name: &str) -> bool {
        self.stages().any(|stage| stage.includes_built_in(name))
    }

    /// Whether it is the built-in material, or builds on it.
    pub fn has_material(&self) -> bool {
        self.includes_built_in("material.glsl")
    }

    /// Unlike `mentions`, this leaves out our includes.
    pub fn user_wrote(&self, name: &str) -> bool {
        self.stages().flat_map(|stage| &stage.files).any(|file| !file.is_built_in() && file.names.contains(name))
    }

    /// Returns whether a span lies in hotset's own GLSL, where a user can mend nothing.
    pub fn is_in_built_in_file(&self, span: &Span) -> bool {
        self.stages().flat_map(|stage| &stage.files).any(|file| file.is_built_in() && file.path == span.file)
    }

    /// Whether its vertices may end up anywhere.
    pub fn moves_vertices(&self) -> bool {
        self.users_stages().any(|stage| stage.stage != ShaderStage::Fragment)
    }

    /// The declaration behind a uniform's name as OpenGL gives it.
    pub fn uniform(&self, reflected: &str) -> Option<&Declaration> {
        self.stages().find_map(|stage| stage.symbols.uniform(reflected))
    }

    /// Mistakes that drivers link without a word.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if !self.is_compute() && !self.stages().any(|stage| stage.symbols.may_write("gl_Position")) {
            let span = self.first().span_of("main").unwrap_or_else(|| self.first().start());
            warnings.push(span.warning("this vertex shader never writes `gl_Position`, so nothing is drawn"));
        }
        for (before, after) in self.stages().zip(self.stages().skip(1)) {
            // Some of ours are there only for some materials.
            let inputs = after.read_inputs().filter(|input| {
                let origin = after.lines[input.token_range.line];
                origin.is_certain || !after.files[origin.file].is_built_in()
            });
            for mut warning in inputs.filter_map(|input| unwritten(before, after, input)) {
                if self.is_in_built_in_file(&warning.span) {
                    warning.span = if before.is_built_in() { after.start() } else { before.start() };
                }
                warnings.push(warning);
            }
        }
        warnings
    }
}

fn unwritten(before: &Expanded, after: &Expanded, input: &Declaration) -> Option<Diagnostic> {
    let name = &input.name;
    let outputs = || before.symbols.of_kind(DeclarationKind::Output).filter(|output| !output.is_in_block);
    let by_location = || outputs().find(|output| output.location.is_some() && output.location == input.location);
    if let Some(output) = before.symbols.find(DeclarationKind::Output, name).or_else(by_location) {
        let message = format!("`{}` is never written, but the next stage reads it", output.name);
        return (!before.symbols.may_write(&output.name)).then(|| before.span(&output.token_range).warning(message));
    }
    // A macro may declare it.
    if input.location.is_some()
        || (before.symbols.may_write(name) && !before.symbols.declares(name) && !before.is_built_in())
    {
        return None;
    }
    let written: Vec<&str> = outputs().map(|output| &output.name[..]).collect();
    let mut help = text::suggestion(name, written.iter().copied());
    if help.is_empty() {
        help = format!("; it writes {}", if written.is_empty() { "nothing".into() } else { written.join(", ") });
    }
    Some(
        after
            .span(&input.token_range)
            .warning(format!("`{name}` is read, but the stage before does not write it{help}")),
    )
}

impl Expanded {
    /// Its inputs outside blocks that its code uses, in the order of declaration.
    pub fn read_inputs(&self) -> impl Iterator<Item = &Declaration> {
        let inputs = self.symbols.of_kind(DeclarationKind::Input);
        inputs.filter(|input| !input.is_in_block && self.symbols.uses(&input.name))
    }

    /// The same in order of location. Linkers differ in the locations that they give, so here each input without one
    /// takes the lowest that is free.
    pub fn inputs_by_location(&self) -> Vec<&Declaration> {
        let mut seen = rustc_hash::FxHashSet::default();
        let inputs: Vec<_> = self.read_inputs().filter(|input| seen.insert(&input.name)).collect();
        let taken: rustc_hash::FxHashSet<u32> = inputs.iter().filter_map(|input| input.location).collect();
        let mut free = (0..).filter(|location| !taken.contains(location));
        let mut located: Vec<_> =
            inputs.into_iter().map(|input| (input.location.or_else(|| free.next()), input)).collect();
        located.sort_by_key(|&(location, _)| location);
        located.into_iter().map(|(_, input)| input).collect()
    }

    /// What it uses that OpenGL 3.3 lacks: the version that has it, as in `#version`, and what it is.
    pub fn needed_version(&self) -> Option<(u32, &'static str)> {
        let asks_for_extensions = self.directives("extension").next().is_some();
        let has_image = || self.symbols.of_kind(DeclarationKind::Uniform).any(Declaration::is_image);
        match self.stage {
            ShaderStage::Compute => Some((430, "a compute shader")),
            _ if !asks_for_extensions && self.storage_blocks().next().is_some() => Some((430, "a storage buffer")),
            _ if !asks_for_extensions && has_image() => Some((420, "an image uniform")),
            stage if stage.is_tessellation() => Some((400, "tessellation")),
            _ => None,
        }
    }

    pub fn storage_blocks(&self) -> impl Iterator<Item = &Declaration> {
        self.symbols.of_kind(DeclarationKind::Type).filter(|block| block.has("buffer"))
    }

    /// Its outputs with their locations. Those without one follow each other.
    pub fn outputs_by_location(&self) -> impl Iterator<Item = (usize, &Declaration)> {
        let outputs = self
            .symbols
            .of_kind(DeclarationKind::Output)
            .filter(|output| self.lines[output.token_range.line].is_certain);
        outputs.enumerate().map(|(index, output)| (output.location.map_or(index, |location| location as usize), output))
    }

    /// Statements that zero the outputs which a vertex shader never writes. Left alone, they would hold anything.
    pub(super) fn zeroed_outputs(&self) -> String {
        const NUMERIC: [&str; 7] = ["float", "int", "uint", "vec", "ivec", "uvec", "mat"];
        let mut statements = String::new();
        for output in self.symbols.of_kind(DeclarationKind::Output).filter(|_| self.stage == ShaderStage::Vertex) {
            let Declaration { name, type_name, .. } = output;
            let is_numeric = NUMERIC.contains(&type_name.trim_end_matches(['2', '3', '4', 'x']));
            let is_plain = is_numeric && !output.is_array && !output.is_in_block;
            if is_plain && self.lines[output.token_range.line].is_certain && !self.symbols.may_write(name) {
                statements += &format!("{name} = {type_name}(0); ");
            }
        }
        statements
    }
}
