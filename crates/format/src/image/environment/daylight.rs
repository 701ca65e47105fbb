//! A clear sky, from the sunlight that the Earth's air scatters once.
//!
//! The method is that of Nishita et al., "Display of the Earth Taking into Account Atmospheric Scattering" (1993). The
//! air is that of Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering Technique" (2020). Lengths
//! are in kilometres, and positions are measured from the Earth's centre.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::image::cube::panorama_direction;
use crate::image::{Image, Level, Texels};

const WIDTH: usize = 256;
const GROUND_RADIUS: f32 = 6360.0;
const AIR_RADIUS: f32 = 6440.0;
const EYE: Vec3 = Vec3::new(0.0, GROUND_RADIUS + 0.5, 0.0);
const GROUND_ALBEDO: f32 = 0.2;

/// The share of red, green and blue that the molecules scatter in a kilometre at sea level.
const RAYLEIGH_SCATTERING: Vec3 = Vec3::new(5.802e-3, 13.558e-3, 33.1e-3);
const RAYLEIGH_SCALE_HEIGHT: f32 = 8.0;
/// The same for haze, which scatters all colours alike and mostly forwards.
const MIE_SCATTERING: f32 = 3.996e-3;
const MIE_EXTINCTION: f32 = 4.4e-3;
const MIE_SCALE_HEIGHT: f32 = 1.2;
const MIE_ANISOTROPY: f32 = 0.8;
/// Ozone absorbs in a layer high up, which keeps the sky blue at dusk.
const OZONE_ABSORPTION: Vec3 = Vec3::new(0.65e-3, 1.881e-3, 0.085e-3);
const OZONE_HEIGHT: f32 = 25.0;
const OZONE_HALF_THICKNESS: f32 = 15.0;

/// Light that is scattered more than once is taken to be this share of the sunlight, spread evenly. It includes what
/// the ground sends back up, and makes the sky paler.
const MULTIPLE_SCATTERING: Vec3 = Vec3::new(1.1, 0.9, 0.7);
/// The sky is as bright as under a sun of this `intensity`. With the default sun, shadows are then as light as they
/// look.
const SUN_INTENSITY: f32 = 3.0;
/// The sun takes about this angle, in radians, to sink below the horizon.
const SUNSET_ANGLE: f32 = 0.02;
const VIEW_STEPS: usize = 20;
const SUN_STEPS: usize = 8;

/// Returns an equirectangular image of the sky's linear light, without the sun's disc. `to_sun` is a unit vector.
pub fn panorama(to_sun: Vec3) -> Image {
    let size = Vec2::new(WIDTH as f32, WIDTH as f32 / 2.0);
    let texel = |index: usize| {
        let centre = Vec2::new((index % WIDTH) as f32, (index / WIDTH) as f32) + 0.5;
        sky_light(panorama_direction(centre / size), to_sun).extend(1.0).into()
    };
    let texels = (0..WIDTH * WIDTH / 2).into_par_iter().map(texel).collect();
    Image::opaque_data(Level { width: WIDTH, height: WIDTH / 2, texels: Texels::F32(texels) })
}

/// Returns the share of the sun's light that reaches the ground, compared with a sun that is straight overhead.
pub fn sun_tint(to_sun: Vec3) -> Vec3 {
    sunlight_at(EYE, to_sun) / sunlight_at(EYE, Vec3::Y)
}

/// The air at one height, per kilometre.
struct Air {
    rayleigh: Vec3,
    mie: f32,
    extinction: Vec3,
}

impl Air {
    fn at(position: Vec3) -> Self {
        let height = (position.length() - GROUND_RADIUS).max(0.0);
        let rayleigh = RAYLEIGH_SCATTERING * (-height / RAYLEIGH_SCALE_HEIGHT).exp();
        let haze = (-height / MIE_SCALE_HEIGHT).exp();
        let ozone = (1.0 - (height - OZONE_HEIGHT).abs() / OZONE_HALF_THICKNESS).max(0.0);
        let extinction = rayleigh + MIE_EXTINCTION * haze + OZONE_ABSORPTION * ozone;
        Self { rayleigh, mie: MIE_SCATTERING * haze, extinction }
    }
}

/// Returns the distances along a ray to where it enters and leaves a sphere about the Earth's centre.
fn crossings(origin: Vec3, direction: Vec3, radius: f32) -> Option<[f32; 2]> {
    let closest = -origin.dot(direction);
    let half_chord_squared = (radius - origin.length()) * (radius + origin.length()) + closest * closest;
    (half_chord_squared >= 0.0).then(|| [closest - half_chord_squared.sqrt(), closest + half_chord_squared.sqrt()])
}

fn distance_to_space(origin: Vec3, direction: Vec3) -> f32 {
    crossings(origin, direction, AIR_RADIUS).map_or(0.0, |[_, exit]| exit)
}

