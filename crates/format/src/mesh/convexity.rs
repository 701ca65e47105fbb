//! Whether a geometry's triangles can hide each other. If they cannot, they blend correctly in any order.

use glam::Vec3;

use super::Geometry;

/// A vertex counts as lying in a plane if it is within this share of the geometry's radius.
const TOLERANCE: f32 = 2e-4;
/// The test for convexity compares each triangle with each vertex, and is not made for more pairs than this.
const MOST_PAIRS: usize = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convexity {
    /// All triangles lie in one plane.
    Flat,
    /// A ray meets at most one front face, and then at most one back face.
    Convex,
    /// The geometry is concave, or is too large to test.
    Other,
}

impl Geometry {
    pub fn convexity(&self) -> Convexity {
        let tolerance = self.bounds.radius() * TOLERANCE;
        let mut planes = self.triangles().iter().filter_map(|triangle| self.plane_of(triangle)).peekable();
        let Some(&(point, normal)) = planes.peek() else { return Convexity::Flat };
        if self.positions.iter().all(|position| (position - point).dot(normal).abs() <= tolerance) {
            return Convexity::Flat;
        }
        let has_nothing_in_front = |(point, normal): (Vec3, Vec3)| {
            self.positions.iter().all(|position| (position - point).dot(normal) <= tolerance)
        };
        let is_small = self.triangles().len().saturating_mul(self.positions.len()) <= MOST_PAIRS;
        if is_small && planes.all(has_nothing_in_front) { Convexity::Convex } else { Convexity::Other }
    }

    /// Returns a corner of a triangle and its normal, or `None` if it has no area.
    fn plane_of(&self, triangle: &[u32; 3]) -> Option<(Vec3, Vec3)> {
        let [a, b, c] = triangle.map(|corner| self.positions[corner as usize]);
        Some((a, (b - a).cross(c - a).try_normalize()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::shapes;

    #[test]
    fn the_built_in_shapes_are_flat_or_convex_until_they_are_turned_inside_out() {
        for name in ["plane", "grid/200"] {
            assert_eq!(shapes::geometry(name).unwrap().convexity(), Convexity::Flat);
        }
        for name in ["cube", "sphere", "cylinder"] {
            let mut shape = shapes::geometry(name).unwrap();
            assert_eq!(shape.convexity(), Convexity::Convex, "{name}");
            shape.indices.reverse();
            assert_eq!(shape.convexity(), Convexity::Other, "{name}");
        }
    }
}
