//! `hotset render --compare`.

use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::arguments::Render;
use super::output::{save, with_suffix};
use super::{Failure, Outcome};
use hotset_platform::terminal;

pub fn read_reference(path: &Path) -> Result<RgbaImage, Failure> {
    let unreadable = |cause: String| Failure::Call(format!("cannot read `{}`: {cause}", path.display()));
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

/// Prints the difference, and writes a picture of it to `path`.
pub fn run(picture: &RgbaImage, reference: &RgbaImage, threshold: f64, path: &Path) -> Outcome {
    let similarity = image_compare::rgba_hybrid_compare(reference, picture).map_err(|_| {
        let ((width, height), (wanted_width, wanted_height)) = (picture.dimensions(), reference.dimensions());
        Failure::System(format!("the picture is {width}x{height}, but the reference is {wanted_width}x{wanted_height}"))
    })?;
    let difference = if picture == reference { 0.0 } else { (1.0 - similarity.score).max(f64::EPSILON) };
    let mut map = similarity.image.to_color_map().into_rgba8();
    map.pixels_mut().for_each(|pixel| pixel[3] = 255);
    save(&map.into(), path)?;

    let passes = difference <= threshold;
    let verdict = if passes { "within" } else { "past" };
    terminal::result(&format!(
        "difference {difference:.6}, {verdict} the threshold of {threshold}; see {}",
        path.display()
    ));
    if passes { Ok(()) } else { Err(Failure::Reported) }
}
