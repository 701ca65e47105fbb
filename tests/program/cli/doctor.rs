//! `hotset doctor` passes on a correct driver, and says what is wrong where a scene differs from its expected values.

use crate::*;

#[test]
fn every_built_in_scene_is_drawn_as_expected() {
    let finished = Project::new(&[]).run("doctor --json");
    assert_eq!(finished.status, 0, "{}{}", finished.stdout, finished.stderr);
    let report: serde_json::Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(report["about"]["hotset"], env!("CARGO_PKG_VERSION"));
    assert!(report["about"]["renderer"].is_string());

    let checks = report["checks"].as_array().unwrap();
    let scene_count = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/doctor")).unwrap().count();
    assert_eq!(checks.len(), scene_count);
    for check in checks {
        let may_be_skipped = ["compute", "multisampling", "tessellation"].iter().any(|name| check["name"] == *name);
        assert!(check["status"] == "ok" || (may_be_skipped && check["status"] == "skipped"), "{check}");
    }
}

#[test]
fn each_kind_of_failure_is_described() {
    let red = "(background: (1, 0, 0))";
    let project = Project::new(&[
        ("right/scene.ron", red),
        ("right/expected.ron", "(pixels: [(at: (1, 2), rgb: (253, 0, 0))])"),
        ("wrong/scene.ron", red),
        (
            "wrong/expected.ron",
            r#"(pixels: [(at: (1, 2), rgb: (252, 0, 0)), (at: (64, 0), rgb: (0, 0, 0))],
                picks: [(at: (3, 4), placement: "box", position: (0, 0, 0))],
                error: (file: "a.frag", line: 2, says: "oops"))"#,
        ),
        ("broken/scene.ron", r#"(post: [(shader: "a.frag")])"#),
        ("broken/a.frag", "\nvoid main() { oops; }"),
        ("broken/expected.ron", "(pixels: [(at: (0, 0), rgb: (0, 0, 0), within: 255)])"),
        ("future/expected.ron", "(opengl: 990, pixels: [(at: (0, 0), rgb: (0, 0, 0))])"),
        ("idle/expected.ron", "()"),
    ]);
    let finished = project.run("doctor --scenes .");
    assert_eq!(finished.status, 1, "{}", finished.stderr);
    let report = finished.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "right ok",
        "wrong FAILED expected an error at a.frag:2 that says \"oops\", found none",
        "pixel 1,2: expected [252, 0, 0] within 2, found [255, 0, 0]",
        "pixel 64,0 lies outside the picture",
        "click on 3,4: expected `box` at [0.0, 0.0, 0.0], found nothing",
        "broken FAILED a.frag:2: error:",
        "future skipped: needs OpenGL 9.9",
        "idle FAILED expected.ron: it expects nothing",
        "1 ok, 1 skipped, 3 failed",
    ] {
        assert!(report.contains(part), "{part}\n{}", finished.stdout);
    }
    assert_eq!(project.run("doctor --scenes right").status, 2);
}
