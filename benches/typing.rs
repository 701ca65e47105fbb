//! Times of the language server, each beside a yardstick from the same run.

mod crowd;
#[allow(dead_code, unused_imports)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use crowd::{crowded, parse_ms};
use serde_json::json;
use support::{Editor, Project, Rgb, Screen, is_near, swatch, wait_until};

const ROUNDS: usize = 21;
const SCENE: &str = "scenes/scene.ron";

fn median_ms(mut work: impl FnMut(usize) -> Instant) -> f64 {
    let time = |round| {
        std::thread::sleep(Duration::from_millis(200 + round as u64 * 7 % 17));
        work(round).elapsed().as_secs_f64() * 1000.0
    };
    let mut times = Vec::from_iter((0..ROUNDS).map(time));
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}

fn report(label: &str, time: f64, yardstick: f64, name: &str) {
    println!("{label:34}{time:7.1} ms  {:5.2} times {name} ({yardstick:.1} ms)", time / yardstick);
}

fn in_a_crowd() {
    let (project, text) = (Project::swatch(), crowded(0, 10_000, |_| "builtin:cube".to_owned()));
    project.write(SCENE, &text);
    let (mut editor, parse) = (Editor::open(&project), parse_ms(&text));
    editor.type_text(SCENE, &text);
    editor.diagnostics(SCENE, 0);
    let position = json!({"line": 10_000, "character": 1});
    let completion = median_ms(|_| {
        let started = Instant::now();
        let params = json!({"textDocument": {"uri": editor.uri(SCENE)}, "position": position});
        assert!(editor.request("textDocument/completion", params)["items"][0].is_object());
        started
    });
    report("completion among 10,000", completion, parse, "the bare parse");
    for (label, texts) in
        [("a number", ["(99.25, 99.25", "(99.75, 99.25"]), ("a typo", ["(99.5, 99.25", "(99.5,, 99.25"])]
    {
        let time = median_ms(|round| {
            editor.type_text(SCENE, &text.replace("(99.5, 99.25", texts[round % 2]));
            let started = Instant::now();
            editor.diagnostics(SCENE, usize::from(texts[round % 2].contains(",,")));
            started
        });
        report(&format!("diagnostics after {label}"), time, parse, "the bare parse");
    }
}

fn to_pixels(name: &str, content: impl Fn(usize) -> (String, Rgb)) {
    let [typed, saved] = [true, false].map(|types| {
        let (project, screen) = (Project::swatch(), Screen::start());
        let mut command = project.command();
        let mut editor = Editor::start(
            &project,
            command.env("DISPLAY", &screen.display).env("MESA_SHADER_CACHE_DISABLE", "true"),
            json!({}),
        );
        editor.request(
            "workspace/executeCommand",
            json!({"command": "hotset.preview", "arguments": [editor.uri(SCENE)]}),
        );
        let wait_for = |colour| wait_until(|| is_near(screen.pixel([320, 180]), colour), || format!("{colour:?}"));
        wait_for([255; 3]);
        median_ms(|round| {
            let ((text, colour), started) = (content(round), Instant::now());
            if types {
                editor.type_text(name, &text)
            } else {
                project.write(name, text)
            }
            wait_for(colour);
            started
        })
    });
    report(&format!("a key in {name}"), typed, saved, "a save");
}

fn main() {
    in_a_crowd();
    to_pixels(SCENE, |round| [(swatch::scene(5), [0; 3]), (swatch::scene(0), [255; 3])][round % 2].clone());
    to_pixels("shaders/swatch.frag", |round| (swatch::shader([10 * round as u8; 3]), [10 * round as u8; 3]));
}
