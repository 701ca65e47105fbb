//! Mipmaps are made here, on a worker, because a driver makes them on the thread that draws.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::{Encoding, Level, Texels, linear_to_srgb, srgb_to_linear};

const ENCODE_STEPS: usize = 8191;

static DECODE: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|code| srgb_to_linear(Vec3::splat(code as f32 / 255.0)).x));
static ENCODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let code = |step| (linear_to_srgb(Vec3::splat(step as f32 / ENCODE_STEPS as f32)).x * 255.0).round() as u8;
    (0..=ENCODE_STEPS).map(code).collect()
});

pub trait Texel: Copy + Default + Send + Sync {
    fn decode(self, encoding: Encoding) -> Vec4;
    fn encode(value: Vec4, encoding: Encoding) -> Self;
}

impl Texel for [u8; 4] {
    fn decode(self, encoding: Encoding) -> Vec4 {
        let plain = Vec4::from(self.map(f32::from)) / 255.0;
        match encoding {
            Encoding::Data => plain,
            Encoding::Srgb => Vec4::from(self.map(|code| DECODE[usize::from(code)])).with_w(plain.w),
        }
    }

    fn encode(value: Vec4, encoding: Encoding) -> Self {
        let mut codes = (value * 255.0 + 0.5).to_array().map(|code| code as u8);
        if encoding == Encoding::Srgb {
            for channel in 0..3 {
                codes[channel] = ENCODE[((value[channel] * ENCODE_STEPS as f32 + 0.5) as usize).min(ENCODE_STEPS)];
            }
        }
        codes
    }
}

impl Texel for [u16; 4] {
    fn decode(self, _: Encoding) -> Vec4 {
        Vec4::from(self.map(f32::from)) / 65535.0
    }

    fn encode(value: Vec4, _: Encoding) -> Self {
        (value * 65535.0 + 0.5).to_array().map(|code| code as u16)
    }
}

impl Texel for [f32; 4] {
    fn decode(self, _: Encoding) -> Vec4 {
        self.into()
    }

    fn encode(value: Vec4, _: Encoding) -> Self {
        value.into()
    }
}

pub fn chain(base: Level, faces: usize, encoding: Encoding) -> Vec<Level> {
    let mut levels = vec![base];
    while let Some(last) = levels.last().filter(|last| last.width.max(last.height) > 1) {
        let from = [last.width, last.height];
        let to = from.map(|side| (side / 2).max(1));
        let texels = match &last.texels {
            Texels::U8(texels) => Texels::U8(shrink(texels, from, to, faces, encoding)),
            Texels::U16(texels) => Texels::U16(shrink(texels, from, to, faces, encoding)),
            Texels::F32(texels) => Texels::F32(shrink(texels, from, to, faces, encoding)),
        };
        levels.push(Level { width: to[0], height: to[1], texels });
    }
    levels
}

fn shrink<T: Texel>(source: &[T], from: [usize; 2], to: [usize; 2], faces: usize, encoding: Encoding) -> Vec<T> {
    // Two texels, or three across an odd side.
    let covered = |at: usize, axis: usize| {
        let start = (2 * at).min(from[axis] - 1);
        start..(start + 2 + from[axis] % 2).min(from[axis])
    };
    let mut target = vec![T::default(); to[0] * to[1] * faces];
    // A small image is one piece of work, which stays on this thread and never queues behind a large one.
    target.par_chunks_mut(to[0]).with_min_len(1 + (1 << 19) / to[0]).enumerate().for_each(|(row, texels)| {
        let (face, rows) = (&source[row / to[1] * from[0] * from[1]..], covered(row % to[1], 1));
        for (x, texel) in texels.iter_mut().enumerate() {
            let columns = covered(x, 0);
            let block = rows.clone().flat_map(|y| &face[y * from[0]..][columns.clone()]);
            let sum: Vec4 = block.map(|texel| texel.decode(encoding)).sum();
            *texel = T::encode(sum / (rows.len() * columns.len()) as f32, encoding);
        }
    });
    target
}
