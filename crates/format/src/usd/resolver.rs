//! Answers the composer's names from the entries of a request, and notes the files that are not among them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, Cursor};
use std::rc::Rc;

use openusd::ar::{self, ResolvedPath};
use rustc_hash::FxHashMap;

use super::compose::{Link, Request};
use super::is_layer;
use super::stage::Asset;

/// The composer tells text from binary by content where a name ends in `.usd`.
pub fn identifier(entry: usize) -> String {
    format!("/entry-{entry}.usd")
}

fn entry_of(identifier: &str) -> Option<usize> {
    identifier.strip_prefix("/entry-")?.strip_suffix(".usd")?.parse().ok()
}

/// The opposite of what `create_identifier` makes of a name.
pub fn asset(identifier: &str) -> Option<Asset> {
    if let Some(entry) = entry_of(identifier) {
        return Some(Asset::Entry(entry));
    }
    let (package, name) = identifier.strip_prefix("/from-")?.split_once('/')?;
    Some(Asset::File(Link { package: package.parse().ok()?, name: name.to_owned() }))
}

pub struct Resolver {
    /// Each with its package and its name.
    entries: Vec<(usize, String, Vec<u8>)>,
    /// By package and name. A package's root layer is also under the empty name.
    numbers: FxHashMap<(usize, String), usize>,
    links: FxHashMap<Link, Option<usize>>,
    pub lacking: Rc<RefCell<BTreeSet<Link>>>,
}

impl Resolver {
    pub fn new(request: &Request) -> Self {
        let mut numbers = FxHashMap::default();
        for (number, entry) in request.entries.iter().enumerate() {
            numbers.entry((entry.package, String::new())).or_insert(number);
            numbers.insert((entry.package, joined("", entry.name)), number);
        }
        let entries = request.entries.iter().map(|entry| (entry.package, entry.name.to_owned(), entry.bytes.to_vec()));
        Self {
            entries: entries.collect(),
            numbers,
            links: request.links.iter().cloned().collect(),
            lacking: Rc::default(),
        }
    }

    fn find(&self, anchor: usize, name: &str) -> Option<usize> {
        let (package, own_name, _) = self.entries.get(anchor)?;
        let folder = own_name.rsplit_once('/').map_or("", |(folder, _)| folder);
        let beside = [folder, ""].into_iter().find_map(|folder| self.numbers.get(&(*package, joined(folder, name))));
        // As in `kit.usdz[wheel.usda]`.
        let (file, inner) = name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, ""));
        if beside.is_some() || !is_layer(file) {
            return beside.copied();
        }
        let link = Link { package: *package, name: file.to_owned() };
        let Some(answer) = self.links.get(&link) else {
            self.lacking.borrow_mut().insert(link);
            return None;
        };
        self.numbers.get(&((*answer)?, joined("", inner))).copied()
    }
}

/// A name within a package, without `.` and `..`.
fn joined(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl ar::Resolver for Resolver {
    fn create_identifier(&self, name: &str, anchor: Option<&ResolvedPath>) -> String {
        let Some(anchor) = anchor.and_then(|anchor| entry_of(anchor.to_str()?)).filter(|_| asset(name).is_none())
        else {
            return name.to_owned();
        };
        self.find(anchor, name).map_or_else(|| format!("/from-{}/{name}", self.entries[anchor].0), identifier)
    }

    /// Whether an image is there is for whoever loads it to find out.
    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        let is_there = match asset(identifier)? {
            Asset::Entry(entry) => entry < self.entries.len(),
            Asset::File(link) => !is_layer(&link.name) && !link.name.ends_with(']'),
        };
        is_there.then(|| ResolvedPath::new(identifier))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn ar::Asset>> {
        let (.., bytes) = path
            .to_str()
            .and_then(entry_of)
            .and_then(|entry| self.entries.get(entry))
            .ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes.clone())))
    }

    fn get_modification_timestamp(&self, _: &str, _: &ResolvedPath) -> Option<std::time::SystemTime> {
        None
    }
}
