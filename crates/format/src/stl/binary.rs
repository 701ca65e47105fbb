//! Reads binary STL, with the facet colours that some programs add to it.

use glam::Vec3;

use super::Facets;
use crate::diagnostic::{Diagnostic, Report};
use crate::limits;

/// The header is a comment of this length, and then the number of facets.
const COMMENT_BYTES: usize = 80;
pub const HEADER_BYTES: usize = COMMENT_BYTES + size_of::<u32>();
const FACET_BYTES: usize = size_of::<Facet>();

/// The sRGB grey of a facet that has no colour, in a file where others have one.
const DEFAULT_COLOUR: Vec3 = Vec3::splat(0.77);

/// One triangle as the file has it. All numbers are little-endian.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Facet {
    normal: [[u8; 4]; 3],
    corners: [[[u8; 4]; 3]; 3],
    attribute: [u8; 2],
}

fn claimed_count(bytes: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(COMMENT_BYTES..)?.first_chunk()?))
}

/// Whether the file is exactly as long as a binary file with its header would be.
pub fn has_claimed_length(bytes: &[u8]) -> bool {
    claimed_count(bytes).is_some_and(|count| HEADER_BYTES + count as usize * FACET_BYTES == bytes.len())
}

pub fn read(bytes: &[u8], report: &mut Report) -> Result<Facets, Diagnostic> {
    let claimed = claimed_count(bytes).ok_or_else(|| report.failure("the file is too short to be an STL file"))?;
    let body = &bytes[HEADER_BYTES..];
    let count = real_count(body, claimed, report)?;
    let records: &[Facet] = bytemuck::cast_slice(&body[..count * FACET_BYTES]);

    let mut facets = Facets { corners: Vec::with_capacity(3 * count), ..Facets::default() };
    for record in records {
        for corner in record.corners {
            facets.push_corner(Vec3::from(corner.map(f32::from_le_bytes)).as_dvec3());
        }
    }
    let convention = ColourConvention::from_comment(&bytes[..COMMENT_BYTES]);
    if records.iter().any(|record| convention.facet_colour(record).is_some()) {
        let fallback = convention.object_colour().unwrap_or(DEFAULT_COLOUR);
        let colour = |record| convention.facet_colour(record).unwrap_or(fallback).extend(1.0);
        facets.corner_colours = records.iter().flat_map(|record| [colour(record); 3]).collect();
    } else {
        facets.object_colour = convention.object_colour();
    }
    Ok(facets)
}

/// Decides how many facets to read. Some exporters never fill in the count, or get it wrong, so a length that is a
/// whole number of facets is believed over it.
fn real_count(body: &[u8], claimed: u32, report: &mut Report) -> Result<usize, Diagnostic> {
    let claimed_count = claimed as usize;
    let claimed_bytes = claimed_count * FACET_BYTES;
    let is_padding = |bytes: &[u8]| bytes.len() < FACET_BYTES || bytes.iter().all(|byte| *byte == bytes[0]);
    if body.get(claimed_bytes..).is_some_and(is_padding) {
        return Ok(claimed_count);
    }

    let present = body.len() / FACET_BYTES;
    let is_placeholder = claimed == u32::MAX || claimed.to_le_bytes() == *b"    ";
    let is_big_endian = claimed == (present as u32).swap_bytes();
    // Any other count that no STL could have suggests another kind of file.
    let is_plausible = is_placeholder || is_big_endian || claimed_bytes as u64 <= limits::ASSET_BYTES;
    let trusts_length = claimed == 0 || (is_plausible && body.len().is_multiple_of(FACET_BYTES));
    if present > 0 && trusts_length {
        report.warn(format!("the header claims {claimed} triangles, but the file holds {present}, which are shown"));
        return Ok(present);
    }
    if present < claimed_count {
        let message = format!("the header claims {claimed} triangles, but the file is cut short after {present}");
        return Err(report.failure(message));
    }
    let surplus = body.len() - claimed_bytes;
    report.warn(format!("{surplus} bytes follow the {claimed} triangles that the header claims, and are ignored"));
    Ok(claimed_count)
}

/// The two ways in which programs put a colour, with five bits for each channel, into a facet's attribute.
#[derive(Clone, Copy)]
enum ColourConvention {
    /// Red is in the low bits, and the top bit is clear if the facet has its own colour.
    Materialise { object_colour: Vec3 },
    /// Blue is in the low bits, and the top bit is set if the facet has a colour. SolidView does the same.
    VisCam,
}

impl ColourConvention {
    /// Materialise marks its files with `COLOR=` and the bytes of the whole object's colour.
    fn from_comment(comment: &[u8]) -> Self {
        const MARK: &[u8] = b"COLOR=";
        let after_mark = memchr::memmem::find(comment, MARK).map(|start| &comment[start + MARK.len()..]);
        match after_mark.and_then(<[u8]>::first_chunk::<3>) {
            Some(rgb) => Self::Materialise { object_colour: Vec3::from(rgb.map(f32::from)) / 255.0 },
            None => Self::VisCam,
        }
    }

    fn object_colour(self) -> Option<Vec3> {
        match self {
            Self::Materialise { object_colour } => Some(object_colour),
            Self::VisCam => None,
        }
    }

    fn facet_colour(self, facet: &Facet) -> Option<Vec3> {
        let bits = u16::from_le_bytes(facet.attribute);
        let is_top_bit_set = bits >> 15 == 1;
        let [low, middle, high] = [0, 5, 10].map(|shift| f32::from((bits >> shift) & 31) / 31.0);
        match self {
            Self::Materialise { .. } if !is_top_bit_set && bits != 0 => Some(Vec3::new(low, middle, high)),
            Self::VisCam if is_top_bit_set => Some(Vec3::new(high, middle, low)),
            _ => None,
        }
    }
}
