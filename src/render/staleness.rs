//! Which passes must run. Each write gives its surface a version that follows from all that the pass read, so a surface
//! that would end with the version that it has is left alone.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::pass::{Pass, TargetName, Viewport};

/// A target, or the region of one that starts at this corner.
type Surface = (TargetName, Option<[usize; 2]>);

/// What a pass turns out to depend on, once its programs are known.
#[derive(Clone)]
pub struct Dependencies {
    pub targets: Vec<TargetName>,
    /// Of the pass itself, and of all else that it reads.
    pub fingerprint: u64,
}

#[derive(Clone, Default)]
pub struct Versions(FxHashMap<Surface, u64>);

pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn surface(pass: &Pass) -> Surface {
    match pass.viewport {
        Viewport::Region { corner, .. } => (pass.target.clone(), Some(corner)),
        Viewport::Whole | Viewport::Pixel(_) => (pass.target.clone(), None),
    }
}

impl Versions {
    pub fn forget(&mut self, target: &TargetName) {
        self.0.retain(|(name, _), _| name != target);
    }

    fn of_target(&self, target: &TargetName) -> u64 {
        let own = self.0.iter().filter(|((name, _), _)| name == target);
        own.fold(0, |sum, (_, version)| sum.wrapping_add(*version))
    }

    /// Whether each pass must run. Afterwards the versions are as if those had.
    pub fn advance(&mut self, passes: &[Pass], dependencies: &[Dependencies]) -> Vec<bool> {
        let (held, mut written) = (self.clone(), FxHashSet::default());
        // For each pass, the versions of its targets at the time that it reads them.
        let mut seen: Vec<Vec<u64>> = Vec::new();
        for (pass, needs) in passes.iter().zip(dependencies) {
            let read: Vec<u64> = needs.targets.iter().map(|target| self.of_target(target)).collect();
            let is_first_write = written.insert(surface(pass));
            let version = self.0.entry(surface(pass)).or_default();
            *version = fingerprint((needs.fingerprint, &read, if is_first_write { 0 } else { *version }));
            seen.push(read);
        }
        let mut stale: FxHashSet<Surface> =
            written.iter().filter(|&surface| held.0.get(surface) != self.0.get(surface)).cloned().collect();
        // A pass may need what a target held before later passes drew over it, which must then be drawn again.
        loop {
            let count = stale.len();
            for (index, pass) in passes.iter().enumerate() {
                for (target, version) in dependencies[index].targets.iter().zip(&seen[index]) {
                    if stale.contains(&surface(pass)) && self.of_target(target) != *version {
                        stale.extend(written.iter().filter(|(name, _)| name == target).cloned());
                    }
                }
            }
            if stale.len() == count {
                return passes.iter().map(|pass| stale.contains(&surface(pass))).collect();
            }
        }
    }
}
