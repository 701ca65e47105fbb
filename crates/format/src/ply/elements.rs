//! Reads the vertices, faces, triangle strips and edges of a PLY mesh.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::body::Body;
use super::colours::ColourReader;
use super::header::Element;
use super::properties::Properties;
use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::{Geometry, origin};
use crate::skipped::Skipped;

const NORMAL_SPELLINGS: [[&str; 3]; 2] = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const UV_SPELLINGS: [[&str; 2]; 4] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const EDGE_END_SPELLINGS: [[&str; 2]; 2] = [["vertex1", "vertex2"], ["v0", "v1"]];
const INDEX_LIST_SPELLINGS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// Faces or edges, before their indices are checked.
#[derive(Default)]
pub struct Polygons {
    /// The vertex index of each corner, one polygon after the other.
    pub corners: Vec<i64>,
    /// The number of corners in each polygon.
    pub sizes: Vec<u32>,
    /// A UV for each corner, or none at all.
    pub uvs: Vec<Vec2>,
    /// A colour for each polygon, or none at all.
    pub colours: Vec<Vec4>,
    /// An index into the header's textures for each polygon, or none at all.
    pub textures: Vec<i32>,
}

#[derive(Default)]
pub struct Elements {
    /// The vertex attributes, without indices. The positions are relative to `origin`.
    pub vertices: Geometry,
    pub origin: Vec3,
    pub faces: Polygons,
    /// The triangles of all strips.
    pub strips: Polygons,
    pub edges: Polygons,
    pub skipped: Skipped,
}

impl Elements {
    /// Reads the next element of the body. One that is unknown, or the second of its name, is skipped with a warning.
    pub fn read(&mut self, element: &Element, body: &mut Body, report: &mut Report) -> Result<(), Diagnostic> {
        body.check_count(element)?;
        if element.count == 0 {
            return Ok(());
        }
        let mut properties = Properties::new(element);
        match element.name.as_str() {
            "vertex" if self.vertices.positions.is_empty() => self.read_vertices(&mut properties, body, report)?,
            "face" if self.faces.sizes.is_empty() => self.faces = read_faces(&mut properties, body)?,
            "tristrips" if self.strips.sizes.is_empty() => self.strips = read_strips(&mut properties, body)?,
            "edge" if self.edges.sizes.is_empty() => self.edges = read_edges(&mut properties, body)?,
            other => {
                self.skipped.warn("element", other, || element.span.clone(), report);
                return body.skip(element);
            }
        }
        properties.report_unclaimed(&mut self.skipped, report);
        Ok(())
    }

    fn read_vertices(
        &mut self,
        properties: &mut Properties,
        body: &mut Body,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let element = properties.element;
        let Some([x, y]) = properties.claim_all(["x", "y"]) else {
            return Err(element.span.error("the vertices need the properties `x` and `y`"));
        };
        let z = properties.claim("z");
        let normal = properties.claim_any(&NORMAL_SPELLINGS);
        let uv = properties.claim_any(&UV_SPELLINGS);
        let mut colours = ColourReader::new(properties);
        if colours.has_splat_colours() {
            let message = "these Gaussian splats lack an opacity, scale or rotation, so they are drawn as points";
            report.push(element.span.warning(message));
        }

        let vertices = &mut self.vertices;
        let mut local_origin = None;
        body.read(element, |record| {
            let position = DVec3::new(record.numbers[x], record.numbers[y], z.map_or(0.0, |z| record.numbers[z]));
            if local_origin.is_none() && position.is_finite() {
                local_origin = Some(origin::near(position));
            }
            vertices.positions.push(origin::relative(position, local_origin.unwrap_or_default()));
            if let Some(normal) = normal {
                vertices.normals.push(record.vector(normal));
            }
            if let Some([u, v]) = uv {
                vertices.uvs[0].push(Vec2::new(record.float(u), record.float(v)));
            }
            colours.read(record);
        })?;
        vertices.colours = colours.finish();
        self.origin = origin::settle(&mut vertices.positions, local_origin.unwrap_or_default());
        Ok(())
    }
}

/// NaN becomes an index that is out of range, whereas a cast would make it 0.
fn to_index(number: f64) -> i64 {
    if number.is_nan() { -1 } else { number as i64 }
}

fn claim_index_list(properties: &mut Properties) -> Result<usize, Diagnostic> {
    let Element { name, span, .. } = properties.element;
    properties
        .claim_list(&INDEX_LIST_SPELLINGS)
        .ok_or_else(|| span.error(format!("the element `{name}` needs the list property `vertex_indices`")))
}

fn read_faces(properties: &mut Properties, body: &mut Body) -> Result<Polygons, Diagnostic> {
    let index_list = claim_index_list(properties)?;
    let uv_list = properties.claim_list(&["texcoord"]);
    let texture = properties.claim("texnumber");
    let mut colours = ColourReader::new(properties);
    let mut faces = Polygons::default();
    body.read(properties.element, |record| {
        let indices = &record.lists[index_list];
        faces.corners.extend(indices.iter().copied().map(to_index));
        faces.sizes.push(indices.len() as u32);
        if let Some(uv_list) = uv_list {
            for &[u, v] in record.lists[uv_list].as_chunks().0 {
                faces.uvs.push(Vec2::new(u as f32, v as f32));
            }
            // The list may be too short or too long for the face.
            faces.uvs.resize(faces.corners.len(), Vec2::ZERO);
        }
        if let Some(texture) = texture {
            faces.textures.push(record.numbers[texture] as i32);
        }
        colours.read(record);
    })?;
    faces.colours = colours.finish();
    Ok(faces)
}

fn read_strips(properties: &mut Properties, body: &mut Body) -> Result<Polygons, Diagnostic> {
    // An index of -1 starts a new strip, also where the list is declared as unsigned.
    let is_restart = |&index: &f64| index < 0.0 || index == f64::from(u32::MAX);
    let index_list = claim_index_list(properties)?;
    let mut triangles = Polygons::default();
    body.read(properties.element, |record| {
        for strip in record.lists[index_list].split(is_restart) {
            for (number, &[a, b, c]) in strip.array_windows().enumerate() {
                // A strip repeats an index to turn a corner, which makes no triangle.
                if a != b && b != c && a != c {
                    let triangle = if number.is_multiple_of(2) { [a, b, c] } else { [b, a, c] };
                    triangles.corners.extend(triangle.map(to_index));
                    triangles.sizes.push(3);
                }
            }
        }
    })?;
    Ok(triangles)
}

/// The properties that hold an edge's vertices.
#[derive(Clone, Copy)]
enum EdgeVertices {
    Ends([usize; 2]),
    /// A list, which makes the edge a polyline.
    List(usize),
}

fn read_edges(properties: &mut Properties, body: &mut Body) -> Result<Polygons, Diagnostic> {
    let edge_vertices = match properties.claim_any(&EDGE_END_SPELLINGS) {
        Some(ends) => EdgeVertices::Ends(ends),
        None => EdgeVertices::List(claim_index_list(properties)?),
    };
    let mut colours = ColourReader::new(properties);
    let mut edges = Polygons::default();
    body.read(properties.element, |record| {
        let indices: &[f64] = match edge_vertices {
            EdgeVertices::Ends(ends) => &ends.map(|end| record.numbers[end]),
            EdgeVertices::List(list) => &record.lists[list],
        };
        edges.corners.extend(indices.iter().copied().map(to_index));
        edges.sizes.push(indices.len() as u32);
        colours.read(record);
    })?;
    edges.colours = colours.finish();
    Ok(edges)
}
