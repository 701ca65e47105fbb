//! Wavefront OBJ. Two readers fill the same `RawObj`: tobj for any file, and a parallel one for large plain files.

mod assemble;
mod cursor;
mod fast;
mod general;
mod preview;
mod references;
mod state;
#[cfg(test)]
mod tests;
mod vertices;

use glam::{Vec2, Vec3};

use super::diagnostic::{Diagnostic, Report};
use super::mesh::Mesh;
use super::skipped::Skipped;
use preview::Preview;
pub(crate) use references::range_in_source;
pub use references::references;
use state::{Kind, State};
use vertices::Vertices;

/// Below this the general reader takes a few milliseconds.
const FAST_FROM_BYTES: usize = 1 << 18;
const FAST_CHUNK_BYTES: usize = 1 << 19;
/// In a corner, for a UV or normal that it does not have.
const NONE: u32 = u32::MAX;

/// A file's lists and elements, before they are sorted into geometry.
#[derive(Default)]
struct RawObj {
    /// Relative to `origin`.
    positions: Vec<Vec3>,
    origin: Vec3,
    /// Empty, or one for each position.
    colours: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    vertices: Vertices,
    runs: Vec<Run>,
    state: State,
    skipped: Skipped,
}

/// Elements that follow each other with nothing changing between them.
struct Run {
    kind: Kind,
    /// Among the file's vertices.
    corners: Vec<u32>,
    /// Corners of each polygon; empty if they are all triangles.
    sizes: Vec<u32>,
}

impl RawObj {
    /// Each corner has the indices of a position, a UV and a normal, all in range or `NONE`. `sizes` are as in a run.
    fn add_elements(&mut self, kind: Kind, corners: impl Iterator<Item = [u32; 3]>, sizes: &[u32]) {
        if self.runs.last().is_none_or(|last| last.kind != kind || last.sizes.is_empty() != sizes.is_empty()) {
            self.runs.push(Run { kind, corners: Vec::new(), sizes: Vec::new() });
        }
        let run = self.runs.last_mut().expect("there is one now");
        self.vertices.make_room(self.positions.len());
        run.corners.extend(corners.map(|corner| self.vertices.number(corner)));
        run.sizes.extend_from_slice(sizes);
    }
}

pub fn parse(source: &str, report: &mut Report) -> Result<Mesh, Diagnostic> {
    let fast =
        (source.len() >= FAST_FROM_BYTES).then(|| fast::read(source.as_bytes(), FAST_CHUNK_BYTES, report)).flatten();
    let raw = fast.map_or_else(|| general::read(source, report), Ok)?;
    assemble::mesh(raw).map_err(|message| report.failure(message))
}

/// Without ever holding all of the text. `None` for a file that `parse` must take.
pub fn stream(source: impl std::io::Read + Send, report: &Report) -> Option<Mesh> {
    assemble::mesh(fast::read(source, FAST_CHUNK_BYTES, report)?).ok()
}

/// Whether the file is accepted. What the fast reader accepts, the general one must.
pub fn parse_both_ways(source: &str, report: &mut Report) -> bool {
    let is_accepted = parse(source, report).is_ok();
    assert!(is_accepted || fast::read(source.as_bytes(), 64, report).is_none_or(|raw| assemble::mesh(raw).is_err()));
    is_accepted
}

/// Lines with their numbers, joined where one ends in a backslash. MTL files have the same rule.
pub(super) fn logical_lines(source: &str) -> impl Iterator<Item = (usize, std::borrow::Cow<'_, str>)> {
    let mut lines = source.lines().zip(1..);
    std::iter::from_fn(move || {
        let (first, number) = lines.next()?;
        let mut line = std::borrow::Cow::Borrowed(first.trim_end());
        while line.ends_with('\\') && !first.trim_start().starts_with('#') {
            let joined = line.to_mut();
            joined.pop();
            joined.push(' ');
            joined.push_str(lines.next().map_or("", |(next, _)| next.trim_end()));
        }
        Some((number, line))
    })
}

/// A line's first word, and the rest without a trailing comment. A `#` inside a word is part of a name.
pub(super) fn keyword_and_rest(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let (keyword, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    let is_name = matches!(keyword, "o" | "g" | "usemtl" | "newmtl" | "mtllib") || keyword.starts_with("map_");
    // Names such as `Material #25` are common, so there a comment needs white space on both sides.
    let starts_comment = |&(at, _): &(usize, &str)| {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        if is_name {
            before.ends_with([' ', '\t']) && after.chars().next().is_none_or(char::is_whitespace)
        } else {
            // As in `-1.#IND`.
            !before.ends_with("1.") || !after.starts_with(['I', 'Q', 'S', 'J', 'R'])
        }
    };
    let end = rest.match_indices('#').find(starts_comment).map_or(rest.len(), |(at, _)| at);
    (keyword, rest[..end].trim())
}
