//! Prefilters an equirectangular panorama for image-based lighting. It is blurred ahead of time into the light that
//! surfaces of each roughness reflect, with the view taken to be along the normal.

pub mod daylight;
mod distribution;

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::cube::{self, paint_faces, panorama_direction, sample_panorama};
use super::{Encoding, Image, Level, Texels};
pub use distribution::{SKY_COLUMNS, SKY_ROWS, running_shares};

/// The mip levels of the specular map. `hotset/environment.glsl` relies on this number and on `level_roughness`.
const SPECULAR_LEVELS: usize = 6;
/// The side of the specular map's first level, which a perfect mirror reflects.
const MIRROR_SIDE: usize = 256;
const DIFFUSE_SIDE: usize = 32;
/// The width of the resampled panorama that all blurred levels are made from.
const WORKING_WIDTH: usize = 512;
/// The width of the coarse panorama whose every texel is summed for the wide lobes.
const COARSE_WIDTH: usize = 64;
/// Radiance is clamped to this, so that sums of it stay finite.
const MAX_RADIANCE: f32 = 1e12;
const MAX_PEAKS: usize = 256;
/// A texel counts as a peak only if it is this many times as bright as the mean.
const MIN_PEAK_CONTRAST: f32 = 10.0;

#[derive(Debug, PartialEq)]
pub struct Prefiltered {
    /// A cube map whose mip levels are blurred for ever greater roughness.
    pub specular: Arc<Image>,
    /// A cube map of the light that a white matte surface reflects, by its normal.
    pub diffuse: Arc<Image>,
    /// The running sum of the probabilities with which rays go to each cell of a grid over the panorama.
    /// This is empty for a sky that is too even to need such rays.
    pub distribution: Vec<f32>,
}

pub fn prefilter(panorama: &Image) -> Prefiltered {
    let radiances = resample(panorama);
    let (smooth, peaks) = separate_peaks(&radiances);
    let patches = coarse_patches(&smooth, &peaks);

    let mirror_source = panorama.level_within(4 * MIRROR_SIDE);
    let mirror = cube_level(MIRROR_SIDE, |normal| sample_panorama(mirror_source, Encoding::Srgb, normal).truncate());
    let mut specular_levels = vec![mirror];
    for level in 1..SPECULAR_LEVELS {
        let side = MIRROR_SIDE >> level;
        let alpha = level_roughness(level).powi(2);
        specular_levels.push(match lobe_sample_count(level) {
            Some(sample_count) => {
                let lobe = Lobe::new(&smooth, alpha, sample_count);
                cube_level(side, |normal| lobe.convolve(&peaks, normal))
            }
            None => cube_level(side, |normal| convolve(&patches, normal, |cosine| specular_weight(cosine, alpha))),
        });
    }
    let diffuse_level = cube_level(DIFFUSE_SIDE, |normal| convolve(&patches, normal, |cosine| cosine));
    Prefiltered {
        specular: cube_map(specular_levels),
        diffuse: cube_map(vec![diffuse_level]),
        distribution: distribution::cumulative_probabilities(&radiances, WORKING_WIDTH),
    }
}

/// More levels go to the smooth end, where a difference shows more.
fn level_roughness(level: usize) -> f32 {
    let fraction = level as f32 / (SPECULAR_LEVELS - 1) as f32;
    fraction * (1.0 + fraction) / 2.0
}

/// Narrow lobes are importance sampled. That would be noisy for wide ones, which get `None` and sum the whole sphere.
fn lobe_sample_count(level: usize) -> Option<u32> {
    match level {
        1 => Some(24),
        2 => Some(96),
        _ => None,
    }
}

fn cube_level(side: usize, colour: impl Fn(Vec3) -> Vec3 + Sync) -> Level {
    let texels = paint_faces(side, |direction| colour(direction).extend(1.0).into());
    Level { width: side, height: side, texels: Texels::F32(texels) }
}

fn cube_map(levels: Vec<Level>) -> Arc<Image> {
    let encoding = Encoding::Data;
    Arc::new(Image {
        kind: super::ImageKind::Cube,
        faces: cube::FACES,
        levels,
        encoding,
        has_alpha: false,
        blocks: None,
        original: None,
    })
}

