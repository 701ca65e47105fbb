//! What a user has hidden or isolated, without any change to the files.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::hash;
use super::{Piece, PieceIndex, Snapshot};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visibility {
    unticked: FxHashSet<Piece>,
    isolated: Option<Piece>,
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
    pub fn has(&self, placement: usize, node: Option<usize>) -> bool {
        let of_node = || self.nodes.get(&placement)?.get(node?);
        self.placements.get(placement) == Some(&true) || of_node() == Some(&true)
    }
}

impl Visibility {
    pub fn is_untouched(&self) -> bool {
        self.unticked.is_empty() && self.isolated.is_none()
    }

    pub fn is_ticked(&self, piece: Piece) -> bool {
        !self.unticked.contains(&piece)
    }

    pub fn is_isolated(&self, piece: Piece) -> bool {
        self.isolated == Some(piece)
    }

    pub fn toggle_tick(&mut self, piece: Piece) {
        if !self.unticked.remove(&piece) {
            self.unticked.insert(piece);
        }
    }

    pub fn toggle_isolation(&mut self, piece: Piece) {
        self.isolated = if self.is_isolated(piece) { None } else { Some(piece) };
    }

    /// Differs for each state.
    pub fn fingerprint(&self) -> u64 {
        self.unticked.iter().fold(hash(self.isolated), |sum, piece| sum.wrapping_add(hash(piece)))
    }

    pub fn hidden_in(&self, snapshot: &Snapshot) -> Hidden {
        let (layout, mut hidden) = (&snapshot.layout, Hidden::default());
        if self.is_untouched() {
            return hidden;
        }
        for placement in &layout.placements {
            let is_below_hidden = placement.parent.is_some_and(|parent| hidden.placements[parent as usize]);
            hidden.placements.push(is_below_hidden || !self.is_ticked(Piece { placement: placement.id, node: None }));
        }
        let isolated = self.isolated.and_then(|piece| snapshot.find(piece));
        if let Some(PieceIndex { placement, node }) = isolated {
            let shown = if node.is_some() { placement..placement + 1 } else { layout.subtree(placement) };
            for (index, is_hidden) in hidden.placements.iter_mut().enumerate() {
                *is_hidden |= !shown.contains(&index);
            }
        }
        for piece in self.unticked.iter().chain(&self.isolated).filter(|piece| piece.node.is_some()) {
            if let Some(placement) = layout.find(piece.placement) {
                let only = isolated.filter(|isolated| isolated.placement == placement).and_then(|piece| piece.node);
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
