//! Asking the GPU about some draws: how many fragments they had, how long they took, and whether they are done.

use std::ops::Range;
use std::time::{Duration, Instant};

use gl::types::GLenum;

use crate::{Gpu, Object, driver};

pub struct Query {
    object: Object,
    kind: GLenum,
}

impl Query {
    /// Starts to count the fragments that pass the depth test.
    pub fn fragments(_: &Gpu) -> Self {
        Self::begin(gl::SAMPLES_PASSED)
    }

    fn begin(kind: GLenum) -> Self {
        // SAFETY: each call writes or reads one id.
        let object = Object::generate(|id| unsafe { gl::GenQueries(1, id) }, |id| unsafe { gl::DeleteQueries(1, &id) });
        // SAFETY: no pointers.
        unsafe { gl::BeginQuery(kind, object.id) };
        Self { object, kind }
    }

    pub fn end(self) -> Self {
        // SAFETY: no pointers.
        unsafe { gl::EndQuery(self.kind) };
        self
    }

    /// Runs `work` under conditional rendering. The driver takes in the state of its draws, but makes them only if this
    /// query counted a fragment.
    pub(crate) fn as_condition_for(&self, work: impl FnOnce()) {
        // SAFETY: no pointers.
        unsafe { gl::BeginConditionalRender(self.object.id, gl::QUERY_WAIT) };
        work();
        // SAFETY: the call takes no arguments.
        unsafe { gl::EndConditionalRender() };
    }

    /// Waits for the draws to finish.
    pub fn result(&self) -> u64 {
        let mut result = 0;
        // SAFETY: the call writes one number.
        unsafe { gl::GetQueryObjectui64v(self.object.id, gl::QUERY_RESULT, &mut result) };
        result
    }
}

/// A point among the commands. Making one starts the driver on all before it.
pub(crate) struct Fence(gl::types::GLsync);

impl Fence {
    pub fn new() -> Self {
        // SAFETY: no pointers.
        let fence = Self(unsafe { gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0) });
        driver::flush();
        fence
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
    Queried(Query),
    /// Where a query would time only one tile, the clock is read with the work finished on both sides.
    Clocked(Range<Instant>),
}

fn when_finished() -> Instant {
    driver::finish();
    Instant::now()
}

impl Timer {
    pub fn start(gpu: &Gpu) -> Self {
        if gpu.quirks.times_one_tile {
            Self::Clocked(when_finished()..Instant::now())
        } else {
            Self::Queried(Query::begin(gl::TIME_ELAPSED))
        }
    }

    pub fn end(self) -> Self {
        match self {
            Self::Queried(query) => Self::Queried(query.end()),
            Self::Clocked(interval) => Self::Clocked(interval.start..when_finished()),
        }
    }

    /// Waits for the draws to finish.
    pub fn result(&self) -> Duration {
        match self {
            Self::Queried(query) => Duration::from_nanos(query.result()),
            Self::Clocked(interval) => interval.end - interval.start,
        }
    }
}
