use std::path::Path;

use proptest::prelude::*;

use super::*;

fn references<'a>(file: &str, bytes: &'a [u8]) -> References<'a> {
    let path = Path::new(file);
    FileKind::of(path).unwrap_or(FileKind::Shader).format_for(path).references(bytes)
}

fn names(file: &str, bytes: &[u8]) -> Vec<String> {
    references(file, bytes).list.into_iter().map(|reference| reference.name).collect()
}

/// Returns the file with each `old` changed to `new`, or `None` if the format refuses the new name.
fn renamed_bytes(file: &str, bytes: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
    let references = references(file, bytes);
    let matching = references.list.iter().enumerate().filter(|(_, reference)| reference.name == old);
    let renaming = references.rename(matching.map(|(index, _)| (index, new.to_owned())));
    renaming.refused.is_empty().then(|| references.file_with(&renaming.edits))
}

#[track_caller]
fn renamed(file: &str, text: &str, old: &str, new: &str) -> String {
    String::from_utf8(renamed_bytes(file, text.as_bytes(), old, new).expect("the name can be written")).unwrap()
}

#[test]
fn only_the_name_of_the_file_changes() {
    for (file, before, after) in [
        (
            "a.ron",
            "// \"../a.png\"\r\n(post: [(name: \"../a.png\", textures: {\"T\": \"../a.png flip\", \"U\": \"../../a.png\"})])",
            "// \"../a.png\"\r\n(post: [(name: \"../a.png\", textures: {\"T\": \"my art/a.png flip\", \"U\": \"../../a.png\"})])",
        ),
        ("a.model", "t A ../a.png # was ../a.png\n", "t A \"my art/a.png\" # was ../a.png\n"),
        (
            "a.mtl",
            "newmtl ../a.png\nmap_Kd -s 2 2 ../a.png\nmap_d dark ../a.png",
            "newmtl ../a.png\nmap_Kd -s 2 2 my art/a.png\nmap_d dark ../a.png",
        ),
        ("a.mtl", "newmtl x\nmap_Kd -s 2 2 \\\n  ../a.png\n", "newmtl x\nmap_Kd -s 2 2 \\\n  my art/a.png\n"),
        (
            "a.gltf",
            r#"{"images":[{"name":"../a.png","uri":"..\/a.png"}]}"#,
            r#"{"images":[{"name":"../a.png","uri":"my%20art/a.png"}]}"#,
        ),
        (
            "a.usda",
            "#usda 1.0\n# @../a.png@\nstring note = \"@../a.png@\"\nasset file = @../a.png@",
            "#usda 1.0\n# @../a.png@\nstring note = \"@../a.png@\"\nasset file = @my art/a.png@",
        ),
        (
            "a.inc",
            "/*\n#include <../a.png>\n*/\n#include <../a.png> // ../a.png",
            "/*\n#include <../a.png>\n*/\n#include <my art/a.png> // ../a.png",
        ),
        (
            "a.fs",
            r#"/*{"ISFVSN": "2", "IMPORTED": {"A": {"PATH": "../a.png"}}}*/"#,
            r#"/*{"ISFVSN": "2", "IMPORTED": {"A": {"PATH": "my art/a.png"}}}*/"#,
        ),
        (
            "a.ply",
            "ply\nformat ascii 1.0\ncomment TextureFile ../a.png\nend_header\n",
            "ply\nformat ascii 1.0\ncomment TextureFile my art/a.png\nend_header\n",
        ),
    ] {
        assert_eq!(renamed(file, before, "../a.png", "my art/a.png"), after);
    }
    let shadertoy = r#"[{"renderpass": [{"inputs": [{"filepath": "\/media\/a.png"}]}]}]"#;
    assert_eq!(
        renamed("a.json", shadertoy, "a.png", "b.png"),
        r#"[{"renderpass": [{"inputs": [{"filepath": "b.png"}]}]}]"#
    );
    assert_eq!(renamed("a.scene", "e a.model\nm a.model fixed", "a.model", "b.model"), "e a.model\nm b.model fixed");
    assert_eq!(renamed("a.obj", "mtllib b a.mtl a.mtl\n", "a.mtl", "c d.mtl"), "mtllib b a.mtl c d.mtl\n");
}

#[test]
fn a_scene_may_write_a_name_with_escapes_or_as_a_raw_string() {
    let scene = r##"(models: [(model: "m\\\u{e4}.obj"), (model: r"m\ä.obj"), (model: Some(r#"m\ä.obj"#))])"##;
    assert_eq!(
        renamed("a.ron", scene, "m\\ä.obj", "pipe 2\".obj"),
        r#"(models: [(model: "pipe 2\".obj"), (model: "pipe 2\".obj"), (model: Some("pipe 2\".obj"))])"#
    );
    let cube = r#"(post: [(textures: {"A": "\u{e4}.png 2.png 3.png 4.png 5.png 6.png srgb", "B": "@bloom.2"})])"#;
    assert_eq!(names("a.ron", cube.as_bytes()), ["ä.png", "2.png", "3.png", "4.png", "5.png", "6.png"]);
    assert_eq!(renamed("a.ron", cube, "2.png", "sky/2.png"), cube.replace(" 2.png", " sky/2.png"));
}

