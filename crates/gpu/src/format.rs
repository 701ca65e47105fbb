//! The formats of texels, and what OpenGL calls them.

use gl::types::GLenum;
use hotset_format::image::blocks::BlockFormat;

/// `COMPRESSED_RGB_S3TC_DXT1_EXT`. The other three S3TC formats follow it.
const FIRST_S3TC: GLenum = 0x83f0;
/// `COMPRESSED_SRGB_S3TC_DXT1_EXT`. The other three follow it in the same order.
const FIRST_SRGB_S3TC: GLenum = 0x8c4c;

/// How a texel is stored. All but `Depth` and `Compressed` have four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Bytes,
    /// Bytes that are decoded from sRGB when they are sampled.
    Srgb,
    Shorts,
    Half,
    Float,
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
        match self {
            Self::Bytes => rgba(gl::RGBA8, gl::UNSIGNED_BYTE),
            Self::Srgb => rgba(gl::SRGB8_ALPHA8, gl::UNSIGNED_BYTE),
            Self::Shorts => rgba(gl::RGBA16, gl::UNSIGNED_SHORT),
            Self::Half => rgba(gl::RGBA16F, gl::HALF_FLOAT),
            Self::Float => rgba(gl::RGBA32F, gl::FLOAT),
            Self::Compressed { format, srgb } => rgba(compressed_format(format, srgb), gl::UNSIGNED_BYTE),
            Self::Depth => OpenGlFormat {
                internal: gl::DEPTH24_STENCIL8,
                channels: gl::DEPTH_STENCIL,
                channel_type: gl::UNSIGNED_INT_24_8,
            },
        }
    }

    pub(crate) fn is_compressed(self) -> bool {
        matches!(self, Self::Compressed { .. })
    }

    /// Returns how many bytes an image of this size takes.
    pub fn bytes(self, [width, height]: [usize; 2]) -> usize {
        match self {
            Self::Bytes | Self::Srgb | Self::Depth => 4 * width * height,
            Self::Shorts | Self::Half => 8 * width * height,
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
