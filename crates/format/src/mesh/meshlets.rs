//! Splitting a large surface into meshlets: small patches, each of which can be culled by itself.

use std::ops::Range;

use glam::Vec3;
use meshopt::VertexDataAdapter;
use rayon::prelude::*;

use super::{Bounds, Geometry};

const MOST_TRIANGLES: usize = 128;
/// Meshlets are drawn from an ordinary index buffer, so this is only `meshopt`'s own limit.
const MOST_VERTICES: usize = 255;
/// The number of triangles that one thread splits at a time.
const TRIANGLES_PER_TASK: usize = 1024 * MOST_TRIANGLES;
/// Normal cones are widened by this much, because the rasteriser's rounding can turn over a face that is nearly edge on.
const CONE_MARGIN: f32 = 0.03;

/// Where a geometry is seen from, in its own space.
#[derive(Clone, Copy)]
pub enum Viewpoint {
    /// The eye of a perspective view.
    Position(Vec3),
    /// The unit vector that an orthographic view looks along.
    Direction(Vec3),
}

pub struct Meshlet {
    /// The meshlet's range of [`Meshlets::indices`].
    pub indices: Range<u32>,
    pub bounds: Bounds,
    /// The axis of a cone that contains the normals of all its faces.
    cone_axis: Vec3,
    /// The sine of that cone's half angle. It is above 1 if the cone is too wide ever to face away.
    cone_sine: f32,
}

impl Meshlet {
    /// Returns true only if every face is turned away from the viewpoint.
    pub fn faces_away_from(&self, viewpoint: Viewpoint) -> bool {
        match viewpoint {
            Viewpoint::Direction(direction) => direction.dot(self.cone_axis) > self.cone_sine,
            Viewpoint::Position(eye) => {
                // The same test must hold for the ray from the eye to any point of the bounding sphere.
                let to_centre = self.bounds.centre() - eye;
                let radius = self.bounds.radius();
                to_centre.dot(self.cone_axis) > self.cone_sine * (to_centre.length() + radius) + radius
            }
        }
    }
}

/// All the meshlets of a geometry.
#[derive(Default)]
pub struct Meshlets {
    pub meshlets: Vec<Meshlet>,
    /// The geometry's triangles, meshlet after meshlet.
    pub indices: Vec<u32>,
}

impl Meshlets {
    /// Sorts a geometry's triangles by position, and cuts that list into meshlets.
    ///
    /// `meshopt::build_meshlets` makes tighter ones, but takes about four times as long, and this runs after every save
    /// of a large mesh.
    pub fn of(geometry: &Geometry) -> Self {
        let positions = &geometry.positions;
        let sorted = meshopt::spatial_sort_triangles(geometry.triangles().as_flattened(), &adapter(positions));
        let pieces: Vec<Self> =
            sorted.par_chunks(3 * TRIANGLES_PER_TASK).map(|indices| Self::split(indices, positions)).collect();
        drop(sorted);
        let mut whole = Self { meshlets: Vec::new(), indices: Vec::with_capacity(geometry.indices.len()) };
        for piece in pieces {
            whole.append(piece);
        }
        whole
    }

    fn split(indices: &[u32], positions: &[Vec3]) -> Self {
        let vertices = adapter(positions);
        let mut result = Self { meshlets: Vec::new(), indices: Vec::with_capacity(indices.len()) };
        for meshlet in meshopt::build_meshlets_scan(indices, positions.len(), MOST_VERTICES, MOST_TRIANGLES).iter() {
            let start = result.indices.len() as u32;
            result.indices.extend(meshlet.triangles.iter().map(|&corner| meshlet.vertices[usize::from(corner)]));
            let cone = meshopt::compute_meshlet_bounds(meshlet, &vertices);
            result.meshlets.push(Meshlet {
                indices: start..result.indices.len() as u32,
                bounds: Bounds::around(meshlet.vertices.iter().map(|&vertex| positions[vertex as usize])),
                cone_axis: cone.cone_axis.into(),
                cone_sine: cone.cone_cutoff + CONE_MARGIN,
            });
        }
        result
    }

    fn append(&mut self, other: Self) {
        let offset = self.indices.len() as u32;
        self.indices.extend(other.indices);
        for meshlet in other.meshlets {
            let indices = meshlet.indices.start + offset..meshlet.indices.end + offset;
            self.meshlets.push(Meshlet { indices, ..meshlet });
        }
    }
}

fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the bytes are whole positions")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Returns rolling hills that face up along z and run from 0 to 4, with this many vertices along each side.
    fn terrain(side: u32) -> Geometry {
        let position = |vertex: u32| {
            let [x, y] = [vertex % side, vertex / side].map(|step| 4.0 * step as f32 / (side - 1) as f32);
            Vec3::new(x, y, (2.0 * x).sin() * y.cos() / 2.0)
        };
        let cells = (0..side * (side - 1)).filter(|vertex| vertex % side < side - 1);
        let indices = cells.flat_map(|corner| [0, 1, side + 1, 0, side + 1, side].map(|step| corner + step)).collect();
        let positions = (0..side * side).map(position).collect();
        Geometry { positions, indices, ..Geometry::default() }.checked().unwrap()
    }

    fn triangles_of<'a>(meshlet: &Meshlet, indices: &'a [u32]) -> &'a [[u32; 3]] {
        bytemuck::cast_slice(&indices[meshlet.indices.start as usize..meshlet.indices.end as usize])
    }

    #[test]
    fn every_triangle_is_in_one_meshlet_and_most_are_culled_from_below() {
        let terrain = terrain(300);
        assert!(terrain.triangles().len() > TRIANGLES_PER_TASK);
        let Meshlets { meshlets, indices } = Meshlets::of(&terrain);
        let mut found = Vec::new();
        for meshlet in &meshlets {
            let triangles = triangles_of(meshlet, &indices);
            let corners = triangles.as_flattened().iter().map(|&index| terrain.positions[index as usize]);
            assert_eq!(Bounds::around(corners), meshlet.bounds);
            found.extend_from_slice(triangles);
        }
        let mut expected = terrain.triangles().to_vec();
        found.sort_unstable();
        expected.sort_unstable();
        assert!(found == expected);
        let below = Viewpoint::Position(Vec3::new(2.0, 2.0, -50.0));
        assert!(meshlets.iter().filter(|meshlet| meshlet.faces_away_from(below)).count() * 2 > meshlets.len());
    }

    proptest! {
        #![proptest_config(hotset_testing::seeded(48))]
        #[test]
        fn no_face_that_is_turned_to_the_eye_is_culled(eye in [-3f32..7.0, -3f32..7.0, -4f32..4.0]) {
            let terrain = terrain(65);
            let eye = Vec3::from(eye);
            let direction = eye.normalize();
            let Meshlets { meshlets, indices } = Meshlets::of(&terrain);
            for meshlet in &meshlets {
                for corners in triangles_of(meshlet, &indices) {
                    let [a, b, c] = corners.map(|index| terrain.positions[index as usize]);
                    let normal = (b - a).cross(c - a);
                    prop_assert!(!meshlet.faces_away_from(Viewpoint::Position(eye)) || normal.dot(a - eye) > 0.0);
                    prop_assert!(!meshlet.faces_away_from(Viewpoint::Direction(direction)) || normal.dot(direction) > 0.0);
                }
            }
        }
    }
}
