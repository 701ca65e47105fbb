//! What the thing under the cursor is.

use std::ops::Range;

use serde_json::{Value, json};

use super::assets::{self, Assets};
use super::functions;
use super::mentions::{self, Kind, Language, Mention};
use super::shader::{self, Symbol};
use super::text::Lines;
use super::workspace::{Source, Workspace};
use hotset_format::glsl::DeclarationKind;
use hotset_format::manual::{self, Row};
use hotset_format::scene::walk::Walk;
use hotset_format::table::FileKind;
use hotset_format::text::{file_name, range_in};

pub fn statement(keyword: &str) -> Option<Row> {
    manual::rows(manual::MODEL, "The model file").find(|row| row.names().any(|name| name == keyword))
}

pub fn parameter(name: &str) -> Option<String> {
    let row = manual::rows(manual::MATERIAL, "Parameters").find(|row| row.names().any(|other| other == name))?;
    Some(format!("The built-in material's {}", row.describe()))
}

/// Of a built-in uniform with so many components.
pub fn type_of(name: &str, count: usize) -> String {
    match count {
        1 if name.ends_with("rame") || ["Iteration", "Layer"].contains(&name) => "int".to_owned(),
        1 => "float".to_owned(),
        2..=4 => format!("vec{count}"),
        _ => format!("mat{}", count.isqrt()),
    }
}

pub fn at(workspace: &Workspace, assets: &Assets, source: &Source, lines: &Lines, offset: usize) -> Value {
    let of_mention = |mention: &Mention| Some((mention.range.clone(), mentioned(workspace, assets, source, mention)?));
    let found = source.mention_at(offset).and_then(of_mention).or_else(|| keyword(source, lines, offset));
    found.map_or(
        Value::Null,
        |(range, text)| json!({"contents": {"kind": "markdown", "value": text}, "range": lines.range(&range)}),
    )
}

fn keyword(source: &Source, lines: &Lines, offset: usize) -> Option<(Range<usize>, String)> {
    match source.language {
        Language::Scene => {
            let rest = source.text[offset..].find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(0);
            let word = Walk::up_to(&source.text, offset + rest).filter(|word| !word.text.is_empty())?;
            Some((word.range, word.spot.owner.help(word.spot.field.unwrap_or(word.text))?.describe()))
        }
        Language::Model => {
            let first = *mentions::words_of(&source.text[lines.line_around(offset)]).first()?;
            Some((
                Some(range_in(&source.text, first)).filter(|range| offset <= range.end)?,
                statement(first)?.describe(),
            ))
        }
        Language::Glsl => None,
    }
}

fn mentioned(workspace: &Workspace, assets: &Assets, source: &Source, mention: &Mention) -> Option<String> {
    let name = source.name(mention);
    match mention.kind {
        Kind::File(_) => {
            let path = workspace.resolve(&source.path, name)?;
            let facts = match FileKind::of(&path) {
                Some(FileKind::Image) => assets::image_size(&path),
                _ => assets.mesh(workspace, &path).map(|facts| facts.description),
            };
            Some(format!("`{}`\n\n{}", path.display(), facts.unwrap_or_default()))
        }
        Kind::Uniform | Kind::Sampler if source.language == Language::Glsl => {
            let symbols = shader::named(workspace, source, &mention.range);
            let built_in = Vec::from_iter(
                functions::built_in().filter(|(other, _)| *other == name).map(|(_, signature)| signature),
            );
            describe(workspace, &symbols)
                .or_else(|| (!built_in.is_empty()).then(|| code(&built_in)))
                .or_else(|| built_in_uniform(name))
        }
        Kind::Uniform | Kind::Sampler => {
            let (mut symbols, _) = shader::reached_from(workspace, source, mention.range.end);
            symbols.retain(|symbol| Some(&symbol.declaration.name[..]) == name.split(['.', '[']).next());
            describe(workspace, &symbols[..symbols.len().min(1)])
                .or_else(|| parameter(name))
                .or_else(|| built_in_uniform(name))
        }
        _ => None,
    }
}

fn code(lines: &[&str]) -> String {
    format!("```glsl\n{}\n```", lines.join("\n"))
}

fn built_in_uniform(name: &str) -> Option<String> {
    let (_, count) = hotset_render::built_in_uniforms().find(|(other, _)| *other == name)?;
    let names_it =
        |row: &Row| manual::code_words(row.subject).chain(manual::code_words(row.meaning)).any(|word| word == name);
    let row = manual::rows(manual::SHADERS, "Uniforms").find(names_it);
    Some(format!("hotset sets this built-in {}: {}", type_of(name, count), row.map_or("", |row| row.subject)))
}

fn describe(workspace: &Workspace, symbols: &[Symbol]) -> Option<String> {
    let first = symbols.first()?;
    let mut parts = vec![code(&Vec::from_iter(symbols.iter().map(|symbol| &symbol.signature[..]))), first.help.clone()];
    if first.declaration.kind == DeclarationKind::Uniform {
        parts.extend(origins(workspace, first));
    }
    parts.retain(|part| !part.is_empty());
    Some(parts.join("\n\n"))
}

/// Where a uniform's value comes from, strongest first.
fn origins(workspace: &Workspace, uniform: &Symbol) -> Vec<String> {
    const MOST: usize = 8;
    let (name, mut found) = (&uniform.declaration.name, Vec::new());
    let mut users = workspace.above(&uniform.path);
    users.sort_by_key(|user| user.language != Language::Scene);
    for user in users.iter().filter(|user| user.language != Language::Glsl) {
        let lines = workspace.lines(user);
        let sets_it = |mention: &&Mention| {
            (mention.declares && mention.kind == Kind::Target || matches!(mention.kind, Kind::Uniform | Kind::Sampler))
                && user.name(mention) == name
        };
        for mention in user.mentions().iter().filter(sets_it).take(MOST) {
            let line = lines.position(mention.range.start)["line"].as_u64().unwrap_or(0) + 1;
            let written = &user.text[mention.range.start..lines.line_around(mention.range.start).end];
            let written = written[..written.floor_char_boundary(60)].split(['}', '#']).next().unwrap_or("").replacen(
                '"',
                "",
                usize::from(user.language == Language::Scene),
            );
            found.push(format!("Set in {}:{line}: `{}`", file_name(&user.path), written.trim_end()));
        }
    }
    found.truncate(MOST);
    found.extend(built_in_uniform(name).or_else(|| parameter(name).filter(|_| uniform.path.starts_with("<hotset"))));
    if found.is_empty() {
        found.push(
            if uniform.declaration.initialiser.is_some() {
                "Its value is its initialiser."
            } else {
                "No model or scene sets it."
            }
            .to_owned(),
        );
    }
    found
}
