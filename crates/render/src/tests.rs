//! Frames as values, with no OpenGL; and the shaders that we ship, before the reference compiler.

use std::path::Path;
use std::sync::Arc;

use crate::execution::staleness::Versions;
use crate::gpu_scene::usage::{FrameUsage, Usage};
use crate::pass::{Pass, PassList, PostId, TargetName};
use crate::pass_lists::{self, DriverLimits, FrameSetup};
use crate::shading::bindings::Supplied;
use crate::{DebugView, Frame, Moment};
use hotset_assets::Options;
use hotset_assets::loader::{Loader, Watching};
use hotset_assets::opening::Opening;
use hotset_scene::Snapshot;
use hotset_scene::camera::Camera;

fn load(path: &Path) -> Arc<Snapshot> {
    let loader = Loader::start(Opening::choose(path).unwrap(), Options::default(), Watching::No, || {});
    let mut snapshot = None;
    for update in &loader.updates {
        snapshot = update.snapshot.or(snapshot);
        if let Some(snapshot) = snapshot.take_if(|_| update.status.pending.is_empty()) {
            return snapshot;
        }
    }
    panic!("the loader stopped");
}

/// A cube with a shadow, and a frame that looks at it.
fn cube(samples: usize) -> (Arc<Snapshot>, Frame) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.ron");
    std::fs::write(&path, r#"(sun: (shadows: true), models: [(model: "builtin:cube")])"#).unwrap();
    let snapshot = load(&path);
    let camera = Camera::new(&snapshot.scene().camera, snapshot.bounds, 1.0);
    (snapshot, Frame::new(camera, [64, 64], samples, Moment::at(0.0, 0.0, 0)))
}

fn posts() -> [PostId; 2] {
    [0, 1].map(|namesakes| PostId { shader: Path::new("blur.frag").into(), namesakes })
}

/// Of a scene whose materials take the sun's shadows, and whose post passes each read the one before.
fn usage(posts: &[PostId]) -> FrameUsage {
    let reading = |read| Usage { reads: vec![read], writes_depth: true, is_lit: true, ..Usage::default() };
    let posts = posts.iter().map(|id| (id.clone(), reading(Supplied::SceneColour))).collect();
    FrameUsage { passes: vec![Some(reading(Supplied::ShadowMap))], posts }
}

fn setup<'a>(snapshot: &'a Snapshot, usage: &'a FrameUsage, frame: &'a Frame) -> FrameSetup<'a> {
    FrameSetup::new(snapshot, usage, frame, DriverLimits { most_samples: 4, largest_side: 4096 })
}

fn picture(snapshot: &Snapshot, usage: &FrameUsage, frame: &Frame) -> PassList {
    pass_lists::picture(&setup(snapshot, usage, frame))
}

fn first_target(pass: &Pass) -> TargetName {
    pass.writes().next().unwrap().target.clone()
}

/// In order, with repeats left out.
fn targets_written<'a>(passes: impl IntoIterator<Item = &'a Pass>) -> Vec<TargetName> {
    let mut targets: Vec<_> = passes.into_iter().map(first_target).collect();
    targets.dedup();
    targets
}

#[test]
fn a_plain_frame_draws_straight_into_the_picture_and_a_full_one_takes_every_step() {
    use TargetName::{Mask, Multisampled, Picture, Post, Scene, Shadows};
    let (snapshot, plain) = cube(1);
    let list = picture(&snapshot, &usage(&[]), &plain);
    assert_eq!(targets_written(&list.passes), [Shadows, Picture]);
    assert_eq!(list.targets.len(), 3, "those and the picture's depth");

    let outline = Some(Arc::default());
    let (full, posts) = (Frame { samples: 4, outline, ..plain }, posts());
    let list = picture(&snapshot, &usage(&posts), &full);
    let [first, second] = posts.clone().map(Post);
    assert_eq!(targets_written(&list.passes), [Shadows, Multisampled, Scene, first, second, Picture, Mask, Picture]);
}

#[test]
fn in_every_kind_of_frame_a_target_is_declared_once_and_written_before_it_is_read() {
    let ((snapshot, plain), posts) = (cube(1), posts());
    let views = DebugView::named().map(|(_, view)| Some(view)).chain([None]);
    for (debug_view, choice) in views.flat_map(|view| (0..32).map(move |choice| (view, choice))) {
        let has = |bit: u32| choice >> bit & 1 == 1;
        let frame = Frame {
            debug_view,
            samples: if has(0) { 4 } else { 1 },
            grid: has(1),
            expects_probes: has(2),
            outline: has(3).then(Arc::default),
            ..plain.clone()
        };
        let usage = usage(if has(4) { &posts } else { &[] });
        let setup = setup(&snapshot, &usage, &frame);
        let picture = pass_lists::picture(&setup);
        assert_eq!(first_target(picture.passes.last().unwrap()), TargetName::Picture);
        for list in [&picture, &pass_lists::pick(&setup, [1, 1]), &pass_lists::probe(&setup, [1, 1])] {
            let mut written = Vec::new();
            assert!(picture.targets.iter().all(|target| list.targets.contains(target)), "it would be freed: {frame:?}");
            for pass in &list.passes {
                assert!(pass.reads().all(|target| written.contains(target)), "{pass:?}");
                assert_eq!(pass.feedback().count(), 0, "{pass:?}");
                for output in pass.writes() {
                    assert_eq!(list.targets.iter().filter(|target| target.name == output.target).count(), 1);
                    written.push(output.target.clone());
                }
            }
        }
    }
}

