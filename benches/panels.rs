//! The CPU time that the panels add to a frame, with 100,000 placements and beside the same with 100.

#[allow(dead_code, unused_imports)]
#[path = "../tests/support/mod.rs"]
mod support;

use serde_json::json;
use support::{Project, Screen, Viewer, wait_until};

const ROUNDS: usize = 31;
/// Each with the input that leads to it from the one before.
const STATES: [(&str, &str); 3] = [
    ("nothing selected", "key t key F3"),
    ("one selected", "mousemove 600 374 click 1"),
    ("all selected", "key ctrl+a"),
];

/// One is in view, so that a frame takes little else.
fn scene(count: usize) -> String {
    let line = |at: usize| format!("(name: \"p{at}\", model: \"builtin:cube\", position: (0, 0, {})),\n", at * 4);
    format!("(camera: (position: (0, 0, 3)), models: [\n{}])", String::from_iter((0..count).map(line)))
}

/// The median, over frames in which the cursor moves down the outliner.
fn panels_ms(viewer: &mut Viewer) -> f64 {
    let mut time = |round: usize| {
        viewer.input(&format!("mousemove 100 {}", 120 + round * 5));
        std::thread::sleep(std::time::Duration::from_millis(150));
        viewer.stats()["panels_ms"].as_f64().unwrap()
    };
    let mut times = Vec::from_iter((0..ROUNDS).map(&mut time));
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}

fn main() {
    let [small, large] = [100, 100_000].map(|count| {
        let project = Project::new(&[("scene.ron", &scene(count))]);
        let mut viewer = Viewer::start(&project, &mut project.command(), Screen::of_size([1280, 720]));
        viewer.input("mousemove 600 374");
        STATES.map(|(_, input)| {
            viewer.input(input);
            viewer.ask(json!({"command": "widgets"}));
            wait_until(|| viewer.stats()["browsing"] == false, String::new);
            panels_ms(&mut viewer)
        })
    });
    for (index, (state, _)) in STATES.into_iter().enumerate() {
        println!("{state:18}{:6.2} ms  {:5.2} times that with 100", large[index], large[index] / small[index]);
    }
}
