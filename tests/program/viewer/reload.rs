//! From a save to the pixels, in every way that files get saved.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant, SystemTime};

use crate::support::{Screen, png, swatch};
use crate::*;

const TEXTURE: &str = "textures/white.png";

fn open(project: &Project) -> Viewer {
    let viewer = Viewer::open(project, &["--no-ui"]);
    viewer.wait_for(WHITE);
    viewer
}

fn solid_png(colour: Rgb) -> Vec<u8> {
    png(2, 2, |_, _| colour)
}

/// Returns a colour that differs from one save to the next.
fn shade(save: usize) -> Rgb {
    [(save * 37 % 256) as u8, (save * 91 % 256) as u8, (save % 2 * 200) as u8]
}

#[test]
fn every_kind_of_file_shows_when_it_is_saved() {
    let project = Project::swatch();
    project.write("textures/green.png", solid_png(GREEN));
    let viewer = open(&project);
    let edits = [
        ("scenes/scene.ron", swatch::scene(5).into_bytes(), BLACK),
        ("models/swatch.model", swatch::model("green.png").into(), GREEN),
        ("shaders/swatch.frag", swatch::shader(RED).into(), RED),
        ("shaders/tint.glsl", swatch::include(BLUE).into(), BLUE),
        ("meshes/square.obj", swatch::mesh(5).into(), BLACK),
        (TEXTURE, solid_png(RED), RED),
    ];
    for (name, content, colour) in edits {
        let old = fs::read(project.path(name)).unwrap();
        project.write(name, content);
        viewer.wait_for(colour);
        project.write(name, old);
        viewer.wait_for(WHITE);
    }
}

#[test]
fn every_way_of_saving_works_ten_times_over() {
    let project = Project::swatch();
    let viewer = open(&project);
    let path = project.path(TEXTURE);
    let spare = project.path("textures/white.png~");
    type Way<'a> = &'a dyn Fn(&[u8]) -> std::io::Result<()>;
    let ways: [Way; 4] = [
        &|bytes| fs::write(&path, bytes),
        &|bytes| fs::write(&spare, bytes).and_then(|()| fs::rename(&spare, &path)),
        &|bytes| {
            fs::rename(&path, &spare).and_then(|()| fs::write(&path, bytes)).and_then(|()| fs::remove_file(&spare))
        },
        &|bytes| fs::remove_file(&path).and_then(|()| fs::write(&path, bytes)),
    ];
    for save in 0..40 {
        ways[save / 10](&solid_png(shade(save))).unwrap();
        viewer.wait_for(shade(save));
    }
    assert_eq!(viewer.log(), "");
}

fn last_content_wins(arguments: &[&str]) {
    let project = Project::swatch();
    let viewer = Viewer::open(&project, arguments);
    for save in 1..=50 {
        project.write(TEXTURE, solid_png(shade(save)));
    }
    viewer.wait_for(shade(50));
    project.write(TEXTURE, solid_png(WHITE));
    let stamp = fs::metadata(project.path("shaders/tint.glsl")).unwrap().modified().unwrap();
    for (colour, modified) in [(RED, stamp), (GREEN, stamp), (BLUE, SystemTime::UNIX_EPOCH)] {
        let mut file = File::create(project.path("shaders/tint.glsl")).unwrap();
        file.write_all(swatch::include(colour).as_bytes()).and_then(|()| file.set_modified(modified)).unwrap();
        drop(file);
        viewer.wait_for(colour);
    }
}

#[test]
fn the_last_content_wins_whatever_its_size_and_time() {
    last_content_wins(&["--no-ui"]);
}

#[test]
fn polling_sees_the_same() {
    last_content_wins(&["--no-ui", "--poll"]);
}

/// Does one step of a slow write, and returns a pixel once the viewer has heard of that step. To know when, it saves
/// another file and waits for that. Returns `None` if the machine stalled so long that the viewer may have stopped waiting.
fn seen_after(viewer: &mut Viewer, project: &Project, number: usize, step: impl FnOnce()) -> Option<Rgb> {
    let started = Instant::now();
    step();
    project.write("scenes/scene.ron", format!("{} // {number}", swatch::scene(0)));
    viewer.wait_for_event(|event| event["files"].to_string().contains("scene.ron"));
    let seen = viewer.screen.pixel([200, 20]);
    (started.elapsed() < Duration::from_millis(100)).then_some(seen)
}

