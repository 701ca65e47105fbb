//! A texture as DDS and KTX2 store it for a GPU, and the image that it is.

use super::blocks::{BlockFormat, Blocks};
use super::{Encoding, Image, Level, Texels, mipmaps};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Compressed {
        format: BlockFormat,
        is_signed: bool,
    },
    /// Whole numbers in so many bytes, with the bits of red, green, blue and alpha.
    Masked(usize, [u32; 4]),
    /// These three have so many channels.
    Shorts(usize),
    Halves(usize),
    Floats(usize),
    /// Floats of 11, 11 and 10 bits.
    SmallFloats,
    /// Three mantissas of 9 bits, and one exponent.
    SharedExponent,
}

impl Storage {
    pub const GREY: Self = Self::Masked(1, [0xff, 0xff, 0xff, 0]);
    pub const RG: Self = Self::Masked(2, [0xff, 0xff00, 0, 0]);
    pub const RGBA: Self = Self::Masked(4, [0xff, 0xff00, 0xff_0000, 0xff00_0000]);
    pub const BGRA: Self = Self::Masked(4, [0xff_0000, 0xff00, 0xff, 0xff00_0000]);
    pub const R5G6B5: Self = Self::Masked(2, [0xf800, 0x7e0, 0x1f, 0]);
    pub const RGB10A2: Self = Self::Masked(4, [0x3ff, 0xf_fc00, 0x3ff0_0000, 0xc000_0000]);

    pub const fn unsigned(format: BlockFormat) -> Self {
        Self::Compressed { format, is_signed: false }
    }

    pub const fn signed(format: BlockFormat) -> Self {
        Self::Compressed { format, is_signed: true }
    }

    /// Of one face.
    pub fn bytes(self, size: [usize; 2]) -> usize {
        let texel = match self {
            Self::Compressed { format, .. } => return format.bytes(size),
            Self::Masked(bytes, _) => bytes,
            Self::Shorts(channels) | Self::Halves(channels) => 2 * channels,
            Self::Floats(channels) => 4 * channels,
            Self::SmallFloats | Self::SharedExponent => 4,
        };
        texel * size[0] * size[1]
    }

    fn decode(self, bytes: &[u8], size: [usize; 2], encoding: Encoding) -> Texels {
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0u32, |word, &byte| word << 8 | u32::from(byte));
        let short = |bytes: &[u8]| word(bytes) as u16;
        let half = |bits: u16| half::f16::from_bits(bits).to_f32();
        let texels = bytes.chunks_exact(self.bytes([1, 1]));
        let floats = |colour: &dyn Fn(&[u8]) -> [f32; 4]| {
            let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
            Texels::F32(texels.clone().map(|texel| colour(texel).map(finite)).collect())
        };
        match self {
            Self::Compressed { format, is_signed } => format.decode(bytes, size, is_signed),
            Self::RGBA => Texels::U8(bytes.as_chunks().0.to_vec()),
            Self::Masked(_, masks) => Texels::U8(texels.map(|texel| unmasked(word(texel), masks)).collect()),
            Self::Shorts(_) => {
                let shorts = texels.map(|texel| widened(texel.chunks(2).map(short), u16::MAX));
                match encoding {
                    Encoding::Data => Texels::U16(shorts.collect()),
                    Encoding::Srgb => Texels::U8(shorts.map(|texel| texel.map(|value| (value >> 8) as u8)).collect()),
                }
            }
            Self::Halves(_) => floats(&|texel| widened(texel.chunks(2).map(short).map(half), 1.0)),
            Self::Floats(_) => floats(&|texel| widened(texel.chunks(4).map(word).map(f32::from_bits), 1.0)),
            // They have a half's exponent, and the top of its mantissa.
            Self::SmallFloats => floats(&|texel| {
                let [red, green, blue] = [word(texel) << 4, word(texel) >> 7, word(texel) >> 22 << 5];
                [half(red as u16 & 0x7ff0), half(green as u16 & 0x7ff0), half(blue as u16), 1.0]
            }),
            Self::SharedExponent => floats(&|texel| {
                let unit = ((word(texel) >> 27) as f32 - 24.0).exp2();
                widened([0, 9, 18].into_iter().map(|shift| (word(texel) >> shift & 0x1ff) as f32 * unit), 1.0)
            }),
        }
    }
}

