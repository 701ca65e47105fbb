//! The render state that a pass can set, in OpenGL's terms.

use serde::Deserialize;

use super::values;
use crate::model::{Blend, Depth};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendFactor {
    Zero,
    One,
    SrcColor,
    OneMinusSrcColor,
    DstColor,
    OneMinusDstColor,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstAlpha,
    OneMinusDstAlpha,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blending {
    Mode(Blend),
    /// Of what is drawn, and of what is there.
    Factors(BlendFactor, BlendFactor),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub enum Comparison {
    Never,
    Less,
    #[default]
    LessEqual,
    Equal,
    NotEqual,
    GreaterEqual,
    Greater,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DepthTest {
    pub depth: Depth,
    pub comparison: Comparison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum StencilAction {
    Keep,
    Zero,
    Replace,
    Increment,
    Decrement,
    IncrementWrap,
    DecrementWrap,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stencil {
    pub test: Comparison,
    #[serde(deserialize_with = "values::count::<0, 255, _>")]
    pub value: u32,
    #[serde(deserialize_with = "values::count::<0, 255, _>")]
    pub mask: u32,
    pub pass: StencilAction,
    pub fail: StencilAction,
    pub depth_fail: StencilAction,
}

impl Default for Stencil {
    fn default() -> Self {
        let keep = StencilAction::Keep;
        Self { test: Comparison::Always, value: 1, mask: 255, pass: keep, fail: keep, depth_fail: keep }
    }
}

/// What holds for all the draws of a pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PassState {
    /// For all targets, or by target. Empty where each draw's own mode says it all.
    pub blending: Vec<Blending>,
    pub comparison: Comparison,
    pub stencil: Option<Stencil>,
}
