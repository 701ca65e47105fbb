//! Keeps what the user has hidden or isolated in the window as it is when placements get new ids.
//!
//! A placement's id comes from its name and its parents, so renaming or moving it changes the ids of all below it.

use hotset_scene::layout::EntryId;
use hotset_scene::visibility::Visibility;
use hotset_scene::{Piece, PieceIndex, Snapshot};
use rustc_hash::FxHashMap;

use super::arranging::Arrangement;

/// Returns the visibility that shows the same things in `new` as `visibility` did in the scene before an arrangement.
pub fn carried_over(visibility: &Visibility, arrangement: &Arrangement, old: &Snapshot, new: &Snapshot) -> Visibility {
    let mut carried = visibility.clone();
    if visibility.is_untouched() {
        return carried;
    }
    let hidden = visibility.hidden_in(old);
    let piece = |snapshot: &Snapshot, placement, node| snapshot.piece(PieceIndex { placement, node });
    let mut isolated = Vec::new();
    for (old_root, new_root) in relocated_roots(arrangement, old, new) {
        for (old_index, new_index) in old.layout.subtree(old_root).zip(new.layout.subtree(new_root)) {
            let is_ticked = visibility.is_ticked(piece(old, old_index, None));
            carried.tick([piece(new, new_index, None)], is_ticked);
            if !is_ticked || !hidden.has(old_index, None) {
                isolated.push(piece(new, new_index, None));
            }
            for &node in old.model_of(old_index).map_or(&[][..], |model| &model.nodes) {
                let old_node = piece(old, old_index, Some(node));
                let new_node = Piece { node: old_node.node, ..piece(new, new_index, None) };
                carried.tick([new_node], visibility.is_ticked(old_node));
            }
        }
        // A parent that it leaves may be what hid it.
        if old.layout.lineage(old_root).any(|above| !visibility.is_ticked(piece(old, above, None)))
            && new.layout.lineage(new_root).all(|above| carried.is_ticked(piece(new, above, None)))
        {
            carried.tick([piece(new, new_root, None)], false);
        }
    }
    carried.isolate_also(isolated);
    carried
}

/// Pairs the old and new indices of every copy of each relocated placement.
fn relocated_roots(arrangement: &Arrangement, old: &Snapshot, new: &Snapshot) -> Vec<(usize, usize)> {
    let old_copies = copies_by_entry(old);
    let new_copies = copies_by_entry(new);
    let mut pairs = Vec::new();
    for relocation in &arrangement.relocations {
        let old_entry = old.layout.placements[relocation.placement].entry;
        let new_entry = new.layout.entry_at(&arrangement.file.path, &relocation.new_address);
        if let Some(copies) = new_entry.and_then(|entry| new_copies.get(&entry)) {
            pairs.extend(old_copies[&old_entry].iter().copied().cycle().zip(copies.iter().copied()));
        }
    }
    pairs
}

fn copies_by_entry(snapshot: &Snapshot) -> FxHashMap<EntryId, Vec<usize>> {
    let mut copies: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (index, placement) in snapshot.layout.placements.iter().enumerate() {
        copies.entry(placement.entry).or_default().push(index);
    }
    copies
}
