use glam::{Vec2, Vec3, Vec4};
use proptest::prelude::*;

use super::*;
use crate::mesh::{Geometry, Topology};

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

fn read(source: &str) -> Mesh {
    parse(source, &mut Report::for_test("a.obj")).unwrap()
}

fn geometries(mesh: &Mesh) -> Vec<&Geometry> {
    mesh.nodes.iter().flat_map(|node| &node.primitives).map(|primitive| &*primitive.geometry).collect()
}

fn complaint(source: &str) -> String {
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
    let corner = |at: usize| geometry.indices[at] as usize;
    assert_eq!([0, 3, 6].map(|at| geometry.uvs[0][corner(at)]), [Vec2::ZERO, Vec2::new(0.25, 0.75), Vec2::ZERO]);
    assert_eq!([0, 3, 6].map(|at| geometry.normals[corner(at)]), [Vec3::Z, Vec3::Z, Vec3::X]);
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
    assert_eq!(complaint(&format!("{SQUARE}f 1 2 9")), "5:7 vertex 9 is out of range: the file has 4");
    assert_eq!(
        complaint(&format!("{SQUARE}f 1/2 2/1 3/1\nvt 0")),
        "5:3 texture coordinate 2 is out of range: the file has 1"
    );
    assert!(complaint(&format!("{SQUARE}f 1 2 -5")).starts_with("5:7 vertex -5 is out of range"));
    assert!(complaint("v 0 0,5 0").starts_with("1:5 `0,5` is not a number: numbers take a decimal point"));
    assert_eq!(complaint("\nv 0 nan 0"), "2:5 `nan` is not a finite number");
    assert_eq!(complaint("v 1 2"), "1:3 too few numbers after `v`: found 2");
    assert_eq!(complaint("# nothing"), "0:0 there are no vertices in this file");
}

#[test]
fn undefined_normals_and_uvs_are_replaced_however_they_are_spelt() {
    let with = |word: &str| read(&format!("{SQUARE}vt {word} 0\nvn 1 {word} {word}\nf 1/1/1 2/1/1 3/1/1"));
    for word in ["nan", "-nan(ind)", "-1.#IND00", "1.#QNAN0", "1.#INF", "-inf", "-1.#J"] {
        let mesh = with(word);
        assert_eq!((geometries(&mesh)[0].normals[0], geometries(&mesh)[0].uvs[0][0]), (Vec3::Z, Vec2::ZERO), "{word}");
    }
    assert_eq!(complaint("v 0 -1.#IND 0"), "1:5 `-1.#IND` is not a finite number");
}

fn read_both_ways(source: &str) -> [Mesh; 2] {
    [read(source), assemble::mesh(fast::read(source.as_bytes(), 30, &Report::for_test("a.obj")).unwrap()).unwrap()]
}

#[test]
fn polypaint_colours_the_vertices_in_order() {
    for mesh in read_both_ways(&format!("{SQUARE}#MRGB 00ff0000ff00ff00\r\n#MRGB ff0000FF\nf 3 1 2 4")) {
        let geometry = geometries(&mesh)[0];
        let colours = [0, 1, 2, 5].map(|corner| geometry.colours[geometry.indices[corner] as usize].truncate());
        assert_eq!(colours, [Vec3::Z, Vec3::X, Vec3::Y, Vec3::ONE]);
    }
}

