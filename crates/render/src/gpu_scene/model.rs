//! One model on the GPU.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::Mat4;
use rustc_hash::FxHashMap;

use crate::gpu_scene::material::{GpuMaterial, Preparation};
use crate::lint;
use crate::resources::uploads::{GpuGeometry, write_deformed};
use crate::shading::variant::VertexFormat;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::mesh::Geometry;
use hotset_format::scene::Weight;
use hotset_gpu::{Buffer, Gpu};
use hotset_scene::animation::{self, Posed};
use hotset_scene::last_good::Absent;
use hotset_scene::layout::{EntryId, Placement};
use hotset_scene::model::{Model, Part};

pub struct GpuPart {
    pub geometry: Rc<GpuGeometry>,
    /// Among the GPU model's.
    pub material: usize,
    /// Each one of the mesh's variants, and the material that it has there.
    variants: Vec<(usize, usize)>,
    /// The first part with the same geometry, so that sorting brings them together.
    pub twin: u32,
}

impl GpuPart {
    pub fn material_in(&self, variant: Option<usize>) -> usize {
        self.variants.iter().find(|(other, _)| Some(*other) == variant).map_or(self.material, |(_, material)| *material)
    }
}

/// A model's nodes and moved vertices at one time of one clip.
pub struct GpuPose {
    time: f64,
    morphs: Vec<(String, Weight)>,
    pub posed: Posed,
    /// By part.
    pub buffers: Vec<Option<Rc<Buffer>>>,
    /// By part; empty for one without a skin.
    pub joints: Vec<Vec<Mat4>>,
}

/// A clip, and the entry in the text if that has `morphs`.
type PoseKey = (Option<usize>, Option<EntryId>);

pub struct GpuModel {
    pub source: Arc<Model>,
    pub parts: Vec<GpuPart>,
    /// Of any one of those.
    pub most_triangles: usize,
    /// One for each material and vertex format that meet in a part.
    pub materials: Vec<GpuMaterial>,
    /// By material: the first geometry that it draws.
    pub first_geometries: Vec<Arc<Geometry>>,
    /// By material: its number in the mesh.
    pub mesh_materials: Vec<usize>,
    /// What is amiss if its own materials are all that draws it.
    pub warnings: Vec<Diagnostic>,
    poses: RefCell<FxHashMap<PoseKey, Rc<GpuPose>>>,
}

impl Preparation<'_> {
    /// Fails only with `Loading`.
    pub fn model(&mut self, source: &Arc<Model>, earlier: Option<&Rc<GpuModel>>) -> Result<Rc<GpuModel>, Absent> {
        if let Some(earlier) = earlier
            && Arc::ptr_eq(&earlier.source, source)
            && earlier.materials.iter().all(|material| material.scene == self.scene)
        {
            return Ok(earlier.clone());
        }
        // For each GPU material, the model's and the first part that has it.
        let mut firsts: Vec<(usize, &Part)> = Vec::new();
        let (mut parts, mut numbers, mut twins) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for (index, part) in source.parts.iter().enumerate() {
            let mut number = |material| {
                *numbers.entry((material, VertexFormat::of(&part.geometry))).or_insert_with(|| {
                    firsts.push((material, part));
                    firsts.len() - 1
                })
            };
            let material = number(part.material);
            let variants = part.variants.iter().map(|&(variant, material)| (variant, number(material))).collect();
            let twin = *twins.entry(Arc::as_ptr(&part.geometry)).or_insert(index as u32);
            parts.push(GpuPart { geometry: self.cache.geometry(self.gpu, &part.geometry), material, variants, twin });
        }
        let mut materials = Vec::new();
        for &(material, part) in &firsts {
            let before = earlier.and_then(|earlier| earlier.forerunner_of(material));
            materials.extend(self.material(&source.materials[material], VertexFormat::of(&part.geometry), before));
        }
        // Each gets its turn, however far the others are.
        if parts.iter().filter(|part| !part.geometry.upload(self.deadline)).count() > 0
            || materials.len() < firsts.len()
        {
            return self.wait_for((parts, materials));
        }

        let (first_geometries, mut warnings) =
            (Vec::from_iter(firsts.iter().map(|(_, part)| part.geometry.clone())), Vec::new());
        let drawn = materials
            .iter()
            .zip(&first_geometries)
            .map(|(material, geometry)| (material, lint::DrawnOn::Mesh(geometry)));
        lint::materials(&Vec::from_iter(drawn), &mut warnings);
        Ok(Rc::new(GpuModel {
            source: source.clone(),
            most_triangles: source.parts.iter().map(|part| part.geometry.triangles().len()).max().unwrap_or(0),
            parts,
            materials,
            first_geometries,
            mesh_materials: firsts.iter().map(|(material, _)| source.mesh_materials[*material]).collect(),
            warnings,
            poses: RefCell::default(),
        }))
    }
}

impl GpuModel {
    /// The one that a later version of the model carries on from, with its material of this number.
    fn forerunner_of(&self, material: usize) -> Option<&GpuMaterial> {
        let same = self.source.materials.get(material);
        let found = self.materials.iter().find(|own| same.is_some_and(|same| Arc::ptr_eq(same, &own.source)));
        found.or(self.materials.first())
    }

    /// Worked out once for all placements that play the same clip.
    pub fn pose(&self, gpu: &Gpu, placement: &Placement, clip: Option<usize>, time: f64) -> Rc<GpuPose> {
        let time = if clip.is_some() { time } else { 0.0 };
        let mut poses = self.poses.borrow_mut();
        let morphs = &placement.spec.morphs.0;
        let key = (clip, (!morphs.is_empty()).then_some(placement.entry));
        let last = poses.get(&key);
        if let Some(current) = last.filter(|last| last.time == time && last.morphs == *morphs) {
            return current.clone();
        }
        let mesh = &self.source.mesh;
        let posed = self.source.pose(clip, time, morphs);
        let buffer = |(index, part): (usize, &Part)| {
            part.deforms.then(|| {
                let buffer =
                    last.and_then(|last| last.buffers[index].clone()).unwrap_or_else(|| Rc::new(Buffer::new(gpu, 0)));
                write_deformed(&buffer, &animation::deform(mesh, part, &posed));
                buffer
            })
        };
        let joints =
            self.source.parts.iter().map(|part| animation::joints(mesh, part, &posed).unwrap_or_default()).collect();
        let pose = Rc::new(GpuPose {
            time,
            morphs: morphs.clone(),
            buffers: self.source.parts.iter().enumerate().map(buffer).collect(),
            joints,
            posed,
        });
        poses.insert(key, pose.clone());
        pose
    }
}
