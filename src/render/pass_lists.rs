//! Which passes make a picture, a pick and a probe. These are plain functions of the snapshot and the frame.

use super::bindings::Supplied;
use super::pass::{
    Attachment, Draw, Input, PartFilter, Pass, PassList, PostId, Queue, TargetDesc, TargetName, Viewport,
};
use super::shadows::{self, Cascade, SIDE};
use super::variant::Purpose;
use super::{DebugView, Frame};
use crate::camera::Lens;
use crate::format::model::{Blend, Depth};
use crate::gpu::{DepthBuffer, Format, Pipeline};
use crate::scene::Snapshot;

const NOTHING: [f32; 4] = [0.0; 4];

pub struct FramePasses<'a> {
    snapshot: &'a Snapshot,
    frame: &'a Frame,
    /// All that have a program, also where a debug view leaves them out.
    posts: &'a [PostId],
    samples: usize,
    eye: Lens,
    cascades: Vec<Cascade>,
}

fn input(sampler: Supplied, target: TargetName, attachment: Attachment) -> Input {
    Input { sampler, target, attachment }
}

impl<'a> FramePasses<'a> {
    pub fn new(snapshot: &'a Snapshot, posts: &'a [PostId], frame: &'a Frame, most_samples: usize) -> Self {
        let (eye, sun) = (frame.camera.lens(snapshot.bounds, frame.aspect()), &snapshot.scene().sun);
        let cascades =
            if sun.shadows { shadows::fit(snapshot.bounds.or_unit(), sun.direction, &eye) } else { Vec::new() };
        Self { snapshot, frame, posts, samples: frame.samples.min(most_samples), eye, cascades }
    }

    /// Leaves what is shown in `Picture`.
    pub fn picture(&self) -> PassList {
        let drawn_in = if self.samples > 1 { TargetName::Multisampled } else { self.resolved() };
        let mut passes = self.background(&drawn_in);
        for purpose in self.purposes() {
            for queue in [Queue::Opaque, Queue::Blended] {
                passes.push(self.lit(Draw::Parts(PartFilter::all(purpose), queue), &drawn_in));
            }
        }
        if self.frame.grid {
            let pipeline = Pipeline { blend: Blend::Alpha, depth: Depth::Read, ..Pipeline::SCREEN };
            passes.push(self.pass(Draw::Screen("grid.frag", pipeline), &drawn_in));
        }
        if drawn_in == TargetName::Multisampled {
            let resolve = Draw::Copy { from: drawn_in, with_depth: !self.running_posts().is_empty() };
            passes.push(self.pass(resolve, &self.resolved()));
        }
        passes.extend((0..self.running_posts().len()).map(|index| self.post(index)));
        passes.extend(self.finish());
        passes.extend(self.outline());
        for pass in &mut passes {
            pass.is_forced = self.frame.forced;
        }
        let probe = self.frame.expects_probes.then(|| self.probe_target());
        self.list([self.shadows(), passes].concat(), probe)
    }

    /// Reads back which surface is at a pixel, and its depth.
    pub fn pick(&self, pixel: [usize; 2]) -> PassList {
        let depth_only = || self.target(TargetName::Probe, &[], DepthBuffer::Plain);
        let target = if self.frame.expects_probes { self.probe_target() } else { depth_only() };
        self.at_pixel(pixel, vec![Pass { clear: Some(NOTHING), ..self.surface() }], target)
    }

    /// Reads back the surface with its colour, and then each post pass that runs.
    pub fn probe(&self, pixel: [usize; 2]) -> PassList {
        let mut passes = self.background(&TargetName::Probe);
        passes.push(self.surface());
        passes.extend((0..self.running_posts().len()).map(|index| Pass { reads_back: true, ..self.post(index) }));
        self.at_pixel(pixel, passes, self.probe_target())
    }

    /// Reads back a call of `probe` in one part of one placement.
    pub fn surface_call(&self, placement: usize, part: usize, call: usize) -> Pass {
        let filter = PartFilter {
            placements: Some(placement..placement + 1),
            part: Some(part),
            solid: true,
            ..PartFilter::all(Purpose::Probing)
        };
        Pass { probe_call: Some(call), ..self.lit(Draw::Parts(filter, Queue::Both), &TargetName::Probe) }
    }

