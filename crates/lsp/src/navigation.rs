//! Going from a name to what it stands for, and back, across the three languages.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};

use super::mentions::{Kind, Language, Mention};
use super::shader::{self, Symbol};
use super::text::Lines;
use super::workspace::{Source, Workspace};
use hotset_format::glsl::DeclarationKind;

fn location(workspace: &Workspace, path: &Path, range: &Range<usize>) -> Value {
    let source = workspace.source(path);
    let lines = source.as_ref().map_or(Lines::new("", workspace.encoding), |source| workspace.lines(source));
    json!({"uri": workspace.uri(path), "range": lines.range(range)})
}

fn is_code(kind: Kind) -> bool {
    matches!(kind, Kind::Uniform | Kind::Sampler)
}

/// In users' own files.
fn symbols_for(workspace: &Workspace, source: &Source, mention: &Mention) -> Vec<Symbol> {
    let mut found = match source.language {
        _ if !is_code(mention.kind) => Vec::new(),
        Language::Glsl => shader::named(workspace, source, &mention.range),
        _ => {
            let (mut all, _) = shader::reached_from(workspace, source, mention.range.end);
            all.retain(|symbol| Some(&symbol.declaration.name[..]) == source.name(mention).split(['.', '[']).next());
            all
        }
    };
    found.retain(|symbol| symbol.path.is_absolute());
    found.dedup_by(|a, b| (&a.path, &a.range) == (&b.path, &b.range));
    found
}

pub fn definition(workspace: &Workspace, source: &Source, offset: usize) -> Value {
    let Some(mention) = source.mention_at(offset) else { return Value::Null };
    let name = source.name(mention);
    if let Kind::File(_) = mention.kind {
        return workspace
            .resolve(&source.path, name)
            .map(|path| location(workspace, &path, &(0..0)))
            .into_iter()
            .collect();
    }
    let symbols = symbols_for(workspace, source, mention);
    let mut found = Vec::from_iter(symbols.iter().map(|symbol| location(workspace, &symbol.path, &symbol.range)));
    // From a sampler's own declaration, it goes on to the target of that name.
    let is_declaration = symbols.iter().any(|symbol| symbol.path == source.path && symbol.range == mention.range);
    if found.is_empty() || is_declaration {
        let (kind, mut declared) = (if is_code(mention.kind) { Kind::Target } else { mention.kind }, Vec::new());
        for scene in workspace
            .above(&source.path)
            .iter()
            .filter(|scene| source.language != Language::Scene || scene.path == source.path)
        {
            let named = scene.declared(kind).filter(|other| scene.name(other) == name);
            declared.extend(named.map(|other| location(workspace, &scene.path, &other.range)));
        }
        found = if declared.is_empty() { found } else { declared };
    }
    found.into()
}

/// On no name in particular, those of the file itself.
pub fn references(workspace: &Workspace, source: &Source, offset: usize, with_declarations: bool) -> Value {
    let Some(mention) = source.mention_at(offset) else { return of_file(workspace, &source.path) };
    let name = source.name(mention);
    if let Kind::File(_) = mention.kind {
        return workspace.resolve(&source.path, name).map_or(Value::Null, |path| of_file(workspace, &path));
    }
    let symbols = symbols_for(workspace, source, mention);
    let local = symbols.first().filter(|symbol| symbol.is_local);
    let is_uniform = symbols
        .iter()
        .all(|symbol| symbol.declaration.kind == DeclarationKind::Uniform || symbol.declaration.has("buffer"));
    // A target and the samplers of its name belong together.
    let is_alike =
        |kind| kind == mention.kind || [kind, mention.kind].iter().all(|&kind| is_code(kind) || kind == Kind::Target);
    let homes = Vec::from_iter(symbols.iter().map(|symbol| symbol.path.clone()).chain([source.path.clone()]));
    let above = Vec::from_iter(homes.iter().flat_map(|home| workspace.above(home)));
    let is_whole = |user: &&std::rc::Rc<Source>| user.language != Language::Scene || mention.kind == Kind::Target;
    let below = workspace.below(above.iter().filter(is_whole).map(|user| user.path.clone()));
    let mut files =
        Vec::from_iter(above.iter().chain(&below).filter(|file| is_uniform || file.language == Language::Glsl));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files.dedup_by(|a, b| a.path == b.path);
    let mut found = Vec::new();
    for file in files.into_iter().filter(|file| local.is_none() || file.path == source.path) {
        let (lines, own) = (
            workspace.lines(file),
            if file.language == Language::Glsl { shader::symbols(workspace, file) } else { Vec::new() },
        );
        for other in file.mentions().iter().filter(|other| {
            is_alike(other.kind) && file.name(other).split(['.', '[']).next() == name.split(['.', '[']).next()
        }) {
            let hiding = own.iter().rfind(|symbol| {
                symbol.is_local && symbol.declaration.name == name && symbol.is_seen_at(&file.path, other.range.start)
            });
            let declares =
                other.declares || symbols.iter().any(|symbol| symbol.path == file.path && symbol.range == other.range);
            if hiding.map(|symbol| &symbol.range) == local.map(|symbol| &symbol.range)
                && (with_declarations || !declares)
            {
                found.push(json!({"uri": workspace.uri(&file.path), "range": lines.range(&other.range)}));
            }
        }
    }
    found.into()
}

fn of_file(workspace: &Workspace, path: &Path) -> Value {
    let mut found = Vec::new();
    for user in workspace.users_of(path).iter().filter_map(|user| workspace.source(user)) {
        let (lines, links) = (workspace.lines(&user), workspace.links(&user));
        let naming = links.iter().filter(|(_, named)| named == path);
        found.extend(
            naming.map(|(mention, _)| json!({"uri": workspace.uri(&user.path), "range": lines.range(&mention.range)})),
        );
    }
    found.into()
}

pub fn highlights(source: &Source, lines: &Lines, offset: usize) -> Value {
    const MOST: usize = 500;
    let Some(mention) = source.mention_at(offset) else { return Value::Null };
    let same = source
        .mentions()
        .iter()
        .filter(|other| other.kind == mention.kind && source.name(other) == source.name(mention));
    same.take(MOST).map(|other| json!({"range": lines.range(&other.range)})).collect()
}

pub fn links(workspace: &Workspace, source: &Source, lines: &Lines) -> Value {
    let links = workspace.links(source).into_iter();
    links.map(|(mention, path)| json!({"range": lines.range(&mention.range), "target": workspace.uri(&path)})).collect()
}
