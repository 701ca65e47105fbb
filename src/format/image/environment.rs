//! An equirectangular image, blurred ahead of time into the light that surfaces of each roughness reflect.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, Vec4};

use super::cube::{look_up, paint};
use super::{Encoding, Image, Level, Texels};

/// Levels of `specular`, for roughness 0 to 1 in equal steps. `hotset/pbr.glsl` counts on this number.
const LEVELS: usize = 6;
const MIRROR_SIDE: usize = 256;
const SAMPLES: u32 = 48;

#[derive(Debug, PartialEq)]
pub struct Prefiltered {
    pub specular: std::sync::Arc<Image>,
    pub diffuse: std::sync::Arc<Image>,
}

pub fn prefilter(image: &Image) -> Prefiltered {
    let patches = patches(image);
    let level = |side: usize, colour: &(dyn Fn(Vec3) -> Vec4 + Sync)| Level {
        width: side,
        height: side,
        texels: Texels::F32(paint(side, |direction| colour(direction).with_w(1.0).into())),
    };
    let specular = (0..LEVELS).map(|index| {
        let (side, alpha) = (MIRROR_SIDE >> index, (index as f32 / (LEVELS - 1) as f32).powi(2));
        match index {
            0 => level(side, &|normal| look_up(at_most(image, 8 * side), image.encoding, normal)),
            // A narrow lobe covers little of the image, and a wide one so much that sampling would be noisy.
            1 | 2 => {
                let lobe = lobe(image, alpha);
                level(side, &|normal| sample(image, &lobe, normal))
            }
            _ => level(side, &|normal| gather(&patches, normal, |cosine| cosine * ggx((1.0 + cosine) / 2.0, alpha))),
        }
    });
    let cube = |levels| Image { faces: 6, levels, encoding: Encoding::Data, has_alpha: false }.into();
    let diffuse = level(16, &|normal| gather(&patches, normal, |cosine| cosine));
    Prefiltered { specular: cube(specular.collect()), diffuse: cube(vec![diffuse]) }
}

/// The largest level that is no wider than `width`.
fn at_most(image: &Image, width: usize) -> &Level {
    image.levels.iter().find(|level| level.width <= width).expect("the last level is one texel wide")
}

/// The GGX distribution, from the squared cosine between the normal and the half vector.
fn ggx(cosine_squared: f32, alpha: f32) -> f32 {
    alpha * alpha / (PI * (cosine_squared * (alpha * alpha - 1.0) + 1.0).powi(2))
}

/// Directions around +Z, spread as a GGX lobe is, each with the level whose texels fill the gaps between them.
fn lobe(image: &Image, alpha: f32) -> Vec<(Vec3, &Level)> {
    let one = |index: u32| {
        let (along, around) = ((index as f32 + 0.5) / SAMPLES as f32, index as f32 * PI * (3.0 - 5f32.sqrt()));
        let cosine_squared = (1.0 - along) / (1.0 + (alpha * alpha - 1.0) * along);
        let sine = (1.0 - cosine_squared).sqrt();
        let half = Vec3::new(sine * around.cos(), sine * around.sin(), cosine_squared.sqrt());
        let solid_angle = 4.0 / (SAMPLES as f32 * ggx(cosine_squared, alpha));
        (2.0 * half.z * half - Vec3::Z, at_most(image, ((TAU / solid_angle.sqrt()) as usize).max(4)))
    };
    (0..SAMPLES).map(one).filter(|(direction, _)| direction.z > 0.0).collect()
}

fn sample(image: &Image, lobe: &[(Vec3, &Level)], normal: Vec3) -> Vec4 {
    let right = Vec3::Y.cross(normal).normalize_or(Vec3::X);
    let basis = glam::Mat3::from_cols(right, normal.cross(right), normal);
    let weighted =
        |&(local, level): &(Vec3, &Level)| look_up(level, image.encoding, basis * local).with_w(1.0) * local.z;
    let sum: Vec4 = lobe.iter().map(weighted).sum();
    sum / sum.w
}

/// The whole sphere in coarse patches: direction, and light and solid angle together.
fn patches(image: &Image) -> Vec<(Vec3, Vec4)> {
    const WIDTH: usize = 64;
    let patch = |index: usize| {
        let longitude = ((index % WIDTH) as f32 + 0.5) / WIDTH as f32 * TAU - PI;
        let latitude = ((index / WIDTH) as f32 + 0.5) / WIDTH as f32 * TAU - PI / 2.0;
        let direction = Vec3::new(latitude.cos() * longitude.sin(), latitude.sin(), -latitude.cos() * longitude.cos());
        (direction, look_up(at_most(image, WIDTH), image.encoding, direction).with_w(1.0) * latitude.cos())
    };
    (0..WIDTH * WIDTH / 2).map(patch).collect()
}

fn gather(patches: &[(Vec3, Vec4)], normal: Vec3, weight: impl Fn(f32) -> f32) -> Vec4 {
    let facing =
        patches.iter().map(|&(direction, light)| (direction.dot(normal), light)).filter(|&(cosine, _)| cosine > 0.0);
    let sum: Vec4 = facing.map(|(cosine, light)| light * weight(cosine)).sum();
    sum / sum.w
}
