//! Reads Wavefront OBJ. One of three readers fills a `RawObj`, which `assemble` turns into a mesh.
//!
//! - `standard` has tobj parse a file of ordinary polygons.
//! - `parallel` reads a large file of ordinary polygons on all cores, a piece at a time.
//! - `tolerant` reads whatever those two decline. It alone knows exporters' quirks, and it alone gives diagnostics.

mod assemble;
mod cursor;
pub(crate) mod lines;
mod parallel;
mod polypaint;
mod raw;
mod references;
mod standard;
mod state;
#[cfg(test)]
mod tests;
mod tolerant;
mod vertices;

use std::io::Read;

use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::Mesh;
use raw::RawObj;
pub use references::references;

/// A smaller file takes only a few milliseconds on one core.
const MIN_PARALLEL_BYTES: usize = 1 << 18;
const PARALLEL_CHUNK_BYTES: usize = 1 << 19;

pub fn parse(source: &str, report: &mut Report) -> Result<Mesh, Diagnostic> {
    let ordinary = if source.len() < MIN_PARALLEL_BYTES {
        standard::read(source, report)
    } else {
        parallel::read(source.as_bytes(), PARALLEL_CHUNK_BYTES, report)
    };
    let raw = match ordinary {
        Some(raw) => raw,
        None => tolerant::read(source, report)?,
    };
    assemble::mesh(raw).map_err(|message| report.failure(message))
}

/// Reads a large file without ever holding all of its text. Returns `None` for a file that needs `parse`.
pub fn stream(source: impl Read + Send, report: &Report) -> Option<Mesh> {
    assemble::mesh(parallel::read(source, PARALLEL_CHUNK_BYTES, report)?).ok()
}

/// Runs every reader, for fuzzing, and returns whether the file is accepted.
///
/// # Panics
///
/// If the readers disagree.
pub fn cross_check(source: &str, report: &mut Report) -> bool {
    let to_mesh = |raw: Option<RawObj>| assemble::mesh(raw?).ok();
    let tolerant = to_mesh(tolerant::read(source, report).ok());
    let standard = to_mesh(standard::read(source, report));
    let parallel = to_mesh(parallel::read(source.as_bytes(), 64, report));
    assert!(tolerant.is_some() || parallel.is_none());
    // The meshes are compared as text, because NaN never equals itself.
    assert!(standard.is_none() || format!("{standard:?}") == format!("{tolerant:?}"));
    tolerant.is_some()
}
