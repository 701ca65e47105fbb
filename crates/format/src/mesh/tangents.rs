//! MikkTSpace tangents, which are what normal maps are baked against.

use std::sync::Arc;

use glam::Vec4;
use rustc_hash::FxHashMap;

use super::{Geometry, Mesh};

/// The adapter through which MikkTSpace reads a geometry and writes a tangent for each corner.
struct CornerTangents<'a> {
    geometry: &'a Geometry,
    uv_set: usize,
    tangents: Vec<Vec4>,
}

impl CornerTangents<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.geometry.indices[3 * face + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for CornerTangents<'_> {
    fn num_faces(&self) -> usize {
        self.geometry.triangles().len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.normals[self.vertex(face, corner)].normalize_or_zero().into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.geometry.uvs[self.uv_set][self.vertex(face, corner)];
        if uv.is_finite() { uv.into() } else { [0.0; 2] }
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        if let Some(space) = space {
            self.tangents[3 * face + corner] = space.tangent_encoded().into();
        }
    }
}

/// Whether the geometry could have tangents, but has none.
pub fn are_missing(geometry: &Geometry) -> bool {
    geometry.tangents.is_empty() && geometry.can_have_tangents()
}

/// Computes tangents along a UV set, if they are missing.
pub fn complete(geometry: &mut Geometry, uv_set: usize) {
    if !are_missing(geometry) || geometry.uvs[uv_set].is_empty() || geometry.indices.is_empty() {
        return;
    }
    let default_tangent = Vec4::new(1.0, 0.0, 0.0, 1.0);
    let mut corners = CornerTangents { geometry, uv_set, tangents: vec![default_tangent; geometry.indices.len()] };
    // If MikkTSpace gives up, the corners keep the default.
    let _ = bevy_mikktspace::generate_tangents(&mut corners);
    let corner_tangents = corners.tangents;
    geometry.tangents = geometry.split_by(|corner, _| corner_tangents[corner]);
}

/// Returns a copy of a mesh with the tangents that it was missing. A shared geometry stays shared.
pub fn for_mesh(mesh: &Mesh) -> Mesh {
    let mut mesh = mesh.clone();
    let mut completed_by_original = FxHashMap::default();
    for primitive in mesh.nodes.iter_mut().flat_map(|node| &mut node.primitives) {
        if are_missing(&primitive.geometry) {
            let completed = completed_by_original.entry(Arc::as_ptr(&primitive.geometry)).or_insert_with(|| {
                let mut geometry = Geometry::clone(&primitive.geometry);
                complete(&mut geometry, 0);
                Arc::new(geometry)
            });
            primitive.geometry = completed.clone();
        }
    }
    mesh
}
