//! Blending and glass in linear light, and how they meet colours that are not tone mapped.

use crate::*;

const CENTRE: [u32; 2] = [32, 32];
const CLEAR: &str = r#""BaseColor": (1, 1, 1), "Roughness": 0, "Transmission": 1"#;

/// Makes a project whose scene has no sun and no light from the sky.
fn dark(fields: &str, models: &str) -> Project {
    let light = "environment: (intensity: 0), sun: (intensity: 0)";
    Project::new(&[("scene.ron", &scene(&format!("{light}, {fields}, models: [{models}]")))])
}

/// Returns a square that emits this light and reflects none.
fn glowing(fields: &str, colour: &str, strength: f64, alpha: f64) -> String {
    shape(
        "quad",
        fields,
        &format!(r#""BaseColor": (0, 0, 0, {alpha}), "Emissive": {colour}, "EmissiveStrength": {strength}"#),
    )
}

#[test]
fn each_tone_mapping_has_its_curve_with_or_without_layers() {
    // Each number is what the curve makes of grey light at 0.5.
    for (name, shown) in [("None", 0.5), ("Reinhard", 0.3333), ("Neutral", 0.46), ("Aces", 0.5583), ("AgX", 0.4217)] {
        for (strength, alpha) in [(0.5, 1.0), (2.0, 0.25)] {
            let project = dark(&format!("tonemap: {name}"), &glowing("", "(1, 1, 1)", strength, alpha));
            assert_pixel(&project.render("."), CENTRE, to_srgb([shown; 3]));
        }
    }
}

#[test]
fn a_users_shader_is_not_tone_mapped_beside_blending_and_in_order_with_it() {
    let panes = glowing("position: (0.5, 0, 0)", "(1, 1, 1)", 0.0, 0.5)
        + &glowing("position: (0.5, 0, 0.01)", "(1, 1, 1)", 0.0, 0.5);
    let with_users_shader = r#"(model: "a.model", scale: 9, position: (0, 0, -1), uniforms: {"C": (1, 0.6, 0.2, 1)}),
        (model: "b.model", scale: 0.5, position: (0.35, 0.3, 0.3), uniforms: {"C": (0, 0, 1, 0.5)})"#;
    for tonemap in ["Aces", "None"] {
        let project = dark(&format!("tonemap: {tonemap}"), &format!("{panes} {with_users_shader}"));
        project.write("a.model", "m builtin:quad\ns a.frag");
        project.write("b.model", "m builtin:quad\ns a.frag\nblend alpha");
        project.write("a.frag", fragment_shader("uniform vec4 C;", "C"));
        assert_eq!(project.run("render -o out.png --size 64x64 --msaa 4").status, 0);
        let picture = project.picture("out.png");
        assert_eq!(picture.get_pixel(8, 32).0, [255, 153, 51, 255]);
        let [red, green, blue, _] = picture.get_pixel(48, 32).0;
        assert_pixel(&picture, [48, 19], [red / 2, green / 2, blue / 2 + 128]);
        assert!(tonemap != "None" || is_near([red, green, blue], to_srgb([0.25, 0.0796, 0.0083])));
    }
}

#[test]
fn a_transparent_picture_has_the_colour_and_coverage_of_what_blends() {
    let picture = dark("tonemap: Reinhard", &glowing("", "(1, 1, 1)", 1.0, 0.5)).render(". --transparent");
    assert_pixel(&picture, CENTRE, to_srgb([0.5; 3]));
    assert!(picture.get_pixel(32, 32)[3].abs_diff(128) <= 1 && picture.get_pixel(2, 2)[3] == 0);
}

#[test]
fn glass_tints_and_absorbs_and_shows_the_glass_and_blending_behind_it() {
    let lamp = glowing("scale: 9, position: (0, 0, -2)", "(1, 1, 1)", 1.0, 1.0);
    let pane = |z: f32, more: &str| {
        shape("quad", &format!("position: (0, 0, {z})"), &format!(r#""Roughness": 0, "Transmission": 1, {more}"#))
    };
    let solid =
        r#""BaseColor": (1, 1, 1), "Thickness": 0.2, "AttenuationColor": (1, 0.7354, 1), "AttenuationDistance": 0.1"#;
    let stack = [
        pane(0.2, r#""BaseColor": (0.7354, 1, 1)"#),
        pane(0.0, r#""BaseColor": (1, 1, 0)"#),
        glowing("position: (0, 0, -0.2)", "(0, 0, 0)", 0.0, 0.5),
    ];
    for (models, expected) in [
        (pane(0.0, r#""BaseColor": (1, 0, 1)"#), [0.96, 0.0, 0.96]),
        (pane(0.0, solid), [0.96, 0.24, 0.96]),
        (stack.concat(), [0.2304, 0.4608, 0.0]),
    ] {
        assert_pixel(&dark("tonemap: None", &format!("{lamp} {models}")).render("."), CENTRE, to_srgb(expected));
    }
}

#[test]
fn a_glass_ball_turns_what_is_behind_it_round_and_rough_glass_blurs_it() {
    let halves = glowing("scale: 8, position: (-4, 0, -2)", "(1, 0, 0)", 1.0, 1.0)
        + &glowing("scale: 8, position: (4, 0, -2)", "(0, 0, 1)", 1.0, 1.0);
    let left_of_middle =
        |glass: String| *dark("tonemap: None", &format!("{halves} {glass}")).render(".").get_pixel(29, 32);
    let [red, _, blue, _] = left_of_middle(shape("sphere", "scale: 0.5", &format!(r#"{CLEAR}, "Thickness": 1"#))).0;
    assert!(blue > 240 && red < 20, "{red} {blue}");
    let [red, _, blue, _] = left_of_middle(shape("quad", "", CLEAR)).0;
    assert!(red > 240 && blue < 20, "{red} {blue}");
    let [red, _, blue, _] = left_of_middle(shape("quad", "", &CLEAR.replace("ness\": 0", "ness\": 0.7"))).0;
    assert!(red > blue && blue > 120, "{red} {blue}");
}

#[test]
fn the_probe_finds_glass_and_says_what_is_seen_through_it() {
    let project = dark(
        "tonemap: None",
        &(glowing("scale: 9, position: (0, 0, -2)", "(0, 1, 0)", 1.0, 1.0) + &shape("quad", "name: \"pane\"", CLEAR)),
    );
    let probed = project.json("render --size 64x64 --probe 32,32");
    assert_eq!(probed["placement"], "pane");
    assert!(probed["color"][1].as_f64().unwrap() > 0.95, "{probed}");
}

#[test]
fn an_object_within_a_glass_ball_is_magnified_by_its_ior_and_one_in_front_leaves_no_ghost() {
    let ball = shape("sphere", "scale: 1.6", &format!(r#"{CLEAR}, "Thickness": 1, "Specular": 0"#));
    let green_in_middle_row = |fields: &str| {
        let thing = shape("sphere", fields, r#""BaseColor": (0, 0, 0), "Emissive": (0, 1, 0)"#);
        let project = dark("tonemap: None", &format!("{ball} {thing}"));
        project.write("scene.ron", project.read("scene.ron").replace("(0, 0, 1), fov: 90", "(0, 0, 5), ortho: 2"));
        let picture = project.render(".");
        (0..64).filter(|&x| picture.get_pixel(x, 32)[1] > 30).count()
    };
    // A pixel is a thirty-second of a unit.
    assert!(green_in_middle_row("scale: 0.5").abs_diff(24) <= 2);
    assert!(green_in_middle_row("scale: 0.25, position: (0.2, 0, 2)").abs_diff(8) <= 1);
}

/// Returns a pane that neither reflects nor absorbs, over the right half of the picture.
fn invisible_pane(more_uniforms: &str) -> String {
    shape(
        "quad",
        "scale: 2, position: (1, 0, 0)",
        &format!(r#""Roughness": 0, "Transmission": 1, "Ior": 1, {more_uniforms}"#),
    )
}

fn over_background(background: &str, fields: &str, models: &str) -> Project {
    let project = dark(fields, models);
    let text = project.read("scene.ron").replace("background: (0, 0, 0)", &format!("background: {background}"));
    project.write("scene.ron", text);
    project
}

const BESIDE_PANE: [u32; 2] = [24, 32];
const THROUGH_PANE: [u32; 2] = [39, 32];

#[track_caller]
fn assert_pane_is_invisible(picture: &RgbaImage, what: &str) {
    let [beside, through] = [BESIDE_PANE, THROUGH_PANE].map(|[x, y]| picture.get_pixel(x, y).0);
    let is_same = beside.iter().zip(through).all(|(beside, through)| beside.abs_diff(through) <= 4);
    assert!(is_same, "{what}: {beside:?} beside the pane, and {through:?} through it");
}

#[test]
fn clear_glass_does_not_tone_map_the_background() {
    let pane = invisible_pane(r#""BaseColor": (1, 1, 1)"#);
    for tonemap in ["Neutral", "Aces", "AgX", "Reinhard"] {
        for background in ["(0.19, 0.26, 0.3)", "(0.8, 0.7, 0.6)"] {
            let project = over_background(background, &format!("tonemap: {tonemap}, exposure: 1.5"), &pane);
            assert_pane_is_invisible(&project.render("."), &format!("{tonemap} over {background}"));
        }
    }
}

#[test]
fn clear_glass_shows_a_users_shader_as_it_is_also_when_refined() {
    let with_users_shader = r#"(model: "a.model", scale: 9, position: (0, 0, -1)),"#;
    let project =
        dark("tonemap: Neutral", &format!("{with_users_shader} {}", invisible_pane(r#""BaseColor": (1, 1, 1)"#)));
    project.write("a.model", "m builtin:quad\ns a.frag");
    for colour in ["vec4(1, 0, 0, 1)", "vec4(1)", "vec4(0.1, 0.1, 0.2, 1)"] {
        project.write("a.frag", fragment_shader("", colour));
        assert_pane_is_invisible(&project.render("."), colour);
        assert_pane_is_invisible(&project.render(". --refine 2"), colour);
    }
}

#[test]
fn tinted_glass_takes_its_share_of_a_white_background() {
    let project = over_background("(1, 1, 1)", "tonemap: Aces", &invisible_pane(r#""BaseColor": (0.5, 0.5, 0.5)"#));
    assert_pixel(&project.render("."), THROUGH_PANE, [128; 3]);
}

#[test]
fn what_blends_on_the_screen_is_seen_once_whether_it_is_behind_glass_or_before_it() {
    let lamp = glowing("scale: 9, position: (0, 0, -2)", "(0, 1, 0)", 0.5, 1.0);
    let pane = invisible_pane(r#""BaseColor": (1, 1, 1)"#);
    for position in ["(0, 0, -1)", "(0, 0, 0.5)"] {
        let veil = format!(r#"(model: "a.model", scale: 9, position: {position}),"#);
        let project = dark("tonemap: Neutral", &format!("{lamp} {veil} {pane}"));
        project.write("a.model", "m builtin:quad\ns a.frag\nblend alpha");
        project.write("a.frag", fragment_shader("", "vec4(1, 0, 0, 0.5)"));
        assert_eq!(project.run("render -o out.png --size 64x64 --msaa 4").status, 0);
        let picture = project.picture("out.png");
        assert!(picture.get_pixel(BESIDE_PANE[0], BESIDE_PANE[1])[0].abs_diff(128) <= 2);
        assert_pane_is_invisible(&picture, position);
    }
}

#[test]
fn glass_shows_and_tints_the_splats_behind_it() {
    let mut splat = bytemuck::cast_slice(&[0f32, 0.0, 0.0, 9.0, 9.0, 0.01]).to_vec();
    // The colour, and then no rotation.
    splat.extend([200, 200, 0, 255, 255, 128, 128, 128]);
    let capture = r#"(model: "a.splat", position: (0, 0, -1)),"#;
    let project = dark("tonemap: Neutral", &format!("{capture} {}", invisible_pane(r#""BaseColor": (1, 0, 1)"#)));
    project.write("a.splat", splat);
    let picture = project.render(".");
    let [red, green, ..] = picture.get_pixel(BESIDE_PANE[0], BESIDE_PANE[1]).0;
    assert!(red > 180 && green > 180, "{red} {green}");
    assert_pixel(&picture, THROUGH_PANE, [red, 0, picture.get_pixel(BESIDE_PANE[0], BESIDE_PANE[1])[2]]);
}
