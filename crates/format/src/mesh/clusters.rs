//! A large surface cut into small patches, each of which can be left out if it is out of view or turned away.

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::{Bounds, Geometry};

pub const TRIANGLES: usize = 128;

pub struct Cluster {
    pub bounds: Bounds,
    /// Of the cone that holds its faces' normals.
    axis: Vec3,
    /// The sine of that cone's half angle, or more than 1 if it is wider than a hemisphere.
    spread: f32,
}

/// Where a geometry is seen from, in its own space.
#[derive(Clone, Copy)]
pub enum Sight {
    From(Vec3),
    /// A unit vector.
    Along(Vec3),
}

impl Cluster {
    fn of(triangles: &[[u32; 3]], positions: &[Vec3]) -> Self {
        // The rasteriser rounds corners, which can turn a face over that is nearly edge on.
        const MARGIN: f32 = 0.03;
        let corners = || triangles.iter().map(|corners| corners.map(|index| positions[index as usize]));
        let normal = |[a, b, c]: [Vec3; 3]| (b - a).as_dvec3().cross((c - a).as_dvec3()).try_normalize();
        let normals = Vec::from_iter(corners().filter_map(normal).map(|normal| normal.as_vec3()));
        let axis = normals.iter().sum::<Vec3>().normalize_or(Vec3::Z);
        let cosine = normals.iter().fold(1.0, |least, normal| normal.dot(axis).min(least));
        let spread = if cosine > 0.0 { (1.0 - cosine * cosine).sqrt() + MARGIN } else { 2.0 };
        Self { bounds: Bounds::around(corners().flatten()), axis, spread }
    }

    pub fn faces_away(&self, sight: Sight) -> bool {
        match sight {
            Sight::Along(direction) => direction.dot(self.axis) > self.spread,
            Sight::From(eye) => {
                let (way, radius) = (self.bounds.centre() - eye, self.bounds.radius());
                way.dot(self.axis) > self.spread * (way.length() + radius) + radius
            }
        }
    }
}

/// Along the Z-order curve. Each coordinate has ten bits.
fn morton_code(cell: UVec3) -> u32 {
    let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    let spread = steps.into_iter().fold(cell, |bits, (shift, mask): (u32, u32)| (bits | bits << shift) & mask);
    spread.x | spread.y << 1 | spread.z << 2
}

/// The triangles with neighbours together, which also lets the driver reuse vertices, and a cluster for each
/// `TRIANGLES` of them.
pub fn cut(geometry: &Geometry) -> (Vec<[u32; 3]>, Vec<Cluster>) {
    let (triangles, positions, bounds) = (geometry.triangles(), &geometry.positions, geometry.bounds);
    let cells_a_unit = 1023.0 / bounds.size().max_element();
    let key = |(number, corners): (usize, &[u32; 3])| {
        let centre = corners.iter().map(|&index| positions[index as usize] - bounds.min).sum::<Vec3>() / 3.0;
        u64::from(morton_code((centre * cells_a_unit).as_uvec3().min(UVec3::splat(1023)))) << 32 | number as u64
    };
    let mut keys: Vec<u64> = triangles.par_iter().enumerate().map(key).collect();
    keys.par_sort_unstable();
    let sorted: Vec<[u32; 3]> = keys.into_par_iter().map(|key| triangles[key as u32 as usize]).collect();
    let clusters = sorted.par_chunks(TRIANGLES).map(|own| Cluster::of(own, positions)).collect();
    (sorted, clusters)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Rolling hills.
    fn terrain() -> Geometry {
        const SIDE: u32 = 65;
        let point = |at: u32| {
            let [x, y] = [at % SIDE, at / SIDE].map(|step| step as f32 / 16.0);
            Vec3::new(x, y, (2.0 * x).sin() * y.cos() / 2.0)
        };
        let cells = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE < SIDE - 1);
        let indices = cells.flat_map(|at| [at, at + 1, at + SIDE + 1, at, at + SIDE + 1, at + SIDE]).collect();
        Geometry { positions: (0..SIDE * SIDE).map(point).collect(), indices, ..Geometry::default() }.checked().unwrap()
    }

    #[test]
    fn every_triangle_is_kept_and_most_are_left_out_from_below() {
        let terrain = terrain();
        let ((mut sorted, clusters), mut all) = (cut(&terrain), terrain.triangles().to_vec());
        sorted.sort_unstable();
        all.sort_unstable();
        assert_eq!(sorted, all);
        let away = clusters.iter().filter(|cluster| cluster.faces_away(Sight::From(Vec3::new(2.0, 2.0, -50.0))));
        assert!(away.count() * 2 > clusters.len());
    }

    proptest! {
        #![proptest_config(hotset_testing::seeded(48))]
        #[test]
        fn no_face_that_is_turned_to_the_eye_is_left_out(eye in [-3f32..7.0, -3f32..7.0, -4f32..4.0]) {
            let (terrain, eye) = (terrain(), Vec3::from(eye));
            let ((sorted, clusters), along) = (cut(&terrain), eye.normalize());
            for (cluster, triangles) in clusters.iter().zip(sorted.chunks(TRIANGLES)) {
                for [a, b, c] in triangles.iter().map(|corners| corners.map(|index| terrain.positions[index as usize])) {
                    let normal = (b - a).cross(c - a);
                    prop_assert!(!cluster.faces_away(Sight::From(eye)) || normal.dot(a - eye) > 0.0);
                    prop_assert!(!cluster.faces_away(Sight::Along(along)) || normal.dot(along) > 0.0);
                }
            }
        }
    }
}
