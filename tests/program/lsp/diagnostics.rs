//! Diagnostics while the user types, also after bad messages and after a crash of the checker.

use super::*;

fn message_of(diagnostic: &Value) -> &str {
    diagnostic["message"].as_str().unwrap()
}

#[test]
fn a_scene_shows_all_its_errors_exactly_and_a_near_name_is_a_quick_fix() {
    let project = project();
    let before = swatch::scene(0);
    let mut editor = Editor::open(&project);
    let text = "(models: [\r\n(name: \"\u{1f600}\", postion: (1, 2, 3)),\r\n(scale: \"big\"),\r\n(model: \"meshes/sqare.obj\"),\r\n], tonemap: Acse)";
    editor.type_text(SCENE, text);
    let diagnostics = editor.diagnostics(SCENE, 4);
    let marked: Vec<_> = diagnostics.iter().map(|diagnostic| within(text, &diagnostic["range"])).collect();
    assert_eq!(marked, ["postion", "\"big\"", "\"meshes/sqare.obj\"", "Acse"]);
    for (index, wrong, right) in [(0, "postion", "position"), (2, "sqare", "square"), (3, "Acse", "Aces")] {
        let params = json!({"textDocument": {"uri": editor.uri(SCENE)}, "range": diagnostics[index]["range"], "context": {"diagnostics": []}});
        let fixes = editor.request("textDocument/codeAction", params);
        assert_eq!(edited(text, &fixes[0]["edit"]["changes"][editor.uri(SCENE)]), text.replace(wrong, right));
    }
    editor.type_text(SCENE, &before);
    editor.diagnostics(SCENE, 0);
    assert_eq!(project.read(SCENE), before);
}

#[test]
fn columns_are_in_the_encoding_that_the_client_asks_for() {
    let project = project();
    for (encoding, column) in [("utf-8", 13), ("utf-16", 10), ("utf-32", 9)] {
        let mut editor =
            Editor::start(&project, &mut project.command(), json!({"general": {"positionEncodings": [encoding]}}));
        editor.type_text(SCENE, "(/* \u{e4}\u{1f600} */suun: ())");
        assert_eq!(editor.diagnostics(SCENE, 1)[0]["range"]["start"]["character"], column, "{encoding}");
    }
}

#[test]
fn the_drivers_error_is_in_the_include_at_fault_until_its_buffer_is_closed() {
    let project = project();
    let mut editor = Editor::open(&project);
    editor.type_text(SHADER, &project.read(SHADER));
    editor.diagnostics(SHADER, 0);
    let text = "// \u{1f600}\nconst vec3 TINT = vec3(1);\nfloat f() { return nothing; }\n";
    editor.type_text(INCLUDE, text);
    let diagnostics = editor.diagnostics(INCLUDE, 1);
    assert_eq!(within(text, &diagnostics[0]["range"]), "nothing");
    editor.received.clear();
    editor.close(INCLUDE);
    editor.diagnostics(INCLUDE, 0);
    // A save from elsewhere is seen too.
    project.write(INCLUDE, text);
    editor.diagnostics(INCLUDE, 1);
}

#[test]
fn a_shader_is_checked_with_its_models_macros_and_against_its_other_stage() {
    let project = project();
    project.write(MODEL, project.read(MODEL) + "define LEVEL 0.5\nu Gian 2\n");
    let mut editor = Editor::open(&project);
    let text = project
        .read(SHADER)
        .replace("* TINT", "* TINT * LEVEL * Gain")
        .replace("out vec4", "uniform float Gain; out vec4");
    editor.type_text(SHADER, &text);
    assert!(message_of(&editor.diagnostics(MODEL, 1)[0]).contains("did you mean `Gain`"));
    editor.type_text(SHADER, &text.replace("in vec2 UV", "in vec3 UV").replace("UV)", "UV.xy)"));
    editor
        .wait_for(|message| message["params"]["diagnostics"][0]["severity"] == 1 && message.to_string().contains("UV"));
}

#[test]
fn files_that_nothing_uses_are_checked_and_other_programs_ron_is_not() {
    let project = project();
    let mut editor = Editor::open(&project);
    for (name, good, bad) in [
        ("new.frag", "out vec4 c; void main() { c = vec4(1); }", "out vec4 c; void main() { c = vec3(1); }"),
        (
            "new.vert",
            "in vec3 Position; void main() { gl_Position = vec4(Position, 1); }",
            "void main() { gl_Position = x; }",
        ),
        ("new.glsl", "float f() { return 1.0; }", "float f() { return g(); }"),
        ("new.model", "m builtin:cube", "m builtin:cube\nblend alhpa"),
    ] {
        editor.type_text(name, good);
        editor.diagnostics(name, 0);
        editor.type_text(name, bad);
        let uri = editor.uri(name);
        editor.wait_for(|message| {
            message["params"]["uri"] == uri && message["params"]["diagnostics"][0]["severity"] == 1
        });
        assert!(!project.path(name).exists());
    }
    editor.type_text("settings.ron", "(volume: 3, fullscreen: true)");
    editor.diagnostics("settings.ron", 0);
}

#[test]
fn without_opengl_the_server_says_so_once_and_checks_the_rest() {
    let project = project();
    let mut editor =
        Editor::start(&project, project.command().env("__EGL_VENDOR_LIBRARY_FILENAMES", "none"), json!({}));
    for text in ["(suun: ())", "(models: [(model: \"gone.obj\")])"] {
        editor.type_text(SCENE, text);
        editor.diagnostics(SCENE, 1);
    }
    let shown: Vec<_> = editor.received.iter().filter(|message| message["method"] == "window/showMessage").collect();
    assert!(shown.len() == 1 && message_of(&shown[0]["params"]).contains("no OpenGL"), "{shown:?}");
}

#[test]
fn neither_bad_messages_nor_a_crash_of_the_compiler_end_the_server() {
    let project = project();
    let mut editor = Editor::open(&project);
    editor.type_text(SCENE, "(suun: ())");
    editor.diagnostics(SCENE, 1);
    for body in [&b"{nonsense"[..], b"[]", b"\xff\xfe", br#"{"method": "textDocument/didChange", "params": 7}"#] {
        editor.send_bytes(body);
    }
    assert_eq!(editor.response("nothing/known", json!({}))["error"]["code"], -32601);
    let far = json!({"textDocument": {"uri": editor.uri(SCENE)}, "position": {"line": 9, "character": 99999}});
    assert_eq!(editor.request("textDocument/hover", far), Value::Null);

    let checker = &child_processes(&editor)[0];
    std::process::Command::new("sh").args(["-c", &format!("kill -9 {checker}")]).status().unwrap();
    editor.wait_for(|message| message["method"] == "window/showMessage");
    editor.type_text(SCENE, "(suun: (), lihgts: [])");
    editor.diagnostics(SCENE, 2);

    editor.request("shutdown", Value::Null);
    editor.notify("exit", Value::Null);
    assert!(editor.process.wait().unwrap().success());
}

#[test]
fn after_a_burst_of_typing_the_last_text_is_checked_and_most_others_are_not() {
    let project = project();
    let mut editor = Editor::open(&project);
    for count in 0..200 {
        editor.type_text(SHADER, &format!("out vec4 c;\nvoid main() {{ c = vec4(missing{count}); }}"));
    }
    editor.wait_for(|message| message.to_string().contains("missing199"));
    assert!(editor.received.len() < 100, "stale text is not compiled");
}
