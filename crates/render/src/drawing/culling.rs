//! Going over the scene for one pass: what is in view, and with which state.

use std::cell::OnceCell;
use std::rc::Rc;

use glam::{Affine3A, Vec3A};
use rustc_hash::FxHashMap;

use crate::GpuScene;
use crate::drawing::draw_list::{DrawList, Instance};
use crate::drawing::frustum::{Frustum, SeenBox};
use crate::drawing::items::{Common, Crowd, Placed};
use crate::gpu_scene::batches::{BLOCK, Block, Run, Uniforms};
use crate::gpu_scene::material::GpuMaterial;
use crate::gpu_scene::model::GpuModel;
use crate::pass::PartFilter;
use crate::resources::cache::Cache;
use crate::resources::meshlets::has_clusters;
use crate::shading::builtins::PassContext;
use crate::shading::draw_state::DrawState;
use crate::shading::variant::Purpose;
use hotset_format::mesh::Bounds;
use hotset_gpu::Gpu;
use hotset_scene::animation::Posed;
use hotset_scene::layout::Placement;
use hotset_scene::motion::Mover;
use hotset_scene::visibility::Hidden;

/// Of a model's parts in all its placements. Each takes 64 bytes.
const MOST_INSTANCES_KEPT: usize = 1 << 22;
/// Those that are kept take a draw of their own, and fewer are quicker to send again.
const FEWEST_KEPT: usize = 256;
/// They are sorted as one, so they should be near each other.
const MOST_CULLED_TOGETHER: usize = 64;

pub struct Walk<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) cache: &'a Cache,
    pub(crate) scene: &'a GpuScene,
    pub context: &'a PassContext<'a>,
    pub filter: &'a PartFilter,
    pub(crate) frustum: Frustum,
    hidden: Rc<Hidden>,
}

/// The walk over one model's placements.
struct ModelWalk<'a> {
    walk: &'a Walk<'a>,
    number: usize,
    on_gpu: &'a GpuModel,
    materials: &'a [GpuMaterial],
    /// By material, made once something is in view.
    states: OnceCell<Vec<Option<Rc<DrawState>>>>,
    /// By the state at rest, and the clip.
    animated: FxHashMap<(*const DrawState, Option<usize>), Rc<DrawState>>,
    moves_vertices: bool,
    deforms: bool,
    /// Copies go from near to far, which spares hidden pixels. In a crowd each is small, and only runs are sorted.
    is_crowd: bool,
    keeps_instances: bool,
    mover: Mover<'a>,
    scratch: &'a mut Scratch,
    list: &'a mut DrawList,
}

/// How the placements of a run are culled.
#[derive(Clone, Copy, PartialEq)]
enum Culling {
    /// By model and then by part, and they may be sorted or drawn apart.
    Closely,
    /// On their way into the list. It is for a crowd of one small part.
    InPassing,
    /// Not at all, since they are a crowd that lies wholly in view.
    Inside,
}

