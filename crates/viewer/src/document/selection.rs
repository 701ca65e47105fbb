//! What is selected. An edit goes to where a thing is written, so all that is written there is outlined with it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashSet;

use hotset_format::mesh::Bounds;
use hotset_format::scene::{Address, Light, SceneFile, Step, entry_of};
use hotset_render::GpuScene;
use hotset_scene::layout::{EntryId, PlacementId};
use hotset_scene::{Piece, PieceIndex, Snapshot, Subset};

/// Something that can be selected. It means the same in any snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Piece(Piece),
    /// By its order in the opened scene, or in the one that `host` places.
    Light {
        host: Option<PlacementId>,
        number: usize,
    },
    View(Rc<str>),
}

/// An item in one snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Found {
    Placement(usize),
    Node { placement: usize, node: usize },
    Light { host: Option<usize>, number: usize },
    View(usize),
}

/// The same for items that are written in the same place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Entry(EntryId),
    Light(*const SceneFile, usize),
    Other(Found),
}

impl Item {
    pub fn find(&self, snapshot: &Snapshot) -> Option<Found> {
        Some(match self {
            Self::Piece(piece) => match snapshot.find(*piece)? {
                PieceIndex { placement, node: Some(node) } => Found::Node { placement, node },
                PieceIndex { placement, node: None } => Found::Placement(placement),
            },
            Self::Light { host, number } => {
                let host = if let Some(id) = host { Some(snapshot.layout.find(*id)?) } else { None };
                Some(Found::Light { host, number: *number }).filter(|found| found.light(snapshot).is_some())?
            }
            Self::View(name) => Found::View(snapshot.scene().views.names().position(|other| other == &**name)?),
        })
    }

    pub fn piece(&self) -> Option<Piece> {
        if let Self::Piece(piece) = self { Some(*piece) } else { None }
    }
}

fn file_of(snapshot: &Snapshot, host: Option<usize>) -> Option<&Arc<SceneFile>> {
    host.map_or(Some(&snapshot.root), |host| snapshot.layout.nested(host))
}

impl Found {
    pub fn item(self, snapshot: &Snapshot) -> Item {
        match self {
            Self::Placement(placement) => Item::Piece(snapshot.piece(PieceIndex { placement, node: None })),
            Self::Node { placement, node } => Item::Piece(snapshot.piece(PieceIndex { placement, node: Some(node) })),
            Self::Light { host, number } => {
                Item::Light { host: host.map(|host| snapshot.layout.placements[host].id), number }
            }
            Self::View(index) => Item::View(snapshot.scene().views.0[index].0[..].into()),
        }
    }

    /// Itself, or the one that has this node.
    pub fn placement(self) -> Option<usize> {
        match self {
            Self::Placement(placement) | Self::Node { placement, .. } => Some(placement),
            Self::Light { .. } | Self::View(_) => None,
        }
    }

    pub fn node(self) -> Option<usize> {
        if let Self::Node { node, .. } = self { Some(node) } else { None }
    }

    pub fn light(self, snapshot: &Snapshot) -> Option<&Light> {
        let Self::Light { host, number } = self else { return None };
        file_of(snapshot, host)?.scene.lights.get(number)
    }

    /// The placement that it is inside of, if it is not written in the opened file.
    pub fn host(self, snapshot: &Snapshot) -> Option<usize> {
        match self {
            Self::Placement(index) => snapshot.layout.host(index),
            Self::Node { placement, .. } => Some(placement),
            Self::Light { host, .. } => host,
            Self::View(_) => None,
        }
    }

    /// Where it is written; for a node, where its placement is.
    pub fn source(self, snapshot: &Snapshot) -> (&Arc<SceneFile>, Address) {
        match self {
            Self::Placement(placement) | Self::Node { placement, .. } => snapshot.layout.source(placement),
            Self::Light { host, number } => {
                (file_of(snapshot, host).unwrap_or(&snapshot.root), vec![Step::Field("lights"), Step::Index(number)])
            }
            Self::View(index) => (&snapshot.root, entry_of(&[], "views", &snapshot.scene().views.0[index].0)),
        }
    }

    /// As it is written.
    pub fn name(self, snapshot: &Snapshot) -> Option<&str> {
        match self {
            Self::Placement(index) => snapshot.layout.placements[index].spec.name.as_deref(),
            Self::Node { placement, node } => Some(&snapshot.model_of(placement)?.mesh.nodes.get(node)?.name),
            Self::Light { .. } => self.light(snapshot)?.name(),
            Self::View(index) => snapshot.scene().views.names().nth(index),
        }
    }

    pub fn label(self, snapshot: &Snapshot) -> String {
        match self {
            Self::Placement(index) => snapshot.layout.label(index),
            Self::Light { .. } => self.light(snapshot).map_or("", Light::label).to_owned(),
            Self::Node { .. } | Self::View(_) => self.name(snapshot).unwrap_or_default().to_owned(),
        }
    }

    /// Its labels from the top down, joined by slashes.
    pub fn path(self, snapshot: &Snapshot) -> String {
        match (self, self.host(snapshot)) {
            (Self::Placement(index), _) => snapshot.layout.path(index),
            (_, Some(host)) => format!("{}/{}", snapshot.layout.path(host), self.label(snapshot)),
            (_, None) => self.label(snapshot),
        }
    }

