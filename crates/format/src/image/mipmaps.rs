//! Makes mipmaps with a box filter. This runs on a worker, because a driver would do it on the thread that draws.

use std::ops::Range;

use glam::Vec4;
use rayon::prelude::*;

use super::{Encoding, Level, Texel, Texels};

/// A level with fewer texels is a single task, which stays on its thread and never queues behind a large image.
const MIN_TEXELS_PER_TASK: usize = 1 << 19;

/// Returns `base` and all the levels below it, down to one texel.
pub fn chain(base: Level, faces: usize, encoding: Encoding) -> Vec<Level> {
    let mut levels = vec![base];
    while let Some(last) = levels.last().filter(|last| last.width.max(last.height) > 1) {
        levels.push(halved(last, faces, encoding));
    }
    levels
}

/// Returns `base` and all the levels below it for a 3D texture, whose slices are averaged too.
pub fn volume_chain(base: Level, encoding: Encoding) -> Vec<Level> {
    let mut levels = vec![base];
    while let Some(last) = levels.last().filter(|last| last.width.max(last.height).max(last.slices()) > 1) {
        let mut level = halved(last, last.slices(), encoding);
        let area = level.width * level.height;
        level.texels = match &level.texels {
            Texels::U8(texels) => Texels::U8(average_slices(texels, area, encoding)),
            Texels::U16(texels) => Texels::U16(average_slices(texels, area, encoding)),
            Texels::F32(texels) => Texels::F32(average_slices(texels, area, encoding)),
        };
        levels.push(level);
    }
    levels
}

/// Returns a level with each of its faces at half the width and height.
fn halved(level: &Level, faces: usize, encoding: Encoding) -> Level {
    let size = [level.width, level.height];
    let texels = match &level.texels {
        Texels::U8(texels) => Texels::U8(downsample(texels, size, faces, encoding)),
        Texels::U16(texels) => Texels::U16(downsample(texels, size, faces, encoding)),
        Texels::F32(texels) => Texels::F32(downsample(texels, size, faces, encoding)),
    };
    Level { width: halve(level.width), height: halve(level.height), texels }
}

/// Halves the number of slices, each of which has `area` texels.
fn average_slices<T: Texel>(source: &[T], area: usize, encoding: Encoding) -> Vec<T> {
    let source_depth = source.len() / area;
    let mut target = Vec::with_capacity(area * halve(source_depth));
    for slice in 0..halve(source_depth) {
        let slices = footprint(slice, source_depth);
        for texel in 0..area {
            let sum: Vec4 = slices.clone().map(|z| source[z * area + texel].decode(encoding)).sum();
            target.push(T::encode(sum / slices.len() as f32, encoding));
        }
    }
    target
}

fn halve(side: usize) -> usize {
    (side / 2).max(1)
}

/// Returns the source rows or columns under one of the next level: two, or three if the source's side is odd.
fn footprint(position: usize, source_side: usize) -> Range<usize> {
    let start = (2 * position).min(source_side - 1);
    start..(start + 2 + source_side % 2).min(source_side)
}

fn downsample<T: Texel>(source: &[T], source_size: [usize; 2], faces: usize, encoding: Encoding) -> Vec<T> {
    let [source_width, source_height] = source_size;
    let [width, height] = source_size.map(halve);
    let mut target = vec![T::default(); width * height * faces];
    let target_rows = target.par_chunks_mut(width).with_min_len(1 + MIN_TEXELS_PER_TASK / width);
    target_rows.enumerate().for_each(|(row_index, target_row)| {
        let face = &source[row_index / height * source_width * source_height..];
        let rows = footprint(row_index % height, source_height);
        for (x, target_texel) in target_row.iter_mut().enumerate() {
            let columns = footprint(x, source_width);
            let mut sum = Vec4::ZERO;
            for y in rows.clone() {
                for texel in &face[y * source_width..][columns.clone()] {
                    sum += texel.decode(encoding);
                }
            }
            *target_texel = T::encode(sum / (rows.len() * columns.len()) as f32, encoding);
        }
    });
    target
}
