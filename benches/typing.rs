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

/// `work` is given the round and which of the kinds to do, and returns when it began.
fn medians_ms<const KINDS: usize>(mut work: impl FnMut(usize, usize) -> Instant) -> [f64; KINDS] {
    let mut times = [[0.0; ROUNDS]; KINDS];
    for round in 0..ROUNDS {
        for (which, times) in times.iter_mut().enumerate() {
            std::thread::sleep(Duration::from_millis(200 + round as u64 * 7 % 17));
            times[round] = work(round, which).elapsed().as_secs_f64() * 1000.0;
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1)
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
    let [completion] = medians_ms(|_, _| {
        let started = Instant::now();
        let params = json!({"textDocument": {"uri": editor.uri(SCENE)}, "position": position});
        assert!(editor.request("textDocument/completion", params)["items"][0].is_object());
        started
    });
    report("completion among 10,000", completion, parse, "the bare parse");
    for (label, texts) in
        [("a number", ["(99.25, 99.25", "(99.75, 99.25"]), ("a typo", ["(99.5, 99.25", "(99.5,, 99.25"])]
    {
        let [time] = medians_ms(|round, _| {
            editor.type_text(SCENE, &text.replace("(99.5, 99.25", texts[round % 2]));
            let started = Instant::now();
            editor.diagnostics(SCENE, usize::from(texts[round % 2].contains(",,")));
            started
        });
        report(&format!("diagnostics after {label}"), time, parse, "the bare parse");
    }
}

/// Keys and saves take turns, each in a window of its own, so that whatever else the machine does falls on both.
fn to_pixels(name: &str, content: impl Fn(usize) -> (String, Rgb)) {
    let wait_for =
        |screen: &Screen, colour| wait_until(|| is_near(screen.pixel([320, 180]), colour), || format!("{colour:?}"));
    let mut previews = [(); 2].map(|()| {
        let (project, screen) = (Project::swatch(), Screen::start());
        let mut command = project.command();
        command.env("DISPLAY", &screen.display).env("MESA_SHADER_CACHE_DISABLE", "true");
        let mut editor = Editor::start(&project, &mut command, json!({}));
        editor.request(
            "workspace/executeCommand",
            json!({"command": "hotset.preview", "arguments": [editor.uri(SCENE)]}),
        );
        wait_for(&screen, [255; 3]);
        (editor, project, screen)
    });
    let [typed, saved] = medians_ms(|round, which| {
        let ((editor, project, screen), (text, colour)) = (&mut previews[which], content(round));
        let started = Instant::now();
        if which == 0 {
            editor.type_text(name, &text)
        } else {
            project.write(name, text)
        }
        wait_for(screen, colour);
        started
    });
    report(&format!("a key in {name}"), typed, saved, "a save");
}

fn main() {
    in_a_crowd();
    to_pixels(SCENE, |round| [(swatch::scene(5), [0; 3]), (swatch::scene(0), [255; 3])][round % 2].clone());
    to_pixels("shaders/swatch.frag", |round| (swatch::shader([10 * round as u8; 3]), [10 * round as u8; 3]));
}
