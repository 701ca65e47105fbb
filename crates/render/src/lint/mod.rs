//! Warnings for the mistakes that would otherwise show only as a wrong or empty picture.
//!
//! These checks need linked programs, so they cannot be made while loading. Every span that comes from a shader goes
//! through `locate`, which keeps it out of hotset's own GLSL.

mod fog;
mod locate;
mod materials;
mod names;
mod passes;
mod placements;
mod targets;
mod uniforms;

use std::rc::Rc;

use hotset_format::diagnostic::Diagnostic;
use rustc_hash::FxHashSet;

pub use self::materials::{DrawnOn, materials};
use crate::GpuScene;
use crate::gpu_scene::material::GpuMaterial;

/// A material that the frame draws with.
struct InUse<'a> {
    material: &'a GpuMaterial,
    drawn_on: DrawnOn<'a>,
    /// The placements that it is drawn on. The materials of one model in one pass share this list.
    placements: Rc<[u32]>,
}

fn materials_in_use(scene: &GpuScene) -> Vec<InUse<'_>> {
    let layout = &scene.snapshot.layout;
    let mut in_use = Vec::new();
    let mut listed = FxHashSet::default();
    for pass in &scene.passes {
        for (model_index, (model, users)) in scene.models.iter().zip(&layout.table.users).enumerate() {
            let Some(model) = model else { continue };
            let Some(materials) = pass.materials_of(model_index) else { continue };
            let is_drawn = |&user: &u32| pass.takes(user as usize, layout.placements[user as usize].fixed);
            let placements: Rc<[u32]> = users.iter().copied().filter(is_drawn).collect();
            for (material, geometry) in materials.iter().zip(&model.first_geometries) {
                // Several passes may draw the same placements with the same material.
                if listed.insert((std::ptr::from_ref(material), placements.first().copied(), placements.len())) {
                    in_use.push(InUse { material, drawn_on: DrawnOn::Mesh(geometry), placements: placements.clone() });
                }
            }
        }
        if let Some(material) = &pass.own {
            in_use.push(InUse { material, drawn_on: DrawnOn::Quad, placements: Rc::default() });
        }
    }
    for material in scene.working_posts() {
        in_use.push(InUse { material, drawn_on: DrawnOn::Post, placements: Rc::default() });
    }
    in_use
}

/// Returns whether everything has loaded and compiled. Until then, a name may be unknown only for that reason.
fn is_complete(scene: &GpuScene, diagnostics: &[Diagnostic]) -> bool {
    scene.awaited.is_none() && !diagnostics.iter().any(Diagnostic::is_error)
}

/// Checks a whole scene, and adds to the diagnostics that loading and compiling gave.
pub fn scene(scene: &GpuScene, blends_by_target: bool, diagnostics: &mut Vec<Diagnostic>) {
    let in_use = materials_in_use(scene);
    let (on_meshes, on_quads): (Vec<_>, Vec<_>) = in_use
        .iter()
        .map(|used| (used.material, used.drawn_on))
        .partition(|(_, drawn_on)| matches!(drawn_on, DrawnOn::Mesh(_)));
    if scene.snapshot.plan().is_written() {
        // A model's statements may be meant for the shader of any pass, so all are checked together.
        materials(&on_meshes, diagnostics);
    } else {
        diagnostics.extend(scene.models.iter().flatten().flat_map(|model| &model.warnings).cloned());
    }
    for on_quad in on_quads {
        materials(&[on_quad], diagnostics);
    }
    placements::check_animations(scene, diagnostics);
    placements::check_variants_and_materials(scene, diagnostics);
    placements::check_uniforms(scene, &in_use, diagnostics);
    uniforms::check_unset(scene, &in_use, diagnostics);
    uniforms::check_overridden_initialisers(scene, &in_use, diagnostics);
    uniforms::check_ties_in_models(scene, &in_use, diagnostics);
    uniforms::check_scene_uniforms(scene, &in_use, diagnostics);
    passes::check(scene, blends_by_target, diagnostics);
    targets::check(scene, &in_use, diagnostics);
    if is_complete(scene, diagnostics) {
        fog::check(scene, diagnostics);
    }
}
