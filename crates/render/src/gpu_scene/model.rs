//! One model on the GPU: its geometries, its materials and its poses.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::Mat4;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::mesh::Geometry;
use hotset_format::scene::Weight;
use hotset_gpu::{Buffer, Gpu};
use hotset_scene::animation::{self, Posed};
use hotset_scene::last_good::Absent;
use hotset_scene::layout::{EntryId, Placement};
use hotset_scene::model::Model;
use rustc_hash::FxHashMap;

use crate::gpu_scene::material::{GpuMaterial, Preparation};
use crate::lint::{self, DrawnOn};
use crate::resources::uploads::{GpuGeometry, write_deformed};
use crate::shading::variant::VertexFormat;

pub struct GpuPart {
    pub geometry: Rc<GpuGeometry>,
    /// The index of the model's first part with this geometry. Sorting by it brings together parts that can be instanced.
    pub geometry_key: u32,
    /// An index into the GPU model's materials.
    material: usize,
    /// Pairs of a variant of the mesh and the material that the part has in that variant.
    variants: Vec<(usize, usize)>,
}

impl GpuPart {
    /// Returns the index of the GPU material that the part has in a variant of its mesh.
    pub fn material_in(&self, variant: Option<usize>) -> usize {
        let mapping = self.variants.iter().find(|(mapped, _)| Some(*mapped) == variant);
        mapping.map_or(self.material, |(_, material)| *material)
    }
}

/// A model's nodes and deformed vertices at one time of one clip.
pub struct GpuPose {
    time: f64,
    morphs: Vec<(String, Weight)>,
    pub posed: Posed,
    /// The vertices of each part after morphing and skinning, or `None` for a part that does not deform.
    pub deformed_vertices: Vec<Option<Rc<Buffer>>>,
    /// The joint matrices of each part. A part without a skin has none.
    pub joints: Vec<Vec<Mat4>>,
}

/// Placements with the same key share a pose.
#[derive(PartialEq, Eq, Hash)]
struct PoseKey {
    clip: Option<usize>,
    /// The placement's entry in the scene file, if that has `morphs`.
    entry_with_morphs: Option<EntryId>,
}

pub struct GpuModel {
    pub source: Arc<Model>,
    pub parts: Vec<GpuPart>,
    pub most_triangles_in_a_part: usize,
    /// One for each pair of a material and a vertex format that meet in a part, since each pair needs its own program.
    pub materials: Vec<GpuMaterial>,
    /// The first geometry that each of `materials` draws.
    pub first_geometries: Vec<Arc<Geometry>>,
    /// The index in the mesh of each of `materials`.
    pub mesh_materials: Vec<usize>,
    /// The warnings that hold if no pass replaces the model's shaders.
    pub warnings: Vec<Diagnostic>,
    poses: RefCell<FxHashMap<PoseKey, Rc<GpuPose>>>,
}

/// The pairs of a material and a vertex format that a model's parts need, in order of first use.
#[derive(Default)]
struct MaterialUses<'a> {
    /// The index in the model of each pair's material, and the first geometry with its vertex format.
    pairs: Vec<(usize, &'a Arc<Geometry>)>,
    indices: FxHashMap<(usize, VertexFormat), usize>,
}

impl<'a> MaterialUses<'a> {
    fn index_of(&mut self, material: usize, geometry: &'a Arc<Geometry>) -> usize {
        *self.indices.entry((material, VertexFormat::of(geometry))).or_insert_with(|| {
            self.pairs.push((material, geometry));
            self.pairs.len() - 1
        })
    }
}

