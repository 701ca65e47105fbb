//! Going over the scene for one pass: what is in view, with which state, and where it comes in the order.

use std::cell::LazyCell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;

use super::GpuScene;
use super::builtins::PassContext;
use super::cache::Cache;
use super::draw_list::{DrawItem, DrawList, FIRST_ROUND, FLAT, Instance, LIT, STAGE, UNTESTED};
use super::draw_state::DrawState;
use super::frustum::{Frustum, SeenBox};
use super::gpu_material::GpuMaterial;
use super::gpu_model::{GpuModel, GpuPart, GpuPose};
use super::pass::{PartFilter, Viewport};
use super::runs::Uniforms;
use super::survey::{Survey, has_clusters};
use super::uploads::GpuGeometry;
use super::variant::{Feature, Purpose};
use crate::format::model::{Blend, Cull, Depth};
use crate::gpu::{Buffer, Gpu, Pipeline};
use crate::scene::layout::Placement;
use crate::scene::motion::Mover;
use crate::scene::visibility::Hidden;

/// Copies go from near to far, which spares hidden pixels. In a larger crowd each is small, and only runs are sorted.
const MOST_COPIES_SORTED: usize = 4096;
/// Culling clusters costs each copy a draw of its own.
const MOST_COPIES_BY_CLUSTER: usize = 4;

/// Opaque parts go by program, material and geometry, so that little state changes and copies can be instanced.
fn state_order(
    state: &DrawState,
    [model, material]: [usize; 2],
    part: &GpuPart,
    uniforms: Option<Uniforms>,
    pipeline: Pipeline,
) -> u128 {
    let fields = [
        (state.bindings.compiled.key >> 49, 15),
        (model as u64, 20),
        (material as u64, 14),
        (part.twin.into(), 20),
        (uniforms.map_or(0, |uniforms| uniforms.set + 1).into(), 21),
        (pipeline.mirrored.into(), 1),
        ((pipeline.cull == Cull::Off).into(), 1),
    ];
    fields.into_iter().fold(0, |order, (value, bits)| order << bits | u128::from(value) & ((1 << bits) - 1))
}

fn from_far_to_near(distance: f32) -> u128 {
    FIRST_ROUND << STAGE | u128::from(u32::MAX - distance.to_bits())
}

/// The pipeline as the pass wants it.
fn filtered(mut pipeline: Pipeline, filter: &PartFilter) -> Pipeline {
    if filter.casters {
        (pipeline.cull, pipeline.unclipped) = (Cull::Off, true);
    }
    if filter.solid {
        let writes_depth = pipeline.depth != Depth::Off || filter.purpose == Purpose::Depth;
        (pipeline.blend, pipeline.depth) = (Blend::Off, if writes_depth { Depth::On } else { Depth::Off });
    }
    pipeline
}

pub struct Walk<'a> {
    gpu: &'a Gpu,
    cache: &'a Cache,
    scene: &'a GpuScene,
    pub context: &'a PassContext<'a>,
    pub filter: &'a PartFilter,
    frustum: Frustum,
    hidden: Rc<Hidden>,
}

/// A model or a part of it, at one placement.
struct Placed {
    index: usize,
    world: Affine3A,
    tint: Vec3,
}

