//! What every OBJ reader produces: the file's lists and elements, before they are sorted into geometries.
//!
//! An element is OBJ's word for a polygon, a line or a point.

use glam::{DVec3, Vec2, Vec3};

use super::state::{Context, State};
use super::vertices::{Corner, Vertices};
use crate::mesh::origin;
use crate::skipped::Skipped;

#[derive(Default)]
pub struct RawObj {
    /// The positions, relative to `origin`.
    pub positions: Vec<Vec3>,
    pub origin: Vec3,
    /// A colour for each position, or none at all.
    pub colours: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    pub vertices: Vertices,
    pub batches: Vec<Batch>,
    pub state: State,
    pub skipped: Skipped,
}

/// Consecutive elements that have the same context.
pub struct Batch {
    pub context: Context,
    /// The index into `RawObj::vertices` of each corner.
    pub indices: Vec<u32>,
    /// The number of corners in each polygon. It may be empty if all are triangles.
    pub polygon_sizes: Vec<u32>,
}

/// All that consecutive elements must have in common to share vertices.
#[derive(Clone, Copy, PartialEq)]
pub struct GroupKey {
    pub context: Context,
    pub has_uvs: bool,
    pub has_normals: bool,
}

/// Consecutive elements that have the same key, as the file indexes them.
pub struct Group {
    pub key: GroupKey,
    pub corners: Vec<Corner>,
    /// The number of corners in each element.
    pub sizes: Vec<u32>,
}

/// A file's elements in their order.
#[derive(Default)]
pub struct Groups(Vec<Group>);

impl Groups {
    /// Adds one element. Its corners lose the UVs and normals that the key does not have.
    pub fn push(&mut self, key: GroupKey, corners: &[Corner]) {
        if self.0.last().is_none_or(|group| group.key != key) {
            self.0.push(Group { key, corners: Vec::new(), sizes: Vec::new() });
        }
        let group = self.0.last_mut().expect("a group was just added");
        group.sizes.push(corners.len() as u32);
        for corner in corners {
            group.corners.push(Corner {
                position: corner.position,
                uv: if key.has_uvs { corner.uv } else { Corner::NONE },
                normal: if key.has_normals { corner.normal } else { Corner::NONE },
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl RawObj {
    /// Adds elements whose indices are all in range. `polygon_sizes` is as in a `Batch`.
    pub fn add_elements(&mut self, context: Context, corners: &[Corner], polygon_sizes: &[u32]) {
        let continues =
            |batch: &Batch| batch.context == context && batch.polygon_sizes.is_empty() == polygon_sizes.is_empty();
        if !self.batches.last().is_some_and(continues) {
            self.batches.push(Batch { context, indices: Vec::new(), polygon_sizes: Vec::new() });
        }
        let batch = self.batches.last_mut().expect("a batch was just added");
        self.vertices.set_position_count(self.positions.len());
        batch.indices.extend(corners.iter().map(|&corner| self.vertices.index_of(corner)));
        batch.polygon_sizes.extend_from_slice(polygon_sizes);
    }

    /// Adds elements whose indices are all in range. Each group gets vertices of its own.
    pub fn add_groups(&mut self, groups: Groups) {
        for group in groups.0 {
            self.vertices.start_group();
            self.add_elements(group.key.context, &group.corners, &group.sizes);
        }
    }
}

/// Chooses the local origin from the first vertex in a text. Returns `None` if there is no vertex to be read.
pub fn choose_origin(source: &str) -> Option<Vec3> {
    for line in source.lines() {
        let mut words = line.split_ascii_whitespace();
        if words.next() == Some("v") {
            let mut coordinate = || words.next()?.parse().ok();
            return Some(origin::near(DVec3::new(coordinate()?, coordinate()?, coordinate()?)));
        }
    }
    None
}
