//! GPU resets. When a shader runs for too long, the system resets the GPU, and every object of the context is lost.

use crate::{Gpu, driver, object};

/// Whose work made the system reset the GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResetCause {
    /// The driver blames this program, or does not know.
    ThisProgram,
    AnotherProgram,
}

/// Returns whether the current context was made to survive a reset and tell of it.
pub(crate) fn is_reported(extensions: &driver::Extensions) -> bool {
    extensions.has("_robustness")
        && gl::GetGraphicsResetStatus::is_loaded()
        && driver::limit(gl::RESET_NOTIFICATION_STRATEGY) == gl::LOSE_CONTEXT_ON_RESET as usize
}

impl Gpu {
    /// Returns the cause if the GPU has been reset. This value is then of no more use, and a new context is needed.
    pub fn was_reset(&self) -> Option<ResetCause> {
        // A driver reports a reset only until it has recovered, so the answer is kept.
        if self.reports_resets && self.reset_cause.get().is_none() {
            // SAFETY: the call takes no arguments.
            self.reset_cause.set(match unsafe { gl::GetGraphicsResetStatus() } {
                gl::NO_ERROR => None,
                gl::INNOCENT_CONTEXT_RESET => Some(ResetCause::AnotherProgram),
                _ => Some(ResetCause::ThisProgram),
            });
        }
        self.reset_cause.get()
    }

    /// Makes `was_reset` answer as after a real reset, so that the recovery can be tried on any driver.
    pub fn pretend_reset(&self) {
        self.reset_cause.set(Some(ResetCause::ThisProgram));
    }

    /// Lets go of the contexts, which may then be destroyed. This value and every object made so far may be dropped
    /// later, with another context current, and then delete nothing.
    pub fn abandon_contexts(&mut self) {
        self.make_idle_if_needed();
        self.background = None;
        self.unshared.driver_queue.take();
        self.off_window = None;
        self.idle_programs = None;
        object::disown_all();
    }
}
