//! Which passes must run. Each write gives its surface a version that follows from all that the pass read, so a surface
//! that would end with the version that it has is left alone.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::{Pass, TargetName, Viewport};

/// A target, or the region of one that starts at this corner.
type Surface = (TargetName, Option<[usize; 2]>);

#[derive(Clone, Default)]
pub struct Versions(FxHashMap<Surface, u64>);

pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn surfaces(pass: &Pass) -> impl Iterator<Item = Surface> {
    let corner = if let Viewport::Region(region) = pass.viewport { Some(region.corner) } else { None };
    pass.writes().map(move |output| (output.target.clone(), corner))
}

impl Versions {
    pub fn forget(&mut self, target: &TargetName) {
        self.0.retain(|(name, _), _| name != target);
    }

    fn of_target(&self, target: &TargetName) -> u64 {
        let own = self.0.iter().filter(|((name, _), _)| name == target);
        own.fold(0, |sum, (_, version)| sum.wrapping_add(*version))
    }

    /// Whether each pass must run. `fingerprints` are of each pass itself and of all but targets that it reads.
    /// Afterwards the versions are as if those passes had run.
    pub fn advance(&mut self, passes: &[Pass], fingerprints: &[u64]) -> Vec<bool> {
        let (held, mut written) = (self.clone(), FxHashSet::default());
        // For each pass, the versions of its targets at the time that it reads them.
        let mut seen: Vec<Vec<u64>> = Vec::new();
        for (pass, own) in passes.iter().zip(fingerprints) {
            let read: Vec<u64> = pass.reads().map(|target| self.of_target(target)).collect();
            let earlier = |surface: Surface| self.0.get(&surface).copied().filter(|_| written.contains(&surface));
            let drawn_over = surfaces(pass).map(earlier);
            let version = fingerprint((own, &read, Vec::from_iter(drawn_over)));
            written.extend(surfaces(pass));
            self.0.extend(surfaces(pass).map(|surface| (surface, version)));
            seen.push(read);
        }
        let mut stale: FxHashSet<Surface> =
            written.iter().filter(|&surface| held.0.get(surface) != self.0.get(surface)).cloned().collect();
        let runs = |pass: &Pass, stale: &FxHashSet<Surface>| surfaces(pass).any(|surface| stale.contains(&surface));
        // A pass that runs spoils all that it writes. It may also need what a target held before later passes drew over
        // it. Either must then be drawn again from its start.
        let mut count = 0;
        while stale.len() > count {
            count = stale.len();
            for (pass, seen) in passes.iter().zip(&seen).rev() {
                if runs(pass, &stale) {
                    stale.extend(surfaces(pass));
                    for (target, _) in
                        pass.reads().zip(seen).filter(|(target, version)| self.of_target(target) != **version)
                    {
                        stale.extend(written.iter().filter(|(name, _)| name == target).cloned());
                    }
                }
            }
        }
        passes.iter().map(|pass| runs(pass, &stale)).collect()
    }
}
