//! Follows the connections between a material's shaders, to find what drives an input.

use glam::Vec4;

use super::stage::{Data, Prim};
use super::traversal::PrimIndex;

/// Connections can form a cycle, so no more than this many are followed.
const MAX_CONNECTIONS: usize = 32;

/// What an input or output gets its value from.
pub enum Source<'a> {
    Constant(&'a Data),
    /// An output of another shader, such as the `rgb` of a texture.
    Shader {
        shader: Shader<'a>,
        output: &'a str,
    },
}

/// Follows an attribute's connection, through the inputs and outputs of materials and node graphs. If that leads to
/// no shader, the result is the last value on the way.
pub fn follow<'a>(prims: &'a PrimIndex<'a>, prim: &'a Prim, attribute_name: &str) -> Option<Source<'a>> {
    let mut attribute = prim.attributes.get(attribute_name)?;
    let mut value = None;
    for _ in 0..MAX_CONNECTIONS {
        value = attribute.value.as_ref().or(value);
        let Some(connection) = &attribute.connection else { break };
        let Some(upstream) = prims.get(&connection.prim_path) else { break };
        if upstream.type_name == "Shader"
            && let Some(output) = connection.attribute.strip_prefix("outputs:")
        {
            return Some(Source::Shader { shader: Shader { prims, prim: upstream }, output });
        }
        let Some(next) = upstream.attributes.get(&connection.attribute) else { break };
        attribute = next;
    }
    value.map(Source::Constant)
}

/// A `Shader` prim. Its methods take the name of an input without the prefix `inputs:`.
#[derive(Clone, Copy)]
pub struct Shader<'a> {
    prims: &'a PrimIndex<'a>,
    prim: &'a Prim,
}

impl<'a> Shader<'a> {
    pub fn name(self) -> &'a str {
        self.prim.name()
    }

    /// Returns the kind of shader, such as `UsdUVTexture`.
    pub fn id(self) -> &'a str {
        self.prim.token("info:id").unwrap_or("without an id")
    }

    pub fn source(self, input: &str) -> Option<Source<'a>> {
        follow(self.prims, self.prim, &format!("inputs:{input}"))
    }

    /// Returns the shader that an input is connected to.
    pub fn upstream(self, input: &str) -> Option<Self> {
        match self.source(input)? {
            Source::Shader { shader, .. } => Some(shader),
            Source::Constant(_) => None,
        }
    }

    pub fn constant(self, input: &str) -> Option<&'a Data> {
        match self.source(input)? {
            Source::Constant(value) => Some(value),
            Source::Shader { .. } => None,
        }
    }

    /// Returns a constant input as four numbers. A scalar is repeated, and a shorter vector is padded with zeros.
    pub fn vector(self, input: &str) -> Option<Vec4> {
        let value = self.constant(input)?;
        let first: Vec4 = *value.vectors().first()?;
        let vector = if value.width() == 1 { Vec4::splat(first.x) } else { first };
        vector.is_finite().then_some(vector)
    }

    pub fn token(self, input: &str) -> Option<&'a str> {
        self.constant(input)?.tokens().first().map(String::as_str)
    }
}
