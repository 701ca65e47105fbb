//! Shadows, the outline and debug views show a model where the user's vertex shader puts it.
//!
//! The camera looks down on 8 by 8 units. A square at a height of 1 casts its shadow one unit further up in the picture,
//! onto a strip of floor. Its vertex shader moves it from the middle to the right by 2 units.

use crate::*;

const UNMOVED: [u32; 2] = [32, 32];
const MOVED: [u32; 2] = [48, 32];
const UNMOVED_SHADOW: [u32; 2] = [32, 24];
const MOVED_SHADOW: [u32; 2] = [48, 24];

/// The passes write a target that holds 2 in red.
const FROM_TARGET: &str = r#"targets: {"Shift": (size: 1)}, passes: [(to: "Shift", clear: (2, 0, 0, 0)), (draw: All)]"#;

fn vertex_shader(declarations: &str, shift: &str) -> String {
    format!(
        "{declarations}\nin vec3 Position; uniform mat4 mvp;
        void main() {{ gl_Position = mvp * vec4(Position + {shift}, 1); }}"
    )
}

/// `square` is the square's model, which is `moved.model` if that is to name the vertex shader.
fn project(fields: &str, square: &str, shader: &str) -> Project {
    let floor = shape("plane", r#"name: "floor", position: (0, 0, -2), scale: (8, 1, 3)"#, r#""Specular": 0"#);
    let text = format!(
        r#"(camera: (position: (0, 10, 0), look_at: (0, 0, 0), up: (0, 0, -1), ortho: 8, near: 1, far: 20),
        background: (0, 0, 1), environment: (intensity: 0), sun: (direction: (0, 1, 1), shadows: true), {fields},
        models: [{floor} (name: "square", model: "{square}", position: (0, 1, 0))])"#
    );
    Project::new(&[("scene.ron", &text), ("moved.model", "m builtin:plane\ns moved.vert"), ("moved.vert", shader)])
}

fn moved_by_target() -> Project {
    let shader = vertex_shader("uniform sampler2D Shift;", "texelFetch(Shift, ivec2(0), 0).xyz");
    project(FROM_TARGET, "moved.model", &shader)
}

fn moved_by_pass() -> Project {
    let passes = r#"passes: [(draw: ["floor"]), (draw: ["square"], shader: "moved.vert")]"#;
    project(passes, "builtin:plane", &vertex_shader("", "vec3(2, 0, 0)"))
}

#[track_caller]
fn assert_every_draw_follows(render: impl Fn(&str) -> RgbaImage) {
    let shaded = render(".");
    assert_pixel(&shaded, UNMOVED, BLUE);
    assert_pixel(&shaded, MOVED_SHADOW, BLACK);
    assert!(shaded[UNMOVED_SHADOW.into()][0] > 100 && shaded[MOVED.into()][0] > 100);

    let normals = render(". --show normals");
    assert_pixel(&normals, MOVED, [128, 255, 128]);
    assert_eq!(normals[UNMOVED.into()], normals[(0, 63)]);

    let depth = render(". --show depth");
    assert_ne!(depth[MOVED.into()], depth[(0, 63)]);
    assert_eq!(depth[UNMOVED.into()], depth[(0, 63)]);
}

#[test]
fn every_draw_follows_a_vertex_shader_that_reads_a_target() {
    let project = moved_by_target();
    assert_every_draw_follows(|arguments| project.render(arguments));
}

#[test]
fn every_draw_follows_a_vertex_shader_that_a_pass_gives() {
    let project = moved_by_pass();
    assert_every_draw_follows(|arguments| project.render(arguments));
}

#[test]
fn every_draw_follows_a_vertex_shader_that_reads_a_buffer() {
    let passes = r#"buffers: {"Shift": (bytes: 16)}, passes: [(shader: "shift.comp", groups: 1), (draw: All)]"#;
    let shader = vertex_shader("#version 430\nreadonly buffer Shift { vec3 shift; };", "shift");
    let project = project(passes, "moved.model", &shader);
    project.write(
        "shift.comp",
        "#version 430\nlayout(local_size_x = 1) in; buffer Shift { vec3 shift; }; void main() { shift.x = 2.0; }",
    );
    assert_every_draw_follows(|arguments| {
        super::modern::render(&project, arguments);
        project.picture("out.png")
    });
}

#[test]
fn a_click_and_the_outline_follow_a_vertex_shader() {
    const OUTLINE: Rgb = [255, 161, 38];
    for project in [moved_by_target(), moved_by_pass()] {
        let mut viewer = Viewer::open(&project, &[]);
        // The window is 360 pixels high, so a unit is 45 pixels.
        viewer.wait_for_pixel([MIDDLE[0] + 90, MIDDLE[1] - 45], BLACK);
        viewer.click_at([MIDDLE[0] + 90, MIDDLE[1]]);
        viewer.wait_for_reply("stats", |stats| stats["selected"] == "square");
        let [unmoved, moved] = [0, 90].map(|right| viewer.in_viewport([MIDDLE[0] + right, MIDDLE[1]]));
        let has_outline_below = |[x, y]: [usize; 2]| (y..y + 30).any(|y| is_near(viewer.screen.pixel([x, y]), OUTLINE));
        wait_until(|| has_outline_below(moved), String::new);
        assert!(!has_outline_below(unmoved));
    }
}

#[test]
fn a_model_that_is_moved_far_out_of_the_scene_casts_and_takes_shadows() {
    // The square goes 40 units towards the sun, which is eight times the scene's radius.
    let project = project("tonemap: None", "moved.model", &vertex_shader("", "vec3(2, 28, 28)"));
    let picture = project.render(".");
    assert_pixel(&picture, MOVED_SHADOW, BLACK);
    assert!(picture[UNMOVED_SHADOW.into()][0] > 100);

    // Now the floor and the square both lie 30 units to the side. Shadows are coarse there, so the square is larger.
    project.write(
        "moved.vert",
        "in vec3 Position; uniform mat4 model, view, projection;
        void main() { gl_Position = projection * view * (model * vec4(Position, 1) + vec4(30, 0, 0, 0)); }",
    );
    let text = project.read("scene.ron").replace("builtin:plane", "moved.model");
    project.write("scene.ron", text.replace("position: (0, 1, 0)", "position: (0, 2, 0), scale: 3"));
    let picture = project.render(". --eye 30,10,0 --look-at 30,0,0");
    assert_pixel(&picture, [32, 16], BLACK);
    assert!(picture[(58, 16)][0] > 100);
}
