//! What one pass draws, culled and in order. Its vectors are kept from frame to frame.

use std::cell::LazyCell;
use std::ops::Range;
use std::rc::Rc;

use glam::{Affine3A, Mat4, Vec2, Vec3A, Vec4};
use rustc_hash::FxHashMap;

use super::GpuScene;
use super::bindings::Feed;
use super::builtins::PassContext;
use super::cache::Cache;
use super::draw_state::DrawState;
use super::frame::point_of;
use super::gpu_material::GpuMaterial;
use super::gpu_model::{GpuPart, GpuPose};
use super::pass::{PartFilter, Queue, Viewport};
use super::rounds::{Footprint, ROUNDS, Rounds, SeeThrough};
use super::uploads::GpuGeometry;
use super::variant::Purpose;
use crate::camera::Lens;
use crate::format::mesh::Bounds;
use crate::format::model::{Blend, Cull, Depth};
use crate::gpu::{Buffer, Gpu, Pipeline};
use crate::scene::layout::Placement;
use crate::scene::model::Model;
use crate::scene::visibility::Hidden;

/// The top bits of an item's order. Before these comes what goes in file order.
const STAGE: u32 = 124;
const FLAT: u128 = 1;
const LIT: u128 = 2;
const FIRST_ROUND: u128 = 3;
const OVER: u128 = FIRST_ROUND + ROUNDS as u128;
const UNTESTED: u128 = OVER + 1;

pub struct DrawItem {
    pub state: Rc<DrawState>,
    pub geometry: Rc<GpuGeometry>,
    pose: Option<Rc<GpuPose>>,
    /// For splats that blend: their indices from far to near.
    pub sorted: Option<Rc<Buffer>>,
    pub instances: u32,
    pub pipeline: Pipeline,
    pub placement: u32,
    pub part: u32,
    /// Into `unsorted`.
    matrix: u32,
    order: (u128, u64),
}

impl DrawItem {
    pub fn batches_with(&self, other: &Self) -> bool {
        self.state.can_batch
            && (self.instances, other.instances) == (1, 1)
            && Rc::ptr_eq(&self.state, &other.state)
            && self.pipeline == other.pipeline
            && self.shares_vertices_with(other)
    }

    pub fn shares_vertices_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.geometry, &other.geometry)
            && self.sorted.as_ref().map(Rc::as_ptr) == other.sorted.as_ref().map(Rc::as_ptr)
            && self.moved().map(std::ptr::from_ref) == other.moved().map(std::ptr::from_ref)
    }

    /// Its vertices after morphs and the skin, unless its shader applies the skin itself.
    pub fn moved(&self) -> Option<&Buffer> {
        self.pose.as_ref()?.buffers[self.part as usize].as_deref().filter(|_| !self.state.bindings.skins())
    }

    pub fn joints(&self) -> &[Mat4] {
        self.pose.as_ref().map_or(&[], |pose| &pose.joints[self.part as usize])
    }
}

/// The top three rows of a world matrix.
pub type Rows = [Vec4; 3];

#[derive(Default)]
pub struct DrawList {
    pub items: Vec<DrawItem>,
    /// By item.
    pub rows: Vec<Rows>,
    /// The same whole, if a user's shader takes them so.
    pub matrices: Vec<Mat4>,
    unsorted: Vec<Rows>,
    /// What it was filled for.
    filled: Option<(PartFilter, Lens, Viewport)>,
}

/// The four sides of a view, as planes through points relative to the eye.
struct Frustum([Vec4; 4]);

