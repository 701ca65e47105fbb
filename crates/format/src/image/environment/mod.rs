//! An equirectangular image, blurred ahead of time into the light that surfaces of each roughness reflect.

mod distribution;

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

pub use distribution::{Distribution, SkyRay, on_sphere};
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::cube::{direction_at, look_up, paint};
use super::{Encoding, Image, Level, Texels};

/// Of `specular`. `hotset/environment.glsl` counts on this number, and on `roughness_of`.
const LEVELS: usize = 6;
const MIRROR_SIDE: usize = 256;
/// Of the copy that all but the mirror is made from.
const WIDTH: usize = 512;
const MOST_PEAKS: usize = 256;

#[derive(Debug, PartialEq)]
pub struct Prefiltered {
    pub specular: Arc<Image>,
    pub diffuse: Arc<Image>,
    pub distribution: Distribution,
}

/// A direction, and the light from it times its solid angle.
type Peak = (Vec3, Vec3);

/// More levels go to the smooth end, where a difference shows more.
fn roughness_of(level: usize) -> f32 {
    let share = level as f32 / (LEVELS - 1) as f32;
    share * (1.0 + share) / 2.0
}

pub fn prefilter(image: &Image) -> Prefiltered {
    let source = at_most(image, WIDTH);
    let resample = |index| {
        look_up(source, Encoding::Srgb, texel(index, WIDTH).0).truncate().max(Vec3::ZERO).min(Vec3::splat(1e12))
    };
    let lights: Vec<Vec3> = (0..WIDTH * WIDTH / 2).into_par_iter().map(resample).collect();
    let (smooth, peaks) = without_peaks(&lights);
    let patches = patches(&smooth, &peaks);
    let level = |side: usize, colour: &(dyn Fn(Vec3) -> Vec3 + Sync)| Level {
        width: side,
        height: side,
        texels: Texels::F32(paint(side, |direction| colour(direction).extend(1.0).into())),
    };
    let specular = (0..LEVELS).map(|index| {
        let (side, alpha) = (MIRROR_SIDE >> index, roughness_of(index).powi(2));
        match index {
            0 => level(side, &|normal| look_up(at_most(image, 4 * side), Encoding::Srgb, normal).truncate()),
            // A narrow lobe covers little of the image, and a wide one so much that sampling would be noisy.
            1 | 2 => {
                let lobe = lobe(&smooth, alpha, if index == 1 { 24 } else { 96 });
                level(side, &|normal| sample(&lobe, &peaks, alpha, normal))
            }
            _ => level(side, &|normal| gather(&patches, normal, |cosine| reflected(cosine, alpha))),
        }
    });
    let cube = |levels| Image { levels, ..Image::solid([0; 4], 6) }.into();
    let diffuse = level(32, &|normal| gather(&patches, normal, |cosine| cosine));
    Prefiltered {
        specular: cube(specular.collect()),
        diffuse: cube(vec![diffuse]),
        distribution: Distribution::new(&lights, WIDTH),
    }
}

/// The largest level that is no wider than `width`.
fn at_most(image: &Image, width: usize) -> &Level {
    image.levels.iter().find(|level| level.width <= width).expect("the last level is one texel wide")
}

/// Its direction and solid angle, in an image that is so wide and half as high.
fn texel(index: usize, width: usize) -> (Vec3, f32) {
    let at = (Vec2::new((index % width) as f32, (index / width) as f32) + 0.5) / width as f32;
    let direction = direction_at(at * Vec2::new(1.0, 2.0));
    (direction, (TAU / width as f32).powi(2) * direction.with_y(0.0).length())
}

/// Sampling would miss a sun or smear it into blocks, so the brightest texels are taken out and added exactly.
fn without_peaks(lights: &[Vec3]) -> (Image, Vec<Peak>) {
    let mut strengths = Vec::from_iter(lights.iter().map(|light| light.max_element()));
    let mean = strengths.iter().sum::<f32>() / strengths.len() as f32;
    let cap = strengths.select_nth_unstable_by(MOST_PEAKS, |a, b| b.total_cmp(a)).1.max(10.0 * mean);
    let (mut texels, mut peaks) = (Vec::new(), Vec::new());
    for (index, light) in lights.iter().enumerate() {
        let kept = light.min(Vec3::splat(cap));
        if kept != *light {
            let (direction, solid_angle) = texel(index, WIDTH);
            peaks.push((direction, (light - kept) * solid_angle));
        }
        texels.push(kept.extend(1.0).into());
    }
    let level = Level { width: WIDTH, height: WIDTH / 2, texels: Texels::F32(texels) };
    (Image::new(level, 1, Encoding::Data, false), peaks)
}

