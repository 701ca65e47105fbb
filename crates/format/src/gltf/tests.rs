use glam::{Vec2, Vec3};
use serde_json::json;

use super::*;
use crate::mesh::material::ImageSource;
use crate::mesh::parameters::Role;

const CORNERS: [Vec3; 4] = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::new(1.0, 1.0, 0.0)];

/// Four vertices drawn as a strip, with the top-level parts of `changes` in place of the usual ones.
fn read(changes: Value, buffer: &[u8]) -> Result<(Mesh, Vec<Diagnostic>), String> {
    let mut file = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "a%20b.bin", "byteLength": buffer.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 5}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}, {}],
    });
    file.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let mut report = Report::for_test("a.gltf");
    let document = parse(file.to_string().as_bytes(), &mut report).map_err(|error| error.message)?;
    assert_eq!(document.files[0].name, "a b.bin");
    let mesh = assemble(&document, &[Arc::new(buffer.to_vec())], &mut report).map_err(|error| error.message)?;
    Ok((Arc::unwrap_or_clone(mesh.mesh), report.diagnostics))
}

fn square(changes: Value) -> Result<(Mesh, Vec<Diagnostic>), String> {
    read(changes, bytemuck::cast_slice(&CORNERS))
}

fn positions(mesh: &Mesh) -> Vec<Vec3> {
    mesh.nodes[0].primitives[0].geometry.positions.clone()
}

#[test]
fn a_strip_keeps_one_winding() {
    let mesh = square(json!({})).unwrap().0;
    let geometry = &mesh.nodes[0].primitives[0].geometry;
    assert_eq!((geometry.triangles().len(), &geometry.normals[..]), (2, &[Vec3::Z; 4][..]));
}

#[test]
fn quantised_interleaved_and_sparse_data_are_read() {
    let changes = json!({
        "bufferViews": [{"buffer": 0, "byteLength": 12, "byteStride": 4}, {"buffer": 0, "byteOffset": 12, "byteLength": 4}],
        "accessors": [{"bufferView": 0, "componentType": 5120, "normalized": true, "type": "VEC3", "count": 3, "sparse": {
            "count": 1, "indices": {"bufferView": 1, "componentType": 5121}, "values": {"bufferView": 1, "byteOffset": 1}}}],
    });
    let mesh = read(changes, &[127, 0, 0, 9, 0, 128, 0, 9, 0, 0, 0, 9, 2, 0, 0, 127]).unwrap().0;
    assert_eq!(positions(&mesh), [Vec3::X, Vec3::NEG_Y, Vec3::Z]);
}

#[test]
fn meshopt_views_are_decoded() {
    let packed = meshopt::encode_vertex_buffer(&CORNERS).unwrap();
    let changes = json!({"bufferViews": [{"buffer": 0, "byteLength": 48, "extensions": {"EXT_meshopt_compression": {
        "buffer": 0, "byteLength": packed.len(), "byteStride": 12, "count": 4, "mode": "ATTRIBUTES"}}}]});
    assert_eq!(positions(&read(changes, &packed).unwrap().0), CORNERS);
}

#[test]
fn a_texture_transform_works_from_the_top_left() {
    let transform = json!({"KHR_texture_transform": {"offset": [0.5, 0.25], "scale": [2, 2]}});
    let changes = json!({
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": transform}}}],
        "textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}],
        "images": [{"uri": "a.webp"}],
    });
    let mesh = square(changes).unwrap().0;
    let map = mesh.materials[0].map(Role::BaseColour).unwrap();
    assert!(matches!(&map.image, ImageSource::File(file) if file.name == "a.webp"));
    assert_eq!(map.transform.matrix().transform_point2(Vec2::new(0.0, 1.0)), Vec2::new(0.5, 0.75));
}

#[test]
fn unknown_extensions_are_named() {
    assert!(square(json!({"extensionsRequired": ["KHR_new"]})).unwrap_err().contains("KHR_new"));
    let warnings = square(json!({"extensionsUsed": ["KHR_new", "KHR_materials_unlit"]})).unwrap().1;
    assert!(matches!(&warnings[..], [only] if !only.is_error() && only.message.contains("KHR_new")));
}

#[test]
fn what_is_not_read_is_listed() {
    let changes = json!({
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "_HEAT": 0}, "targets": [{"COLOR_0": 0}]}]}],
        "nodes": [{"mesh": 0, "extensions": {"EXT_new": {}}}, {"extensions": {"EXT_new": {}}}],
    });
    let (mesh, warnings) = square(changes).unwrap();
    let listed = ["attribute `_HEAT`", "morph target attribute `COLOR_0`", "extension `EXT_new`", "scene `1`"];
    assert_eq!((Vec::from_iter(mesh.skipped.iter()), warnings.len()), (listed.into(), 2));
}

#[test]
fn whole_floats_are_integers_and_nulls_are_left_out() {
    let changes = json!({
        "accessors": [{"bufferView": 0.0, "componentType": 5126.0, "type": "VEC3", "count": 4e0, "min": [null, 0, 0]}],
        "nodes": [{"mesh": 0.0, "name": null, "matrix": vec![Value::Null; 16], "scale": [1, null, 1]}],
    });
    let (mesh, warnings) = square(changes).unwrap();
    assert_eq!(mesh, square(json!({})).unwrap().0);
    assert_eq!(warnings[0].message, "/nodes/0/matrix has null in place of numbers, and is ignored");
    assert!(square(json!({"nodes": [{"mesh": 0.5}]})).is_err());
}

#[test]
fn bad_files_name_their_cause() {
    let huge = json!([{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 1_000_000_000}]);
    for (changes, cause) in [
        (json!({"accessors": huge}), "claims 1000000000 elements"),
        (json!({"accessors": []}), "accessor 0 is out of range"),
        (json!({"nodes": [{"children": [1]}, {"children": [0]}]}), "cycle"),
        (json!({"nodes": [{"mesh": 3}]}), "mesh 3 is out of range"),
        (json!({"bufferViews": [{"buffer": 0, "byteLength": 99}]}), "cut short"),
        (json!({"asset": {"version": "1.0"}}), "only glTF 2"),
    ] {
        let error = square(changes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert!(read(json!({}), bytemuck::cast_slice(&[Vec3::NAN; 4])).unwrap_err().contains("NaN"));
    let short = parse(b"glTF\x02\0\0\0\xff\0\0\0", &mut Report::for_test("a.glb")).err().unwrap();
    assert_eq!(short.message, "the file is cut short: it has 12 of 255 bytes");
}
