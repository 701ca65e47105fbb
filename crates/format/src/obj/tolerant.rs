//! Reads any OBJ file, with all that exporters get wrong, and says where a file is at fault if it cannot be read.

use std::path::Path;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3};

use super::lines::{Line, is_blank_or_comment, logical_lines};
use super::polypaint;
use super::raw::{GroupKey, Groups, RawObj, choose_origin};
use super::state::State;
use super::vertices::Corner;
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::mesh::{Topology, origin};
use crate::text;

/// These statements only describe the free-form geometry of `curv` and `surf`, so a warning for those is enough.
const FREE_FORM_DETAILS: [&str; 16] = [
    "vp", "cstype", "deg", "bmat", "step", "curv2", "parm", "trim", "hole", "scrv", "sp", "end", "con", "ctech",
    "stech", "mg",
];

/// The longest vertex has a position, a colour and an alpha.
const MAX_NUMBERS_IN_LINE: usize = 7;

pub fn read(source: &str, report: &mut Report) -> Result<RawObj, Diagnostic> {
    let mut reader = Reader::new(source, report.file.clone());
    for line in logical_lines(source) {
        reader.read_line(&line, report)?;
    }
    reader.finish(report)
}

struct Reader {
    file: Arc<Path>,
    /// Every position in here has a colour, which is white if the file gives none.
    raw: RawObj,
    has_colours: bool,
    polypaint: Vec<Vec3>,
    /// The elements wait here until the end, since they may come before the vertices that they index.
    groups: Groups,
    position_indices: IndexChecker,
    uv_indices: IndexChecker,
    normal_indices: IndexChecker,
}

impl Reader {
    fn new(source: &str, file: Arc<Path>) -> Self {
        let lacks = |keyword| !source.lines().any(|line| line.split_whitespace().next() == Some(keyword));
        Self {
            file,
            raw: RawObj { origin: choose_origin(source).unwrap_or_default(), ..RawObj::default() },
            has_colours: false,
            polypaint: polypaint::colours_in_file(source),
            groups: Groups::default(),
            position_indices: IndexChecker::new("vertex"),
            uv_indices: IndexChecker { is_ignored: lacks("vt"), ..IndexChecker::new("texture coordinate") },
            normal_indices: IndexChecker { is_ignored: lacks("vn"), ..IndexChecker::new("normal") },
        }
    }

    fn read_line(&mut self, line: &Line, report: &mut Report) -> Result<(), Diagnostic> {
        let (keyword, arguments) = line.keyword_and_arguments();
        match keyword {
            "v" | "vt" | "vn" => self.read_list_entry(line, keyword, arguments)?,
            "f" | "fo" => self.read_element(line, Topology::Triangles, arguments)?,
            "l" => self.read_element(line, Topology::Lines, arguments)?,
            "p" => self.read_element(line, Topology::Points, arguments)?,
            _ if State::KEYWORDS.contains(&keyword) => self.raw.state.apply(line, &self.file),
            _ if is_blank_or_comment(keyword) => {}
            _ if keyword.contains('\0') => return Err(line.span(&self.file, keyword).error(text::NUL_BYTES)),
            _ if keyword.starts_with(text::DOS_END_OF_FILE) => {}
            _ => self.skip_statement(line, keyword, report),
        }
        Ok(())
    }

    fn skip_statement(&mut self, line: &Line, keyword: &str, report: &mut Report) {
        let span = || line.span(&self.file, keyword);
        let skipped = &mut self.raw.skipped;
        if FREE_FORM_DETAILS.contains(&keyword) {
            skipped.note("statement", keyword);
        } else if !matches!(keyword, "curv" | "surf") {
            skipped.warn("statement", keyword, span, report);
        } else if skipped.note("statement", keyword) {
            let message = format!("free-form curves and surfaces (`{keyword}`) are not drawn; export them as polygons");
            report.push(span().warning(message));
        }
    }

    fn read_list_entry(&mut self, line: &Line, keyword: &str, arguments: &str) -> Result<(), Diagnostic> {
        let mut numbers = Vec::with_capacity(MAX_NUMBERS_IN_LINE);
        let mut is_undefined = false;
        for word in arguments.split_whitespace().take(MAX_NUMBERS_IN_LINE) {
            // Exporters write NaN for the normal and the UVs of a face with no area.
            if keyword != "v" && text::is_non_finite(word) {
                is_undefined = true;
                numbers.push(0.0);
            } else {
                numbers.push(text::number(word).map_err(|message| line.span(&self.file, word).error(message))?);
            }
        }
        if is_undefined {
            numbers.fill(0.0);
        }
        match (keyword, &numbers[..]) {
            ("v", &[x, y, z, red, green, blue, ..]) => {
                self.push_position(DVec3::new(x, y, z), Some(DVec3::new(red, green, blue).as_vec3()));
            }
            ("v", &[x, y, z, ..]) => self.push_position(DVec3::new(x, y, z), None),
            ("vt", &[u]) => self.raw.uvs.push(DVec2::new(u, 0.0).as_vec2()),
            ("vt", &[u, v, ..]) => self.raw.uvs.push(DVec2::new(u, v).as_vec2()),
            ("vn", &[x, y, z, ..]) => self.raw.normals.push(DVec3::new(x, y, z).as_vec3()),
            _ => {
                let message = format!("too few numbers after `{keyword}`: found {}", numbers.len());
                return Err(line.span(&self.file, arguments).error(message));
            }
        }
        Ok(())
    }

