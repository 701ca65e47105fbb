//! Cube maps, from six faces or from one equirectangular image, and back to that.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::mipmaps::Texel;
use super::{Encoding, Image, Level, Texels};

/// The direction through a texel of a cube, by table 3.19 of the OpenGL 3.3 specification.
fn direction(index: usize, side: usize) -> Vec3 {
    let [s, t] = [index % side, index / side % side].map(|at| (at as f32 + 0.5) / side as f32 * 2.0 - 1.0);
    let faces = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
    Vec3::from(faces[index / (side * side)]).normalize()
}

/// All six faces, with each texel worked out from its direction.
pub(super) fn paint<T: Send>(side: usize, texel: impl Fn(Vec3) -> T + Sync) -> Vec<T> {
    (0..6 * side * side).into_par_iter().map(|index| texel(direction(index, side))).collect()
}

/// From a place in an equirectangular image, 0 to 1 each way.
pub(super) fn direction_at(at: Vec2) -> Vec3 {
    let (longitude, latitude) = ((at.x - 0.5) * TAU, (at.y - 0.5) * PI);
    Vec3::new(latitude.cos() * longitude.sin(), latitude.sin(), -latitude.cos() * longitude.cos())
}

/// Bilinear lookup in an equirectangular image, whose middle lies towards -Z.
pub(super) fn look_up(level: &Level, encoding: Encoding, direction: Vec3) -> Vec4 {
    let x = (direction.x.atan2(-direction.z) / TAU + 0.5) * level.width as f32 - 0.5;
    let y = (direction.y.clamp(-1.0, 1.0).asin() / PI + 0.5) * level.height as f32 - 0.5;
    let at = |right: isize, up: isize| {
        let column = (x.floor() as isize + right).rem_euclid(level.width as isize) as usize;
        let row = (y.floor() as isize + up).clamp(0, level.height as isize - 1) as usize;
        level.texel(row * level.width + column, encoding)
    };
    let across = |up| at(0, up).lerp(at(1, up), x - x.floor());
    across(0).lerp(across(1), y - y.floor())
}

pub fn from_panorama(image: &Image) -> Image {
    let (source, encoding) = (&image.levels[0], image.encoding);
    let side = (source.width / 4).clamp(1, 2048);
    let colour = |direction| look_up(source, encoding, direction);
    let texels = match source.texels {
        Texels::U8(_) => Texels::U8(paint(side, |direction| Texel::encode(colour(direction), encoding))),
        _ => Texels::F32(paint(side, |direction| colour(direction).into())),
    };
    Image::new(Level { width: side, height: side, texels }, 6, encoding, image.has_alpha)
}

/// The faces are square and of one size.
pub fn from_faces(faces: &[&Image]) -> Image {
    let ([side, _], encoding) = (faces[0].size(), faces[0].encoding);
    // A cube's rows run from the top, as they do in the files.
    let rows = || faces.iter().flat_map(|face| (0..side).rev().map(move |row| (&face.levels[0], row * side)));
    let colours = || rows().flat_map(|(level, start)| (start..start + side).map(move |at| level.texel(at, encoding)));
    let texels = if faces.iter().all(|face| matches!(face.levels[0].texels, Texels::U8(_))) {
        Texels::U8(colours().map(|colour| Texel::encode(colour, encoding)).collect())
    } else {
        Texels::F32(colours().map(Vec4::into).collect())
    };
    Image::new(Level { width: side, height: side, texels }, 6, encoding, faces[0].has_alpha)
}

/// Bilinear within a face. The opposite of `direction`.
fn look_up_in_cube(level: &Level, encoding: Encoding, direction: Vec3) -> Vec4 {
    let axis = direction.abs().max_position();
    let (face, Vec3 { x, y, z }) = (2 * axis + usize::from(direction[axis] < 0.0), direction / direction[axis].abs());
    let on_face = Vec2::from([[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face]);
    let (side, last) = (level.width, level.width as f32 - 1.0);
    let place = ((on_face + 1.0) / 2.0 * side as f32 - 0.5).clamp(Vec2::ZERO, Vec2::splat(last));
    let at = |column: f32, row: f32| level.texel((face * side + row as usize) * side + column as usize, encoding);
    let across = |row| at(place.x.floor(), row).lerp(at(place.x.ceil(), row), place.x.fract());
    across(place.y.floor()).lerp(across(place.y.ceil()), place.y.fract())
}

/// A cube's axes are left-handed, so its +Z face comes to lie ahead, towards -Z, and nothing is mirrored.
pub fn to_panorama(cube: &Image) -> Image {
    let source = cube.levels.iter().find(|level| level.width <= 1024).expect("the last level is one texel wide");
    let (width, height, encoding) = (4 * source.width, 2 * source.width, cube.encoding);
    let colours = (0..width * height).into_par_iter().map(|index| {
        let at = (Vec2::new((index % width) as f32, (index / width) as f32) + 0.5) / Vec2::new(2.0, 1.0);
        look_up_in_cube(source, encoding, direction_at(at / height as f32) * Vec3::new(1.0, 1.0, -1.0))
    });
    let texels = match source.texels {
        Texels::U8(_) => Texels::U8(colours.map(|colour| Texel::encode(colour, encoding)).collect()),
        _ => Texels::F32(colours.map(Vec4::into).collect()),
    };
    Image::new(Level { width, height, texels }, 1, encoding, cube.has_alpha)
}
