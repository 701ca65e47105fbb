//! The built-in material, its light, and the debug views.

use crate::support::png;
use crate::*;

const DARK: &str = "environment: (intensity: 0)";

/// Returns what the screen shows for grey linear light between 0.08 and 0.8, where tone mapping only takes off 0.04.
fn on_screen(linear: f64) -> Rgb {
    to_srgb([linear - 0.04; 3])
}

fn picture_of(fields: &str) -> RgbaImage {
    Project::new(&[("scene.ron", &scene(fields))]).render(".")
}

/// Returns a rough white square that fills the picture.
fn wall(uniforms: &str) -> String {
    format!("(model: \"builtin:quad\", scale: 2, uniforms: {{\"BaseColor\": (1, 1, 1), \"Roughness\": 1, {uniforms}}})")
}

#[test]
fn the_sun_lights_and_exposure_have_their_stated_strength() {
    // A rough white surface gives back 0.99 as matte and 0.01 as gloss.
    let lit = |light: &str| picture_of(&format!("{DARK}, {light}, models: [{}]", wall("")));
    assert_pixel(&lit("sun: (direction: (0, 0, 1), intensity: 0.5)"), [32, 32], on_screen(0.5));
    assert_pixel(&lit("sun: (direction: (0, 0, 1)), exposure: -2"), [32, 32], on_screen(0.25));
    let negative = scene(&format!("{DARK}, sun: (direction: (0, 0, 1), intensity: -3), models: [{}]", wall("")));
    assert_pixel(&Project::new(&[("scene.ron", &negative)]).render_with_warnings(".").0, [32, 32], BLACK);
    assert_pixel(
        &lit("sun: (intensity: 0), lights: [Point(position: (0, 0, 2), intensity: 2)]"),
        [32, 32],
        on_screen(0.5),
    );
    let spot =
        lit("sun: (intensity: 0), lights: [Spot(position: (0, 0, 2), direction: (0, 0, -1), angle: 10, intensity: 2)]");
    assert_pixel(&spot, [32, 32], on_screen(0.5));
    assert_pixel(&spot, [48, 32], BLACK);
}

#[test]
fn a_shadow_falls_where_it_should_and_is_not_redrawn_for_nothing() {
    let blocker = r#"(model: "builtin:quad", position: (2.5, 0, 2), scale: 0.5)"#;
    let fields = format!("{DARK}, sun: (direction: (1, 0, 1), shadows: true), models: [{}, {blocker}]", wall(""));
    let project = Project::new(&[("scene.ron", &scene(&fields))]);
    let picture = project.render(".");
    assert_pixel(&picture, [48, 32], BLACK);
    assert_pixel(&picture, [32, 32], on_screen(0.5f64.sqrt()));
    assert_eq!(project.json("bench . --frames 3 --size 64x64 --eye 0,0,30 --json")["shadow_maps"], 0);
}

#[test]
fn a_cut_out_casts_the_shadow_of_what_is_left() {
    let leaf = r#"(model: "leaf.model", position: (2, 0, 2))"#;
    let fields = format!("{DARK}, sun: (direction: (1, 0, 1), shadows: true), models: [{}, {leaf}]", wall(""));
    let model = "m builtin:quad\nt Opacity half.png nearest\nu AlphaCutoff 0.5";
    let project = Project::new(&[("scene.ron", &scene(&fields)), ("leaf.model", model)]);
    project.write("half.png", crate::support::png(2, 1, |x, _| if x == 0 { BLACK } else { WHITE }));
    let picture = project.render(".");
    assert!(picture.get_pixel(24, 32)[0] > 150);
    assert_pixel(&picture, [40, 32], BLACK);
}

