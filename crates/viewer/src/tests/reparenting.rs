//! A placement looks the same after it gets a new parent, or the move is refused.

use serde_json::json;

use super::arranging::Street;
use crate::app::action::{Action, ArrangeAction};

/// A triangle with the material `paint`, and the variant `night` that makes it black.
fn write_sign(street: &Street) {
    let variants = json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    let document = json!({
        "asset": {"version": "2.0"},
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "night"}]}},
        "buffers": [{"uri": "sign.bin", "byteLength": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0, "extensions": variants}]}],
        "materials": [{"name": "paint"}, {"name": "dark", "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}],
        "nodes": [{"mesh": 0}],
    });
    let triangle: [f32; 9] = [0.0, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 1.0, 0.0];
    std::fs::write(street.session.root.join("sign.bin"), bytemuck::cast_slice(&triangle)).unwrap();
    std::fs::write(street.session.root.join("sign.gltf"), document.to_string()).unwrap();
}

/// Opens a scene in which `sign` is a child of `old`, beside an empty `new`. Each is given some fields.
fn open(old: &str, sign: &str, new: &str) -> Street {
    let mut street = Street::open("(camera: (position: (0, 0, 5), look_at: (0, 0, 0)))");
    write_sign(&street);
    street.save(&format!(
        r#"(camera: (position: (0, 0, 5), look_at: (0, 0, 0)), models: [
    (name: "new", {new}),
    (name: "old", {old} children: [(name: "sign", model: "sign.gltf", {sign})]),
    (name: "wall", model: "builtin:cube", position: (0.5, 0, 1)),
])"#
    ));
    street.select(&["old/sign"]);
    street
}

fn move_to(street: &mut Street, parent: Option<&str>) -> Result<(), String> {
    let parent = parent.map(|path| street.item(path).piece().unwrap().placement);
    street.try_to(ArrangeAction::Reparent(parent))
}

const RED: &str = r#"uniforms: {"BaseColor": (1, 0, 0)},"#;
const GREEN: &str = r#"uniforms: {"BaseColor": (0, 1, 0)},"#;
const BLUE_PAINT: &str = r#"materials: {"paint": {"BaseColor": (0, 0, 1)}},"#;
const NIGHT: &str = r#"variant: "night","#;

#[test]
fn the_picture_stays_the_same_at_the_top_level_under_another_parent_and_in_a_group() {
    let plain = open("", "", "").session.app.screenshot();
    let both = format!("{RED} {BLUE_PAINT}");
    let cases = [
        [RED, "", GREEN],
        [RED, "", BLUE_PAINT],
        [&both, "", GREEN],
        [BLUE_PAINT, GREEN, RED],
        [NIGHT, "", ""],
        ["visible: false,", "", ""],
        ["depth: false,", "", ""],
        ["fixed: true, position: (0, 0, -3),", "", ""],
        ["", RED, NIGHT],
        ["", RED, "depth: false,"],
    ];
    for [old, sign, new] in cases {
        let mut street = open(old, sign, new);
        let picture = street.session.app.screenshot();
        assert!(picture != plain, "{old} {sign} changes nothing");
        for parent in [None, Some("new")] {
            move_to(&mut street, parent).unwrap();
            assert!(street.session.app.screenshot() == picture, "{}", street.read("scene.ron"));
            street.act(Action::Undo);
        }
        street.select(&["old/sign", "new"]);
        street.act(ArrangeAction::Group);
        assert!(street.session.app.screenshot() == picture, "{}", street.read("scene.ron"));
    }
}

#[test]
fn only_values_that_the_placement_needs_are_written() {
    let mut street = open(r#"variant: "day", uniforms: {"Roughness": 0.25, "Unknown": 1, "Metallic": 1},"#, "", "");
    let text = street.read("scene.ron").replace("\"new\", ", r#""new", uniforms: {"Metallic": 1}"#);
    street.save(&text);
    move_to(&mut street, Some("new")).unwrap();
    let text = street.read("scene.ron");
    assert!(text.contains(r#"(name: "sign", model: "sign.gltf", uniforms: {"Roughness": 0.25}, )"#), "{text}");
}

#[test]
fn a_parent_that_would_change_the_look_for_good_is_refused() {
    for (new, cause) in
        [(RED, "`BaseColor`"), (BLUE_PAINT, "`BaseColor`"), ("visible: false", "hide"), ("fixed: true", "camera")]
    {
        let mut street = open("", "", new);
        let text = street.read("scene.ron");
        let refusal = move_to(&mut street, Some("new")).unwrap_err();
        assert!(refusal.starts_with("`sign` would look different") && refusal.contains(cause), "{refusal}");
        assert_eq!(street.read("scene.ron"), text);
    }
    let mut street = open("", "", "");
    street.save(&street.read("scene.ron").replace("models:", "passes: [(draw: [\"old\"])], models:"));
    assert!(move_to(&mut street, None).unwrap_err().contains("a pass draws it"));
}

#[test]
fn what_is_hidden_in_the_window_stays_hidden() {
    let mut street = open("", "", "");
    let toggle = |street: &mut Street, path| street.act(Action::ToggleTick(street.item(path).piece().unwrap()));
    toggle(&mut street, "old/sign");
    let without_sign = street.session.app.screenshot();
    street.select(&["old"]);
    move_to(&mut street, Some("new")).unwrap();
    assert!(street.session.app.screenshot() == without_sign, "a hidden child of what moved");

    toggle(&mut street, "new/old/sign");
    toggle(&mut street, "new/old");
    street.select(&["new/old/sign"]);
    move_to(&mut street, None).unwrap();
    assert!(street.session.app.screenshot() == without_sign, "hidden by the parent that it left");
}
