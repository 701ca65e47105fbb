//! The images that are made from formulas, which users name as `builtin:noise` and the like.

use std::f32::consts::TAU;
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3, Vec4};

use super::{Image, Level, Texels};

pub const NAMES: [&str; 6] = ["noise", "clouds", "testcard", "sky", "black", "noise3d"];

const NOISE_SIDE: usize = 256;
const VOLUME_NOISE_SIDE: usize = 32;

/// Returns one of the images in `NAMES`. Each is made once, when it is first asked for.
pub fn named(name: &str) -> Option<Arc<Image>> {
    static CACHE: [OnceLock<Arc<Image>>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
    let index = NAMES.iter().position(|known| *known == name)?;
    Some(CACHE[index].get_or_init(|| Arc::new(generate(name))).clone())
}

fn generate(name: &str) -> Image {
    match name {
        "noise" => paint_texels([NOISE_SIDE; 2], white_noise),
        "noise3d" => volume_noise(),
        "clouds" => paint_opaque([256, 256], sepia_clouds),
        "testcard" => paint_opaque([640, 360], test_card),
        "sky" => paint_opaque([512, 256], sky),
        _ => Image::solid([0, 0, 0, 255], 1),
    }
}

/// Makes a 3D texture with an independent random value in each channel of each texel.
fn volume_noise() -> Image {
    let random_texel = |index: usize| (xxhash_rust::xxh3::xxh3_64(&(index as u32).to_le_bytes()) as u32).to_le_bytes();
    let texels = Texels::U8((0..VOLUME_NOISE_SIDE.pow(3)).map(random_texel).collect());
    Image::volume(Level { width: VOLUME_NOISE_SIDE, height: VOLUME_NOISE_SIDE, texels })
}

/// Makes an image from a function of each texel's column and row.
fn paint_texels([width, height]: [usize; 2], colour: impl Fn(usize, usize) -> Vec4) -> Image {
    let mut texels = Vec::with_capacity(width * height);
    for y in 0..height {
        for x in 0..width {
            texels.push(colour(x, y).to_array().map(|channel| (channel * 255.0).round() as u8));
        }
    }
    Image::opaque_data(Level { width, height, texels: Texels::U8(texels) })
}

/// Makes an image from a function of each texel's UV.
fn paint_opaque([width, height]: [usize; 2], colour: impl Fn(Vec2) -> Vec3) -> Image {
    paint_texels([width, height], |x, y| {
        let uv = (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32);
        colour(uv).extend(1.0)
    })
}

/// Hashes a cell to a value from 0 to 1. The values repeat every 256 cells.
fn random(x: usize, y: usize, seed: usize) -> f32 {
    let hash = xxhash_rust::xxh3::xxh3_64(&[x as u8, y as u8, seed as u8]);
    f32::from(hash as u8) / 255.0
}

/// Green and alpha are red and blue moved by (37, 17). Shaders rely on that to make 3D noise with one read.
fn white_noise(x: usize, y: usize) -> Vec4 {
    let moved_x = x + NOISE_SIDE - 37;
    let moved_y = y + NOISE_SIDE - 17;
    Vec4::new(random(x, y, 0), random(moved_x, moved_y, 0), random(x, y, 1), random(moved_x, moved_y, 1))
}

/// Returns smooth value noise from 0 to 1, which tiles.
fn value_noise(uv: Vec2, cells_per_side: usize, seed: usize) -> f32 {
    let point = uv * cells_per_side as f32;
    let corner = |right: usize, up: usize| {
        random((point.x as usize + right) % cells_per_side, (point.y as usize + up) % cells_per_side, seed)
    };
    let blend = point.fract().map(|t| t * t * (3.0 - 2.0 * t));
    let below = corner(0, 0) + (corner(1, 0) - corner(0, 0)) * blend.x;
    let above = corner(0, 1) + (corner(1, 1) - corner(0, 1)) * blend.x;
    below + (above - below) * blend.y
}

/// Returns six octaves of value noise, from 0 to 1.
fn clouds(uv: Vec2) -> f32 {
    let mut sum = 0.0;
    for octave in 0..6 {
        // Seeds 0 and 1 belong to the white noise.
        let noise = value_noise(uv, 4 << octave, octave + 2);
        sum += (noise - 0.5) * 0.65f32.powi(octave as i32);
    }
    (0.5 + 0.6 * sum).clamp(0.0, 1.0)
}

fn sepia_clouds(uv: Vec2) -> Vec3 {
    const DARK: Vec3 = Vec3::new(0.2, 0.15, 0.1);
    const LIGHT: Vec3 = Vec3::new(0.95, 0.88, 0.75);
    DARK.lerp(LIGHT, clouds(uv))
}

/// The card has hues above, greys below, a grid, and a disc off the middle, so that every rotation and mirroring shows.
fn test_card(uv: Vec2) -> Vec3 {
    let grid_point = uv * Vec2::new(16.0, 9.0);
    let is_on_disc = grid_point.distance(Vec2::new(5.0, 5.5)) < 2.0;
    let is_on_grey_ramp = uv.y < 2.0 / 9.0;
    let is_on_grid_line = grid_point.fract().min_element() < 0.05;
    if is_on_disc {
        Vec3::new(1.0, 0.85, 0.3) * (0.4 + 0.8 * clouds(uv)).min(1.0)
    } else if is_on_grey_ramp {
        Vec3::splat(grid_point.x.floor() / 15.0)
    } else if is_on_grid_line {
        Vec3::splat(0.95)
    } else {
        let hue = Vec3::new(0.0, 1.0, 2.0).map(|channel| 0.5 + 0.45 * ((uv.x - channel / 3.0) * TAU).cos());
        hue * (0.35 + 0.65 * uv.y)
    }
}

/// Returns a point of an equirectangular panorama with a cloudy sky over mottled ground.
fn sky(uv: Vec2) -> Vec3 {
    const HAZE: Vec3 = Vec3::new(0.85, 0.87, 0.9);
    const GROUND: Vec3 = Vec3::new(0.36, 0.33, 0.24);
    const ZENITH: Vec3 = Vec3::new(0.2, 0.4, 0.8);

    let elevation = uv.y * 2.0 - 1.0;
    if elevation < 0.0 {
        return HAZE.lerp(GROUND * (0.5 + clouds(uv)), (-elevation * 20.0).min(1.0));
    }
    let cloud_cover = ((clouds(uv) - 0.5) * 4.0).clamp(0.0, 1.0) * (1.0 - elevation);
    HAZE.lerp(ZENITH, elevation.sqrt()).lerp(Vec3::ONE, cloud_cover)
}
