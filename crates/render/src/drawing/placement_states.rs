//! A material's states with a placement's uniforms on top, which may call for a program with more lobes.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::GpuScene;
use crate::gpu_scene::batches::Uniforms;
use crate::gpu_scene::material::GpuMaterial;
use crate::gpu_scene::pass::GpuPass;
use crate::resources::cache::Cache;
use crate::shading::draw_state::DrawState;
use crate::shading::variant::Purpose;
use hotset_format::mesh::parameters::{Lobes, Parameter};
use hotset_gpu::Gpu;
use hotset_scene::layout::Setting;

/// Those that the material does not have already.
fn further_lobes(material: &GpuMaterial, settings: &[Setting]) -> Lobes {
    let names = settings.iter().filter(|setting| setting.reaches(&material.source)).map(|setting| setting.name);
    let lobes = Lobes::named(names);
    let is_ours = material.main.as_ref().is_some_and(|state| state.has_material);
    if is_ours && lobes != Lobes::default() { lobes.without(material.source.lobes()) } else { Lobes::default() }
}

impl GpuScene {
    /// `base` is the material's own state for the purpose.
    pub(crate) fn with_uniforms(
        &self,
        material: &GpuMaterial,
        base: &Rc<DrawState>,
        uniforms: Option<Uniforms>,
        with_lobes: impl FnOnce(Lobes) -> Option<Rc<DrawState>>,
    ) -> Rc<DrawState> {
        let Some(uniforms) = uniforms else { return base.clone() };
        let make = || {
            let (owner, name) = (uniforms.set as usize, Parameter::BaseColour.row().name);
            let mut settings = self.snapshot.layout.settings(owner);
            settings.extend(uniforms.is_tinted.then_some(Setting { owner, material: None, name, values: &[1.0; 4] }));
            let bindings = with_lobes(further_lobes(material, &settings)).as_ref().unwrap_or(base).bindings.clone();
            Rc::new(DrawState::new(bindings, &material.source, &settings, &material.scene))
        };
        self.overridden.borrow_mut().entry((Rc::as_ptr(base), uniforms)).or_insert_with(make).clone()
    }

    /// Those of a pass in which a placement switches on a lobe or blending. Their programs are compiled here.
    pub(crate) fn restyled_states(&self, gpu: &Gpu, cache: &Cache, pass: &GpuPass) -> Vec<Rc<DrawState>> {
        let (layout, mut states) = (&self.snapshot.layout, Vec::new());
        let restyles = |setting: &Setting| match Parameter::named(setting.name) {
            Some(Parameter::BaseColour) => setting.values.get(3).is_some_and(|alpha| *alpha < 1.0),
            _ => Lobes::named([setting.name]) != Lobes::default(),
        };
        for (model, users) in layout.roster.users.iter().enumerate() {
            let Some(materials) = pass.materials_of(model) else { continue };
            let sets: FxHashSet<u32> =
                users.iter().filter_map(|&user| layout.placements[user as usize].uniforms).collect();
            for set in sets.into_iter().filter(|&set| layout.settings(set as usize).iter().any(restyles)) {
                for (material, main) in
                    materials.iter().filter_map(|material| Some((material, material.main.as_ref()?)))
                {
                    let compile = |lobes| material.state_with(gpu, cache, Purpose::Picture, lobes, false);
                    states.push(self.with_uniforms(material, main, Some(Uniforms::whole(set)), compile));
                }
            }
        }
        states
    }

    /// The materials that any pass draws a placement with, each with its state there.
    pub(crate) fn states_of(&self, index: usize) -> Vec<(&GpuMaterial, Rc<DrawState>)> {
        let (placement, variant) = (&self.snapshot.layout.placements[index], self.snapshot.variant_of(index));
        let Some((number, model)) = placement.model().and_then(|number| Some((number, self.models[number].as_ref()?)))
        else {
            return Vec::new();
        };
        let used = std::collections::BTreeSet::from_iter(model.parts.iter().map(|part| part.material_in(variant)));
        let passes = self.passes.iter().filter(|pass| pass.takes(index, placement.fixed));
        let materials =
            passes.filter_map(|pass| pass.materials_of(number)).flat_map(|all| used.iter().map(move |&at| &all[at]));
        let placed = |material: &GpuMaterial| {
            Some(self.with_uniforms(
                material,
                material.main.as_ref()?,
                placement.uniforms.map(Uniforms::whole),
                |lobes| material.made_with(lobes),
            ))
        };
        materials.filter_map(|material| Some((material, placed(material)?))).collect()
    }
}
