//! A model's placements, grouped so that a frame does not have to look at each one.
//!
//! A **batch** is a few neighbouring placements that are drawn alike: a frame chooses their state once, and culls them
//! together. A **block** holds the batches of a few thousand placements. It is culled as a whole too, and it is shared
//! with the next GPU scene unless an edit moves one of its placements. A **slot** is a placement's index in its block.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use hotset_format::mesh::Bounds;
use hotset_format::mesh::parameters::Parameter;
use hotset_gpu::{Buffer, Gpu};
use hotset_scene::Snapshot;
use hotset_scene::final_material::linear_value;
use hotset_scene::layout::{Layout, Placement, Setting};
use hotset_scene::motion::{Motion, Mover};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::drawing::draw_list::Instance;
use crate::execution::staleness::fingerprint;

/// The most placements in a batch. Neighbours in a file or a grid are mostly neighbours in space, so its box is small.
const PLACEMENTS_IN_BATCH: usize = 16;
pub const PLACEMENTS_IN_BLOCK: usize = 4096;
/// Tints need a further program, which pays only if it saves at least this many draw calls.
const FEWEST_SETS_SAVED_BY_TINTS: usize = 64;

/// Identifies the entries of `uniforms` and `materials` that reach a placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UniformSet {
    /// A placement that has these entries.
    pub placement: u32,
    /// Whether that placement's `BaseColor` is left out, because each instance brings its own as a tint.
    pub is_tinted: bool,
}

impl UniformSet {
    pub fn untinted(placement: u32) -> Self {
        Self { placement, is_tinted: false }
    }
}

/// A part of a model, in the pose that a batch has.
pub struct PosedPart {
    pub index: usize,
    /// `None` stands for the identity, which saves a product for each instance.
    model_from_part: Option<Affine3A>,
}

impl PosedPart {
    pub fn new(index: usize, model_from_part: Affine3A) -> Self {
        Self { index, model_from_part: (model_from_part != Affine3A::IDENTITY).then_some(model_from_part) }
    }

    /// Returns the part's world matrix at a placement.
    #[inline]
    pub fn world_at(&self, world_from_model: Affine3A) -> Affine3A {
        self.model_from_part.map_or(world_from_model, |model_from_part| world_from_model * model_from_part)
    }
}

/// Neighbouring placements of one model that are drawn alike.
#[derive(Clone)]
pub struct Batch {
    pub slots: Range<usize>,
    /// A box in the world around the placements, wherever they spin to. It is `None` for a model with no extent.
    pub bounds: Option<Bounds>,
    /// Whether the placements keep within `bounds`. One that is `fixed`, plays a clip or has `morphs` may not.
    pub stays_in_bounds: bool,
    pub uniforms: Option<UniformSet>,
    /// Whether the batch is drawn like the one before it, and was only started because that one was full.
    continues_previous: bool,
}

impl Batch {
    /// Returns the bounds, if the batch may be culled by them.
    pub fn culling_bounds(&self) -> Option<Bounds> {
        self.bounds.filter(|_| self.stays_in_bounds)
    }

    /// Returns whether a later batch can be joined to this one, without the two having more than `most` placements.
    pub fn can_join(&self, next: &Self, most: usize) -> bool {
        next.continues_previous && next.slots.start == self.slots.end && next.slots.end - self.slots.start <= most
    }

    /// Takes in the slots up to `end`, whose placements lie within `bounds`.
    pub fn extend_to(&mut self, end: usize, bounds: Option<Bounds>) {
        self.slots.end = end;
        self.bounds = self.bounds.zip(bounds).map(|(so_far, added)| so_far.union(added));
    }
}

/// Up to `PLACEMENTS_IN_BLOCK` placements of one model, in batches.
pub struct Block {
    pub batches: Vec<Batch>,
    /// A box around all the batches, if every one of them may be culled by its bounds.
    pub bounds: Option<Bounds>,
    /// The index in the layout of each slot's placement.
    placements: Vec<u32>,
    /// The linear tint of each slot. It is empty if the model uses no tints.
    tints: Vec<Vec3>,
    /// How each slot's placement spins. It is empty if none does.
    motions: Vec<Option<Motion>>,
    /// The instances of all slots, by part. The parts that sit at the model's origin share the key `None`.
    instance_buffers: RefCell<FxHashMap<Option<usize>, Rc<Buffer>>>,
}

