//! An FBX mesh's polygons as triangles, one geometry for each of its materials.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::vector;
use crate::limits;
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::{Geometry, Morph};

/// Of four joints each. A vertex's weights come strongest first.
const MOST_INFLUENCE_SETS: usize = 2;

/// What a corner has besides its position.
#[derive(Clone, Copy, PartialEq)]
struct Corner {
    normal: Vec3,
    uvs: [Vec2; 2],
    colour: Vec4,
}

pub fn skin(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    mesh.skin_deformers.first().map(|skin| &**skin).filter(|skin| !skin.clusters.is_empty())
}

pub fn blend_channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

/// A blend shape lists only the vertices that it moves, and we keep an offset for all.
pub fn check_size(scene: &ufbx::Scene) -> Result<(), String> {
    let offsets = |mesh: &ufbx::Mesh| mesh.num_indices.saturating_mul(blend_channels(mesh).count()) as u64;
    let bytes = scene.meshes.iter().fold(0u64, |sum, mesh| sum.saturating_add(offsets(mesh).saturating_mul(6)));
    limits::check_unpacked(bytes)
}

/// By the mesh's materials. Each is still to be given to `finish`.
pub fn parts(mesh: &ufbx::Mesh) -> Vec<Geometry> {
    // For each of the mesh's vertices, its latest copy in the part that is being made.
    let mut latest = vec![None; mesh.num_vertices];
    mesh.material_parts.iter().map(|part| self::part(mesh, part, &mut latest)).collect()
}

pub fn finish(geometry: Geometry) -> Result<Arc<Geometry>, String> {
    let mut geometry = geometry.checked()?;
    normals::complete(&mut geometry, |_| Smoothing::Flat);
    Ok(Arc::new(geometry))
}

fn corner(mesh: &ufbx::Mesh, index: usize) -> Corner {
    let uv = |set: usize| {
        let written = mesh.uv_sets.get(set).filter(|set| set.vertex_uv.exists).map(|set| set.vertex_uv[index]);
        written.map(|uv| Vec2::new(uv.x as f32, uv.y as f32)).filter(|uv| uv.is_finite()).unwrap_or_default()
    };
    let colour = mesh.vertex_color.exists.then(|| mesh.vertex_color[index]);
    Corner {
        normal: if mesh.vertex_normal.exists { vector(mesh.vertex_normal[index]) } else { Vec3::ZERO },
        uvs: [uv(0), uv(1)],
        colour: colour.map_or(Vec4::ONE, |ufbx::Vec4 { x, y, z, w }| glam::DVec4::new(x, y, z, w).as_vec4()),
    }
}

fn part(mesh: &ufbx::Mesh, part: &ufbx::MeshPart, latest: &mut [Option<u32>]) -> Geometry {
    // Only the latest few copies of a vertex are tried, so that the hub of a huge fan stays cheap.
    const TRIED: usize = 16;
    // By copy: which vertex it is of, what it has, and the copy before it.
    let (mut copies, mut indices, mut triangles) = (Vec::<(usize, Corner, Option<u32>)>::new(), Vec::new(), Vec::new());
    for &face in &part.face_indices {
        let count = ufbx::triangulate_face_vec(&mut triangles, mesh, mesh.faces[face as usize]) as usize;
        for &index in &triangles[..3 * count] {
            let (vertex, corner) = (mesh.vertex_indices[index as usize] as usize, corner(mesh, index as usize));
            let mut earlier = std::iter::successors(latest[vertex], |&copy| copies[copy as usize].2).take(TRIED);
            let found = earlier.find(|&copy| copies[copy as usize].1 == corner);
            indices.push(found.unwrap_or(copies.len() as u32));
            if found.is_none() {
                let before = latest[vertex].replace(copies.len() as u32);
                copies.push((vertex, corner, before));
            }
        }
    }
    let vertices = Vec::from_iter(copies.iter().map(|(vertex, ..)| *vertex));
    vertices.iter().for_each(|&vertex| latest[vertex] = None);
    let corners = |exists: bool| copies.iter().map(|(_, corner, _)| corner).take(if exists { usize::MAX } else { 0 });
    Geometry {
        indices,
        positions: vertices.iter().map(|&vertex| vector(mesh.vertices[vertex])).collect(),
        normals: corners(true).map(|corner| corner.normal).collect(),
        uvs: [0, 1].map(|set| corners(set < mesh.uv_sets.len()).map(|corner| corner.uvs[set]).collect()),
        colours: corners(mesh.vertex_color.exists).map(|corner| corner.colour).collect(),
        influences: skin(mesh).map_or(Vec::new(), |skin| influences(skin, &vertices)),
        morphs: blend_channels(mesh).map(|channel| morph(channel, &vertices)).collect(),
        made_normals: mesh.generated_normals,
        ..Geometry::default()
    }
}

fn influences(skin: &ufbx::SkinDeformer, vertices: &[usize]) -> Vec<Vec<([u16; 4], Vec4)>> {
    let four_of = |set: usize, vertex: usize| {
        let all = skin
            .vertices
            .get(vertex)
            .map_or(&[][..], |own| &skin.weights.as_ref()[own.weight_begin as usize..][..own.num_weights as usize]);
        let at = |slot: usize| {
            all.get(4 * set + slot).and_then(|one| Some((u16::try_from(one.cluster_index).ok()?, one.weight as f32)))
        };
        let four = [0, 1, 2, 3].map(|slot| at(slot).unwrap_or_default());
        (four.map(|(joint, _)| joint), Vec4::from(four.map(|(_, weight)| weight)))
    };
    let sets = skin.max_weights_per_vertex.div_ceil(4).clamp(1, MOST_INFLUENCE_SETS);
    (0..sets).map(|set| vertices.iter().map(|&vertex| four_of(set, vertex)).collect()).collect()
}

fn morph(channel: &ufbx::BlendChannel, vertices: &[usize]) -> Morph {
    let Some(shape) = channel.target_shape.as_deref() else { return Morph::default() };
    let listed = FxHashMap::from_iter(shape.offset_vertices.iter().map(|&vertex| vertex as usize).zip(0..));
    let spread = |offsets: &[ufbx::Vec3]| {
        let of_vertex = |vertex: &usize| {
            let at: usize = *listed.get(vertex)?;
            Some(vector(*offsets.get(at)?) * shape.offset_weights.get(at).map_or(1.0, |weight| *weight as f32))
        };
        let moves_any = offsets.iter().any(|&offset| vector(offset) != Vec3::ZERO);
        if moves_any {
            vertices.iter().map(|vertex| of_vertex(vertex).unwrap_or_default()).collect()
        } else {
            Vec::new()
        }
    };
    Morph { positions: spread(&shape.position_offsets), normals: spread(&shape.normal_offsets), tangents: Vec::new() }
}
