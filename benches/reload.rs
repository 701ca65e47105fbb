//! Measures the time from a save to the pixels in a window under Xvfb, each beside a yardstick from the same run.

mod common;

use std::time::{Duration, Instant};

use serde_json::json;

use common::support::{Project, Rgb, Screen, Viewer, png, swatch};
use common::{bare_parse_ms, large_scene, median, milliseconds, pause_unevenly};

const SAVES: usize = 21;
const SCENE: &str = "scenes/scene.ron";
const TEXTURE: &str = "textures/white.png";
const WHITE: Rgb = [255; 3];
const BLACK: Rgb = [0; 3];

/// A file's new content, and the colour that the window then shows.
struct Save {
    content: Vec<u8>,
    colour: Rgb,
}

/// Returns saves that each show a colour of their own.
fn recolouring_saves<T: Into<Vec<u8>>>(content_for: impl Fn(Rgb) -> T) -> Vec<Save> {
    let save = |round: usize| {
        let colour = [40 + (round * 37 % 200) as u8, 240 - (round * 53 % 200) as u8, 40 + round as u8];
        Save { content: content_for(colour).into(), colour }
    };
    (0..SAVES).map(save).collect()
}

/// Returns saves that alternate between a text that shows black and one that shows white.
fn alternating_saves(black: String, white: String) -> Vec<Save> {
    let save = |round: usize| {
        let (text, colour) = if round.is_multiple_of(2) { (&black, BLACK) } else { (&white, WHITE) };
        Save { content: text.clone().into(), colour }
    };
    (0..SAVES).map(save).collect()
}

fn texture_saves() -> Vec<Save> {
    recolouring_saves(|colour| png(256, 256, |_, _| colour))
}

fn open(project: &Project) -> Viewer {
    let mut command = project.command();
    // With its cache, the driver would remember the shaders from the last time that the benchmark ran.
    command.arg("--no-ui").env("MESA_SHADER_CACHE_DISABLE", "true");
    let viewer = Viewer::start(project, &mut command, Screen::start());
    viewer.wait_for(WHITE);
    viewer
}

/// `change` makes one round's change, and returns the colour to wait for.
fn change_to_pixels_ms(project: &Project, mut change: impl FnMut(&mut Viewer, usize) -> Rgb) -> f64 {
    let mut viewer = open(project);
    let mut times = Vec::new();
    for round in 0..SAVES {
        pause_unevenly(100, round);
        let started = Instant::now();
        let colour = change(&mut viewer, round);
        viewer.wait_for(colour);
        times.push(milliseconds(started.elapsed()));
    }
    median(times)
}

fn save_to_pixels_ms(project: &Project, name: &str, saves: &[Save]) -> f64 {
    change_to_pixels_ms(project, |_, round| {
        project.write(name, &saves[round].content);
        saves[round].colour
    })
}

/// Times a frame with nothing to load, for which `--control` moves the camera away from the swatch and back.
fn bare_frame_ms(project: &Project) -> f64 {
    change_to_pixels_ms(project, |viewer, round| {
        let (x, colour) = if round.is_multiple_of(2) { (5, BLACK) } else { (0, WHITE) };
        viewer.ask(json!({"command": "set_camera", "position": [x, 0, 1]}));
        colour
    })
}

fn report(label: &str, time: f64, ratio: f64, yardstick_name: &str) {
    println!("{label:34}{time:7.1} ms  {ratio:5.2} times {yardstick_name}");
}

/// Returns the time for a texture, which is the yardstick for the same among many files.
fn measure_each_kind_of_file() -> f64 {
    let frame = bare_frame_ms(&Project::swatch());
    println!("{:34}{frame:7.1} ms", "a frame with nothing to load");
    let measure = |label, name, saves: Vec<Save>| {
        let project = Project::swatch();
        project.write("textures/black.png", png(256, 256, |_, _| BLACK));
        let time = save_to_pixels_ms(&project, name, &saves);
        report(label, time, time / frame, "that frame");
        time
    };
    measure("scene", SCENE, alternating_saves(swatch::scene(5), swatch::scene(0)));
    measure("model", "models/swatch.model", alternating_saves(swatch::model("black.png"), swatch::model("white.png")));
    measure("mesh", "meshes/square.obj", alternating_saves(swatch::mesh(5), swatch::mesh(0)));
    let texture = measure("texture", TEXTURE, texture_saves());
    measure("shader", "shaders/swatch.frag", recolouring_saves(swatch::shader));
    measure("include", "shaders/tint.glsl", recolouring_saves(swatch::include));
    texture
}

fn measure_texture_among_many_files(among_five: f64) {
    const MODELS: usize = 667;
    let project = Project::swatch();
    for index in 0..MODELS {
        let model = format!("m meshes/{index}.obj\nt Diffuse textures/{index}.png");
        project.write(&format!("models/{index}.model"), model);
        project.write(&format!("meshes/{index}.obj"), swatch::mesh(index as i32));
        project.write(&format!("textures/{index}.png"), png(4, 4, |_, _| [index as u8; 3]));
    }
    project.write(SCENE, large_scene(0, MODELS, |index| format!("models/{index}.model")));
    let time = save_to_pixels_ms(&project, TEXTURE, &texture_saves());
    report("texture among 2,000 files", time, time / among_five, "among five");
}