#[test]
fn a_slow_or_briefly_empty_file_shows_no_half_and_no_error() {
    let attempt = || {
        let project = Project::swatch();
        let mut viewer = open(&project);
        let mut file = File::create(project.path("meshes/square.obj")).unwrap();
        for (number, line) in swatch::mesh(0).split_inclusive('\n').enumerate() {
            let write = || file.write_all(line.as_bytes()).unwrap();
            assert_eq!(seen_after(&mut viewer, &project, number, write)?, WHITE);
        }
        drop(file);
        assert_eq!(seen_after(&mut viewer, &project, 99, || project.write("shaders/tint.glsl", ""))?, WHITE);
        assert_eq!(viewer.stats()["diagnostics"], 0);
        project.write("shaders/tint.glsl", swatch::include(RED));
        viewer.wait_for(RED);
        Some(())
    };
    wait_until(|| attempt().is_some(), || "every attempt was held up".to_owned());
}

#[test]
fn a_writer_that_keeps_the_file_open_is_noticed() {
    let project = Project::swatch();
    let viewer = open(&project);
    let mut file = File::create(project.path(TEXTURE)).unwrap();
    file.write_all(&solid_png(GREEN)).unwrap();
    viewer.wait_for(GREEN);
}

#[test]
fn folders_can_be_remade_swapped_or_made_late() {
    let project = Project::swatch();
    let mut viewer = open(&project);
    for save in [1, 5] {
        fs::remove_dir_all(project.path("textures")).unwrap();
        project.write(TEXTURE, solid_png(shade(save)));
        viewer.wait_for(shade(save));

        project.write("next/white.png", solid_png(shade(save + 1)));
        fs::rename(project.path("textures"), project.path(&format!("old{save}"))).unwrap();
        fs::rename(project.path("next"), project.path("textures")).unwrap();
        viewer.wait_for(shade(save + 1));
        project.write(TEXTURE, solid_png(shade(save + 2)));
        viewer.wait_for(shade(save + 2));
    }
    project.write("models/swatch.model", swatch::model("not/yet/there.png"));
    assert_eq!(viewer.wait_for_error()["line"], 3);
    project.write("textures/not/yet/there.png", solid_png(BLUE));
    viewer.wait_for(BLUE);
    viewer.wait_for_event(|event| event["event"] == "cleared");
}

#[test]
fn symlinks_are_followed_outside_the_project_and_can_be_repointed() {
    let project = Project::swatch();
    let outside = Project::new(&[]);
    let viewer = open(&project);
    let point = |link: &str, target: &str| {
        symlink(outside.path(target), project.path("link")).unwrap();
        fs::rename(project.path("link"), project.path(link)).unwrap();
    };
    // The link is first the texture itself, and then the texture's folder.
    let steps =
        [(TEXTURE, "a", "a"), (TEXTURE, "b", "b"), ("textures", "c", "c/white.png"), ("textures", "d", "d/white.png")];
    for (index, (link, target, file)) in steps.into_iter().enumerate() {
        if target == "c" {
            fs::remove_dir_all(project.path("textures")).unwrap();
        }
        outside.write(file, solid_png(shade(2 * index)));
        point(link, target);
        viewer.wait_for(shade(2 * index));
        outside.write(file, solid_png(shade(2 * index + 1)));
        viewer.wait_for(shade(2 * index + 1));
    }
}

