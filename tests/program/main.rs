//! Tests that run the real program: with no display, and in a window under Xvfb.

#![cfg(target_os = "linux")]

mod cli;
mod formats;
mod lsp;
mod rendering;
#[path = "../support/mod.rs"]
mod support;
mod systems;
mod viewer;

use image::RgbaImage;
use serde_json::{Value, json};
use support::{Project, Rgb, Viewer, is_near, wait_until};

const RED: Rgb = [255, 0, 0];
const GREEN: Rgb = [0, 255, 0];
const BLUE: Rgb = [0, 0, 255];
const WHITE: Rgb = [255; 3];
const BLACK: Rgb = [0; 3];
const MIDDLE: [usize; 2] = [320, 180];

struct Finished {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<std::process::Output> for Finished {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Project {
    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn wait_for_text(&self, name: &str, text: &str) {
        let read = || std::fs::read_to_string(self.path(name)).unwrap_or_default();
        wait_until(|| read() == text, read);
    }

    /// The arguments are split at spaces.
    fn run(&self, arguments: &str) -> Finished {
        self.command().args(arguments.split(' ')).output().unwrap().into()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        let finished = self.run(arguments);
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        serde_json::from_str(&finished.stdout).unwrap()
    }

    fn picture(&self, name: &str) -> RgbaImage {
        image::open(self.path(name)).unwrap().into()
    }

    /// 64 pixels square, with no error and no warning.
    #[track_caller]
    fn render(&self, arguments: &str) -> RgbaImage {
        let (picture, warnings) = self.render_with_warnings(arguments);
        assert_eq!(warnings, "");
        picture
    }

    /// The same with any warnings, which are returned too.
    #[track_caller]
    fn render_with_warnings(&self, arguments: &str) -> (RgbaImage, String) {
        let finished = self.run(&format!("render -o out.png --size 64x64 --msaa 0 {arguments}"));
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        (self.picture("out.png"), finished.stderr)
    }

    /// What `render` writes as floats, 64 pixels square, at a pixel from the top left.
    #[track_caller]
    fn floats(&self, arguments: &str, [x, y]: [u32; 2]) -> Value {
        let finished = self.run(&format!("render -o out.exr --size 64x64 --msaa 0 {arguments}"));
        assert_eq!((finished.status, &finished.stderr[..]), (0, ""));
        json!(image::open(self.path("out.exr")).unwrap().into_rgba32f().get_pixel(x, y).0)
    }

    /// Each as `file:line severity: message`.
    fn diagnostics(&self, arguments: &str) -> Vec<String> {
        let describe = |line| {
            let said: Value = serde_json::from_str(line).unwrap();
            let text = |key: &str| said[key].as_str().unwrap().to_owned();
            format!("{}:{} {}: {}", text("file"), said["line"], text("severity"), text("message"))
        };
        self.run(&format!("check --json {arguments}")).stdout.lines().map(describe).collect()
    }
}

/// A scene in whose square picture the plane z = 0 runs from -1 to 1.
fn scene(fields: &str) -> String {
    format!("(camera: (position: (0, 0, 1), fov: 90), background: (0, 0, 0), {fields})")
}

/// What the screen shows for linear light that is not tone mapped.
fn encoded(linear: [f64; 3]) -> Rgb {
    linear
        .map(|light| if light < 0.0031 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 })
        .map(|value| (value * 255.0).round() as u8)
}

/// A placement of a `builtin:` shape.
fn shape(name: &str, fields: &str, uniforms: &str) -> String {
    format!("(model: \"builtin:{name}\", uniforms: {{{uniforms}}}, {fields}),")
}

/// A fragment shader whose colour is this expression.
fn colouring(uniforms: &str, colour: &str) -> String {
    format!("in vec2 UV; in vec3 WorldPos; out vec4 c;\n{uniforms}\nvoid main() {{ c = {colour}; }}")
}

#[track_caller]
fn assert_pixel(picture: &RgbaImage, [x, y]: [u32; 2], expected: Rgb) {
    let [red, green, blue, _] = picture.get_pixel(x, y).0;
    assert!(is_near([red, green, blue], expected), "({x}, {y}) is {:?}, not {expected:?}", [red, green, blue]);
}

#[track_caller]
fn assert_numbers(found: &Value, expected: &[f64]) {
    let numbers: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    let are_near = numbers.len() == expected.len()
        && numbers.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3 * b.abs().max(1.0));
    assert!(are_near, "{found} is not {expected:?}");
}

impl Viewer {
    fn camera(&mut self) -> Value {
        self.ask(json!({"command": "get_camera"}))
    }

    /// Asks until the reply passes, and returns it.
    #[track_caller]
    fn wait_for_reply(&mut self, command: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let last = std::cell::RefCell::new(Value::Null);
        let passes = || {
            last.replace(self.ask(json!({"command": command})));
            wanted(&last.borrow())
        };
        wait_until(passes, || last.borrow().to_string());
        last.take()
    }

    fn wait_for_error(&mut self) -> Value {
        self.wait_for_event(|event| event["severity"] == "error")
    }

    /// Returns once the viewer has taken in all the input so far, which a key that pauses time shows.
    fn catch_up(&mut self) {
        let paused = self.ask(json!({"command": "get_time"}))["paused"].clone();
        self.input("key p");
        self.wait_for_reply("get_time", |time| time["paused"] != paused);
    }
}
