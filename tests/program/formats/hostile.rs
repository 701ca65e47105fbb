//! Files in awkward encodings, files past the limits, and files that are not what their names say.

use crate::support::{png, swatch};
use crate::*;

#[test]
fn encodings_line_ends_and_odd_paths_give_the_same_picture() {
    let files = [
        ("scene.ron", "// caf\u{e9}\n(models: [\n (model: \"m\u{f6} del/a.model\"), (model: \"m\u{f6} del/a b.obj\", position: (2, 0, 0))])\n".to_owned()),
        ("m\u{f6} del/a.model", "# caf\u{e9}\nm \"a b.obj\"\ns a.frag\n".to_owned()),
        ("m\u{f6} del/a.frag", "// caf\u{e9}\n#version 330\nuniform vec4 BaseColor;\nout vec4 c;\nvoid main() { c = BaseColor; }\n".to_owned()),
        ("m\u{f6} del/a b.obj", format!("{}# caf\u{e9}\n", swatch::mesh(0).replace("vt", "mtllib a.mtl\nusemtl x\nvt"))),
        ("m\u{f6} del/a.mtl", "newmtl x\n# caf\u{e9}\nKd 1 0.5 0\n".to_owned()),
    ];
    let picture = |encode: &dyn Fn(&str) -> Vec<u8>| {
        let project = Project::new(&[]);
        for (name, text) in &files {
            project.write(name, encode(text));
        }
        project.render(".")
    };
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let latin1 = |text: &str| text.split('\u{e9}').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9);
    let clean = picture(&|text| text.into());
    assert_pixel(&clean, [18, 32], [255, 128, 0]);
    assert_eq!(picture(&|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()), clean);
    assert_eq!(picture(&|text| text.trim_end().replace('\n', "\t\n\t").into()), clean);
    assert_eq!(picture(&|text| utf16(text, u16::to_le_bytes)), clean);
    assert_eq!(picture(&|text| utf16(text, u16::to_be_bytes)), clean);
    assert_eq!(picture(&latin1), clean);
}

#[test]
fn files_past_a_limit_or_of_the_wrong_kind_are_refused_under_a_memory_cap() {
    let project = Project::new(&[
        ("self.ron", r#"(models: [(model: "self.ron")])"#),
        ("grid.ron", "(models: [(grid: (count: (10000, 10000, 10000)))])"),
        ("deep.ron", &format!("(models: [{}(){}])", "(children: [".repeat(33), "])".repeat(33))),
        ("lights.ron", &format!("(lights: [{}])", "Point(),".repeat(16_385))),
        ("self.frag", "#include \"self.frag\""),
        ("page.obj", "<!DOCTYPE html><html>"),
        ("pointer.glb", "version https://git-lfs.github.com/spec/v1\n"),
        ("image.model", "m builtin:cube\nt Diffuse huge.bmp"),
        ("network.model", "m https://example.org/a.obj"),
        ("old.scene", "e a\rm builtin:cube\r"),
        ("parts.ron", r#"(models: [(model: "a.gltf", grid: (count: (100, 10, 100)))])"#),
        ("30.ron", "()"),
        ("30.frag", ""),
    ]);
    // Each file names the next one twice, which makes 2^30 placements or includes.
    for level in 0..30 {
        project.write(
            &format!("{level}.ron"),
            format!("(models: [{}])", format!("(model: \"{}.ron\"),", level + 1).repeat(2)),
        );
        project.write(&format!("{level}.frag"), format!("#include \"{}.frag\"\n", level + 1).repeat(2));
    }
    write_triangle_gltf(&project, json!({"nodes": vec![json!({"mesh": 0}); 1000]}));
    // This is the header of a BMP that is 30,000 pixels square.
    let header = [
        &b"BM\0\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"[..],
        &30_000i32.to_le_bytes(),
        &30_000i32.to_le_bytes(),
        b"\x01\0\x18\0",
        &[0; 24],
    ];
    project.write("huge.bmp", header.concat());
    for (name, length) in [("long.ron", 257 << 20), ("long.stl", 3 << 30)] {
        std::fs::File::create(project.path(name)).unwrap().set_len(length).unwrap();
    }
    std::os::unix::fs::symlink("/dev/zero", project.path("device.obj")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe.obj")).status().unwrap().success());

    for (file, cause) in [
        ("self.ron", "contains itself"),
        ("0.ron", "1,000,000 placements"),
        ("grid.ron", "1,000,000 placements"),
        ("parts.ron", "16,000,000"),
        ("deep.ron", "32 levels"),
        ("lights.ron", "limit of 16384"),
        ("long.ron", "256 MiB"),
        ("long.stl", "2048 MiB"),
        ("self.frag", "includes itself"),
        ("0.frag", "4 MiB"),
        ("image.model", "16384 pixels"),
        ("device.obj", "only regular files"),
        ("pipe.obj", "only regular files"),
        ("page.obj", "HTML page"),
        ("old.scene", "CR alone"),
        ("pointer.glb", "Git LFS pointer"),
        ("network.model", "nothing is fetched"),
    ] {
        let mut capped = std::process::Command::new("sh");
        capped.args(["-c", "ulimit -v 2097152 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_hotset"), "info", file]);
        let finished = Finished::from(capped.current_dir(project.path("")).output().unwrap());
        assert!(
            finished.status == 1 && finished.stderr.contains(cause),
            "{file}: {} {}",
            finished.status,
            finished.stderr
        );
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let project = Project::new(&[("a\x1b[2J.model", "m \"b\x1b]0;\x07\u{9b}.obj\"\nt Diffuse t\x1b.png")]);
    project.write("t\x1b.png", png(1, 1, |_, _| RED));
    for arguments in [
        "check a\x1b[2J.model",
        "check --json a\x1b[2J.model",
        "info a\x1b[2J.model",
        "info --json a\x1b[2J.model",
        "info b\x1b",
    ] {
        let finished = project.run(arguments);
        let output = finished.stdout + &finished.stderr;
        assert!(
            output.contains("1b") && output.chars().all(|character| character == '\n' || !character.is_control()),
            "{output:?}"
        );
    }
}
