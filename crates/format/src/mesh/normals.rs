//! Computes normals for geometry that came without them.

use glam::Vec3;
use rayon::prelude::*;

use super::Geometry;
use super::solid::weld;

/// The most faces around a vertex that one face is compared with.
const MAX_NEIGHBOURS: usize = 64;
const MIN_ITEMS_PER_TASK: usize = 8192;

/// Which of its neighbours a face is smoothed with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Smoothing {
    Flat,
    /// The neighbours in the same numbered smoothing group.
    Group(u32),
    /// The neighbours whose normals differ from its own by less than this many degrees.
    Within(u8),
}

impl Smoothing {
    /// The rule for files that give none: a coarse organic shape turns smooth, and a box keeps its edges.
    pub const GUESS: Self = Self::Within(58);

    /// Returns the cosine of the sharpest crease that is smoothed over, or `None` if none is.
    fn min_cosine(self) -> Option<f32> {
        match self {
            Self::Flat => None,
            // Even a group has a limit, or the two sides of a thin sheet would cancel each other.
            Self::Group(_) => Some(-0.7),
            Self::Within(degrees) => Some(f32::from(degrees).to_radians().cos()),
        }
    }
}

/// Fills in the normals that are missing or unusable, and keeps the rest. `smoothing` is given a triangle's index.
pub fn complete(geometry: &mut Geometry, smoothing: impl Fn(usize) -> Smoothing + Sync) {
    if !geometry.normals.is_empty() && geometry.normals.iter().all(is_usable) {
        return;
    }
    if geometry.triangles().is_empty() {
        fill_gaps_from_previous(&mut geometry.normals);
        return;
    }
    let file_normals = std::mem::take(&mut geometry.normals);
    let file_normal = |vertex: usize| file_normals.get(vertex).copied().filter(is_usable);
    let is_all_flat = (0..geometry.triangles().len()).all(|face| smoothing(face) == Smoothing::Flat);
    geometry.normals = if is_all_flat {
        let corner_positions = |triangle: &[u32; 3]| triangle.map(|index| geometry.positions[index as usize]);
        let face_normals: Vec<Vec3> = geometry.triangles().iter().map(corner_positions).map(flat_normal).collect();
        geometry.split_by(|corner, vertex| file_normal(vertex).unwrap_or(face_normals[corner / 3]))
    } else {
        let fans = Fans::new(geometry, smoothing);
        let shared_normals = fans.shared_normals();
        geometry.split_by(|corner, vertex| {
            if let Some(normal) = file_normal(vertex) {
                return normal;
            }
            let fan = fans.fan_of_vertex[vertex] as usize;
            if is_usable(&shared_normals[fan]) { shared_normals[fan] } else { fans.corner_normal(corner, fan) }
        })
    };
    geometry.made_normals = true;
}

/// Whether a normal is finite and not zero.
fn is_usable(normal: &Vec3) -> bool {
    normal.length_squared().is_normal()
}

/// Points and lines have no faces to go by, but scanners list neighbours together, so a gap takes the normal before
/// it. If most normals are unusable, all are dropped, and the geometry is drawn unlit.
fn fill_gaps_from_previous(normals: &mut Vec<Vec3>) {
    let usable_count = normals.iter().filter(|normal| is_usable(normal)).count();
    if usable_count * 2 <= normals.len() {
        normals.clear();
        return;
    }
    let mut previous = normals.iter().copied().find(is_usable).unwrap_or(Vec3::Z);
    for normal in normals {
        if is_usable(normal) {
            previous = *normal;
        } else {
            *normal = previous;
        }
    }
}

/// Returns flat normals for the positions, morphed or not, of a geometry that `is_faceted`.
pub fn of_facets(positions: &[Vec3]) -> Vec<Vec3> {
    positions.as_chunks().0.iter().flat_map(|&corners| [flat_normal(corners); 3]).collect()
}

/// Edges are normalised before they are crossed, so that tiny and huge triangles neither underflow nor overflow.
fn edge_direction(from: Vec3, to: Vec3) -> Vec3 {
    (to - from).normalize_or_zero()
}

/// A triangle without area gets +Z.
fn flat_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    let normal = edge_direction(a, b).cross(edge_direction(a, c)).normalize_or_zero();
    normal.normalize_or(Vec3::Z)
}

struct Face {
    /// The normal, which is zero if the face has no area.
    normal: Vec3,
    corner_angles: [f32; 3],
}

impl Face {
    fn new([a, b, c]: [Vec3; 3]) -> Self {
        let ab = edge_direction(a, b);
        let bc = edge_direction(b, c);
        let ca = edge_direction(c, a);
        let corner_angles = [ab.dot(ca), bc.dot(ab), ca.dot(bc)].map(|cosine| (-cosine).clamp(-1.0, 1.0).acos());
        Self { normal: ab.cross(-ca).normalize_or_zero(), corner_angles }
    }
}

