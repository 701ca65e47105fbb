//! Placements after nesting and `grid`, as one list with parents before their children.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, DVec3, EulerRot, Quat, Vec3};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::model::Material;
use crate::format::diagnostic::Place;
use crate::format::scene::{Address, Placement as Spec, SceneFile, Step, entry_of, field_of};

/// What a `model` field turned out to name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent {
    Model(u32),
    /// By its number among the files.
    Scene(u32),
}

/// A scene file, and what each name in it leads to. Names that are still loading are left out.
#[derive(Debug)]
pub struct Linked {
    pub file: Arc<SceneFile>,
    pub targets: FxHashMap<String, Referent>,
}

/// The same across reloads: from its path of names, or else its model and order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlacementId(u64);

/// Where a placement is written. The cells of a grid share one, and so does what each use of a nested scene brings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId(u64);

impl EntryId {
    fn new(file: u32, holder: Option<Self>, index: usize) -> Self {
        Self(hash((file, holder, index)))
    }
}

#[derive(Debug)]
pub struct Placement {
    /// At time 0.
    pub world: Affine3A,
    pub spec: Arc<Spec>,
    pub id: PlacementId,
    pub entry: EntryId,
    pub parent: Option<u32>,
    /// Past its last descendant.
    end: u32,
    file: u32,
    /// In its file's `models`, or its parent's `children`.
    index: u32,
    is_child: bool,
    /// Which copy of its `grid` it is.
    pub cell: [u32; 3],
    pub level: u8,
    pub referent: Option<Referent>,
    /// The first placement that ends up with the same uniforms as this one, if it has any.
    pub uniforms: Option<u32>,
    pub visible: bool,
    pub fixed: bool,
    pub depth: bool,
    /// It spins, or a parent does.
    pub moves: bool,
}

impl Placement {
    /// In its parent's space.
    pub fn position(&self) -> Vec3 {
        position(&self.spec, self.cell)
    }

    pub fn model(&self) -> Option<usize> {
        if let Some(Referent::Model(model)) = self.referent { Some(model as usize) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct Layout {
    pub placements: Vec<Placement>,
    pub files: Vec<Arc<SceneFile>>,
    /// For each model, the visible placements that draw it.
    pub users: Vec<Vec<u32>>,
    pub moving: Vec<u32>,
    /// The visible placements of scenes that have lights.
    pub lit_scenes: Vec<u32>,
    /// Made when it is first needed.
    by_id: OnceLock<FxHashMap<PlacementId, u32>>,
}

/// One entry of a `uniforms` map, or of one in `materials`.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub owner: usize,
    /// The only one of the mesh's that it is for.
    pub material: Option<&'a str>,
    pub name: &'a str,
    pub values: &'a [f64],
}

impl Setting<'_> {
    pub fn reaches(&self, material: &Material) -> bool {
        self.material.is_none_or(|name| name == material.pbr.name)
    }
}

/// Weakest first.
fn settings_of(spec: &Spec, owner: usize) -> impl DoubleEndedIterator<Item = Setting<'_>> {
    let maps =
        [(None, &spec.uniforms)].into_iter().chain(spec.materials.0.iter().map(|(name, map)| (Some(&name[..]), map)));
    maps.flat_map(move |(material, map)| {
        map.0.iter().map(move |(name, values)| Setting { owner, material, name, values: &values.0 })
    })
}

pub fn rotation(degrees: Vec3) -> Quat {
    let [x, y, z] = degrees.to_array().map(f32::to_radians);
    if degrees == Vec3::ZERO { Quat::IDENTITY } else { Quat::from_euler(EulerRot::XYZ, x, y, z) }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    // The second round spreads FxHash's weak low bits.
    xxhash_rust::xxh3::xxh3_64(&FxBuildHasher.hash_one(value).to_le_bytes())
}

fn position(spec: &Spec, cell: [u32; 3]) -> Vec3 {
    spec.position + spec.grid.map_or(Vec3::ZERO, |grid| grid.spacing * glam::UVec3::from(cell).as_vec3())
}

fn local(spec: &Spec, cell: [u32; 3], time: f64) -> Affine3A {
    let spun = (spec.spin.as_dvec3() * time % DVec3::splat(360.0)).as_vec3();
    Affine3A::from_scale_rotation_translation(
        spec.scale,
        rotation(spec.rotation) * rotation(spun),
        position(spec, cell),
    )
}

impl Layout {
    /// The files numbered `roots` are placed. They must hold no cycle, and come to `count` placements.
    pub fn build(files: &[Linked], roots: &[u32], models: usize, count: usize) -> Self {
        let layout = Self {
            placements: Vec::with_capacity(count),
            files: files.iter().map(|linked| linked.file.clone()).collect(),
            users: vec![Vec::new(); models],
            ..Self::default()
        };
        let mut builder = Builder { files, layout, repeats: FxHashMap::default(), uniform_sets: FxHashMap::default() };
        for &root in roots {
            builder.list(&files[root as usize].file.scene.models, root, None, false, 0);
        }
        builder.layout
    }

