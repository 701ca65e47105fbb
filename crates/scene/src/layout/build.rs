//! Laying out every placement of a scene and of the scenes in it.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;

use super::{
    EntryId, Layout, Linked, Placement, PlacementId, PlacementList, PlacementTable, Referent, Spec, UniformsId, hash,
    local_matrix,
};
use crate::chunked::Chunked;

impl Layout {
    /// Lays out the files with the numbers in `roots`, and all that they bring in. The files must hold no cycle.
    pub fn build(files: &[Linked], roots: &[u32], model_count: usize) -> Self {
        let mut builder = Builder {
            files,
            placements: Chunked::default(),
            table: PlacementTable {
                users: vec![Vec::new(); model_count],
                hosts: vec![Vec::new(); files.len()],
                ..PlacementTable::default()
            },
            repeats: FxHashMap::default(),
        };
        for &root in roots {
            builder.place_file(root, None);
        }
        Self {
            placements: builder.placements,
            files: files.iter().map(|linked| linked.file.clone()).collect(),
            table: Arc::new(builder.table),
        }
    }
}

struct Builder<'a> {
    files: &'a [Linked],
    placements: Chunked<Placement>,
    table: PlacementTable,
    /// How many siblings so far have had each name, and each pair of a name and a model. The keys are hashes.
    repeats: FxHashMap<u64, u32>,
}

/// One entry of a list of placements, with what all the cells of its grid have in common.
struct Entry<'a> {
    spec: &'a Arc<Spec>,
    list: PlacementList,
    index: u32,
    id: EntryId,
    referent: Option<Referent>,
    uniforms: Option<UniformsId>,
}

impl Builder<'_> {
    fn place_file(&mut self, file: u32, host: Option<u32>) {
        self.table.hosts[file as usize].push(host);
        let models = &self.files[file as usize].file.scene.models;
        self.place_list(models, PlacementList::models_of(file, host));
    }

    fn place_list(&mut self, specs: &[Arc<Spec>], list: PlacementList) {
        let targets = &self.files[list.file as usize].targets;
        let parent = list.parent.map(|parent| &self.placements[parent as usize]);
        let parent_id = parent.map_or(0, |parent| parent.id.0);
        let inherited_uniforms = parent.and_then(|parent| parent.uniforms);
        let parent_entry = parent.filter(|_| list.is_children).map(|parent| parent.entry);
        for (index, spec) in specs.iter().enumerate() {
            let entry = Entry {
                spec,
                list,
                index: index as u32,
                id: EntryId::new(list.file, parent_entry, index),
                referent: spec.model.as_ref().and_then(|name| targets.get(name)).copied(),
                uniforms: UniformsId::of(inherited_uniforms, spec),
            };
            let first_id = self.identify(parent_id, spec);
            let [columns, rows, layers] = spec.grid.map_or([1; 3], |grid| grid.count);
            for number in 0..columns.saturating_mul(rows).saturating_mul(layers) {
                let cell = [number % columns, number / columns % rows, number / columns / rows].map(|step| step as u32);
                let id = PlacementId(if number == 0 { first_id } else { hash((first_id, cell)) });
                self.place_cell(&entry, cell, id);
            }
        }
    }

    /// Adds one placement, then the scene that it brings in, and then its children.
    fn place_cell(&mut self, entry: &Entry, cell: [u32; 3], id: PlacementId) {
        let Entry { spec, list, .. } = *entry;
        let index = self.placements.len() as u32;
        let parent = list.parent.map(|parent| &self.placements[parent as usize]);
        let placement = Placement {
            world: parent.map_or(Affine3A::IDENTITY, |parent| parent.world) * local_matrix(spec, cell, 0.0),
            spec: spec.clone(),
            id,
            entry: entry.id,
            parent: list.parent,
            end: index + 1,
            file: list.file,
            index: entry.index,
            is_child: list.is_children,
            cell,
            level: parent.map_or(0, |parent| parent.level + 1),
            referent: entry.referent,
            uniforms: entry.uniforms,
            visible: spec.visible && parent.is_none_or(|parent| parent.visible),
            fixed: spec.fixed || parent.is_some_and(|parent| parent.fixed),
            depth: spec.depth.unwrap_or(!spec.fixed && parent.is_none_or(|parent| parent.depth)),
            moves: spec.spin != Vec3::ZERO || parent.is_some_and(|parent| parent.moves),
        };
        self.enter_in_table(index, &placement);
        self.placements.push(placement);

        if let Some(Referent::Scene(nested)) = entry.referent {
            self.place_file(nested, Some(index));
        }
        self.place_list(&spec.children, PlacementList::children_of(list.file, index));
        self.placements.change(index as usize).end = self.placements.len() as u32;
    }

    fn enter_in_table(&mut self, index: u32, placement: &Placement) {
        self.table.has_fixed |= placement.fixed;
        if !placement.visible {
            return;
        }
        match placement.referent {
            Some(Referent::Model(model)) => self.table.users[model as usize].push(index),
            Some(Referent::Scene(nested)) if !self.files[nested as usize].file.scene.lights.is_empty() => {
                self.table.lit_scenes.push(index);
            }
            _ => {}
        }
        if placement.moves {
            self.table.moving.push(index);
        }
    }

    /// Returns the number for a `PlacementId`. The first sibling with a name is known by that name. Any other is known
    /// by its model, and by how many such siblings came before it.
    fn identify(&mut self, parent_id: u64, spec: &Spec) -> u64 {
        let by_name = hash((parent_id, &spec.name));
        if spec.name.is_some() && self.count(by_name) == 1 {
            return by_name;
        }
        let by_model = hash((by_name, &spec.model));
        hash((by_model, self.count(by_model)))
    }

    /// Counts one more use of a key, and returns how many there have been.
    fn count(&mut self, key: u64) -> u32 {
        let repeats = self.repeats.entry(key).or_insert(0);
        *repeats += 1;
        *repeats
    }
}
