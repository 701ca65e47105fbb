//! What differs between operating systems.

use std::any::Any;
use std::fs::Metadata;

use crate::gpu::Gpu;

/// Numbers that change when a file is replaced or written, even if its length and modification time do not.
#[cfg(unix)]
pub fn file_identity(metadata: &Metadata) -> [u64; 3] {
    use std::os::unix::fs::MetadataExt;
    [metadata.ino(), metadata.ctime() as u64, metadata.ctime_nsec() as u64]
}

#[cfg(not(unix))]
pub fn file_identity(_: &Metadata) -> [u64; 3] {
    [0; 3]
}

/// Whether a window could be opened.
pub fn has_display() -> bool {
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Whether Wayland is not even worth a try, which would print a complaint of its own.
pub fn is_x11_only() -> bool {
    cfg!(target_os = "linux") && !is_set("WAYLAND_DISPLAY")
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// A current OpenGL context with no visible window, and what keeps it alive.
#[cfg(target_os = "linux")]
pub fn offscreen_context() -> Result<(Gpu, Box<dyn Any>), String> {
    crate::gpu::egl::Context::new().map(|(gpu, context)| (gpu, Box::new(context) as _))
}

#[cfg(not(target_os = "linux"))]
pub fn offscreen_context() -> Result<(Gpu, Box<dyn Any>), String> {
    crate::viewer::Window::open([1, 1], false).map(|(gpu, window)| (gpu, Box::new(window) as _))
}

/// Whether file events say when a writer closes a file.
pub const REPORTS_CLOSES: bool = cfg!(target_os = "linux");
