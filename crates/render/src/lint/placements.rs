//! Checks for what placements ask of their models in vain: variants, materials, clips, morph targets and uniforms.

use std::rc::Rc;
use std::sync::Arc;

use hotset_format::diagnostic::Diagnostic;
use hotset_format::scene::entry_of;
use hotset_format::text;
use hotset_scene::Snapshot;
use hotset_scene::final_material::Assigned;
use hotset_scene::layout::{Layout, Setting};
use hotset_scene::model::{Material, Model};
use rustc_hash::FxHashSet;

use super::InUse;
use super::names::unknown_uniform;
use crate::GpuScene;
use crate::shading::assignment;

/// The most warnings that one check gives. A generated scene may repeat a mistake a million times.
const MOST_WARNINGS: usize = 50;

/// The names in scene files that have been looked at. The cells of a grid share their text, so the address of a name in
/// memory stands for the place where it is written.
#[derive(Default)]
struct VisitedNames(FxHashSet<*const u8>);

impl VisitedNames {
    fn is_first_visit(&mut self, name: &str) -> bool {
        self.0.insert(name.as_ptr())
    }
}

/// Warns of the variants and materials that a placement names, and that no mesh in or below it has.
pub fn check_variants_and_materials(scene: &GpuScene, warnings: &mut Vec<Diagnostic>) {
    let layout = &scene.snapshot.layout;
    let limit = warnings.len() + MOST_WARNINGS;
    let mut visited = FxHashSet::default();
    for (index, placement) in layout.placements.iter().enumerate() {
        let spec = &placement.spec;
        let names_any = spec.variant.is_some() || !spec.materials.0.is_empty();
        if !names_any || !visited.insert(Arc::as_ptr(spec)) || warnings.len() > limit {
            continue;
        }
        let Some(models) = loaded_models_below(&scene.snapshot, index) else { continue };
        let variants = || models.iter().flat_map(|model| &model.mesh.variants).map(String::as_str);
        if let Some(name) = &spec.variant
            && !name.is_empty()
            && !variants().any(|variant| variant == name)
        {
            let message = format!("the mesh has no variant `{name}`{}", text::suggestion(name, variants()));
            warnings.push(layout.span_of(index, "variant").warning(message));
        }
        let materials = || models.iter().flat_map(|model| &model.materials).map(|material| material.pbr.name.as_str());
        for name in spec.materials.names() {
            if !materials().any(|material| material == name) {
                let (file, address) = layout.source(index);
                let message = format!("the mesh has no material `{name}`{}", text::suggestion(name, materials()));
                warnings.push(file.span(&entry_of(&address, "materials", name)).warning(message));
            }
        }
    }
}

/// Returns the models of a placement and its descendants, or `None` if any of them has not loaded.
fn loaded_models_below(snapshot: &Snapshot, placement: usize) -> Option<Vec<&Arc<Model>>> {
    let layout = &snapshot.layout;
    let with_models = layout.subtree(placement).filter(|&index| layout.placements[index].model().is_some());
    with_models.map(|index| snapshot.model_of(index).filter(|model| !model.is_placeholder())).collect()
}

/// Warns of the morph targets and clips that a placement names, and that its mesh does not have.
pub fn check_animations(scene: &GpuScene, warnings: &mut Vec<Diagnostic>) {
    let layout = &scene.snapshot.layout;
    let limit = warnings.len() + MOST_WARNINGS;
    let mut visited = VisitedNames::default();
    for (index, model) in scene.snapshot.placed(|model| !model.is_placeholder()) {
        let spec = &layout.placements[index].spec;
        let morphs = || model.morph_targets(&model.rest).into_iter().map(|(name, _)| name);
        for name in spec.morphs.names() {
            if warnings.len() < limit && visited.is_first_visit(name) && !morphs().any(|morph| morph == name) {
                let (file, address) = layout.source(index);
                let message = format!("the mesh has no morph target `{name}`{}", text::suggestion(name, morphs()));
                warnings.push(file.span(&entry_of(&address, "morphs", name)).warning(message));
            }
        }
        // An empty name asks for the rest pose.
        let Some(name) = spec.animation.as_deref().filter(|name| !name.is_empty()) else { continue };
        if warnings.len() < limit && model.clip(Some(name)).is_none() && visited.is_first_visit(name) {
            let clips = model.mesh.clips.iter().map(|clip| clip.name.as_str());
            let message = format!("the mesh has no animation `{name}`{}", text::suggestion(name, clips));
            warnings.push(layout.span_of(index, "animation").warning(message));
        }
    }
}

/// Returns the entries of `uniforms` and `materials` that reach some placements. Placements that have the very same
/// entries count once.
pub fn settings_reaching<'a>(layout: &'a Layout, placements: &[u32]) -> Vec<Setting<'a>> {
    let mut visited_sets = FxHashSet::default();
    let mut settings = Vec::new();
    for &index in placements {
        if layout.placements[index as usize].uniforms.is_some_and(|set| visited_sets.insert(set)) {
            settings.extend(layout.settings(index as usize));
        }
    }
    settings
}

/// Warns of the entries of placements whose values do not fit, or whose names no shader has.
pub fn check_uniforms(scene: &GpuScene, in_use: &[InUse], warnings: &mut Vec<Diagnostic>) {
    let layout = &scene.snapshot.layout;
    let limit = warnings.len() + MOST_WARNINGS;
    let mut misfits = VisitedNames::default();
    let mut unknown: Vec<(&Material, Setting)> = Vec::new();
    for of_one_model in in_use.chunk_by(|a, b| Rc::ptr_eq(&a.placements, &b.placements)) {
        let settings = settings_reaching(layout, &of_one_model[0].placements);
        for InUse { material, .. } in of_one_model {
            let Some(state) = &material.main else { continue };
            for setting in settings.iter().filter(|setting| setting.reaches(&material.source)) {
                if !material.source.may_have_uniform(setting.name) {
                    unknown.push((&material.source, *setting));
                } else if let Err(message) =
                    assignment::check(&state.bindings, setting.name, Assigned::Numbers(setting.values))
                    && warnings.len() < limit
                    && misfits.is_first_visit(setting.name)
                {
                    warnings.push(layout.span_of_setting(setting).warning(message));
                }
            }
        }
    }
    let mut visited = VisitedNames::default();
    unknown.retain(|(_, setting)| visited.is_first_visit(setting.name) && !is_known_below(&scene.snapshot, setting));
    for (material, setting) in unknown.iter().take(MOST_WARNINGS) {
        warnings.push(unknown_uniform(material, setting.name, &layout.span_of_setting(setting)));
    }
}

/// Returns whether any shader that an entry reaches knows its name. It reaches all descendants, and need suit only one.
fn is_known_below(snapshot: &Snapshot, setting: &Setting) -> bool {
    let models = snapshot.layout.subtree(setting.owner).filter_map(|index| snapshot.model_of(index));
    let of_passes = snapshot.passes.materials.iter().filter(|material| material.shader().is_some());
    models.flat_map(|model| &model.materials).chain(of_passes).any(|material| material.may_have_uniform(setting.name))
}
