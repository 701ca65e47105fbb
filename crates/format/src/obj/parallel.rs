//! Reads a large OBJ file of ordinary polygons on all cores, without holding all of its text.
//!
//! The text is cut into chunks of whole lines, which are parsed in parallel and then joined in order. The file is
//! declined at anything unusual or wrong.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Mutex;

use glam::{DVec2, DVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::cursor::Cursor;
use super::lines::{Line, is_blank_or_comment};
use super::polypaint;
use super::raw::{RawObj, choose_origin};
use super::state::State;
use super::vertices::Corner;
use crate::diagnostic::Report;
use crate::mesh::{Topology, origin};
use crate::text;

/// Reads `source` to its end, or returns `None` for a file that needs the tolerant reader.
pub fn read(source: impl Read + Send, chunk_bytes: usize, report: &Report) -> Option<RawObj> {
    let mut splitter = Splitter { source: BufReader::new(source), chunk_bytes, origin: None };
    let texts = std::iter::from_fn(|| splitter.next_text().transpose());
    let joiner = Mutex::new(Joiner::default());
    texts.enumerate().par_bridge().try_for_each(|(chunk_index, chunk_text)| {
        let ChunkText { bytes, origin } = chunk_text.ok()?;
        let chunk = Chunk::parse(&text::decode_exported(&bytes), origin)?;
        // The text's memory is freed before this thread waits for the lock.
        drop(bytes);
        joiner.lock().ok()?.add(chunk_index, chunk, report);
        Some(())
    })?;
    joiner.into_inner().ok()?.finish(splitter.origin.unwrap_or_default())
}

/// Cuts a stream into chunks of whole lines.
struct Splitter<R> {
    source: BufReader<R>,
    chunk_bytes: usize,
    /// The local origin, once a vertex has been seen.
    origin: Option<Vec3>,
}

struct ChunkText {
    bytes: Vec<u8>,
    origin: Vec3,
}

impl<R: Read> Splitter<R> {
    fn next_text(&mut self) -> io::Result<Option<ChunkText>> {
        const ROOM_FOR_LAST_LINE: usize = 1024;
        let mut bytes = Vec::with_capacity(self.chunk_bytes + ROOM_FOR_LAST_LINE);
        self.source.by_ref().take(self.chunk_bytes as u64).read_to_end(&mut bytes)?;
        self.source.read_until(b'\n', &mut bytes)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        if self.origin.is_none() {
            self.origin = choose_origin(&text::decode_exported(&bytes));
        }
        Ok(Some(ChunkText { bytes, origin: self.origin.unwrap_or_default() }))
    }
}

/// The lengths that the three lists must have for some faces' indices to be in range.
#[derive(Clone, Copy, Default)]
struct NeededLengths {
    positions: u32,
    uvs: u32,
    normals: u32,
}

impl NeededLengths {
    #[inline(always)]
    fn of(corner: Corner) -> Self {
        // `Corner::NONE` wraps to 0, and so needs nothing.
        Self { positions: corner.position + 1, uvs: corner.uv.wrapping_add(1), normals: corner.normal.wrapping_add(1) }
    }

    #[inline(always)]
    fn include(&mut self, other: Self) {
        self.positions = self.positions.max(other.positions);
        self.uvs = self.uvs.max(other.uvs);
        self.normals = self.normals.max(other.normals);
    }

    fn are_met_by(self, raw: &RawObj) -> bool {
        self.positions as usize <= raw.positions.len()
            && self.uvs as usize <= raw.uvs.len()
            && self.normals as usize <= raw.normals.len()
    }
}

/// Some statements that change the state, and the faces that follow them.
#[derive(Default)]
struct Section {
    /// The line numbers count from the chunk's start until the chunk is joined.
    statements: Vec<Line<'static>>,
    corners: Vec<Corner>,
    /// The number of corners in each face. It stays empty while all are triangles.
    polygon_sizes: Vec<u32>,
}

impl Section {
    fn add_to(self, raw: &mut RawObj, report: &Report) {
        for statement in &self.statements {
            raw.state.apply(statement, &report.file);
        }
        if !self.corners.is_empty() {
            raw.add_elements(raw.state.context(Topology::Triangles), &self.corners, &self.polygon_sizes);
        }
    }
}

/// The content of some consecutive lines.
#[derive(Default)]
struct Chunk {
    line_count: usize,
    positions: Vec<Vec3>,
    colours: Vec<Vec3>,
    polypaint: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    finished_sections: Vec<Section>,
    last_section: Section,
    needed: NeededLengths,
}

impl Chunk {
    fn parse(text: &str, origin: Vec3) -> Option<Self> {
        let mut chunk = Self::default();
        let mut cursor = Cursor::new(text.as_bytes());
        while !cursor.rest.is_empty() {
            chunk.line_count += 1;
            match cursor.rest {
                [b'v', b' ' | b'\t', ..] => chunk.parse_position(cursor.skip(1), origin)?,
                [b'v', b't', b' ' | b'\t', ..] => chunk.parse_uv(cursor.skip(2))?,
                [b'v', b'n', b' ' | b'\t', ..] => chunk.normals.push(DVec3::from(cursor.skip(2).numbers()?).as_vec3()),
                [b'f', b' ' | b'\t', ..] => chunk.parse_face(cursor.skip(1))?,
                rest => {
                    let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                    chunk.parse_other_line(&text[text.len() - rest.len()..][..length])?;
                    cursor.skip(length);
                }
            }
            cursor.finish_line()?;
        }
        Some(chunk)
    }

    #[inline(always)]
    fn parse_position(&mut self, cursor: &mut Cursor, origin: Vec3) -> Option<()> {
        self.positions.push(origin::relative(DVec3::from(cursor.numbers()?), origin));
        if cursor.skip_to_next_word() {
            self.colours.push(DVec3::from(cursor.numbers()?).as_vec3());
        }
        Some(())
    }

    #[inline(always)]
    fn parse_uv(&mut self, cursor: &mut Cursor) -> Option<()> {
        self.uvs.push(DVec2::from(cursor.numbers()?).as_vec2());
        if cursor.skip_to_next_word() {
            let [_unused_w] = cursor.numbers()?;
        }
        Some(())
    }

    #[inline(always)]
    fn parse_face(&mut self, cursor: &mut Cursor) -> Option<()> {
        let section = &mut self.last_section;
        let start = section.corners.len();
        while cursor.skip_to_next_word() {
            let corner = cursor.corner()?;
            let first = section.corners.get(start).unwrap_or(&corner);
            let has_form_of_first = (corner.uv == Corner::NONE) == (first.uv == Corner::NONE)
                && (corner.normal == Corner::NONE) == (first.normal == Corner::NONE);
            if !has_form_of_first {
                return None;
            }
            self.needed.include(NeededLengths::of(corner));
            section.corners.push(corner);
        }
        let size = section.corners.len() - start;
        if size < 3 {
            return None;
        }
        if size > 3 || !section.polygon_sizes.is_empty() {
            if section.polygon_sizes.is_empty() {
                // This is the first face that is not a triangle.
                section.polygon_sizes = vec![3; start / 3];
            }
            section.polygon_sizes.push(size as u32);
        }
        Some(())
    }

    fn parse_other_line(&mut self, text: &str) -> Option<()> {
        let text = text.trim_end();
        let keyword = text.split_whitespace().next().unwrap_or("");
        if State::KEYWORDS.contains(&keyword) && !text.ends_with('\\') {
            if !self.last_section.corners.is_empty() {
                self.finished_sections.push(std::mem::take(&mut self.last_section));
            }
            self.last_section.statements.push(Line { number: self.line_count, text: text.to_owned().into() });
        } else if let Some(digits) = text.strip_prefix(polypaint::PREFIX) {
            self.polypaint.extend(polypaint::colours_in_line(digits));
        } else if !is_blank_or_comment(keyword) {
            return None;
        }
        Some(())
    }
}

/// Joins chunks in the order of the file. Each is joined as soon as its turn comes, which frees its memory.
#[derive(Default)]
struct Joiner {
    raw: RawObj,
    polypaint: Vec<Vec3>,
    joined_chunks: usize,
    joined_lines: usize,
    /// The chunks that were parsed before their turn, by index.
    early_chunks: BTreeMap<usize, Chunk>,
    /// Faces may come before their vertices, so sections wait here until the lists are as long as `needed`.
    waiting_sections: Vec<Section>,
    needed: NeededLengths,
}

impl Joiner {
    fn add(&mut self, chunk_index: usize, chunk: Chunk, report: &Report) {
        self.early_chunks.insert(chunk_index, chunk);
        while let Some(next) = self.early_chunks.remove(&self.joined_chunks) {
            self.join(next, report);
        }
    }

    fn join(&mut self, chunk: Chunk, report: &Report) {
        self.raw.positions.extend(chunk.positions);
        self.raw.colours.extend(chunk.colours);
        self.raw.uvs.extend(chunk.uvs);
        self.raw.normals.extend(chunk.normals);
        self.polypaint.extend(chunk.polypaint);
        for mut section in chunk.finished_sections.into_iter().chain([chunk.last_section]) {
            for statement in &mut section.statements {
                statement.number += self.joined_lines;
            }
            self.waiting_sections.push(section);
        }
        self.joined_chunks += 1;
        self.joined_lines += chunk.line_count;

        self.needed.include(chunk.needed);
        if self.needed.are_met_by(&self.raw) {
            for section in self.waiting_sections.drain(..) {
                section.add_to(&mut self.raw, report);
            }
        }
    }

    fn finish(self, origin: Vec3) -> Option<RawObj> {
        let Self { mut raw, mut polypaint, waiting_sections, .. } = self;
        let has_index_out_of_range = !waiting_sections.is_empty();
        let is_partly_coloured = !raw.colours.is_empty() && raw.colours.len() != raw.positions.len();
        if has_index_out_of_range || is_partly_coloured || raw.batches.is_empty() {
            return None;
        }
        if raw.colours.is_empty() && !polypaint.is_empty() {
            polypaint.resize(raw.positions.len(), Vec3::ONE);
            raw.colours = polypaint;
        }
        raw.origin = origin;
        Some(raw)
    }
}
