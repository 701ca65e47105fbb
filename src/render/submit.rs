//! Turning draw states and items into draw calls.

use std::ops::Range;
use std::rc::Rc;

use glam::{Affine3A, DVec3, Mat4, Vec4};

use super::bindings::{Feed, Sampled, Supplied};
use super::builtins::PassContext;
use super::cache::Cache;
use super::draw_list::{DrawItem, DrawList, Rows};
use super::draw_state::{DrawState, UniformSource};
use super::{GpuScene, Renderer};
use crate::format::image::{Filter, Sampling, Wrap, srgb_to_linear};
use crate::format::mesh::Topology;
use crate::format::mesh::parameters::Role;
use crate::format::model::Cull;
use crate::gpu::{Attribute, Buffer, Gpu, Pipeline, Shape, Texture, TextureKind};

const CLAMPED: Sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::TRILINEAR };
const PANORAMA: Sampling = Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], mipmap: Some(Filter::Nearest), ..CLAMPED };

/// Draws for one pass.
pub struct Submitter<'a> {
    gpu: &'a Gpu,
    cache: &'a Cache,
    list: &'a DrawList,
    instances: &'a Buffer,
    scene: &'a GpuScene,
    context: PassContext<'a>,
    /// Of the targets that the pass reads.
    textures: &'a [(Supplied, &'a Texture)],
    last: Option<&'a DrawItem>,
}

impl<'a> Submitter<'a> {
    pub fn new(
        renderer: &'a Renderer,
        scene: &'a GpuScene,
        context: PassContext<'a>,
        textures: &'a [(Supplied, &'a Texture)],
    ) -> Self {
        let Renderer { gpu, cache, draw_list: list, instances, .. } = renderer;
        Self { gpu, cache, list, instances, scene, context, textures, last: None }
    }

    /// Draws items of the list that batch with each other. Returns the number of calls.
    pub fn draw(&mut self, batch: Range<usize>) -> usize {
        let item = &self.list.items[batch.start];
        let (last, bindings, geometry) = (self.last.replace(item), &item.state.bindings, &item.geometry);
        let is_fixed = |item: &DrawItem| self.scene.snapshot.layout.placements[item.placement as usize].fixed;
        let context = if is_fixed(item) { &self.context.without_translation() } else { &self.context };
        let [x, y, z] = self.list.rows[batch.start];
        let world = Affine3A::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose());
        let same_state =
            last.is_some_and(|last| Rc::ptr_eq(&last.state, &item.state) && is_fixed(last) == is_fixed(item));
        self.apply(&item.state, context, &world, same_state);

        let same_vertices =
            last.is_some_and(|last| Rc::ptr_eq(&last.state.bindings, bindings) && last.shares_vertices_with(item));
        if bindings.is_instanced || !same_vertices {
            let attribute = |feed: &Feed| match *feed {
                Feed::Mesh(input) => geometry.attribute(self.gpu, input, item.moved.as_deref()),
                Feed::Row(row) => Attribute::Instances {
                    buffer: self.instances,
                    offset: size_of::<Rows>() * batch.start + 16 * row,
                    stride: size_of::<Rows>(),
                },
                Feed::Nothing => Attribute::Constant([0.0, 0.0, 0.0, 1.0]),
            };
            let locations = bindings.program.inputs.iter().map(|input| input.location);
            self.gpu.set_vertices(locations.zip(bindings.feeds.iter().map(attribute)), Some(&geometry.indices));
        }
        let topology = match bindings.program.geometry_input {
            Some(Some(Topology::Points)) => Topology::Points,
            Some(takes) if takes != Some(geometry.source.topology) => return 0,
            _ => geometry.source.topology,
        };
        let far_side_first = item.state.is_see_through
            && item.pipeline.blend == item.state.pipeline.blend
            && topology == Topology::Triangles;
        let sides = if far_side_first { &[Cull::Front, Cull::Back][..] } else { &[item.pipeline.cull] };
        for &cull in sides {
            self.gpu.set_pipeline(Pipeline { cull, ..item.pipeline });
            self.gpu.draw(topology, geometry.source.indices.len(), batch.len());
        }
        sides.len()
    }

    pub fn draw_screen(&self, state: &DrawState, pipeline: Pipeline) {
        self.apply(state, &self.context, &Affine3A::IDENTITY, false);
        self.gpu.set_pipeline(pipeline);
        self.gpu.draw_screen();
    }

    /// If the state `is_applied` already, only what differs from draw to draw is set.
    fn apply(&self, state: &DrawState, context: &PassContext, world: &Affine3A, is_applied: bool) {
        let program = &state.bindings.program;
        program.bind(self.gpu);
        for (index, source) in state.sources.iter().enumerate() {
            match source {
                UniformSource::Builtin(builtin) if !is_applied || builtin.differs_by_draw() => {
                    program.set(index, builtin.value(context, world).map(f64::from));
                }
                UniformSource::Builtin(_) => {}
                _ if is_applied => {}
                UniformSource::Initial => program.set(index, program.uniforms[index].initial.iter().copied()),
                UniformSource::Fixed(values) | UniformSource::Value(values) => {
                    program.set(index, values.iter().copied())
                }
                UniformSource::Colour(values) => {
                    let linear = srgb_to_linear(DVec3::from_slice(values).as_vec3()).as_dvec3();
                    program.set(index, linear.to_array().into_iter().chain(values.get(3).copied()));
                }
            }
        }
        program.flush();
        if is_applied {
            return;
        }
        for (unit, (sampled, &index)) in state.bindings.sampled.iter().zip(&program.samplers).enumerate() {
            if let Shape::Sampler(Some(kind)) = program.uniforms[index].shape {
                let fitting = self.texture(sampled).filter(|(texture, _)| texture.kind == kind);
                let (texture, sampling) = fitting.unwrap_or((self.blank(kind), CLAMPED));
                self.gpu.set_texture(unit, texture, sampling);
            }
        }
    }

    fn texture<'t>(&'t self, sampled: &'t Sampled) -> Option<(&'t Texture, Sampling)> {
        let supplied = match sampled {
            Sampled::Image(image, sampling) => return Some((&image.texture, *sampling)),
            Sampled::Nothing(Some(Role::Normal)) => return Some((&self.cache.flat_normal.texture, CLAMPED)),
            Sampled::Nothing(_) => return None,
            Sampled::Supplied(supplied) => *supplied,
        };
        let sky = self.scene.sky.as_ref();
        let of_target = self.textures.iter().find(|(sampler, _)| *sampler == supplied).map(|(_, texture)| *texture);
        Some(match supplied {
            Supplied::SceneColour | Supplied::PreviousFrame => {
                (of_target.unwrap_or(&self.cache.black.texture), CLAMPED)
            }
            Supplied::SceneDepth => (of_target?, Sampling { wrap: CLAMPED.wrap, ..Sampling::NEAREST }),
            Supplied::ShadowMap | Supplied::Image => (of_target?, CLAMPED),
            Supplied::Diffuse => (&sky?.diffuse.texture, CLAMPED),
            Supplied::Specular => (&sky?.specular.texture, CLAMPED),
            Supplied::Sky => (&sky?.image.texture, PANORAMA),
        })
    }

    fn blank(&self, kind: TextureKind) -> &Texture {
        match kind {
            TextureKind::Flat => &self.cache.white.texture,
            TextureKind::Cube => &self.cache.white_cube.texture,
            TextureKind::Shadow => self.cache.no_shadows.depth.as_ref().expect("it was made with depth"),
        }
    }
}
