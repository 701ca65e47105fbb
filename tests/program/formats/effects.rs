//! Shaders that were written for Shadertoy, ISF hosts and glslViewer.

use crate::support::png;
use crate::*;

fn third_frame(project: &Project, arguments: &str) -> RgbaImage {
    let finished = project.run(&format!("render {arguments} -o out.png --size 64x64 --frames 3"));
    assert_eq!((finished.status, &finished.stderr[..]), (0, ""));
    project.picture("out_0003.png")
}

/// Returns the third frame, after checking that `new --from` makes a project that draws the same.
fn third_frame_also_as_project(project: &Project, arguments: &str) -> RgbaImage {
    let picture = third_frame(project, arguments);
    let made = project.run(&format!("new made --from {arguments}"));
    assert_eq!(made.status, 0, "{}", made.stderr);
    assert!(third_frame(project, "made") == picture);
    picture
}

fn main_image(colour: &str) -> String {
    format!("void mainImage(out vec4 c, in vec2 p) {{\nvec2 uv = p / iResolution.xy;\nc = {colour};\n}}")
}

fn red_over_blue() -> Vec<u8> {
    png(8, 8, |_, y| if y < 4 { RED } else { BLUE })
}

#[test]
fn a_shadertoy_has_its_common_code_buffers_cube_and_flipped_images() {
    let buffer = json!({"id": "a", "channel": 0, "type": "buffer"});
    let image = |channel, flip| json!({"channel": channel, "type": "texture", "filepath": "/media/a/t.png", "sampler": {"vflip": flip}});
    let shown = "uv.x < 0.5 ? vec4(texture(iChannel0, uv).r, texture(iChannel1, vec3(0, 1, 0)).y, 0, 1)
        : uv.x < 0.75 ? texture(iChannel2, uv) : texture(iChannel3, uv)";
    let toy = json!({"renderpass": [
        {"type": "image", "code": main_image(shown),
            "inputs": [buffer, {"id": "c", "channel": 1, "type": "cubemap"}, image(2, "true"), image(3, "false")]},
        {"type": "common", "code": "const float STEP = 0.2;"},
        {"type": "buffer", "name": "Buffer A", "inputs": [buffer], "outputs": [{"id": "a"}],
            "code": main_image("iFrame == 0 ? vec4(STEP * 2.0) : texture(iChannel0, uv) + STEP")},
        {"type": "cubemap", "outputs": [{"id": "c"}],
            "code": "void mainCubemap(out vec4 c, in vec2 p, in vec3 from, in vec3 along) { c = vec4(along, 1); }"},
    ]});
    let project = Project::new(&[("toy.json", &toy.to_string())]);
    project.write("t.png", red_over_blue());
    let picture = third_frame_also_as_project(&project, "toy.json");
    for (pixel, colour) in [([8, 8], [204, 255, 0]), ([40, 8], RED), ([56, 8], BLUE)] {
        assert_pixel(&picture, pixel, colour);
    }
}

#[test]
fn a_shadertoy_says_what_it_lacks_and_its_errors_have_the_authors_lines() {
    let toy = |colour| {
        let stock = json!({"channel": 0, "ctype": "texture", "src": "/media/a/stock.jpg"});
        json!({"Shader": {"renderpass": [{"type": "image", "code": main_image(colour), "inputs": [stock]}, {"type": "sound"}]}})
    };
    let project =
        Project::new(&[("a.json", &toy("texture(iChannel0, uv)").to_string()), ("b.json", &toy("oops").to_string())]);
    let (picture, warnings) = project.render_with_warnings("a.json");
    assert!(warnings.contains("`stock.jpg` is not beside the file") && warnings.contains("Sound"), "{warnings}");
    assert_ne!(picture.get_pixel(5, 5), picture.get_pixel(40, 40));
    assert!(project.diagnostics("b.json").contains(&"b.json (Image):3 error: `oops' undeclared".to_owned()));
}

