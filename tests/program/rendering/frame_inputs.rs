//! What a frame gives to shaders besides its targets: ties by name, the step before, jitter and mirrors.

use crate::*;

const CENTRE: [u32; 2] = [32, 32];

/// Makes a project with the shader `a.frag`.
fn project(fields: &str, uniforms: &str, colour: &str) -> Project {
    Project::new(&[("scene.ron", &scene(fields)), ("a.frag", &fragment_shader(uniforms, colour))])
}

const NAMED: &str = r#"lights: [Spot(name: "lamp", position: (1, 2, 3), direction: (0, 0, -2), color: (1, 0.5, 0), intensity: 4)],
    models: [(name: "arm", spin: (0, 90, 0), children: [(name: "hand", position: (2, 0, 0))]), (name: "twin"), (name: "twin")],
    passes: [(shader: "a.frag")]"#;

#[test]
fn a_uniform_follows_a_light_or_a_placement_by_its_name() {
    for (tie, declaration, colour, expected) in [
        ("lamp.Position", "vec3", "vec4(U, 1)", [1.0, 2.0, 3.0, 1.0]),
        ("lamp.Direction", "vec3", "vec4(U, 1)", [0.0, 0.0, -1.0, 1.0]),
        ("lamp.Color", "vec3", "vec4(U, 1)", [4.0, 2.0, 0.0, 1.0]),
        ("hand.Position", "vec3", "vec4(U, 1)", [0.0, 0.0, -2.0, 1.0]),
        ("hand.WorldMatrix", "mat4", "U * vec4(1, 1, 0, 1)", [0.0, 1.0, -3.0, 1.0]),
    ] {
        let project =
            project(&format!(r#"{NAMED}, uniforms: {{"U": "@{tie}"}}"#), &format!("uniform {declaration} U;"), colour);
        assert_numbers(&project.float_pixel("--time 1", CENTRE), &expected);
    }
}

#[test]
fn a_tie_that_is_missing_or_ambiguous_is_a_warning() {
    for (tie, expected) in [
        ("lamps.Position", "there is no view, light or placement `lamps`; did you mean `lamp`?"),
        ("hand.Color", "a placement has no `Color`, only Position, WorldMatrix"),
        ("twin.Position", "2 lights or placements are named `twin`, and this follows the first placement"),
    ] {
        let found = project(&format!(r#"{NAMED}, uniforms: {{"U": "@{tie}"}}"#), "uniform vec3 U;", "vec4(U, 1)")
            .diagnostics(".");
        assert!(found.iter().any(|line| line.starts_with(&format!("scene.ron:3 warning: {expected}"))), "{found:?}");
    }
}

#[test]
fn the_previous_matrices_are_those_of_one_step_ago() {
    let fields = r#"models: [(model: "builtin:sphere", spin: (0, 0, 90))], passes: [(draw: All, shader: "a.frag")]"#;
    let uniforms = "uniform mat4 PreviousWorldMatrix, PreviousViewProjectionMatrix;";
    let project = project(
        fields,
        uniforms,
        "vec4(PreviousWorldMatrix[0].xy, (PreviousViewProjectionMatrix * vec4(3, 0, -1, 1)).xw)",
    );
    assert_numbers(&project.float_pixel("--time 2 --fps 1", CENTRE), &[0.0, 1.0, 3.0, 2.0]);
    assert_numbers(&project.float_pixel("--time 0", CENTRE), &[1.0, 0.0, 3.0, 2.0]);
}

#[test]
fn jitter_moves_the_picture_by_what_its_uniform_says() {
    for (jitter, shift) in [(true, -1.0 / 6.0), (false, 0.0)] {
        let fields =
            format!(r#"models: [(model: "builtin:quad")], passes: [(draw: All, shader: "a.frag", jitter: {jitter})]"#);
        // One unit is 32 pixels.
        let colour = "vec4(gl_FragCoord.xy - (WorldPos.xy + 1.0) * 32.0, Jitter)";
        let found = project(&fields, "uniform vec2 Jitter;", colour).float_pixel(".", CENTRE);
        let expected = [0.0, shift, 0.0, shift];
        assert!((0..4).all(|index| (found[index].as_f64().unwrap() - expected[index]).abs() < 0.01), "{found}");
    }
}

#[test]
fn a_mirror_shows_front_faces_where_their_reflection_is_and_clips_what_is_beyond_it() {
    let fields = r#"mirrors: {"water": (point: (0, -0.25, 0))}, targets: {"R": (size: (128, 64))},
        uniforms: {"M": "@water.ViewProjection"},
        models: [
            (model: "builtin:quad", scale: 0.25, position: (0.5, 0.25, 0), uniforms: {"BaseColor": (1, 0, 0)}),
            (model: "builtin:quad", scale: 0.25, position: (-0.5, -0.75, 0), uniforms: {"BaseColor": (0, 1, 0)})],
        passes: [(draw: All, view: "water", to: "R"), (shader: "a.frag")]"#;
    let project = project(fields, "uniform sampler2D R; uniform mat4 M;", "texture(R, UV) + 0.0 * M[0]");
    let picture = project.render(".");
    // The red quad's reflection is at (0.5, -0.75). The green one is under the water, or it would be at (-0.5, 0.25).
    let [red, green, ..] = picture.get_pixel(48, 56).0;
    assert!(red > 100 && green < red / 2, "{red}, {green}");
    assert_pixel(&picture, [16, 24], BLACK);

    project.write("a.frag", fragment_shader("uniform mat4 M;", "vec4((M * vec4(0.5, 0.25, 0, 1)).xyw, 1)"));
    assert_numbers(&project.float_pixel(".", CENTRE), &[0.5, -0.75, 1.0, 1.0]);
    assert_eq!(project.json("info . --json")["views"], serde_json::json!([]));
}
