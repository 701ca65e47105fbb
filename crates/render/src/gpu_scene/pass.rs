//! One of the plan's passes on the GPU: its own shader, or the materials that it draws each model with.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::GpuScene;
use crate::gpu_scene::material::{GpuMaterial, Preparation};
use crate::gpu_scene::model::GpuModel;
use crate::gpu_scene::reads::Reads;
use crate::gpu_scene::usage::Usage;
use crate::shading::draw_state::DrawState;
use crate::shading::variant::Purpose;
use hotset_format::glsl::Shader;
use hotset_format::model::Depth;
use hotset_format::scene::passes::Drawn;
use hotset_scene::last_good::Absent;
use hotset_scene::model::{Material, Shading};
use hotset_scene::{Passes, Snapshot};

/// A model's materials under a pass.
pub struct Overridden {
    model: Rc<GpuModel>,
    pass: Arc<Material>,
    materials: Vec<GpuMaterial>,
}

#[derive(Default)]
pub struct GpuPass {
    /// Of a quad or a compute shader.
    pub own: Option<Rc<GpuMaterial>>,
    /// By model number. `None` for those that it does not draw.
    models: Vec<Option<PassModel>>,
    /// `None` is all.
    placements: Option<Vec<Range<usize>>>,
    /// A sky keeps its own shaders, or stays out.
    takes_fixed: bool,
    pub reads: Reads,
}

enum PassModel {
    Own(Rc<GpuModel>),
    Overridden(Rc<Overridden>),
}

impl GpuPass {
    pub fn materials_of(&self, model: usize) -> Option<&[GpuMaterial]> {
        Some(match self.models.get(model)?.as_ref()? {
            PassModel::Own(model) => &model.materials,
            PassModel::Overridden(overridden) => &overridden.materials,
        })
    }

    pub fn materials(&self) -> impl Iterator<Item = &GpuMaterial> {
        (0..self.models.len()).filter_map(|model| self.materials_of(model)).flatten().chain(self.own.as_deref())
    }

    pub fn states(&self) -> impl Iterator<Item = &DrawState> {
        self.materials().filter_map(|material| material.main.as_deref())
    }

    /// Of those that are not `fixed`.
    pub fn takes_all(&self) -> bool {
        self.placements.is_none()
    }

    pub fn takes(&self, placement: usize, is_fixed: bool) -> bool {
        let Some(ranges) = &self.placements else { return self.takes_fixed || !is_fixed };
        ranges
            .get(ranges.partition_point(|range| range.end <= placement))
            .is_some_and(|range| range.contains(&placement))
    }

    fn overridden(&self) -> impl Iterator<Item = &Rc<Overridden>> {
        self.models
            .iter()
            .flatten()
            .filter_map(|model| if let PassModel::Overridden(found) = model { Some(found) } else { None })
    }
}

fn merged(own: &GpuMaterial, pass: &Material, redefined: &[(&Arc<Shader>, &Arc<Shader>)]) -> Material {
    let source = &own.source;
    let under_defines =
        source.shader().and_then(|shader| redefined.iter().find(|(plain, _)| Arc::ptr_eq(plain, shader)));
    Material {
        shading: match (&pass.shading, under_defines) {
            (Shading::BuiltIn, Some((_, shader))) => Shading::Custom(Arc::clone(shader)),
            (Shading::BuiltIn, None) => source.shading.clone(),
            (replacement, _) => replacement.clone(),
        },
        textures: [&pass.textures[..], &source.textures].concat(),
        uniforms: [&source.uniforms[..], &pass.uniforms].concat(),
        blend: pass.blend.or(source.blend),
        // A two-sided mesh stays so under any shader.
        cull: pass.cull.or(own.main.as_ref().map(|state| state.pipeline.cull)),
        depth: pass.depth.or(source.depth),
        ..Material::clone(source)
    }
}

