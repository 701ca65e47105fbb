//! What is wrong with a geometry's triangles. Vertices at the same position count as one, since seams split them.

use glam::DVec3;
use rayon::slice::ParallelSliceMut;
use rustc_hash::FxHashSet;

use super::{Bounds, Geometry};

/// A shell that faces inward may be a hollow. So many of the largest others are tried as its outside.
const MOST_HULLS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Degenerate,
    /// It faces the other way than its neighbours or its own normals do, or into a closed shell.
    Flipped,
    /// It repeats an earlier one. Two that lie back to back make a sheet with two sides, and are no fault.
    Duplicate,
    /// It has an edge that more than two triangles share.
    NonManifold,
    NoUvs,
    NoNormals,
}

impl Fault {
    pub const ALL: [Self; 6] =
        [Self::Degenerate, Self::Flipped, Self::Duplicate, Self::NonManifold, Self::NoUvs, Self::NoNormals];

    /// On the command line, in JSON, and after "3 triangles".
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Degenerate => ["degenerate", "degenerate_triangles", "with no area"],
            Self::Flipped => ["flipped", "flipped_triangles", "flipped"],
            Self::Duplicate => ["duplicate", "duplicate_triangles", "duplicated"],
            Self::NonManifold => ["non-manifold", "non_manifold_triangles", "on non-manifold edges"],
            Self::NoUvs => ["no-uvs", "triangles_without_uvs", "without UVs"],
            Self::NoNormals => ["no-normals", "triangles_without_normals", "without normals in the file"],
        }
    }

    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    pub fn describe(self, count: usize) -> String {
        format!("{count} triangle{} {}", if count == 1 { "" } else { "s" }, self.words()[2])
    }
}

/// How many triangles have each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults([usize; Fault::ALL.len()]);

impl Faults {
    pub fn found(self) -> impl Iterator<Item = (Fault, usize)> {
        Fault::ALL.into_iter().zip(self.0).filter(|(_, count)| *count > 0)
    }
}

impl std::iter::Sum for Faults {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| Self(std::array::from_fn(|at| sum.0[at] + more.0[at])))
    }
}

impl serde::Serialize for Faults {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Fault::ALL.map(|fault| fault.words()[1]).into_iter().zip(self.0))
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    pub counts: Faults,
    /// By their numbers. What all triangles lack is only counted.
    pub triangles: Vec<(u32, Fault)>,
}

/// How a triangle meets the others.
#[derive(Clone, Copy, Default)]
struct Joins {
    /// Each with whether the two run along their edge in the same direction, and so face opposite ways.
    neighbours: [Option<(u32, bool)>; 3],
    is_non_manifold: bool,
}

/// Triangles that are joined edge to edge.
struct Shell {
    /// Each with whether it faces against most of the shell's area.
    triangles: Vec<(u32, bool)>,
    /// If it is closed. It is negative if most of it faces inward.
    volume: Option<f64>,
    bounds: Bounds,
}

impl Geometry {
    pub fn find_faults(&self) -> Findings {
        let (welded, mut found) = (self.welded(), Vec::new());
        let (mut sound, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, &triangle) in (0..).zip(&welded) {
            if self.area_vector(index) == DVec3::ZERO {
                found.push((index, Fault::Degenerate));
            } else if seen.insert(from_least(triangle)) {
                sound.push(index);
            } else {
                found.push((index, Fault::Duplicate));
            }
        }
        sound.retain(|&index| {
            let [a, b, c] = welded[index as usize];
            !seen.contains(&from_least([a, c, b]))
        });
        let joins = joins(&welded, &sound);
        let non_manifold = sound.iter().filter(|&&index| joins[index as usize].is_non_manifold);
        found.extend(non_manifold.map(|&index| (index, Fault::NonManifold)));
        found.extend(self.flipped(&sound, &joins).map(|index| (index, Fault::Flipped)));

        let mut counts = Faults::default();
        for (_, fault) in &found {
            counts.0[*fault as usize] += 1;
        }
        counts.0[Fault::NoUvs as usize] = if self.uvs[0].is_empty() { welded.len() } else { 0 };
        counts.0[Fault::NoNormals as usize] = if self.made_normals { welded.len() } else { 0 };
        Findings { counts, triangles: found }
    }

