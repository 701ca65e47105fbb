//! A long list whose copies share all that neither has changed.

use std::ops::{Index, Range};
use std::sync::Arc;

const CHUNK: usize = 512;

#[derive(Clone, Debug)]
pub struct Chunked<T> {
    /// All but the last are full.
    chunks: Vec<Arc<Vec<T>>>,
    len: usize,
}

impl<T> Default for Chunked<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T: Clone> Chunked<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.chunks.get(index / CHUNK)?.get(index % CHUNK)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(CHUNK) {
            self.chunks.push(Arc::default());
        }
        Arc::make_mut(&mut self.chunks[self.len / CHUNK]).push(value);
        self.len += 1;
    }

    /// It copies the chunk if that is shared.
    pub fn change(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.chunks[index / CHUNK])[index % CHUNK]
    }

    /// The indices in each chunk, and whether `other` has that very chunk.
    pub fn chunks_beside<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = (Range<usize>, bool)> {
        self.chunks.iter().enumerate().map(move |(number, chunk)| {
            let is_shared = other.and_then(|other| other.chunks.get(number)).is_some_and(|its| Arc::ptr_eq(its, chunk));
            (number * CHUNK..number * CHUNK + chunk.len(), is_shared)
        })
    }
}

impl<T> Index<usize> for Chunked<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK][index % CHUNK]
    }
}
