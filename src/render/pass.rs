//! A frame as plain values: passes in order, over named targets. Nothing here is an OpenGL object.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::bindings::Supplied;
use super::shadows::Cascade;
use super::variant::Purpose;
use crate::camera::Lens;
use crate::gpu::{DepthBuffer, Format, Pipeline};

/// A post pass, by what stays the same when others come and go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PostId {
    pub shader: Arc<Path>,
    /// How many passes before it have the same shader.
    pub namesakes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TargetName {
    Shadows,
    Multisampled,
    /// The scene with one sample a pixel, where more is done to it before it is shown.
    Scene,
    Post(PostId),
    /// What is shown.
    Picture,
    /// The depth of what is outlined.
    Mask,
    Probe,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TargetDesc {
    pub name: TargetName,
    pub size: [usize; 2],
    /// By output location.
    pub colours: Vec<Format>,
    pub depth: DepthBuffer,
    pub samples: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Viewport {
    Whole,
    /// Draws are fitted into this part, and clearing keeps to it.
    Region {
        corner: [usize; 2],
        size: [usize; 2],
    },
    /// Draws are fitted to all of the target, but touch one pixel.
    Pixel([usize; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attachment {
    Colour,
    Depth,
    /// The colour that it had one step of time ago.
    PreviousColour,
}

/// What a sampler gets, if the pass's programs have it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub sampler: Supplied,
    pub target: TargetName,
    pub attachment: Attachment,
}

/// Which parts of the scene a pass takes, and how.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PartFilter {
    pub purpose: Purpose,
    pub placements: Option<Range<usize>>,
    /// Of the mesh, with those below it.
    pub node: Option<usize>,
    /// Of the model.
    pub part: Option<usize>,
    /// Everything that is depth tested is drawn opaque.
    pub solid: bool,
    /// Only what casts a shadow, from both sides.
    pub casters: bool,
}

impl PartFilter {
    pub fn all(purpose: Purpose) -> Self {
        Self { purpose, placements: None, node: None, part: None, solid: false, casters: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// With what goes in file order before it.
    Opaque,
    /// With what has no depth test after it.
    Blended,
    Both,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    Nothing,
    Parts(PartFilter, Queue),
    /// One of our own fragment shaders, over the whole viewport.
    Screen(&'static str, Pipeline),
    /// By its position among the post passes that have a program.
    Post(usize),
    /// From a target of the same size, which also resolves samples.
    Copy {
        from: TargetName,
        with_depth: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub draw: Draw,
    pub target: TargetName,
    pub viewport: Viewport,
    /// Of colour and depth, before the draw.
    pub clear: Option<[f32; 4]>,
    pub lens: Lens,
    pub inputs: Vec<Input>,
    /// The call of `probe` to show. This also switches the calls on.
    pub probe_call: Option<usize>,
    /// Gives a `Reading` of its one pixel.
    pub reads_back: bool,
    /// Runs even if nothing that it reads has changed.
    pub is_forced: bool,
}

#[derive(Clone, Debug)]
pub struct PassList {
    /// Each is made at its first write, and keeps its content for as long as every list has it.
    pub targets: Vec<TargetDesc>,
    pub passes: Vec<Pass>,
    /// The scene is lit for this eye, with the shadows of these cascades.
    pub eye: Lens,
    pub cascades: Vec<Cascade>,
}
