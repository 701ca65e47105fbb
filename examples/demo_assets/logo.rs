//! The word "hotset" as pen strokes, each swept with a bevelled profile.

use std::fmt::Write;

use glam::{Vec2, Vec3, vec2};

const SCALE: f32 = 0.3;
/// Across the stroke and towards the viewer, counter-clockwise.
const PROFILE: [[f32; 2]; 8] = [
    [0.13, -0.16],
    [0.13, 0.16],
    [0.09, 0.2],
    [-0.09, 0.2],
    [-0.13, 0.16],
    [-0.13, -0.16],
    [-0.09, -0.2],
    [0.09, -0.2],
];

type Stroke = Vec<Vec2>;

fn arc(centre: Vec2, radii: Vec2, from_degrees: f32, to_degrees: f32) -> Stroke {
    let steps = ((to_degrees - from_degrees).abs() / 12.0).ceil() as usize;
    let angle = |step: usize| (from_degrees + (to_degrees - from_degrees) * step as f32 / steps as f32).to_radians();
    (0..=steps).map(|step| centre + Vec2::from_angle(angle(step)) * radii).collect()
}

/// The strokes of a letter whose small height is 1, and its width.
fn letter(name: char) -> (Vec<Stroke>, f32) {
    let (round, middle) = (Vec2::splat(0.4), vec2(0.5, 0.5));
    match name {
        'h' => {
            let shoulder = [arc(vec2(0.47, 0.56), Vec2::splat(0.34), 180.0, 0.0), vec![vec2(0.81, -0.02)]].concat();
            (vec![vec![vec2(0.13, -0.02), vec2(0.13, 1.55)], shoulder], 1.06)
        }
        'o' => (vec![arc(middle, round, 0.0, 372.0)], 1.1),
        't' => {
            let stem = [vec![vec2(0.28, 1.35)], arc(vec2(0.56, 0.38), Vec2::splat(0.28), 180.0, 285.0)].concat();
            (vec![stem, vec![vec2(0.0, 0.9), vec2(0.66, 0.9)]], 0.78)
        }
        's' => {
            let radii = vec2(0.27, 0.2);
            (
                vec![
                    [&arc(vec2(0.4, 0.7), radii, 30.0, 260.0)[..], &arc(vec2(0.4, 0.3), radii, 80.0, -155.0)].concat(),
                ],
                0.92,
            )
        }
        _ => (vec![arc(middle, round, -12.0, 315.0), vec![vec2(0.12, 0.53), vec2(0.9, 0.53)]], 1.08),
    }
}

pub fn obj() -> String {
    let (mut strokes, mut width) = (Vec::new(), 0.0);
    for (own, advance) in "hotset".chars().map(letter) {
        strokes.extend(
            own.into_iter().map(|stroke| stroke.into_iter().map(|point| point + Vec2::X * width).collect::<Stroke>()),
        );
        width += advance;
    }
    let mut text = "# Made by examples/demo_assets.\no Logo\n".to_owned();
    let mut first = 1;
    for stroke in strokes {
        for (index, point) in stroke.iter().enumerate() {
            let ahead = stroke[(index + 1).min(stroke.len() - 1)] - stroke[index.saturating_sub(1)];
            for [across, depth] in PROFILE {
                let flat = point + ahead.normalize().perp() * across - vec2(width / 2.0, 0.6);
                let Vec3 { x, y, z } = flat.extend(depth) * SCALE;
                let _ = writeln!(text, "v {x:.4} {y:.4} {z:.4}");
            }
        }
        let vertex = |ring: usize, corner: usize| first + ring * PROFILE.len() + corner % PROFILE.len();
        // One smoothing group for each side of the profile keeps the bevels crisp and the curves round.
        for corner in 0..PROFILE.len() {
            let _ = writeln!(text, "s {}", corner + 1);
            for ring in 1..stroke.len() {
                let [a, b, c, d] = [
                    vertex(ring - 1, corner),
                    vertex(ring - 1, corner + 1),
                    vertex(ring, corner + 1),
                    vertex(ring, corner),
                ];
                let _ = writeln!(text, "f {a} {b} {c} {d}");
            }
        }
        let start: String = (0..PROFILE.len()).rev().map(|corner| format!(" {}", vertex(0, corner))).collect();
        let end: String = (0..PROFILE.len()).map(|corner| format!(" {}", vertex(stroke.len() - 1, corner))).collect();
        let _ = writeln!(text, "s off\nf{start}\nf{end}");
        first += stroke.len() * PROFILE.len();
    }
    text
}