impl Block {
    fn new(snapshot: &Snapshot, placements: &[u32], tints: &Tints) -> Self {
        let entries = || placements.iter().map(|&index| &snapshot.layout.placements[index as usize]);
        let batches = split_into_batches(snapshot, placements, tints);
        let mut block = Self {
            bounds: batches.iter().map(Batch::culling_bounds).collect(),
            batches,
            placements: placements.to_vec(),
            tints: Vec::new(),
            motions: Vec::new(),
            instance_buffers: RefCell::default(),
        };
        if !tints.by_set.is_empty() {
            block.tints = entries().map(|placement| tints.colour_of(placement)).collect();
        }
        if entries().any(|placement| placement.moves) {
            block.motions = entries().map(|placement| placement.moves.then(|| Motion::of(placement))).collect();
        }
        block
    }

    /// Returns the index in the layout of a slot's placement.
    #[inline]
    pub fn placement(&self, slot: usize) -> usize {
        self.placements[slot] as usize
    }

    /// Returns a slot's world matrix at the mover's time.
    #[inline]
    pub fn world(&self, slot: usize, layout: &Layout, mover: &mut Mover) -> Affine3A {
        match self.motions.get(slot) {
            Some(Some(motion)) => mover.world(motion),
            _ => layout.placements[self.placement(slot)].world,
        }
    }

    pub fn tint(&self, slot: usize) -> Vec3 {
        self.tints.get(slot).copied().unwrap_or(Vec3::ONE)
    }

    /// Returns a buffer with a part's instance for every slot, at time 0. It is uploaded by the first call.
    pub fn instance_buffer(&self, gpu: &Gpu, layout: &Layout, part: &PosedPart) -> Rc<Buffer> {
        let upload = || {
            let world = |slot| part.world_at(layout.placements[self.placement(slot)].world);
            let slots = 0..self.placements.len();
            let instances: Vec<Instance> = slots.map(|slot| Instance::new(&world(slot), self.tint(slot))).collect();
            Rc::new(Buffer::filled(gpu, &instances))
        };
        let key = part.model_from_part.is_some().then_some(part.index);
        self.instance_buffers.borrow_mut().entry(key).or_insert_with(upload).clone()
    }

    /// Returns whether any of some sorted ranges of the layout reaches in between the first and the last placement.
    fn overlaps(&self, ranges: &[Range<usize>]) -> bool {
        let first = self.placement(0);
        let last = self.placement(self.placements.len() - 1);
        let next_range = ranges.get(ranges.partition_point(|range| range.end <= first));
        next_range.is_some_and(|range| range.start <= last)
    }
}

fn split_into_batches(snapshot: &Snapshot, placements: &[u32], tints: &Tints) -> Vec<Batch> {
    let layout = &snapshot.layout;
    let model_bounds = snapshot.model_of(placements[0] as usize).map(|model| model.bounds);
    let mut batches: Vec<Batch> = Vec::new();
    for (slot, &index) in placements.iter().enumerate() {
        let index = index as usize;
        let placement = &layout.placements[index];
        let uniforms = tints.uniform_set_of(placement);
        let bounds = model_bounds.map(|model_bounds| layout.swept_bounds(index, &model_bounds));
        let alike = batches.last_mut().filter(|last| {
            last.uniforms == uniforms && are_drawn_alike(snapshot, placements[last.slots.start] as usize, index)
        });
        let continues_previous = alike.is_some();
        if let Some(last) = alike.filter(|last| last.slots.len() < PLACEMENTS_IN_BATCH) {
            last.extend_to(slot + 1, bounds);
            continue;
        }
        let is_at_rest = snapshot.clip_of(index, None).is_none() && placement.spec.morphs.0.is_empty();
        let stays_in_bounds = is_at_rest && !placement.fixed;
        batches.push(Batch { slots: slot..slot + 1, bounds, stays_in_bounds, uniforms, continues_previous });
    }
    for batch in &mut batches {
        batch.bounds = batch.bounds.filter(|bounds| !bounds.is_empty()).map(Bounds::with_room_for_rounding);
    }
    batches
}

