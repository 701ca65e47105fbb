//! Where `render` puts its frames.

use std::fs::File;
use std::path::{Path, PathBuf};

use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, DynamicImage, ImageFormat, RgbaImage};

use super::{Failure, Outcome};

/// From 1, the best colours, to 30, the quickest.
const GIF_SPEED: i32 = 10;

pub enum Output {
    Nowhere,
    Single(PathBuf),
    Numbered(PathBuf),
    /// The file is made with the first frame.
    Gif {
        path: PathBuf,
        encoder: Option<GifEncoder<File>>,
        fps: f64,
    },
}

fn unwritable(path: &Path, error: impl std::fmt::Display) -> Failure {
    Failure::Call(format!("cannot write `{}`: {error}", path.display()))
}

impl Output {
    /// Refuses what plainly cannot be written before any time goes into drawing.
    pub fn new(path: Option<&Path>, frames: u32, fps: f64) -> Result<Self, Failure> {
        let Some(path) = path.map(Path::to_owned) else { return Ok(Self::Nowhere) };
        if path.parent().is_some_and(|folder| !Path::new(".").join(folder).is_dir()) {
            return Err(unwritable(&path, "its folder does not exist"));
        }
        match ImageFormat::from_path(&path) {
            Ok(ImageFormat::Gif) => Ok(Self::Gif { path, encoder: None, fps }),
            Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::OpenExr) => {
                Ok(if frames > 1 { Self::Numbered(path) } else { Self::Single(path) })
            }
            _ => Err(unwritable(&path, "the name must end in .png, .jpg, .gif or .exr")),
        }
    }

    pub fn takes_floats(&self) -> bool {
        matches!(self, Self::Single(path) | Self::Numbered(path) if ImageFormat::from_path(path).ok() == Some(ImageFormat::OpenExr))
    }

    /// Frames are numbered from 0.
    pub fn add(&mut self, number: u32, picture: &DynamicImage) -> Outcome {
        match self {
            Self::Nowhere => Ok(()),
            Self::Single(path) => save(picture, path),
            Self::Numbered(path) => save(picture, &with_suffix(path, &format!("_{:04}", number + 1))),
            Self::Gif { path, encoder, fps } => {
                // A GIF counts in hundredths of a second. Rounding each frame's end keeps the whole length right.
                let end = |frames: u32| (f64::from(frames) * 100.0 / *fps).round() as u32;
                let delay = Delay::from_numer_denom_ms(10 * (end(number + 1) - end(number)).max(2), 1);
                let mut write = || {
                    let encoder = match encoder {
                        Some(encoder) => encoder,
                        None => {
                            let new = encoder.insert(GifEncoder::new_with_speed(File::create(&path)?, GIF_SPEED));
                            new.set_repeat(Repeat::Infinite).map(|()| new)?
                        }
                    };
                    encoder.encode_frame(image::Frame::from_parts(clear_or_opaque(picture), 0, 0, delay))
                };
                write().map_err(|error| unwritable(path, error))
            }
        }
    }
}

/// A GIF has nothing in between, and its encoder takes the faintest pixel for opaque.
fn clear_or_opaque(picture: &DynamicImage) -> RgbaImage {
    let mut picture = picture.to_rgba8();
    picture.pixels_mut().filter(|pixel| pixel[3] < 128).for_each(|pixel| pixel.0 = [0; 4]);
    picture
}

pub fn save(picture: &DynamicImage, path: &Path) -> Outcome {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let encoded = match ImageFormat::from_path(path) {
        Ok(ImageFormat::Jpeg) => picture.to_rgb8().write_to(&mut bytes, ImageFormat::Jpeg),
        Ok(ImageFormat::OpenExr) => picture.to_rgba32f().write_to(&mut bytes, ImageFormat::OpenExr),
        _ => picture.to_rgba8().write_to(&mut bytes, ImageFormat::Png),
    };
    encoded.and_then(|()| Ok(std::fs::write(path, bytes.get_ref())?)).map_err(|error| unwritable(path, error))
}

/// `a.png` and `_1` give `a_1.png`.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.extend([suffix.as_ref(), ".".as_ref(), path.extension().unwrap_or_default()]);
    path.with_file_name(name)
}
