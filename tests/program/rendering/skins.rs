//! Skins and morphs, which the GPU applies before any shader sees the vertices.

use crate::support::sheet;
use crate::*;

/// Returns the position that a user's vertex shader has for the sheet's corner at (0, 1), after a turn of 30 degrees.
fn last_corner(declarations: &str, position: &str) -> Value {
    let vertex = format!(
        "in vec3 Position; {declarations} flat out vec3 Seen;\n\
         void main() {{ Seen = {position}; gl_Position = vec4(vec2(gl_VertexID % 2, gl_VertexID / 2) * 2.0 - 1.0, 0, 1); }}"
    );
    let project = Project::new(&[
        ("a.vert", &vertex),
        ("a.frag", "flat in vec3 Seen; out vec4 color; void main() { color = vec4(Seen, 1); }"),
        ("a.model", "m sheet.gltf\ns a.vert a.frag"),
    ]);
    sheet::write(&project, "sheet", 2);
    // A flat output comes from a triangle's last vertex, which is that corner in both triangles.
    project.float_pixel("a.model --time 3", [60, 3])
}

#[test]
fn a_users_shader_gets_posed_vertices_and_one_that_takes_joints_gets_morphed_ones() {
    let posed = [-0.5, 0.75_f64.sqrt(), 0.5, 1.0];
    assert_numbers(&last_corner("", "Position"), &posed);
    let skin = "in ivec4 Joints; in vec4 Weights; uniform mat4 JointMatrices[2];";
    assert_numbers(&last_corner(skin, "Position + 1e-9 * vec3(Joints)"), &[0.0, 1.0, 0.5, 1.0]);
    assert_numbers(&last_corner(skin, "vec3(JointMatrices[Joints.y] * vec4(Position, 1)) * Weights.y"), &posed);
}

#[test]
fn a_pose_is_culled_by_its_own_bounds_and_follows_the_clock_in_the_window() {
    let scene = r#"(camera: (position: (-0.8, 0.3, 5), look_at: (-0.8, 0.3, 0), ortho: 0.1), background: (0, 0, 0),
        models: [(model: "sheet.gltf", uniforms: {"Emissive": (1, 1, 1), "EmissiveStrength": 999})])"#;
    let project = Project::new(&[("scene.ron", scene)]);
    sheet::write(&project, "sheet", 30);
    let triangles = project.json("bench . --frames 1 --size 64x64 --json")["triangles"].clone();
    assert_eq!(triangles, 0);
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    for (time, colour) in [(8.9, WHITE), (1.0, BLACK), (8.5, WHITE)] {
        viewer.ask(json!({"command": "set_time", "time": time, "paused": true}));
        viewer.wait_for(colour);
    }
}
