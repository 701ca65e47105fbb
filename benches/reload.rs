//! Times from a save to the pixels in a window under Xvfb, each beside a yardstick from the same run.

mod crowd;
#[allow(dead_code, unused_imports)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use crowd::{crowded, parse_ms};
use serde_json::json;
use support::{Project, Rgb, Screen, Viewer, png, swatch};

const SAVES: usize = 21;
const WHITE: Rgb = [255; 3];
const BLACK: Rgb = [0; 3];

/// Never the same twice in a run.
fn shade(save: usize) -> Rgb {
    [40 + (save * 37 % 200) as u8, 240 - (save * 53 % 200) as u8, 40 + save as u8]
}

fn open(project: &Project) -> Viewer {
    // Or the driver would remember the shaders from the run before.
    let viewer = Viewer::start(
        project,
        project.command().arg("--no-ui").env("MESA_SHADER_CACHE_DISABLE", "true"),
        Screen::start(),
    );
    viewer.wait_for(WHITE);
    viewer
}

/// `change` returns the colour to wait for.
fn median_ms(project: &Project, mut change: impl FnMut(&mut Viewer, usize) -> Rgb) -> f64 {
    let mut viewer = open(project);
    let time = |save| {
        // An uneven pause keeps the saves out of step with the frames.
        std::thread::sleep(Duration::from_millis(100 + save as u64 * 7 % 17));
        let started = Instant::now();
        let colour = change(&mut viewer, save);
        viewer.wait_for(colour);
        started.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<f64> = (0..SAVES).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[SAVES / 2]
}

fn saving(project: &Project, name: &str, content: impl Fn(usize) -> (Vec<u8>, Rgb)) -> f64 {
    let contents: Vec<_> = (0..SAVES).map(content).collect();
    median_ms(project, |_, save| {
        project.write(name, &contents[save].0);
        contents[save].1
    })
}

fn away_and_back(text: impl Fn(i32) -> String) -> impl Fn(usize) -> (Vec<u8>, Rgb) {
    move |save| if save.is_multiple_of(2) { (text(5).into(), BLACK) } else { (text(0).into(), WHITE) }
}

/// A frame with nothing to load: the camera is moved through `--control`.
fn bare_frame(project: &Project) -> f64 {
    median_ms(project, |viewer, save| {
        viewer.ask(json!({"command": "set_camera", "position": [(1 - save % 2) * 5, 0, 1]}));
        [BLACK, WHITE][save % 2]
    })
}

fn texture(save: usize) -> (Vec<u8>, Rgb) {
    (png(256, 256, |_, _| shade(save)), shade(save))
}

/// The longest that the event loop is held up while the file loads, the same once it has, and how long it takes.
fn longest_pause(name: &str, content: &[u8]) -> [f64; 3] {
    let project = Project::swatch();
    project.write("next", content);
    let mut viewer = open(&project);
    let mut step = 0;
    let mut pause = |viewer: &mut Viewer| {
        std::thread::sleep(Duration::from_millis(2));
        let asked = Instant::now();
        step += 1;
        viewer.ask(json!({"command": "set_camera", "position": [f64::from(step % 2) * 0.01, 0, 1]}));
        asked.elapsed()
    };
    // The window makes its background context once it has loaded.
    pause(&mut viewer);
    let (started, mut longest) = (Instant::now(), Duration::ZERO);
    std::fs::rename(project.path("next"), project.path(name)).unwrap();
    while viewer.screen.pixel([320, 180]) != BLACK {
        longest = longest.max(pause(&mut viewer));
    }
    let load = started.elapsed();
    let afterwards = (0..20).map(|_| pause(&mut viewer)).max().unwrap_or_default();
    [longest, afterwards, load].map(|time| time.as_secs_f64() * 1000.0)
}

/// A strip of triangles, out of the swatch's view.
fn large_mesh() -> Vec<u8> {
    let vertices = (0..2_150_000).map(|at| format!("v {:.6} {:.6} 9.000000\n", f64::from(at / 2) / 1e5, at % 2));
    vertices.chain((3..2_150_000).map(|at| format!("f {} {} {at}\n", at - 2, at - 1))).collect::<String>().into()
}

/// It gives black, after much that the compiler cannot leave out.
fn long_shader() -> Vec<u8> {
    let steps = String::from_iter((1..=40).map(|step| format!("p = sin(p.yzx * {step}.5) + cos(p.zxy);\n")));
    format!("out vec4 c; void main() {{ vec3 p = gl_FragCoord.xyz; if (p.x < 0.0) {{ {steps} }} else p = vec3(0); c = vec4(p, 1); }}").into()
}

fn main() {
    let frame = bare_frame(&Project::swatch());
    println!("{:34}{frame:7.1} ms", "a frame with nothing to load");
    let report = |label: &str, time: f64, yardstick: f64, name: &str| {
        println!("{label:34}{time:7.1} ms  {:5.2} times {name}", time / yardstick)
    };
    let kind = |label, name, content: &dyn Fn(usize) -> (Vec<u8>, Rgb)| {
        let project = Project::swatch();
        project.write("textures/black.png", png(256, 256, |_, _| BLACK));
        let time = saving(&project, name, content);
        report(label, time, frame, "that frame");
        time
    };
    kind("scene", "scenes/scene.ron", &away_and_back(swatch::scene));
    kind(
        "model",
        "models/swatch.model",
        &away_and_back(|x| swatch::model(if x == 0 { "white.png" } else { "black.png" })),
    );
    kind("mesh", "meshes/square.obj", &away_and_back(swatch::mesh));
    let among_few = kind("texture", "textures/white.png", &texture);
    kind("shader", "shaders/swatch.frag", &|save| (swatch::shader(shade(save)).into(), shade(save)));
    kind("include", "shaders/tint.glsl", &|save| (swatch::include(shade(save)).into(), shade(save)));

    let project = Project::swatch();
    for at in 0..667 {
        project.write(&format!("models/{at}.model"), format!("m meshes/{at}.obj\nt Diffuse textures/{at}.png"));
        project.write(&format!("meshes/{at}.obj"), swatch::mesh(at));
        project.write(&format!("textures/{at}.png"), png(4, 4, |_, _| [at as u8; 3]));
    }
    project.write("scenes/scene.ron", crowded(0, 667, |at| format!("models/{at}.model")));
    report("texture among 2,000 files", saving(&project, "textures/white.png", texture), among_few, "among five");

    for count in [10_000, 100_000] {
        let (project, scene) = (Project::swatch(), |x| crowded(x, count, |_| "builtin:cube".to_owned()));
        project.write("scenes/scene.ron", scene(0));
        let (parse, frame) = (parse_ms(&scene(0)), bare_frame(&project));
        let name = format!("the bare parse ({parse:.1} ms), after the frame ({frame:.1} ms)");
        let time = saving(&project, "scenes/scene.ron", away_and_back(scene));
        report(&format!("one placement among {count}"), time, parse * time / (time - frame), &name);
    }

    for (label, name, content) in [
        ("a 100 MB mesh", "meshes/square.obj", large_mesh()),
        ("an 8K texture", "textures/white.png", png(8192, 8192, |_, _| BLACK)),
        ("a long shader", "shaders/swatch.frag", long_shader()),
    ] {
        let [pause, afterwards, load] = longest_pause(name, &content);
        let name = format!("its load ({load:.0} ms); afterwards {afterwards:.0} ms");
        report(&format!("longest pause for {label}"), pause, load, &name);
    }
}
