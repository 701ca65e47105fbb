//! A snapshot with everything that it needs on the GPU.
//!
//! Whatever is not ready, because an upload or the compiler is still at it, is taken from the stage before.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::look::Supplied;
use super::plan::{Plan, Widget};
use super::staged::{Preparation, StagedModel, StagedPass};
use super::uploads::{Deadline, GpuImage};
use super::variants::Lit;
use super::{Renderer, lint};
use crate::format::diagnostic::{self, Diagnostic};
use crate::scene::Snapshot;

#[derive(Clone)]
pub struct StagedSky {
    pub image: Rc<GpuImage>,
    pub diffuse: Rc<GpuImage>,
    pub specular: Rc<GpuImage>,
}

pub struct Stage {
    pub snapshot: Arc<Snapshot>,
    pub(super) models: Vec<Option<Rc<StagedModel>>>,
    pub(super) passes: Vec<Option<Rc<StagedPass>>>,
    pub(super) sky: Option<StagedSky>,
    /// The snapshot's, and the compiler's.
    pub diagnostics: Vec<Diagnostic>,
    /// If not, it should be prepared again.
    pub is_complete: bool,
    /// Differs from that of every other stage.
    pub serial: u64,
    /// The picture changes with time.
    pub is_animated: bool,
    pub(super) casters_move: bool,
    pub reads_pointer: bool,
    /// Plans for placements that have uniforms: by the model's own plan, and the uniforms.
    pub(super) plans: RefCell<FxHashMap<(*const Plan, u32), Rc<Plan>>>,
    /// Keeps alive what is on its way.
    _unfinished: Vec<Rc<dyn Any>>,
}

impl Renderer {
    pub fn prepare(&mut self, snapshot: Arc<Snapshot>, before: Option<&Stage>, deadline: Deadline) -> Stage {
        let mut work = Preparation {
            gpu: &self.gpu,
            cache: &self.cache,
            deadline,
            lit: Lit::of(&snapshot),
            ordered: snapshot.scene().ordered,
            unfinished: Vec::new(),
        };
        let earlier: FxHashMap<_, _> = before
            .iter()
            .flat_map(|stage| stage.models.iter().flatten())
            .map(|staged| (staged.model.path.as_os_str(), staged))
            .collect();
        let stage_model = |(index, model): (usize, &Option<Arc<crate::scene::model::Model>>)| {
            let model = model.as_ref()?;
            // A model that a placement has just been given takes over from the one that had its number, if that is gone.
            let replaced = || {
                let old = before?.models.get(index)?.as_ref()?;
                snapshot.models.iter().flatten().all(|kept| kept.path != old.model.path).then_some(old)
            };
            let earlier = earlier.get(model.path.as_os_str()).copied();
            work.model(model, earlier).or_else(|| earlier.or_else(replaced).cloned())
        };
        let models = snapshot.models.iter().enumerate().map(stage_model).collect();
        let passes = (0..snapshot.passes.len()).map(|index| {
            let earlier = before
                .and_then(|stage| stage.passes[snapshot.scene().same_pass_in(index, stage.snapshot.scene())?].as_ref());
            work.pass(snapshot.passes[index].as_ref()?, earlier).or_else(|| earlier.cloned())
        });
        let passes = passes.collect();
        let sky = snapshot.sky.as_ref().and_then(|sky| {
            let [image, diffuse, specular] =
                [&sky.image, &sky.light.diffuse, &sky.light.specular].map(|image| work.image(image));
            image
                .zip(diffuse)
                .zip(specular)
                .map(|((image, diffuse), specular)| StagedSky { image, diffuse, specular })
                .or_else(|| before?.sky.clone())
        });

        self.stages += 1;
        let mut stage = Stage {
            diagnostics: snapshot.diagnostics.clone(),
            is_complete: work.unfinished.is_empty(),
            _unfinished: work.unfinished,
            serial: self.stages,
            is_animated: false,
            casters_move: false,
            reads_pointer: false,
            plans: RefCell::default(),
            snapshot,
            models,
            passes,
            sky,
        };
        stage.take_stock();
        stage
    }
}

impl Stage {
    fn take_stock(&mut self) {
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        diagnostics.extend(self.models.iter().flatten().flat_map(|model| &model.diagnostics).cloned());
        diagnostics.extend(self.passes.iter().flatten().flat_map(|pass| &pass.diagnostics).cloned());
        lint::placements(self, &mut diagnostics);
        diagnostic::tidy(&mut diagnostics);
        self.diagnostics = diagnostics;

        let layout = &self.snapshot.layout;
        let in_use = self
            .models
            .iter()
            .zip(&layout.users)
            .filter(|(_, users)| !users.is_empty())
            .filter_map(|(model, _)| model.as_ref());
        let of_passes = self.passes.iter().flatten().filter_map(|pass| pass.plan.clone());
        let plans: Vec<Rc<Plan>> =
            in_use.flat_map(|model| model.main_plans.iter().flatten().cloned()).chain(of_passes).collect();
        self.reads_pointer = plans.iter().flat_map(|plan| plan.builtins()).any(|builtin| builtin.follows_the_pointer());
        let reads_clock = |plan: &Rc<Plan>| plan.builtins().any(|builtin| builtin.follows_the_clock());
        let shapes_itself = |plan: &Rc<Plan>| {
            !plan.look.recipe.shader.vertex.is_built_in() || plan.look.recipe.shader.fragment.symbols.uses("discard")
        };
        self.casters_move = !layout.moving.is_empty()
            || self.snapshot.playing(None).next().is_some()
            || plans.iter().any(|plan| reads_clock(plan) && shapes_itself(plan));
        self.is_animated = self.casters_move
            || plans.iter().any(|plan| reads_clock(plan) || plan.look.samples(Supplied::PreviousFrame));
    }

    /// `base` with a placement's uniforms on top.
    pub(super) fn plan_for(
        &self,
        model: &StagedModel,
        look: usize,
        base: &Rc<Plan>,
        uniforms: Option<u32>,
    ) -> Rc<Plan> {
        let Some(uniforms) = uniforms else { return base.clone() };
        let make = || {
            let settings = self.snapshot.layout.settings(uniforms as usize);
            Rc::new(Plan::new(base.look.clone(), model.style_of_look(look), &settings, self.snapshot.scene().ordered))
        };
        self.plans.borrow_mut().entry((Rc::as_ptr(base), uniforms)).or_insert_with(make).clone()
    }

    /// The uniforms that a placement's model takes, with the values that reach them.
    pub fn widgets(&self, placement: usize) -> Vec<Widget> {
        let placement = &self.snapshot.layout.placements[placement];
        let Some(model) = placement.model.and_then(|model| self.models[model as usize].as_ref()) else {
            return Vec::new();
        };
        let mut widgets: Vec<Widget> = Vec::new();
        for (look, base) in model.main_plans.iter().enumerate().filter_map(|(look, plan)| Some((look, plan.as_ref()?)))
        {
            for widget in self.plan_for(model, look, base, placement.uniforms).widgets() {
                if widgets.iter().all(|known| known.name != widget.name) {
                    widgets.push(widget);
                }
            }
        }
        widgets
    }

    pub fn pass_widgets(&self, pass: usize) -> Vec<Widget> {
        self.passes[pass].iter().flat_map(|pass| &pass.plan).flat_map(|plan| plan.widgets()).collect()
    }
}
