//! Users' shaders on meshes, with pixel values worked out by hand.

use crate::support::png;
use crate::*;

/// Makes a project with a quad that fills the picture. `statements` go into its model, and `fields` into its placement.
fn quad(statements: &str, fields: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write("scene.ron", scene(&format!("models: [(model: \"a.model\", scale: 2, {fields})]")));
    project.write("a.model", format!("m builtin:quad\n{statements}"));
    project
}

fn fragment(declarations: &str, colour: &str) -> String {
    format!("#version 330 core\n{declarations}\nout vec4 result;\nvoid main() {{ result = vec4({colour}); }}")
}

#[test]
fn inputs_go_by_name_whatever_their_location_and_unknown_ones_by_order() {
    for [position, normal, uv] in
        [["VertPos", "NormVecIn", "TexCoordIn"], ["aPos", "aNormal", "aTexCoords"], ["p", "n", "t"]]
    {
        let vertex = format!(
            "layout(location = 0) in vec3 {position}; layout(location = 2) in vec3 {normal}; layout(location = 1) in vec2 {uv};
             uniform mat4 model, view, projection; out vec3 shown;
             void main() {{ shown = vec3({uv}, {normal}.z); gl_Position = projection * view * model * vec4({position}, 1); }}"
        );
        let project =
            quad("s a.vert a.frag", "", &[("a.vert", &vertex), ("a.frag", &fragment("in vec3 shown;", "shown, 1"))]);
        assert_pixel(&project.render("."), [16, 16], [66, 189, 255]);
    }
}

#[test]
fn unknown_inputs_without_a_location_go_by_the_order_of_declaration() {
    // The linker sees `z` last, and may give it any location.
    let vertex = "in vec3 z; in vec2 m; in vec3 a; uniform mat4 model, view, projection; out vec3 shown;
        void main() { shown = vec3(a.z, m); gl_Position = projection * view * model * vec4(z, 1); }";
    let project =
        quad("s a.vert a.frag", "", &[("a.vert", vertex), ("a.frag", &fragment("in vec3 shown;", "shown, 1"))]);
    assert_pixel(&project.render("."), [16, 16], [255, 66, 189]);
}

#[test]
fn uniforms_reach_structs_arrays_and_blocks_and_the_strongest_wins() {
    let declarations = "struct Lamp { vec3 at; float power; }; uniform Lamp lamps[2]; uniform int steps[3]; uniform bool on;
        layout(std140) uniform Extra { float pad; mat2 turn; } extra; uniform float a = 0.1, b = 0.1, Time = 0.1, Near = 0.1;";
    let statements = "s a.frag\nu lamps[1].at @CameraPos\nu steps 1 2 3\nu extra.turn 1 2 3 4\nu b 0.2\nu Near 0.3\nu lamps[1].power 9";
    let colour =
        "lamps[1].at.z * lamps[1].power, steps[2] + extra.turn[1][0] * 10, on ? a + b * 10 : 0, Time + Near * 10";
    let project = quad(
        statements,
        r#"uniforms: {"on": true, "lamps[1].power": 5}"#,
        &[("a.frag", &fragment(declarations, colour))],
    );
    assert_numbers(&project.json("render --size 8x8 --time 7 --probe 1,1")["color"], &[5.0, 33.0, 2.1, 10.0]);
}

#[test]
fn texels_arrive_as_stored_with_v_upward_at_any_width() {
    let shader = fragment(
        "in vec2 UV; uniform sampler2D T; uniform vec2 TResolution;",
        "texture(T, UV).rg, TResolution.x / 255.0, 0",
    );
    let project = quad("", "", &[("a.frag", &shader)]);
    for extension in ["png", "tga", "bmp", "webp"] {
        let grey = image::GrayImage::from_fn(3, 2, |_, y| [if y == 0 { 188 } else { 20 }].into());
        grey.save(project.path(&format!("t.{extension}"))).unwrap();
        project.write("a.model", format!("m builtin:quad\ns a.frag\nt T t.{extension} nearest"));
        assert_pixel(&project.render("."), [32, 8], [188, 188, 3]);
    }
    project.write("a.model", "m builtin:quad\ns a.frag\nt T t.png nearest srgb");
    assert_pixel(&project.render("."), [32, 8], [128, 128, 3]);
}

