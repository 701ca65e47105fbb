//! Finds modelling faults in a geometry's triangles. Vertices at one position count as one, since seams split them.

use glam::DVec3;
use rayon::slice::ParallelSliceMut;
use rustc_hash::FxHashSet;

use super::{Bounds, Geometry};

/// A shell that faces inward may be a cavity. This many of the largest solids are tried as the one around it.
const MAX_ENCLOSING_SOLIDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The triangle has no area.
    Degenerate,
    /// The triangle faces against its neighbours or its own normals, or into a closed shell.
    Flipped,
    /// The triangle repeats an earlier one. Two that lie back to back make a two-sided sheet, which is no fault.
    Duplicate,
    /// The triangle has an edge that more than two triangles share.
    NonManifold,
    NoUvs,
    NoNormals,
}

impl Fault {
    pub const ALL: [Self; 6] =
        [Self::Degenerate, Self::Flipped, Self::Duplicate, Self::NonManifold, Self::NoUvs, Self::NoNormals];

    /// Returns the fault's name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Degenerate => "degenerate",
            Self::Flipped => "flipped",
            Self::Duplicate => "duplicate",
            Self::NonManifold => "non-manifold",
            Self::NoUvs => "no-uvs",
            Self::NoNormals => "no-normals",
        }
    }

    fn json_key(self) -> &'static str {
        match self {
            Self::Degenerate => "degenerate_triangles",
            Self::Flipped => "flipped_triangles",
            Self::Duplicate => "duplicate_triangles",
            Self::NonManifold => "non_manifold_triangles",
            Self::NoUvs => "triangles_without_uvs",
            Self::NoNormals => "triangles_without_normals",
        }
    }

    /// Returns a phrase such as "3 triangles with no area".
    pub fn describe(self, count: usize) -> String {
        let noun = if count == 1 { "triangle" } else { "triangles" };
        let description = match self {
            Self::Degenerate => "with no area",
            Self::Flipped => "flipped",
            Self::Duplicate => "duplicated",
            Self::NonManifold => "on non-manifold edges",
            Self::NoUvs => "without UVs",
            Self::NoNormals => "without normals in the file",
        };
        format!("{count} {noun} {description}")
    }
}

/// The number of triangles with each fault, in the order of `Fault::ALL`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults([usize; Fault::ALL.len()]);

impl Faults {
    /// Returns each fault that occurs, with its count.
    pub fn found(self) -> impl Iterator<Item = (Fault, usize)> {
        Fault::ALL.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }

    fn add(&mut self, fault: Fault, count: usize) {
        self.0[fault as usize] += count;
    }
}

impl std::iter::Sum for Faults {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for (fault, count) in parts.flat_map(Self::found) {
            total.add(fault, count);
        }
        total
    }
}

impl serde::Serialize for Faults {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Fault::ALL.map(Fault::json_key).into_iter().zip(self.0))
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    pub counts: Faults,
    /// The index of each faulty triangle, with its fault. Missing UVs and normals are only counted.
    pub triangles: Vec<(u32, Fault)>,
}

impl Geometry {
    pub fn find_faults(&self) -> Findings {
        let welded = welded_triangles(self);
        let mut faulty = Vec::new();
        // The surface is the triangles whose neighbours and facing are then checked.
        let mut surface = Vec::new();
        let mut seen = FxHashSet::default();
        for (index, &triangle) in (0..).zip(&welded) {
            if area_vector(self, index) == DVec3::ZERO {
                faulty.push((index, Fault::Degenerate));
            } else if seen.insert(canonical_rotation(triangle)) {
                surface.push(index);
            } else {
                faulty.push((index, Fault::Duplicate));
            }
        }
        surface.retain(|&index| {
            let [a, b, c] = welded[index as usize];
            let is_two_sided = seen.contains(&canonical_rotation([a, c, b]));
            !is_two_sided
        });

        let adjacency = find_adjacency(&welded, &surface);
        for &index in &surface {
            if adjacency[index as usize].is_non_manifold {
                faulty.push((index, Fault::NonManifold));
            }
        }
        for index in find_flipped(self, &surface, &adjacency) {
            faulty.push((index, Fault::Flipped));
        }

        let mut counts = Faults::default();
        for &(_, fault) in &faulty {
            counts.add(fault, 1);
        }
        if self.uvs[0].is_empty() {
            counts.add(Fault::NoUvs, welded.len());
        }
        if self.made_normals {
            counts.add(Fault::NoNormals, welded.len());
        }
        Findings { counts, triangles: faulty }
    }
}

/// Returns the triangles with each vertex replaced by the first vertex at the same position.
fn welded_triangles(geometry: &Geometry) -> Vec<[u32; 3]> {
    let first_at_position = super::solid::weld(&geometry.positions);
    geometry.triangles().iter().map(|triangle| triangle.map(|index| first_at_position[index as usize])).collect()
}