/// Divides a way into steps that grow longer, since the air is thickest at its start. Returns each middle and length.
fn steps(length: f32, count: usize) -> impl Iterator<Item = (f32, f32)> {
    let boundary = move |index: usize| length * (index as f32 / count as f32).powi(2);
    (0..count).map(move |index| ((boundary(index) + boundary(index + 1)) / 2.0, boundary(index + 1) - boundary(index)))
}

/// Returns the share of the sun's light that arrives at a point in the air.
fn sunlight_at(position: Vec3, to_sun: Vec3) -> Vec3 {
    let horizon_dip = (GROUND_RADIUS / position.length()).min(1.0).acos();
    let above_horizon = position.normalize().dot(to_sun).clamp(-1.0, 1.0).asin() + horizon_dip;
    let mut optical_depth = Vec3::ZERO;
    for (distance, length) in steps(distance_to_space(position, to_sun), SUN_STEPS) {
        optical_depth += Air::at(position + to_sun * distance).extinction * length;
    }
    (-optical_depth).exp() * (above_horizon / SUNSET_ANGLE).clamp(0.0, 1.0)
}

fn sky_light(direction: Vec3, to_sun: Vec3) -> Vec3 {
    let cosine = direction.dot(to_sun);
    let rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    // This is Henyey and Greenstein's phase function.
    let squared = MIE_ANISOTROPY * MIE_ANISOTROPY;
    let mie_phase = (1.0 - squared) / (4.0 * PI * (1.0 + squared - 2.0 * MIE_ANISOTROPY * cosine).powf(1.5));
    let to_ground = crossings(EYE, direction, GROUND_RADIUS).map(|[entry, _]| entry).filter(|entry| *entry > 0.0);

    let mut light = Vec3::ZERO;
    let mut transmittance = Vec3::ONE;
    for (distance, length) in steps(to_ground.unwrap_or(distance_to_space(EYE, direction)), VIEW_STEPS) {
        let position = EYE + direction * distance;
        let air = Air::at(position);
        let once = (air.rayleigh * rayleigh_phase + air.mie * mie_phase) * sunlight_at(position, to_sun);
        let more_often = (air.rayleigh + air.mie) * skylight_at(position, to_sun) / (4.0 * PI);
        let through_step = (-air.extinction * length).exp();
        light += transmittance * (once + more_often) * (1.0 - through_step) / air.extinction;
        transmittance *= through_step;
    }
    if to_ground.is_some() {
        let arriving = sunlight_at(EYE, to_sun) * to_sun.y.max(0.0) + skylight_at(EYE, to_sun) / 4.0;
        light += transmittance * arriving * GROUND_ALBEDO / PI / SUN_INTENSITY;
    }
    // A light of intensity 1 gives an irradiance of pi.
    light * PI * SUN_INTENSITY
}

/// Estimates the light that arrives at a point from the rest of the sky, by the sunlight in the air high above it.
fn skylight_at(position: Vec3, to_sun: Vec3) -> Vec3 {
    let high_above = position.normalize() * (GROUND_RADIUS + OZONE_HEIGHT);
    let dusk = (position.normalize().dot(to_sun) * 3.0 + 0.4).clamp(0.0, 1.0);
    MULTIPLE_SCATTERING * sunlight_at(high_above, to_sun) * dusk
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sun_at(degrees: f32) -> Vec3 {
        Vec2::from_angle(degrees.to_radians()).extend(0.0)
    }

    #[test]
    fn the_sky_is_blue_by_day_red_towards_a_setting_sun_and_dark_at_night() {
        let by_day = sky_light(Vec3::Y, sun_at(40.0));
        assert!(by_day.z > 1.3 * by_day.y && by_day.y > 1.3 * by_day.x, "{by_day}");
        let at_sunset = sky_light(sun_at(2.0), sun_at(1.0));
        assert!(at_sunset.x > 2.0 * at_sunset.z, "{at_sunset}");
        let at_dusk = sky_light(Vec3::Y, sun_at(-2.0));
        assert!(at_dusk.z > at_dusk.x && at_dusk.z < by_day.z / 3.0 && at_dusk.z > by_day.z / 300.0, "{at_dusk}");
        assert!(sky_light(Vec3::Y, sun_at(-30.0)).max_element() < 1e-6);
    }

    #[test]
    fn the_sun_reddens_as_it_sinks_and_then_goes_out() {
        assert_eq!(sun_tint(Vec3::Y), Vec3::ONE);
        let low = sun_tint(sun_at(4.0));
        assert!(low.x > low.y && low.y > 3.0 * low.z, "{low}");
        assert_eq!(sun_tint(sun_at(-2.0)), Vec3::ZERO);
    }
}
