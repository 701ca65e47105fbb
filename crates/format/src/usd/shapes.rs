//! The shapes that USD gives by their sizes. The defaults are the schemas'.

use glam::{Mat3, Vec3};

use super::stage::Prim;
use crate::mesh::{Geometry, shapes};

pub const KINDS: [&str; 8] = ["Cube", "Sphere", "Plane", "Cylinder", "Cylinder_1", "Cone", "Capsule", "Capsule_1"];

/// Its normals are left to be made, except where it is all round.
pub fn geometry(prim: &Prim) -> Geometry {
    let number = |name, usual: f32| prim.number(name).map_or(usual, |number| number as f32);
    let is_capsule = prim.kind.starts_with("Capsule");
    let (radius, height) = if is_capsule { (0.5, 1.0) } else { (1.0, 2.0) };
    let (radius, height) = (number("radius", radius), number("height", height));
    let [bottom, top] =
        [number("radiusBottom", radius), number("radiusTop", if prim.kind == "Cone" { 0.0 } else { radius })];
    // From a point of the built-in shape, which is one unit across and stands along Y.
    let (name, place): (_, &dyn Fn(Vec3) -> Vec3) = match &prim.kind[..] {
        "Cube" => ("cube", &|point| point * number("size", 2.0)),
        "Sphere" => ("sphere", &|point| point * 2.0 * radius),
        "Plane" if prim.word("axis") == Some("Y") => {
            ("plane", &|point| point * Vec3::new(number("width", 2.0), 0.0, number("length", 2.0)))
        }
        "Plane" => ("plane", &|point| point * Vec3::new(number("length", 2.0), 0.0, number("width", 2.0))),
        _ if is_capsule => ("sphere", &|point| {
            if point.y > 1e-3 {
                point * 2.0 * top + Vec3::Y * height / 2.0
            } else {
                point * 2.0 * bottom - Vec3::Y * height / 2.0
            }
        }),
        _ => ("cylinder", &|point| (point * 2.0 * if point.y > 0.0 { top } else { bottom }).with_y(point.y * height)),
    };
    let turn = match prim.word("axis") {
        _ if matches!(&prim.kind[..], "Cube" | "Sphere") => Mat3::IDENTITY,
        Some("Y") => Mat3::IDENTITY,
        Some("X") => Mat3::from_cols(Vec3::NEG_Y, Vec3::X, Vec3::Z),
        _ => Mat3::from_cols(Vec3::Y, Vec3::Z, Vec3::X),
    };
    let shape = shapes::geometry(name).expect("it is built in");
    Geometry {
        positions: shape.positions.iter().map(|&point| turn * place(point)).collect(),
        normals: if name == "sphere" {
            shape.normals.iter().map(|&normal| turn * normal).collect()
        } else {
            Vec::new()
        },
        tangents: Vec::new(),
        ..shape
    }
}