    pub fn subtree(&self, index: usize) -> Range<usize> {
        index..self.placements[index].end as usize
    }

    /// The placement itself, then its parent, and so on.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.placements[index].parent.map(|parent| parent as usize))
    }

    /// The placement that brings in the file where this one is written; `None` in the opened file.
    pub fn host(&self, index: usize) -> Option<usize> {
        let topmost = self.lineage(index).find(|&above| !self.placements[above].is_child)?;
        self.placements[topmost].parent.map(|host| host as usize)
    }

    /// The scene that a placement's `model` names.
    pub fn nested(&self, index: usize) -> Option<&Arc<SceneFile>> {
        let Referent::Scene(file) = self.placements[index].referent? else { return None };
        Some(&self.files[file as usize])
    }

    pub fn find(&self, id: PlacementId) -> Option<usize> {
        let by_id = self.by_id.get_or_init(|| self.placements.iter().map(|placement| placement.id).zip(0..).collect());
        by_id.get(&id).map(|&index| index as usize)
    }

    /// The placements of these names and all below them, as ranges in order that do not overlap.
    pub fn named(&self, names: &[String]) -> Vec<Range<usize>> {
        let (names, mut ranges, mut index) = (FxHashSet::from_iter(names), Vec::new(), 0);
        while let Some(placement) = self.placements.get(index) {
            if placement.spec.name.as_ref().is_some_and(|name| names.contains(name)) {
                ranges.push(self.subtree(index));
                index = placement.end as usize;
            } else {
                index += 1;
            }
        }
        ranges
    }

    pub fn local_at(&self, index: usize, time: f64) -> Affine3A {
        local(&self.placements[index].spec, self.placements[index].cell, time)
    }

    pub fn parent_world_at(&self, index: usize, time: f64) -> Affine3A {
        self.placements[index].parent.map_or(Affine3A::IDENTITY, |parent| self.world_at(parent as usize, time))
    }

    pub fn world_at(&self, index: usize, time: f64) -> Affine3A {
        let placement = &self.placements[index];
        if placement.moves { self.parent_world_at(index, time) * self.local_at(index, time) } else { placement.world }
    }

    /// The uniforms that reach a placement, weakest first.
    pub fn settings(&self, index: usize) -> Vec<Setting<'_>> {
        let own = |owner: usize| settings_of(&self.placements[owner].spec, owner).rev();
        let mut settings: Vec<_> = self.lineage(index).flat_map(own).collect();
        settings.reverse();
        settings
    }

    /// The file that holds a placement, and where in it.
    pub fn source(&self, index: usize) -> (&Arc<SceneFile>, Address) {
        let placement = &self.placements[index];
        let mut address = match placement.parent.filter(|_| placement.is_child) {
            Some(parent) => field_of(&self.source(parent as usize).1, "children"),
            None => vec![Step::Field("models")],
        };
        address.push(Step::Index(placement.index as usize));
        (&self.files[placement.file as usize], address)
    }

    /// The opposite of `source`.
    pub fn entry_at(&self, path: &Path, address: &[Step]) -> Option<EntryId> {
        let file = self.files.iter().position(|file| *file.path == *path)? as u32;
        let indices = address.iter().filter_map(|step| if let Step::Index(index) = step { Some(*index) } else { None });
        indices.fold(None, |holder, index| Some(EntryId::new(file, holder, index)))
    }

    pub fn place_of(&self, index: usize, field: &'static str) -> Place {
        let (file, address) = self.source(index);
        file.place(&field_of(&address, field))
    }

    pub fn place_of_setting(&self, setting: &Setting) -> Place {
        let (file, address) = self.source(setting.owner);
        file.place(&match setting.material {
            Some(material) => {
                [entry_of(&address, "materials", material), vec![Step::Key(setting.name.to_owned())]].concat()
            }
            None => entry_of(&address, "uniforms", setting.name),
        })
    }

    pub fn label(&self, index: usize) -> String {
        let Placement { spec, cell: [x, y, z], .. } = &self.placements[index];
        let file_name = spec.model.as_deref().and_then(|model| model.rsplit(['/', '\\']).next());
        let name = spec.name.as_deref().or(file_name).unwrap_or("group");
        if spec.grid.is_some() { format!("{name} [{x}, {y}, {z}]") } else { name.to_owned() }
    }

    /// Its labels from the top down, joined by slashes.
    pub fn path(&self, index: usize) -> String {
        let mut labels: Vec<_> = self.lineage(index).map(|index| self.label(index)).collect();
        labels.reverse();
        labels.join("/")
    }
}

struct Builder<'a> {
    files: &'a [Linked],
    layout: Layout,
    /// How many siblings so far had each name and model.
    repeats: FxHashMap<u64, u32>,
    uniform_sets: FxHashMap<u64, u32>,
}

