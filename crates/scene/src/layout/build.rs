//! Laying out every placement of a scene and of the scenes in it.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;

use super::{EntryId, Layout, Linked, Placement, PlacementId, Referent, Roster, Spec, hash, local, settings_of};
use crate::chunked::Chunked;

impl Layout {
    /// The files numbered `roots` are placed. They must hold no cycle.
    pub fn build(files: &[Linked], roots: &[u32], models: usize) -> Self {
        let mut builder = Builder {
            files,
            placements: Chunked::default(),
            roster: Roster {
                users: vec![Vec::new(); models],
                hosts: vec![Vec::new(); files.len()],
                ..Roster::default()
            },
            repeats: FxHashMap::default(),
            uniform_sets: FxHashMap::default(),
        };
        for &root in roots {
            builder.place_file(root, None, 0);
        }
        Self {
            placements: builder.placements,
            files: files.iter().map(|linked| linked.file.clone()).collect(),
            roster: Arc::new(builder.roster),
        }
    }
}

struct Builder<'a> {
    files: &'a [Linked],
    placements: Chunked<Placement>,
    roster: Roster,
    /// How many siblings so far had each name and model.
    repeats: FxHashMap<u64, u32>,
    uniform_sets: FxHashMap<u64, u32>,
}

impl Builder<'_> {
    fn place_file(&mut self, file: u32, host: Option<u32>, inherited_uniforms: u64) {
        self.roster.hosts[file as usize].push(host);
        self.list(&self.files[file as usize].file.scene.models, file, host, false, inherited_uniforms);
    }

    fn list(&mut self, specs: &[Arc<Spec>], file: u32, parent: Option<u32>, is_child: bool, inherited_uniforms: u64) {
        let files = self.files;
        let parent_id = parent.map_or(0, |parent| self.placements[parent as usize].id.0);
        for (index, spec) in specs.iter().enumerate() {
            let target = spec.model.as_ref().and_then(|name| files[file as usize].targets.get(name)).copied();
            let id = self.identify(parent_id, spec);
            let holder = parent.filter(|_| is_child).map(|parent| self.placements[parent as usize].entry);
            let entry = EntryId::new(file, holder, index);
            let uniforms = settings_of(spec, 0).fold(inherited_uniforms, |sum, setting| {
                hash((sum, setting.material, setting.name, bytemuck::cast_slice::<f64, u64>(setting.values)))
            });
            let [columns, rows, layers] = spec.grid.map_or([1; 3], |grid| grid.count);
            for copy in 0..columns.saturating_mul(rows).saturating_mul(layers) {
                let cell = [copy % columns, copy / columns % rows, copy / columns / rows].map(|at| at as u32);
                let own = self.placements.len() as u32;
                let above = parent.map(|parent| &self.placements[parent as usize]);
                let fixed = spec.fixed || above.is_some_and(|above| above.fixed);
                let placement = Placement {
                    world: above.map_or(Affine3A::IDENTITY, |above| above.world) * local(spec, cell, 0.0),
                    spec: spec.clone(),
                    id: PlacementId(if copy == 0 { id } else { hash((id, cell)) }),
                    entry,
                    parent,
                    end: own + 1,
                    file,
                    index: index as u32,
                    is_child,
                    cell,
                    level: above.map_or(0, |above| above.level + 1),
                    referent: target,
                    uniforms: (uniforms != 0).then(|| *self.uniform_sets.entry(uniforms).or_insert(own)),
                    visible: spec.visible && above.is_none_or(|above| above.visible),
                    fixed,
                    depth: spec.depth.unwrap_or(!spec.fixed && above.is_none_or(|above| above.depth)),
                    moves: spec.spin != Vec3::ZERO || above.is_some_and(|above| above.moves),
                };
                if placement.visible {
                    match target {
                        Some(Referent::Model(model)) => self.roster.users[model as usize].push(own),
                        Some(Referent::Scene(nested)) if !files[nested as usize].file.scene.lights.is_empty() => {
                            self.roster.lit_scenes.push(own);
                        }
                        _ => {}
                    }
                    self.roster.moving.extend(placement.moves.then_some(own));
                }
                self.roster.has_fixed |= fixed;
                self.placements.push(placement);
                if let Some(Referent::Scene(nested)) = target {
                    self.place_file(nested, Some(own), uniforms);
                }
                self.list(&spec.children, file, Some(own), true, uniforms);
                self.placements.change(own as usize).end = self.placements.len() as u32;
            }
        }
    }

    fn identify(&mut self, parent: u64, spec: &Spec) -> u64 {
        let mut count = |key: u64| {
            let seen = self.repeats.entry(key).or_insert(0);
            *seen += 1;
            *seen
        };
        let by_name = hash((parent, &spec.name));
        if spec.name.is_some() && count(by_name) == 1 {
            return by_name;
        }
        let by_model = hash((by_name, &spec.model));
        hash((by_model, count(by_model)))
    }
}
