//! Refinement, which improves a picture while it stands still. `global_light.rs` has the known answers of its light.

use crate::*;

const MATTE: &str = r#""BaseColor": (1, 1, 1), "Specular": 0"#;

fn project(fields: &str, models: &str) -> Project {
    let project = Project::new(&[("scene.ron", &scene(&format!("tonemap: None, {fields}, models: [{models}]")))]);
    image::Rgb32FImage::from_pixel(16, 8, [0.5; 3].into()).save(project.path("white.hdr")).unwrap();
    project
}

#[test]
fn the_foot_of_a_black_wall_has_half_the_sky_and_a_glowing_wall_lights_it() {
    let light = r#"sun: (intensity: 0), environment: (image: "white.hdr", rotation: 30), refine: 32"#;
    for (glow, expected) in [(0.0, 0.25), (1.0, 0.75)] {
        let black = format!(r#""BaseColor": (0, 0, 0), "Emissive": (1, 1, 1), "EmissiveStrength": {glow}"#);
        let models = shape("quad", "scale: 4", MATTE)
            + &shape("quad", "scale: 8, position: (0.1, 0, 0), rotation: (0, 90, 0)", &black);
        let project = project(light, &models);
        let picture = project.render(".");
        assert!(
            picture.get_pixel(32, 32)[0].abs_diff(to_srgb([expected; 3])[0]) < 10,
            "{:?}",
            picture.get_pixel(32, 32)
        );
        assert!(picture == project.render("."));
        assert_pixel(&project.render(". --refine 0"), [32, 32], to_srgb([0.5; 3]));
    }
}

#[test]
fn edges_are_smoothed_also_for_a_users_shader_and_only_a_radius_softens_shadows() {
    let sun = "environment: (intensity: 0), sun: (direction: (1, 0, 1), shadows: true, radius: 0), refine: 32";
    let blocker = shape("quad", "position: (5, 0, 4), scale: (2, 1, 1)", "");
    let project = project(
        sun,
        &format!(
            r#"{} {blocker} (model: "a.model", position: (-0.484375, 1.25, 0.001))"#,
            shape("quad", "scale: (2, 1, 1)", MATTE)
        ),
    );
    project.write("a.model", "m builtin:quad\ns a.frag");
    project.write("a.frag", fragment_shader("", "vec4(1)"));
    let plain = project.render(". --refine 0");
    let refined = project.render(".");
    assert!(refined.get_pixel(32, 3)[0].abs_diff(188) < 12, "half the light, not {:?}", refined.get_pixel(32, 3));
    let in_penumbra =
        |picture: &RgbaImage| (20..44).filter(|&x| (10..210).contains(&picture.get_pixel(x, 32)[0])).count();
    project.write("scene.ron", project.read("scene.ron").replace("radius: 0", "radius: 2"));
    let widths = [&plain, &refined, &project.render(".")].map(in_penumbra);
    assert!(widths[0] <= 2 && widths[1] <= 2 && widths[2] >= 4, "{widths:?}");
}

/// Waits until the viewer has drawn more than `after` frames and has stopped refining. Returns its frame count.
fn wait_until_refined(viewer: &mut Viewer, after: u64) -> u64 {
    let is_done = |stats: &Value| stats["refining"] == false && stats["frames"].as_u64() > Some(after);
    viewer.wait_for_reply("stats", is_done)["frames"].as_u64().unwrap()
}

#[test]
fn the_window_refines_to_what_render_draws_then_rests_and_starts_again_only_for_the_scene() {
    let models = shape("quad", "scale: 4", "") + &shape("sphere", "scale: 0.6, position: (0.5, 0, 0.3)", "");
    let project = project(r#"refine: 5, post: [(shader: "a.frag")]"#, &models);
    let post =
        |gain: &str| fragment_shader("uniform sampler2D SceneColor;", &format!("texture(SceneColor, UV) * {gain}"));
    project.write("a.frag", post("1.0"));
    let mut viewer = Viewer::open_small(&project, ".");
    let frames = wait_until_refined(&mut viewer, 6);
    project.write("a.frag", post("0.5"));
    viewer.wait_for_event(|event| event["event"] == "reload");
    viewer.click_at([10, 10]);
    viewer.wait_for_reply("stats", |stats| !stats["selected"].is_null());
    let stats = viewer.stats();
    assert!(stats["refining"] == false && stats["frames"].as_u64().unwrap() <= frames + 2, "{stats}");

    viewer.ask(json!({"command": "screenshot", "path": "window.png"}));
    assert_eq!(project.run("render -o out.png --size 64x64 --msaa 0").status, 0);
    assert!(project.picture("window.png") == project.picture("out.png"));
    viewer.ask(json!({"command": "set_camera", "position": [0, 0, 2]}));
    wait_until_refined(&mut viewer, frames + 7);
}

#[test]
fn a_bare_mesh_refines_in_the_window() {
    let project = Project::new(&[("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")]);
    wait_until_refined(&mut Viewer::open_small(&project, "a.obj"), 32);
}