impl Preparation<'_> {
    /// Puts a model on the GPU, or returns `Absent::Loading` if that takes more time than is left.
    pub fn model(&mut self, source: &Arc<Model>, earlier: Option<&Rc<GpuModel>>) -> Result<Rc<GpuModel>, Absent> {
        if let Some(earlier) = earlier
            && Arc::ptr_eq(&earlier.source, source)
            && earlier.materials.iter().all(|material| material.scene == self.scene)
        {
            return Ok(earlier.clone());
        }
        let mut uses = MaterialUses::default();
        let parts = self.parts(source, &mut uses);

        // Every material and geometry gets its turn, even after one has turned out not to be ready.
        let mut is_ready = true;
        let mut materials = Vec::new();
        for &(material, geometry) in &uses.pairs {
            let predecessor = earlier.and_then(|earlier| earlier.predecessor_of(material));
            match self.material(&source.materials[material], VertexFormat::of(geometry), predecessor) {
                Ok(material) => materials.push(material),
                Err(_) => is_ready = false,
            }
        }
        for part in &parts {
            is_ready &= part.geometry.upload(self.deadline);
        }
        if !is_ready {
            return self.wait_for((parts, materials));
        }

        let first_geometries: Vec<_> = uses.pairs.iter().map(|&(_, geometry)| geometry.clone()).collect();
        let meshes = first_geometries.iter().map(|geometry| DrawnOn::Mesh(geometry));
        let mut warnings = Vec::new();
        lint::materials(&materials.iter().zip(meshes).collect::<Vec<_>>(), &mut warnings);
        Ok(Rc::new(GpuModel {
            source: source.clone(),
            most_triangles_in_a_part: source
                .parts
                .iter()
                .map(|part| part.geometry.triangles().len())
                .max()
                .unwrap_or(0),
            parts,
            materials,
            first_geometries,
            mesh_materials: uses.pairs.iter().map(|&(material, _)| source.mesh_materials[material]).collect(),
            warnings,
            poses: RefCell::default(),
        }))
    }

    fn parts<'m>(&self, source: &'m Model, uses: &mut MaterialUses<'m>) -> Vec<GpuPart> {
        let mut geometry_keys = FxHashMap::default();
        let mut parts = Vec::new();
        for (index, part) in source.parts.iter().enumerate() {
            let geometry = &part.geometry;
            let variants = part.variants.iter();
            parts.push(GpuPart {
                geometry: self.cache.geometry(self.gpu, geometry),
                geometry_key: *geometry_keys.entry(Arc::as_ptr(geometry)).or_insert(index as u32),
                material: uses.index_of(part.material, geometry),
                variants: variants.map(|&(variant, material)| (variant, uses.index_of(material, geometry))).collect(),
            });
        }
        parts
    }
}

impl GpuModel {
    /// Returns the material whose last good shaders a later version of the model falls back on, for its material of
    /// this index.
    fn predecessor_of(&self, index: usize) -> Option<&GpuMaterial> {
        let source = self.source.materials.get(index);
        let has_source = |material: &&GpuMaterial| source.is_some_and(|source| Arc::ptr_eq(source, &material.source));
        self.materials.iter().find(has_source).or(self.materials.first())
    }

    /// Returns a placement's pose. It is worked out once for all the placements that play the same clip.
    pub fn pose(&self, gpu: &Gpu, placement: &Placement, clip: Option<usize>, time: f64) -> Rc<GpuPose> {
        let time = if clip.is_some() { time } else { 0.0 };
        let morphs = &placement.spec.morphs.0;
        let key = PoseKey { clip, entry_with_morphs: (!morphs.is_empty()).then_some(placement.entry) };
        let mut poses = self.poses.borrow_mut();
        let previous = poses.get(&key);
        if let Some(current) = previous.filter(|pose| pose.time == time && pose.morphs == *morphs) {
            return current.clone();
        }

        let mesh = &self.source.mesh;
        let posed = self.source.pose(clip, time, morphs);
        let mut deformed_vertices = vec![None; self.parts.len()];
        for (index, part) in self.source.parts.iter().enumerate().filter(|(_, part)| part.deforms) {
            let reused = previous.and_then(|pose| pose.deformed_vertices[index].clone());
            let buffer = reused.unwrap_or_else(|| Rc::new(Buffer::new(gpu, 0)));
            write_deformed(&buffer, &animation::deform(mesh, part, &posed));
            deformed_vertices[index] = Some(buffer);
        }
        let joints =
            self.source.parts.iter().map(|part| animation::joints(mesh, part, &posed).unwrap_or_default()).collect();
        let pose = Rc::new(GpuPose { time, morphs: morphs.clone(), posed, deformed_vertices, joints });
        poses.insert(key, pose.clone());
        pose
    }
}
