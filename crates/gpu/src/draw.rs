//! What draws read, and the draw calls.

use std::ops::Range;

use gl::types::{GLenum, GLint};

use super::query::Fence;
use super::warm_up::{Layout, Recording, StandIn, put};
use super::{Buffer, Gpu, Texture};
use hotset_format::image::Sampling;
use hotset_format::mesh::Topology;

/// Enough to keep llvmpipe's threads busy.
const PORTIONS_AHEAD: usize = 4;

/// Where a vertex input comes from.
pub enum Attribute<'a> {
    Floats {
        buffer: &'a Buffer,
        offset: usize,
        count: usize,
        /// In bytes; 0 if they are packed.
        stride: usize,
        /// How many instances share each; 0 if they go by vertex.
        divisor: u32,
    },
    /// Four of 16 bits for each vertex.
    Shorts {
        buffer: &'a Buffer,
        are_integers: bool,
    },
    /// Four whole numbers of 32 bits for each vertex.
    Words {
        buffer: &'a Buffer,
        offset: usize,
        stride: usize,
    },
    Constant([f32; 4]),
}

impl<'a> Attribute<'a> {
    pub fn by_vertex(buffer: &'a Buffer, offset: usize, count: usize) -> Self {
        Self::Floats { buffer, offset, count, stride: 0, divisor: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Plain(Topology),
    /// Of so many corners, for tessellation.
    Patches(usize),
}

impl Gpu {
    /// `compares` if it is read as a shadow map.
    pub fn set_texture(&self, unit: usize, texture: &Texture, sampling: Sampling, compares: bool) {
        let read = || Some((StandIn::of(texture), sampling, compares));
        if self.records(|recording| put(&mut recording.bound.textures, unit, read())) {
            return;
        }
        let new = (texture.name.id, self.samplers.borrow_mut().get(sampling, compares, texture, self.anisotropy()));
        if self.state.borrow_mut().units.get_mut(unit).is_some_and(|bound| std::mem::replace(bound, new) != new) {
            // SAFETY: no pointers.
            unsafe {
                gl::ActiveTexture(gl::TEXTURE0 + unit as GLenum);
                gl::BindTexture(texture.desc.target(), new.0);
                gl::BindSampler(unit as u32, new.1);
            }
        }
    }

    /// Only for a program that has images, which shows that the driver has them.
    pub fn set_image(&self, unit: usize, texture: Option<&Texture>, level: usize) {
        if self.records(|recording| put(&mut recording.bound.images, unit, texture.map(StandIn::of))) {
            return;
        }
        let (id, format) = texture.map_or((0, gl::RGBA8), |texture| (texture.name.id, texture.desc.format.enums()[0]));
        // SAFETY: no pointers.
        unsafe { gl::BindImageTexture(unit as u32, id, level as GLint, gl::TRUE, 0, gl::READ_WRITE, format) };
    }

    /// Only for a program that has storage blocks.
    pub fn set_storage(&self, binding: usize, buffer: Option<&Buffer>) {
        if self.records(|recording| recording.bound.storage_blocks = binding + 1) {
            return;
        }
        // SAFETY: no pointers.
        unsafe {
            gl::BindBufferBase(gl::SHADER_STORAGE_BUFFER, binding as u32, buffer.map_or(0, |buffer| buffer.id()))
        };
    }

    /// Locations that are not given read no array.
    pub fn set_vertices<'a>(
        &self,
        mut attributes: impl Iterator<Item = (u32, Attribute<'a>)>,
        indices: Option<&Buffer>,
    ) {
        let layouts = attributes.by_ref().map(|(location, attribute)| (location, Layout::of(attribute)));
        if self.records(|recording| recording.bound.attributes = layouts.collect()) {
            return;
        }
        let mut state = self.state.borrow_mut();
        let mut arrays = 0;
        for (location, attribute) in attributes.filter(|(location, _)| *location < u32::BITS) {
            // SAFETY: with a buffer bound, each pointer is an offset into it, not an address.
            let divisor = unsafe {
                match attribute {
                    Attribute::Floats { buffer, offset, count, stride, divisor } => {
                        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                        gl::VertexAttribPointer(
                            location,
                            count as GLint,
                            gl::FLOAT,
                            gl::FALSE,
                            stride as GLint,
                            offset as *const _,
                        );
                        divisor
                    }
                    Attribute::Shorts { buffer, are_integers } => {
                        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                        if are_integers {
                            gl::VertexAttribIPointer(location, 4, gl::UNSIGNED_SHORT, 0, std::ptr::null());
                        } else {
                            gl::VertexAttribPointer(location, 4, gl::UNSIGNED_SHORT, gl::FALSE, 0, std::ptr::null());
                        }
                        0
                    }
                    Attribute::Words { buffer, offset, stride } => {
                        gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                        gl::VertexAttribIPointer(location, 4, gl::UNSIGNED_INT, stride as GLint, offset as *const _);
                        0
                    }
                    Attribute::Constant([x, y, z, w]) => {
                        gl::VertexAttrib4f(location, x, y, z, w);
                        continue;
                    }
                }
            };
            arrays |= 1 << location;
            if std::mem::replace(&mut state.divisors[location as usize], divisor) != divisor {
                // SAFETY: no pointers.
                unsafe { gl::VertexAttribDivisor(location, divisor) };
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
            gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, indices.map_or(0, |buffer| buffer.id()));
        }
        state.arrays = arrays;
    }

    pub fn draw(&self, primitive: Primitive, indices: usize, instances: usize) {
        if self.records_draw(primitive) {
            return;
        }
        let mode = match primitive {
            Primitive::Plain(Topology::Triangles) => gl::TRIANGLES,
            Primitive::Plain(Topology::Lines) => gl::LINES,
            Primitive::Plain(Topology::Points) => gl::POINTS,
            Primitive::Patches(corners) => {
                // SAFETY: no pointers. Only a program that linked with tessellation draws patches.
                unsafe { gl::PatchParameteri(gl::PATCH_VERTICES, corners as GLint) };
                gl::PATCHES
            }
        };
        // SAFETY: a core context takes the pointer only as an offset into the index buffer, and
        // `Geometry::checked` has kept every index within the vertices.
        unsafe {
            gl::DrawElementsInstanced(mode, indices as GLint, gl::UNSIGNED_INT, std::ptr::null(), instances as GLint)
        };
    }

    /// Triangles, from these stretches of the indices.
    pub fn draw_stretches(&self, stretches: &[Range<u32>]) {
        if self.records_draw(Primitive::Plain(Topology::Triangles)) {
            return;
        }
        let mut portion = Vec::new();
        let (most, mut left) = (3 * self.triangles_a_portion() as u32, 3 * self.triangles_a_portion() as u32);
        for mut stretch in stretches.iter().cloned() {
            while stretch.len() as u32 > left {
                portion.push(stretch.start..stretch.start + left);
                (stretch.start, left) = (stretch.start + left, most);
                draw_triangles(&std::mem::take(&mut portion));
                self.end_portion();
            }
            left -= stretch.len() as u32;
            portion.push(stretch);
        }
        draw_triangles(&portion);
    }

    /// The software driver keeps every triangle until it is told to start on their pixels. In portions it needs little
    /// memory, and its threads work while the next is set up.
    pub fn triangles_a_portion(&self) -> usize {
        if self.is_llvmpipe() { 1 << 15 } else { 1 << 30 }
    }

    /// It waits if the driver is more than a few portions behind, since each holds megabytes until it is drawn.
    pub fn end_portion(&self) {
        let mut portions = self.unshared.split_draw_fences.borrow_mut();
        portions.push_back(Fence::new());
        if portions.len() > PORTIONS_AHEAD {
            portions.pop_front().into_iter().for_each(Fence::wait);
        }
    }

    /// One triangle with no inputs, for a vertex shader that covers the picture.
    pub fn draw_screen(&self) {
        self.set_vertices(std::iter::empty(), None);
        if !self.records_draw(Primitive::Plain(Topology::Triangles)) {
            // SAFETY: no arrays are enabled.
            unsafe { gl::DrawArrays(gl::TRIANGLES, 0, 3) };
        }
    }

    /// Runs the compute shader that is bound.
    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        self.has_dispatched.set(true);
        if !self.records(Recording::add_dispatch) {
            // SAFETY: no pointers.
            unsafe { gl::DispatchCompute(x, y, z) };
        }
    }

    /// Makes what shaders stored in images and buffers visible to all that follows.
    pub fn wait_for_stores(&self) {
        // SAFETY: no pointers. Only a driver that has images or storage buffers gets here.
        unsafe { gl::MemoryBarrier(gl::ALL_BARRIER_BITS) };
    }
}

fn draw_triangles(stretches: &[Range<u32>]) {
    let counts = Vec::from_iter(stretches.iter().map(|stretch| stretch.len() as GLint));
    let offsets = Vec::from_iter(stretches.iter().map(|stretch| (4 * stretch.start as usize) as *const _));
    // SAFETY: as in `Gpu::draw`, and both lists have one entry for each stretch.
    unsafe {
        gl::MultiDrawElements(gl::TRIANGLES, counts.as_ptr(), gl::UNSIGNED_INT, offsets.as_ptr(), counts.len() as GLint)
    };
}
