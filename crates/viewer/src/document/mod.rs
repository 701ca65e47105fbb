//! All that belongs to the opened file. Opening another replaces it whole.

pub mod before;
pub mod extras;
pub mod live_scene;
pub mod picking;
pub mod selection;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use crate::Settings;
use crate::app::Wake;
use crate::document::extras::Extras;
use crate::document::live_scene::{Event, LiveScene};
use crate::document::selection::{Found, Item, Selected, Selection};
use crate::drawing::blank_watch::BlankWatch;
use crate::drawing::picture::Picture;
use crate::editing::editor::Editor;
use crate::editing::gizmo::HandleDrag;
use crate::library::Library;
use hotset_assets::files::FileSource;
use hotset_assets::loader::Command;
use hotset_assets::opening::Opening;
use hotset_assets::paths;
use hotset_format::mesh::Bounds;
use hotset_format::scene::{Address, Step};
use hotset_render::Renderer;
use hotset_scene::layout::PlacementId;
use hotset_scene::model::{Model, TextureBinding};
use hotset_scene::visibility::Visibility;
use hotset_scene::{Piece, Snapshot};

/// A texture by its name, in a placement's material of that name.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureId {
    pub placement: PlacementId,
    pub material: String,
    pub name: String,
}

pub struct Document {
    /// Differs from that of every other.
    pub serial: u64,
    pub live: LiveScene,
    pub picture: Picture,
    pub blank: BlankWatch,
    pub library: Library,
    pub selection: Selection,
    /// The innermost thing under the last click.
    pub clicked: Option<Item>,
    pub selection_box: Option<[Vec2; 2]>,
    pub visibility: Rc<Visibility>,
    pub editor: Editor,
    pub handle_drag: Option<HandleDrag>,
    pub extras: Extras,
    /// Knows which files an editor has unsaved text for.
    pub files: FileSource,
    /// The files that `files` has unsaved text for.
    unsaved_paths: BTreeSet<PathBuf>,
    /// What the user has done that `--control` is yet to be told of.
    pub events: Vec<Event>,
    pub measured: Vec<Vec3>,
    /// The share of the width, from the left, that shows the scene before the last save.
    pub wipe: Option<f32>,
    /// Played in place of those that the scene asks for.
    pub clip: Option<Rc<str>>,
    /// Shown in place of the picture.
    pub texture: Option<TextureId>,
}

impl Document {
    pub fn open(opening: Opening, settings: &Settings, renderer: &mut Renderer, wake: &Wake) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self {
            serial: OPENED.fetch_add(1, Ordering::Relaxed),
            library: Library::new(opening.path(), &settings.options),
            live: LiveScene::start(opening, &settings.options, settings.watching, renderer, wake.clone()),
            picture: Picture::default(),
            blank: BlankWatch::default(),
            selection: Selection::default(),
            clicked: None,
            selection_box: None,
            visibility: Rc::default(),
            editor: Editor::new(settings.read_only),
            handle_drag: None,
            extras: Extras::default(),
            files: FileSource::default(),
            unsaved_paths: BTreeSet::new(),
            events: Vec::new(),
            measured: Vec::new(),
            wipe: None,
            clip: None,
            texture: None,
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.live.scene.snapshot
    }

    pub fn selected(&self) -> Rc<Selected> {
        self.selection.in_scene(&self.live.scene)
    }

    /// The selection with all its copies, and without what lies under them.
    pub fn outlined_pieces(&self) -> Vec<Piece> {
        let (snapshot, selected) = (self.snapshot(), self.selected());
        let copies = selected.outline.iter().flat_map(|outline| outline.indices()).map(Found::Placement);
        let nodes = selected.last().filter(|last| last.node().is_some());
        let outlined = copies.filter(|&found| selected.has(found, snapshot)).chain(nodes);
        outlined.filter_map(|found| found.item(snapshot).piece()).collect()
    }

    /// What is written at these places in a file, which `host` brings in.
    pub fn items_at(&self, path: &Path, addresses: &[Address], host: Option<PlacementId>) -> Vec<Item> {
        let (snapshot, layout) = (self.snapshot(), &self.snapshot().layout);
        let inside =
            host.and_then(|host| layout.find(host)).map_or(0..layout.placements.len(), |host| layout.subtree(host));
        let firsts = FxHashMap::from_iter(inside.rev().map(|index| (layout.placements[index].entry, index)));
        let item = |address: &Address| match &address[..] {
            [Step::Field("lights"), Step::Index(number)] => Some(Item::Light { host, number: *number }),
            [Step::Field("views"), Step::Key(name)] => Some(Item::View(name[..].into())),
            _ => Some(Found::Placement(*firsts.get(&layout.entry_at(path, address)?)?).item(snapshot)),
        };
        addresses.iter().filter_map(item).collect()
    }

    /// A copy that is selected already stays so.
    pub fn select_line(&mut self, path: &Path, line: usize) -> Result<(), String> {
        let (snapshot, path) = (self.snapshot(), paths::real(path));
        let file = snapshot.layout.files.iter().find(|file| paths::real(&file.path) == path);
        let file = file.ok_or_else(|| format!("`{}` is no scene in the window", path.display()))?;
        let items = self.items_at(&file.path, file.placement_on(line).as_slice(), None);
        let found = items.first().and_then(|item| item.find(snapshot));
        if !self.selected().has(found.ok_or_else(|| format!("no placement is written on line {line}"))?, snapshot) {
            self.selection = Selection::of(items);
        }
        Ok(())
    }

    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        let real_path = self.files.set_text(path, text.clone());
        if text.is_some() {
            self.unsaved_paths.insert(real_path);
        } else {
            self.unsaved_paths.remove(&real_path);
        }
        self.live.loader.send(Command::SetText(path.to_owned(), text));
    }

    /// Goes back to the disk for every file that had an editor's unsaved text, and returns whether there was any.
    pub fn drop_unsaved_text(&mut self) -> bool {
        if self.unsaved_paths.is_empty() {
            return false;
        }
        self.cancel_edit();
        for path in std::mem::take(&mut self.unsaved_paths) {
            self.set_text(&path, None);
        }
        true
    }

    /// Around the selection, or else the scene.
    pub fn bounds_of_interest(&self) -> Bounds {
        let (snapshot, time) = (self.snapshot(), self.picture.time());
        let of_selection: Bounds = self.selected().all.iter().map(|found| found.bounds(snapshot, time)).collect();
        if of_selection.is_empty() { snapshot.bounds.or_unit() } else { of_selection }
    }

    /// With the model that has it, while it is there to show.
    pub fn shown_texture(&self) -> Option<(&Arc<Model>, &TextureBinding)> {
        let id = self.texture.as_ref()?;
        let model = self.snapshot().model_of(self.snapshot().layout.find(id.placement)?)?;
        let materials = model.materials.iter().filter(|material| material.pbr.name == id.material);
        Some((model, materials.flat_map(|material| material.all_textures()).find(|texture| texture.name == id.name)?))
    }
}
