//! Warnings for the mistakes that would otherwise show only as a wrong or empty picture.

mod materials;
mod names;
mod passes;
mod placements;
mod targets;
mod uniforms;

use std::rc::Rc;

pub use materials::{DrawnOn, materials};
use rustc_hash::FxHashSet;

use crate::GpuScene;
use crate::gpu_scene::material::GpuMaterial;
use hotset_format::diagnostic::Diagnostic;

/// One material that the frame draws with, and the placements that it is on.
struct InUse<'a> {
    material: &'a GpuMaterial,
    on: DrawnOn<'a>,
    users: Rc<[u32]>,
}

fn in_use(scene: &GpuScene) -> Vec<InUse<'_>> {
    let (mut all, mut seen, layout) = (Vec::new(), FxHashSet::default(), &scene.snapshot.layout);
    for pass in &scene.passes {
        for (number, (model, users)) in scene.models.iter().zip(&layout.roster.users).enumerate() {
            let Some((model, materials)) = model.as_ref().zip(pass.materials_of(number)) else { continue };
            let is_taken = |user: &u32| pass.takes(*user as usize, layout.placements[*user as usize].fixed);
            let users: Rc<[u32]> = users.iter().copied().filter(is_taken).collect();
            for (material, geometry) in materials.iter().zip(&model.examples) {
                if seen.insert((std::ptr::from_ref(material), users.first().copied(), users.len())) {
                    all.push(InUse { material, on: DrawnOn::Mesh(geometry), users: users.clone() });
                }
            }
        }
        all.extend(pass.own.as_deref().map(|material| InUse { material, on: DrawnOn::Quad, users: Rc::default() }));
    }
    all.extend(scene.working_posts().map(|material| InUse { material, on: DrawnOn::Post, users: Rc::default() }));
    all
}

/// What takes the whole scene to tell.
pub fn scene(scene: &GpuScene, blends_by_target: bool, said: &mut Vec<Diagnostic>) {
    let used = in_use(scene);
    let (on_meshes, lone): (Vec<_>, Vec<_>) =
        used.iter().map(|used| (used.material, used.on)).partition(|(_, on)| matches!(on, DrawnOn::Mesh(_)));
    if scene.snapshot.plan().is_written() {
        // A model's statements may be meant for the shader of any pass.
        materials(&on_meshes, said);
    } else {
        said.extend(scene.models.iter().flatten().flat_map(|model| &model.warnings).cloned());
    }
    for one in lone {
        materials(&[one], said);
    }
    placements::animations(scene, said);
    placements::variants_and_materials(scene, said);
    placements::uniforms(scene, &used, said);
    uniforms::unset(scene, &used, said);
    uniforms::masked_initialisers(scene, &used, said);
    uniforms::of_scene(scene, &used, said);
    passes::check(scene, blends_by_target, said);
    targets::check(scene, &used, said);
}
