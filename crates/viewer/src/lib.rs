//! The window: input, the event loop and the panels. This is the only layer with `glfw` and `egui`.
//!
//! `keyboard`, `mouse`, `ui` and `control` give an `action`. `apply` makes it take effect on the `app`: its `document`,
//! its `view` and its `workspace`. `drawing` turns those into the picture.

mod app;
mod document;
mod drawing;
mod editing;
mod event_loop;
mod exporting;
mod input;
mod library;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod ui;
mod view;
mod window;

pub use event_loop::run;
pub use window::Window;

use hotset_assets::Options;
use hotset_assets::loader::Watching;
use hotset_render::DebugView;
use hotset_scene::camera::Viewpoint;

pub struct Settings {
    pub options: Options,
    pub watching: Watching,
    pub viewpoint: Viewpoint,
    pub clip: Option<String>,
    pub samples: usize,
    pub debug_view: Option<DebugView>,
    pub batched: bool,
    pub fullscreen: bool,
    pub vsync: bool,
    pub ui: bool,
    pub read_only: bool,
    pub control: bool,
    /// For screenshots and exports that are given no name.
    pub output_folder: std::path::PathBuf,
}
