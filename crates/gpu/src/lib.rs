//! Safe OpenGL 3.3 objects that free themselves. This is the only crate with `unsafe` or `gl::`.
//!
//! Every `unsafe` block here rests on one invariant: a `Gpu` exists only while its context is current on this thread,
//! and no object outlives it. Neither can leave the thread, and their owners drop them before the context. Each
//! background thread has a context of its own, and `contexts` says when the current one changes. The comment at a block
//! gives whatever else that block needs.

#![allow(unsafe_code)]

mod background;
mod buffer;
mod contexts;
mod draw;
mod driver;
#[cfg(target_os = "linux")]
pub mod egl;
mod errors;
mod format;
mod idle;
mod linking;
mod object;
mod program;
mod query;
mod reflect;
mod sampler;
mod state;
mod target;
mod texture;
mod warm_up;

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::marker::PhantomData;

use hotset_platform::System;

pub use background::{Job, STALL_TIME, SharedContext, exit_if_driver_is_still_busy, is_driver_still_busy};
pub use buffer::Buffer;
pub use draw::{Attribute, Primitive};
pub use driver::{VERSIONS, prepare_driver};
pub use format::{Compression, Format};
pub use linking::{Linking, StageLog, Urgency};
use object::Object;
pub use object::Usage;
pub use program::{Program, SHARED_BLOCK_BINDING, StageInput};
pub use query::{Query, Timer};
pub use reflect::{Block, Scalar, Shape, Uniform, VertexInput};
pub use state::Pipeline;
pub use target::{Attachment, Rect};
pub use texture::{Texture, TextureDesc, TextureKind};

/// The most anisotropic filtering that is used, whatever the driver offers.
const MOST_ANISOTROPY: usize = 8;

/// The current OpenGL context: what its driver can do, and the state that has been set in it.
pub struct Gpu {
    /// The driver's name for the device.
    pub renderer: String,
    /// The OpenGL version as `#version` writes it, such as 330.
    pub version: u32,
    /// The largest side of a texture or a picture, in pixels.
    pub largest_side: usize,
    pub most_samples: usize,
    /// The number of textures that one fragment shader can read.
    pub texture_units: usize,
    pub compression: Compression,
    most_anisotropy: Option<f32>,
    /// Whether the driver links on threads of its own, by `KHR_parallel_shader_compile`.
    has_parallel_compile: bool,
    has_debug_labels: bool,
    /// Whether a compute shader has ever run.
    has_dispatched: Cell<bool>,
    state: RefCell<state::State>,
    samplers: RefCell<sampler::Samplers>,
    /// While this is set, draws are recorded for a pipeline warm-up and not made.
    recording: RefCell<Option<warm_up::Recording>>,
    unshared: contexts::Unshared,
    background: Option<background::Background>,
    /// Whether the window system has refused a context for a background worker.
    is_out_of_contexts: bool,
    /// This field is dropped last, because dropping it makes the window's context current again.
    off_window: Option<contexts::OffWindow>,
}

/// A named group of draws in a frame debugger. Dropping the value ends the group.
pub struct DebugGroup(PhantomData<*const ()>);

impl Drop for DebugGroup {
    fn drop(&mut self) {
        // SAFETY: the call takes no arguments.
        unsafe { gl::PopDebugGroup() };
    }
}

