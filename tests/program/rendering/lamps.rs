//! Many lights: that they add up, and that their shadows are shared out and kept.

use crate::*;

/// Returns a dark scene, with a white matte floor of 32 by 32 that fills the picture from above.
fn yard(lights: &str, models: &str) -> String {
    format!(
        r#"(camera: (position: (0, 20, 0), look_at: (0, 0, 0), up: (0, 0, -1), ortho: 32), tonemap: None,
            sun: (intensity: 0), environment: (intensity: 0), lights: [{lights}],
            models: [(model: "builtin:plane", scale: 32, uniforms: {{"BaseColor": (1, 1, 1), "Specular": 0}}), {models}])"#
    )
}

/// Returns the positions of lamps in a square over that floor.
fn over_the_floor(side: usize) -> Vec<[f64; 3]> {
    let along = |step: usize| (step as f64 + 0.5) / side as f64 * 32.0 - 16.0;
    (0..side * side).map(|index| [along(index % side), 0.5, along(index / side)]).collect()
}

fn points(positions: &[[f64; 3]], fields: &str) -> String {
    positions.iter().map(|[x, y, z]| format!("Point(position: ({x}, {y}, {z}), {fields}),")).collect()
}

#[test]
fn thousands_of_lamps_add_up_to_what_their_falloffs_give() {
    for (side, range) in [(64, Some(1.3)), (10, None)] {
        let positions = over_the_floor(side);
        let fields = format!("intensity: 0.03, range: {range:?}");
        let project = Project::new(&[("scene.ron", &yard(&points(&positions, &fields), ""))]);
        let picture = project.render(".");
        for (x, y, pixel) in picture.enumerate_pixels().step_by(37) {
            let on_floor = [x, y].map(|pixel| f64::from(pixel) / 2.0 - 15.75);
            let light_from = |[x, height, z]: &[f64; 3]| {
                let distance = (x - on_floor[0]).hypot(z - on_floor[1]).hypot(*height);
                let window = range.map_or(1.0, |range: f64| (1.0 - (distance / range).powi(4)).max(0.0));
                0.03 * window * height / distance.powi(3)
            };
            let light: f64 = positions.iter().map(light_from).sum();
            let expected =
                255.0 * if light < 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
            assert!((f64::from(pixel[0]) - expected).abs() < 1.5, "{side}: {x}, {y} is {pixel:?}, not {expected}");
        }
    }
}

#[test]
fn lamps_in_nested_scenes_light_as_those_in_the_scene_do() {
    let spot = "color: (1, 0.5, 0.2), intensity: 0.3, angle: 60";
    let spots: String =
        over_the_floor(8).iter().map(|[x, y, z]| format!("Spot(position: ({x}, {y}, {z}), {spot}),")).collect();
    let grid = r#"(model: "lamp.ron", position: (-14, 0.5, -14), grid: (count: (8, 1, 8), spacing: 4))"#;
    let project = Project::new(&[
        ("lamp.ron", &format!("(lights: [Spot({spot})])")),
        ("nested.ron", &yard("", grid)),
        ("flat.ron", &yard(&spots, "")),
    ]);
    let picture = project.render("nested.ron");
    assert!(picture == project.render("flat.ron"));
    assert!(picture.get_pixel(59, 59)[0] > 100);
}

#[test]
fn each_of_a_hundred_lamps_casts_its_shadow() {
    // A tile hangs just below each lamp, and hides it from all of the floor within its range.
    let tiles = r#"(model: "builtin:plane", position: (-14.4, 0.4, -14.4), scale: 0.4, grid: (count: (10, 1, 10), spacing: 3.2))"#;
    let brightest = |shadows: bool| {
        let lamps = points(&over_the_floor(10), &format!("range: 1, shadows: {shadows}"));
        let picture = Project::new(&[("scene.ron", &yard(&lamps, tiles))]).render(". --eye 0,0.3,0 --look-at 0,-1,0");
        picture.pixels().map(|pixel| pixel[0]).max()
    };
    assert_eq!([false, true].map(brightest), [Some(255), Some(0)]);
}

#[test]
fn only_the_lamps_near_what_moves_draw_their_maps_again() {
    let lamps = points(&over_the_floor(3), "range: 4, shadows: true");
    let maps_in_two_frames = |fields: &str| {
        let cube = format!(r#"(model: "builtin:cube", position: (1, 0.5, 0), {fields})"#);
        let project = Project::new(&[("scene.ron", &yard(&lamps, &cube))]);
        project.json("bench . --frames 2 --size 64x64 --json")["shadow_maps"].clone()
    };
    assert_eq!(maps_in_two_frames(""), 0);
    assert_eq!(maps_in_two_frames("spin: (0, 90, 0)"), 2 * 6);
}

#[test]
fn a_kept_shadow_follows_a_save_that_moves_its_caster() {
    let scene = |x: u8| {
        let tile = format!(r#"(model: "builtin:plane", position: ({x}, 1.5, 1), scale: 1.2)"#);
        yard("Point(position: (0, 3, 2), range: 8, intensity: 99, shadows: true)", &tile)
    };
    let project = Project::new(&[("scene.ron", &scene(0))]);
    let viewer = Viewer::open(&project, &["--no-ui"]);
    viewer.wait_for(BLACK);
    for (x, colour) in [(14, WHITE), (0, BLACK)] {
        project.write("scene.ron", scene(x));
        viewer.wait_for(colour);
    }
}
