//! Reads Niantic's SPZ splats. Up to version 3 a file is one gzip stream, and in version 4 each attribute is a
//! Zstandard stream.

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Read;

use glam::{Vec3, Vec4};

use super::{Cloud, Splat, base_colour};
use crate::diagnostic::{Diagnostic, Report};
use crate::limits;
use crate::mesh::{Harmonics, Mesh};

const SIGNATURE: &[u8] = b"NGSP";
const GZIP_SIGNATURE: &[u8] = &[0x1f, 0x8b];
const CUT_SHORT: &str = "the file is cut short, or damaged";
const NEWEST_VERSION: u32 = 4;
const MAX_DEGREE: usize = 4;
/// The factor by which a colour's coefficient was multiplied before it was stored.
const COLOUR_SCALE: f32 = 0.15;
/// Roughly the memory that a splat takes once it is read.
const DECODED_SPLAT_BYTES: u64 = 100;

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let unpacked = if bytes.starts_with(GZIP_SIGNATURE) { unpack_gzip(bytes) } else { unpack_zstandard(bytes) };
    let Unpacked { header, attributes } = unpacked.map_err(|message| report.failure(message))?;
    if header.degree > Harmonics::DEGREE {
        report.warn("spherical harmonics of degree 4 are not supported, and are ignored");
    }
    let widths = header.attribute_widths();
    let mut cloud = Cloud::default();
    for index in 0..header.splat_count {
        let [position, opacity, colour, scale, rotation, harmonics] =
            std::array::from_fn(|attribute| &attributes[attribute][index * widths[attribute]..][..widths[attribute]]);
        let colour = base_colour((byte_vector(colour) / 255.0 - 0.5) / COLOUR_SCALE);
        let coefficients = harmonics.chunks(3).map(|bytes| byte_vector(bytes) / 128.0 - 1.0);
        cloud.push(Splat {
            position: header.decode_position(position),
            scale: (byte_vector(scale) / 16.0 - 10.0).exp(),
            rotation: if header.version < 3 { decode_first_three(rotation) } else { decode_smallest_three(rotation) },
            colour: colour.extend(f32::from(opacity[0]) / 255.0),
            harmonics: (header.degree > 0).then(|| Harmonics::new(coefficients)),
        });
    }
    cloud.into_mesh(report)
}

struct Header {
    version: u32,
    splat_count: usize,
    /// The degree of the spherical harmonics.
    degree: usize,
    /// The bits after the point in a fixed-point coordinate.
    fraction_bits: u8,
}

impl Header {
    /// The length of the part that all versions share.
    const BYTES: usize = 16;

    fn read(bytes: &[u8]) -> Result<Self, String> {
        if !bytes.starts_with(SIGNATURE) {
            return Err("this is not an SPZ file".to_owned());
        }
        let version = little_endian(&bytes[4..8]) as u32;
        let splat_count = little_endian(&bytes[8..12]) as usize;
        let degree = usize::from(bytes[12]);
        if !(1..=NEWEST_VERSION).contains(&version) {
            return Err(format!("this is SPZ version {version}; only versions 1 to {NEWEST_VERSION} are supported"));
        }
        if degree > MAX_DEGREE {
            return Err(format!("the spherical harmonics have degree {degree}, but SPZ allows at most {MAX_DEGREE}"));
        }
        limits::check_unpacked(DECODED_SPLAT_BYTES * splat_count as u64)?;
        Ok(Self { version, splat_count, degree, fraction_bits: bytes[13] })
    }

    /// Returns the bytes that a splat has in each attribute, in the order of the file.
    fn attribute_widths(&self) -> [usize; 6] {
        let position = if self.version == 1 { 6 } else { 9 };
        let opacity = 1;
        let colour = 3;
        let scale = 3;
        let rotation = if self.version < 3 { 3 } else { 4 };
        let harmonics = 3 * self.degree * (self.degree + 2);
        [position, opacity, colour, scale, rotation, harmonics]
    }

    /// Version 1 has half floats, and later versions have signed fixed-point numbers of 24 bits.
    fn decode_position(&self, bytes: &[u8]) -> Vec3 {
        let width = bytes.len() / 3;
        Vec3::from([0, 1, 2].map(|axis| {
            let bits = little_endian(&bytes[axis * width..][..width]);
            if self.version == 1 {
                half::f16::from_bits(bits as u16).to_f32()
            } else {
                let sign_extended = (bits as i32) << 8 >> 8;
                sign_extended as f32 / f32::from(self.fraction_bits).exp2()
            }
        }))
    }
}

