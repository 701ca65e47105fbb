//! Tests of what OBJ files mean, and that the three readers agree on it.

use glam::{Vec2, Vec3, Vec4};
use proptest::prelude::*;

use super::*;
use crate::mesh::{Geometry, Topology};

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

fn read(source: &str) -> Mesh {
    parse(source, &mut Report::for_test("a.obj")).unwrap()
}

fn read_with_tobj(source: &str) -> Option<Mesh> {
    Some(assemble::mesh(standard::read(source, &Report::for_test("a.obj"))?).unwrap())
}

fn read_in_parallel(source: &str, chunk_bytes: usize) -> Option<Mesh> {
    Some(assemble::mesh(parallel::read(source.as_bytes(), chunk_bytes, &Report::for_test("a.obj"))?).unwrap())
}

fn read_tolerantly(source: &str) -> Mesh {
    assemble::mesh(tolerant::read(source, &mut Report::for_test("a.obj")).unwrap()).unwrap()
}

fn geometries(mesh: &Mesh) -> Vec<&Geometry> {
    mesh.nodes.iter().flat_map(|node| &node.primitives).map(|primitive| &*primitive.geometry).collect()
}

/// Returns the error's line, column and message.
fn located_error(source: &str) -> String {
    let error = parse(source, &mut Report::for_test("a.obj")).unwrap_err();
    format!("{}:{} {}", error.span.line().unwrap_or(0), error.span.column().unwrap_or(0), error.message)
}

#[test]
fn untidy_lines_read_like_clean_ones() {
    let clean = read("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0.5 0\nf 1/1 2/1 3/1\n");
    let untidy = read("\tv 0 0 0 2 # w\r\nv 1 \\\r\n 0 0\nf 1/1 -1/1 3/1#c\nv 0 1 0\nvt .5");
    assert_eq!(untidy, clean);
}

#[test]
fn faces_with_different_attributes_stay_aligned() {
    let mesh = read(&format!("{SQUARE}vt 0.25 0.75\nvn 1 0 0\nf 1 2 3\nf 1/1 3/1 4/1\nf 1//1 2//1 4//1"));
    let geometry = geometries(&mesh)[0];
    let vertex = |corner: usize| geometry.indices[corner] as usize;
    assert_eq!(
        [0, 3, 6].map(|corner| geometry.uvs[0][vertex(corner)]),
        [Vec2::ZERO, Vec2::new(0.25, 0.75), Vec2::ZERO]
    );
    assert_eq!([0, 3, 6].map(|corner| geometry.normals[vertex(corner)]), [Vec3::Z, Vec3::Z, Vec3::X]);
}

#[test]
fn indices_into_a_list_that_the_file_lacks_are_ignored() {
    assert_eq!(read(&format!("{SQUARE}f 1/1/4 2/2/5 3/3/6")), read(&format!("{SQUARE}f 1 2 3")));
}

#[test]
fn lines_points_and_partial_colours_are_kept() {
    let mesh = read("v 0 0 0 1 0 0\nv 1 0 0\nv 1 1 0\nl 1 2 3\np 1 2");
    let found: Vec<_> = geometries(&mesh).iter().map(|geometry| (geometry.topology, geometry.indices.len())).collect();
    assert_eq!(found, [(Topology::Lines, 4), (Topology::Points, 2)]);
    assert_eq!(geometries(&mesh)[1].colours, [Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::ONE]);
    assert_eq!(geometries(&read(SQUARE))[0].topology, Topology::Points);
}

#[test]
fn names_keep_their_spaces() {
    let mesh = read(&format!("mtllib my kit.mtl b.MTL\n{SQUARE}o Left Door\nusemtl Material #25 # red\nf 1 2 3"));
    assert_eq!(mesh.libraries.iter().map(|library| &library.name[..]).collect::<Vec<_>>(), ["my kit.mtl", "b.MTL"]);
    assert_eq!((&mesh.nodes[0].name[..], &mesh.materials[1].name[..]), ("Left Door", "Material #25"));
}

#[test]
fn errors_have_a_line_and_a_cause() {
    assert_eq!(located_error(&format!("{SQUARE}f 1 2 9")), "5:7 vertex 9 is out of range: the file has 4");
    assert_eq!(
        located_error(&format!("{SQUARE}f 1/2 2/1 3/1\nvt 0")),
        "5:3 texture coordinate 2 is out of range: the file has 1"
    );
    assert!(located_error(&format!("{SQUARE}f 1 2 -5")).starts_with("5:7 vertex -5 is out of range"));
    assert!(located_error("v 0 0,5 0").starts_with("1:5 `0,5` is not a number: numbers take a decimal point"));
    assert_eq!(located_error("\nv 0 nan 0"), "2:5 `nan` is not a finite number");
    assert_eq!(located_error("v 1 2"), "1:3 too few numbers after `v`: found 2");
    assert_eq!(located_error("# nothing"), "0:0 there are no vertices in this file");
}

