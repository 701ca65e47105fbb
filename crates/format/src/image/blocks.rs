//! Block compression, which GPUs read as it is. Each block holds four by four texels.

use rayon::prelude::*;

use super::Texels;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockFormat {
    /// Its clear texels are black.
    Bc1Opaque,
    Bc1,
    Bc2,
    Bc3,
    /// Read as a grey.
    Bc4,
    Bc5,
    Bc6h,
    Bc7,
}

/// An image as its file has it.
#[derive(Clone, PartialEq)]
pub struct Blocks {
    pub format: BlockFormat,
    /// Only the mips that the file has, each with all its faces.
    pub levels: Vec<Vec<u8>>,
    /// Against the image's texels. Not every format can be turned over without loss.
    pub is_upside_down: bool,
}

impl BlockFormat {
    pub fn block_bytes(self) -> usize {
        if matches!(self, Self::Bc1Opaque | Self::Bc1 | Self::Bc4) { 8 } else { 16 }
    }

    /// Of one face.
    pub fn bytes(self, [width, height]: [usize; 2]) -> usize {
        width.div_ceil(4) * height.div_ceil(4) * self.block_bytes()
    }

    pub fn name(self) -> String {
        format!("{self:?}").trim_end_matches("Opaque").to_uppercase()
    }

    /// Signed bytes come out from 0 to 1, as a normal map has them.
    pub fn decode(self, bytes: &[u8], size: [usize; 2], is_signed: bool) -> Texels {
        if self != Self::Bc6h {
            return Texels::U8(self.each_block(bytes, size, |block| self.bytes_of_block(block, is_signed)));
        }
        Texels::F32(self.each_block(bytes, size, |block| {
            let mut colours = [[0.0; 3]; 16];
            bcdec_rs::bc6h_float(block, colours.as_flattened_mut(), 12, is_signed);
            colours.map(|[red, green, blue]| [red, green, blue, 1.0])
        }))
    }

    fn bytes_of_block(self, block: &[u8], is_signed: bool) -> [[u8; 4]; 16] {
        let mut texels = [[0; 4]; 16];
        let channel = |block: &[u8]| {
            let mut values = [0; 16];
            bcdec_rs::bc4(block, &mut values, 4, is_signed);
            values.map(|value| if is_signed { value ^ 0x80 } else { value })
        };
        match self {
            Self::Bc1Opaque | Self::Bc1 => bcdec_rs::bc1(block, texels.as_flattened_mut(), 16),
            Self::Bc2 => bcdec_rs::bc2(block, texels.as_flattened_mut(), 16),
            Self::Bc3 => bcdec_rs::bc3(block, texels.as_flattened_mut(), 16),
            Self::Bc4 => texels = channel(block).map(|grey| [grey, grey, grey, 255]),
            Self::Bc5 => {
                let (red, green) = (channel(block), channel(&block[8..]));
                texels = std::array::from_fn(|at| [red[at], green[at], 0, 255]);
            }
            Self::Bc6h | Self::Bc7 => bcdec_rs::bc7(block, texels.as_flattened_mut(), 16),
        }
        if self == Self::Bc1Opaque { texels.map(|[red, green, blue, _]| [red, green, blue, 255]) } else { texels }
    }

    fn each_block<T: Copy + Default + Send>(
        self,
        bytes: &[u8],
        [width, height]: [usize; 2],
        decode: impl Fn(&[u8]) -> [T; 16] + Sync,
    ) -> Vec<T> {
        let faces = bytes.len() / self.bytes([width, height]);
        let mut texels = vec![T::default(); width * height * faces];
        for (texels, face) in texels.chunks_mut(width * height).zip(bytes.chunks(self.bytes([width, height]))) {
            texels.par_chunks_mut(4 * width).zip(face.par_chunks(self.bytes([width, 4]))).for_each(|(rows, blocks)| {
                for (column, block) in (0..).step_by(4).zip(blocks.chunks(self.block_bytes())) {
                    let inside = (width - column).min(4);
                    for (row, decoded) in rows.chunks_mut(width).zip(decode(block).chunks(4)) {
                        row[column..][..inside].copy_from_slice(&decoded[..inside]);
                    }
                }
            });
        }
        texels
    }

    /// Where a block has the rows of its indices: at which byte, and with how many bits each.
    fn index_rows(self) -> Option<&'static [(usize, usize)]> {
        Some(match self {
            Self::Bc1Opaque | Self::Bc1 => &[(4, 8)],
            Self::Bc2 => &[(0, 16), (12, 8)],
            Self::Bc3 => &[(2, 12), (12, 8)],
            Self::Bc4 => &[(2, 12)],
            Self::Bc5 => &[(2, 12), (10, 12)],
            Self::Bc6h | Self::Bc7 => return None,
        })
    }

    /// One face with its rows in the other order, unless that would mix the texels of different blocks.
    pub fn flipped(self, bytes: &[u8], [width, height]: [usize; 2]) -> Option<Vec<u8>> {
        let (index_rows, rows) = (self.index_rows()?, height.min(4));
        if height % rows != 0 {
            return None;
        }
        let mut flipped = Vec::from_iter(bytes.rchunks(self.bytes([width, 4]))).concat();
        for block in flipped.chunks_mut(self.block_bytes()) {
            for &(start, bits) in index_rows {
                let (field, mut word) = (&mut block[start..][..bits / 2], [0; 8]);
                word[..field.len()].copy_from_slice(field);
                let row = |row: usize| u64::from_le_bytes(word) >> (row * bits) & ((1 << bits) - 1);
                let turned = (0..rows).fold(0, |all, at| all | row(rows - 1 - at) << (at * bits));
                field.copy_from_slice(&turned.to_le_bytes()[..bits / 2]);
            }
        }
        Some(flipped)
    }
}
