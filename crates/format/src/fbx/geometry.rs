//! Converts an FBX mesh's polygons to indexed triangles, with one `Geometry` for each of its materials.
//!
//! FBX shares positions between polygons, as "control points", and gives each corner of a polygon its own normal, UVs
//! and colour. A control point therefore becomes one vertex for each different set of those attributes.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::math;
use crate::limits;
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::{Geometry, Morph};

/// The number of sets of four joints that a vertex keeps. `ufbx` lists a vertex's strongest weights first.
const MAX_INFLUENCE_SETS: usize = 2;
/// A corner is compared with only this many vertices of its control point, so that the hub of a huge fan stays cheap.
const MAX_VERTICES_COMPARED: usize = 16;
/// An estimate of what a blend shape takes for each corner of a polygon, given that corners share vertices.
const MORPH_BYTES_PER_CORNER: u64 = 6;

/// The geometry for each material slot of a mesh.
pub type MeshParts = Vec<Arc<Geometry>>;

#[derive(Clone, Copy, PartialEq)]
struct CornerAttributes {
    normal: Vec3,
    uvs: [Vec2; 2],
    colour: Vec4,
}

struct Vertex {
    control_point: usize,
    attributes: CornerAttributes,
    /// The vertex that was made from the same control point before this one.
    previous: Option<u32>,
}

/// Returns the mesh's first skin, unless that has no joints.
pub fn skin(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    let skin = mesh.skin_deformers.first()?;
    if skin.clusters.is_empty() { None } else { Some(skin) }
}

/// Returns the mesh's blend shapes, in the order of its morph targets.
pub fn blend_channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

/// Returns the parts of each of the scene's meshes.
pub fn read_all(scene: &ufbx::Scene) -> Result<Vec<MeshParts>, String> {
    check_morph_size(scene)?;
    // A `ufbx::Mesh` cannot be shared between threads, so only the second step runs in parallel.
    let meshes: Vec<Vec<Geometry>> = scene.meshes.iter().map(|mesh| read_parts(mesh)).collect();
    meshes.into_par_iter().map(|parts| parts.into_par_iter().map(check_and_complete).collect()).collect()
}

/// A small file can unpack to a lot, since it lists only the points that a blend shape moves, and a `Morph` has all.
fn check_morph_size(scene: &ufbx::Scene) -> Result<(), String> {
    let mut bytes = 0u64;
    for mesh in &scene.meshes {
        let offsets = mesh.num_indices.saturating_mul(blend_channels(mesh).count()) as u64;
        bytes = bytes.saturating_add(offsets.saturating_mul(MORPH_BYTES_PER_CORNER));
    }
    limits::check_unpacked(bytes)
}

fn check_and_complete(geometry: Geometry) -> Result<Arc<Geometry>, String> {
    let mut geometry = geometry.checked()?;
    normals::complete(&mut geometry, |_| Smoothing::Flat);
    Ok(Arc::new(geometry))
}

fn read_parts(mesh: &ufbx::Mesh) -> Vec<Geometry> {
    let mut welder = Welder { vertices: Vec::new(), latest: vec![None; mesh.num_vertices] };
    let mut triangle_corners = Vec::new();
    let mut parts = Vec::new();
    for part in &mesh.material_parts {
        let mut indices = Vec::new();
        for &face in &part.face_indices {
            let triangles = ufbx::triangulate_face_vec(&mut triangle_corners, mesh, mesh.faces[face as usize]) as usize;
            for &corner in &triangle_corners[..3 * triangles] {
                let control_point = mesh.vertex_indices[corner as usize] as usize;
                indices.push(welder.vertex_for(control_point, corner_attributes(mesh, corner as usize)));
            }
        }
        parts.push(build_geometry(mesh, &welder.take_vertices(), indices));
    }
    parts
}

/// Gives corners the same vertex if they have the same control point and attributes.
struct Welder {
    vertices: Vec<Vertex>,
    /// The latest vertex that was made from each control point.
    latest: Vec<Option<u32>>,
}

impl Welder {
    fn vertex_for(&mut self, control_point: usize, attributes: CornerAttributes) -> u32 {
        let mut candidate = self.latest[control_point];
        for _ in 0..MAX_VERTICES_COMPARED {
            let Some(index) = candidate else { break };
            let vertex = &self.vertices[index as usize];
            if vertex.attributes == attributes {
                return index;
            }
            candidate = vertex.previous;
        }
        let index = self.vertices.len() as u32;
        let previous = self.latest[control_point].replace(index);
        self.vertices.push(Vertex { control_point, attributes, previous });
        index
    }

