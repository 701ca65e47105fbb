//! The editor's files, open or not, and which of them name which.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::mentions::{self, Kind, Language, Mention};
use super::text::{self, Encoding, Lines};
use hotset_assets::files::FileSource;
use hotset_assets::tree::Disk;
use hotset_assets::{listing, lookup, paths};
use hotset_format::limits;
use hotset_format::scene::help::Owner;
use hotset_format::scene::walk::{Event, Walk};

/// A search of the folders stops after so many entries.
const MOST_ENTRIES: usize = 50_000;
/// How many of the scenes that use a file are checked for it.
const MOST_ROOTS: usize = 4;

/// One version of one file.
pub struct Source {
    /// Real.
    pub path: PathBuf,
    pub language: Language,
    pub text: Arc<str>,
    mentions: OnceCell<Vec<Mention>>,
}

impl Source {
    pub fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| mentions::find(self.language, &self.text))
    }

    pub fn name<'a>(&'a self, mention: &'a Mention) -> &'a str {
        mention.file_name.as_deref().unwrap_or(&self.text[mention.range.clone()])
    }

    pub fn mention_at(&self, offset: usize) -> Option<&Mention> {
        self.mentions().iter().find(|mention| mention.range.start <= offset && offset <= mention.range.end)
    }

    pub fn declared(&self, kind: Kind) -> impl Iterator<Item = &Mention> {
        self.mentions().iter().filter(move |mention| mention.declares && mention.kind == kind)
    }

    /// Other programs keep their settings in RON too.
    pub fn is_foreign(&self) -> bool {
        let fields = Walk::new(&self.text).filter_map(|event| match event {
            Event::Word(word) if word.spot.owner == Owner::Scene && word.spot.field.is_none() => Some(word.text),
            _ => None,
        });
        let fields = Vec::from_iter(fields.take(3));
        let is_near =
            |field: &&str| !hotset_format::text::suggestion(field, Owner::Scene.fields().iter().copied()).is_empty();
        self.language == Language::Scene
            && fields.len() > 1
            && !fields.iter().any(is_near)
            && !self.text.contains("Scene(")
    }
}

/// With the time at which it was saved.
type Dated = (Option<SystemTime>, Rc<Source>);

#[derive(Default)]
pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub encoding: Encoding,
    /// Each with the URI that the editor knows it by.
    pub open: BTreeMap<PathBuf, (String, Rc<Source>)>,
    pub files: FileSource,
    on_disk: RefCell<FxHashMap<PathBuf, Dated>>,
    /// For each file, those that name it. Made when it is first needed.
    users: OnceCell<FxHashMap<PathBuf, Vec<PathBuf>>>,
}

impl Workspace {
    /// `None` closes it.
    pub fn set_text(&mut self, uri: &str, text: Option<Arc<str>>) -> Option<PathBuf> {
        let path = self.files.set_text(&text::path_of(uri)?, text.clone());
        let source =
            |text| Some(Source { language: Language::of(&path)?, path: path.clone(), text, mentions: OnceCell::new() });
        match text.and_then(source) {
            Some(source) => self.open.insert(path.clone(), (uri.to_owned(), Rc::new(source))),
            None => self.open.remove(&path),
        };
        Some(path)
    }

    /// For when files may have come, gone or changed what they name.
    pub fn forget_users(&mut self) {
        self.users.take();
    }

    pub fn uri(&self, path: &Path) -> String {
        self.open.get(path).map_or_else(|| text::uri_of(path), |(uri, _)| uri.clone())
    }

