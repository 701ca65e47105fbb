//! Which passes make a picture, a pick and a probe. These are plain functions of the snapshot and the frame.

mod inspection;
mod layers;
mod planned;
mod shadow_maps;

use std::sync::Arc;

pub use inspection::PROBED_LOCATIONS;
pub use planned::{kind_of, scene_targets};
use rustc_hash::FxHashSet;

use crate::execution::refinement::Step;
use crate::gpu_scene::usage::{FrameUsage, Usage};
use crate::pass::{
    Draw, Input, Output, PartFilter, Pass, PassList, Probed, Queue, Slices, Storage, TargetDesc, TargetName, Viewport,
};
use crate::shading::bindings::Supplied;
use crate::shading::variant::{Feature, Purpose};
use crate::shadows::Shadows;
use crate::{DebugView, Forced, Frame};
use hotset_format::image::{Sampling, Texels, Wrap};
use hotset_format::model::{Blend, Depth};
use hotset_format::scene::passes::{Clear, Resize};
use hotset_format::text::file_name;
use hotset_gpu::{Format, Pipeline, TextureDesc};
use hotset_scene::camera::Lens;
use hotset_scene::plan::PlannedPass;
use hotset_scene::{Snapshot, Subset};

const NOTHING: [f32; 4] = [0.0; 4];
const SMOOTH: Sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::TRILINEAR };
const SHARP: Sampling = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::NEAREST };
const IN_PICTURE: Probed = Probed { writes_picture: true, has_live_view: true };

/// Makes one list.
pub struct FramePasses<'a> {
    snapshot: &'a Snapshot,
    usage: &'a FrameUsage,
    frame: &'a Frame,
    /// The plan's targets are within the limits.
    fits: bool,
    samples: usize,
    eye: Lens,
    shadows: Shadows,
    step: Option<Step>,
    refinable: usize,
    /// It goes in the layer of linear light, and so not with the background.
    sky_is_light: bool,
    passes: Vec<Pass>,
    targets: Vec<TargetDesc>,
    /// Each with its level.
    written: FxHashSet<(TargetName, usize)>,
    /// That of the last pass to the picture which had any.
    picture_depth: Option<TargetName>,
    /// That of the last pass which drew the scene to a target from the live camera.
    scene_depth: Option<TargetName>,
}

fn input(sampler: Supplied, target: &TargetName, sampling: Sampling) -> Input {
    Input { sampler, target: target.clone(), sampling, is_past: false }
}

fn depth_of(target: &TargetName) -> TargetName {
    TargetName::DepthOf(Box::new(target.clone()), 0)
}