/// The part of the sphere that one texel of a panorama covers.
struct TexelFootprint {
    direction: Vec3,
    solid_angle: f32,
}

impl TexelFootprint {
    /// The panorama is `width` texels wide and half as high.
    fn new(index: usize, width: usize) -> Self {
        let centre = Vec2::new((index % width) as f32, (index / width) as f32) + 0.5;
        let direction = panorama_direction(centre / width as f32 * Vec2::new(1.0, 2.0));
        let cos_latitude = direction.with_y(0.0).length();
        Self { direction, solid_angle: (TAU / width as f32).powi(2) * cos_latitude }
    }
}

/// Returns the linear radiance of each texel of the panorama at `WORKING_WIDTH`.
fn resample(panorama: &Image) -> Vec<Vec3> {
    let source = panorama.level_within(WORKING_WIDTH);
    let radiance = |index| {
        let direction = TexelFootprint::new(index, WORKING_WIDTH).direction;
        sample_panorama(source, Encoding::Srgb, direction).truncate().max(Vec3::ZERO).min(Vec3::splat(MAX_RADIANCE))
    };
    (0..WORKING_WIDTH * WORKING_WIDTH / 2).into_par_iter().map(radiance).collect()
}

/// The light of a very bright texel, such as the sun's, treated as a directional light.
struct Peak {
    direction: Vec3,
    /// Radiance times solid angle.
    irradiance: Vec3,
}

/// Clamps the brightest texels, and returns the smooth panorama and the light that was cut off. Sampling would miss
/// a sun or smear it into blocks, whereas peaks can be added exactly.
fn separate_peaks(radiances: &[Vec3]) -> (Image, Vec<Peak>) {
    let mut brightnesses: Vec<f32> = radiances.iter().map(|radiance| radiance.max_element()).collect();
    let mean = brightnesses.iter().sum::<f32>() / brightnesses.len() as f32;
    let (_, brightest_of_rest, _) = brightnesses.select_nth_unstable_by(MAX_PEAKS, |a, b| b.total_cmp(a));
    let threshold = brightest_of_rest.max(MIN_PEAK_CONTRAST * mean);

    let mut texels = Vec::new();
    let mut peaks = Vec::new();
    for (index, &radiance) in radiances.iter().enumerate() {
        let clamped = radiance.min(Vec3::splat(threshold));
        if clamped != radiance {
            let TexelFootprint { direction, solid_angle } = TexelFootprint::new(index, WORKING_WIDTH);
            peaks.push(Peak { direction, irradiance: (radiance - clamped) * solid_angle });
        }
        texels.push(clamped.extend(1.0).into());
    }
    let smooth = Level { width: WORKING_WIDTH, height: WORKING_WIDTH / 2, texels: Texels::F32(texels) };
    (Image::opaque_data(smooth), peaks)
}

/// The GGX normal distribution, from the squared cosine between the normal and the half vector.
fn ggx(cosine_squared: f32, alpha: f32) -> f32 {
    alpha * alpha / (PI * (cosine_squared * (alpha * alpha - 1.0) + 1.0).powi(2))
}

/// Returns the weight of light that arrives at this cosine to the normal, for a viewer along the normal.
fn specular_weight(cosine: f32, alpha: f32) -> f32 {
    let half_angle_cosine_squared = (1.0 + cosine.min(1.0)) / 2.0;
    cosine * ggx(half_angle_cosine_squared, alpha) / 4.0
}

/// Importance samples of the GGX lobe around +Z.
struct Lobe<'a> {
    alpha: f32,
    samples: Vec<LobeSample<'a>>,
}

struct LobeSample<'a> {
    direction: Vec3,
    weight: f32,
    /// The panorama's mip level whose texels are about as large as the gaps between the samples.
    level: &'a Level,
}