impl Builder<'_> {
    fn list(&mut self, specs: &[Arc<Spec>], file: u32, parent: Option<u32>, is_child: bool, inherited_uniforms: u64) {
        let files = self.files;
        let parent_id = parent.map_or(0, |parent| self.layout.placements[parent as usize].id.0);
        for (index, spec) in specs.iter().enumerate() {
            let target = spec.model.as_ref().and_then(|name| files[file as usize].targets.get(name)).copied();
            let id = self.identify(parent_id, spec);
            let holder = parent.filter(|_| is_child).map(|parent| self.layout.placements[parent as usize].entry);
            let entry = EntryId::new(file, holder, index);
            let uniforms = settings_of(spec, 0).fold(inherited_uniforms, |sum, setting| {
                hash((sum, setting.material, setting.name, bytemuck::cast_slice::<f64, u64>(setting.values)))
            });
            let [columns, rows, layers] = spec.grid.map_or([1; 3], |grid| grid.count);
            for copy in 0..columns.saturating_mul(rows).saturating_mul(layers) {
                let cell = [copy % columns, copy / columns % rows, copy / columns / rows].map(|at| at as u32);
                let own = self.layout.placements.len() as u32;
                let above = parent.map(|parent| &self.layout.placements[parent as usize]);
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
                        Some(Referent::Model(model)) => self.layout.users[model as usize].push(own),
                        Some(Referent::Scene(nested)) if !files[nested as usize].file.scene.lights.is_empty() => {
                            self.layout.lit_scenes.push(own);
                        }
                        _ => {}
                    }
                    self.layout.moving.extend(placement.moves.then_some(own));
                }
                self.layout.placements.push(placement);
                if let Some(Referent::Scene(nested)) = target {
                    self.list(&files[nested as usize].file.scene.models, nested, Some(own), false, uniforms);
                }
                self.list(&spec.children, file, Some(own), true, uniforms);
                self.layout.placements[own as usize].end = self.layout.placements.len() as u32;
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

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(models: &str) -> Layout {
        let file = crate::format::scene::parse(&Path::new("a.ron").into(), format!("(models: [{models}])")).unwrap();
        Layout::build(&[Linked { file: Arc::new(file), targets: FxHashMap::default() }], &[0], 0, 0)
    }

    fn assert_near(found: Vec3, expected: [f32; 3]) {
        assert!(found.abs_diff_eq(expected.into(), 1e-5), "{found} is not {expected:?}");
    }

    #[test]
    fn a_point_is_scaled_then_spun_then_turned_about_z_y_and_x_then_moved() {
        let layout = layout(
            "(position: (10, 0, 0), children: [(position: (0, 1, 0), rotation: (90, 90, 0), scale: (2, 1, 1), spin: (0, 0, 90))])",
        );
        // (2, 0, 0) goes about y to (0, 0, -2), and about x to (0, 2, 0).
        assert_near(layout.world_at(1, 0.0).transform_point3(Vec3::X), [10.0, 3.0, 0.0]);
        // Spun to (0, 2, 0) first, it stays under y, and goes about x to (0, 0, 2).
        assert_near(layout.world_at(1, 1.0 + 4e6).transform_point3(Vec3::X), [10.0, 1.0, 2.0]);
    }

    #[test]
    fn many_in_a_row_are_where_each_is_alone() {
        let grid = "grid: (count: (2, 2, 1), spacing: (1, 2, 3))";
        let layout = layout(&format!(
            "(spin: (0, 9, 0), {grid}, children: [({grid}), (spin: (0, 9, 0), scale: 2), (spin: (5, 0, 0))]), (position: (1, 0, 0))"
        ));
        let mut mover = super::super::motion::Mover::new(&layout, 3.5);
        assert!((0..layout.placements.len()).all(|index| mover.world(index) == layout.world_at(index, 3.5)));
    }

    #[test]
    fn a_grid_steps_along_the_parents_axes() {
        let layout = layout(
            "(rotation: (0, 0, 90), children: [(rotation: (0, 45, 0), grid: (count: (2, 1, 3), spacing: (5, 0, 1)))])",
        );
        assert_eq!(layout.subtree(0), 0..7);
        assert_near(layout.placements[6].world.translation.into(), [0.0, 5.0, 2.0]);
    }

    #[test]
    fn children_inherit_uniforms_and_their_own_win() {
        let layout = layout(
            r#"(uniforms: {"A": 1, "B": 2}, children: [(uniforms: {"A": 3}), ()]), (uniforms: {"A": 1, "B": 2}), ()"#,
        );
        let settings: Vec<_> = layout.settings(1).iter().map(|setting| (setting.name, setting.values[0])).collect();
        assert_eq!(settings, [("A", 1.0), ("B", 2.0), ("A", 3.0)]);
        assert_eq!(
            layout.placements.iter().map(|p| p.uniforms).collect::<Vec<_>>(),
            [Some(0), Some(1), Some(0), Some(0), None]
        );
    }

    #[test]
    fn identity_follows_names_then_models_then_order() {
        let before = layout(r#"(name: "a", model: "x"), (model: "y"), (model: "y")"#);
        let after = layout(r#"(model: "z"), (model: "y"), (model: "y", scale: 2), (name: "a", model: "w")"#);
        assert_eq!(before.placements.iter().map(|p| after.find(p.id)).collect::<Vec<_>>(), [Some(3), Some(1), Some(2)]);
    }
}
