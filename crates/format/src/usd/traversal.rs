//! Finds prims on a stage: by their path, as children, and as the ancestors that a prim inherits from.

use rustc_hash::FxHashMap;

use super::stage::{Prim, Stage};

pub struct PrimIndex<'a> {
    stage: &'a Stage,
    by_path: FxHashMap<&'a str, &'a Prim>,
}

impl<'a> PrimIndex<'a> {
    pub fn new(stage: &'a Stage) -> Self {
        Self { stage, by_path: stage.prims.iter().map(|prim| (prim.path.as_str(), prim)).collect() }
    }

    pub fn get(&self, path: &str) -> Option<&'a Prim> {
        self.by_path.get(path).copied()
    }

    pub fn defined_children(&self, prim: &'a Prim) -> impl Iterator<Item = &'a Prim> + use<'a> {
        let stage = self.stage;
        prim.children.iter().map(|&child| &stage.prims[child]).filter(|child| child.is_defined)
    }
}

/// A prim at one place in the tree. A prim within a prototype has one such place for each instance, with other
/// ancestors each time, so its path alone does not say what it inherits.
#[derive(Clone, Copy)]
pub struct PlacedPrim<'a, 'parent> {
    pub prim: &'a Prim,
    /// The index of the node that the prim became.
    pub node: usize,
    pub parent: Option<&'parent PlacedPrim<'a, 'parent>>,
    /// Whether the prim and all its ancestors are visible.
    pub is_visible: bool,
}

impl<'a> PlacedPrim<'a, '_> {
    /// Returns the prim itself, then its parent, and so on.
    pub fn with_ancestors(&self) -> impl Iterator<Item = &'a Prim> {
        std::iter::successors(Some(self), |placed| placed.parent).map(|placed| placed.prim)
    }

    /// Returns the first target of a relationship, from the prim or the nearest ancestor that has it.
    pub fn inherited_target(&self, relationship: &str) -> Option<&'a str> {
        self.with_ancestors().find_map(|prim| prim.targets(relationship).first()).map(String::as_str)
    }
}
