//! Reads MTL material libraries, and maps their materials onto the metallic-roughness model.
//!
//! tobj's MTL reader keeps no line numbers, leaves options in file names and panics on `Kd 0.5`, so it is not used.

mod entry;
mod maps;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::material::PbrMaterial;
use crate::mesh::parameters::{MAPS, Role};
use crate::obj::lines::{Line, is_blank_or_comment, logical_lines};
use crate::references::{FileReference, FileRole};
use crate::skipped::Skipped;
use crate::text;
use entry::{Entry, Exporter, is_grey};
use maps::MapStatement;

/// A file's materials by name.
pub type Library = FxHashMap<String, PbrMaterial>;

/// The statements whose numbers a material is made from. It is an error if they are malformed.
const NUMBER_STATEMENTS: [&str; 8] = ["kd", "ks", "ke", "ns", "d", "tr", "pr", "pm"];
/// The statements that are skipped without a warning. Nearly every library has them, and a lit picture would not show
/// what they say.
const HARMLESS_STATEMENTS: [&str; 9] = ["ka", "ni", "illum", "sharpness", "map_ka", "map_aat", "pcr", "anisor", "km"];

pub fn parse(source: &str, report: &mut Report) -> Result<Library, Diagnostic> {
    let mut reader = Reader {
        file: report.file.clone(),
        exporter: Exporter::from_heading(source),
        entries: Vec::new(),
        warned_about: Skipped::default(),
    };
    for line in logical_lines(source) {
        reader.read_line(&line, report)?;
    }
    let mut entries = reader.entries;
    make_opaque_if_all_invisible(&mut entries, report);

    let mut library = Library::default();
    for entry in entries {
        // The first material of a name wins.
        library.entry(entry.name.clone()).or_insert_with(|| entry.into_material());
    }
    Ok(library)
}

/// Lists the images of all map statements, also those of the maps that hotset does not draw.
pub fn references(source: &str) -> Vec<FileReference> {
    let mut references = Vec::new();
    for line in logical_lines(source) {
        let (keyword, arguments) = line.keyword_and_arguments();
        let keyword = keyword.to_ascii_lowercase();
        let is_map =
            keyword.starts_with("map_") || keyword == "disp" || map_role(&keyword, Exporter::Blender).is_some();
        if is_map
            && let Some(name) = MapStatement::parse(arguments).map(|statement| statement.file_name())
            && let Some(range) = line.range_in_source(source, name)
        {
            references.push(FileReference::new(name, FileRole::Image, range));
        }
    }
    references
}

struct Reader {
    file: Arc<Path>,
    exporter: Exporter,
    entries: Vec<Entry>,
    /// Each material lists what was skipped in it, but a warning is given only once for the whole file.
    warned_about: Skipped,
}

impl Reader {
    fn read_line(&mut self, line: &Line, report: &mut Report) -> Result<(), Diagnostic> {
        let span = |part: &str| line.span(&self.file, part);
        let (written_keyword, arguments) = line.keyword_and_arguments();
        let keyword = written_keyword.to_ascii_lowercase();
        if keyword.contains('\0') {
            return Err(span(written_keyword).error(text::NUL_BYTES));
        }
        if is_blank_or_comment(&keyword) || keyword.starts_with(text::DOS_END_OF_FILE) {
            return Ok(());
        }
        if keyword == "newmtl" {
            self.entries.push(Entry { name: arguments.to_owned(), exporter: self.exporter, ..Entry::default() });
            return Ok(());
        }
        // A statement before the first `newmtl` belongs to no material.
        let Some(entry) = self.entries.last_mut() else { return Ok(()) };

        if let Some(role) = map_role(&keyword, self.exporter) {
            for option in entry.add_map(role, arguments, span) {
                entry.skipped.note("option", option);
                self.warned_about.warn("option", option, || span(option), report);
            }
        } else if NUMBER_STATEMENTS.contains(&keyword.as_str()) && !arguments.starts_with("spectral") {
            if keyword == "d" {
                entry.opacity_span = Some(span(arguments));
            }
            entry.values.insert(keyword, read_value(line, &self.file)?);
        } else {
            let value = read_value(line, &self.file).ok();
            // Maya and 3ds Max write opacity as a grey `Tf`.
            let is_opacity = keyword == "tf" && value.is_some_and(is_grey);
            if !is_opacity {
                entry.skipped.note("statement", written_keyword);
                if !HARMLESS_STATEMENTS.contains(&keyword.as_str()) && value != Some(Vec3::ZERO) {
                    self.warned_about.warn("statement", written_keyword, || span(written_keyword), report);
                }
            }
            // The value is kept, since some exporters give such a statement a meaning of their own.
            if let Some(value) = value {
                entry.values.insert(keyword, value);
            }
        }
        Ok(())
    }
}

/// Returns the role of the map that a statement sets. `keyword` is in lower case.
fn map_role(keyword: &str, exporter: Exporter) -> Option<Role> {
    match (keyword, exporter) {
        ("map_ns", Exporter::Blender) => Some(Role::Roughness),
        ("map_refl" | "refl", Exporter::Blender) => Some(Role::Metallic),
        _ => MAPS.iter().find(|row| row.mtl.contains(&keyword)).map(|row| row.role),
    }
}

/// Reads a statement's colour. A single number is repeated in all three channels.
fn read_value(line: &Line, file: &Arc<Path>) -> Result<Vec3, Diagnostic> {
    let (keyword, arguments) = line.keyword_and_arguments();
    let mut numbers = Vec::new();
    for word in arguments.split_whitespace().filter(|word| !matches!(*word, "xyz" | "-halo")).take(3) {
        numbers.push(text::number(word).map_err(|message| line.span(file, word).error(message))?);
    }
    match numbers[..] {
        [red, green, blue] => Ok(DVec3::new(red, green, blue).as_vec3()),
        [grey, ..] => Ok(Vec3::splat(grey as f32)),
        [] => Err(line.span(file, arguments).error(format!("expected a number after `{keyword}`"))),
    }
}

/// Some exporters write `d 0` for opaque. That can be told only if every material has it.
fn make_opaque_if_all_invisible(entries: &mut [Entry], report: &mut Report) {
    if let Some(span) = entries.first().and_then(|first| first.opacity_span.as_ref())
        && entries.iter().all(|entry| entry.opacity() == 0.0)
    {
        report.push(span.warning("every material has `d 0`, which would make it invisible; they are shown opaque"));
        for entry in entries {
            entry.values.insert("d".to_owned(), Vec3::ONE);
        }
    }
}
