//! What the programs of each pass turn out to read and write. Pass lists are made from this, without OpenGL.

use crate::pass::PostId;
use crate::shading::bindings::Supplied;
use crate::shading::draw_state::DrawState;
use hotset_format::glsl::ShaderStage;
use hotset_format::model::{Blend, Depth};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// Through samplers, and through images and buffers that are only read.
    pub reads: Vec<Supplied>,
    /// What calls of `probe` read besides.
    pub probes_read: Vec<Supplied>,
    /// The images and buffers that are written, and whether each is read too.
    pub stores: Vec<(Supplied, bool)>,
    /// Of its compute shader: the first image, and the size of a work group.
    pub work: Option<(Supplied, [usize; 3])>,
    /// A geometry shader chooses the face or layer.
    pub is_layered: bool,
    /// As a quad, it replaces every pixel.
    pub covers: bool,
    pub writes_depth: bool,
    /// It reads the scene's light.
    pub is_lit: bool,
    pub has_glass: bool,
    /// Something that gives linear light blends.
    pub blends_light: bool,
    /// Something that is ready for the screen blends, as splats do.
    pub blends_on_screen: bool,
    /// One past the highest number of a call of `probe`.
    pub probes: usize,
}

fn add<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

impl Usage {
    pub fn of(states: &[&DrawState]) -> Self {
        let is_layered = |state: &&DrawState| state.shader().stage(ShaderStage::Geometry).is_some();
        let mut usage = Self { is_layered: !states.is_empty() && states.iter().all(is_layered), ..Self::default() };
        for state in states {
            let (bindings, pipeline) = (&state.bindings, state.pipeline);
            add(&mut usage.reads, bindings.supplied().cloned());
            for store in bindings.images.iter().chain(&bindings.buffers) {
                let Some(target) = store.target.clone() else { continue };
                match store.is_written {
                    true => add(&mut usage.stores, [(target, store.is_read)]),
                    false => add(&mut usage.reads, [target]),
                }
            }
            let images = || bindings.images.iter().filter(|image| image.is_written).chain(&bindings.images);
            usage.work =
                images().find_map(|image| image.target.clone()).map(|image| (image, bindings.program.work_group_size));
            usage.covers = (pipeline.blend, pipeline.depth) == (Blend::Off, Depth::Off) && !state.shapes_itself();
            usage.is_lit |= state.is_lit();
            usage.has_glass |= state.is_glass();
            usage.blends_light |= state.gives_light() && pipeline.blend == Blend::Alpha;
            usage.blends_on_screen |= match pipeline.blend {
                Blend::Off => pipeline.depth == Depth::Read && !state.is_glass(),
                Blend::Alpha => !state.gives_light(),
                Blend::Add => true,
            };
            usage.writes_depth |= pipeline.depth == Depth::On || state.solid_parts.is_some();
        }
        usage
    }

    pub fn add_probes(&mut self, probing: &DrawState) {
        self.probes = self.probes.max(probing.bindings.variant.probes.last().map_or(0, |last| last + 1));
        add(&mut self.probes_read, probing.bindings.supplied().filter(|read| !self.reads.contains(read)).cloned());
    }
}

#[derive(Clone, Debug, Default)]
pub struct FrameUsage {
    /// By the plan's passes. `None` for one whose shader never compiled.
    pub passes: Vec<Option<Usage>>,
    /// Those that have a program.
    pub posts: Vec<(PostId, Usage)>,
}
