//! A large scene, and the yardstick for reading it.

use std::time::Instant;

use crate::support::swatch;

/// The swatch's scene with more placements behind the camera.
pub fn crowded(x: i32, count: usize, model: impl Fn(usize) -> String) -> String {
    let others: String = (0..count)
        .map(|at| format!("(model: \"{}\", position: ({}.5, {}.25, 9.0)),\n", model(at), at % 100, at / 100))
        .collect();
    swatch::scene(x).replace("models: [", &format!("models: [\n{others}"))
}

/// The least that reading a scene can be.
#[derive(serde::Deserialize)]
struct BareScene {
    models: Vec<BarePlacement>,
}

#[derive(serde::Deserialize)]
#[allow(dead_code)]
struct BarePlacement {
    model: String,
    position: (f32, f32, f32),
}

/// The mean of several.
pub fn parse_ms(text: &str) -> f64 {
    let started = Instant::now();
    (0..20).for_each(|_| assert!(!ron::from_str::<BareScene>(text).unwrap().models.is_empty()));
    started.elapsed().as_secs_f64() * 1000.0 / 20.0
}
