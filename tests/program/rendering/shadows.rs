//! Shadows from lamps, near the camera in a large scene, and on the ground.

use crate::*;

const MATTE: &str = r#""BaseColor": (1, 1, 1), "Specular": 0"#;

fn render(text: &str, flags: &str) -> RgbaImage {
    Project::new(&[("scene.ron", text)]).render(&format!(".{flags}"))
}

#[test]
fn a_point_light_casts_shadows_every_way_and_a_spot_within_its_cone() {
    // Each has the camera's direction and up vector, and the rotation that turns the wall and the blocker to face it.
    let towards_minus_z = ["0, 0, -1", "0, 1, 0", "0, 0, 0"];
    for (lamp, [direction, up, rotation]) in [
        ("Point(", ["1, 0, 0", "0, 1, 0", "0, -90, 0"]),
        ("Point(", ["-1, 0, 0", "0, 1, 0", "0, 90, 0"]),
        ("Point(", ["0, 1, 0", "0, 0, 1", "90, 0, 0"]),
        ("Point(", ["0, -1, 0", "0, 0, -1", "-90, 0, 0"]),
        ("Point(", ["0, 0, 1", "0, 1, 0", "0, 180, 0"]),
        ("Point(", towards_minus_z),
        (r#"Spot(name: "a", direction: (0, 0, -1), angle: 40,"#, towards_minus_z),
        (r#"Spot(name: "a", direction: (0, 0, -1), angle: 80,"#, towards_minus_z),
    ] {
        // The camera starts past the blocker, which shades the wall up and to the right of its middle.
        let objects = shape("quad", "scale: 9, position: (0, 0, -2)", MATTE)
            + &shape("quad", "scale: 0.1, position: (0.1, 0.1, -0.5)", "");
        let text = format!(
            "(camera: (position: (0, 0, 0), look_at: ({direction}), up: ({up}), fov: 53.13, near: 1), environment: (intensity: 0), sun: (intensity: 0),
            lights: [Point(intensity: 0), {lamp} intensity: 4, shadows: true)], models: [(rotation: ({rotation}), children: [{objects}])])"
        );
        let picture = render(&text, "");
        assert_pixel(&picture, [45, 19], BLACK);
        assert!(
            [[19, 19], [19, 45], [45, 45]].iter().all(|&[x, y]| picture.get_pixel(x, y)[0] > 200),
            "{lamp} {direction}"
        );
    }
}

#[test]
fn the_suns_shadow_is_sharp_near_the_camera_on_a_plain_of_four_kilometres() {
    let objects = shape("plane", "scale: 4000", MATTE) + &shape("plane", "position: (1.5, 1, 0), scale: (1, 1, 9)", "");
    let text = format!(
        "(camera: (position: (0, 1.5, 0), look_at: (0, 0, 0), up: (0, 0, -1), fov: 30), environment: (intensity: 0),
        sun: (direction: (1, 1, 0), shadows: true), models: [{objects}])"
    );
    let picture = render(&text, "");
    assert_pixel(&picture, [35, 32], BLACK);
    assert!(picture.get_pixel(28, 32)[0] > 200);
}

#[test]
fn the_ground_is_seen_only_by_its_shadow_also_in_a_transparent_picture() {
    let text = format!(
        "(camera: (position: (0, 5, 0), look_at: (0, 0, 0), up: (0, 0, -1)), background: (1, 1, 1), tonemap: None, ground: true,
        environment: (intensity: 0), sun: (direction: (-1, 1, 0)), models: [{}])",
        shape("cube", "", MATTE)
    );
    let picture = render(&text, "");
    assert_pixel(&picture, [46, 32], BLACK);
    assert_eq!(picture.get_pixel(18, 32).0, [255; 4]);
    let picture = render(&text, " --transparent");
    assert_eq!([picture.get_pixel(46, 32)[3], picture.get_pixel(18, 32)[3]], [255, 0]);
}

#[test]
fn clear_glass_lets_the_sun_through() {
    for (transmission, is_lit) in [(0, false), (1, true)] {
        let pane = shape("quad", "position: (2, 0, 2)", &format!(r#""Transmission": {transmission}"#));
        let fields = format!(
            "environment: (intensity: 0), sun: (direction: (1, 0, 1), shadows: true), models: [{} {pane}]",
            shape("quad", "scale: 2", MATTE)
        );
        assert_eq!(render(&scene(&fields), "").get_pixel(32, 32)[0] > 100, is_lit);
    }
}

#[test]
fn a_shader_that_names_transmission_casts_a_shadow_and_its_nan_stays_where_it_is() {
    let pane = r#"(model: "a.model", position: (2, 0, 2))"#;
    let fields = format!(
        "sun: (direction: (1, 0, 1), intensity: 3, shadows: true), models: [{} {pane}]",
        shape("quad", "scale: 4", MATTE)
    );
    let project = Project::new(&[("scene.ron", &scene(&fields)), ("a.model", "m builtin:quad\ns a.frag")]);
    let shader = |line: &str| {
        format!(
            "#include <hotset/material.glsl>\nout vec4 c;\nvoid main() {{ Surface s = meshSurface(); {line} c = finish(s); }}"
        )
    };
    project.write("a.frag", shader(""));
    let plain = project.render(". --refine 8");
    assert!(plain.get_pixel(32, 32)[0] < plain.get_pixel(2, 32)[0] - 20);
    project.write("a.frag", shader("s.transmission = step(9.0, WorldPos.y); s.emissive = vec3(sqrt(-1.0 - UV.x));"));
    for (found, expected) in project.render(". --refine 8").pixels().zip(plain.pixels()) {
        assert!(found[0].abs_diff(expected[0]) < 12, "{found:?} is not {expected:?}");
    }
}
