//! Plain OBJ files, read in parallel and a piece at a time. At anything unusual or wrong it gives up, and the general
//! reader takes over.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::Mutex;

use glam::{DVec2, DVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::cursor::Cursor;
use super::state::State;
use super::{NONE, RawObj, keyword_and_rest, preview};
use crate::diagnostic::{Report, Span};
use crate::mesh::{Topology, origin};
use crate::text::{self, range_in};

/// Faces in a row, after the statements that came before them.
#[derive(Default)]
struct Stretch {
    /// Each with its line number: within the chunk, until that is joined to the others.
    statements: Vec<(usize, String)>,
    corners: Vec<[u32; 3]>,
    sizes: Vec<u32>,
}

#[derive(Default)]
struct Chunk {
    lines: usize,
    positions: Vec<Vec3>,
    colours: Vec<Vec3>,
    polypaint: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    stretches: Vec<Stretch>,
    /// One past the highest index into each list.
    needed: [u32; 3],
}

/// It reads to the end, unless it gives up.
pub fn read(source: impl Read + Send, chunk_bytes: usize, report: &Report) -> Option<RawObj> {
    let (mut source, mut origin) = (BufReader::new(source), None);
    let mut next_piece = || {
        let mut piece = Vec::with_capacity(chunk_bytes + 1024);
        source.by_ref().take(chunk_bytes as u64).read_to_end(&mut piece).ok()?;
        source.read_until(b'\n', &mut piece).ok()?;
        origin = origin.or_else(|| preview::origin_of(&text::decode_exported(&piece)));
        Some((piece, origin.unwrap_or_default()))
    };
    let pieces = std::iter::from_fn(|| {
        Some(next_piece()).filter(|read| read.as_ref().is_none_or(|(piece, _)| !piece.is_empty()))
    });
    let joined = Mutex::new(Joined::default());
    pieces.enumerate().par_bridge().try_for_each(|(number, read)| {
        let (piece, origin) = read?;
        let chunk = read_chunk(&text::decode_exported(&piece), origin)?;
        joined.lock().ok().map(|mut joined| joined.add(number, chunk, report))
    })?;
    let Joined { mut raw, mut polypaint, waiting, .. } = joined.into_inner().ok()?;
    if !waiting.is_empty() || ![0, raw.positions.len()].contains(&raw.colours.len()) {
        return None;
    }
    if raw.colours.is_empty() && !polypaint.is_empty() {
        polypaint.resize(raw.positions.len(), Vec3::ONE);
        raw.colours = polypaint;
    }
    raw.origin = origin.unwrap_or_default();
    (!raw.runs.is_empty()).then_some(raw)
}

/// The chunks so far. Each is taken in as soon as its turn comes, so that its memory serves the next.
#[derive(Default)]
struct Joined {
    raw: RawObj,
    polypaint: Vec<Vec3>,
    chunks: usize,
    lines: usize,
    /// Those that were read before their turn, by number.
    early: BTreeMap<usize, Chunk>,
    /// For the lists to be as long as `needed`.
    waiting: Vec<Stretch>,
    needed: [u32; 3],
}

impl Joined {
    fn add(&mut self, number: usize, chunk: Chunk, report: &Report) {
        self.early.insert(number, chunk);
        while let Some(mut chunk) = self.early.remove(&self.chunks) {
            let raw = &mut self.raw;
            raw.positions.extend(chunk.positions);
            raw.colours.extend(chunk.colours);
            raw.uvs.extend(chunk.uvs);
            raw.normals.extend(chunk.normals);
            self.polypaint.extend(chunk.polypaint);
            for (line, _) in chunk.stretches.iter_mut().flat_map(|stretch| &mut stretch.statements) {
                *line += self.lines;
            }
            self.waiting.extend(chunk.stretches);
            self.needed = std::array::from_fn(|list| self.needed[list].max(chunk.needed[list]));
            (self.chunks, self.lines) = (self.chunks + 1, self.lines + chunk.lines);
            let counts = [raw.positions.len(), raw.uvs.len(), raw.normals.len()];
            if (0..3).all(|list| self.needed[list] as usize <= counts[list]) {
                self.waiting.drain(..).for_each(|stretch| stretch.add_to(raw, report));
            }
        }
    }
}

impl Stretch {
    fn add_to(self, raw: &mut RawObj, report: &Report) {
        for (number, line) in &self.statements {
            let (keyword, rest) = keyword_and_rest(line);
            raw.state.take(keyword, rest, || Span::in_line(&report.file, *number, line, range_in(line, rest)));
        }
        if !self.corners.is_empty() {
            raw.add_elements(raw.state.kind(Topology::Triangles), self.corners.into_iter(), &self.sizes);
        }
    }
}

fn read_chunk(text: &str, origin: Vec3) -> Option<Chunk> {
    let mut chunk = Chunk::default();
    let mut stretch = Stretch::default();
    let mut cursor = Cursor(text.as_bytes());
    while !cursor.0.is_empty() {
        chunk.lines += 1;
        match cursor.0 {
            [b'v', b' ' | b'\t', ..] => {
                chunk.positions.push(origin::relative(cursor.skip(1).numbers::<3>()?.into(), origin));
                if !cursor.at_line_end() {
                    chunk.colours.push(DVec3::from(cursor.numbers()?).as_vec3());
                }
            }
            [b'v', b't', b' ' | b'\t', ..] => {
                chunk.uvs.push(DVec2::from(cursor.skip(2).numbers()?).as_vec2());
                if !cursor.at_line_end() {
                    cursor.numbers::<1>()?;
                }
            }
            [b'v', b'n', b' ' | b'\t', ..] => chunk.normals.push(DVec3::from(cursor.skip(2).numbers()?).as_vec3()),
            [b'f', b' ' | b'\t', ..] => face(cursor.skip(1), &mut stretch, &mut chunk.needed)?,
            rest => {
                let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                let line = text[text.len() - rest.len()..][..length].trim_end();
                let keyword = keyword_and_rest(line).0;
                if State::KEYWORDS.contains(&keyword) && !line.ends_with('\\') {
                    if !stretch.corners.is_empty() {
                        chunk.stretches.push(std::mem::take(&mut stretch));
                    }
                    stretch.statements.push((chunk.lines, line.to_owned()));
                } else if let Some(digits) = line.strip_prefix(preview::POLYPAINT) {
                    chunk.polypaint.extend(preview::colours(digits));
                } else if !keyword.is_empty() && !keyword.starts_with('#') || keyword.contains('\0') {
                    return None;
                }
                cursor.skip(length);
            }
        }
        cursor.at_line_end().then_some(())?;
        cursor.0 = cursor.0.strip_prefix(b"\n").unwrap_or(cursor.0);
    }
    chunk.stretches.push(stretch);
    Some(chunk)
}

#[inline(always)]
fn face(cursor: &mut Cursor, stretch: &mut Stretch, needed: &mut [u32; 3]) -> Option<()> {
    let start = stretch.corners.len();
    while !cursor.at_line_end() {
        let corner = cursor.corner()?;
        let first = stretch.corners.get(start).unwrap_or(&corner);
        if (1..3).any(|list| (first[list] == NONE) != (corner[list] == NONE)) {
            return None;
        }
        // `NONE` wraps to 0, and so needs nothing.
        *needed = std::array::from_fn(|list| needed[list].max(corner[list].wrapping_add(1)));
        stretch.corners.push(corner);
    }
    let size = stretch.corners.len() - start;
    if size > 3 && stretch.sizes.is_empty() {
        stretch.sizes = vec![3; start / 3];
    }
    if size > 3 || !stretch.sizes.is_empty() {
        stretch.sizes.push(size as u32);
    }
    (size >= 3).then_some(())
}
