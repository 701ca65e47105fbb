//! 3D targets and textures, texture arrays, and targets of few channels or of integers.

use crate::*;

const CENTRE: [u32; 2] = [32, 32];

/// Makes a project whose shaders are each given by their name, their uniforms and their colour.
fn project(fields: &str, shaders: &[(&str, &str, &str)]) -> Project {
    let project = Project::new(&[("scene.ron", &scene(fields))]);
    for (name, uniforms, colour) in shaders {
        project.write(name, fragment_shader(uniforms, colour));
    }
    project
}

#[test]
fn a_volume_is_drawn_by_slice_and_is_filtered_wrapped_and_mipped_along_its_depth() {
    let fields = r#"targets: {"V": (size: (4, 4), volume: 8, mips: true, wrap: Repeat)},
        passes: [(shader: "fill.frag", to: "V"), (shader: "read.frag")]"#;
    let read = "vec4(at(0.5, 0.0), at(1.0625 + 0.25, 0.0), at(0.5, 3.0), texture(V, vec3(0.5)).g)";
    let at = "uniform sampler3D V; float at(float w, float level) { return textureLod(V, vec3(UV, w), level).r; }";
    let fill = ("fill.frag", "uniform int Layer, LayerCount;", "vec4(Layer, LayerCount, 0, 1)");
    let project = project(fields, &[fill, ("read.frag", at, read)]);
    assert_numbers(&project.float_pixel(".", CENTRE), &[3.5, 2.0, 3.5, 8.0]);
    assert_numbers(&project.float_pixel("--target V --layer 5", [1, 1]), &[5.0, 8.0, 0.0, 1.0]);
    assert_numbers(&project.float_pixel("--target V.1 --layer 3", [1, 1]), &[6.5, 8.0, 0.0, 1.0]);
    assert!(project.run("render -o a.png --target V.1 --layer 4").stderr.contains("0 to 3"));
}

#[test]
fn models_and_compute_shaders_can_fill_a_volume() {
    let fields = r#"models: [(model: "builtin:quad", scale: 4)],
        targets: {"A": (size: (4, 4), volume: 3), "B": (size: (4, 4), volume: 6, format: R32F)},
        passes: [(draw: All, shader: "fill.frag", to: "A"), (shader: "fill.comp")]"#;
    let project = project(fields, &[("fill.frag", "uniform int Layer;", "vec4(Layer)")]);
    project.write(
        "fill.comp",
        "layout(local_size_x = 2) in; layout(r32f) writeonly uniform image3D B;
        void main() { imageStore(B, ivec3(gl_GlobalInvocationID), vec4(gl_GlobalInvocationID.z)); }",
    );
    for (target, expected) in [("A --layer 2", [2.0; 4]), ("B --layer 5", [5.0, 0.0, 0.0, 1.0])] {
        let mut command = project.command();
        command.env_remove("MESA_GL_VERSION_OVERRIDE").env_remove("MESA_GLSL_VERSION_OVERRIDE");
        let finished =
            Finished::from(command.args(format!("render -o out.exr --target {target}").split(' ')).output().unwrap());
        assert_eq!((finished.status, &finished.stderr[..]), (0, ""));
        assert_eq!(image::open(project.path("out.exr")).unwrap().into_rgba32f().get_pixel(3, 3).0, expected);
    }
}

