//! Memory for vertices, indices and uniform blocks.

use super::{Gpu, Name};

pub struct Buffer(pub(super) Name);

impl Buffer {
    /// Room for `bytes`, not yet filled.
    pub fn new(gpu: &Gpu, bytes: usize) -> Self {
        // SAFETY: each call writes or reads one name.
        let buffer =
            Self(Name::generate(|id| unsafe { gl::GenBuffers(1, id) }, |id| unsafe { gl::DeleteBuffers(1, &id) }));
        let id = buffer.0.id;
        // SAFETY: null asks for room only.
        let allocate = move || unsafe {
            gl::BindBuffer(gl::COPY_WRITE_BUFFER, id);
            gl::BufferData(gl::COPY_WRITE_BUFFER, bytes as isize, std::ptr::null(), gl::STATIC_DRAW);
            gl::BindBuffer(gl::COPY_WRITE_BUFFER, 0);
        };
        buffer.0.set_up(gpu.allocator_for(bytes), allocate);
        buffer.0.weigh(bytes);
        buffer
    }

    pub fn filled<T: bytemuck::Pod>(gpu: &Gpu, values: &[T]) -> Self {
        let buffer = Self::new(gpu, 0);
        buffer.send(bytemuck::cast_slice(values), gl::STATIC_DRAW);
        buffer
    }

    /// Whether a write would not have to wait.
    pub fn has_memory(&self) -> bool {
        self.0.is_ready()
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        self.bind();
        // SAFETY: the pointer and length are one slice's, and OpenGL checks the range.
        unsafe {
            gl::BufferSubData(gl::COPY_WRITE_BUFFER, offset as isize, bytes.len() as isize, bytes.as_ptr().cast())
        };
    }

    /// New contents of any size, without waiting for draws that read the old ones.
    pub fn replace(&self, bytes: &[u8]) {
        self.send(bytes, gl::STREAM_DRAW);
    }

    fn send(&self, bytes: &[u8], usage: gl::types::GLenum) {
        self.bind();
        // SAFETY: the pointer and length are one slice's.
        unsafe { gl::BufferData(gl::COPY_WRITE_BUFFER, bytes.len() as isize, bytes.as_ptr().cast(), usage) };
        self.0.weigh(bytes.len());
    }

    /// For a storage block. Only a driver that has those gets here.
    pub fn zeroed(gpu: &Gpu, bytes: usize) -> Self {
        let buffer = Self::new(gpu, bytes);
        buffer.bind();
        // SAFETY: null asks for zeros.
        unsafe { gl::ClearBufferData(gl::COPY_WRITE_BUFFER, gl::R8, gl::RED, gl::UNSIGNED_BYTE, std::ptr::null()) };
        buffer
    }

    /// As much as both have room for.
    pub fn copy_from(&self, other: &Self) {
        self.bind();
        // SAFETY: no pointers.
        unsafe {
            gl::BindBuffer(gl::COPY_READ_BUFFER, other.0.id);
            let bytes = self.0.bytes.get().min(other.0.bytes.get()) as isize;
            gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER, 0, 0, bytes);
            gl::BindBuffer(gl::COPY_READ_BUFFER, 0);
        }
    }

    pub fn bind_as_block(&self, binding: u32) {
        // SAFETY: no pointers.
        unsafe { gl::BindBufferBase(gl::UNIFORM_BUFFER, binding, self.0.id) };
    }

    /// This target is used by nothing that draws.
    fn bind(&self) {
        self.0.wait();
        // SAFETY: no pointers.
        unsafe { gl::BindBuffer(gl::COPY_WRITE_BUFFER, self.0.id) };
    }
}
