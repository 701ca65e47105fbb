//! Tests of PLY meshes and point clouds. Splats are tested with the other splat formats.

use glam::{Vec2, Vec3, Vec4};

use super::*;
use crate::mesh::material::{Alpha, ImageSource};
use crate::mesh::{Geometry, Topology};

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const FACES: &str = "property list uchar int vertex_indices\n";
const SQUARE: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n";
const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);

fn rgb(number_type: &str) -> String {
    ["red", "green", "blue"].map(|channel| format!("property {number_type} {channel}\n")).concat()
}

#[derive(Debug, PartialEq)]
struct Parsed {
    mesh: Mesh,
    warnings: Vec<String>,
}

/// An error comes back as its line number and its message.
fn read_bytes(bytes: &[u8]) -> Result<Parsed, String> {
    let mut report = Report::for_test("scan.ply");
    let mesh =
        parse(bytes, &mut report).map_err(|error| format!("{}: {}", error.span.line().unwrap_or(0), error.message))?;
    Ok(Parsed { mesh, warnings: report.diagnostics.into_iter().map(|warning| warning.message).collect() })
}

fn text(elements: &str, body: &str) -> String {
    format!("ply\nformat ascii 1.0\n{elements}end_header\n{body}")
}

fn read(elements: &str, body: &str) -> Result<Parsed, String> {
    read_bytes(text(elements, body).as_bytes())
}

fn geometry(elements: &str, body: &str) -> Geometry {
    Geometry::clone(&read(elements, body).unwrap().mesh.nodes[0].primitives[0].geometry)
}

/// Returns the header lines for four vertices, and for faces that have these further properties.
fn square(faces: usize, properties: &str) -> String {
    format!("element vertex 4\n{XYZ}element face {faces}\n{FACES}{properties}")
}

#[test]
fn text_and_both_byte_orders_agree() {
    let elements = format!("element vertex 3\n{XYZ}{}element face 1\n{FACES}", rgb("uchar"));
    let expected = read(&elements, "0 0 0 255 0 0\n1 0 0 255 0 0\n0 1 0 255 0 0\n3 0 1 2\n").unwrap();
    assert_eq!(expected.mesh.nodes[0].primitives[0].geometry.colours, [RED; 3]);
    for (order, word) in [("big", u32::to_be_bytes as fn(u32) -> [u8; 4]), ("little", u32::to_le_bytes)] {
        let vertex = |point: Vec3| [point.to_array().map(f32::to_bits).map(word).as_flattened(), &[255, 0, 0]].concat();
        let header = format!("ply\r\nformat binary_{order}_endian 1.0\r\n{elements}end_header\r\n").into_bytes();
        let face = [&[3][..], [0, 1, 2].map(word).as_flattened()].concat();
        let bytes = [header, vertex(Vec3::ZERO), vertex(Vec3::X), vertex(Vec3::Y), face].concat();
        assert_eq!(read_bytes(&bytes).unwrap(), expected);
        assert!(read_bytes(&bytes[..bytes.len() - 1]).unwrap_err().contains("cut short"));
    }
}

#[test]
fn untidy_text_reads_like_clean_text() {
    let clean = text(&square(1, ""), &format!("{SQUARE}4 0 1 2 3\n"));
    let in_code_page = [b"ply\ncomment \xa9 M\xfcller\n", &clean.as_bytes()[4..]].concat();
    let in_utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let respaced = ["\n\n", "\r", " \r\n\t"].map(|end| clean.replace('\n', end).into_bytes());
    for bytes in respaced.into_iter().chain([in_code_page, in_utf16, clean.trim_end().into()]) {
        assert_eq!(read_bytes(&bytes), read_bytes(clean.as_bytes()), "{}", bytes.escape_ascii());
    }
    let Parsed { mesh, warnings } =
        read_bytes(clean.replace("1.0\n", "1.0\nMade with a scanner\n").as_bytes()).unwrap();
    assert_eq!((mesh, warnings.len()), (read_bytes(clean.as_bytes()).unwrap().mesh, 1));
}

