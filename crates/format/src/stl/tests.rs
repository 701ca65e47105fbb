//! Tests of text and binary STL, as tidy and untidy exporters write them.

use super::*;

fn read(bytes: &[u8]) -> Result<Geometry, String> {
    let mesh = parse(bytes, &mut Report::for_test("a.stl")).map_err(|error| error.message)?;
    Ok(Geometry::clone(&mesh.nodes[0].primitives[0].geometry))
}

/// Builds a binary file of one triangle, whose header starts like a text file and claims `count` triangles.
fn binary(count: u32, attribute: u16) -> Vec<u8> {
    let facet = [Vec3::ZERO, Vec3::ZERO, Vec3::X, Vec3::Y];
    [&b"solid "[..], &[b' '; 74], &count.to_le_bytes(), bytemuck::cast_slice(&facet), &attribute.to_le_bytes()].concat()
}

const SOLID: &str = "solid vertex\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n";

#[test]
fn text_and_binary_agree_even_when_both_start_with_solid() {
    assert_eq!(read(SOLID.as_bytes()), read(&binary(1, 0)));
    assert_eq!(read(SOLID.repeat(2).as_bytes()).unwrap().normals, [Vec3::Z; 6]);
}

#[test]
fn facets_can_have_a_colour() {
    assert_eq!(read(&binary(1, 0xfc00)).unwrap().colours, [Vec4::new(1.0, 0.0, 0.0, 1.0); 3]);
}

#[test]
fn the_headers_colour_is_that_of_facets_without_their_own() {
    let mut bytes = binary(1, 0x8000);
    bytes[6..16].copy_from_slice(b"COLOR=\xff\0\xff\xff");
    let mesh = parse(&bytes, &mut Report::for_test("a.stl")).unwrap();
    assert!(mesh.materials[0][Parameter::BaseColour].abs_diff_eq(Vec4::new(1.0, 0.0, 1.0, 1.0), 1e-6));
}

#[test]
fn untidy_text_reads_like_clean_text() {
    for untidy in [
        SOLID.replace('\n', "\r"),
        SOLID.replace('\n', " "),
        SOLID.to_uppercase(),
        SOLID.replace("endsolid", "endsolidvertex"),
        SOLID.replace("endsolid", "end solid"),
        SOLID.replace("0\nendloop\nendfacet\n", "0endloopendfacet").replace("vertex 1 0 0", "vertex+1e+00-0-0"),
        SOLID.replace("normal 0 0 0", "normal -1.#IND 1.#INF nan"),
        SOLID.replace("solid vertex\n", ""),
    ] {
        assert_eq!(read(untidy.as_bytes()), read(SOLID.as_bytes()), "{untidy}");
    }
}

#[test]
fn a_wrong_count_yields_to_the_length_with_a_warning() {
    for count in [0, 1, 3, 6, 2 << 24, u32::MAX] {
        let mut report = Report::for_test("a.stl");
        let bytes = binary(count, 0);
        let mesh = parse(&[&bytes[..], &bytes[binary::HEADER_BYTES..]].concat(), &mut report).unwrap();
        assert_eq!(mesh.nodes[0].primitives[0].geometry.triangles().len(), 2);
        assert!(report.diagnostics[0].message.contains(&format!("claims {count} triangles")));
    }
    assert_eq!(read(&[binary(1, 0), vec![0; 100]].concat()), read(&binary(1, 0)));
}

#[test]
fn short_files_and_bad_numbers_are_refused() {
    assert!(read(&binary(1_000_000_000, 0)).unwrap_err().contains("claims 1000000000 triangles"));
    assert!(read(&[binary(2, 0), vec![1; 20]].concat()).unwrap_err().contains("cut short after 1"));
    assert!(read(&SOLID.as_bytes()[..SOLID.len() - 14]).unwrap_err().contains("cut short"));
    assert!(read(SOLID.replace("1 0 0", "1,5 0 0").as_bytes()).unwrap_err().contains("decimal comma"));
    assert!(read(SOLID.replace("1 0 0", "1 0").as_bytes()).unwrap_err().contains("three numbers"));
}
