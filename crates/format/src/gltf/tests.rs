//! Tests of the glTF reader, on variations of one small file.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use gltf::json::accessor::{BYTE, FLOAT, UNSIGNED_BYTE};
use gltf::json::mesh::{LINE_LOOP, LINE_STRIP, TRIANGLE_FAN, TRIANGLE_STRIP};
use serde_json::{Value, json};

use super::{assemble, glb_pieces, parse};
use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::material::ImageSource;
use crate::mesh::parameters::{Parameter, Role};
use crate::mesh::{Geometry, Mesh};

const CORNERS: [Vec3; 4] = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::new(1.0, 1.0, 0.0)];

#[derive(Debug)]
struct Loaded {
    mesh: Mesh,
    warnings: Vec<Diagnostic>,
}

impl Loaded {
    fn geometry(&self) -> &Geometry {
        &self.mesh.nodes[0].primitives[0].geometry
    }
}

/// Reads a file that draws four vertices as a strip. The members of `changes` replace those at its top level.
fn read(changes: Value, buffer: &[u8]) -> Result<Loaded, String> {
    let mut file = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a%20b.bin", "byteLength": buffer.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "accessors": [{"bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": 4}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": TRIANGLE_STRIP}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}, {}],
    });
    file.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let mut report = Report::for_test("a.gltf");
    let document = parse(file.to_string().as_bytes(), &mut report).map_err(|error| error.message)?;
    assert_eq!(document.files[0].name, "a b.bin");
    let assembled = assemble(&document, &[Arc::new(buffer.to_vec())], &mut report).map_err(|error| error.message)?;
    Ok(Loaded { mesh: Arc::unwrap_or_clone(assembled.mesh), warnings: report.diagnostics })
}

/// Reads that file with the corners of a square in its buffer.
fn read_square(changes: Value) -> Result<Loaded, String> {
    read(changes, bytemuck::cast_slice(&CORNERS))
}

#[test]
fn a_strip_keeps_one_winding() {
    let loaded = read_square(json!({})).unwrap();
    assert_eq!(loaded.geometry().triangles().len(), 2);
    assert_eq!(loaded.geometry().normals, [Vec3::Z; 4]);
}

#[test]
fn fans_and_strips_and_loops_of_lines_become_lists() {
    for (mode, expected) in [
        (TRIANGLE_FAN, &[1, 2, 0, 2, 3, 0][..]),
        (LINE_STRIP, &[0, 1, 1, 2, 2, 3]),
        (LINE_LOOP, &[0, 1, 1, 2, 2, 3, 3, 0]),
    ] {
        let changes = json!({"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}]});
        let positions: Vec<Vec3> = read_square(changes).unwrap().geometry().used_positions().collect();
        let expected: Vec<Vec3> = expected.iter().map(|&corner| CORNERS[corner]).collect();
        assert_eq!(positions, expected, "mode {mode}");
    }
}

#[test]
fn quantised_interleaved_and_sparse_data_are_read() {
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": 1, "componentType": UNSIGNED_BYTE},
        "values": {"bufferView": 1, "byteOffset": 1},
    });
    let changes = json!({
        "bufferViews": [{"buffer": 0, "byteLength": 12, "byteStride": 4}, {"buffer": 0, "byteOffset": 12, "byteLength": 4}],
        "accessors": [{"bufferView": 0, "componentType": BYTE, "normalized": true, "type": "VEC3", "count": 3, "sparse": sparse}],
    });
    // Three vertices each have a byte of padding. The last row is the sparse index 2, and its new value.
    let buffer = [[127, 0, 0, 9], [0, 128, 0, 9], [0, 0, 0, 9], [2, 0, 0, 127]];
    let loaded = read(changes, buffer.as_flattened()).unwrap();
    assert_eq!(loaded.geometry().positions, [Vec3::X, Vec3::NEG_Y, Vec3::Z]);
}

#[test]
fn meshopt_views_are_decoded() {
    let compressed = meshopt::encode_vertex_buffer(&CORNERS).unwrap();
    let members =
        json!({"buffer": 0, "byteLength": compressed.len(), "byteStride": 12, "count": 4, "mode": "ATTRIBUTES"});
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let changes = json!({"bufferViews": [{"buffer": 0, "byteLength": 48, "extensions": {extension: members}}]});
        assert_eq!(read(changes, &compressed).unwrap().geometry().positions, CORNERS, "{extension}");
    }
}

#[test]
fn a_texture_transform_works_from_the_top_left() {
    let transform = json!({"KHR_texture_transform": {"offset": [0.5, 0.25], "scale": [2, 2]}});
    let changes = json!({
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": transform}}}],
        "textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}],
        "images": [{"uri": "a.webp"}],
    });
    let mesh = read_square(changes).unwrap().mesh;
    let map = mesh.materials[0].map(Role::BaseColour).unwrap();
    assert!(matches!(&map.image, ImageSource::File(file) if file.name == "a.webp"));
    assert_eq!(map.transform.matrix().transform_point2(Vec2::new(0.0, 1.0)), Vec2::new(0.5, 0.75));
}