#[test]
fn a_users_shader_can_have_the_same_light() {
    let shader = "#include <hotset/pbr.glsl>\nin vec3 WorldPos, WorldNormal;\nvoid main() { gl_FragColor = vec4(toScreen(shade(WorldPos, WorldNormal, vec3(1), 0.0, 1.0)), 1); }";
    let fields = |model: &str| scene(&format!("sun: (shadows: true), exposure: -1, models: [{model}]"));
    let project = Project::new(&[
        ("users.ron", &fields(r#"(model: "a.model", scale: 2)"#)),
        ("a.model", "m builtin:quad\ns a.frag"),
        ("a.frag", shader),
        ("built_in.ron", &fields(&wall(""))),
    ]);
    assert_eq!(project.render("users.ron"), project.render("built_in.ron"));
}

#[test]
fn the_sky_turns_and_can_be_hidden() {
    let project = Project::new(&[]);
    project.write("sky.png", png(64, 32, |x, _| [GREEN, RED, RED, BLUE][x as usize / 16]));
    for (fields, expected) in [("", RED), ("rotation: 135", BLUE), ("show: false", BLACK)] {
        project.write("scene.ron", scene(&format!("environment: (image: \"sky.png\", {fields})")));
        assert_pixel(&project.render("."), [32, 32], expected);
    }
}

#[test]
fn blended_surfaces_are_sorted_and_normal_maps_tilt() {
    let project = Project::new(&[
        ("a.model", "m builtin:quad\ns a.frag\nblend alpha"),
        ("a.frag", "uniform vec3 C; void main() { gl_FragColor = vec4(C, 0.5); }"),
    ]);
    let pane =
        |z: f32, colour: &str| format!("(model: \"a.model\", position: (0, 0, {z}), uniforms: {{\"C\": {colour}}})");
    project.write("scene.ron", scene(&format!("models: [{}, {}]", pane(0.2, "(1, 0, 0)"), pane(0.0, "(0, 1, 0)"))));
    assert_pixel(&project.render("."), [32, 32], [128, 64, 0]);

    // The square's u runs up and its v to the left, so a tilt along u is one along +Y.
    project.write("a.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 1\nvt 0 0\nvt 1 0\nvt 1 1\nf 1/1 2/2 3/3 4/4");
    project.write("n.png", png(1, 1, |_, _| [204, 128, 230]));
    project.write("a.model", "m a.obj\nt NormalMap n.png");
    assert_pixel(&project.render("a.model --show normals"), [32, 32], [127, 204, 230]);
}

#[test]
fn stripes_stay_sharp_at_a_slant_and_no_footprint_is_too_large_to_draw() {
    let square = |u: f32, v: f32| {
        format!("v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt {u} 0\nvt {u} {v}\nvt 0 {v}\nf 1/1 2/2 3/3 4/4")
    };
    let project = Project::new(&[
        ("scene.ron", &scene(r#"models: [(model: "a.model")]"#)),
        ("a.model", "m a.obj\nt Diffuse a.png"),
    ]);
    project.write("a.png", png(64, 64, |x, _| [BLACK, WHITE][x as usize / 2 % 2]));
    // A pixel covers one texel across the stripes and eight along them.
    project.write("a.obj", square(1.0, 8.0));
    let picture = project.render(". --show base-color");
    for x in 0..8 {
        assert_pixel(&picture, [32 + x, 32], [BLACK, WHITE][x as usize / 2 % 2]);
    }
    // Half the light is 188 in sRGB.
    project.write("a.obj", square(3e6, 1e6));
    assert_pixel(&project.render(". --show base-color"), [32, 32], [188; 3]);
}

#[test]
fn a_model_picks_a_piece_restyles_a_material_and_corrects_the_export() {
    let kit = "mtllib a.mtl\nv -1 0 -1\nv 1 0 -1\nv 0 0 1\nv 9 0 9\no lid\nusemtl paint\nf 1 2 3\no base\nusemtl wood\nf 1 2 4";
    let project = Project::new(&[
        ("a.obj", kit),
        ("a.mtl", "newmtl paint\nKd 1 0 0\nnewmtl wood\nKd 0 0 1"),
        ("a.model", "m a.obj lid\nup z\nscale 0.5\nu BaseColor 1 1 0\nmaterial paint\nu BaseColor 0 1 0"),
    ]);
    assert_numbers(&project.json("info a.model --json")["bounds"]["max"], &[0.5, 0.5, 0.0]);
    assert_pixel(&project.render("a.model --show base-color"), [32, 32], GREEN);
}

#[test]
fn each_debug_view_shows_its_quantity() {
    let project = Project::new(&[("scene.ron", &scene(&format!("models: [{0}, {0}]", wall("\"Metallic\": 0.2"))))]);
    for (show, pixel, expected) in [
        ("normals", [9, 9], [128, 128, 255]),
        ("base-color", [9, 9], WHITE),
        ("metallic", [9, 9], [51; 3]),
        ("roughness", [9, 9], WHITE),
        ("overdraw", [9, 9], [128, 51, 20]),
        ("depth", [9, 9], WHITE),
        ("uv", [1, 62], [33, 33, 77]),
        ("wireframe", [20, 43], [13; 3]),
        ("backfaces --eye 0,0,-1", [9, 9], [255, 26, 26]),
    ] {
        assert_pixel(&project.render(&format!(". --show {show}")), pixel, expected);
    }
}

#[test]
fn tiny_huge_and_distant_things_look_alike() {
    let picture = |scale: f64, x: f64| {
        let ball = format!("(model: \"builtin:sphere\", scale: {scale}, position: ({x}, 0, 0))");
        Project::new(&[("scene.ron", &format!("(sun: (shadows: true), models: [{ball}])"))]).render(".")
    };
    let usual = picture(1.0, 0.0);
    for other in [picture(0.005, 0.0), picture(5000.0, 0.0), picture(1.0, 15_000.0)] {
        assert!(usual.pixels().zip(other.pixels()).filter(|(a, b)| a[0].abs_diff(b[0]) > 6).count() < 30);
    }
}

#[test]
fn instancing_and_culling_save_draws_and_change_no_pixel() {
    let project = Project::swatch();
    let grid = "grid: (count: (40, 40, 1), spacing: (0.5, 0.5, 1))";
    let models = format!(
        r#"(model: "builtin:cube", position: (-10, -10, -1), rotation: (20, 30, 0), scale: 0.2, {grid}),
           (model: "builtin:cube", position: (-10.2, -10, -1), scale: -0.1, {grid}), (model: "models/swatch.model", position: (0, 0, -3))"#
    );
    project.write("scenes/scene.ron", scene(&format!("sun: (shadows: true), models: [{models}]")));
    assert_eq!(project.render("."), project.render(". --no-batching"));
    project.write("scenes/scene.ron", scene(&format!("models: [{models}]")));
    let [batched, plain] =
        ["", " --no-batching"].map(|flag| project.json(&format!("bench . --frames 1 --size 64x64 --json{flag}")));
    assert_eq!([&batched["draw_calls"], &plain["draw_calls"], &plain["triangles"]], [3, 3201, 38_402]);
    assert!(batched["triangles"].as_u64().unwrap() < 3000);
    // Two meshes, one texture and two programs.
    assert_eq!(batched["uploads"], 5);
}

#[test]
fn placements_with_a_colour_each_are_a_few_draws_and_the_same_picture() {
    let cube = |index: usize| {
        let x = index % 20;
        let y = index / 20;
        let colour = format!("({}, {}, 0.5)", index as f32 / 400.0, (index % 7) as f32 / 7.0);
        let more = if index < 100 { r#", "Roughness": 0.2"# } else { "" };
        format!(
            r#"(model: "builtin:cube", position: ({x}, {y}, 0), scale: 0.8, uniforms: {{"BaseColor": {colour}{more}}}),"#
        )
    };
    let others = r#"(model: "builtin:cube", position: (5, 5, 2), uniforms: {"BaseColor": (1, 0, 0, 0.5)}), (model: "builtin:cube", position: (9, 9, 2))"#;
    let models: String = (0..400).map(cube).collect();
    let project = Project::new(&[("scene.ron", &format!("(sun: (shadows: true), models: [{models} {others}])"))]);
    assert_eq!(project.render("."), project.render(". --no-batching"));
    assert!(project.json("bench . --frames 1 --size 64x64 --json")["draw_calls"].as_u64().unwrap() <= 8);
}

/// Returns a closed torus of 576 triangles.
fn torus_obj() -> String {
    const SEGMENTS: usize = 24;
    const SIDES: usize = 12;
    let mut vertices = String::new();
    let mut faces = String::new();
    for segment in 0..SEGMENTS {
        for side in 0..SIDES {
            let around_hole = segment as f32 / SEGMENTS as f32 * std::f32::consts::TAU;
            let around_tube = side as f32 / SIDES as f32 * std::f32::consts::TAU;
            let radius = 1.0 + 0.4 * around_tube.cos();
            let [x, y, z] = [radius * around_hole.cos(), radius * around_hole.sin(), 0.4 * around_tube.sin()];
            vertices += &format!("v {x} {y} {z}\n");
            let corner =
                |segment_step, side_step| (segment + segment_step) % SEGMENTS * SIDES + (side + side_step) % SIDES + 1;
            faces += &format!("f {} {} {} {}\n", corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1));
        }
    }
    vertices + &faces
}

#[test]
fn leaving_out_the_back_of_a_solid_from_the_second_picture_on_changes_no_pixel() {
    let closed = torus_obj();
    let open = &closed[..closed.rfind("f ").unwrap()];
    let project = Project::new(&[("closed.obj", &closed), ("open.obj", open)]);
    let whole = "--eye 0,1,5 --look-at 0,0,0";
    project.write("mirrored.ron", r#"(models: [(model: "closed.obj", scale: (-1, 2, 0.5), rotation: (40, 10, 0))])"#);
    for view in [
        &format!("closed.obj {whole}")[..],
        "closed.obj --eye 1,0,0 --look-at 1,1,0",
        "mirrored.ron",
        "open.obj --eye 2,0,0 --look-at 1,0,0",
    ] {
        let [culled, plain] = ["", " --no-batching"].map(|flag| project.render(&format!("{view} --refine 3{flag}")));
        for ((x, y, found), expected) in culled.enumerate_pixels().zip(plain.pixels()) {
            assert!(found[0].abs_diff(expected[0]) <= 1, "{view}: {found:?} at {x}, {y} is not {expected:?}");
        }
    }
}

#[test]
fn a_gltf_clip_moves_the_mesh_and_its_camera_is_a_view() {
    let gltf = json!({
        "asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin", "byteLength": 68}], "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "accessors": [{"bufferView": 0, "componentType": GLTF_FLOAT, "type": "VEC3", "count": 3},
            {"bufferView": 0, "byteOffset": 36, "componentType": GLTF_FLOAT, "type": "SCALAR", "count": 2},
            {"bufferView": 0, "byteOffset": 44, "componentType": GLTF_FLOAT, "type": "VEC3", "count": 2}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}], "weights": [1]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}],
        "nodes": [{"mesh": 0}, {"name": "front", "camera": 0, "translation": [0, 0, 5]}],
        "animations": [{"name": "back", "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}], "samplers": [{"input": 1, "output": 2}]}],
    });
    let project =
        Project::new(&[("a.gltf", &gltf.to_string()), ("rest.ron", r#"(models: [(model: "a.gltf", animation: "")])"#)]);
    project.write(
        "a.bin",
        bytemuck::cast_slice(&[-1f32, -1., 0., 1., -1., 0., 0., 1., 0., 0., 2., 0., 0., 0., 0., 0., -4.]),
    );
    let depth = |file: &str| {
        json!([project.json(&format!("render {file} --view front --time 2.5 --size 9x9 --probe 4,4"))["depth"]])
    };
    assert_numbers(&depth("a.gltf"), &[6.0]);
    assert_numbers(&depth("rest.ron"), &[5.0]);
    assert_numbers(&project.json("info a.gltf --json")["bounds"]["max"], &[2.0, 2.0, 0.0]);
}

#[test]
fn a_gltf_light_that_grows_from_nothing_shines_once_it_has_a_size() {
    let gltf = json!({
        "asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin", "byteLength": 68}], "bufferViews": [{"buffer": 0, "byteLength": 68}],
        "accessors": [{"bufferView": 0, "componentType": GLTF_FLOAT, "type": "VEC3", "count": 3},
            {"bufferView": 0, "byteOffset": 36, "componentType": GLTF_FLOAT, "type": "SCALAR", "count": 2},
            {"bufferView": 0, "byteOffset": 44, "componentType": GLTF_FLOAT, "type": "VEC3", "count": 2}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 1e6}]}},
        "nodes": [{"mesh": 0}, {"translation": [0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}],
        "animations": [{"channels": [{"sampler": 0, "target": {"node": 1, "path": "scale"}}], "samplers": [{"input": 1, "output": 2}]}],
    });
    let fields = format!(r#"{DARK}, sun: (intensity: 0), models: [(model: "a.gltf")]"#);
    let project = Project::new(&[("a.gltf", &gltf.to_string()), ("scene.ron", &scene(&fields))]);
    let triangle = [-1f32, -1., 0., 1., -1., 0., 0., 1., 0.];
    let times = [0., 2.];
    let scales = [0., 0., 0., 1., 1., 1.];
    project.write("a.bin", bytemuck::cast_slice(&[&triangle[..], &times, &scales].concat()));
    assert_pixel(&project.render_with_warnings(".").0, [32, 32], BLACK);
    assert_pixel(&project.render_with_warnings(". --time 1").0, [32, 32], WHITE);
}
