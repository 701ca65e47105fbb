//! Asking for values, while noting what was asked so that unchanged work can be kept.

use std::path::Path;
use std::sync::Arc;

use crate::graph::Graph;
use crate::jobs::{Key, Product};
use crate::links::{Links, Name};
use crate::listing::Listing;
use crate::{FollowedName, paths};
use hotset_format::diagnostic::{Diagnostic, Reference, Severity, Span};
use hotset_format::table::Value;
use hotset_scene::last_good::{Absent, LastGood};
use rustc_hash::FxHashSet;

/// The diagnostics of a failure are already noted.
pub type Fetched<T> = Result<T, Absent>;

/// What a piece of work looked at.
#[derive(Default)]
pub struct Uses {
    nodes: Vec<(Key, u64)>,
    links: Vec<LinkUse>,
    /// The references whose files were read, but turned out to give nothing to the picture.
    unneeded: Vec<Reference>,
}

struct LinkUse {
    name: Name,
    holder: Arc<Path>,
    revision: u64,
}

impl Uses {
    fn links_hold(&self, links: &mut Links) -> bool {
        self.links.iter().all(|link| links.keep(&link.name) == Some(link.revision))
    }

    pub fn followed_names(&self, graph: &Graph, links: &Links) -> Vec<FollowedName> {
        let unneeded: FxHashSet<(&Path, &str)> =
            self.unneeded.iter().map(|reference| (&*reference.span.file, reference.name.as_str())).collect();
        let followed = |link: &LinkUse| {
            let file = links.file_of(&link.name)?;
            let is_needed = !unneeded.contains(&(&*link.holder, &*link.name.written));
            Some(FollowedName {
                holder: paths::in_real_folder(&link.holder),
                name: link.name.written.clone(),
                is_include: link.name.is_include,
                file: file.to_owned(),
                read_as: graph.kind_read(file).filter(|_| is_needed),
            })
        };
        self.links.iter().filter_map(followed).collect()
    }
}

/// A result that is made again only when something that it looked at has changed.
pub struct Memo<T> {
    pub result: LastGood<T>,
    /// `None` until the first attempt.
    uses: Option<Uses>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { result: LastGood::default(), uses: None }
    }
}

impl<T> Memo<T> {
    /// Whether all that was looked at is as it was. If so, it stays loaded.
    pub fn still_holds(&self, fetcher: &mut Fetcher) -> bool {
        self.uses.as_ref().is_some_and(|uses| {
            uses.links_hold(fetcher.links)
                && uses.nodes.iter().all(|(key, revision)| fetcher.graph.keep(key) == Some(*revision))
        })
    }

    pub fn uses(&self) -> Option<&Uses> {
        self.uses.as_ref()
    }

    /// For when something that it cannot see has changed.
    pub fn invalidate(&mut self) {
        self.uses = None;
    }

    /// `work` is given the last good result.
    pub fn redo(&mut self, fetcher: &mut Fetcher, work: impl FnOnce(&mut Fetcher, Option<&T>) -> Fetched<T>) {
        let mut own = Fetcher::new(fetcher.graph, fetcher.links);
        let attempt = work(&mut own, self.result.value());
        self.result.record(attempt, own.diagnostics);
        self.uses = Some(own.uses);
    }

    /// Tries a shortcut from the last result, which must read the same files again and follow no names. Returns whether
    /// that could stand in for `redo`, which it cannot if either has anything to say.
    pub fn amend(&mut self, fetcher: &mut Fetcher, shortcut: impl FnOnce(&mut Fetcher, &T) -> Option<T>) -> bool {
        let last = self.result.value().filter(|_| self.result.diagnostics.is_empty());
        let Some((last, uses)) = last.zip(self.uses.as_mut()) else { return false };
        let mut own = Fetcher::new(fetcher.graph, fetcher.links);
        let Some(value) = shortcut(&mut own, last) else { return false };
        if !own.diagnostics.is_empty() || own.uses.nodes.len() != uses.nodes.len() || !uses.links_hold(own.links) {
            return false;
        }
        uses.nodes = own.uses.nodes;
        self.result.record(Ok(value), Vec::new());
        true
    }
}

pub struct Fetcher<'a> {
    graph: &'a mut Graph,
    links: &'a mut Links,
    pub uses: Uses,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Fetcher<'a> {
    pub fn new(graph: &'a mut Graph, links: &'a mut Links) -> Self {
        Self { graph, links, uses: Uses::default(), diagnostics: Vec::new() }
    }

    pub fn say(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Fetched<T> {
        self.say(error);
        Err(Absent::Failed)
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
        let answer = (link.file.get().ok(), link.lookup.remark.clone().map(|remark| (severity, remark)));
        self.uses.links.push(LinkUse { name, holder: from.into(), revision: link.revision });
        answer
    }

    /// Like `follow`, and says it at `span`, no more gravely than `worst`.
    pub fn locate(
        &mut self,
        from: &Path,
        written: &str,
        worst: Severity,
        span: impl FnOnce() -> Span,
    ) -> Fetched<Arc<Path>> {
        let (file, remark) = self.follow(from, written, false);
        if let Some((severity, message)) = remark {
            self.say(Diagnostic { severity: severity.max(worst), span: span(), message });
        }
        file.ok_or(Absent::Failed)
    }

    /// It is not noted as used, so it is for work that is done every time.
    pub fn meshes_in(&mut self, folder: &Path) -> Listing {
        self.links.meshes_in(folder).clone()
    }

    pub fn find(&mut self, reference: &Reference, worst: Severity) -> Fetched<Arc<Path>> {
        self.locate(&reference.span.file, &reference.name, worst, || reference.span.clone())
    }

    /// Notes that the file which a reference names gives nothing to the picture, so that an export leaves it out.
    pub fn mark_unneeded(&mut self, reference: &Reference) {
        self.uses.unneeded.push(reference.clone());
    }

    pub fn value(
        &mut self,
        product: impl Into<Product>,
        path: &Arc<Path>,
        inputs: Option<Vec<Value>>,
    ) -> Fetched<Value> {
        let key = Key { product: product.into(), path: path.clone() };
        let node = self.graph.get(&key, inputs);
        self.diagnostics.extend_from_slice(&node.value.diagnostics);
        self.uses.nodes.push((key, node.revision));
        node.value.get()
    }

    pub fn read<T: Send + Sync + 'static>(&mut self, product: impl Into<Product>, path: &Arc<Path>) -> Fetched<Arc<T>> {
        self.value(product, path, None)?.get().ok_or(Absent::Failed)
    }

    pub fn load<T: Send + Sync + 'static>(
        &mut self,
        product: impl Into<Product>,
        reference: &Reference,
        worst: Severity,
    ) -> Fetched<Arc<T>> {
        let path = self.find(reference, worst)?;
        self.read(product, &path)
    }

    pub fn derive<T: Send + Sync + 'static>(
        &mut self,
        product: impl Into<Product>,
        path: &Arc<Path>,
        inputs: Vec<Value>,
    ) -> Fetched<Arc<T>> {
        self.value(product, path, Some(inputs))?.get().ok_or(Absent::Failed)
    }
}

/// Asks for every one before giving up on any, so that they load side by side.
pub fn all<T>(items: impl Iterator<Item = Fetched<T>>) -> Fetched<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}
