//! Sorts a file's elements into one geometry for each object, material and topology.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{NONE, RawObj, Run};
use crate::mesh::material::PbrMaterial;
use crate::mesh::{Geometry, Mesh, Node, Primitive, Topology, normals, origin, polygon};

pub fn mesh(mut raw: RawObj) -> Result<Mesh, String> {
    // Some scanners write colours from 0 to 255.
    if raw.colours.iter().any(|colour| colour.max_element() > 32.0) {
        raw.colours.iter_mut().for_each(|colour| *colour /= 255.0);
    }
    let mut groups: Vec<Vec<Run>> = Vec::new();
    let mut group_of = FxHashMap::default();
    for run in std::mem::take(&mut raw.runs).into_iter().filter(|run| !run.corners.is_empty()) {
        let group = *group_of.entry((run.kind.object, run.kind.material, run.kind.topology)).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(run);
    }
    if groups.is_empty() {
        return Err("there are no vertices in this file".to_owned());
    }
    let origin = origin::settle(&mut raw.positions, raw.origin);
    let state = std::mem::take(&mut raw.state);
    let mut nodes: Vec<Node> =
        state.objects.into_list().into_iter().map(|name| Node { name, ..Node::default() }).collect();
    let mut numbers = vec![NONE; raw.vertices.len()];
    for runs in groups {
        let kind = runs[0].kind;
        let geometry = Arc::new(geometry(&raw, runs, &mut numbers)?);
        nodes[kind.object].primitives.push(Primitive::new(geometry, kind.material));
    }
    nodes.retain(|node| !node.primitives.is_empty());
    let materials =
        state.materials.into_list().into_iter().map(|name| PbrMaterial { name, ..PbrMaterial::plain() }).collect();
    Ok(Mesh { nodes, materials, libraries: state.libraries, skipped: raw.skipped, ..Mesh::default() }.placed_at(origin))
}

/// With its polygons cut into triangles.
fn corners_of(raw: &RawObj, run: Run) -> Vec<u32> {
    if run.kind.topology != Topology::Triangles || run.sizes.is_empty() {
        return run.corners;
    }
    let (mut rest, mut triangles) =
        (&run.corners[..], Vec::with_capacity(3 * (run.corners.len() - 2 * run.sizes.len())));
    for size in run.sizes {
        let corners;
        (corners, rest) = rest.split_at(size as usize);
        let point = |corner: usize| raw.positions[raw.vertices.corner(corners[corner])[0] as usize];
        polygon::triangulate(corners.len(), point, |triangle| triangles.extend(triangle.map(|at| corners[at])));
    }
    triangles
}

/// From one of the file's lists, for each of these vertices. It is empty if none has an entry there.
fn gather<T: Copy + Default + Send + Sync>(raw: &RawObj, list: &[T], which: usize, vertices: &[u32]) -> Vec<T> {
    const LEAST_A_THREAD: usize = 1 << 16;
    let value = |&vertex: &u32| list.get(raw.vertices.corner(vertex)[which] as usize).copied();
    if list.is_empty() || vertices.iter().all(|vertex| value(vertex).is_none()) {
        return Vec::new();
    }
    vertices.par_iter().with_min_len(LEAST_A_THREAD).map(|vertex| value(vertex).unwrap_or_default()).collect()
}

/// `numbers` has room for each of the file's vertices. It is left as it came, all `NONE`.
fn geometry(raw: &RawObj, runs: Vec<Run>, numbers: &mut [u32]) -> Result<Geometry, String> {
    let (topology, mut indices, mut smoothing) = (runs[0].kind.topology, Vec::new(), Vec::new());
    for run in runs {
        smoothing.push((indices.len() / 3, run.kind.smoothing));
        let corners = corners_of(raw, run);
        if indices.is_empty() { indices = corners } else { indices.extend(corners) }
    }
    indices.shrink_to_fit();
    let mut vertices = Vec::new();
    for index in &mut indices {
        let number = &mut numbers[*index as usize];
        if *number == NONE {
            *number = vertices.len() as u32;
            vertices.push(*index);
        }
        *index = *number;
    }
    vertices.iter().for_each(|&vertex| numbers[vertex as usize] = NONE);

    let geometry = Geometry {
        topology,
        indices,
        positions: gather(raw, &raw.positions, 0, &vertices),
        colours: gather(raw, &raw.colours, 0, &vertices).into_iter().map(|colour| colour.extend(1.0)).collect(),
        uvs: [gather(raw, &raw.uvs, 1, &vertices), Vec::new()],
        normals: gather(raw, &raw.normals, 2, &vertices),
        ..Geometry::default()
    };
    let mut geometry = geometry.checked()?;
    normals::complete(&mut geometry, |face| smoothing[smoothing.partition_point(|&(first, _)| first <= face) - 1].1);
    Ok(geometry)
}
