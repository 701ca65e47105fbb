//! What a shader and its includes declare, and how much of that is in scope at a place.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::functions;
use super::mentions::{Kind, Language, SHADERS, without_comments};
use super::text::{Encoding, Lines};
use super::workspace::{Source, Workspace};
use hotset_format::diagnostic::{Reference, Report};
use hotset_format::glsl::{self, Declaration, DeclarationKind, ShaderFile, ShaderStage};
use hotset_format::scene::help::Owner;
use hotset_format::scene::walk::Walk;

pub struct Symbol {
    pub declaration: Declaration,
    /// Of ours, it is no real file.
    pub path: PathBuf,
    /// Of its name.
    pub range: Range<usize>,
    /// As it is declared.
    pub signature: String,
    /// In the comment above it.
    pub help: String,
    /// It is within a function.
    pub is_local: bool,
    /// The part of its file that can see it.
    scope: Range<usize>,
}

impl Symbol {
    pub fn is_seen_at(&self, path: &Path, offset: usize) -> bool {
        if self.path == path { self.scope.contains(&offset) } else { !self.is_local }
    }
}

/// Each block with the brackets before it, such as a function's parameters, in order of their starts.
fn blocks(code: &str) -> Vec<Range<usize>> {
    let (mut all, mut open, mut rounds, mut last_round) = (Vec::<Range<usize>>::new(), Vec::new(), Vec::new(), 0..0);
    for (at, character) in code.match_indices(['(', ')', '{', '}', ';']) {
        let follows_round = last_round.end > 0 && code[last_round.end..at].trim().is_empty();
        match character {
            "(" => rounds.push(at),
            ")" => last_round = rounds.pop().unwrap_or(at)..at + 1,
            "{" => {
                open.push(all.len());
                all.push(if follows_round { last_round.start } else { at }..usize::MAX);
            }
            "}" => open.pop().into_iter().for_each(|index| all[index].end = at + 1),
            // A prototype.
            _ if open.is_empty() && follows_round => all.push(last_round.clone()),
            _ => {}
        }
    }
    all
}

fn signature(declaration: &Declaration, code: &str, name: &Range<usize>) -> String {
    let Declaration { kind, type_name, qualifiers, .. } = declaration;
    let rest = &code[name.start..];
    let written = match kind {
        DeclarationKind::Function => rest.split_inclusive(')').next(),
        DeclarationKind::Macro => rest.lines().next(),
        DeclarationKind::Uniform if declaration.initialiser.is_some() => rest.split(';').next(),
        _ => None,
    };
    let before =
        qualifiers.iter().filter(|word| ["uniform", "in", "out", "const", "varying", "attribute"].contains(&&word[..]));
    let before = before
        .map(String::as_str)
        .chain((*kind == DeclarationKind::Macro).then_some("#define"))
        .chain(type_name.split_whitespace());
    Vec::from_iter(before.chain(written.unwrap_or(&declaration.name).split_whitespace().take(100))).join(" ")
}

fn comment_above(text: &str, offset: usize) -> String {
    let above = text[..text[..offset].rfind('\n').unwrap_or(0)].lines().rev();
    let mut lines = Vec::from_iter(above.map_while(|line| line.trim().strip_prefix("//")).map(str::trim).take(12));
    lines.reverse();
    lines.join(" ")
}

pub fn symbols(workspace: &Workspace, source: &Source) -> Vec<Symbol> {
    // Half-typed directives must not hide everything else.
    let scan = |source: &Source| {
        let report = Report::new(source.path.as_path());
        let is_doubtful = |line: &str| {
            line.trim_start().starts_with('#') && !line.contains("define") && !line.trim_end().ends_with(['"', '>'])
        };
        let plain = source
            .text
            .split_inclusive('\n')
            .map(|line| if is_doubtful(line) { line.replace(|c| c != '\n', " ") } else { line.to_owned() });
        Arc::new(
            ShaderFile::scan(&(plain.collect::<String>() + "\n// */"), &report).unwrap_or_else(|_| ShaderFile::empty()),
        )
    };
    let mut seen = vec![source.path.clone()];
    let mut include = |reference: &Reference| {
        let path = workspace.resolve(&reference.span.file, &reference.name).filter(|path| !seen.contains(path));
        seen.extend(path.clone());
        Ok(path
            .and_then(|path| workspace.source(&path))
            .map_or_else(|| Arc::new(ShaderFile::empty()), |file| scan(&file)))
    };
    let stage = ShaderStage::of(&source.path.to_string_lossy()).unwrap_or(ShaderStage::Fragment);
    let Ok(expanded) = glsl::expand(stage, scan(source), &[], &mut include) else { return Vec::new() };
    let files = Vec::from_iter(expanded.files.iter().map(|file| {
        let code = without_comments(&file.text);
        (file, Lines::new(&file.text, Encoding::Utf32), blocks(&code), code)
    }));
    let describe = |declaration: &Declaration| {
        let span = expanded.span(&declaration.token_range);
        let (file, lines, blocks, code) = files.iter().find(|(file, ..)| file.path == span.file)?;
        let start = lines.offset_of(span.range?.start);
        let range = Some(start..start + declaration.name.len()).filter(|range| code.get(range.clone()).is_some())?;
        let around =
            blocks[..blocks.partition_point(|block| block.start < start)].iter().rfind(|block| block.end > start);
        let around = around.filter(|_| declaration.kind == DeclarationKind::Variable);
        Some(Symbol {
            signature: signature(declaration, code, &range),
            help: if around.is_some() { String::new() } else { comment_above(&file.text, start) },
            is_local: around.is_some(),
            scope: start..around.map_or(usize::MAX, |block| block.end),
            declaration: declaration.clone(),
            path: file.path.to_path_buf(),
            range,
        })
    };
    let is_for_users = |declaration: &&Declaration| !declaration.name.to_lowercase().starts_with("hotset_");
    expanded.symbols.declarations.iter().filter(is_for_users).filter_map(describe).collect()
}