#[test]
fn a_survey_keeps_its_millimetres() {
    for mesh in read_both_ways("v 700000 4000000 5\nv 700000.001 4000000 5\nv 700000 4000000.003 5\nf 1 2 3") {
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
    assert_eq!(Vec::from_iter(mesh.skipped.iter()), ["statement `lod`", "statement `cstype`", "statement `surf`"]);
    assert_eq!(Vec::from_iter(report.diagnostics.iter().map(|said| said.span.line())), [Some(5), Some(7)]);
}

/// What is drawn, whichever corners happen to share a vertex.
fn unshared(mesh: &Mesh) -> String {
    let corners = |geometry: &Geometry| {
        let corner = |&index: &u32| {
            let at = index as usize;
            (
                geometry.positions[at],
                geometry.normals[at],
                geometry.uvs[0].get(at).copied(),
                geometry.colours.get(at).copied(),
            )
        };
        geometry.indices.iter().map(corner).collect::<Vec<_>>()
    };
    let node = |node: &crate::mesh::Node| {
        (node.name.clone(), node.primitives.iter().map(|p| (p.material, corners(&p.geometry))).collect::<Vec<_>>())
    };
    format!("{:?} {:?} {:?}", mesh.nodes.iter().map(node).collect::<Vec<_>>(), mesh.materials, mesh.libraries)
}

fn plain_file() -> impl Strategy<Value = String> {
    let number = prop_oneof![(-9i8..9).prop_map(|n| n.to_string()), (-9f32..9.0).prop_map(|n| format!("{n:e}"))];
    let corner = |form: usize, [v, t, n]: [usize; 3]| {
        [format!("{v}"), format!("{v}/{t}"), format!("{v}//{n}"), format!("{v}/{t}/{n}")][form].clone()
    };
    let face = (0..4usize, prop::collection::vec([1..=6usize, 1..=6, 1..=6], 3..7)).prop_map(move |(form, all)| {
        format!("f {}", all.into_iter().map(|c| corner(form, c)).collect::<Vec<_>>().join(" "))
    });
    let statement = prop::sample::select(vec![
        "o a",
        "o b c",
        "g d",
        "s 1",
        "s off",
        "usemtl x",
        "usemtl y",
        "mtllib m.mtl",
        "# f",
        "",
    ]);
    let body = prop::collection::vec(prop_oneof![3 => face, 1 => statement.prop_map(String::from)], 0..20);
    (prop::collection::vec(number, 6 * 8), body, any::<[bool; 2]>()).prop_map(|(numbers, body, [crlf, coloured])| {
        let colour = if coloured { " 0.5 1 0" } else { "" };
        let lists = numbers
            .chunks(8)
            .map(|n| format!("v {}{colour}\nvt\t{}\nvn {} ", n[..3].join(" "), n[3..5].join("  "), n[5..].join(" ")));
        let text = lists.chain(body).chain(["f 1 2 3".to_owned()]).collect::<Vec<_>>().join("\n");
        if crlf { text.replace('\n', "\r\n") } else { text }
    })
}

#[test]
fn the_fast_reader_takes_faces_that_come_before_their_vertices() {
    let source = format!("usemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\n{SQUARE}");
    let fast = |source: &str| fast::read(source.as_bytes(), 4, &Report::for_test("a.obj"));
    assert_eq!(unshared(&assemble::mesh(fast(&source).unwrap()).unwrap()), unshared(&read(&source)));
    assert!(fast(&source.replace("3 4", "3 99999999")).is_none());
}

proptest! {
    #![proptest_config(hotset_testing::seeded(300))]

    #[test]
    fn the_fast_reader_agrees_with_tobj(source in plain_file(), chunk_bytes in 1..400usize) {
        let fast = fast::read(source.as_bytes(), chunk_bytes, &Report::for_test("a.obj")).expect("the file is plain");
        prop_assert_eq!(unshared(&assemble::mesh(fast).unwrap()), unshared(&read(&source)));
    }

    #[test]
    fn the_fast_reader_accepts_nothing_that_reads_otherwise(source in plain_file(), at in any::<prop::sample::Index>(), damage in "[-0-9/ #\\\\e.,\nfv]{1,3}") {
        let mut source = source;
        source.insert_str(at.index(source.len()), &damage);
        if let Some(fast) = fast::read(source.as_bytes(), 100, &Report::for_test("a.obj")) {
            prop_assert_eq!(unshared(&assemble::mesh(fast).unwrap()), unshared(&read(&source)));
        }
    }
}
