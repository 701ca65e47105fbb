//! Safe OpenGL 3.3 objects that free themselves. This is the only layer with `unsafe` or `gl::`.
//!
//! Every `unsafe` block here rests on one invariant: a `Gpu` exists only while its context is current on this thread,
//! and no object outlives it. Neither can leave the thread, and their owners drop them before the context. The
//! background thread has a context of its own, and `contexts` says when the current one changes. Comments at the blocks
//! give what else each one needs.

#![allow(unsafe_code)]

mod background;
mod buffer;
mod contexts;
mod draw;
#[cfg(target_os = "linux")]
pub mod egl;
mod parking;
mod program;
mod query;
mod reflect;
mod rehearsal;
mod state;
mod target;
mod texture;

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;

pub use background::{Job, SharedContext};
pub use buffer::Buffer;
pub use draw::{Attribute, Primitive};
use gl::types::{GLenum, GLuint};
pub use program::{Linking, Program, StageInput};
pub use query::{Query, Timer};
pub use reflect::{Input as VertexInput, Scalar, Shape, Uniform};
pub use state::Pipeline;
pub use target::{Rect, Slot};
pub use texture::{Compression, Format, Texture, TextureDesc, TextureKind};

use hotset_platform::System;

thread_local! {
    // Clippy does not see the `const` on targets without native thread locals.
    #[allow(clippy::missing_const_for_thread_local)]
    static USAGE: Cell<Usage> = const { Cell::new(Usage { objects: 0, bytes: 0 }) };
}

/// What is alive on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub objects: usize,
    pub bytes: usize,
}

/// Owns one OpenGL object from the moment that it has a name.
struct Name {
    id: GLuint,
    bytes: Cell<usize>,
    delete: fn(GLuint),
    /// If the background thread sets it up.
    job: OnceCell<Job>,
    stays_on_this_thread: PhantomData<*const ()>,
}

impl Name {
    fn new(id: GLuint, delete: fn(GLuint)) -> Self {
        USAGE.with(|usage| usage.update(|old| Usage { objects: old.objects + 1, ..old }));
        Self { id, bytes: Cell::new(0), delete, job: OnceCell::new(), stays_on_this_thread: PhantomData }
    }

    /// For the calls that fill in a name.
    fn generate(generate: impl FnOnce(&mut GLuint), delete: fn(GLuint)) -> Self {
        let mut id = 0;
        generate(&mut id);
        Self::new(id, delete)
    }

    fn weigh(&self, bytes: usize) {
        let before = self.bytes.replace(bytes);
        USAGE.with(|usage| usage.update(|old| Usage { bytes: old.bytes + bytes - before, ..old }));
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        self.wait();
        self.weigh(0);
        USAGE.with(|usage| usage.update(|old| Usage { objects: old.objects - 1, ..old }));
        (self.delete)(self.id);
    }
}

pub struct DebugGroup(PhantomData<*const ()>);

impl Drop for DebugGroup {
    fn drop(&mut self) {
        // SAFETY: the call takes no arguments.
        unsafe { gl::PopDebugGroup() };
    }
}

/// The contexts to ask for, in turn. Some drivers give just what is asked for, and macOS ends at 4.1.
pub const VERSIONS: [(u32, u32); 3] = [(4, 3), (4, 1), (3, 3)];

pub struct Gpu {
    pub renderer: String,
    /// As in `#version`.
    pub version: u32,
    /// The largest side of a texture or a picture.
    pub largest_side: usize,
    pub most_samples: usize,
    /// For one fragment shader.
    pub texture_units: usize,
    pub compression: Compression,
    most_anisotropy: Option<f32>,
    compiles_in_background: bool,
    has_debug_labels: bool,
    has_dispatched: Cell<bool>,
    state: RefCell<state::State>,
    samplers: RefCell<texture::Samplers>,
    recording: RefCell<Option<rehearsal::Recording>>,
    unshared: contexts::Unshared,
    background: Option<background::Background>,
    /// Dropped last, since that makes the window's context current again.
    off_window: Option<contexts::OffWindow>,
}

fn is_llvmpipe(renderer: &str) -> bool {
    renderer.starts_with("llvmpipe")
}

