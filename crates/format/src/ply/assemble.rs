//! Builds a mesh from a PLY file's elements: triangles grouped by texture, lines, or else a point cloud.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use super::elements::{Elements, Polygons};
use crate::diagnostic::{Reference, Report};
use crate::mesh::material::{Alpha, ImageSource, Map, PbrMaterial};
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::parameters::Role;
use crate::mesh::{Geometry, Mesh, Node, Primitive, Topology, polygon};
use crate::skipped::Skipped;

/// The mesh has a material for each of the header's `textures`, and then one without a texture.
pub fn mesh(mut elements: Elements, textures: Vec<Reference>, report: &mut Report) -> Result<Mesh, String> {
    elements.faces.corners.append(&mut elements.strips.corners);
    elements.faces.sizes.append(&mut elements.strips.sizes);
    check_indices(&elements)?;
    drop_unused_colours(&mut elements, report);

    let Elements { mut vertices, origin, faces, edges, mut skipped, .. } = elements;
    let missing = MissingVertices::take_from(&mut vertices);
    let mut primitives = Vec::new();
    if faces.sizes.is_empty() && edges.sizes.is_empty() {
        primitives.push(Primitive::new(Arc::new(point_cloud(vertices, &missing)?), 0));
    } else {
        if missing.any_in(&faces.corners) || missing.any_in(&edges.corners) {
            report.warn("some faces or edges have a vertex that is NaN or infinite, and are left out");
        }
        let untextured = textures.len();
        if !edges.sizes.is_empty() {
            let lines = connect(Geometry { topology: Topology::Lines, ..vertices.clone() }, &edges, &missing)?;
            primitives.push(Primitive::new(Arc::new(lines.geometry), untextured));
        }
        let triangles = connect(vertices, &faces, &missing)?;
        check_texture_numbers(&faces, &textures, &mut skipped, report);
        primitives.extend(triangles.split_by_texture(&faces, untextured));
    }
    primitives.retain(|primitive| !primitive.geometry.indices.is_empty());
    if primitives.is_empty() {
        return Err(
            "there is nothing to draw: the positions are NaN or infinite, or no face has three corners".to_owned()
        );
    }
    let materials = materials(textures, &primitives);
    let nodes = vec![Node { primitives, ..Node::default() }];
    Ok(Mesh { nodes, materials, skipped, ..Mesh::default() }.placed_at(origin))
}

fn check_indices(elements: &Elements) -> Result<(), String> {
    let count = elements.vertices.positions.len() as i64;
    if count == 0 {
        return Err("there are no vertices in this file".to_owned());
    }
    let mut indices = elements.faces.corners.iter().chain(&elements.edges.corners);
    match indices.find(|index| !(0..count).contains(index)) {
        Some(index) => Err(format!("index {index} is out of range for {count} vertices")),
        None => Ok(()),
    }
}

/// MeshLab writes both vertex and face colours, and leaves the kind that is not in use the same throughout.
fn drop_unused_colours(elements: &mut Elements, report: &mut Report) {
    let varies = |colours: &[Vec4]| colours.iter().any(|colour| *colour != colours[0]);
    if !varies(&elements.vertices.colours) {
        return;
    }
    if varies(&elements.faces.colours) {
        elements.skipped.note("face property", "red");
        report.warn("both vertices and faces have colours; those of the faces are ignored");
    }
    elements.faces.colours.clear();
    if !varies(&elements.edges.colours) {
        elements.edges.colours.clear();
    }
}

fn check_texture_numbers(faces: &Polygons, textures: &[Reference], skipped: &mut Skipped, report: &mut Report) {
    let count = textures.len();
    if faces.textures.iter().any(|&number| number >= count.max(1) as i32) {
        report.warn(format!(
            "some faces have no texture, since their `texnumber` is past the header's {count} `TextureFile` comments"
        ));
    }
    if faces.textures.is_empty()
        && let Some(second) = textures.get(1)
    {
        skipped.note("texture", &second.name);
        report.push(second.span.warning("the faces have no `texnumber`, so only the first texture is used"));
    }
}

fn materials(textures: Vec<Reference>, primitives: &[Primitive]) -> Vec<PbrMaterial> {
    let mut colours = primitives.iter().flat_map(|primitive| &primitive.geometry.colours);
    let alpha = if colours.any(|colour| colour.w < 1.0) { Alpha::Blend } else { Alpha::Opaque };
    let untextured = PbrMaterial { alpha, ..PbrMaterial::plain() };
    let mut materials = Vec::new();
    for texture in textures {
        let maps = vec![Map::new(Role::BaseColour, ImageSource::File(texture))];
        materials.push(PbrMaterial { maps, ..untextured.clone() });
    }
    materials.push(untextured);
    materials
}