/// The nearest first.
pub fn in_scope(workspace: &Workspace, source: &Source, offset: usize) -> Vec<Symbol> {
    let mut all = symbols(workspace, source);
    all.retain(|symbol| symbol.is_seen_at(&source.path, offset));
    all.reverse();
    all.sort_by_key(|symbol| !symbol.is_local);
    all
}

/// What the name at a place stands for. An include may count on what its users declare.
pub fn named(workspace: &Workspace, source: &Source, name: &Range<usize>) -> Vec<Symbol> {
    let is_member = source.text[..name.start].trim_end().ends_with('.');
    let is_it = |symbol: &Symbol| {
        let is_own_name = symbol.path == source.path && symbol.range == *name;
        let can_be_member = symbol.declaration.kind == DeclarationKind::Field || symbol.declaration.is_in_block;
        symbol.declaration.name == source.text[name.clone()]
            && (is_own_name
                || if is_member { can_be_member } else { symbol.declaration.kind != DeclarationKind::Field })
    };
    let mut found = Vec::from_iter(in_scope(workspace, source, name.start).into_iter().filter(is_it));
    if found.is_empty() {
        let users = workspace.above(&source.path).into_iter().filter(|user| user.language == Language::Glsl).take(4);
        found.extend(
            users.flat_map(|user| symbols(workspace, &user)).filter(|symbol| !symbol.is_local && is_it(symbol)).take(1),
        );
    }
    found.truncate(if found.first().is_some_and(|first| first.declaration.kind == DeclarationKind::Function) {
        usize::MAX
    } else {
        1
    });
    found
}

/// Of the call whose brackets the cursor is in.
pub fn signatures(workspace: &Workspace, source: &Source, offset: usize) -> Value {
    let (code, mut depth, mut commas) = (without_comments(&source.text[..offset]), 0, 0);
    let signs = code.rmatch_indices(['(', ')', ',', ';', '{']).take_while(|(_, sign)| !";{".contains(sign));
    let open = signs.into_iter().find(|(_, sign)| {
        commas += usize::from(*sign == "," && depth == 0);
        depth += i32::from(*sign == ")") - i32::from(*sign == "(");
        depth < 0
    });
    let Some((_, name)) =
        open.filter(|_| source.language == Language::Glsl).and_then(|(at, _)| glsl::words(&code[..at]).last())
    else {
        return Value::Null;
    };
    let own = in_scope(workspace, source, offset)
        .into_iter()
        .filter(|symbol| symbol.declaration.name == name && symbol.signature.contains('('));
    let built_in = functions::built_in()
        .filter(|(other, _)| *other == name)
        .map(|(_, signature)| (signature.to_owned(), String::new()));
    let describe = |(label, help): (String, String)| {
        let inside = label.split(['(', ')']).nth(1).unwrap_or("");
        let parameters =
            Vec::from_iter(inside.split(',').filter(|one| !one.is_empty()).map(|one| json!({"label": one.trim()})));
        json!({"label": label, "documentation": help, "parameters": parameters})
    };
    let all = Vec::from_iter(own.map(|symbol| (symbol.signature, symbol.help)).chain(built_in).map(describe));
    let active = all.iter().position(|signature| signature["parameters"].get(commas).is_some()).unwrap_or(0);
    if all.is_empty() {
        Value::Null
    } else {
        json!({"signatures": all, "activeSignature": active, "activeParameter": commas})
    }
}

/// The uniforms and storage blocks that a name at a place in a scene or model could mean, and whether it could also be
/// one of the built-in material's.
pub fn reached_from(workspace: &Workspace, source: &Source, offset: usize) -> (Vec<Symbol>, bool) {
    let spot = Walk::up_to(&source.text, offset).map(|word| word.spot).filter(|_| source.language == Language::Scene);
    let (mut starts, mut is_built_in) = (vec![source.path.clone()], false);
    if let Some(spot) = spot.filter(|spot| spot.owner != Owner::Scene) {
        let names = Walk::within(&source.text, &spot)
            .filter(|word| word.is_string && matches!(word.spot.field, Some("model" | "shader")));
        let names = std::collections::BTreeSet::from_iter(names.map(|word| word.text));
        starts = names.iter().filter_map(|name| workspace.resolve(&source.path, name)).collect();
        is_built_in = spot.owner == Owner::Placement && names.iter().any(|name| Language::of(name.as_ref()).is_none());
        // A placement may be drawn with a pass's shaders.
        if spot.owner == Owner::Placement && source.text.contains("passes") {
            starts.extend(
                workspace
                    .links(source)
                    .into_iter()
                    .filter(|(mention, _)| mention.kind == Kind::File(SHADERS))
                    .map(|(_, path)| path),
            );
        }
    }
    let below = workspace.below(starts);
    let has_shaders = |model: &Source| model.mentions().iter().any(|mention| mention.kind == Kind::File(SHADERS));
    is_built_in |= below.iter().any(|file| file.language == Language::Model && !has_shaders(file));
    let mut found = Vec::from_iter(
        below.iter().filter(|file| file.language == Language::Glsl).take(64).flat_map(|file| symbols(workspace, file)),
    );
    found.retain(|symbol| symbol.declaration.kind == DeclarationKind::Uniform || symbol.declaration.has("buffer"));
    (found, is_built_in)
}