    pub fn post_call(&self, index: usize, call: usize) -> Pass {
        Pass { probe_call: Some(call), ..self.post(index) }
    }

    /// Reads back each of those calls.
    pub fn probe_calls(&self, pixel: [usize; 2], calls: Vec<Pass>) -> PassList {
        let passes = calls.into_iter().map(|pass| Pass { clear: Some(NOTHING), reads_back: true, ..pass });
        self.at_pixel(pixel, passes.collect(), self.probe_target())
    }

    fn pass(&self, draw: Draw, target: &TargetName) -> Pass {
        Pass {
            draw,
            target: target.clone(),
            viewport: Viewport::Whole,
            clear: None,
            lens: self.eye,
            inputs: Vec::new(),
            probe_call: None,
            reads_back: false,
            is_forced: false,
        }
    }

    /// A pass that can read the sun's shadows.
    fn lit(&self, draw: Draw, target: &TargetName) -> Pass {
        let inputs = vec![input(Supplied::ShadowMap, TargetName::Shadows, Attachment::Depth)];
        Pass { inputs, ..self.pass(draw, target) }
    }

    fn purposes(&self) -> Vec<Purpose> {
        match self.frame.debug_view {
            None | Some(DebugView::Nan) => vec![Purpose::Picture],
            Some(DebugView::Wireframe) => vec![Purpose::Picture, Purpose::Debug(DebugView::Wireframe)],
            Some(view) => vec![Purpose::Debug(view)],
        }
    }