#[test]
fn a_debug_view_keeps_the_targets_of_the_post_passes_that_it_leaves_out() {
    let ((snapshot, plain), posts) = (cube(1), posts());
    let frame = Frame { debug_view: Some(DebugView::Normals), ..plain };
    let list = picture(&snapshot, &usage(&posts), &frame);
    let feedback = TargetName::Post(posts[0].clone());
    assert!(!targets_written(&list.passes).contains(&feedback));
    assert!(list.targets.iter().any(|target| target.name == feedback));
}

/// The targets that are drawn when the passes that write `changed` read something new.
fn redrawn(versions: &mut Versions, list: &PassList, changed: &[TargetName]) -> Vec<TargetName> {
    let needs = |pass| u64::from(changed.contains(&first_target(pass)));
    let stale = versions.advance(&list.passes, &Vec::from_iter(list.passes.iter().map(needs)));
    targets_written(list.passes.iter().zip(stale).filter(|(_, is_stale)| *is_stale).map(|(pass, _)| pass))
}

#[test]
fn only_what_follows_from_a_change_is_drawn_again() {
    use TargetName::{Picture, Post, Scene, Shadows};
    let ((snapshot, frame), posts, mut versions) = (cube(1), posts(), Versions::default());
    let list = picture(&snapshot, &usage(&posts), &frame);
    let [first, second] = posts.map(Post);
    let all = [Shadows, Scene, first, second, Picture];
    assert_eq!(redrawn(&mut versions, &list, &[]), all);
    assert_eq!(redrawn(&mut versions, &list, &[]), []);
    for from in (0..all.len()).rev() {
        assert_eq!(redrawn(&mut versions, &list, &all[from..]), all[from..]);
    }
    versions.forget(&Picture);
    assert_eq!(redrawn(&mut versions, &list, &all), [Picture]);
}

#[test]
fn a_material_with_too_many_maps_for_the_driver_leaves_out_the_last() {
    use crate::shading::variant::{Purpose, SceneFeatures, ShaderVariant, VertexFormat};
    use hotset_format::mesh::parameters::{Role, built_in_maps};

    let folder = tempfile::tempdir().unwrap();
    let lines: String = built_in_maps().map(|row| format!("t {} builtin:clouds\n", row.name)).collect();
    std::fs::write(folder.path().join("a.model"), format!("m builtin:quad\n{lines}")).unwrap();
    let material = load(&folder.path().join("a.model")).models[0].as_ref().unwrap().materials[0].clone();
    let left_out = |texture_units| {
        let scene = SceneFeatures { texture_units, ..Default::default() };
        ShaderVariant::new(&material, &material.shading, VertexFormat::default(), scene, Purpose::Picture).left_out
    };
    assert_eq!(left_out(32), []);
    assert!(left_out(16).contains(&Role::Anisotropy) && !left_out(16).contains(&Role::Normal));
}

