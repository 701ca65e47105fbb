//! Turns OBJ's corners, which index three separate lists, into vertices with a single index, as a GPU needs them.

use crate::mesh::MAX_COPIES_SEARCHED;

/// Marks the end of a chain of vertices.
const NO_VERTEX: u32 = u32::MAX;

/// Indices from 0 into a file's three lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    pub position: u32,
    pub uv: u32,
    pub normal: u32,
}

impl Corner {
    /// The index of a UV or normal that a corner does not have.
    pub const NONE: u32 = u32::MAX;

    pub const fn at_position(position: u32) -> Self {
        Self { position, uv: Self::NONE, normal: Self::NONE }
    }
}

struct Vertex {
    corner: Corner,
    /// The previous vertex with the same position index.
    previous: u32,
}

/// The distinct corners of a file, in the order of their first use.
#[derive(Default)]
pub struct Vertices {
    vertices: Vec<Vertex>,
    /// For each position, the newest vertex that has it. The older ones are chained through `previous`.
    newest_at_position: Vec<u32>,
    /// Vertices before this one belong to earlier groups, and are not used again.
    first_of_group: u32,
}

impl Vertices {
    pub fn set_position_count(&mut self, count: usize) {
        self.newest_at_position.resize(count, NO_VERTEX);
    }

    /// Stops later corners from sharing the vertices so far.
    pub fn start_group(&mut self) {
        self.first_of_group = self.vertices.len() as u32;
    }

    /// Returns the index of a corner's vertex, and adds that vertex if it is new.
    pub fn index_of(&mut self, corner: Corner) -> u32 {
        let newest = &mut self.newest_at_position[corner.position as usize];
        let mut index = *newest;
        for _ in 0..MAX_COPIES_SEARCHED {
            if index == NO_VERTEX || index < self.first_of_group {
                break;
            }
            let vertex = &self.vertices[index as usize];
            if vertex.corner == corner {
                return index;
            }
            index = vertex.previous;
        }
        self.vertices.push(Vertex { corner, previous: *newest });
        *newest = self.vertices.len() as u32 - 1;
        *newest
    }

    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    pub fn corner(&self, index: u32) -> Corner {
        self.vertices[index as usize].corner
    }

    /// Returns the position index of every vertex.
    pub fn used_positions(&self) -> impl Iterator<Item = usize> {
        self.vertices.iter().map(|vertex| vertex.corner.position as usize)
    }
}
