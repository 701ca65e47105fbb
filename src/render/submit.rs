//! Turning plans and items into draw calls.

use std::rc::Rc;

use glam::{Affine3A, DVec3, Mat4, Vec4};

use super::cache::Cache;
use super::frame::{Frame, View};
use super::list::{Item, Rows};
use super::look::{Feed, Sampled, Supplied};
use super::plan::{Plan, Source};
use super::stage::Stage;
use crate::format::image::{Filter, Sampling, Wrap, srgb_to_linear};
use crate::format::mesh::Topology;
use crate::format::mesh::material::Role;
use crate::format::model::Cull;
use crate::gpu::{Attribute, Buffer, Gpu, Kind, Pipeline, Shape, Texture};

const CLAMPED: Sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::TRILINEAR };

/// The renderer's own images that a pass can read.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    pub shadow_map: Option<&'a Texture>,
    /// The picture so far, or whatever one of our own full-screen shaders works on.
    pub colour: Option<&'a Texture>,
    pub depth: Option<&'a Texture>,
    pub previous: Option<&'a Texture>,
}

pub struct Submitter<'a> {
    gpu: &'a Gpu,
    cache: &'a Cache,
    stage: &'a Stage,
    frame: &'a Frame,
    view: &'a View,
    sources: &'a Sources<'a>,
    last: Option<&'a Item>,
}

impl<'a> Submitter<'a> {
    pub fn new(
        gpu: &'a Gpu,
        cache: &'a Cache,
        stage: &'a Stage,
        frame: &'a Frame,
        view: &'a View,
        sources: &'a Sources<'a>,
    ) -> Self {
        Self { gpu, cache, stage, frame, view, sources, last: None }
    }

    /// Draws items that batch with each other, the first of which is number `first`. Returns the number of calls.
    pub fn draw(&mut self, batch: &'a [Item], rows: &[Rows], first: usize, instances: &Buffer) -> usize {
        let (item, last) = (&batch[0], self.last.replace(&batch[0]));
        let (look, geometry) = (&item.plan.look, &item.geometry);
        let is_fixed = |item: &Item| self.stage.snapshot.layout.placements[item.placement as usize].fixed;
        let view = if is_fixed(item) { &self.view.without_translation() } else { self.view };
        let world =
            Affine3A::from_mat4(Mat4::from_cols(rows[first][0], rows[first][1], rows[first][2], Vec4::W).transpose());
        let same_plan = last.is_some_and(|last| Rc::ptr_eq(&last.plan, &item.plan) && is_fixed(last) == is_fixed(item));
        self.apply(&item.plan, view, &world, same_plan);

        if look.is_instanced
            || !last.is_some_and(|last| Rc::ptr_eq(&last.plan.look, look) && last.shares_vertices_with(item))
        {
            let attribute = |feed: &Feed| match *feed {
                Feed::Mesh(input) => geometry.attribute(self.gpu, input, item.moved.as_deref()),
                Feed::Row(row) => Attribute::Instances {
                    buffer: instances,
                    offset: size_of::<Rows>() * first + 16 * row,
                    stride: size_of::<Rows>(),
                },
                Feed::Nothing => Attribute::Constant([0.0, 0.0, 0.0, 1.0]),
            };
            let locations = look.program.inputs.iter().map(|input| input.location);
            self.gpu.set_vertices(locations.zip(look.feeds.iter().map(attribute)), Some(&geometry.indices));
        }
        let topology = match look.program.geometry_input {
            Some(Some(Topology::Points)) => Topology::Points,
            Some(takes) if takes != Some(geometry.source.topology) => return 0,
            _ => geometry.source.topology,
        };
        let far_side_first = item.plan.is_see_through
            && item.pipeline.blend == item.plan.pipeline.blend
            && topology == Topology::Triangles;
        let sides = if far_side_first { &[Cull::Front, Cull::Back][..] } else { &[item.pipeline.cull] };
        for &cull in sides {
            self.gpu.set_pipeline(Pipeline { cull, ..item.pipeline });
            self.gpu.draw(topology, geometry.source.indices.len(), batch.len());
        }
        sides.len()
    }

    pub fn draw_screen(&self, plan: &Plan, pipeline: Pipeline) {
        self.apply(plan, self.view, &Affine3A::IDENTITY, false);
        self.gpu.set_pipeline(pipeline);
        self.gpu.draw_screen();
    }

    /// If the plan `is_applied` already, only what differs from draw to draw is set.
    fn apply(&self, plan: &Plan, view: &View, world: &Affine3A, is_applied: bool) {
        let program = &plan.look.program;
        program.bind(self.gpu);
        for (index, source) in plan.sources.iter().enumerate() {
            match source {
                Source::Builtin(builtin) if !is_applied || builtin.differs_by_draw() => {
                    program.set(index, builtin.value(&self.stage.snapshot, self.frame, view, world).map(f64::from));
                }
                Source::Fixed(values) | Source::Value(values) if !is_applied => {
                    program.set(index, values.iter().copied())
                }
                Source::Colour(values) if !is_applied => {
                    let linear = srgb_to_linear(DVec3::from_slice(values).as_vec3()).as_dvec3();
                    program.set(index, linear.to_array().into_iter().chain(values.get(3).copied()));
                }
                _ => {}
            }
        }
        program.flush();
        for (unit, (sampled, &index)) in
            plan.look.sampled.iter().zip(&program.samplers).enumerate().filter(|_| !is_applied)
        {
            if let Shape::Sampler(Some(kind)) = program.uniforms[index].shape {
                let (texture, sampling) = self
                    .texture(sampled)
                    .filter(|(texture, _)| texture.kind == kind)
                    .unwrap_or((self.blank(kind), CLAMPED));
                self.gpu.set_texture(unit, texture, sampling);
            }
        }
    }

    fn texture<'t>(&'t self, sampled: &'t Sampled) -> Option<(&'t Texture, Sampling)> {
        let sky = self.stage.sky.as_ref();
        Some(match sampled {
            Sampled::Image(image, sampling) => (&image.texture, *sampling),
            Sampled::Nothing(Some(Role::Normal)) => (&self.cache.flat_normal.texture, CLAMPED),
            Sampled::Nothing(_) => return None,
            Sampled::Supplied(Supplied::SceneColour) => {
                (self.sources.colour.unwrap_or(&self.cache.black.texture), CLAMPED)
            }
            Sampled::Supplied(Supplied::PreviousFrame) => {
                (self.sources.previous.unwrap_or(&self.cache.black.texture), CLAMPED)
            }
            Sampled::Supplied(Supplied::SceneDepth) => {
                (self.sources.depth?, Sampling { wrap: CLAMPED.wrap, ..Sampling::NEAREST })
            }
            Sampled::Supplied(Supplied::ShadowMap) => (self.sources.shadow_map?, CLAMPED),
            Sampled::Supplied(Supplied::Diffuse) => (&sky?.diffuse.texture, CLAMPED),
            Sampled::Supplied(Supplied::Specular) => (&sky?.specular.texture, CLAMPED),
            Sampled::Supplied(Supplied::Image) => (
                self.sources.colour?,
                Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], mipmap: Some(Filter::Nearest), ..CLAMPED },
            ),
        })
    }

    fn blank(&self, kind: Kind) -> &Texture {
        match kind {
            Kind::Flat => &self.cache.white.texture,
            Kind::Cube => &self.cache.white_cube.texture,
            Kind::Shadow => self.cache.no_shadows.depth.as_ref().expect("it was made with depth"),
        }
    }
}
