//! STL, as text or binary. Its facet normals are often zero or wrong, so they are made from the winding.

use glam::{Vec3, Vec4};

use super::diagnostic::{Diagnostic, Place, Report};
use super::mesh::material::PbrMaterial;
use super::mesh::normals::{self, Smoothing};
use super::mesh::{Geometry, Mesh};
use super::text::{self, range_in};

const HEADER: usize = 84;
const FACET: usize = 50;
/// Smooths a tessellated curve, and leaves a chamfer sharp.
const CREASE: Smoothing = Smoothing::Within(25);

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let claimed = bytes.get(80..HEADER).map(|count| u32::from_le_bytes(count.try_into().expect("four bytes")) as usize);
    // Binary files may start with `solid` too, so only the length and what follows tell them apart.
    let head = text::decode(&bytes[..bytes.len().min(512)]).to_ascii_lowercase();
    let is_text = claimed.is_none_or(|count| HEADER + count * FACET != bytes.len())
        && head.trim_start().starts_with("solid")
        && !head.contains('\0');
    let mut geometry = match claimed {
        _ if is_text => read_text(&text::decode(bytes), report)?,
        Some(count) if HEADER + count * FACET <= bytes.len() => {
            read_binary(&bytes[..80], &bytes[HEADER..][..count * FACET])
        }
        Some(count) => {
            let held = (bytes.len() - HEADER) / FACET;
            return Err(
                report.failure(format!("the header claims {count} triangles, but the file is cut short after {held}"))
            );
        }
        None => return Err(report.failure("the file is too short to be an STL file")),
    };
    if geometry.positions.is_empty() {
        return Err(report.failure("there are no triangles in this file"));
    }
    geometry.indices = (0..geometry.positions.len() as u32).collect();
    let mut geometry = geometry.checked().map_err(|message| report.failure(message))?;
    normals::complete(&mut geometry, |_| CREASE);
    geometry.made_normals = false;
    Ok(Mesh::single(geometry, PbrMaterial::plain()))
}

fn read_text(source: &str, report: &Report) -> Result<Geometry, Diagnostic> {
    let place = |word: &str| Place::in_text(&report.file, source, range_in(source, word));
    let mut positions = Vec::new();
    let mut ended = false;
    for line in source.lines() {
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            if is("vertex") {
                let mut number = || {
                    let word = words.next().ok_or_else(|| place(word).error("a vertex needs three numbers"))?;
                    text::number(word).map(|value| value as f32).map_err(|message| place(word).error(message))
                };
                positions.push(Vec3::new(number()?, number()?, number()?));
            } else if is("endloop") && !positions.len().is_multiple_of(3) {
                return Err(place(word).error("a facet needs three vertices"));
            } else if is("solid") || is("endsolid") {
                ended = is("endsolid");
                break;
            }
        }
    }
    if !ended {
        let end = Place::at_offset(&report.file, source, source.trim_end().len());
        return Err(end.error("the file is cut short: `endsolid` is missing"));
    }
    Ok(Geometry { positions, ..Geometry::default() })
}

fn read_binary(header: &[u8], facets: &[u8]) -> Geometry {
    let facets = facets.as_chunks::<FACET>().0;
    let corners = |facet: &[u8; FACET]| bytemuck::pod_read_unaligned::<[Vec3; 3]>(&facet[12..48]);
    // Materialise marks its files with `COLOR=`, puts red in the low bits and clears bit 15 for a facet with a colour.
    // VisCAM and SolidView put blue there and set the bit.
    let materialise = memchr::memmem::find(header, b"COLOR=").and_then(|at| header.get(at + 6..at + 9));
    let colour = |facet: &[u8; FACET]| {
        let bits = u16::from_le_bytes([facet[48], facet[49]]);
        let [low, middle, high] = [0, 5, 10].map(|shift| f32::from(bits >> shift & 31) / 31.0);
        match (materialise, bits >> 15 == 1) {
            (Some(_), false) if bits != 0 => Some(Vec3::new(low, middle, high)),
            (None, true) => Some(Vec3::new(high, middle, low)),
            _ => None,
        }
    };
    let whole =
        materialise.map_or(Vec3::splat(0.77), |rgb| Vec3::new(rgb[0].into(), rgb[1].into(), rgb[2].into()) / 255.0);
    let coloured = facets.iter().any(|facet| colour(facet).is_some());
    let colours: Vec<Vec4> =
        facets.iter().filter(|_| coloured).flat_map(|facet| [colour(facet).unwrap_or(whole).extend(1.0); 3]).collect();
    Geometry { positions: facets.iter().flat_map(corners).collect(), colours, ..Geometry::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Geometry, String> {
        let mesh = parse(bytes, &mut Report::for_test("a.stl")).map_err(|error| error.message)?;
        Ok(Geometry::clone(&mesh.nodes[0].primitives[0].geometry))
    }

    fn binary(count: u32, attribute: u16) -> Vec<u8> {
        let facet = [Vec3::ZERO, Vec3::ZERO, Vec3::X, Vec3::Y];
        [&b"solid "[..], &[b' '; 74], &count.to_le_bytes(), bytemuck::cast_slice(&facet), &attribute.to_le_bytes()]
            .concat()
    }

    const SOLID: &str = "solid vertex\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid\n";

    #[test]
    fn text_and_binary_agree_even_when_both_start_with_solid() {
        assert_eq!(read(SOLID.as_bytes()), read(&binary(1, 0)));
        assert_eq!(read(SOLID.repeat(2).as_bytes()).unwrap().normals, [Vec3::Z; 6]);
    }

    #[test]
    fn facets_can_have_a_colour() {
        assert_eq!(read(&binary(1, 0xfc00)).unwrap().colours, [Vec4::new(1.0, 0.0, 0.0, 1.0); 3]);
    }

    #[test]
    fn short_files_are_refused() {
        assert!(read(&binary(1_000_000_000, 0)).unwrap_err().contains("claims 1000000000 triangles"));
        assert!(read(&SOLID.as_bytes()[..SOLID.len() - 10]).unwrap_err().contains("cut short"));
    }
}
