//! Joins loaded values into a snapshot, redoing only the parts whose inputs changed.

mod fetch;
mod models;
mod nesting;
mod overlays;
mod settings;
mod shaders;
mod styles;

use std::path::Path;
use std::sync::Arc;

use fetch::{Absent, Fetched, Fetcher, Uses};
use nesting::Nested;
use overlays::Overlays;
use rustc_hash::FxHashMap;
use shaders::Stages;
use styles::Styler;

use super::Options;
use super::graph::Graph;
use super::jobs::Kind;
use super::links::Links;
use super::opening::{Opening, file_name};
use crate::format::diagnostic::{self, Place, Severity};
use crate::format::mesh::Bounds;
use crate::format::scene::{self, SceneFile, literal};
use crate::scene::Snapshot;
use crate::scene::layout::Layout;
use crate::scene::model::Model;

struct KeptModel {
    /// The last one that was whole, through any failure.
    model: Option<Arc<Model>>,
    absent: Option<Absent>,
    uses: Uses,
    used: bool,
}

#[derive(Default)]
struct KeptLayout {
    nested: Nested,
    /// By model: what its placements showed before they named it.
    stand_ins: Vec<Option<Arc<Model>>>,
    roots: Vec<Arc<SceneFile>>,
    overlay_revision: u64,
    uses: Uses,
}

pub struct Resolver {
    opening: Opening,
    options: Options,
    pub overlays: Overlays,
    /// Placements that come from outside the files.
    pub extras: Option<Arc<SceneFile>>,
    /// The last root that loaded or was made up.
    root: Arc<SceneFile>,
    layout: KeptLayout,
    models: FxHashMap<Arc<Path>, KeptModel>,
    stages: Stages,
    settings: settings::Kept,
    last: Option<Arc<Snapshot>>,
}

impl Resolver {
    pub fn new(opening: Opening, options: Options) -> Self {
        let root = Snapshot::empty(opening.path()).root;
        let (overlays, layout, models, stages, settings) = Default::default();
        Self { opening, options, overlays, extras: None, root, layout, models, stages, settings, last: None }
    }

    pub fn resolve(&mut self, graph: &mut Graph, links: &mut Links) -> Arc<Snapshot> {
        let mut fetcher = Fetcher::new(graph, links);
        if let Ok(root) = self.root(&mut fetcher) {
            self.root = root;
        }
        let root = self.overlays.over(self.root.clone());
        self.lay_out(&mut fetcher, [root.clone()].into_iter().chain(self.extras.clone()).collect());

        let count = self.layout.nested.models.len();
        let model_at = |index: usize| {
            let fetched = self.layout.nested.models[index]
                .clone()
                .ok_or(Absent::Failed)
                .and_then(|path| self.model(&mut fetcher, &path));
            let stand_in = &mut self.layout.stand_ins[index];
            *stand_in = stand_in.take().filter(|_| fetched.is_err());
            match fetched {
                Ok(model) => Some(model),
                Err(why) => stand_in.clone().or_else(|| (why == Absent::Failed).then(Model::placeholder)),
            }
        };
        let models = (0..count).map(model_at).collect();
        self.settings
            .update(&mut Styler { fetcher: &mut fetcher, stages: &mut self.stages, options: &self.options }, &root);
        self.models.retain(|_, kept| std::mem::take(&mut kept.used));

        let mut diagnostics = fetcher.into_diagnostics();
        diagnostics.extend(self.layout.uses.diagnostics.iter().chain(&self.settings.uses.diagnostics).cloned());
        let in_order = self.layout.nested.models.iter().flatten().filter_map(|path| self.models.get(path));
        diagnostics.extend(in_order.flat_map(|kept| &kept.uses.diagnostics).cloned());

        let (layout, passes, sky) =
            (self.layout.nested.layout.clone(), self.settings.passes.clone(), self.settings.sky.clone());
        let mut snapshot = Snapshot { root, layout, models, passes, sky, bounds: Bounds::EMPTY, diagnostics };
        snapshot.bounds = snapshot.measure_bounds();
        snapshot.diagnostics.extend(snapshot.too_many_lights());
        diagnostic::tidy(&mut snapshot.diagnostics);
        let snapshot = self.last.insert(Arc::new(snapshot)).clone();
        self.stages.sweep();
        snapshot
    }

    /// The opened scene, or one made up to hold what was opened.
    fn root(&mut self, fetcher: &mut Fetcher) -> Fetched<Arc<SceneFile>> {
        let path: Arc<Path> = self.opening.path().into();
        let (text, places) = match self.opening.clone() {
            Opening::Scene(_) => {
                let found = fetcher.locate(&path, &file_name(&path), Severity::Error, || Place::whole(&path))?;
                return fetcher.read(Kind::Scene, &found);
            }
            Opening::Effect(_) => {
                let shader = literal::string(&file_name(&path));
                (
                    format!(
                        "Scene(\n    background: (0, 0, 0),\n    post: [\n        (shader: {shader}),\n    ],\n)\n"
                    ),
                    Vec::new(),
                )
            }
            Opening::Row { names, .. } => {
                let places = names.iter().map(|name| Place::whole(&path.with_file_name(name).into()));
                (self.row(fetcher, &path, &names), places.collect())
            }
        };
        if text == self.root.text {
            return Ok(self.root.clone());
        }
        scene::translated(&path, text, places).map(Arc::new).or_else(|error| fetcher.fail(error))
    }

