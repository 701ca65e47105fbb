//! The passes that cover the picture: the sky, the grid, post passes and the outline.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::canvas::{Canvas, PassTargets};
use super::frame::View;
use super::look::Supplied;
use super::plan::Plan;
use super::staged::plan_now;
use super::submit::{Sources, Submitter};
use super::variants::{Purpose, Recipe, Traits};
use super::{Frame, Renderer, Show, Stage, Statistics};
use crate::format::model::{Blend, Depth};
use crate::gpu::{self, Format, Pipeline, Target, Texture};
use crate::scene::model::{Shading, Style};

/// A fragment shader's name, and whether its image has a high range.
type Key = (&'static str, bool);

/// Our own full-screen programs, each compiled when it is first needed.
#[derive(Default)]
pub struct Programs(RefCell<FxHashMap<Key, Option<Rc<Plan>>>>);

impl Renderer {
    fn draw_own(
        &self,
        fragment: &'static str,
        image: Option<&Texture>,
        pipeline: Pipeline,
        stage: &Stage,
        frame: &Frame,
        view: &View,
    ) {
        let is_high_range = image.is_some_and(|image| image.format == Format::Float);
        let mut programs = self.screen.0.borrow_mut();
        let plan = programs.entry((fragment, is_high_range)).or_insert_with(|| {
            let mut recipe = Recipe::built_in("screen.vert", fragment);
            recipe.switch("HIGH_RANGE", is_high_range);
            plan_now(
                &self.gpu,
                &self.cache,
                &Style::plain(Shading::BuiltIn),
                recipe,
                Traits::default(),
                Purpose::Picture,
                false,
            )
        });
        if let Some(plan) = plan {
            let sources = Sources { colour: image, ..Sources::default() };
            Submitter::new(&self.gpu, &self.cache, stage, frame, view, &sources).draw_screen(plan, pipeline);
        }
    }

    pub(super) fn draw_background(&self, stage: &Stage, frame: &Frame, view: &View) {
        let scene = stage.snapshot.scene();
        self.gpu.clear(match frame.show {
            _ if frame.transparent => [0.0; 4],
            Some(Show::Depth | Show::Overdraw) => [0.0, 0.0, 0.0, 1.0],
            _ => scene.background.extend(1.0).into(),
        });
        let shows_sky = Purpose::for_show(frame.show).next() == Some(Purpose::Picture) && !frame.transparent;
        if let Some(sky) = stage
            .sky
            .as_ref()
            .filter(|_| shows_sky && scene.environment.as_ref().is_some_and(|environment| environment.show))
        {
            self.draw_own("sky.frag", Some(&sky.image.texture), Pipeline::SCREEN, stage, frame, view);
        }
    }

    pub(super) fn draw_grid(&self, frame: &Frame, view: &View, stage: &Stage) {
        self.draw_own(
            "grid.frag",
            None,
            Pipeline { blend: Blend::Alpha, depth: Depth::Read, ..Pipeline::SCREEN },
            stage,
            frame,
            view,
        );
    }

    pub(super) fn draw_outline(&self, stage: &Stage, frame: &Frame, view: &View, canvas: &Canvas) {
        canvas.output().bind();
        self.draw_own(
            "outline.frag",
            canvas.mask().depth.as_ref(),
            Pipeline { blend: Blend::Alpha, ..Pipeline::SCREEN },
            stage,
            frame,
            view,
        );
    }

    /// Takes the resolved scene through the passes to the output.
    pub(super) fn draw_post(
        &self,
        stage: &Stage,
        frame: &Frame,
        view: &View,
        canvas: &mut Canvas,
        has_post: bool,
        statistics: &mut Statistics,
    ) {
        let mut kept = std::mem::take(&mut canvas.passes);
        for plan in stage.passes.iter().flatten().filter_map(|pass| pass.plan.as_ref()).filter(|_| has_post) {
            let path = plan.look.recipe.shader.fragment.files[0].path.clone();
            let key = (path.clone(), canvas.passes.iter().filter(|earlier| earlier.key.0 == path).count());
            let blank = || {
                let target = Target::new(&self.gpu, frame.size, &[Format::Half], gpu::Depth::None);
                target.bind();
                self.gpu.clear([0.0; 4]);
                target
            };
            let found = kept.iter().position(|targets| targets.key == key).map(|at| kept.swap_remove(at));
            let mut targets = found.unwrap_or_else(|| PassTargets { key, latest: blank(), previous: None });
            targets.previous = plan.look.samples(Supplied::PreviousFrame).then(|| {
                let spare = targets.previous.take().unwrap_or_else(blank);
                std::mem::replace(&mut targets.latest, spare)
            });
            targets.latest.bind();
            canvas.passes.push(targets);
            let sources = canvas.sources_of_pass(canvas.passes.len() - 1);
            statistics.time(&self.gpu, frame, &plan.look.label, |statistics| {
                Submitter::new(&self.gpu, &self.cache, stage, frame, view, &sources)
                    .draw_screen(plan, Pipeline::SCREEN);
                statistics.draw_calls += 1;
            });
        }
        let last = canvas.passes.last().map_or(canvas.resolved(), |targets| &targets.latest);
        if frame.show == Some(Show::Nan) {
            canvas.output().bind();
            self.draw_own("nan.frag", last.colours.first(), Pipeline::SCREEN, stage, frame, view);
        } else if has_post {
            last.copy_to(canvas.output(), false);
        }
    }
}

impl Canvas {
    /// What the pass that drew into `passes[index]` read.
    pub(super) fn sources_of_pass(&self, index: usize) -> Sources<'_> {
        let before = index.checked_sub(1).map_or(self.resolved(), |before| &self.passes[before].latest);
        Sources {
            shadow_map: self.shadows.map(),
            colour: before.colours.first(),
            depth: self.resolved().depth.as_ref(),
            previous: self.passes[index].previous.as_ref().and_then(|target| target.colours.first()),
        }
    }
}
