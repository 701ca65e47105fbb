//! What drivers are free to do in different ways, and hotset must therefore pin down.

use crate::*;

#[test]
fn a_sample_count_that_the_driver_rounds_up_is_resolved_whole() {
    let project = Project::new(&[(
        "scene.ron",
        r#"(models: [(model: "builtin:quad", rotation: (0, 0, 20), uniforms: {"BaseColor": (1, 1, 1, 0.9)})])"#,
    )]);
    let [three, four] = [3, 4].map(|samples| {
        assert_eq!(project.run(&format!("render -o out.png --size 64x64 --msaa {samples}")).status, 0);
        project.picture("out.png")
    });
    assert!(three == four);
}

#[test]
fn with_sixteen_texture_units_a_users_samplers_come_before_the_last_maps() {
    let maps = ["normal", "metallic", "roughness", "occlusion", "emissive"];
    let shader = |samplers: usize| {
        format!(
            "#include <hotset/material.glsl>\nuniform sampler2D Own[{samplers}]; out vec4 color;\n\
             void main() {{ color = finish(meshSurface()) * texture(Own[{samplers} - 1], UV); }}"
        )
    };
    let statements: String = maps.iter().map(|map| format!("t {map} builtin:clouds\n")).collect();
    let project = Project::new(&[("a.model", &format!("m builtin:quad\ns a.frag\n{statements}"))]);
    let goes_without_maps = |samplers| {
        project.write("a.frag", shader(samplers));
        let output = project.command().env("HOTSET_DRIVER", "macos").args(["check", "a.model"]).output().unwrap();
        String::from_utf8_lossy(&output.stderr).contains("goes without")
    };
    assert_eq!([9, 10].map(goes_without_maps), [false, true]);
}

#[test]
fn outputs_without_a_location_take_the_free_ones_in_the_order_of_their_declaration() {
    let outputs = "out vec4 z; out vec4 unused; out vec4 a; layout(location = 1) out vec4 m;
        void main() { a = vec4(4); m = vec4(2); z = vec4(1); }";
    let gather = "vec4(texture(A, UV).r, texture(B, UV).r, texture(D, UV).r, 1)";
    let fields = r#"targets: {"A": (), "B": (), "C": (), "D": ()},
        passes: [(shader: "outputs.frag", to: ["A", "B", "C", "D"]), (shader: "gather.frag")]"#;
    let project = Project::new(&[
        ("outputs.frag", outputs),
        ("gather.frag", &fragment_shader("uniform sampler2D A, B, D;", gather)),
        ("scene.ron", &scene(fields)),
    ]);
    assert_numbers(&project.float_pixel(".", [32, 32]), &[1.0, 2.0, 4.0, 1.0]);
}
