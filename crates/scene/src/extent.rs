//! The bounds of a scene. They are cached for each chunk of placements, so that an edit measures only what it changed.

use hotset_format::mesh::Bounds;

use crate::Snapshot;

#[derive(Default)]
pub struct Extent {
    last_measured: Option<Snapshot>,
    chunk_bounds: Vec<Bounds>,
}

impl Extent {
    /// Returns the bounds of all placements that are visible and not `fixed`.
    pub fn measure(&mut self, snapshot: &Snapshot) -> Bounds {
        let earlier = self.last_measured.replace(snapshot.clone()).filter(|earlier| earlier.has_models_of(snapshot));
        let earlier_placements = earlier.as_ref().map(|earlier| &earlier.layout.placements);
        let mut chunk_bounds = Vec::new();
        for (number, (indices, is_shared)) in snapshot.layout.placements.chunks_beside(earlier_placements).enumerate() {
            chunk_bounds.push(if is_shared {
                self.chunk_bounds[number]
            } else {
                indices.filter_map(|index| placement_bounds(snapshot, index)).collect()
            });
        }
        self.chunk_bounds = chunk_bounds;
        self.chunk_bounds.iter().copied().collect()
    }
}

/// Returns what one placement adds to the scene's bounds, without its children.
fn placement_bounds(snapshot: &Snapshot, index: usize) -> Option<Bounds> {
    let placement = &snapshot.layout.placements[index];
    if !placement.visible || placement.fixed {
        return None;
    }
    let bounds = snapshot.model_of(index)?.bounds.transformed(&placement.world);
    (!bounds.is_empty()).then_some(bounds)
}
