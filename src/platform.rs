//! What differs between operating systems.

use std::any::Any;
use std::fs::Metadata;

use crate::gpu::Gpu;

pub const NO_DISPLAY: &str =
    "there is no display to open a window on; use `hotset render FILE -o out.png`, which needs none.";

pub enum WindowSystem {
    X11,
    Wayland,
}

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

/// Chooses where the window will open, or says why it cannot. `None` leaves the choice to GLFW.
#[cfg(target_os = "linux")]
pub fn window_system() -> Result<Option<WindowSystem>, &'static str> {
    match (is_set("WAYLAND_DISPLAY").then(wayland_has_seat).flatten(), is_set("DISPLAY")) {
        (Some(true), _) => Ok(Some(WindowSystem::Wayland)),
        (_, true) => Ok(Some(WindowSystem::X11)),
        (Some(false), false) => Err(
            "this Wayland compositor has no seat for a keyboard and mouse, which a window needs; give it one, or use `hotset render`.",
        ),
        (None, false) => Err(NO_DISPLAY),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn window_system() -> Result<Option<WindowSystem>, &'static str> {
    Ok(None)
}

/// GLFW 3.4 crashes on a compositor without one, such as a headless Weston. `None` if no compositor answers.
#[cfg(target_os = "linux")]
fn wayland_has_seat() -> Option<bool> {
    use wayland_client::globals::{GlobalListContents, registry_queue_init};
    use wayland_client::protocol::wl_registry::{Event, WlRegistry};
    use wayland_client::{Connection, Dispatch, QueueHandle};

    struct Listener;
    impl Dispatch<WlRegistry, GlobalListContents> for Listener {
        fn event(
            _: &mut Self,
            _: &WlRegistry,
            _: Event,
            _: &GlobalListContents,
            _: &Connection,
            _: &QueueHandle<Self>,
        ) {
        }
    }
    let (globals, _) = registry_queue_init::<Listener>(&Connection::connect_to_env().ok()?).ok()?;
    Some(globals.contents().with_list(|all| all.iter().any(|global| global.interface == "wl_seat")))
}

#[cfg(target_os = "linux")]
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
    crate::viewer::Window::open([1, 1], false).map(|(window, gpu)| (gpu, Box::new(window) as _))
}

/// Whether file events say when a writer closes a file.
pub const REPORTS_CLOSES: bool = cfg!(target_os = "linux");