/// One of the faces in a fan.
struct FanFace {
    index: usize,
    normal: Vec3,
    /// The face's angle at the fan's hub. As a weight, it makes normals independent of how polygons were triangulated.
    angle: f32,
}

/// The fan of faces around each position. Vertices at one position share a fan, so a UV seam is no seam in the shading.
struct Fans<S> {
    smoothing: S,
    faces: Vec<Face>,
    /// A fan is numbered by the first vertex at its position. The fans of all other numbers are empty.
    fan_of_vertex: Vec<u32>,
    /// The corners of all triangles, sorted by fan.
    corners: Vec<u32>,
    /// Where each fan starts in `corners`, followed by the end of the last fan.
    starts: Vec<u32>,
}

impl<S: Fn(usize) -> Smoothing + Sync> Fans<S> {
    fn new(geometry: &Geometry, smoothing: S) -> Self {
        let face = |triangle: &[u32; 3]| Face::new(triangle.map(|index| geometry.positions[index as usize]));
        let faces = geometry.triangles().par_iter().with_min_len(MIN_ITEMS_PER_TASK).map(face).collect();
        let fan_of_vertex = weld(&geometry.positions);

        // This is a counting sort. `starts` first holds each fan's size, then its end, and finally its start.
        let mut starts = vec![0u32; fan_of_vertex.len() + 1];
        for &vertex in &geometry.indices {
            starts[fan_of_vertex[vertex as usize] as usize] += 1;
        }
        for fan in 1..starts.len() {
            starts[fan] += starts[fan - 1];
        }
        let mut corners = vec![0; geometry.indices.len()];
        for (corner, &vertex) in geometry.indices.iter().enumerate().rev() {
            let start = &mut starts[fan_of_vertex[vertex as usize] as usize];
            *start -= 1;
            corners[*start as usize] = corner as u32;
        }
        Self { smoothing, faces, fan_of_vertex, corners, starts }
    }

    fn corners_in(&self, fan: usize) -> &[u32] {
        &self.corners[self.starts[fan] as usize..self.starts[fan + 1] as usize]
    }

    /// Returns the faces of a fan, or an evenly spaced sample of them if there are more than `MAX_NEIGHBOURS`.
    fn faces_in(&self, fan: usize) -> impl Iterator<Item = FanFace> {
        let corners = self.corners_in(fan);
        let step = corners.len().div_ceil(MAX_NEIGHBOURS).max(1);
        corners.iter().step_by(step).map(|&corner| {
            let index = corner as usize / 3;
            let face = &self.faces[index];
            FanFace { index, normal: face.normal, angle: face.corner_angles[corner as usize % 3] }
        })
    }

    /// Returns the `shared_normal` of each fan, with zero for `None`.
    fn shared_normals(&self) -> Vec<Vec3> {
        let fans = (0..self.fan_of_vertex.len()).into_par_iter().with_min_len(MIN_ITEMS_PER_TASK);
        fans.map(|fan| self.shared_normal(fan).unwrap_or(Vec3::ZERO)).collect()
    }

    /// Returns the normal of all corners in a fan, if they have the same. That is usual, and spares `corner_normal`.
    fn shared_normal(&self, fan: usize) -> Option<Vec3> {
        if self.corners_in(fan).len() > MAX_NEIGHBOURS {
            return None;
        }
        let first = self.faces_in(fan).next()?;
        let smoothing = (self.smoothing)(first.index);
        // Faces that are within half the crease angle of the first are within the whole angle of each other.
        let half_angle_cosine = ((1.0 + smoothing.min_cosine()?) / 2.0).sqrt();
        let mut sum = Vec3::ZERO;
        for face in self.faces_in(fan) {
            let is_smoothed =
                face.normal.dot(first.normal) > half_angle_cosine && (self.smoothing)(face.index) == smoothing;
            if !is_smoothed {
                return None;
            }
            sum += face.normal * face.angle;
        }
        Some(sum.normalize_or_zero())
    }

    /// Averages the faces in a corner's fan that its own face is smoothed with.
    fn corner_normal(&self, corner: usize, fan: usize) -> Vec3 {
        let smoothing = (self.smoothing)(corner / 3);
        let own_normal = self.faces[corner / 3].normal;
        let flat = own_normal.normalize_or(Vec3::Z);
        let Some(min_cosine) = smoothing.min_cosine() else { return flat };
        let mut sum = Vec3::ZERO;
        for face in self.faces_in(fan) {
            if face.normal.dot(own_normal) >= min_cosine && (self.smoothing)(face.index) == smoothing {
                sum += face.normal * face.angle;
            }
        }
        sum.normalize_or(flat)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the normals at a shared corner of two triangles that face +Y and +Z, and meet along the x axis.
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
