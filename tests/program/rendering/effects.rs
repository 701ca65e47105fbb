//! What works on linear light before tone mapping: linear targets and post passes, bloom, fog and depth of field.

use image::Rgba32FImage;

use crate::*;

const CENTRE: [u32; 2] = [32, 32];
const NO_LIGHT: &str = "environment: (intensity: 0), sun: (intensity: 0)";
const CLEAR_GLASS: &str = r#""BaseColor": (1, 1, 1), "Roughness": 0, "Transmission": 1, "Specular": 0"#;

/// Makes a project whose scene has no light. `flat.model` is a square whose shader writes the uniform `Paint`.
fn dark(fields: &str, models: &str) -> Project {
    Project::new(&[
        ("scene.ron", &scene(&format!("{NO_LIGHT}, {fields}, models: [{models}]"))),
        ("flat.model", "m builtin:quad\ns flat.frag"),
        ("flat.frag", &fragment_shader("uniform vec3 Paint;", "vec4(Paint, 1)")),
        ("same.frag", &fragment_shader("uniform sampler2D SceneColor;", "texture(SceneColor, UV)")),
    ])
}

fn replace_in_scene(project: &Project, old: &str, new: &str) {
    let text = project.read("scene.ron");
    assert!(text.contains(old), "{text}");
    project.write("scene.ron", text.replace(old, new));
}

