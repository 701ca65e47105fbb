//! The files that a stage is composed of.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::compose::{Entry, Fault, Link, Request};
use super::{is_layer, references};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::{limits, text};

pub const BINARY: &[u8] = b"PXR-USDC";

/// What one file holds: all the entries of a `.usdz`, or else one layer with no name.
pub struct Package {
    pub path: Arc<Path>,
    /// The first is its root layer.
    entries: Vec<(String, Vec<u8>)>,
    /// Where its text first names each file.
    asset_paths: OnceLock<FxHashMap<String, Range<usize>>>,
}

impl Package {
    pub fn read(bytes: Vec<u8>, report: &Report) -> Result<Self, Diagnostic> {
        let entries =
            if bytes.starts_with(b"PK") { unzip(&bytes) } else { layer(bytes).map(|own| vec![(String::new(), own)]) };
        Ok(Self {
            path: report.file.clone(),
            entries: entries.map_err(|cause| report.failure(cause))?,
            asset_paths: OnceLock::new(),
        })
    }

    /// Returns `None` for a binary layer and for a `.usdz`.
    fn text(&self) -> Option<&str> {
        let (name, bytes) = &self.entries[0];
        str::from_utf8(bytes).ok().filter(|_| name.is_empty())
    }

    fn asset_paths(&self) -> &FxHashMap<String, Range<usize>> {
        self.asset_paths.get_or_init(|| {
            let references = references::in_layer(self.text().unwrap_or(""));
            references.into_iter().rev().map(|reference| (reference.name, reference.replaced)).collect()
        })
    }
}

/// Text comes out as UTF-8 with LF line ends, which is all that the parser takes.
fn layer(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    if bytes.starts_with(BINARY) {
        return Ok(bytes);
    }
    let text = text::decode(&bytes).replace("\r\n", "\n");
    if !text.starts_with("#usda") {
        return Err("not a USD file: it starts with neither `#usda` nor `PXR-USDC`".to_owned());
    }
    // It also takes nothing after the version, not even a space.
    Ok(format!("#usda 1.0{}", text.find(['\n', '\r']).map_or("\n", |end| &text[end..])).into_bytes())
}

fn unzip(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>, String> {
    fn damaged(error: impl std::fmt::Display) -> String {
        format!("the package is cut short, or damaged: {error}")
    }
    let (mut archive, mut entries) = (zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, Vec::new());
    limits::check_unpacked(archive.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
    let mut unpacked = 0u64;
    for index in 0..archive.len() {
        let (entry, mut content) = (archive.by_index(index).map_err(damaged)?, Vec::new());
        let (name, size) = (entry.name().to_owned(), entry.size());
        unpacked = unpacked.saturating_add(size);
        limits::check_unpacked(unpacked)?;
        entry.take(size + 1).read_to_end(&mut content).map_err(damaged)?;
        // The first layer is the root. Archivers add files of their own, with names like its name.
        if is_layer(&name) && !content.starts_with(b"PK") && !name.starts_with("__MACOSX/") {
            entries.push((false, name.clone(), layer(content).map_err(|cause| format!("in `{name}`: {cause}"))?));
        } else {
            entries.push((true, name, content));
        }
    }
    entries.sort_by_key(|(is_other, ..)| *is_other);
    if entries.first().is_none_or(|(is_other, ..)| *is_other) {
        return Err("the package holds no USD layer".to_owned());
    }
    Ok(entries.into_iter().map(|(_, name, content)| (name, content)).collect())
}

/// The opened file and those that it has asked for so far. Their entries are numbered through.
pub struct Packages {
    all: Vec<Arc<Package>>,
    /// By entry: its package, and its number there.
    entries: Vec<(usize, usize)>,
    /// Each name that was asked for, with the package that it means.
    links: Vec<(Link, Option<usize>)>,
}

impl Packages {
    /// `None` answers a name that leads nowhere.
    pub fn new(root: Arc<Package>, answers: impl IntoIterator<Item = (Link, Option<Arc<Package>>)>) -> Self {
        let mut numbers = FxHashMap::from_iter([(root.path.clone(), 0)]);
        let (mut all, mut links) = (vec![root], Vec::new());
        for (link, answer) in answers {
            let number = |package: Arc<Package>| {
                *numbers.entry(package.path.clone()).or_insert_with(|| {
                    all.push(package);
                    all.len() - 1
                })
            };
            links.push((link, answer.map(number)));
        }
        let of_package =
            |(number, package): (usize, &Arc<Package>)| (0..package.entries.len()).map(move |at| (number, at));
        Self { entries: all.iter().enumerate().flat_map(of_package).collect(), all, links }
    }

    pub fn request(&self) -> Request<'_> {
        let entry = |number: usize| {
            let (name, bytes) = self.entry(number);
            let bytes = if name.is_empty() || is_layer(name) { bytes } else { &[] };
            Entry { package: self.entries[number].0, name, bytes }
        };
        Request { entries: (0..self.entries.len()).map(entry).collect(), links: self.links.clone() }
    }

    /// Its name and content.
    pub fn entry(&self, number: usize) -> (&str, &[u8]) {
        let (package, at) = self.entries[number];
        let (name, bytes) = &self.all[package].entries[at];
        (name, bytes)
    }

    pub fn path(&self, package: usize) -> &Arc<Path> {
        &self.all[package].path
    }

    /// Where a package names a file.
    pub fn span_of(&self, Link { package, name }: &Link) -> Span {
        let package = &self.all[*package];
        match package.text().zip(package.asset_paths().get(&references::file_name_in(name))) {
            Some((text, range)) => Span::in_text(&package.path, text, range.clone()),
            None => Span::whole(&package.path),
        }
    }

    pub fn explain(&self, Fault { position, message }: Fault) -> Diagnostic {
        let Some((number, line, column)) = position else { return Span::whole(self.path(0)).error(message) };
        let ((name, bytes), path) = (self.entry(number), self.path(self.entries[number].0));
        match name {
            "" => Span::at_position(path, &text::decode(bytes), line, column).error(message),
            _ => Span::whole(path).error(format!("in `{name}`, line {line}: {message}")),
        }
    }
}
