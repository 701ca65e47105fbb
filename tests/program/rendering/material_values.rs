//! Odd values for the built-in material: an export shows what the picture shows, or says that it cannot.

use crate::*;

/// Returns a scene with a row of spheres in front of a wall, one for each model file and `uniforms` map.
fn spheres(scene_uniforms: &str, placements: &[(&str, &str)]) -> String {
    let mut models = shape("quad", "scale: 9, position: (0, 0, -1)", r#""BaseColor": (0, 0, 1)"#);
    for (index, (model, uniforms)) in placements.iter().enumerate() {
        let x = (index % 4) as f32 / 2.0 - 0.75;
        let y = (index / 4) as f32 / 2.0 - 0.75;
        models += &format!("(model: {model:?}, scale: 0.22, position: ({x}, {y}, 0), uniforms: {{{uniforms}}}),");
    }
    scene(&format!("uniforms: {{{scene_uniforms}}}, models: [{models}]"))
}

/// Exports the scene, checks that the file draws the same picture, and returns the export's warnings.
#[track_caller]
fn export_and_compare(project: &Project) -> String {
    let export = project.run("export scene.ron -o out.glb");
    assert_eq!(export.status, 0, "{}", export.stderr);
    let [before, after] = ["scene.ron", "out.glb"].map(|file| project.render_with_warnings(file).0);
    for ((x, y, before), after) in before.enumerate_pixels().zip(after.pixels()) {
        let is_same = is_near([before[0], before[1], before[2]], [after[0], after[1], after[2]]);
        assert!(is_same, "at ({x}, {y}), {before:?} became {after:?}");
    }
    export.stderr
}

#[test]
fn an_export_ignores_and_keeps_the_same_values_as_the_picture() {
    let placements = [
        ("builtin:sphere", r#""BaseColor": (255, 0, 0)"#),
        ("builtin:sphere", r#""BaseColor": (1, 0, 0, 255)"#),
        ("builtin:sphere", r#""BaseColor": (1, 0)"#),
        ("builtin:sphere", r#""BaseColor": 1"#),
        ("builtin:sphere", r#""BaseColor": (1, 0, 0, 0.5, 1)"#),
        ("builtin:sphere", r#""SheenColor": (255, 128, 0)"#),
        ("builtin:sphere", r#""SpecularColor": (255, 0, 0), "Metallic": (1, 1)"#),
        ("builtin:sphere", r#""Emissive": (2, 1, 0), "EmissiveStrength": 0.1"#),
        ("builtin:sphere", r#""Emissive": (1, 0, 0, 1)"#),
        ("builtin:sphere", r#""AlphaCutoff": 2"#),
        ("builtin:sphere", r#""Transmission": (1, 1)"#),
        ("green.model", r#""BaseColor": (255, 0, 0)"#),
        ("green.model", r#""BaseColor": (1, 1, 0)"#),
        ("bytes.model", ""),
        ("tied.model", r#""Roughness": 0.9"#),
    ];
    let project = Project::new(&[
        ("scene.ron", &spheres(r#""Roughness": 0.4, "Clearcoat": (1, 1)"#, &placements)),
        ("green.model", "m builtin:sphere\nu BaseColor 0 1 0 0.5\n"),
        ("bytes.model", "m builtin:sphere\nu BaseColor 0 255 0\n"),
        ("tied.model", "m builtin:sphere\nu Roughness @Time\n"),
    ]);
    let warnings = export_and_compare(&project);
    assert!(!warnings.contains("glTF cannot hold"), "{warnings}");
}

#[test]
fn a_number_out_of_range_is_clamped_alike_and_named() {
    let placements = [
        ("builtin:sphere", r#""Metallic": 2, "Roughness": 3"#),
        ("builtin:sphere", r#""Metallic": -1, "Clearcoat": 5, "ClearcoatRoughness": 0.5"#),
    ];
    let warnings = export_and_compare(&Project::new(&[("scene.ron", &spheres("", &placements))]));
    for value in ["`Metallic` at (2)", "`Roughness` at (3)", "`Metallic` at (-1)", "`Clearcoat` at (5)"] {
        assert!(warnings.contains(value), "{warnings}");
    }
}

#[test]
fn what_an_export_must_change_is_named() {
    let placements = [("builtin:sphere", r#""BaseColor": (2, 0, 0)"#), ("tied.model", ""), ("both.model", "")];
    let project = Project::new(&[
        ("scene.ron", &spheres("", &placements)),
        ("tied.model", "m builtin:sphere\nu Roughness @Time\n"),
        ("both.model", "m builtin:sphere\nu AlphaCutoff 0.1\nblend alpha\n"),
    ]);
    let warnings = project.run("export scene.ron -o out.glb").stderr;
    for what in ["`BaseColor` at (2, 0, 0, 1)", "a tie to `@Time`", "both a cut-out and blending"] {
        assert!(warnings.contains(what), "{warnings}");
    }
}
