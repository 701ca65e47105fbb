//! What the user has hidden or isolated, in this window only.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::inspection::Piece;
use crate::render::Hidden;
use crate::scene::Snapshot;

#[derive(Default)]
pub struct Visibility {
    unticked: FxHashSet<Piece>,
    isolated: Option<Piece>,
    /// What that comes to in the present snapshot.
    pub hidden: Rc<Hidden>,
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

    pub fn toggle_tick(&mut self, piece: Piece, snapshot: &Snapshot) {
        if !self.unticked.remove(&piece) {
            self.unticked.insert(piece);
        }
        self.refresh(snapshot);
    }

    pub fn toggle_isolation(&mut self, piece: Piece, snapshot: &Snapshot) {
        self.isolated = (!self.is_isolated(piece)).then_some(piece);
        self.refresh(snapshot);
    }

    pub fn refresh(&mut self, snapshot: &Snapshot) {
        self.hidden = self.hidden_in(snapshot);
    }

    pub fn hidden_in(&self, snapshot: &Snapshot) -> Rc<Hidden> {
        if self.is_untouched() {
            return Rc::default();
        }
        let (layout, mut hidden) = (&snapshot.layout, Hidden::default());
        let with_nodes: FxHashSet<u64> = self
            .unticked
            .iter()
            .chain(&self.isolated)
            .filter(|piece| piece.node.is_some())
            .map(|piece| piece.id)
            .collect();
        for (index, placement) in layout.placements.iter().enumerate() {
            let is_below_hidden = placement.parent.is_some_and(|parent| hidden.placements[parent as usize]);
            hidden.placements.push(is_below_hidden || !self.is_ticked(Piece { id: placement.id, node: None }));
            if with_nodes.contains(&placement.id) {
                hidden.nodes.insert(index, self.hidden_nodes(snapshot, index));
            }
        }
        if let Some((piece, index)) = self.isolated.and_then(|piece| Some((piece, layout.find(piece.id)?))) {
            let shown = if piece.node.is_some() { index..index + 1 } else { layout.subtree(index) };
            hidden.placements.iter_mut().enumerate().for_each(|(other, hides)| *hides |= !shown.contains(&other));
        }
        Rc::new(hidden)
    }

    fn hidden_nodes(&self, snapshot: &Snapshot, placement: usize) -> Vec<bool> {
        let (id, Some(model)) = (snapshot.layout.placements[placement].id, snapshot.model_of(placement)) else {
            return Vec::new();
        };
        let only = self.isolated.filter(|piece| piece.id == id).and_then(|piece| piece.node);
        let is_hidden = |node| {
            model.mesh.lineage(node).any(|above| !self.is_ticked(Piece { id, node: Some(above) }))
                || only.is_some_and(|only| !model.mesh.is_below(node, only))
        };
        (0..model.mesh.nodes.len()).map(is_hidden).collect()
    }
}
