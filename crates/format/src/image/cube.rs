//! Makes cube maps from six faces or from an equirectangular panorama, and panoramas from cube maps.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{Encoding, Image, Level, Texel, Texels};

pub(super) const FACES: usize = 6;
/// The largest cube map that is made from a panorama.
const MAX_SIDE_FROM_PANORAMA: usize = 2048;
/// The largest level of a cube map that a panorama is made from.
const MAX_SIDE_TO_PANORAMA: usize = 1024;

/// Returns the direction through a texel of a cube map, by table 3.19 of the OpenGL 3.3 specification.
fn texel_direction(index: usize, side: usize) -> Vec3 {
    let column = index % side;
    let row = index / side % side;
    let face = index / (side * side);
    let [s, t] = [column, row].map(|texel| (texel as f32 + 0.5) / side as f32 * 2.0 - 1.0);
    let on_each_face = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
    Vec3::from(on_each_face[face]).normalize()
}

/// Returns the texels of all six faces, each worked out from its direction.
pub(super) fn paint_faces<T: Send>(side: usize, texel: impl Fn(Vec3) -> T + Sync) -> Vec<T> {
    (0..FACES * side * side).into_par_iter().map(|index| texel(texel_direction(index, side))).collect()
}

/// Returns the direction that a point of a panorama shows. The middle of a panorama lies towards -Z.
pub(super) fn panorama_direction(uv: Vec2) -> Vec3 {
    let longitude = (uv.x - 0.5) * TAU;
    let latitude = (uv.y - 0.5) * PI;
    Vec3::new(latitude.cos() * longitude.sin(), latitude.sin(), -latitude.cos() * longitude.cos())
}

/// Samples a panorama bilinearly. It wraps around sideways, and is clamped at the poles.
pub(super) fn sample_panorama(level: &Level, encoding: Encoding, direction: Vec3) -> Vec4 {
    let x = (direction.x.atan2(-direction.z) / TAU + 0.5) * level.width as f32 - 0.5;
    let y = (direction.y.clamp(-1.0, 1.0).asin() / PI + 0.5) * level.height as f32 - 0.5;
    let texel = |right: isize, up: isize| {
        let column = (x.floor() as isize + right).rem_euclid(level.width as isize) as usize;
        let row = (y.floor() as isize + up).clamp(0, level.height as isize - 1) as usize;
        level.texel(row * level.width + column, encoding)
    };
    let below = texel(0, 0).lerp(texel(1, 0), x - x.floor());
    let above = texel(0, 1).lerp(texel(1, 1), x - x.floor());
    below.lerp(above, y - y.floor())
}

/// Samples a cube map bilinearly within one face. The mapping is the inverse of `texel_direction`.
fn sample_cube(level: &Level, encoding: Encoding, direction: Vec3) -> Vec4 {
    let major_axis = direction.abs().max_position();
    let face = 2 * major_axis + usize::from(direction[major_axis] < 0.0);
    let Vec3 { x, y, z } = direction / direction[major_axis].abs();
    let on_face = Vec2::from([[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face]);

    let side = level.width;
    let point = ((on_face + 1.0) / 2.0 * side as f32 - 0.5).clamp(Vec2::ZERO, Vec2::splat(side as f32 - 1.0));
    let texel = |column: f32, row: f32| level.texel((face * side + row as usize) * side + column as usize, encoding);
    let along_row = |row| texel(point.x.floor(), row).lerp(texel(point.x.ceil(), row), point.x.fract());
    along_row(point.y.floor()).lerp(along_row(point.y.ceil()), point.y.fract())
}

pub fn from_panorama(panorama: &Image) -> Image {
    let source = &panorama.levels[0];
    let encoding = panorama.encoding;
    let side = (source.width / 4).clamp(1, MAX_SIDE_FROM_PANORAMA);
    let colour = |direction| sample_panorama(source, encoding, direction);
    let texels = match source.texels {
        Texels::U8(_) => Texels::U8(paint_faces(side, |direction| Texel::encode(colour(direction), encoding))),
        _ => Texels::F32(paint_faces(side, |direction| colour(direction).into())),
    };
    Image::new(Level { width: side, height: side, texels }, FACES, encoding, panorama.has_alpha)
}

/// Joins six images, which must be square and of one size, in the order +X, -X, +Y, -Y, +Z, -Z.
pub fn from_faces(faces: &[&Image]) -> Image {
    let [side, _] = faces[0].size();
    let encoding = faces[0].encoding;
    let texels = if faces.iter().all(|face| matches!(face.levels[0].texels, Texels::U8(_))) {
        Texels::U8(join_faces(faces, side, encoding))
    } else {
        Texels::F32(join_faces(faces, side, encoding))
    };
    Image::new(Level { width: side, height: side, texels }, FACES, encoding, faces[0].has_alpha)
}

fn join_faces<T: Texel>(faces: &[&Image], side: usize, encoding: Encoding) -> Vec<T> {
    let mut texels = Vec::with_capacity(faces.len() * side * side);
    for face in faces {
        // Unlike a flat image, a cube map has its top row first.
        for row in (0..side).rev() {
            for column in 0..side {
                let colour = face.levels[0].texel(row * side + column, encoding);
                texels.push(T::encode(colour, encoding));
            }
        }
    }
    texels
}

/// A cube map's axes are left-handed, so its +Z face comes to lie ahead, towards -Z, and nothing is mirrored.
pub fn to_panorama(cube: &Image) -> Image {
    let source = cube.level_within(MAX_SIDE_TO_PANORAMA);
    let width = 4 * source.width;
    let height = 2 * source.width;
    let encoding = cube.encoding;
    let colours = (0..width * height).into_par_iter().map(|index| {
        let centre = Vec2::new((index % width) as f32, (index / width) as f32) + 0.5;
        let uv = centre / Vec2::new(width as f32, height as f32);
        sample_cube(source, encoding, panorama_direction(uv) * Vec3::new(1.0, 1.0, -1.0))
    });
    let texels = match source.texels {
        Texels::U8(_) => Texels::U8(colours.map(|colour| Texel::encode(colour, encoding)).collect()),
        _ => Texels::F32(colours.map(Vec4::into).collect()),
    };
    Image::new(Level { width, height, texels }, 1, encoding, cube.has_alpha)
}