#[test]
fn the_range_of_colours_is_told_from_their_values() {
    for (number_type, written) in [
        ("float", "1 0.2 0 1"),
        ("float", "255 51 0 255"),
        ("double", "255 51 0 1"),
        ("ushort", "65535 13107 0 65535"),
        ("ushort", "255 51 0 255"),
        ("uchar", "1.0 0.2 0.0 1.0"),
        ("uchar", "255 51 0 0"),
        ("char", "-1 51 0 -1"),
    ] {
        let elements = format!("element vertex 1\n{XYZ}{}property {number_type} alpha\n", rgb(number_type));
        assert_eq!(
            geometry(&elements, &format!("0 0 0 {written}")).colours,
            [Vec4::new(1.0, 0.2, 0.0, 1.0)],
            "{written}"
        );
    }
    let faint = read(&format!("element vertex 1\n{XYZ}{}property uchar alpha\n", rgb("uchar")), "0 0 0 9 9 9 51");
    assert_eq!(faint.unwrap().mesh.materials[0].alpha, Alpha::Blend);
}

#[test]
fn faces_that_share_vertices_keep_their_own_colours() {
    let read = geometry(&square(2, &rgb("uchar")), &format!("{SQUARE}3 0 1 2 255 0 0\n3 0 2 3 255 255 255\n"));
    let colours: Vec<Vec4> = read.indices.iter().map(|&index| read.colours[index as usize]).collect();
    assert_eq!(colours, [RED, RED, RED, Vec4::ONE, Vec4::ONE, Vec4::ONE]);
}

#[test]
fn strips_keep_one_winding_across_restarts_and_lines() {
    let elements = format!("element vertex 4\n{XYZ}element tristrips 1\nproperty list int int vertex_indices\n");
    let read = geometry(&elements, &format!("{SQUARE}10\n0 1 3 2 -1\n1 1 0 2 -1\n"));
    assert_eq!(read.indices, [0, 1, 3, 3, 1, 2, 0, 1, 2]);
    assert_eq!(read.normals, [Vec3::Z; 4]);
}

#[test]
fn each_face_takes_the_texture_of_its_number() {
    let faces = square(3, "property list uchar float texcoord\nproperty int texnumber\n");
    let elements = format!("comment TextureFile <this> 0.png\ncomment texturefile b.png\n{faces}");
    let body = format!("{SQUARE}3 0 1 2 6 0.5 1 0 0 0 0 1\n3 0 2 3 6 0 0 0 0 0 0 0\n3 0 1 3 0 -1\n");
    let Parsed { mesh, warnings } = read(&elements, &body).unwrap();
    let texture = |material: usize| match mesh.materials[material].maps.first().map(|map| &map.image) {
        Some(ImageSource::File(file)) => &file.name[..],
        _ => "",
    };
    let found = mesh.nodes[0].primitives.iter().map(|part| (texture(part.material), part.geometry.uvs[0][0]));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [("scan 0.png", Vec2::ZERO), ("b.png", Vec2::new(0.5, 1.0)), ("", Vec2::ZERO)]
    );
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn missing_points_and_zero_normals_are_left_out() {
    let elements = format!("element vertex 4\n{XYZ}property float nx\nproperty float ny\nproperty float nz\n");
    let cloud = geometry(&elements, "nan nan nan 0 0 0\n1 2 3 0 0 0\n-1.#IND 0 0 0 0 0\n2 2 3 0 0 0\n");
    assert_eq!((cloud.topology, cloud.positions.len(), cloud.normals.len()), (Topology::Points, 2, 0));
    assert_eq!(cloud.bounds.min, Vec3::new(1.0, 2.0, 3.0));
    assert_eq!(geometry(&elements, "0 0 0 0 0 0\n1 0 0 0 1 0\n2 0 0 0 1 0\n3 0 0 0 1 0\n").normals, [Vec3::Y; 4]);
    let Parsed { mesh, warnings } = read(&square(2, ""), "0 0 0\n1 0 0\n1 1 0\nnan 1 0\n3 0 1 2\n3 0 2 3\n").unwrap();
    assert_eq!((mesh.nodes[0].primitives[0].geometry.triangles().len(), warnings.len()), (1, 1));
}

