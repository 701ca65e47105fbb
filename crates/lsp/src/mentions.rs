//! The names in a scene, a model or a shader that stand for something, from text that need not parse.

use std::ops::Range;
use std::path::Path;

use hotset_format::glsl::{self, ShaderStage};
use hotset_format::mesh::shapes;
use hotset_format::scene::help::Owner;
use hotset_format::scene::walk::{Event, Spot, Walk};
use hotset_format::table::{FileKind, extension};
use hotset_format::text::range_in;
use hotset_format::texture::{OPTIONS, TargetRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Scene,
    Model,
    Glsl,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match &extension(path)[..] {
            "ron" => Some(Self::Scene),
            "model" => Some(Self::Model),
            "glsl" => Some(Self::Glsl),
            _ => ShaderStage::of(&path.to_string_lossy()).map(|_| Self::Glsl),
        }
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Of one of these kinds.
    File(&'static [FileKind]),
    /// Or a sampler, or any other name in GLSL.
    Uniform,
    Sampler,
    Target,
    View,
    Placement,
    /// A built-in uniform, or a view's property.
    Tie,
    Node,
    Clip,
    Morph,
    Material,
    Variant,
}

pub const MODELS: &[FileKind] = &[FileKind::Model, FileKind::Mesh, FileKind::Scene];
pub const MESHES: &[FileKind] = &[FileKind::Mesh];
pub const IMAGES: &[FileKind] = &[FileKind::Image];
/// A shader may have any name.
pub const SHADERS: &[FileKind] = &[];

#[derive(Clone, Debug)]
pub struct Mention {
    pub kind: Kind,
    pub range: Range<usize>,
    /// It gives a target, view or placement its name.
    pub declares: bool,
}

/// What a string means there.
pub fn in_scene(spot: &Spot) -> Option<Kind> {
    use Owner::{Environment, Pass, Placement, Post, Scene};
    Some(match (spot.owner, spot.field?, spot.is_key) {
        (Placement, "model", _) => Kind::File(MODELS),
        (Placement, "name", _) | (Pass, "draw", _) => Kind::Placement,
        (Placement, "animation", _) => Kind::Clip,
        (Placement, "morphs", true) => Kind::Morph,
        (Placement, "variant", _) => Kind::Variant,
        (Placement, "materials", true) if spot.key.is_none() => Kind::Material,
        (_, "uniforms" | "materials" | "buffers", true) => Kind::Uniform,
        (_, "uniforms", false) => Kind::Tie,
        (_, "textures", true) => Kind::Sampler,
        (_, "textures", false) | (Environment, "image", _) => Kind::File(IMAGES),
        (Pass | Post, "shader", _) => Kind::File(SHADERS),
        (Scene, "targets", true) | (Pass, "to" | "depth", _) => Kind::Target,
        (Scene, "views", true) | (Pass, "view", _) => Kind::View,
        _ => return None,
    })
}

/// What the word after so many means in a statement.
pub fn in_model(keyword: &str, position: usize, word: &str) -> Option<Kind> {
    Some(match (keyword, position) {
        (_, 0) => return None,
        ("m", 1) => Kind::File(MESHES),
        ("m", 2) => Kind::Node,
        ("s", _) => Kind::File(SHADERS),
        ("t", 1) => Kind::Sampler,
        ("t", 2) => Kind::File(IMAGES),
        ("t", _) if word.contains('.') => Kind::File(IMAGES),
        ("u", 1) => Kind::Uniform,
        ("u", 2) if word.starts_with('@') => Kind::Tie,
        ("material", _) => Kind::Material,
        _ => return None,
    })
}

/// Of one line of a model, without quotes. The last may be unfinished.
pub fn words_of(line: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() && !rest.starts_with('#') {
        let (word, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => rest.split_at(rest.find(|next: char| next.is_whitespace() || next == '#').unwrap_or(rest.len())),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// The name in an `#include` line, which may be unfinished.
pub fn included(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    rest.strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

/// With a space for each byte of a comment.
pub fn without_comments(text: &str) -> String {
    let (mut code, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.match_indices('/').map(|(at, _)| at).find(|&at| rest[at + 1..].starts_with(['/', '*']))
    {
        let closer = if rest[start..].starts_with("//") { "\n" } else { "*/" };
        let end = rest[start + 2..].find(closer).map_or(rest.len(), |at| start + 2 + at + closer.len());
        code += &rest[..start];
        code.extend(rest[start..end].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        rest = &rest[end..];
    }
    code + rest
}

/// A string may hold an `@`, a mip, options or six faces beside the names in it.
fn narrowed(kind: Kind, written: &str) -> Vec<(Kind, &str)> {
    let without_level = |name: &str| TargetRef::new(name).name.len();
    let mut name = written;
    while let Some((before, _)) = name.rsplit_once(' ').filter(|(_, last)| {
        kind == Kind::File(IMAGES) && (last.is_empty() || OPTIONS.contains(last) || last.starts_with(shapes::PREFIX))
    }) {
        name = before;
    }
    match (kind, name.strip_prefix('@')) {
        (Kind::Tie, Some(tie)) => {
            vec![tie.rsplit_once('.').map_or((Kind::Uniform, tie), |(view, _)| (Kind::View, view))]
        }
        (Kind::File(IMAGES), Some(target)) if FileKind::of(Path::new(target)).is_none() => {
            vec![(Kind::Target, &target[..without_level(target)])]
        }
        (Kind::File(IMAGES), _) if name.split(' ').filter(|face| face.contains('.')).count() == 6 => {
            name.split_whitespace().map(|face| (kind, face)).collect()
        }
        (Kind::Target, _) => vec![(kind, &name[..without_level(name)])],
        _ => vec![(kind, name)],
    }
}

pub fn find(language: Language, text: &str) -> Vec<Mention> {
    let mut found = Vec::new();
    let mut add = |kind, written, declares| {
        found.extend(narrowed(kind, written).into_iter().map(|(kind, name)| Mention {
            kind,
            range: range_in(text, name),
            declares,
        }));
    };
    match language {
        Language::Scene => {
            for event in Walk::new(text) {
                let Event::Word(word) = event else { continue };
                let Some(kind) = in_scene(&word.spot).filter(|_| word.is_string) else { continue };
                add(kind, word.text, matches!(word.spot.field, Some("name" | "targets" | "views")));
            }
        }
        Language::Model => {
            for words in text.lines().map(words_of) {
                for (position, word) in words.iter().enumerate() {
                    in_model(words[0], position, word).into_iter().for_each(|kind| add(kind, word, false));
                }
            }
        }
        Language::Glsl => {
            let code = without_comments(text);
            for line in code.lines() {
                let names = match included(line) {
                    Some(name) => vec![(Kind::File(SHADERS), name)],
                    None => glsl::words(line).map(|(_, word)| (Kind::Uniform, word)).collect(),
                };
                names.into_iter().for_each(|(kind, name)| add(kind, &text[range_in(&code, name)], false));
            }
        }
    }
    found
}