    pub fn running_posts(&self) -> &'a [PostId] {
        if matches!(self.frame.debug_view, None | Some(DebugView::Nan)) { self.posts } else { &[] }
    }

    fn scene_format(&self) -> Format {
        match self.frame.debug_view {
            Some(DebugView::Nan) => Format::Float,
            _ if self.running_posts().is_empty() => Format::Bytes,
            _ => Format::Half,
        }
    }

    /// Where the scene ends up with one sample a pixel.
    fn resolved(&self) -> TargetName {
        if self.scene_format() == Format::Bytes { TargetName::Picture } else { TargetName::Scene }
    }

    /// What there is once so many post passes have run.
    fn after_posts(&self, count: usize) -> TargetName {
        self.posts[..count].last().map_or(self.resolved(), |id| TargetName::Post(id.clone()))
    }

    fn shadows(&self) -> Vec<Pass> {
        let casters = Draw::Parts(PartFilter { casters: true, ..PartFilter::all(Purpose::Depth) }, Queue::Both);
        let pass = |(index, cascade): (usize, &Cascade)| Pass {
            viewport: Viewport::Region { corner: [index % 2 * SIDE, index / 2 * SIDE], size: [SIDE; 2] },
            clear: Some(NOTHING),
            lens: cascade.lens,
            ..self.pass(casters.clone(), &TargetName::Shadows)
        };
        self.cascades.iter().enumerate().map(pass).collect()
    }

    fn background(&self, target: &TargetName) -> Vec<Pass> {
        let (scene, frame) = (self.snapshot.scene(), self.frame);
        let colour = match frame.debug_view {
            _ if frame.transparent => NOTHING,
            Some(DebugView::Depth | DebugView::Overdraw) => [0.0, 0.0, 0.0, 1.0],
            _ => scene.background.extend(1.0).into(),
        };
        let has_sky = self.snapshot.sky.is_some() && scene.environment.as_ref().is_some_and(|sky| sky.show);
        let shows_sky = has_sky && !frame.transparent && self.purposes()[0] == Purpose::Picture;
        let draw = if shows_sky { Draw::Screen("sky.frag", Pipeline::SCREEN) } else { Draw::Nothing };
        vec![Pass { clear: Some(colour), ..self.pass(draw, target) }]
    }

    fn post(&self, index: usize) -> Pass {
        let mut pass = self.lit(Draw::Post(index), &self.after_posts(index + 1));
        pass.inputs.extend([
            input(Supplied::SceneColour, self.after_posts(index), Attachment::Colour),
            input(Supplied::SceneDepth, self.resolved(), Attachment::Depth),
            input(Supplied::PreviousFrame, self.after_posts(index + 1), Attachment::PreviousColour),
        ]);
        pass
    }

    /// From floats to the picture.
    fn finish(&self) -> Option<Pass> {
        let last = self.after_posts(self.running_posts().len());
        if self.frame.debug_view == Some(DebugView::Nan) {
            let inputs = vec![input(Supplied::Image, last, Attachment::Colour)];
            Some(Pass { inputs, ..self.pass(Draw::Screen("nan.frag", Pipeline::SCREEN), &TargetName::Picture) })
        } else if last != TargetName::Picture {
            Some(self.pass(Draw::Copy { from: last, with_depth: false }, &TargetName::Picture))
        } else {
            None
        }
    }

    fn outline(&self) -> Vec<Pass> {
        let Some(piece) = self.frame.outline.and_then(|piece| self.snapshot.find(piece)) else { return Vec::new() };
        let filter = PartFilter {
            placements: Some(self.snapshot.layout.subtree(piece.placement)),
            node: piece.node,
            solid: true,
            ..PartFilter::all(Purpose::Depth)
        };
        let line = Draw::Screen("outline.frag", Pipeline { blend: Blend::Alpha, ..Pipeline::SCREEN });
        let inputs = vec![input(Supplied::Image, TargetName::Mask, Attachment::Depth)];
        vec![
            Pass { clear: Some(NOTHING), ..self.pass(Draw::Parts(filter, Queue::Both), &TargetName::Mask) },
            Pass { inputs, ..self.pass(line, &TargetName::Picture) },
        ]
    }

    /// With the real shaders, so that moved vertices and `discard` count.
    fn surface(&self) -> Pass {
        let draw = Draw::Parts(PartFilter { solid: true, ..PartFilter::all(Purpose::Picture) }, Queue::Both);
        Pass { reads_back: true, ..self.lit(draw, &TargetName::Probe) }
    }

    fn at_pixel(&self, pixel: [usize; 2], mut passes: Vec<Pass>, target: TargetDesc) -> PassList {
        for pass in &mut passes {
            (pass.target, pass.viewport, pass.is_forced) = (TargetName::Probe, Viewport::Pixel(pixel), true);
        }
        self.list(passes, Some(target))
    }

    fn target(&self, name: TargetName, colours: &[Format], depth: DepthBuffer) -> TargetDesc {
        TargetDesc { name, size: self.frame.size, colours: colours.into(), depth, samples: 1 }
    }

    /// Its colours are what a shader writes, a probed value, and that value's size. It is as large as the picture
    /// because `gl_FragCoord` must be the same.
    fn probe_target(&self) -> TargetDesc {
        self.target(TargetName::Probe, &[Format::Float; 3], DepthBuffer::Plain)
    }

    fn list(&self, passes: Vec<Pass>, probe: Option<TargetDesc>) -> PassList {
        let format = self.scene_format();
        let has_depth = self.samples <= 1 || format != Format::Bytes;
        let depth = if has_depth { DepthBuffer::Plain } else { DepthBuffer::None };
        let mut targets = vec![self.target(self.resolved(), &[format], depth)];
        if format != Format::Bytes {
            targets.push(self.target(TargetName::Picture, &[Format::Bytes], DepthBuffer::None));
        }
        if self.samples > 1 {
            let desc = self.target(TargetName::Multisampled, &[format], DepthBuffer::Plain);
            targets.push(TargetDesc { samples: self.samples, ..desc });
        }
        if !self.cascades.is_empty() {
            targets
                .push(TargetDesc { size: [2 * SIDE; 2], ..self.target(TargetName::Shadows, &[], DepthBuffer::Shadow) });
        }
        if self.frame.outline.is_some() {
            targets.push(self.target(TargetName::Mask, &[], DepthBuffer::Plain));
        }
        // Those that do not run just now keep their feedback.
        for id in self.posts {
            targets.push(self.target(TargetName::Post(id.clone()), &[Format::Half], DepthBuffer::None));
        }
        targets.extend(probe);
        PassList { targets, passes, eye: self.eye, cascades: self.cascades.clone() }
    }
}
