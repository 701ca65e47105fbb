//! The distinct corners of a file, numbered as they come.

use super::NONE;

/// Only the latest few vertices at a position are tried, so that the hub of a huge fan stays cheap.
const TRIED: usize = 16;

#[derive(Default)]
pub struct Vertices {
    /// Each one's corner, and the vertex before it at the same position.
    all: Vec<([u32; 3], u32)>,
    /// By position.
    latest: Vec<u32>,
}

impl Vertices {
    pub fn make_room(&mut self, positions: usize) {
        self.latest.resize(positions, NONE);
    }

    pub fn number(&mut self, corner: [u32; 3]) -> u32 {
        let latest = &mut self.latest[corner[0] as usize];
        let mut vertex = *latest;
        for _ in 0..TRIED {
            match self.all.get(vertex as usize) {
                Some((own, _)) if *own == corner => return vertex,
                Some((_, before)) => vertex = *before,
                None => break,
            }
        }
        self.all.push((corner, *latest));
        *latest = self.all.len() as u32 - 1;
        *latest
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The indices of its position, UV and normal.
    pub fn corner(&self, vertex: u32) -> [u32; 3] {
        self.all[vertex as usize].0
    }
}