#[test]
fn a_cube_comes_from_six_faces_or_one_panorama() {
    let shader =
        fragment("in vec2 UV; uniform samplerCube C;", "texture(C, vec3(UV.x - 0.5, (UV.y - 0.5) * 0.1, 0)).rgb, 1");
    let project = quad("s a.frag\nt C x.png k.png k.png k.png k.png k.png", "", &[("a.frag", &shader)]);
    project.write("x.png", png(64, 64, |_, y| if y < 32 { RED } else { GREEN }));
    project.write("k.png", png(64, 64, |_, _| BLUE));
    let check = |picture: RgbaImage| {
        assert_pixel(&picture, [56, 4], RED);
        assert_pixel(&picture, [56, 60], GREEN);
        assert_pixel(&picture, [8, 32], BLUE);
    };
    check(project.render("."));
    project.write(
        "all.png",
        png(256, 128, |x, y| {
            if x < 128 {
                BLUE
            } else if y < 64 {
                RED
            } else {
                GREEN
            }
        }),
    );
    project.write("a.model", "m builtin:quad\ns a.frag\nt C all.png");
    check(project.render("."));
}

#[test]
fn blending_culling_and_a_negative_scale() {
    let project = quad("s a.frag", "", &[("a.frag", &fragment("", "1, 0, 0, 0.5"))]);
    for (statement, placement, expected) in [
        ("", "", RED),
        ("blend alpha", "", [128, 0, 128]),
        ("blend add", "", [128, 0, 255]),
        ("", "rotation: (0, 180, 0)", BLUE),
        ("cull front", "rotation: (0, 180, 0)", RED),
        ("", "scale: (-1, 1, 1)", RED),
    ] {
        project.write("a.model", format!("m builtin:quad\ns a.frag\n{statement}"));
        project.write(
            "scene.ron",
            format!(
                "(camera: (position: (0, 0, 1)), background: (0, 0, 1), models: [(model: \"a.model\", {placement})])"
            ),
        );
        let (picture, warnings) = project.render_with_warnings(".");
        assert_eq!(warnings.contains("backs of faces"), expected == BLUE, "{warnings}");
        assert_pixel(&picture, [32, 32], expected);
        assert_eq!(picture.get_pixel(32, 32)[3], 255);
    }
}

