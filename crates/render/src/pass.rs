//! A frame as plain values: passes in order, over named targets. Nothing here is an OpenGL object.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::TargetView;
use crate::execution::refinement::Step;
use crate::shading::bindings::Supplied;
use crate::shading::variant::{Feature, Purpose};
use crate::shadows::Shadows;
use hotset_format::image::Sampling;
use hotset_format::scene::passes::Resize;
use hotset_format::scene::state::PassState;
use hotset_gpu::{Pipeline, Rect, TextureDesc};
use hotset_scene::Subset;
use hotset_scene::camera::Lens;

/// A post pass, by what stays the same when others come and go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PostId {
    pub shader: Arc<Path>,
    /// How many passes before it have the same shader.
    pub namesakes: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TargetName {
    /// The sun's.
    Shadows,
    LampShadows,
    SkyDepth,
    SkyBounce,
    /// The layer of linear light, of which `hotset/layers.glsl` tells.
    Lit,
    /// What is behind glass, and how far off.
    Backdrop,
    BackdropDistance,
    /// The picture so far, with what blends on the screen behind glass drawn over it.
    BlendedBackdrop,
    /// The light before refinement, and the two sums of its steps.
    Unrefined,
    LightSum,
    RestSum,
    Multisampled,
    /// The scene with one sample a pixel, where more is done to it before it is shown.
    Scene,
    Post(PostId),
    /// What is shown.
    Picture,
    /// The depth of what is outlined, or of what a ray meets.
    Mask,
    /// By output location.
    Probe(usize),
    /// One of the scene's `targets`.
    Named(Arc<str>),
    /// One of the scene's `buffers`.
    Buffer(Arc<str>),
    /// A copy of one mip of a named target. OpenGL cannot read one level while it draws to another on every driver.
    Level(Arc<str>, usize),
    Thumbnail(Arc<str>),
    /// That which passes to a level of this target have if they name none.
    DepthOf(Box<TargetName>, usize),
}

impl TargetName {
    pub fn is_shadow_map(&self) -> bool {
        matches!(self, Self::Shadows | Self::LampShadows | Self::SkyDepth)
    }

    /// Returns whether this is one of the scene's `targets` or `buffers`.
    pub fn is_scenes_own(&self) -> bool {
        matches!(self, Self::Named(_) | Self::Buffer(_))
    }

