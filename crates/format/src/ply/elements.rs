//! What the vertices, faces, strips and edges of a PLY file say.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::body::{Body, Record};
use super::header::Element;
use super::properties::{Colours, Properties};
use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::{Geometry, origin};
use crate::skipped::Skipped;

const INDEX_LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// Faces or edges, before their indices are checked.
#[derive(Default)]
pub struct Polygons {
    pub corners: Vec<i64>,
    /// Of each polygon.
    pub sizes: Vec<u32>,
    /// Empty, or by corner.
    pub uvs: Vec<Vec2>,
    /// Empty, or by polygon.
    pub colours: Vec<Vec4>,
    /// Empty, or by polygon.
    pub textures: Vec<i32>,
}

#[derive(Default)]
pub struct Elements {
    pub vertices: Geometry,
    pub origin: Vec3,
    pub faces: Polygons,
    pub strips: Polygons,
    pub edges: Polygons,
    pub skipped: Skipped,
}

fn index(number: f64) -> i64 {
    if number.is_nan() { -1 } else { number as i64 }
}

impl Elements {
    pub fn read(&mut self, element: &Element, body: &mut Body, report: &mut Report) -> Result<(), Diagnostic> {
        body.check_count(element)?;
        let mut properties = Properties::of(element);
        match &element.name[..] {
            _ if element.count == 0 => return Ok(()),
            "vertex" if self.vertices.positions.is_empty() => self.vertices(element, &mut properties, body, report)?,
            "face" if self.faces.sizes.is_empty() => self.faces = faces(element, &mut properties, body)?,
            "tristrips" if self.strips.sizes.is_empty() => self.strips = strips(element, &mut properties, body)?,
            "edge" if self.edges.sizes.is_empty() => self.edges = edges(element, &mut properties, body)?,
            other => {
                self.skipped.warn("element", other, || element.span.clone(), report);
                return body.read(element, |_| {});
            }
        }
        properties.skip_the_rest(&mut self.skipped, report);
        Ok(())
    }

    fn vertices(
        &mut self,
        element: &Element,
        properties: &mut Properties,
        body: &mut Body,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let [x, y] =
            properties.numbers(&[["x", "y"]]).ok_or_else(|| element.span.error("the vertices have no `x` and `y`"))?;
        let z = properties.numbers(&[["z"]]);
        let normal = properties.numbers(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
        let uv = properties.numbers(&[["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]]);
        let mut colours = properties.colours();
        if colours.as_ref().is_some_and(|colours| colours.are_of_splats) {
            report.push(
                element.span.warning("these Gaussian splats lack an opacity, scale or rotation, so they are points"),
            );
        }
        let (vertices, mut chosen_origin) = (&mut self.vertices, None);
        body.read(element, |record| {
            let number = |index: usize| record.numbers[index] as f32;
            let position = DVec3::new(record.numbers[x], record.numbers[y], z.map_or(0.0, |[z]| record.numbers[z]));
            if chosen_origin.is_none() && position.is_finite() {
                chosen_origin = Some(origin::near(position));
            }
            vertices.positions.push(origin::relative(position, chosen_origin.unwrap_or_default()));
            vertices.normals.extend(normal.map(|normal| Vec3::from(normal.map(number))));
            vertices.uvs[0].extend(uv.map(|uv| Vec2::from(uv.map(number))));
            push_colour(&mut colours, record);
        })?;
        vertices.colours = colours.map(Colours::finish).unwrap_or_default();
        self.origin = origin::settle(&mut vertices.positions, chosen_origin.unwrap_or_default());
        Ok(())
    }
}

fn push_colour(colours: &mut Option<Colours>, record: &Record) {
    if let Some(colours) = colours {
        colours.push(record);
    }
}

fn index_list(element: &Element, properties: &mut Properties) -> Result<usize, Diagnostic> {
    let missing = || element.span.error(format!("a `{}` needs the list `vertex_indices`", element.name));
    properties.list(&INDEX_LISTS).ok_or_else(missing)
}

fn faces(element: &Element, properties: &mut Properties, body: &mut Body) -> Result<Polygons, Diagnostic> {
    let (indices, uvs) = (index_list(element, properties)?, properties.list(&["texcoord"]));
    let (texture, mut colours) = (properties.numbers(&[["texnumber"]]), properties.colours());
    let mut faces = Polygons::default();
    body.read(element, |record| {
        faces.corners.extend(record.lists[indices].iter().copied().map(index));
        faces.sizes.push(record.lists[indices].len() as u32);
        if let Some(uvs) = uvs {
            faces.uvs.extend(record.lists[uvs].as_chunks().0.iter().map(|&[u, v]| Vec2::new(u as f32, v as f32)));
            faces.uvs.resize(faces.corners.len(), Vec2::ZERO);
        }
        faces.textures.extend(texture.map(|[texture]| record.numbers[texture] as i32));
        push_colour(&mut colours, record);
    })?;
    Ok(Polygons { colours: colours.map(Colours::finish).unwrap_or_default(), ..faces })
}

/// An index of -1 starts a new strip. A repeated one turns a corner, and makes no triangle.
fn strips(element: &Element, properties: &mut Properties, body: &mut Body) -> Result<Polygons, Diagnostic> {
    let (indices, mut triangles) = (index_list(element, properties)?, Polygons::default());
    body.read(element, |record| {
        for strip in record.lists[indices].split(|&number| number < 0.0 || number == f64::from(u32::MAX)) {
            for (at, &[a, b, c]) in strip.array_windows().enumerate() {
                if a != b && b != c && a != c {
                    triangles.corners.extend(if at % 2 == 0 { [a, b, c] } else { [b, a, c] }.map(index));
                    triangles.sizes.push(3);
                }
            }
        }
    })?;
    Ok(triangles)
}

fn edges(element: &Element, properties: &mut Properties, body: &mut Body) -> Result<Polygons, Diagnostic> {
    let ends = properties.numbers(&[["vertex1", "vertex2"], ["v0", "v1"]]);
    let list = if ends.is_some() { None } else { Some(index_list(element, properties)?) };
    let (mut colours, mut edges) = (properties.colours(), Polygons::default());
    body.read(element, |record| {
        let before = edges.corners.len();
        edges.corners.extend(ends.iter().flatten().map(|&end| index(record.numbers[end])));
        edges.corners.extend(list.iter().flat_map(|&list| &record.lists[list]).copied().map(index));
        edges.sizes.push((edges.corners.len() - before) as u32);
        push_colour(&mut colours, record);
    })?;
    Ok(Polygons { colours: colours.map(Colours::finish).unwrap_or_default(), ..edges })
}