#[test]
fn an_mtl_its_texture_and_a_gltf_buffer_reload() {
    let gltf = r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "a.bin", "byteLength": 36}], "nodes": [{"mesh": 0}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}]}"#;
    let project = Project::new(&[
        ("scene.ron", &scene(r#"models: [(model: "a.obj"), (model: "a.gltf")]"#)),
        ("a.obj", &format!("mtllib a.mtl\nusemtl x\n{}", swatch::mesh(0))),
        ("a.mtl", "newmtl x\nKd 1 0 0"),
        ("a.gltf", gltf),
    ]);
    project.write("a.bin", [0; 36]);
    project.write("a.png", solid_png(GREEN));
    let viewer = Viewer::open(&project, &["--no-ui", "--show", "base-color"]);
    viewer.wait_for(RED);
    project.write("a.mtl", "newmtl x\nmap_Kd a.png");
    viewer.wait_for(GREEN);
    project.write("a.png", solid_png(BLUE));
    viewer.wait_for(BLUE);
    project.write("a.bin", bytemuck::cast_slice(&[-1f32, -1.0, 0.1, 1.0, -1.0, 0.1, 0.0, 1.0, 0.1]));
    viewer.wait_for(WHITE);
}

#[test]
fn shaders_saved_together_end_right_and_a_shared_include_rebuilds_all() {
    let vertex = |name: &str| {
        format!(
            "in vec3 Position; out vec3 {name}; uniform mat4 model;\n#include \"tint.glsl\"\nvoid main() {{ {name} = TINT; gl_Position = model * vec4(Position, 1); }}"
        )
    };
    let fragment = |name: &str, order: &str| {
        format!("in vec3 {name}; out vec4 color; void main() {{ color = vec4({name}.{order}, 1); }}")
    };
    let project = Project::new(&[
        (
            "scene.ron",
            r#"(models: [(model: "a.model", position: (-0.5, 0, 0)), (model: "b.model", position: (0.5, 0, 0))])"#,
        ),
        ("a.model", "m builtin:quad\ns a.vert a.frag"),
        ("b.model", "m builtin:quad\ns a.vert a.frag\ndefine OTHER"),
        ("a.vert", &vertex("one")),
        ("a.frag", &fragment("one", "rgb")),
        ("tint.glsl", &swatch::include(RED)),
    ]);
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    let wait_for_both = |viewer: &Viewer, colour| {
        viewer.wait_for_pixel([160, 180], colour);
        viewer.wait_for_pixel([480, 180], colour);
    };
    wait_for_both(&viewer, RED);
    project.write("a.vert", vertex("two"));
    project.write("a.frag", fragment("two", "bgr"));
    wait_for_both(&viewer, BLUE);
    project.write("tint.glsl", swatch::include(GREEN));
    wait_for_both(&viewer, GREEN);
    assert_eq!(viewer.stats()["diagnostics"], 0);
}

#[test]
fn typos_keep_the_picture_and_undoing_them_clears_the_error() {
    let project = Project::swatch();
    let mut viewer = open(&project);
    for (typo, name) in [("\nconst vec3 TINT = oops;", "oops"), ("\nconst vec3 TINT = again;", "again")] {
        project.write("shaders/tint.glsl", typo);
        let error = viewer.wait_for_error();
        assert_eq!(
            (&error["file"], &error["line"], &error["column"]),
            (&json!("shaders/tint.glsl"), &json!(2), &json!(19))
        );
        assert!(
            viewer.log().contains(&format!(
                "shaders/tint.glsl:2:19: error: `{name}' undeclared\n2 | const vec3 TINT = {name};"
            ))
        );
        assert_eq!(viewer.screen.pixel(MIDDLE), WHITE);
    }
    // The last good program goes on taking other edits.
    project.write(TEXTURE, solid_png(GREEN));
    viewer.wait_for(GREEN);
    project.write("shaders/tint.glsl", swatch::include(WHITE));
    viewer.wait_for_event(|event| event["event"] == "cleared");
}

#[test]
fn a_misspelt_nested_scene_keeps_the_one_that_it_replaced() {
    let project = Project::swatch();
    let outer = |name: &str, background: &str| {
        let models = format!("models: [(model: \"{name}\", scale: 0.2)]");
        project.write("outer.ron", scene(&models).replace("(0, 0, 0)", background));
    };
    outer("scenes/scene.ron", "(0, 0, 0)");
    let mut viewer = Viewer::open(&project, &["outer.ron", "--no-ui"]);
    viewer.wait_for(WHITE);
    for (typo, background, colour) in [("scenes/scen.ron", "(0, 0, 1)", BLUE), ("scenes/sce.ron", "(1, 0, 0)", RED)] {
        outer(typo, background);
        viewer.wait_for_error();
        viewer.wait_for_pixel([5, 5], colour);
        assert_eq!(viewer.screen.pixel(MIDDLE), WHITE);
    }
}

#[test]
fn a_window_opens_on_a_broken_file_and_recovers() {
    let project = Project::swatch();
    project.write("scenes/scene.ron", "(models: [");
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    viewer.wait_for_error();
    project.write("scenes/scene.ron", swatch::scene(0));
    viewer.wait_for(WHITE);
}

#[test]
fn swap_files_cost_nothing_and_a_touch_one_read() {
    let project = Project::swatch();
    let mut viewer = open(&project);
    let before = viewer.stats();
    for swap_file in ["shaders/.tint.glsl.swp", "shaders/4913", "scenes/scene.ron~"] {
        project.write(swap_file, "x");
    }
    // Closing the file unchanged is the part of `touch` that causes a read.
    drop(File::options().write(true).open(project.path("shaders/tint.glsl")).unwrap());
    project.write("textures/new.png", solid_png(RED));
    fs::rename(project.path("textures/new.png"), project.path(TEXTURE)).unwrap();
    viewer.wait_for(RED);
    let after = viewer.wait_for_reply("stats", |stats| stats["loading"] == false);
    assert_eq!(
        ["jobs", "uploads"].map(|count| after[count].as_u64().unwrap() - before[count].as_u64().unwrap()),
        [2, 1]
    );
}

#[test]
fn moving_one_placement_among_many_uploads_nothing() {
    let project = Project::swatch();
    let many = |x| {
        swatch::scene(x).replace(
            "models: [",
            r#"models: [(model: "builtin:cube", position: (0, 0, 9), grid: (count: (100, 100, 1))), "#,
        )
    };
    project.write("scenes/scene.ron", many(0));
    let mut viewer = open(&project);
    let before = viewer.stats();
    project.write("scenes/scene.ron", many(5));
    viewer.wait_for(BLACK);
    assert_eq!(viewer.stats()["uploads"], before["uploads"]);
}

#[test]
fn a_large_texture_arrives_whole() {
    let project = Project::swatch();
    let viewer = open(&project);
    project.write(TEXTURE, png(2048, 2048, |_, y| if y < 1024 { RED } else { BLUE }));
    wait_until(|| viewer.screen.pixel(MIDDLE) != WHITE, || viewer.log());
    // The mesh's one UV is the corner where the first row and the last meet.
    assert!(is_near(viewer.screen.pixel(MIDDLE), [128, 0, 128]), "{:?}", viewer.screen.pixel(MIDDLE));
}

#[test]
fn a_large_mesh_arrives_whole() {
    const INDICES: usize = 4_500_000;
    let project = Project::swatch();
    let mut viewer = open(&project);
    // Only the last triangle has an area. It covers the left half of the view.
    let corners: [f32; 9] = [0.0, -9.0, 0.0, 0.0, 9.0, 0.0, -9.0, 0.0, 0.0];
    project.write("large.bin", [bytemuck::cast_slice(&corners), &vec![0; INDICES - 3], &[0, 1, 2]].concat());
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "large.bin", "byteLength": 36 + INDICES}],
        "bufferViews": [{"buffer": 0, "byteLength": 36 + INDICES}],
        "accessors": [
            {"bufferView": 0, "componentType": GLTF_FLOAT, "type": "VEC3", "count": 3},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5121, "type": "SCALAR", "count": INDICES},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 0}, "indices": 1}]}],
        "nodes": [{"mesh": 0}],
    });
    project.write("large.gltf", document.to_string());
    project.write("models/swatch.model", swatch::model("white.png") + "m large.gltf");
    viewer.wait_for_pixel([340, 180], BLACK);
    assert_eq!(viewer.screen.pixel([300, 180]), WHITE);
    viewer.ask(json!({"command": "quit"}));
    assert!(viewer.process.wait().unwrap().success());
}

