//! Images as RGBA texels with their mipmaps, bottom row first.

pub mod blocks;
pub mod cube;
mod dds;
pub mod environment;
pub mod generated;
mod ktx;
mod mipmaps;
mod openexr;
mod stored;
#[cfg(test)]
mod tests;

use std::io::Cursor;

use blocks::Blocks;
use glam::{Vec3, Vec4};
use image::codecs::hdr::HdrDecoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{limits, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
    /// Outside, colours are zero and depths are as far as can be.
    Border,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
pub enum Filter {
    #[default]
    Linear,
    Nearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub wrap: [Wrap; 2],
    pub magnify: Filter,
    pub minify: Filter,
    pub mipmap: Option<Filter>,
}

impl Sampling {
    pub const TRILINEAR: Self =
        Self { wrap: [Wrap::Repeat; 2], magnify: Filter::Linear, minify: Filter::Linear, mipmap: Some(Filter::Linear) };
    pub const NEAREST: Self =
        Self { magnify: Filter::Nearest, minify: Filter::Nearest, mipmap: None, ..Self::TRILINEAR };

    pub fn is_trilinear(self) -> bool {
        self == Self { wrap: self.wrap, ..Self::TRILINEAR }
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Self::TRILINEAR
    }
}

/// What whole-number texels stand for, which decides how they are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Data,
    Srgb,
}

#[derive(Clone, PartialEq)]
pub enum Texels {
    U8(Vec<[u8; 4]>),
    U16(Vec<[u16; 4]>),
    F32(Vec<[f32; 4]>),
}

impl Texels {
    fn uses_alpha(&self) -> bool {
        fn differs<T: Copy + PartialEq>(texels: &[[T; 4]], unused: [T; 2]) -> bool {
            unused.iter().all(|level| texels.iter().any(|texel| texel[3] != *level))
        }
        match self {
            Self::U8(texels) => differs(texels, [0, u8::MAX]),
            Self::U16(texels) => differs(texels, [0, u16::MAX]),
            Self::F32(texels) => differs(texels, [0.0, 1.0]),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::U8(texels) => bytemuck::cast_slice(texels),
            Self::U16(texels) => bytemuck::cast_slice(texels),
            Self::F32(texels) => bytemuck::cast_slice(texels),
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Level {
    pub width: usize,
    pub height: usize,
    /// All faces, one after the other.
    pub texels: Texels,
}

#[derive(PartialEq)]
pub struct Image {
    /// 1, or 6 for a cube.
    pub faces: usize,
    pub levels: Vec<Level>,
    pub encoding: Encoding,
    /// It has an alpha channel that is neither opaque nor clear throughout.
    pub has_alpha: bool,
    /// The same compressed, if its file was.
    pub blocks: Option<Blocks>,
    /// Its file with the media type, if glTF can hold that.
    pub original: Option<(&'static str, Vec<u8>)>,
}

impl std::fmt::Debug for Image {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let hash = xxhash_rust::xxh3::xxh3_64(self.levels[0].texels.bytes());
        write!(formatter, "Image({:?} x {}, {:?}, {hash:x})", self.size(), self.faces, self.encoding)
    }
}

impl Image {
    pub fn new(base: Level, faces: usize, encoding: Encoding, has_alpha: bool) -> Self {
        Self { faces, levels: mipmaps::chain(base, faces, encoding), encoding, has_alpha, blocks: None, original: None }
    }

    pub fn solid(colour: [u8; 4], faces: usize) -> Self {
        Self::new(Level { width: 1, height: 1, texels: Texels::U8(vec![colour; faces]) }, faces, Encoding::Data, false)
    }

    /// Stands in for an image that never loaded.
    pub fn placeholder() -> Self {
        let colour =
            |at: usize| if (at % 64 / 8 + at / 512).is_multiple_of(2) { [255, 0, 255, 255] } else { [30, 30, 30, 255] };
        let texels = Texels::U8((0..64 * 64).map(colour).collect());
        Self::new(Level { width: 64, height: 64, texels }, 1, Encoding::Data, false)
    }

    pub fn flipped(&self) -> Self {
        let mut levels = self.levels.clone();
        levels.iter_mut().for_each(Level::flip);
        let blocks = self.blocks.clone().map(|blocks| Blocks { is_upside_down: !blocks.is_upside_down, ..blocks });
        Self { levels, blocks, original: None, ..*self }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.levels[0].width, self.levels[0].height]
    }

    /// On a GPU that takes it as it is.
    pub fn memory(&self) -> usize {
        match &self.blocks {
            Some(blocks) => blocks.levels.iter().map(Vec::len).sum(),
            None => self.levels.iter().map(|level| level.texels.bytes().len()).sum(),
        }
    }

    pub fn describe(&self) -> String {
        let format = self.blocks.as_ref().map_or(String::new(), |blocks| format!(" {}", blocks.format.name()));
        format!("{}x{}{format}, {}", self.size()[0], self.size()[1], indicatif::HumanBytes(self.memory() as u64))
    }

    /// Whether the colours are all but grey, as those of a height map are and those of a normal map are not.
    pub fn is_grey(&self) -> bool {
        let mean = self.levels[self.levels.len() - 1].texel(0, Encoding::Data).truncate();
        mean.max_element() - mean.min_element() < 0.2 || mean.z < mean.x.max(mean.y)
    }
}

impl Level {
    fn flip(&mut self) {
        match &mut self.texels {
            Texels::U8(texels) => flip_rows(texels, self.width),
            Texels::U16(texels) => flip_rows(texels, self.width),
            Texels::F32(texels) => flip_rows(texels, self.width),
        }
    }

    /// One texel, decoded to linear if it is sRGB.
    pub fn texel(&self, index: usize, encoding: Encoding) -> Vec4 {
        use mipmaps::Texel;
        match &self.texels {
            Texels::U8(texels) => texels[index].decode(encoding),
            Texels::U16(texels) => texels[index].decode(encoding),
            Texels::F32(texels) => texels[index].decode(encoding),
        }
    }
}

pub fn srgb_to_linear(colour: Vec3) -> Vec3 {
    colour.map(|value| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) })
}