#[test]
fn undefined_normals_and_uvs_are_replaced_however_they_are_spelt() {
    let with = |word: &str| read(&format!("{SQUARE}vt {word} 0\nvn 1 {word} {word}\nf 1/1/1 2/1/1 3/1/1"));
    for word in ["nan", "-nan(ind)", "-1.#IND00", "1.#QNAN0", "1.#INF", "-inf", "-1.#J"] {
        let mesh = with(word);
        assert_eq!((geometries(&mesh)[0].normals[0], geometries(&mesh)[0].uvs[0][0]), (Vec3::Z, Vec2::ZERO), "{word}");
    }
    assert_eq!(located_error("v 0 -1.#IND 0"), "1:5 `-1.#IND` is not a finite number");
}

#[test]
fn polypaint_colours_the_vertices_in_order() {
    let source = format!("{SQUARE}#MRGB 00ff0000ff00ff00\r\n#MRGB ff0000FF\nf 3 1 2 4");
    for mesh in [read(&source), read_in_parallel(&source, 30).unwrap()] {
        let geometry = geometries(&mesh)[0];
        let colours = [0, 1, 2, 5].map(|corner| geometry.colours[geometry.indices[corner] as usize].truncate());
        assert_eq!(colours, [Vec3::Z, Vec3::X, Vec3::Y, Vec3::ONE]);
    }
}

#[test]
fn a_survey_keeps_its_millimetres() {
    // The last vertex is not used, and does not make the mesh count as large.
    let source = "v 700000 4000000 5\nv 700000.001 4000000 5\nv 700000 4000000.003 5\nv 0 0 0\nf 1 2 3";
    for mesh in [read_with_tobj(source).unwrap(), read_in_parallel(source, 30).unwrap(), read_tolerantly(source)] {
        assert_eq!(mesh.nodes[0].pose.translation, Vec3::new(7e5, 4e6, 5.0));
        assert!(geometries(&mesh)[0].bounds.size().abs_diff_eq(Vec3::new(0.001, 0.003, 0.0), 1e-7));
    }
}

#[test]
fn the_two_sides_of_a_smooth_sheet_keep_their_normals() {
    let mesh = read("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0.3\ns 1\nf 1 2 3\nf 2 4 3\nf 3 2 1\nf 3 4 2");
    let geometry = geometries(&mesh)[0];
    let heights = geometry.indices.iter().map(|&index| geometry.normals[index as usize].z);
    assert!(heights.enumerate().all(|(corner, z)| if corner < 6 { z > 0.9 } else { z < -0.9 }));
}

#[test]
fn skipped_statements_are_named_once() {
    let mut report = Report::for_test("a.obj");
    let mesh =
        parse(&format!("{SQUARE}lod 1\ncstype bezier\nsurf 0 1\nlod 2\nsurf 0 1\nf 1 2 3"), &mut report).unwrap();
    assert_eq!(mesh.skipped.iter().collect::<Vec<_>>(), ["statement `lod`", "statement `cstype`", "statement `surf`"]);
    let lines: Vec<_> = report.diagnostics.iter().map(|warning| warning.span.line()).collect();
    assert_eq!(lines, [Some(5), Some(7)]);
}

#[test]
fn tobj_reads_what_a_modelling_program_exports() {
    let source = format!(
        "# Blender 4.2\r\nmtllib a.mtl\r\no Plane\r\n{SQUARE}vn -0.0 0.0 1.0\r\nvt 0.5 1e-1 0\r\ns 0\r\nusemtl Wood\r\n\
         f 1/1/1 2/1/1 3/1/1 4/1/1\r\ng second\r\nf 1//1 2//1 3//1\r\n"
    );
    assert_eq!(read_with_tobj(&source), Some(read_tolerantly(&source)));
}

#[test]
fn tobj_is_not_given_what_it_would_misread() {
    for lines in [
        "v 2 2 2 2\nf 1 2 5",
        "v 2 2 2 1 0 0\nf 1 2 5",
        "v 1e39 0 0\nf 1 2 3",
        "vt 0 0 1.2.3\nf 1 2 3",
        "vt 0 0\nf 1/-2 2/1 3/1",
        "vt 0 0\nf 1/0 2/1 3/1",
        "vn nan 0 0\nf 1//1 2//1 3//1",
        "vn 0 0 1\nf 1//9000000000000000000 2//1 3//1",
        "f 1/1 2/1 3/1",
        "f 1//1 2 3",
        "f 1 2 3\nl 1 2 3",
        "f 1 2 3\np 1",
        "f 1 2",
    ] {
        assert_eq!(read_with_tobj(&format!("{SQUARE}{lines}")), None, "{lines}");
    }
}

