//! The render state that a pass can set, in OpenGL's terms.

use serde::Deserialize;

use crate::model::{Blend, Cull, Depth};
use crate::scene::description::{record, words};
use crate::scene::reading::values;

words!(Blend: Off, Alpha, Add);
words!(Cull: Back, Front, Off);
words!(Depth: On, Read, Off);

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

words!(
    BlendFactor: Zero, One, SrcColor, OneMinusSrcColor, DstColor, OneMinusDstColor, SrcAlpha, OneMinusSrcAlpha,
    DstAlpha, OneMinusDstAlpha
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blending {
    Mode(Blend),
    /// The factor for the colour that is drawn, and the factor for the colour that the target has.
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

words!(Comparison: Never, Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater, Always);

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

words!(StencilAction: Keep, Zero, Replace, Increment, Decrement, IncrementWrap, DecrementWrap, Invert);

record! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Stencil {
        /// How `value` is compared with the stencil buffer.
        pub test: Comparison = Comparison::Always,

        /// The number that is compared, and that `Replace` writes.
        #[read_with(values::count::<0, 255, _>)]
        pub value: u32 = 1,

        /// The bits that are compared.
        #[read_with(values::count::<0, 255, _>)]
        pub mask: u32 = 255,

        /// What is written where both the stencil test and the depth test pass.
        pub pass: StencilAction = StencilAction::Keep,

        /// What is written where the stencil test fails.
        #[field(written_as("the same as `pass`"))]
        pub fail: StencilAction = StencilAction::Keep,

        /// What is written where the stencil test passes and the depth test fails.
        #[field(written_as("the same as `pass`"))]
        pub depth_fail: StencilAction = StencilAction::Keep,
    }
}

/// The state that all the draws of a pass share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PassState {
    /// One entry for all targets, or one for each. If this is empty, each draw's own mode decides.
    pub blending: Vec<Blending>,
    pub comparison: Comparison,
    pub stencil: Option<Stencil>,
}
