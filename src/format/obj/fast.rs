//! Plain OBJ files, read in parallel and a piece at a time. At anything unusual or wrong it gives up, and the general
//! reader takes over.

use std::io::{BufRead, BufReader, Read};

use glam::{DVec2, DVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::state::State;
use super::{NONE, RawObj, Run, keyword_and_rest, preview};
use crate::format::diagnostic::{Place, Report};
use crate::format::mesh::{Topology, origin};
use crate::format::text::{self, range_in};

/// Faces in a row, after the statements that came before them.
#[derive(Default)]
struct Stretch {
    /// Each with its line number within the chunk.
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
    let parse = |(number, read): (usize, Option<(Vec<u8>, Vec3)>)| {
        let (piece, origin) = read?;
        Some((number, read_chunk(&text::decode_exported(&piece), origin)?))
    };
    let mut chunks: Vec<(usize, Chunk)> = pieces.enumerate().par_bridge().map(parse).collect::<Option<_>>()?;
    chunks.sort_unstable_by_key(|(number, _)| *number);
    let chunks = Vec::from_iter(chunks.into_iter().map(|(_, chunk)| chunk));

    let total = |length: fn(&Chunk) -> usize| chunks.iter().map(length).sum::<usize>();
    let counts = [total(|c| c.positions.len()), total(|c| c.uvs.len()), total(|c| c.normals.len())];
    let in_range = chunks.iter().all(|chunk| (0..3).all(|list| chunk.needed[list] as usize <= counts[list]));
    if !in_range || ![0, counts[0]].contains(&total(|chunk| chunk.colours.len())) {
        return None;
    }
    let mut raw = RawObj {
        positions: Vec::with_capacity(counts[0]),
        uvs: Vec::with_capacity(counts[1]),
        normals: Vec::with_capacity(counts[2]),
        origin: origin.unwrap_or_default(),
        ..RawObj::default()
    };
    let (mut lines_before, mut polypaint) = (0, Vec::new());
    for chunk in chunks {
        raw.positions.extend(chunk.positions);
        raw.colours.extend(chunk.colours);
        polypaint.extend(chunk.polypaint);
        raw.uvs.extend(chunk.uvs);
        raw.normals.extend(chunk.normals);
        for Stretch { statements, corners, sizes } in chunk.stretches {
            for (number, line) in &statements {
                let (keyword, rest) = keyword_and_rest(line);
                let place = || Place::in_line(&report.file, lines_before + number, line, range_in(line, rest));
                raw.state.take(keyword, rest, place);
            }
            if !corners.is_empty() {
                raw.runs.push(Run { kind: raw.state.kind(Topology::Triangles), corners, sizes });
            }
        }
        lines_before += chunk.lines;
    }
    if raw.colours.is_empty() && !polypaint.is_empty() {
        polypaint.resize(counts[0], Vec3::ONE);
        raw.colours = polypaint;
    }
    (!raw.runs.is_empty()).then_some(raw)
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

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn skip(&mut self, bytes: usize) -> &mut Self {
        self.0 = &self.0[bytes..];
        self
    }

    /// Skips blanks first.
    fn at_line_end(&mut self) -> bool {
        while let [b' ' | b'\t' | b'\r', rest @ ..] = self.0 {
            self.0 = rest;
        }
        matches!(self.0, [] | [b'\n', ..])
    }

    fn at_word_end(&self) -> bool {
        matches!(self.0, [] | [b' ' | b'\t' | b'\r' | b'\n', ..])
    }

    fn numbers<const N: usize>(&mut self) -> Option<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            self.at_line_end();
            let (number, length) = fast_float2::parse_partial::<f64, _>(self.0).ok()?;
            *value = (self.skip(length).at_word_end() && (number as f32).is_finite()).then_some(number)?;
        }
        Some(values)
    }

    fn index(&mut self) -> Option<u32> {
        let (mut value, mut digits) = (0u32, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
            (value, digits, self.0) = (value.wrapping_mul(10).wrapping_add(u32::from(digit - b'0')), digits + 1, rest);
        }
        value.checked_sub(1).filter(|_| digits <= 9)
    }

    fn corner(&mut self) -> Option<[u32; 3]> {
        let mut corner = [self.index()?, NONE, NONE];
        if let [b'/', b'0'..=b'9', ..] = self.0 {
            corner[1] = self.skip(1).index()?;
        } else if let [b'/', b'/', ..] = self.0 {
            self.skip(1);
        }
        if let [b'/', ..] = self.0 {
            corner[2] = self.skip(1).index()?;
        }
        self.at_word_end().then_some(corner)
    }
}