    /// Returns the vertices so far, and starts a new part in time that follows the size of this one.
    fn take_vertices(&mut self) -> Vec<Vertex> {
        for vertex in &self.vertices {
            self.latest[vertex.control_point] = None;
        }
        std::mem::take(&mut self.vertices)
    }
}

fn corner_attributes(mesh: &ufbx::Mesh, corner: usize) -> CornerAttributes {
    let uv_in_set = |set: usize| {
        let uv = match mesh.uv_sets.get(set) {
            Some(set) if set.vertex_uv.exists => math::vec2(set.vertex_uv[corner]),
            _ => Vec2::ZERO,
        };
        if uv.is_finite() { uv } else { Vec2::ZERO }
    };
    CornerAttributes {
        normal: if mesh.vertex_normal.exists { math::vec3(mesh.vertex_normal[corner]) } else { Vec3::ZERO },
        uvs: [uv_in_set(0), uv_in_set(1)],
        colour: if mesh.vertex_color.exists { math::vec4(mesh.vertex_color[corner]) } else { Vec4::ONE },
    }
}

fn build_geometry(mesh: &ufbx::Mesh, vertices: &[Vertex], indices: Vec<u32>) -> Geometry {
    let mut geometry = Geometry {
        indices,
        positions: vertices.iter().map(|vertex| math::vec3(mesh.vertices[vertex.control_point])).collect(),
        normals: vertices.iter().map(|vertex| vertex.attributes.normal).collect(),
        morphs: blend_channels(mesh).map(|channel| morph(channel, vertices)).collect(),
        made_normals: mesh.generated_normals,
        ..Geometry::default()
    };
    for (set, uvs) in geometry.uvs.iter_mut().enumerate().take(mesh.uv_sets.len()) {
        *uvs = vertices.iter().map(|vertex| vertex.attributes.uvs[set]).collect();
    }
    if mesh.vertex_color.exists {
        geometry.colours = vertices.iter().map(|vertex| vertex.attributes.colour).collect();
    }
    if let Some(skin) = skin(mesh) {
        let set_count = skin.max_weights_per_vertex.div_ceil(4).clamp(1, MAX_INFLUENCE_SETS);
        for set in 0..set_count {
            geometry
                .influences
                .push(vertices.iter().map(|vertex| influences(skin, vertex.control_point, set)).collect());
        }
    }
    geometry
}

/// Returns one set of four joints of a control point, and their weights. Unused slots have a weight of 0.
fn influences(skin: &ufbx::SkinDeformer, control_point: usize, set: usize) -> ([u16; 4], Vec4) {
    let mut joints = [0; 4];
    let mut weights = Vec4::ZERO;
    if let Some(range) = skin.vertices.get(control_point) {
        let influences = &skin.weights.as_ref()[range.weight_begin as usize..][..range.num_weights as usize];
        for (slot, influence) in influences.iter().skip(4 * set).take(4).enumerate() {
            if let Ok(joint) = u16::try_from(influence.cluster_index) {
                joints[slot] = joint;
                weights[slot] = influence.weight as f32;
            }
        }
    }
    (joints, weights)
}

fn morph(channel: &ufbx::BlendChannel, vertices: &[Vertex]) -> Morph {
    let Some(shape) = channel.target_shape.as_deref() else { return Morph::default() };
    // The shape's arrays have an entry only for each control point that it moves.
    let entries: FxHashMap<usize, usize> = shape
        .offset_vertices
        .iter()
        .enumerate()
        .map(|(entry, &control_point)| (control_point as usize, entry))
        .collect();

    let offsets_by_vertex = |offsets: &[ufbx::Vec3]| {
        if offsets.iter().all(|&offset| math::vec3(offset) == Vec3::ZERO) {
            return Vec::new();
        }
        let offset_of = |vertex: &Vertex| {
            let entry = *entries.get(&vertex.control_point)?;
            let weight = shape.offset_weights.get(entry).map_or(1.0, |weight| *weight as f32);
            Some(math::vec3(*offsets.get(entry)?) * weight)
        };
        vertices.iter().map(|vertex| offset_of(vertex).unwrap_or(Vec3::ZERO)).collect()
    };
    Morph {
        positions: offsets_by_vertex(&shape.position_offsets),
        normals: offsets_by_vertex(&shape.normal_offsets),
        tangents: Vec::new(),
    }
}
