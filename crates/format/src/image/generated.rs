//! Images that are made from formulas, and named as `builtin:noise` and the like.

use std::f32::consts::TAU;
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3, Vec4};

use super::{Encoding, Image, Level, Texels};

pub const NAMES: [&str; 5] = ["noise", "clouds", "testcard", "sky", "black"];

pub fn named(name: &str) -> Option<Arc<Image>> {
    static MADE: [OnceLock<Arc<Image>>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
    let make = || match name {
        "noise" => paint([256, 256], |texel, _| noise(texel)),
        "clouds" => paint([256, 256], |_, uv| {
            Vec3::new(0.2, 0.15, 0.1).lerp(Vec3::new(0.95, 0.88, 0.75), clouds(uv)).extend(1.0)
        }),
        "testcard" => paint([640, 360], |_, uv| test_card(uv).extend(1.0)),
        "sky" => paint([512, 256], |_, uv| sky(uv).extend(1.0)),
        _ => Image::solid([0, 0, 0, 255], 1),
    };
    Some(MADE[NAMES.iter().position(|other| *other == name)?].get_or_init(|| Arc::new(make())).clone())
}

fn paint([width, height]: [usize; 2], colour: impl Fn([usize; 2], Vec2) -> Vec4) -> Image {
    let texel = |index: usize| {
        let (x, y) = (index % width, index / width);
        let uv = (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32);
        colour([x, y], uv).to_array().map(|value| (value * 255.0).round() as u8)
    };
    Image::new(
        Level { width, height, texels: Texels::U8((0..width * height).map(texel).collect()) },
        1,
        Encoding::Data,
        false,
    )
}

fn random(cell: [usize; 3]) -> f32 {
    f32::from(xxhash_rust::xxh3::xxh3_64(&cell.map(|number| number as u8)) as u8) / 255.0
}

/// Green and alpha are red and blue moved by (37, 17). Shaders count on that to make 3D noise with one read.
fn noise([x, y]: [usize; 2]) -> Vec4 {
    let (left, below) = (x + 256 - 37, y + 256 - 17);
    Vec4::new(random([x, y, 0]), random([left, below, 0]), random([x, y, 1]), random([left, below, 1]))
}

/// From 0 to 1. It tiles.
fn clouds(uv: Vec2) -> f32 {
    let layer = |octave: usize| {
        let (cells, at) = (4 << octave, uv * (4 << octave) as f32);
        let corner = |right, up| random([(at.x as usize + right) % cells, (at.y as usize + up) % cells, octave + 2]);
        let ease = at.fract().map(|t| t * t * (3.0 - 2.0 * t));
        let row = |up| corner(0, up) + (corner(1, up) - corner(0, up)) * ease.x;
        (row(0) + (row(1) - row(0)) * ease.y - 0.5) * 0.65f32.powi(octave as i32)
    };
    (0.5 + 0.6 * (0..6).map(layer).sum::<f32>()).clamp(0.0, 1.0)
}

/// Hues above, greys below, a grid, and a disc off the middle, so that every turn and mirror shows.
fn test_card(uv: Vec2) -> Vec3 {
    let point = uv * Vec2::new(16.0, 9.0);
    let hue = Vec3::new(0.0, 1.0, 2.0).map(|third| 0.5 + 0.45 * ((uv.x - third / 3.0) * TAU).cos());
    if point.distance(Vec2::new(5.0, 5.5)) < 2.0 {
        Vec3::new(1.0, 0.85, 0.3) * (0.4 + 0.8 * clouds(uv)).min(1.0)
    } else if uv.y < 2.0 / 9.0 {
        Vec3::splat(point.x.floor() / 15.0)
    } else if point.fract().min_element() < 0.05 {
        Vec3::splat(0.95)
    } else {
        hue * (0.35 + 0.65 * uv.y)
    }
}

/// Equirectangular.
fn sky(uv: Vec2) -> Vec3 {
    let (height, haze) = (uv.y * 2.0 - 1.0, Vec3::new(0.85, 0.87, 0.9));
    if height < 0.0 {
        return haze.lerp(Vec3::new(0.36, 0.33, 0.24) * (0.5 + clouds(uv)), (-height * 20.0).min(1.0));
    }
    let cover = ((clouds(uv) - 0.5) * 4.0).clamp(0.0, 1.0) * (1.0 - height);
    haze.lerp(Vec3::new(0.2, 0.4, 0.8), height.sqrt()).lerp(Vec3::ONE, cover)
}
