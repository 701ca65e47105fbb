//! When a picture has nothing to see in it, the program says why.

use crate::*;

fn cube(fields: &str) -> String {
    format!("models: [(model: \"builtin:cube\", {fields})]")
}

#[test]
fn render_names_the_cause() {
    let project = Project::new(&[
        ("nan.frag", "uniform float Time; void main() { gl_FragColor = vec4(vec3(Time / Time), 1); }"),
        ("red.frag", "void main() { gl_FragColor = vec4(1, 0, 0, 1); }"),
        ("nan.model", "m builtin:cube\ns nan.frag"),
        ("red.model", "m builtin:cube\ns red.frag"),
    ]);
    let plain = cube("");
    let dark = "sun: (intensity: 0), environment: (intensity: 0)";
    for (fields, cause) in [
        (cube("visible: false"), "`visible: false`"),
        (cube("scale: 0"), "a scale of zero"),
        (cube(r#"uniforms: {"BaseColor": (1, 1, 1, 0)}"#), "an opacity of 0"),
        (format!("{plain}, camera: (position: (0, 0, -5))"), "behind the camera; the scene is around (0, 0, 0)"),
        (format!("{plain}, camera: (position: (0, 0, 5), far: 2)"), "past `far`, which is 2"),
        (format!("{plain}, camera: (position: (0, 0, 5), near: 9)"), "nearer than `near`"),
        (format!("{plain}, camera: (position: (9, 0, 5))"), "outside the camera's view"),
        (format!("{plain}, {dark}"), "no light"),
        (format!("{plain}, {dark}, background: (0, 0, 0)"), "no light"),
        (format!("{plain}, exposure: -20"), "almost no light; try `exposure: 0`"),
        (format!("{plain}, sun: (intensity: 1000)"), "blown out; try `exposure: -10`"),
        (r#"models: [(model: "nan.model")]"#.to_owned(), "NaN"),
        (r#"post: [(shader: "nan.frag")]"#.to_owned(), "NaN"),
        (r#"models: [(model: "red.model")], camera: (position: (0, 0, 0))"#.to_owned(), "backs of faces"),
    ] {
        project.write("a.ron", format!("({fields})"));
        let finished = project.run("render a.ron -o out.png --size 64x64");
        assert_eq!(
            (finished.status, finished.stderr.matches("warning: ").count()),
            (0, 1),
            "{fields}: {}",
            finished.stderr
        );
        assert!(finished.stderr.contains(cause), "{fields}: {}", finished.stderr);
    }
}

#[test]
fn what_is_meant_to_be_black_white_or_empty_needs_no_explaining() {
    let project = Project::new(&[("white.frag", "void main() { gl_FragColor = vec4(1); }")]);
    let black = cube(r#"uniforms: {"BaseColor": (0, 0, 0), "Metallic": 1}"#);
    for fields in ["", &black, &cube(r#"uniforms: {"Emissive": (9, 9, 9)}"#), r#"post: [(shader: "white.frag")]"#] {
        project.write("a.ron", format!("({fields})"));
        project.render("a.ron");
    }
}

#[test]
fn the_window_says_so_until_there_is_something_to_see() {
    let project = Project::new(&[("a.ron", &scene(&cube("position: (0, 0, 9)")))]);
    let mut viewer = Viewer::open(&project, &["a.ron"]);
    let notice = viewer.wait_for_event(|event| event["event"] == "notice");
    assert!(notice["message"].as_str().unwrap().contains("behind the camera") && viewer.log().contains("behind"));
    let is_shown = |reply: &Value| reply.to_string().contains("behind the camera");
    viewer.wait_for_reply("widgets", is_shown);
    viewer.input("key f");
    viewer.wait_for_reply("widgets", |reply| !is_shown(reply));
}
