//! Any OBJ file, through tobj.
//!
//! tobj refuses or misreads much that exporters write, and its errors have no line. So it is given a tidied copy:
//! checked, with every vertex alike, and cut into groups whose elements are all of one kind.

use std::fmt::Write;

use glam::{DVec3, Vec2, Vec3};

use super::state::{Kind, State};
use super::{NONE, Preview, RawObj, keyword_and_rest, logical_lines};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::mesh::{Topology, origin};
use crate::skipped::Skipped;
use crate::text::{self, range_in};

const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// With `curv` and `surf`, these describe free-form geometry.
const FREE_FORM: [&str; 15] = [
    "vp", "cstype", "deg", "bmat", "step", "curv2", "parm", "trim", "hole", "scrv", "sp", "end", "con", "ctech",
    "stech",
];

/// A word of the line, and what is wrong with it.
type Fault<'a> = (&'a str, String);

#[derive(Default)]
struct Tidy {
    /// Lists come before all elements in the copy, since tobj cannot look ahead and files may.
    lists: String,
    elements: String,
    counts: [usize; 3],
    /// The highest index into each list, and where it was used.
    highest: [Option<(usize, Span)>; 3],
    has_colours: bool,
    /// The lists that have no entry anywhere in the file. Some exporters index them all the same.
    absent: [bool; 3],
    /// For each group, its kind and whether it has UVs and normals.
    groups: Vec<(Kind, [bool; 2])>,
    state: State,
    preview: Preview,
    skipped: Skipped,
}

pub fn read(source: &str, report: &mut Report) -> Result<RawObj, Diagnostic> {
    let is_absent = |list: &str| !source.lines().any(|line| line.split_whitespace().next() == Some(list));
    let absent = [false, is_absent("vt"), is_absent("vn")];
    let mut tidy = Tidy { absent, preview: Preview::of(source), ..Tidy::default() };
    let file = report.file.clone();
    for (number, line) in logical_lines(source) {
        let span = |word: &str| Span::in_line(&file, number, &line, range_in(&line, word));
        let (keyword, rest) = keyword_and_rest(&line);
        let taken = match keyword {
            "v" | "vt" | "vn" => tidy.list_entry(keyword, rest),
            "f" | "fo" => tidy.element(Topology::Triangles, rest, span),
            "l" => tidy.element(Topology::Lines, rest, span),
            "p" => tidy.element(Topology::Points, rest, span),
            _ if keyword.contains('\0') => Err((keyword, text::stray_character("\0").unwrap_or_default().to_owned())),
            _ if State::KEYWORDS.contains(&keyword) => {
                tidy.state.take(keyword, rest, || span(rest));
                Ok(())
            }
            _ => {
                tidy.skip(keyword, || span(keyword), report);
                Ok(())
            }
        };
        taken.map_err(|(word, message)| span(word).error(message))?;
    }
    for (list, highest) in tidy.highest.iter().enumerate() {
        if let Some((index, span)) = highest.as_ref().filter(|(index, _)| *index > tidy.counts[list]) {
            let (name, count) = (LISTS[list], tidy.counts[list]);
            if !tidy.absent[list] {
                return Err(span.error(format!("{name} {index} is out of range: the file has {count}")));
            }
            report.push(span.warning(format!("faces name a {name}, but the file has none; that is ignored")));
        }
    }
    tidy.into_raw().map_err(|error| report.failure(error.to_string()))
}

impl Tidy {
    fn skip(&mut self, keyword: &str, span: impl FnOnce() -> Span, report: &mut Report) {
        if keyword.is_empty() || keyword.starts_with(['#', '\u{1a}']) {
            return;
        }
        if FREE_FORM.contains(&keyword) || keyword == "mg" {
            self.skipped.note("statement", keyword);
        } else if !matches!(keyword, "curv" | "surf") {
            self.skipped.warn("statement", keyword, span, report);
        } else if self.skipped.note("statement", keyword) {
            report.push(span().warning(format!("free-form curves and surfaces (`{keyword}`) are not drawn")));
        }
    }