    pub fn lines<'a>(&self, source: &'a Source) -> Lines<'a> {
        Lines::new(&source.text, self.encoding)
    }

    /// A file that is named as a shader is one, whatever its extension.
    pub fn source(&self, path: &Path) -> Option<Rc<Source>> {
        if let Some((_, open)) = self.open.get(path) {
            return Some(open.clone());
        }
        let language = Language::of(path)
            .or_else(|| hotset_format::table::FileKind::of(path).is_none().then_some(Language::Glsl))?;
        let modified = std::fs::metadata(path).ok()?.modified().ok();
        if let Some((_, kept)) = self.on_disk.borrow().get(path).filter(|(then, _)| *then == modified) {
            return Some(kept.clone());
        }
        let text = hotset_format::text::decode(&self.files.read(path, limits::SCENE_BYTES).ok()?).into();
        let source = Rc::new(Source { path: path.to_owned(), language, text, mentions: OnceCell::new() });
        self.on_disk.borrow_mut().insert(path.to_owned(), (modified, source.clone()));
        Some(source)
    }

    pub fn is_unsaved(&self, source: &Source) -> bool {
        let saved = FileSource::default().read(&source.path, limits::SCENE_BYTES);
        !saved.is_ok_and(|bytes| hotset_format::text::decode(&bytes) == *source.text)
    }

    /// The real path of the file that a name in another means.
    pub fn resolve(&self, from: &Path, name: &str) -> Option<PathBuf> {
        let found = paths::look_up(&self.files, &mut Default::default(), name, from.parent()?, &self.folders).found?;
        Some(paths::real(&found)).filter(|found| !found.is_dir())
    }

    /// Each name of a file in it, with the file.
    pub fn links<'a>(&self, source: &'a Source) -> Vec<(&'a Mention, PathBuf)> {
        let mut found = FxHashMap::default();
        let files = source.mentions().iter().filter(|mention| matches!(mention.kind, Kind::File(_)));
        let mut resolve = |name| found.entry(name).or_insert_with(|| self.resolve(&source.path, name)).clone();
        files.filter_map(|mention| Some((mention, resolve(source.name(mention))?))).collect()
    }

    /// Returns the open files, and those in the editor's folders and in the projects of the open files. Each path has
    /// its real folder.
    pub fn all_files(&self) -> BTreeSet<PathBuf> {
        let mut top_folders: BTreeSet<&Path> = self.folders.iter().map(PathBuf::as_path).collect();
        for path in self.open.keys().filter(|path| !self.folders.iter().any(|folder| path.starts_with(folder))) {
            top_folders.insert(lookup::opened_root(&Disk, path));
        }
        let mut waiting: VecDeque<PathBuf> = top_folders.into_iter().map(Path::to_owned).collect();
        let mut files: BTreeSet<PathBuf> = self.open.keys().cloned().collect();
        let mut entries_left = MOST_ENTRIES;
        while let Some(folder) = waiting.pop_front() {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten().take(entries_left) {
                entries_left -= 1;
                let path = entry.path();
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    files.insert(path);
                } else if !listing::is_hidden_or_built(&path) {
                    waiting.push_back(path);
                }
            }
        }
        files
    }

    /// Returns the scenes, models and shaders among `all_files`, and the includes that those lead to.
    pub fn all_sources(&self) -> Vec<Rc<Source>> {
        let files = self.all_files();
        self.below(files.iter().filter(|path| Language::of(path).is_some()).map(|path| paths::real(path)))
    }

    pub fn users_of(&self, path: &Path) -> &[PathBuf] {
        let find = || {
            let mut users: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
            for source in self.all_sources() {
                for named in BTreeSet::from_iter(self.links(&source).into_iter().map(|(_, named)| named)) {
                    users.entry(named).or_default().push(source.path.clone());
                }
            }
            users
        };
        self.users.get_or_init(find).get(path).map_or(&[], Vec::as_slice)
    }

    fn reach(
        &self,
        starts: impl IntoIterator<Item = PathBuf>,
        next: impl Fn(&Source) -> Vec<PathBuf>,
    ) -> Vec<Rc<Source>> {
        let (mut waiting, mut seen, mut found) = (Vec::from_iter(starts), BTreeSet::new(), Vec::new());
        while let Some(path) = waiting.pop() {
            if let Some(source) = seen.insert(path.clone()).then(|| self.source(&path)).flatten() {
                waiting.extend(next(&source));
                found.push(source);
            }
        }
        found
    }

    /// It, and all that lead to it.
    pub fn above(&self, path: &Path) -> Vec<Rc<Source>> {
        self.reach([path.to_owned()], |source| self.users_of(&source.path).to_vec())
    }

    /// These, and all that they lead to.
    pub fn below(&self, paths: impl IntoIterator<Item = PathBuf>) -> Vec<Rc<Source>> {
        self.reach(paths, |source| self.links(source).into_iter().map(|(_, named)| named).collect())
    }

    /// The files to open in order to see this one as it is really used. Those that are open come first.
    pub fn roots_of(&self, source: &Source) -> Vec<PathBuf> {
        if source.language == Language::Scene {
            return vec![source.path.clone()];
        }
        let is_top = |above: &&Rc<Source>| above.language == Language::Scene || self.users_of(&above.path).is_empty();
        let mut roots = Vec::from_iter(self.above(&source.path).iter().filter(is_top).map(|root| root.path.clone()));
        roots.sort_by_key(|root| (!self.open.contains_key(root), Language::of(root) != Some(Language::Scene)));
        roots.truncate(MOST_ROOTS);
        // Files that only include each other have no top.
        if roots.is_empty() { vec![source.path.clone()] } else { roots }
    }
}
