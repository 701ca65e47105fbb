//! The stages of a program, and which of a list of files is which stage.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Reference};
use crate::table::extension;

/// The stages are listed, and compare, in the order in which they run.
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
    /// Returns the stage that a file's extension stands for.
    pub fn of(name: &str) -> Option<Self> {
        Some(match extension(Path::new(name)).as_str() {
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

    /// Assigns stages by position: the last file is the fragment shader, the first is the vertex shader, and one
    /// between them is the geometry shader.
    pub fn by_position(names: Vec<Reference>) -> Vec<(Self, Reference)> {
        let count = names.len();
        let stage = |index: usize| match index {
            _ if index + 1 == count => Self::Fragment,
            0 => Self::Vertex,
            _ => Self::Geometry,
        };
        names.into_iter().enumerate().map(|(index, name)| (stage(index), name)).collect()
    }

    /// Assigns stages by extension, or else by position, and checks that they make one program.
    pub fn assign(names: Vec<Reference>) -> Result<Vec<(Self, Reference)>, Diagnostic> {
        let mut stages = Self::by_position(names);
        for (stage, file) in &mut stages {
            *stage = Self::of(&file.name).unwrap_or(*stage);
        }
        stages.sort_by_key(|(stage, _)| *stage);
        for [(earlier_stage, earlier_file), (stage, file)] in stages.array_windows() {
            if earlier_stage == stage {
                let message = format!("`{}` and `{}` are for the same stage", earlier_file.name, file.name);
                return Err(file.span.error(message));
            }
            if *stage == Self::Compute {
                return Err(file.span.error("a compute shader runs by itself; give it a pass of its own"));
            }
        }
        let file_of = |wanted: Self| stages.iter().find(|(stage, _)| *stage == wanted).map(|(_, file)| file);
        if let Some(control) = file_of(Self::TessControl)
            && file_of(Self::TessEvaluation).is_none()
        {
            let message = "a tessellation control shader needs an evaluation shader (`.tese`) after it";
            return Err(control.span.error(message));
        }
        Ok(stages)
    }
}
