//! The protocol's life cycle, and the replies to malformed messages.

use super::*;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;
const NOT_INITIALIZED: i32 = -32002;

fn hover_params(editor: &Editor) -> Value {
    json!({"textDocument": {"uri": editor.uri(SCENE)}, "position": {"line": 0, "character": 3}})
}

fn exit_status(editor: &mut Editor) -> Option<i32> {
    editor.notify("exit", Value::Null);
    editor.process.wait().unwrap().code()
}

#[test]
fn requests_are_answered_only_between_initialize_and_shutdown() {
    let project = project();
    let mut editor = Editor::start_uninitialized(&project, &mut project.command());
    let params = hover_params(&editor);
    assert_eq!(editor.response("textDocument/hover", params.clone())["error"]["code"], NOT_INITIALIZED);

    editor.initialize(json!({}));
    assert!(editor.request("textDocument/hover", params.clone()).is_object());
    assert_eq!(editor.response("initialize", json!({"capabilities": {}}))["error"]["code"], INVALID_REQUEST);

    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.response("textDocument/hover", params)["error"]["code"], INVALID_REQUEST);
    assert_eq!(editor.response("shutdown", Value::Null)["error"]["code"], INVALID_REQUEST);
    assert_eq!(exit_status(&mut editor), Some(0));
}

#[test]
fn exit_without_shutdown_gives_status_1() {
    let project = project();
    assert_eq!(exit_status(&mut Editor::open(&project)), Some(1));
}

#[test]
fn shutdown_ends_the_checker_and_no_later_change_starts_it() {
    let project = project();
    let mut editor = Editor::open(&project);
    editor.type_text(SCENE, "(suun: ())");
    editor.diagnostics(SCENE, 1);
    assert_eq!(child_processes(&editor).len(), 1);

    editor.request("shutdown", Value::Null);
    editor.type_text(SCENE, "(suun: (), lihgts: [])");
    // Once this has its reply, the server has seen the change.
    editor.response("shutdown", Value::Null);
    assert_eq!(child_processes(&editor), [""; 0]);
    assert_eq!(editor.received, [Value::Null; 0]);
}

#[test]
fn a_request_with_malformed_parameters_gets_an_error_reply() {
    let project = project();
    let mut editor = Editor::open(&project);
    let methods = [
        "textDocument/completion",
        "textDocument/signatureHelp",
        "textDocument/hover",
        "textDocument/definition",
        "textDocument/references",
        "textDocument/documentHighlight",
        "textDocument/documentLink",
        "textDocument/documentSymbol",
        "textDocument/documentColor",
        "textDocument/colorPresentation",
        "textDocument/codeAction",
        "workspace/willRenameFiles",
        "workspace/executeCommand",
    ];
    for method in methods {
        for params in
            [Value::Null, json!(7), json!({}), json!({"textDocument": {"uri": 7}, "files": [7], "command": 7})]
        {
            assert_eq!(editor.response(method, params.clone())["error"]["code"], INVALID_PARAMS, "{method} {params}");
        }
    }
    for params in
        [json!({"command": "hotset.other"}), json!({"command": "hotset.preview", "arguments": ["untitled:1"]})]
    {
        assert_eq!(editor.response("workspace/executeCommand", params)["error"]["code"], INVALID_PARAMS);
    }
    let mut params = hover_params(&editor);
    params["position"]["line"] = json!(-1);
    assert_eq!(editor.response("textDocument/hover", params)["error"]["code"], INVALID_PARAMS);
    assert!(editor.request("textDocument/hover", hover_params(&editor)).is_object());
}

#[test]
fn a_message_that_is_not_json_rpc_gets_an_error_reply_with_its_id() {
    let project = project();
    let mut editor = Editor::open(&project);
    for (body, id, code) in [
        ("{nonsense", Value::Null, PARSE_ERROR),
        ("[]", Value::Null, INVALID_REQUEST),
        (r#"{"id": "a", "method": 7}"#, json!("a"), INVALID_REQUEST),
        (r#"{"id": 1.5, "method": "shutdown"}"#, json!(1.5), INVALID_REQUEST),
    ] {
        editor.send_bytes(body.as_bytes());
        let reply = editor.wait_for(|message| message.get("error").is_some());
        assert_eq!(reply["id"], id, "{body}");
        assert_eq!(reply["error"]["code"], code, "{body}");
    }
    assert!(editor.request("textDocument/hover", hover_params(&editor)).is_object());
}