/// Rotates a triangle so that its lowest index comes first. The winding stays.
fn canonical_rotation([a, b, c]: [u32; 3]) -> [u32; 3] {
    [a, b, c].min([b, c, a]).min([c, a, b])
}

fn corner_positions(geometry: &Geometry, triangle: u32) -> [DVec3; 3] {
    geometry.triangles()[triangle as usize].map(|index| geometry.positions[index as usize].as_dvec3())
}

/// Returns the triangle's normal times twice its area.
fn area_vector(geometry: &Geometry, triangle: u32) -> DVec3 {
    let [a, b, c] = corner_positions(geometry, triangle);
    (b - a).cross(c - a)
}

/// How a triangle meets the others.
#[derive(Clone, Copy, Default)]
struct Adjacency {
    /// The triangle across each side, if there is exactly one.
    neighbours: [Option<Neighbour>; 3],
    is_non_manifold: bool,
}

#[derive(Clone, Copy)]
struct Neighbour {
    triangle: u32,
    /// Whether both triangles run along their edge in the same direction, and so face opposite ways.
    is_opposed: bool,
}

/// One side of one triangle.
struct HalfEdge {
    /// The edge's vertices, lower index first.
    vertices: [u32; 2],
    triangle: u32,
    side: u8,
    /// Whether the triangle runs from the lower index to the higher.
    is_ascending: bool,
}

/// Returns an entry for every triangle. Only the triangles in `surface` are joined to each other.
fn find_adjacency(triangles: &[[u32; 3]], surface: &[u32]) -> Vec<Adjacency> {
    let mut half_edges = Vec::with_capacity(3 * surface.len());
    for &triangle in surface {
        let corners = triangles[triangle as usize];
        for side in 0..3 {
            let from = corners[side];
            let to = corners[(side + 1) % 3];
            let vertices = [from.min(to), from.max(to)];
            half_edges.push(HalfEdge { vertices, triangle, side: side as u8, is_ascending: from < to });
        }
    }
    // Any order brings equal edges together, and a single integer is the fastest key.
    half_edges.par_sort_unstable_by_key(|half_edge| bytemuck::cast::<_, u64>(half_edge.vertices));

    let mut adjacency = vec![Adjacency::default(); triangles.len()];
    for edge in half_edges.chunk_by(|a, b| a.vertices == b.vertices) {
        match edge {
            [_] => {}
            [a, b] => {
                let is_opposed = a.is_ascending == b.is_ascending;
                for (own, other) in [(a, b), (b, a)] {
                    let neighbour = Neighbour { triangle: other.triangle, is_opposed };
                    adjacency[own.triangle as usize].neighbours[usize::from(own.side)] = Some(neighbour);
                }
            }
            _ => {
                for half_edge in edge {
                    adjacency[half_edge.triangle as usize].is_non_manifold = true;
                }
            }
        }
    }
    adjacency
}

/// Triangles that are joined edge to edge.
struct Shell {
    triangles: Vec<ShellTriangle>,
    /// Six times the enclosed volume. It is negative if the shell faces inward, and zero if the shell is open.
    volume: f64,
    bounds: Bounds,
}

#[derive(Clone, Copy)]
struct ShellTriangle {
    index: u32,
    /// Whether the triangle faces against most of the shell's area.
    is_reversed: bool,
}

impl Shell {
    /// Collects the shell that `first` belongs to, breadth first, and marks its triangles in `is_visited`.
    fn flood_from(first: u32, geometry: &Geometry, adjacency: &[Adjacency], is_visited: &mut [bool]) -> Self {
        let origin = corner_positions(geometry, first)[0];
        // Until the end, facing is relative to the first triangle, and so are the signs of the area and the volume.
        let mut triangles = vec![ShellTriangle { index: first, is_reversed: false }];
        let mut signed_area = 0.0;
        let mut signed_volume = 0.0;
        let mut bounds = Bounds::EMPTY;
        let mut is_closed = true;
        is_visited[first as usize] = true;

        let mut next = 0;
        while let Some(&ShellTriangle { index, is_reversed }) = triangles.get(next) {
            next += 1;
            let sign = if is_reversed { -1.0 } else { 1.0 };
            let area = area_vector(geometry, index);
            let corners = corner_positions(geometry, index);
            signed_area += sign * area.length();
            signed_volume += sign * area.dot(corners[0] - origin);
            bounds = bounds.union(Bounds::around(corners.map(|corner| corner.as_vec3())));
            for neighbour in adjacency[index as usize].neighbours {
                match neighbour {
                    None => is_closed = false,
                    Some(Neighbour { triangle, is_opposed }) if !is_visited[triangle as usize] => {
                        is_visited[triangle as usize] = true;
                        triangles.push(ShellTriangle { index: triangle, is_reversed: is_reversed != is_opposed });
                    }
                    Some(_) => {}
                }
            }
        }
        if signed_area < 0.0 {
            for triangle in &mut triangles {
                triangle.is_reversed = !triangle.is_reversed;
            }
        }
        let volume = if is_closed { signed_volume * signed_area.signum() } else { 0.0 };
        Self { triangles, volume, bounds }
    }
}

