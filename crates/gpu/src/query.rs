//! Asking the GPU about some draws.

use std::ops::Range;
use std::time::{Duration, Instant};

use gl::types::GLenum;

use super::{Gpu, Object};

pub struct Query(Object, GLenum);

impl Query {
    /// Starts to count the fragments that pass the depth test.
    pub fn fragments(_: &Gpu) -> Self {
        Self::begin(gl::SAMPLES_PASSED)
    }

    fn begin(kind: GLenum) -> Self {
        // SAFETY: each call writes or reads one name.
        let name = Object::generate(|id| unsafe { gl::GenQueries(1, id) }, |id| unsafe { gl::DeleteQueries(1, &id) });
        // SAFETY: no pointers.
        unsafe { gl::BeginQuery(kind, name.id) };
        Self(name, kind)
    }

    pub fn end(self) -> Self {
        // SAFETY: no pointers.
        unsafe { gl::EndQuery(self.1) };
        self
    }

    /// The driver takes in the state of what `work` draws, but draws nothing unless this counted a fragment.
    pub(super) fn as_condition_for(&self, work: impl FnOnce()) {
        // SAFETY: no pointers.
        unsafe { gl::BeginConditionalRender(self.0.id, gl::QUERY_WAIT) };
        work();
        // SAFETY: the call takes no arguments.
        unsafe { gl::EndConditionalRender() };
    }

    /// Waits for the draws to finish.
    pub fn result(&self) -> u64 {
        let mut result = 0;
        // SAFETY: the call writes one number.
        unsafe { gl::GetQueryObjectui64v(self.0.id, gl::QUERY_RESULT, &mut result) };
        result
    }
}

/// A point among the commands. Making one starts the driver on all before it.
pub(super) struct Fence(gl::types::GLsync);

impl Fence {
    pub fn new() -> Self {
        // SAFETY: no pointers.
        unsafe {
            let fence = Self(gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0));
            gl::Flush();
            fence
        }
    }

    pub fn wait(self) {
        // SAFETY: the handle is alive until this is dropped.
        unsafe { gl::ClientWaitSync(self.0, 0, u64::MAX) };
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: the handle is this one's alone.
        unsafe { gl::DeleteSync(self.0) };
    }
}

/// How long the GPU took over some draws.
pub enum Timer {
    Asked(Query),
    /// The software driver's queries time only one tile, so the clock is read with the work finished on both sides.
    Measured(Range<Instant>),
}

fn when_finished() -> Instant {
    // SAFETY: the call takes no arguments.
    unsafe { gl::Finish() };
    Instant::now()
}

impl Timer {
    pub fn start(gpu: &Gpu) -> Self {
        if gpu.is_llvmpipe() {
            Self::Measured(when_finished()..Instant::now())
        } else {
            Self::Asked(Query::begin(gl::TIME_ELAPSED))
        }
    }

    pub fn end(self) -> Self {
        match self {
            Self::Asked(query) => Self::Asked(query.end()),
            Self::Measured(span) => Self::Measured(span.start..when_finished()),
        }
    }

    /// Waits for the draws to finish.
    pub fn result(&self) -> Duration {
        match self {
            Self::Asked(query) => Duration::from_nanos(query.result()),
            Self::Measured(span) => span.end - span.start,
        }
    }
}
