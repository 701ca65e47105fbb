//! Measures the CPU time that the panels add to a frame, in a scene of 100,000 placements and in one of 100.

mod common;

use std::time::Duration;

use serde_json::json;

use common::median;
use common::support::{Project, Screen, Viewer, wait_until};

const ROUNDS: usize = 31;
/// The name of each state, and the input that leads to it from the state before.
const STATES: [(&str, &str); 3] = [
    ("nothing selected", "key t key F3"),
    ("one selected", "mousemove 600 374 click 1"),
    ("all selected", "key ctrl+a"),
];

/// Only one placement is in view, so that drawing takes little of the frame.
fn scene(count: usize) -> String {
    let placement =
        |index| format!("(name: \"p{index}\", model: \"builtin:cube\", position: (0, 0, {})),\n", index * 4);
    let placements: String = (0..count).map(placement).collect();
    format!("(camera: (position: (0, 0, 3)), models: [\n{placements}])")
}

/// Returns the median over frames in which the cursor moves down the outliner.
fn panels_ms(viewer: &mut Viewer) -> f64 {
    let mut times = Vec::new();
    for round in 0..ROUNDS {
        viewer.input(&format!("mousemove 100 {}", 120 + round * 5));
        std::thread::sleep(Duration::from_millis(150));
        times.push(viewer.stats()["panels_ms"].as_f64().unwrap());
    }
    median(times)
}

fn measure_each_state(placements: usize) -> [f64; STATES.len()] {
    let project = Project::new(&[("scene.ron", &scene(placements))]);
    let mut viewer = Viewer::start(&project, &mut project.command(), Screen::of_size([1280, 720]));
    viewer.input("mousemove 600 374");
    STATES.map(|(_, input)| {
        viewer.input(input);
        viewer.ask(json!({"command": "widgets"}));
        wait_until(|| viewer.stats()["browsing"] == false, String::new);
        panels_ms(&mut viewer)
    })
}

fn main() {
    let small = measure_each_state(100);
    let large = measure_each_state(100_000);
    for (index, (state, _)) in STATES.into_iter().enumerate() {
        println!("{state:18}{:6.2} ms  {:5.2} times that with 100", large[index], large[index] / small[index]);
    }
}