/// What the copies of a part have in common within a run.
struct Common<'a> {
    model: usize,
    part: usize,
    gpu_part: &'a GpuPart,
    material: usize,
    uniforms: Option<Uniforms>,
    pose: &'a Option<Rc<GpuPose>>,
    moves_vertices: bool,
    /// Its vertices are where its geometry and matrix say, and it may be culled by those.
    is_rigid: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        gpu: &'a Gpu,
        cache: &'a Cache,
        scene: &'a GpuScene,
        context: &'a PassContext<'a>,
        filter: &'a PartFilter,
    ) -> Self {
        let hidden = scene.hidden(&context.frame.visibility);
        Self { gpu, cache, scene, context, filter, frustum: Frustum::new(context), hidden }
    }

    pub fn add_all(&self, list: &mut DrawList) {
        let mut scratch = Default::default();
        for (number, model) in self.scene.models.iter().enumerate() {
            if let Some((model, materials)) = model.as_ref().zip(self.scene.materials_of(number, self.filter.pass)) {
                self.add_model(number, model, materials, &mut scratch, list);
            }
        }
    }

    fn takes_run(&self, first: &Placement) -> bool {
        first.spec.instances > 0
            && (!first.fixed || matches!(self.filter.purpose, Purpose::Picture | Purpose::Refined | Purpose::Probing))
    }

    fn takes_placement(&self, index: usize, is_fixed: bool) -> bool {
        !self.hidden.has(index, None)
            && self.filter.pass.is_none_or(|pass| self.scene.passes[pass].takes(index, is_fixed))
            && self.filter.only.as_ref().is_none_or(|only| only.contains(index))
    }

    /// A part is one draw, or two: its solid places and then the rest, or its far wall and then its near one.
    fn draws(&self, state: Rc<DrawState>, placement: &Placement) -> impl Iterator<Item = (Rc<DrawState>, Cull)> {
        let (cull, is_split) = (state.pipeline.cull, !self.filter.solid && placement.depth);
        let (first, last) = match &state.solid_parts {
            Some(solid) if is_split => (Some((solid.clone(), cull)), cull),
            None if is_split
                && !self.filter.casters
                && cull == Cull::Off
                && state.is_thin_glass()
                && !state.is_see_through =>
            {
                (Some((state.clone(), Cull::Front)), Cull::Back)
            }
            _ => (None, cull),
        };
        first.into_iter().chain([(state, last)])
    }

    fn sorted(&self, geometry: &GpuGeometry, world: &Affine3A, pipeline: Pipeline) -> Option<Rc<Buffer>> {
        (geometry.source.is_splats() && pipeline.blend == Blend::Alpha).then(|| {
            let (forward, waits) =
                (world.matrix3.transpose() * self.context.lens.forward(), self.context.frame.waits_for_workers);
            geometry.orders.towards(self.gpu, &self.cache.sorter, &geometry.source, forward, waits)
        })
    }

    fn add_model(
        &self,
        number: usize,
        on_gpu: &GpuModel,
        materials: &[GpuMaterial],
        (placed, copies): &mut (Vec<Placed>, Vec<(Placed, SeenBox)>),
        list: &mut DrawList,
    ) {
        let (snapshot, frame, model, frustum) =
            (&self.scene.snapshot, self.context.frame, &on_gpu.source, &self.frustum);
        let state_of = |material: &GpuMaterial| material.state(self.gpu, self.cache, self.filter.purpose);
        let states = LazyCell::new(|| Vec::from_iter(materials.iter().map(state_of)));
        let mains = || materials.iter().flat_map(|material| &material.main);
        let moves_vertices = mains().any(|state| state.shader().moves_vertices());
        let takes_tints = frame.batched && mains().all(|state| state.shader().is_built_in() && state.has_material);
        let deforms = model.parts.iter().any(|part| part.deforms);
        let (users, runs) = (&snapshot.layout.users[number], self.scene.runs(number, model, takes_tints));
        let mut mover = Mover::new(&snapshot.layout, frame.moment.time);
        let mut animated: FxHashMap<_, Rc<DrawState>> = FxHashMap::default();
        for run in &runs.all {
            let is_in_view =
                run.bounds.is_none_or(|bounds| frustum.admits(&frustum.place(&bounds, &Affine3A::IDENTITY)));
            let may_be_culled = frame.batched && !moves_vertices && run.stays_in_bounds && frame.clip.is_none();
            if may_be_culled && !is_in_view {
                continue;
            }
            let first = users[run.users.start] as usize;
            let (placement, clip) =
                (&snapshot.layout.placements[first], snapshot.clip_of(first, frame.clip.as_deref()));
            // A lone part is culled by itself below, unless it deforms.
            let culls_models = may_be_culled && (model.parts.len() > 1 || deforms);
            placed.clear();
            for at in run.users.clone().filter(|&at| self.takes_placement(users[at] as usize, placement.fixed)) {
                let (index, tint) = (users[at] as usize, runs.tints.get(at).copied().unwrap_or(Vec3::ONE));
                let world = mover.world(index);
                if !culls_models || frustum.admits(&frustum.place(&model.bounds, &world)) {
                    placed.push(Placed { index, world, tint });
                }
            }
            if placed.is_empty() || !self.takes_run(placement) {
                continue;
            }
            let pose = (clip.is_some() || deforms).then(|| on_gpu.pose(self.gpu, placement, clip, frame.moment.time));
            let (posed, variant) = (pose.as_ref().map_or(&*model.rest, |pose| &pose.posed), snapshot.variant_of(first));
            for (at, (part, gpu_part)) in model.parts.iter().zip(&on_gpu.parts).enumerate() {
                let only = self.filter.only.as_ref().and_then(|only| only.node);
                if only.is_some_and(|only| !model.mesh.is_below(part.node, only)) {
                    continue;
                }
                let is_rigid = frame.batched && !moves_vertices && !placement.fixed && !part.deforms;
                let within = Some(posed.matrix(part)).filter(|within| *within != Affine3A::IDENTITY);
                copies.clear();
                for whole in placed.iter().filter(|whole| !self.hidden.has(whole.index, Some(part.node))) {
                    let world = within.map_or(whole.world, |within| whole.world * within);
                    let seen = frustum.place(&part.geometry.bounds, &world);
                    if !is_rigid || frustum.admits(&seen) {
                        copies.push((Placed { world, ..*whole }, seen));
                    }
                }
                let chosen = gpu_part.material_in(variant);
                let Some(base) = copies.first().and_then(|_| states[chosen].as_ref()) else { continue };
                let (material, is_tinted) = (&materials[chosen], run.uniforms.is_some_and(|set| set.is_tinted));
                let with_lobes =
                    |lobes| material.state_with(self.gpu, self.cache, self.filter.purpose, lobes, is_tinted);
                let mut state = self.scene.with_uniforms(material, base, run.uniforms, with_lobes);
                if let Some(uniforms) = posed.uniforms.get(&on_gpu.mesh_materials[chosen]) {
                    let key = (Rc::as_ptr(&state), clip);
                    state = animated.entry(key).or_insert_with(|| Rc::new(state.animated(uniforms))).clone();
                }
                if users.len() <= MOST_COPIES_SORTED {
                    copies.sort_by_key(|(_, seen)| seen.centre.length_squared().to_bits());
                }
                let (uniforms, pose) = (run.uniforms, &pose);
                let common = Common {
                    model: number,
                    part: at,
                    gpu_part,
                    material: chosen,
                    uniforms,
                    pose,
                    moves_vertices,
                    is_rigid,
                };
                self.add_part(&common, state, placement, copies, list);
            }
        }
    }

    fn add_part(
        &self,
        common: &Common,
        state: Rc<DrawState>,
        placement: &Placement,
        copies: &[(Placed, SeenBox)],
        list: &mut DrawList,
    ) {
        let (geometry, start) = (&common.gpu_part.geometry, list.unsorted.len());
        list.unsorted.extend(copies.iter().map(|(copy, _)| Instance::new(&copy.world, copy.tint)));
        let is_in_file_order = self.scene.snapshot.scene().ordered || placement.fixed;
        for (draw, (state, cull)) in self.draws(state, placement).enumerate() {
            let mut pipeline = Pipeline {
                cull,
                mirrored: copies[0].0.world.matrix3.determinant() < 0.0,
                unclipped: placement.fixed,
                depth: if placement.depth { state.pipeline.depth } else { Depth::Off },
                ..state.pipeline
            };
            let lets_light_through = self.filter.purpose == Purpose::Depth && state.transmission >= 0.5;
            if self.filter.casters && (pipeline.depth != Depth::On || lets_light_through) {
                continue;
            }
            let is_opaque = (pipeline.blend, pipeline.depth) == (Blend::Off, Depth::On) && !state.is_glass();
            // A reading must know the placement, and a user's `gl_InstanceID` follows the order of the file.
            let goes_together = is_opaque
                && self.context.frame.batched
                && !is_in_file_order
                && !common.moves_vertices
                && (state.can_batch && placement.spec.instances == 1)
                && !matches!(self.context.pass.viewport, Viewport::Pixel(_));
            let gains_by_survey = cull == Cull::Off || has_clusters(&geometry.source);
            let survey =
                (goes_together && common.is_rigid && gains_by_survey).then(|| self.survey(&state, geometry)).flatten();
            let hides_its_back = |survey: &Survey| {
                let has_holes = [Feature::Mask, Feature::SolidParts]
                    .iter()
                    .any(|cut| state.bindings.variant.features.contains(cut));
                survey.is_solid && !has_holes && copies.iter().all(|(_, seen)| self.frustum.is_ahead(seen))
            };
            if cull == Cull::Off && survey.is_some_and(hides_its_back) {
                pipeline.cull = Cull::Back;
            }
            let survey = survey.filter(|survey| survey.indices.is_some() && copies.len() <= MOST_COPIES_BY_CLUSTER);
            let together = if goes_together && survey.is_none() { copies.len() } else { 1 };
            for (first, (copy, seen)) in copies.iter().enumerate().step_by(together) {
                let order = if is_in_file_order { 0 } else { order_of(common, &state, pipeline, seen) };
                let pipeline = filtered(pipeline, self.filter);
                list.items.push(DrawItem {
                    sorted: self.sorted(geometry, &copy.world, pipeline),
                    stretches: survey
                        .and_then(|survey| survey.in_view(&self.frustum, &copy.world, pipeline.cull == Cull::Back)),
                    state: state.clone(),
                    geometry: geometry.clone(),
                    pose: common.pose.clone(),
                    instances: placement.spec.instances,
                    pipeline,
                    placement: copy.index as u32,
                    part: common.part as u32,
                    copies: start + first..start + first + together,
                    order: (order, (copy.index as u64) << 32 | (common.part as u64) << 1 | draw as u64),
                });
            }
        }
    }

    /// Only where nothing but the nearest surface counts: a user's code, stencil or blending may count the others.
    fn survey<'g>(&self, state: &DrawState, geometry: &'g GpuGeometry) -> Option<&'g Survey> {
        let shows_the_nearest = state.shader().is_built_in()
            && matches!(self.filter.purpose, Purpose::Picture | Purpose::Refined)
            && !self.filter.casters
            && self.context.pass.state == Default::default();
        let (picture, waits) = (self.cache.sorter.picture.get(), self.context.frame.waits_for_workers);
        shows_the_nearest.then(|| geometry.survey.get(self.gpu, &geometry.source, picture, waits))?
    }
}

fn order_of(common: &Common, state: &DrawState, pipeline: Pipeline, &SeenBox { centre, reach }: &SeenBox) -> u128 {
    match (pipeline.blend, pipeline.depth) {
        (_, Depth::Off) => UNTESTED << STAGE,
        // By its near side, so that a bottle comes after what it holds.
        _ if state.is_glass() => {
            from_far_to_near((centre.length() - reach.dot(centre.normalize_or_zero().abs())).max(0.0))
        }
        (Blend::Off, Depth::On) => {
            let stage = if state.gives_light() { LIT } else { FLAT };
            // A user's `gl_InstanceID` must not change as the camera moves.
            let distance = if common.moves_vertices && state.can_batch { 0.0 } else { centre.length_squared() };
            let by_state =
                state_order(state, [common.model, common.material], common.gpu_part, common.uniforms, pipeline);
            stage << STAGE | by_state << 32 | u128::from(distance.to_bits())
        }
        _ => from_far_to_near(centre.length()),
    }
}
