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
        match gpu.allocator_for(bytes) {
            Some(allocator) => allocator.order(&buffer.0, allocate),
            None => allocate(),
        }
        buffer.0.weigh(bytes);
        buffer
    }

    /// Whether a write would not have to wait.
    pub fn has_memory(&self) -> bool {
        self.0.has_memory()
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
        self.bind();
        // SAFETY: the pointer and length are one slice's.
        unsafe { gl::BufferData(gl::COPY_WRITE_BUFFER, bytes.len() as isize, bytes.as_ptr().cast(), gl::STREAM_DRAW) };
        self.0.weigh(bytes.len());
    }

    pub fn bind_as_block(&self, binding: u32) {
        // SAFETY: no pointers.
        unsafe { gl::BindBufferBase(gl::UNIFORM_BUFFER, binding, self.0.id) };
    }

    /// This target is used by nothing that draws.
    fn bind(&self) {
        self.0.wait_for_memory();
        // SAFETY: no pointers.
        unsafe { gl::BindBuffer(gl::COPY_WRITE_BUFFER, self.0.id) };
    }
}
