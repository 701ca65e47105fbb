//! The reload graph on a real folder, with the test choosing when each job runs and finishes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::Options;
use super::jobs::{Done, Job, Product};
use super::opening::Opening;
use super::project::Project;
use super::watch::Watch;
use hotset_format::text::file_name;
use hotset_platform::System;
use hotset_scene::Snapshot;

/// Each file has three valid versions, by the number that is put in for `@`.
const FILES: [(&str, &str); 10] = [
    (
        "scenes/scene.ron",
        r#"(models: [(model: "models/a.model", scale: @), (model: "scenes/inner.ron"), (model: "models/@.model")])"#,
    ),
    ("scenes/inner.ron", r#"(models: [(model: "../meshes/m.obj", position: (@, 0, 0))])"#),
    ("models/a.model", "m meshes/m.obj\ns shaders/a.frag\nt T textures/t.bmp\nu U @"),
    ("models/1.model", "m builtin:cube\ns shaders/b.frag\nscale @"),
    ("models/2.model", "m meshes/m.obj\nt NormalMap textures/t.bmp\nscale @"),
    ("shaders/a.frag", "#include \"common.glsl\"\nint a = @;"),
    ("shaders/b.frag", "#include \"shaders/common.glsl\"\nint b = @;"),
    ("shaders/common.glsl", "int common = @;"),
    ("meshes/m.obj", "mtllib m.mtl\nusemtl x\nv @ 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nf 1/1 2/1 3/1"),
    ("meshes/m.mtl", "newmtl x\nKd 0.@"),
];
const TEXTURE: usize = FILES.len();

struct Bench {
    _folder: tempfile::TempDir,
    root: PathBuf,
    project: Project,
    started: Vec<Job>,
    ran: Vec<Done>,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let mut bench = Self { project: open(&root), _folder: folder, root, started: Vec::new(), ran: Vec::new() };
        (0..=TEXTURE).for_each(|file| bench.write(file, 1));
        bench.project = open(&bench.root);
        bench
    }

    fn path(&self, file: usize) -> PathBuf {
        self.root.join(FILES.get(file).map_or("textures/t.bmp", |(name, _)| name))
    }

    fn write(&mut self, file: usize, version: u8) {
        let mut bytes = std::io::Cursor::new(Vec::new());
        match FILES.get(file) {
            Some((_, text)) => *bytes.get_mut() = text.replace('@', &version.to_string()).into(),
            None => image::GrayImage::from_pixel(1, 1, [version].into())
                .write_to(&mut bytes, image::ImageFormat::Bmp)
                .unwrap(),
        }
        self.save(&self.path(file), bytes.get_ref());
    }

    fn save(&mut self, path: &Path, bytes: &[u8]) {
        let folder = path.parent().unwrap();
        if !folder.exists() {
            fs::create_dir_all(folder).unwrap();
            self.project.changed(folder);
        }
        self.project.writing(path);
        fs::write(path, bytes).unwrap();
        self.project.changed(path);
    }

    /// Runs everything to the end, and lists the jobs that it took.
    fn settle(&mut self) -> (Arc<Snapshot>, Vec<(String, Product)>) {
        self.ran.extend(self.started.drain(..).map(Job::run));
        for done in self.ran.drain(..) {
            self.project.finish(done);
        }
        settle(&mut self.project)
    }
}

fn open(root: &Path) -> Project {
    Project::new(Opening::Scene(root.join("scenes/scene.ron")), Options::default())
}

fn settle(project: &mut Project) -> (Arc<Snapshot>, Vec<(String, Product)>) {
    let mut log = Vec::new();
    loop {
        let (snapshot, jobs) = (project.snapshot(), project.take_jobs());
        if jobs.is_empty() {
            return (snapshot, log);
        }
        log.extend(jobs.iter().map(|job| (file_name(&job.key.path), job.key.product)));
        for job in jobs {
            project.finish(job.run());
        }
    }
}

/// Everything that decides the picture.
fn describe(snapshot: &Snapshot) -> String {
    let placements = snapshot.layout.placements.iter().enumerate().map(|(index, placement)| {
        let model = snapshot.model_of(index).map(|model| {
            let materials = model.materials.iter().map(|material| {
                let shaders =
                    material.shader().map(|shader| shader.stages().map(|stage| stage.hash).collect::<Vec<_>>());
                format!("{shaders:?} {:?} {:?} {:?}", material.pbr, material.textures, material.uniforms)
            });
            format!("{:?} {:?} {:?}", model.parts, model.correction, materials.collect::<Vec<_>>())
        });
        format!("{:?} {:?} {model:?}\n", placement.id, placement.world)
    });
    placements.collect()
}

