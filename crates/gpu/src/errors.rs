//! OpenGL's error flags. Reading them clears them, so an error that is read early is kept here until it is asked for.

use std::cell::Cell;

use gl::types::GLenum;

/// A driver may have several flags, and a lost context never runs out of them.
const MOST_FLAGS: usize = 8;

thread_local! {
    // Clippy does not see the `const` on targets without native thread locals.
    #[allow(clippy::missing_const_for_thread_local)]
    static UNREPORTED: Cell<Option<GLenum>> = const { Cell::new(None) };
}

/// Clears the flags, and returns the first that was set.
fn read_flags() -> Option<GLenum> {
    let mut first = None;
    for _ in 0..MOST_FLAGS {
        // SAFETY: the call takes no arguments.
        match unsafe { gl::GetError() } {
            gl::NO_ERROR => break,
            code => first = first.or(Some(code)),
        }
    }
    first
}

/// Returns the first error since the last call.
pub(crate) fn take() -> Option<GLenum> {
    let flagged = read_flags();
    UNREPORTED.take().or(flagged)
}

/// Runs `calls`, and returns whether they caused an error. `take` does not report such an error.
pub(crate) fn caused_by(calls: impl FnOnce()) -> bool {
    UNREPORTED.set(take());
    calls();
    read_flags().is_some()
}
