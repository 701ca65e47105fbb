//! When a placement's `model` is changed to a name that is misspelt or still loading, its old model stays on screen.

use std::cell::LazyCell;
use std::sync::Arc;

use hotset_format::text::file_name;
use hotset_scene::Snapshot;
use hotset_scene::layout::{Layout, PlacementId};
use hotset_scene::model::Model;
use rustc_hash::{FxHashMap, FxHashSet};

/// What identifies a placement whose model has changed: its parent, and its name or else its position.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    parent: Option<PlacementId>,
    name: Option<&'a str>,
    position_bits: Option<[u32; 3]>,
}

impl<'a> Identity<'a> {
    fn of(layout: &'a Layout, index: usize) -> Self {
        let placement = &layout.placements[index];
        let name = placement.spec.name.as_deref();
        Self {
            parent: placement.parent.map(|parent| layout.placements[parent as usize].id),
            name,
            position_bits: name.is_none().then(|| placement.spec.position.to_array().map(f32::to_bits)),
        }
    }
}

/// Returns a stand-in for each of the layout's models that has not loaded: the model that its first placement had in
/// the last snapshot. `has_loaded` has an item for each model.
pub fn choose(
    last: Option<&Snapshot>,
    layout: &Layout,
    has_loaded: impl Iterator<Item = bool>,
) -> Vec<Option<Arc<Model>>> {
    // Most edits name no new model, and need not go through all placements.
    let replaced = LazyCell::new(|| last.map(|last| replaced_models(last, layout)).unwrap_or_default());
    let stand_in = |(placements, has_loaded): (&Vec<u32>, bool)| {
        let first = *placements.first().filter(|_| !has_loaded)? as usize;
        replaced.get(&Identity::of(layout, first)).map(|&model| model.clone())
    };
    layout.table.users.iter().zip(has_loaded).map(stand_in).collect()
}

/// Returns the models of the last snapshot's placements, except where a placement still names the model that it shows.
fn replaced_models<'a>(last: &'a Snapshot, layout: &Layout) -> FxHashMap<Identity<'a>, &'a Arc<Model>> {
    let remaining: FxHashSet<(PlacementId, &Option<String>)> =
        layout.placements.iter().map(|placement| (placement.id, &placement.spec.model)).collect();
    let mut replaced = FxHashMap::default();
    for (index, model) in last.placed(|model| !model.is_placeholder()) {
        let placement = &last.layout.placements[index];
        let shows_named_model = placement.spec.model.as_deref().unwrap_or("").ends_with(&file_name(&model.path));
        if !shows_named_model || !remaining.contains(&(placement.id, &placement.spec.model)) {
            replaced.insert(Identity::of(&last.layout, index), model);
        }
    }
    replaced
}