impl Preparation<'_> {
    /// Also says whether all of them are ready. Those that are not draw less than they should.
    pub fn passes(
        &mut self,
        snapshot: &Snapshot,
        passes: &Passes,
        models: &[Option<Rc<GpuModel>>],
        before: Option<&GpuScene>,
    ) -> (Vec<GpuPass>, bool) {
        let (mut all, waiting_before) = (Vec::new(), self.unfinished.len());
        for (index, (planned, source)) in passes.plan.passes.iter().zip(&passes.materials).enumerate() {
            let earlier =
                before.and_then(|before| before.passes.get(passes.plan.same_pass_in(index, before.snapshot.plan())?));
            all.push(match &planned.spec.draw {
                Some(_) => self.scene_pass(snapshot, passes, index, models, earlier),
                None if planned.shaders.is_empty() => GpuPass::default(),
                None => {
                    // Depth alone is what such a quad is for.
                    let is_for_depth = planned.to.as_ref().is_some_and(Vec::is_empty) && source.depth.is_none();
                    let source = &if is_for_depth {
                        Arc::new(Material { depth: Some(Depth::On), ..Material::clone(source) })
                    } else {
                        source.clone()
                    };
                    GpuPass {
                        own: self.lone_material(source, earlier.and_then(|earlier| earlier.own.as_ref())).ok(),
                        ..GpuPass::default()
                    }
                }
            });
        }
        (all, self.unfinished.len() == waiting_before)
    }

    fn scene_pass(
        &mut self,
        snapshot: &Snapshot,
        passes: &Passes,
        index: usize,
        models: &[Option<Rc<GpuModel>>],
        earlier: Option<&GpuPass>,
    ) -> GpuPass {
        let (planned, layout) = (&passes.plan.passes[index], &snapshot.layout);
        let mut pass = GpuPass { takes_fixed: planned.shaders.is_empty(), ..GpuPass::default() };
        if let Some(Drawn::Named(names)) = &planned.spec.draw {
            pass.placements = Some(layout.named(names));
        }
        let takes = |pass: &GpuPass, placement: usize| pass.takes(placement, layout.placements[placement].fixed);
        let redefined =
            passes.redefined.iter().filter(|(other, ..)| *other == index).map(|(_, plain, under)| (plain, under));
        let redefined = Vec::from_iter(redefined);
        let by_path: rustc_hash::FxHashMap<_, _> =
            earlier.iter().flat_map(|earlier| earlier.overridden()).map(|old| (&old.model.source.path, old)).collect();
        for (model, users) in models.iter().zip(&layout.roster.users) {
            let model = model.as_ref().filter(|_| users.iter().any(|&user| takes(&pass, user as usize)));
            pass.models.push(model.and_then(|model| {
                if !planned.overrides() {
                    return Some(PassModel::Own(model.clone()));
                }
                // Another model's still has the last of the pass's shaders that compiled.
                let sibling =
                    earlier.and_then(|earlier| earlier.overridden().next()).filter(|_| !planned.shaders.is_empty());
                let earlier = by_path.get(&model.source.path).copied().or(sibling);
                self.overridden(model, &passes.materials[index], &redefined, earlier).ok().map(PassModel::Overridden)
            }));
        }
        let playing = snapshot.placed(|model| !model.mesh.clips.is_empty()).map(|(placement, _)| placement);
        let playing = playing.filter(|&placement| snapshot.clip_of(placement, None).is_some());
        let has_motion = layout
            .roster
            .moving
            .iter()
            .map(|&placement| placement as usize)
            .chain(playing)
            .any(|placement| takes(&pass, placement));
        pass.reads = Reads::of_all(pass.states(), has_motion);
        pass.reads.fingerprint ^= crate::execution::staleness::fingerprint((&pass.placements, pass.takes_fixed));
        pass
    }

    fn overridden(
        &mut self,
        model: &Rc<GpuModel>,
        pass: &Arc<Material>,
        redefined: &[(&Arc<Shader>, &Arc<Shader>)],
        earlier: Option<&Rc<Overridden>>,
    ) -> Result<Rc<Overridden>, Absent> {
        if let Some(same) =
            earlier.filter(|old| Rc::ptr_eq(&old.model, model) && Arc::ptr_eq(&old.pass, pass) && redefined.is_empty())
        {
            return Ok(same.clone());
        }
        let mut materials = Vec::new();
        for (index, own) in model.materials.iter().enumerate() {
            let before = earlier.and_then(|earlier| earlier.materials.get(index).or(earlier.materials.first()));
            materials.extend(self.material(&Arc::new(merged(own, pass, redefined)), own.vertices, before));
        }
        if materials.len() < model.materials.len() {
            return self.wait_for(materials);
        }
        Ok(Rc::new(Overridden { model: model.clone(), pass: pass.clone(), materials }))
    }

    pub fn usage<'m>(&self, materials: impl Iterator<Item = &'m GpuMaterial>, more: &[Rc<DrawState>]) -> Usage {
        let materials = Vec::from_iter(materials);
        let states =
            materials.iter().filter_map(|material| material.main.as_deref()).chain(more.iter().map(Rc::as_ref));
        let mut usage = Usage::of(&Vec::from_iter(states));
        for material in materials.iter().filter(|material| !material.probes.is_empty()) {
            material.state(self.gpu, self.cache, Purpose::Probing).iter().for_each(|probing| usage.add_probes(probing));
        }
        usage
    }
}
