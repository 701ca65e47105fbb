//! `hotset render --compare`, which measures how far the picture is from a reference.

use std::path::{Path, PathBuf};

use hotset_platform::terminal;
use image::RgbaImage;

use super::output::{save, with_suffix};
use crate::cli::arguments::Render;
use crate::cli::{Failure, Outcome};

pub fn read_reference(path: &Path) -> Result<RgbaImage, Failure> {
    let unreadable = |cause: String| Failure::Call(format!("cannot read `{}`: {cause}", path.display()));
    // Opening a named pipe would block.
    if path.exists() && !path.is_file() {
        return Err(unreadable("only regular files are read".to_owned()));
    }
    image::open(path).map(|picture| picture.into_rgba8()).map_err(|error| unreadable(error.to_string()))
}

/// Returns where the picture of the difference goes: beside the output, or beside the reference if there is none.
pub fn difference_path(arguments: &Render) -> Option<PathBuf> {
    let reference = arguments.compare.as_ref()?;
    Some(with_suffix(&arguments.output.as_ref().unwrap_or(reference).with_extension("png"), "_diff"))
}

/// Prints the difference, and writes a picture of it. Fails if it is past the threshold.
pub fn run(picture: &RgbaImage, reference: &RgbaImage, threshold: f64, difference_path: &Path) -> Outcome {
    let similarity = image_compare::rgba_hybrid_compare(reference, picture).map_err(|_| {
        let size = |image: &RgbaImage| format!("{}x{}", image.width(), image.height());
        Failure::System(format!("the picture is {}, but the reference is {}", size(picture), size(reference)))
    })?;
    // Only equal pictures may pass a threshold of 0, however the score is rounded.
    let difference = if picture == reference { 0.0 } else { (1.0 - similarity.score).max(f64::EPSILON) };
    let mut difference_map = similarity.image.to_color_map().into_rgba8();
    for pixel in difference_map.pixels_mut() {
        pixel[3] = u8::MAX;
    }
    save(&difference_map.into(), difference_path)?;

    let passes = difference <= threshold;
    let verdict = if passes { "within" } else { "past" };
    let path = difference_path.display();
    terminal::result(&format!("difference {difference:.6}, {verdict} the threshold of {threshold}; see {path}"));
    if passes { Ok(()) } else { Err(Failure::Reported) }
}
