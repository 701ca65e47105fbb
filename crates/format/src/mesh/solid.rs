//! Whether a surface encloses solids, so that from outside only its front can be seen.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Geometry;

/// For each vertex, the first one at its position.
pub fn weld(positions: &[Vec3]) -> Vec<u32> {
    let mut first = FxHashMap::with_capacity_and_hasher(positions.len(), Default::default());
    // Adding zero turns -0 into 0.
    let own =
        |(position, index): (&Vec3, u32)| *first.entry((*position + 0.0).to_array().map(f32::to_bits)).or_insert(index);
    positions.iter().zip(0..).map(own).collect()
}

fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
    while parents[vertex as usize] != vertex {
        parents[vertex as usize] = parents[parents[vertex as usize] as usize];
        vertex = parents[vertex as usize];
    }
    vertex
}

impl Geometry {
    /// Every edge is run along as often one way as the other, and no piece of the surface faces inwards.
    pub fn is_solid(&self) -> bool {
        if self.triangles().is_empty() {
            return false;
        }
        let welded = weld(&self.positions);
        let triangles = || self.triangles().iter().map(|corners| corners.map(|index| welded[index as usize]));
        // The hashes of an edge's two directions cancel, so no table of edges is needed.
        let hash = |edge: [u32; 2]| xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&edge));
        let edges = triangles().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        if edges.fold(0u64, |sum, [a, b]| sum.wrapping_add(hash([a, b])).wrapping_sub(hash([b, a]))) != 0 {
            return false;
        }
        let mut parents = Vec::from_iter(0..welded.len() as u32);
        for corners in triangles() {
            let roots = corners.map(|corner| root(&mut parents, corner));
            roots.into_iter().for_each(|own| parents[own as usize] = roots[0].min(roots[1]).min(roots[2]));
        }
        let mut volumes = FxHashMap::<u32, f64>::default();
        for corners in triangles() {
            let piece = root(&mut parents, corners[0]);
            let point = |index: u32| self.positions[index as usize].as_dvec3();
            let [a, b, c] = corners.map(|corner| point(corner) - point(piece));
            *volumes.entry(piece).or_default() += a.dot(b.cross(c));
        }
        volumes.values().all(|volume| *volume > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::super::shapes;
    use super::*;

    #[test]
    fn only_closed_pieces_that_face_outwards_are_solid() {
        let cube = shapes::geometry("cube").unwrap();
        let with_copy = |scale: f32| {
            let (mut both, count) = (cube.clone(), cube.positions.len() as u32);
            both.positions.extend(cube.positions.iter().map(|position| position * scale + 3.0));
            both.indices.extend(cube.indices.iter().map(|index| index + count));
            both
        };
        assert!(cube.is_solid() && with_copy(0.5).is_solid());
        assert!(!with_copy(-0.5).is_solid(), "the small one is inside out");
        assert!(!Geometry { indices: cube.indices[3..].to_vec(), ..cube.clone() }.is_solid(), "it has a hole");
        let mut flipped = cube.clone();
        flipped.indices.swap(0, 1);
        assert!(!flipped.is_solid() && !shapes::geometry("quad").unwrap().is_solid());
    }
}
