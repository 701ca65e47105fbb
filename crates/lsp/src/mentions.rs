//! The names in a scene, a model or a shader that stand for something, from text that need not parse.

use std::ops::Range;
use std::path::Path;

use hotset_format::glsl::{self, ShaderStage};
use hotset_format::references::{FileReference, FileRole};
use hotset_format::scene::help::Owner;
use hotset_format::scene::walk::{Event, Spot, Walk};
use hotset_format::table::{FileKind, extension};
use hotset_format::text::range_in;
use hotset_format::texture::{self, TargetRef};
use hotset_format::{model, scene, statements};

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

impl From<FileRole> for Kind {
    fn from(role: FileRole) -> Self {
        Self::File(match role {
            FileRole::Placeable => MODELS,
            FileRole::Mesh => MESHES,
            FileRole::Image => IMAGES,
            FileRole::Shader | FileRole::Include => SHADERS,
            FileRole::Materials => &[FileKind::Materials],
            FileRole::Buffer => &[FileKind::Buffer],
        })
    }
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
    /// For a file, the name that is looked up. It differs from the text if that has escapes.
    pub file_name: Option<String>,
}

/// What a string means there.
pub fn in_scene(spot: &Spot) -> Option<Kind> {
    use Owner::{Pass, Placement, Scene};
    if let Some(role) = scene::file_role(spot) {
        return Some(role.into());
    }
    Some(match (spot.owner, spot.field?, spot.is_key) {
        (Placement, "name", _) | (Pass, "draw", _) => Kind::Placement,
        (Placement, "animation", _) => Kind::Clip,
        (Placement, "morphs", true) => Kind::Morph,
        (Placement, "variant", _) => Kind::Variant,
        (Placement, "materials", true) if spot.key.is_none() => Kind::Material,
        (_, "uniforms" | "materials" | "buffers", true) => Kind::Uniform,
        (_, "uniforms", false) => Kind::Tie,
        (_, "textures", true) => Kind::Sampler,
        (Scene, "targets", true) | (Pass, "to" | "depth", _) => Kind::Target,
        (Scene, "views", true) | (Pass, "view", _) => Kind::View,
        _ => return None,
    })
}

/// What the word after so many means in a statement.
pub fn in_model(keyword: &str, position: usize, word: &str) -> Option<Kind> {
    if let Some(role) = model::file_role(keyword, position, word) {
        return Some(role.into());
    }
    Some(match (keyword, position) {
        (_, 0) => return None,
        ("m", 2) => Kind::Node,
        ("t", 1) => Kind::Sampler,
        // A target stands where an image would.
        ("t", 2) => Kind::File(IMAGES),
        ("u", 1) => Kind::Uniform,
        ("u", 2) if word.starts_with('@') => Kind::Tie,
        ("material", _) => Kind::Material,
        _ => return None,
    })
}

/// Of one line of a model, without quotes. The last may be unfinished.
pub fn words_of(line: &str) -> Vec<&str> {
    statements::words(line).into_iter().map(|word| word.text).collect()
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

/// Returns the name within a string or word, which may also hold an `@`, a mip level or options. The name of a file
/// gives `None`, since those come from the parsers.
fn narrowed(kind: Kind, written: &str) -> Option<(Kind, &str)> {
    fn without_level(target: &str) -> &str {
        &target[..TargetRef::new(target).name.len()]
    }
    match kind {
        Kind::File(IMAGES) => {
            let (images, _) = texture::split_text(written);
            Some((Kind::Target, without_level(texture::target_in(images[0])?)))
        }
        Kind::File(_) => None,
        Kind::Target => Some((kind, without_level(written))),
        Kind::Tie => Some(match written.strip_prefix('@') {
            Some(tie) => tie.rsplit_once('.').map_or((Kind::Uniform, tie), |(view, _)| (Kind::View, view)),
            None => (kind, written),
        }),
        _ => Some((kind, written)),
    }
}

/// Returns the mentions in the order of the text.
pub fn find(language: Language, text: &str) -> Vec<Mention> {
    let references = match language {
        Language::Scene => scene::references(text),
        Language::Model => model::references(text),
        Language::Glsl => glsl::references(text),
    };
    let of_file = |reference: FileReference| Mention {
        kind: reference.role.into(),
        range: reference.range,
        declares: false,
        file_name: Some(reference.name),
    };
    let mut found: Vec<Mention> = references.into_iter().map(of_file).collect();
    let mut add = |kind: Kind, written: &str, declares: bool| {
        if let Some((kind, name)) = narrowed(kind, written) {
            found.push(Mention { kind, range: range_in(text, name), declares, file_name: None });
        }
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
                    if let Some(kind) = in_model(words[0], position, word) {
                        add(kind, word, false);
                    }
                }
            }
        }
        Language::Glsl => {
            let code = without_comments(text);
            for (_, word) in code.lines().filter(|line| included(line).is_none()).flat_map(glsl::words) {
                add(Kind::Uniform, &text[range_in(&code, word)], false);
            }
        }
    }
    found.sort_by_key(|mention| mention.range.start);
    found
}