    /// Returns the name in the scene's `targets` that this target is, or is made for.
    pub fn scene_target(&self) -> Option<&str> {
        match self {
            Self::Named(name) | Self::Level(name, _) | Self::Thumbnail(name) => Some(name),
            Self::DepthOf(colour, _) => colour.scene_target(),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Texture(TextureDesc),
    /// Of so many bytes.
    Buffer(usize),
}

impl Storage {
    pub fn bytes(self) -> usize {
        match self {
            Self::Texture(desc) => desc.bytes(),
            Self::Buffer(bytes) => bytes,
        }
    }

    pub fn miniature(self) -> Self {
        match self {
            Self::Texture(desc) => Self::Texture(desc.miniature()),
            Self::Buffer(bytes) => Self::Buffer(bytes.min(16)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TargetDesc {
    pub name: TargetName,
    pub storage: Storage,
    pub resize: Resize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Viewport {
    Whole,
    /// Draws are fitted into this part, and clearing keeps to it.
    Region(Rect),
    /// Draws are fitted to all of the pass's size, but touch one pixel.
    Pixel([usize; 2]),
}

/// How a pass goes through the faces or layers of its targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slices {
    /// So many layers, one by one. A flat target has one.
    Layers(usize),
    /// So many faces of a cube, each with its own view.
    Faces(usize),
    /// It is drawn once, and its geometry shader chooses.
    Chosen,
}

/// What a sampler, image or buffer gets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub sampler: Supplied,
    pub target: TargetName,
    pub sampling: Sampling,
    /// The frame writes it only later, so this gets what it held one step of time ago. Set by `PassList::link`.
    pub is_past: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub target: TargetName,
    pub level: usize,
    /// Before the draw. Depth goes to the far plane, whatever the colour.
    pub clear: Option<[f32; 4]>,
    /// After the draw.
    pub makes_mips: bool,
    /// In the frame. Set by `PassList::link`.
    pub is_first_write: bool,
}

impl Output {
    pub fn new(target: &TargetName, clear: Option<[f32; 4]>) -> Self {
        Self { target: target.clone(), level: 0, clear, makes_mips: false, is_first_write: false }
    }
}

impl Hash for Output {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.target, self.level, self.clear.map(|colour| colour.map(f32::to_bits)), self.makes_mips).hash(state);
    }
}

/// Which parts of the scene a pass takes, and how.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PartFilter {
    pub purpose: Purpose,
    /// The plan's pass, which may take only some placements and draw them its own way.
    pub pass: Option<usize>,
    pub only: Option<Arc<Subset>>,
    /// Everything that is depth tested is drawn opaque.
    pub solid: bool,
    /// Only what casts a shadow, from both sides.
    pub casters: bool,
}

impl PartFilter {
    pub fn all(purpose: Purpose) -> Self {
        Self { purpose, pass: None, only: None, solid: false, casters: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// With what goes in file order before it.
    Opaque,
    /// With what has no depth test after it.
    Blended,
    Both,
    /// The rest are the same in finer pieces, for a frame in layers. This is what is opaque and ready for the screen.
    Flat,
    /// What is opaque and gives linear light.
    Lit,
    /// Glass that has only earlier rounds behind it, and what blends in linear light.
    Round(usize),
    /// What blends on the screen.
    Over,
    /// The part of `Over` that lies behind glass.
    BehindGlass,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    Nothing,
    Parts(PartFilter, Queue),
    /// One of our own fragment shaders, over the whole viewport.
    Screen(&'static str, Option<Feature>, Pipeline),
    /// The shader of one of the plan's passes, on a quad.
    Quad(usize),
    /// The same as a compute shader, in so many groups.
    Compute(usize, [u32; 3]),
    /// By its position among the post passes that have a program.
    Post(usize),
    /// From this level of its one input, which also resolves samples.
    Copy(usize),
}

/// What the probe makes of a pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probed {
    pub writes_picture: bool,
    /// What it draws is where the user sees it.
    pub has_live_view: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// For one of the user's, which is timed as a whole.
    pub label: Option<Arc<str>>,
    pub draw: Draw,
    /// By output location.
    pub colours: Vec<Option<Output>>,
    pub depth: Option<Output>,
    /// It leaves `depth` and its stencil as they are.
    pub only_tests_depth: bool,
    /// The images and buffers that it writes.
    pub stores: Vec<(Supplied, Output)>,
    pub inputs: Vec<Input>,
    /// It replaces all of `colours`.
    pub covers: bool,
    pub size: [usize; 2],
    pub slices: Slices,
    pub viewport: Viewport,
    pub lens: Lens,
    pub state: PassState,
    pub iteration: u32,
    /// For `target.frag`.
    pub shows: Option<TargetView>,
    pub probed: Option<Probed>,
    /// The call of `probe` to show. This also switches the calls on.
    pub probe_call: Option<usize>,
    /// Runs even if nothing that it reads has changed.
    pub is_forced: bool,
    /// It writes light that is not yet tone mapped.
    pub is_linear: bool,
    /// It is left out unless this round of the parts just drawn has glass.
    pub serves_round: Option<usize>,
    /// It adds a step of refinement to what it writes, which is no feedback.
    pub accumulates: bool,
}

impl Pass {
    pub fn writes(&self) -> impl Iterator<Item = &Output> {
        let depth = self.depth.iter().filter(|_| !self.only_tests_depth);
        self.colours.iter().flatten().chain(depth).chain(self.stores.iter().map(|(_, output)| output))
    }

    /// In this frame, and so not the past.
    pub fn reads(&self) -> impl Iterator<Item = &TargetName> {
        let depth = self.depth.iter().filter(|_| self.only_tests_depth).map(|depth| &depth.target);
        self.inputs.iter().filter(|input| !input.is_past).map(|input| &input.target).chain(depth)
    }

    pub fn keep_contents(&mut self) {
        for output in self.colours.iter_mut().flatten().chain(&mut self.depth) {
            output.clear = None;
        }
    }

    pub fn samples(&self, target: &TargetName) -> bool {
        self.inputs.iter().any(|input| input.target == *target)
    }

    /// Whether it draws over what an output holds.
    pub fn keeps(&self, output: &Output) -> bool {
        output.clear.is_none()
            && !(self.covers && self.colours.iter().flatten().any(|colour| colour.target == output.target))
    }

    /// The targets whose content of one step of time ago it carries on from.
    pub fn feedback(&self) -> impl Iterator<Item = &TargetName> {
        let kept = self.writes().filter(|output| output.is_first_write && self.keeps(output) && !self.accumulates);
        self.inputs
            .iter()
            .filter(|input| input.is_past)
            .map(|input| &input.target)
            .chain(kept.map(|output| &output.target))
    }
}

#[derive(Clone, Debug)]
pub struct PassList {
    /// Each is made when it is first used, and keeps its content for as long as every list has it.
    pub targets: Vec<TargetDesc>,
    pub passes: Vec<Pass>,
    /// Whether the scene's own `passes` are among them. A debug view, for one, leaves them out.
    pub runs_scene_passes: bool,
    /// The live camera.
    pub eye: Lens,
    pub samples: usize,
    pub shadows: Shadows,
    pub step: Option<Step>,
    /// So many of the first passes make what refinement improves.
    pub refinable: usize,
    /// The scene's views and the sizes of its targets, by the fingerprints of their names.
    pub views: Vec<(u64, Lens)>,
    pub sizes: Vec<(u64, [usize; 2])>,
}

impl PassList {
    pub fn target(&self, name: &TargetName) -> Option<&TargetDesc> {
        self.targets.iter().find(|desc| desc.name == *name)
    }

    /// Returns the mip level of each write to a target.
    pub fn written_levels(&self, name: &TargetName) -> Vec<usize> {
        let writes = self.passes.iter().flat_map(Pass::writes).filter(|output| output.target == *name);
        writes.map(|output| output.level).collect()
    }

    /// Works out what follows from the order of the passes.
    pub fn link(mut self) -> Self {
        let outputs =
            |pass: &Pass| Vec::from_iter(pass.writes().chain(&pass.depth).map(|output| output.target.clone()));
        let ever: FxHashSet<TargetName> = self.passes.iter().flat_map(outputs).collect();
        let mut so_far = FxHashSet::default();
        for pass in &mut self.passes {
            for input in &mut pass.inputs {
                input.is_past = ever.contains(&input.target) && !so_far.contains(&input.target);
            }
            let is_ready = |depth: &Output| {
                depth.clear.is_none() && so_far.contains(&depth.target) && !pass.samples(&depth.target)
            };
            pass.only_tests_depth &= pass.depth.as_ref().is_some_and(is_ready);
            let stores = pass.stores.iter_mut().map(|(_, output)| output);
            for output in pass.colours.iter_mut().flatten().chain(&mut pass.depth).chain(stores) {
                output.is_first_write = so_far.insert(output.target.clone());
            }
        }
        self
    }
}
