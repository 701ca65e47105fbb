//! Makes the demo's logo: the word "hotset" as pen strokes, along each of which a bevelled profile is swept.

use glam::{Vec2, Vec3, vec2};

const SCALE: f32 = 0.3;
/// The corners of a stroke's cross-section, counter-clockwise. X goes across the stroke, and Y towards the viewer.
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
/// The largest angle between two points of an arc.
const ARC_STEP_DEGREES: f32 = 12.0;

/// The points along the middle of one stroke of the pen.
type Stroke = Vec<Vec2>;

/// A letter, in units in which an "o" is 1 high.
struct Letter {
    strokes: Vec<Stroke>,
    /// The distance to the start of the next letter.
    advance: f32,
}

fn arc(centre: Vec2, radii: Vec2, from_degrees: f32, to_degrees: f32) -> Stroke {
    let steps = ((to_degrees - from_degrees).abs() / ARC_STEP_DEGREES).ceil() as usize;
    let angle = |step: usize| (from_degrees + (to_degrees - from_degrees) * step as f32 / steps as f32).to_radians();
    (0..=steps).map(|step| centre + Vec2::from_angle(angle(step)) * radii).collect()
}

fn letter(name: char) -> Letter {
    let bowl = |from_degrees, to_degrees| arc(vec2(0.5, 0.5), Vec2::splat(0.4), from_degrees, to_degrees);
    match name {
        'h' => {
            let stem = vec![vec2(0.13, -0.02), vec2(0.13, 1.55)];
            let mut shoulder = arc(vec2(0.47, 0.56), Vec2::splat(0.34), 180.0, 0.0);
            shoulder.push(vec2(0.81, -0.02));
            Letter { strokes: vec![stem, shoulder], advance: 1.06 }
        }
        'o' => Letter { strokes: vec![bowl(0.0, 372.0)], advance: 1.1 },
        't' => {
            let mut stem = vec![vec2(0.28, 1.35)];
            stem.extend(arc(vec2(0.56, 0.38), Vec2::splat(0.28), 180.0, 285.0));
            let bar = vec![vec2(0.0, 0.9), vec2(0.66, 0.9)];
            Letter { strokes: vec![stem, bar], advance: 0.78 }
        }
        's' => {
            let radii = vec2(0.27, 0.2);
            let mut spine = arc(vec2(0.4, 0.7), radii, 30.0, 260.0);
            spine.extend(arc(vec2(0.4, 0.3), radii, 80.0, -155.0));
            Letter { strokes: vec![spine], advance: 0.92 }
        }
        'e' => {
            let bar = vec![vec2(0.12, 0.53), vec2(0.9, 0.53)];
            Letter { strokes: vec![bowl(-12.0, 315.0), bar], advance: 1.08 }
        }
        _ => unreachable!("the logo has no `{name}`"),
    }
}

/// Returns the logo as the text of an OBJ file.
pub fn obj() -> String {
    let mut strokes: Vec<Stroke> = Vec::new();
    let mut width = 0.0;
    for letter in "hotset".chars().map(letter) {
        for stroke in letter.strokes {
            strokes.push(stroke.into_iter().map(|point| point + Vec2::X * width).collect());
        }
        width += letter.advance;
    }

    let centre = vec2(width / 2.0, 0.6);
    let mut text = "# Made by examples/demo_assets.\no Logo\n".to_owned();
    let mut first_vertex = 1;
    for stroke in strokes {
        text += &vertices(&stroke, centre);
        text += &faces(stroke.len(), first_vertex);
        first_vertex += stroke.len() * PROFILE.len();
    }
    text
}

/// Returns the `v` lines of a stroke: one ring in the shape of the profile around each point.
fn vertices(stroke: &[Vec2], centre: Vec2) -> String {
    let mut text = String::new();
    for (index, point) in stroke.iter().enumerate() {
        let tangent = stroke[(index + 1).min(stroke.len() - 1)] - stroke[index.saturating_sub(1)];
        for [across, depth] in PROFILE {
            let in_plane = point + tangent.normalize().perp() * across - centre;
            let Vec3 { x, y, z } = in_plane.extend(depth) * SCALE;
            text += &format!("v {x:.4} {y:.4} {z:.4}\n");
        }
    }
    text
}

/// Returns the `f` lines that join a stroke's rings and cap its two ends.
fn faces(ring_count: usize, first_vertex: usize) -> String {
    let vertex = |ring: usize, corner: usize| first_vertex + ring * PROFILE.len() + corner % PROFILE.len();
    let mut text = String::new();
    // One smoothing group for each side of the profile keeps the bevels crisp and the curves round.
    for corner in 0..PROFILE.len() {
        text += &format!("s {}\n", corner + 1);
        for ring in 1..ring_count {
            let behind = format!("{} {}", vertex(ring - 1, corner), vertex(ring - 1, corner + 1));
            text += &format!("f {behind} {} {}\n", vertex(ring, corner + 1), vertex(ring, corner));
        }
    }
    let start_cap: String = (0..PROFILE.len()).rev().map(|corner| format!(" {}", vertex(0, corner))).collect();
    let end_cap: String = (0..PROFILE.len()).map(|corner| format!(" {}", vertex(ring_count - 1, corner))).collect();
    text + &format!("s off\nf{start_cap}\nf{end_cap}\n")
}
