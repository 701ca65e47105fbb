//! A scene's own targets and passes, without a window.

use crate::*;

const CENTRE: [u32; 2] = [32, 32];
const LEFT: [u32; 2] = [16, 32];
const RIGHT: [u32; 2] = [48, 32];
const TWO_QUADS: &str = r#"models: [
    (name: "left", model: "builtin:quad", position: (-0.5, 0, 0), uniforms: {"Tint": (1, 0, 0, 1)}),
    (name: "right", children: [(model: "builtin:quad", position: (0.5, 0, 0), uniforms: {"Tint": (0, 1, 0, 1)})])]"#;

/// Makes a project with `tint.frag`, and with more shaders, each given by its name, its uniforms and its colour.
fn project(fields: &str, shaders: &[(&str, &str, &str)]) -> Project {
    let project = Project::new(&[("scene.ron", &scene(fields))]);
    project.write("tint.frag", fragment_shader("uniform vec4 Tint = vec4(1);", "Tint"));
    for (name, uniforms, colour) in shaders {
        project.write(name, fragment_shader(uniforms, colour));
    }
    project
}

#[test]
fn each_format_keeps_what_it_can() {
    for (format, expected) in [
        ("Rgba8", [1.0, 0.0, 0.502, 1.0]),
        ("Rgba16F", [2048.0, -2.0, 0.5, 1.0]),
        ("Rgba32F", [2048.5, -2.0, 0.5, 1.0]),
    ] {
        let fields = format!(r#"targets: {{"T": (format: {format})}}, passes: [(shader: "a.frag", to: "T")]"#);
        let found = project(&fields, &[("a.frag", "", "vec4(2048.5, -2, 0.501, 1)")]).float_pixel("--target T", CENTRE);
        assert_eq!(found[0], expected[0]);
        assert!((1..4).all(|channel| (found[channel].as_f64().unwrap() - expected[channel]).abs() < 0.002), "{found}");
    }
}

#[test]
fn a_pass_writes_several_targets_and_a_later_one_reads_them_by_name_or_by_binding() {
    let fields = r#"targets: {"A": (scale: 0.25), "B": (scale: 0.25)}, uniforms: {"Gain": 2},
        passes: [(shader: "two.frag", to: ["A", "B"]), (shader: "sum.frag", textures: {"Other": "@B"})]"#;
    let sum = "vec4(texture(A, UV).r * Gain, texture(Other, UV).g, AResolution.x, 1)";
    let project = project(
        fields,
        &[("sum.frag", "uniform sampler2D A, Other; uniform float Gain; uniform vec2 AResolution;", sum)],
    );
    project.write(
        "two.frag",
        "layout(location = 1) out vec4 b; layout(location = 0) out vec4 a; uniform vec2 Resolution;
        void main() { a = vec4(3); b = vec4(Resolution.x); }",
    );
    assert_numbers(&project.float_pixel(".", CENTRE), &[6.0, 16.0, 16.0, 1.0]);
}

#[test]
fn a_pass_draws_named_placements_with_their_children_and_their_uniforms() {
    let picture =
        project(&format!(r#"{TWO_QUADS}, passes: [(draw: ["right"], shader: "tint.frag")]"#), &[]).render(".");
    assert_pixel(&picture, LEFT, BLACK);
    assert_pixel(&picture, RIGHT, GREEN);
}

#[test]
fn a_depth_from_an_orthographic_view_agrees_with_that_views_matrix() {
    let fields = r#"models: [(model: "builtin:quad", scale: 2, position: (0, 0, -1))],
        views: {"lamp": (position: (0, 0, 2), look_at: (0, 0, 0), ortho: 4, near: 1, far: 9)},
        targets: {"D": (format: Depth, size: (32, 16))}, uniforms: {"M": "@lamp.ViewProjection", "F": "@lamp.Far"},
        passes: [(draw: All, view: "lamp", to: [], depth: "D"), (shader: "a.frag")]"#;
    let read = "vec4(texture(D, UV).r, (M * vec4(1, 1, -1, 1)).xz, F)";
    let project = project(fields, &[("a.frag", "uniform sampler2D D; uniform mat4 M; uniform float F;", read)]);
    assert_numbers(&project.float_pixel(".", CENTRE), &[0.25, 0.25, -0.5, 9.0]);
    assert_numbers(&project.float_pixel(".", [4, 4]), &[1.0, 0.25, -0.5, 9.0]);
}

#[test]
fn passes_share_a_depth_and_its_stencil_with_the_picture() {
    let shared = |second: &str| {
        let first = r#"(draw: ["left"], to: [], depth: "D", stencil: (pass: Replace, value: 3))"#;
        let fields = format!(r#"{TWO_QUADS}, targets: {{"D": (format: Depth)}}, passes: [{first}, {second}]"#);
        let picture = project(&fields, &[]).render(".");
        [LEFT, RIGHT].map(|[x, y]| picture.get_pixel(x, y).0[..3] != BLACK)
    };
    assert_eq!(shared(r#"(draw: All, shader: "tint.frag", depth: "D", depth_test: Less)"#), [false, true]);
    assert_eq!(shared(r#"(draw: All, shader: "tint.frag", depth: "D", depth_test: Equal)"#), [true, false]);
    assert_eq!(shared(r#"(shader: "tint.frag", depth: "D", stencil: (test: NotEqual, value: 3))"#), [false, true]);
    assert_eq!(shared(r#"(draw: All, shader: "tint.frag", cull: Front)"#), [false, false]);
}

#[test]
fn repeats_count_their_iterations_and_blend_by_factors_onto_a_cleared_colour() {
    let fields = r#"targets: {"T": ()}, passes: [
        (to: "T", clear: (10, 1, 0, 0)),
        (repeat: 4, passes: [(shader: "a.frag", to: "T", blend: (One, One), defines: {"STEP": 2})]),
        (shader: "double.frag", to: "T", repeat: 3)]"#;
    let shaders = [
        ("a.frag", "uniform int Iteration;", "vec4(Iteration, STEP, 0, 0)"),
        ("double.frag", "uniform sampler2D T;", "2.0 * texture(T, UV)"),
    ];
    assert_numbers(&project(fields, &shaders).float_pixel("--target T", CENTRE), &[128.0, 72.0, 0.0, 0.0]);
}

#[test]
fn cubes_layers_and_mips_are_drawn_part_by_part() {
    let fields = r#"targets: {"C": (cube: true, size: 16), "L": (layers: 3, size: 4), "M": (size: 8, mips: true),
            "Own": (size: 8, mips: true)},
        passes: [(shader: "direction.frag", to: "C"), (shader: "layer.frag", to: "L"), (shader: "ramp.frag", to: "M"),
            (shader: "tint.frag", to: "Own.0"), (shader: "less.frag", to: "Own.1", textures: {"S": "@Own.0"}),
            (shader: "all.frag")]"#;
    let read_all = "vec4(dot(texture(C, vec3(3, -6, 2)).xyz, vec3(3, -6, 2) / 7.0) > 0.995, texture(L, vec3(UV, 2)).r,
        textureLod(M, UV, 3.0).r, textureLod(Own, UV, 1.0).r)";
    let shaders = [
        ("direction.frag", "", "vec4(normalize(WorldPos), 1)"),
        ("layer.frag", "uniform int Layer;", "vec4(Layer)"),
        ("ramp.frag", "", "vec4(UV.x)"),
        ("less.frag", "uniform sampler2D S; uniform vec2 Resolution;", "texture(S, UV) / Resolution.x"),
        ("all.frag", "uniform samplerCube C; uniform sampler2DArray L; uniform sampler2D M, Own;", read_all),
    ];
    let project = project(fields, &shaders);
    assert_numbers(&project.float_pixel(".", LEFT), &[1.0, 2.0, 0.5, 0.25]);
    assert_numbers(&project.float_pixel("--target L --layer 1", [0, 0]), &[1.0; 4]);
    assert_numbers(&project.float_pixel("--target Own.1 --channel r --range 0,0.5", [3, 3]), &[0.5, 0.5, 0.5, 1.0]);
}

#[test]
fn a_scene_in_a_cube_is_the_same_face_by_face_and_through_a_geometry_shader() {
    let fields = |shader, faces| {
        format!(
            r#"models: [(model: "builtin:quad", position: (0.3, 0.4, -1), uniforms: {{"Tint": (1, 0, 0, 1)}})],
            views: {{"v": (position: (0, 0, 0), look_at: (1, 0, 0), near: 0.1, far: 9)}}, uniforms: {{{faces}}},
            targets: {{"C": (cube: true, size: 32)}},
            passes: [(draw: All, view: "v", to: "C", shader: {shader}, cull: Off), (shader: "look.frag")]"#
        )
    };
    let look = [("look.frag", "uniform samplerCube C;", "vec4(texture(C, vec3(UV * 2.0 - 1.0, -1)).rgb, 1)")];
    for (shader, faces) in [(r#""tint.frag""#, ""), (r#"["a.vert", "a.geom", "a.frag"]"#, r#""Faces": "@v.Faces""#)] {
        let project = project(&fields(shader, faces), &look);
        project.write(
            "a.vert",
            "in vec3 Position; uniform mat4 model; void main() { gl_Position = model * vec4(Position, 1); }",
        );
        project.write("a.frag", "out vec4 c; uniform vec4 Tint; void main() { c = Tint; }");
        project.write(
            "a.geom",
            "layout(triangles) in; layout(triangle_strip, max_vertices = 18) out; uniform mat4 Faces[6];
            void main() { for (int f = 0; f < 6; f++) { for (int i = 0; i < 3; i++) {
                gl_Layer = f; gl_Position = Faces[f] * gl_in[i].gl_Position; EmitVertex(); } EndPrimitive(); } }",
        );
        let picture = project.render(".");
        assert_pixel(&picture, [50, 10], RED);
        assert_pixel(&picture, [14, 10], BLACK);
        assert_pixel(&picture, [50, 54], BLACK);
    }
}

#[test]
fn feedback_carries_on_from_the_frame_before_and_all_else_starts_cleared() {
    let fields = r#"targets: {"A": (format: Rgba32F), "B": (), "Kept": ()}, passes: [(shader: "count.frag", to: "A"),
        (shader: "tint.frag", to: "B", blend: Add), (shader: "tint.frag", to: "Kept", blend: Add, clear: false),
        (shader: "show.frag")]"#;
    let shaders = [
        ("count.frag", "uniform sampler2D A;", "texture(A, UV) + 1.0"),
        (
            "show.frag",
            "uniform sampler2D A, B, Kept;",
            "vec4(texture(A, UV).r, texture(B, UV).r, texture(Kept, UV).r, 5) / 5.0",
        ),
    ];
    let project = project(fields, &shaders);
    assert_eq!(project.run("render -o out.png --size 8x8 --frames 4").status, 0);
    assert_pixel(&project.picture("out_0004.png"), [4, 4], [204, 51, 204]);
}

#[test]
fn instances_and_their_matrices_reach_a_users_vertex_shader() {
    let fields = r#"models: [(model: "builtin:quad", position: (-0.5, -0.5, 0), scale: 0.4, grid: (count: (2, 1, 1)), instances: 2)],
        passes: [(draw: All, shader: ["a.vert", "a.frag"])]"#;
    let project = project(fields, &[]);
    project.write("a.frag", "out vec4 c; void main() { c = vec4(1); }");
    project.write(
        "a.vert",
        "in vec3 aPos; in mat4 aInstanceMatrix;
        void main() { gl_Position = aInstanceMatrix * vec4(aPos, 1) + vec4(0, gl_InstanceID % 2, 0, 0); }",
    );
    let picture = project.render(".");
    for pixel in [[16, 16], [48, 16], [16, 48], [48, 48]] {
        assert_pixel(&picture, pixel, WHITE);
    }
    assert_pixel(&picture, CENTRE, BLACK);
}

#[test]
fn the_probe_reads_every_pass_and_info_and_bench_name_them() {
    let fields =
        r#"targets: {"T": (scale: 0.5)}, passes: [(name: "first", shader: "a.frag", to: "T"), (shader: "b.frag")]"#;
    let project = project(fields, &[("b.frag", "uniform sampler2D T;", "texture(T, UV) / 8.0")]);
    project.write("a.frag", "out vec4 c; uniform vec2 Resolution; void main() { probe(Resolution); c = vec4(4); }");
    let probed = project.json("render --size 64x64 --probe 10,10");
    assert_numbers(&probed["color"], &[0.5; 4]);
    assert_numbers(&probed["passes"][0]["color"], &[4.0; 4]);
    assert_numbers(&probed["probes"][0]["value"], &[32.0, 32.0]);
    let timed = project.json("bench . --size 64x64 --frames 3 --json");
    assert_eq!([0, 1].map(|index| timed["passes"][index]["name"].clone()), ["first", "b.frag"]);
    assert_eq!(project.json("info . --json")["targets"], json!(["T"]));
}

#[test]
fn a_mistake_in_the_passes_is_reported_at_its_line() {
    let many =
        (0..9).map(|index| format!("\"T{index}\": (size: 4096, format: Rgba32F)")).collect::<Vec<_>>().join(", ");
    let many = format!("\ntargets: {{{many}}}");
    let cases = [
        (
            "targets: {\"Glow\": ()},\npasses: [(shader: \"tint.frag\", to: \"glow\")]",
            "scene.ron:2 error: there is no target `glow`; did you mean `Glow`",
        ),
        (
            "targets: {\"T\": ()}, passes: [(shader: \"read.frag\")]",
            "read.frag:2 warning: the target `T` is read, but no pass writes it",
        ),
        (
            "targets: {\"A\": (), \"B\": (scale: 0.5)}, passes: [(draw: All, to: [\"A\",\n\"B\"])]",
            "scene.ron:2 error: what one pass writes must be of one size",
        ),
        (
            "targets: {\"T\": (cube: true)}, passes: [(to: \"T\", clear: true), (shader: \"read.frag\")]",
            "read.frag:2 error: the target `T` is a cube, so this must be a `samplerCube`",
        ),
        ("passes: [(shader: \"two.frag\")]", "two.frag:2 warning: the output `b` at location 1 has no target"),
        (
            "passes: [(repeat: 100, passes: [(draw: All, repeat: 100)],\n)]",
            "scene.ron:1 error: with this, the frame has 10000 passes, past the limit of 4096",
        ),
        ("targets: {\n\"D\": (format: Depth, mips: true)}", "scene.ron:2 error: a `Depth` target cannot have `mips`"),
        (
            "targets: {\"T\": ()}, passes: [(shader: \"read.frag\",\ntextures: {\"T\": \"@T flip\"})]",
            "scene.ron:2 error: `srgb` and `flip` are for images",
        ),
        (&many, "scene.ron:2 error: with this, targets and buffers take 2304 MiB"),
        ("passes: [(draw: All,\nview: \"lamp\")]", "scene.ron:2 error: there is no view `lamp`"),
        ("passes: [(draw: All,\nblend: Ad)]", "scene.ron:2 error: unknown name `Ad`"),
        (
            "passes: [(shader: \"far.frag\",\nuniforms: {\"Reach\": \"@sun.Far\"})]",
            "scene.ron:2 warning: there is no view, light or placement `sun`",
        ),
        ("passes: [(shader: \"a.comp\", groups: 1)]", "a.comp:1 error: a compute shader needs OpenGL 4.3"),
    ];
    for (fields, expected) in cases {
        let project = project(fields, &[("read.frag", "uniform sampler2D T;", "texture(T, UV)")]);
        project.write(
            "two.frag",
            "layout(location = 0) out vec4 a;\nlayout(location = 1) out vec4 b;\nvoid main() { a = b = vec4(1); }",
        );
        project.write("far.frag", fragment_shader("uniform float Reach;", "vec4(Reach)"));
        project.write("a.comp", "#version 430\nlayout(local_size_x = 1) in; void main() {}");
        let diagnostics = project.diagnostics("scene.ron");
        assert!(diagnostics.len() == 1 && diagnostics[0].starts_with(expected), "{diagnostics:?} is not {expected}");
    }
}

#[test]
fn a_placements_uniforms_need_suit_only_the_passes_that_draw_it() {
    let fields = r#"models: [(name: "a", model: "builtin:quad", uniforms: {"Tint": (1, 0, 0)}),
            (name: "b", model: "builtin:quad", uniforms: {"Tint": (1, 0, 0, 1)})],
        passes: [(draw: "a", shader: "three.frag"), (draw: "b", shader: "tint.frag")]"#;
    assert_pixel(&project(fields, &[("three.frag", "uniform vec3 Tint;", "vec4(Tint, 1)")]).render("."), CENTRE, RED);
}

#[test]
fn a_mask_without_a_named_depth_reaches_a_picture_of_several_samples() {
    let passes =
        r#"(draw: "left", to: [], stencil: (pass: Replace)), (draw: All, shader: "tint.frag", stencil: (test: Equal))"#;
    let project = project(&format!("{TWO_QUADS}, passes: [{passes}]"), &[]);
    assert_eq!(project.run("render -o out.png --size 64x64 --msaa 4").status, 0);
    assert_pixel(&project.picture("out.png"), LEFT, RED);
    assert_pixel(&project.picture("out.png"), RIGHT, BLACK);
}

#[test]
fn a_target_can_have_the_sky_and_keeps_its_zeros_where_our_material_has_no_output() {
    let fields = r#"environment: (image: "builtin:sky"), models: [(model: "builtin:quad")], targets: {"A": (), "B": ()},
        passes: [(draw: All, to: ["A", "B"], clear: Background), (draw: All)]"#;
    let project = project(fields, &[]);
    let [picture, first, second] = [".", "--target A", "--target B"].map(|flags| project.render_with_warnings(flags).0);
    assert!(picture.pixels().zip(first.pixels()).all(|(a, b)| a[2].abs_diff(b[2]) <= 1));
    assert!(picture.get_pixel(2, 2)[2] > 100 && second.pixels().all(|pixel| pixel.0[..3] == BLACK));
}

#[test]
fn a_post_pass_has_the_depth_of_a_scene_that_went_through_a_target_or_is_seen_from_a_view() {
    let distance = [(
        "far.frag",
        "#include <hotset/depth.glsl>\nuniform sampler2D SceneDepth; uniform float Near, Far;",
        "vec4(linearDepth(texture(SceneDepth, UV).r, Near, Far))",
    )];
    for (passes, expected) in
        [(r#"(draw: All, to: "A"), (shader: "tint.frag")"#, 1.0), (r#"(draw: All, view: "v")"#, 3.0)]
    {
        let fields = format!(
            r#"models: [(model: "builtin:quad")], views: {{"v": (position: (0, 0, 3), near: 2, far: 4)}}, targets: {{"A": ()}},
            passes: [{passes}], post: [(shader: "far.frag")]"#
        );
        assert_numbers(&project(&fields, &distance).float_pixel(".", CENTRE), &[expected; 4]);
    }
}

#[test]
fn each_layer_and_face_counts_towards_the_limit_on_passes() {
    for (target, most_repeats) in [("layers: 256", 16), ("cube: true", 682)] {
        let project = Project::new(&[("a.frag", &fragment_shader("", "vec4(1)"))]);
        for (repeat, is_refused) in [(most_repeats, false), (most_repeats + 1, true)] {
            let pass = format!(r#"(shader: "a.frag", to: ["A"], repeat: {repeat})"#);
            project.write("scene.ron", format!(r#"(targets: {{"A": ({target}, size: (4, 4))}}, passes: [{pass}])"#));
            let checked = project.run("check .");
            assert_eq!(checked.stderr.contains("past the limit of 4096 passes"), is_refused, "{}", checked.stderr);
        }
    }
}
