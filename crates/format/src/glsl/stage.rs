//! The stages of a program, and which file is which.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Reference};
use crate::table::extension;

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ShaderStage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
}

impl ShaderStage {
    /// What a file's extension says.
    pub fn of(name: &str) -> Option<Self> {
        Some(match &extension(Path::new(name))[..] {
            "vert" | "vs" | "vsh" => Self::Vertex,
            "tesc" | "tcs" => Self::TessControl,
            "tese" | "tes" => Self::TessEvaluation,
            "geom" | "gs" => Self::Geometry,
            "frag" | "fs" | "fsh" => Self::Fragment,
            "comp" | "cs" => Self::Compute,
            _ => return None,
        })
    }

    pub fn is_tessellation(self) -> bool {
        matches!(self, Self::TessControl | Self::TessEvaluation)
    }

    /// The last is the fragment shader, the first the vertex shader, and one between them the geometry shader.
    pub fn by_position(names: Vec<Reference>) -> Vec<(Self, Reference)> {
        let count = names.len();
        let stage = |index: usize| match index {
            _ if index + 1 == count => Self::Fragment,
            0 => Self::Vertex,
            _ => Self::Geometry,
        };
        names.into_iter().enumerate().map(|(index, name)| (stage(index), name)).collect()
    }

    /// By extension, or else by position.
    pub fn assign(names: Vec<Reference>) -> Result<Vec<(Self, Reference)>, Diagnostic> {
        let by_extension = |(stage, name): (Self, Reference)| (Self::of(&name.name).unwrap_or(stage), name);
        let mut stages: Vec<_> = Self::by_position(names).into_iter().map(by_extension).collect();
        stages.sort_by_key(|(stage, _)| *stage);
        for [(before, other), (stage, name)] in stages.array_windows() {
            if before == stage {
                return Err(name.span.error(format!("`{}` and `{}` are for the same stage", other.name, name.name)));
            } else if *stage == Self::Compute {
                return Err(name.span.error("a compute shader runs by itself; give it a pass of its own"));
            }
        }
        match stages.iter().find(|(stage, _)| *stage == Self::TessControl) {
            Some((_, name)) if stages.iter().all(|(stage, _)| *stage != Self::TessEvaluation) => {
                Err(name.span.error("a tessellation control shader needs an evaluation shader (`.tese`) after it"))
            }
            _ => Ok(stages),
        }
    }
}
