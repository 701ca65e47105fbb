//! What one pass draws, culled and in order. Its vectors are kept from frame to frame.

use std::ops::Range;
use std::rc::Rc;

use glam::{Affine3A, Mat4, Vec2, Vec3A, Vec4};

use super::cache::Cache;
use super::frame::{Frame, View};
use super::plan::Plan;
use super::stage::Stage;
use super::uploads::GpuGeometry;
use super::variants::Purpose;
use crate::format::mesh::Bounds;
use crate::format::model::{Blend, Cull, Depth};
use crate::gpu::{Buffer, Gpu, Pipeline};

/// Which parts a pass takes, and how.
pub struct Selection {
    pub purpose: Purpose,
    /// Of the placements.
    pub only: Option<Range<usize>>,
    /// Of the mesh, with those below it.
    pub node: Option<usize>,
    /// The corners, from -1 to 1, of the part of the picture that matters.
    pub window: [Vec2; 2],
    /// Everything that is depth tested is drawn opaque.
    pub solid: bool,
    /// Only what casts a shadow, from both sides.
    pub casters: bool,
}

impl Selection {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, only: None, node: None, window: [Vec2::NEG_ONE, Vec2::ONE], solid: false, casters: false }
    }
}

pub struct Item {
    pub plan: Rc<Plan>,
    pub geometry: Rc<GpuGeometry>,
    pub moved: Option<Rc<Buffer>>,
    pub pipeline: Pipeline,
    pub placement: u32,
    pub part: u32,
    /// Into `unsorted`.
    matrix: u32,
    order: (u128, u64),
}

impl Item {
    pub fn batches_with(&self, other: &Self) -> bool {
        self.plan.look.is_instanced
            && Rc::ptr_eq(&self.plan, &other.plan)
            && self.pipeline == other.pipeline
            && self.shares_vertices_with(other)
    }

    pub fn shares_vertices_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.geometry, &other.geometry)
            && self.moved.as_ref().map(Rc::as_ptr) == other.moved.as_ref().map(Rc::as_ptr)
    }
}

/// The top three rows of a world matrix.
pub type Rows = [Vec4; 3];

#[derive(Default)]
pub struct List {
    pub items: Vec<Item>,
    /// By item.
    pub rows: Vec<Rows>,
    unsorted: Vec<Rows>,
}

/// The four sides of a view, as planes through points relative to the eye.
struct Sides([Vec4; 4]);

