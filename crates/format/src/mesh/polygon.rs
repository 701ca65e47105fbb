//! Cutting polygons into triangles.

use glam::Vec3;

/// Calls `triangle` with corner numbers, `count - 2` times, keeping the polygon's winding.
pub fn triangulate(count: usize, point: impl Fn(usize) -> Vec3, mut triangle: impl FnMut([usize; 3])) {
    if count <= 3 {
        return (2..count).for_each(|_| triangle([0, 1, 2]));
    }
    let origin = point(0);
    let local = |corner: usize| point(corner % count) - origin;
    let normal = (1..count).map(|corner| local(corner).cross(local(corner + 1))).sum::<Vec3>().normalize_or_zero();
    let turn = |[a, b, c]: [usize; 3]| (local(b) - local(a)).cross(local(c) - local(b)).dot(normal);
    if normal == Vec3::ZERO || (0..count).all(|corner| turn([corner, corner + 1, corner + 2]) >= 0.0) {
        return (2..count).for_each(|corner| triangle([0, corner - 1, corner]));
    }
    let (u, v) = normal.any_orthonormal_pair();
    let flat = (0..count).map(|corner| [local(corner).dot(u), local(corner).dot(v)].map(f64::from));
    let mut corners: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    for &[a, b, c] in corners.as_chunks().0 {
        triangle(if turn([a, b, c]) >= 0.0 { [a, b, c] } else { [a, c, b] });
    }
    // Ear clipping drops corners that lie on a straight edge. Empty triangles keep the count that other tools give.
    (corners.len() / 3..count - 2).for_each(|_| triangle([0; 3]));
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
