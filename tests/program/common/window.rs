//! Asks the running viewer about its state, and waits for that state to change.

use std::cell::RefCell;

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::{Project, Screen, Viewer, wait_until};

/// The middle pixel of a screen of the default size.
pub const MIDDLE: [usize; 2] = [320, 180];

impl Viewer {
    /// Opens a file with a picture like that of [`Project::render`], which is small enough to trace quickly.
    pub fn open_small(project: &Project, file: &str) -> Self {
        Self::start(project, project.command().args([file, "--no-ui", "--msaa", "0"]), Screen::of_size([64, 64]))
    }

    pub fn camera(&mut self) -> Value {
        self.ask(json!({"command": "get_camera"}))
    }

    /// Returns a picture of the scene without the panels, once all that was asked for has loaded.
    pub fn screenshot(&mut self, project: &Project) -> RgbaImage {
        self.ask(json!({"command": "screenshot", "path": "shot.png"}));
        project.picture("shot.png")
    }

    /// Repeats a command until its reply is the one that is wanted, and returns that reply.
    #[track_caller]
    pub fn wait_for_reply(&mut self, command: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let last_reply = RefCell::new(Value::Null);
        let ask_again = || {
            last_reply.replace(self.ask(json!({"command": command})));
            is_wanted(&last_reply.borrow())
        };
        wait_until(ask_again, || last_reply.borrow().to_string());
        last_reply.take()
    }

    pub fn wait_for_error(&mut self) -> Value {
        self.wait_for_event(|event| event["severity"] == "error")
    }

    /// Returns once the viewer has handled all input so far. For that it presses P, which pauses or resumes time.
    pub fn catch_up(&mut self) {
        let was_paused = self.ask(json!({"command": "get_time"}))["paused"].clone();
        self.input("key p");
        self.wait_for_reply("get_time", |time| time["paused"] != was_paused);
    }
}