fn measure_one_move_among(placements: usize) {
    let project = Project::swatch();
    let scene = |swatch_x| large_scene(swatch_x, placements, |_| "builtin:cube".to_owned());
    project.write(SCENE, scene(0));
    let parse = bare_parse_ms(&scene(0));
    let frame = bare_frame_ms(&project);
    let time = save_to_pixels_ms(&project, SCENE, &alternating_saves(scene(5), scene(0)));
    let yardstick_name = format!("the bare parse ({parse:.1} ms), after the frame ({frame:.1} ms)");
    report(&format!("one placement among {placements}"), time, (time - frame) / parse, &yardstick_name);
}

/// Edits a placement's uniform, and a value of the whole scene, among 100,000 placements that each have their own.
///
/// The yardstick is a move in the same scene.
fn measure_one_value_among_many() {
    let scene = |quad_x: u8, colour: u8, exposure: i8| {
        let mut models = String::new();
        for index in 0..100_000 {
            let [x, y] = [index % 100, index / 100];
            models += &format!(
                "(model: \"builtin:cube\", position: ({x}, {y}, 9), uniforms: {{\"Roughness\": 0.{index}}}),\n"
            );
        }
        let lamp = format!("\"BaseColor\": (0, 0, 0), \"Specular\": 0, \"Emissive\": ({colour}, {colour}, {colour})");
        format!(
            "(camera: (position: (0, 0, 1), look_at: (0, 0, 0)), tonemap: None, exposure: {exposure},\n\
             background: (0, 0, 0),\n\
             models: [{models}(model: \"builtin:quad\", position: ({quad_x}, 0, 0), uniforms: {{{lamp}}})])"
        )
    };
    let project = Project::swatch();
    let measure = |dark: String| {
        project.write(SCENE, scene(0, 1, 0));
        save_to_pixels_ms(&project, SCENE, &alternating_saves(dark, scene(0, 1, 0)))
    };
    let moving = measure(scene(5, 1, 0));
    for (label, dark) in [("a uniform", scene(0, 0, 0)), ("the exposure", scene(0, 1, -99))] {
        let time = measure(dark);
        report(&format!("{label} among 100000"), time, time / moving, &format!("a move ({moving:.1} ms)"));
    }
}

/// Replaces a file with a large one that shows black, and reports the longest that the window goes without a reply.
fn measure_longest_pause(label: &str, name: &str, content: &[u8]) {
    let project = Project::swatch();
    project.write("next", content);
    let mut viewer = open(&project);
    let mut nudges = 0;
    let mut time_a_reply = |viewer: &mut Viewer| {
        std::thread::sleep(Duration::from_millis(2));
        nudges += 1;
        let asked = Instant::now();
        viewer.ask(json!({"command": "set_camera", "position": [f64::from(nudges % 2) * 0.01, 0, 1]}));
        milliseconds(asked.elapsed())
    };
    // This reply waits for the window to make its background context, which it does after its first load.
    time_a_reply(&mut viewer);

    let started = Instant::now();
    std::fs::rename(project.path("next"), project.path(name)).unwrap();
    let mut longest: f64 = 0.0;
    while viewer.screen.pixel([320, 180]) != BLACK {
        longest = longest.max(time_a_reply(&mut viewer));
    }
    let load = milliseconds(started.elapsed());
    let longest_afterwards = (0..20).map(|_| time_a_reply(&mut viewer)).fold(0.0, f64::max);
    let yardstick_name = format!("its load ({load:.0} ms); afterwards {longest_afterwards:.0} ms");
    report(&format!("longest pause for {label}"), longest, longest / load, &yardstick_name);
}

/// Returns an OBJ with a strip of triangles that is out of the swatch's view.
fn large_mesh() -> Vec<u8> {
    const VERTICES: u32 = 2_150_000;
    let mut text = String::new();
    for index in 0..VERTICES {
        text += &format!("v {:.6} {} 9.000000\n", f64::from(index / 2) / 1e5, index % 2);
    }
    for last in 3..VERTICES {
        text += &format!("f {} {} {last}\n", last - 2, last - 1);
    }
    text.into()
}

/// Returns a shader that gives black, with a long branch that never runs but that the compiler cannot leave out.
fn long_shader() -> Vec<u8> {
    let steps: String = (1..=40).map(|step| format!("p = sin(p.yzx * {step}.5) + cos(p.zxy);\n")).collect();
    let body = format!("vec3 p = gl_FragCoord.xyz; if (p.x < 0.0) {{ {steps} }} else p = vec3(0); c = vec4(p, 1);");
    format!("out vec4 c; void main() {{ {body} }}").into()
}

fn main() {
    let texture_among_five = measure_each_kind_of_file();
    measure_texture_among_many_files(texture_among_five);
    measure_one_move_among(10_000);
    measure_one_move_among(100_000);
    measure_one_value_among_many();
    measure_longest_pause("a 100 MB mesh", "meshes/square.obj", &large_mesh());
    measure_longest_pause("an 8K texture", TEXTURE, &png(8192, 8192, |_, _| BLACK));
    measure_longest_pause("a long shader", "shaders/swatch.frag", &long_shader());
}