/// The GGX distribution, from the squared cosine between the normal and the half vector.
fn ggx(cosine_squared: f32, alpha: f32) -> f32 {
    alpha * alpha / (PI * (cosine_squared * (alpha * alpha - 1.0) + 1.0).powi(2))
}

/// The weight of light from this cosine off the normal, seen head on.
fn reflected(cosine: f32, alpha: f32) -> f32 {
    cosine * ggx((1.0 + cosine.min(1.0)) / 2.0, alpha) / 4.0
}

/// Directions around +Z, spread as a GGX lobe is, each with its weight and the level whose texels fill the gaps.
fn lobe(image: &Image, alpha: f32, samples: u32) -> Vec<(Vec3, f32, &Level)> {
    let one = |index: u32| {
        let (along, around) = ((index as f32 + 0.5) / samples as f32, index as f32 * PI * (3.0 - 5f32.sqrt()));
        let cosine_squared = (1.0 - along) / (1.0 + (alpha * alpha - 1.0) * along);
        let sine = (1.0 - cosine_squared).sqrt();
        let half = Vec3::new(sine * around.cos(), sine * around.sin(), cosine_squared.sqrt());
        let (direction, solid_angle) =
            (2.0 * half.z * half - Vec3::Z, 4.0 / (samples as f32 * ggx(cosine_squared, alpha)));
        (direction, direction.z / samples as f32, at_most(image, ((1.5 * TAU / solid_angle.sqrt()) as usize).max(4)))
    };
    (0..samples).map(one).filter(|(direction, ..)| direction.z > 0.0).collect()
}

fn sample(lobe: &[(Vec3, f32, &Level)], peaks: &[Peak], alpha: f32, normal: Vec3) -> Vec3 {
    let right = Vec3::Y.cross(normal).normalize_or(Vec3::X);
    let basis = glam::Mat3::from_cols(right, normal.cross(right), normal);
    let sum: Vec4 = lobe
        .iter()
        .map(|&(local, weight, level)| look_up(level, Encoding::Data, basis * local).with_w(1.0) * weight)
        .sum();
    let of_peaks: Vec3 =
        peaks.iter().map(|(direction, light)| light * reflected(direction.dot(normal).max(0.0), alpha)).sum();
    (sum.truncate() + of_peaks) / sum.w
}

/// The whole sphere in coarse patches: direction, and light and solid angle together. A peak covers none.
fn patches(smooth: &Image, peaks: &[Peak]) -> Vec<(Vec3, Vec4)> {
    let level = at_most(smooth, 64);
    let patch = |index: usize| {
        let (direction, solid_angle) = texel(index, level.width);
        (direction, level.texel(index, Encoding::Data).with_w(1.0) * solid_angle)
    };
    (0..level.width * level.height)
        .map(patch)
        .chain(peaks.iter().map(|&(direction, light)| (direction, light.extend(0.0))))
        .collect()
}

fn gather(patches: &[(Vec3, Vec4)], normal: Vec3, weight: impl Fn(f32) -> f32) -> Vec3 {
    let sum: Vec4 = patches.iter().map(|&(direction, light)| light * weight(direction.dot(normal).max(0.0))).sum();
    sum.truncate() / sum.w
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sun_of_one_texel_keeps_its_energy_at_every_roughness_and_draws_its_share_of_rays() {
        const SUN: usize = 1024 * 300 + 700;
        let mut texels = vec![[0.0, 0.0, 0.0, 1.0]; 1024 * 512];
        texels[SUN] = [50_000.0, 0.0, 0.0, 1.0];
        let light = prefilter(&Image::new(
            Level { width: 1024, height: 512, texels: Texels::F32(texels) },
            1,
            Encoding::Data,
            false,
        ));
        let (towards, solid_angle) = texel(SUN, 1024);
        for level in light.specular.levels[1..].iter().chain(&light.diffuse.levels) {
            let area = |direction: Vec3| (2.0 / level.width as f32).powi(2) * direction.abs().max_element().powi(3);
            let energy: f32 = paint(level.width, area)
                .iter()
                .enumerate()
                .map(|(at, area)| area * level.texel(at, Encoding::Data).x)
                .sum();
            assert!((energy / (50_000.0 * solid_angle) - 1.0).abs() < 0.05, "{energy} at {}", level.width);
        }
        let rays = (0..100).map(|index| {
            light.distribution.ray(Vec2::new((index as f32 * 0.618).fract(), (index as f32 + 0.5) / 100.0))
        });
        assert!((45..=55).contains(&rays.filter(|ray| ray.direction.dot(towards) > 0.995).count()));
    }
}
