//! The built-in shapes, one unit across and centred.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::material::PbrMaterial;
use super::{Geometry, Mesh};

pub const PREFIX: &str = "builtin:";
pub const NAMES: [&str; 5] = ["cube", "sphere", "cylinder", "plane", "quad"];

pub fn named(name: &str) -> Option<Mesh> {
    Some(Mesh::single(geometry(name)?, PbrMaterial::plain()))
}

pub fn geometry(name: &str) -> Option<Geometry> {
    let mut shape = Geometry::default();
    match name {
        "quad" => square(&mut shape, Vec3::Z, Vec3::X, 0.0),
        "plane" => square(&mut shape, Vec3::Y, Vec3::X, 0.0),
        "cube" => {
            let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y.cross(normal)));
            for (normal, right) in sides.into_iter().chain([(Vec3::Y, Vec3::X), (Vec3::NEG_Y, Vec3::X)]) {
                square(&mut shape, normal, right, 0.5);
            }
        }
        "sphere" => patch(&mut shape, [64, 32], |uv| {
            let ring = (uv.y * PI).sin().max(0.0);
            let normal = outward(uv.x) * ring - Vec3::Y * (uv.y * PI).cos();
            (normal / 2.0, normal, Vec3::Y.cross(outward(uv.x)), uv)
        }),
        "cylinder" => {
            patch(&mut shape, [64, 1], |uv| {
                (outward(uv.x) / 2.0 + Vec3::Y * (uv.y - 0.5), outward(uv.x), Vec3::Y.cross(outward(uv.x)), uv)
            });
            for side in [1.0, -1.0] {
                patch(&mut shape, [64, 1], |uv| {
                    let point = outward(uv.x) / 2.0 * if side > 0.0 { 1.0 - uv.y } else { uv.y };
                    (point + Vec3::Y * side / 2.0, Vec3::Y * side, Vec3::X, Vec2::new(point.x, -point.z * side) + 0.5)
                });
            }
        }
        _ => return None,
    }
    shape.checked().ok()
}

/// Around the Y axis, with the seam at the back.
fn outward(u: f32) -> Vec3 {
    let (sine, cosine) = (u.fract() * TAU).sin_cos();
    Vec3::new(-sine, 0.0, -cosine)
}

fn square(shape: &mut Geometry, normal: Vec3, right: Vec3, lift: f32) {
    let up = normal.cross(right);
    patch(shape, [1, 1], |uv| (normal * lift + right * (uv.x - 0.5) + up * (uv.y - 0.5), normal, right, uv));
}

/// Adds a grid of cells. `vertex` gives the position, normal, tangent and UV at each grid point.
fn patch(shape: &mut Geometry, [columns, rows]: [u32; 2], vertex: impl Fn(Vec2) -> (Vec3, Vec3, Vec3, Vec2)) {
    let first = shape.positions.len() as u32;
    for row in 0..=rows {
        for column in 0..=columns {
            let (position, normal, tangent, uv) =
                vertex(Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32));
            shape.positions.push(position);
            shape.normals.push(normal);
            shape.tangents.push(tangent.extend(1.0));
            shape.uvs[0].push(uv);
        }
    }
    for cell in 0..rows * columns {
        let low = first + cell / columns * (columns + 1) + cell % columns;
        let high = low + columns + 1;
        for triangle in [[low, low + 1, high + 1], [low, high + 1, high]] {
            let [a, b, c] = triangle.map(|index| shape.positions[index as usize]);
            // At a pole or the middle of a cap, one of the two has no area.
            if (b - a).cross(c - a).length() > 1e-7 {
                shape.indices.extend(triangle);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_one_unit_across_and_face_outward() {
        for name in NAMES {
            let mesh = named(name).unwrap();
            let shape = &mesh.nodes[0].primitives[0].geometry;
            assert!(
                (shape.bounds.size().max_element() - 1.0).abs() < 1e-6 && shape.bounds.centre().length() < 1e-6,
                "{name}"
            );
            for triangle in shape.triangles() {
                let [a, b, c] = triangle.map(|index| shape.positions[index as usize]);
                let normal = shape.normals[triangle[0] as usize];
                assert!((b - a).cross(c - a).dot(normal) > 0.0 && normal.dot(a) >= 0.0, "{name}");
            }
        }
    }
}
