//! Where a window can open, what to say when it cannot, and how its frames are paced.

use std::time::Duration;

use super::System;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WindowSystem {
    /// The one window system of Windows or of macOS.
    Native,
    X11,
    Wayland,
}

/// What a window is opened for.
#[derive(Clone, Copy, PartialEq)]
pub enum WindowUse {
    Viewer,
    /// The window stays hidden, since only its OpenGL context is wanted.
    Offscreen,
}

/// Chooses where the window will open, or says why it cannot.
#[cfg(target_os = "linux")]
pub fn window_system() -> Result<WindowSystem, &'static str> {
    let has_seat = if is_set("WAYLAND_DISPLAY") { wayland_has_seat() } else { None };
    match (has_seat, is_set("DISPLAY")) {
        (Some(true), _) => Ok(WindowSystem::Wayland),
        (_, true) => Ok(WindowSystem::X11),
        (Some(false), false) => Err("this Wayland compositor has no seat for a keyboard and mouse"),
        (None, false) => Err("neither DISPLAY nor WAYLAND_DISPLAY names one"),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn window_system() -> Result<WindowSystem, &'static str> {
    Ok(WindowSystem::Native)
}

/// Returns the message for a window that cannot open.
pub fn no_display(system: System, window_use: WindowUse, reason: &str) -> String {
    match window_use {
        WindowUse::Viewer if system.draws_without_desktop => format!(
            "there is no display to open a window on ({reason}); use `hotset render FILE -o out.png`, which needs none."
        ),
        WindowUse::Viewer => format!("there is no desktop to open a window on ({reason})."),
        WindowUse::Offscreen => {
            format!("this system gives OpenGL only to a program on a desktop ({reason}); run it while logged in there.")
        }
    }
}

/// How the window keeps its frames from coming too fast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pacing {
    /// Swapping the buffers waits for the monitor.
    pub swap_waits: bool,
    /// The least time between frames.
    pub interval: Duration,
}

/// `refresh_rate` is 0 if it is not known.
pub fn pacing(window_system: WindowSystem, vsync: bool, refresh_rate: u32) -> Pacing {
    let refresh = Duration::from_secs(1) / if refresh_rate == 0 { 60 } else { refresh_rate };
    // On Wayland a waiting swap would block while the window is covered. The compositor never tears anyway.
    let swap_waits = vsync && window_system != WindowSystem::Wayland;
    // Where the swap sets the pace, the interval only guards against drivers that ignore that.
    Pacing { swap_waits, interval: if swap_waits { refresh * 7 / 8 } else { refresh } }
}

/// GLFW 3.4 crashes on a compositor without a seat, such as a headless Weston. Returns `None` if no compositor answers.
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
    Some(globals.contents().with_list(|list| list.iter().any(|global| global.interface == "wl_seat")))
}

#[cfg(target_os = "linux")]
fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_wayland_a_timer_sets_the_pace_and_the_swap_never_waits() {
        let by_timer = Pacing { swap_waits: false, interval: Duration::from_millis(8) };
        assert_eq!(pacing(WindowSystem::Wayland, true, 125), by_timer);
        for other in [WindowSystem::X11, WindowSystem::Native] {
            assert_eq!(pacing(other, true, 125), Pacing { swap_waits: true, interval: Duration::from_millis(7) });
            assert_eq!(pacing(other, false, 125), by_timer);
        }
        assert_eq!(pacing(WindowSystem::X11, false, 0).interval.as_millis(), 16);
    }

    #[test]
    fn the_reason_is_given_and_render_is_advised_only_where_it_helps() {
        assert!(no_display(System::LINUX, WindowUse::Viewer, "why").contains("(why); use `hotset render"));
        for system in [System::WINDOWS, System::MACOS] {
            for window_use in [WindowUse::Viewer, WindowUse::Offscreen] {
                let message = no_display(system, window_use, "why");
                assert!(message.contains("(why)") && !message.contains("render"), "{message}");
            }
        }
    }
}
