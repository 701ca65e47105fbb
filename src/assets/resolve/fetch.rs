//! Asking for values, while noting what was asked so that unchanged work can be kept.

use std::path::Path;
use std::sync::Arc;

use crate::assets::graph::Graph;
use crate::assets::jobs::{Key, Kind, Value};
use crate::assets::links::{Links, Name};
use crate::format::diagnostic::{Diagnostic, Place, Reference, Severity};

/// Why there is no value. The diagnostics of a failure are already noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    Loading,
    Failed,
}

pub type Fetched<T> = Result<T, Absent>;

/// What a piece of work looked at, and what it had to say.
#[derive(Default)]
pub struct Uses {
    nodes: Vec<(Key, u64)>,
    links: Vec<(Name, u64)>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Fetcher<'a> {
    graph: &'a mut Graph,
    links: &'a mut Links,
    uses: Uses,
}

impl<'a> Fetcher<'a> {
    pub fn new(graph: &'a mut Graph, links: &'a mut Links) -> Self {
        Self { graph, links, uses: Uses::default() }
    }

    /// Runs `work` with notes of its own.
    pub fn noting<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Uses) {
        let outer = std::mem::take(&mut self.uses);
        let result = work(self);
        (result, std::mem::replace(&mut self.uses, outer))
    }

    /// Whether all that was looked at is as it was. If so, it stays loaded.
    pub fn still_holds(&mut self, uses: &Uses) -> bool {
        uses.links.iter().all(|(name, revision)| self.links.keep(name) == Some(*revision))
            && uses.nodes.iter().all(|(key, revision)| self.graph.keep(key) == Some(*revision))
    }

    pub fn say(&mut self, diagnostic: Diagnostic) {
        self.uses.diagnostics.push(diagnostic);
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Fetched<T> {
        self.say(error);
        Err(Absent::Failed)
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.uses.diagnostics
    }

    /// The file that a name in `from` means, or last meant, and anything to be said about that.
    pub fn follow(
        &mut self,
        from: &Path,
        written: &str,
        is_include: bool,
    ) -> (Option<Arc<Path>>, Option<(Severity, String)>) {
        let name = Name { folder: from.parent().unwrap_or(from).into(), written: written.into(), is_include };
        let link = self.links.get(&name);
        let severity = if link.lookup.found.is_some() { Severity::Warning } else { Severity::Error };
        let answer = (link.file.clone(), link.lookup.remark.clone().map(|remark| (severity, remark)));
        self.uses.links.push((name, link.revision));
        answer
    }

    /// Like `follow`, and says it at `place`, no more gravely than `worst`.
    pub fn locate(
        &mut self,
        from: &Path,
        written: &str,
        worst: Severity,
        place: impl FnOnce() -> Place,
    ) -> Fetched<Arc<Path>> {
        let (file, remark) = self.follow(from, written, false);
        if let Some((severity, message)) = remark {
            self.say(Diagnostic { severity: severity.max(worst), place: place(), message });
        }
        file.ok_or(Absent::Failed)
    }

    pub fn find(&mut self, reference: &Reference, worst: Severity) -> Fetched<Arc<Path>> {
        self.locate(&reference.place.file, &reference.name, worst, || reference.place.clone())
    }

    pub fn value(&mut self, kind: Kind, path: &Arc<Path>, inputs: Option<Vec<Value>>) -> Fetched<Value> {
        let key = Key { kind, path: path.clone() };
        let node = self.graph.get(&key, inputs);
        self.uses.diagnostics.extend_from_slice(&node.diagnostics);
        self.uses.nodes.push((key, node.revision));
        node.value.clone().ok_or(if node.revision == 0 { Absent::Loading } else { Absent::Failed })
    }

    pub fn read<T: Send + Sync + 'static>(&mut self, kind: Kind, path: &Arc<Path>) -> Fetched<Arc<T>> {
        self.value(kind, path, None)?.get().ok_or(Absent::Failed)
    }

    pub fn load<T: Send + Sync + 'static>(
        &mut self,
        kind: Kind,
        reference: &Reference,
        worst: Severity,
    ) -> Fetched<Arc<T>> {
        let path = self.find(reference, worst)?;
        self.read(kind, &path)
    }

    pub fn derive<T: Send + Sync + 'static>(
        &mut self,
        kind: Kind,
        path: &Arc<Path>,
        inputs: Vec<Value>,
    ) -> Fetched<Arc<T>> {
        self.value(kind, path, Some(inputs))?.get().ok_or(Absent::Failed)
    }
}

/// Asks for every one before giving up on any, so that they load side by side.
pub fn all<T>(items: impl Iterator<Item = Fetched<T>>) -> Fetched<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}
