//! Renaming files in the editor. After any announced rename, and in any export, the project draws the same bytes.

use std::os::unix::fs::symlink;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::support::png;

const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1\n";

/// Does what an editor does: it announces the rename, makes the server's edits, and then moves the file.
fn rename(project: &Project, editor: &mut Editor, old: &str, new: &str) {
    let uri = |name: &str| editor.uri(&name.replace('%', "%25"));
    let files = json!({"files": [{"oldUri": uri(old), "newUri": uri(new)}]});
    let reply = editor.request("workspace/willRenameFiles", files);
    for (uri, edits) in reply["changes"].as_object().unwrap() {
        let escaped = uri.strip_prefix(&editor.uri("")).unwrap();
        let name = percent_encoding::percent_decode_str(escaped).decode_utf8().unwrap();
        project.write(&name, edited(&project.read(&name), edits));
    }
    std::fs::create_dir_all(project.path(new).parent().unwrap()).unwrap();
    std::fs::rename(project.path(old), project.path(new)).unwrap();
}

#[track_caller]
fn wait_for_warning(editor: &mut Editor) -> String {
    let warning = editor.wait_for(|message| message["method"] == "window/showMessage");
    warning["params"]["message"].as_str().unwrap().to_owned()
}

/// A project in `p` with every kind of reference. Each file colours a square of its own in the picture.
fn project_of_all_references() -> Project {
    let placements = [
        r#"model: r"models/a.model""#,
        r#"model: "meshes/two.obj", materials: {"wood.png": {"Emissive": (0, 0, 0.3)}}"#,
        r#"model: "nested.scene""#,
        r#"model: "meshes/car.gltf""#,
        r#"model: "meshes/top.usda""#,
        r#"model: "meshes/scan.ply""#,
    ];
    let placed = placements.iter().zip(0..).map(|(fields, index)| {
        format!("({fields}, scale: 0.14, position: ({}, 0, 0)),\n", f64::from(index) * 0.3 - 0.75)
    });
    let post = r#"post: [(shader: "shaders/post.frag", textures: {"T": "textures/dark wood.png nearest"})]"#;
    let gltf = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": GLTF_FLOAT, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "car.bin", "byteLength": 36}],
    });
    let project = Project::new(&[
        ("p/scenes/scene.ron", &scene(&format!("{post}, models: [{}]", placed.collect::<String>()))),
        ("p/scenes/nested.scene", "e a\nm meshes/square.obj\n"),
        ("p/models/a.model", "m ../meshes/square.obj\ns shaders/a.frag\nt T textures/wood.png # wood.png\n"),
        ("p/shaders/a.frag", &fragment_shader("#include \"b.inc\"\nuniform sampler2D T;", "texture(T, UV) * TINT")),
        ("p/shaders/b.inc", "#include \"c.glsl\"\n"),
        ("p/shaders/c.glsl", "const float TINT = 0.5;\n"),
        (
            "p/shaders/post.frag",
            &fragment_shader("uniform sampler2D T, SceneColor;", "texture(SceneColor, UV) + texture(T, UV) / 9.0"),
        ),
        ("p/meshes/square.obj", SQUARE),
        (
            "p/meshes/two.obj",
            &format!("mtllib two.mtl\nusemtl wood.png\n{SQUARE}usemtl dark\nv 0 3 0\nf 4/1 3/1 5/1\n"),
        ),
        (
            "p/meshes/two.mtl",
            "newmtl wood.png\nmap_Kd ../textures/wood.png\nnewmtl dark\nmap_Kd ../textures/dark wood.png\n",
        ),
        ("p/meshes/car.gltf", &gltf.to_string()),
        ("p/meshes/top.usda", "#usda 1.0\n(\nmetersPerUnit = 1\nsubLayers = [@./below.usda@]\n)\n"),
        ("p/meshes/below.usda", "#usda 1.0\ndef Cube \"box\" {\n}\n"),
    ]);
    let properties = ["x", "y", "z", "s", "t"].map(|name| format!("property float {name}\n")).concat();
    project.write(
        "p/meshes/scan.ply",
        format!(
            "ply\nformat ascii 1.0\ncomment TextureFile ../textures/wood.png\nelement vertex 3\n{properties}\
             element face 1\nproperty list uchar int vertex_indices\nend_header\n-1 -1 0 0 0\n1 -1 0 0 0\n0 1 0 0 0\n3 0 1 2\n"
        ),
    );
    project.write("p/meshes/car.bin", bytemuck::cast_slice(&[-1f32, -1., 0., 1., -1., 0., 0., 1., 0.]));
    project.write("p/textures/wood.png", png(1, 1, |_, _| RED));
    project.write("p/textures/dark wood.png", png(1, 1, |_, _| GREEN));
    project
}

/// Returns the files and folders below a folder, sorted.
fn entries_below(project: &Project, folder: &str) -> Vec<String> {
    let mut entries = Vec::new();
    for entry in project.path(folder).read_dir().unwrap() {
        let name = format!("{folder}/{}", entry.unwrap().file_name().to_str().unwrap());
        if project.path(&name).is_dir() {
            entries.extend(entries_below(project, &name));
        }
        entries.push(name);
    }
    entries.sort();
    entries
}

/// Renders a scene whose path may hold spaces, and fails on any warning.
#[track_caller]
fn render_scene(project: &Project, scene: &str) -> RgbaImage {
    let output = project.command().args(["render", scene, "-o", "out.png", "--size", "64x64", "--msaa", "0"]).output();
    let finished = Finished::from(output.unwrap());
    assert_eq!((finished.status, finished.stderr.as_str()), (0, ""));
    project.picture("out.png")
}