#[test]
fn a_fixed_sky_stays_behind_and_around_the_camera() {
    let project = Project::new(&[
        ("scene.ron", r#"(models: [(model: "builtin:cube"), (model: "sky.model", fixed: true, scale: 0.001)])"#),
        ("sky.model", "m builtin:cube\ns sky.frag\ncull front"),
        ("sky.frag", &fragment("uniform vec3 CameraPos;", "CameraPos + vec3(0, 0, 1), 1")),
    ]);
    let picture = project.render(". --eye 0,0,5");
    assert_pixel(&picture, [2, 2], BLUE);
    assert_ne!(picture.get_pixel(32, 32).0, [0, 0, 255, 255]);
}

#[test]
fn geometry_stages_defines_and_include_folders() {
    let geometry = "#version 330 core\nlayout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position + vec4(SHIFT, 0, 0, 0); EmitVertex(); } }";
    let project = quad(
        "s a.vert a.geom a.frag\ndefine SHIFT 0.5\ndefine LEVEL 1",
        "",
        &[
            ("a.vert", "in vec3 Position; void main() { gl_Position = vec4(Position, 1); }"),
            ("a.geom", geometry),
            (
                "a.frag",
                &fragment("#if LEVEL > 1\n#include \"deep/a.glsl\"\n#else\n#include \"gone.glsl\"\n#endif", "COLOR, 1"),
            ),
            ("library/deep/a.glsl", "#include \"../b.glsl\""),
            ("library/b.glsl", "#define COLOR vec3(0, 1, 0)"),
        ],
    );
    let picture = project.render(". -I library -D LEVEL=2");
    assert_pixel(&picture, [24, 32], BLACK);
    assert_pixel(&picture, [56, 32], GREEN);
    assert_eq!(project.diagnostics("."), ["a.frag:5 error: cannot find `gone.glsl`"]);
}

#[test]
fn our_library_computes_what_it_says() {
    let includes =
        ["color", "noise", "tonemap", "depth"].map(|name| format!("#include <hotset/{name}.glsl>\n")).concat();
    let calls = "probe(hsvToRgb(vec3(0.5, 1, 0.8)));\nprobe(rgbToHsv(vec3(0, 0.8, 0.8)));\nprobe(srgbToLinear(vec3(0.5)).x);
        probe(tonemapNeutral(vec3(0.5, 0.2, 0.1)));\nprobe(linearDepth(0.5, 1.0, 3.0));\nprobe(abs(fractalNoise(vec2(3.3), 4) - 0.5) < 0.5);";
    let project =
        Project::new(&[("a.frag", &format!("{includes}void main() {{\n{calls}\ngl_FragColor = vec4(0); }}"))]);
    let probes = &project.json("render a.frag --size 8x8 --probe 0,0")["probes"];
    let expected: [&[f64]; 6] = [&[0.0, 0.8, 0.8], &[0.5, 1.0, 0.8], &[0.214], &[0.46, 0.16, 0.06], &[1.5], &[1.0]];
    for (index, values) in expected.iter().enumerate() {
        assert_numbers(&probes[index]["value"], values);
    }
}

#[test]
fn the_probe_gives_floats_placement_position_and_labelled_values() {
    let shader = "in vec2 UV; out vec4 color;\nvoid main() {\n    probe(UV * 2.0); if (UV.x > 0.9) probe(1);\n    color = vec4(-2.5, 300, 0.125, 0.5);\n}";
    let project = quad("s a.frag\nblend alpha", "name: \"wall\"", &[("a.frag", shader)]);
    let probe = project.json("render --size 4x4 --probe 0,1");
    assert_eq!((&probe["color"], &probe["placement"]), (&json!([-2.5, 300.0, 0.125, 0.5]), &json!("wall")));
    assert_numbers(&probe["position"], &[-0.75, 0.25, 0.0]);
    assert_eq!(
        probe["probes"],
        json!([{"file": "a.frag", "line": 3, "source": "probe(UV * 2.0)", "value": [0.25, 1.25]}])
    );
}

#[test]
fn nan_and_infinity_are_painted() {
    let project = quad(
        "s a.frag",
        "",
        &[("a.frag", &fragment("in vec2 UV; uniform float zero = 0.0;", "vec3(step(0.5, UV.x) / zero), 1"))],
    );
    let picture = project.render(". --show nan");
    assert_pixel(&picture, [8, 32], [255, 0, 255]);
    assert_pixel(&picture, [56, 32], [0, 255, 255]);
}

#[test]
fn silent_mistakes_get_a_warning_but_an_unused_uniform_does_not() {
    let project = Project::new(&[
        (
            "scene.ron",
            "(models: [\n(model: \"a.model\", uniforms: {\"Hase\": 1,\n\"Haze\": (1, 2)}),\n(model: \"b.model\",\nscale: 0)])",
        ),
        ("a.model", "m a.obj\ns a.vert a.frag\nu Tint 1 0\nu Unused 1\nu tint 1 1 1"),
        ("b.model", "m builtin:cube\ns b.vert b.frag"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"),
        ("a.vert", "in vec3 Position;\nin vec2 TexCoord;\nvoid main() { gl_Position = vec4(Position, TexCoord.x); }"),
        (
            "a.frag",
            &fragment(
                "uniform sampler2D Map;\nuniform vec3 Tint; uniform float Haze, Unused;",
                "texture(Map, Tint.xy) * Haze",
            ),
        ),
        ("b.vert", "\nvoid main() {}"),
        ("b.frag", &fragment("in vec4 Shade;", "Shade")),
    ]);
    let mut diagnostics = project.diagnostics(".");
    diagnostics.sort();
    let expected = [
        "a.frag:2 warning: the sampler `Map` has no texture; add `t Map IMAGE` to the model",
        "a.model:3 warning: `Tint` takes 3 numbers, but is given 2",
        "a.model:5 warning: `tint` appears nowhere in the shaders; did you mean `Tint`?",
        "a.vert:2 warning: `TexCoord` is read, but the mesh has no UVs",
        "b.frag:2 warning: `Shade` is read, but the stage before does not write it; it writes nothing",
        "b.vert:2 warning: this vertex shader never writes `gl_Position`, so nothing is drawn",
        "scene.ron:2 warning: `Hase` appears nowhere in the shaders; did you mean `Haze`?",
        "scene.ron:3 warning: `Haze` takes 1 number, but is given 2",
        "scene.ron:5 warning: a scale of zero leaves nothing to see",
    ];
    assert_eq!(diagnostics, expected);
}

#[test]
fn colours_up_to_255_and_a_built_in_matrix_of_another_size_get_a_warning() {
    let project = Project::new(&[
        ("scene.ron", "(background: (0, 0, 2),\nsun: (color: (255, 240, 200)), models: [(model: \"a.model\")])"),
        ("a.model", "m builtin:cube\ns a.frag"),
        ("a.frag", &fragment("uniform mat4 normalMatrix; uniform vec2 view = vec2(1);", "normalMatrix * view.xyxy")),
    ]);
    let expected = [
        "scene.ron:2 warning: colours run from 0 to 1, not to 255",
        "a.frag:2 warning: the built-in `normalMatrix` is a mat3, so this one is all zeros; declare it as a mat3",
    ];
    assert_eq!(project.diagnostics("."), expected);
}

#[test]
fn a_negative_number_for_an_unsigned_uniform_gets_a_warning() {
    let project = Project::new(&[
        ("a.model", "m builtin:cube\ns a.frag\nu Seed 3 -2"),
        ("a.frag", &fragment("uniform uvec2 Seed;", "vec4(Seed.xyxy)")),
    ]);
    assert_eq!(project.diagnostics("a.model"), ["a.model:3 warning: `Seed` is unsigned, but is given -2"]);
}

#[test]
fn a_course_scene_draws_in_file_order_with_blending() {
    let project = Project::new(&[
        ("scenes/main.scene", "e far\nm models/a.model\ns 9\n\ne near\nm models/a.model\np 0 0 1\ns 0.3\n"),
        ("models/a.model", "m builtin:quad\ns shaders/a.frag"),
        ("shaders/a.frag", &fragment("", "1, 0, 0, 0.5")),
    ]);
    let picture = project.render(".");
    // Half red over the default background of (0.19, 0.26, 0.30), once and twice.
    assert_pixel(&picture, [2, 2], [152, 33, 38]);
    assert_pixel(&picture, [32, 32], [203, 17, 19]);
}

#[test]
fn an_integer_initialiser_keeps_all_its_bits() {
    let shader = fragment("uniform int a = 123456789; uniform uint b = 4000000001u;", "a % 1000, b % 1000u, 0, 1");
    let project = quad("s a.frag", "", &[("a.frag", &shader)]);
    assert_eq!(project.json("render --size 4x4 --probe 1,1")["color"], json!([789.0, 1.0, 0.0, 1.0]));
}

/// Returns what `check` says about a shader whose `main` has these statements, from line 4 on.
fn check_statements(statements: &str) -> String {
    let shader = format!("out vec4 c;\nvoid main() {{\nfloat x = 0.5;\n{statements}\nc = vec4(x);\n}}");
    Project::new(&[("a.frag", &shader)]).run("check a.frag").stderr
}

#[test]
fn a_probe_is_accepted_wherever_a_function_call_is() {
    for statements in [
        "if (x > 0.0) probe(x); else probe(-x);",
        "probe(x), x += 1.0;",
        "for (int i = 0; i < 2; probe(i), i++) x += 1.0;",
        "#define SHOW(value) probe(max(value, 0.0))\nSHOW(x);",
        "probe(\n#if __VERSION__ > 100\nx\n#else\n-x\n#endif\n);",
    ] {
        let stderr = check_statements(statements);
        assert!(!stderr.contains("a.frag:"), "{statements}: {stderr}");
    }
}

#[test]
fn a_mistake_in_or_beside_a_probe_is_an_error_while_the_probe_is_off() {
    let after_many_calls = format!("{}\nprobe(xx);", "probe(x);".repeat(64));
    for (statements, line) in [
        ("x = 1.0\nprobe(x);", 5),
        ("probe(x)", 5),
        ("if (x > 0.0) probe(x)\nx = 1.0;", 5),
        ("#define SHOW(value) probe(value)\nx = 1.0\nSHOW(x);", 6),
        ("#define SHOW(value) probe(value)\nSHOW(xx);", 4),
        ("x = probe(x) 1.0;", 4),
        ("probe(xx);", 4),
        ("probe();", 4),
        ("probe(x, x);", 4),
        ("probe(x;", 4),
        ("probe(x\n+ x\n);\nx = oops;", 7),
        (&after_many_calls, 5),
    ] {
        let stderr = check_statements(statements);
        let first_error = stderr.lines().find(|line| line.contains(": error: ")).unwrap_or_default();
        assert!(first_error.starts_with(&format!("a.frag:{line}:")), "{statements}: {stderr}");
    }
}

#[test]
fn a_shader_with_no_room_for_the_probes_outputs_is_still_accepted() {
    let shader = "layout(location = 0) out vec4 c; layout(location = 6) out vec4 d;
        void main() { probe(1); c = d = vec4(1); }";
    let stderr = Project::new(&[("a.frag", shader)]).run("check a.frag").stderr;
    assert!(stderr.contains("warning: `probe` shows nothing") && !stderr.contains(": error: "), "{stderr}");
}

#[test]
fn a_bad_probe_is_named_and_hides_no_other() {
    for (bad, complaint) in [("probe(dd);", "dd"), ("probe(vec3(1, 2));", "vec3"), ("probe(mat3(d));", "column")] {
        let shader = format!("out vec4 c;\nvoid main() {{\nfloat d = 1.5;\nprobe(d);\n{bad}\nc = vec4(d);\n}}");
        let finished = Project::new(&[("a.frag", &shader)]).run("render a.frag --size 8x8 --probe 4,4");
        let first_line = finished.stderr.lines().next().unwrap_or_default();
        assert!(first_line.starts_with("a.frag:5:1: error: ") && first_line.contains(complaint), "{bad}: {first_line}");
        let probed: Value = serde_json::from_str(&finished.stdout).unwrap();
        assert_numbers(&probed["probes"][0]["value"], &[1.5]);
    }
    let project = Project::new(&[("a.frag", "out vec4 c; void main() { probe(mat2(1, 2, 3, 4)); c = vec4(1); }")]);
    assert_numbers(&project.json("render a.frag --size 8x8 --probe 4,4")["probes"][0]["value"], &[1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_uniform_that_nothing_sets_and_a_varying_that_nothing_writes_are_named_and_zero() {
    let vertex = "in vec3 Position;\nout vec3 shade;\nvoid main() { gl_Position = vec4(Position * 2.0, 1); }";
    let declarations = "in vec3 shade; uniform vec3 Sundirection; uniform float gain, set;";
    let files = [("a.vert", vertex), ("a.frag", &fragment(declarations, "shade + Sundirection + gain + set, 1"))];
    let project = quad("s a.vert a.frag", "uniforms: {\"set\": 0.2}", &files);
    let mut diagnostics = project.diagnostics(".");
    diagnostics.sort();
    let expected = [
        "a.frag:2 warning: nothing sets `Sundirection`, so it is zero; did you mean `SunDirection`?",
        "a.frag:2 warning: nothing sets `gain`, so it is zero; give it an initialiser, a `u` line or an entry in `uniforms`",
        "a.vert:2 warning: `shade` is never written, but the next stage reads it",
    ];
    assert_eq!(diagnostics, expected);
    assert_eq!(project.run("render -o out.png --size 64x64").status, 0);
    assert_pixel(&project.picture("out.png"), [32, 32], [51; 3]);
}

#[test]
fn samplers_of_two_kinds_can_share_a_line() {
    let declarations = "uniform samplerCube Sky; uniform sampler2D Flat;";
    let shader = fragment(declarations, "texture(Sky, vec3(0, 0, 1)).rgb + texture(Flat, vec2(0)).rgb, 1");
    let project = quad("s a.frag\nt Sky red.png\nt Flat blue.png", "", &[("a.frag", &shader)]);
    project.write("red.png", png(4, 2, |_, _| RED));
    project.write("blue.png", png(2, 2, |_, _| BLUE));
    assert_pixel(&project.render("."), [32, 32], [255, 0, 255]);
}
