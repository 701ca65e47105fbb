//! The picture follows the typing, and the editor follows the picture.

use super::*;
use crate::support::Screen;

const TWO_PLACEMENTS: &str = "(camera: (position: (0, 0, 5)), background: (0, 0, 0), models: [
    (name: \"left\", model: \"models/swatch.model\", position: (-30, 0, 0)),
    (name: \"middle\", model: \"models/swatch.model\", scale: 9),
])";

/// An editor with a preview open. The window is larger than the screen, which shows its top left quarter.
struct Preview {
    editor: Editor,
    screen: Screen,
}

impl Preview {
    fn open(project: &Project, name: &str) -> Self {
        Self::open_with(project, name, Editor::usual_capabilities())
    }

    fn open_with(project: &Project, name: &str, capabilities: Value) -> Self {
        let screen = Screen::start();
        let mut editor = Editor::start(project, project.command().env("DISPLAY", &screen.display), capabilities);
        editor
            .request("workspace/executeCommand", json!({"command": "hotset.preview", "arguments": [editor.uri(name)]}));
        Self { editor, screen }
    }

    #[track_caller]
    fn wait_for(&self, colour: Rgb) {
        wait_until(|| is_near(self.screen.pixel(MIDDLE), colour), || format!("{:?}", self.screen.pixel(MIDDLE)));
    }
}

#[test]
fn unsaved_text_shows_broken_text_keeps_the_picture_and_closing_goes_back_to_the_disk() {
    let project = project();
    let mut preview = Preview::open(&project, SHADER);
    preview.wait_for(WHITE);
    preview.editor.type_text(INCLUDE, &swatch::include(RED));
    preview.wait_for(RED);
    preview.editor.type_text(INCLUDE, "const vec3 TINT = nothing;");
    preview.editor.wait_for(|message| message["params"]["diagnostics"][0]["severity"] == 1);
    preview.wait_for(RED);
    preview.editor.close(INCLUDE);
    preview.wait_for(WHITE);
    assert_eq!(project.read(INCLUDE), swatch::include(WHITE));
}

#[test]
fn a_click_shows_the_line_and_an_edit_goes_to_the_unsaved_buffer_or_else_to_the_disk() {
    let project = project();
    project.write(SCENE, TWO_PLACEMENTS);
    let mut preview = Preview::open(&project, SCENE);
    let typed = TWO_PLACEMENTS.replace("(0, 0, 0)", "(0, 0, 1)");
    preview.wait_for(WHITE);
    preview.editor.type_text(SCENE, &typed);
    preview.screen.input("mousemove 320 180 click 1");
    let shown = preview.editor.wait_for(|message| message["method"] == "window/showDocument");
    assert_eq!(
        (&shown["params"]["uri"], &shown["params"]["selection"]["start"]["line"]),
        (&json!(preview.editor.uri(SCENE)), &json!(2))
    );

    preview.screen.input("key t key Delete");
    let asked = preview.editor.wait_for(|message| message["method"] == "workspace/applyEdit");
    let without = edited(&typed, &asked["params"]["edit"]["changes"][preview.editor.uri(SCENE)]);
    assert!(without.contains("left") && !without.contains("middle"), "{without}");
    preview.wait_for(BLUE);
    assert_eq!(project.read(SCENE), TWO_PLACEMENTS);
    // An editor that declines has the last word.
    preview.editor.send(json!({"id": asked["id"], "result": {"applied": false}}));
    preview.wait_for(WHITE);

    preview.editor.ask_at("documentHighlight", SCENE, &TWO_PLACEMENTS.replace("left", "le$0ft"));
    preview.editor.type_text(INCLUDE, &swatch::include(RED));
    preview.wait_for(RED);
    preview.screen.input("key Delete");
    wait_until(|| !project.read(SCENE).contains("left"), || project.read(SCENE));
}

#[test]
fn an_editor_without_capabilities_gets_a_preview_but_is_not_asked_to_move_or_edit() {
    let project = project();
    project.write(SCENE, TWO_PLACEMENTS);
    let mut preview = Preview::open_with(&project, SCENE, json!({}));
    preview.wait_for(WHITE);
    preview.editor.type_text(SCENE, &format!("// Unsaved.\n{TWO_PLACEMENTS}"));
    preview.editor.type_text(INCLUDE, &swatch::include(RED));
    preview.wait_for(RED);
    preview.screen.input("mousemove 320 180 click 1");
    preview.screen.input("key t key Delete");
    let warning = preview.editor.wait_for(|message| message["method"] == "window/showMessage");
    assert!(warning.to_string().contains("save the file"), "{warning}");
    preview.wait_for(RED);
    assert!(preview.editor.received.iter().all(|message| message.get("id").is_none()), "{:?}", preview.editor.received);
    assert_eq!(project.read(SCENE), TWO_PLACEMENTS);
}

#[test]
fn control_selects_by_line_tells_of_clicks_and_hands_a_drag_to_the_buffer() {
    let project = project();
    project.write(SCENE, TWO_PLACEMENTS);
    let mut viewer = Viewer::open(&project, &[]);
    viewer.ask(json!({"command": "select", "file": SCENE, "line": 2}));
    assert_eq!(viewer.stats()["selected"], "left");
    assert_eq!(viewer.send(&json!({"command": "select", "file": SCENE, "line": 1}).to_string())["ok"], false);
    viewer.ask(json!({"command": "set_text", "path": SCENE, "text": format!("// Unsaved.\n{TWO_PLACEMENTS}")}));
    viewer.ask(json!({"command": "select", "file": SCENE, "line": 3}));
    viewer.input("mousemove 320 180 click 1");
    assert_eq!(
        viewer.wait_for_event(|event| event["event"] == "selected"),
        json!({"event": "selected", "file": SCENE, "line": 4})
    );
    viewer.input("key t");
    let [x, y] = viewer.in_viewport(crate::MIDDLE);
    viewer.drag([x + 60, y], [x + 90, y]);
    let edit = viewer.wait_for_event(|event| event["event"] == "edit");
    assert!(
        edit["text"].as_str().unwrap().starts_with("// Unsaved.")
            && edit["text"].to_string().matches("position").count() == 3,
        "{edit}"
    );
    assert_eq!(project.read(SCENE), TWO_PLACEMENTS);
}

#[test]
fn a_preview_whose_server_has_ended_shows_and_edits_the_disk() {
    let project = project();
    project.write(SCENE, TWO_PLACEMENTS);
    let mut preview = Preview::open(&project, SCENE);
    preview.editor.type_text(SCENE, &format!("// Unsaved.\n{TWO_PLACEMENTS}"));
    preview.editor.type_text(INCLUDE, &swatch::include(RED));
    preview.wait_for(RED);
    preview.editor.process.kill().unwrap();
    preview.wait_for(WHITE);
    preview.screen.input("mousemove 320 180 click 1 key t key Delete");
    wait_until(|| !project.read(SCENE).contains("middle"), || project.read(SCENE));
    assert!(!project.read(SCENE).contains("Unsaved"));
}
