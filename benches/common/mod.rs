//! What several benchmarks share: a large scene, a yardstick for parsing it, and simple statistics.

#![allow(dead_code, reason = "each benchmark uses only some of this")]

#[allow(unused_imports)]
#[path = "../../tests/support/mod.rs"]
pub mod support;

use std::time::{Duration, Instant};

use support::swatch;

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Sleeps a little longer than `base_ms`, by an amount that changes, to keep the rounds out of step with the frames.
pub fn pause_unevenly(base_ms: u64, round: usize) {
    std::thread::sleep(Duration::from_millis(base_ms + round as u64 * 7 % 17));
}

/// Returns the swatch's scene with `count` more placements behind the camera. `model` names each one's model.
pub fn large_scene(swatch_x: i32, count: usize, model: impl Fn(usize) -> String) -> String {
    let mut placements = String::new();
    for index in 0..count {
        let [column, row] = [index % 100, index / 100];
        placements += &format!("(model: \"{}\", position: ({column}.5, {row}.25, 9.0)),\n", model(index));
    }
    swatch::scene(swatch_x).replace("models: [", &format!("models: [\n{placements}"))
}

#[derive(serde::Deserialize)]
struct BareScene {
    models: Vec<BarePlacement>,
}

#[derive(serde::Deserialize)]
struct BarePlacement {
    model: String,
    position: (f32, f32, f32),
}

/// Returns the mean time that `ron` alone takes to parse a scene. No reader of the whole text could take less.
pub fn bare_parse_ms(text: &str) -> f64 {
    const ROUNDS: u32 = 20;
    let started = Instant::now();
    for _ in 0..ROUNDS {
        assert!(!ron::from_str::<BareScene>(text).unwrap().models.is_empty());
    }
    milliseconds(started.elapsed() / ROUNDS)
}
