//! PLY, as text or binary: a mesh, or a point cloud if it has no faces or edges.

use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Property, PropertyAccess, PropertyAccessResult};

use super::diagnostic::{Diagnostic, Place, Reference, Report};
use super::mesh::material::{ImageSource, Map, PbrMaterial};
use super::mesh::normals::{self, Smoothing};
use super::mesh::parameters::Role;
use super::mesh::{Geometry, Mesh, Topology, polygon};
use super::text;

/// The properties that are used, of whichever element.
#[derive(Default)]
struct Record {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    colour: Vec4,
    indices: Vec<u32>,
    corner_uvs: Vec<f32>,
}

const U_NAMES: [&str; 3] = ["s", "u", "texture_u"];
const RED_NAMES: [&str; 3] = ["red", "r", "diffuse_red"];

impl PropertyAccess for Record {
    fn new() -> Self {
        Self { colour: Vec4::ONE, ..Self::default() }
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let number = property.to_f32_lossy().unwrap_or(0.0);
        let channel = match property {
            Property::Float(_) | Property::Double(_) => number,
            Property::UShort(_) => number / 65535.0,
            _ => number / 255.0,
        };
        match name {
            "x" => self.position.x = number,
            "y" => self.position.y = number,
            "z" => self.position.z = number,
            "nx" => self.normal.x = number,
            "ny" => self.normal.y = number,
            "nz" => self.normal.z = number,
            _ if U_NAMES.contains(&name) => self.uv.x = number,
            "t" | "v" | "texture_v" => self.uv.y = number,
            _ if RED_NAMES.contains(&name) => self.colour.x = channel,
            "green" | "g" | "diffuse_green" => self.colour.y = channel,
            "blue" | "b" | "diffuse_blue" => self.colour.z = channel,
            "alpha" | "a" => self.colour.w = channel,
            // A list that is not of whole numbers from 0 becomes an index that is out of range.
            "vertex_indices" | "vertex_index" => self.indices = property.to_u32_list().unwrap_or(vec![u32::MAX]),
            "vertex1" | "vertex2" => self.indices.push(number as u32),
            "texcoord" => self.corner_uvs = if let Property::ListFloat(uvs) = property { uvs } else { Vec::new() },
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let describe = |error: ply_rs_bw::parser::ParseError| {
        let message = format!("cannot read the PLY file: {}", error.to_string().lines().next().unwrap_or(""));
        let located = error.line().map(|line| Place::at_position(&report.file, &text::decode(bytes), line, 1));
        located.unwrap_or_else(|| Place::whole(&report.file)).error(message)
    };
    let parser = Parser::<Record>::new();
    let mut reader = Reader::new(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
    let header = parser.read_header(&mut reader).map_err(describe)?;
    let mut geometry = Geometry::default();
    let (mut faces, mut edges) = (Vec::new(), Vec::new());
    for element in header.elements.values() {
        if element.count.saturating_mul(element.properties.len().max(1)) > reader.get_ref().len() {
            let (count, name) = (element.count, &element.name);
            return Err(report.failure(format!("the header claims {count} of `{name}`, but the file is cut short")));
        }
        let records = parser.read_payload_for_element(&mut reader, element, &header).map_err(describe)?;
        match &element.name[..] {
            "vertex" => geometry = vertices(element, &records),
            "face" => faces = records,
            "edge" => edges = records,
            _ => {}
        }
    }
    let geometry = connect(geometry, &faces, &edges).map_err(|message| report.failure(message))?;
    let mut material = PbrMaterial::plain();
    if let Some(name) = header.comments.iter().find_map(|comment| comment.strip_prefix("TextureFile ")) {
        let file = Reference { name: name.trim().to_owned(), place: Place::whole(&report.file) };
        material.maps.push(Map::new(Role::BaseColour, ImageSource::File(file)));
    }
    Ok(Mesh::single(geometry, material))
}

fn vertices(element: &ElementDef, records: &[Record]) -> Geometry {
    let with = |names: &[&str]| {
        let present = names.iter().any(|name| element.properties.contains_key(*name));
        records.iter().take(if present { records.len() } else { 0 })
    };
    Geometry {
        positions: with(&["x"]).map(|record| record.position).collect(),
        normals: with(&["nx"]).map(|record| record.normal).collect(),
        uvs: [with(&U_NAMES).map(|record| record.uv).collect(), Vec::new()],
        colours: with(&RED_NAMES).map(|record| record.colour).collect(),
        ..Geometry::default()
    }
}

fn connect(mut geometry: Geometry, faces: &[Record], edges: &[Record]) -> Result<Geometry, String> {
    let count = geometry.positions.len();
    if count == 0 {
        return Err("there are no vertices in this file".to_owned());
    }
    let mut corner_uvs = Vec::new();
    for face in faces {
        if let Some(index) = face.indices.iter().find(|&&index| index as usize >= count) {
            return Err(format!("index {} is out of range for {count} vertices", *index as i32));
        }
        polygon::triangulate(
            face.indices.len(),
            |corner| geometry.positions[face.indices[corner] as usize],
            |triangle| {
                geometry.indices.extend(triangle.map(|corner| face.indices[corner]));
                corner_uvs.extend(
                    triangle.iter().filter_map(|at| face.corner_uvs.get(2 * at..2 * at + 2)).map(Vec2::from_slice),
                );
            },
        );
    }
    if faces.is_empty() && edges.is_empty() {
        (geometry.topology, geometry.indices) = (Topology::Points, (0..count as u32).collect());
    } else if faces.is_empty() {
        (geometry.topology, geometry.indices) =
            (Topology::Lines, edges.iter().flat_map(|edge| edge.indices.clone()).collect());
    }
    let mut geometry = geometry.checked()?;
    if !corner_uvs.is_empty() && corner_uvs.len() == geometry.indices.len() {
        geometry.uvs[0] = geometry.split_by(&corner_uvs);
    }
    normals::complete(&mut geometry, |_| Smoothing::GUESS);
    Ok(geometry)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(format: &str, vertices: usize, faces: usize, body: &[u8]) -> Result<Geometry, String> {
        let header = format!(
            "ply\nformat {format} 1.0\nelement vertex {vertices}\nproperty float x\nproperty float y\nproperty float z\n\
             property uchar red\nproperty uchar green\nproperty uchar blue\n\
             element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
        );
        let mesh = parse(&[header.as_bytes(), body].concat(), &mut Report::for_test("a.ply")).map_err(|e| e.message)?;
        Ok(Geometry::clone(&mesh.nodes[0].primitives[0].geometry))
    }

    const CORNERS: &str = "0 0 0 255 0 0\n1 0 0 255 0 0\n0 1 0 255 0 0\n";

    #[test]
    fn text_and_binary_agree() {
        let vertex = |point: Vec3| [point.to_array().map(f32::to_be_bytes).as_flattened(), &[255, 0, 0]].concat();
        let face = [&[3][..], [0, 1, 2].map(i32::to_be_bytes).as_flattened()].concat();
        let binary =
            read("binary_big_endian", 3, 1, &[vertex(Vec3::ZERO), vertex(Vec3::X), vertex(Vec3::Y), face].concat());
        assert_eq!(binary, read("ascii", 3, 1, format!("{CORNERS}3 0 1 2\n").as_bytes()));
        assert_eq!(binary.unwrap().colours[0], Vec4::new(1.0, 0.0, 0.0, 1.0));
    }

    #[test]
    fn without_faces_it_is_a_point_cloud() {
        assert_eq!(read("ascii", 3, 0, CORNERS.as_bytes()).unwrap().topology, Topology::Points);
    }

    #[test]
    fn bad_counts_and_indices_are_named() {
        assert!(read("ascii", 1_000_000_000, 0, CORNERS.as_bytes()).unwrap_err().contains("claims 1000000000"));
        assert!(
            read("ascii", 3, 1, format!("{CORNERS}3 0 1 7\n").as_bytes())
                .unwrap_err()
                .contains("index 7 is out of range")
        );
    }
}
