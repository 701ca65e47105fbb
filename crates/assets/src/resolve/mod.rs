//! Joins loaded values into a snapshot, redoing only the parts whose inputs changed.

mod effect;
pub mod extras;
mod fetch;
mod kit;
mod materials;
mod mesh_index;
mod models;
mod nesting;
mod overlays;
mod row;
mod settings;
mod shaders;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use extras::Extras;
use fetch::{Fetched, Fetcher, Memo, Uses};
use glam::Vec3;
use materials::MaterialBuilder;
use mesh_index::MeshIndices;
use nesting::Nested;
use overlays::Overlays;
use rustc_hash::{FxHashMap, FxHashSet};
use settings::Settings;
use shaders::StageCache;

use super::graph::Graph;
use super::links::Links;
use super::opening::Opening;
use super::{FollowedName, Options};
use hotset_format::diagnostic::{self, Diagnostic, Severity, Span};
use hotset_format::glsl::Shader;
use hotset_format::scene::{self, SceneFile};
use hotset_format::table::FileKind;
use hotset_format::text::file_name;
use hotset_scene::extent::Extent;
use hotset_scene::last_good::{Absent, LastGood};
use hotset_scene::layout::{Layout, PlacementId};
use hotset_scene::model::Model;
use hotset_scene::{Passes, Snapshot};

pub struct Resolver {
    opening: Opening,
    options: Options,
    pub overlays: Overlays,
    pub extras: Extras,
    /// The opened scene, or the one made up for what was opened.
    root: LastGood<Arc<SceneFile>>,
    /// Of what was opened, in that made-up scene.
    shift: Vec3,
    nested: Memo<Nested>,
    /// The files and the revision of the overlays that `nested` was last tried with.
    nested_from: (Vec<Arc<SceneFile>>, u64),
    /// By the layout's model numbers: what its placements showed before they named it.
    stand_ins: Vec<Option<Arc<Model>>>,
    models: FxHashMap<Arc<Path>, Memo<Arc<Model>>>,
    /// The models that this pass has asked for.
    wanted: FxHashSet<Arc<Path>>,
    stages: StageCache,
    /// Of the meshes of the models that this pass has made.
    indices: MeshIndices,
    settings: Memo<Settings>,
    /// Then every mesh gets them.
    passes_read_tangents: bool,
    extent: Extent,
    epoch: u64,
    /// What the last pass looked at outside its memos.
    uses: Uses,
    /// What the last snapshot said.
    said: Vec<Diagnostic>,
    /// The last one that was within the limits.
    snapshot: LastGood<Snapshot>,
    /// What there is until something has loaded.
    empty: Snapshot,
}

impl Resolver {
    pub fn new(opening: Opening, options: Options) -> Self {
        Self {
            empty: Snapshot::empty(opening.path()),
            opening,
            options,
            overlays: Overlays::default(),
            extras: Extras::default(),
            root: LastGood::default(),
            shift: Vec3::ZERO,
            nested: Memo::default(),
            nested_from: Default::default(),
            stand_ins: Vec::new(),
            models: FxHashMap::default(),
            wanted: FxHashSet::default(),
            stages: StageCache::default(),
            indices: MeshIndices::default(),
            settings: Memo::default(),
            passes_read_tangents: false,
            extent: Extent::default(),
            epoch: 0,
            uses: Uses::default(),
            said: Vec::new(),
            snapshot: LastGood::default(),
        }
    }

    pub fn resolve(&mut self, graph: &mut Graph, links: &mut Links) -> Arc<Snapshot> {
        let fetcher = &mut Fetcher::new(graph, links);
        let attempt = self.root(fetcher);
        self.root.record(attempt, std::mem::take(&mut fetcher.diagnostics));
        let root = self.overlays.over(self.root.value().unwrap_or(&self.empty.root).clone());
        let Settings { mut passes, posts, sky, .. } = self.settings(fetcher, &root);
        let extras = self.extras.scene(self.opening.path());
        self.lay_out(fetcher, [root.clone()].into_iter().chain(extras).collect());
        let (layout, paths) = match self.nested.result.value() {
            Some(nested) => (nested.layout.clone(), nested.models.clone()),
            None => Default::default(),
        };
        let models = paths.iter().enumerate().map(|(index, path)| self.shown_model(fetcher, index, path.as_ref()));
        let models: Vec<_> = models.collect();
        let wanted = std::mem::take(&mut self.wanted);
        self.models.retain(|path, _| wanted.contains(path));
        passes.redefined = self.redefined(fetcher, &passes, &models);

        let (bounds, diagnostics, epoch) = Default::default();
        let mut whole =
            Snapshot { root, layout, models, passes, posts, sky, bounds, shift: self.shift, diagnostics, epoch };
        whole.bounds = self.extent.measure(&whole);
        let is_only_moved = self.snapshot.value().is_some_and(|last| {
            last.layout.has_roster_of(&whole.layout) && last.has_models_of(&whole) && whole.passes.redefined.is_empty()
        });
        self.snapshot.record_result(whole.too_many_parts().map_or(Ok(whole), Err));
        let mut snapshot = self.snapshot.value().unwrap_or(&self.empty).clone();

        let of_models = paths.iter().flatten().filter_map(|path| self.models.get(path));
        let said = [&self.root.diagnostics, &self.nested.result.diagnostics, &self.settings.result.diagnostics];
        let said = said.into_iter().chain(of_models.map(|model| &model.result.diagnostics));
        snapshot.diagnostics.extend(said.chain([&self.snapshot.diagnostics]).flatten().cloned());
        snapshot.diagnostics.append(&mut fetcher.diagnostics);
        snapshot
            .diagnostics
            .extend([snapshot.too_many_lights(), snapshot.too_bright(), snapshot.too_far_out()].into_iter().flatten());
        diagnostic::tidy(&mut snapshot.diagnostics);
        let says_the_same = std::mem::replace(&mut self.said, snapshot.diagnostics.clone()) == self.said;
        self.epoch += u64::from(!(is_only_moved && says_the_same));
        snapshot.epoch = self.epoch;
        self.stages.sweep();
        self.indices = MeshIndices::default();
        self.uses = std::mem::take(&mut fetcher.uses);
        Arc::new(snapshot)
    }

