//! Render state. What is already set is not set again.

use gl::types::{GLenum, GLint};

use super::Gpu;
use hotset_format::model::{Blend, Cull, Depth};
use hotset_format::scene::state::{BlendFactor, Blending, Comparison, PassState, StencilAction};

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

#[derive(Default)]
pub(super) struct State {
    pub pipeline: Option<Pipeline>,
    pub pass: PassState,
    pub program: u32,
    /// The texture and sampler on each.
    pub units: [(u32, u32); UNITS],
    /// A bit for each location that reads an array.
    pub arrays: u32,
    /// By location: how many instances share each element, or 0 if it goes by vertex.
    pub divisors: [u32; 32],
}

pub(super) fn switch(capability: GLenum, on: bool) {
    // SAFETY: no pointers.
    unsafe { if on { gl::Enable(capability) } else { gl::Disable(capability) } }
}

/// For colour and then for alpha: that of what is drawn, and that of what is there.
fn factors(blending: Blending) -> [GLenum; 4] {
    let factor = |factor| match factor {
        BlendFactor::Zero => gl::ZERO,
        BlendFactor::One => gl::ONE,
        BlendFactor::SrcColor => gl::SRC_COLOR,
        BlendFactor::OneMinusSrcColor => gl::ONE_MINUS_SRC_COLOR,
        BlendFactor::DstColor => gl::DST_COLOR,
        BlendFactor::OneMinusDstColor => gl::ONE_MINUS_DST_COLOR,
        BlendFactor::SrcAlpha => gl::SRC_ALPHA,
        BlendFactor::OneMinusSrcAlpha => gl::ONE_MINUS_SRC_ALPHA,
        BlendFactor::DstAlpha => gl::DST_ALPHA,
        BlendFactor::OneMinusDstAlpha => gl::ONE_MINUS_DST_ALPHA,
    };
    match blending {
        Blending::Mode(Blend::Off) => [gl::ONE, gl::ZERO, gl::ONE, gl::ZERO],
        // Alpha adds up as coverage, which leaves a transparent picture premultiplied.
        Blending::Mode(Blend::Alpha) => [gl::SRC_ALPHA, gl::ONE_MINUS_SRC_ALPHA, gl::ONE, gl::ONE_MINUS_SRC_ALPHA],
        Blending::Mode(Blend::Add) => [gl::SRC_ALPHA, gl::ONE, gl::ONE, gl::ONE_MINUS_SRC_ALPHA],
        Blending::Factors(source, behind) => [source, behind, source, behind].map(factor),
    }
}

fn comparison(comparison: Comparison) -> GLenum {
    match comparison {
        Comparison::Never => gl::NEVER,
        Comparison::Less => gl::LESS,
        Comparison::LessEqual => gl::LEQUAL,
        Comparison::Equal => gl::EQUAL,
        Comparison::NotEqual => gl::NOTEQUAL,
        Comparison::GreaterEqual => gl::GEQUAL,
        Comparison::Greater => gl::GREATER,
        Comparison::Always => gl::ALWAYS,
    }
}

fn stencil_action(action: StencilAction) -> GLenum {
    match action {
        StencilAction::Keep => gl::KEEP,
        StencilAction::Zero => gl::ZERO,
        StencilAction::Replace => gl::REPLACE,
        StencilAction::Increment => gl::INCR,
        StencilAction::Decrement => gl::DECR,
        StencilAction::IncrementWrap => gl::INCR_WRAP,
        StencilAction::DecrementWrap => gl::DECR_WRAP,
        StencilAction::Invert => gl::INVERT,
    }
}

impl Gpu {
    /// Comes after the unshared objects are made.
    pub(super) fn start_afresh(&self) {
        self.state.take();
        self.reset();
        if self.is_llvmpipe() {
            // Mesa describes a vertex array's first four changes in another way than all later ones, and llvmpipe would
            // compile each vertex shader for both.
            for change in 0..6 {
                // SAFETY: no vertex is read.
                unsafe {
                    if change % 2 == 0 {
                        gl::EnableVertexAttribArray(0)
                    } else {
                        gl::DisableVertexAttribArray(0)
                    }
                    gl::DrawArrays(gl::POINTS, 0, 0);
                }
            }
            self.take_error();
        }
    }

    /// Puts the state right after other code has drawn.
    pub fn reset(&self) {
        let mut state = self.state.borrow_mut();
        *state = State { arrays: state.arrays, divisors: state.divisors, ..State::default() };
        // SAFETY: no pointers.
        unsafe {
            gl::BindVertexArray(self.unshared.vertex_array.id);
            gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
            gl::Disable(gl::DITHER);
            gl::Disable(gl::STENCIL_TEST);
            gl::DepthFunc(gl::LEQUAL);
            gl::BlendEquation(gl::FUNC_ADD);
            gl::PointSize(POINT_PIXELS);
            gl::PolygonOffset(-1.0, -2.0);
        }
    }

    /// Undoes what other code that draws would not set for itself.
    pub fn restore_defaults(&self) {
        self.set_pass_state(&PassState::default());
        self.set_pipeline(Pipeline::SCREEN);
        // SAFETY: no pointers.
        unsafe { gl::BindSampler(0, 0) };
    }

    /// Whether each target can have blend factors of its own.
    pub fn blends_by_target(&self) -> bool {
        self.version >= 400
    }

    pub fn set_pass_state(&self, new: &PassState) {
        let mut state = self.state.borrow_mut();
        if state.pass == *new {
            return;
        }
        (state.pass, state.pipeline) = (new.clone(), None);
        switch(gl::STENCIL_TEST, new.stencil.is_some());
        // SAFETY: no pointers. The indexed call is made only where the driver has it.
        unsafe {
            gl::DepthFunc(comparison(new.comparison));
            if let Some(stencil) = new.stencil {
                gl::StencilFunc(comparison(stencil.test), stencil.value as GLint, stencil.mask);
                let [fail, depth_fail, pass] = [stencil.fail, stencil.depth_fail, stencil.pass].map(stencil_action);
                gl::StencilOp(fail, depth_fail, pass);
            }
            for (location, &blending) in (0..).zip(&new.blending) {
                let [a, b, c, d] = factors(blending);
                if location == 0 {
                    gl::BlendFuncSeparate(a, b, c, d);
                } else if self.blends_by_target() {
                    gl::BlendFuncSeparatei(location, a, b, c, d);
                }
            }
        }
    }

    pub fn set_pipeline(&self, new: Pipeline) {
        let mut state = self.state.borrow_mut();
        if state.pipeline.replace(new) == Some(new) {
            return;
        }
        switch(gl::BLEND, new.blend != Blend::Off);
        switch(gl::CULL_FACE, new.cull != Cull::Off);
        switch(gl::DEPTH_TEST, new.depth != Depth::Off);
        switch(gl::DEPTH_CLAMP, new.unclipped);
        switch(gl::POLYGON_OFFSET_LINE, new.wireframe);
        switch(gl::PROGRAM_POINT_SIZE, new.sizes_points);
        // SAFETY: no pointers.
        unsafe {
            if state.pass.blending.is_empty() {
                let [a, b, c, d] = factors(Blending::Mode(new.blend));
                gl::BlendFuncSeparate(a, b, c, d);
            }
            gl::CullFace(if new.cull == Cull::Front { gl::FRONT } else { gl::BACK });
            gl::FrontFace(if new.mirrored { gl::CW } else { gl::CCW });
            gl::DepthMask((new.depth == Depth::On).into());
            gl::PolygonMode(gl::FRONT_AND_BACK, if new.wireframe { gl::LINE } else { gl::FILL });
        }
    }
}