#[test]
fn a_format_of_few_channels_drops_the_others() {
    for (format, expected) in [
        ("R8", [1.0, 0.0]),
        ("Rg8", [1.0, 0.2]),
        ("R16F", [3.0, 0.0]),
        ("Rg16F", [3.0, 0.2]),
        ("R32F", [3.0, 0.0]),
        ("Rg32F", [3.0, 0.2]),
    ] {
        let fields =
            format!(r#"targets: {{"T": (format: {format}, size: (3, 3))}}, passes: [(shader: "a.frag", to: "T")]"#);
        let found = project(&fields, &[("a.frag", "", "vec4(3, 0.2, 5, 7)")]).float_pixel("--target T", [1, 1]);
        assert_numbers(&found, &[expected[0], expected[1], 0.0, 1.0]);
    }
}

#[test]
fn integers_are_cleared_fed_back_probed_and_read_exactly() {
    let fields = r#"targets: {"Count": (format: R32Ui), "Signed": (format: Rg32I)},
        passes: [(to: "Signed", clear: (-7, 9, 0, 0)), (shader: "count.frag", to: "Count"), (shader: "read.frag")]"#;
    let read = "vec4(texture(Count, UV).r % 1000u, texture(Signed, UV).rg, 1)";
    let project = project(fields, &[("read.frag", "uniform usampler2D Count; uniform isampler2D Signed;", read)]);
    project.write(
        "count.frag",
        "in vec2 UV; uniform usampler2D Count; out uvec4 c; void main() { c = texture(Count, UV) + 1000000001u; }",
    );
    assert_numbers(&project.float_pixel(".", CENTRE), &[1.0, -7.0, 9.0, 1.0]);
    assert_eq!(project.run("render -o run.exr --size 8x8 --frames 3").status, 0);
    let third_frame = image::open(project.path("run_0003.exr")).unwrap().into_rgba32f();
    assert_eq!(third_frame.get_pixel(4, 4).0, [3.0, -7.0, 9.0, 1.0]);
    assert_numbers(&project.float_pixel("--target Signed", CENTRE), &[-7.0, 9.0, 0.0, 1.0]);
    let probe = project.json("render --size 64x64 --probe 32,32");
    assert!(probe["passes"].to_string().contains("1000000000"), "{probe}");
}

#[test]
fn a_type_that_does_not_suit_its_target_is_named() {
    let fields = r#"targets: {"T": (format: R32I, volume: 2, size: (2, 2))}, passes: [(shader: "a.frag", to: "T")]"#;
    let found = project(fields, &[("a.frag", "uniform sampler3D T;", "texture(T, vec3(0))")]).diagnostics(".");
    for expected in [
        "a.frag:1 warning: `c` is floats, but the target `T` holds signed integers; make it an `ivec4`, or change the target's `format`",
        "a.frag:2 error: the target `T` holds signed integers, so this must be an `isampler3D`",
    ] {
        assert!(found.iter().any(|line| line == expected), "{found:?}");
    }
    for (target, expected) in [
        ("volume: 2, cube: true", "cannot also be a `cube`"),
        ("volume: 2, format: Depth", "cannot be a `volume`"),
        ("volume: 2, size: (4096, 1)", "limit of 2048"),
        ("format: R32Ui, mips: true", "cannot have `mips`"),
    ] {
        let found = project(&format!(r#"targets: {{"T": ({target})}}"#), &[]).diagnostics(".");
        assert!(found[0].contains(expected), "{found:?}");
    }
}

/// Two slices of 1 by 2 grey texels.
const TEXELS: [u8; 4] = [0, 51, 102, 255];

fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn dds(depth: u32, layers: u32) -> Vec<u8> {
    const HAS_SIZE_FORMAT_AND_DEPTH: u32 = 0x80_1007;
    const R8_UNORM: u32 = 61;
    let mut header = [0; 31];
    header[..6].copy_from_slice(&[124, HAS_SIZE_FORMAT_AND_DEPTH, 2, 1, 0, depth]);
    header[18..21].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
    let dimension = if depth > 1 { 4 } else { 3 };
    [&b"DDS "[..], &little_endian(&header), &little_endian(&[R8_UNORM, dimension, 0, layers, 0]), &TEXELS].concat()
}

fn ktx2(depth: u32, layers: u32) -> Vec<u8> {
    const R8_UNORM: u32 = 9;
    let header = [R8_UNORM, 1, 1, 2, depth, layers, 1, 1, 0];
    let index = [104, 4, 0, 0, 0, 0, 0, 0];
    let level_and_descriptor = [108, 0, 4, 0, 4, 0, 4];
    [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &little_endian(&[&header[..], &index, &level_and_descriptor].concat()), &TEXELS]
        .concat()
}

fn shadertoy_volume() -> Vec<u8> {
    [&b"BIN\n"[..], &little_endian(&[1, 2, 2, 1]), &TEXELS].concat()
}

#[test]
fn files_hold_3d_textures_and_arrays() {
    let volume = ("sampler3D", [0.2, 0.4, 1.0, 0.4]);
    // Each layer of an array is a picture, whose top row is first in the file.
    let array = ("sampler2DArray", [0.0, 1.0, 0.4, 0.102]);
    for (name, bytes, (sampler, expected)) in [
        ("a.dds", dds(2, 1), volume),
        ("a.ktx2", ktx2(2, 0), volume),
        ("a.bin", shadertoy_volume(), volume),
        ("a.dds", dds(1, 2), array),
        ("a.ktx2", ktx2(0, 2), array),
    ] {
        let fields = format!(r#"passes: [(shader: "a.frag", textures: {{"T": "{name}"}})]"#);
        let uniforms = format!(
            "uniform {sampler} T; float at(int y, int z, int level) {{ return texelFetch(T, ivec3(0, y, z), level).r; }}"
        );
        let project =
            project(&fields, &[("a.frag", &uniforms, "vec4(at(1, 0, 0), at(0, 1, 0), at(1, 1, 0), at(0, 0, 1))")]);
        project.write(name, bytes);
        let found = project.float_pixel(".", CENTRE);
        assert!(
            (0..4).all(|index| (found[index].as_f64().unwrap() - expected[index]).abs() < 0.005),
            "{name} {sampler} {found}"
        );

        project.write("a.frag", fragment_shader("uniform sampler2D T;", "texture(T, UV)"));
        assert!(project.diagnostics(".")[0].ends_with(&format!("so this must be a `{sampler}`")));
    }
}

#[test]
fn a_shadertoy_volume_is_read_from_its_file_and_noise_stands_in_for_a_missing_one() {
    let shader = r#"{"renderpass": [{"type": "image", "name": "Image", "outputs": [],
        "inputs": [{"channel": 0, "ctype": "volume", "src": "/media/a/v.bin", "sampler": {"filter": "linear", "wrap": "repeat"}}],
        "code": "void mainImage(out vec4 c, vec2 p) { c = vec4(textureSize(iChannel0, 0), texture(iChannel0, vec3(1.75)).r); }"}]}"#;
    let project = Project::new(&[("toy.json", shader)]);
    let (_, warnings) = project.render_with_warnings("toy.json");
    assert!(warnings.contains("`builtin:noise3d` stands in"), "{warnings}");
    project.write("v.bin", shadertoy_volume());
    assert_numbers(&project.float_pixel("toy.json", CENTRE), &[1.0, 2.0, 2.0, 1.0]);
}
