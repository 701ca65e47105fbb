//! Following an edit that only moves, turns or scales placements, at the cost of what it moved.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::{Layout, Spec, local};
use hotset_format::scene::SceneFile;

/// An entry of a list that has moved, or that holds one which has.
struct Move {
    index: u32,
    spec: Arc<Spec>,
    is_own: bool,
    children: Vec<Move>,
}

/// `None` if the lists differ in anything else.
fn moves(old: &[Arc<Spec>], new: &[Arc<Spec>]) -> Option<Vec<Move>> {
    let mut found = Vec::new();
    for (index, (old, new)) in (0..).zip(old.iter().zip(new)).filter(|(_, (old, new))| !Arc::ptr_eq(old, new)) {
        // A scale of zero may call for a warning.
        if !old.is_alike_but_for_place(new) || (new.scale != old.scale && new.scale.cmpeq(Vec3::ZERO).any()) {
            return None;
        }
        let is_own = (old.position, old.rotation, old.scale) != (new.position, new.rotation, new.scale);
        let children = moves(&old.children, &new.children)?;
        if is_own || !children.is_empty() {
            found.push(Move { index, spec: new.clone(), is_own, children });
        }
    }
    (old.len() == new.len()).then_some(found)
}

/// The first index in the range for which `is_before` fails.
fn partition_point(mut range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if is_before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

impl Layout {
    /// `now` gives what each of its files has become. `None` unless they differ only in where their placements are.
    pub fn moved(&self, mut now: impl FnMut(usize, &SceneFile) -> Option<Arc<SceneFile>>) -> Option<Self> {
        let (mut layout, mut moved) = (self.clone(), Vec::new());
        for (number, old) in self.files.iter().enumerate() {
            let new = now(number, old).filter(|new| new.path == old.path)?;
            if !Arc::ptr_eq(old, &new) {
                let moves =
                    moves(&old.scene.models, &new.scene.models).filter(|_| old.scene.has_settings_of(&new.scene))?;
                for &host in self.roster.hosts[number].iter().filter(|_| !moves.is_empty()) {
                    layout.rewrite(&moves, number as u32, host, false, &mut moved);
                }
                layout.files[number] = new;
            }
        }
        // Parents come first.
        moved.sort_unstable_by_key(|range| range.start);
        let mut done = 0;
        for range in moved {
            for index in range.start.max(done)..range.end {
                let placement = &layout.placements[index];
                let above =
                    placement.parent.map_or(Affine3A::IDENTITY, |parent| layout.placements[parent as usize].world);
                let world = above * local(&placement.spec, placement.cell, 0.0);
                layout.placements.change(index).world = world;
            }
            done = done.max(range.end);
        }
        Some(layout)
    }

    /// Gives placements their new text, and notes which need a new matrix.
    fn rewrite(
        &mut self,
        moves: &[Move],
        file: u32,
        parent: Option<u32>,
        is_child: bool,
        moved: &mut Vec<Range<usize>>,
    ) {
        for entry in moves {
            let copies = self.copies_of(parent, (is_child, file, entry.index));
            let mut copy = copies.start;
            while copy < copies.end {
                self.placements.change(copy).spec = entry.spec.clone();
                self.rewrite(&entry.children, file, Some(copy as u32), true, moved);
                copy = self.subtree(copy).end;
            }
            moved.extend(entry.is_own.then_some(copies));
        }
    }

    /// With all below them. What a parent holds is in the order of these keys.
    fn copies_of(&self, parent: Option<u32>, key: (bool, u32, u32)) -> Range<usize> {
        let inside =
            parent.map_or(0..self.placements.len(), |parent| parent as usize + 1..self.subtree(parent as usize).end);
        let key_at = |index| {
            let mut lineage = self.lineage(index).map(|above| &self.placements[above]);
            lineage.find(|above| above.parent == parent).map(|held| (held.is_child, held.file, held.index))
        };
        let start = partition_point(inside.clone(), |index| key_at(index) < Some(key));
        start..partition_point(start..inside.end, |index| key_at(index) == Some(key))
    }

    /// Whether the two differ only in where their placements are.
    pub fn has_roster_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.roster, &other.roster)
    }

    /// Ranges, in order, that hold every placement which is not just as in `earlier`.
    pub fn changed_since(&self, earlier: &Self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (chunk, _) in self.placements.chunks_beside(Some(&earlier.placements)).filter(|(_, is_shared)| !is_shared) {
            let start = ranges.pop_if(|last| last.end == chunk.start).map_or(chunk.start, |last| last.start);
            ranges.push(start..chunk.end);
        }
        ranges
    }
}
