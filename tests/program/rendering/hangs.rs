//! Shaders that would hang a GPU: endless loops, and what happens when the GPU is reset all the same.

use crate::*;

/// A function that ends only if its step is positive. Its loop is on the second line.
const MARCH: &str = "float march(float step) {\n float t = 0.0; while (t < 1.0) t += step;\n return min(t, 1.0);\n}\n";

fn fragment(step: &str) -> String {
    format!("{MARCH}uniform float Step = 0.1; out vec4 color; void main() {{ color = vec4(0, march({step}), 0, 1); }}")
}

fn assert_endless_at(project: &Project, arguments: &str, place: &str) {
    let diagnostics = project.diagnostics(arguments);
    let expected = format!("{place} error: this loop does not end");
    assert!(matches!(&diagnostics[..], [only] if only.starts_with(&expected)), "{arguments}: {diagnostics:?}");
}

#[test]
fn an_endless_loop_is_named_wherever_its_shader_is_used() {
    let vertex = format!(
        "{MARCH}in vec3 Position; uniform float Zero; void main() {{ gl_Position = vec4(Position, march(Zero)); }}"
    );
    let project = Project::new(&[
        ("a.frag", &fragment("0.0 * gl_FragCoord.x")),
        ("good.frag", &fragment("Step")),
        ("a.vert", &vertex.replace("Zero;", "Zero = 0.0;")),
        ("a.model", "m builtin:cube\ns a.frag"),
        ("vertex.model", "m builtin:cube\ns a.vert good.frag"),
        ("good.model", "m builtin:cube\ns good.frag"),
        ("post.ron", r#"(post: [(shader: "a.frag")])"#),
        (
            "behind.ron",
            r#"(camera: (position: (0, 0, 5), look_at: (0, 0, 9)), sun: (shadows: true), models: [(model: "a.model")])"#,
        ),
        ("value.ron", r#"(models: [(model: "good.model"), (model: "good.model", uniforms: {"Step": 0})])"#),
    ]);
    for file in ["a.frag", "a.model", "post.ron", "behind.ron"] {
        assert_endless_at(&project, file, "a.frag:2");
    }
    assert_endless_at(&project, "vertex.model", "a.vert:2");
    assert_endless_at(&project, "value.ron", "good.frag:2");
    assert_eq!(project.run("render value.ron -o out.png --size 64x64").status, 1);
}

#[test]
fn an_endless_loop_is_named_in_a_geometry_shader() {
    let geometry = format!(
        "{MARCH}layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; uniform float Step;
        void main() {{
            for (int i = 0; i < 3; i++) {{ gl_Position = gl_in[i].gl_Position * march(Step); EmitVertex(); }}
        }}"
    );
    let model = |step: f32| format!("m builtin:quad\ns a.vert a.geom a.frag\nu Step {step}");
    let project = Project::new(&[
        ("a.vert", "in vec3 Position; void main() { gl_Position = vec4(Position, 1); }"),
        ("a.geom", &geometry),
        ("a.frag", "out vec4 color; void main() { color = vec4(0, 1, 0, 1); }"),
        ("ends.model", &model(0.1)),
        ("endless.model", &model(0.0)),
    ]);
    assert_pixel(&project.render("ends.model"), [32, 32], GREEN);
    assert_endless_at(&project, "endless.model", "a.geom:2");
}

#[test]
fn a_loop_that_ends_by_what_an_earlier_pass_drew_is_drawn() {
    let project = Project::new(&[
        ("step.frag", "out vec4 color; void main() { color = vec4(0.25); }"),
        (
            "a.frag",
            &format!(
                "uniform sampler2D Steps;\n{}",
                fragment("texture(Steps, vec2(0.5)).x").replace("uniform float Step = 0.1;", "")
            ),
        ),
        (
            "scene.ron",
            r#"(targets: {"Steps": ()}, passes: [(shader: "step.frag", to: ["Steps"]), (shader: "a.frag")])"#,
        ),
    ]);
    assert_eq!(project.render(".").get_pixel(9, 9).0, [0, 255, 0, 255]);
}

#[test]
fn the_window_keeps_its_picture_through_an_endless_loop_in_the_code_or_by_a_value() {
    let project = Project::new(&[("a.frag", &fragment("Step")), ("a.model", "m builtin:cube\ns a.frag")]);
    let mut viewer = Viewer::open(&project, &["a.model", "--no-ui"]);
    for (file, broken, mended) in [
        ("a.frag", fragment("Step * 0.0"), fragment("Step * 0.5")),
        ("a.model", "m builtin:cube\ns a.frag\nu Step 0".to_owned(), "m builtin:cube\ns a.frag\nu Step 0.2".to_owned()),
    ] {
        project.write(file, broken);
        viewer.wait_for_event(|event| event["event"] == "diagnostic" && event["line"] == 2);
        viewer.wait_for(GREEN);
        project.write(file, mended);
        viewer.wait_for_event(|event| event["event"] == "cleared");
    }
}

#[test]
fn after_a_reset_the_view_stays_and_the_newest_shader_waits_for_a_change() {
    let plain = |colour: &str| format!("out vec4 color; void main() {{ color = vec4({colour}, 1); }}");
    let project = Project::new(&[
        ("a.frag", &plain("0, 1, 0")),
        ("post.frag", &plain("1, 0, 0")),
        ("a.model", "m builtin:cube\ns a.frag"),
        ("scene.ron", r#"(models: [(model: "a.model")], post: [(shader: "post.frag")])"#),
    ]);
    let mut viewer = Viewer::open(&project, &[]);
    viewer.ask(json!({"command": "set_camera", "position": [0, 1, 3], "look_at": [0, 0, 0]}));
    let camera = viewer.ask(json!({"command": "get_camera"}));
    project.write("post.frag", plain("0, 0, 1"));
    viewer.wait_for(BLUE);

    viewer.ask(json!({"command": "reset_gpu"}));
    let blame = viewer.wait_for_event(|event| event["event"] == "diagnostic");
    assert!(blame["file"].as_str().unwrap().ends_with("post.frag"), "{blame}");
    viewer.wait_for(GREEN);
    assert_eq!(viewer.ask(json!({"command": "get_camera"})), camera);
    project.write("post.frag", plain("1, 1, 1"));
    viewer.wait_for(WHITE);
}
