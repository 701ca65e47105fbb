//! Which passes must run.
//!
//! Each write gives what it draws to a version, which is a hash of all that the pass read. If a frame would leave a
//! target with the version that it has already, the passes that write it are skipped.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::{Pass, TargetName, Viewport};

/// Returns a hash that is good enough to stand for the value.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What has a version: a whole target, or one tile of an atlas.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Area {
    target: TargetName,
    tile_corner: Option<[usize; 2]>,
}

fn areas_written_by(pass: &Pass) -> impl Iterator<Item = Area> {
    let tile_corner = if let Viewport::Region(tile) = pass.viewport { Some(tile.corner) } else { None };
    pass.writes().map(move |output| Area { target: output.target.clone(), tile_corner })
}

fn writes_any_of(pass: &Pass, areas: &FxHashSet<Area>) -> bool {
    areas_written_by(pass).any(|area| areas.contains(&area))
}

/// The version of everything that a canvas holds.
#[derive(Clone, Default)]
pub struct Versions(FxHashMap<Area, u64>);

/// What following a list of passes through, without drawing, has found.
struct DryRun {
    written: FxHashSet<Area>,
    /// For each pass: the versions of the targets that it reads, at the time that it reads them.
    versions_read: Vec<Vec<u64>>,
}

impl Versions {
    /// Notes that a target has lost its contents.
    pub fn forget(&mut self, target: &TargetName) {
        self.0.retain(|area, _| area.target != *target);
    }

    fn of_target(&self, target: &TargetName) -> u64 {
        let areas = self.0.iter().filter(|(area, _)| area.target == *target);
        areas.fold(0, |sum, (_, version)| sum.wrapping_add(*version))
    }

    /// Returns whether each pass must run, given the fingerprint of each pass's inputs. Afterwards the versions are as
    /// if those passes had run.
    pub fn advance(&mut self, passes: &[Pass], fingerprints: &[u64]) -> Vec<bool> {
        self.forget_unwritten_tiles(passes);
        let before = self.clone();
        let dry_run = self.dry_run(passes, fingerprints);
        let has_changed = |area: &&Area| before.0.get(area) != self.0.get(area);
        let mut stale: FxHashSet<Area> = dry_run.written.iter().filter(has_changed).cloned().collect();
        let mut stale_count = 0;
        while stale.len() > stale_count {
            stale_count = stale.len();
            self.spread(&mut stale, passes, &dry_run);
        }
        passes.iter().map(|pass| writes_any_of(pass, &stale)).collect()
    }

    /// Forgets the tiles that the passes leave out of an atlas, since other tiles may now lie over them.
    fn forget_unwritten_tiles(&mut self, passes: &[Pass]) {
        let tiles: FxHashSet<Area> =
            passes.iter().flat_map(areas_written_by).filter(|area| area.tile_corner.is_some()).collect();
        let atlases: FxHashSet<&TargetName> = tiles.iter().map(|area| &area.target).collect();
        self.0.retain(|area, _| tiles.contains(area) || !atlases.contains(&area.target));
    }

    /// Gives each area the version that it would have if every pass ran.
    fn dry_run(&mut self, passes: &[Pass], fingerprints: &[u64]) -> DryRun {
        let mut run = DryRun { written: FxHashSet::default(), versions_read: Vec::new() };
        for (pass, inputs) in passes.iter().zip(fingerprints) {
            let read: Vec<u64> = pass.reads().map(|target| self.of_target(target)).collect();
            let version_in_this_frame = |area: Area| self.0.get(&area).copied().filter(|_| run.written.contains(&area));
            let drawn_over: Vec<Option<u64>> = areas_written_by(pass).map(version_in_this_frame).collect();
            let version = fingerprint((inputs, &read, drawn_over));
            for area in areas_written_by(pass) {
                run.written.insert(area.clone());
                self.0.insert(area, version);
            }
            run.versions_read.push(read);
        }
        run
    }

    /// Adds the areas that must be drawn again from their start because of the passes that run anyway.
    fn spread(&self, stale: &mut FxHashSet<Area>, passes: &[Pass], dry_run: &DryRun) {
        for (pass, versions_read) in passes.iter().zip(&dry_run.versions_read).rev() {
            if !writes_any_of(pass, stale) {
                continue;
            }
            // A pass that runs draws over all that it writes, not only over what is stale.
            stale.extend(areas_written_by(pass));
            // It may also need what a target held before later passes drew over it.
            for (target, &version_read) in pass.reads().zip(versions_read) {
                if self.of_target(target) != version_read {
                    stale.extend(dry_run.written.iter().filter(|area| area.target == *target).cloned());
                }
            }
        }
    }
}
