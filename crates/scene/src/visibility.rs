//! What a user has hidden or isolated, without any change to the files.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::hash;
use super::{Piece, PieceIndex, Snapshot};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visibility {
    unticked: FxHashSet<Piece>,
    /// Unless it is empty, only these show.
    isolated: Vec<Piece>,
    /// It costs time in proportion to the rest, and every pass asks for it.
    fingerprint: u64,
}

/// What a `Visibility` comes to in one snapshot.
#[derive(Debug, Default)]
pub struct Hidden {
    /// By placement; empty if none is.
    placements: Vec<bool>,
    /// For some placements, by node of their mesh.
    nodes: FxHashMap<usize, Vec<bool>>,
}

impl Hidden {
    pub fn is_nothing(&self) -> bool {
        self.placements.is_empty()
    }

    pub fn has(&self, placement: usize, node: Option<usize>) -> bool {
        let of_node = || self.nodes.get(&placement)?.get(node?);
        self.placements.get(placement) == Some(&true) || of_node() == Some(&true)
    }
}

impl Visibility {
    pub fn is_untouched(&self) -> bool {
        self.unticked.is_empty() && self.isolated.is_empty()
    }

    pub fn is_ticked(&self, piece: Piece) -> bool {
        !self.unticked.contains(&piece)
    }

    pub fn isolates(&self) -> bool {
        !self.isolated.is_empty()
    }

    pub fn tick(&mut self, pieces: impl IntoIterator<Item = Piece>, is_shown: bool) {
        for piece in pieces {
            let has_changed = if is_shown { self.unticked.remove(&piece) } else { self.unticked.insert(piece) };
            self.fingerprint ^= if has_changed { hash(piece) } else { 0 };
        }
    }

    pub fn isolate(&mut self, pieces: Vec<Piece>) {
        self.fingerprint ^= hash(&self.isolated) ^ hash(&pieces);
        self.isolated = pieces;
    }

    /// While some are isolated, these show too.
    pub fn isolate_also(&mut self, pieces: impl IntoIterator<Item = Piece>) {
        if self.isolates() {
            self.isolate(self.isolated.iter().copied().chain(pieces).collect());
        }
    }

    /// Differs for each state.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn hidden_in(&self, snapshot: &Snapshot) -> Hidden {
        let (layout, mut hidden) = (&snapshot.layout, Hidden::default());
        if self.is_untouched() {
            return hidden;
        }
        for placement in layout.placements.iter() {
            let is_below_hidden = placement.parent.is_some_and(|parent| hidden.placements[parent as usize]);
            hidden.placements.push(is_below_hidden || !self.is_ticked(Piece { placement: placement.id, node: None }));
        }
        let isolated = Vec::from_iter(self.isolated.iter().filter_map(|&piece| snapshot.find(piece)));
        let mut is_spared = vec![isolated.is_empty(); layout.placements.len()];
        for &PieceIndex { placement, node } in &isolated {
            is_spared[if node.is_some() { placement..placement + 1 } else { layout.subtree(placement) }].fill(true);
        }
        for (is_hidden, is_spared) in hidden.placements.iter_mut().zip(is_spared) {
            *is_hidden |= !is_spared;
        }
        for piece in self.unticked.iter().chain(&self.isolated).filter(|piece| piece.node.is_some()) {
            if let Some(placement) = layout.find(piece.placement) {
                let only =
                    isolated.iter().find(|isolated| isolated.placement == placement).and_then(|piece| piece.node);
                hidden.nodes.entry(placement).or_insert_with(|| self.hidden_nodes(snapshot, placement, only));
            }
        }
        hidden
    }

    fn hidden_nodes(&self, snapshot: &Snapshot, placement: usize, only: Option<usize>) -> Vec<bool> {
        let Some(model) = snapshot.model_of(placement) else { return Vec::new() };
        let is_unticked = |node| !self.is_ticked(snapshot.piece(PieceIndex { placement, node: Some(node) }));
        let is_hidden = |node| {
            model.mesh.lineage(node).any(is_unticked) || only.is_some_and(|only| !model.mesh.is_below(node, only))
        };
        (0..model.mesh.nodes.len()).map(is_hidden).collect()
    }
}
