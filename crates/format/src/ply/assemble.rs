//! Joins a PLY file's elements into geometry: triangles by texture, lines, or else a point cloud.

use std::sync::Arc;

use glam::{Vec2, Vec4};

use super::elements::{Elements, Polygons};
use crate::diagnostic::{Reference, Report};
use crate::mesh::material::{Alpha, ImageSource, Map, PbrMaterial};
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::parameters::Role;
use crate::mesh::{Geometry, Mesh, Node, Primitive, Topology, polygon};

pub fn mesh(elements: Elements, textures: Vec<Reference>, report: &mut Report) -> Result<Mesh, String> {
    let Elements { mut vertices, origin, mut faces, strips, mut edges, mut skipped } = elements;
    let count = vertices.positions.len() as i64;
    if count == 0 {
        return Err("there are no vertices in this file".to_owned());
    }
    faces.corners.extend(strips.corners);
    faces.sizes.extend(strips.sizes);
    if let Some(index) = faces.corners.iter().chain(&edges.corners).find(|index| !(0..count).contains(index)) {
        return Err(format!("index {index} is out of range for {count} vertices"));
    }
    // MeshLab writes both kinds of colour, and leaves the one that is not in use the same throughout.
    if !is_uniform(&vertices.colours) {
        if !is_uniform(&faces.colours) {
            skipped.note("face property", "red");
            report.warn("both vertices and faces have colours; those of the faces are ignored");
        }
        faces.colours.clear();
        edges.colours = if is_uniform(&edges.colours) { Vec::new() } else { edges.colours };
    }
    let is_missing = take_missing(&mut vertices);
    let (mut primitives, untextured) = (Vec::new(), textures.len());
    if faces.sizes.is_empty() && edges.sizes.is_empty() {
        let indices: Vec<u32> = (0..count as u32).filter(|&index| !is_missing(index)).collect();
        let cloud =
            if indices.len() < count as usize { vertices.part(&indices) } else { Geometry { indices, ..vertices } };
        primitives.push((finished(Geometry { topology: Topology::Points, ..cloud })?, 0));
    } else {
        if faces.corners.iter().chain(&edges.corners).any(|&index| is_missing(index as u32)) {
            report.warn("some faces or edges have a vertex that is NaN or infinite, and are left out");
        }
        if !edges.sizes.is_empty() {
            let lines = Geometry { topology: Topology::Lines, ..vertices.clone() };
            primitives.push((join(lines, &edges, &is_missing)?.0, untextured));
        }
        let (triangles, polygons) = join(vertices, &faces, &is_missing)?;
        if faces.textures.iter().any(|&number| number >= textures.len().max(1) as i32) {
            report.warn(format!("a `texnumber` is past the {} `TextureFile` comments of the header", textures.len()));
        }
        if faces.textures.is_empty() && textures.len() > 1 {
            skipped.note("texture", &textures[1].name);
            report.push(textures[1].span.warning("the faces have no `texnumber`, so only the first texture is used"));
        }
        let material_of = |polygon: u32| (*faces.textures.get(polygon as usize).unwrap_or(&0) as usize).min(untextured);
        primitives.extend(by_material(triangles, polygons.into_iter().map(material_of).collect()));
    }
    primitives.retain(|(geometry, _)| !geometry.indices.is_empty());
    if primitives.is_empty() {
        return Err(
            "there is nothing to draw: the positions are NaN or infinite, or no face has three corners".to_owned()
        );
    }

    let is_translucent = primitives.iter().flat_map(|(geometry, _)| &geometry.colours).any(|colour| colour.w < 1.0);
    let plain =
        PbrMaterial { alpha: if is_translucent { Alpha::Blend } else { Alpha::Opaque }, ..PbrMaterial::plain() };
    let textured =
        |file| PbrMaterial { maps: vec![Map::new(Role::BaseColour, ImageSource::File(file))], ..plain.clone() };
    let materials = textures.into_iter().map(textured).chain([plain.clone()]).collect();
    let primitives = primitives.into_iter().map(|(geometry, material)| Primitive::new(Arc::new(geometry), material));
    let nodes = vec![Node { primitives: primitives.collect(), ..Node::default() }];
    Ok(Mesh { nodes, materials, skipped, ..Mesh::default() }.placed_at(origin))
}

fn is_uniform(colours: &[Vec4]) -> bool {
    colours.iter().all(|colour| *colour == colours[0])
}

/// Depth cameras mark the points that they lack with NaN. Those become zero, and the result tells which they were.
fn take_missing(vertices: &mut Geometry) -> impl Fn(u32) -> bool + use<> {
    let missing: Vec<bool> = vertices.positions.iter().map(|position| !position.is_finite()).collect();
    for position in vertices.positions.iter_mut().filter(|position| !position.is_finite()) {
        *position = glam::Vec3::ZERO;
    }
    move |vertex| missing[vertex as usize]
}

fn finished(geometry: Geometry) -> Result<Geometry, String> {
    let mut geometry = geometry.checked()?;
    normals::complete(&mut geometry, |_| Smoothing::GUESS);
    Ok(geometry)
}

/// Also gives, if the polygons have colours or textures, the polygon that each index comes from.
fn join(
    mut geometry: Geometry,
    polygons: &Polygons,
    is_missing: impl Fn(u32) -> bool,
) -> Result<(Geometry, Vec<u32>), String> {
    let has_own_values = !polygons.colours.is_empty() || !polygons.textures.is_empty();
    let (mut uvs, mut owners, mut start) = (Vec::new(), Vec::new(), 0);
    for (number, &size) in (0..).zip(&polygons.sizes) {
        let (first, corners) = (start, &polygons.corners[start..start + size as usize]);
        start += size as usize;
        if corners.iter().any(|&index| is_missing(index as u32)) {
            continue;
        }
        let mut add = |chosen: &[usize]| {
            for &corner in chosen {
                geometry.indices.push(corners[corner] as u32);
                if !polygons.uvs.is_empty() {
                    uvs.push(polygons.uvs.get(first + corner).copied().unwrap_or(Vec2::ZERO));
                }
                owners.extend(has_own_values.then_some(number));
            }
        };
        if geometry.topology == Topology::Lines {
            (1..corners.len()).for_each(|end| add(&[end - 1, end]));
        } else {
            let point = |corner: usize| geometry.positions[corners[corner] as usize];
            polygon::triangulate(corners.len(), point, |triangle| add(&triangle));
        }
    }
    if !uvs.is_empty() {
        geometry.uvs[0] = geometry.split_by(|corner, _| uvs[corner]);
    }
    if !polygons.colours.is_empty() {
        let colour = |&owner: &u32| polygons.colours.get(owner as usize).copied().unwrap_or(Vec4::ONE);
        geometry.colours = geometry.split_by(|corner, _| colour(&owners[corner]));
    }
    Ok((finished(geometry)?, owners))
}

/// `materials` is empty, or by index.
fn by_material(geometry: Geometry, materials: Vec<usize>) -> Vec<(Geometry, usize)> {
    if materials.iter().all(|material| *material == materials[0]) {
        return vec![(geometry, materials.first().copied().unwrap_or(0))];
    }
    let mut groups = std::collections::BTreeMap::<usize, Vec<u32>>::new();
    for (&index, material) in geometry.indices.iter().zip(materials) {
        groups.entry(material).or_default().push(index);
    }
    groups.into_iter().map(|(material, indices)| (geometry.part(&indices), material)).collect()
}
