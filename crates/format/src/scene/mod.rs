//! The scene file: reading it, finding values in its text, and editing that text.

pub mod description;
mod editing;
mod reading;
mod schema;
pub mod staging;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use editing::{edit, rebase};
pub use reading::recover;
#[cfg(test)]
use reading::values::Numbers;
pub use reading::values::{Named, Weight};
pub use schema::camera::{Camera, Mode};
pub use schema::lights::{Environment, Light, LightKind, Sun};
pub use schema::placement::{Grid, Placement};
pub use schema::scene::{Scene, Tonemap, carried_on};
pub use schema::{help, passes, state};
pub use syntax::references::{file_role, references};
pub use syntax::{literal, walk};

use super::diagnostic::{Diagnostic, Span};
use super::glsl::ShaderFile;
use super::limits;
use reading::{errors, reuse};
use syntax::spans::SyntaxNode;

/// One step from a value to a value inside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field(&'static str),
    Index(usize),
    Key(String),
}

/// The way from the scene to a value in it.
pub type Address = Vec<Step>;

pub fn field_of(address: &[Step], field: &'static str) -> Address {
    [address, &[Step::Field(field)]].concat()
}

pub fn entry_of(address: &[Step], map: &'static str, key: &str) -> Address {
    [address, &[Step::Field(map), Step::Key(key.to_owned())]].concat()
}

/// A scene and the text that it came from.
#[derive(Debug)]
pub struct SceneFile {
    pub path: Arc<Path>,
    pub text: String,
    pub scene: Scene,
    /// Set when `text` stands for a file of another kind: where each of its placements comes from.
    pub translated_from: Option<Vec<Span>>,
    /// Shaders that the text names and that are no files, since they too were made from that file.
    pub embedded: Vec<Embedded>,
    spans: OnceLock<Option<SyntaxNode>>,
}

#[derive(Clone, Debug)]
pub struct Embedded {
    /// What the scene calls it, and what it is named when it is written out.
    pub name: String,
    pub file: Arc<ShaderFile>,
}

impl SceneFile {
    fn spans(&self) -> Option<&SyntaxNode> {
        self.spans.get_or_init(|| SyntaxNode::root(&self.text)).as_ref()
    }

    /// Where the value at `address` is written, or else the nearest value around it.
    pub fn span(&self, address: &[Step]) -> Span {
        let found = match (&self.translated_from, address) {
            (Some(spans), [Step::Field("models"), Step::Index(index), ..]) => spans.get(*index).cloned(),
            (Some(_), _) => None,
            (None, _) => {
                self.spans().map(|root| Span::in_text(&self.path, &self.text, root.range_of(&self.text, address)))
            }
        };
        found.unwrap_or_else(|| Span::whole(&self.path))
    }

    pub fn placement(&self, address: &[Step]) -> Option<&Arc<Placement>> {
        let mut found: Option<&Arc<Placement>> = None;
        for pair in address.chunks(2) {
            let [Step::Field("models" | "children"), Step::Index(index)] = pair else { break };
            found = Some(found.map_or(&self.scene.models, |parent| &parent.children).get(*index)?);
        }
        found
    }

    /// The innermost placement that is written on a line, counted from 1.
    pub fn placement_on(&self, line: usize) -> Option<Address> {
        let mut lines = self.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(line.checked_sub(1)?).map(str::len).sum();
        let end = start + lines.next()?.len();
        let (mut node, mut address) = (self.spans()?, Address::new());
        loop {
            let field = Step::Field(if address.is_empty() { "models" } else { "children" });
            let items = node.find(&self.text, &field).and_then(|list| list.value.items(&self.text)).unwrap_or_default();
            let starts_here = !address.is_empty() && node.range.start >= start;
            match items.iter().position(|item| item.start < end && item.end > start).filter(|_| !starts_here) {
                Some(index) => {
                    address.extend([field, Step::Index(index)]);
                    node = &items[index].value;
                }
                None => return Some(address).filter(|address| !address.is_empty()),
            }
        }
    }

    /// The same file with other text.
    pub fn with_text(&self, text: String) -> Result<Self, Diagnostic> {
        let root = self.spans().map_or_else(|| SyntaxNode::root(&text), |old| old.carried_over(&self.text, &text));
        let reused = root.as_ref().and_then(|root| reuse::reread(self, &text, root));
        let scene = reused.map_or_else(|| read_whole(&self.path, &text), Ok)?;
        let (path, translated_from) = (self.path.clone(), self.translated_from.clone());
        Ok(Self { path, text, scene, translated_from, embedded: self.embedded.clone(), spans: root.into() })
    }
}

pub fn parse(path: &Arc<Path>, text: String) -> Result<SceneFile, Diagnostic> {
    let scene = read_whole(path, &text)?;
    Ok(SceneFile {
        path: path.clone(),
        text,
        scene,
        translated_from: None,
        embedded: Vec::new(),
        spans: OnceLock::new(),
    })
}

fn read_whole(path: &Arc<Path>, text: &str) -> Result<Scene, Diagnostic> {
    // This leaves room to spare. The exact limit is checked when scenes are nested.
    parser_options(limits::DEPTH + 8).from_str(text).map_err(|error| errors::explain(path, text, &error))
}

/// A level of children takes the parser about four of its own.
fn parser_options(levels: usize) -> ron::Options {
    let options = ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
    options.with_recursion_limit(4 * levels)
}

/// A scene whose text was made up to stand for the file at `path`.
pub fn translated(path: &Arc<Path>, text: String, spans: Vec<Span>) -> Result<SceneFile, Diagnostic> {
    Ok(SceneFile { translated_from: Some(spans), ..parse(path, text)? })
}
