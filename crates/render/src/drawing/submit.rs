//! Turning draw states and items into draw calls.

use std::ops::Range;
use std::rc::Rc;

use glam::{Affine3A, Mat4};

use crate::drawing::draw_list::{DrawItem, Instance};
use crate::execution::surface::Surface;
use crate::pass::{Input, Output, Slices, Viewport};
use crate::resources::uploads::GpuGeometry;
use crate::shading::bindings::{ProgramBindings, Sampled, Store, Supplied};
use crate::shading::builtins::{Builtin, Drawn, PassContext};
use crate::shading::draw_state::{DrawState, UniformSource};
use crate::shading::vertex_inputs::Feed;
use crate::{GpuScene, Renderer};
use hotset_format::image::{Filter, Sampling, Wrap};
use hotset_format::mesh::Topology;
use hotset_format::mesh::parameters::Role;
use hotset_format::model::Cull;
use hotset_gpu::{Attribute, Buffer, Format, Pipeline, Primitive, Scalar, Shape, StageInput, Texture};

const CLAMPED: Sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::TRILINEAR };
const PANORAMA: Sampling = Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], mipmap: Some(Filter::Nearest), ..CLAMPED };

/// The surfaces behind a pass's inputs and stores.
pub struct Bound<'a> {
    pub read: Vec<(&'a Input, Rc<Surface>)>,
    pub stored: Vec<(&'a Supplied, (&'a Output, Rc<Surface>))>,
}

/// Draws for one pass.
pub struct Submitter<'a> {
    renderer: &'a Renderer,
    scene: &'a GpuScene,
    pub context: PassContext<'a>,
    bound: &'a Bound<'a>,
    last: Option<&'a DrawItem>,
}

/// Where a draw's copies are.
#[derive(Clone, Copy)]
struct Copies<'a> {
    instances: &'a Buffer,
    first: usize,
    /// Instances of each.
    each: u32,
}

impl<'a> Submitter<'a> {
    pub fn new(renderer: &'a Renderer, scene: &'a GpuScene, context: PassContext<'a>, bound: &'a Bound<'a>) -> Self {
        Self { renderer, scene, context, bound, last: None }
    }

    /// Draws items of the list that batch with each other. Returns the number of calls.
    pub fn draw(&mut self, batch: Range<usize>) -> usize {
        let (gpu, list) = (&self.renderer.gpu, &self.renderer.draw_list);
        let item = &list.items[batch.start];
        let (last, bindings, geometry) = (self.last.replace(item), &item.state.bindings, &item.geometry);
        let is_fixed = |item: &DrawItem| self.scene.snapshot.layout.placements[item.placement as usize].fixed;
        let context = if is_fixed(item) { &self.context.without_translation() } else { &self.context };
        let copies = item.copies.start..list.items[batch.end - 1].copies.end;
        let drawn = Drawn { world: Affine3A::from_mat4(list.copies[copies.start].world()), joints: item.joints() };
        let same_state =
            last.is_some_and(|last| Rc::ptr_eq(&last.state, &item.state) && is_fixed(last) == is_fixed(item));
        self.apply(&item.state, context, &drawn, same_state);

        let (instances, copies) = match &item.kept {
            Some((buffer, kept)) => (&**buffer, kept.clone()),
            None => (&self.renderer.instances, copies),
        };
        let Some((primitive, indices, count)) = self.primitives(bindings, geometry) else { return 0 };
        let same_vertices =
            last.is_some_and(|last| Rc::ptr_eq(&last.state.bindings, bindings) && last.shares_vertices_with(item));
        if bindings.is_instanced || !same_vertices {
            self.set_vertices(
                bindings,
                geometry,
                item.moved(),
                item.indices().unwrap_or(indices),
                Some(Copies { instances, first: copies.start, each: item.instances }),
            );
        }
        let far_side_first = item.shows_far_side_first() && primitive == Primitive::Plain(Topology::Triangles);
        let sides = if far_side_first { &[Cull::Front, Cull::Back][..] } else { &[item.pipeline.cull] };
        let is_one_surface = (copies.len(), item.instances, primitive) == (1, 1, Primitive::Plain(Topology::Triangles));
        for &cull in sides {
            gpu.set_pipeline(Pipeline { cull, ..item.pipeline });
            match &item.stretches {
                Some(stretches) => gpu.draw_stretches(stretches),
                // A user's `gl_PrimitiveID` would start again in each portion.
                None if is_one_surface
                    && item.state.shader().is_built_in()
                    && count / 3 > gpu.triangles_a_portion() =>
                {
                    gpu.draw_stretches(std::slice::from_ref(&(0..count as u32)));
                }
                None => gpu.draw(primitive, count, copies.len() * item.instances as usize),
            }
        }
        sides.len()
    }

