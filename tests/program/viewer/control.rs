//! Steering the viewer with `--control`.

use crate::support::swatch;
use crate::*;

fn project() -> Project {
    let project = Project::swatch();
    project.write("tile.model", "m builtin:quad\ns tile.frag");
    project.write("tile.frag", "uniform vec3 Paint; void main() { gl_FragColor = vec4(Paint, 1); }");
    project
}

#[test]
fn a_loaded_model_updates_hot_reloads_survives_the_scene_and_unloads() {
    let project = project();
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    let id = viewer.ask(json!({"command": "load", "model": "tile.model", "position": [0, 0, 0.1], "scale": 0.2, "uniforms": {"Paint": [1, 0, 0]}}))["id"].clone();
    viewer.wait_for(RED);
    viewer.ask(json!({"command": "update", "id": id, "uniforms": {"Paint": [0, 1, 0]}}));
    viewer.wait_for(GREEN);
    project.write("tile.frag", project.read("tile.frag").replace("vec4(Paint", "vec4(Paint.rbg"));
    viewer.wait_for(BLUE);
    assert!(viewer.wait_for_event(|event| event["files"] == json!(["tile.frag"]))["ms"].is_number());
    project.write("scenes/scene.ron", swatch::scene(5));
    viewer.wait_for_pixel([10, 10], BLACK);

    viewer.ask(json!({"command": "screenshot", "path": "shot.png"}));
    assert_pixel(&project.picture("shot.png"), [320, 180], BLUE);
    viewer.ask(json!({"command": "unload", "id": id}));
    viewer.wait_for(BLACK);
}

#[test]
fn commands_move_the_camera_open_a_file_set_the_time_and_quit() {
    let project = project();
    project.write("clock.frag", "uniform float Time; void main() { gl_FragColor = vec4(Time / 1000.0, 0, 0, 1); }");
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    viewer.ask(json!({"command": "set_camera", "position": [0, 0, -3], "look_at": [0, 0, 0], "fov": 30}));
    viewer.wait_for(BLACK);
    assert_numbers(&viewer.camera()["position"], &[0.0, 0.0, -3.0]);
    viewer.ask(json!({"command": "open", "path": "clock.frag"}));
    viewer.ask(json!({"command": "set_time", "time": 400, "paused": true}));
    viewer.wait_for([102, 0, 0]);
    assert_eq!(
        viewer.ask(json!({"command": "get_time", "tag": "mine"})),
        json!({"ok": true, "time": 400.0, "paused": true, "tag": "mine"})
    );
    viewer.ask(json!({"command": "quit"}));
    assert!(viewer.process.wait().unwrap().success());
}

#[test]
fn a_bad_line_gets_an_error_and_changes_nothing() {
    let project = project();
    let mut viewer = Viewer::open(&project, &["--no-ui"]);
    for (line, cause) in [
        ("hello", "expected value"),
        (r#"{"command": "fly"}"#, "unknown variant `fly`"),
        (r#"{"command": "unload", "id": 9}"#, "no model has the id 9"),
        (r#"{"command": "load", "model": "tile.model", "postion": [0, 0, 0]}"#, "did you mean `position`"),
        (r#"{"command": "load", "model": "tile.model", "position": [0, 0]}"#, "expected 3 numbers"),
        (r#"{"command": "set_camera", "fov": 0}"#, "between 0 and 180"),
        (r#"{"command": "open", "path": "nowhere"}"#, "no file or folder"),
        (r#"{"command": "open", "path": "nowhere.ron"}"#, "no file or folder"),
        (r#"{"command": "screenshot", "path": "scenes/scene.ron"}"#, "must end in .png"),
    ] {
        let reply = viewer.send(line);
        assert!(reply["ok"] == false && reply["error"].as_str().unwrap().contains(cause), "{line} gave {reply}");
    }
    assert_eq!(viewer.ask(json!({"command": "load", "model": "builtin:cube", "visible": false}))["id"], 1);
    viewer.wait_for(WHITE);
}

#[test]
fn the_example_client_works() {
    let project = project();
    let viewer = Viewer::open(&project, &["--no-ui"]);
    let mut client = std::process::Command::new("python3");
    client.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/control.py")).args([
        env!("CARGO_BIN_EXE_hotset"),
        ".",
        "ring.png",
    ]);
    let finished =
        Finished::from(client.current_dir(project.path("")).env("DISPLAY", &viewer.screen.display).output().unwrap());
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    let colours: std::collections::HashSet<_> = project.picture("ring.png").pixels().map(|pixel| pixel.0).collect();
    assert!(colours.len() > 100, "the picture shows lit, coloured balls");
}