/// Returns whether two placements of one model have the same pose, variant and render state. Uniforms are not compared.
fn are_drawn_alike(snapshot: &Snapshot, first: usize, second: usize) -> bool {
    let a = &snapshot.layout.placements[first];
    let b = &snapshot.layout.placements[second];
    let are_cells_of_one_grid = Arc::ptr_eq(&a.spec, &b.spec) && a.parent == b.parent;
    let handedness = |placement: &Placement| placement.world.matrix3.determinant().partial_cmp(&0.0);
    are_cells_of_one_grid
        || (a.fixed == b.fixed
            && a.depth == b.depth
            && a.moves == b.moves
            && a.spec.instances == b.spec.instances
            && a.spec.animation == b.spec.animation
            && a.spec.morphs.0 == b.spec.morphs.0
            && handedness(a) == handedness(b)
            && snapshot.variant_of(first) == snapshot.variant_of(second))
}

/// A set of uniforms whose `BaseColor` is sent with each instance.
struct Tint {
    /// The linear colour.
    colour: Vec3,
    /// The first set that differs from this one in nothing but the colour. All such sets are drawn with its state.
    shared_set: u32,
}

/// Lets placements that differ only in their `BaseColor` share a batch.
#[derive(Default)]
struct Tints {
    by_set: FxHashMap<u32, Tint>,
}

impl Tints {
    fn new(layout: &Layout, placements: &[u32]) -> Self {
        let mut by_set = FxHashMap::default();
        let mut visited_sets = FxHashSet::default();
        let mut shared_sets = FxHashMap::default();
        for set in placements.iter().filter_map(|&index| layout.placements[index as usize].uniforms) {
            if !visited_sets.insert(set) {
                continue;
            }
            let settings = layout.settings(set as usize);
            if let Some(colour) = opaque_base_colour(&settings) {
                let shared_set = *shared_sets.entry(fingerprint_without_base_colour(&settings)).or_insert(set);
                by_set.insert(set, Tint { colour, shared_set });
            }
        }
        let saved_sets = by_set.len() - shared_sets.len();
        if saved_sets >= FEWEST_SETS_SAVED_BY_TINTS { Self { by_set } } else { Self::default() }
    }

    fn colour_of(&self, placement: &Placement) -> Vec3 {
        placement.uniforms.and_then(|set| self.by_set.get(&set)).map_or(Vec3::ONE, |tint| tint.colour)
    }

    fn uniform_set_of(&self, placement: &Placement) -> Option<UniformSet> {
        let set = placement.uniforms?;
        Some(match self.by_set.get(&set) {
            Some(tint) => UniformSet { placement: tint.shared_set, is_tinted: true },
            None => UniformSet::untinted(set),
        })
    }
}

fn is_base_colour(setting: &Setting) -> bool {
    setting.name == Parameter::BaseColour.row().name
}

/// Returns the linear colour that some settings give to every material, if they give one and it is opaque.
fn opaque_base_colour(settings: &[Setting]) -> Option<Vec3> {
    let strongest = settings.iter().rfind(|setting| is_base_colour(setting))?;
    let colour = linear_value(Parameter::BaseColour, strongest.values).ok()?;
    (strongest.material.is_none() && colour.w == 1.0).then_some(colour.truncate())
}

fn fingerprint_without_base_colour(settings: &[Setting]) -> u64 {
    let mut hash = 0;
    for setting in settings.iter().filter(|setting| !is_base_colour(setting)) {
        hash = fingerprint((hash, setting.material, setting.name, bytemuck::cast_slice::<f64, u64>(setting.values)));
    }
    hash
}

/// All the visible placements of one model.
pub struct ModelBatches {
    pub blocks: Vec<Rc<Block>>,
    tints: Rc<Tints>,
}

impl ModelBatches {
    /// `takes_tints` says whether all the model's materials can read a tint, as the built-in one can.
    pub fn new(snapshot: &Snapshot, model: usize, takes_tints: bool) -> Self {
        let placements = &snapshot.layout.table.users[model];
        let tints = if takes_tints { Tints::new(&snapshot.layout, placements) } else { Tints::default() };
        let chunks = placements.chunks(PLACEMENTS_IN_BLOCK);
        let blocks = chunks.map(|chunk| Rc::new(Block::new(snapshot, chunk, &tints))).collect();
        Self { blocks, tints: Rc::new(tints) }
    }

    /// Returns the batches for a later snapshot, in which the placements in `changed` have moved and all else is the same.
    pub fn moved(&self, snapshot: &Snapshot, changed: &[Range<usize>]) -> Self {
        let mut blocks = self.blocks.clone();
        for block in blocks.iter_mut().filter(|block| block.overlaps(changed)) {
            *block = Rc::new(Block::new(snapshot, &block.placements, &self.tints));
        }
        Self { blocks, tints: self.tints.clone() }
    }
}
