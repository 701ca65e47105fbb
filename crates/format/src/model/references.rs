//! The files that a model file names, and edits to its text.

use crate::references::{FileReference, FileRole, TextEdit, apply_edits};
use crate::texture::{self, OPTIONS};
use crate::{statements, text};

/// Returns what the word at a position of a statement names, if that is a file. The keyword has position 0.
pub fn file_role(keyword: &str, position: usize, word: &str) -> Option<FileRole> {
    match (keyword, position) {
        ("m", 1) => Some(FileRole::Mesh),
        ("s", 1..) => Some(FileRole::Shader),
        ("t", 2) if texture::target_in(word).is_none() => Some(FileRole::Image),
        // The further faces of a cube stand among the options, none of which has a dot.
        ("t", 3..) if word.contains('.') => Some(FileRole::Image),
        _ => None,
    }
}

pub fn references(source: &str) -> Vec<FileReference> {
    statements::references(source, file_role)
}

/// Returns the text of a model file that names only a mesh, or `None` if the name has a quote.
pub fn text_for_mesh(mesh: &str) -> Option<String> {
    (!mesh.contains('"')).then(|| format!("m {}\n", statements::spell_word(mesh)))
}

/// Returns the text with an image bound to a sampler in every material, as `--texture` binds it. Returns `None` if the
/// image's name has a quote.
pub fn with_texture(source: &str, sampler: &str, image: &str) -> Option<String> {
    if image.contains('"') {
        return None;
    }
    let statement = format!("t {} {}", statements::spell_word(sampler), statements::spell_word(image));
    let mut edits = Vec::new();
    let mut first_material = None;
    let mut is_bound_in_base = false;
    for line in source.lines() {
        let words = statements::words(line);
        match &words[..] {
            [keyword, ..] if keyword.text == "material" => {
                first_material.get_or_insert(text::offset_in(source, line));
            }
            [keyword, name, rest @ ..] if keyword.text == "t" && name.text == sampler => {
                let mut text = statement.clone();
                if texture::keeps_options_under_flag(rest.iter().map(|word| word.text)) {
                    text.extend(
                        rest.iter().filter(|word| OPTIONS.contains(&word.text)).map(|word| format!(" {}", word.text)),
                    );
                }
                let end = text::range_in(source, rest.last().unwrap_or(name).token).end;
                edits.push(TextEdit { range: text::offset_in(source, keyword.token)..end, text });
                is_bound_in_base |= first_material.is_none();
            }
            _ => {}
        }
    }
    if !is_bound_in_base {
        let end_of_base = first_material.unwrap_or(source.len());
        let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let is_at_line_start = end_of_base == 0 || source[..end_of_base].ends_with('\n');
        let text = format!("{}{statement}{line_end}", if is_at_line_start { "" } else { line_end });
        edits.push(TextEdit { range: end_of_base..end_of_base, text });
    }
    Some(apply_edits(source, &edits))
}
