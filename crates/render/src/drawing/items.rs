//! From the copies of a part that are in view to items of the draw list: how each is drawn, and where in the order.

use std::ops::Range;
use std::rc::Rc;

use glam::{Affine3A, Vec3};

use crate::drawing::culling::Walk;
use crate::drawing::draw_list::{DrawItem, DrawList, FIRST_ROUND, FLAT, Instance, LIT, STAGE, UNTESTED};
use crate::drawing::frustum::SeenBox;
use crate::gpu_scene::batches::Uniforms;
use crate::gpu_scene::model::{GpuPart, GpuPose};
use crate::pass::{PartFilter, Viewport};
use crate::resources::meshlets::{Survey, has_clusters};
use crate::resources::uploads::GpuGeometry;
use crate::shading::draw_state::DrawState;
use crate::shading::variant::{Feature, Purpose};
use hotset_format::model::{Blend, Cull, Depth};
use hotset_gpu::{Buffer, Pipeline};
use hotset_scene::layout::Placement;

/// Culling clusters costs each copy a draw of its own.
const MOST_COPIES_BY_CLUSTER: usize = 4;

/// A model or a part of it, at one placement.
pub struct Placed {
    pub index: usize,
    pub world: Affine3A,
    pub tint: Vec3,
}

/// What the copies of a part have in common within a run.
pub struct Common<'a> {
    pub model: usize,
    pub part: usize,
    pub gpu_part: &'a GpuPart,
    pub material: usize,
    pub state: Rc<DrawState>,
    /// The first of them.
    pub placement: &'a Placement,
    pub uniforms: Option<Uniforms>,
    pub pose: &'a Option<Rc<GpuPose>>,
    pub moves_vertices: bool,
    /// Its vertices are where its geometry and matrix say, and it may be culled by those.
    pub is_rigid: bool,
}

/// Copies that are one item, and that were not looked at one by one.
pub struct Crowd {
    pub first: usize,
    pub seen: SeenBox,
    /// As in `DrawItem`.
    pub copies: Range<usize>,
    pub kept: Option<(Rc<Buffer>, Range<usize>)>,
}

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

