//! STL, as text or binary. Its facet normals are often zero or wrong, so they are made from the winding.

use glam::{DVec3, Vec3, Vec4};

use super::diagnostic::{Diagnostic, Report, Span};
use super::image::srgb_to_linear;
use super::mesh::material::PbrMaterial;
use super::mesh::normals::{self, Smoothing};
use super::mesh::parameters::Parameter;
use super::mesh::{Geometry, Mesh, origin};
use super::{limits, text};

const HEADER: usize = 84;
const FACET: usize = 50;
/// Smooths a tessellated curve, and leaves a chamfer sharp.
const CREASE: Smoothing = Smoothing::Within(25);

#[derive(Default)]
struct Facets {
    /// Relative to `origin`.
    corners: Vec<Vec3>,
    origin: Vec3,
    /// Empty, or by corner.
    colours: Vec<Vec4>,
    /// Of the whole object, where no facet has one.
    colour: Option<Vec3>,
}

impl Facets {
    fn push(&mut self, corner: DVec3) {
        if self.corners.is_empty() {
            self.origin = origin::near(corner);
        }
        self.corners.push(origin::relative(corner, self.origin));
    }
}

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let claimed = bytes.get(80..HEADER).map(|count| u32::from_le_bytes(count.try_into().expect("four bytes")));
    // Binary files may start with `solid` too, so only the length and what follows tell them apart.
    let head = text::decode(&bytes[..bytes.len().min(512)]).to_ascii_lowercase();
    let is_text = claimed.is_none_or(|count| HEADER + count as usize * FACET != bytes.len())
        && (head.trim_start().starts_with("solid") || head.contains("facet"))
        && !head.contains('\0');
    let mut facets = match claimed {
        _ if is_text => read_text(&text::decode(bytes), report)?,
        Some(claimed) => read_binary(&bytes[..80], whole_facets(&bytes[HEADER..], claimed, report)?),
        None => return Err(report.failure("the file is too short to be an STL file")),
    };
    if facets.corners.is_empty() {
        return Err(report.failure("there are no triangles in this file"));
    }
    let origin = origin::settle(&mut facets.corners, facets.origin);
    let indices = (0..facets.corners.len() as u32).collect();
    let geometry = Geometry { positions: facets.corners, colours: facets.colours, indices, ..Geometry::default() };
    let mut geometry = geometry.checked().map_err(|message| report.failure(message))?;
    normals::complete(&mut geometry, |_| CREASE);
    geometry.made_normals = false;
    let mut material = PbrMaterial::plain();
    if let Some(colour) = facets.colour {
        (material[Parameter::BaseColour], material.colourless) = (srgb_to_linear(colour).extend(1.0), false);
    }
    Ok(Mesh::single(geometry, material).placed_at(origin))
}

fn after<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}

/// Exporters run keywords and numbers together and end lines in any way, so this looks for keywords at every byte.
fn read_text(source: &str, report: &mut Report) -> Result<Facets, Diagnostic> {
    let span = |word: &str| Span::in_text(&report.file, source, text::range_in(source, word));
    let (mut facets, mut rest, mut last_keyword) = (Facets::default(), source, "");
    while !rest.is_empty() {
        let keywords = ["vertex", "endloop", "endfacet", "endsolid", "solid", "facet"];
        let Some((keyword, following)) = keywords.into_iter().find_map(|word| Some((word, after(rest, word)?))) else {
            let next = rest.bytes().skip(1).position(|byte| matches!(byte | 0x20, b'v' | b'e' | b's' | b'f'));
            rest = &rest[next.map_or(rest.len(), |at| at + 1)..];
            continue;
        };
        let written = &rest[..keyword.len()];
        (rest, last_keyword) = (following, keyword);
        match keyword {
            "vertex" => {
                let mut next = || number(&mut rest).map_err(|(word, cause)| span(word.unwrap_or(written)).error(cause));
                facets.push(DVec3::new(next()?, next()?, next()?));
            }
            "endloop" if !facets.corners.len().is_multiple_of(3) => {
                return Err(span(written).error("a facet needs three vertices"));
            }
            "solid" | "endsolid" => rest = after_name(rest),
            _ => {}
        }
    }
    let end = Span::at_offset(&report.file, source, source.trim_end().len());
    match last_keyword {
        // As `end solid` ends.
        "endsolid" | "solid" => {}
        "endfacet" => report.push(end.warning("`endsolid` is missing, so the file may be cut short")),
        _ => return Err(end.error("the file is cut short: `endsolid` is missing")),
    }
    Ok(facets)
}

/// A name may hold keywords. It ends with its line, or in a file of one line where the facets start.
fn after_name(text: &str) -> &str {
    let starts_facet =
        |at: usize| after(&text[at..], "facet").and_then(|rest| after(rest.trim_start(), "normal")).is_some();
    let end = text.char_indices().find(|&(at, character)| matches!(character, '\n' | '\r') || starts_facet(at));
    &text[end.map_or(text.len(), |(at, _)| at)..]
}

