//! What one pass draws, culled and in order. Its vectors are kept from frame to frame.

use std::ops::Range;
use std::rc::Rc;

use glam::{Affine3A, Mat4, Vec3, Vec4};

use crate::drawing::culling::Walk;
use crate::drawing::footprint::{Cover, Footprint};
use crate::drawing::transmission_layers::{ROUNDS, Rounds, SeeThrough};
use crate::gpu_scene::model::GpuPose;
use crate::pass::{PartFilter, Queue, Viewport};
use crate::resources::uploads::GpuGeometry;
use crate::shading::draw_state::DrawState;
use crate::shading::vertex_inputs::Feed;
use hotset_format::model::Blend;
use hotset_gpu::{Buffer, Pipeline};
use hotset_scene::camera::Lens;

/// The top bits of an item's order. Before these comes what goes in file order.
pub const STAGE: u32 = 124;
pub const FLAT: u128 = 1;
pub const LIT: u128 = 2;
pub const FIRST_ROUND: u128 = 3;
const OVER: u128 = FIRST_ROUND + ROUNDS as u128;
pub const UNTESTED: u128 = OVER + 1;

/// One part, at one placement or at several that are drawn alike.
pub struct DrawItem {
    pub state: Rc<DrawState>,
    pub geometry: Rc<GpuGeometry>,
    pub pose: Option<Rc<GpuPose>>,
    /// For splats that blend: their indices from far to near.
    pub sorted: Option<Rc<Buffer>>,
    /// If not all of it is drawn: stretches of its survey's indices.
    pub stretches: Option<Vec<Range<u32>>>,
    /// Of each copy.
    pub instances: u32,
    pub pipeline: Pipeline,
    /// Of the first copy.
    pub placement: u32,
    pub part: u32,
    /// Into `unsorted`, and once the list is filled into `copies`.
    pub copies: Range<usize>,
    /// If its copies are on the GPU already: where. The list then holds only the first.
    pub kept: Option<(Rc<Buffer>, Range<usize>)>,
    pub order: (u128, u64),
    /// It must wait until those before it are drawn whole.
    pub starts_batch: bool,
}

impl DrawItem {
    pub fn batches_with(&self, other: &Self) -> bool {
        self.state.can_batch
            && !other.starts_batch
            && (self.instances, other.instances) == (1, 1)
            && Rc::ptr_eq(&self.state, &other.state)
            && self.pipeline == other.pipeline
            && (self.stretches.is_none() && self.kept.is_none() && other.kept.is_none())
            && self.shares_vertices_with(other)
    }

    pub fn shows_far_side_first(&self) -> bool {
        self.state.draws_back_faces_first && self.pipeline.blend == self.state.pipeline.blend
    }

    pub fn shares_vertices_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.geometry, &other.geometry)
            && self.sorted.as_ref().map(Rc::as_ptr) == other.sorted.as_ref().map(Rc::as_ptr)
            && self.stretches.is_some() == other.stretches.is_some()
            && self.moved().map(std::ptr::from_ref) == other.moved().map(std::ptr::from_ref)
    }

    /// Its vertices after morphs and the skin, unless its shader applies the skin itself.
    pub fn moved(&self) -> Option<&Buffer> {
        self.pose.as_ref()?.buffers[self.part as usize].as_deref().filter(|_| !self.state.bindings.skins())
    }

    pub fn indices(&self) -> Option<&Buffer> {
        self.sorted.as_deref().or_else(|| self.stretches.as_ref().and(self.geometry.survey.made())?.indices.as_ref())
    }

    pub fn triangles(&self) -> usize {
        let of_stretches = |stretches: &Vec<Range<u32>>| stretches.iter().map(|stretch| stretch.len() / 3).sum();
        let each = self.stretches.as_ref().map_or(self.geometry.source.triangles().len(), of_stretches);
        each * self.kept.as_ref().map_or(&self.copies, |(_, kept)| kept).len() * self.instances as usize
    }

    /// Of its first copy, at rest.
    fn footprint(&self, copies: &[Instance], to_clip: Mat4) -> Footprint {
        Footprint::new(&self.geometry.source.bounds, to_clip * copies[self.copies.start].world())
    }

    pub fn joints(&self) -> &[Mat4] {
        self.pose.as_ref().map_or(&[], |pose| &pose.joints[self.part as usize])
    }
}

/// The top three rows of a world matrix, and a tint.
#[repr(transparent)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Instance([Vec4; 4]);

impl Instance {
    pub fn new(world: &Affine3A, tint: Vec3) -> Self {
        let rows = Mat4::from(*world).transpose();
        Self([rows.x_axis, rows.y_axis, rows.z_axis, tint.extend(1.0)])
    }

    pub fn world(&self) -> Mat4 {
        Mat4::from_cols(self.0[0], self.0[1], self.0[2], Vec4::W).transpose()
    }
}