/// The vertices whose position is NaN or infinite, which is how depth cameras mark the points that they could not see.
struct MissingVertices {
    is_missing: Vec<bool>,
}

impl MissingVertices {
    /// Finds the missing vertices, and sets their positions to zero.
    fn take_from(vertices: &mut Geometry) -> Self {
        let mut is_missing = vec![false; vertices.positions.len()];
        for (vertex, position) in vertices.positions.iter_mut().enumerate() {
            if !position.is_finite() {
                is_missing[vertex] = true;
                *position = Vec3::ZERO;
            }
        }
        Self { is_missing }
    }

    fn any_in(&self, indices: &[i64]) -> bool {
        indices.iter().any(|&index| self.is_missing[index as usize])
    }
}

fn point_cloud(vertices: Geometry, missing: &MissingVertices) -> Result<Geometry, String> {
    let count = vertices.positions.len();
    let indices: Vec<u32> = (0..count as u32).filter(|&index| !missing.is_missing[index as usize]).collect();
    let cloud = if indices.len() < count { vertices.part(&indices) } else { Geometry { indices, ..vertices } };
    check_and_add_normals(Geometry { topology: Topology::Points, ..cloud })
}

fn check_and_add_normals(geometry: Geometry) -> Result<Geometry, String> {
    let mut geometry = geometry.checked()?;
    normals::complete(&mut geometry, |_| Smoothing::GUESS);
    Ok(geometry)
}

/// Vertices that have been joined into triangles or lines.
struct Connected {
    geometry: Geometry,
    /// The polygon that each index comes from. It is empty unless the polygons have colours or textures.
    source_polygons: Vec<u32>,
}

/// Gives vertices the indices of the polygons, as triangles or lines according to their topology.
fn connect(mut geometry: Geometry, polygons: &Polygons, missing: &MissingVertices) -> Result<Connected, String> {
    let needs_source_polygons = !polygons.colours.is_empty() || !polygons.textures.is_empty();
    let mut source_polygons = Vec::new();
    let mut corner_uvs = Vec::new();
    let mut end = 0;
    for (polygon, &size) in (0..).zip(&polygons.sizes) {
        let start = end;
        end += size as usize;
        let corners = &polygons.corners[start..end];
        if missing.any_in(corners) {
            continue;
        }
        let mut emit = |emitted_corners: &[usize]| {
            for &corner in emitted_corners {
                geometry.indices.push(corners[corner] as u32);
                if !polygons.uvs.is_empty() {
                    corner_uvs.push(polygons.uvs.get(start + corner).copied().unwrap_or(Vec2::ZERO));
                }
                if needs_source_polygons {
                    source_polygons.push(polygon);
                }
            }
        };
        if geometry.topology == Topology::Lines {
            for corner in 1..corners.len() {
                emit(&[corner - 1, corner]);
            }
        } else {
            let position = |corner: usize| geometry.positions[corners[corner] as usize];
            polygon::triangulate(corners.len(), position, |triangle| emit(&triangle));
        }
    }
    if !corner_uvs.is_empty() {
        geometry.uvs[0] = geometry.split_by(|corner, _| corner_uvs[corner]);
    }
    if !polygons.colours.is_empty() {
        // The triangles of strips come after the faces, and have no colour.
        let polygon_colour = |polygon: u32| polygons.colours.get(polygon as usize).copied().unwrap_or(Vec4::ONE);
        geometry.colours = geometry.split_by(|corner, _| polygon_colour(source_polygons[corner]));
    }
    Ok(Connected { geometry: check_and_add_normals(geometry)?, source_polygons })
}

impl Connected {
    /// Returns one primitive for each texture in use. A face whose texture does not exist gets `untextured`.
    fn split_by_texture(self, faces: &Polygons, untextured: usize) -> Vec<Primitive> {
        let material = |&polygon: &u32| {
            let texture = faces.textures.get(polygon as usize).copied().unwrap_or(0);
            usize::try_from(texture).unwrap_or(untextured).min(untextured)
        };
        let first_material = self.source_polygons.first().map_or(0, material);
        if self.source_polygons.iter().all(|polygon| material(polygon) == first_material) {
            return vec![Primitive::new(Arc::new(self.geometry), first_material)];
        }
        let mut indices_by_material = BTreeMap::<usize, Vec<u32>>::new();
        for (&index, polygon) in self.geometry.indices.iter().zip(&self.source_polygons) {
            indices_by_material.entry(material(polygon)).or_default().push(index);
        }
        let primitive =
            |(material, indices): (usize, Vec<u32>)| Primitive::new(Arc::new(self.geometry.part(&indices)), material);
        indices_by_material.into_iter().map(primitive).collect()
    }
}
