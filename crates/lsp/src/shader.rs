//! Finds what a shader and its includes declare, and which declaration a name stands for.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hotset_format::diagnostic::{Reference, Report};
use hotset_format::glsl::{self, Declaration, DeclarationKind, ShaderFile, ShaderStage};
use hotset_format::scene::walk::Walk;
use hotset_format::scene::{Placement, Scene};

use crate::mentions::{Kind, Language, Mention, SHADERS, without_comments};
use crate::text::{Encoding, Lines};
use crate::workspace::{Source, Workspace};

/// The most words of a declaration that its signature shows.
const MAX_SIGNATURE_WORDS: usize = 100;
/// The most lines of a comment that become a symbol's help.
const MAX_HELP_LINES: usize = 12;
/// The most shaders that are searched for a name which one of their includes uses but does not declare.
const MAX_INCLUDERS: usize = 4;
/// The most shaders whose uniforms are gathered for one place in a scene or model.
const MAX_SHADERS: usize = 64;

/// A declaration in GLSL, with its place in its file.
pub struct Symbol {
    pub declaration: Declaration,
    pub path: PathBuf,
    /// The bytes of the declared name.
    pub range: Range<usize>,
    /// The declaration as it is shown to the user, such as `uniform float Gain = 1.0`.
    pub signature: String,
    /// The comment above the declaration.
    pub help: String,
    /// The symbol is a parameter or a variable inside a function.
    pub is_local: bool,
    /// The bytes of its file in which the symbol can be used.
    scope: Range<usize>,
}

impl Symbol {
    pub fn is_visible_at(&self, path: &Path, offset: usize) -> bool {
        if self.path == path { self.scope.contains(&offset) } else { !self.is_local }
    }

    pub fn is_declared_at(&self, path: &Path, name: &Range<usize>) -> bool {
        self.path == path && self.range == *name
    }

    /// Returns whether the symbol is in one of hotset's own includes, whose paths name no file on the disk.
    pub fn is_built_in(&self) -> bool {
        !self.path.is_absolute()
    }

    /// Returns whether a scene or a model can give the symbol a value, as it can a uniform or a storage buffer.
    pub fn is_settable(&self) -> bool {
        self.declaration.kind == DeclarationKind::Uniform || self.declaration.has("buffer")
    }
}

