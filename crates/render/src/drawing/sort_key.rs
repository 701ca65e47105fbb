//! The order in which a pass draws its items.
//!
//! Every type here derives `Ord`, so the order of the fields and variants in this file is the order of drawing.

use std::cmp::Reverse;

/// An item's place in the draw list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey {
    pub stage: Stage,
    pub order: Order,
    /// The remaining fields break ties by the order of the scene file, so that no picture depends on the sort.
    pub placement: u32,
    pub part: u32,
    /// 0, or 1 for the second draw of a part that is drawn twice.
    pub draw: u8,
}

/// The main sections of a draw list. A pass draws one or several neighbouring stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// What is `fixed` to the eye, and everything in an `ordered` scene.
    FileOrder,
    /// Opaque parts whose colours are ready for the screen.
    OpaqueFlat,
    /// Opaque parts that give linear light.
    OpaqueLit,
    /// Glass, and what blends in linear light. See `transmission_layers`.
    TransmissionLayer(u8),
    /// What blends on the screen, after tone mapping.
    BlendedOnScreen,
    NoDepthTest,
}

/// The order within a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    AsInFile,
    /// Opaque items go by state, and then from near to far so that the depth test rejects hidden pixels early.
    ByState(StateKey, Distance),
    FarToNear(Reverse<Distance>),
}

/// What an opaque item is drawn with, from the most costly change to the least. Items with equal keys end up next to
/// each other, and can share an instanced draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StateKey {
    pub program: u64,
    pub model: u32,
    pub material: u32,
    pub geometry: u32,
    pub uniform_set: Option<u32>,
    pub is_mirrored: bool,
    pub is_two_sided: bool,
}

/// A distance, or its square, that can be ordered. Floats that are not negative order as their bits do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance(u32);

impl Distance {
    pub fn new(distance: f32) -> Self {
        Self(distance.to_bits())
    }
}

impl Order {
    pub fn far_to_near(distance: f32) -> Self {
        Self::FarToNear(Reverse(Distance::new(distance)))
    }
}
