//! A model's placements in runs that are drawn alike, so that a frame decides once for each run and culls it whole.
//! Runs come in blocks, which are culled whole too, and which an edit leaves as they are unless it reaches into them.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::drawing::draw_list::Instance;
use crate::execution::staleness::fingerprint;
use hotset_format::mesh::Bounds;
use hotset_format::mesh::parameters::Parameter;
use hotset_gpu::{Buffer, Gpu};
use hotset_scene::Snapshot;
use hotset_scene::final_material::linear_value;
use hotset_scene::layout::{Layout, Setting};
use hotset_scene::motion::{Motion, Mover};

/// Neighbours in a file or a grid are mostly neighbours in space.
const LONGEST: usize = 16;
pub const BLOCK: usize = 4096;
/// With fewer sets of uniforms, a draw for each costs less than a further program.
const TINTS_FROM_SETS: usize = 64;

/// Those that reach a placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uniforms {
    /// A placement that has them.
    pub set: u32,
    /// Its `BaseColor` does not count, since each copy brings its own.
    pub is_tinted: bool,
}

impl Uniforms {
    pub fn whole(set: u32) -> Self {
        Self { set, is_tinted: false }
    }
}

#[derive(Clone)]
pub struct Run {
    /// Among its block's.
    pub users: Range<usize>,
    /// Wherever they spin to. `None` for a model that has none.
    pub bounds: Option<Bounds>,
    /// They are not `fixed`, and play no clip or morphs of their own.
    pub stays_in_bounds: bool,
    pub uniforms: Option<Uniforms>,
    /// It is drawn like the one before, which was full.
    pub carries_on: bool,
}

impl Run {
    /// Those that it may be culled by.
    pub fn firm_bounds(&self) -> Option<Bounds> {
        self.bounds.filter(|_| self.stays_in_bounds)
    }

    /// Whether it can be drawn together with another, as no more than `most` placements.
    pub fn can_take(&self, next: &Self, most: usize) -> bool {
        next.carries_on && next.users.start == self.users.end && next.users.end - self.users.start <= most
    }

    pub fn extend(&mut self, end: usize, bounds: Option<Bounds>) {
        (self.users.end, self.bounds) = (end, self.bounds.zip(bounds).map(|(own, more)| own.union(more)));
    }
}

pub struct Block {
    pub users: Vec<u32>,
    pub runs: Vec<Run>,
    /// If all its runs stay in theirs.
    pub bounds: Option<Bounds>,
    /// By user, and linear. Empty if no run is tinted.
    tints: Vec<Vec3>,
    /// By user. Empty if none moves.
    motions: Vec<Option<Motion>>,
    /// The users at rest, by part. `None` stands for all parts that are not moved within the model.
    instances: RefCell<FxHashMap<Option<usize>, Rc<Buffer>>>,
}

/// For each set that has a tint: that, and the first set that differs from it in nothing else.
type Tinted = FxHashMap<u32, (Vec3, u32)>;

pub struct Runs {
    pub blocks: Vec<Rc<Block>>,
    tinted: Rc<Tinted>,
}

/// The opaque colour that a set gives every material, and the fingerprint of the rest of it.
fn split_off_tint(settings: &[Setting]) -> Option<(Vec3, u64)> {
    let is_colour = |setting: &&Setting| Parameter::named(setting.name) == Some(Parameter::BaseColour);
    let colour = settings.iter().rfind(is_colour).filter(|colour| colour.material.is_none())?;
    let tint = linear_value(Parameter::BaseColour, colour.values).ok().filter(|tint| tint.w == 1.0)?;
    let rest = settings.iter().filter(|setting| !is_colour(setting)).fold(0, |sum, setting| {
        fingerprint((sum, setting.material, setting.name, bytemuck::cast_slice::<f64, u64>(setting.values)))
    });
    Some((tint.truncate(), rest))
}

fn tinted_sets(layout: &Layout, users: &[u32]) -> Tinted {
    let mut seen = FxHashSet::default();
    let sets = users.iter().filter_map(|&user| layout.placements[user as usize].uniforms);
    let mut firsts = FxHashMap::default();
    let split = |set: u32| {
        let (tint, rest) = split_off_tint(&layout.settings(set as usize))?;
        Some((set, (tint, *firsts.entry(rest).or_insert(set))))
    };
    let tinted: FxHashMap<_, _> = sets.filter(|set| seen.insert(*set)).filter_map(split).collect();
    if tinted.len() >= firsts.len() + TINTS_FROM_SETS { tinted } else { FxHashMap::default() }
}

