//! All that belongs to the opened file. Opening another replaces it whole.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec3;

use super::blank_watch::BlankWatch;
use super::editor::Editor;
use super::extras::Extras;
use super::gizmo::HandleDrag;
use super::live_scene::{Event, LiveScene};
use super::picture::Picture;
use crate::assets::files::FileSource;
use crate::assets::loader::Command;
use crate::assets::paths;
use crate::format::mesh::Bounds;
use crate::scene::visibility::Visibility;
use crate::scene::{Piece, PieceIndex, Snapshot};

pub struct Document {
    /// Differs from that of every other.
    pub serial: u64,
    pub live: LiveScene,
    pub picture: Picture,
    pub blank: BlankWatch,
    pub selection: Option<Piece>,
    pub visibility: Rc<Visibility>,
    pub editor: Editor,
    pub handle_drag: Option<HandleDrag>,
    pub extras: Extras,
    /// Knows which files an editor has unsaved text for.
    pub files: FileSource,
    /// What the user has done that `--control` is yet to be told of.
    pub events: Vec<Event>,
    pub measured: Vec<Vec3>,
    /// The share of the width, from the left, that shows the scene before the last save.
    pub wipe: Option<f32>,
    /// Played in place of those that the scene asks for.
    pub clip: Option<Rc<str>>,
}

impl Document {
    pub fn new(live: LiveScene, read_only: bool) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self {
            serial: OPENED.fetch_add(1, Ordering::Relaxed),
            live,
            picture: Picture::default(),
            blank: BlankWatch::default(),
            selection: None,
            visibility: Rc::default(),
            editor: Editor::new(read_only),
            handle_drag: None,
            extras: Extras::default(),
            files: FileSource::default(),
            events: Vec::new(),
            measured: Vec::new(),
            wipe: None,
            clip: None,
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.live.scene.snapshot
    }

    /// `None` also while a reload has taken it away. It is selected again if it comes back.
    pub fn selected(&self) -> Option<PieceIndex> {
        self.snapshot().find(self.selection?)
    }

    /// For what the user has picked.
    pub fn select(&mut self, piece: Option<Piece>) {
        self.selection = piece;
        let place = self.selected().map(|selected| self.snapshot().layout.source(selected.placement));
        self.events.extend(place.map(|(file, address)| Event::Selected(file.place(&address))));
    }

    /// A copy of a grid that is selected already stays so.
    pub fn select_line(&mut self, path: &Path, line: usize) -> Result<(), String> {
        let (layout, path) = (&self.snapshot().layout, paths::real(path));
        let file = layout.files.iter().find(|file| paths::real(&file.path) == path);
        let file = file.ok_or_else(|| format!("`{}` is no scene in the window", path.display()))?;
        let spec = file.placement_on(line).and_then(|address| file.placement(&address).map(|spec| (spec, address)));
        let is_it = |&index: &usize| {
            spec.as_ref().is_some_and(|(spec, address)| {
                Arc::ptr_eq(&layout.placements[index].spec, spec) && layout.source(index).1 == *address
            })
        };
        let found = self
            .selected()
            .map(|selected| selected.placement)
            .into_iter()
            .chain(0..layout.placements.len())
            .find(is_it);
        let index = found.ok_or_else(|| format!("no placement is written on line {line}"))?;
        self.selection = Some(Piece { placement: layout.placements[index].id, node: None });
        Ok(())
    }

    pub fn set_text(&mut self, path: &Path, text: Option<Arc<str>>) {
        self.files.set_text(path, text.clone());
        self.live.loader.send(Command::SetText(path.to_owned(), text));
    }

    /// Around the selection, or else the scene.
    pub fn bounds_of_interest(&self) -> Bounds {
        let (snapshot, time) = (self.snapshot(), self.picture.time());
        let of_selection = self.selected().map(|PieceIndex { placement, node }| match node {
            Some(node) => snapshot.bounds_of_node(placement, node, time),
            None => snapshot.bounds_of(placement, time),
        });
        of_selection.filter(|bounds| !bounds.is_empty()).unwrap_or(snapshot.bounds.or_unit())
    }
}