    /// Returns every name that the last snapshot rests on, sorted.
    pub fn followed_names(&self, graph: &Graph, links: &Links) -> Vec<FollowedName> {
        let of_memos =
            [self.nested.uses(), self.settings.uses()].into_iter().chain(self.models.values().map(Memo::uses));
        let all_uses = of_memos.flatten().chain([&self.uses]);
        let names: BTreeSet<FollowedName> = all_uses.flat_map(|uses| uses.followed_names(graph, links)).collect();
        names.into_iter().collect()
    }

    fn settings(&mut self, fetcher: &mut Fetcher, root: &Arc<SceneFile>) -> Settings {
        let last_root = self.settings.result.value().map(|kept| &kept.root);
        let is_same_root = last_root.is_some_and(|last| Arc::ptr_eq(last, root));
        // A scene that was translated brings shaders with it.
        let are_same =
            last_root.is_some_and(|last| last.scene.has_settings_of(&root.scene) && root.embedded.is_empty());
        let holds = (is_same_root || are_same) && self.settings.still_holds(fetcher);
        self.epoch += u64::from(!holds);
        // What they hold knows its place in the text, which may have shifted.
        if !is_same_root || !holds {
            let (stages, options) = (&mut self.stages, &self.options);
            self.settings.redo(fetcher, |fetcher, before| {
                Ok(settings::settings(
                    &mut MaterialBuilder { fetcher, stages, options, embedded: &root.embedded },
                    root,
                    before,
                ))
            });
        }
        let settings = self.settings.result.get().expect("it cannot fail");
        let mut drawing = settings
            .passes
            .plan
            .passes
            .iter()
            .zip(&settings.passes.materials)
            .filter(|(pass, _)| pass.spec.draw.is_some());
        let read_tangents = drawing.any(|(_, material)| material.reads_tangents());
        if std::mem::replace(&mut self.passes_read_tangents, read_tangents) != read_tangents {
            self.models.values_mut().for_each(Memo::invalidate);
        }
        settings
    }

    /// Where that fails, or is still loading, a model's shader is used as it is.
    fn redefined(
        &mut self,
        fetcher: &mut Fetcher,
        passes: &Passes,
        models: &[Option<Arc<Model>>],
    ) -> Vec<(usize, Arc<Shader>, Arc<Shader>)> {
        let mut redefined = Vec::new();
        for (index, pass) in passes.plan.passes.iter().enumerate() {
            if pass.shaders.is_empty() && !pass.spec.defines.is_empty() {
                for shader in
                    models.iter().flatten().flat_map(|model| &model.materials).filter_map(|material| material.shader())
                {
                    let under = self.stages.redefined(fetcher, shader, &pass.spec.defines);
                    redefined.extend(under.map(|under| (index, shader.clone(), under)));
                }
            }
        }
        redefined
    }

    /// `None` while it loads for the first time.
    fn shown_model(&mut self, fetcher: &mut Fetcher, index: usize, path: Option<&Arc<Path>>) -> Option<Arc<Model>> {
        let attempt = path.ok_or(Absent::Failed).and_then(|path| self.model(fetcher, path));
        if attempt.is_ok() {
            self.stand_ins[index] = None;
        }
        LastGood::after(self.stand_ins[index].clone(), attempt).or_placeholder(Model::placeholder).ok()
    }

