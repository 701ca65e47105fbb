//! A model's placements in runs that are drawn alike, so that a frame decides once for each run and culls it whole.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::staleness::fingerprint;
use crate::format::image::srgb_to_linear;
use crate::format::mesh::Bounds;
use crate::format::mesh::parameters::Parameter;
use crate::format::text;
use crate::scene::Snapshot;
use crate::scene::layout::{Layout, Setting};
use crate::scene::model::Model;

/// Neighbours in a file or a grid are mostly neighbours in space.
const LONGEST: usize = 64;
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

pub struct Run {
    /// Among the model's users.
    pub users: Range<usize>,
    /// At rest. `None` if they move.
    pub bounds: Option<Bounds>,
    /// They are not `fixed`, and play no clip or morphs of their own.
    pub stays_in_bounds: bool,
    pub uniforms: Option<Uniforms>,
}

pub struct Runs {
    pub all: Vec<Run>,
    /// By user, and linear. Empty if no run is tinted.
    pub tints: Vec<Vec3>,
}

/// The opaque colour that a set gives every material, and the fingerprint of the rest of it.
fn split_off_tint(settings: &[Setting]) -> Option<(Vec3, u64)> {
    let is_colour = |setting: &&Setting| Parameter::named(setting.name) == Some(Parameter::BaseColour);
    let colour = settings.iter().rfind(is_colour).filter(|colour| colour.material.is_none())?;
    let (&[red, green, blue] | &[red, green, blue, 1.0]) = colour.values else { return None };
    let tint = Some(DVec3::new(red, green, blue)).filter(|tint| tint.max_element() <= text::BRIGHTEST_COLOUR.into())?;
    let rest = settings.iter().filter(|setting| !is_colour(setting)).fold(0, |sum, setting| {
        fingerprint((sum, setting.material, setting.name, bytemuck::cast_slice::<f64, u64>(setting.values)))
    });
    Some((srgb_to_linear(tint.as_vec3()), rest))
}

/// For each set that has a tint: that, and the first set that differs from it in nothing else.
fn tinted_sets(layout: &Layout, users: &[u32]) -> FxHashMap<u32, (Vec3, u32)> {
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

impl Runs {
    /// It `takes_tints` if all its materials are the built-in one.
    pub fn new(snapshot: &Snapshot, model: &Model, users: &[u32], takes_tints: bool) -> Self {
        let layout = &*snapshot.layout;
        let tinted = if takes_tints { tinted_sets(layout, users) } else { FxHashMap::default() };
        let mut runs = Self { all: Vec::new(), tints: Vec::new() };
        for (at, &user) in users.iter().enumerate() {
            let placement = &layout.placements[user as usize];
            let tint = placement.uniforms.and_then(|set| tinted.get(&set));
            runs.tints.extend((!tinted.is_empty()).then(|| tint.map_or(Vec3::ONE, |(tint, _)| *tint)));
            let set = tint.map(|(_, first)| *first).or(placement.uniforms);
            let uniforms = set.map(|set| Uniforms { set, is_tinted: tint.is_some() });
            let bounds = (!placement.moves).then(|| model.bounds.transformed(&placement.world));
            let has_room = |run: &&mut Run| {
                run.users.len() < LONGEST
                    && run.uniforms == uniforms
                    && are_alike(snapshot, users[run.users.start] as usize, user as usize)
            };
            match runs.all.last_mut().filter(has_room) {
                Some(run) => (run.users.end, run.bounds) = (at + 1, run.bounds.zip(bounds).map(|(a, b)| a.union(b))),
                None => {
                    let is_at_rest =
                        snapshot.clip_of(user as usize, None).is_none() && placement.spec.morphs.0.is_empty();
                    runs.all.push(Run {
                        users: at..at + 1,
                        bounds,
                        stays_in_bounds: is_at_rest && !placement.fixed,
                        uniforms,
                    });
                }
            }
        }
        for run in &mut runs.all {
            run.bounds = run.bounds.filter(|bounds| !bounds.is_empty()).map(Bounds::with_room_for_rounding);
        }
        runs
    }
}
