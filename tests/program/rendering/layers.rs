//! Linear light up to one tone-mapping step: blending, glass, and how they meet what is not tone mapped.

use crate::*;

const CENTRE: [u32; 2] = [32, 32];
const CLEAR: &str = r#""BaseColor": (1, 1, 1), "Roughness": 0, "Transmission": 1"#;

fn dark(fields: &str, models: &str) -> Project {
    let light = "environment: (intensity: 0), sun: (intensity: 0)";
    Project::new(&[("scene.ron", &scene(&format!("{light}, {fields}, models: [{models}]")))])
}

/// A square that sends this light and no other.
fn glowing(fields: &str, colour: &str, strength: f64, alpha: f64) -> String {
    shape(
        "quad",
        fields,
        &format!(r#""BaseColor": (0, 0, 0, {alpha}), "Emissive": {colour}, "EmissiveStrength": {strength}"#),
    )
}

#[test]
fn each_tone_mapping_has_its_curve_with_or_without_layers() {
    // Of grey light at 0.5.
    for (name, shown) in [("None", 0.5), ("Reinhard", 0.3333), ("Neutral", 0.46), ("Aces", 0.5583), ("AgX", 0.4217)] {
        for (strength, alpha) in [(0.5, 1.0), (2.0, 0.25)] {
            let project = dark(&format!("tonemap: {name}"), &glowing("", "(1, 1, 1)", strength, alpha));
            assert_pixel(&project.render("."), CENTRE, encoded([shown; 3]));
        }
    }
}

#[test]
fn what_is_ready_for_the_screen_is_unchanged_beside_blending_and_in_order_with_it() {
    let panes = glowing("position: (0.5, 0, 0)", "(1, 1, 1)", 0.0, 0.5)
        + &glowing("position: (0.5, 0, 0.01)", "(1, 1, 1)", 0.0, 0.5);
    let own = r#"(model: "a.model", scale: 9, position: (0, 0, -1), uniforms: {"C": (1, 0.6, 0.2, 1)}),
        (model: "b.model", scale: 0.5, position: (0.35, 0.3, 0.3), uniforms: {"C": (0, 0, 1, 0.5)})"#;
    for tonemap in ["Aces", "None"] {
        let project = dark(&format!("tonemap: {tonemap}"), &format!("{panes} {own}"));
        project.write("a.model", "m builtin:quad\ns a.frag");
        project.write("b.model", "m builtin:quad\ns a.frag\nblend alpha");
        project.write("a.frag", colouring("uniform vec4 C;", "C"));
        assert_eq!(project.run("render -o out.png --size 64x64 --msaa 4").status, 0);
        let picture = project.picture("out.png");
        assert_eq!(picture.get_pixel(8, 32).0, [255, 153, 51, 255]);
        let [red, green, blue, _] = picture.get_pixel(48, 32).0;
        assert_pixel(&picture, [48, 19], [red / 2, green / 2, blue / 2 + 128]);
        assert!(tonemap != "None" || is_near([red, green, blue], encoded([0.25, 0.0796, 0.0083])));
    }
}

#[test]
fn a_transparent_picture_has_the_colour_and_coverage_of_what_blends() {
    let picture = dark("tonemap: Reinhard", &glowing("", "(1, 1, 1)", 1.0, 0.5)).render(". --transparent");
    assert_pixel(&picture, CENTRE, encoded([0.5; 3]));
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
        assert_pixel(&dark("tonemap: None", &format!("{lamp} {models}")).render("."), CENTRE, encoded(expected));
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
fn a_thing_within_a_glass_ball_is_magnified_by_its_ior_and_one_before_it_leaves_no_ghost() {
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
