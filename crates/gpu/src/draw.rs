//! Binding what draws read, and the draw calls themselves.

use std::ffi::c_void;
use std::ops::Range;

use gl::types::{GLenum, GLint};
use hotset_format::image::Sampling;
use hotset_format::mesh::Topology;

use crate::query::Fence;
use crate::state::{LOCATIONS, TextureUnit};
use crate::{Buffer, Gpu, Texture};

/// The number of triangles after which a draw is split on llvmpipe.
const LLVMPIPE_SPLIT_TRIANGLES: usize = 1 << 15;
/// Other drivers have no need for split draws.
const NEVER_SPLIT_TRIANGLES: usize = 1 << 30;
/// How many split draws may wait to be drawn. This is enough to keep llvmpipe's threads busy.
const MOST_SPLIT_DRAWS_AHEAD: usize = 4;

/// Where a vertex input comes from.
pub enum Attribute<'a> {
    Floats {
        buffer: &'a Buffer,
        offset: usize,
        count: usize,
        /// The bytes from one element to the next, or 0 if they are packed.
        stride: usize,
        /// How many instances share each element, or 0 if there is one for each vertex.
        divisor: u32,
    },
    /// Four numbers of 16 bits for each vertex.
    Shorts {
        buffer: &'a Buffer,
        /// Whether the shader takes them as integers, and not as floats.
        are_integers: bool,
    },
    /// Four integers of 32 bits for each vertex.
    Words {
        buffer: &'a Buffer,
        offset: usize,
        stride: usize,
    },
    Constant([f32; 4]),
}

impl<'a> Attribute<'a> {
    /// Describes packed floats, `count` for each vertex.
    pub fn by_vertex(buffer: &'a Buffer, offset: usize, count: usize) -> Self {
        Self::Floats { buffer, offset, count, stride: 0, divisor: 0 }
    }