    /// The triangles, with the first vertex at each position for all that are there.
    fn welded(&self) -> Vec<[u32; 3]> {
        let first = super::solid::weld(&self.positions);
        self.triangles().iter().map(|triangle| triangle.map(|index| first[index as usize])).collect()
    }

    fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles()[triangle as usize].map(|index| self.positions[index as usize].as_dvec3())
    }

    /// Twice its area, along the way that it faces.
    fn area_vector(&self, triangle: u32) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a)
    }

    fn is_against_its_normals(&self, triangle: u32) -> bool {
        let facing = self.area_vector(triangle).normalize();
        let opposes =
            |&index: &u32| self.normals.get(index as usize).is_some_and(|normal| normal.as_dvec3().dot(facing) < -0.5);
        !self.made_normals && self.triangles()[triangle as usize].iter().all(opposes)
    }

    fn flipped(&self, sound: &[u32], joins: &[Joins]) -> impl Iterator<Item = u32> {
        let (mut shells, mut is_taken) = (Vec::new(), vec![false; joins.len()]);
        for &first in sound {
            if !is_taken[first as usize] {
                shells.push(self.shell(first, joins, &mut is_taken));
            }
        }
        let mut hulls = Vec::from_iter(shells.iter().filter_map(|shell| Some((shell.volume?, shell.bounds))));
        hulls.retain(|(volume, _)| *volume > 0.0);
        hulls.sort_by(|a, b| b.0.total_cmp(&a.0));
        hulls.truncate(MOST_HULLS);
        shells.into_iter().flat_map(move |shell| {
            let is_hollow = hulls.iter().any(|(_, hull)| hull.union(shell.bounds) == *hull);
            let is_inside_out = shell.volume.is_some_and(|volume| volume < 0.0) && !is_hollow;
            let is_flipped =
                move |&(index, is_odd): &(u32, bool)| is_odd != is_inside_out || self.is_against_its_normals(index);
            shell.triangles.into_iter().filter(is_flipped).map(|(index, _)| index)
        })
    }

    fn shell(&self, first: u32, joins: &[Joins], is_taken: &mut [bool]) -> Shell {
        let (mut triangles, mut next, origin) = (vec![(first, false)], 0, self.corners(first)[0]);
        let (mut area, mut volume, mut is_closed, mut bounds) = (0.0, 0.0, true, Bounds::EMPTY);
        is_taken[first as usize] = true;
        while let Some(&(index, is_odd)) = triangles.get(next) {
            let (sign, facing, corners) =
                (if is_odd { -1.0 } else { 1.0 }, self.area_vector(index), self.corners(index));
            area += sign * facing.length();
            volume += sign * facing.dot(corners[0] - origin);
            bounds = bounds.union(Bounds::around(corners.map(|corner| corner.as_vec3())));
            is_closed &= !joins[index as usize].neighbours.contains(&None);
            for (neighbour, is_opposed) in joins[index as usize].neighbours.into_iter().flatten() {
                if !std::mem::replace(&mut is_taken[neighbour as usize], true) {
                    triangles.push((neighbour, is_odd != is_opposed));
                }
            }
            next += 1;
        }
        for (_, is_odd) in &mut triangles {
            *is_odd ^= area < 0.0;
        }
        Shell { triangles, volume: is_closed.then_some(volume * area.signum()), bounds }
    }
}

fn from_least([a, b, c]: [u32; 3]) -> [u32; 3] {
    [a, b, c].min([b, c, a]).min([c, a, b])
}

