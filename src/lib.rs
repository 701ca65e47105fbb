//! hotset, a 3D scene viewer that shows every save at once. ARCHITECTURE.md is the map.

#![deny(unsafe_code)]

mod assets;
mod camera;
mod cli;
mod export;
mod format;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[allow(unsafe_code)]
mod gpu;
mod lsp;
mod platform;
mod render;
mod scene;
mod terminal;
mod viewer;

/// Runs the program with the process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

/// Settings for property tests that try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
