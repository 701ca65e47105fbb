//! Runs a list of passes. This is the only place that binds a target.

use std::rc::Rc;
use std::time::Instant;

use glam::Affine3A;

use super::bindings::Supplied;
use super::builtins::{Builtin, PassContext};
use super::draw_list::DrawItem;
use super::draw_state::DrawState;
use super::pass::{Attachment, Draw, PartFilter, Pass, PassList, Queue, TargetName, Viewport};
use super::staleness::{Dependencies, fingerprint};
use super::submit::Submitter;
use super::variant::Purpose;
use super::{Canvas, Frame, GpuScene, Renderer, Statistics, lighting};
use crate::gpu::{Format, Gpu, Pipeline, Query, Target, Timer};

/// What a pass left at its one pixel.
pub struct Reading {
    /// By output location.
    pub colours: Vec<[f32; 4]>,
    pub depth: f32,
    /// The placement and part that were drawn there last.
    pub surface: Option<(usize, usize)>,
}

#[derive(Default)]
pub struct Executed {
    pub statistics: Statistics,
    pub readings: Vec<Reading>,
}

fn bits(numbers: &[f32]) -> &[u32] {
    bytemuck::cast_slice(numbers)
}

impl Renderer {
    pub(super) fn execute(
        &mut self,
        list: &PassList,
        scene: &GpuScene,
        frame: &Frame,
        canvas: &mut Canvas,
    ) -> Executed {
        let started = Instant::now();
        canvas.keep_only(&list.targets);
        let light = lighting::block(&scene.snapshot, frame, list);
        let (light_bytes, mut executed) = (bytemuck::bytes_of(&light), Executed::default());
        let (light_fingerprint, number) = (fingerprint(light_bytes), self.next_number());
        let mut dependencies = Vec::new();
        for pass in &list.passes {
            let mut needs = self.dependencies(pass, scene, frame, light_fingerprint);
            needs.fingerprint ^= if pass.is_forced { fingerprint(number) } else { 0 };
            dependencies.push(needs);
        }
        let stale = canvas.versions.advance(&list.passes, &dependencies);
        if !stale.contains(&true) {
            return executed;
        }

        self.gpu.reset();
        self.lighting.replace(light_bytes);
        self.lighting.bind_as_block(0);
        for (pass, _) in list.passes.iter().zip(stale).filter(|(_, is_stale)| *is_stale) {
            let desc = list.targets.iter().find(|desc| desc.name == pass.target).expect("a list has its own targets");
            let state = self.screen_state(pass, scene);
            let feeds_back = state.as_ref().is_some_and(|state| reads_own_past(pass, state));
            canvas.prepare(&self.gpu, desc, feeds_back.then_some(frame.moment));
            self.run(pass, state.as_deref(), scene, frame, canvas, &mut executed);
        }
        self.draw_list.clear();
        executed.statistics.submit = started.elapsed().saturating_sub(executed.statistics.prepare);
        executed
    }

    /// The program of a pass that covers its viewport.
    fn screen_state(&self, pass: &Pass, scene: &GpuScene) -> Option<Rc<DrawState>> {
        match pass.draw {
            Draw::Screen(fragment, _) => {
                let is_high_range = scene.sky.as_ref().is_some_and(|sky| sky.image.texture.format == Format::Float);
                self.cache.screen_state(&self.gpu, fragment, is_high_range)
            }
            Draw::Post(index) => {
                let purpose = if pass.probe_call.is_some() { Purpose::Probing } else { Purpose::Picture };
                scene.working_posts().nth(index)?.state(&self.gpu, &self.cache, purpose)
            }
            Draw::Nothing | Draw::Parts(..) | Draw::Copy { .. } => None,
        }
    }

    /// Only what the pass's programs really read counts.
    fn dependencies(&self, pass: &Pass, scene: &GpuScene, frame: &Frame, lighting: u64) -> Dependencies {
        let context = PassContext::new(&scene.snapshot, frame, pass);
        let value_of = |builtin: Builtin| fingerprint(bits(&builtin.value(&context, &Affine3A::IDENTITY)));
        let mut read = vec![scene.serial];
        let mut targets = Vec::new();
        if let Draw::Copy { from, .. } = &pass.draw {
            targets.push(from.clone());
        } else if let Draw::Parts(filter, _) = &pass.draw {
            let is_depth_only = filter.purpose == Purpose::Depth;
            let builtins = if is_depth_only { &scene.shape_builtins } else { &scene.builtins };
            read.extend(builtins.iter().chain(&[Builtin::View, Builtin::Projection]).map(|builtin| value_of(*builtin)));
            let time = (scene.has_motion || frame.clip.is_some()).then_some(frame.moment.time.to_bits());
            read.push(fingerprint((time, &frame.clip, frame.visibility.fingerprint(), frame.batched)));
            read.extend((!is_depth_only).then_some(lighting));
            targets.extend(pass.inputs.iter().map(|input| input.target.clone()));
        } else if let Some(state) = self.screen_state(pass, scene) {
            read.extend(state.builtins().map(value_of));
            read.extend(state.is_lit().then_some(lighting));
            for input in pass.inputs.iter().filter(|input| state.bindings.samples(input.sampler)) {
                match input.attachment {
                    Attachment::PreviousColour => {
                        read.extend([frame.moment.time.to_bits(), frame.moment.number.into()])
                    }
                    Attachment::Colour | Attachment::Depth => targets.push(input.target.clone()),
                }
            }
        }
        let itself = (&pass.draw, pass.viewport, pass.clear.as_ref().map(|colour| bits(colour)), &pass.inputs);
        Dependencies { targets, fingerprint: fingerprint((itself, read)) }
    }

