//! A skinned and morphed glTF mesh, whose every vertex is easy to work out.

use serde_json::json;

use super::Project;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

/// Writes `NAME.gltf`: a unit square in the XY plane, with `side` by `side` vertices.
///
/// Its morph target `Lift`, which has a weight of 0.5, moves every vertex by 1 along Z. Its clip then turns the second
/// joint about Z, from 0 to 90 degrees in 9 seconds. A vertex follows that joint by its y, and else stays.
pub fn write(project: &Project, name: &str, side: u32) {
    let points = (0..side * side).map(|index| [index % side, index / side].map(|step| step as f32 / (side - 1) as f32));
    let by_vertex = |values: fn([f32; 2]) -> Vec<f32>| {
        bytemuck::cast_slice(&points.clone().flat_map(values).collect::<Vec<_>>()).to_vec()
    };
    let corners = (0..side * (side - 1)).filter(|corner| corner % side < side - 1);
    let indices: Vec<u32> =
        corners.flat_map(|corner| [0, 1, side, 1, side + 1, side].map(|step| corner + step)).collect();
    let half_root = std::f32::consts::FRAC_1_SQRT_2;
    let count = side * side;
    let arrays: [(Vec<u8>, u32, &str, u32); 7] = [
        (by_vertex(|[x, y]| vec![x, y, 0.0]), FLOAT, "VEC3", count),
        (by_vertex(|_| vec![0.0, 0.0, 1.0]), FLOAT, "VEC3", count),
        ([0, 1, 0, 0].repeat(count as usize), 5121, "VEC4", count),
        (by_vertex(|[_, y]| vec![1.0 - y, y, 0.0, 0.0]), FLOAT, "VEC4", count),
        (bytemuck::cast_slice(&indices).to_vec(), UNSIGNED_INT, "SCALAR", indices.len() as u32),
        (bytemuck::cast_slice(&[0.0f32, 9.0]).to_vec(), FLOAT, "SCALAR", 2),
        (bytemuck::cast_slice(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, half_root, half_root]).to_vec(), FLOAT, "VEC4", 2),
    ];
    let mut bytes = Vec::new();
    let mut views = Vec::new();
    let mut accessors = Vec::new();
    for (data, component_type, kind, count) in arrays {
        accessors
            .push(json!({"bufferView": views.len(), "componentType": component_type, "type": kind, "count": count}));
        views.push(json!({"buffer": 0, "byteOffset": bytes.len(), "byteLength": data.len()}));
        bytes.extend(data);
    }
    let attributes = json!({"POSITION": 0, "NORMAL": 1, "JOINTS_0": 2, "WEIGHTS_0": 3});
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": format!("{name}.bin"), "byteLength": bytes.len()}],
        "bufferViews": views,
        "accessors": accessors,
        "meshes": [{
            "primitives": [{"attributes": attributes, "indices": 4, "targets": [{"POSITION": 1}]}],
            "weights": [0.5],
            "extras": {"targetNames": ["Lift"]},
        }],
        "nodes": [{"mesh": 0, "skin": 0}, {"children": [2]}, {}],
        "skins": [{"joints": [1, 2]}],
        "scenes": [{"nodes": [0, 1]}],
        "animations": [{"samplers": [{"input": 5, "output": 6}], "channels": [{"sampler": 0, "target": {"node": 2, "path": "rotation"}}]}],
    });
    project.write(&format!("{name}.bin"), bytes);
    project.write(&format!("{name}.gltf"), document.to_string());
}