#[test]
fn a_name_that_the_format_cannot_hold_is_refused_and_the_others_are_written() {
    let references = references("a.model", b"m a.obj\ns a.vert a.frag\n");
    let renaming = references.rename([(0, "pipe 2\".obj".to_owned()), (2, "b.frag".to_owned())]);
    assert_eq!(renaming.refused, [0]);
    assert_eq!(references.file_with(&renaming.edits), b"m a.obj\ns a.vert b.frag\n");
}

#[test]
fn a_name_that_would_mean_something_else_starts_with_a_dot() {
    assert_eq!(renamed("a.mtl", "newmtl x\nmap_Kd a.png", "a.png", "-s.png"), "newmtl x\nmap_Kd ./-s.png");
    assert_eq!(renamed("a.frag", "#include \"a\"", "a", "hotset/noise.glsl"), "#include \"./hotset/noise.glsl\"");
}

#[test]
fn the_data_after_a_binary_header_stays_as_it_is() {
    let header = |name: &str| format!("ply\nformat binary_little_endian 1.0\ncomment TextureFile {name}\nend_header\n");
    let ply = |name: &str| [header(name).as_bytes(), b"\xff\x00\n"].concat();
    assert_eq!(renamed_bytes("a.ply", &ply("a.png"), "a.png", "art/b.png"), Some(ply("art/b.png")));

    let glb = |name: &str| {
        crate::gltf::join_glb(&format!(r#"{{"images":[{{"uri":"{name}"}}]}}"#), b"\x04\0\0\0BIN\0\xff\0\0\0")
    };
    let edited = renamed_bytes("a.glb", &glb("a.png"), "a.png", "art/bc.png").unwrap();
    assert_eq!(names("a.glb", &edited), ["art/bc.png"]);
    assert!(edited.ends_with(b"\x04\0\0\0BIN\0\xff\0\0\0") && edited.len().is_multiple_of(4));
    assert_eq!(edited[8..12], (edited.len() as u32).to_le_bytes());
}

#[test]
fn usd_keeps_the_parts_of_a_name_that_are_not_the_files() {
    let layer = "#usda 1.0\nreferences = @kit.usdz[wheel.usda]@\nasset a = @wood.<UDIM>.png@\nasset b = @b.png@";
    assert_eq!(names("a.usda", layer.as_bytes()), ["kit.usdz", "wood.1001.png", "b.png"]);
    assert_eq!(renamed("a.usda", layer, "kit.usdz", "x/kit.usdz"), layer.replace("@kit", "@x/kit"));
    assert_eq!(renamed("a.usda", layer, "wood.1001.png", "x/wood.1001.png"), layer.replace("@wood", "@x/wood"));
    assert_eq!(renamed("a.usda", layer, "b.png", "b@2x.png"), layer.replace("@b.png@", "@@@b@2x.png@@@"));
}

proptest! {
    #![proptest_config(hotset_testing::seeded(200))]

    /// The check goes through the loader's parsers, which must read the same name as `References` does.
    #[test]
    fn the_loader_reads_the_name_that_was_written(stem in "[a-c][a-c \"'#%@ä()-]{0,6}[a-c]") {
        use crate::diagnostic::Report;
        use crate::mesh::material::ImageSource;

        let new = format!("{stem}.png");
        let written = |file: &str, text: &str| {
            renamed_bytes(file, text.as_bytes(), "a.png", &new).map(|bytes| String::from_utf8(bytes).unwrap())
        };
        let report = &mut Report::for_test("a");

        let text = written("a.ron", "(environment: (image: \"a.png\"))").expect("a scene can hold any name");
        let scene = crate::scene::parse(&report.file, text).unwrap().scene;
        prop_assert_eq!(scene.environment.unwrap().image, Some(new.clone()));

        match written("a.model", "m a.obj\nt A a.png srgb") {
            Some(text) => {
                let model = crate::model::parse(&text, report).unwrap();
                prop_assert_eq!(&model.base.textures[0].images[0].name, &new);
            }
            None => prop_assert!(new.contains('"')),
        }

        match written("a.mtl", "newmtl x\nmap_Kd -s 2 2 a.png") {
            Some(text) => {
                let library = crate::mtl::parse(&text, report).unwrap();
                let image = &library["x"].maps[0].image;
                prop_assert!(matches!(image, ImageSource::File(file) if file.name == new));
            }
            None => prop_assert!(new.contains(" # ")),
        }
    }
}