fn messages(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.diagnostics.iter().map(|diagnostic| &diagnostic.message[..]).collect()
}

#[test]
fn an_edit_redoes_only_what_depends_on_it() {
    let mut bench = Bench::new();
    let (mut before, jobs) = bench.settle();
    assert_eq!(jobs.len(), 10, "each file in use is read once, however it is spelt: {jobs:?}");
    // The models are a.model, m.obj and 1.model.
    for (file, remade) in [
        (7, [true, false, true]),
        (5, [true, false, false]),
        (9, [true, true, false]),
        (TEXTURE, [true, false, false]),
        (1, [false; 3]),
    ] {
        bench.write(file, 2);
        let (after, jobs) = bench.settle();
        assert_eq!(jobs.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>(), [file_name(&bench.path(file))]);
        let differs =
            |index: usize| !Arc::ptr_eq(before.models[index].as_ref().unwrap(), after.models[index].as_ref().unwrap());
        assert_eq!([0, 1, 2].map(differs), remade, "after {file}");
        assert_eq!(Arc::ptr_eq(&before.layout, &after.layout), file != 1);
        before = after;
    }
}

#[test]
fn the_epoch_stays_only_while_placements_merely_move() {
    let mut bench = Bench::new();
    let first = bench.settle().0;
    bench.write(1, 2);
    let moved = bench.settle().0;
    assert!(moved.layout.has_roster_of(&first.layout) && moved.epoch == first.epoch);
    let cold = settle(&mut open(&bench.root)).0;
    assert_eq!((describe(&moved), moved.bounds), (describe(&cold), cold.bounds));
    assert_ne!(moved.bounds, first.bounds);

    let mut epoch = moved.epoch;
    let with_post =
        FILES[0].1.replace('@', "1").replace("(models", r#"(post: [(shader: "shaders/post.frag")], models"#);
    bench.save(&bench.root.join("shaders/post.frag"), b"int a;");
    for (path, text) in [
        (bench.path(7), "int other;"),
        (bench.path(0), &with_post),
        (bench.root.join("shaders/post.frag"), "int b;"),
        (bench.path(1), "(typo"),
    ] {
        bench.save(&path, text.as_bytes());
        assert_ne!(std::mem::replace(&mut epoch, bench.settle().0.epoch), epoch, "{text}");
    }
}

#[test]
fn the_same_bytes_cost_one_read_and_nothing_else() {
    let mut bench = Bench::new();
    bench.settle();
    bench.write(8, 1);
    let mut jobs = bench.project.take_jobs();
    assert_eq!(jobs.len(), 1);
    assert!(!bench.project.finish(jobs.remove(0).run()));
}

#[test]
fn a_late_result_never_replaces_a_newer_one() {
    let mut bench = Bench::new();
    bench.settle();
    bench.write(8, 2);
    let late = bench.project.take_jobs().remove(0).run();
    bench.write(8, 3);
    let newest = describe(&bench.settle().0);
    assert!(!bench.project.finish(late));
    assert_eq!(describe(&bench.settle().0), newest);
}

#[test]
fn whatever_breaks_or_goes_the_picture_stays_and_undoing_it_clears_the_error() {
    let mut bench = Bench::new();
    let good = describe(&bench.settle().0);
    for file in (0..=TEXTURE).filter(|&file| file != 4) {
        for broken in [Some(&b"\0 /* \0"[..]), Some(b"\0 /* \0\0"), None] {
            match broken {
                Some(bytes) => bench.save(&bench.path(file), bytes),
                None => fs::remove_file(bench.path(file)).map(|()| bench.project.changed(&bench.path(file))).unwrap(),
            }
            let snapshot = bench.settle().0;
            assert_eq!(describe(&snapshot), good, "{file} {broken:?}");
            assert!(!snapshot.diagnostics.is_empty(), "{file} {broken:?}");
        }
        bench.write(file, 1);
        assert_eq!(messages(&bench.settle().0), [""; 0]);
    }
}

#[test]
fn a_misspelt_name_keeps_what_it_replaced_but_a_new_one_is_a_placeholder() {
    let mut bench = Bench::new();
    let good = bench.settle().0.models[0].clone().unwrap();
    bench.save(&bench.path(2), b"m meshes/mm.obj\ns shaders/aa.frag\nt T textures/tt.bmp\nu U 1");
    let snapshot = bench.settle().0;
    let model = snapshot.models[0].as_ref().unwrap();
    assert!(
        Arc::ptr_eq(&model.mesh, &good.mesh)
            && Arc::ptr_eq(&model.materials[0].textures[0].image, &good.materials[0].textures[0].image)
    );
    assert!(messages(&snapshot).contains(&"cannot find `meshes/mm.obj`; did you mean `m.obj`?"));

    bench.save(&bench.path(0), br#"(models: [(model: "models/typo.model"), (model: "new.obj", position: (1, 2, 3))])"#);
    let snapshot = bench.settle().0;
    assert_eq!([0, 1].map(|index| snapshot.model_of(index).unwrap().is_placeholder()), [false, true]);
}

#[test]
fn a_shader_edit_shows_while_a_mesh_loads() {
    let mut bench = Bench::new();
    let before = bench.settle().0;
    bench.write(8, 2);
    let _slow = bench.project.take_jobs();
    bench.write(5, 2);
    let after = bench.settle().0;
    let [old, new] = [&before, &after].map(|snapshot| snapshot.models[0].as_ref().unwrap());
    assert!(Arc::ptr_eq(&old.mesh, &new.mesh));
    assert_ne!(old.materials[0].shader().unwrap().last().hash, new.materials[0].shader().unwrap().last().hash);
    assert_eq!(bench.project.pending().len(), 1);
}

#[test]
fn what_nothing_uses_is_freed() {
    let mut bench = Bench::new();
    let mesh = Arc::downgrade(&bench.settle().0.models[0].as_ref().unwrap().mesh);
    bench.save(&bench.path(0), b"()");
    bench.settle();
    assert!(mesh.upgrade().is_none());
    assert_eq!(bench.project.files(), [bench.path(0)].into());
}

#[test]
fn lost_events_make_everything_be_read_again() {
    let mut bench = Bench::new();
    let before = describe(&bench.settle().0);
    fs::write(bench.path(7), "int unannounced;").unwrap();
    let overflow = notify::Event::new(notify::EventKind::Other).set_flag(notify::event::Flag::Rescan);
    Watch::new(System::HOST, true, drop).handle(Ok(overflow), &mut bench.project);
    assert_ne!(describe(&bench.settle().0), before);
}

proptest! {
    #![proptest_config(hotset_testing::seeded(150))]

    #[test]
    fn once_the_files_are_valid_again_the_state_is_that_of_a_cold_load(
        steps in prop::collection::vec((0..9u8, 0..=TEXTURE, 1..3u8, any::<prop::sample::Index>()), 0..60),
    ) {
        let mut bench = Bench::new();
        let mut versions = [1; TEXTURE + 1];
        for (action, file, version, which) in steps {
            let path = bench.path(file);
            match action {
                0 | 1 => {
                    versions[file] = version;
                    bench.write(file, version);
                }
                2 => bench.save(&path, b"\0 /*"),
                3 => fs::remove_file(&path).into_iter().for_each(|()| bench.project.changed(&path)),
                4 => {
                    // Moves a file or its folder away, or back.
                    let here = if version == 1 { path.parent().unwrap() } else { &path };
                    let away = here.with_extension("away");
                    let _ = if here.exists() { fs::rename(here, &away) } else { fs::rename(&away, here) };
                    bench.project.changed(here);
                }
                5 | 6 if !bench.started.is_empty() => bench.ran.push(bench.started.swap_remove(which.index(bench.started.len())).run()),
                _ if !bench.ran.is_empty() => drop(bench.project.finish(bench.ran.swap_remove(which.index(bench.ran.len())))),
                _ => {}
            }
            bench.project.snapshot();
            bench.started.extend(bench.project.take_jobs());
            bench.started.sort_by_key(|job| (file_name(&job.key.path), format!("{:?}", job.key.product)));
        }
        for (file, version) in versions.into_iter().enumerate() {
            let wanted = FILES.get(file).map(|(_, text)| text.replace('@', &version.to_string()));
            if wanted.is_none() || fs::read_to_string(bench.path(file)).ok() != wanted {
                bench.write(file, version);
            }
        }
        let (live, mut cold) = (bench.settle().0, open(&bench.root));
        prop_assert_eq!(messages(&live), [""; 0]);
        prop_assert_eq!(describe(&live), describe(&settle(&mut cold).0));
        prop_assert_eq!(bench.project.files(), cold.files());
    }
}

#[test]
fn an_event_in_another_normal_form_or_case_reaches_its_file() {
    let mut bench = Bench::new();
    let path = bench.root.join("shaders/\u{e9}.frag");
    bench.save(&path, b"int one;");
    bench.save(&bench.path(2), "m builtin:cube\ns shaders/\u{e9}.frag".as_bytes());
    let before = describe(&bench.settle().0);
    fs::write(&path, "int two;").unwrap();
    let mut watch = Watch::new(System::MACOS, true, drop);
    watch.follow(&mut bench.project);
    let write = notify::EventKind::Modify(notify::event::ModifyKind::Any);
    watch.handle(
        Ok(notify::Event::new(write).add_path(bench.root.join("shaders").join("E\u{301}.frag"))),
        &mut bench.project,
    );
    watch.tick(&mut bench.project, watch.next_due().unwrap() + Duration::from_secs(1));
    assert_ne!(describe(&bench.settle().0), before);
}

/// With the host's own events, so on each system this also tests its watcher.
#[test]
fn every_systems_watches_see_saves_new_folders_and_swapped_ones() {
    for system in [System::LINUX, System::WINDOWS, System::MACOS] {
        // Where a watch blocks renames, only the host's own policy can pass.
        if System::HOST.locks_open_files && !system.watches_trees {
            continue;
        }
        let (mut bench, (sender, events)) = (Bench::new(), std::sync::mpsc::channel());
        let mut watch = Watch::new(system, false, move |event| drop(sender.send(event)));
        let mut wait_for_mesh = |bench: &mut Bench, width: f32| {
            let deadline = Instant::now() + Duration::from_secs(60);
            loop {
                let snapshot = bench.settle().0;
                watch.follow(&mut bench.project);
                if snapshot.models[1].as_ref().unwrap().bounds.max.x == width {
                    return;
                }
                assert!(Instant::now() < deadline, "{system:?} never saw {width}");
                if let Ok(event) = events.recv_timeout(Duration::from_millis(10)) {
                    watch.handle(event, &mut bench.project);
                }
                watch.tick(&mut bench.project, Instant::now());
            }
        };
        let (root, mesh) = (bench.root.clone(), |width: &str| FILES[8].1.replace('@', width));
        wait_for_mesh(&mut bench, 1.0);
        fs::write(root.join("meshes/m.obj"), mesh("2")).unwrap();
        wait_for_mesh(&mut bench, 2.0);
        fs::create_dir(root.join("next")).unwrap();
        fs::write(root.join("next/m.obj"), mesh("3")).unwrap();
        fs::rename(root.join("meshes"), root.join("old")).unwrap();
        fs::rename(root.join("next"), root.join("meshes")).unwrap();
        wait_for_mesh(&mut bench, 3.0);
        fs::write(root.join("meshes/m.obj"), mesh("4")).unwrap();
        wait_for_mesh(&mut bench, 4.0);
    }
}

#[test]
fn unsaved_text_stands_in_for_any_file_even_one_that_is_not_there() {
    let mut bench = Bench::new();
    let on_disk = describe(&bench.settle().0);
    let (include, unborn) = (bench.path(7), bench.root.join("shaders/unborn.glsl"));
    bench.project.set_text(&include, Some("#include \"unborn.glsl\"".into()));
    assert_eq!(messages(&bench.settle().0), ["cannot find `unborn.glsl`"]);
    bench.project.set_text(&unborn, Some("int common = 2;".into()));
    let unsaved = bench.settle().0;
    assert_eq!(messages(&unsaved), [""; 0]);

    bench.write(7, 1);
    assert_eq!(describe(&bench.settle().0), describe(&unsaved));
    bench.project.set_text(&include, None);
    assert_eq!(describe(&bench.settle().0), on_disk);
    bench.write(7, 2);
    assert_eq!(describe(&bench.settle().0), describe(&unsaved));
}
