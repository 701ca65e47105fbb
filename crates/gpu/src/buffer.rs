//! Memory on the GPU for vertices, indices, uniform blocks and storage blocks.

use gl::types::GLenum;

use crate::{Gpu, Object};

/// Buffers are filled through this binding point, which no draw reads.
const WORKING_BINDING: GLenum = gl::COPY_WRITE_BUFFER;

pub struct Buffer {
    object: Object,
}

impl Buffer {
    /// Makes room for `bytes` without filling it. A large buffer gets its memory in the background.
    pub fn new(gpu: &Gpu, bytes: usize) -> Self {
        // SAFETY: each call writes or reads one id.
        let object = Object::generate(|id| unsafe { gl::GenBuffers(1, id) }, |id| unsafe { gl::DeleteBuffers(1, &id) });
        object.set_bytes(bytes);
        let id = object.id;
        // SAFETY: null asks for room only.
        let allocate = move || unsafe {
            gl::BindBuffer(WORKING_BINDING, id);
            gl::BufferData(WORKING_BINDING, bytes as isize, std::ptr::null(), gl::STATIC_DRAW);
            gl::BindBuffer(WORKING_BINDING, 0);
        };
        match gpu.allocator_for(bytes) {
            Some(background) => object.set_up_in(background, allocate),
            None => object.set_up_checked_if_large(allocate),
        }
        Self { object }
    }

    pub fn filled<T: bytemuck::Pod>(gpu: &Gpu, values: &[T]) -> Self {
        let buffer = Self::new(gpu, 0);
        buffer.send(bytemuck::cast_slice(values), gl::STATIC_DRAW);
        buffer
    }

    /// Makes a buffer of zeros for a storage block. The driver must have OpenGL 4.3.
    pub fn zeroed(gpu: &Gpu, bytes: usize) -> Self {
        let buffer = Self::new(gpu, bytes);
        if !buffer.is_refused() {
            buffer.bind();
            // SAFETY: null asks for zeros.
            unsafe { gl::ClearBufferData(WORKING_BINDING, gl::R8, gl::RED, gl::UNSIGNED_BYTE, std::ptr::null()) };
        }
        buffer
    }

    pub(crate) fn id(&self) -> u32 {
        self.object.id
    }

    /// Returns whether a write would not have to wait for the background thread.
    pub fn has_memory(&self) -> bool {
        self.object.is_set_up()
    }

    /// Returns whether the driver would not give the buffer its memory, in which case it must not be used.
    pub fn is_refused(&self) -> bool {
        self.object.is_refused()
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        self.bind();
        // SAFETY: the pointer and length are one slice's, and OpenGL checks the range.
        unsafe { gl::BufferSubData(WORKING_BINDING, offset as isize, bytes.len() as isize, bytes.as_ptr().cast()) };
    }

    /// Gives the buffer new contents of any size, without waiting for draws that read the old ones.
    pub fn replace(&self, bytes: &[u8]) {
        self.send(bytes, gl::STREAM_DRAW);
    }

    fn send(&self, bytes: &[u8], usage: GLenum) {
        self.bind();
        // SAFETY: the pointer and length are one slice's.
        unsafe { gl::BufferData(WORKING_BINDING, bytes.len() as isize, bytes.as_ptr().cast(), usage) };
        self.object.set_bytes(bytes.len());
    }

    /// Copies as many bytes as both buffers have room for.
    pub fn copy_from(&self, source: &Self) {
        let bytes = self.object.bytes().min(source.object.bytes());
        self.bind();
        // SAFETY: no pointers.
        unsafe {
            gl::BindBuffer(gl::COPY_READ_BUFFER, source.id());
            gl::CopyBufferSubData(gl::COPY_READ_BUFFER, WORKING_BINDING, 0, 0, bytes as isize);
            gl::BindBuffer(gl::COPY_READ_BUFFER, 0);
        }
    }

    /// Feeds the uniform blocks that have this binding.
    pub fn bind_as_block(&self, binding: u32) {
        // SAFETY: no pointers.
        unsafe { gl::BindBufferBase(gl::UNIFORM_BUFFER, binding, self.id()) };
    }

    fn bind(&self) {
        self.object.wait_until_set_up();
        // SAFETY: no pointers.
        unsafe { gl::BindBuffer(WORKING_BINDING, self.id()) };
    }
}
