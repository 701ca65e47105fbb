//! Render state and draw calls. What is already set is not set again.

use gl::types::{GLenum, GLint};

use super::{Buffer, Gpu, Texture};
use crate::format::image::Sampling;
use crate::format::mesh::Topology;
use crate::format::model::{Blend, Cull, Depth};

/// Texture units for programs. OpenGL 3.3 has at least 48 in all.
pub(super) const UNITS: usize = 32;
const POINT_PIXELS: f32 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub blend: Blend,
    pub cull: Cull,
    pub depth: Depth,
    /// Front faces are clockwise, as they are under a negative scale.
    pub mirrored: bool,
    /// Nothing is cut off by the near and far planes.
    pub unclipped: bool,
    /// Edges only, pulled a little towards the eye.
    pub wireframe: bool,
    /// The shader writes `gl_PointSize`.
    pub sizes_points: bool,
}

impl Pipeline {
    pub const SCREEN: Self = Self {
        blend: Blend::Off,
        cull: Cull::Off,
        depth: Depth::Off,
        mirrored: false,
        unclipped: false,
        wireframe: false,
        sizes_points: false,
    };
}

/// Where a vertex input comes from.
pub enum Attribute<'a> {
    Vertices {
        buffer: &'a Buffer,
        offset: usize,
        floats: usize,
    },
    /// Four floats from each `stride` bytes.
    Instances {
        buffer: &'a Buffer,
        offset: usize,
        stride: usize,
    },
    Constant([f32; 4]),
}

#[derive(Default)]
pub(super) struct State {
    pipeline: Option<Pipeline>,
    pub program: u32,
    /// The texture and sampler on each.
    pub units: [(u32, u32); UNITS],
    /// A bit for each location that reads an array, and for each that reads one by instance.
    arrays: u32,
    instanced: u32,
}

pub(super) fn switch(capability: GLenum, on: bool) {
    // SAFETY: no pointers.
    unsafe { if on { gl::Enable(capability) } else { gl::Disable(capability) } }
}

impl Gpu {
    /// Puts the state right after other code has drawn.
    pub fn reset(&self) {
        let mut state = self.state.borrow_mut();
        *state = State { arrays: state.arrays, instanced: state.instanced, ..State::default() };
        // SAFETY: no pointers.
        unsafe {
            gl::BindVertexArray(self.vertex_array.id);
            gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
            gl::Disable(gl::DITHER);
            gl::DepthFunc(gl::LEQUAL);
            gl::BlendEquation(gl::FUNC_ADD);
            gl::PointSize(POINT_PIXELS);
            gl::PolygonOffset(-1.0, -2.0);
        }
    }

    /// Undoes what other code that draws would not set for itself.
    pub fn restore_defaults(&self) {
        self.set_pipeline(Pipeline::SCREEN);
        // SAFETY: no pointers.
        unsafe { gl::BindSampler(0, 0) };
    }

    pub fn set_pipeline(&self, new: Pipeline) {
        if self.state.borrow_mut().pipeline.replace(new) == Some(new) {
            return;
        }
        switch(gl::BLEND, new.blend != Blend::Off);
        switch(gl::CULL_FACE, new.cull != Cull::Off);
        switch(gl::DEPTH_TEST, new.depth != Depth::Off);
        switch(gl::DEPTH_CLAMP, new.unclipped);
        switch(gl::POLYGON_OFFSET_LINE, new.wireframe);
        switch(gl::PROGRAM_POINT_SIZE, new.sizes_points);
        let behind = if new.blend == Blend::Add { gl::ONE } else { gl::ONE_MINUS_SRC_ALPHA };
        // SAFETY: no pointers.
        unsafe {
            // Alpha adds up as coverage, which leaves a transparent picture premultiplied.
            gl::BlendFuncSeparate(gl::SRC_ALPHA, behind, gl::ONE, gl::ONE_MINUS_SRC_ALPHA);
            gl::CullFace(if new.cull == Cull::Front { gl::FRONT } else { gl::BACK });
            gl::FrontFace(if new.mirrored { gl::CW } else { gl::CCW });
            gl::DepthMask((new.depth == Depth::On).into());
            gl::PolygonMode(gl::FRONT_AND_BACK, if new.wireframe { gl::LINE } else { gl::FILL });
        }
    }

    pub fn set_texture(&self, unit: usize, texture: &Texture, sampling: Sampling) {
        let new = (texture.name.id, self.samplers.borrow_mut().get(sampling, texture, self.anisotropy()));
        if self.state.borrow_mut().units.get_mut(unit).is_some_and(|bound| std::mem::replace(bound, new) != new) {
            // SAFETY: no pointers.
            unsafe {
                gl::ActiveTexture(gl::TEXTURE0 + unit as GLenum);
                gl::BindTexture(texture.kind.target(), new.0);
                gl::BindSampler(unit as u32, new.1);
            }
        }
    }

    /// Locations that are not given read no array.
    pub fn set_vertices<'a>(&self, attributes: impl Iterator<Item = (u32, Attribute<'a>)>, indices: Option<&Buffer>) {
        let mut state = self.state.borrow_mut();
        let (mut arrays, mut instanced) = (0, state.instanced);
        for (location, attribute) in attributes.filter(|(location, _)| *location < u32::BITS) {
            let (buffer, offset, floats, stride) = match attribute {
                Attribute::Vertices { buffer, offset, floats } => (buffer, offset, floats, 0),
                Attribute::Instances { buffer, offset, stride } => (buffer, offset, 4, stride),
                Attribute::Constant([x, y, z, w]) => {
                    // SAFETY: no pointers.
                    unsafe { gl::VertexAttrib4f(location, x, y, z, w) };
                    continue;
                }
            };
            arrays |= 1 << location;
            // SAFETY: with a buffer bound, the pointer is an offset into it, not an address.
            unsafe {
                gl::BindBuffer(gl::ARRAY_BUFFER, buffer.0.id);
                gl::VertexAttribPointer(
                    location,
                    floats as GLint,
                    gl::FLOAT,
                    gl::FALSE,
                    stride as GLint,
                    offset as *const _,
                );
                if (instanced >> location & 1 == 1) != (stride > 0) {
                    instanced ^= 1 << location;
                    gl::VertexAttribDivisor(location, (stride > 0).into());
                }
            }
        }
        // SAFETY: no pointers.
        unsafe {
            for location in (0..u32::BITS).filter(|location| (arrays ^ state.arrays) >> location & 1 == 1) {
                if arrays >> location & 1 == 1 {
                    gl::EnableVertexAttribArray(location)
                } else {
                    gl::DisableVertexAttribArray(location)
                }
            }
            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, indices.map_or(0, |buffer| buffer.0.id));
        }
        (state.arrays, state.instanced) = (arrays, instanced);
    }

    pub fn draw(&self, topology: Topology, indices: usize, instances: usize) {
        let mode = match topology {
            Topology::Triangles => gl::TRIANGLES,
            Topology::Lines => gl::LINES,
            Topology::Points => gl::POINTS,
        };
        // SAFETY: a core context takes the pointer only as an offset into the index buffer, and
        // `Geometry::checked` has kept every index within the vertices.
        unsafe {
            gl::DrawElementsInstanced(mode, indices as GLint, gl::UNSIGNED_INT, std::ptr::null(), instances as GLint)
        };
    }

    /// One triangle with no inputs, for a vertex shader that covers the picture.
    pub fn draw_screen(&self) {
        self.set_vertices(std::iter::empty(), None);
        // SAFETY: no arrays are enabled.
        unsafe { gl::DrawArrays(gl::TRIANGLES, 0, 3) };
    }
}