    /// What a program takes of a geometry, with the indices and their number. `None` if it can take nothing.
    fn primitives<'g>(
        &self,
        bindings: &ProgramBindings,
        geometry: &'g GpuGeometry,
    ) -> Option<(Primitive, &'g Buffer, usize)> {
        let topology = geometry.source.topology;
        let primitive = match bindings.program.takes {
            StageInput::Patches { are_quads: true } if topology == Topology::Triangles => {
                let (indices, count) = geometry.quads(&self.renderer.gpu);
                return Some((Primitive::Patches(4), indices, count));
            }
            StageInput::Patches { .. } => Primitive::Patches(topology.corners()),
            StageInput::Only(Some(Topology::Points)) => Primitive::Plain(Topology::Points),
            StageInput::Only(takes) if takes != Some(topology) => return None,
            _ => Primitive::Plain(topology),
        };
        Some((primitive, &geometry.indices, geometry.source.indices.len()))
    }

    fn set_vertices(
        &self,
        bindings: &ProgramBindings,
        geometry: &GpuGeometry,
        moved: Option<&Buffer>,
        indices: &Buffer,
        copies: Option<Copies>,
    ) {
        let Renderer { gpu, matrices, .. } = self.renderer;
        let instances = copies.map_or(&self.renderer.instances, |copies| copies.instances);
        let by_copy = |buffer, stride: usize, at: usize| match copies {
            Some(Copies { first, each, .. }) => {
                Attribute::Floats { buffer, offset: stride * first + 16 * at, count: 4, stride, divisor: each }
            }
            None => Attribute::Constant(Mat4::IDENTITY.col(at).into()),
        };
        let attributes = bindings.program.inputs.iter().zip(&bindings.feeds).flat_map(|(input, feed)| {
            let are_integers = matches!(input.shape, Shape::Numbers { scalar: Scalar::Int | Scalar::Unsigned, .. });
            let locations = if *feed == Feed::InstanceMatrix { 4 } else { 1 };
            let attribute = move |column: usize| match *feed {
                Feed::Mesh(data) => geometry.attribute(gpu, data, moved, are_integers),
                Feed::InstanceRow(row) => by_copy(instances, size_of::<Instance>(), row),
                Feed::InstanceMatrix => by_copy(matrices, size_of::<Mat4>(), column),
                Feed::InstancePosition => by_copy(matrices, size_of::<Mat4>(), 3),
                Feed::Nothing => Attribute::Constant([0.0, 0.0, 0.0, 1.0]),
            };
            (0..locations).map(move |column| (input.location + column as u32, attribute(column)))
        });
        gpu.set_vertices(attributes, Some(indices));
    }

    /// A user's vertex shader gets a square from -1 to 1; or on the faces of a cube, if it takes a view, the cube.
    pub fn draw_quad(&self, state: &DrawState, pipeline: Pipeline) {
        let Renderer { gpu, cache, .. } = self.renderer;
        let takes_view = state
            .reads()
            .builtins
            .iter()
            .any(|builtin| matches!(builtin, Builtin::Projection | Builtin::WorldViewProjection));
        let is_cube =
            matches!(self.context.pass.slices, Slices::Faces(_)) && takes_view && state.shader().moves_vertices();
        let (context, shape) =
            if is_cube { (self.context.without_translation(), &cache.cube) } else { (self.context, &cache.square) };
        self.apply(state, &context, &Drawn::NOWHERE, false);
        gpu.set_pipeline(pipeline);
        if !state.shader().moves_vertices() {
            gpu.draw_screen();
        } else if let Some((primitive, indices, count)) = self.primitives(&state.bindings, shape) {
            self.set_vertices(&state.bindings, shape, None, indices, None);
            gpu.draw(primitive, count, 1);
        }
    }

    pub fn dispatch(&self, state: &DrawState, groups: [u32; 3]) {
        self.apply(state, &self.context, &Drawn::NOWHERE, false);
        self.renderer.gpu.dispatch(groups);
    }

    /// If the state `is_applied` already, only what differs from draw to draw is set.
    fn apply(&self, state: &DrawState, context: &PassContext, drawn: &Drawn, is_applied: bool) {
        let (gpu, program) = (&self.renderer.gpu, &state.bindings.program);
        program.bind(gpu);
        for (index, source) in state.sources.iter().enumerate() {
            match source {
                UniformSource::Builtin(builtin) if !is_applied || builtin.differs_by_draw() => {
                    program.set(index, builtin.value(context, drawn).map(f64::from));
                }
                UniformSource::Builtin(_) => {}
                _ if is_applied => {}
                UniformSource::Initial => program.set(index, program.uniforms[index].initial.iter().copied()),
                UniformSource::Fixed(values) | UniformSource::Value(values) | UniformSource::Parameter(_, values) => {
                    program.set(index, values.iter().copied())
                }
            }
        }
        program.flush();
        if !is_applied {
            self.bind_surfaces(&state.bindings);
        }
        // Where a shader of ours has no output, a driver would write anything.
        let (pass, fragment) = (context.pass, state.shader().last());
        if pass.colours.len() > 1 && pass.viewport == Viewport::Whole && !is_applied {
            let outputs = if fragment.is_built_in() { fragment.outputs_by_location().count() } else { usize::MAX };
            gpu.write_only(outputs.min(pass.colours.len()));
        }
    }

    fn bind_surfaces(&self, bindings: &ProgramBindings) {
        let (Renderer { gpu, cache, .. }, program) = (self.renderer, &bindings.program);
        for (unit, (sampled, &index)) in bindings.sampled.iter().zip(&program.samplers).enumerate() {
            if let Shape::Sampler { kind: Some(kind), compares } = program.uniforms[index].shape {
                let fits = |(texture, _): &(&Texture, _)| {
                    texture.desc.kind == kind && (!compares || texture.desc.format == Format::Depth)
                };
                let (texture, sampling) =
                    self.texture(sampled).filter(fits).unwrap_or((cache.blank(kind, compares), CLAMPED));
                gpu.set_texture(unit, texture, sampling, compares);
            }
        }
        for (unit, image) in bindings.images.iter().enumerate() {
            let (surface, level) = self.surface(image).unzip();
            let texture = surface.and_then(Surface::texture).filter(|texture| texture.desc.format != Format::Depth);
            gpu.set_image(unit, texture, level.unwrap_or(0));
        }
        for (binding, buffer) in bindings.buffers.iter().enumerate() {
            gpu.set_storage(binding, self.surface(buffer).and_then(|(surface, _)| surface.buffer()));
        }
    }

    fn input(&self, wanted: &Supplied) -> Option<&(&Input, Rc<Surface>)> {
        self.bound.read.iter().find(|(input, _)| input.sampler == *wanted)
    }

    /// With its level.
    fn surface(&self, store: &Store) -> Option<(&Surface, usize)> {
        let wanted = store.target.as_ref()?;
        if !store.is_written {
            return Some((&self.input(wanted)?.1, 0));
        }
        self.bound
            .stored
            .iter()
            .find(|(name, _)| *name == wanted)
            .map(|(_, (output, surface))| (&**surface, output.level))
    }

    fn texture<'t>(&'t self, sampled: &'t Sampled) -> Option<(&'t Texture, Sampling)> {
        let (cache, sky) = (&self.renderer.cache, self.scene.sky.as_ref());
        let (supplied, options) = match sampled {
            Sampled::Image(image, sampling) => return Some((&image.texture, *sampling)),
            Sampled::Nothing(Some(Role::Normal | Role::ClearcoatNormal)) => {
                return Some((&cache.flat_normal.texture, CLAMPED));
            }
            Sampled::Nothing(_) => return None,
            Sampled::Supplied(supplied, options) => (supplied, options),
        };
        let (texture, sampling) = match (supplied, self.input(supplied)) {
            (_, Some((input, surface))) => (surface.texture()?, input.sampling),
            (Supplied::Diffuse, _) => (&sky?.diffuse.texture, CLAMPED),
            (Supplied::Specular, _) => (&sky?.specular.texture, CLAMPED),
            (Supplied::Sky, _) => (&sky?.image.texture, PANORAMA),
            (Supplied::Keyboard, _) => (&self.renderer.keyboard.0, CLAMPED),
            (Supplied::SceneColour | Supplied::PreviousFrame, _) => (&cache.black.texture, CLAMPED),
            (Supplied::Backdrop, _) => (&cache.clear.texture, CLAMPED),
            _ => return None,
        };
        Some((texture, options.over(sampling)))
    }
}
