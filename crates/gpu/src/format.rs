//! The formats of texels, and what OpenGL calls them.

use gl::types::GLenum;
use hotset_format::image::blocks::BlockFormat;

use crate::Scalar;

/// `COMPRESSED_RGB_S3TC_DXT1_EXT`. The other three S3TC formats follow it.
const FIRST_S3TC: GLenum = 0x83f0;
/// `COMPRESSED_SRGB_S3TC_DXT1_EXT`. The other three follow it in the same order.
const FIRST_SRGB_S3TC: GLenum = 0x8c4c;

/// How a texel is stored. The formats from `Bytes` to `Float` have four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Bytes,
    /// Bytes that are decoded from sRGB when they are sampled.
    Srgb,
    Shorts,
    Half,
    Float,
    R8,
    Rg8,
    R16F,
    Rg16F,
    R32F,
    Rg32F,
    /// Integers of 32 bits, in one, two or four channels.
    Signed {
        channels: usize,
    },
    Unsigned {
        channels: usize,
    },
    /// 24 bits of depth and 8 of stencil.
    Depth,
    Compressed {
        format: BlockFormat,
        srgb: bool,
    },
}

/// The three names by which OpenGL's calls take a format.
#[derive(Clone, Copy)]
pub(crate) struct OpenGlFormat {
    /// How the driver stores it.
    pub internal: GLenum,
    /// Which channels an upload has.
    pub channels: GLenum,
    pub channel_type: GLenum,
}

impl Format {
    pub(crate) fn in_opengl(self) -> OpenGlFormat {
        let rgba = |internal, channel_type| OpenGlFormat { internal, channels: gl::RGBA, channel_type };
        let red = |internal| OpenGlFormat { internal, channels: gl::RED, channel_type: gl::FLOAT };
        let red_green = |internal| OpenGlFormat { internal, channels: gl::RG, channel_type: gl::FLOAT };
        let integers = |count, [one, two, four]: [GLenum; 3], channel_type| match count {
            1 => OpenGlFormat { internal: one, channels: gl::RED_INTEGER, channel_type },
            2 => OpenGlFormat { internal: two, channels: gl::RG_INTEGER, channel_type },
            _ => OpenGlFormat { internal: four, channels: gl::RGBA_INTEGER, channel_type },
        };
        match self {
            Self::Bytes => rgba(gl::RGBA8, gl::UNSIGNED_BYTE),
            Self::Srgb => rgba(gl::SRGB8_ALPHA8, gl::UNSIGNED_BYTE),
            Self::Shorts => rgba(gl::RGBA16, gl::UNSIGNED_SHORT),
            Self::Half => rgba(gl::RGBA16F, gl::HALF_FLOAT),
            Self::Float => rgba(gl::RGBA32F, gl::FLOAT),
            Self::R8 => red(gl::R8),
            Self::Rg8 => red_green(gl::RG8),
            Self::R16F => red(gl::R16F),
            Self::Rg16F => red_green(gl::RG16F),
            Self::R32F => red(gl::R32F),
            Self::Rg32F => red_green(gl::RG32F),
            Self::Signed { channels } => integers(channels, [gl::R32I, gl::RG32I, gl::RGBA32I], gl::INT),
            Self::Unsigned { channels } => integers(channels, [gl::R32UI, gl::RG32UI, gl::RGBA32UI], gl::UNSIGNED_INT),
            Self::Compressed { format, srgb } => rgba(compressed_format(format, srgb), gl::UNSIGNED_BYTE),
            Self::Depth => OpenGlFormat {
                internal: gl::DEPTH24_STENCIL8,
                channels: gl::DEPTH_STENCIL,
                channel_type: gl::UNSIGNED_INT_24_8,
            },
        }
    }

    /// Returns the kind of number that a shader reads and writes.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Signed { .. } => Scalar::Int,
            Self::Unsigned { .. } => Scalar::Unsigned,
            _ => Scalar::Float,
        }
    }

    /// Returns whether texels can be uploaded in this format. The others are only drawn to.
    pub(crate) fn is_for_images(self) -> bool {
        matches!(self, Self::Bytes | Self::Srgb | Self::Shorts | Self::Float | Self::Compressed { .. })
    }

    pub(crate) fn is_compressed(self) -> bool {
        matches!(self, Self::Compressed { .. })
    }

    /// Returns how many bytes an image of this size takes.
    pub fn bytes(self, [width, height]: [usize; 2]) -> usize {
        match self {
            Self::R8 => width * height,
            Self::Rg8 | Self::R16F => 2 * width * height,
            Self::Bytes | Self::Srgb | Self::Depth | Self::Rg16F | Self::R32F => 4 * width * height,
            Self::Signed { channels } | Self::Unsigned { channels } => 4 * channels * width * height,
            Self::Shorts | Self::Half | Self::Rg32F => 8 * width * height,
            Self::Float => 16 * width * height,
            Self::Compressed { format, .. } => format.bytes([width, height]),
        }
    }
}

fn compressed_format(format: BlockFormat, srgb: bool) -> GLenum {
    let first_s3tc = if srgb { FIRST_SRGB_S3TC } else { FIRST_S3TC };
    match format {
        BlockFormat::Bc1Opaque => first_s3tc,
        BlockFormat::Bc1 => first_s3tc + 1,
        BlockFormat::Bc2 => first_s3tc + 2,
        BlockFormat::Bc3 => first_s3tc + 3,
        BlockFormat::Bc4 => gl::COMPRESSED_RED_RGTC1,
        BlockFormat::Bc5 => gl::COMPRESSED_RG_RGTC2,
        BlockFormat::Bc6h => gl::COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT,
        BlockFormat::Bc7 if srgb => gl::COMPRESSED_SRGB_ALPHA_BPTC_UNORM,
        BlockFormat::Bc7 => gl::COMPRESSED_RGBA_BPTC_UNORM,
    }
}

/// The compressed formats that the driver reads. Every driver reads BC4 and BC5.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compression {
    /// Whether it reads BC1 to BC3.
    pub(crate) s3tc: bool,
    /// Whether it reads BC6H and BC7.
    pub(crate) bptc: bool,
    pub largest_side: usize,
}

impl Compression {
    pub fn has(self, format: BlockFormat, srgb: bool) -> bool {
        match format {
            BlockFormat::Bc1Opaque | BlockFormat::Bc1 | BlockFormat::Bc2 | BlockFormat::Bc3 => self.s3tc,
            BlockFormat::Bc4 | BlockFormat::Bc5 => !srgb,
            BlockFormat::Bc6h | BlockFormat::Bc7 => self.bptc,
        }
    }
}
