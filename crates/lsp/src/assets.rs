//! What is in meshes and images. Each is read when it is first asked about, and kept while its file stays the same.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use indicatif::HumanCount;
use rustc_hash::FxHashMap;

use super::mentions::{Kind, Language, MESHES};
use super::workspace::Workspace;
use hotset_assets::loader::{Loader, Watching};
use hotset_assets::opening::Opening;
use hotset_format::scene::literal;
use hotset_format::table::FileKind;
use hotset_scene::Snapshot;

/// A request waits this long. What is larger goes on loading, and is there for a later one.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct MeshFacts {
    pub description: String,
    pub names: Vec<(Kind, String)>,
}

enum Reading {
    Loading(Loader, Option<Arc<Snapshot>>),
    Done(MeshFacts),
}

#[derive(Default)]
pub struct Assets(RefCell<FxHashMap<PathBuf, (Option<SystemTime>, Reading)>>);

fn facts_of(snapshot: &Snapshot) -> MeshFacts {
    let Some(model) = snapshot.models.iter().flatten().find(|model| !model.is_placeholder()) else {
        return MeshFacts::default();
    };
    let (mesh, summary) = (&model.mesh, snapshot.summarise(0..snapshot.layout.placements.len(), None));
    let lists: [(Kind, &str, Vec<&str>); 5] = [
        (Kind::Material, "Materials", model.materials.iter().map(|material| &material.pbr.name[..]).collect()),
        (Kind::Clip, "Animations", mesh.clips.iter().map(|clip| &clip.name[..]).collect()),
        (Kind::Morph, "Morph targets", model.morph_targets(&model.rest).into_iter().map(|(name, _)| name).collect()),
        (Kind::Variant, "Variants", mesh.variants.iter().map(String::as_str).collect()),
        (Kind::Node, "Nodes", mesh.nodes.iter().map(|node| &node.name[..]).collect()),
    ];
    let size = summary
        .size()
        .unwrap_or_default()
        .to_array()
        .map(|side| literal::numbers(&[literal::rounded(side, side / 1000.0)]));
    let description = format!(
        "{} triangles, {} vertices, {}",
        HumanCount(summary.triangles as u64),
        HumanCount(summary.vertices as u64),
        size.join(" x ")
    );
    let mut facts = MeshFacts { description, names: Vec::new() };
    for (kind, title, mut names) in lists {
        names.retain(|name| !name.is_empty());
        if !names.is_empty() {
            facts.description += &format!(
                "\n\n{title}: {}{}",
                names[..names.len().min(12)].join(", "),
                if names.len() > 12 { ", ..." } else { "" }
            );
        }
        facts.names.extend(names.into_iter().map(|name| (kind, name.to_owned())));
    }
    facts
}

impl Assets {
    /// Of a mesh, or of the one that a model names.
    pub fn mesh(&self, workspace: &Workspace, path: &Path) -> Option<MeshFacts> {
        if let Some(model) = workspace.source(path).filter(|source| source.language == Language::Model) {
            let (_, mesh) =
                workspace.links(&model).into_iter().rfind(|(mention, _)| mention.kind == Kind::File(MESHES))?;
            return self.mesh(workspace, Some(&mesh).filter(|mesh| FileKind::of(mesh) == Some(FileKind::Mesh))?);
        }
        let opening = Opening::choose(path).ok().filter(Opening::is_bare_mesh)?;
        let (modified, mut all) = (std::fs::metadata(path).ok()?.modified().ok(), self.0.borrow_mut());
        if all.get(path).is_none_or(|(then, _)| *then != modified) {
            let loader = Loader::start(opening, Default::default(), Watching::No, || {});
            all.insert(path.to_owned(), (modified, Reading::Loading(loader, None)));
        }
        let ((_, reading), deadline) = (all.get_mut(path)?, Instant::now() + PATIENCE);
        loop {
            let (loader, snapshot) = match reading {
                Reading::Done(facts) => return Some(facts.clone()),
                Reading::Loading(loader, snapshot) => (loader, snapshot),
            };
            let update = loader.updates.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()?;
            *snapshot = update.snapshot.or(snapshot.take());
            if let Some(snapshot) = snapshot.take_if(|_| update.status.pending.is_empty()) {
                *reading = Reading::Done(facts_of(&snapshot));
            }
        }
    }
}

/// From its header alone.
pub fn image_size(path: &Path) -> Option<String> {
    let (width, height) = image::ImageReader::open(path).ok()?.with_guessed_format().ok()?.into_dimensions().ok()?;
    Some(format!("{width}x{height} pixels"))
}
