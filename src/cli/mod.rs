//! The command line: its arguments, and one file for each subcommand.

mod arguments;
mod bench;
mod bundled;
mod check;
mod compare;
mod export;
mod headless;
mod info;
mod output;
mod project;
mod render;
mod target;
mod view;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};

use hotset_assets::opening::Opening;
use hotset_platform::terminal;

enum Failure {
    /// The call is wrong.
    Call(String),
    /// The machine cannot do it.
    System(String),
    /// What is wrong has been printed.
    Reported,
}

type Outcome = Result<(), Failure>;

pub fn run() -> ExitCode {
    hotset_gpu::prepare_driver();
    hush_panics_in_workers();
    let arguments = Arguments::parse();
    let outcome = match arguments.command {
        None => view::run(&arguments.view),
        Some(Command::Render(arguments)) => render::run(&arguments),
        Some(Command::Check(arguments)) => check::run(&arguments),
        Some(Command::Info(arguments)) => info::run(&arguments),
        Some(Command::Bench(arguments)) => bench::run(&arguments),
        Some(Command::Export(arguments)) => export::run(&arguments),
        Some(Command::New(arguments)) => project::run(&arguments),
        Some(Command::Lsp { checker, .. }) => language_server(checker),
        Some(Command::ComposeUsd) => hotset_assets::usd::serve().map_err(|error| Failure::System(error.to_string())),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "hotset", &mut script);
            terminal::result(String::from_utf8_lossy(&script).trim_end());
            Ok(())
        }
    };
    if let Err(Failure::Call(message) | Failure::System(message)) = &outcome {
        terminal::remark(&format!("error: {message}"));
    }
    let status = match outcome {
        Ok(()) => 0,
        Err(Failure::System(_) | Failure::Reported) => 1,
        Err(Failure::Call(_)) => 2,
    };
    hotset_gpu::exit_if_driver_is_still_busy(status);
    ExitCode::from(status)
}

fn language_server(is_checker: bool) -> Outcome {
    if !is_checker {
        return if hotset_lsp::run() { Ok(()) } else { Err(Failure::Reported) };
    }
    match headless::Offscreen::new() {
        Ok(mut offscreen) => hotset_lsp::checker::run(Ok(&mut offscreen.renderer)),
        Err(Failure::System(cause) | Failure::Call(cause)) => hotset_lsp::checker::run(Err(cause)),
        Err(Failure::Reported) => return Err(Failure::Reported),
    }
    Ok(())
}

/// A worker's panic is caught and becomes a diagnostic. Workers are the threads without a name.
fn hush_panics_in_workers() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| std::thread::current().name().into_iter().for_each(|_| usual(panic))));
}

/// Without a file: the working directory if it is a project, or else the demo, which lasts as long as its folder.
fn open(files: &[PathBuf]) -> Result<(Opening, Option<tempfile::TempDir>), Failure> {
    if !files.is_empty() {
        return Ok((Opening::of_several(files).map_err(Failure::Call)?, None));
    }
    let here = Path::new(".");
    let demo = (!Opening::is_project(here)).then(bundled::unpack_demo).transpose()?;
    let path = demo.as_ref().map_or(here, tempfile::TempDir::path);
    Ok((Opening::choose(path).map_err(Failure::Call)?, demo))
}
