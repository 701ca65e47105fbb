//! Niantic's SPZ. Up to version 3 it is one gzip stream, and in version 4 each attribute is a Zstandard stream.

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Read;

use glam::{Vec3, Vec4};

use super::{Cloud, Splat, base_colour};
use crate::diagnostic::{Diagnostic, Report};
use crate::limits;
use crate::mesh::{Harmonics, Mesh};

const SIGNATURE: &[u8] = b"NGSP";
const CUT_SHORT: &str = "the file is cut short, or damaged";
/// What a colour's coefficient was multiplied by.
const COLOUR_SCALE: f32 = 0.15;

struct Header {
    version: u32,
    count: usize,
    degree: usize,
    fraction_bits: u8,
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self, String> {
        if !bytes.starts_with(SIGNATURE) {
            return Err("not an SPZ file".to_owned());
        }
        let (version, count) = (word(&bytes[4..8]) as u32, word(&bytes[8..12]) as usize);
        if !(1..=4).contains(&version) || bytes[12] > 4 {
            return Err(format!("this is SPZ version {version} of degree {}; both go up to 4 here", bytes[12]));
        }
        // Near what each takes once it is read.
        limits::check_unpacked(100 * count as u64)?;
        Ok(Self { version, count, degree: bytes[12].into(), fraction_bits: bytes[13] })
    }

    /// The bytes of a splat's position, opacity, colour, scale, rotation and harmonics, which is their order.
    fn widths(&self) -> [usize; 6] {
        let (position, rotation) = (if self.version == 1 { 6 } else { 9 }, if self.version < 3 { 3 } else { 4 });
        [position, 1, 3, 3, rotation, 3 * self.degree * (self.degree + 2)]
    }

    fn coordinate(&self, bytes: &[u8]) -> f32 {
        if self.version == 1 {
            return half::f16::from_bits(word(bytes) as u16).to_f32();
        }
        ((word(bytes) as i32) << 8 >> 8) as f32 / f32::from(self.fraction_bits).exp2()
    }
}

fn take(stream: impl Read, length: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    stream.take(length as u64).read_to_end(&mut bytes).ok().filter(|read| *read == length).ok_or(CUT_SHORT)?;
    Ok(bytes)
}

fn from_gzip(bytes: &[u8]) -> Result<(Header, Vec<Vec<u8>>), String> {
    let mut stream = flate2::read::GzDecoder::new(bytes);
    let header = Header::read(&take(&mut stream, 16)?)?;
    let attributes =
        header.widths().iter().map(|width| take(&mut stream, width * header.count)).collect::<Result<_, _>>()?;
    Ok((header, attributes))
}

fn from_zstandard(bytes: &[u8]) -> Result<(Header, Vec<Vec<u8>>), String> {
    let header = Header::read(bytes.get(..32).ok_or(CUT_SHORT)?)?;
    let mut rest = bytes.get(word(&bytes[16..20]) as usize..).ok_or(CUT_SHORT)?;
    let mut sizes = rest.split_off(..16 * usize::from(bytes[15])).ok_or(CUT_SHORT)?.chunks(16);
    let mut attributes = vec![Vec::new(); 6];
    for (attribute, width) in attributes.iter_mut().zip(header.widths()).filter(|(_, width)| *width > 0) {
        let packed = sizes.next().and_then(|sizes| rest.split_off(..word(&sizes[..8]) as usize)).ok_or(CUT_SHORT)?;
        *attribute = take(ruzstd::StreamingDecoder::new(packed).map_err(|_| CUT_SHORT)?, width * header.count)?;
    }
    Ok((header, attributes))
}

/// The first three components, or else the smallest three and which one is left out.
fn rotation(bytes: &[u8]) -> Vec4 {
    let (mut rotation, mut left_out) = (Vec4::ZERO, 3);
    if let &[x, y, z] = bytes {
        rotation = (Vec3::from([x, y, z].map(f32::from)) / 127.5 - 1.0).extend(0.0);
    } else {
        left_out = (word(bytes) >> 30) as usize;
        for (at, component) in (0..4).rev().filter(|&component| component != left_out).enumerate() {
            let bits = word(bytes) >> (10 * at);
            rotation[component] =
                (bits & 511) as f32 / 511.0 * if bits & 512 == 0 { FRAC_1_SQRT_2 } else { -FRAC_1_SQRT_2 };
        }
    }
    rotation[left_out] = (1.0 - rotation.length_squared()).max(0.0).sqrt();
    rotation
}

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let unpacked = if bytes.starts_with(&[0x1f, 0x8b]) { from_gzip(bytes) } else { from_zstandard(bytes) };
    let (header, attributes) = unpacked.map_err(|cause| report.failure(cause))?;
    if header.degree > Harmonics::DEGREE {
        report.warn("spherical harmonics of degree 4 are not supported, and are ignored");
    }
    let (mut cloud, widths) = (Cloud::default(), header.widths());
    for index in 0..header.count {
        let [position, alpha, colour, scale, turn, harmonics] =
            std::array::from_fn(|at| &attributes[at][index * widths[at]..][..widths[at]]);
        let vector = |bytes: &[u8]| Vec3::from([0, 1, 2].map(|axis| f32::from(bytes[axis])));
        let each = position.len() / 3;
        let splat = Splat {
            position: Vec3::from([0, 1, 2].map(|axis| header.coordinate(&position[axis * each..][..each]))),
            scale: (vector(scale) / 16.0 - 10.0).exp(),
            rotation: rotation(turn),
            colour: base_colour((vector(colour) / 255.0 - 0.5) / COLOUR_SCALE).extend(f32::from(alpha[0]) / 255.0),
        };
        let coefficients = harmonics.chunks(3).map(|bytes| vector(bytes) / 128.0 - 1.0);
        cloud.push(splat, (header.degree > 0).then(|| Harmonics::new(coefficients)));
    }
    cloud.into_mesh().map_err(|cause| report.failure(cause))
}
