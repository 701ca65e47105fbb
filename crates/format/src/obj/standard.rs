//! Reads an ordinary OBJ file with tobj.
//!
//! tobj is given the file's own `v`, `vt`, `vn` and `f` lines, and parses all their numbers and indices. The other
//! lines are read here, since tobj has no smoothing groups and keeps no line numbers for `mtllib`.
//!
//! A file is declined if it has anything that tobj would refuse, or misread in silence.

use glam::{DVec2, DVec3};

use super::lines::{is_blank_or_comment, logical_lines};
use super::polypaint;
use super::raw::{GroupKey, Groups, RawObj, choose_origin};
use super::state::State;
use super::vertices::Corner;
use crate::diagnostic::Report;
use crate::mesh::{Topology, origin};
use crate::text;

/// A longer index could overflow in tobj's range check.
const MAX_INDEX_DIGITS: usize = 9;
/// With an exponent below 10, a mantissa of this length cannot overflow a 32-bit float.
const MAX_MANTISSA_CHARACTERS: usize = 28;

/// Returns `None` for a file that needs the tolerant reader.
pub fn read(source: &str, report: &Report) -> Option<RawObj> {
    let Outline { geometry_lines, faces, state } = Outline::scan(source, report)?;
    let no_materials = |_: &_| Ok(Default::default());
    let (models, _) =
        tobj::load_obj_buf(&mut geometry_lines.as_bytes(), &tobj::LoadOptions::default(), no_materials).ok()?;
    // Without `o`, `g` and `usemtl` lines, tobj puts all faces into one model, in their order.
    let mesh = &models.first()?.mesh;

    let origin = choose_origin(source).unwrap_or_default();
    let position = |&xyz: &[f64; 3]| origin::relative(DVec3::from(xyz), origin);
    let mut raw = RawObj {
        positions: mesh.positions.as_chunks().0.iter().map(position).collect(),
        uvs: mesh.texcoords.as_chunks().0.iter().map(|&uv| DVec2::from(uv).as_vec2()).collect(),
        normals: mesh.normals.as_chunks().0.iter().map(|&normal| DVec3::from(normal).as_vec3()).collect(),
        origin,
        state,
        ..RawObj::default()
    };
    raw.add_groups(group_faces(mesh, &faces)?);
    Some(raw)
}

/// A file's lines, sorted into those for tobj and those that set the state.
#[derive(Default)]
struct Outline {
    /// The `v`, `vt`, `vn` and `f` lines, exactly as the file has them.
    geometry_lines: String,
    /// The key of each `f` line.
    faces: Vec<GroupKey>,
    state: State,
}

impl Outline {
    fn scan(source: &str, report: &Report) -> Option<Self> {
        let mut outline = Self::default();
        for line in logical_lines(source) {
            if line.is_joined() || line.text.starts_with(polypaint::PREFIX) {
                return None;
            }
            let words: Vec<&str> = line.text.split_whitespace().collect();
            let Some((&keyword, arguments)) = words.split_first() else { continue };
            match keyword {
                "v" | "vn" if is_plain_vector(arguments) => outline.add_geometry_line(&line.text),
                "vt" if is_plain_uv(arguments) => outline.add_geometry_line(&line.text),
                "f" => {
                    outline.faces.push(face_key(arguments, &outline.state)?);
                    outline.add_geometry_line(&line.text);
                }
                _ if State::KEYWORDS.contains(&keyword) => outline.state.apply(&line, &report.file),
                _ if is_blank_or_comment(keyword) => {}
                _ => return None,
            }
        }
        if outline.faces.is_empty() { None } else { Some(outline) }
    }

    fn add_geometry_line(&mut self, line: &str) {
        self.geometry_lines.push_str(line);
        self.geometry_lines.push('\n');
    }
}

/// Whether a word can only be a number that is finite as a 32-bit float, if it is a number at all. This is decided
/// from its spelling, which rules out `nan`, `inf` and huge exponents, all of which tobj accepts.
fn is_modest_decimal(word: &str) -> bool {
    let (mantissa, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let has_only_decimal_characters = mantissa.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+'));
    let is_small_exponent = exponent.starts_with('-') || exponent.trim_start_matches(['+', '0']).len() <= 1;
    has_only_decimal_characters && mantissa.len() <= MAX_MANTISSA_CHARACTERS && is_small_exponent
}

/// Whether tobj reads the words after `v` or `vn` rightly. It divides a position by a fourth number, and loses count
/// of colours that only some vertices have.
fn is_plain_vector(words: &[&str]) -> bool {
    words.len() == 3 && words.iter().all(|word| is_modest_decimal(word))
}

/// Whether tobj reads the words after `vt` rightly. It needs two, and does not check a third.
fn is_plain_uv(words: &[&str]) -> bool {
    match words {
        [u, v] => is_modest_decimal(u) && is_modest_decimal(v),
        [u, v, w] => is_plain_uv(&[u, v]) && text::number(w).is_ok(),
        _ => false,
    }
}

/// Notes whether a face has UVs and normals, which cannot be learnt from tobj: it makes up indices that are missing.
/// Returns `None` unless the face is a polygon whose corners all have the same form.
fn face_key(corners: &[&str], state: &State) -> Option<GroupKey> {
    let corner_key = |corner: &str| {
        let mut indices = corner.splitn(3, '/');
        let [position, uv, normal] = std::array::from_fn(|_| indices.next().unwrap_or(""));
        let is_plain_or_missing = |index: &str| index.is_empty() || is_plain_index(index);
        if !(is_plain_index(position) && is_plain_or_missing(uv) && is_plain_or_missing(normal)) {
            return None;
        }
        let context = state.context(Topology::Triangles);
        Some(GroupKey { context, has_uvs: !uv.is_empty(), has_normals: !normal.is_empty() })
    };
    let key = corner_key(corners.first()?)?;
    let is_uniform = corners[1..].iter().all(|corner| corner_key(corner) == Some(key));
    if is_uniform && corners.len() >= 3 { Some(key) } else { None }
}

/// Whether an index is a positive number. tobj mistakes 0, and a negative index just out of range, for a missing one.
fn is_plain_index(index: &str) -> bool {
    let has_only_digits = index.bytes().all(|byte| byte.is_ascii_digit());
    has_only_digits && !index.starts_with('0') && (1..=MAX_INDEX_DIGITS).contains(&index.len())
}

/// Pairs tobj's faces with their keys. Returns `None` if a face indexes a list that the file does not have.
fn group_faces(mesh: &tobj::Mesh, keys: &[GroupKey]) -> Option<Groups> {
    let mut groups = Groups::default();
    let mut corners = Vec::new();
    let mut first_corner = 0;
    for (face, &key) in keys.iter().enumerate() {
        // tobj lists no sizes if all faces are triangles.
        let size = mesh.face_arities.get(face).map_or(3, |&size| size as usize);
        corners.clear();
        for corner in first_corner..first_corner + size {
            corners.push(Corner {
                position: mesh.indices[corner],
                uv: if key.has_uvs { *mesh.texcoord_indices.get(corner)? } else { Corner::NONE },
                normal: if key.has_normals { *mesh.normal_indices.get(corner)? } else { Corner::NONE },
            });
        }
        groups.push(key, &corners);
        first_corner += size;
    }
    Some(groups)
}
