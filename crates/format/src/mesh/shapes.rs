//! The built-in shapes, each one unit across and centred on the origin.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::material::PbrMaterial;
use super::{Geometry, Mesh};
use crate::limits;

pub const PREFIX: &str = "builtin:";
pub const NAMES: [&str; 5] = ["cube", "sphere", "cylinder", "plane", "quad"];
/// This and a number name a plane that is divided into so many squares along each side.
pub const GRID: &str = "grid/";

/// The number of segments around a sphere or a cylinder.
const SEGMENTS: u32 = 64;

/// Says why a name, which is without its `builtin:`, is not that of a shape.
pub fn check_name(name: &str) -> Result<(), String> {
    if NAMES.contains(&name) || grid_squares(name).is_some() {
        Ok(())
    } else if name.starts_with("grid") {
        let limit = limits::GRID_SQUARES;
        Err(format!("a grid needs a number of squares from 1 to the limit of {limit}, as in `{PREFIX}{GRID}64`"))
    } else {
        Err(format!("there is no `{PREFIX}{name}`; the shapes are {}, {GRID}N", NAMES.join(", ")))
    }
}

fn grid_squares(name: &str) -> Option<u32> {
    name.strip_prefix(GRID)?.parse().ok().filter(|squares| (1..=limits::GRID_SQUARES).contains(squares))
}

pub fn named(name: &str) -> Option<Mesh> {
    Some(Mesh::single(geometry(name)?, PbrMaterial::plain()))
}

pub fn geometry(name: &str) -> Option<Geometry> {
    let mut shape = Geometry::default();
    match name {
        "quad" => add_square(&mut shape, Vec3::ZERO, Vec3::Z, Vec3::X),
        "plane" => add_square(&mut shape, Vec3::ZERO, Vec3::Y, Vec3::X),
        "cube" => add_cube(&mut shape),
        "sphere" => add_sphere(&mut shape),
        "cylinder" => add_cylinder(&mut shape),
        _ => add_divided_plane(&mut shape, grid_squares(name)?),
    }
    shape.checked().ok()
}

struct Vertex {
    position: Vec3,
    normal: Vec3,
    tangent: Vec3,
    uv: Vec2,
}

fn add_square(shape: &mut Geometry, centre: Vec3, normal: Vec3, right: Vec3) {
    let up = normal.cross(right);
    add_grid(shape, [1, 1], |uv| {
        let position = centre + right * (uv.x - 0.5) + up * (uv.y - 0.5);
        Vertex { position, normal, tangent: right, uv }
    });
}

fn add_divided_plane(shape: &mut Geometry, squares: u32) {
    add_grid(shape, [squares; 2], |uv| Vertex {
        position: Vec3::new(uv.x - 0.5, 0.0, 0.5 - uv.y),
        normal: Vec3::Y,
        tangent: Vec3::X,
        uv,
    });
}

fn add_cube(shape: &mut Geometry) {
    for normal in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        add_square(shape, normal / 2.0, normal, Vec3::Y.cross(normal));
    }
    for normal in [Vec3::Y, Vec3::NEG_Y] {
        add_square(shape, normal / 2.0, normal, Vec3::X);
    }
}

fn add_sphere(shape: &mut Geometry) {
    add_grid(shape, [SEGMENTS, SEGMENTS / 2], |uv| {
        let outward = radial_direction(uv.x);
        let ring_radius = (uv.y * PI).sin().max(0.0);
        let normal = outward * ring_radius - Vec3::Y * (uv.y * PI).cos();
        Vertex { position: normal / 2.0, normal, tangent: Vec3::Y.cross(outward), uv }
    });
}

fn add_cylinder(shape: &mut Geometry) {
    add_grid(shape, [SEGMENTS, 1], |uv| {
        let normal = radial_direction(uv.x);
        Vertex { position: normal / 2.0 + Vec3::Y * (uv.y - 0.5), normal, tangent: Vec3::Y.cross(normal), uv }
    });
    for side in [1.0, -1.0] {
        let normal = Vec3::Y * side;
        add_grid(shape, [SEGMENTS, 1], |grid_point| {
            // The top cap runs inwards and the bottom cap outwards, so that both face away from the cylinder.
            let fraction_of_radius = if side > 0.0 { 1.0 - grid_point.y } else { grid_point.y };
            let on_cap = radial_direction(grid_point.x) / 2.0 * fraction_of_radius;
            let uv = Vec2::new(on_cap.x, -on_cap.z * side) + 0.5;
            Vertex { position: on_cap + normal / 2.0, normal, tangent: Vec3::X, uv }
        });
    }
}

/// Returns the direction away from the Y axis after a fraction of a turn. The seam is at the back, towards -Z.
fn radial_direction(turns: f32) -> Vec3 {
    let (sine, cosine) = (turns.fract() * TAU).sin_cos();
    Vec3::new(-sine, 0.0, -cosine)
}

/// Adds a grid of quads. `vertex_at` is given each grid point, from 0 to 1 both ways.
fn add_grid(shape: &mut Geometry, [columns, rows]: [u32; 2], vertex_at: impl Fn(Vec2) -> Vertex) {
    let first_vertex = shape.positions.len() as u32;
    for row in 0..=rows {
        for column in 0..=columns {
            let vertex = vertex_at(Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32));
            shape.positions.push(vertex.position);
            shape.normals.push(vertex.normal);
            shape.tangents.push(vertex.tangent.extend(1.0));
            shape.uvs[0].push(vertex.uv);
        }
    }
    for row in 0..rows {
        for column in 0..columns {
            let lower_left = first_vertex + row * (columns + 1) + column;
            let upper_left = lower_left + columns + 1;
            add_triangle(shape, [lower_left, lower_left + 1, upper_left + 1]);
            add_triangle(shape, [lower_left, upper_left + 1, upper_left]);
        }
    }
}

/// Leaves out a triangle without area, as one of each quad is at a pole or in the middle of a cap.
fn add_triangle(shape: &mut Geometry, triangle: [u32; 3]) {
    let [a, b, c] = triangle.map(|index| shape.positions[index as usize]);
    if (b - a).cross(c - a).length() > 1e-7 {
        shape.indices.extend(triangle);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_one_unit_across_and_face_outward() {
        for name in NAMES.into_iter().chain(["grid/3"]) {
            let mesh = named(name).unwrap();
            let shape = &mesh.nodes[0].primitives[0].geometry;
            assert!((shape.bounds.size().max_element() - 1.0).abs() < 1e-6, "{name}");
            assert!(shape.bounds.centre().length() < 1e-6, "{name}");
            for triangle in shape.triangles() {
                let [a, b, c] = triangle.map(|index| shape.positions[index as usize]);
                let normal = shape.normals[triangle[0] as usize];
                assert!((b - a).cross(c - a).dot(normal) > 0.0 && normal.dot(a) >= 0.0, "{name}");
            }
        }
    }
}
