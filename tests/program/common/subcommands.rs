//! Runs a subcommand to its end, and reads what it printed or drew. Arguments are one string, split at spaces.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::Project;

/// A process that has ended.
pub struct Finished {
    /// The exit status, or -1 if a signal ended the process.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Finished {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Project {
    pub fn run(&self, arguments: &str) -> Finished {
        self.command().args(arguments.split(' ')).output().unwrap().into()
    }

    /// Runs a subcommand that must succeed, and parses its output.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let finished = self.run(arguments);
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        serde_json::from_str(&finished.stdout).unwrap()
    }

    /// Renders a picture of 64x64 pixels without multisampling. There must be no error and no warning.
    #[track_caller]
    pub fn render(&self, arguments: &str) -> RgbaImage {
        let (picture, warnings) = self.render_with_warnings(arguments);
        assert_eq!(warnings, "");
        picture
    }

    /// Renders as [`Self::render`] does, but allows warnings and returns them too.
    #[track_caller]
    pub fn render_with_warnings(&self, arguments: &str) -> (RgbaImage, String) {
        let finished = self.run(&format!("render -o out.png --size 64x64 --msaa 0 {arguments}"));
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        (self.picture("out.png"), finished.stderr)
    }

    /// Renders as [`Self::render`] does, but to floats, and returns one pixel, counted from the top left.
    #[track_caller]
    pub fn float_pixel(&self, arguments: &str, [x, y]: [u32; 2]) -> Value {
        let finished = self.run(&format!("render -o out.exr --size 64x64 --msaa 0 {arguments}"));
        assert_eq!((finished.status, &finished.stderr[..]), (0, ""));
        json!(image::open(self.path("out.exr")).unwrap().into_rgba32f().get_pixel(x, y).0)
    }

    /// Runs `check`, and returns each diagnostic as `file:line severity: message`.
    pub fn diagnostics(&self, arguments: &str) -> Vec<String> {
        let describe = |line| {
            let diagnostic: Value = serde_json::from_str(line).unwrap();
            let text = |key: &str| diagnostic[key].as_str().unwrap();
            format!("{}:{} {}: {}", text("file"), diagnostic["line"], text("severity"), text("message"))
        };
        self.run(&format!("check --json {arguments}")).stdout.lines().map(describe).collect()
    }

    /// Runs an export that must succeed, and returns its warnings.
    #[track_caller]
    pub fn export(&self, arguments: &str) -> String {
        let finished = self.run(&format!("export {arguments}"));
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        finished.stderr
    }
}

/// Checks a JSON array to within a thousandth, which is relative for numbers above 1.
#[track_caller]
pub fn assert_numbers(found: &Value, expected: &[f64]) {
    let numbers: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() < 1e-3 * expected.abs().max(1.0);
    let are_close = numbers.len() == expected.len() && numbers.iter().zip(expected).all(is_close);
    assert!(are_close, "{found} is not {expected:?}");
}
