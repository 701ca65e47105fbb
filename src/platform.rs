//! What differs between operating systems, apart from how a context is made without a window (`gpu/egl.rs`).

use std::fs::Metadata;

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
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