impl<'a> FramePasses<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        usage: &'a FrameUsage,
        frame: &'a Frame,
        most_samples: usize,
        largest_side: usize,
    ) -> Self {
        let mut this = Self {
            snapshot,
            usage,
            frame,
            fits: snapshot.plan().fits(frame.size, largest_side).is_ok(),
            samples: 1,
            eye: frame.camera.lens(snapshot.bounds, frame.aspect()),
            shadows: Shadows::default(),
            step: None,
            refinable: 0,
            sky_is_light: false,
            passes: Vec::new(),
            targets: Vec::new(),
            written: FxHashSet::default(),
            picture_depth: None,
            scene_depth: None,
        };
        // A named depth has one sample a pixel, and a quad gains nothing from more.
        let has_edges = this.picture_passes().any(|pass| pass.spec.draw.is_some());
        if !this.follows_plan() || (has_edges && this.picture_passes().all(|pass| pass.spec.depth.is_none())) {
            this.samples = frame.samples.min(most_samples).max(1);
        }
        this
    }

    pub fn at(self, step: Option<Step>) -> Self {
        Self { step, ..self }
    }

    /// Leaves what is shown in `Picture`.
    pub fn picture(mut self) -> PassList {
        self.add_picture();
        self.into_list()
    }

    fn add_picture(&mut self) {
        self.declare_lasting();
        self.shadows = Shadows::fit(self.snapshot, self.frame, &self.main_lens(), self.step);
        self.shadow_maps();
        if self.follows_plan() {
            self.planned();
        } else {
            let view = self.frame.debug_view.filter(|view| ![DebugView::Nan, DebugView::Wireframe].contains(view));
            self.own_materials(view.map_or(Purpose::Picture, Purpose::Debug), Some(IN_PICTURE));
        }
        if !self.written.contains(&(self.drawn_in(), 0)) {
            let only_background = self.on_picture(Draw::Nothing, false);
            self.push_on_picture(only_background);
        }
        if self.frame.debug_view == Some(DebugView::Wireframe) {
            self.own_materials(Purpose::Debug(DebugView::Wireframe), None);
        }
        if self.frame.grid {
            let pipeline = Pipeline { blend: Blend::Alpha, depth: Depth::Read, ..Pipeline::SCREEN };
            let grid = self.on_picture(Draw::Screen("grid.frag", None, pipeline), true);
            self.passes.push(Pass { only_tests_depth: true, ..grid });
        }
        self.resolve();
        let last = self.posts();
        self.finish(&last);
        self.outline();
        let is_own = |target: &TargetName| {
            matches!(target, TargetName::Named(_) | TargetName::Buffer(_) | TargetName::Level(..))
        };
        for pass in &mut self.passes {
            let is_shadow = pass.writes().any(|output| output.target.is_shadow_map());
            pass.is_forced = match self.frame.forced {
                Forced::Nothing => false,
                Forced::Picture => !is_shadow && !pass.writes().any(|output| is_own(&output.target)),
                Forced::Everything => !is_shadow,
            };
        }
        self.show_targets();
    }

    fn into_list(self) -> PassList {
        let (views, sizes) = (self.views(), self.sizes());
        PassList {
            runs_scene_passes: self.follows_plan(),
            targets: self.targets,
            passes: self.passes,
            eye: self.eye,
            samples: self.samples,
            shadows: self.shadows,
            step: self.step,
            refinable: self.refinable,
            views,
            sizes,
        }
        .link()
    }

    fn follows_plan(&self) -> bool {
        self.fits && matches!(self.frame.debug_view, None | Some(DebugView::Nan | DebugView::Wireframe))
    }

    fn picture_passes(&self) -> impl Iterator<Item = &'a PlannedPass> + use<'a> {
        self.snapshot.plan().passes.iter().filter(|pass| pass.writes_picture())
    }

    fn runs_posts(&self) -> bool {
        !self.usage.posts.is_empty() && matches!(self.frame.debug_view, None | Some(DebugView::Nan))
    }

    fn picture_format(&self) -> Format {
        if self.frame.is_float { Format::Float } else { Format::Bytes }
    }

    /// `None` if the scene can be drawn straight into the picture.
    fn scene_format(&self) -> Option<Format> {
        let carries_on = self.picture_passes().next().is_some_and(|first| first.spec.clear == Some(Clear::No));
        if self.frame.debug_view == Some(DebugView::Nan) || carries_on || (self.frame.is_float && self.runs_posts()) {
            Some(Format::Float)
        } else {
            self.runs_posts().then_some(Format::Half)
        }
    }

    /// Where the scene ends up with one sample a pixel.
    fn resolved(&self) -> TargetName {
        if self.scene_format().is_some() { TargetName::Scene } else { TargetName::Picture }
    }

    fn drawn_in(&self) -> TargetName {
        if self.samples > 1 { TargetName::Multisampled } else { self.resolved() }
    }

    fn declare(&mut self, name: &TargetName, desc: TextureDesc) {
        if self.desc_of(name).is_none() {
            self.targets.push(TargetDesc {
                name: name.clone(),
                storage: Storage::Texture(desc),
                resize: Resize::Stretch,
            });
        }
    }

    fn desc_of(&self, name: &TargetName) -> Option<TextureDesc> {
        match self.targets.iter().find(|target| target.name == *name)?.storage {
            Storage::Texture(desc) => Some(desc),
            Storage::Buffer(_) => None,
        }
    }

    /// Also those that no pass uses just now, so that they keep their feedback.
    fn declare_lasting(&mut self) {
        let flat = |format| TextureDesc::flat(format, self.frame.size);
        let (picture, scene) =
            (flat(self.picture_format()), flat(self.scene_format().unwrap_or(self.picture_format())));
        let (half, float) = (flat(Format::Half), flat(Format::Float));
        self.declare(&TargetName::Picture, picture);
        self.declare(&self.resolved(), scene);
        self.declare(&self.drawn_in(), scene.with_samples(self.samples));
        for (id, usage) in &self.usage.posts {
            let needs_floats = self.frame.is_float || usage.reads.contains(&Supplied::PreviousFrame);
            self.declare(&TargetName::Post(id.clone()), if needs_floats { float } else { half });
        }
        if self.fits {
            self.targets.extend(scene_targets(self.snapshot.plan(), self.frame.size));
        }
        if self.frame.expects_probes {
            self.declare_probes(true);
        }
    }

    /// The depth that goes with a level of a target.
    fn own_depth(&mut self, target: &TargetName, level: usize) -> TargetName {
        let colour = self.desc_of(target).expect("a target is declared before it is drawn to");
        let name = TargetName::DepthOf(Box::new(target.clone()), level);
        self.declare(&name, TextureDesc { format: Format::Depth, size: colour.size_of(level), levels: 1, ..colour });
        name
    }

    /// It is cleared to that colour if the frame has not yet written it.
    fn output(&mut self, target: &TargetName, level: usize, colour: [f32; 4]) -> Output {
        let is_first = self.written.insert((target.clone(), level));
        Output { level, ..Output::new(target, is_first.then_some(colour)) }
    }

    fn pass(&self, draw: Draw) -> Pass {
        let (label, colours, depth, stores, inputs, state, shows, probed, probe_call) = Default::default();
        Pass {
            label,
            draw,
            colours,
            depth,
            only_tests_depth: false,
            stores,
            inputs,
            covers: false,
            size: self.frame.size,
            slices: Slices::Layers(1),
            viewport: Viewport::Whole,
            lens: self.eye,
            state,
            iteration: 0,
            shows,
            probed,
            probe_call,
            is_forced: false,
            is_linear: false,
            serves_round: None,
            accumulates: false,
        }
    }

    /// One that replaces all of `target`.
    fn covering(&self, draw: Draw, target: &TargetName, inputs: Vec<Input>) -> Pass {
        Pass { colours: vec![Some(Output::new(target, None))], covers: true, inputs, ..self.pass(draw) }
    }

    fn copy(&self, from: &TargetName, level: usize, to: &TargetName) -> Pass {
        self.covering(Draw::Copy(level), to, vec![input(Supplied::Image, from, SHARP)])
    }

    fn background(&self) -> [f32; 4] {
        match self.frame.debug_view {
            _ if self.frame.transparent => NOTHING,
            Some(DebugView::Depth | DebugView::Overdraw) => [0.0, 0.0, 0.0, 1.0],
            _ => self.snapshot.scene().background.extend(1.0).into(),
        }
    }

    fn on_picture(&mut self, draw: Draw, has_depth: bool) -> Pass {
        let drawn_in = self.drawn_in();
        let depth = has_depth.then(|| self.picture_depth.clone().unwrap_or_else(|| self.own_depth(&drawn_in, 0)));
        let colour = self.output(&drawn_in, 0, self.background());
        Pass {
            colours: vec![Some(colour)],
            depth: depth.map(|depth| self.output(&depth, 0, NOTHING)),
            ..self.pass(draw)
        }
    }

    /// If the environment is to be seen, whether its image has a high range.
    fn shown_sky(&self) -> Option<bool> {
        let is_shown =
            self.snapshot.scene().environment.as_ref().is_some_and(|sky| sky.show) && !self.frame.transparent;
        let is_plain = matches!(self.frame.debug_view, None | Some(DebugView::Nan | DebugView::Wireframe));
        let sky = self.snapshot.sky.as_ref().filter(|_| is_shown && is_plain)?;
        Some(matches!(sky.image.levels[0].texels, Texels::F32(_)))
    }

    fn push_on_picture(&mut self, pass: Pass) {
        self.picture_depth = pass.depth.as_ref().map(|depth| depth.target.clone()).or(self.picture_depth.take());
        self.push_over_background(pass, Some(IN_PICTURE));
    }

    /// If it clears its colours, that becomes a pass of its own, which also draws the sky.
    fn push_over_background(&mut self, mut pass: Pass, probed: Option<Probed>) {
        if let Some(colour) = pass.colours.first().and_then(|first| first.as_ref()?.clear) {
            let is_elsewhere = self.sky_is_light && probed.is_some();
            let draw = match self.shown_sky().filter(|_| colour == self.background() && !is_elsewhere) {
                Some(is_high) => Draw::Screen("sky.frag", is_high.then_some(Feature::HighRangeSky), Pipeline::SCREEN),
                None => Draw::Nothing,
            };
            let (colours, depth, Pass { lens, size, .. }) = (pass.colours.clone(), pass.depth.clone(), &pass);
            let slices = self
                .desc_of(&colours[0].as_ref().expect("it was just seen").target)
                .map_or(pass.slices, planned::slices_of);
            self.passes.push(Pass { colours, depth, lens: *lens, size: *size, slices, probed, ..self.pass(draw) });
            pass.keep_contents();
        }
        self.passes.push(pass);
    }

    /// Every model as it draws itself, whatever the plan says.
    fn own_materials(&mut self, purpose: Purpose, probed: Option<Probed>) {
        let pass = self.on_picture(Draw::Parts(PartFilter::all(purpose), Queue::Both), true);
        let lens = if self.follows_plan() { self.main_lens() } else { self.eye };
        self.push_on_picture(Pass { inputs: self.shadow_inputs(), lens, probed, ..pass });
    }

    fn resolve(&mut self) {
        if self.samples == 1 {
            return;
        }
        self.passes.push(self.copy(&TargetName::Multisampled, 0, &self.resolved()));
        let mut reads = self.usage.posts.iter().flat_map(|(_, usage)| usage.reads.iter().chain(&usage.probes_read));
        if self.runs_posts() && reads.any(|read| *read == Supplied::SceneDepth) {
            let (from, to) = (self.own_depth(&TargetName::Multisampled, 0), self.own_depth(&self.resolved(), 0));
            self.passes.push(self.copy(&from, 0, &to));
            self.picture_depth = Some(to);
        }
    }

    /// Returns the target that has their result.
    fn posts(&mut self) -> TargetName {
        let mut last = self.resolved();
        for (index, (id, usage)) in
            self.usage.posts.iter().enumerate().take(if self.runs_posts() { usize::MAX } else { 0 })
        {
            let (own, label) = (TargetName::Post(id.clone()), Some(file_name(&id.shader).into()));
            let inputs = self.post_inputs(index, &usage.reads);
            let mut pass = Pass {
                label,
                lens: self.main_lens(),
                probed: Some(IN_PICTURE),
                ..self.covering(Draw::Post(index), &own, inputs)
            };
            pass.stores = self.stores(usage, &None);
            self.passes.push(pass);
            last = own;
        }
        last
    }

    fn post_inputs(&mut self, index: usize, reads: &[Supplied]) -> Vec<Input> {
        let target_of = |index: usize| TargetName::Post(self.usage.posts[index].0.clone());
        let (before, own) = (index.checked_sub(1).map_or(self.resolved(), target_of), target_of(index));
        let mut inputs = self.inputs(reads);
        for read in reads.iter().cloned() {
            inputs.extend(match read {
                Supplied::SceneColour => Some(input(read, &before, SMOOTH)),
                Supplied::SceneDepth => {
                    self.picture_depth.as_ref().or(self.scene_depth.as_ref()).map(|depth| input(read, depth, SHARP))
                }
                Supplied::PreviousFrame => Some(input(read, &own, SMOOTH)),
                _ => None,
            });
        }
        inputs
    }

    /// From floats to the picture.
    fn finish(&mut self, last: &TargetName) {
        if self.frame.debug_view == Some(DebugView::Nan) {
            let draw = Draw::Screen("nan.frag", None, Pipeline::SCREEN);
            self.passes.push(self.covering(draw, &TargetName::Picture, vec![input(Supplied::Image, last, SHARP)]));
        } else if *last != TargetName::Picture {
            self.passes.push(self.copy(last, 0, &TargetName::Picture));
        }
    }

    /// Draws the depth of some placements, or of all, into `Mask`.
    fn mask(&mut self, only: Option<Arc<Subset>>) {
        let filter = PartFilter { only, solid: true, ..PartFilter::all(Purpose::Depth) };
        self.declare(&TargetName::Mask, TextureDesc::flat(Format::Depth, self.frame.size));
        let mask = Some(Output::new(&TargetName::Mask, Some(NOTHING)));
        self.passes.push(Pass { depth: mask, ..self.pass(Draw::Parts(filter, Queue::Both)) });
    }

    /// Leaves the depth of the scene in `Mask`, and draws nothing else.
    pub fn depth_alone(mut self) -> PassList {
        self.mask(None);
        self.into_list()
    }

    fn outline(&mut self) {
        let Some(outlined) = self.frame.outline.clone() else { return };
        self.mask(Some(outlined));
        let line = Draw::Screen("outline.frag", None, Pipeline { blend: Blend::Alpha, ..Pipeline::SCREEN });
        let inputs = vec![input(Supplied::Image, &TargetName::Mask, SHARP)];
        self.passes.push(Pass { covers: false, ..self.covering(line, &TargetName::Picture, inputs) });
    }

    fn usage_of(&self, draw: &Draw) -> Option<&'a Usage> {
        match draw {
            Draw::Parts(PartFilter { pass: Some(index), .. }, _) | Draw::Quad(index) => {
                self.usage.passes[*index].as_ref()
            }
            Draw::Post(index) => Some(&self.usage.posts[*index].1),
            _ => None,
        }
    }
}