fn find_flipped(geometry: &Geometry, surface: &[u32], adjacency: &[Adjacency]) -> Vec<u32> {
    let mut shells = Vec::new();
    let mut is_visited = vec![false; adjacency.len()];
    for &first in surface {
        if !is_visited[first as usize] {
            shells.push(Shell::flood_from(first, geometry, adjacency, &mut is_visited));
        }
    }
    let mut solids: Vec<&Shell> = shells.iter().filter(|shell| shell.volume > 0.0).collect();
    solids.sort_by(|a, b| b.volume.total_cmp(&a.volume));
    solids.truncate(MAX_ENCLOSING_SOLIDS);

    let mut flipped = Vec::new();
    for shell in &shells {
        let is_enclosed = solids.iter().any(|solid| solid.bounds.union(shell.bounds) == solid.bounds);
        let is_inside_out = shell.volume < 0.0 && !is_enclosed;
        for triangle in &shell.triangles {
            if triangle.is_reversed != is_inside_out || faces_against_normals(geometry, triangle.index) {
                flipped.push(triangle.index);
            }
        }
    }
    flipped
}

/// Whether all three normals that the file gives a triangle point clearly to its back.
fn faces_against_normals(geometry: &Geometry, triangle: u32) -> bool {
    let facing = area_vector(geometry, triangle).normalize();
    let points_back =
        |&index: &u32| geometry.normals.get(index as usize).is_some_and(|normal| normal.as_dvec3().dot(facing) < -0.5);
    !geometry.made_normals && geometry.triangles()[triangle as usize].iter().all(points_back)
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::mesh::shapes;

    /// Returns the faults of a changed cube, whose normals are not consulted.
    fn cube_faults(change: impl FnOnce(&mut Geometry)) -> Vec<(u32, Fault)> {
        let mut cube = Geometry { made_normals: true, ..shapes::geometry("cube").unwrap() };
        change(&mut cube);
        cube.find_faults().triangles
    }

    fn add_inward_copy(cube: &mut Geometry, scale: f32, offset: Vec3) {
        let count = cube.positions.len() as u32;
        cube.positions.extend(cube.positions.clone().into_iter().map(|position| position * scale + offset));
        cube.indices.extend(cube.indices.clone().into_iter().rev().map(|index| index + count));
    }

    #[test]
    fn the_built_in_shapes_and_a_sheet_with_two_sides_are_sound() {
        for name in ["cube", "plane", "quad"] {
            assert_eq!(shapes::geometry(name).unwrap().find_faults().counts, Faults::default(), "{name}");
        }
        assert_eq!(cube_faults(|cube| add_inward_copy(cube, 1.0, Vec3::ZERO)), []);
    }

    #[test]
    fn the_one_that_is_flipped_is_named_even_if_it_is_the_first() {
        assert_eq!(cube_faults(|cube| cube.indices.swap(0, 1)), [(0, Fault::Flipped)]);
        assert_eq!(cube_faults(|cube| cube.indices.swap(15, 16)), [(5, Fault::Flipped)]);
    }

    #[test]
    fn a_shell_that_faces_inward_is_flipped_unless_it_is_a_cavity() {
        assert_eq!(cube_faults(|cube| cube.indices.reverse()).len(), 12);
        assert_eq!(cube_faults(|cube| add_inward_copy(cube, 0.5, Vec3::ZERO)), []);
        assert_eq!(cube_faults(|cube| add_inward_copy(cube, 0.5, Vec3::X * 3.0)).len(), 12);
    }

    #[test]
    fn an_open_sheet_is_flipped_if_its_normals_say_so() {
        let mut quad = shapes::geometry("quad").unwrap();
        quad.indices.reverse();
        assert_eq!(quad.find_faults().counts.found().collect::<Vec<_>>(), [(Fault::Flipped, 2)]);
    }

    #[test]
    fn a_repeat_is_a_duplicate_and_nothing_else_and_a_fin_is_non_manifold() {
        let with_repeat = cube_faults(|cube| cube.indices.extend([1, 2, 0].map(|corner| cube.indices[corner])));
        assert_eq!(with_repeat, [(12, Fault::Duplicate)]);
        let with_fin = cube_faults(|cube| {
            cube.positions.push(Vec3::splat(5.0));
            cube.indices.extend([cube.indices[0], cube.indices[1], 24]);
        });
        assert_eq!(with_fin.into_iter().map(|(_, fault)| fault).collect::<Vec<_>>(), [Fault::NonManifold; 3]);
    }
}