pub fn linear_to_srgb(colour: Vec3) -> Vec3 {
    colour.map(|value| if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 })
}

/// The content decides the format; `named` is for TGA, which has no signature.
pub fn decode(bytes: &[u8], named: Option<ImageFormat>, encoding: Encoding) -> Result<Image, String> {
    if let Some(cause) = text::impostor(bytes) {
        return Err(cause.to_owned());
    } else if bytes.starts_with(dds::SIGNATURE) {
        return Ok(dds::read(bytes)?.into_image(encoding));
    } else if bytes.starts_with(ktx::SIGNATURE) {
        let image = ktx::decode(bytes, encoding)?;
        return Ok(Image { original: ktx::suits_gltf(bytes).then(|| ("image/ktx2", bytes.to_vec())), ..image });
    }
    let signed = if bytes.starts_with(b"#?") { Some(ImageFormat::Hdr) } else { image::guess_format(bytes).ok() };
    let format = signed.filter(ImageFormat::reading_enabled).or(named.filter(ImageFormat::reading_enabled));
    let format = format.ok_or("not a PNG, JPEG, TGA, BMP, WebP, GIF, TIFF, HDR, EXR, KTX2 or DDS image")?;
    let check = |size| check_size(size, format, bytes.len());
    let picture = match format {
        ImageFormat::OpenExr => openexr::read(bytes, check)?,
        // Radiance lets any program's name follow the `#?`, and a strict decoder takes only its own.
        ImageFormat::Hdr => read(HdrDecoder::new_nonstrict(bytes), check)?,
        _ => {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            reader.no_limits();
            read(reader.into_decoder(), check)?
        }
    };
    let (width, height, has_channel) = (picture.width(), picture.height(), picture.color().has_alpha());
    let texels = to_rgba(picture, encoding);
    let has_alpha = has_channel && texels.uses_alpha();
    let mut base = Level { width: width as usize, height: height as usize, texels };
    base.flip();
    let suits_gltf = matches!(format, ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP);
    let original = suits_gltf.then(|| (format.to_mime_type(), bytes.to_vec()));
    Ok(Image { original, ..Image::new(base, 1, encoding, has_alpha) })
}

fn undecodable(error: impl std::fmt::Display) -> String {
    format!("cannot decode the image: {error}")
}

fn read(
    decoder: image::ImageResult<impl ImageDecoder>,
    check: impl Fn([usize; 2]) -> Result<(), String>,
) -> Result<DynamicImage, String> {
    let decoder = decoder.map_err(undecodable)?;
    check(<[u32; 2]>::from(decoder.dimensions()).map(|side| side as usize))?;
    DynamicImage::from_decoder(decoder).map_err(undecodable)
}

fn check_sides([width, height]: [usize; 2]) -> Result<(), String> {
    if width.max(height) > limits::IMAGE_SIDE as usize {
        Err(format!("the image is {width}x{height}, past the limit of {} pixels a side", limits::IMAGE_SIDE))
    } else if width == 0 || height == 0 {
        Err("the image has no pixels".to_owned())
    } else {
        Ok(())
    }
}

fn check_size([width, height]: [usize; 2], format: ImageFormat, bytes: usize) -> Result<(), String> {
    check_sides([width, height])?;
    if (width * height) as u64 > most_pixels_per_byte(format).saturating_mul(bytes as u64) {
        Err(format!("the header claims {width}x{height} pixels, more than the file's {bytes} bytes can hold"))
    } else {
        Ok(())
    }
}

/// The best that each format's compression can do, with room to spare.
fn most_pixels_per_byte(format: ImageFormat) -> u64 {
    match format {
        ImageFormat::Tga | ImageFormat::Hdr | ImageFormat::Bmp => 256,
        ImageFormat::Jpeg => 1024,
        // Deflate reaches 1032 to 1, on rows of one bit a pixel.
        ImageFormat::Png | ImageFormat::Gif | ImageFormat::OpenExr => 8300,
        ImageFormat::Tiff => 30_000,
        _ => u64::MAX,
    }
}

fn to_rgba(picture: DynamicImage, encoding: Encoding) -> Texels {
    match picture.color() {
        ColorType::Rgb32F | ColorType::Rgba32F => {
            let mut values = picture.into_rgba32f().into_raw();
            values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
            Texels::F32(in_fours(values))
        }
        // OpenGL has no 16-bit sRGB format.
        ColorType::L16 | ColorType::La16 | ColorType::Rgb16 | ColorType::Rgba16 if encoding == Encoding::Data => {
            Texels::U16(in_fours(picture.into_rgba16().into_raw()))
        }
        _ => Texels::U8(in_fours(picture.into_rgba8().into_raw())),
    }
}

fn in_fours<T: bytemuck::Pod>(values: Vec<T>) -> Vec<[T; 4]> {
    bytemuck::cast_vec(values.into_boxed_slice().into_vec())
}

fn flip_rows<T>(texels: &mut [T], width: usize) {
    let (top, bottom) = texels.split_at_mut(texels.len() / width / 2 * width);
    top.chunks_mut(width).zip(bottom.rchunks_mut(width)).for_each(|(upper, lower)| upper.swap_with_slice(lower));
}
