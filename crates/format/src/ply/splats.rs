//! Gaussian splats in PLY: as training writes them, or compressed in chunks as SuperSplat does.

use std::f32::consts::SQRT_2;

use glam::{Vec3, Vec4};

use super::body::{Body, Record};
use super::header::{Element, Header};
use super::properties::Properties;
use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::{Harmonics, Mesh};
use crate::skipped::Skipped;
use crate::splats::{Cloud, Splat, base_colour};

const CHUNK: usize = 256;
const PACKED: [&str; 4] = ["packed_position", "packed_scale", "packed_rotation", "packed_color"];
const PLAIN: [&str; 13] =
    ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "opacity", "scale_0", "scale_1", "rot_1", "rot_2", "rot_3", "rot_0"];

/// The least and the greatest of a chunk's positions, logarithms of scales, and colours if it gives those.
struct Chunk {
    position: [Vec3; 2],
    scale: [Vec3; 2],
    colour: Option<[Vec3; 2]>,
}

pub fn are_in(header: &Header) -> bool {
    let are_splats = |element: &Element| {
        let mut properties = Properties::of(element);
        properties.numbers(&[PLAIN]).is_some() || properties.numbers(&[PACKED]).is_some()
    };
    header.elements.iter().any(|element| element.name == "vertex" && are_splats(element))
}

pub fn read(header: &Header, mut body: Body, report: &mut Report) -> Result<Mesh, Diagnostic> {
    let (mut cloud, mut skipped) = (Cloud::default(), Skipped::default());
    let (mut chunks, mut packed, mut harmonics) = (Vec::new(), Vec::<[u32; 4]>::new(), Vec::new());
    for element in header.elements.iter().filter(|element| element.count > 0) {
        body.check_count(element)?;
        let mut properties = Properties::of(element);
        match (&element.name[..], properties.numbers(&[PACKED])) {
            ("vertex", Some(at)) => body.read(element, |record| packed.push(at.map(|at| record.numbers[at] as u32)))?,
            ("vertex", None) => plain(element, &mut properties, &mut body, &mut cloud)?,
            ("chunk", _) => chunks = read_chunks(element, &mut properties, &mut body)?,
            ("sh", _) => {
                let rest = rest_of_harmonics(&mut properties);
                let coefficient = |record: &Record, at| vector(record, at) * (8.0 / 255.0) - 4.0;
                body.read(element, |record| {
                    harmonics.push(Harmonics::new(rest.iter().map(|&at| coefficient(record, at))));
                })?;
            }
            (other, _) => {
                skipped.warn("element", other, || element.span.clone(), report);
                body.read(element, |_| {})?;
                continue;
            }
        }
        properties.skip_the_rest(&mut skipped, report);
    }
    if chunks.len() < packed.len().div_ceil(CHUNK) || ![0, packed.len()].contains(&harmonics.len()) {
        return Err(report.failure(format!("there are too few of `chunk` or `sh` for {} splats", packed.len())));
    }
    for (index, words) in packed.into_iter().enumerate() {
        cloud.push(unpack(words, &chunks[index / CHUNK]), harmonics.get(index).copied());
    }
    body.finish(report);
    Ok(Mesh { skipped, ..cloud.into_mesh().map_err(|cause| report.failure(cause))? })
}

fn vector(record: &Record, at: [usize; 3]) -> Vec3 {
    Vec3::from(at.map(|at| record.numbers[at] as f32))
}

/// For each coefficient, where its three channels are. The file has all of red first.
fn rest_of_harmonics(properties: &mut Properties) -> Vec<[usize; 3]> {
    let numbered = (0..).map_while(|number| properties.numbers(&[[&format!("f_rest_{number}")[..]]]));
    let all = Vec::from_iter(numbered.take(3 * 24).flatten());
    let each = all.len() / 3;
    (0..each).map(|at| [0, 1, 2].map(|channel| all[channel * each + at])).collect()
}

fn plain(element: &Element, properties: &mut Properties, body: &mut Body, cloud: &mut Cloud) -> Result<(), Diagnostic> {
    let [x, y, z, red, green, blue, opacity, first, second, rotation @ ..] = properties
        .numbers(&[PLAIN])
        .ok_or_else(|| element.span.error("these vertices are not splats like the others"))?;
    // Flat splats have no third scale. Training writes normals, and leaves them at zero.
    let (third, rest) = (properties.numbers(&[["scale_2"]]), rest_of_harmonics(properties));
    properties.numbers(&[["nx", "ny", "nz"]]);
    body.read(element, |record| {
        let number = |at: usize| record.numbers[at] as f32;
        let splat = Splat {
            position: vector(record, [x, y, z]),
            scale: Vec3::new(number(first).exp(), number(second).exp(), third.map_or(0.0, |[at]| number(at).exp())),
            rotation: rotation.map(number).into(),
            colour: base_colour(vector(record, [red, green, blue])).extend(1.0 / (1.0 + (-number(opacity)).exp())),
        };
        cloud.push(splat, (!rest.is_empty()).then(|| Harmonics::new(rest.iter().map(|&at| vector(record, at)))));
    })
}

fn read_chunks(element: &Element, properties: &mut Properties, body: &mut Body) -> Result<Vec<Chunk>, Diagnostic> {
    let mut range = |names: [&str; 3]| {
        let mut end =
            |end| properties.numbers(&[names.map(|name| format!("{end}_{name}")).each_ref().map(String::as_str)]);
        Some([end("min")?, end("max")?])
    };
    let (position, scale) = range(["x", "y", "z"])
        .zip(range(["scale_x", "scale_y", "scale_z"]))
        .ok_or_else(|| element.span.error("a `chunk` needs the least and the greatest of its positions and scales"))?;
    let (colour, mut chunks) = (range(["r", "g", "b"]), Vec::new());
    body.read(element, |record| {
        let read = |ends: [[usize; 3]; 2]| ends.map(|at| vector(record, at));
        chunks.push(Chunk { position: read(position), scale: read(scale), colour: colour.map(read) });
    })?;
    Ok(chunks)
}

fn unpack([position, scale, rotation, colour]: [u32; 4], chunk: &Chunk) -> Splat {
    let share = |word: u32, bits: u32| (word & ((1 << bits) - 1)) as f32 / ((1 << bits) - 1) as f32;
    let shares = |word: u32| Vec3::new(share(word >> 21, 11), share(word >> 11, 10), share(word, 11));
    let within = |[least, most]: [Vec3; 2], shares: Vec3| least + (most - least) * shares;
    // The largest of w, x, y and z is left out, and the top two bits say which that is.
    let smallest = (Vec3::from([20, 10, 0].map(|shift| share(rotation >> shift, 10))) - 0.5) * SQRT_2;
    let mut turn = smallest.extend((1.0 - smallest.length_squared()).max(0.0).sqrt()).to_array();
    turn[(rotation >> 30) as usize..].rotate_right(1);
    turn.rotate_left(1);
    let colour = Vec4::from(colour.to_be_bytes().map(f32::from)) / 255.0;
    Splat {
        position: within(chunk.position, shares(position)),
        scale: within(chunk.scale, shares(scale)).exp(),
        rotation: turn.into(),
        colour: chunk.colour.map_or(colour, |range| within(range, colour.truncate()).extend(colour.w)),
    }
}