#[test]
fn incomplete_splats_are_coloured_points_with_a_warning() {
    let elements =
        format!("element vertex 1\n{XYZ}property float f_dc_0\nproperty float f_dc_1\nproperty float f_dc_2\n");
    assert_eq!(geometry(&elements, "0 0 0 9 0 -9").colours, [Vec4::new(1.0, 0.5, 0.0, 1.0)]);
    assert!(read(&elements, "0 0 0 9 0 -9").unwrap().warnings[0].contains("splats"));
}

#[test]
fn edges_are_lines_also_beside_faces() {
    let elements = format!("{}element edge 1\nproperty int vertex1\nproperty int vertex2\n", square(1, ""));
    let mesh = read(&elements, &format!("{SQUARE}3 0 1 2\n0 3\n")).unwrap().mesh;
    let found = mesh.nodes[0].primitives.iter().map(|part| (part.geometry.topology, part.geometry.indices.len()));
    assert_eq!(found.collect::<Vec<_>>(), [(Topology::Lines, 2), (Topology::Triangles, 3)]);
}

#[test]
fn a_survey_keeps_its_millimetres() {
    let mesh =
        read(&format!("element vertex 2\n{XYZ}"), "500000 6000000 20\n500000.001 6000000.002 20\n").unwrap().mesh;
    assert_eq!(mesh.nodes[0].pose.translation, Vec3::new(5e5, 6e6, 20.0));
    assert!(mesh.nodes[0].primitives[0].geometry.positions[1].abs_diff_eq(Vec3::new(0.001, 0.002, 0.0), 1e-7));
    let large = geometry(&format!("element vertex 2\n{XYZ}"), "500000 0 0\n0 0 0\n");
    assert_eq!(large.positions, [Vec3::X * 5e5, Vec3::ZERO]);
}

#[test]
fn what_is_not_read_is_named_once() {
    let elements =
        format!("element vertex 2\n{XYZ}property float heat\nproperty int id\nelement camera 1\nproperty float f\n");
    let Parsed { mesh, warnings } = read(&elements, "0 0 0 1 1 7\n1 0 0 1 2 7\n35\n36\n").unwrap();
    assert_eq!(
        mesh.skipped.iter().collect::<Vec<_>>(),
        ["vertex property `heat`", "vertex property `id`", "element `camera`"]
    );
    let causes = ["`heat`, `id` are not", "`camera` is not", "no property for this", "2 bytes follow"];
    assert!(
        warnings.len() == 4 && warnings.iter().zip(causes).all(|(warning, cause)| warning.contains(cause)),
        "{warnings:?}"
    );
}

#[test]
fn errors_have_a_line_and_a_cause() {
    for (elements, body, cause) in [
        (format!("element vertex 1000000000\n{XYZ}"), SQUARE.to_owned(), "3: the header claims 1000000000"),
        (square(1, ""), format!("{SQUARE}3 0 1 7\n"), "0: index 7 is out of range"),
        (square(1, ""), format!("{SQUARE}200 0 1 2\n"), "7: the header claims 1 of `face`"),
        (square(0, ""), "0 0 0\n0 0,5 0\n".to_owned(), "11: `0,5` is not a number: numbers take a decimal point"),
        (square(0, ""), "0 0 0\n0 0\n0 0 0\n".to_owned(), "11: this line has too few numbers"),
        ("element vertex 1\nproperty real x\n".to_owned(), String::new(), "4: `real` is not a type"),
        (format!("element vertex 1\n{XYZ}"), "nan 0 0".to_owned(), "0: there is nothing to draw"),
    ] {
        let error = read(&elements, &body).unwrap_err();
        assert!(error.starts_with(cause), "{error}");
    }
}