/// In all but uniforms.
fn are_alike(snapshot: &Snapshot, first: usize, second: usize) -> bool {
    let [a, b] = [first, second].map(|index| &snapshot.layout.placements[index]);
    let are_cells_of_one_grid = Arc::ptr_eq(&a.spec, &b.spec) && a.parent == b.parent;
    let handedness = |world: &glam::Affine3A| world.matrix3.determinant().partial_cmp(&0.0);
    are_cells_of_one_grid
        || ((a.fixed, a.depth, a.moves, a.spec.instances) == (b.fixed, b.depth, b.moves, b.spec.instances)
            && (&a.spec.animation, &a.spec.morphs.0) == (&b.spec.animation, &b.spec.morphs.0)
            && handedness(&a.world) == handedness(&b.world)
            && snapshot.variant_of(first) == snapshot.variant_of(second))
}

impl Block {
    fn new(snapshot: &Snapshot, users: &[u32], tinted: &Tinted) -> Rc<Self> {
        let (layout, mut runs, mut tints) = (&*snapshot.layout, Vec::<Run>::new(), Vec::new());
        let own_bounds = snapshot.model_of(users[0] as usize).map(|model| model.bounds);
        for (at, user) in users.iter().map(|&user| user as usize).enumerate() {
            let placement = &layout.placements[user];
            let tint = placement.uniforms.and_then(|set| tinted.get(&set));
            tints.extend((!tinted.is_empty()).then(|| tint.map_or(Vec3::ONE, |(tint, _)| *tint)));
            let set = tint.map(|(_, first)| *first).or(placement.uniforms);
            let uniforms = set.map(|set| Uniforms { set, is_tinted: tint.is_some() });
            let bounds = own_bounds.map(|own| layout.swept_bounds(user, &own));
            let is_alike =
                |run: &&mut Run| run.uniforms == uniforms && are_alike(snapshot, users[run.users.start] as usize, user);
            match runs.last_mut().filter(is_alike) {
                Some(run) if run.users.len() < LONGEST => run.extend(at + 1, bounds),
                alike => {
                    let carries_on = alike.is_some();
                    let is_at_rest = snapshot.clip_of(user, None).is_none() && placement.spec.morphs.0.is_empty();
                    let stays_in_bounds = is_at_rest && !placement.fixed;
                    runs.push(Run { users: at..at + 1, bounds, stays_in_bounds, uniforms, carries_on });
                }
            }
        }
        for run in &mut runs {
            run.bounds = run.bounds.filter(|bounds| !bounds.is_empty()).map(Bounds::with_room_for_rounding);
        }
        let bounds = runs.iter().map(Run::firm_bounds).collect();
        let placements = || users.iter().map(|&user| &layout.placements[user as usize]);
        let motions = match placements().any(|placement| placement.moves) {
            true => placements().map(|placement| placement.moves.then(|| Motion::of(placement))).collect(),
            false => Vec::new(),
        };
        Rc::new(Self { users: users.to_vec(), runs, bounds, tints, motions, instances: RefCell::default() })
    }

    #[inline]
    pub fn world(&self, user: usize, layout: &Layout, mover: &mut Mover) -> Affine3A {
        match self.motions.get(user) {
            Some(Some(motion)) => mover.world(motion),
            _ => layout.placements[self.users[user] as usize].world,
        }
    }

    pub fn tint(&self, user: usize) -> Vec3 {
        self.tints.get(user).copied().unwrap_or(Vec3::ONE)
    }

    /// On the GPU, from the first time that they are asked for. `within` is the part's matrix in the model.
    pub fn instances(&self, gpu: &Gpu, layout: &Layout, part: usize, within: Option<Affine3A>) -> Rc<Buffer> {
        let instance = |(at, &user): (usize, &u32)| {
            let world = layout.placements[user as usize].world;
            Instance::new(&within.map_or(world, |within| world * within), self.tint(at))
        };
        let make = || Rc::new(Buffer::filled(gpu, &Vec::from_iter(self.users.iter().enumerate().map(instance))));
        self.instances.borrow_mut().entry(within.and(Some(part))).or_insert_with(make).clone()
    }
}

impl Runs {
    /// It `takes_tints` if all the model's materials are the built-in one.
    pub fn new(snapshot: &Snapshot, model: usize, takes_tints: bool) -> Self {
        let users = &snapshot.layout.roster.users[model];
        let tinted = Rc::new(if takes_tints { tinted_sets(&snapshot.layout, users) } else { Tinted::default() });
        Self { blocks: users.chunks(BLOCK).map(|users| Block::new(snapshot, users, &tinted)).collect(), tinted }
    }

    /// For a snapshot in which only the placements in these ranges are elsewhere.
    pub fn moved(&self, snapshot: &Snapshot, changed: &[Range<usize>]) -> Self {
        let block = |old: &Rc<Block>| {
            let (first, last) = (old.users[0] as usize, old.users[old.users.len() - 1] as usize);
            let nearest = changed.get(changed.partition_point(|range| range.end <= first));
            match nearest.is_some_and(|range| range.start <= last) {
                true => Block::new(snapshot, &old.users, &self.tinted),
                false => old.clone(),
            }
        };
        Self { blocks: self.blocks.iter().map(block).collect(), tinted: self.tinted.clone() }
    }
}