/// Fails with the word that is at fault, if there is one.
fn number<'a>(rest: &mut &'a str) -> Result<f64, (Option<&'a str>, String)> {
    *rest = rest.trim_ascii_start();
    if let Ok((number, length)) = fast_float2::parse_partial::<f64, _>(*rest)
        && (number as f32).is_finite()
        && !rest[length..].starts_with([',', '#', '.'])
    {
        *rest = &rest[length..];
        return Ok(number);
    }
    match rest
        .split_ascii_whitespace()
        .next()
        .filter(|word| ["vertex", "end"].iter().all(|next| after(word, next).is_none()))
    {
        Some(word) => Err((Some(word), text::number(word).err().unwrap_or_default())),
        None => Err((None, "a vertex needs three numbers".to_owned())),
    }
}

/// Some exporters never fill in the count, or get it wrong. Where the length is that of whole facets, it is believed.
fn whole_facets<'a>(body: &'a [u8], claimed: u32, report: &mut Report) -> Result<&'a [[u8; FACET]], Diagnostic> {
    let ((held, odd_bytes), count) = (body.as_chunks::<FACET>(), claimed as usize);
    let is_padding = |bytes: &[u8]| bytes.len() < FACET || bytes.iter().all(|byte| *byte == bytes[0]);
    if body.get(count * FACET..).is_some_and(is_padding) {
        return Ok(&held[..count]);
    }
    let is_unset = [0, u32::MAX, u32::from_le_bytes(*b"    "), (held.len() as u32).swap_bytes()].contains(&claimed);
    let is_within_limit = (count * FACET) as u64 <= limits::ASSET_BYTES;
    if !held.is_empty() && (claimed == 0 || (odd_bytes.is_empty() && (is_unset || is_within_limit))) {
        report.warn(format!(
            "the header's count is {count} triangles, but the file holds {}, which are shown",
            held.len()
        ));
        return Ok(held);
    }
    let Some(counted) = held.get(..count) else {
        let message = format!("the header claims {count} triangles, but the file is cut short after {}", held.len());
        return Err(report.failure(message));
    };
    report
        .warn(format!("{} bytes follow the header's count of triangles, and are ignored", body.len() - count * FACET));
    Ok(counted)
}

fn read_binary(header: &[u8], written: &[[u8; FACET]]) -> Facets {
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
    let whole = materialise.map(|rgb| Vec3::new(rgb[0].into(), rgb[1].into(), rgb[2].into()) / 255.0);
    let mut facets = Facets { corners: Vec::with_capacity(3 * written.len()), ..Facets::default() };
    for corner in written.iter().flat_map(|facet| bytemuck::pod_read_unaligned::<[Vec3; 3]>(&facet[12..48])) {
        facets.push(corner.as_dvec3());
    }
    if written.iter().any(|facet| colour(facet).is_some()) {
        let own = |facet| colour(facet).or(whole).unwrap_or(Vec3::splat(0.77)).extend(1.0);
        facets.colours = written.iter().flat_map(|facet| [own(facet); 3]).collect();
    } else {
        facets.colour = whole;
    }
    facets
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
    fn the_headers_colour_is_that_of_facets_without_their_own() {
        let mut bytes = binary(1, 0x8000);
        bytes[6..16].copy_from_slice(b"COLOR=\xff\0\xff\xff");
        let mesh = parse(&bytes, &mut Report::for_test("a.stl")).unwrap();
        assert!(mesh.materials[0][Parameter::BaseColour].abs_diff_eq(Vec4::new(1.0, 0.0, 1.0, 1.0), 1e-6));
    }

    #[test]
    fn untidy_text_reads_like_clean_text() {
        for untidy in [
            SOLID.replace('\n', "\r"),
            SOLID.replace('\n', " "),
            SOLID.to_uppercase(),
            SOLID.replace("endsolid", "endsolidvertex"),
            SOLID.replace("endsolid", "end solid"),
            SOLID.replace("0\nendloop\nendfacet\n", "0endloopendfacet").replace("vertex 1 0 0", "vertex+1e+00-0-0"),
            SOLID.replace("normal 0 0 0", "normal -1.#IND 1.#INF nan"),
            SOLID.replace("solid vertex\n", ""),
        ] {
            assert_eq!(read(untidy.as_bytes()), read(SOLID.as_bytes()), "{untidy}");
        }
    }

    #[test]
    fn a_wrong_count_yields_to_the_length_with_a_warning() {
        for count in [0, 1, 3, 6, 2 << 24, u32::MAX] {
            let (mut report, bytes) = (Report::for_test("a.stl"), binary(count, 0));
            let mesh = parse(&[&bytes[..], &bytes[HEADER..]].concat(), &mut report).unwrap();
            assert_eq!(mesh.nodes[0].primitives[0].geometry.triangles().len(), 2);
            assert!(report.diagnostics[0].message.contains(&format!("count is {count} ")));
        }
        assert_eq!(read(&[binary(1, 0), vec![0; 100]].concat()), read(&binary(1, 0)));
    }

    #[test]
    fn short_files_and_bad_numbers_are_refused() {
        assert!(read(&binary(1_000_000_000, 0)).unwrap_err().contains("claims 1000000000 triangles"));
        assert!(read(&[binary(2, 0), vec![1; 20]].concat()).unwrap_err().contains("cut short after 1"));
        assert!(read(&SOLID.as_bytes()[..SOLID.len() - 14]).unwrap_err().contains("cut short"));
        assert!(read(SOLID.replace("1 0 0", "1,5 0 0").as_bytes()).unwrap_err().contains("decimal comma"));
        assert!(read(SOLID.replace("1 0 0", "1 0").as_bytes()).unwrap_err().contains("three numbers"));
    }
}