impl Sides {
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

impl List {
    pub fn fill(&mut self, gpu: &Gpu, cache: &Cache, stage: &Stage, frame: &Frame, view: &View, selection: &Selection) {
        let (layout, ordered, time) = (&stage.snapshot.layout, stage.snapshot.scene().ordered, frame.moment.time);
        // Points and lines are some pixels wide.
        let margin = 4.0 / Vec2::new(frame.size[0] as f32, frame.size[1] as f32);
        let sides = Sides::new(view.turn_and_project, [selection.window[0] - margin, selection.window[1] + margin]);
        let eye = Vec3A::from(view.lens.position);
        self.items.clear();
        self.unsorted.clear();
        for (number, staged) in
            stage.models.iter().enumerate().filter_map(|(number, staged)| Some((number, staged.as_ref()?)))
        {
            let (model, plans) =
                (&staged.model, std::cell::LazyCell::new(|| staged.plans(gpu, cache, selection.purpose)));
            let (stays_in_bounds, deforms) =
                (frame.batched && !staged.moves_vertices(), model.parts.iter().any(|part| part.deforms));
            for &index in &layout.users[number] {
                let placement = &layout.placements[index as usize];
                let is_left_out = frame.hidden.has(index as usize, None)
                    || selection.only.as_ref().is_some_and(|only| !only.contains(&(index as usize)))
                    || (placement.fixed && !matches!(selection.purpose, Purpose::Picture | Purpose::Probing));
                if is_left_out {
                    continue;
                }
                let world = layout.world_at(index as usize, time);
                let clip = stage.snapshot.clip_of(index as usize, frame.clip.as_deref());
                let culls = stays_in_bounds && !placement.fixed;
                if sides.admit(&model.bounds, &world, eye, culls && clip.is_none()).is_none() {
                    continue;
                }
                let played = (clip.is_some() || deforms).then(|| staged.play(gpu, clip, time));
                let posed = played.as_ref().map_or(&model.rest, |played| &played.posed);
                for (at, (part, on_gpu)) in model.parts.iter().zip(&staged.parts).enumerate() {
                    if selection.node.is_some_and(|node| !model.mesh.is_below(part.node, node))
                        || frame.hidden.has(index as usize, Some(part.node))
                    {
                        continue;
                    }
                    let matrix = world * posed.matrix(part);
                    let Some(centre) = sides.admit(&part.geometry.bounds, &matrix, eye, culls && !part.deforms) else {
                        continue;
                    };
                    let Some(base) = &plans[on_gpu.look] else { continue };
                    let plan = stage.plan_for(staged, on_gpu.look, base, placement.uniforms);
                    let mut pipeline = Pipeline {
                        mirrored: matrix.matrix3.determinant() < 0.0,
                        unclipped: placement.fixed,
                        ..plan.pipeline
                    };
                    pipeline.depth = if placement.depth { pipeline.depth } else { Depth::Off };
                    if selection.casters && pipeline.depth != Depth::On {
                        continue;
                    }
                    let in_file_order = u64::from(index) << 32 | at as u64;
                    let distance = u128::from(centre.length_squared().to_bits());
                    let order = match (pipeline.blend, pipeline.depth) {
                        _ if ordered || placement.fixed => (0, in_file_order),
                        (Blend::Off, Depth::On) => {
                            // Opaque parts go by program, look and geometry, then from front to back.
                            let program = plan.look.compiled.hash >> 48;
                            let uniforms = placement.uniforms.map_or(0, |set| set + 1);
                            let fields = [
                                (program, 16),
                                (number as u64, 20),
                                (on_gpu.look as u64, 14),
                                (on_gpu.twin.into(), 20),
                                (uniforms.into(), 21),
                                (pipeline.mirrored.into(), 1),
                            ];
                            let state = fields.into_iter().fold(1, |state: u128, (value, bits)| {
                                state << bits | u128::from(value) & ((1 << bits) - 1)
                            });
                            (state << 32 | distance, in_file_order)
                        }
                        (_, Depth::On | Depth::Read) => (2 << 124 | (u128::from(u32::MAX) - distance), in_file_order),
                        (_, Depth::Off) => (3 << 124, in_file_order),
                    };
                    if selection.casters {
                        (pipeline.cull, pipeline.unclipped) = (Cull::Off, true);
                    }
                    if selection.solid {
                        let writes_depth = pipeline.depth != Depth::Off || selection.purpose == Purpose::Depth;
                        (pipeline.blend, pipeline.depth) =
                            (Blend::Off, if writes_depth { Depth::On } else { Depth::Off });
                    }
                    let moved = played.as_ref().and_then(|played| played.buffers[at].clone());
                    let (geometry, matrix_number) = (on_gpu.geometry.clone(), self.unsorted.len() as u32);
                    self.items.push(Item {
                        plan,
                        geometry,
                        moved,
                        pipeline,
                        placement: index,
                        part: at as u32,
                        matrix: matrix_number,
                        order,
                    });
                    let rows = Mat4::from(matrix).transpose();
                    self.unsorted.push([rows.x_axis, rows.y_axis, rows.z_axis]);
                }
            }
        }
        self.items.sort_unstable_by_key(|item| item.order);
        self.rows.clear();
        self.rows.extend(self.items.iter().map(|item| self.unsorted[item.matrix as usize]));
    }
}
