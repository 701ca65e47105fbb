//! Thousands of placements of one model, which are drawn as instanced batches and culled in blocks.

use crate::*;

const GRID: &str = "grid: (count: (90, 60, 1), spacing: (1, 1, 1))";

#[test]
fn instances_look_the_same_from_anywhere_as_when_each_is_drawn_alone() {
    let two_parts =
        "o a\nv 0 0 0\nv 0.4 0 0\nv 0 0.4 0\nf 1 2 3\no b\nv 0.5 0.5 0.1\nv 0.9 0.5 0\nv 0.5 0.9 0\nf 4 5 6";
    let project = Project::new(&[("two.obj", two_parts)]);
    let cube = r#"model: "builtin:cube", rotation: (20, 30, 0)"#;
    for models in [
        format!("({cube}, scale: 0.5, {GRID}), ({cube}, scale: -0.2, position: (0.5, 0.5, 1), {GRID})"),
        format!("(spin: (0, 0, 10), children: [({cube}, scale: 0.5, spin: (50, 0, 0), {GRID})])"),
        format!(r#"(model: "two.obj", spin: (0, 0, 30), {GRID}), (model: "two.obj", position: (0, 0, -1), {GRID})"#),
        format!(r#"(model: "builtin:quad", scale: 1.5, uniforms: {{"BaseColor": (1, 0, 0, 0.5)}}, {GRID})"#),
    ] {
        project.write("scene.ron", format!("(sun: (shadows: true), models: [{models}])"));
        for view in ["--eye 45,30,150 --look-at 45,30,0", "--eye 20,10,30 --look-at 45,40,0"] {
            let [batched, alone] =
                ["", " --no-batching"].map(|flag| project.render(&format!(". --time 1 {view}{flag}")));
            assert!(batched == alone, "{models} {view}");
        }
    }
}

#[test]
fn instances_in_view_take_a_few_draws_and_what_spins_out_of_view_is_culled() {
    let project = Project::new(&[]);
    let drawn = |spin: u8, view: &str| {
        project.write("scene.ron", format!(r#"(models: [(model: "builtin:quad", spin: (0, {spin}, 0), {GRID})])"#));
        let result = project.json(&format!("bench . --frames 1 --size 64x64 --json {view}"));
        ["draw_calls", "triangles"].map(|count| result[count].as_u64().unwrap())
    };
    assert_eq!(drawn(0, "--eye 45,30,150 --look-at 45,30,0"), [2, 10_800]);
    assert!(drawn(9, "--eye 45,30,5 --look-at 45,30,0")[1] < 100);
}

#[test]
fn two_sided_instances_blend_from_far_to_near_and_are_one_batch_while_they_do_not_overlap() {
    let project = Project::new(&[("veil.model", "m builtin:cube\ncull off\nu BaseColor 1 0.5 0.2 0.5")]);
    let view = "--eye 1,2,9 --look-at 0,0,0";
    let write = |grid: &str| {
        project.write("scene.ron", format!(r#"(models: [(model: "veil.model", rotation: (20, 30, 0), grid: {grid})])"#))
    };
    write("(count: (2, 1, 4), spacing: 1.5)");
    assert!(project.render(&format!(". {view}")) == project.render(&format!(". {view} --no-batching")));

    let draws = |count: u8| {
        write(&format!("(count: ({count}, 1, 1), spacing: 4)"));
        project.json("bench . --frames 1 --size 64x64 --json --eye 6,0,30 --look-at 6,0,0")["draw_calls"].clone()
    };
    assert_eq!(draws(4), draws(1));
}

#[test]
fn one_instance_among_thousands_moves_with_a_save_and_a_warning_keeps_its_line() {
    let scene = |fields: &str| {
        let lamp = r#"model: "builtin:quad", uniforms: {"Emissive": (1, 1, 1), "EmissiveStrength": 999}"#;
        let thousands = format!(
            "({lamp}, position: (-0.4, -0.2, 0), scale: 0.001, grid: (count: (5000, 1, 1), spacing: 0.00001)),"
        );
        let unknown = r#"(model: "builtin:cube", position: (0, 0, 9), uniforms: {"Oops": 1})"#;
        format!(
            "(camera: (position: (0, 0, 1), look_at: (0, 0, 0)), background: (0, 0, 0), models: [{thousands}\n({lamp}, {fields}),\n{unknown}])"
        )
    };
    let project = Project::swatch();
    project.write("scenes/scene.ron", scene("scale: 0.1"));
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    viewer.wait_for(WHITE);
    viewer.wait_for_event(|event| event["event"] == "diagnostic" && event["line"] == json!(3));
    project.write("scenes/scene.ron", scene("scale: 0.1,\nposition: (0.3, 0, 0)"));
    viewer.wait_for(BLACK);
    viewer.wait_for_event(|event| event["event"] == "diagnostic" && event["line"] == json!(4));
}

#[test]
fn placements_that_differ_only_in_values_share_a_draw_and_look_as_when_drawn_alone() {
    let project = Project::new(&[
        (
            "own.frag",
            "#include <hotset/material.glsl>\nout vec4 color; void main() { color = finish(meshSurface()).bgra; }",
        ),
        ("own.model", "m builtin:cube\ns own.frag"),
    ]);
    for (model, values) in [
        ("builtin:cube", r#""Roughness": @, "Emissive": (0, @, 0.2), "Metallic": @, "BaseColor": (@, 0.5, 1)"#),
        ("builtin:cube", r#""Clearcoat": @, "BaseColor": (1, 1, @, @), "AlphaCutoff": 0.3"#),
        ("builtin:quad", r#""BaseColor": (1, @, 0, @)"#),
        ("own.model", r#""BaseColor": (@, 0.5, 0)"#),
    ] {
        let placement = |index: u8| {
            let values = values.replace('@', &(f32::from(index) / 64.0).to_string());
            format!(
                r#"(model: "{model}", position: ({}, {}, 0), scale: 0.8, uniforms: {{{values}}}),"#,
                index % 8,
                index / 8
            )
        };
        project.write(
            "scene.ron",
            format!("(sun: (shadows: true), models: [{}])", (0..64).map(placement).collect::<String>()),
        );
        assert!(project.render(".") == project.render(". --no-batching"), "{values}");
        let draws = project.json("bench . --frames 1 --size 64x64 --json")["draw_calls"].as_u64();
        assert!(draws <= Some(4), "{values}: {draws:?}");
    }
}
