//! Normals for geometry that came without them.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Geometry;

/// Which neighbours a face is smoothed with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Smoothing {
    Flat,
    /// Those in the same numbered group.
    Group(u32),
    /// Those that turn away from it by less than this many degrees.
    Within(u8),
}

impl Smoothing {
    /// For files that say nothing: a coarse organic shape turns smooth, and a box keeps its edges.
    pub const GUESS: Self = Self::Within(58);
}

/// The most faces around a vertex that one face is compared with.
const NEIGHBOURS: usize = 64;

/// Fills in the normals that are missing or unusable, and keeps the rest.
pub fn complete(geometry: &mut Geometry, smoothing: impl Fn(usize) -> Smoothing) {
    if !geometry.normals.is_empty() && geometry.normals.iter().all(usable) {
        return;
    } else if geometry.triangles().is_empty() {
        return borrow_from_neighbours(&mut geometry.normals);
    }
    let mut by_corner = corner_normals(geometry, smoothing);
    for (normal, &index) in by_corner.iter_mut().zip(&geometry.indices) {
        *normal = geometry.normals.get(index as usize).copied().filter(usable).unwrap_or(*normal);
    }
    geometry.normals = geometry.split_by(&by_corner);
    geometry.made_normals = true;
}

fn usable(normal: &Vec3) -> bool {
    normal.length_squared().is_normal()
}

/// Points and lines have no faces to go by, but scanners list neighbours together. If most lack a normal, all go unlit.
fn borrow_from_neighbours(normals: &mut Vec<Vec3>) {
    if normals.iter().filter(|normal| usable(normal)).count() * 2 <= normals.len() {
        return normals.clear();
    }
    let mut last = normals.iter().copied().find(usable).unwrap_or(Vec3::Z);
    for normal in normals {
        last = if usable(normal) { *normal } else { last };
        *normal = last;
    }
}

/// For a geometry that `is_faceted`, at any positions.
pub fn of_facets(positions: &[Vec3]) -> Vec<Vec3> {
    positions.as_chunks().0.iter().flat_map(|&corners| [of_face(corners).normalize_or(Vec3::Z); 3]).collect()
}

fn edge(from: Vec3, to: Vec3) -> Vec3 {
    (to - from).normalize_or_zero()
}

fn of_face([a, b, c]: [Vec3; 3]) -> Vec3 {
    edge(a, b).cross(edge(a, c)).normalize_or_zero()
}

fn corner_normals(geometry: &Geometry, smoothing: impl Fn(usize) -> Smoothing) -> Vec<Vec3> {
    let points = |triangle: &[u32; 3]| triangle.map(|index| geometry.positions[index as usize]);
    let faces: Vec<Vec3> = geometry.triangles().iter().map(points).map(of_face).collect();
    let mut normals: Vec<Vec3> = faces.iter().flat_map(|face| [face.normalize_or(Vec3::Z); 3]).collect();
    if (0..faces.len()).all(|face| smoothing(face) == Smoothing::Flat) {
        return normals;
    }
    // Weighting by angle makes the result independent of how polygons were cut into triangles.
    let weighted = |corner: usize| {
        let around = points(&geometry.triangles()[corner / 3]);
        let [at, next, last] = [0, 1, 2].map(|step| around[(corner + step) % 3]);
        faces[corner / 3] * edge(at, next).dot(edge(at, last)).clamp(-1.0, 1.0).acos()
    };
    let mut shares = Vec::new();
    for corners in corners_by_position(geometry).chunk_by(|a, b| a.0 == b.0) {
        shares.clear();
        shares
            .extend(corners.iter().map(|&(_, corner)| corner as usize).map(|c| (c / 3, smoothing(c / 3), weighted(c))));
        for (&(_, corner), &(face, own, _)) in corners.iter().zip(&shares) {
            let least = match own {
                Smoothing::Flat => continue,
                // The faces of a sheet's other side would cancel its own.
                Smoothing::Group(_) => -0.7,
                Smoothing::Within(degrees) => f32::from(degrees).to_radians().cos(),
            };
            let sample = shares.iter().step_by(shares.len().div_ceil(NEIGHBOURS));
            let joined = sample.filter(|(other, theirs, _)| *theirs == own && faces[*other].dot(faces[face]) >= least);
            let normal = &mut normals[corner as usize];
            *normal = joined.map(|&(.., share)| share).sum::<Vec3>().normalize_or(*normal);
        }
    }
    normals
}

/// Every corner, sorted by a number for its position, so that a seam in the UVs is no seam in the shading.
fn corners_by_position(geometry: &Geometry) -> Vec<(u32, u32)> {
    let mut first = FxHashMap::default();
    let weld = |(index, position): (usize, &Vec3)| {
        *first.entry((*position + 0.0).to_array().map(f32::to_bits)).or_insert(index as u32)
    };
    let welded: Vec<u32> = geometry.positions.iter().enumerate().map(weld).collect();
    let mut corners: Vec<_> = geometry.indices.iter().map(|&index| welded[index as usize]).zip(0..).collect();
    corners.sort_unstable();
    corners
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two triangles that meet at a right angle along the x axis, facing +Y and +Z.
    fn fold(smoothing: impl Fn(usize) -> Smoothing) -> Vec<Vec3> {
        let positions = vec![Vec3::ZERO, Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y];
        let mut geometry = Geometry { positions, indices: vec![0, 1, 2, 0, 3, 1], ..Geometry::default() };
        complete(&mut geometry, smoothing);
        [0, 3].map(|corner| geometry.normals[geometry.indices[corner] as usize]).into()
    }

    #[test]
    fn a_sharp_edge_is_smooth_only_inside_a_group() {
        assert_eq!(fold(|_| Smoothing::GUESS), [Vec3::Y, Vec3::Z]);
        assert_eq!(fold(|face| Smoothing::Group(face as u32)), [Vec3::Y, Vec3::Z]);
        let between = Vec3::new(0.0, 1.0, 1.0).normalize();
        assert!(fold(|_| Smoothing::Group(1)).iter().all(|normal| normal.abs_diff_eq(between, 1e-6)));
    }
}