/// Mesa accepts more than Apple's and NVIDIA's compilers do.
#[cfg(target_os = "linux")]
#[test]
fn every_variant_of_every_shader_that_we_ship_is_valid_330_core() {
    use std::collections::BTreeSet;

    use crate::shading::variant::{Feature, Purpose, SceneFeatures, ShaderVariant, VertexFormat};
    use hotset_format::mesh::parameters::{PARAMETERS, built_in_maps};
    use hotset_format::scene::Tonemap;
    use hotset_scene::model::{Material, Shading};

    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let screens = ["empty.frag", "grid.frag", "nan.frag", "outline.frag", "refined.frag", "sky.frag", "target.frag"];
    let mut variants = screens.map(|name| ShaderVariant::screen(name, None, SceneFeatures::default())).to_vec();
    variants.push(ShaderVariant::screen("sky.frag", Some(Feature::HighRangeSky), SceneFeatures::default()));
    for kind in [hotset_gpu::TextureKind::Cube, hotset_gpu::TextureKind::Array] {
        variants.push(ShaderVariant::screen("target.frag", Some(Feature::Reads(kind)), SceneFeatures::default()));
    }
    let lit = SceneFeatures {
        shadows: true,
        environment: true,
        lights: true,
        lamp_shadows: true,
        texture_units: 32,
        ..Default::default()
    };
    for (tonemap, name) in
        Tonemap::ALL.into_iter().zip(["merge.frag", "backdrop.frag", "gather.frag", "ground.frag", "sky.frag"])
    {
        let multisample = Feature::Reads(hotset_gpu::TextureKind::Multisample);
        for feature in [None, Some(multisample), Some(Feature::Refined), Some(Feature::SkyBehindAll)] {
            variants.push(ShaderVariant::screen(name, feature, SceneFeatures { tonemap, ..lit }));
        }
    }
    for (tonemap, feature) in
        Tonemap::ALL.into_iter().zip([None, Some(Feature::Reads(hotset_gpu::TextureKind::Multisample))])
    {
        variants.push(ShaderVariant::screen("backdrop_blended.frag", feature, SceneFeatures { tonemap, ..lit }));
    }
    let mut materials = [Shading::BuiltIn, Shading::Placeholder].map(Material::plain).map(Arc::new).to_vec();
    let gallery = ["gallery/bloom", "gallery/deferred", "gallery/reaction-diffusion", "gallery/shadow-map"];
    for scene in
        gallery.into_iter().chain(["scenes/scene.ron", "scenes/materials.ron", "template", "shaders/starter.frag"])
    {
        let snapshot = load(&root.join(scene));
        materials.extend(snapshot.models.iter().flatten().flat_map(|model| model.materials.iter().cloned()));
        materials.extend(snapshot.posts.iter().flatten().chain(&snapshot.passes.materials).cloned());
    }
    // A channel's view differs from the next by one word, so each is tried on one material.
    let (channels, purposes): (Vec<_>, Vec<_>) = DebugView::named()
        .map(|(_, view)| Purpose::Debug(view))
        .partition(|purpose| matches!(purpose, Purpose::Debug(DebugView::Channel(_))));
    let of_channel = |purpose| ShaderVariant::new(&materials[0], &Shading::BuiltIn, Default::default(), lit, purpose);
    variants.extend(channels.into_iter().map(of_channel));
    for (material, on) in materials.iter().flat_map(|material| [(material, false), (material, true)]) {
        let vertices = VertexFormat { normals: true, colours: on, ..VertexFormat::default() };
        let scene = if on {
            lit
        } else {
            SceneFeatures { driver_has_anisotropy: true, texture_units: 16, ..Default::default() }
        };
        for purpose in
            purposes.iter().copied().chain([Purpose::Picture, Purpose::Depth, Purpose::Refined, Purpose::Bounce])
        {
            variants.push(ShaderVariant::new(material, &material.shading, vertices, scene, purpose));
        }
    }
    // The built-in material with each further feature alone, and with all of them.
    let vertices = VertexFormat { normals: true, ..VertexFormat::default() };
    let plain =
        ShaderVariant::new(&materials[0], &Shading::BuiltIn, vertices, SceneFeatures::default(), Purpose::Picture);
    let maps = built_in_maps().map(|row| Feature::Map { role: row.role, uv_set: 1 });
    let others =
        [Feature::Mask, Feature::VertexColours, Feature::AnisotropicFilter, Feature::Shadows, Feature::Environment];
    let features: Vec<_> = maps
        .chain(others)
        .chain(PARAMETERS.iter().filter_map(|row| row.part.lobe()).map(Feature::Lobe))
        .chain([Feature::Lights, Feature::Tinted, Feature::GlslViewer, Feature::Unlit])
        .collect();
    for chosen in features.chunks(1).chain([&features[..], &features[..features.len() - 1]]) {
        let mut variant = plain.clone();
        variant.features.extend(chosen.iter().chain(&[Feature::SecondUv, Feature::Scale]));
        variant.features.extend(built_in_maps().map(|row| Feature::Channels(row.role, [0, 1, 2, 3])));
        variants.push(variant);
    }

    // Glass undoes the scene's tone mapping, each in its own way.
    for tonemap in Tonemap::ALL {
        let scene = SceneFeatures { tonemap, ..Default::default() };
        let mut glass = ShaderVariant::new(&materials[0], &Shading::BuiltIn, vertices, scene, Purpose::Picture);
        glass.features.extend([Feature::Lobe(hotset_format::mesh::parameters::Lobe::Transmission)]);
        variants.push(glass);
    }

    let stages = variants.iter().flat_map(|variant| {
        let sources = variant.sources();
        [(sources[0].text.clone(), "vert"), (sources[sources.len() - 1].text.clone(), "frag")]
    });
    let (folder, mut validator) = (tempfile::tempdir().unwrap(), std::process::Command::new("glslangValidator"));
    for (index, (text, extension)) in BTreeSet::from_iter(stages).iter().enumerate() {
        assert!(text.starts_with("#version 330\n"), "{text}");
        let path = folder.path().join(format!("{index}.{extension}"));
        std::fs::write(&path, text).unwrap();
        validator.arg(path);
    }
    let output = validator.output().expect("glslangValidator is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