impl Gpu {
    /// The context must be current, and stay so until this and all its objects are dropped.
    pub fn new(look_up: impl FnMut(&'static str) -> *const c_void) -> Result<Self, String> {
        gl::load_with(look_up);
        if !gl::GenSamplers::is_loaded() || (integer(gl::MAJOR_VERSION), integer(gl::MINOR_VERSION)) < (3, 3) {
            return Err(System::HOST.no_opengl());
        }
        Ok(Self::for_current_context())
    }

    fn for_current_context() -> Self {
        // SAFETY: the indices are below the count, and both calls give null or a static C string.
        let (renderer, extensions) = unsafe {
            let text = |pointer: *const u8| {
                if pointer.is_null() { "".into() } else { CStr::from_ptr(pointer.cast()).to_string_lossy() }
            };
            let extensions =
                (0..integer(gl::NUM_EXTENSIONS)).map(|index| text(gl::GetStringi(gl::EXTENSIONS, index as u32)));
            (text(gl::GetString(gl::RENDERER)).into_owned(), extensions.collect::<Vec<_>>())
        };
        let has = |ending: &str| extensions.iter().any(|name| name.ends_with(ending));
        let largest_side = integer(gl::MAX_TEXTURE_SIZE).min(integer(gl::MAX_RENDERBUFFER_SIZE));
        let s3tc = has("texture_compression_s3tc") && (has("EXT_texture_sRGB") || has("compression_s3tc_srgb"));
        // llvmpipe decodes a whole block of these for every read, which makes a frame 15 times as slow.
        let bptc = has("texture_compression_bptc") && !is_llvmpipe(&renderer);
        let gpu = Self {
            renderer,
            version: (100 * integer(gl::MAJOR_VERSION) + 10 * integer(gl::MINOR_VERSION)) as u32,
            largest_side,
            compression: Compression { s3tc, bptc, largest_side },
            most_samples: integer(gl::MAX_COLOR_TEXTURE_SAMPLES).min(integer(gl::MAX_DEPTH_TEXTURE_SAMPLES)),
            texture_units: integer(gl::MAX_TEXTURE_IMAGE_UNITS).min(state::UNITS),
            most_anisotropy: has("texture_filter_anisotropic").then(|| integer(texture::MAX_ANISOTROPY).min(8) as f32),
            compiles_in_background: has("parallel_shader_compile"),
            has_debug_labels: has("KHR_debug") && gl::PushDebugGroup::is_loaded(),
            has_dispatched: Cell::new(false),
            state: RefCell::default(),
            samplers: RefCell::default(),
            recording: RefCell::default(),
            unshared: contexts::Unshared::new(),
            background: None,
            off_window: None,
        };
        gpu.start_afresh();
        gpu
    }

    pub fn check_size(&self, [width, height]: [usize; 2]) -> Result<(), String> {
        if width.max(height) > self.largest_side {
            return Err(format!(
                "the size {width}x{height} is past this driver's limit of {} pixels a side",
                self.largest_side
            ));
        }
        Ok(())
    }

    fn is_software(&self) -> bool {
        is_llvmpipe(&self.renderer)
    }

    /// None where the driver's filter is missing or unfit. That of Mesa's software drivers, also under Zink, blurs
    /// and visits every texel under a pixel, which for a face seen edge on can take minutes.
    pub fn anisotropy(&self) -> Option<f32> {
        let is_unfit = ["llvmpipe", "softpipe"].iter().any(|name| self.renderer.contains(name));
        if is_unfit { None } else { self.most_anisotropy }
    }

    /// Names the draws that follow for a frame debugger such as RenderDoc, until the result is dropped.
    pub fn debug_group(&self, label: &str) -> Option<DebugGroup> {
        let label = hotset_format::text::shorten(label);
        // SAFETY: the pointer and length are one string's.
        self.has_debug_labels.then(|| unsafe {
            gl::PushDebugGroup(gl::DEBUG_SOURCE_APPLICATION, 0, label.len() as i32, label.as_ptr().cast());
            DebugGroup(PhantomData)
        })
    }

    pub fn usage(&self) -> Usage {
        USAGE.get()
    }

    /// The first error since this was last asked.
    pub fn take_error(&self) -> Option<String> {
        // SAFETY: the call takes no arguments.
        let errors: Vec<GLenum> =
            (0..8).map(|_| unsafe { gl::GetError() }).take_while(|&code| code != gl::NO_ERROR).collect();
        errors.first().map(|&code| match code {
            gl::OUT_OF_MEMORY => "the GPU is out of memory".to_owned(),
            _ => format!("OpenGL reported the error {code:#x}"),
        })
    }

    /// The same context, for other code that draws through `glow`.
    pub fn glow(&self, mut look_up: impl FnMut(&str) -> *const c_void) -> glow::Context {
        // SAFETY: `self` shows that the context is current.
        unsafe { glow::Context::from_loader_function(|name| look_up(name)) }
    }
}

/// Asks Mesa to start variables at zero, as WebGL does. Pasted shaders count on that, and without it the same call
/// would not give the same picture. It must be called before there is a second thread.
pub fn prepare_driver() {
    // The second keeps Mesa from announcing the first.
    for (variable, value) in [("glsl_zero_init", "true"), ("MESA_DEBUG", "silent")] {
        if std::env::var_os(variable).is_none() {
            // SAFETY: no other thread exists yet to read the environment.
            unsafe { std::env::set_var(variable, value) };
        }
    }
}

fn integer(what: GLenum) -> usize {
    let mut value = 0;
    // SAFETY: only limits that are one number are asked for.
    unsafe { gl::GetIntegerv(what, &mut value) };
    value.max(0) as usize
}