    fn list_entry<'a>(&mut self, keyword: &str, rest: &'a str) -> Result<(), Fault<'a>> {
        let mut numbers = Vec::with_capacity(7);
        for word in rest.split_whitespace().take(7) {
            // Exporters write NaN for the normal and UVs of a face with no area.
            let is_undefined = keyword != "v" && text::is_non_finite(word);
            numbers.push(if is_undefined {
                f64::NAN
            } else {
                text::number(word).map_err(|message| (word, message))?
            });
        }
        if numbers.iter().any(|number| number.is_nan()) {
            numbers.fill(0.0);
        }
        let _ = match (keyword, &numbers[..]) {
            ("v", &[x, y, z, ref more @ ..]) => {
                let [x, y, z] = origin::relative(DVec3::new(x, y, z), self.preview.origin).to_array();
                let own = more.first_chunk().map(|&colour| DVec3::from(colour).as_vec3());
                let colour = own.or(self.preview.polypaint.get(self.counts[0]).copied());
                let [red, green, blue] = colour.unwrap_or(Vec3::ONE).to_array();
                self.has_colours |= colour.is_some();
                self.counts[0] += 1;
                writeln!(self.lists, "v {x} {y} {z} {red} {green} {blue}")
            }
            ("vt", &[u, ref more @ ..]) => {
                self.counts[1] += 1;
                writeln!(self.lists, "vt {} {}", u as f32, more.first().map_or(0.0, |&v| v as f32))
            }
            ("vn", &[x, y, z, ..]) => {
                self.counts[2] += 1;
                writeln!(self.lists, "vn {} {} {}", x as f32, y as f32, z as f32)
            }
            _ => return Err((rest, format!("too few numbers after `{keyword}`: found {}", numbers.len()))),
        };
        Ok(())
    }

    fn element<'a>(&mut self, topology: Topology, rest: &'a str, span: impl Fn(&str) -> Span) -> Result<(), Fault<'a>> {
        let corners = rest.split_whitespace().map(|word| self.corner(word, &span)).collect::<Result<Vec<_>, _>>()?;
        let topology = match corners.len() {
            0 => return Err((rest, "an element needs vertices".to_owned())),
            1 => Topology::Points,
            2 if topology == Topology::Triangles => Topology::Lines,
            _ => topology,
        };
        let has = [1, 2].map(|list| !self.absent[list] && corners.iter().all(|corner| corner[list] > 0));
        let group = (self.state.kind(topology), has);
        if self.groups.last() != Some(&group) {
            let _ = writeln!(self.elements, "g {}", self.groups.len());
            self.groups.push(group);
        }
        let size = match topology {
            Topology::Triangles => corners.len(),
            Topology::Lines => 2,
            Topology::Points => 1,
        };
        for element in corners.windows(size) {
            self.elements.push('f');
            for &[position, uv, normal] in element {
                let _ = match has {
                    [false, false] => write!(self.elements, " {position}"),
                    [true, false] => write!(self.elements, " {position}/{uv}"),
                    [false, true] => write!(self.elements, " {position}//{normal}"),
                    [true, true] => write!(self.elements, " {position}/{uv}/{normal}"),
                };
            }
            self.elements.push('\n');
        }
        Ok(())
    }

    /// Indices from 1, with 0 for none.
    fn corner<'a>(&mut self, word: &'a str, span: impl Fn(&str) -> Span) -> Result<[usize; 3], Fault<'a>> {
        let malformed = || (word, format!("`{}` is not a corner such as 1, 1/2, 1//3 or 1/2/3", text::shorten(word)));
        let mut corner = [0; 3];
        for (list, part) in word.splitn(3, '/').enumerate().filter(|(list, part)| *list == 0 || !part.is_empty()) {
            let (written, count) = (part.parse::<i64>().map_err(|_| malformed())?, self.counts[list]);
            let index = if written < 0 { written.saturating_add(count as i64 + 1) } else { written };
            if index < 1 && (list == 0 || written < 0) {
                return Err((
                    word,
                    format!("{} {written} is out of range: there are {count} so far, counted from 1", LISTS[list]),
                ));
            }
            corner[list] = index as usize;
            if corner[list] > self.highest[list].as_ref().map_or(count, |(highest, _)| count.max(*highest)) {
                self.highest[list] = Some((corner[list], span(word)));
            }
        }
        Ok(corner)
    }

    fn into_raw(mut self) -> Result<RawObj, tobj::LoadError> {
        if self.groups.is_empty() {
            // Vertices alone are a point cloud.
            self.groups.push((self.state.kind(Topology::Points), [false; 2]));
            self.elements += "g 0\n";
            self.elements.extend((1..=self.counts[0]).map(|index| format!("f {index}\n")));
        }
        let mut raw =
            RawObj { state: self.state, origin: self.preview.origin, skipped: self.skipped, ..RawObj::default() };
        let mut copy = std::io::Read::chain(self.lists.as_bytes(), self.elements.as_bytes());
        let (models, _) = tobj::load_obj_buf(&mut copy, &tobj::LoadOptions::default(), |_| Ok(Default::default()))?;
        for tobj::Model { mesh, name } in models {
            let Some(&(kind, has)) = name.parse().ok().and_then(|group: usize| self.groups.get(group)) else {
                continue;
            };
            let starts = [raw.positions.len(), raw.uvs.len(), raw.normals.len()].map(|start| start as u32);
            let corner = |at: usize| {
                let uv = if has[0] { starts[1] + mesh.texcoord_indices[at] } else { NONE };
                [starts[0] + mesh.indices[at], uv, if has[1] { starts[2] + mesh.normal_indices[at] } else { NONE }]
            };
            raw.positions.extend(bytemuck::cast_slice::<_, Vec3>(&mesh.positions));
            raw.uvs.extend(bytemuck::cast_slice::<_, Vec2>(&mesh.texcoords));
            raw.normals.extend(bytemuck::cast_slice::<_, Vec3>(&mesh.normals));
            if self.has_colours {
                raw.colours.extend(bytemuck::cast_slice::<_, Vec3>(&mesh.vertex_color));
            }
            raw.add_elements(kind, (0..mesh.indices.len()).map(corner), &mesh.face_arities);
        }
        Ok(raw)
    }
}
