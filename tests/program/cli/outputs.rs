//! No command writes over a file that it has read, and one that fails or is interrupted leaves nothing behind.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::png;
use crate::*;

const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;

fn names_at_top(project: &Project) -> Vec<String> {
    let entries = project.path("").read_dir().unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn render_refuses_to_write_over_any_of_its_inputs() {
    let project = Project::new(&[("a.model", "m builtin:cube\nt Diffuse a_0002.png\nt Emissive b_diff.png\n")]);
    let image = png(8, 8, |_, _| RED);
    let inputs = ["a_0002.png", "b_diff.png", "reference.png", "flag.png"];
    for name in inputs {
        project.write(name, &image);
    }
    std::os::unix::fs::symlink("a_0002.png", project.path("link.png")).unwrap();
    let names = names_at_top(&project);
    for flags in [
        "-o a_0002.png",
        "-o link.png",
        "-o a.png --frames 3",
        "-o reference.png --compare reference.png",
        "-o b.png --compare reference.png",
        "-o flag.png --texture Roughness=flag.png",
    ] {
        let finished = project.run(&format!("render a.model --size 8x8 {flags}"));
        assert!(
            finished.status == 2 && finished.stderr.contains("nothing was written"),
            "{flags}: {}",
            finished.stderr
        );
    }
    assert!(inputs.iter().all(|name| std::fs::read(project.path(name)).unwrap() == image));
    assert_eq!(names_at_top(&project), names);
}

#[test]
fn a_screenshot_does_not_replace_a_texture() {
    let project = Project::swatch();
    let mut viewer = Viewer::open(&project, &[]);
    let reply = viewer.send(&json!({"command": "screenshot", "path": "textures/white.png"}).to_string());
    assert!(reply["error"].as_str().unwrap().contains("one of the scene's own files"), "{reply}");
    assert_eq!(project.picture("textures/white.png").dimensions(), (2, 2));
}

#[test]
fn a_full_disk_leaves_nothing_new_and_keeps_what_was_there() {
    let project = Project::swatch();
    project.write("old.png", "the last render");
    let names = names_at_top(&project);
    for command in [
        "new fresh/project",
        "new fork --from .",
        "export . -o sent",
        "export . -o sent.glb",
        "render -o old.png",
        "render -o film.gif --frames 2 --size 16x16",
    ] {
        // A limit of zero on the size of files stands in for the full disk.
        let mut shell = project.command_for("bash");
        shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "bash", env!("CARGO_BIN_EXE_hotset")]);
        let finished =
            Finished::from(shell.args(command.split(' ')).env("MESA_SHADER_CACHE_DISABLE", "true").output().unwrap());
        assert!(finished.status == 2 && finished.stderr.contains("cannot write"), "{command}: {}", finished.stderr);
        assert_eq!(names_at_top(&project), names, "{command}");
    }
    assert_eq!(project.read("old.png"), "the last render");
}

#[test]
fn an_interrupted_export_leaves_nothing() {
    const SMALL_FILES: usize = 2000;
    let placements: String = (0..SMALL_FILES).map(|number| format!("(model: \"{number}.model\"),")).collect();
    let project = Project::new(&[("p/scene.ron", &scene(&format!("models: [{placements}]")))]);
    for number in 0..SMALL_FILES {
        project.write(&format!("p/{number}.model"), "m builtin:quad");
    }
    for signal in [SIGINT, SIGTERM] {
        // The signal can come too late on a busy machine. The export is then whole, and is tried again.
        let was_interrupted = (0..20).any(|_| {
            let mut export =
                project.command().args(["export", "p", "-o", "sent"]).stdout(Stdio::null()).spawn().unwrap();
            wait_until(|| names_at_top(&project).len() > 1, || "the export has not started to write".to_owned());
            let process = rustix::process::Pid::from_child(&export);
            rustix::process::kill_process(process, rustix::process::Signal::from_named_raw(signal).unwrap()).unwrap();
            let status = export.wait().unwrap();
            if project.path("sent").exists() {
                assert_eq!(project.files_in("sent").len(), SMALL_FILES + 1);
                std::fs::remove_dir_all(project.path("sent")).unwrap();
                assert_eq!(names_at_top(&project), ["p"]);
                return false;
            }
            assert_eq!((status.signal(), names_at_top(&project)), (Some(signal), vec!["p".to_owned()]));
            true
        });
        assert!(was_interrupted);
    }
}