#[test]
fn an_isf_shader_has_its_inputs_passes_imports_and_vertex_shader() {
    let fragment = r#"/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}, {"NAME": "rate", "TYPE": "float", "DEFAULT": 0.2}],
        "IMPORTED": {"grey": {"PATH": "grey.png"}},
        "PASSES": [{"TARGET": "sum", "PERSISTENT": true, "FLOAT": true, "WIDTH": "$WIDTH/16", "HEIGHT": 2}, {}]}*/
        varying vec2 turned;
        void main() {
            if (PASSINDEX == 0) gl_FragColor = IMG_THIS_PIXEL(sum) + vec4(rate, RENDERSIZE.x / 60.0, 0, 0);
            else if (isf_FragNormCoord.x < 0.5) gl_FragColor = vec4(IMG_THIS_PIXEL(sum).rg, IMG_PIXEL(grey, vec2(1)).b, 1);
            else gl_FragColor = IMG_NORM_PIXEL(inputImage, turned);
        }"#;
    let vertex = "varying vec2 turned; void main() { isf_vertShaderInit(); turned = 1.0 - isf_FragNormCoord; }";
    let project = Project::new(&[("a.fs", fragment), ("a.vs", vertex)]);
    project.write("grey.png", png(2, 2, |_, _| [77; 3]));
    project.write("in.png", red_over_blue());
    let picture = third_frame_also_as_project(&project, "a.fs --texture inputImage=in.png");
    assert_pixel(&picture, [8, 8], [153, 51, 77]);
    assert_pixel(&picture, [48, 8], BLUE);
}

#[test]
fn the_stand_in_for_an_isf_filters_input_is_as_large_as_the_picture() {
    let filter = r#"/*{"INPUTS": [{"NAME": "inputImage", "TYPE": "image"}]}*/
        void main() { gl_FragColor = vec4(IMG_SIZE(inputImage), 0, 1); }"#;
    assert_numbers(&Project::new(&[("a.fs", filter)]).float_pixel("a.fs", [0, 0]), &[64.0, 64.0, 0.0, 1.0]);
}

#[test]
fn glsl_viewers_buffers_run_in_order() {
    let shader =
        "uniform sampler2D u_buffer0, u_doubleBuffer0, u_tex0; uniform vec2 u_tex0Resolution; varying vec2 v_texcoord;
        void main() {
        #if defined(BUFFER_0)
            gl_FragColor = vec4(0.2);
        #elif defined(DOUBLE_BUFFER_0)
            gl_FragColor = texture2D(u_doubleBuffer0, v_texcoord) + texture2D(u_buffer0, v_texcoord);
        #else
            gl_FragColor = vec4(texture2D(u_doubleBuffer0, v_texcoord).r, u_tex0Resolution.x, 0, 1);
        #endif
        }";
    assert_pixel(&third_frame_also_as_project(&Project::new(&[("a.frag", shader)]), "a.frag"), [8, 8], [153, 0, 0]);
}

#[test]
fn a_glsl_viewer_shader_goes_on_a_mesh_with_its_background_and_post_processing() {
    let shader = "uniform sampler2D u_scene; uniform vec2 u_resolution;
        #ifdef MODEL_VERTEX_NORMAL
        varying vec3 v_normal;
        #endif
        void main() {
        #if defined(BACKGROUND)
            gl_FragColor = vec4(1, 0, 0, 1);
        #elif defined(POSTPROCESSING)
            gl_FragColor = texture2D(u_scene, gl_FragCoord.xy / u_resolution).grba;
        #elif defined(MODEL_VERTEX_NORMAL) && defined(PLATFORM_LINUX)
            gl_FragColor = vec4(v_normal, 1);
        #endif
        }";
    let mesh = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvn 0 0 1\nf 1//1 2//1 3//1";
    let picture =
        third_frame_also_as_project(&Project::new(&[("a.frag", shader), ("thing.obj", mesh)]), "a.frag thing.obj");
    assert_pixel(&picture, [1, 1], GREEN);
    assert_pixel(&picture, [32, 34], BLUE);
}
