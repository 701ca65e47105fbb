//! The fields that describe a frame: targets, buffers and passes.

use serde::Deserialize;

use super::expression::Expression;
use super::loose;
use super::state::{Blending, DepthTest, PassState, Stencil};
use super::values::{self, Named};
use crate::image::{Filter, Sampling, Wrap};
use crate::limits;
use crate::model::{Blend, Cull, UniformValue};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum TargetFormat {
    Rgba8,
    #[default]
    Rgba16F,
    Rgba32F,
    Depth,
}

impl TargetFormat {
    pub fn texel_bytes(self) -> u64 {
        match self {
            Self::Rgba8 | Self::Depth => 4,
            Self::Rgba16F => 8,
            Self::Rgba32F => 16,
        }
    }
}

/// What becomes of a target's feedback when its size changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Resize {
    #[default]
    Stretch,
    /// Each texel stays where it is.
    Crop,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    pub format: TargetFormat,
    #[serde(deserialize_with = "loose::size")]
    pub size: Option<[Expression; 2]>,
    #[serde(deserialize_with = "values::optional_positive")]
    pub scale: Option<f32>,
    pub cube: bool,
    /// 0 if it is no array.
    #[serde(deserialize_with = "values::count::<1, { limits::LAYERS }, _>")]
    pub layers: u32,
    pub mips: bool,
    pub filter: Filter,
    pub wrap: Wrap,
    pub resize: Resize,
}

impl Default for Target {
    fn default() -> Self {
        let (format, size, scale, cube, layers, mips, filter, resize) = Default::default();
        Self { format, size, scale, cube, layers, mips, filter, wrap: Wrap::Clamp, resize }
    }
}

impl Target {
    /// A cube's faces are as wide as they are high.
    pub fn size_in(&self, picture: [usize; 2], uniforms: &Named<UniformValue>) -> [usize; 2] {
        let sides = match &self.size {
            Some(sides) => sides.each_ref().map(|side| side.evaluate(picture, uniforms)),
            None => picture.map(|side| (side as f64 * f64::from(self.scale.unwrap_or(1.0))).round()),
        };
        let [width, height] = sides.map(|side| (side as u32).max(1) as usize);
        [if self.cube { height } else { width }, height]
    }

    pub fn slices(&self) -> usize {
        if self.cube { 6 } else { self.layers.max(1) as usize }
    }

    pub fn levels(&self, size: [usize; 2]) -> usize {
        if self.mips { size[0].max(size[1]).ilog2() as usize + 1 } else { 1 }
    }

    pub fn sampling(&self) -> Sampling {
        Sampling { wrap: [self.wrap; 2], magnify: self.filter, minify: self.filter, mipmap: Some(self.filter) }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageBuffer {
    #[serde(deserialize_with = "values::count::<1, { limits::TARGET_BYTES as u32 }, _>")]
    pub bytes: u32,
}

impl StorageBuffer {
    /// Drivers round the size of a block up to that of a `vec4`.
    pub fn padded(&self) -> usize {
        (self.bytes as usize).next_multiple_of(16)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Drawn {
    All,
    /// Placements, with their children.
    Named(Vec<String>),
}

impl Drawn {
    pub fn names(&self) -> &[String] {
        if let Self::Named(names) = self { names } else { &[] }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clear {
    Yes,
    No,
    /// As the picture is, with the sky.
    Background,
    /// For all targets, or by target.
    Colours(Vec<[f32; 4]>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pass {
    pub name: Option<String>,
    #[serde(deserialize_with = "loose::drawn")]
    pub draw: Option<Drawn>,
    #[serde(deserialize_with = "loose::names")]
    pub shader: Vec<String>,
    /// `None` is the picture.
    #[serde(deserialize_with = "loose::optional_names")]
    pub to: Option<Vec<String>>,
    pub depth: Option<String>,
    #[serde(deserialize_with = "loose::clear")]
    pub clear: Option<Clear>,
    pub view: Option<String>,
    pub uniforms: Named<UniformValue>,
    pub textures: Named<String>,
    #[serde(deserialize_with = "loose::defines")]
    pub defines: Vec<(String, String)>,
    #[serde(deserialize_with = "loose::blending")]
    pub blend: Vec<Blending>,
    #[serde(deserialize_with = "loose::cull")]
    pub cull: Option<Cull>,
    #[serde(deserialize_with = "loose::depth_test")]
    pub depth_test: Option<DepthTest>,
    pub stencil: Option<Stencil>,
    #[serde(deserialize_with = "values::count::<0, { limits::PASSES as u32 }, _>")]
    pub repeat: u32,
    pub passes: Option<Vec<Pass>>,
    #[serde(deserialize_with = "loose::groups")]
    pub groups: Option<[u32; 3]>,
}

impl Default for Pass {
    fn default() -> Self {
        let (name, draw, shader, to, depth, clear, view, uniforms) = Default::default();
        let (textures, defines, blend, cull, depth_test, stencil, passes, groups) = Default::default();
        Self {
            name,
            draw,
            shader,
            to,
            depth,
            clear,
            view,
            uniforms,
            textures,
            defines,
            blend,
            cull,
            depth_test,
            stencil,
            repeat: 1,
            passes,
            groups,
        }
    }
}

impl Pass {
    /// What its draws are sorted by. Factors count as adding, and `state` then has them.
    pub fn blend_mode(&self) -> Option<Blend> {
        match self.blend[..] {
            [] => None,
            [Blending::Mode(mode)] => Some(mode),
            _ => Some(Blend::Add),
        }
    }

    pub fn state(&self) -> PassState {
        PassState {
            blending: if matches!(self.blend[..], [Blending::Mode(_)]) { Vec::new() } else { self.blend.clone() },
            comparison: self.depth_test.map(|test| test.comparison).unwrap_or_default(),
            stencil: self.stencil,
        }
    }
}
