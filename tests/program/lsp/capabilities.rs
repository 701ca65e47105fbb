//! The server sends only what the editor has said that it understands.

use super::*;

/// Starts an editor whose only capabilities are these, under `textDocument`.
fn editor_with(project: &Project, text_document: Value) -> Editor {
    Editor::start(project, &mut project.command(), json!({"textDocument": text_document}))
}

fn completion_item(editor: &mut Editor, text: &str, label: &str) -> Value {
    let list = editor.ask_at("completion", SCENE, text);
    list["items"].as_array().unwrap().iter().find(|item| item["label"] == label).unwrap().clone()
}

#[test]
fn hover_is_in_the_format_that_the_editor_prefers() {
    let project = project();
    let plain = json!({"kind": "plaintext", "value": "uniform vec2 Spare\n\nNo model or scene sets it."});
    let markdown =
        json!({"kind": "markdown", "value": "```glsl\nuniform vec2 Spare\n```\n\nNo model or scene sets it."});
    for (capabilities, expected) in [
        (json!({}), &plain),
        (json!({"hover": {"contentFormat": ["plaintext", "markdown"]}}), &plain),
        (json!({"hover": {"contentFormat": ["html", "markdown", "plaintext"]}}), &markdown),
    ] {
        let hover = editor_with(&project, capabilities).ask_at("hover", SHADER, "uniform vec2 Spa$0re;");
        assert_eq!(hover["contents"], *expected);
    }
}

#[test]
fn completion_has_markdown_and_folder_icons_only_if_announced_and_never_a_snippet() {
    const FILE_ICON: i32 = 17;
    const FOLDER_ICON: i32 = 19;
    let project = project();
    let path = "(models: [(model: \"$0";

    let mut basic = editor_with(&project, json!({}));
    let item = completion_item(&mut basic, "($0", "exposure");
    let help = item["documentation"].as_str().unwrap();
    assert!(help.contains("exposure") && !help.contains('`'), "{help}");
    assert_eq!(item["textEdit"]["newText"], "exposure: ");
    assert_eq!(item.get("insertTextFormat"), None);
    assert_eq!(completion_item(&mut basic, path, "meshes/")["kind"], FILE_ICON);

    let capabilities = json!({"completion": {
        "completionItem": {"documentationFormat": ["markdown"]},
        "completionItemKind": {"valueSet": [FILE_ICON, FOLDER_ICON]},
    }});
    let mut rich = editor_with(&project, capabilities);
    let help = &completion_item(&mut rich, "($0", "exposure")["documentation"];
    assert_eq!(help["kind"], "markdown");
    assert!(help["value"].as_str().unwrap().contains("`exposure`"), "{help}");
    assert_eq!(completion_item(&mut rich, path, "meshes/")["kind"], FOLDER_ICON);
}

#[test]
fn the_outline_is_a_flat_list_for_an_editor_without_trees() {
    const CLASS_ICON: i32 = 5;
    const OBJECT_ICON: i32 = 19;
    let project = project();
    let text = "(models: [(name: \"row\", children: [(name: \"seat\")])])";

    let mut basic = editor_with(&project, json!({}));
    let list = basic.ask_at("documentSymbol", SCENE, text);
    assert_eq!([&list[0]["name"], &list[1]["name"], &list[1]["containerName"]], ["row", "seat", "row"]);
    assert_eq!(list[1]["location"]["uri"], basic.uri(SCENE));
    assert_eq!(within(text, &list[1]["location"]["range"]), "(name: \"seat\")");
    assert_eq!(list[0]["kind"], CLASS_ICON);

    let symbols = json!({"hierarchicalDocumentSymbolSupport": true, "symbolKind": {"valueSet": [OBJECT_ICON]}});
    let tree = editor_with(&project, json!({"documentSymbol": symbols})).ask_at("documentSymbol", SCENE, text);
    assert_eq!(tree.as_array().unwrap().len(), 1);
    assert_eq!(tree[0]["children"][0]["name"], "seat");
    assert_eq!(tree[0]["kind"], OBJECT_ICON);
}

#[test]
fn a_definition_is_a_link_from_the_whole_name_if_the_editor_takes_links() {
    let project = project();
    let text = "m meshes/squ$0are.obj";

    let mut basic = editor_with(&project, json!({}));
    assert_eq!(basic.ask_at("definition", MODEL, text)[0]["uri"], basic.uri("meshes/square.obj"));

    let mut rich = editor_with(&project, json!({"definition": {"linkSupport": true}}));
    let link = &rich.ask_at("definition", MODEL, text)[0];
    assert_eq!(link["targetUri"], rich.uri("meshes/square.obj"));
    assert_eq!(within(&text.replace("$0", ""), &link["originSelectionRange"]), "meshes/square.obj");
}

#[test]
fn quick_fixes_go_only_to_an_editor_that_takes_edits_in_actions_and_asks_for_that_kind() {
    const INVOKED_BY_USER: i32 = 1;
    let project = project();
    let actions = |capabilities: Value, only: Value| {
        let mut editor = editor_with(&project, json!({"codeAction": capabilities}));
        editor.type_text(SCENE, "(suun: ())");
        let range = editor.diagnostics(SCENE, 1)[0]["range"].clone();
        let context = json!({"diagnostics": [], "triggerKind": INVOKED_BY_USER, "only": only});
        let params = json!({"textDocument": {"uri": editor.uri(SCENE)}, "range": range, "context": context});
        editor.request("textDocument/codeAction", params)
    };

    let commands = actions(json!({}), Value::Null);
    assert_eq!(commands.as_array().unwrap().len(), 1);
    assert_eq!(commands[0]["command"], "hotset.preview");

    let mut capabilities = json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}});
    let fixes = actions(capabilities.clone(), json!(["quickfix"]));
    assert_eq!(fixes[0]["title"], "Change to `sun`");
    assert_eq!(fixes[0].get("isPreferred"), None);
    assert_eq!(actions(capabilities.clone(), json!(["refactor"])), json!([]));

    capabilities["isPreferredSupport"] = json!(true);
    assert_eq!(actions(capabilities, Value::Null)[0]["isPreferred"], true);
}

#[test]
fn the_first_known_encoding_is_chosen_and_the_default_is_utf16() {
    let project = project();
    for (offered, chosen) in [(json!(["ebcdic", "utf-32", "utf-8"]), "utf-32"), (Value::Null, "utf-16")] {
        let mut editor = Editor::start_uninitialized(&project, &mut project.command());
        assert_eq!(editor.initialize(json!({"general": {"positionEncodings": offered}}))["positionEncoding"], chosen);
    }
}

#[test]
fn an_editor_without_capabilities_gets_a_rename_as_changes_and_is_asked_nothing() {
    let project = project();
    let mut editor = Editor::start(&project, &mut project.command(), json!({}));
    let rename = json!({"oldUri": editor.uri("textures/white.png"), "newUri": editor.uri("textures/snow.png")});
    let edit = editor.request("workspace/willRenameFiles", json!({"files": [rename]}));
    assert_eq!(edited(&project.read(MODEL), &edit["changes"][editor.uri(MODEL)]), swatch::model("snow.png"));
    // In particular, the server has not tried to register a capability.
    assert_eq!(editor.received, [Value::Null; 0]);
}
