//! Makes the image files that go into a GLB.
//!
//! glTF fixes which channel holds what: roughness is in green and metalness in blue of one image, opacity is the base
//! colour's alpha, and there are no height maps. An image that is already laid out so goes in with its original bytes.
//! For any other, a new PNG is made from the material's maps.

use std::io::Cursor;

use glam::{IVec2, UVec2, Vec2, Vec3, Vec4};
use hotset_format::image::{Encoding, Image, Texels, linear_to_srgb};
use rayon::prelude::*;

/// Where the texels of one of the file's images come from.
pub enum TexelSource<'a> {
    /// Red, green, blue and alpha each have a source of their own.
    Channels([ChannelSource<'a>; 4]),
    /// A normal map. glTF's have green upwards.
    NormalMap { image: &'a Image, is_green_down: bool },
    /// A height map, whose slopes become a normal map.
    HeightMap(&'a Image),
}

#[derive(Clone, Copy)]
pub enum ChannelSource<'a> {
    /// Nothing reads the channel, so it may keep what the original image has there.
    Unused,
    White,
    Copied {
        image: &'a Image,
        channel: usize,
    },
}

/// Sources with equal keys give the same image. Images are compared by address.
#[derive(PartialEq, Eq, Hash)]
pub enum TexelSourceKey {
    Channels([ChannelKey; 4]),
    NormalMap { image: *const Image, is_green_down: bool },
    HeightMap(*const Image),
}

#[derive(PartialEq, Eq, Hash)]
pub enum ChannelKey {
    Unused,
    White,
    Copied { image: *const Image, channel: usize },
}

pub struct ImageFile {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl<'a> TexelSource<'a> {
    pub fn images(&self) -> Vec<&'a Image> {
        match *self {
            Self::Channels(channels) => {
                let mut images = Vec::new();
                for channel in channels {
                    if let ChannelSource::Copied { image, .. } = channel {
                        images.push(image);
                    }
                }
                images
            }
            Self::NormalMap { image, .. } | Self::HeightMap(image) => vec![image],
        }
    }

    pub fn key(&self) -> TexelSourceKey {
        match *self {
            Self::Channels(channels) => TexelSourceKey::Channels(channels.map(|channel| match channel {
                ChannelSource::Unused => ChannelKey::Unused,
                ChannelSource::White => ChannelKey::White,
                ChannelSource::Copied { image, channel } => ChannelKey::Copied { image, channel },
            })),
            Self::NormalMap { image, is_green_down } => TexelSourceKey::NormalMap { image, is_green_down },
            Self::HeightMap(image) => TexelSourceKey::HeightMap(image),
        }
    }

    pub fn to_file(&self) -> ImageFile {
        self.original_file().unwrap_or_else(|| ImageFile { media_type: "image/png", bytes: self.encode_png() })
    }

    /// Returns the file that the texels came from, if glTF takes its format and it needs no change.
    fn original_file(&self) -> Option<ImageFile> {
        let first = *self.images().first()?;
        let is_unchanged = match self {
            Self::Channels(channels) => channels.iter().enumerate().all(|(position, source)| match source {
                ChannelSource::Unused => true,
                ChannelSource::White => false,
                ChannelSource::Copied { image, channel } => *channel == position && image.original == first.original,
            }),
            Self::NormalMap { is_green_down, .. } => !is_green_down,
            Self::HeightMap(_) => false,
        };
        let (media_type, bytes) = first.original.as_ref()?;
        is_unchanged.then(|| ImageFile { media_type, bytes: bytes.clone() })
    }

    /// The PNG is as large as the largest source image.
    fn encode_png(&self) -> Vec<u8> {
        let size = self.images().into_iter().map(size_of_image).fold(UVec2::ONE, UVec2::max);
        let bytes = (0..size.x * size.y).into_par_iter().flat_map_iter(|index| {
            // A PNG starts with the top row, and our images with the bottom one.
            let position = UVec2::new(index % size.x, size.y - 1 - index / size.x);
            (self.colour_at(position.as_ivec2(), size) * 255.0 + 0.5).to_array().map(|code| code as u8)
        });
        let picture = image::RgbaImage::from_raw(size.x, size.y, bytes.collect()).expect("there are 4 bytes a texel");
        let mut png = Cursor::new(Vec::new());
        picture.write_to(&mut png, image::ImageFormat::Png).expect("writing to memory cannot fail");
        png.into_inner()
    }

    fn colour_at(&self, position: IVec2, size: UVec2) -> Vec4 {
        let encode_normal = |normal: Vec3| (normal * 0.5 + 0.5).extend(1.0);
        match *self {
            Self::Channels(channels) => Vec4::from(channels.map(|source| match source {
                ChannelSource::Unused | ChannelSource::White => 1.0,
                ChannelSource::Copied { image, channel } => resampled_texel(image, position, size)[channel],
            })),
            Self::NormalMap { image, is_green_down } => {
                let mut normal = texel(image, position).truncate() * 2.0 - 1.0;
                if is_green_down {
                    normal.y = -normal.y;
                }
                // An image with only two channels has no blue, so z follows from x and y.
                if normal.z == -1.0 {
                    normal.z = (1.0 - normal.truncate().length_squared()).max(0.0).sqrt();
                }
                encode_normal(normal)
            }
            // This must match how the built-in material's shader reads a height map.
            Self::HeightMap(image) => {
                let fall_along = |step: IVec2| texel(image, position - step).x - texel(image, position + step).x;
                encode_normal(Vec3::new(2.0 * fall_along(IVec2::X), 2.0 * fall_along(IVec2::Y), 1.0).normalize())
            }
        }
    }
}

pub fn has_float_texels(image: &Image) -> bool {
    matches!(image.levels[0].texels, Texels::F32(_))
}

fn size_of_image(image: &Image) -> UVec2 {
    UVec2::from(image.size().map(|side| side as u32))
}

/// Returns a texel as an 8-bit file stores it, so with colours in sRGB. The image repeats beyond its edges.
fn texel(image: &Image, position: IVec2) -> Vec4 {
    let size = size_of_image(image).as_ivec2();
    let wrapped = position.rem_euclid(size);
    let stored = image.levels[0].texel((wrapped.y * size.x + wrapped.x) as usize, Encoding::Data);
    let is_linear_colour = has_float_texels(image) && image.encoding == Encoding::Srgb;
    if is_linear_colour { linear_to_srgb(stored.truncate()).extend(stored.w) } else { stored }
}

/// Returns a texel of the image as if it were stretched to `size`, with bilinear filtering.
fn resampled_texel(image: &Image, position: IVec2, size: UVec2) -> Vec4 {
    if size_of_image(image) == size {
        return texel(image, position);
    }
    let uv = (position.as_vec2() + 0.5) / size.as_vec2();
    let point: Vec2 = uv * size_of_image(image).as_vec2() - 0.5;
    let corner = point.floor().as_ivec2();
    let fraction = point - point.floor();
    let lower = texel(image, corner).lerp(texel(image, corner + IVec2::X), fraction.x);
    let upper = texel(image, corner + IVec2::Y).lerp(texel(image, corner + IVec2::ONE), fraction.x);
    lower.lerp(upper, fraction.y)
}