/// Returns the variable in a name such as `Lights[0].color`.
pub fn variable_name(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

/// Returns all that a shader and its includes declare, except hotset's private names.
pub fn symbols(workspace: &Workspace, source: &Source) -> Vec<Symbol> {
    let mut visited = vec![source.path.clone()];
    let mut read_include = |reference: &Reference| {
        let mut file = ShaderFile::empty();
        if let Some(path) = workspace.resolve(&reference.span.file, &reference.name)
            && !visited.contains(&path)
        {
            if let Some(included) = workspace.source(&path) {
                file = scan_leniently(&included);
            }
            visited.push(path);
        }
        Ok(Arc::new(file))
    };
    let stage = ShaderStage::of(&source.path.to_string_lossy()).unwrap_or(ShaderStage::Fragment);
    let Ok(expanded) = glsl::expand(stage, Arc::new(scan_leniently(source)), &[], &mut read_include) else {
        return Vec::new();
    };

    let files: Vec<IndexedFile> = expanded.files.iter().map(|file| IndexedFile::new(file)).collect();
    let mut symbols = Vec::new();
    let mut is_in_private_struct = false;
    for declaration in &expanded.symbols.declarations {
        let is_private = declaration.name.to_lowercase().starts_with("hotset_");
        if declaration.kind == DeclarationKind::Type {
            // Users know this one struct of ours by the macro `Surface`.
            is_in_private_struct = is_private && declaration.name != "hotset_Surface";
        }
        if is_private || (is_in_private_struct && declaration.kind == DeclarationKind::Field) {
            continue;
        }
        let span = expanded.span(&declaration.token_range);
        if let Some(file) = files.iter().find(|file| *file.path == *span.file)
            && let Some(range) = span.range
            && let Some(symbol) = file.symbol(declaration, file.lines.offset_of(range.start))
        {
            symbols.push(symbol);
        }
    }
    symbols
}

/// Scans a file in which a half-typed directive or an open comment must not hide everything else.
fn scan_leniently(source: &Source) -> ShaderFile {
    let mut text = String::new();
    for line in source.text.split_inclusive('\n') {
        if is_directive_to_skip(line) {
            // A space for each byte keeps the offsets of all that follows.
            text.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else {
            text += line;
        }
    }
    text += "\n// */";
    ShaderFile::scan(&text, &Report::new(source.path.as_path())).unwrap_or_else(|_| ShaderFile::empty())
}

/// Returns whether a line is a directive other than a `#define` or a whole `#include`. With the conditions gone, the
/// symbols of every branch are found.
fn is_directive_to_skip(line: &str) -> bool {
    let code = without_comments(line);
    let Some(directive) = code.trim().strip_prefix('#') else { return false };
    match glsl::words(directive).next() {
        Some((_, "define")) => false,
        Some((_, "include")) => !directive.ends_with(['"', '>']),
        _ => true,
    }
}

/// A shader file with what it takes to turn its declarations into symbols.
struct IndexedFile<'a> {
    path: &'a Path,
    lines: Lines<'a>,
    /// The text with its comments blanked out.
    code: String,
    blocks: Vec<Range<usize>>,
}

impl<'a> IndexedFile<'a> {
    fn new(file: &'a ShaderFile) -> Self {
        let code = without_comments(&file.text);
        Self { path: &file.path, lines: Lines::new(&file.text, Encoding::Utf32), blocks: blocks(&code), code }
    }

    /// `start` is the offset of the declaration's name.
    fn symbol(&self, declaration: &Declaration, start: usize) -> Option<Symbol> {
        let range = start..start + declaration.name.len();
        // A name that a macro produced may not fit the text at its position.
        self.code.get(range.clone())?;
        let block = if declaration.kind == DeclarationKind::Variable { self.block_around(start) } else { None };
        Some(Symbol {
            declaration: declaration.clone(),
            path: self.path.to_owned(),
            range,
            signature: signature(declaration, &self.code[start..]),
            help: if block.is_some() { String::new() } else { comment_above(self.lines.text, start) },
            is_local: block.is_some(),
            scope: start..block.map_or(usize::MAX, |block| block.end),
        })
    }

    /// Returns the innermost block that contains an offset.
    fn block_around(&self, offset: usize) -> Option<&Range<usize>> {
        let started = &self.blocks[..self.blocks.partition_point(|block| block.start < offset)];
        started.iter().rfind(|block| block.end > offset)
    }
}

/// Returns the scopes of local variables, in the order of their starts.
///
/// A block in braces includes the parentheses just before it, which hold a function's parameters or a loop's counter.
fn blocks(code: &str) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut open_block_indices = Vec::new();
    let mut open_parentheses = Vec::new();
    let mut last_parentheses: Option<Range<usize>> = None;
    for (offset, punctuation) in code.match_indices(['(', ')', '{', '}', ';']) {
        let parentheses_just_before = last_parentheses.clone().filter(|last| code[last.end..offset].trim().is_empty());
        match punctuation {
            "(" => open_parentheses.push(offset),
            ")" => last_parentheses = Some(open_parentheses.pop().unwrap_or(offset)..offset + 1),
            "{" => {
                open_block_indices.push(blocks.len());
                blocks.push(parentheses_just_before.map_or(offset, |parentheses| parentheses.start)..usize::MAX);
            }
            "}" => {
                if let Some(index) = open_block_indices.pop() {
                    blocks[index].end = offset + 1;
                }
            }
            // The parameters of a prototype are a scope without a body.
            _ => {
                if open_block_indices.is_empty()
                    && let Some(parameters) = parentheses_just_before
                {
                    blocks.push(parameters);
                }
            }
        }
    }
    blocks
}

/// `from_name` is the file's code from the declared name on.
fn signature(declaration: &Declaration, from_name: &str) -> String {
    const SHOWN_QUALIFIERS: [&str; 6] = ["uniform", "in", "out", "const", "varying", "attribute"];
    let mut words: Vec<&str> = declaration.qualifiers.iter().map(String::as_str).collect();
    words.retain(|qualifier| SHOWN_QUALIFIERS.contains(qualifier));
    if declaration.kind == DeclarationKind::Macro {
        words.push("#define");
    }
    words.extend(declaration.type_name.split_whitespace());
    let name_and_rest = match declaration.kind {
        DeclarationKind::Function => from_name.split_inclusive(')').next(),
        DeclarationKind::Macro => from_name.lines().next(),
        DeclarationKind::Uniform if declaration.initialiser.is_some() => from_name.split(';').next(),
        _ => None,
    };
    words.extend(name_and_rest.unwrap_or(&declaration.name).split_whitespace().take(MAX_SIGNATURE_WORDS));
    words.join(" ")
}

/// Returns the `//` comment on the lines directly above an offset, as one line.
fn comment_above(text: &str, offset: usize) -> String {
    let lines_above = text[..text[..offset].rfind('\n').unwrap_or(0)].lines().rev();
    let comments = lines_above.map_while(|line| line.trim().strip_prefix("//"));
    let mut lines: Vec<&str> = comments.map(str::trim).take(MAX_HELP_LINES).collect();
    lines.reverse();
    lines.join(" ")
}

