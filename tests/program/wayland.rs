//! The window on Wayland, under a Weston that itself fills an Xvfb.

use std::process::{Child, Command, Stdio};

use super::support::{Screen, swatch};
use super::*;

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn saves_errors_and_control_go_on_while_another_window_covers_ours() {
    let (project, screen, runtime) = (Project::swatch(), Screen::start(), tempfile::tempdir().unwrap());
    // This shell shows only the newest window, and gives the others no frames.
    let mut weston = Command::new("weston");
    weston.args(["--backend=x11-backend.so", "--shell=kiosk-shell.so", "--use-pixman", "--no-config", "--socket=test"]);
    weston.args(["--width=640", "--height=360"]).env("DISPLAY", &screen.display).env("XDG_RUNTIME_DIR", runtime.path());
    let _weston = Running(weston.stderr(Stdio::null()).spawn().expect("Weston is installed"));
    wait_until(|| runtime.path().join("test").exists(), String::new);
    let on_wayland = |arguments: &[&str]| {
        let mut command = project.command();
        command
            .args(arguments)
            .arg("--fullscreen")
            .env("WAYLAND_DISPLAY", runtime.path().join("test"))
            .env("XDG_RUNTIME_DIR", runtime.path());
        command
    };
    let mut viewer = Viewer::start(&project, &mut on_wayland(&[]), screen);
    viewer.wait_for(WHITE);

    project.write("cover.frag", "void main() { gl_FragColor = vec4(0, 0, 1, 1); }");
    let cover = Running(on_wayland(&["cover.frag"]).spawn().unwrap());
    viewer.wait_for(BLUE);
    for colour in [RED, BLACK, WHITE, GREEN] {
        project.write("shaders/tint.glsl", swatch::include(colour));
        viewer.wait_for_event(|event| event["event"] == "reload");
    }
    project.write("shaders/swatch.frag", "typo");
    viewer.wait_for_error();
    assert_eq!((&viewer.stats()["diagnostics"], viewer.screen.pixel(MIDDLE)), (&json!(1), BLUE));
    drop(cover);
    viewer.wait_for(GREEN);
}