/// What the viewer holds that could leak.
#[derive(Debug)]
struct Resources {
    gl_objects: u64,
    watches: u64,
    file_descriptors: usize,
    resident_pages: u64,
}

fn resources(viewer: &mut Viewer) -> Resources {
    let stats = viewer.wait_for_reply("stats", |stats| stats["loading"] == false);
    let process = format!("/proc/{}", viewer.process.id());
    let memory = fs::read_to_string(format!("{process}/statm")).unwrap();
    Resources {
        gl_objects: stats["gl_objects"].as_u64().unwrap(),
        watches: stats["watches"].as_u64().unwrap(),
        file_descriptors: fs::read_dir(format!("{process}/fd")).unwrap().count(),
        resident_pages: memory.split(' ').nth(1).unwrap().parse().unwrap(),
    }
}

fn soak(reloads: usize) {
    const WARM_UP_ROUNDS: usize = 8;
    let project = Project::swatch();
    let mut viewer = open(&project);
    let mut after_each_round = Vec::new();
    for round in 0..reloads / 6 {
        let colour = [1 + (round % 250) as u8, 1 + (round / 250) as u8, 255];
        let saves = [
            ("shaders/tint.glsl", swatch::include(colour).into_bytes(), colour),
            ("meshes/square.obj", swatch::mesh(5).into(), BLACK),
            ("scenes/scene.ron", swatch::scene(-5).into(), colour),
            (TEXTURE, solid_png(BLACK), BLACK),
            (TEXTURE, solid_png(WHITE), colour),
            ("meshes/square.obj", swatch::mesh(0).into(), BLACK),
            ("scenes/scene.ron", swatch::scene(0).into(), colour),
        ];
        for (name, content, colour) in saves {
            project.write(name, content);
            viewer.wait_for_event(|event| event["files"][0] == name);
            viewer.wait_for(colour);
        }
        after_each_round.push(resources(&mut viewer));
    }

    let warm_up = &after_each_round[..WARM_UP_ROUNDS];
    let warm = warm_up.last().unwrap();
    let last = after_each_round.last().unwrap();
    let growth = format!("after {WARM_UP_ROUNDS} rounds {warm:?}, at the end {last:?}");
    println!("{growth}");
    // What is kept as "before" depends on how close together the last saves came: at most one more of each object.
    let most_gl_objects = warm_up.iter().map(|round| round.gl_objects).max().unwrap();
    assert!(last.gl_objects <= most_gl_objects + 4, "{growth}");
    assert_eq!(last.watches, warm.watches, "{growth}");
    assert_eq!(last.file_descriptors, warm.file_descriptors, "{growth}");
    assert!(last.resident_pages < warm.resident_pages * 11 / 10, "{growth}");
}

