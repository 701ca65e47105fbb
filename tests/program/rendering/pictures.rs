//! The project's own scenes against the pictures in `tests/pictures`.
//!
//! After a change that is meant to alter one, look at the new picture that the failure names, and copy it there.

use std::path::Path;

use crate::*;

/// Each picture's name, and the file and flags that draw it.
const PICTURES: [(&str, &str); 16] = [
    ("demo", "scenes/scene.ron --time 3"),
    ("demo-depth", "scenes/scene.ron --show depth"),
    ("demo-nan", "scenes/scene.ron --show nan"),
    ("materials", "scenes/materials.ron"),
    ("materials-close", "scenes/materials.ron --eye 0,0.6,2.6 --look-at 0,0.3,0"),
    ("materials-transparent", "scenes/materials.ron --transparent"),
    ("template-wireframe", "template --show wireframe"),
    ("materials-normals", "scenes/materials.ron --show normals"),
    ("materials-overdraw", "scenes/materials.ron --show overdraw"),
    ("ripples", "shaders/ripples.frag --time 1"),
    ("trails", "shaders/trails.frag --frames 20"),
    ("template", "template"),
    ("shadow-map", "gallery/shadow-map --time 1"),
    ("deferred", "gallery/deferred"),
    ("bloom", "gallery/bloom --time 1"),
    ("reaction-diffusion", "gallery/reaction-diffusion --frames 3"),
];

/// Drivers round and filter each in their own way, which is worth less than this many levels on average.
const MOST_MEAN_DIFFERENCE: f64 = 1.0;

#[test]
fn our_own_scenes_look_as_they_did() {
    let (root, project) = (Path::new(env!("CARGO_MANIFEST_DIR")), Project::new(&[]));
    let mut failures = Vec::new();
    for (name, call) in PICTURES {
        let mut command = project.command();
        command.current_dir(root).args(["render", "--size", "240x135", "--msaa", "0"]).args(call.split(' '));
        let finished = Finished::from(command.arg("-o").arg(project.path(&format!("{name}.png"))).output().unwrap());
        assert_eq!((finished.status, &finished.stderr[..]), (0, ""), "{name}");
        let last_frame = call.split_once("--frames ").map_or(String::new(), |(_, frames)| format!("_{frames:0>4}"));
        let drawn = project.picture(&format!("{name}{last_frame}.png"));
        let reference = image::open(root.join(format!("tests/pictures/{name}.png"))).unwrap().into_rgba8();
        let sum: f64 = drawn.iter().zip(reference.iter()).map(|(new, old)| f64::from(new.abs_diff(*old))).sum();
        let mean = sum / drawn.len() as f64;
        println!("{name} differs by {mean:.3}");
        if mean > MOST_MEAN_DIFFERENCE {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
            drawn.save(&kept).unwrap();
            failures.push(format!("{} differs by {mean:.2}", kept.display()));
        }
    }
    assert_eq!(failures, [""; 0]);
}
