//! Collects the passes and targets of one list, and keeps track of what has been drawn so far.

use hotset_format::scene::passes::Resize;
use hotset_gpu::{Pipeline, TextureDesc, TextureKind};
use rustc_hash::FxHashSet;

use super::scene_targets::slices_of;
use super::setup::{FrameSetup, SkyRange};
use super::{NEAREST_CLAMPED, TRANSPARENT_BLACK, TRILINEAR_CLAMPED};
use crate::pass::{Draw, Input, Output, Pass, PassList, Probed, Storage, TargetDesc, TargetName};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Feature;
use crate::shadows::Shadows;

pub(super) struct ListBuilder<'a> {
    pub setup: &'a FrameSetup<'a>,
    pub passes: Vec<Pass>,
    pub targets: Vec<TargetDesc>,
    pub shadows: Shadows,
    /// The number of passes that there were when the shadow maps had last been drawn.
    pub shadows_drawn_at: Option<usize>,
    /// What the models' shapes read, as the first pass that draws them from the live camera has it.
    pub shape_inputs: Option<Vec<Input>>,
    /// How many of the first passes make what refinement improves.
    pub refinable: usize,
    /// Whether the sky is drawn in the layer of linear light, and so not with the background.
    pub is_sky_in_lit_layer: bool,
    /// The depth of the last pass to the picture that had any.
    pub picture_depth: Option<TargetName>,
    /// The depth of the last pass that drew the scene to one of its own targets from the live camera.
    pub scene_depth: Option<TargetName>,
    /// The targets and mip levels that `output` has been asked for.
    written: FxHashSet<(TargetName, usize)>,
}

impl<'a> ListBuilder<'a> {
    pub fn new(setup: &'a FrameSetup<'a>) -> Self {
        Self {
            setup,
            passes: Vec::new(),
            targets: Vec::new(),
            shadows: Shadows::default(),
            shadows_drawn_at: None,
            shape_inputs: None,
            refinable: 0,
            is_sky_in_lit_layer: false,
            picture_depth: None,
            scene_depth: None,
            written: FxHashSet::default(),
        }
    }

    pub fn finish(self) -> PassList {
        let list = PassList {
            targets: self.targets,
            passes: self.passes,
            runs_scene_passes: self.setup.fills_targets(),
            eye: self.setup.eye,
            previous_eye: self.setup.eye,
            samples: self.setup.samples,
            lamps: self.setup.lamps.clone(),
            shadows: self.shadows,
            global: self.setup.global.clone(),
            is_sky_seen: self.setup.shown_sky().is_some()
                && !self.setup.snapshot.layout.table.has_fixed
                && !self.setup.usage.passes.iter().flatten().any(|usage| usage.blends_on_screen),
            refinable: self.refinable,
            views: self.setup.views(),
            sizes: self.setup.target_sizes(),
        };
        let mut list = list.link();
        if let Some(history) = self.setup.camera_history {
            list.previous_eye = history.previous_eye(&list, self.setup.frame.moment);
        }
        list
    }

    /// Adds a target, unless the list has one of that name already.
    pub fn declare(&mut self, name: &TargetName, desc: TextureDesc) {
        if self.desc_of(name).is_none() {
            self.targets.push(TargetDesc {
                name: name.clone(),
                storage: Storage::Texture(desc),
                resize: Resize::Stretch,
            });
        }
    }

    pub fn desc_of(&self, name: &TargetName) -> Option<TextureDesc> {
        self.targets.iter().find(|target| target.name == *name)?.storage.texture()
    }

    /// Declares the depth buffer that goes with a mip level of a target, and returns its name.
    pub fn depth_of(&mut self, target: &TargetName, level: usize) -> TargetName {
        let colour = self.desc_of(target).expect("a target is declared before it is drawn to");
        let name = TargetName::DepthOf(Box::new(target.clone()), level);
        self.declare(&name, colour.depth_for(level));
        name
    }

    /// Returns an output that is cleared to `colour` if this is the first time that the frame writes it.
    pub fn output(&mut self, target: &TargetName, level: usize, colour: [f32; 4]) -> Output {
        let is_first = self.written.insert((target.clone(), level));
        Output { level, clear: is_first.then_some(colour), ..Output::new(target) }
    }

