//! What could be written at the cursor.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::assets::Assets;
use super::mentions::{self, IMAGES, Kind, Language, SHADERS};
use super::text::Lines;
use super::workspace::{Source, Workspace};
use super::{functions, hover, shader};
use hotset_assets::paths;
use hotset_format::glsl::{DeclarationKind, ShaderStage, library};
use hotset_format::mesh::parameters::{PARAMETERS, built_in_maps};
use hotset_format::mesh::shapes;
use hotset_format::scene::walk::{Walk, Word};
use hotset_format::table::FileKind;
use hotset_format::text::range_in;
use hotset_format::{image, manual, model, texture};
use hotset_scene::inputs;

const MOST_FILES: usize = 500;

/// The protocol's numbers for the icons.
#[derive(Clone, Copy)]
enum Icon {
    Function = 3,
    Field = 5,
    Variable = 6,
    Value = 12,
    Keyword = 14,
    File = 17,
    Folder = 19,
}

struct Item {
    label: String,
    icon: Icon,
    detail: String,
    help: String,
}

fn item(label: impl Into<String>, icon: Icon) -> Item {
    Item { label: label.into(), icon, detail: String::new(), help: String::new() }
}

/// The items, the text that each replaces, and what goes before and after its label.
#[derive(Default)]
struct Offer {
    items: Vec<Item>,
    range: Range<usize>,
    around: [&'static str; 2],
}

struct Cursor<'a> {
    workspace: &'a Workspace,
    assets: &'a Assets,
    source: &'a Source,
    offset: usize,
    /// Up to the cursor.
    line: &'a str,
}

pub fn at(workspace: &Workspace, assets: &Assets, source: &Source, lines: &Lines, offset: usize) -> Value {
    let cursor =
        Cursor { workspace, assets, source, offset, line: &source.text[lines.line_around(offset).start..offset] };
    let offer = match source.language {
        Language::Scene => Walk::up_to(&source.text, offset).map(|word| cursor.in_scene(&word)),
        Language::Model => cursor.in_model(),
        Language::Glsl => cursor.in_shader(),
    };
    let (Offer { items, range, around: [before, after] }, mut listed) =
        (offer.unwrap_or_default(), FxHashSet::default());
    let needs_quotes = |label: &str| {
        source.language == Language::Model && label.contains(' ') && !source.text[..range.start].ends_with('"')
    };
    let describe = |Item { label, icon, detail, help }: Item| {
        let text = if needs_quotes(&label) { format!("\"{label}\"") } else { format!("{before}{label}{after}") };
        let help = json!({"kind": "markdown", "value": help});
        json!({"label": label, "kind": icon as u8, "detail": detail, "documentation": help, "textEdit": lines.edit(&range, &text)})
    };
    let items = Vec::from_iter(items.into_iter().filter(|item| listed.insert(item.label.clone())).map(describe));
    json!({"isIncomplete": false, "items": items})
}

