//! MTL material libraries, mapped onto the metallic-roughness model.
//!
//! tobj's MTL reader keeps no lines, leaves options in file names and panics on `Kd 0.5`, so it is not used.

mod entry;
mod maps;
#[cfg(test)]
mod tests;

use entry::Entry;
use glam::Vec3;
use maps::MapStatement;
use rustc_hash::FxHashMap;

use super::diagnostic::{Diagnostic, Report, Span};
use super::mesh::material::PbrMaterial;
use super::mesh::parameters::{MAPS, Role};
use super::obj::{keyword_and_rest, logical_lines, range_in_source};
use super::references::{FileReference, FileRole};
use super::skipped::Skipped;
use super::text::{self, range_in};

pub type Library = FxHashMap<String, PbrMaterial>;

/// These must be numbers.
const READ: [&str; 8] = ["kd", "ks", "ke", "ns", "d", "tr", "pr", "pm"];
/// Nearly every library has these, and they say nothing that a lit picture would show.
const IDLE: [&str; 9] = ["ka", "ni", "illum", "sharpness", "map_ka", "map_aat", "pcr", "anisor", "km"];

pub fn parse(source: &str, report: &mut Report) -> Result<Library, Diagnostic> {
    let mut heading = source.lines().take_while(|line| !line.trim_start().starts_with("newmtl"));
    let is_blenders = heading.any(|line| line.contains("Blender") && line.contains("MTL File"));
    let (mut entries, mut named, file) = (Vec::<Entry>::new(), Skipped::default(), report.file.clone());
    for (number, line) in logical_lines(source) {
        let span = |word: &str| Span::in_line(&file, number, &line, range_in(&line, word));
        let (written, rest) = keyword_and_rest(&line);
        let keyword = written.to_ascii_lowercase();
        if keyword.contains('\0') {
            return Err(span(written).error(text::stray_character("\0").unwrap_or_default()));
        } else if keyword == "newmtl" {
            entries.push(Entry { name: rest.to_owned(), is_blenders, ..Entry::default() });
            continue;
        }
        let is_statement = !keyword.is_empty() && !keyword.starts_with(['#', '\u{1a}']);
        let Some(entry) = entries.last_mut().filter(|_| is_statement) else { continue };
        if let Some(role) = role(&keyword, is_blenders) {
            for option in entry.add_map(role, rest, span) {
                entry.skipped.note("option", option);
                named.warn("option", option, || span(option), report);
            }
        } else if READ.contains(&&keyword[..]) && !rest.starts_with("spectral") {
            let value = value(written, rest, span)?;
            if keyword == "d" {
                entry.opacity_span = Some(span(rest));
            }
            entry.values.insert(keyword, value);
        } else {
            let value = value(written, rest, span).ok();
            // Maya and Max write opacity as `Tf`, with all three the same.
            let is_opacity = keyword == "tf" && value.is_some_and(|value| value.min_element() == value.max_element());
            if !is_opacity {
                entry.skipped.note("statement", written);
            }
            if !is_opacity && !IDLE.contains(&&keyword[..]) && value != Some(Vec3::ZERO) {
                named.warn("statement", written, || span(written), report);
            }
            entry.values.extend(value.map(|value| (keyword, value)));
        }
    }
    if let Some(span) = entries.first().and_then(|first| first.opacity_span.as_ref())
        && entries.iter().all(|entry| entry.opacity() == 0.0)
    {
        report.push(span.warning("every material has `d 0`, which would make it invisible; they are shown opaque"));
        for entry in &mut entries {
            entry.values.insert("d".to_owned(), Vec3::ONE);
        }
    }
    // Reversed, so that the first of a name wins.
    Ok(entries.into_iter().rev().map(|entry| (entry.name.clone(), entry.into_material())).collect())
}

/// Lists the images of all map statements, also those of the maps that hotset does not draw.
pub fn references(source: &str) -> Vec<FileReference> {
    let mut references = Vec::new();
    for (number, line) in logical_lines(source) {
        let (keyword, rest) = keyword_and_rest(&line);
        let keyword = keyword.to_ascii_lowercase();
        let is_map = keyword.starts_with("map_") || keyword == "disp" || role(&keyword, true).is_some();
        if is_map
            && let Some(name) = MapStatement::parse(rest).map(|statement| statement.file_name())
            && let Some(range) = range_in_source(source, number, &line, name)
        {
            references.push(FileReference::new(name, FileRole::Image, range));
        }
    }
    references
}

fn role(keyword: &str, is_blenders: bool) -> Option<Role> {
    match keyword {
        "map_ns" if is_blenders => Some(Role::Roughness),
        "map_refl" | "refl" if is_blenders => Some(Role::Metallic),
        _ => MAPS.iter().find(|row| row.mtl.contains(&keyword)).map(|row| row.role),
    }
}

fn value(keyword: &str, rest: &str, span: impl Fn(&str) -> Span) -> Result<Vec3, Diagnostic> {
    let words = rest.split_whitespace().filter(|word| !matches!(*word, "xyz" | "-halo")).take(3);
    let numbers = words.map(|word| text::number(word).map_err(|message| span(word).error(message)));
    match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [red, green, blue] => Ok(glam::DVec3::new(red, green, blue).as_vec3()),
        [grey, ..] => Ok(Vec3::splat(grey as f32)),
        [] => Err(span(rest).error(format!("expected a number after `{keyword}`"))),
    }
}
