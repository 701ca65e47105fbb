//! The file `expected.ron` beside each of the doctor's scenes, which says what a correct driver draws.

use glam::Vec3;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::text::file_name;
use hotset_render::Hit;
use image::RgbaImage;
use serde::Deserialize;

/// A click may find a point this far from the true one, in the scene's units.
const PICK_TOLERANCE: f32 = 0.05;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Expected {
    /// The lowest version of OpenGL that has the scene's feature, as `#version` writes it.
    pub opengl: u32,
    /// The samples per pixel.
    pub msaa: usize,
    /// The number of frames to draw. The last one is checked.
    pub frames: u32,
    pub pixels: Vec<Pixel>,
    pub picks: Vec<Pick>,
    /// The error that the scene must give. Any other error is a failure.
    pub error: Option<Error>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pixel {
    /// The column and the row, counted from the top left.
    at: [u32; 2],
    rgb: [u8; 3],
    /// How far each channel may be off.
    #[serde(default = "rounding_tolerance")]
    within: u8,
}

/// What a click on a pixel finds.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    /// The column and the row, counted from the top left.
    pub at: [usize; 2],
    placement: String,
    position: [f32; 3],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Error {
    file: String,
    line: usize,
    /// A part of the message.
    says: String,
}

fn rounding_tolerance() -> u8 {
    2
}

impl Default for Expected {
    fn default() -> Self {
        Self { opengl: 330, msaa: 0, frames: 1, pixels: Vec::new(), picks: Vec::new(), error: None }
    }
}

impl Expected {
    pub fn parse(text: &str) -> Result<Self, String> {
        let options = ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
        let expected: Self = options.from_str(text).map_err(|error| error.to_string())?;
        if expected.pixels.is_empty() && expected.picks.is_empty() && expected.error.is_none() {
            return Err("it expects nothing; give it `pixels`, `picks` or an `error`".to_owned());
        }
        Ok(expected)
    }
}

impl Pixel {
    /// Returns what is wrong with this pixel of a picture, if anything is.
    pub fn mismatch(&self, picture: &RgbaImage) -> Option<String> {
        let Self { at: [x, y], rgb, within } = *self;
        let Some(pixel) = picture.get_pixel_checked(x, y) else {
            return Some(format!("pixel {x},{y} lies outside the picture"));
        };
        let found = &pixel.0[..3];
        let is_close = found.iter().zip(rgb).all(|(found, expected)| found.abs_diff(expected) <= within);
        (!is_close).then(|| format!("pixel {x},{y}: expected {rgb:?} within {within}, found {found:?}"))
    }
}

impl Pick {
    /// Returns what is wrong with what the click found, if anything is.
    pub fn mismatch(&self, hit: &Hit) -> Option<String> {
        let Self { at: [x, y], placement, position } = self;
        let found = match (&hit.placement, hit.point) {
            (Some((_, name)), Some((point, _))) => {
                if name == placement && point.distance(Vec3::from(*position)) <= PICK_TOLERANCE {
                    return None;
                }
                format!("`{name}` at {:?}", point.to_array())
            }
            _ => "nothing".to_owned(),
        };
        Some(format!("click on {x},{y}: expected `{placement}` at {position:?}, found {found}"))
    }
}

impl Error {
    pub fn matches(&self, diagnostic: &Diagnostic) -> bool {
        let Diagnostic { span, message, .. } = diagnostic;
        file_name(&span.file) == self.file && span.line() == Some(self.line) && message.contains(&self.says)
    }

    pub fn describe_absence(&self) -> String {
        let Self { file, line, says } = self;
        format!("expected an error at {file}:{line} that says \"{says}\", found none")
    }
}