/// By triangle, among those that are `sound`.
fn joins(welded: &[[u32; 3]], sound: &[u32]) -> Vec<Joins> {
    let mut edges = Vec::with_capacity(3 * sound.len());
    for &index in sound {
        let corners = welded[index as usize];
        for side in 0..3u8 {
            let [from, to] = [side, (side + 1) % 3].map(|corner| corners[usize::from(corner)]);
            edges.push((u64::from(from.min(to)) << 32 | u64::from(from.max(to)), index, side, from < to));
        }
    }
    edges.par_sort_unstable_by_key(|edge| edge.0);
    let mut joins = vec![Joins::default(); welded.len()];
    for sharing in edges.chunk_by(|a, b| a.0 == b.0) {
        match *sharing {
            [_] => {}
            [(_, a, side_of_a, way_of_a), (_, b, side_of_b, way_of_b)] => {
                joins[a as usize].neighbours[usize::from(side_of_a)] = Some((b, way_of_a == way_of_b));
                joins[b as usize].neighbours[usize::from(side_of_b)] = Some((a, way_of_a == way_of_b));
            }
            _ => sharing.iter().for_each(|edge| joins[edge.1 as usize].is_non_manifold = true),
        }
    }
    joins
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::mesh::shapes;

    /// With no normals to go by.
    fn cube(change: impl FnOnce(&mut Geometry)) -> Vec<(u32, Fault)> {
        let mut cube = Geometry { made_normals: true, ..shapes::geometry("cube").unwrap() };
        change(&mut cube);
        cube.find_faults().triangles
    }

    fn add_inward_copy(cube: &mut Geometry, scale: f32, offset: Vec3) {
        let (count, moved) = (cube.positions.len() as u32, cube.positions.clone());
        cube.positions.extend(moved.into_iter().map(|position| position * scale + offset));
        cube.indices.extend(cube.indices.clone().into_iter().rev().map(|index| index + count));
    }

    #[test]
    fn the_built_in_shapes_and_a_sheet_with_two_sides_are_sound() {
        for name in ["cube", "plane", "quad"] {
            assert_eq!(shapes::geometry(name).unwrap().find_faults().counts, Faults::default(), "{name}");
        }
        assert_eq!(cube(|cube| add_inward_copy(cube, 1.0, Vec3::ZERO)), []);
    }

    #[test]
    fn the_one_that_is_flipped_is_named_even_if_it_is_the_first() {
        assert_eq!(cube(|cube| cube.indices.swap(0, 1)), [(0, Fault::Flipped)]);
        assert_eq!(cube(|cube| cube.indices.swap(15, 16)), [(5, Fault::Flipped)]);
    }

    #[test]
    fn a_shell_that_faces_inward_is_flipped_unless_it_is_a_hollow() {
        assert_eq!(cube(|cube| cube.indices.reverse()).len(), 12);
        assert_eq!(cube(|cube| add_inward_copy(cube, 0.5, Vec3::ZERO)), []);
        assert_eq!(cube(|cube| add_inward_copy(cube, 0.5, Vec3::X * 3.0)).len(), 12);
    }

    #[test]
    fn an_open_sheet_is_flipped_if_its_normals_say_so() {
        let mut quad = shapes::geometry("quad").unwrap();
        quad.indices.reverse();
        assert_eq!(Vec::from_iter(quad.find_faults().counts.found()), [(Fault::Flipped, 2)]);
    }

    #[test]
    fn a_repeat_is_a_duplicate_and_nothing_else_and_a_fin_is_non_manifold() {
        assert_eq!(cube(|cube| cube.indices.extend([1, 2, 0].map(|at| cube.indices[at]))), [(12, Fault::Duplicate)]);
        let with_fin = cube(|cube| {
            cube.positions.push(Vec3::splat(5.0));
            cube.indices.extend([cube.indices[0], cube.indices[1], 24]);
        });
        assert_eq!(Vec::from_iter(with_fin.into_iter().map(|(_, fault)| fault)), [Fault::NonManifold; 3]);
    }
}