#[test]
fn every_reader_takes_faces_that_come_before_their_vertices() {
    let source = format!("usemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\n{SQUARE}");
    let expected = read_tolerantly(&source);
    assert_eq!(describe_corners(&read_in_parallel(&source, 4).unwrap()), describe_corners(&expected));
    assert_eq!(read_with_tobj(&source), Some(expected));
    assert!(read_in_parallel(&source.replace("3 4", "3 99999999"), 4).is_none());
}

/// Describes what is drawn, whichever corners happen to share a vertex.
fn describe_corners(mesh: &Mesh) -> String {
    let mut text = format!("{:?}\n{:?}\n", mesh.materials, mesh.libraries);
    for node in &mesh.nodes {
        text += &format!("node {:?}\n", node.name);
        for primitive in &node.primitives {
            text += &format!("material {}\n", primitive.material);
            let Geometry { indices, positions, normals, uvs, colours, .. } = &*primitive.geometry;
            for vertex in indices.iter().map(|&index| index as usize) {
                let uv = uvs[0].get(vertex);
                let colour = colours.get(vertex);
                text += &format!("{:?} {:?} {uv:?} {colour:?}\n", positions[vertex], normals[vertex]);
            }
        }
    }
    text
}

/// The number of entries in each list of a random file.
const LIST_LENGTH: usize = 6;

/// Generates a polygon whose corners all have the same one of the four forms.
fn face() -> impl Strategy<Value = String> {
    let form = prop::sample::select(&["v", "v/t", "v//n", "v/t/n"][..]);
    let corner = [1..=LIST_LENGTH, 1..=LIST_LENGTH, 1..=LIST_LENGTH];
    (form, prop::collection::vec(corner, 3..7)).prop_map(|(form, corners)| {
        let mut line = "f".to_owned();
        for indices in corners {
            let [position, uv, normal] = indices.map(|index| index.to_string());
            line.push(' ');
            line += &form.replace('v', &position).replace('t', &uv).replace('n', &normal);
        }
        line
    })
}

/// Generates a file of ordinary polygons. `colour` follows the position of every vertex.
fn ordinary_file(colour: &'static str) -> impl Strategy<Value = String> {
    const OTHER_LINES: [&str; 10] =
        ["o a", "o b c", "g d", "s 1", "s off", "usemtl x", "usemtl y", "mtllib m.mtl", "# f", ""];

    let number = prop_oneof![(-9i8..9).prop_map(|n| n.to_string()), (-9f32..9.0).prop_map(|n| format!("{n:e}"))];
    let other_line = prop::sample::select(&OTHER_LINES[..]).prop_map(String::from);
    let body = prop::collection::vec(prop_oneof![3 => face(), 1 => other_line], 0..20);
    let line_end = prop::sample::select(&["\n", "\r\n"][..]);
    (prop::collection::vec(number, LIST_LENGTH * 8), body, line_end).prop_map(move |(numbers, body, line_end)| {
        let mut lines = Vec::new();
        for [x, y, z, u, v, normal @ ..] in numbers.as_chunks::<8>().0 {
            lines.push(format!("v {x} {y} {z}{colour}"));
            lines.push(format!("vt\t{u}  {v}"));
            lines.push(format!("vn {} ", normal.join(" ")));
        }
        lines.extend(body);
        lines.push("f 1 2 3".to_owned());
        lines.join(line_end)
    })
}

fn file_with_or_without_colours() -> impl Strategy<Value = String> {
    prop_oneof![ordinary_file(""), ordinary_file(" 0.5 1 0")]
}

/// Inserts a few characters somewhere in a file.
fn damaged(file: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (file, any::<prop::sample::Index>(), "[-0-9/ #\\\\e.,\nfv]{1,3}").prop_map(|(mut source, offset, damage)| {
        source.insert_str(offset.index(source.len()), &damage);
        source
    })
}

proptest! {
    #![proptest_config(hotset_testing::seeded(300))]

    #[test]
    fn tobj_reads_ordinary_files_and_agrees_with_the_tolerant_reader(source in ordinary_file("")) {
        prop_assert_eq!(read_with_tobj(&source), Some(read_tolerantly(&source)));
    }

    #[test]
    fn tobj_accepts_nothing_that_reads_otherwise(source in damaged(ordinary_file(""))) {
        if let Some(mesh) = read_with_tobj(&source) {
            prop_assert_eq!(mesh, read_tolerantly(&source));
        }
    }

    #[test]
    fn the_parallel_reader_agrees_with_the_others(source in file_with_or_without_colours(), chunk_bytes in 1..400usize) {
        let mesh = read_in_parallel(&source, chunk_bytes).expect("the file is ordinary");
        prop_assert_eq!(describe_corners(&mesh), describe_corners(&read(&source)));
    }

    #[test]
    fn the_parallel_reader_accepts_nothing_that_reads_otherwise(source in damaged(file_with_or_without_colours())) {
        if let Some(mesh) = read_in_parallel(&source, 100) {
            prop_assert_eq!(describe_corners(&mesh), describe_corners(&read_tolerantly(&source)));
        }
    }
}
