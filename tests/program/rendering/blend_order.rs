//! The order in which the triangles of one blended part, and overlapping copies, are drawn.

use crate::*;

const CENTRE: [u32; 2] = [32, 32];
/// A red triangle at z = 0.1, and after it a blue one at z = -0.1. Both face +Z.
const LAYERS: &str = "v -1 -1 0.1 1 0 0\nv 1 -1 0.1 1 0 0\nv 0 1 0.1 1 0 0\nv -1 -1 -0.1 0 0 1\nv 1 -1 -0.1 0 0 1\nv 0 1 -0.1 0 0 1\nf 1 2 3\nf 4 5 6\n";
const RED_OVER_BLUE: [u8; 3] = [128, 0, 64];
const BLUE_OVER_RED: [u8; 3] = [64, 0, 128];

#[test]
fn triangles_blend_from_far_to_near_unless_the_file_or_the_shader_needs_their_order() {
    let project =
        Project::new(&[("a.obj", LAYERS), ("a.model", "m a.obj\ns a.frag\nblend alpha\ncull off\ndepth read")]);
    for (fields, rotation, alpha, expected) in [
        ("", 0, "0.5", RED_OVER_BLUE),
        ("", 180, "0.5", BLUE_OVER_RED),
        ("ordered: true,", 0, "0.5", BLUE_OVER_RED),
        ("", 0, "gl_PrimitiveID < 2 ? 0.5 : 0.0", BLUE_OVER_RED),
    ] {
        project.write(
            "scene.ron",
            scene(&format!(r#"{fields} models: [(model: "a.model", rotation: (0, {rotation}, 0))]"#)),
        );
        project.write("a.frag", fragment_shader("in vec4 VertexColor;", &format!("vec4(VertexColor.rgb, {alpha})")));
        assert_pixel(&project.render("."), CENTRE, expected);
    }
}

#[test]
fn overlapping_two_sided_copies_blend_in_order_under_a_users_vertex_shader() {
    // The near quad shows its back, and the far one its front.
    let models = r#"models: [(model: "a.model", position: (0, 0, 0.1), rotation: (0, 180, 0)), (model: "a.model", position: (0, 0, -0.1))]"#;
    let project = Project::new(&[
        ("scene.ron", &scene(models)),
        ("a.model", "m builtin:quad\ns a.vert a.frag\nblend alpha\ncull off"),
        (
            "a.vert",
            "in vec3 Position; in mat4 InstanceMatrix; uniform mat4 view, projection;
            void main() { gl_Position = projection * view * InstanceMatrix * vec4(Position, 1); }",
        ),
        (
            "a.frag",
            "#include <hotset/material.glsl>\nout vec4 c; void main() { c = gl_FrontFacing ? vec4(0, 0, 1, 0.5) : vec4(1, 0, 0, 0.5); }",
        ),
    ]);
    // A shader that builds on the material blends in linear light.
    assert_pixel(&project.render_with_warnings(".").0, CENTRE, to_srgb([0.5, 0.0, 0.25]));
}
