//! hotset, a 3D scene viewer that shows every save at once. ARCHITECTURE.md is the map.

mod cli;
#[cfg(any(test, fuzzing))]
pub mod fuzz;

/// Runs the program with the process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
