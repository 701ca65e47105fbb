//! Makes the demo's textures, mostly from noise on the sphere of directions.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, ivec3, vec3};
use image::{Rgb, Rgb32FImage, RgbImage, Rgba, RgbaImage};

/// Returns value noise from 0 to 1: random numbers at the corners of unit cubes, blended smoothly.
fn value_noise(point: Vec3) -> f32 {
    let cell = point.floor().as_ivec3();
    let eased = point.fract_gl().map(|t| t * t * (3.0 - 2.0 * t));
    let mut sum = 0.0;
    for index in 0..8 {
        let corner = ivec3(index & 1, (index >> 1) & 1, index >> 2);
        let random = xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&(cell + corner))) as f32 / u64::MAX as f32;
        let weight = (1.0 - (corner.as_vec3() - eased).abs()).element_product();
        sum += random * weight;
    }
    sum
}

/// Returns fractal noise from 0 to 1. Each octave has about twice the frequency and half the amplitude of the last.
fn fractal_noise(point: Vec3, octaves: i32) -> f32 {
    let mut sum = 0.0;
    let mut total_amplitude = 0.0;
    for octave in 0..octaves {
        let amplitude = 0.55f32.powi(octave);
        sum += amplitude * value_noise(point * 2.07f32.powi(octave) + 7.3 * octave as f32);
        total_amplitude += amplitude;
    }
    sum / total_amplitude
}

fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Returns the direction through a pixel of an equirectangular panorama, which is twice as wide as it is high.
fn direction_through(x: u32, y: u32, width: u32) -> Vec3 {
    let longitude = (x as f32 + 0.5) / width as f32 * TAU - PI;
    let latitude = PI / 2.0 - (y as f32 + 0.5) / width as f32 * TAU;
    vec3(latitude.cos() * longitude.sin(), latitude.sin(), -latitude.cos() * longitude.cos())
}

fn to_bytes(colour: Vec3) -> [u8; 3] {
    (colour * 255.0).round().to_array().map(|channel| channel as u8)
}

/// Returns the planet's surface, with the cloud cover as its alpha.
pub fn planet() -> RgbaImage {
    RgbaImage::from_fn(1024, 512, |x, y| {
        let direction = direction_through(x, y, 1024);
        let altitude = fractal_noise(direction * 1.9 + 4.0, 7) - 0.515;
        let sea = vec3(0.03, 0.13, 0.36).lerp(vec3(0.08, 0.42, 0.58), smoothstep(-0.07, 0.0, altitude));

        let dryness = smoothstep(0.45, 0.62, fractal_noise(direction * 3.0 + 20.0, 5) + 0.12 - 0.3 * direction.y.abs());
        let lowland = vec3(0.17, 0.38, 0.14).lerp(vec3(0.74, 0.62, 0.38), dryness);
        let land = lowland.lerp(vec3(0.45, 0.38, 0.32), smoothstep(0.08, 0.16, altitude));
        let mottled_land = land * (0.8 + 0.4 * fractal_noise(direction * 30.0, 3));

        let ice = smoothstep(0.88, 0.91, direction.y.abs() + altitude * 0.6);
        let surface = sea.lerp(mottled_land, smoothstep(-0.002, 0.002, altitude)).lerp(Vec3::splat(0.93), ice);

        let swirl = vec3(fractal_noise(direction * 2.5 + 9.0, 3), fractal_noise(direction * 2.5 + 31.0, 3), 0.0) * 2.5;
        let cloud = smoothstep(0.52, 0.72, fractal_noise(direction * vec3(2.5, 5.0, 2.5) + swirl, 6));
        let [red, green, blue] = to_bytes(surface);
        Rgba([red, green, blue, (cloud * 255.0) as u8])
    })
}

/// Returns a night sky with a band of glowing gas.
pub fn nebula() -> RgbImage {
    RgbImage::from_fn(2048, 1024, |x, y| {
        let direction = direction_through(x, y, 2048);
        let band = (-(direction.dot(vec3(-0.45, 0.89, 0.05)) * 3.5).powi(2)).exp();
        let glow = band * smoothstep(0.3, 0.8, fractal_noise(direction * 4.0, 6));
        let redness = smoothstep(0.35, 0.65, fractal_noise(direction * 2.0 + 11.0, 3));
        let tint = vec3(0.13, 0.19, 0.42).lerp(vec3(0.42, 0.16, 0.34), redness);
        Rgb(to_bytes(vec3(0.012, 0.016, 0.04) + tint * glow * 0.75))
    })
}

/// Returns a normal map of bevelled square tiles, each 64 pixels wide.
pub fn tiles() -> RgbImage {
    let slope = |pixel: u32| {
        let from_tile_centre = (pixel % 64) as f32 + 0.5 - 32.0;
        from_tile_centre.signum() * smoothstep(25.0, 31.0, from_tile_centre.abs())
    };
    RgbImage::from_fn(512, 512, |x, y| Rgb(to_bytes(vec3(slope(x), -slope(y), 1.2).normalize() * 0.5 + 0.5)))
}

/// Returns a sky in linear light. It has the glow around the sun, and leaves the sun itself to the scene.
pub fn afternoon() -> Rgb32FImage {
    let haze = vec3(0.62, 0.6, 0.58);
    let towards_sun = vec3(-2.0, 1.4, 1.0).normalize();
    Rgb32FImage::from_fn(1024, 512, |x, y| {
        let direction = direction_through(x, y, 1024);
        let up = direction.y;
        if up <= 0.0 {
            let ground = vec3(0.1, 0.095, 0.085).lerp(haze, smoothstep(-0.3, 0.02, up).powi(3));
            return Rgb(ground.to_array());
        }
        let glow = direction.dot(towards_sun).max(0.0);
        let clear_sky = haze.lerp(vec3(0.1, 0.22, 0.55), up.powf(0.45)) + vec3(1.6, 1.15, 0.6) * glow.powi(24);
        let on_cloud_layer = direction / (up + 0.25) * 1.6;
        let cloud = smoothstep(0.52, 0.7, fractal_noise(on_cloud_layer, 6)) * smoothstep(0.0, 0.15, up);
        Rgb(clear_sky.lerp(vec3(0.95, 0.88, 0.8) * (0.8 + glow * glow), cloud).to_array())
    })
}