struct Unpacked {
    header: Header,
    /// The bytes of all splats for each attribute, in the order of `Header::attribute_widths`.
    attributes: Vec<Vec<u8>>,
}

fn unpack_gzip(bytes: &[u8]) -> Result<Unpacked, String> {
    let mut stream = flate2::read::GzDecoder::new(bytes);
    let header = Header::read(&read_exactly(&mut stream, Header::BYTES)?)?;
    let mut attributes = Vec::new();
    for width in header.attribute_widths() {
        attributes.push(read_exactly(&mut stream, width * header.splat_count)?);
    }
    Ok(Unpacked { header, attributes })
}

fn unpack_zstandard(bytes: &[u8]) -> Result<Unpacked, String> {
    const LONG_HEADER_BYTES: usize = 32;
    /// An entry in the table of streams is a compressed and an uncompressed length, of eight bytes each.
    const TABLE_ENTRY_BYTES: usize = 16;

    let header = Header::read(bytes.get(..LONG_HEADER_BYTES).ok_or(CUT_SHORT)?)?;
    let stream_count = usize::from(bytes[15]);
    let table_offset = little_endian(&bytes[16..20]) as usize;
    let mut rest = bytes.get(table_offset..).ok_or(CUT_SHORT)?;
    let mut table = rest.split_off(..TABLE_ENTRY_BYTES * stream_count).ok_or(CUT_SHORT)?.chunks(TABLE_ENTRY_BYTES);

    let mut attributes = Vec::new();
    for width in header.attribute_widths() {
        if width == 0 {
            // An empty attribute has no stream.
            attributes.push(Vec::new());
            continue;
        }
        let compressed_length = little_endian(&table.next().ok_or(CUT_SHORT)?[..8]) as usize;
        let compressed = rest.split_off(..compressed_length).ok_or(CUT_SHORT)?;
        let stream = ruzstd::StreamingDecoder::new(compressed).map_err(|_| CUT_SHORT)?;
        attributes.push(read_exactly(stream, width * header.splat_count)?);
    }
    Ok(Unpacked { header, attributes })
}

/// The buffer grows as data arrives, so a false length in a header costs no memory.
fn read_exactly(stream: impl Read, length: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match stream.take(length as u64).read_to_end(&mut bytes) {
        Ok(count) if count == length => Ok(bytes),
        _ => Err(CUT_SHORT.to_owned()),
    }
}

/// Reads a little-endian integer of up to eight bytes.
fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn byte_vector(bytes: &[u8]) -> Vec3 {
    Vec3::new(bytes[0].into(), bytes[1].into(), bytes[2].into())
}

/// Decodes a unit quaternion from a byte for each of x, y and z.
fn decode_first_three(bytes: &[u8]) -> Vec4 {
    let mut rotation = (byte_vector(bytes) / 127.5 - 1.0).extend(0.0);
    rotation.w = missing_component(rotation);
    rotation
}

/// Decodes a unit quaternion whose largest component is left out. The top two bits say which that is. Each of the
/// others has a sign bit and nine bits of magnitude, with the last component in the lowest bits.
fn decode_smallest_three(bytes: &[u8]) -> Vec4 {
    const MAGNITUDE_MASK: u64 = 0x1ff;
    const SIGN_BIT: u64 = 0x200;

    let mut bits = little_endian(bytes);
    let largest = (bits >> 30) as usize;
    let mut rotation = Vec4::ZERO;
    for component in (0..4).rev().filter(|&component| component != largest) {
        let magnitude = (bits & MAGNITUDE_MASK) as f32 / MAGNITUDE_MASK as f32 * FRAC_1_SQRT_2;
        rotation[component] = if bits & SIGN_BIT == 0 { magnitude } else { -magnitude };
        bits >>= 10;
    }
    rotation[largest] = missing_component(rotation);
    rotation
}

/// Returns the value that gives a quaternion unit length, when it takes the place of a zero component.
fn missing_component(rotation: Vec4) -> f32 {
    (1.0 - rotation.length_squared()).max(0.0).sqrt()
}