    pub fn has_written(&self, target: &TargetName) -> bool {
        self.written.contains(&(target.clone(), 0))
    }

    /// Returns an input for each of these samplers whose target is declared.
    pub fn declared_inputs(&self, wanted: &[(Supplied, TargetName)]) -> Vec<Input> {
        let declared = wanted.iter().filter(|(_, target)| self.desc_of(target).is_some());
        declared.map(|(sampler, target)| Input::new(sampler.clone(), target, TRILINEAR_CLAMPED)).collect()
    }

    /// Returns the feature that one of our shaders needs to read what has the scene's number of samples.
    pub fn reading_samples(&self) -> Option<Feature> {
        (self.setup.samples > 1).then_some(Feature::Reads(TextureKind::Multisample))
    }

    pub fn push(&mut self, pass: Pass) {
        self.passes.push(pass);
    }

    /// Returns a pass of the picture's size, from the live camera, with no inputs or outputs yet.
    pub fn pass(&self, draw: Draw) -> Pass {
        Pass::new(draw, self.setup.frame.size, self.setup.eye)
    }

    /// Returns a pass that replaces every pixel of `target`.
    pub fn fullscreen_pass(&self, draw: Draw, target: &TargetName, inputs: Vec<Input>) -> Pass {
        Pass { colours: vec![Some(Output::new(target))], covers: true, inputs, ..self.pass(draw) }
    }

    pub fn push_copy(&mut self, from: &TargetName, level: usize, to: &TargetName) {
        self.push(self.fullscreen_pass(
            Draw::Copy(level),
            to,
            vec![Input::new(Supplied::Image, from, NEAREST_CLAMPED)],
        ));
    }

    /// Returns a pass that draws over the scene so far.
    pub fn pass_to_picture(&mut self, draw: Draw) -> Pass {
        let colour = self.output(&self.setup.drawn_in(), 0, self.setup.background());
        Pass { colours: vec![Some(colour)], ..self.pass(draw) }
    }

    /// Returns a pass that draws over the scene so far, and is tested against its depth.
    pub fn pass_to_picture_with_depth(&mut self, draw: Draw) -> Pass {
        let depth = self.picture_depth.clone().unwrap_or_else(|| self.depth_of(&self.setup.drawn_in(), 0));
        Pass { depth: Some(self.output(&depth, 0, TRANSPARENT_BLACK)), ..self.pass_to_picture(draw) }
    }

    pub fn push_to_picture(&mut self, pass: Pass) {
        if let Some(depth) = &pass.depth {
            self.picture_depth = Some(depth.target.clone());
        }
        self.push_over_background(pass, Some(Probed::IN_PICTURE));
    }

    /// Adds a pass. If it clears its colours, that becomes a pass of its own, which also draws the sky. `probed` is for
    /// that pass, and is `None` unless it goes to the picture.
    pub fn push_over_background(&mut self, mut pass: Pass, probed: Option<Probed>) {
        if let Some(first) = pass.first_colour()
            && let Some(colour) = first.clear
        {
            let is_sky_drawn_later = self.is_sky_in_lit_layer && probed.is_some();
            let is_background = colour == self.setup.background_in(pass.colour_space);
            let sky = self.setup.shown_sky().filter(|_| is_background && !is_sky_drawn_later);
            let draw = match sky {
                Some(SkyRange::High) => Draw::Screen("sky.frag", Some(Feature::HighRangeSky), Pipeline::SCREEN),
                Some(SkyRange::Low) => Draw::Screen("sky.frag", None, Pipeline::SCREEN),
                None => Draw::Nothing,
            };
            self.push(Pass {
                colours: pass.colours.clone(),
                depth: pass.depth.clone(),
                slices: self.desc_of(&first.target).map_or(pass.slices, |desc| slices_of(desc.level(first.level))),
                probed,
                colour_space: pass.colour_space,
                ..Pass::new(draw, pass.size, pass.lens)
            });
            pass.keep_contents();
        }
        self.push(pass);
    }
}
