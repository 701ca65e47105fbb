//! Setting up the driver, asking what it can do, and waiting for it.

use std::ffi::CStr;

use gl::types::GLenum;

/// The OpenGL versions to ask for, in turn. Some drivers give just what is asked for, and macOS ends at 4.1.
pub const VERSIONS: [(u32, u32); 3] = [(4, 3), (4, 1), (3, 3)];

/// Asks Mesa to start shader variables at zero, as WebGL does. Pasted shaders count on that, and without it the same
/// command would not always give the same picture. This must be called before there is a second thread.
pub fn prepare_driver() {
    // The second variable keeps Mesa from announcing the first.
    for (variable, value) in [("glsl_zero_init", "true"), ("MESA_DEBUG", "silent")] {
        if std::env::var_os(variable).is_none() {
            // SAFETY: no other thread exists yet to read the environment.
            unsafe { std::env::set_var(variable, value) };
        }
    }
}

/// Returns a property of the context that is one whole number.
pub(crate) fn limit(property: GLenum) -> usize {
    let mut value = 0;
    // SAFETY: only properties that are one number are asked for.
    unsafe { gl::GetIntegerv(property, &mut value) };
    value.max(0) as usize
}

/// Returns the OpenGL version as `#version` writes it.
pub(crate) fn version() -> u32 {
    (100 * limit(gl::MAJOR_VERSION) + 10 * limit(gl::MINOR_VERSION)) as u32
}

pub(crate) fn renderer() -> String {
    // SAFETY: the call returns null or a static C string.
    unsafe { string_at(gl::GetString(gl::RENDERER)) }
}

/// Returns whether this is the name of Mesa's software driver, which compiles shaders with LLVM.
pub(crate) fn is_llvmpipe(renderer: &str) -> bool {
    renderer.starts_with("llvmpipe")
}

/// # Safety
///
/// `pointer` must be null or point to a C string.
unsafe fn string_at(pointer: *const u8) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller promises a C string.
    unsafe { CStr::from_ptr(pointer.cast()) }.to_string_lossy().into_owned()
}

pub(crate) struct Extensions(Vec<String>);

impl Extensions {
    pub fn of_current_context() -> Self {
        // SAFETY: each index is below the count, and the call returns null or a static C string.
        let name = |index: usize| unsafe { string_at(gl::GetStringi(gl::EXTENSIONS, index as u32)) };
        Self((0..limit(gl::NUM_EXTENSIONS)).map(name).collect())
    }

    /// Returns whether an extension's name has this ending, so that any vendor's prefix will do.
    pub fn has(&self, ending: &str) -> bool {
        self.0.iter().any(|name| name.ends_with(ending))
    }
}

/// Starts the driver on all commands so far, which also lets other contexts see the objects that they made.
pub(crate) fn flush() {
    // SAFETY: the call takes no arguments.
    unsafe { gl::Flush() };
}

/// Waits until all commands so far have taken effect.
pub(crate) fn finish() {
    // SAFETY: the call takes no arguments.
    unsafe { gl::Finish() };
}
