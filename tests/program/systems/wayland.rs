//! The window on Wayland, under a Weston that itself fills an Xvfb.

use std::process::{Child, Command, Stdio};

use crate::support::{Screen, swatch};
use crate::*;

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn saves_errors_and_control_go_on_while_the_compositor_does_not_show_the_window() {
    let project = Project::swatch();
    let screen = Screen::start();
    let runtime = tempfile::tempdir().unwrap();
    let socket = runtime.path().join("test");
    // Left idle, Weston blanks the screen and asks for no more frames, as other compositors do of a covered window.
    project.write("weston.ini", "[core]\nidle-time=1\n[shell]\nlocking=false\nstartup-animation=none\n");
    let mut weston = Command::new("weston");
    weston.args(["--backend=x11-backend.so", "--use-pixman", "--socket=test", "--width=640", "--height=360"]);
    weston.arg(format!("--config={}", project.path("weston.ini").display()));
    weston.env("DISPLAY", &screen.display).env("XDG_RUNTIME_DIR", runtime.path());
    let _weston = Running(weston.stderr(Stdio::null()).spawn().expect("Weston is installed"));
    wait_until(|| socket.exists(), String::new);

    let mut command = project.command();
    command.arg("--fullscreen").env("WAYLAND_DISPLAY", &socket).env("XDG_RUNTIME_DIR", runtime.path());
    let mut viewer = Viewer::start(&project, &mut command, screen);
    let wake_and_wait_for = |viewer: &Viewer, colour| {
        let is_shown = || {
            viewer.input("mousemove 10 300 mousemove 20 300");
            viewer.screen.pixel(MIDDLE) == colour
        };
        wait_until(is_shown, || viewer.log());
    };
    wake_and_wait_for(&viewer, WHITE);
    viewer.wait_for(BLACK);
    for colour in [RED, BLUE, WHITE, RED, BLUE, GREEN] {
        project.write("shaders/tint.glsl", swatch::include(colour));
        viewer.wait_for_event(|event| event["event"] == "reload");
    }
    project.write("shaders/swatch.frag", "typo");
    viewer.wait_for_error();
    assert_eq!((&viewer.stats()["diagnostics"], viewer.screen.pixel(MIDDLE)), (&json!(1), BLACK));
    wake_and_wait_for(&viewer, GREEN);
}
