//! The outline of a file: a scene's objects as a tree, a model's statements, or a shader's global declarations.

use std::ops::Range;

use hotset_format::glsl::DeclarationKind;
use hotset_format::limits;
use hotset_format::scene::state::Stencil;
use hotset_format::scene::walk::{Event, Spot, Walk};
use hotset_format::scene::{Grid, Scene};
use hotset_format::text::range_in;
use rustc_hash::FxHashMap;

use crate::mentions::{self, Language};
use crate::shader;
use crate::workspace::{Source, Workspace};

#[derive(Clone, Copy)]
pub enum OutlineKind {
    Object,
    Statement,
    Function,
    Variable,
}

pub struct OutlineItem {
    pub name: String,
    pub detail: String,
    pub kind: OutlineKind,
    pub range: Range<usize>,
    pub children: Vec<OutlineItem>,
    /// The number of levels of children below this item.
    height: usize,
}

impl OutlineItem {
    fn new(name: &str, detail: &str, kind: OutlineKind, range: Range<usize>) -> Self {
        // The protocol forbids a blank name.
        let name = if name.trim().is_empty() { detail } else { name };
        Self { name: name.to_owned(), detail: detail.to_owned(), kind, range, children: Vec::new(), height: 0 }
    }
}

pub fn of(workspace: &Workspace, source: &Source) -> Vec<OutlineItem> {
    match source.language {
        Language::Scene => of_scene(&source.text),
        Language::Model => of_model(&source.text),
        Language::Glsl => of_shader(workspace, source),
    }
}

fn of_model(text: &str) -> Vec<OutlineItem> {
    let mut items = Vec::new();
    for line in text.lines() {
        if let [keyword, subject, ..] = mentions::words_of(line)[..] {
            items.push(OutlineItem::new(subject, keyword, OutlineKind::Statement, range_in(text, line)));
        }
    }
    items
}

fn of_shader(workspace: &Workspace, source: &Source) -> Vec<OutlineItem> {
    let mut items = Vec::new();
    for symbol in shader::symbols(workspace, source) {
        if symbol.path != source.path || symbol.is_local {
            continue;
        }
        let kind = match symbol.declaration.kind {
            DeclarationKind::Field => continue,
            DeclarationKind::Function => OutlineKind::Function,
            _ => OutlineKind::Variable,
        };
        items.push(OutlineItem::new(&symbol.declaration.name, &symbol.signature, kind, symbol.range));
    }
    items
}

fn is_key_of_record(spot: &Spot) -> bool {
    spot.is_key && spot.description().is_some_and(|field| field.value_type.record().is_some())
}

/// An object closes after all that is inside it, so the tree is built from its leaves up.
fn of_scene(text: &str) -> Vec<OutlineItem> {
    // The items that have no parent yet, in the order of the text.
    let mut items: Vec<OutlineItem> = Vec::new();
    // The names of the objects that are still open, keyed by the offset at which each starts.
    let mut names = FxHashMap::default();
    // A view, a target or a buffer is named by the key that comes before it.
    let mut last_key = None;
    for event in Walk::new(text) {
        match event {
            Event::Word(word) if word.is_string => match word.spot.field {
                Some("name") => {
                    names.insert(word.spot.owner_start, word.text);
                }
                Some("model" | "shader") => {
                    names.entry(word.spot.owner_start).or_insert(word.text);
                }
                _ if is_key_of_record(&word.spot) => last_key = Some(word.text),
                _ => {}
            },
            Event::Word(_) => {}
            Event::Closed(scope, end) => {
                let Some(owner) = scope.owner else { continue };
                if [Scene::schema(), Grid::schema(), Stencil::schema()].contains(&owner) {
                    continue;
                }
                let name = names.remove(&scope.start).or(last_key.take()).unwrap_or("");
                let detail = owner.noun();
                let mut item = OutlineItem::new(name, &detail, OutlineKind::Object, scope.start..end);
                item.children = items.split_off(items.partition_point(|other| other.range.start < scope.start));
                // A tree without a limit on its depth could overflow the stack when it is sent.
                item.children.retain(|child| child.height <= limits::DEPTH);
                item.height = item.children.iter().map(|child| child.height + 1).max().unwrap_or(0);
                items.push(item);
            }
        }
    }
    items
}