/// Returns the symbols that can be used at an offset in a shader. One that hides another comes before it.
pub fn in_scope(workspace: &Workspace, source: &Source, offset: usize) -> Vec<Symbol> {
    let mut visible = symbols(workspace, source);
    visible.retain(|symbol| symbol.is_visible_at(&source.path, offset));
    visible.reverse();
    visible.sort_by_key(|symbol| !symbol.is_local);
    visible
}

/// Returns the declarations that a GLSL name stands for, wherever that name is written.
///
/// In a shader that is one declaration, or a function's overloads. In a scene or model it is one for each shader.
pub fn declarations_of(workspace: &Workspace, source: &Source, mention: &Mention) -> Vec<Symbol> {
    if source.language == Language::Glsl {
        return declarations_in_shader(workspace, source, &mention.range);
    }
    let mut symbols = settable_at(workspace, source, mention.range.end).symbols;
    symbols.retain(|symbol| symbol.declaration.name == variable_name(source.name(mention)));
    symbols
}

fn declarations_in_shader(workspace: &Workspace, source: &Source, name: &Range<usize>) -> Vec<Symbol> {
    let is_after_dot = source.text[..name.start].trim_end().ends_with('.');
    let is_match = |symbol: &Symbol| {
        let is_field = symbol.declaration.kind == DeclarationKind::Field;
        let fits_here = if is_after_dot { is_field || symbol.declaration.is_in_block } else { !is_field };
        symbol.declaration.name == source.text[name.clone()] && (fits_here || symbol.is_declared_at(&source.path, name))
    };
    let mut matches = in_scope(workspace, source, name.start);
    matches.retain(is_match);
    let Some(nearest) = matches.first() else {
        // An include may rely on what its includers declare.
        let users = workspace.with_users(&source.path);
        let includers = users.iter().filter(|user| user.language == Language::Glsl).take(MAX_INCLUDERS);
        let their_symbols = includers.flat_map(|includer| symbols(workspace, includer));
        return their_symbols.filter(|symbol| !symbol.is_local && is_match(symbol)).take(1).collect();
    };
    if nearest.declaration.kind != DeclarationKind::Function {
        matches.truncate(1);
    }
    matches
}

/// What a place in a scene or model can give a value to.
pub struct Settable {
    /// The uniforms and storage buffers of the user's shaders.
    pub symbols: Vec<Symbol>,
    /// Something there is drawn with the built-in material, so that material's parameters can be set too.
    pub has_built_in_material: bool,
}

pub fn settable_at(workspace: &Workspace, source: &Source, offset: usize) -> Settable {
    let mut affected_files = vec![source.path.clone()];
    let mut has_built_in_material = false;
    // Inside a placement or a pass, only the model or the shaders that it names are affected.
    if source.language == Language::Scene
        && let Some(word) = Walk::up_to(&source.text, offset)
        && word.spot.owner != Scene::schema()
    {
        let names: BTreeSet<&str> = Walk::within(&source.text, &word.spot)
            .filter(|other| other.is_string && matches!(other.spot.field, Some("model" | "shader")))
            .map(|other| other.text)
            .collect();
        affected_files = names.iter().filter_map(|name| workspace.resolve(&source.path, name)).collect();
        if word.spot.owner == Placement::schema() {
            let is_bare_mesh = |name: &&str| Language::of(name.as_ref()).is_none();
            has_built_in_material = names.iter().any(is_bare_mesh);
            // A pass may draw the placement with the pass's own shaders.
            if source.text.contains("passes") {
                for (mention, path) in workspace.links(source) {
                    if mention.kind == Kind::File(SHADERS) {
                        affected_files.push(path);
                    }
                }
            }
        }
    }

    let files = workspace.with_dependencies(affected_files);
    let has_shaders = |model: &Source| model.mentions().iter().any(|mention| mention.kind == Kind::File(SHADERS));
    has_built_in_material |= files.iter().any(|file| file.language == Language::Model && !has_shaders(file));
    let shaders = files.iter().filter(|file| file.language == Language::Glsl).take(MAX_SHADERS);
    let symbols = shaders.flat_map(|shader| symbols(workspace, shader)).filter(Symbol::is_settable).collect();
    Settable { symbols, has_built_in_material }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_is_known_by_its_name_whatever_else_is_on_its_line() {
        for kept in ["#include \"a.glsl\" // noise", " # include <a.glsl>\r\n", "#define A 1", "float x; // #if"] {
            assert!(!is_directive_to_skip(kept), "{kept}");
        }
        for skipped in ["#if defined(A)", "#endif // see \"A\"", "#include \"a.gl", "#"] {
            assert!(is_directive_to_skip(skipped), "{skipped}");
        }
    }
}