    /// Where a light or a view stands.
    pub fn point(self, snapshot: &Snapshot, time: f64) -> Option<Vec3> {
        match self {
            Self::Light { host, .. } => Some(snapshot.place_light(host, self.light(snapshot)?, time)?.position),
            Self::View(index) => snapshot.scene().views.0[index].1.position,
            Self::Placement(_) | Self::Node { .. } => None,
        }
    }

    pub fn bounds(self, snapshot: &Snapshot, time: f64) -> Bounds {
        match self {
            Self::Placement(index) => snapshot.bounds_of(index, time),
            Self::Node { placement, node } => snapshot.bounds_of_node(placement, node, time),
            Self::Light { .. } | Self::View(_) => {
                let reach = snapshot.bounds.or_unit().radius() / 10.0;
                Bounds::around(self.point(snapshot, time).into_iter().flat_map(|point| [point - reach, point + reach]))
            }
        }
    }

    fn identity(self, snapshot: &Snapshot) -> Identity {
        match self {
            Self::Placement(index) => Identity::Entry(snapshot.layout.placements[index].entry),
            Self::Light { host, number } => {
                Identity::Light(file_of(snapshot, host).map_or(std::ptr::null(), Arc::as_ptr), number)
            }
            other => Identity::Other(other),
        }
    }
}

/// What a selection comes to in one snapshot.
#[derive(Default)]
pub struct Selected {
    /// Each once, and none that lies under another. All are written in one file, and the last was picked last.
    pub all: Vec<Found>,
    pub outline: Option<Arc<Subset>>,
    identities: FxHashSet<Identity>,
}

impl Selected {
    fn new(items: &[Item], snapshot: &Snapshot) -> Self {
        let mut all = Vec::from_iter(items.iter().filter_map(|item| item.find(snapshot)));
        let Some(&last) = all.last() else { return Self::default() };
        let (layout, place) = (&snapshot.layout, |found: Found| (found.host(snapshot), found.source(snapshot).0));
        let (host, file) = place(last);
        let is_beside = |found| matches!(place(found), (other, own) if other == host && own.path == file.path);
        all.retain(|&found| if found.node().or(last.node()).is_some() { found == last } else { is_beside(found) });

        let mut identities = FxHashSet::default();
        all.retain(|found| identities.insert(found.identity(snapshot)));
        let is_taken = |index| identities.contains(&Found::Placement(index).identity(snapshot));
        all.retain(|found| !matches!(*found, Found::Placement(index) if layout.lineage(index).skip(1).any(is_taken)));

        let (mut outline, mut index) = (Subset { ranges: Vec::new(), node: last.node() }, 0);
        if let Found::Node { placement, .. } = last {
            outline.ranges.push(placement..placement + 1);
        }
        while index < layout.placements.len() {
            if !is_taken(index) {
                index += 1;
                continue;
            }
            let start = outline.ranges.pop_if(|before| before.end == index).map_or(index, |before| before.start);
            index = layout.subtree(index).end;
            outline.ranges.push(start..index);
        }
        Self { all, outline: (!outline.ranges.is_empty()).then(|| Arc::new(outline)), identities }
    }

    pub fn has(&self, found: Found, snapshot: &Snapshot) -> bool {
        self.identities.contains(&found.identity(snapshot))
    }

    pub fn last(&self) -> Option<Found> {
        self.all.last().copied()
    }

    /// Only these can be placed in the world, or put in a group.
    pub fn placements(&self) -> impl Iterator<Item = usize> {
        self.all.iter().filter_map(|found| if let Found::Placement(index) = found { Some(*index) } else { None })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Only,
    Add,
    /// Takes out what is selected, and adds the rest.
    Toggle,
}

/// An item stays while a reload has taken it away, and so is selected again if it comes back.
#[derive(Clone, Default)]
pub struct Selection {
    pub items: Rc<[Item]>,
    /// With the serial of its GPU scene.
    resolved: RefCell<Option<(u64, Rc<Selected>)>>,
}

impl Selection {
    pub fn of(items: impl IntoIterator<Item = Item>) -> Self {
        Self { items: items.into_iter().collect(), resolved: RefCell::default() }
    }

    pub fn in_scene(&self, scene: &GpuScene) -> Rc<Selected> {
        let mut kept = self.resolved.borrow_mut();
        kept.take_if(|(epoch, _)| *epoch != scene.epoch);
        kept.get_or_insert_with(|| (scene.epoch, Rc::new(Selected::new(&self.items, &scene.snapshot)))).1.clone()
    }

    pub fn with(&self, items: Vec<Item>, choice: Choice, scene: &GpuScene) -> Self {
        let (snapshot, old) = (&scene.snapshot, self.in_scene(scene));
        let identity = |item: &Item| Some(item.find(snapshot)?.identity(snapshot));
        match choice {
            Choice::Only => Self::of(items),
            Choice::Add => Self::of(self.items.iter().cloned().chain(items)),
            Choice::Toggle => {
                let toggled = FxHashSet::from_iter(items.iter().filter_map(identity));
                let stays = |item: &Item| {
                    identity(item).is_some_and(|own| old.identities.contains(&own) != toggled.contains(&own))
                };
                Self::of(self.items.iter().cloned().chain(items).filter(stays))
            }
        }
    }
}
