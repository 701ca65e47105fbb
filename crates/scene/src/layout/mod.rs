//! Placements after nesting and `grid`, as one list with parents before their children.

mod build;
mod moves;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, EulerRot, Quat, Vec3};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::chunked::Chunked;
use super::model::Material;
use super::motion::Turning;
use hotset_format::diagnostic::Span;
use hotset_format::scene::{Address, Placement as Spec, SceneFile, Step, entry_of, field_of};

/// What a `model` field turned out to name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent {
    Model(u32),
    /// By its number among the files.
    Scene(u32),
}

/// A scene file, and what each name in it leads to. Names that are still loading are left out.
#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub placements: Chunked<Placement>,
    pub files: Vec<Arc<SceneFile>>,
    pub roster: Arc<Roster>,
}

/// Which placements are what. Layouts that differ only in where their placements are share one.
#[derive(Debug, Default)]
pub struct Roster {
    /// For each model, the visible placements that draw it.
    pub users: Vec<Vec<u32>>,
    pub moving: Vec<u32>,
    /// The visible placements of scenes that have lights.
    pub lit_scenes: Vec<u32>,
    pub has_fixed: bool,
    /// For each file, the placements that bring it in; `None` for an opened one.
    hosts: Vec<Vec<Option<u32>>>,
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
    Affine3A { matrix3: Turning::of(spec).at(time), translation: position(spec, cell).into() }
}

impl Layout {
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
        let by_id =
            self.roster.by_id.get_or_init(|| self.placements.iter().map(|placement| placement.id).zip(0..).collect());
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

    pub fn span_of(&self, index: usize, field: &'static str) -> Span {
        let (file, address) = self.source(index);
        file.span(&field_of(&address, field))
    }

    pub fn span_of_setting(&self, setting: &Setting) -> Span {
        let (file, address) = self.source(setting.owner);
        file.span(&match setting.material {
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
