//! Finds a name's definition and its references, across scenes, models and shaders.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::mentions::{Kind, Language, Mention};
use crate::shader::{self, Symbol, variable_name};
use crate::workspace::{Source, Workspace};

const MAX_HIGHLIGHTS: usize = 500;

pub struct Location {
    pub path: PathBuf,
    pub range: Range<usize>,
}

impl Location {
    fn of(source: &Source, mention: &Mention) -> Self {
        Self { path: source.path.clone(), range: mention.range.clone() }
    }
}

pub struct Occurrence {
    pub location: Location,
    pub is_declaration: bool,
}

fn is_glsl_name(kind: Kind) -> bool {
    matches!(kind, Kind::Uniform | Kind::Sampler)
}

/// Returns the GLSL declarations that a mention stands for. Those in hotset's built-in includes are left out.
fn declarations_of(workspace: &Workspace, source: &Source, mention: &Mention) -> Vec<Symbol> {
    if !is_glsl_name(mention.kind) {
        return Vec::new();
    }
    let mut symbols = shader::declarations_of(workspace, source, mention);
    symbols.retain(|symbol| !symbol.is_built_in());
    symbols.dedup_by(|left, right| left.is_declared_at(&right.path, &right.range));
    symbols
}

pub fn definitions(workspace: &Workspace, source: &Source, mention: &Mention) -> Vec<Location> {
    if let Kind::File(_) = mention.kind {
        let file = workspace.resolve(&source.path, source.name(mention));
        return file.map(|path| Location { path, range: 0..0 }).into_iter().collect();
    }
    let symbols = declarations_of(workspace, source, mention);
    // From a sampler's own declaration, the next step is the scene's target of that name.
    let is_declaration = symbols.iter().any(|symbol| symbol.is_declared_at(&source.path, &mention.range));
    if symbols.is_empty() || is_declaration {
        let in_scenes = definitions_in_scenes(workspace, source, mention);
        if !in_scenes.is_empty() {
            return in_scenes;
        }
    }
    symbols.into_iter().map(|symbol| Location { path: symbol.path, range: symbol.range }).collect()
}

/// Finds where a target, view or placement gets its name: in this scene, or in the scenes that use this file.
fn definitions_in_scenes(workspace: &Workspace, source: &Source, mention: &Mention) -> Vec<Location> {
    let kind = if is_glsl_name(mention.kind) { Kind::Target } else { mention.kind };
    let mut locations = Vec::new();
    for scene in workspace.with_users(&source.path) {
        if source.language == Language::Scene && scene.path != source.path {
            continue;
        }
        for declaration in scene.declared(kind) {
            if scene.name(declaration) == source.name(mention) {
                locations.push(Location::of(&scene, declaration));
            }
        }
    }
    locations
}

/// Returns the occurrences of the name at the cursor. If no name is there, returns the references to the file itself.
pub fn references(workspace: &Workspace, source: &Source, offset: usize) -> Vec<Occurrence> {
    let Some(mention) = source.mention_at(offset) else { return references_to_file(workspace, &source.path) };
    if let Kind::File(_) = mention.kind {
        let file = workspace.resolve(&source.path, source.name(mention));
        return file.map_or(Vec::new(), |file| references_to_file(workspace, &file));
    }
    let name = source.name(mention);
    let symbols = declarations_of(workspace, source, mention);
    let local = symbols.first().filter(|symbol| symbol.is_local);

    let mut occurrences = Vec::new();
    for file in files_to_search(workspace, source, mention.kind, &symbols) {
        if local.is_some() && file.path != source.path {
            continue;
        }
        let mut locals = if file.language == Language::Glsl { shader::symbols(workspace, &file) } else { Vec::new() };
        locals.retain(|symbol| symbol.is_local && symbol.declaration.name == name);
        for other in file.mentions() {
            if !share_names(other.kind, mention.kind) || variable_name(file.name(other)) != variable_name(name) {
                continue;
            }
            // Two names are the same variable only if they mean the same local one, or neither means a local one.
            let other_local = locals.iter().rfind(|symbol| symbol.is_visible_at(&file.path, other.range.start));
            if other_local.map(|symbol| &symbol.range) != local.map(|symbol| &symbol.range) {
                continue;
            }
            let is_declaration =
                other.declares || symbols.iter().any(|symbol| symbol.is_declared_at(&file.path, &other.range));
            occurrences.push(Occurrence { location: Location::of(&file, other), is_declaration });
        }
    }
    occurrences
}

/// Returns whether equal names of these kinds mean the same thing, as a target and the sampler that reads it do.
fn share_names(left: Kind, right: Kind) -> bool {
    let reaches_glsl = |kind| is_glsl_name(kind) || kind == Kind::Target;
    left == right || reaches_glsl(left) && reaches_glsl(right)
}

/// Returns the files that can refer to a name with these declarations, sorted by path.
fn files_to_search(workspace: &Workspace, source: &Source, kind: Kind, declarations: &[Symbol]) -> Vec<Rc<Source>> {
    let mut users = workspace.with_users(&source.path);
    for declaration in declarations {
        users.extend(workspace.with_users(&declaration.path));
    }
    // A model's shaders share their names. Of a scene, only a target's name reaches all that the scene uses.
    let sharing = users.iter().filter(|user| user.language != Language::Scene || kind == Kind::Target);
    let used = workspace.with_dependencies(sharing.map(|user| user.path.clone()));

    let can_be_set_outside_glsl = declarations.iter().all(Symbol::is_settable);
    let mut files = BTreeMap::new();
    for file in users.into_iter().chain(used) {
        if can_be_set_outside_glsl || file.language == Language::Glsl {
            files.insert(file.path.clone(), file);
        }
    }
    files.into_values().collect()
}

fn references_to_file(workspace: &Workspace, path: &Path) -> Vec<Occurrence> {
    let mut occurrences = Vec::new();
    for user in workspace.users_of(path).iter().filter_map(|user| workspace.source(user)) {
        for (mention, target) in workspace.links(&user) {
            if target == path {
                occurrences.push(Occurrence { location: Location::of(&user, mention), is_declaration: false });
            }
        }
    }
    occurrences
}

/// Returns the ranges in a file that have the same name and kind as a mention.
pub fn highlights(source: &Source, mention: &Mention) -> Vec<Range<usize>> {
    let is_same = |other: &&Mention| other.kind == mention.kind && source.name(other) == source.name(mention);
    source.mentions().iter().filter(is_same).take(MAX_HIGHLIGHTS).map(|other| other.range.clone()).collect()
}
