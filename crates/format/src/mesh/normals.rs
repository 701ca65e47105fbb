//! Normals for geometry that came without them.

use glam::Vec3;
use rayon::prelude::*;

use super::Geometry;
use super::solid::weld;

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

    /// The cosine of the sharpest turn that is smoothed over.
    fn least_cosine(self) -> Option<f32> {
        match self {
            Self::Flat => None,
            // The faces of a sheet's other side would cancel its own.
            Self::Group(_) => Some(-0.7),
            Self::Within(degrees) => Some(f32::from(degrees).to_radians().cos()),
        }
    }
}

/// The most faces around a vertex that one face is compared with.
const NEIGHBOURS: usize = 64;
const LEAST_A_THREAD: usize = 8192;

/// Fills in the normals that are missing or unusable, and keeps the rest.
pub fn complete(geometry: &mut Geometry, smoothing: impl Fn(usize) -> Smoothing + Sync) {
    if !geometry.normals.is_empty() && geometry.normals.iter().all(usable) {
        return;
    } else if geometry.triangles().is_empty() {
        return borrow_from_neighbours(&mut geometry.normals);
    }
    let written = std::mem::take(&mut geometry.normals);
    let given = |vertex: usize| written.get(vertex).copied().filter(usable);
    geometry.normals = if (0..geometry.triangles().len()).all(|face| smoothing(face) == Smoothing::Flat) {
        let flat = |corners: &[u32; 3]| of_face(corners.map(|index| geometry.positions[index as usize]));
        let faces = Vec::from_iter(geometry.triangles().iter().map(flat).map(|face| face.normalize_or(Vec3::Z)));
        geometry.split_by(|corner, vertex| given(vertex).unwrap_or(faces[corner / 3]))
    } else {
        let fans = Fans::new(geometry, smoothing);
        let positions = (0..geometry.positions.len()).into_par_iter().with_min_len(LEAST_A_THREAD);
        let shared: Vec<Vec3> = positions.map(|position| fans.shared_normal(position)).collect();
        geometry.split_by(|corner, vertex| {
            let position = fans.welded[vertex] as usize;
            given(vertex).or(Some(shared[position]).filter(usable)).unwrap_or_else(|| fans.normal_of(corner, position))
        })
    };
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

/// The corners that meet at each position, so that a seam in the UVs is no seam in the shading.
struct Fans<S> {
    smoothing: S,
    /// By vertex: the one that stands for its position.
    welded: Vec<u32>,
    /// By position, into `corners`, and then their end.
    starts: Vec<u32>,
    corners: Vec<u32>,
    /// Each one's normal, and its corners' angles.
    faces: Vec<(Vec3, [f32; 3])>,
}

impl<S: Fn(usize) -> Smoothing + Sync> Fans<S> {
    fn new(geometry: &Geometry, smoothing: S) -> Self {
        let face = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|index| geometry.positions[index as usize]);
            let [ab, bc, ca] = [edge(a, b), edge(b, c), edge(c, a)];
            let angles = [ab.dot(ca), bc.dot(ab), ca.dot(bc)].map(|cosine| (-cosine).clamp(-1.0, 1.0).acos());
            (ab.cross(-ca).normalize_or_zero(), angles)
        };
        let faces = geometry.triangles().par_iter().with_min_len(LEAST_A_THREAD).map(face).collect();
        let welded = weld(&geometry.positions);
        let positions = || geometry.indices.iter().map(|&index| welded[index as usize] as usize);
        let (mut starts, mut corners) = (vec![0u32; welded.len() + 1], vec![0; geometry.indices.len()]);
        positions().for_each(|position| starts[position] += 1);
        (1..starts.len()).for_each(|position| starts[position] += starts[position - 1]);
        for (corner, position) in positions().enumerate().rev() {
            starts[position] -= 1;
            corners[starts[position] as usize] = corner as u32;
        }
        Self { smoothing, welded, starts, corners, faces }
    }

    /// Each one's face, that face's normal, and its share of a sum. Weighting by angle makes the sum independent of how
    /// polygons were cut into triangles.
    fn around(&self, position: usize) -> impl Iterator<Item = (usize, Vec3, Vec3)> + Clone {
        let corners = &self.corners[self.starts[position] as usize..self.starts[position + 1] as usize];
        corners.iter().step_by(corners.len().div_ceil(NEIGHBOURS).max(1)).map(|&corner| {
            let (face, at) = (corner as usize / 3, corner as usize % 3);
            let (normal, angles) = &self.faces[face];
            (face, *normal, normal * angles[at])
        })
    }

    /// That of every corner there, as is usual on a smooth surface; or else zero.
    fn shared_normal(&self, position: usize) -> Vec3 {
        let is_whole = (self.starts[position + 1] - self.starts[position]) as usize <= NEIGHBOURS;
        let Some((face, first, _)) = self.around(position).next().filter(|_| is_whole) else { return Vec3::ZERO };
        let own = (self.smoothing)(face);
        // Faces within half the angle of one are within the whole of each other.
        let Some(least) = own.least_cosine().map(|cosine| ((1.0 + cosine) / 2.0).sqrt()) else { return Vec3::ZERO };
        let add = |sum: Vec3, (face, normal, share): (usize, Vec3, Vec3)| {
            (normal.dot(first) > least && (self.smoothing)(face) == own).then_some(sum + share)
        };
        self.around(position).try_fold(Vec3::ZERO, add).map_or(Vec3::ZERO, Vec3::normalize_or_zero)
    }

    fn normal_of(&self, corner: usize, position: usize) -> Vec3 {
        let (own, face) = ((self.smoothing)(corner / 3), self.faces[corner / 3].0);
        let flat = face.normalize_or(Vec3::Z);
        let Some(least) = own.least_cosine() else { return flat };
        let joined = self
            .around(position)
            .filter(|&(other, normal, _)| normal.dot(face) >= least && (self.smoothing)(other) == own);
        joined.map(|(.., share)| share).sum::<Vec3>().normalize_or(flat)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two triangles that meet at a right angle along the x axis, facing +Y and +Z.
    fn fold(smoothing: impl Fn(usize) -> Smoothing + Sync) -> Vec<Vec3> {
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
