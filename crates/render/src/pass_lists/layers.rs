//! The first pass that draws the scene to the picture.
//!
//! If all that it lights is opaque, each shader tone maps for itself. Glass, blending, the ground and refinement need
//! linear light, so then the pass is drawn in two layers, of which `hotset/layers.glsl` tells.

use super::{FramePasses, IN_PICTURE, NOTHING, SHARP, input};
use crate::DebugView;
use crate::drawing::transmission_layers::TRANSMISSION_LAYERS;
use crate::execution::refinement::Step;
use crate::gpu_scene::usage::Usage;
use crate::pass::{Draw, Output, PartFilter, Pass, Queue, TargetName};
use crate::shading::bindings::Supplied;
use crate::shading::variant::{Feature, Purpose};
use hotset_format::model::{Blend, Depth};
use hotset_format::scene::state::{BlendFactor, Blending, PassState};
use hotset_gpu::{Format, Pipeline, TextureDesc, TextureKind};

const ONLY_WHERE_EMPTY: Pipeline = Pipeline { depth: Depth::Read, ..Pipeline::SCREEN };

impl FramePasses<'_> {
    /// `pass` has its targets and inputs, and `filter` takes its parts.
    pub(super) fn scene_on_picture(&mut self, mut pass: Pass, filter: PartFilter, usage: &Usage) {
        let is_first =
            self.refinable == 0 && self.frame.debug_view != Some(DebugView::Nan) && pass.state.blending.is_empty();
        let sees_through = (usage.has_glass || usage.blends_light) && !self.snapshot.scene().ordered;
        if is_first && (sees_through || self.snapshot.scene().ground || self.step.is_some()) {
            self.in_layers(pass, filter, usage, sees_through);
        } else {
            self.push_on_picture(Pass {
                draw: Draw::Parts(filter.clone(), Queue::Opaque),
                probed: None,
                ..pass.clone()
            });
            pass.keep_contents();
            self.passes.push(Pass { draw: Draw::Parts(filter, Queue::Blended), ..pass });
        }
        if is_first {
            self.refinable = self.passes.len();
        }
    }

    fn in_layers(&mut self, mut pass: Pass, mut filter: PartFilter, usage: &Usage, sees_through: bool) {
        if let Some(step) = self.step.filter(|step| step.is_shaded()) {
            (pass.lens, filter.purpose) = (step.jittered(pass.lens, pass.size), Purpose::Refined);
            pass.inputs.extend(self.sky_inputs());
        }
        let parts = |queue| Draw::Parts(filter.clone(), queue);
        let starts_picture = pass.colours[0].as_ref().is_some_and(|first| first.clear == Some(self.background()));
        // A user's own sky writes no depth, and would be drawn over.
        let has_fixed = self.snapshot.layout.roster.has_fixed;
        self.sky_is_light = sees_through && starts_picture && self.shown_sky() == Some(true) && !has_fixed;
        self.push_on_picture(Pass { draw: parts(Queue::Flat), probed: None, ..pass.clone() });
        pass.keep_contents();

        self.declare(&TargetName::Lit, TextureDesc::flat(Format::Half, pass.size).with_samples(self.samples));
        self.passes.push(Pass {
            colours: vec![Some(Output::new(&TargetName::Lit, Some(NOTHING)))],
            ..self.pass(Draw::Nothing)
        });
        let mut lit = Pass {
            colours: vec![Some(Output::new(&TargetName::Lit, None))],
            is_linear: true,
            probed: None,
            ..pass.clone()
        };
        self.sky_and_ground(&lit, filter.purpose);
        self.passes.push(Pass { draw: parts(Queue::Lit), ..lit.clone() });
        for round in 0..if usage.has_glass { TRANSMISSION_LAYERS } else { 1 } {
            if usage.has_glass {
                let blended = usage.blends_on_screen.then(|| Pass { draw: parts(Queue::BehindGlass), ..pass.clone() });
                self.backdrop(&lit, round, blended);
            }
            if usage.has_glass && round == 0 {
                let behind = self.declared_inputs([
                    (Supplied::Backdrop, TargetName::Backdrop),
                    (Supplied::BackdropDistance, TargetName::BackdropDistance),
                ]);
                lit.inputs.extend(behind);
            }
            self.passes.push(Pass { draw: parts(Queue::Round(round)), ..lit.clone() });
        }
        match self.step {
            Some(step) => self.refine(step),
            None => self.passes.push(self.merging("merge.frag", &[self.drawn_in()])),
        }
        self.passes.push(Pass { draw: parts(Queue::Over), inputs: lit.inputs, ..pass });
    }

    fn sky_and_ground(&mut self, lit: &Pass, purpose: Purpose) {
        let behind = Pass {
            label: None,
            only_tests_depth: true,
            state: PassState::default(),
            inputs: Vec::new(),
            ..lit.clone()
        };
        if self.sky_is_light {
            let draw = Draw::Screen("sky.frag", Some(Feature::SkyBehindAll), ONLY_WHERE_EMPTY);
            self.passes.push(Pass { draw, probed: Some(IN_PICTURE), ..behind.clone() });
        }
        if self.snapshot.scene().ground {
            let feature = (purpose == Purpose::Refined).then_some(Feature::Refined);
            let draw = Draw::Screen("ground.frag", feature, Pipeline { blend: Blend::Alpha, ..ONLY_WHERE_EMPTY });
            self.passes.push(Pass { draw, inputs: [self.shadow_inputs(), self.sky_inputs()].concat(), ..behind });
        }
    }

    /// One of the shaders that read both layers.
    fn merging(&self, shader: &'static str, to: &[TargetName]) -> Pass {
        let feature = (self.samples > 1).then_some(Feature::Reads(TextureKind::Multisample));
        Pass {
            colours: to.iter().map(|target| Some(Output::new(target, None))).collect(),
            inputs: vec![
                input(Supplied::Image, &self.drawn_in(), SHARP),
                input(Supplied::Lit, &TargetName::Lit, SHARP),
            ],
            covers: true,
            ..self.pass(Draw::Screen(shader, feature, Pipeline::SCREEN))
        }
    }

    /// Copies the picture so far for the glass of one round to refract. `blended` draws what blends on the screen
    /// behind that glass, if there can be any.
    fn backdrop(&mut self, lit: &Pass, round: usize, blended: Option<Pass>) {
        let levels = lit.size[0].max(lit.size[1]).ilog2() as usize + 1;
        let with_mips = |format| TextureDesc { levels, ..TextureDesc::flat(format, lit.size) };
        self.declare(&TargetName::Backdrop, with_mips(Format::Half));
        self.declare(&TargetName::BackdropDistance, with_mips(Format::Float));
        let shader = if blended.is_some() { "backdrop_blended.frag" } else { "backdrop.frag" };
        let mut copy = self.merging(shader, &[TargetName::Backdrop, TargetName::BackdropDistance]);
        for output in copy.colours.iter_mut().flatten() {
            output.makes_mips = true;
        }
        copy.inputs.extend(lit.depth.iter().map(|depth| input(Supplied::SceneDepth, &depth.target, SHARP)));
        if let Some(blended) = blended {
            let target = TargetName::BlendedBackdrop;
            self.declare(&target, TextureDesc::flat(Format::Half, lit.size).with_samples(self.samples));
            let merge = self.merging("merge.frag", std::slice::from_ref(&target));
            self.passes.push(Pass { serves_round: Some(round), ..merge });
            self.passes.push(Pass {
                colours: vec![Some(Output::new(&target, None))],
                only_tests_depth: true,
                probed: None,
                serves_round: Some(round),
                ..blended
            });
            copy.inputs.push(input(Supplied::SceneColour, &target, SHARP));
        }
        self.passes.push(Pass { lens: lit.lens, serves_round: Some(round), ..copy });
    }

    /// Adds this step to the sums if it is new, and shows their mean.
    fn refine(&mut self, step: Step) {
        let sums = [TargetName::Unrefined, TargetName::LightSum, TargetName::RestSum];
        for sum in &sums {
            self.declare(sum, TextureDesc::flat(Format::Float, self.frame.size));
        }
        if step.is_new {
            let mut gather =
                self.merging("gather.frag", &[sums[usize::from(step.is_shaded())].clone(), TargetName::RestSum]);
            if let Draw::Screen(_, _, pipeline) = &mut gather.draw
                && step.index > 1
            {
                (pipeline.blend, gather.covers) = (Blend::Add, false);
                gather.state.blending = vec![Blending::Factors(BlendFactor::One, BlendFactor::One)];
            }
            self.passes.push(Pass { accumulates: true, ..gather });
        }
        let samplers = [Supplied::Unrefined, Supplied::Lit, Supplied::Image];
        let inputs = samplers.into_iter().zip(&sums).map(|(sampler, sum)| input(sampler, sum, SHARP)).collect();
        self.passes.push(self.covering(Draw::Screen("refined.frag", None, Pipeline::SCREEN), &self.drawn_in(), inputs));
    }
}