#[test]
fn a_specular_glossiness_material_replaces_its_fallback() {
    let changes = json!({
        "materials": [{
            "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 1},
            "extensions": {"KHR_materials_pbrSpecularGlossiness": {
                "diffuseFactor": [1, 0, 0, 0.5],
                "specularFactor": [0, 0.25, 0],
                "specularGlossinessTexture": {"index": 0},
            }},
        }],
        "textures": [{"source": 0}],
        "images": [{"uri": "a.png"}],
    });
    let material = &read_square(changes).unwrap().mesh.materials[0];
    assert_eq!(material[Parameter::BaseColour], Vec4::new(1.0, 0.0, 0.0, 0.5));
    assert_eq!(material[Parameter::SpecularColour].truncate(), Vec3::new(0.0, 0.25, 0.0));
    assert_eq!(material[Parameter::Glossiness].x, 1.0);
    assert_eq!(material[Parameter::Metallic].x, 0.0);
    assert_eq!(material[Parameter::Ior].x, 0.0);
    let roles: Vec<Role> = material.maps.iter().map(|map| map.role).collect();
    assert_eq!(roles, [Role::SpecularColour, Role::Glossiness]);
}

#[test]
fn an_unknown_extension_is_an_error_if_it_is_required_and_else_a_warning() {
    assert!(read_square(json!({"extensionsRequired": ["KHR_new"]})).unwrap_err().contains("KHR_new"));
    let warnings = read_square(json!({"extensionsUsed": ["KHR_new", "KHR_materials_unlit"]})).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if !only.is_error() && only.message.contains("KHR_new")));
}

#[test]
fn what_is_not_read_is_listed() {
    let changes = json!({
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "_HEAT": 0}, "targets": [{"COLOR_0": 0}]}]}],
        "nodes": [{"mesh": 0, "extensions": {"EXT_new": {}}}, {"extensions": {"EXT_new": {}}}],
    });
    let Loaded { mesh, warnings } = read_square(changes).unwrap();
    let skipped: Vec<&str> = mesh.skipped.iter().collect();
    assert_eq!(skipped, ["attribute `_HEAT`", "morph target attribute `COLOR_0`", "extension `EXT_new`", "scene `1`"]);
    assert_eq!(warnings.len(), 2);
}

#[test]
fn whole_floats_are_integers_and_nulls_are_left_out() {
    let float_as_float = f64::from(FLOAT);
    let changes = json!({
        "accessors": [{"bufferView": 0.0, "componentType": float_as_float, "type": "VEC3", "count": 4e0, "min": [null, 0, 0]}],
        "nodes": [{"mesh": 0.0, "name": null, "matrix": vec![Value::Null; 16], "scale": [1, null, 1]}],
    });
    let Loaded { mesh, warnings } = read_square(changes).unwrap();
    assert_eq!(mesh, read_square(json!({})).unwrap().mesh);
    assert_eq!(warnings[0].message, "/nodes/0/matrix has null in place of numbers, and is ignored");
    assert!(read_square(json!({"nodes": [{"mesh": 0.5}]})).is_err());
}

#[test]
fn the_error_for_a_bad_file_names_its_cause() {
    let huge = json!([{"bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": 1_000_000_000}]);
    for (changes, cause) in [
        (json!({"accessors": huge}), "claims 1000000000 elements"),
        (json!({"accessors": []}), "accessor 0 is out of range"),
        (json!({"nodes": [{"children": [1]}, {"children": [0]}]}), "cycle"),
        (json!({"nodes": [{"mesh": 3}]}), "mesh 3 is out of range"),
        (json!({"bufferViews": [{"buffer": 0, "byteLength": 99}]}), "cut short"),
        (json!({"asset": {"version": "1.0"}}), "only glTF 2"),
    ] {
        let error = read_square(changes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert!(read(json!({}), bytemuck::cast_slice(&[Vec3::NAN; 4])).unwrap_err().contains("NaN"));
    let short = parse(b"glTF\x02\0\0\0\xff\0\0\0", &mut Report::for_test("a.glb")).err().unwrap();
    assert_eq!(short.message, "the file is cut short: it has 12 of 255 bytes");
}

#[test]
fn a_glb_that_is_put_together_comes_apart_into_its_padded_chunks() {
    let glb = glb_pieces("{}", vec![1, 2, 3, 4, 5]).unwrap().concat();
    let chunks = super::container::split_glb(&glb).unwrap();
    assert_eq!(chunks.json, b"{}  ");
    assert_eq!(chunks.binary, Some(&[1, 2, 3, 4, 5, 0, 0, 0][..]));
    assert_eq!(glb[8..12], (glb.len() as u32).to_le_bytes());
}