impl Frustum {
    fn new(matrix: Mat4, [low, high]: [Vec2; 2]) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| matrix.row(row));
        Self([x - low.x * w, high.x * w - x, y - low.y * w, high.y * w - y])
    }

    /// The box's centre relative to the eye, unless the box is wholly outside.
    fn admit(&self, bounds: &Bounds, world: &Affine3A, eye: Vec3A, culls: bool) -> Option<Vec3A> {
        let centre = world.transform_point3a(bounds.centre().into()) - eye;
        let reach = world.matrix3.abs() * Vec3A::from(bounds.size() * 0.5001);
        let is_outside = |plane: &Vec4| {
            Vec3A::from_vec4(*plane).dot(centre) + plane.w + Vec3A::from_vec4(*plane).abs().dot(reach) < 0.0
        };
        (!culls || !self.0.iter().any(is_outside)).then_some(centre)
    }
}

/// Opaque parts go by program, material and geometry, so that little state changes and copies can be instanced.
fn state_order(
    state: &DrawState,
    [model, material]: [usize; 2],
    part: &GpuPart,
    uniforms: Option<u32>,
    is_mirrored: bool,
) -> u128 {
    let fields = [
        (state.bindings.compiled.key >> 48, 16),
        (model as u64, 20),
        (material as u64, 14),
        (part.twin.into(), 20),
        (uniforms.map_or(0, |set| set + 1).into(), 21),
        (is_mirrored.into(), 1),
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

impl DrawList {
    /// The items hold GPU objects, which must be free to go with their scene.
    pub fn clear(&mut self) {
        self.items.clear();
        self.unsorted.clear();
        self.filled = None;
    }

    pub fn range_of(&self, queue: Queue) -> Range<usize> {
        let [first, last] = match queue {
            Queue::Opaque => [0, LIT],
            Queue::Blended => [FIRST_ROUND, UNTESTED],
            Queue::Both => [0, UNTESTED],
            Queue::Flat => [0, FLAT],
            Queue::Lit => [LIT; 2],
            Queue::Round(round) => [FIRST_ROUND + round as u128; 2],
            Queue::Over => [OVER, UNTESTED],
        };
        let start_of = |stage| self.items.partition_point(|item| item.order.0 >> STAGE < stage);
        start_of(first)..start_of(last + 1)
    }

    pub fn has_glass_in(&self, round: usize) -> bool {
        self.items[self.range_of(Queue::Round(round))].iter().any(|item| item.state.is_glass())
    }

    /// Until now, all that can be seen through is in the first, from far to near.
    fn deal_into_rounds(&mut self, context: &PassContext) {
        let (range, mut rounds) = (self.range_of(Queue::Round(0)), Rounds::new());
        let to_clip = context.turn_and_project * Mat4::from_translation(-context.lens.position);
        for item in &mut self.items[range.clone()] {
            let kind = match item.state.pipeline.blend {
                _ if item.state.is_glass() => SeeThrough::Glass,
                Blend::Alpha if item.state.gives_light() => SeeThrough::Light,
                _ => SeeThrough::Screen,
            };
            let [x, y, z] = self.unsorted[item.matrix as usize];
            let footprint =
                Footprint::new(&item.geometry.source.bounds, to_clip * Mat4::from_cols(x, y, z, Vec4::W).transpose());
            item.order.0 += (rounds.place(kind, &footprint) as u128) << STAGE;
        }
        self.items[range].sort_unstable_by_key(|item| item.order);
    }

    /// Returns false if it holds just these already, as it does for the second queue of a view.
    pub fn fill(
        &mut self,
        gpu: &Gpu,
        cache: &Cache,
        scene: &GpuScene,
        context: &PassContext,
        filter: &PartFilter,
    ) -> bool {
        let (viewport, size) = (context.pass.viewport, context.pass.size);
        let wanted = Some((filter.clone(), context.lens, viewport));
        if self.filled == wanted {
            return false;
        }
        self.clear();
        self.filled = wanted;
        let window = match viewport {
            Viewport::Pixel(pixel) => [point_of(pixel, size); 2],
            Viewport::Whole | Viewport::Region(_) => [Vec2::NEG_ONE, Vec2::ONE],
        };
        // Points and lines are some pixels wide.
        let margin = 4.0 / Vec2::new(size[0] as f32, size[1] as f32);
        let frustum = Frustum::new(context.turn_and_project, [window[0] - margin, window[1] + margin]);
        let hidden = scene.hidden(&context.frame.visibility);
        let walk = Walk { gpu, cache, scene, context, filter, frustum, hidden: &hidden };
        for number in 0..scene.models.len() {
            walk.add_model(number, self);
        }
        self.items.sort_unstable_by_key(|item| item.order);
        self.deal_into_rounds(context);
        self.rows.clear();
        self.rows.extend(self.items.iter().map(|item| self.unsorted[item.matrix as usize]));
        self.matrices.clear();
        let takes_matrices = |state: &DrawState| {
            state.bindings.feeds.iter().any(|feed| matches!(feed, Feed::Matrix | Feed::Translation))
        };
        if self.items.chunk_by(|a, b| Rc::ptr_eq(&a.state, &b.state)).any(|run| takes_matrices(&run[0].state)) {
            self.matrices.extend(self.rows.iter().map(|&[x, y, z]| Mat4::from_cols(x, y, z, Vec4::W).transpose()));
        }
        true
    }
}

/// One going over the scene for one pass.
struct Walk<'a> {
    gpu: &'a Gpu,
    cache: &'a Cache,
    scene: &'a GpuScene,
    context: &'a PassContext<'a>,
    filter: &'a PartFilter,
    frustum: Frustum,
    hidden: &'a Hidden,
}

impl Walk<'_> {
    fn takes_placement(&self, index: usize) -> bool {
        let placement = &self.scene.snapshot.layout.placements[index];
        let is_fixed = placement.fixed;
        !self.hidden.has(index, None)
            && placement.spec.instances > 0
            && self.filter.pass.is_none_or(|pass| self.scene.passes[pass].takes(index, is_fixed))
            && self.filter.only.as_ref().is_none_or(|only| only.contains(index))
            && (!is_fixed || matches!(self.filter.purpose, Purpose::Picture | Purpose::Refined | Purpose::Probing))
    }

    fn takes_part(&self, placement: usize, model: &Model, part: usize) -> bool {
        let node = model.parts[part].node;
        let only = self.filter.only.as_ref().and_then(|only| only.node);
        only.is_none_or(|only| model.mesh.is_below(node, only)) && !self.hidden.has(placement, Some(node))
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
                (world.matrix3.transpose() * self.context.lens.forward(), self.context.frame.waits_for_sorting);
            geometry.orders.towards(self.gpu, &self.cache.sorter, &geometry.source, forward, waits)
        })
    }

    fn add_model(&self, number: usize, list: &mut DrawList) {
        let Some((on_gpu, materials)) =
            self.scene.models[number].as_ref().zip(self.scene.materials_of(number, self.filter.pass))
        else {
            return;
        };
        let (snapshot, frame, model) = (&self.scene.snapshot, self.context.frame, &on_gpu.source);
        let (eye, time) = (Vec3A::from(self.context.lens.position), frame.moment.time);
        let state_of = |material: &GpuMaterial| material.state(self.gpu, self.cache, self.filter.purpose);
        let states = LazyCell::new(|| Vec::from_iter(materials.iter().map(state_of)));
        let moves_vertices =
            materials.iter().flat_map(|material| &material.main).any(|state| state.shader().moves_vertices());
        let stays_in_bounds = frame.batched && !moves_vertices;
        let deforms = model.parts.iter().any(|part| part.deforms);
        let mut animated: FxHashMap<_, Rc<DrawState>> = FxHashMap::default();
        for index in snapshot.layout.users[number].iter().map(|&index| index as usize) {
            if !self.takes_placement(index) {
                continue;
            }
            let (placement, world) = (&snapshot.layout.placements[index], snapshot.layout.world_at(index, time));
            let clip = snapshot.clip_of(index, frame.clip.as_deref());
            let culls = stays_in_bounds && !placement.fixed;
            let is_at_rest = clip.is_none() && placement.spec.morphs.0.is_empty();
            if self.frustum.admit(&model.bounds, &world, eye, culls && is_at_rest).is_none() {
                continue;
            }
            let pose = (clip.is_some() || deforms).then(|| on_gpu.pose(self.gpu, placement, clip, time));
            let posed = pose.as_ref().map_or(&*model.rest, |pose| &pose.posed);
            let variant = snapshot.variant_of(index);
            for (at, (part, gpu_part)) in model.parts.iter().zip(&on_gpu.parts).enumerate() {
                if !self.takes_part(index, model, at) {
                    continue;
                }
                let matrix = world * posed.matrix(part);
                let Some(centre) = self.frustum.admit(&part.geometry.bounds, &matrix, eye, culls && !part.deforms)
                else {
                    continue;
                };
                let chosen = gpu_part.material_in(variant);
                let (material, Some(base)) = (&materials[chosen], &states[chosen]) else { continue };
                let with_lobes = |lobes| material.state_with(self.gpu, self.cache, self.filter.purpose, lobes);
                let mut state = self.scene.with_uniforms(material, base, placement.uniforms, with_lobes);
                if let Some(uniforms) = posed.uniforms.get(&on_gpu.mesh_materials[chosen]) {
                    let key = (Rc::as_ptr(&state), clip);
                    state = animated.entry(key).or_insert_with(|| Rc::new(state.animated(uniforms))).clone();
                }
                for (draw, (state, cull)) in self.draws(state, placement).enumerate() {
                    let pipeline = Pipeline {
                        cull,
                        mirrored: matrix.matrix3.determinant() < 0.0,
                        unclipped: placement.fixed,
                        depth: if placement.depth { state.pipeline.depth } else { Depth::Off },
                        ..state.pipeline
                    };
                    let lets_light_through = self.filter.purpose == Purpose::Depth && state.transmission >= 0.5;
                    if self.filter.casters && (pipeline.depth != Depth::On || lets_light_through) {
                        continue;
                    }
                    let order = match (pipeline.blend, pipeline.depth) {
                        _ if snapshot.scene().ordered || placement.fixed => 0,
                        (_, Depth::Off) => UNTESTED << STAGE,
                        // By its near side, so that a bottle comes after what it holds.
                        _ if state.is_glass() => {
                            let reach = (matrix.matrix3.abs() * Vec3A::from(part.geometry.bounds.size() / 2.0))
                                .dot(centre.normalize_or_zero().abs());
                            from_far_to_near((centre.length() - reach).max(0.0))
                        }
                        (Blend::Off, Depth::On) => {
                            let stage = if state.gives_light() { LIT } else { FLAT };
                            // A user's `gl_InstanceID` must not change as the camera moves.
                            let distance =
                                if moves_vertices && state.can_batch { 0.0 } else { centre.length_squared() };
                            let by_state =
                                state_order(&state, [number, chosen], gpu_part, placement.uniforms, pipeline.mirrored);
                            stage << STAGE | by_state << 32 | u128::from(distance.to_bits())
                        }
                        _ => from_far_to_near(centre.length()),
                    };
                    let pipeline = filtered(pipeline, self.filter);
                    list.items.push(DrawItem {
                        sorted: self.sorted(&gpu_part.geometry, &matrix, pipeline),
                        state,
                        geometry: gpu_part.geometry.clone(),
                        pose: pose.clone(),
                        instances: placement.spec.instances,
                        pipeline,
                        placement: index as u32,
                        part: at as u32,
                        matrix: list.unsorted.len() as u32,
                        order: (order, (index as u64) << 32 | (at as u64) << 1 | draw as u64),
                    });
                }
                let rows = Mat4::from(matrix).transpose();
                list.unsorted.push([rows.x_axis, rows.y_axis, rows.z_axis]);
            }
        }
    }
}
