//! The bounds of a scene, kept by stretches of its placements so that only those which change are measured again.

use super::Snapshot;
use hotset_format::mesh::Bounds;

#[derive(Default)]
pub struct Extent {
    /// What was last measured.
    snapshot: Option<Snapshot>,
    by_chunk: Vec<Bounds>,
}

impl Extent {
    /// Of all that is visible and not `fixed`.
    pub fn measure(&mut self, snapshot: &Snapshot) -> Bounds {
        let (earlier, placements) = (self.snapshot.replace(snapshot.clone()), &snapshot.layout.placements);
        let earlier = earlier.as_ref().filter(|earlier| earlier.has_models_of(snapshot));
        let bounds_of = |index: usize| {
            let placement = Some(&placements[index]).filter(|placement| placement.visible && !placement.fixed)?;
            Some(snapshot.model_of(index)?.bounds.transformed(&placement.world)).filter(|bounds| !bounds.is_empty())
        };
        let chunks = placements.chunks_beside(earlier.map(|earlier| &earlier.layout.placements));
        let chunk = |(number, (indices, is_same)): (usize, (std::ops::Range<usize>, bool))| match is_same {
            true => self.by_chunk[number],
            false => indices.filter_map(bounds_of).collect(),
        };
        self.by_chunk = chunks.enumerate().map(chunk).collect();
        self.by_chunk.iter().copied().collect()
    }
}
