//! Asking the GPU about some draws.

use gl::types::GLenum;

use super::{Gpu, Name};

pub struct Query(Name, GLenum);

impl Query {
    /// Starts to count nanoseconds.
    pub fn time(_: &Gpu) -> Self {
        Self::begin(gl::TIME_ELAPSED)
    }

    /// Starts to count the fragments that pass the depth test.
    pub fn fragments(_: &Gpu) -> Self {
        Self::begin(gl::SAMPLES_PASSED)
    }

    fn begin(kind: GLenum) -> Self {
        // SAFETY: each call writes or reads one name.
        let name = Name::generate(|id| unsafe { gl::GenQueries(1, id) }, |id| unsafe { gl::DeleteQueries(1, &id) });
        // SAFETY: no pointers.
        unsafe { gl::BeginQuery(kind, name.id) };
        Self(name, kind)
    }

    pub fn end(self) -> Self {
        // SAFETY: no pointers.
        unsafe { gl::EndQuery(self.1) };
        self
    }

    /// Waits for the draws to finish.
    pub fn result(&self) -> u64 {
        let mut result = 0;
        // SAFETY: the call writes one number.
        unsafe { gl::GetQueryObjectui64v(self.0.id, gl::QUERY_RESULT, &mut result) };
        result
    }
}