/// Returns a shape that emits white light of this strength, and reflects none.
fn glowing(name: &str, fields: &str, strength: f64) -> String {
    shape(name, fields, &format!(r#""BaseColor": (0, 0, 0), "Emissive": (1, 1, 1), "EmissiveStrength": {strength}"#))
}

fn flat(fields: &str, paint: &str) -> String {
    format!(r#"(model: "flat.model", {fields}, uniforms: {{"Paint": {paint}}}),"#)
}

/// Renders to floats, and returns the linear light of each pixel's red. The scene must have `tonemap: None`.
fn linear_reds(project: &Project, size: &str) -> Vec<f64> {
    let finished = project.run(&format!("render . -o out.exr --size {size} --msaa 0"));
    assert_eq!((finished.status, &finished.stderr[..]), (0, ""));
    let picture: Rgba32FImage = image::open(project.path("out.exr")).unwrap().into_rgba32f();
    picture.pixels().map(|pixel| to_linear(pixel[0].into())).collect()
}

#[test]
fn a_linear_target_gets_light_before_exposure_and_tone_mapping() {
    let fields = r#"exposure: -2, targets: {"Light": (linear: true), "Shown": ()},
        passes: [(draw: All, to: "Light", clear: Background), (draw: All, to: "Shown"), (draw: All)]"#;
    let project = dark(fields, &glowing("quad", "", 20.0));
    replace_in_scene(&project, "background: (0, 0, 0)", "background: (0.5, 0, 1)");
    assert_numbers(&project.float_pixel(". --target Light", CENTRE), &[20.0, 20.0, 20.0, 1.0]);
    assert_numbers(&project.float_pixel(". --target Light", [1, 1]), &[to_linear(0.5), 0.0, 1.0, 1.0]);
    assert!(project.float_pixel(". --target Shown", CENTRE)[0].as_f64().unwrap() < 1.0);
}

#[test]
fn a_linear_post_pass_comes_before_exposure_tone_mapping_and_the_other_post_passes() {
    let fields = r#"exposure: 1, tonemap: Reinhard, post: [(shader: "red.frag"), (shader: "dim.frag", linear: true)]"#;
    let project = dark(fields, &glowing("quad", "", 20.0));
    let post = |colour| fragment_shader("uniform sampler2D SceneColor;", colour);
    project.write("dim.frag", post("texture(SceneColor, UV) / vec4(40, 40, 40, 1)"));
    project.write("red.frag", post("texture(SceneColor, UV) * vec4(1, 0.5, 0, 1)"));
    // A light of 20 / 40 is doubled by the exposure, and Reinhard's curve takes 1 to 0.5.
    let [half, ..] = to_srgb([0.5; 3]);
    assert_pixel(&project.render("."), CENTRE, [half, half / 2, 0]);
}

#[test]
fn a_linear_post_pass_that_copies_its_input_changes_nothing() {
    let models = [
        flat("position: (-0.5, 0.5, 0), scale: 0.6", "(1, 0.6, 0.2)"),
        flat("position: (0.5, 0.5, 0), scale: 0.6", "(0, 1, 0)"),
        glowing("quad", "position: (0.5, -0.5, 0), scale: 0.6", 3.0),
        shape("quad", "position: (0, 0, 0.2), scale: 0.7", CLEAR_GLASS),
        shape(
            "quad",
            "position: (-0.5, -0.5, 0.1), scale: 0.5",
            r#""BaseColor": (1, 0, 0, 0.5), "Emissive": (1, 0, 0)"#,
        ),
    ];
    let project = dark("exposure: -1, post: []", &models.concat());
    replace_in_scene(&project, "background: (0, 0, 0)", "background: (0.2, 0.4, 0.9)");
    let flags = [".", ". --transparent"];
    let plain = flags.map(|flags| project.render(flags));
    replace_in_scene(&project, "post: []", r#"post: [(shader: "same.frag", linear: true)]"#);
    for (flags, plain) in flags.iter().zip(plain) {
        for ((x, y, found), expected) in project.render(flags).enumerate_pixels().zip(plain.pixels()) {
            let is_same = (0..4).all(|channel| found[channel].abs_diff(expected[channel]) <= 3);
            assert!(is_same, "{flags}: ({x}, {y}) is {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn a_linear_effect_keeps_the_multisampled_edge_between_two_colours_for_the_screen() {
    let models =
        flat("scale: 9", "(0.5, 0.5, 1)") + &flat("position: (0, 0, 0.1), rotation: (0, 0, 20)", "(1, 0.5, 0.5)");
    let project = dark("post: []", &models);
    let render = || {
        assert_eq!(project.run("render . -o out.png --size 64x64 --msaa 4").status, 0);
        project.picture("out.png")
    };
    let plain = render();
    assert!(plain.pixels().any(|pixel| (150..230).contains(&pixel[0])));
    replace_in_scene(&project, "post: []", r#"post: [(shader: "same.frag", linear: true)]"#);
    let with_effect = render();
    for (x, y, expected) in plain.enumerate_pixels() {
        assert_pixel(&with_effect, [x, y], [expected[0], expected[1], expected[2]]);
    }
}

#[test]
fn bloom_leaves_an_even_picture_as_it_is() {
    let pane = shape("quad", "scale: 9, position: (0, 0, 0.2)", CLEAR_GLASS);
    for (models, expected) in [
        (glowing("quad", "scale: 9", 0.5), to_srgb([0.46; 3])),
        (flat("scale: 9", "(0.8, 0.6, 0.2)"), [204, 153, 51]),
        (flat("scale: 9", "(1, 0, 0)"), RED),
        (flat("scale: 9", "(0.8, 0.6, 0.2)") + &pane, [204, 153, 51]),
        (pane.clone(), [51, 102, 153]),
    ] {
        let project = dark("bloom: 0.5", &models);
        replace_in_scene(&project, "background: (0, 0, 0)", "background: (0.2, 0.4, 0.6)");
        // Clear glass by itself is nothing to see, which gives a warning.
        let (picture, _) = project.render_with_warnings(".");
        assert_pixel(&picture, CENTRE, expected);
        assert_pixel(&picture, [0, 0], expected);
    }
}

#[test]
fn bloom_spreads_its_share_of_the_light_and_keeps_the_sum() {
    // The square covers 4 by 4 pixels.
    let project = dark("bloom: 0.25, tonemap: None", &glowing("quad", "scale: 0.03125", 20.0));
    let light = linear_reds(&project, "256x256");
    let sum: f64 = light.iter().sum();
    let outside: f64 = light.iter().filter(|&&light| light < 10.0).sum();
    assert!((sum / (16.0 * 20.0) - 1.0).abs() < 0.02, "{sum}");
    assert!((0.2..0.25).contains(&(outside / sum)), "{outside}");
}

/// Returns what the screen shows of a light through red fog that lets a share of it through.
fn through_red_fog(light: [f64; 3], share: f64) -> Rgb {
    to_srgb([light[0] * share + 1.0 - share, light[1] * share, light[2] * share])
}

#[test]
fn fog_mixes_its_colour_into_all_light_by_the_distance() {
    let far_wall = "position: (0, 0, -2), scale: 9";
    let pane = shape("quad", "scale: 9", CLEAR_GLASS);
    let grey = to_linear(0.6);
    for (models, light) in [
        (glowing("quad", far_wall, 0.5), [0.5; 3]),
        (flat(far_wall, "(0, 0.6, 1)"), [0.0, grey, 1.0]),
        (glowing("quad", far_wall, 0.5) + &pane, [0.5; 3]),
        (flat(far_wall, "(0, 0.6, 1)") + &pane, [0.0, grey, 1.0]),
    ] {
        let picture = dark("tonemap: None, fog: (color: (1, 0, 0), density: 0.2)", &models).render(".");
        assert_pixel(&picture, CENTRE, through_red_fog(light, f64::exp(-0.2 * 3.0)));
        // The distance is measured along the ray, which is longer towards the side.
        assert_pixel(&picture, [63, 32], through_red_fog(light, f64::exp(-0.2 * 3.0 * f64::hypot(1.0, 63.0 / 64.0))));
    }
}

#[test]
fn even_fog_hides_the_background_and_fog_with_a_falloff_thins_upwards() {
    let project = dark("tonemap: None, fog: (color: (1, 0, 0), density: 0.2)", &glowing("quad", "scale: 0.2", 1.0));
    replace_in_scene(&project, "background: (0, 0, 0)", "background: (0, 0, 1)");
    assert_pixel(&project.render("."), [32, 0], RED);
    assert_eq!(project.render(". --transparent")[(32, 0)][3], 0);

    // A ray that rises at an angle passes through density / (falloff * sine) of fog, times e for the height of 2.
    replace_in_scene(&project, "density: 0.2", "density: 0.2, falloff: 0.5, height: 2");
    let sine = f64::atan(63.0 / 64.0).sin();
    let picture = project.render(".");
    assert_pixel(&picture, [32, 0], through_red_fog([0.0, 0.0, 1.0], f64::exp(-0.2 * f64::exp(1.0) / (0.5 * sine))));
    assert_pixel(&picture, [32, 63], RED);
    assert_pixel(&picture, CENTRE, through_red_fog([1.0; 3], f64::exp(-0.2 * f64::exp(1.0))));
}

#[test]
fn fog_reaches_the_built_in_material_in_a_target_and_warns_if_it_reaches_nothing() {
    let fields = r#"fog: (color: (1, 0, 0), density: 0.5), targets: {"Light": (linear: true, format: Rgba32F)},
        passes: [(draw: All, to: "Light"), (shader: "same.frag")]"#;
    let project = dark(fields, &glowing("quad", "", 2.0));
    project.write("same.frag", fragment_shader("uniform sampler2D Light;", "texture(Light, UV)"));
    let left = f64::exp(-0.5);
    assert_numbers(&project.float_pixel(". --target Light", CENTRE), &[1.0 + left, 2.0 * left, 2.0 * left, 1.0]);

    replace_in_scene(&project, &glowing("quad", "", 2.0), &flat("scale: 1", "(1, 1, 1)"));
    let diagnostics = project.diagnostics(".");
    assert!(matches!(&diagnostics[..], [only] if only.contains("warning: `fog` does nothing")), "{diagnostics:?}");
}

#[test]
fn a_point_out_of_focus_becomes_a_disc_of_the_thin_lens_size() {
    // The square covers 2 by 2 pixels, at a distance of 4.
    let project = dark("tonemap: None", &glowing("quad", "position: (0, 0, -3), scale: 0.0625", 20.0));
    replace_in_scene(&project, "fov: 90", "fov: 90, aperture: 0.25, focus: 4");
    assert_eq!(linear_reds(&project, "256x256").iter().filter(|&&light| light > 0.2).count(), 4);

    // At the point's distance the cone of rays has a radius of 0.25 * (4 - 2) / 2, which is 8 pixels.
    // A black wall gives the pixels around the point that distance too.
    replace_in_scene(&project, "focus: 4", "focus: 2");
    let wall = glowing("quad", "position: (0, 0, -3.01), scale: 9", 0.0);
    replace_in_scene(&project, "models: [", &format!("models: [{wall}"));
    let light = linear_reds(&project, "256x256");
    let sum: f64 = light.iter().sum();
    let squared_radius = |index: usize| ((index % 256) as f64 - 127.5).powi(2) + ((index / 256) as f64 - 127.5).powi(2);
    let moment: f64 = light.iter().enumerate().map(|(index, light)| light * squared_radius(index)).sum();
    // An even disc has a mean squared radius of half its own.
    let radius = (2.0 * moment / sum).sqrt();
    assert!((radius - 8.0).abs() < 1.0, "{radius}");
    assert!((sum / 80.0 - 1.0).abs() < 0.25, "{sum}");
}

#[test]
fn a_glass_ball_in_focus_keeps_its_edge_before_a_blurred_wall() {
    let glass = r#""BaseColor": (0, 1, 0), "Roughness": 0, "Transmission": 1, "Thickness": 0.5, "Specular": 0"#;
    let models = shape("sphere", "position: (0, 0, -1), scale: 2", glass)
        + &glowing("quad", "position: (0, 0, -9), scale: 90", 1.0);
    let project = dark("tonemap: None", &models);
    replace_in_scene(&project, "fov: 90", "fov: 90, aperture: 0.1, focus: 1.5");
    // The ball takes out all red. Its edge is 30 degrees from the middle, at 128 + 73.9 pixels.
    let light = linear_reds(&project, "256x256");
    assert!(light[128 * 256 + 199] < 0.1 && light[128 * 256 + 204] > 0.9, "{:?}", &light[128 * 256 + 190..][..20]);
}

#[test]
fn a_blurred_edge_before_a_sharp_wall_fades_evenly_to_both_sides() {
    let models = glowing("quad", "position: (0, 0, -3), scale: 9", 0.0)
        + &glowing("quad", "position: (-2, 0, 0), scale: 4", 1.0);
    let project = dark("tonemap: None", &models);
    // The edge is in the middle of the picture, and its blur has a radius of 0.08 * (4 - 1) / 4 * 128 = 7.7 pixels.
    replace_in_scene(&project, "fov: 90", "fov: 90, aperture: 0.08, focus: 4");
    let row = &linear_reds(&project, "256x256")[128 * 256..];
    for (x, covered_share) in [(118, 1.0), (124, 0.78), (127, 0.54), (128, 0.46), (131, 0.22), (137, 0.0)] {
        assert!((row[x] - covered_share).abs() < 0.08, "{:?}", &row[118..138]);
    }
}