#[derive(Default)]
pub struct DrawList {
    pub items: Vec<DrawItem>,
    /// In the items' order.
    pub copies: Vec<Instance>,
    /// Their matrices whole, if a user's shader takes them so.
    pub matrices: Vec<Mat4>,
    pub unsorted: Vec<Instance>,
    /// How many of the first items that blend on the screen can be seen through glass.
    count_behind_glass: usize,
    /// What it was filled for.
    filled: Option<(PartFilter, Lens, Viewport)>,
}

impl DrawList {
    /// The items hold GPU objects, which must be free to go with their scene.
    pub fn clear(&mut self) {
        self.items.clear();
        self.unsorted.clear();
        self.filled = None;
    }

    pub fn range_of(&self, queue: Queue) -> Range<usize> {
        let [first, last] = match queue {
            Queue::Opaque => [0, LIT],
            Queue::Blended => [FIRST_ROUND, UNTESTED],
            Queue::Both => [0, UNTESTED],
            Queue::Flat => [0, FLAT],
            Queue::Lit => [LIT; 2],
            Queue::Round(round) => [FIRST_ROUND + round as u128; 2],
            Queue::Over => [OVER, UNTESTED],
            Queue::BehindGlass => {
                let start = self.range_of(Queue::Over).start;
                return start..start + self.count_behind_glass;
            }
        };
        let start_of = |stage| self.items.partition_point(|item| item.order.0 >> STAGE < stage);
        start_of(first)..start_of(last + 1)
    }

    pub fn has_glass_in(&self, round: usize) -> bool {
        self.items[self.range_of(Queue::Round(round))].iter().any(|item| item.state.is_glass())
    }

    /// Until now, all that can be seen through is in the first, from far to near.
    fn deal_into_rounds(&mut self, to_clip: Mat4) {
        let (range, mut rounds) = (self.range_of(Queue::Round(0)), Rounds::new());
        for item in &mut self.items[range.clone()] {
            let kind = match item.state.pipeline.blend {
                _ if item.state.is_glass() => SeeThrough::Glass,
                Blend::Alpha if item.state.gives_light() => SeeThrough::Light,
                _ if item.geometry.source.is_splats() => SeeThrough::Splats,
                _ => SeeThrough::Screen,
            };
            let footprint = item.footprint(&self.unsorted, to_clip);
            item.order.0 += (rounds.place(kind, &footprint) as u128) << STAGE;
        }
        self.count_behind_glass = rounds.count_behind_glass;
        self.items[range].sort_unstable_by_key(|item| item.order);
    }

    /// A batch draws all its far sides and then all its near ones, which is right only for copies that do not overlap.
    /// A user's vertex shader keeps its batch, and so its `gl_InstanceID`.
    fn part_overlapping(&mut self, to_clip: Mat4) {
        let mut cover = Cover::NOTHING;
        let is_two_draws = |item: &&mut DrawItem| item.shows_far_side_first() && !item.state.shader().moves_vertices();
        for item in self.items.iter_mut().filter(is_two_draws) {
            let stays_in_bounds = item.moved().is_none() && !item.pipeline.unclipped;
            let footprint = match stays_in_bounds {
                true => item.footprint(&self.unsorted, to_clip),
                false => Footprint::WHOLE,
            };
            item.starts_batch = cover.meets(&footprint);
            if item.starts_batch {
                cover = Cover::NOTHING;
            }
            cover.add(&footprint);
        }
    }

    /// Returns false if it holds just these already, as it does for the second queue of a view.
    pub fn fill(&mut self, walk: &Walk) -> bool {
        let context = walk.context;
        let wanted = Some((walk.filter.clone(), context.lens, context.pass.viewport));
        if self.filled == wanted {
            return false;
        }
        self.clear();
        self.filled = wanted;
        walk.add_all(self);
        self.items.sort_unstable_by_key(|item| item.order);
        let to_clip = context.turn_and_project * Mat4::from_translation(-context.lens.position);
        self.deal_into_rounds(to_clip);
        self.part_overlapping(to_clip);
        self.copies.clear();
        for item in &mut self.items {
            let start = self.copies.len();
            self.copies.extend_from_slice(&self.unsorted[item.copies.clone()]);
            item.copies = start..self.copies.len();
        }
        self.matrices.clear();
        let takes_matrices = |state: &DrawState| {
            state.bindings.feeds.iter().any(|feed| matches!(feed, Feed::InstanceMatrix | Feed::InstancePosition))
        };
        if self.items.chunk_by(|a, b| Rc::ptr_eq(&a.state, &b.state)).any(|run| takes_matrices(&run[0].state)) {
            self.matrices.extend(self.copies.iter().map(Instance::world));
        }
        true
    }
}