impl Cursor<'_> {
    fn in_scene(&self, word: &Word) -> Offer {
        let (spot, text, range) = (&word.spot, &self.source.text, word.range.clone());
        let own = || Walk::within(text, spot).filter(|other| other.spot.owner_start == spot.owner_start);
        let Some(field) = spot.field else {
            let written = Vec::from_iter(
                own()
                    .filter(|other| other.spot.field.is_none() && other.range.start != range.start)
                    .map(|other| other.text),
            );
            let help = |field: &str| spot.owner.help(field).map(|row| row.describe()).unwrap_or_default();
            let fields = spot.owner.fields().iter().filter(|field| !written.contains(field));
            let rest = &text[self.offset..];
            let tail = &rest[..rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len())];
            // A field that starts at the cursor is the next one, and not the end of this one.
            let tail = if spot.owner.fields().contains(&tail) && !word.text.is_empty() { None } else { Some(tail) };
            let has_colon = tail.is_some_and(|tail| !word.text.is_empty() && rest[tail.len()..].starts_with(':'));
            let range = range.start..range.end + tail.filter(|_| has_colon).map_or(0, str::len);
            let items = fields.map(|field| Item { help: help(field), ..item(*field, Icon::Field) }).collect();
            return Offer { items, range, around: ["", if has_colon { "" } else { ": " }] };
        };
        let words = Vec::from_iter(spot.owner.variants(field).into_iter().map(|word| item(word, Icon::Value)));
        let Some(kind) = mentions::in_scene(spot).filter(|_| word.is_string || words.is_empty()) else {
            return Offer { items: if word.is_string { Vec::new() } else { words }, range, around: ["", ""] };
        };
        if kind == Kind::File(IMAGES) && word.text.contains(' ') && word.text.contains(['.', '@', ':']) {
            return self.options(word.text.rsplit(' ').next().unwrap_or(""));
        }
        let model = || {
            own()
                .find(|other| other.spot.field == Some("model"))
                .and_then(|model| self.workspace.resolve(&self.source.path, model.text))
        };
        let items = self.names(kind, word.text, &model);
        Offer { items, range, around: if word.is_string { ["", ""] } else { ["\"", "\""] } }
    }

    fn options(&self, typed: &str) -> Offer {
        Offer {
            items: texture::OPTIONS.map(|option| item(option, Icon::Keyword)).into(),
            range: self.offset - typed.len()..self.offset,
            around: ["", ""],
        }
    }

    fn in_model(&self) -> Option<Offer> {
        let mut words = mentions::words_of(self.line);
        let end = words.last().map_or(0, |last| range_in(self.line, last).end);
        if self.line[end..].contains('#') {
            return None;
        } else if end < self.line.len() || words.is_empty() {
            words.push(&self.line[self.line.len()..]);
        }
        let (typed, position) = (words[words.len() - 1], words.len() - 1);
        let help = |keyword| hover::statement(keyword).map(|row| row.describe()).unwrap_or_default();
        let items = match (words[0], mentions::in_model(words[0], position, typed)) {
            _ if position == 0 => {
                model::KEYWORDS.map(|keyword| Item { help: help(keyword), ..item(keyword, Icon::Keyword) }).into()
            }
            (_, Some(kind)) => self.names(kind, typed, &|| Some(self.source.path.clone())),
            ("t", None) => return Some(self.options(typed)),
            (keyword, None) => {
                let usage = hover::statement(keyword)?
                    .subject
                    .split('`')
                    .find(|usage| usage.starts_with(&format!("{keyword} ")))?;
                let choices = usage.split([' ', '\\', '|']).skip(1).filter(|word| word.starts_with(char::is_lowercase));
                choices.map(|choice| item(choice, Icon::Value)).collect()
            }
        };
        Some(Offer { items, range: self.offset - typed.len()..self.offset, around: ["", ""] })
    }

    /// `model` gives the file that the name is for.
    fn names(&self, kind: Kind, typed: &str, model: &dyn Fn() -> Option<std::path::PathBuf>) -> Vec<Item> {
        let marked = |items: Vec<Item>| items.into_iter().map(|one| Item { label: format!("@{}", one.label), ..one });
        match kind {
            Kind::File(kinds) => {
                let built_in = if kinds == IMAGES {
                    &image::generated::NAMES[..]
                } else if kinds == SHADERS {
                    &[][..]
                } else {
                    &shapes::NAMES[..]
                };
                let built_in = built_in.iter().map(|name| item(format!("{}{name}", shapes::PREFIX), Icon::Value));
                let targets = if kinds == IMAGES { self.declared(Kind::Target) } else { Vec::new() };
                self.files(typed, kinds).into_iter().chain(built_in).chain(marked(targets)).collect()
            }
            Kind::Uniform | Kind::Sampler => self.uniforms(kind == Kind::Sampler),
            Kind::Target | Kind::View | Kind::Placement => self.declared(kind),
            Kind::Tie => {
                let views = self.declared(Kind::View);
                let of_views = views.iter().flat_map(|view| {
                    hotset_render::view_properties()
                        .map(|property| item(format!("{}.{property}", view.label), Icon::Variable))
                });
                marked(built_in_uniforms().chain(of_views).collect()).collect()
            }
            Kind::Node | Kind::Clip | Kind::Morph | Kind::Material | Kind::Variant => {
                let facts = model().and_then(|model| self.assets.mesh(self.workspace, &model)).unwrap_or_default();
                facts
                    .names
                    .into_iter()
                    .filter(|(other, _)| *other == kind)
                    .map(|(_, name)| item(name, Icon::Value))
                    .collect()
            }
        }
    }

    /// In this scene, or in those that use this file.
    fn declared(&self, kind: Kind) -> Vec<Item> {
        let names =
            |scene: &Source| Vec::from_iter(scene.declared(kind).map(|mention| item(scene.name(mention), Icon::Value)));
        match self.source.language {
            Language::Scene => names(self.source),
            _ => self.workspace.above(&self.source.path).iter().flat_map(|scene| names(scene)).collect(),
        }
    }

    fn uniforms(&self, are_samplers: bool) -> Vec<Item> {
        let (symbols, has_material) = shader::reached_from(self.workspace, self.source, self.offset);
        let fitting = symbols.into_iter().filter(|symbol| {
            (symbol.declaration.type_name.contains("sampler") || symbol.declaration.is_image()) == are_samplers
        });
        let mut items = Vec::from_iter(fitting.map(|symbol| Item {
            detail: symbol.signature,
            help: symbol.help,
            ..item(symbol.declaration.name, Icon::Variable)
        }));
        if has_material && are_samplers {
            items.extend(built_in_maps().map(|row| item(row.name, Icon::Variable)));
        } else if has_material {
            items.extend(PARAMETERS.iter().map(|row| Item {
                help: hover::parameter(row.name).unwrap_or_default(),
                ..item(row.name, Icon::Variable)
            }));
        }
        items
    }

    /// In the folder that has been typed so far, wherever that may be looked up, and in the folders within it.
    fn files(&self, typed: &str, kinds: &[FileKind]) -> Vec<Item> {
        let (typed_folder, mut items) = (&typed[..typed.rfind('/').map_or(0, |at| at + 1)], Vec::new());
        let is_wanted = |path: &Path| match kinds {
            SHADERS => Language::of(path) == Some(Language::Glsl),
            _ => FileKind::of(path).is_some_and(|kind| kinds.contains(&kind)),
        };
        let here = self.source.path.parent().unwrap_or(&self.source.path);
        let mut waiting = std::collections::VecDeque::from_iter(
            [here].into_iter().chain(paths::root_of(here)).map(|base| (base, typed_folder.to_owned())),
        );
        while let Some((base, folder)) = waiting.pop_front().filter(|_| items.len() < MOST_FILES) {
            for path in std::fs::read_dir(base.join(&folder))
                .into_iter()
                .flatten()
                .flatten()
                .take(MOST_FILES)
                .map(|entry| entry.path())
            {
                let name = hotset_format::text::file_name(&path);
                if path.is_dir() && !name.starts_with('.') {
                    waiting.extend((folder == typed_folder).then(|| (base, format!("{folder}{name}/"))));
                    items.push(item(format!("{folder}{name}/"), Icon::Folder));
                } else if is_wanted(&path) && path != self.source.path && !name.starts_with('.') {
                    items.push(item(format!("{folder}{name}"), Icon::File));
                }
            }
        }
        items
    }

    fn in_shader(&self) -> Option<Offer> {
        if let Some(typed) = mentions::included(self.line) {
            let ours = manual::rows(manual::SHADERS, "Includes")
                .flat_map(|row| row.names().map(move |name| (format!("hotset/{name}"), row)));
            let ours = ours
                .filter(|(name, _)| library::includes().any(|other| other == name))
                .map(|(name, row)| Item { help: row.describe(), ..item(name, Icon::File) });
            let items = if self.line.contains('<') {
                ours.collect()
            } else {
                self.files(typed, SHADERS).into_iter().chain(ours).collect()
            };
            return Some(Offer { items, range: self.offset - typed.len()..self.offset, around: ["", ""] });
        }
        let probe = mentions::without_comments(&format!("{}x", &self.source.text[..self.offset]));
        let before = self.line.trim_end_matches(|last: char| last.is_ascii_alphanumeric() || last == '_');
        let is_member = before.ends_with('.');
        let symbols = shader::in_scope(self.workspace, self.source, self.offset).into_iter().filter(|symbol| {
            let is_being_typed = symbol.path == self.source.path && symbol.range.end == self.offset;
            !is_being_typed && (symbol.declaration.kind == DeclarationKind::Field) == is_member
        });
        let icon = |kind| if kind == DeclarationKind::Function { Icon::Function } else { Icon::Variable };
        let mut items = Vec::from_iter(symbols.map(|symbol| Item {
            detail: symbol.signature,
            help: symbol.help,
            ..item(symbol.declaration.name, icon(symbol.declaration.kind))
        }));
        if !is_member {
            items.extend(
                functions::built_in()
                    .map(|(name, signature)| Item { detail: signature.to_owned(), ..item(name, Icon::Function) }),
            );
            items.extend(built_in_uniforms());
            items.extend(self.supplied(before));
        }
        probe.ends_with('x').then_some(Offer {
            items,
            range: self.offset - (self.line.len() - before.len())..self.offset,
            around: ["", ""],
        })
    }

    /// The names that would get something if they were declared after these words.
    fn supplied(&self, before: &str) -> Vec<Item> {
        let named = |names: Vec<&str>| Vec::from_iter(names.into_iter().map(|name| item(name, Icon::Variable)));
        let is_input = before.split_whitespace().any(|word| word == "in");
        match ShaderStage::of(&self.source.path.to_string_lossy()) {
            _ if before.contains("sampler") || before.contains("image") => {
                let of_post = manual::rows(manual::SHADERS, "Post passes").flat_map(|row| row.names());
                self.declared(Kind::Target).into_iter().chain(named(of_post.collect())).collect()
            }
            Some(ShaderStage::Vertex) if is_input => {
                named(inputs::NAMES.iter().flat_map(|(_, names)| *names).copied().collect())
            }
            _ if is_input => named(
                library::stage("screen.vert")
                    .symbols
                    .of_kind(DeclarationKind::Output)
                    .map(|output| &output.name[..])
                    .filter(|name| !name.contains('_'))
                    .collect(),
            ),
            _ => Vec::new(),
        }
    }
}

fn built_in_uniforms() -> impl Iterator<Item = Item> {
    let plain = hotset_render::built_in_uniforms().filter(|(name, _)| !name.contains('['));
    plain.map(|(name, count)| Item {
        detail: format!("built-in uniform {}", hover::type_of(name, count)),
        ..item(name, Icon::Variable)
    })
}
