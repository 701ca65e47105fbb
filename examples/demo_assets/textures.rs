//! Pictures made of noise.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec3};
use image::{Rgb, Rgb32FImage, RgbImage, Rgba, RgbaImage};

/// Smooth, from 0 to 1.
fn noise(point: Vec3) -> f32 {
    let (cell, ease) = (point.floor().as_ivec3(), point.fract_gl().map(|t| t * t * (3.0 - 2.0 * t)));
    let corner = |index: i32| {
        let step = glam::ivec3(index & 1, index >> 1 & 1, index >> 2);
        let random = xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&(cell + step))) as f32 / u64::MAX as f32;
        random * (1.0 - (step.as_vec3() - ease).abs()).element_product()
    };
    (0..8).map(corner).sum()
}

fn fractal(point: Vec3, layers: i32) -> f32 {
    let weight = |layer| 0.55f32.powi(layer);
    (0..layers).map(|layer| weight(layer) * noise(point * 2.07f32.powi(layer) + 7.3 * layer as f32)).sum::<f32>()
        / (0..layers).map(weight).sum::<f32>()
}

fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Through a pixel of an equirectangular picture.
fn direction(x: u32, y: u32, width: u32) -> Vec3 {
    let (longitude, latitude) =
        ((x as f32 + 0.5) / width as f32 * TAU - PI, PI / 2.0 - (y as f32 + 0.5) / width as f32 * TAU);
    vec3(latitude.cos() * longitude.sin(), latitude.sin(), -latitude.cos() * longitude.cos())
}

fn bytes(colour: Vec3) -> [u8; 3] {
    (colour * 255.0).round().to_array().map(|channel| channel as u8)
}

/// The ground, with cloud cover as its alpha.
pub fn planet() -> RgbaImage {
    RgbaImage::from_fn(1024, 512, |x, y| {
        let at = direction(x, y, 1024);
        let height = fractal(at * 1.9 + 4.0, 7) - 0.515;
        let sea = vec3(0.03, 0.13, 0.36).lerp(vec3(0.08, 0.42, 0.58), ramp(-0.07, 0.0, height));
        let dry = ramp(0.45, 0.62, fractal(at * 3.0 + 20.0, 5) + 0.12 - 0.3 * at.y.abs());
        let land = vec3(0.17, 0.38, 0.14)
            .lerp(vec3(0.74, 0.62, 0.38), dry)
            .lerp(vec3(0.45, 0.38, 0.32), ramp(0.08, 0.16, height));
        let ice = ramp(0.88, 0.91, at.y.abs() + height * 0.6);
        let ground = sea
            .lerp(land * (0.8 + 0.4 * fractal(at * 30.0, 3)), ramp(-0.002, 0.002, height))
            .lerp(Vec3::splat(0.93), ice);
        let swirl = vec3(fractal(at * 2.5 + 9.0, 3), fractal(at * 2.5 + 31.0, 3), 0.0) * 2.5;
        let cloud = ramp(0.52, 0.72, fractal(at * vec3(2.5, 5.0, 2.5) + swirl, 6));
        let [red, green, blue] = bytes(ground);
        Rgba([red, green, blue, (cloud * 255.0) as u8])
    })
}

pub fn nebula() -> RgbImage {
    RgbImage::from_fn(2048, 1024, |x, y| {
        let at = direction(x, y, 2048);
        let band = (-(at.dot(vec3(-0.45, 0.89, 0.05)) * 3.5).powi(2)).exp();
        let glow = band * ramp(0.3, 0.8, fractal(at * 4.0, 6));
        let tint = vec3(0.13, 0.19, 0.42).lerp(vec3(0.42, 0.16, 0.34), ramp(0.35, 0.65, fractal(at * 2.0 + 11.0, 3)));
        Rgb(bytes(vec3(0.012, 0.016, 0.04) + tint * glow * 0.75))
    })
}

/// A normal map of bevelled square tiles.
pub fn tiles() -> RgbImage {
    RgbImage::from_fn(512, 512, |x, y| {
        let slope = |at: u32| {
            let across = (at % 64) as f32 + 0.5 - 32.0;
            across.signum() * ramp(25.0, 31.0, across.abs())
        };
        Rgb(bytes(vec3(slope(x), -slope(y), 1.2).normalize() * 0.5 + 0.5))
    })
}

/// A sky in linear light. It has the glow around the sun, and leaves the sun itself to the scene.
pub fn afternoon() -> Rgb32FImage {
    Rgb32FImage::from_fn(1024, 512, |x, y| {
        let at = direction(x, y, 1024);
        let glow = at.dot(vec3(-2.0, 1.4, 1.0).normalize()).max(0.0);
        let clear = vec3(0.62, 0.6, 0.58).lerp(vec3(0.1, 0.22, 0.55), at.y.max(0.0).powf(0.45))
            + vec3(1.6, 1.15, 0.6) * glow.powi(24);
        let cloud = ramp(0.52, 0.7, fractal(at / (at.y.abs() + 0.25) * 1.6, 6)) * ramp(0.0, 0.15, at.y);
        let sky = clear.lerp(vec3(0.95, 0.88, 0.8) * (0.8 + glow * glow), cloud);
        let ground = vec3(0.1, 0.095, 0.085).lerp(vec3(0.62, 0.6, 0.58), ramp(-0.3, 0.02, at.y).powi(3));
        Rgb(if at.y > 0.0 { sky } else { ground }.to_array())
    })
}
