//! Facts about meshes and images. A mesh is loaded when it is first asked about, and again when its file changes.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hotset_assets::loader::{Loader, Watching};
use hotset_assets::opening::Opening;
use hotset_format::scene::literal;
use hotset_format::table::FileKind;
use hotset_scene::Snapshot;
use indicatif::HumanCount;
use rustc_hash::FxHashMap;

use crate::mentions::{Kind, Language, MESHES};
use crate::workspace::Workspace;

/// The longest that a request waits for a mesh. A larger mesh goes on loading, and is ready for a later request.
const LOAD_TIMEOUT: Duration = Duration::from_secs(2);
/// The most names of one kind that a mesh's description lists.
const MAX_LISTED_NAMES: usize = 12;

#[derive(Clone, Default)]
pub struct MeshFacts {
    /// The mesh's counts, size and names, as text for a hover.
    pub description: String,
    names: Vec<(Kind, String)>,
}

impl MeshFacts {
    /// Lists the mesh's nodes, clips, morph targets, materials or variants.
    pub fn names_of(&self, wanted: Kind) -> impl Iterator<Item = &str> {
        self.names.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, name)| name.as_str())
    }

    fn new(snapshot: &Snapshot) -> Self {
        let Some(model) = snapshot.models.iter().flatten().find(|model| !model.is_placeholder()) else {
            return Self::default();
        };
        let summary = snapshot.summarise(0..snapshot.layout.placements.len(), None);
        let sides = summary.size().unwrap_or_default().to_array();
        let size = sides.map(|side| literal::numbers(&[literal::rounded(side, side / 1000.0)])).join(" x ");
        let triangles = HumanCount(summary.triangles as u64);
        let vertices = HumanCount(summary.vertices as u64);
        let description = format!("{triangles} triangles, {vertices} vertices, {size}");

        let mut facts = Self { description, names: Vec::new() };
        let mesh = &model.mesh;
        let morph_targets = model.morph_targets(&model.rest);
        facts.add_names(Kind::Material, "Materials", model.materials.iter().map(|material| &material.pbr.name[..]));
        facts.add_names(Kind::Clip, "Animations", mesh.clips.iter().map(|clip| &clip.name[..]));
        facts.add_names(Kind::Morph, "Morph targets", morph_targets.into_iter().map(|(name, _)| name));
        facts.add_names(Kind::Variant, "Variants", mesh.variants.iter().map(String::as_str));
        facts.add_names(Kind::Node, "Nodes", mesh.nodes.iter().map(|node| &node.name[..]));
        facts
    }

    fn add_names<'a>(&mut self, kind: Kind, title: &str, names: impl Iterator<Item = &'a str>) {
        let mut names: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
        if names.is_empty() {
            return;
        }
        self.names.extend(names.iter().map(|&name| (kind, name.to_owned())));
        if names.len() > MAX_LISTED_NAMES {
            names.truncate(MAX_LISTED_NAMES);
            names.push("...");
        }
        self.description += &format!("\n\n{title}: {}", names.join(", "));
    }
}

enum MeshState {
    Loading { loader: Loader, latest: Option<Arc<Snapshot>> },
    Loaded(MeshFacts),
}

impl MeshState {
    /// Returns `None` if the mesh is still loading after [`LOAD_TIMEOUT`].
    fn wait_for_facts(&mut self) -> Option<MeshFacts> {
        let deadline = Instant::now() + LOAD_TIMEOUT;
        loop {
            match self {
                Self::Loaded(facts) => return Some(facts.clone()),
                Self::Loading { loader, latest } => {
                    let update =
                        loader.updates.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()?;
                    if update.snapshot.is_some() {
                        *latest = update.snapshot;
                    }
                    if update.status.pending.is_empty()
                        && let Some(snapshot) = latest
                    {
                        *self = Self::Loaded(MeshFacts::new(snapshot));
                    }
                }
            }
        }
    }
}

struct CachedMesh {
    modified: Option<SystemTime>,
    state: MeshState,
}

#[derive(Default)]
pub struct Assets {
    meshes: RefCell<FxHashMap<PathBuf, CachedMesh>>,
}

impl Assets {
    /// Returns the facts of a mesh file, or of the mesh that a `.model` file names.
    pub fn mesh(&self, workspace: &Workspace, path: &Path) -> Option<MeshFacts> {
        let Some(model) = workspace.source(path).filter(|source| source.language == Language::Model) else {
            return self.load_mesh(path);
        };
        let links = workspace.links(&model);
        let (_, mesh) = links.iter().rfind(|(mention, _)| mention.kind == Kind::File(MESHES))?;
        if FileKind::of(mesh) == Some(FileKind::Mesh) { self.load_mesh(mesh) } else { None }
    }

    fn load_mesh(&self, path: &Path) -> Option<MeshFacts> {
        let opening = Opening::choose(path).ok().filter(Opening::is_bare_mesh)?;
        let modified = std::fs::metadata(path).ok()?.modified().ok();
        let mut meshes = self.meshes.borrow_mut();
        if meshes.get(path).is_none_or(|cached| cached.modified != modified) {
            let loader = Loader::start(opening, Default::default(), Watching::No, || {});
            meshes.insert(path.to_owned(), CachedMesh { modified, state: MeshState::Loading { loader, latest: None } });
        }
        meshes.get_mut(path)?.state.wait_for_facts()
    }
}

/// Describes an image's size, for which only its header is read.
pub fn image_size(path: &Path) -> Option<String> {
    let reader = image::ImageReader::open(path).ok()?.with_guessed_format().ok()?;
    let (width, height) = reader.into_dimensions().ok()?;
    Some(format!("{width}x{height} pixels"))
}
