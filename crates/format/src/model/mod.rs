//! The `.model` file, which names a mesh and says how to draw it.

mod parser;
mod references;
#[cfg(test)]
mod tests;
mod usage;

pub use parser::parse;
pub use references::{file_role, references, text_for_mesh, with_texture};
pub use usage::{STATEMENTS, Usage};

use crate::diagnostic::{Reference, Span};
use crate::glsl::ShaderStage;
use crate::texture::TextureStatement;

/// How a fragment's colour is combined with what is already in the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Blend {
    #[default]
    Off,
    Alpha,
    Add,
}

/// The side of each triangle that is not drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    #[default]
    Back,
    Front,
    Off,
}

/// Whether a fragment is tested against the depth buffer, and written to it. `Read` only tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Depth {
    #[default]
    On,
    Read,
    Off,
}

#[derive(Clone, Debug, PartialEq)]
pub enum UniformValue {
    Numbers(Vec<f64>),
    /// The name of a built-in uniform to follow.
    Tie(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct UniformStatement {
    pub name: String,
    pub span: Span,
    pub value: UniformValue,
}

/// The statements that can differ between the materials of a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    pub shaders: Vec<(ShaderStage, Reference)>,
    pub textures: Vec<TextureStatement>,
    pub uniforms: Vec<UniformStatement>,
    pub defines: Vec<(String, String)>,
    pub blend: Option<Blend>,
    pub cull: Option<Cull>,
    pub depth: Option<Depth>,
}

impl Section {
    /// Returns this section, with what it leaves open taken from `base`.
    pub fn over(&self, base: &Self) -> Self {
        let inherited = base.textures.iter().filter(|texture| self.textures.iter().all(|own| own.name != texture.name));
        Self {
            shaders: if self.shaders.is_empty() { &base.shaders } else { &self.shaders }.clone(),
            textures: self.textures.iter().chain(inherited).cloned().collect(),
            uniforms: [&base.uniforms[..], &self.uniforms].concat(),
            defines: [&base.defines[..], &self.defines].concat(),
            blend: self.blend.or(base.blend),
            cull: self.cull.or(base.cull),
            depth: self.depth.or(base.depth),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    pub mesh: Reference,
    /// The node of the mesh to show, with those below it. Without one, the whole mesh is shown.
    pub node: Option<Reference>,
    pub z_up: bool,
    pub scale: f32,
    /// The statements before the first `material`, which apply to all materials.
    pub base: Section,
    /// The name of each `material` statement, with the statements after it.
    pub materials: Vec<(Reference, Section)>,
}

impl ModelFile {
    /// Returns the model file that a mesh stands for when it is placed by itself.
    pub fn bare(mesh: Reference) -> Self {
        Self { mesh, node: None, z_up: false, scale: 1.0, base: Section::default(), materials: Vec::new() }
    }
}