    /// The text of a scene with the models side by side. A single one stays where it is.
    fn row(&mut self, fetcher: &mut Fetcher, path: &Path, names: &[String]) -> String {
        let mut measure = |name: &String| {
            let found = fetcher.follow(path, name, false).0.filter(|_| names.len() > 1)?;
            self.model(fetcher, &found).ok().map(|model| model.bounds)
        };
        let boxes: Vec<Bounds> = names.iter().map(|name| measure(name).unwrap_or_default().or_unit()).collect();
        let gap = boxes.iter().map(|bounds| bounds.size().x).sum::<f32>() / boxes.len() as f32 / 4.0;
        let (mut text, mut edge) = ("Scene(\n    models: [\n".to_owned(), boxes[0].min.x);
        for (name, bounds) in names.iter().zip(boxes) {
            let position = literal::numbers(&[literal::rounded(edge - bounds.min.x, gap / 10.0), 0.0, 0.0]);
            text += &format!("        (model: {}, position: {position}),\n", literal::string(name));
            edge += bounds.size().x + gap;
        }
        text + "    ],\n)\n"
    }

    fn lay_out(&mut self, fetcher: &mut Fetcher, roots: Vec<Arc<SceneFile>>) {
        let kept = &mut self.layout;
        let same_roots =
            kept.roots.len() == roots.len() && kept.roots.iter().zip(&roots).all(|(old, new)| Arc::ptr_eq(old, new));
        if same_roots && kept.overlay_revision == self.overlays.revision && fetcher.still_holds(&kept.uses) {
            return;
        }
        let (nested, uses) = fetcher.noting(|fetcher| nesting::nest(fetcher, &mut self.overlays, &roots, &kept.nested));
        (kept.roots, kept.overlay_revision, kept.uses) = (roots, self.overlays.revision, uses);
        match nested {
            Ok(nested) => {
                let is_new = |path: &Option<Arc<Path>>| {
                    path.as_ref().and_then(|path| self.models.get(path)).is_none_or(|kept| kept.model.is_none())
                };
                kept.stand_ins = stand_ins(self.last.as_deref(), &nested.layout, nested.models.iter().map(is_new));
                kept.nested = nested;
            }
            Err(error) => kept.uses.diagnostics.push(error),
        }
    }

    fn model(&mut self, fetcher: &mut Fetcher, path: &Arc<Path>) -> Fetched<Arc<Model>> {
        if !self.models.get(path).is_some_and(|kept| fetcher.still_holds(&kept.uses)) {
            let before = self.models.remove(path).and_then(|kept| kept.model);
            let (stages, options) = (&mut self.stages, &self.options);
            let (made, uses) = fetcher
                .noting(|fetcher| models::model(&mut Styler { fetcher, stages, options }, path, before.as_deref()));
            self.models.insert(
                path.clone(),
                KeptModel { absent: made.as_ref().err().copied(), model: made.ok().or(before), uses, used: true },
            );
        }
        let kept = self.models.get_mut(path).expect("it was just made or checked");
        kept.used = true;
        kept.model.clone().ok_or(kept.absent.unwrap_or(Absent::Failed))
    }
}

/// For each model that `is_new`, what stood in its first placement's spot: with the same name, position and parent.
fn stand_ins(last: Option<&Snapshot>, layout: &Layout, is_new: impl Iterator<Item = bool>) -> Vec<Option<Arc<Model>>> {
    fn spot(layout: &Layout, index: usize) -> (Option<u64>, Option<&str>, [u32; 3]) {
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
        // One that is still there with a model of its own has not made way.
        let made_way = |old: &Layout, index: usize, model: &Model| {
            let placement = &old.placements[index];
            let named = placement.spec.model.as_deref().unwrap_or("");
            !remaining.contains(&(placement.id, &placement.spec.model)) || !named.ends_with(&file_name(&model.path))
        };
        let gone = placed.filter(|(old, (index, model))| made_way(old, *index, model));
        gone.map(|(old, (index, model))| (spot(old, index), model)).collect::<FxHashMap<_, _>>()
    });
    let one = |(users, is_new): (&Vec<u32>, bool)| {
        let first = *users.first().filter(|_| is_new)? as usize;
        vacated.get(&spot(layout, first)).map(|&model| model.clone())
    };
    layout.users.iter().zip(is_new).map(one).collect()
}
