//! Cuts polygons into triangles: a convex one as a fan, and any other by ear clipping.

use glam::Vec3;

/// Calls `emit` with the corner numbers of each triangle, `corner_count - 2` times. The polygon's winding is kept.
pub fn triangulate(corner_count: usize, position: impl Fn(usize) -> Vec3, mut emit: impl FnMut([usize; 3])) {
    if corner_count <= 3 {
        return emit_fan(corner_count, emit);
    }
    let origin = position(0);
    let local = |corner: usize| position(corner % corner_count) - origin;
    let area_vector: Vec3 = (1..corner_count).map(|corner| local(corner).cross(local(corner + 1))).sum();
    let normal = area_vector.normalize_or_zero();
    let turns_left = |[a, b, c]: [usize; 3]| (local(b) - local(a)).cross(local(c) - local(b)).dot(normal) >= 0.0;
    let is_convex = (0..corner_count).all(|corner| turns_left([corner, corner + 1, corner + 2]));
    if is_convex || normal == Vec3::ZERO {
        return emit_fan(corner_count, emit);
    }

    let (u, v) = normal.any_orthonormal_pair();
    let outline = (0..corner_count).map(|corner| [local(corner).dot(u), local(corner).dot(v)].map(f64::from));
    let mut corners: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(outline, &[], &mut corners);
    for &[a, b, c] in corners.as_chunks().0 {
        emit(if turns_left([a, b, c]) { [a, b, c] } else { [a, c, b] });
    }
    // Ear clipping drops corners that lie on a straight edge. Empty triangles keep the count that other tools give.
    for _ in corners.len() / 3..corner_count - 2 {
        emit([0; 3]);
    }
}

fn emit_fan(corner_count: usize, mut emit: impl FnMut([usize; 3])) {
    for corner in 2..corner_count {
        emit([0, corner - 1, corner]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_concave_polygon_keeps_its_area_and_winding() {
        let outline = [[2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0], [0.0, 0.0], [2.0, 0.0]];
        let point = |corner: usize| Vec3::new(outline[corner][0], 0.0, outline[corner][1]);
        let mut areas = Vec::new();
        triangulate(6, point, |corners| {
            let [a, b, c] = corners.map(point);
            areas.push(-(b - a).cross(c - a).y / 2.0);
        });
        assert_eq!((areas.len(), areas.iter().sum::<f32>()), (4, 3.0));
        assert!(areas.iter().all(|&area| area >= 0.0));
    }
}