fn unmasked(word: u32, masks: [u32; 4]) -> [u8; 4] {
    let channel = |mask: u32| (u64::from(word & mask) * 255 + u64::from(mask / 2)).checked_div(mask.into());
    std::array::from_fn(|at| channel(masks[at]).unwrap_or(if at == 3 { 255 } else { 0 }) as u8)
}

/// One channel is a grey.
fn widened<T: Copy + Default>(channels: impl ExactSizeIterator<Item = T>, opaque: T) -> [T; 4] {
    let (mut texel, is_grey) = ([T::default(), T::default(), T::default(), opaque], channels.len() == 1);
    for (slot, channel) in texel.iter_mut().zip(channels) {
        *slot = channel;
    }
    if is_grey { [texel[0], texel[0], texel[0], opaque] } else { texel }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: [usize; 2],
    pub faces: usize,
    pub levels: usize,
}

impl Shape {
    /// From a header, in which 0 can stand for 1.
    pub fn checked([width, height, depth]: [u32; 3], faces: u32, layers: u32, levels: u32) -> Result<Self, String> {
        let size = [width, height.max(1)].map(|side| side as usize);
        super::check_sides(size)?;
        if depth > 1 {
            return Err("this is a 3D texture; only flat textures and cubes are supported".to_owned());
        } else if layers > 1 {
            return Err(format!("this is an array of {layers} textures; only single ones are supported"));
        } else if faces != 1 && (faces != 6 || width != height) {
            return Err(format!("a cube has six square faces, and this has {faces} of {width}x{height}"));
        }
        let most_levels = width.max(height).ilog2() + 1;
        Ok(Self { size, faces: faces as usize, levels: levels.clamp(1, most_levels) as usize })
    }

    pub fn size_of(&self, level: usize) -> [usize; 2] {
        self.size.map(|side| (side >> level).max(1))
    }

    /// Before anything is unpacked.
    pub fn check_room(&self, storage: Storage) -> Result<(), String> {
        let texel_bytes = match storage.decode(&[], [4, 4], Encoding::Data) {
            Texels::U8(_) => 4,
            Texels::U16(_) => 8,
            Texels::F32(_) => 16,
        };
        limits::check_unpacked((self.size[0] * self.size[1] * self.faces * texel_bytes) as u64)
    }
}

pub struct Stored {
    pub shape: Shape,
    pub storage: Storage,
    /// Each with all its faces.
    pub levels: Vec<Vec<u8>>,
    pub is_top_first: bool,
}

impl Stored {
    pub fn into_image(self, encoding: Encoding) -> Image {
        let Self { shape, storage, is_top_first, .. } = self;
        // A cube's rows run from the top in OpenGL too.
        let must_flip = is_top_first && shape.faces == 1;
        let decode = |(index, bytes): (usize, &Vec<u8>)| {
            let [width, height] = shape.size_of(index);
            let mut level = Level { width, height, texels: storage.decode(bytes, [width, height], encoding) };
            if must_flip {
                level.flip();
            }
            level
        };
        let mut levels = Vec::from_iter(self.levels.iter().enumerate().map(decode));
        let (has_alpha, smallest) = (levels[0].texels.uses_alpha(), levels.pop().expect("there is a first level"));
        levels.extend(mipmaps::chain(smallest, shape.faces, encoding));
        Image { faces: shape.faces, levels, encoding, has_alpha, blocks: self.into_blocks(must_flip), original: None }
    }

    fn into_blocks(self, must_flip: bool) -> Option<Blocks> {
        let Storage::Compressed { format, is_signed: false } = self.storage else { return None };
        let flip = |(index, bytes): (usize, &Vec<u8>)| format.flipped(bytes, self.shape.size_of(index));
        let flipped: Option<Vec<_>> = if must_flip { self.levels.iter().enumerate().map(flip).collect() } else { None };
        Some(Blocks { format, is_upside_down: must_flip && flipped.is_none(), levels: flipped.unwrap_or(self.levels) })
    }
}