#[test]
fn resources_stay_level_over_many_reloads() {
    soak(120);
}

#[test]
#[ignore = "takes minutes; the shorter form always runs"]
fn resources_stay_level_over_2000_reloads() {
    soak(2000);
}

#[test]
fn shader_saves_show_one_after_another_while_frames_keep_coming() {
    let project = Project::swatch();
    project.write("shaders/count.comp", "#version 430\nlayout(local_size_x = 1) in; layout(rgba8) writeonly uniform image2D Count; uniform float Time;\nvoid main() { imageStore(Count, ivec2(0), vec4(Time)); }");
    let models = r#"(model: "models/swatch.model"), (model: "builtin:cube", position: (0, 0, -2), spin: (0, 90, 0))"#;
    let passes =
        r#"targets: {"Count": (format: Rgba8, size: (1, 1))}, passes: [(shader: "shaders/count.comp"), (draw: All)]"#;
    let camera = "camera: (position: (0, 0, 1), look_at: (0, 0, 0))";
    project.write("scenes/scene.ron", format!("({camera}, sun: (shadows: true), {passes}, models: [{models}])"));
    let mut command = project.command();
    command.arg("--no-ui").env_remove("MESA_GL_VERSION_OVERRIDE").env_remove("MESA_GLSL_VERSION_OVERRIDE");
    let mut viewer = Viewer::start(&project, &mut command, Screen::start());
    for save in 0..8 {
        let colour = [30 * save, 250 - 30 * save, 128];
        project.write("shaders/swatch.frag", swatch::shader(colour));
        viewer.wait_for(colour);
    }
    assert_eq!(viewer.log(), "");
    viewer.send(r#"{"command": "quit"}"#);
    assert!(viewer.process.wait().unwrap().success());
}