impl<'a> Lobe<'a> {
    fn new(panorama: &'a Image, alpha: f32, sample_count: u32) -> Self {
        let count = sample_count as f32;
        let mut samples = Vec::new();
        for index in 0..sample_count {
            // The half vectors lie on a spiral that turns by the golden angle at each step.
            let quantile = (index as f32 + 0.5) / count;
            let azimuth = index as f32 * PI * (3.0 - 5f32.sqrt());
            let cosine_squared = (1.0 - quantile) / (1.0 + (alpha * alpha - 1.0) * quantile);
            let sine = (1.0 - cosine_squared).sqrt();
            let half_vector = Vec3::new(sine * azimuth.cos(), sine * azimuth.sin(), cosine_squared.sqrt());
            let direction = 2.0 * half_vector.z * half_vector - Vec3::Z;
            if direction.z > 0.0 {
                let solid_angle = 4.0 / (count * ggx(cosine_squared, alpha));
                let width = (1.5 * TAU / solid_angle.sqrt()) as usize;
                let level = panorama.level_within(width.max(4));
                samples.push(LobeSample { direction, weight: direction.z / count, level });
            }
        }
        Self { alpha, samples }
    }

    /// Returns the weighted mean of the light in the lobe around `normal`.
    fn convolve(&self, peaks: &[Peak], normal: Vec3) -> Vec3 {
        let tangent = Vec3::Y.cross(normal).normalize_or(Vec3::X);
        let world_from_lobe = Mat3::from_cols(tangent, normal.cross(tangent), normal);
        // The sum of the weights builds up in `w`.
        let mut sum = Vec4::ZERO;
        for sample in &self.samples {
            let radiance = sample_panorama(sample.level, Encoding::Data, world_from_lobe * sample.direction);
            sum += radiance.with_w(1.0) * sample.weight;
        }
        let mut from_peaks = Vec3::ZERO;
        for peak in peaks {
            from_peaks += peak.irradiance * specular_weight(peak.direction.dot(normal).max(0.0), self.alpha);
        }
        (sum.truncate() + from_peaks) / sum.w
    }
}

/// A coarse piece of the sphere, or a peak, whose solid angle is zero.
struct Patch {
    direction: Vec3,
    /// Irradiance in `xyz` and solid angle in `w`, so that one vector operation weights both.
    light: Vec4,
}

fn coarse_patches(smooth: &Image, peaks: &[Peak]) -> Vec<Patch> {
    let level = smooth.level_within(COARSE_WIDTH);
    let mut patches = Vec::new();
    for index in 0..level.width * level.height {
        let TexelFootprint { direction, solid_angle } = TexelFootprint::new(index, level.width);
        patches.push(Patch { direction, light: level.texel(index, Encoding::Data).with_w(1.0) * solid_angle });
    }
    for peak in peaks {
        patches.push(Patch { direction: peak.direction, light: peak.irradiance.extend(0.0) });
    }
    patches
}

/// Returns the mean light of the whole sphere, weighted by a function of the cosine to `normal`.
fn convolve(patches: &[Patch], normal: Vec3, weight: impl Fn(f32) -> f32) -> Vec3 {
    let mut sum = Vec4::ZERO;
    for patch in patches {
        sum += patch.light * weight(patch.direction.dot(normal).max(0.0));
    }
    sum.truncate() / sum.w
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sun_of_one_texel_keeps_its_energy_at_every_roughness_and_draws_its_share_of_rays() {
        const SUN_TEXEL: usize = 1024 * 300 + 700;
        const SUN_RADIANCE: f32 = 50_000.0;
        let mut texels = vec![[0.0, 0.0, 0.0, 1.0]; 1024 * 512];
        texels[SUN_TEXEL] = [SUN_RADIANCE, 0.0, 0.0, 1.0];
        let light = prefilter(&Image::opaque_data(Level { width: 1024, height: 512, texels: Texels::F32(texels) }));
        let sun = TexelFootprint::new(SUN_TEXEL, 1024);

        for level in light.specular.levels[1..].iter().chain(&light.diffuse.levels) {
            let texel_area = (2.0 / level.width as f32).powi(2);
            let solid_angles = paint_faces(level.width, |direction| texel_area * direction.abs().max_element().powi(3));
            let mut energy = 0.0;
            for (index, solid_angle) in solid_angles.iter().enumerate() {
                energy += solid_angle * level.texel(index, Encoding::Data).x;
            }
            assert!((energy / (SUN_RADIANCE * sun.solid_angle) - 1.0).abs() < 0.05, "{energy} at {}", level.width);
        }

        let cell = 300 / 8 * SKY_COLUMNS + 700 / 8;
        assert!((0.75..0.85).contains(&(light.distribution[cell + 1] - light.distribution[cell])));
    }
}