    fn root(&mut self, fetcher: &mut Fetcher) -> Fetched<Arc<SceneFile>> {
        let path: Arc<Path> = self.opening.path().into();
        let (text, names) = match self.opening.clone() {
            Opening::Scene(_) => {
                let found = fetcher.locate(&path, &file_name(&path), Severity::Error, || Span::whole(&path))?;
                return fetcher.read(FileKind::of(&path).unwrap_or(FileKind::Scene), &found);
            }
            Opening::Effect { files, .. } => {
                let translation = effect::translate(fetcher, &path, &files, &self.options)?;
                return match self.root.value().filter(|root| translation.is(root)) {
                    Some(same) => Ok(same.clone()),
                    None => translation.into_scene(&path).map(Arc::new).or_else(|error| fetcher.fail(error)),
                };
            }
            Opening::Row { names, .. } => {
                let text;
                (text, self.shift) = row::scene(&names, &self.models_named(fetcher, &names));
                (text, names)
            }
            Opening::Kit(_) => {
                let names = kit::names(fetcher, &path);
                (kit::scene(&names, &self.models_named(fetcher, &names)), names)
            }
        };
        if let Some(same) = self.root.value().filter(|root| root.text == text) {
            return Ok(same.clone());
        }
        let spans = names.iter().map(|name| Span::whole(&path.with_file_name(name).into())).collect();
        scene::translated(&path, text, spans).map(Arc::new).or_else(|error| fetcher.fail(error))
    }

    /// Each is `None` until it has loaded.
    fn models_named(&mut self, fetcher: &mut Fetcher, names: &[String]) -> Vec<Option<Arc<Model>>> {
        let path = self.opening.path().to_owned();
        let load = |name: &String| {
            let found = fetcher.follow(&path, name, false).0?;
            self.model(fetcher, &found).ok()
        };
        names.iter().map(load).collect()
    }

    fn lay_out(&mut self, fetcher: &mut Fetcher, roots: Vec<Arc<SceneFile>>) {
        let (old_roots, old_revision) = &self.nested_from;
        let is_same = old_roots.iter().map(Arc::as_ptr).eq(roots.iter().map(Arc::as_ptr));
        if is_same && *old_revision == self.overlays.revision && self.nested.still_holds(fetcher) {
            return;
        }
        if !self.nested.amend(fetcher, |fetcher, last| last.moved(fetcher, &mut self.overlays, &roots)) {
            self.lay_out_anew(fetcher, &roots);
        }
        self.nested_from = (roots, self.overlays.revision);
    }

    fn lay_out_anew(&mut self, fetcher: &mut Fetcher, roots: &[Arc<SceneFile>]) {
        self.nested.redo(fetcher, |fetcher, earlier| {
            let nested =
                nesting::nest(fetcher, &mut self.overlays, roots, earlier).or_else(|error| fetcher.fail(error))?;
            let has_loaded =
                |path: &Arc<Path>| self.models.get(path).is_some_and(|model| model.result.value().is_some());
            let is_new = nested.models.iter().map(|path| !path.as_ref().is_some_and(has_loaded));
            self.stand_ins = stand_ins(self.snapshot.value(), &nested.layout, is_new);
            Ok(nested)
        });
    }

    fn model(&mut self, fetcher: &mut Fetcher, path: &Arc<Path>) -> Fetched<Arc<Model>> {
        self.wanted.insert(path.clone());
        let model = self.models.entry(path.clone()).or_default();
        if !model.still_holds(fetcher) {
            let (stages, options, tangents) = (&mut self.stages, &self.options, self.passes_read_tangents);
            model.redo(fetcher, |fetcher, before| {
                models::model(
                    &mut MaterialBuilder { fetcher, stages, options, embedded: &[] },
                    &mut self.indices,
                    path,
                    tangents,
                    before.map(Arc::as_ref),
                )
            });
        }
        model.result.get()
    }
}

/// For each model that `is_new`, what stood in its first placement's spot: with the same name, position and parent.
fn stand_ins(last: Option<&Snapshot>, layout: &Layout, is_new: impl Iterator<Item = bool>) -> Vec<Option<Arc<Model>>> {
    fn spot(layout: &Layout, index: usize) -> (Option<PlacementId>, Option<&str>, [u32; 3]) {
        let placement = &layout.placements[index];
        let position =
            if placement.spec.name.is_some() { [0; 3] } else { placement.spec.position.to_array().map(f32::to_bits) };
        (placement.parent.map(|parent| layout.placements[parent as usize].id), placement.spec.name.as_deref(), position)
    }
    let vacated = std::cell::LazyCell::new(|| {
        let remaining: rustc_hash::FxHashSet<_> =
            layout.placements.iter().map(|placement| (placement.id, &placement.spec.model)).collect();
        let placed = last
            .into_iter()
            .flat_map(|last| last.placed(|model| !model.is_placeholder()).map(move |found| (&last.layout, found)));
        // One that is still there with a model of its own is not replaced.
        let is_replaced = |old: &Layout, index: usize, model: &Model| {
            let placement = &old.placements[index];
            let named = placement.spec.model.as_deref().unwrap_or("");
            !remaining.contains(&(placement.id, &placement.spec.model)) || !named.ends_with(&file_name(&model.path))
        };
        let gone = placed.filter(|(old, (index, model))| is_replaced(old, *index, model));
        gone.map(|(old, (index, model))| (spot(old, index), model)).collect::<FxHashMap<_, _>>()
    });
    let one = |(users, is_new): (&Vec<u32>, bool)| {
        let first = *users.first().filter(|_| is_new)? as usize;
        vacated.get(&spot(layout, first)).map(|&model| model.clone())
    };
    layout.roster.users.iter().zip(is_new).map(one).collect()
}