proptest! {
    #![proptest_config(hotset_testing::seeded(3))]

    #[test]
    fn the_picture_stays_through_renames_and_then_through_an_export(
        steps in prop::collection::vec((any::<Index>(), any::<Index>(), "[a-z][a-z #%@ä'-]{0,3}[a-z]"), 8),
    ) {
        let project = project_of_all_references();
        let mut editor = Editor::open(&project);
        let mut scene = "p/scenes/scene.ron".to_owned();
        let expected = render_scene(&project, &scene);
        for (number, (entry, folder, stem)) in steps.into_iter().enumerate() {
            let entries = entries_below(&project, "p");
            let old = entry.get(&entries);
            let is_destination = |name: &&str| project.path(name).is_dir() && !Path::new(name).starts_with(old);
            let mut folders: Vec<&str> = entries.iter().map(String::as_str).filter(is_destination).collect();
            folders.extend(["p", "p/new folder", "outside"].into_iter().filter(|name| name != old));
            let ending = Path::new(old).extension().map_or(String::new(), |ending| format!(".{}", ending.display()));
            // In OBJ and MTL, a `#` between spaces starts a comment.
            let new = format!("{}/{}{number}{ending}", folder.get(&folders), stem.replace(" # ", "#"));

            rename(&project, &mut editor, old, &new);
            if let Ok(rest) = Path::new(&scene).strip_prefix(old) {
                scene = Path::new(&new).iter().chain(rest).collect::<std::path::PathBuf>().display().to_string();
            }
            prop_assert!(render_scene(&project, &scene) == expected, "after {old} became {new}");
        }
        let exported = Finished::from(project.command().args(["export", &scene, "-o", "copy"]).output().unwrap());
        prop_assert_eq!(exported.status, 0, "{}", exported.stderr);
        for original in ["p", "outside"].map(|name| project.path(name)).iter().filter(|folder| folder.exists()) {
            std::fs::remove_dir_all(original).unwrap();
        }
        prop_assert!(render_scene(&project, exported.stdout.trim_end().trim_start_matches("Wrote ")) == expected);
    }
}

#[test]
fn a_name_changes_when_another_file_would_hide_its_file() {
    let project = Project::swatch();
    project.write("black.png", png(1, 1, |_, _| BLACK));
    rename(&project, &mut Editor::open(&project), "black.png", "models/textures/white.png");
    assert!(project.read(MODEL).contains("t Picture ../textures/white.png"), "{}", project.read(MODEL));
}

#[test]
fn a_name_goes_on_through_the_same_symlinks() {
    let placements = r#"(models: [(model: "latest.obj"), (model: "v1.obj"), (model: "kit/a.obj")])"#;
    let project = Project::new(&[("p/scene.ron", placements), ("p/v1.obj", SQUARE), ("store/a.obj", SQUARE)]);
    symlink("v1.obj", project.path("p/latest.obj")).unwrap();
    symlink("../store", project.path("p/kit")).unwrap();
    let mut editor = Editor::open(&project);
    rename(&project, &mut editor, "p/latest.obj", "p/current.obj");
    rename(&project, &mut editor, "p", "q");
    rename(&project, &mut editor, "store/a.obj", "store/b.obj");
    let expected = placements.replace("latest", "current").replace("a.obj", "b.obj");
    assert_eq!(project.read("q/scene.ron"), expected);

    rename(&project, &mut editor, "q/v1.obj", "q/v2.obj");
    assert!(wait_for_warning(&mut editor).contains("breaks a symlink on the way to `current.obj`"));
    assert_eq!(project.read("q/scene.ron"), expected.replace("current", "v2").replace("v1", "v2"));
}

#[test]
fn a_name_that_cannot_be_changed_is_reported() {
    let project =
        Project::new(&[("a.model", "m a.obj"), ("a.obj", SQUARE), ("scene.ron", "(models: [(model: \"a.obj\")])")]);
    project.write("arm.fbx", include_str!("../../../fuzz/seeds/fbx/arm.fbx"));
    project.write("maps/paint.png", png(1, 1, |_, _| RED));
    let mut editor = Editor::open(&project);

    rename(&project, &mut editor, "a.obj", "pipe 2\".obj");
    assert_eq!(project.read("scene.ron"), r#"(models: [(model: "pipe 2\".obj")])"#);
    assert_eq!(project.read("a.model"), "m a.obj");
    assert!(wait_for_warning(&mut editor).contains("a.model still names `a.obj`"));

    rename(&project, &mut editor, "maps", "art");
    assert!(wait_for_warning(&mut editor).contains("arm.fbx still names `maps\\paint.png`"));
}

#[test]
fn a_rename_that_no_edit_can_follow_is_reported_and_changes_nothing() {
    let library = "newmtl x\nmap_Kd wood.png\n";
    let project = Project::new(&[("lib/a.mtl", library), ("e.fs", r#"/*{"ISFVSN": "2"}*/"#), ("e.vs", "")]);
    for image in ["lib/wood.png", "own/wood.png"] {
        project.write(image, png(1, 1, |_, _| RED));
    }
    symlink("../lib/a.mtl", project.path("own/a.mtl")).unwrap();
    let mut editor = Editor::open(&project);

    rename(&project, &mut editor, "own/wood.png", "own/blue.png");
    assert!(wait_for_warning(&mut editor).contains("symlinked into several folders"));
    assert_eq!(project.read("lib/a.mtl"), library);

    rename(&project, &mut editor, "e.fs", "g.fs");
    assert!(wait_for_warning(&mut editor).contains("e.fs needs its vertex shader"));
}