    fn push_position(&mut self, position: DVec3, written_colour: Option<Vec3>) {
        let colour = written_colour.or(self.polypaint.get(self.raw.positions.len()).copied());
        self.has_colours |= colour.is_some();
        self.raw.colours.push(colour.unwrap_or(Vec3::ONE));
        self.raw.positions.push(origin::relative(position, self.raw.origin));
    }

    fn read_element(&mut self, line: &Line, written_topology: Topology, arguments: &str) -> Result<(), Diagnostic> {
        let mut corners = Vec::new();
        for word in arguments.split_whitespace() {
            corners.push(self.read_corner(line, word)?);
        }
        let topology = match corners.len() {
            0 => return Err(line.span(&self.file, arguments).error("expected vertex indices, as in `f 1 2 3`")),
            1 => Topology::Points,
            2 if written_topology == Topology::Triangles => Topology::Lines,
            _ => written_topology,
        };
        let key = GroupKey {
            context: self.raw.state.context(topology),
            has_uvs: corners.iter().all(|corner| corner.uv != Corner::NONE),
            has_normals: corners.iter().all(|corner| corner.normal != Corner::NONE),
        };
        // A polygon stays whole for now. A polyline is cut into segments, and a list of points into single points.
        let size = if topology == Topology::Triangles { corners.len() } else { topology.corners() };
        for element in corners.windows(size) {
            self.groups.push(key, element);
        }
        Ok(())
    }

    fn read_corner(&mut self, line: &Line, word: &str) -> Result<Corner, Diagnostic> {
        let span = || line.span(&self.file, word);
        let parse = |index: &str| {
            index.parse::<i64>().map_err(|_| {
                span().error(format!("`{}` is not a corner such as 1, 1/2, 1//3 or 1/2/3", text::shorten(word)))
            })
        };
        let resolve_optional = |index: Option<&str>, checker: &mut IndexChecker, count: usize| {
            match index.filter(|index| !index.is_empty()).map(parse).transpose()? {
                // Some exporters write 0 for an index that a corner does not have.
                None | Some(0) => Ok(Corner::NONE),
                Some(index) => checker.resolve(index, count, span),
            }
        };
        let mut indices = word.splitn(3, '/');
        let position = parse(indices.next().unwrap_or(""))?;
        Ok(Corner {
            position: self.position_indices.resolve(position, self.raw.positions.len(), span)?,
            uv: resolve_optional(indices.next(), &mut self.uv_indices, self.raw.uvs.len())?,
            normal: resolve_optional(indices.next(), &mut self.normal_indices, self.raw.normals.len())?,
        })
    }

    fn finish(self, report: &mut Report) -> Result<RawObj, Diagnostic> {
        let Self { mut raw, mut groups, .. } = self;
        self.position_indices.finish(raw.positions.len(), report)?;
        self.uv_indices.finish(raw.uvs.len(), report)?;
        self.normal_indices.finish(raw.normals.len(), report)?;
        if !self.has_colours {
            raw.colours = Vec::new();
        }
        if groups.is_empty() {
            // Vertices alone are a point cloud.
            let key = GroupKey { context: raw.state.context(Topology::Points), has_uvs: false, has_normals: false };
            for position in 0..raw.positions.len() as u32 {
                groups.push(key, &[Corner::at_position(position)]);
            }
        }
        raw.add_groups(groups);
        Ok(raw)
    }
}

/// Resolves and checks the indices into one of the three lists.
struct IndexChecker {
    /// What messages call an entry of the list.
    entry_name: &'static str,
    /// Whether the file has no such list. Some exporters index one all the same, which earns only a warning.
    is_ignored: bool,
    /// The highest index that was past the end of the list when it was read. Later entries may make it valid.
    furthest_ahead: Option<ForwardIndex>,
}

struct ForwardIndex {
    /// The index as it is written, counted from 1.
    index: i64,
    span: Span,
}

impl IndexChecker {
    fn new(entry_name: &'static str) -> Self {
        Self { entry_name, is_ignored: false, furthest_ahead: None }
    }

    /// Turns an index as it is written into one from 0. A negative index counts back from the entries so far.
    fn resolve(&mut self, written: i64, count_so_far: usize, span: impl Fn() -> Span) -> Result<u32, Diagnostic> {
        let count = count_so_far as i64;
        let index = if written < 0 { written.saturating_add(count + 1) } else { written };
        if index < 1 {
            let name = self.entry_name;
            let message = format!("{name} {written} is out of range: there are {count} so far, counted from 1");
            return Err(span().error(message));
        }
        if index > count && self.furthest_ahead.as_ref().is_none_or(|furthest| index > furthest.index) {
            self.furthest_ahead = Some(ForwardIndex { index, span: span() });
        }
        // An index that does not fit is refused by `finish`, before it is used.
        Ok(if self.is_ignored { Corner::NONE } else { (index - 1) as u32 })
    }

    /// Checks the indices against the final length of the list.
    fn finish(self, count: usize, report: &mut Report) -> Result<(), Diagnostic> {
        let name = self.entry_name;
        match self.furthest_ahead {
            Some(ForwardIndex { span, .. }) if self.is_ignored => {
                report
                    .push(span.warning(format!("faces refer to {name}s, but the file has none, so they are ignored")));
                Ok(())
            }
            Some(ForwardIndex { index, span }) if index > count as i64 => {
                Err(span.error(format!("{name} {index} is out of range: the file has {count}")))
            }
            _ => Ok(()),
        }
    }
}
