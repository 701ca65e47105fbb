//! Sorts a file's elements into one geometry for each object, material and topology.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{NONE, RawObj, Run};
use crate::format::mesh::material::PbrMaterial;
use crate::format::mesh::{Geometry, Mesh, Node, Primitive, Topology, normals, origin, polygon};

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
    let mut latest = vec![NONE; raw.positions.len()];
    for runs in groups {
        let kind = runs[0].kind;
        let geometry = Arc::new(geometry(&raw, runs, &mut latest)?);
        nodes[kind.object].primitives.push(Primitive::new(geometry, kind.material));
    }
    nodes.retain(|node| !node.primitives.is_empty());
    let materials =
        state.materials.into_list().into_iter().map(|name| PbrMaterial { name, ..PbrMaterial::plain() }).collect();
    Ok(Mesh { nodes, materials, libraries: state.libraries, skipped: raw.skipped, ..Mesh::default() }.placed_at(origin))
}

/// `latest` holds, for each position, the last vertex made from it. It is left as it came, all `NONE`.
fn geometry(raw: &RawObj, runs: Vec<Run>, latest: &mut [u32]) -> Result<Geometry, String> {
    // Only the latest few vertices at a position are tried, so that the hub of a huge fan stays cheap.
    const TRIED: usize = 16;
    let topology = runs[0].kind.topology;
    let mut vertices: Vec<([u32; 3], u32)> = Vec::new();
    let mut indices = Vec::with_capacity(runs.iter().map(|run| run.corners.len()).sum());
    let mut smoothing = Vec::new();
    for run in runs {
        smoothing.push((indices.len() / 3, run.kind.smoothing));
        let mut add = |corner: [u32; 3]| {
            let last = &mut latest[corner[0] as usize];
            let known = |vertex: u32| (vertex != NONE).then_some(vertex);
            let mut sharing =
                std::iter::successors(known(*last), |&vertex| known(vertices[vertex as usize].1)).take(TRIED);
            let vertex = sharing.find(|&vertex| vertices[vertex as usize].0 == corner);
            indices.push(vertex.unwrap_or_else(|| {
                vertices.push((corner, *last));
                *last = vertices.len() as u32 - 1;
                *last
            }));
        };
        if topology != Topology::Triangles || run.sizes.is_empty() {
            run.corners.into_iter().for_each(add);
            continue;
        }
        let mut rest = &run.corners[..];
        for size in run.sizes {
            let corners;
            (corners, rest) = rest.split_at(size as usize);
            let point = |corner: usize| raw.positions[corners[corner][0] as usize];
            polygon::triangulate(corners.len(), point, |triangle| triangle.into_iter().for_each(|at| add(corners[at])));
        }
    }
    vertices.iter().for_each(|(corner, _)| latest[corner[0] as usize] = NONE);

    fn gather<T: Copy + Default>(list: &[T], vertices: &[([u32; 3], u32)], which: usize) -> Vec<T> {
        let value = |(corner, _): &([u32; 3], u32)| list.get(corner[which] as usize).copied();
        let any = vertices.iter().any(|vertex| value(vertex).is_some());
        if any { vertices.iter().map(|vertex| value(vertex).unwrap_or_default()).collect() } else { Vec::new() }
    }
    let geometry = Geometry {
        topology,
        indices,
        positions: gather(&raw.positions, &vertices, 0),
        colours: gather(&raw.colours, &vertices, 0).into_iter().map(|colour| colour.extend(1.0)).collect(),
        uvs: [gather(&raw.uvs, &vertices, 1), Vec::new()],
        normals: gather(&raw.normals, &vertices, 2),
        ..Geometry::default()
    };
    let mut geometry = geometry.checked()?;
    normals::complete(&mut geometry, |face| smoothing[smoothing.partition_point(|&(first, _)| first <= face) - 1].1);
    Ok(geometry)
}
