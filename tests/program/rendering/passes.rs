//! Post passes and full-screen shaders.

use crate::support::png;
use crate::*;

#[test]
fn passes_run_in_order_on_half_floats_and_see_depth() {
    let project = Project::new(&[
        ("scene.ron", &scene(r#"models: [(model: "a.model")], post: [(shader: "one.frag", uniforms: {"Less": 3}), (shader: "two.frag")]"#)),
        ("a.model", "m builtin:quad\ns a.frag"),
        ("a.frag", "void main() { gl_FragColor = vec4(4, 0, 0, 1); }"),
        ("one.frag", "in vec2 TexCoords; uniform sampler2D screenTexture; uniform float Less;\nvoid main() { gl_FragColor = texture(screenTexture, TexCoords) - Less; }"),
        ("two.frag", "#include <hotset/depth.glsl>\nin vec2 UV; uniform sampler2D SceneColor, SceneDepth; uniform float Near, Far;
            void main() { gl_FragColor = vec4(texture(SceneColor, UV).rg * vec2(0.5, -0.2), linearDepth(texture(SceneDepth, UV).r, Near, Far) / 4, 1); }"),
    ]);
    assert_pixel(&project.render("."), [32, 32], [128, 153, 64]);
    assert_eq!(project.run("render -o out.png --size 64x64 --msaa 4").status, 0);
    assert_pixel(&project.picture("out.png"), [32, 32], [128, 153, 64]);
}

const COUNTER: &str = "in vec2 UV; uniform sampler2D PreviousFrame;\nvoid main() { gl_FragColor = texture(PreviousFrame, UV) + vec4(0.125, 0, 0, 0); }";

#[test]
fn feedback_starts_black_and_adds_up() {
    let project = Project::new(&[("a.frag", COUNTER)]);
    assert_eq!(project.run("render a.frag -o out.png --size 8x8 --frames 3").status, 0);
    assert_pixel(&project.picture("out_0001.png"), [4, 4], [32, 0, 0]);
    assert_pixel(&project.picture("out_0003.png"), [4, 4], [96, 0, 0]);
}

#[test]
fn a_pass_keeps_its_feedback_and_its_last_good_program() {
    let project = Project::new(&[("a.frag", COUNTER)]);
    let mut viewer = Viewer::open(&project, &["a.frag", "--no-ui"]);
    viewer.wait_for(RED);
    project.write("a.frag", COUNTER.replace("vec4(0.125, 0, 0, 0)", "vec4(0, 0.125, 0, 0)"));
    viewer.wait_for([255, 255, 0]);
    project.write("a.frag", "typo");
    viewer.wait_for_error();
    assert_eq!(viewer.screen.pixel(MIDDLE), [255, 255, 0]);
}

#[test]
fn shadertoy_and_old_dialects_run_unchanged() {
    let old = "#ifdef GL_ES\nprecision mediump float;\n#endif\nuniform vec2 u_resolution; uniform float u_time; uniform sampler2D u_tex0; varying vec2 v_texcoord;
        void main() { gl_FragColor = vec4(gl_FragCoord.x / u_resolution.x, u_time, texture2D(u_tex0, v_texcoord).b, 1.0); }";
    let shaders = [
        "void mainImage(out vec4 c, in vec2 p) { c = vec4(p.x / iResolution.x, iTime + iMouse.x, texture(iChannel0, p).b * iChannelResolution[0].x / 2., 0); }".to_owned(),
        old.to_owned(),
        format!("#version 100\n#extension GL_OES_standard_derivatives : enable\n{old}"),
        format!("#version 120\n{}", old.replace("u_tex0", "texture")),
        format!("#version 300 es\nprecision highp float;\nout vec4 c;\n{}", old.replace("varying", "in").replace("gl_FragColor", "c").replace("texture2D", "texture")),
    ];
    let project = Project::new(&[]);
    project.write("t.png", png(2, 2, |_, _| [0, 0, 200]));
    for shader in shaders {
        project.write("a.frag", shader);
        assert_pixel(
            &project
                .render("a.frag --time 0.4 --texture iChannel0=t.png --texture u_tex0=t.png --texture texture=t.png"),
            [16, 8],
            [66, 102, 200],
        );
    }
}

#[test]
fn what_webgl_allows_works() {
    let shaders = [
        "#define iTime (iTime + .5)\nvoid mainImage(out vec4 O, vec2 U) { float sum; for (float i; i++ < 2.;) sum += .25; O += vec4(sum, iTime, 0, 0); }",
        "float noise1(float x) { return x; }\nvoid mainImage(\nout vec4 O, vec2 U) {\n#if HW_PERFORMANCE == 1\nO.xy += noise1(.5);\n#endif\n}",
        "uniform float k = .5; void mainImage(out vec4 o, in vec2 p) { o = vec4(k, k + iTime, 0, 0); }",
        "uniform float flat; void main() { float smooth = .5 + flat; gl_FragColor = vec4(smooth, smooth, 0, 0); }",
        "#version 300 es\nprecision highp float; out vec4 c; void main() { c = vec4(unpackHalf2x16(packHalf2x16(vec2(.5))), 0, 0); }",
    ];
    for shader in shaders {
        assert_numbers(
            &Project::new(&[("a.frag", shader)]).json("render a.frag --size 8x8 --probe 1,1")["color"],
            &[0.5, 0.5, 0.0, 0.0],
        );
    }
}

#[test]
fn errors_keep_the_users_lines() {
    let project = Project::new(&[(
        "a.frag",
        "// one\nvoid mainImage(out vec4 c, vec2 p) {\n    c = vec4(iTime, oops, 0, 1);\n}",
    )]);
    assert_eq!(project.diagnostics("a.frag")[0], "a.frag:3 error: `oops' undeclared");
}

#[test]
fn the_tutorials_files_work() {
    let tutorial = include_str!("../../../docs/tutorial.md");
    let project = Project::new(&[]);
    assert_eq!(project.run("new .").status, 0);
    let mut pictures = vec![project.render(". --refine 1")];
    // Each step ends in a file's name and a colon, and then gives the file's whole text, or a line for the scene.
    let pieces: Vec<&str> = tutorial.split("```").collect();
    for [prose, block] in pieces.as_chunks::<2>().0 {
        if let Some(name) = prose.trim_end().strip_suffix("`:").and_then(|text| text.rsplit('`').next()) {
            let text = block.split_once('\n').unwrap().1;
            let scene = project.read("scenes/scene.ron");
            match name {
                "sun" => project.write("scenes/scene.ron", scene.replace("    models:", &format!("{text}    models:"))),
                _ => project.write(name, text),
            }
            pictures.push(project.render(". --refine 1"));
        }
    }
    pictures.dedup();
    assert_eq!(pictures.len(), 3, "the shader and the pass each change the picture");
}