#[derive(Default)]
struct Scratch {
    placed: Vec<Placed>,
    copies: Vec<(Placed, SeenBox)>,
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
        let (layout, frame, mut scratch) = (&self.scene.snapshot.layout, self.context.frame, Scratch::default());
        for (number, on_gpu) in self.scene.models.iter().enumerate() {
            let Some((on_gpu, materials)) = on_gpu.as_ref().zip(self.scene.materials_of(number, self.filter.pass))
            else {
                continue;
            };
            let mains = || materials.iter().flat_map(|material| &material.main);
            let takes_tints = frame.batched && mains().all(|state| state.shader().is_built_in() && state.has_material);
            let (users, parts) = (layout.roster.users[number].len(), &on_gpu.source.parts);
            let mut model = ModelWalk {
                walk: self,
                number,
                on_gpu,
                materials,
                states: OnceCell::new(),
                animated: FxHashMap::default(),
                moves_vertices: mains().any(|state| state.shader().moves_vertices()),
                deforms: parts.iter().any(|part| part.deforms),
                is_crowd: users > BLOCK,
                keeps_instances: users * parts.len() <= MOST_INSTANCES_KEPT,
                mover: Mover::new(layout, frame.moment.time),
                scratch: &mut scratch,
                list,
            };
            for block in &self.scene.runs(number, takes_tints).blocks {
                model.add_block(block);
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

    /// Of those that are not `fixed`.
    fn takes_every_placement(&self) -> bool {
        self.hidden.is_nothing()
            && self.filter.pass.is_none_or(|pass| self.scene.passes[pass].takes_all())
            && self.filter.only.is_none()
    }

    fn seen(&self, bounds: Bounds) -> SeenBox {
        self.frustum.place(&bounds, &Affine3A::IDENTITY)
    }
}

impl ModelWalk<'_> {
    /// By the model's bounds at rest.
    fn may_cull(&self) -> bool {
        let frame = self.walk.context.frame;
        frame.batched && !self.moves_vertices && frame.clip.is_none()
    }

    fn add_block(&mut self, block: &Block) {
        let (walk, frustum) = (self.walk, &self.walk.frustum);
        let takes_crowds = self.is_crowd && walk.takes_every_placement();
        let is_small = matches!(&self.on_gpu.source.parts[..], [part] if !has_clusters(&part.geometry));
        let at_the_edge = if takes_crowds && is_small { Culling::InPassing } else { Culling::Closely };
        let may_cull = self.may_cull();
        // `None` for what is out of view.
        let culling_of = |bounds: Option<Bounds>| match bounds.filter(|_| may_cull).map(|bounds| walk.seen(bounds)) {
            None => Some(Culling::Closely),
            Some(seen) if takes_crowds && frustum.contains(&seen) => Some(Culling::Inside),
            Some(seen) => frustum.admits(&seen).then_some(at_the_edge),
        };
        let Some(of_block) = culling_of(block.bounds) else { return };
        let of_run =
            |run: &Run| if of_block == Culling::Inside { Some(of_block) } else { culling_of(run.firm_bounds()) };
        let in_a_portion = walk.gpu.triangles_a_portion() / self.on_gpu.most_triangles.max(1);
        let mut runs = block.runs.iter().filter_map(|run| Some((run, of_run(run)?))).peekable();
        while let Some((run, culling)) = runs.next() {
            let (mut joined, most) =
                (run.clone(), if culling == Culling::Inside { in_a_portion } else { MOST_CULLED_TOGETHER });
            while let Some((next, _)) = runs.next_if(|(next, its)| *its == culling && joined.can_take(next, most)) {
                joined.extend(next.users.end, next.bounds);
            }
            self.add_run(block, &joined, culling);
        }
    }

    /// Fills `scratch.placed`, and returns whether there is any.
    fn place(&mut self, block: &Block, run: &Run, is_fixed: bool) -> bool {
        let (walk, model) = (self.walk, &self.on_gpu.source);
        // A lone part is culled by itself later, unless it deforms.
        let culls = self.may_cull() && run.stays_in_bounds && (model.parts.len() > 1 || self.deforms);
        self.scratch.placed.clear();
        for at in run.users.clone().filter(|&at| walk.takes_placement(block.users[at] as usize, is_fixed)) {
            let (index, world) =
                (block.users[at] as usize, block.world(at, &walk.scene.snapshot.layout, &mut self.mover));
            if !culls || walk.frustum.admits(&walk.frustum.place(&model.bounds, &world)) {
                self.scratch.placed.push(Placed { index, world, tint: block.tint(at) });
            }
        }
        !self.scratch.placed.is_empty()
    }

    /// Fills `scratch.copies` from those, and returns whether there is any.
    fn place_part(&mut self, part: usize, within: Option<Affine3A>, is_rigid: bool) -> bool {
        let (Walk { frustum, hidden, .. }, part) = (self.walk, &self.on_gpu.source.parts[part]);
        let Scratch { placed, copies } = &mut *self.scratch;
        copies.clear();
        for whole in placed.iter().filter(|whole| !hidden.has(whole.index, Some(part.node))) {
            let world = within.map_or(whole.world, |within| whole.world * within);
            let seen = frustum.place(&part.geometry.bounds, &world);
            if !is_rigid || frustum.admits(&seen) {
                copies.push((Placed { world, ..*whole }, seen));
            }
        }
        if !self.is_crowd {
            copies.sort_by_key(|(_, seen)| seen.centre.length_squared().to_bits());
        }
        !copies.is_empty()
    }

    fn state(
        &mut self,
        material: usize,
        uniforms: Option<Uniforms>,
        posed: &Posed,
        clip: Option<usize>,
    ) -> Option<Rc<DrawState>> {
        let (Walk { gpu, cache, scene, filter, .. }, own) = (self.walk, &self.materials[material]);
        let all = || Vec::from_iter(self.materials.iter().map(|material| material.state(gpu, cache, filter.purpose)));
        let base = self.states.get_or_init(all)[material].as_ref()?;
        let is_tinted = uniforms.is_some_and(|set| set.is_tinted);
        let state = scene
            .with_uniforms(own, base, uniforms, |lobes| own.state_with(gpu, cache, filter.purpose, lobes, is_tinted));
        let Some(values) = posed.uniforms.get(&self.on_gpu.mesh_materials[material]) else { return Some(state) };
        Some(self.animated.entry((Rc::as_ptr(&state), clip)).or_insert_with(|| Rc::new(state.animated(values))).clone())
    }

    fn add_run(&mut self, block: &Block, run: &Run, culling: Culling) {
        let is_close = culling == Culling::Closely;
        let (walk, on_gpu, first) = (self.walk, self.on_gpu, block.users[run.users.start] as usize);
        let (snapshot, frame, model) = (&walk.scene.snapshot, walk.context.frame, &on_gpu.source);
        let (placement, clip) = (&snapshot.layout.placements[first], snapshot.clip_of(first, frame.clip.as_deref()));
        if !walk.takes_run(placement) || (is_close && !self.place(block, run, placement.fixed)) {
            return;
        }
        let mut is_placed = is_close;
        let pose = (clip.is_some() || self.deforms).then(|| on_gpu.pose(walk.gpu, placement, clip, frame.moment.time));
        let (posed, variant) = (pose.as_ref().map_or(&*model.rest, |pose| &pose.posed), snapshot.variant_of(first));
        let only = walk.filter.only.as_ref().and_then(|only| only.node);
        for (at, (part, gpu_part)) in model.parts.iter().zip(&on_gpu.parts).enumerate() {
            if only.is_some_and(|only| !model.mesh.is_below(part.node, only)) {
                continue;
            }
            let is_rigid = frame.batched && !self.moves_vertices && !placement.fixed && !part.deforms;
            let within = Some(posed.matrix(part)).filter(|within| *within != Affine3A::IDENTITY);
            if is_close && !self.place_part(at, within, is_rigid) {
                continue;
            }
            let material = gpu_part.material_in(variant);
            let Some(state) = self.state(material, run.uniforms, posed, clip) else { continue };
            let common = Common {
                model: self.number,
                part: at,
                gpu_part,
                material,
                state,
                placement,
                uniforms: run.uniforms,
                pose: &pose,
                moves_vertices: self.moves_vertices,
                is_rigid,
            };
            if !is_close {
                if walk.takes_crowd(&common) {
                    let crowd = match culling {
                        Culling::Inside => self.whole_crowd(block, run, at, within),
                        _ => self.crowd_in_view(block, run, at, within),
                    };
                    crowd.into_iter().for_each(|crowd| walk.add_crowd(&common, crowd, self.list));
                    continue;
                }
                if !std::mem::replace(&mut is_placed, true) {
                    self.place(block, run, false);
                }
                if !self.place_part(at, within, is_rigid) {
                    continue;
                }
            }
            walk.add_copies(&common, &self.scratch.copies, self.list);
        }
    }

    /// Those that stand still stay on the GPU.
    fn whole_crowd(&mut self, block: &Block, run: &Run, part: usize, within: Option<Affine3A>) -> Option<Crowd> {
        let seen = self.walk.seen(run.bounds?);
        let (layout, first) = (&self.walk.scene.snapshot.layout, block.users[run.users.start] as usize);
        let is_kept = self.keeps_instances && run.users.len() >= FEWEST_KEPT && !layout.placements[first].moves;
        let kept = is_kept.then(|| (block.instances(self.walk.gpu, layout, part, within), run.users.clone()));
        let (start, mover) = (self.list.unsorted.len(), &mut self.mover);
        self.list.unsorted.extend(run.users.clone().take(if is_kept { 1 } else { BLOCK }).map(|at| {
            let world = block.world(at, layout, mover);
            Instance::new(&within.map_or(world, |within| world * within), block.tint(at))
        }));
        Some(Crowd { first, seen, copies: start..self.list.unsorted.len(), kept })
    }

    fn crowd_in_view(&mut self, block: &Block, run: &Run, part: usize, within: Option<Affine3A>) -> Option<Crowd> {
        let (layout, frustum) = (&self.walk.scene.snapshot.layout, &self.walk.frustum);
        let (bounds, start) = (self.on_gpu.source.parts[part].geometry.bounds, self.list.unsorted.len());
        let (mut low, mut high) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for at in run.users.clone() {
            let world = block.world(at, layout, &mut self.mover);
            let world = within.map_or(world, |within| world * within);
            let seen = frustum.place(&bounds, &world);
            if frustum.admits(&seen) {
                (low, high) = (low.min(seen.centre - seen.reach), high.max(seen.centre + seen.reach));
                self.list.unsorted.push(Instance::new(&world, block.tint(at)));
            }
        }
        let seen = SeenBox { centre: (low + high) / 2.0, reach: (high - low) / 2.0 };
        let copies = Some(start..self.list.unsorted.len()).filter(|copies| !copies.is_empty())?;
        Some(Crowd { first: block.users[run.users.start] as usize, seen, copies, kept: None })
    }
}
