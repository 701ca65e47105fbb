//! A long list that is cheap to copy. It is stored in chunks, and two copies share each chunk that neither has changed.

use std::ops::{Index, Range};
use std::sync::Arc;

const CHUNK_LENGTH: usize = 512;

#[derive(Clone, Debug)]
pub struct Chunked<T> {
    /// Every chunk but the last is full.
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
        self.chunks.get(index / CHUNK_LENGTH)?.get(index % CHUNK_LENGTH)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    pub fn push(&mut self, value: T) {
        if self.len.is_multiple_of(CHUNK_LENGTH) {
            self.chunks.push(Arc::default());
        }
        Arc::make_mut(&mut self.chunks[self.len / CHUNK_LENGTH]).push(value);
        self.len += 1;
    }

    /// Returns an element to be changed. If its chunk is shared, that chunk is copied first.
    pub fn change(&mut self, index: usize) -> &mut T {
        &mut Arc::make_mut(&mut self.chunks[index / CHUNK_LENGTH])[index % CHUNK_LENGTH]
    }

    /// Returns the indices in each chunk, and whether that chunk is shared with `other`.
    pub fn chunks_beside<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = (Range<usize>, bool)> {
        self.chunks.iter().enumerate().map(move |(number, chunk)| {
            let other_chunk = other.and_then(|other| other.chunks.get(number));
            let is_shared = other_chunk.is_some_and(|other_chunk| Arc::ptr_eq(other_chunk, chunk));
            (number * CHUNK_LENGTH..number * CHUNK_LENGTH + chunk.len(), is_shared)
        })
    }
}

impl<T> Index<usize> for Chunked<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK_LENGTH][index % CHUNK_LENGTH]
    }
}