impl Gpu {
    /// Loads OpenGL's functions. The context must be current, and stay so until this and all its objects are dropped.
    pub fn new(look_up: impl FnMut(&'static str) -> *const c_void) -> Result<Self, String> {
        gl::load_with(look_up);
        if !gl::GenSamplers::is_loaded() || driver::version() < 330 {
            return Err(System::HOST.no_opengl());
        }
        Ok(Self::for_current_context())
    }

    fn for_current_context() -> Self {
        let renderer = driver::renderer();
        let extensions = driver::Extensions::of_current_context();
        let largest_side = driver::limit(gl::MAX_TEXTURE_SIZE).min(driver::limit(gl::MAX_RENDERBUFFER_SIZE));
        let has_srgb_s3tc = extensions.has("EXT_texture_sRGB") || extensions.has("compression_s3tc_srgb");
        let compression = Compression {
            s3tc: extensions.has("texture_compression_s3tc") && has_srgb_s3tc,
            // llvmpipe decodes a whole BPTC block for every read, which makes a frame 15 times as slow.
            bptc: extensions.has("texture_compression_bptc") && !driver::is_llvmpipe(&renderer),
            largest_side,
        };
        let most_anisotropy = extensions
            .has("texture_filter_anisotropic")
            .then(|| driver::limit(sampler::MAX_TEXTURE_MAX_ANISOTROPY).min(MOST_ANISOTROPY) as f32);
        let gpu = Self {
            renderer,
            version: driver::version(),
            largest_side,
            compression,
            most_samples: driver::limit(gl::MAX_COLOR_TEXTURE_SAMPLES)
                .min(driver::limit(gl::MAX_DEPTH_TEXTURE_SAMPLES)),
            texture_units: driver::limit(gl::MAX_TEXTURE_IMAGE_UNITS).min(state::UNITS),
            most_anisotropy,
            has_parallel_compile: extensions.has("parallel_shader_compile"),
            has_debug_labels: extensions.has("KHR_debug") && gl::PushDebugGroup::is_loaded(),
            has_dispatched: Cell::new(false),
            state: RefCell::default(),
            samplers: RefCell::default(),
            recording: RefCell::default(),
            unshared: contexts::Unshared::new(),
            background: None,
            is_out_of_contexts: false,
            off_window: None,
        };
        gpu.start_afresh();
        gpu
    }

    /// Fails with a message for the user if the driver cannot draw a picture of this size.
    pub fn check_size(&self, [width, height]: [usize; 2]) -> Result<(), String> {
        let limit = self.largest_side;
        if width.max(height) > limit {
            return Err(format!("the size {width}x{height} is past this driver's limit of {limit} pixels a side"));
        }
        Ok(())
    }

    fn is_llvmpipe(&self) -> bool {
        driver::is_llvmpipe(&self.renderer)
    }

    /// Returns the degree of anisotropic filtering, or `None` where the driver's filter is missing or unfit.
    ///
    /// The filter of Mesa's software drivers, also under Zink, blurs and visits every texel under a pixel. For a face
    /// that is seen edge on, that can take minutes.
    pub fn anisotropy(&self) -> Option<f32> {
        let is_unfit = self.renderer.contains("llvmpipe") || self.renderer.contains("softpipe");
        if is_unfit { None } else { self.most_anisotropy }
    }

    /// Names the draws that follow for a frame debugger such as RenderDoc, until the result is dropped.
    pub fn debug_group(&self, label: &str) -> Option<DebugGroup> {
        if !self.has_debug_labels {
            return None;
        }
        let label = hotset_format::text::shorten(label);
        // SAFETY: the pointer and length are one string's.
        unsafe { gl::PushDebugGroup(gl::DEBUG_SOURCE_APPLICATION, 0, label.len() as i32, label.as_ptr().cast()) };
        Some(DebugGroup(PhantomData))
    }

    /// Returns how much is alive on the GPU.
    pub fn usage(&self) -> Usage {
        Usage::current()
    }

    /// Returns a message for the first OpenGL error since the last call.
    pub fn take_error(&self) -> Option<String> {
        Some(match errors::take()? {
            gl::OUT_OF_MEMORY => "the GPU is out of memory".to_owned(),
            code => format!("OpenGL reported the error {code:#x}"),
        })
    }

    /// Returns the same context for other code that draws through `glow`.
    pub fn glow(&self, mut look_up: impl FnMut(&str) -> *const c_void) -> glow::Context {
        // SAFETY: `self` shows that the context is current.
        unsafe { glow::Context::from_loader_function(|name| look_up(name)) }
    }
}
