//! What placements ask of their models in vain.
//!
//! The copies of a grid share their text, so the address of a name in memory stands for the place where it is written.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::InUse;
use super::names::{knows, unknown};
use crate::GpuScene;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::model::UniformValue;
use hotset_format::scene::entry_of;
use hotset_format::text;
use hotset_scene::layout::{Layout, Setting};

const MOST: usize = 50;

/// The variants and materials that placements name, and that no mesh in or below them has.
pub fn variants_and_materials(scene: &GpuScene, warnings: &mut Vec<Diagnostic>) {
    let (layout, mut asked, before) = (&scene.snapshot.layout, FxHashSet::default(), warnings.len());
    for (index, placement) in layout.placements.iter().enumerate() {
        let spec = &placement.spec;
        if (spec.variant.is_none() && spec.materials.0.is_empty())
            || !asked.insert(Arc::as_ptr(spec))
            || warnings.len() > before + MOST
        {
            continue;
        }
        let below = layout.subtree(index).filter(|&at| layout.placements[at].model().is_some());
        let Some(models) = below
            .map(|at| scene.snapshot.model_of(at).filter(|model| !model.is_placeholder()))
            .collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let variants = || models.iter().flat_map(|model| &model.mesh.variants).map(String::as_str);
        if let Some(name) =
            spec.variant.as_ref().filter(|name| !name.is_empty() && !variants().any(|other| other == *name))
        {
            let message = format!("the mesh has no variant `{name}`{}", text::suggestion(name, variants()));
            warnings.push(layout.span_of(index, "variant").warning(message));
        }
        let materials = || models.iter().flat_map(|model| &model.materials).map(|material| &material.pbr.name[..]);
        for name in spec.materials.names().filter(|name| !materials().any(|other| other == *name)) {
            let ((file, address), near) = (layout.source(index), text::suggestion(name, materials()));
            warnings.push(
                file.span(&entry_of(&address, "materials", name))
                    .warning(format!("the mesh has no material `{name}`{near}")),
            );
        }
    }
}

pub fn animations(scene: &GpuScene, warnings: &mut Vec<Diagnostic>) {
    let (layout, mut said, most) = (&scene.snapshot.layout, FxHashSet::default(), warnings.len() + MOST);
    for (index, model) in scene.snapshot.placed(|model| !model.is_placeholder()) {
        let spec = &layout.placements[index].spec;
        for name in spec.morphs.names() {
            let names = || model.morph_targets(&model.rest).into_iter().map(|(name, _)| name);
            if said.insert(name.as_ptr()) && !names().any(|other| other == name) && warnings.len() < most {
                let ((file, address), nearest) = (layout.source(index), text::suggestion(name, names()));
                let span = file.span(&entry_of(&address, "morphs", name));
                warnings.push(span.warning(format!("the mesh has no morph target `{name}`{nearest}")));
            }
        }
        let Some(name) = spec.animation.as_deref() else { continue };
        if !name.is_empty() && model.clip(Some(name)).is_none() && warnings.len() < most && said.insert(name.as_ptr()) {
            let nearest = text::suggestion(name, model.mesh.clips.iter().map(|clip| &clip.name[..]));
            warnings.push(
                layout.span_of(index, "animation").warning(format!("the mesh has no animation `{name}`{nearest}")),
            );
        }
    }
}

/// The entries of `uniforms` that reach some placements, going over those with the same ones only once.
pub fn settings<'a>(layout: &'a Layout, placements: &[u32]) -> Vec<Setting<'a>> {
    let (mut seen, mut settings) = (FxHashSet::default(), Vec::new());
    for &index in placements {
        if layout.placements[index as usize].uniforms.is_some_and(|set| seen.insert(set)) {
            settings.extend(layout.settings(index as usize));
        }
    }
    settings
}

pub fn uniforms(scene: &GpuScene, used: &[InUse], warnings: &mut Vec<Diagnostic>) {
    let layout = &scene.snapshot.layout;
    let (mut doubted, mut misfits) = (Vec::new(), FxHashSet::default());
    for of_model in used.chunk_by(|a, b| std::rc::Rc::ptr_eq(&a.users, &b.users)) {
        let settings = settings(layout, &of_model[0].users);
        if settings.is_empty() {
            continue;
        }
        for InUse { material, .. } in of_model {
            let Some(mut trial) = material.main.as_deref().cloned() else { continue };
            for setting in settings.iter().filter(|setting| setting.reaches(&material.source)) {
                if !knows(&material.source, setting.name) {
                    doubted.push((&material.source, *setting));
                } else if let Err(message) = trial.assign(setting.name, &UniformValue::Numbers(setting.values.into()))
                    && misfits.len() < MOST
                    && misfits.insert(setting.name.as_ptr())
                {
                    warnings.push(layout.span_of_setting(setting).warning(message));
                }
            }
        }
    }
    // An entry reaches all children, and need suit only one.
    let is_known_below = |owner, name| {
        let models = layout.subtree(owner).filter_map(|index| scene.snapshot.model_of(index));
        let of_passes = scene.snapshot.passes.materials.iter().filter(|material| material.shader().is_some());
        models.flat_map(|model| &model.materials).chain(of_passes).any(|material| knows(material, name))
    };
    let mut asked = FxHashSet::default();
    doubted.retain(|(_, setting)| asked.insert(setting.name.as_ptr()) && !is_known_below(setting.owner, setting.name));
    for (material, setting) in doubted.iter().take(MOST) {
        warnings.push(unknown(material, setting.name, &layout.span_of_setting(setting)));
    }
}