impl Walk<'_> {
    /// A part is one draw, or two: its solid places and then the rest, or its far wall and then its near one.
    fn draws(&self, state: Rc<DrawState>, placement: &Placement) -> impl Iterator<Item = (Rc<DrawState>, Cull)> {
        let (cull, is_split) = (state.pipeline.cull, !self.filter.solid && placement.depth);
        let (first, last) = match &state.solid_parts {
            Some(solid) if is_split => (Some((solid.clone(), cull)), cull),
            None if is_split
                && !self.filter.casters
                && cull == Cull::Off
                && state.is_thin_glass()
                && !state.draws_back_faces_first =>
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

    fn pipeline(common: &Common, state: &DrawState, cull: Cull, mirrored: bool) -> Pipeline {
        let depth = if common.placement.depth { state.pipeline.depth } else { Depth::Off };
        Pipeline { cull, mirrored, unclipped: common.placement.fixed, depth, ..state.pipeline }
    }

    fn is_in_file_order(&self, placement: &Placement) -> bool {
        self.scene.snapshot.scene().ordered || placement.fixed
    }

    fn casts_no_shadow(&self, state: &DrawState, pipeline: Pipeline) -> bool {
        let lets_light_through = self.filter.purpose == Purpose::Depth && state.transmission >= 0.5;
        self.filter.casters && (pipeline.depth != Depth::On || lets_light_through)
    }

    /// Whether copies may be one item. A reading must know the placement, and a user's `gl_InstanceID` follows the
    /// order of the file.
    fn goes_together(&self, common: &Common, state: &DrawState, pipeline: Pipeline) -> bool {
        let is_opaque = (pipeline.blend, pipeline.depth) == (Blend::Off, Depth::On) && !state.is_glass();
        is_opaque
            && self.context.frame.batched
            && !self.is_in_file_order(common.placement)
            && !common.moves_vertices
            && (state.can_batch && common.placement.spec.instances == 1)
            && !matches!(self.context.pass.viewport, Viewport::Pixel(_))
    }

    /// Whether `add_crowd` may be used.
    pub(crate) fn takes_crowd(&self, common: &Common) -> bool {
        let pipeline = Self::pipeline(common, &common.state, Cull::Off, false);
        common.is_rigid
            && common.state.solid_parts.is_none()
            && self.goes_together(common, &common.state, pipeline)
            && !self.casts_no_shadow(&common.state, pipeline)
    }

    /// Also culls the back faces where the survey shows that they are hidden. `is_ahead` is true of all the copies.
    fn surveyed<'g>(
        &self,
        common: &Common<'g>,
        state: &DrawState,
        pipeline: &mut Pipeline,
        is_ahead: impl FnOnce() -> bool,
    ) -> Option<&'g Survey> {
        let geometry = &common.gpu_part.geometry;
        let gains = common.is_rigid && (pipeline.cull == Cull::Off || has_clusters(&geometry.source));
        let survey = gains.then(|| self.survey(state, geometry))??;
        let has_holes =
            [Feature::Mask, Feature::SolidParts].iter().any(|cut| state.bindings.variant.features.contains(cut));
        if pipeline.cull == Cull::Off && survey.is_solid && !has_holes && is_ahead() {
            pipeline.cull = Cull::Back;
        }
        Some(survey)
    }

    /// `draw` is its number among the part's draws.
    fn item(
        &self,
        common: &Common,
        state: &Rc<DrawState>,
        pipeline: Pipeline,
        draw: usize,
        copy: (usize, &SeenBox),
    ) -> DrawItem {
        let (placement, seen) = copy;
        let order = if self.is_in_file_order(common.placement) { 0 } else { order_of(common, state, pipeline, seen) };
        DrawItem {
            state: state.clone(),
            geometry: common.gpu_part.geometry.clone(),
            pose: common.pose.clone(),
            sorted: None,
            stretches: None,
            instances: common.placement.spec.instances,
            pipeline: filtered(pipeline, self.filter),
            placement: placement as u32,
            part: common.part as u32,
            copies: 0..0,
            kept: None,
            starts_batch: false,
            order: (order, (placement as u64) << 32 | (common.part as u64) << 1 | draw as u64),
        }
    }

    pub(crate) fn add_crowd(&self, common: &Common, Crowd { first, seen, copies, kept }: Crowd, list: &mut DrawList) {
        let (state, is_mirrored) = (&common.state, list.unsorted[copies.start].world().determinant() < 0.0);
        let mut pipeline = Self::pipeline(common, state, state.pipeline.cull, is_mirrored);
        self.surveyed(common, state, &mut pipeline, || self.frustum.is_ahead(&seen));
        list.items.push(DrawItem { copies, kept, ..self.item(common, state, pipeline, 0, (first, &seen)) });
    }

    pub(crate) fn add_copies(&self, common: &Common, copies: &[(Placed, SeenBox)], list: &mut DrawList) {
        let (geometry, start) = (&common.gpu_part.geometry, list.unsorted.len());
        list.unsorted.extend(copies.iter().map(|(copy, _)| Instance::new(&copy.world, copy.tint)));
        for (draw, (state, cull)) in self.draws(common.state.clone(), common.placement).enumerate() {
            let mut pipeline = Self::pipeline(common, &state, cull, copies[0].0.world.matrix3.determinant() < 0.0);
            if self.casts_no_shadow(&state, pipeline) {
                continue;
            }
            let goes_together = self.goes_together(common, &state, pipeline);
            let is_ahead = || copies.iter().all(|(_, seen)| self.frustum.is_ahead(seen));
            let survey = goes_together.then(|| self.surveyed(common, &state, &mut pipeline, is_ahead)).flatten();
            let survey = survey.filter(|survey| survey.indices.is_some() && copies.len() <= MOST_COPIES_BY_CLUSTER);
            let together = if goes_together && survey.is_none() { copies.len() } else { 1 };
            for (first, (copy, seen)) in copies.iter().enumerate().step_by(together) {
                let mut item = self.item(common, &state, pipeline, draw, (copy.index, seen));
                let culls_backs = item.pipeline.cull == Cull::Back;
                item.copies = start + first..start + first + together;
                item.sorted = self.sorted(geometry, &copy.world, item.pipeline);
                item.stretches = survey.and_then(|survey| survey.in_view(&self.frustum, &copy.world, culls_backs));
                list.items.push(item);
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
