//! Runs the real program on files in a temporary folder. The tests and the benchmarks share this module.

mod editor;
mod project;
mod screen;
pub mod sheet;
pub mod swatch;
mod viewer;

use std::time::{Duration, Instant};

pub use editor::Editor;
pub use project::Project;
pub use screen::Screen;
pub use viewer::Viewer;

pub type Rgb = [u8; 3];

/// The time after which any wait fails. It is long, so that a busy machine fails no test.
pub const TIMEOUT: Duration = Duration::from_secs(60);
/// The most levels of 255 by which drivers round a channel differently.
const COLOUR_TOLERANCE: u8 = 2;

/// Waits for a condition. If it never holds, fails with the text from `describe`.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool, describe: impl FnOnce() -> String) {
    let deadline = Instant::now() + TIMEOUT;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting: {}", describe());
        std::thread::sleep(Duration::from_micros(500));
    }
}

pub fn is_near(found: Rgb, expected: Rgb) -> bool {
    found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= COLOUR_TOLERANCE)
}

/// Returns the bytes of a PNG file. `texel` gets x and y, counted from the top left.
pub fn png(width: u32, height: u32, texel: impl Fn(u32, u32) -> Rgb) -> Vec<u8> {
    let image = image::RgbImage::from_fn(width, height, |x, y| texel(x, y).into());
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}