    fn run(
        &mut self,
        pass: &Pass,
        state: Option<&DrawState>,
        scene: &GpuScene,
        frame: &Frame,
        canvas: &Canvas,
        executed: &mut Executed,
    ) {
        let (statistics, context) = (&mut executed.statistics, PassContext::new(&scene.snapshot, frame, pass));
        statistics.passes += 1;
        statistics.shadow_maps += usize::from(pass.target == TargetName::Shadows);
        let target = canvas.target(&pass.target).expect("it was just prepared");
        bind(target, pass.viewport);
        if let Some(colour) = pass.clear {
            self.gpu.clear(colour);
        }
        let textures = pass
            .inputs
            .iter()
            .filter_map(|input| Some((input.sampler, canvas.texture(&input.target, input.attachment)?)));
        let textures: Vec<(Supplied, _)> = textures.collect();
        if let Draw::Parts(filter, _) = &pass.draw {
            let started = Instant::now();
            let is_new = self.draw_list.fill(&self.gpu, &self.cache, scene, &context, filter, pass.viewport);
            statistics.prepare += started.elapsed();
            if is_new {
                self.instances.replace(bytemuck::cast_slice(&self.draw_list.rows));
            }
        }

        let mut submitter = Submitter::new(self, scene, context, &textures);
        let mut surface = None;
        match (&pass.draw, state) {
            (Draw::Parts(..), _) if pass.reads_back => surface = self.draw_and_find_surface(&mut submitter),
            (Draw::Parts(filter, queue), _) => self.draw_parts(&mut submitter, filter, *queue, frame, statistics),
            (Draw::Screen(_, pipeline), Some(state)) => submitter.draw_screen(state, *pipeline),
            (Draw::Post(_), Some(state)) => {
                let timer = timed(&self.gpu, frame, || submitter.draw_screen(state, Pipeline::SCREEN));
                statistics.timers.extend(timer.map(|timer| (state.bindings.label.clone(), timer)));
                statistics.draw_calls += 1;
            }
            (Draw::Copy { from, with_depth }, _) => {
                canvas.target(from).expect("an earlier pass writes it").copy_to(target, *with_depth)
            }
            (Draw::Nothing, _) | (Draw::Screen(..) | Draw::Post(_), None) => {}
        }
        if let (true, Viewport::Pixel(pixel)) = (pass.reads_back, pass.viewport) {
            let colours = (0..target.colours.len()).map(|location| target.read_colour(location, pixel)).collect();
            executed.readings.push(Reading { colours, depth: target.read_depth(pixel), surface });
        }
    }

    fn draw_parts(
        &self,
        submitter: &mut Submitter,
        filter: &PartFilter,
        queue: Queue,
        frame: &Frame,
        statistics: &mut Statistics,
    ) {
        let label = |item: &DrawItem| item.state.bindings.label.clone();
        let same_timer = |a: &DrawItem, b: &DrawItem| !frame.timed || a.state.bindings.label == b.state.bindings.label;
        let range = self.draw_list.range_of(queue);
        let mut first = range.start;
        for run in self.draw_list.items[range].chunk_by(same_timer) {
            let timer = timed(&self.gpu, frame, || {
                for batch in run.chunk_by(|a, b| frame.batched && a.batches_with(b)) {
                    statistics.draw_calls += submitter.draw(first..first + batch.len());
                    statistics.triangles += batch.len() * batch[0].geometry.source.triangles().len();
                    first += batch.len();
                }
            });
            let name = || if filter.purpose == Purpose::Depth { "shadows, outline".to_owned() } else { label(&run[0]) };
            statistics.timers.extend(timer.map(|timer| (name(), timer)));
        }
    }

    /// The last item that touches the pixel is the one that shows there.
    fn draw_and_find_surface(&self, submitter: &mut Submitter) -> Option<(usize, usize)> {
        let mut counts = Vec::new();
        for index in 0..self.draw_list.items.len() {
            let count = Query::fragments(&self.gpu);
            submitter.draw(index..index + 1);
            counts.push(count.end());
        }
        let item = &self.draw_list.items[counts.iter().rposition(|count| count.result() > 0)?];
        Some((item.placement as usize, item.part as usize))
    }
}

fn reads_own_past(pass: &Pass, state: &DrawState) -> bool {
    pass.inputs.iter().any(|input| {
        (input.attachment, &input.target) == (Attachment::PreviousColour, &pass.target)
            && state.bindings.samples(input.sampler)
    })
}

fn bind(target: &Target, viewport: Viewport) {
    match viewport {
        Viewport::Whole => target.bind(),
        Viewport::Region { corner, size } => target.bind_region(corner, size),
        Viewport::Pixel(pixel) => target.bind_pixel(pixel),
    }
}

fn timed(gpu: &Gpu, frame: &Frame, draws: impl FnOnce()) -> Option<Timer> {
    if frame.timed {
        return Some(Timer::around(gpu, draws));
    }
    draws();
    None
}