    /// Feeds a location from this. Returns the divisor if the location then reads an array.
    fn bind(self, location: u32) -> Option<u32> {
        // SAFETY: with a buffer bound, each pointer is an offset into it, not an address.
        unsafe {
            match self {
                Self::Floats { buffer, offset, count, stride, divisor } => {
                    gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                    let offset = offset as *const c_void;
                    gl::VertexAttribPointer(location, count as GLint, gl::FLOAT, gl::FALSE, stride as GLint, offset);
                    Some(divisor)
                }
                Self::Shorts { buffer, are_integers } => {
                    gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                    if are_integers {
                        gl::VertexAttribIPointer(location, 4, gl::UNSIGNED_SHORT, 0, std::ptr::null());
                    } else {
                        gl::VertexAttribPointer(location, 4, gl::UNSIGNED_SHORT, gl::FALSE, 0, std::ptr::null());
                    }
                    Some(0)
                }
                Self::Words { buffer, offset, stride } => {
                    gl::BindBuffer(gl::ARRAY_BUFFER, buffer.id());
                    gl::VertexAttribIPointer(location, 4, gl::UNSIGNED_INT, stride as GLint, offset as *const c_void);
                    Some(0)
                }
                Self::Constant([x, y, z, w]) => {
                    gl::VertexAttrib4f(location, x, y, z, w);
                    None
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Plain(Topology),
    /// Patches for tessellation, with so many corners each.
    Patches(usize),
}

impl Gpu {
    /// Binds a texture to a unit. With `compares` it is read as a shadow map.
    pub fn set_texture(&self, unit: usize, texture: &Texture, sampling: Sampling, compares: bool) {
        if let Some(mut recording) = self.recording() {
            return recording.set_texture(unit, texture, sampling, compares);
        }
        let sampler = self.samplers.borrow_mut().get(sampling, compares, texture, self.anisotropy());
        let wanted = TextureUnit { texture: texture.id(), sampler };
        if let Some(bound) = self.state.borrow_mut().units.get_mut(unit)
            && *bound != wanted
        {
            *bound = wanted;
            // SAFETY: no pointers.
            unsafe {
                gl::ActiveTexture(gl::TEXTURE0 + unit as GLenum);
                gl::BindTexture(texture.desc.binding(), texture.id());
                gl::BindSampler(unit as u32, sampler);
            }
        }
    }

    /// Binds a level of a texture to an image unit. Call it only for a program that has images, which shows that the
    /// driver has them.
    pub fn set_image(&self, unit: usize, texture: Option<&Texture>, level: usize) {
        if let Some(mut recording) = self.recording() {
            return recording.set_image(unit, texture);
        }
        let id = texture.map_or(0, Texture::id);
        let format = texture.map_or(gl::RGBA8, |texture| texture.desc.format.in_opengl().internal);
        // SAFETY: no pointers.
        unsafe { gl::BindImageTexture(unit as u32, id, level as GLint, gl::TRUE, 0, gl::READ_WRITE, format) };
    }

    /// Binds a buffer to a storage block. Call it only for a program that has storage blocks.
    pub fn set_storage(&self, binding: usize, buffer: Option<&Buffer>) {
        if let Some(mut recording) = self.recording() {
            return recording.set_storage(binding);
        }
        // SAFETY: no pointers.
        unsafe { gl::BindBufferBase(gl::SHADER_STORAGE_BUFFER, binding as u32, buffer.map_or(0, Buffer::id)) };
    }

    /// Feeds each of these vertex locations. The other locations read no array.
    pub fn set_vertices<'a>(&self, attributes: impl Iterator<Item = (u32, Attribute<'a>)>, indices: Option<&Buffer>) {
        if let Some(mut recording) = self.recording() {
            return recording.set_vertices(attributes);
        }
        let mut state = self.state.borrow_mut();
        let mut reads_array = [false; LOCATIONS];
        for (location, attribute) in attributes.filter(|(location, _)| (*location as usize) < LOCATIONS) {
            let Some(divisor) = attribute.bind(location) else { continue };
            reads_array[location as usize] = true;
            if state.divisors[location as usize] != divisor {
                state.divisors[location as usize] = divisor;
                // SAFETY: no pointers.
                unsafe { gl::VertexAttribDivisor(location, divisor) };
            }
        }
        for location in (0..LOCATIONS).filter(|&location| reads_array[location] != state.reads_array[location]) {
            set_array_enabled(location as u32, reads_array[location]);
        }
        state.reads_array = reads_array;
        // SAFETY: no pointers.
        unsafe { gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, indices.map_or(0, Buffer::id)) };
    }

    /// Draws so many of the first indices, once for each instance.
    pub fn draw(&self, primitive: Primitive, indices: usize, instances: usize) {
        if let Some(mut recording) = self.recording() {
            return recording.add_draw(primitive, &self.state.borrow());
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

    /// Draws the triangles in these ranges of the indices, as split draws if the driver needs that.
    pub fn draw_index_ranges(&self, ranges: &[Range<u32>]) {
        if let Some(mut recording) = self.recording() {
            return recording.add_draw(Primitive::Plain(Topology::Triangles), &self.state.borrow());
        }
        let indices_per_draw = 3 * self.triangles_per_split_draw() as u32;
        let mut room = indices_per_draw;
        let mut pending = Vec::new();
        for mut range in ranges.iter().cloned() {
            while range.len() as u32 > room {
                pending.push(range.start..range.start + room);
                range.start += room;
                draw_triangles(&pending);
                self.end_split_draw();
                pending.clear();
                room = indices_per_draw;
            }
            room -= range.len() as u32;
            pending.push(range);
        }
        draw_triangles(&pending);
    }

    /// Returns the number of triangles after which drawing should be split.
    ///
    /// llvmpipe keeps every triangle until it is told to start on their pixels. With split draws it needs little
    /// memory, and its threads work on one while the next is set up.
    pub fn triangles_per_split_draw(&self) -> usize {
        if self.is_llvmpipe() { LLVMPIPE_SPLIT_TRIANGLES } else { NEVER_SPLIT_TRIANGLES }
    }

    /// Starts the driver on what was drawn so far. This waits if the driver is more than a few split draws behind,
    /// since each holds megabytes until it is drawn.
    pub fn end_split_draw(&self) {
        let mut fences = self.unshared.split_draw_fences.borrow_mut();
        fences.push_back(Fence::new());
        if fences.len() > MOST_SPLIT_DRAWS_AHEAD
            && let Some(oldest) = fences.pop_front()
        {
            oldest.wait();
        }
    }

    /// Draws one triangle with no inputs, for a vertex shader that covers the picture.
    pub fn draw_screen(&self) {
        self.set_vertices(std::iter::empty(), None);
        if let Some(mut recording) = self.recording() {
            return recording.add_draw(Primitive::Plain(Topology::Triangles), &self.state.borrow());
        }
        // SAFETY: no arrays are enabled.
        unsafe { gl::DrawArrays(gl::TRIANGLES, 0, 3) };
    }

    /// Runs the compute shader that is bound, in so many work groups.
    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        self.has_dispatched.set(true);
        if let Some(mut recording) = self.recording() {
            return recording.add_dispatch();
        }
        // SAFETY: no pointers.
        unsafe { gl::DispatchCompute(x, y, z) };
    }

    /// Makes what shaders stored in images and buffers visible to all that follows.
    pub fn wait_for_stores(&self) {
        // SAFETY: no pointers. Only a driver that has images or storage buffers gets here.
        unsafe { gl::MemoryBarrier(gl::ALL_BARRIER_BITS) };
    }
}

pub(crate) fn set_array_enabled(location: u32, is_enabled: bool) {
    // SAFETY: no pointers.
    unsafe { if is_enabled { gl::EnableVertexAttribArray(location) } else { gl::DisableVertexAttribArray(location) } }
}

fn draw_triangles(ranges: &[Range<u32>]) {
    let counts: Vec<GLint> = ranges.iter().map(|range| range.len() as GLint).collect();
    let offsets: Vec<_> =
        ranges.iter().map(|range| (size_of::<u32>() * range.start as usize) as *const c_void).collect();
    // SAFETY: as in `Gpu::draw`, and both lists have one entry for each range.
    unsafe {
        gl::MultiDrawElements(gl::TRIANGLES, counts.as_ptr(), gl::UNSIGNED_INT, offsets.as_ptr(), counts.len() as GLint)
    };
}
