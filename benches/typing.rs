//! Measures how soon the language server answers a key, each time beside a yardstick from the same run.

mod common;

use std::time::Instant;

use serde_json::json;

use common::support::{Editor, Project, Rgb, Screen, is_near, swatch, wait_until};
use common::{bare_parse_ms, large_scene, median, milliseconds, pause_unevenly};

const ROUNDS: usize = 21;
const PAUSE_MS: u64 = 200;
const SCENE: &str = "scenes/scene.ron";
const WHITE: Rgb = [255; 3];
const BLACK: Rgb = [0; 3];

/// Pauses, and then times some work.
fn time_ms(round: usize, work: impl FnOnce()) -> f64 {
    pause_unevenly(PAUSE_MS, round);
    let started = Instant::now();
    work();
    milliseconds(started.elapsed())
}

fn report(label: &str, time: f64, yardstick: f64, yardstick_name: &str) {
    println!("{label:34}{time:7.1} ms  {:5.2} times {yardstick_name} ({yardstick:.1} ms)", time / yardstick);
}

fn measure_large_scene() {
    const PLACEMENTS: usize = 10_000;
    let project = Project::swatch();
    let text = large_scene(0, PLACEMENTS, |_| "builtin:cube".to_owned());
    project.write(SCENE, &text);
    let mut editor = Editor::open(&project);
    let parse = bare_parse_ms(&text);
    editor.type_text(SCENE, &text);
    editor.diagnostics(SCENE, 0);

    let params = json!({"textDocument": {"uri": editor.uri(SCENE)}, "position": {"line": PLACEMENTS, "character": 1}});
    let mut complete = || assert!(editor.request("textDocument/completion", params.clone())["items"][0].is_object());
    let times = (0..ROUNDS).map(|round| time_ms(round, &mut complete)).collect();
    report("completion among 10,000", median(times), parse, "the bare parse");

    // The last placement's position alternates between two texts.
    for (label, positions) in
        [("a number", ["(99.25, 99.25", "(99.75, 99.25"]), ("a typo", ["(99.5, 99.25", "(99.5,, 99.25"])]
    {
        let mut times = Vec::new();
        for round in 0..ROUNDS {
            let position = positions[round % 2];
            pause_unevenly(PAUSE_MS, round);
            editor.type_text(SCENE, &text.replace("(99.5, 99.25", position));
            let started = Instant::now();
            editor.diagnostics(SCENE, if position.contains(",,") { 1 } else { 0 });
            times.push(milliseconds(started.elapsed()));
        }
        report(&format!("diagnostics after {label}"), median(times), parse, "the bare parse");
    }
}

/// The swatch in an editor, with its preview open.
struct Preview {
    editor: Editor,
    project: Project,
    screen: Screen,
}

impl Preview {
    fn open() -> Self {
        let project = Project::swatch();
        let screen = Screen::start();
        let mut command = project.command();
        command.env("DISPLAY", &screen.display).env("MESA_SHADER_CACHE_DISABLE", "true");
        let mut editor = Editor::start(&project, &mut command, json!({}));
        let params = json!({"command": "hotset.preview", "arguments": [editor.uri(SCENE)]});
        editor.request("workspace/executeCommand", params);
        let preview = Self { editor, project, screen };
        preview.wait_for(WHITE);
        preview
    }

    fn wait_for(&self, colour: Rgb) {
        wait_until(|| is_near(self.screen.pixel([320, 180]), colour), || format!("{colour:?}"));
    }
}

/// `change` gives each round's text of the file, and the colour that this text shows.
///
/// Keys and saves take turns, each in a window of its own, so that whatever else the machine does falls on both.
fn measure_key_to_pixels(name: &str, change: impl Fn(usize) -> (String, Rgb)) {
    let mut typing = Preview::open();
    let saving = Preview::open();
    let mut key_times = Vec::new();
    let mut save_times = Vec::new();
    for round in 0..ROUNDS {
        let (text, colour) = change(round);
        key_times.push(time_ms(round, || {
            typing.editor.type_text(name, &text);
            typing.wait_for(colour);
        }));
        save_times.push(time_ms(round, || {
            saving.project.write(name, &text);
            saving.wait_for(colour);
        }));
    }
    report(&format!("a key in {name}"), median(key_times), median(save_times), "a save");
}

fn main() {
    measure_large_scene();
    measure_key_to_pixels(SCENE, |round| {
        if round.is_multiple_of(2) { (swatch::scene(5), BLACK) } else { (swatch::scene(0), WHITE) }
    });
    measure_key_to_pixels("shaders/swatch.frag", |round| {
        let grey = [10 * round as u8; 3];
        (swatch::shader(grey), grey)
    });
}
