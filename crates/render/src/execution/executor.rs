//! Runs a list of passes. This is the only place that binds a target.

use std::rc::Rc;
use std::time::Instant;

use glam::Vec4;

use crate::drawing::draw_list::DrawItem;
use crate::drawing::scene_view::SceneView;
use crate::drawing::submit::{Bound, Submitter};
use crate::execution::staleness::fingerprint;
use crate::execution::surface::{Refused, Surface};
use crate::pass::{Draw, Output, PartFilter, Pass, PassList, Queue, Slices, Viewport};
use crate::pass_lists::PROBED_LOCATIONS;
use crate::shading::bindings::Supplied;
use crate::shading::builtins::{Builtin, Drawn, PassContext};
use crate::shading::draw_state::DrawState;
use crate::shading::lighting;
use crate::shading::variant::Purpose;
use crate::{Canvas, Frame, GpuScene, Renderer, Statistics};
use hotset_gpu::{Gpu, Pipeline, Query, Rect, Slot, Timer};

/// What a pass left at its one pixel.
pub struct Reading {
    /// By its position in the list.
    pub pass: usize,
    /// By `PROBED_LOCATIONS`, if it has colours.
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

/// The surfaces that a pass draws to.
struct Attached<'a> {
    colours: Vec<Option<(&'a Output, Rc<Surface>)>>,
    depth: Option<(&'a Output, Rc<Surface>)>,
}

fn slot<'a>(attached: &'a Option<(&Output, Rc<Surface>)>, slice: Option<usize>) -> Option<Slot<'a>> {
    let (output, surface) = attached.as_ref()?;
    Some(Slot { texture: surface.texture()?, level: output.level, slice })
}

impl Renderer {
    pub(crate) fn execute(
        &mut self,
        list: &PassList,
        scene: &GpuScene,
        frame: &Frame,
        canvas: &mut Canvas,
    ) -> Executed {
        let outcome = self.run_stale_passes(list, scene, frame, canvas);
        canvas.end_frame(&self.gpu, outcome.as_ref().err().map(|refused| refused.diagnostic(scene.snapshot.plan())));
        self.draw_list.clear();
        outcome.unwrap_or_default()
    }

    fn run_stale_passes(
        &mut self,
        list: &PassList,
        scene: &GpuScene,
        frame: &Frame,
        canvas: &mut Canvas,
    ) -> Result<Executed, Refused> {
        let (started, mut executed) = (Instant::now(), Executed::default());
        self.gpu.reset();
        canvas.begin_frame(&self.gpu, list, frame.moment)?;
        let mut light = lighting::block(&scene.snapshot, frame, list);
        let (light_fingerprint, number) = (fingerprint(bytemuck::bytes_of(&light)), self.next_number());
        let fingerprint_of = |pass: &Pass| {
            let context = PassContext::new(&scene.snapshot, frame, list, pass, 0);
            fingerprint((self.fingerprint(&context, scene, light_fingerprint), pass.is_forced.then_some(number)))
        };
        let stale = canvas.versions.advance(&list.passes, &Vec::from_iter(list.passes.iter().map(fingerprint_of)));
        if !stale.contains(&true) {
            return Ok(executed);
        }
        for (pass, _) in list.passes.iter().zip(&stale).filter(|(_, is_stale)| **is_stale) {
            canvas.reserve(&self.gpu, list, pass)?;
        }

        self.cache.sorter.picture.update(|count| count + 1);
        if std::mem::replace(&mut self.keyboard.1, *frame.keys) != *frame.keys {
            let texels = frame.keys.0.as_flattened().iter().flat_map(|&is_on| [if is_on { 255 } else { 0 }; 4]);
            self.keyboard.0.write_rows(0, 0, 0, &Vec::from_iter(texels));
        }
        let mut lit_from = Vec4::NAN;
        for (index, pass) in list.passes.iter().enumerate().filter(|(index, _)| stale[*index]) {
            if pass.serves_round.is_some_and(|round| !self.draw_list.has_glass_in(round)) {
                continue;
            }
            if std::mem::replace(&mut lit_from, light.set_eye(&pass.lens)) != lit_from {
                self.lighting.replace(bytemuck::bytes_of(&light));
                self.lighting.bind_as_block(0);
            }
            let _group = self.gpu.debug_group(pass.label.as_deref().unwrap_or_else(|| own_label(pass)));
            let timer =
                pass.label.as_ref().filter(|_| frame.timed).map(|label| (label.to_string(), Timer::start(&self.gpu)));
            self.run(list, index, scene, frame, canvas, &mut executed)?;
            executed.statistics.timers.extend(timer.map(|(label, timer)| (label, timer.end())));
            executed.statistics.count(pass);
        }
        self.gpu.set_pass_state(&Default::default());
        executed.statistics.submit = started.elapsed().saturating_sub(executed.statistics.prepare);
        Ok(executed)
    }

    /// The fingerprint of all that refinement would improve, if there is to be any.
    pub(crate) fn subject_of_refinement(&self, list: &PassList, scene: &GpuScene, frame: &Frame) -> Option<u64> {
        if frame.refine == 0 || list.refinable == 0 {
            return None;
        }
        let light = fingerprint(bytemuck::bytes_of(&lighting::block(&scene.snapshot, frame, list)));
        let of_pass = |pass| self.fingerprint(&PassContext::new(&scene.snapshot, frame, list, pass, 0), scene, light);
        Some(fingerprint((frame.refine, Vec::from_iter(list.passes[..list.refinable].iter().map(of_pass)))))
    }

    /// The program of a pass that draws no parts.
    fn own_state(&self, pass: &Pass, scene: &GpuScene) -> Option<Rc<DrawState>> {
        let purpose = if pass.probe_call.is_some() { Purpose::Probing } else { Purpose::Picture };
        match pass.draw {
            Draw::Screen(fragment, feature, _) => self.cache.screen_state(&self.gpu, fragment, feature, scene.features),
            Draw::Quad(_) | Draw::Compute(..) | Draw::Post(_) => {
                scene.own_material(&pass.draw)?.state(&self.gpu, &self.cache, purpose)
            }
            Draw::Nothing | Draw::Parts(..) | Draw::Copy(_) => None,
        }
    }

    /// Of a pass itself, and of all but targets that its programs really read.
    fn fingerprint(&self, context: &PassContext, scene: &GpuScene, lighting: u64) -> u64 {
        let (pass, frame) = (context.pass, context.frame);
        let value_of = |builtin: &Builtin| fingerprint(builtin.value(context, &Drawn::NOWHERE).map(f32::to_bits));
        let (mut read, state) = (Vec::new(), self.own_state(pass, scene));
        let reads = match &pass.draw {
            Draw::Parts(filter, _) => {
                let reads = scene.reads_of(filter);
                let time = (reads.has_motion || frame.clip.is_some()).then_some(frame.moment.time.to_bits());
                read.push(fingerprint((
                    scene.content,
                    time,
                    &frame.clip,
                    frame.visibility.fingerprint(),
                    frame.batched,
                )));
                read.extend(reads.has_splats.then(|| fingerprint((frame.waits_for_workers, self.sorts()))));
                Some(reads)
            }
            _ => state.as_deref().map(DrawState::reads),
        };
        if let Some(reads) = reads {
            read.push(reads.fingerprint);
            read.extend(reads.builtins.iter().map(value_of));
            read.extend(reads.is_lit.then(|| fingerprint((lighting, scene.content, value_of(&Builtin::CameraPos)))));
            read.extend(reads.has_keyboard.then(|| fingerprint(&frame.keys)));
        }
        if pass.feedback().next().is_some() {
            read.extend([frame.moment.time.to_bits(), frame.moment.number.into(), frame.moment.run.into()]);
        }
        read.extend(context.list.step.filter(|_| pass.accumulates).map(|step| u64::from(step.index)));
        let outputs = (&pass.colours, &pass.depth, &pass.stores, pass.size, pass.slices, pass.viewport);
        fingerprint((&pass.draw, outputs, &pass.inputs, &pass.state, read))
    }

    fn run(
        &mut self,
        list: &PassList,
        index: usize,
        scene: &GpuScene,
        frame: &Frame,
        canvas: &mut Canvas,
        executed: &mut Executed,
    ) -> Result<(), Refused> {
        let (gpu, pass) = (&self.gpu, &list.passes[index]);
        let mut bound = Bound { read: Vec::new(), stored: Vec::new() };
        for input in &pass.inputs {
            let name = &input.target;
            let surface =
                if input.is_past { canvas.past(gpu, list, name)? } else { canvas.present(gpu, list, name)? };
            bound.read.push((input, surface));
        }
        let mut attached = Attached { colours: Vec::new(), depth: None };
        for colour in &pass.colours {
            attached.colours.push(match colour {
                Some(output) => Some((output, canvas.for_writing(gpu, list, pass, output)?)),
                None => None,
            });
        }
        if let Some(output) = &pass.depth {
            let surface = if pass.only_tests_depth {
                canvas.present(gpu, list, &output.target)?
            } else {
                canvas.for_writing(gpu, list, pass, output)?
            };
            attached.depth = Some((output, surface));
        }
        for (name, output) in &pass.stores {
            bound.stored.push((name, (output, canvas.for_writing(gpu, list, pass, output)?)));
        }
        for (_, stored) in &bound.stored {
            clear_image(gpu, stored);
        }

        let state = self.own_state(pass, scene);
        let slices = match pass.slices {
            Slices::Layers(count) | Slices::Faces(count) => (0..count).map(Some).collect(),
            Slices::Chosen => vec![None],
        };
        for slice in slices {
            let context = PassContext::new(&scene.snapshot, frame, list, pass, slice.unwrap_or(0));
            if !matches!(pass.draw, Draw::Copy(_) | Draw::Compute(..)) {
                bind(&self.gpu, pass, &attached, slice);
            }
            let surface =
                self.draw_slice(context, state.as_deref(), scene, &bound, &attached, &mut executed.statistics);
            if let Viewport::Pixel(pixel) = pass.viewport {
                let texel = |attached| Some(self.gpu.read_texel(slot(attached, Some(0))?, pixel));
                let colours =
                    PROBED_LOCATIONS.iter().filter_map(|&location| texel(attached.colours.get(location)?)).collect();
                let depth = texel(&attached.depth).map_or(1.0, |[depth, ..]| depth);
                executed.readings.push(Reading { pass: index, colours, depth, surface });
            }
        }
        if !bound.stored.is_empty() {
            self.gpu.wait_for_stores();
        }
        let stored = bound.stored.iter().map(|(_, stored)| stored);
        for (output, surface) in attached
            .colours
            .iter()
            .flatten()
            .chain(attached.depth.iter().filter(|_| !pass.only_tests_depth))
            .chain(stored)
        {
            surface.texture().into_iter().filter(|_| output.makes_mips).for_each(|texture| texture.make_mips());
        }
        Ok(())
    }

    /// For a reading, returns the placement and part at its pixel.
    fn draw_slice(
        &mut self,
        context: PassContext,
        state: Option<&DrawState>,
        scene: &GpuScene,
        bound: &Bound,
        attached: &Attached,
        statistics: &mut Statistics,
    ) -> Option<(usize, usize)> {
        let pass = context.pass;
        let is_reading = matches!(pass.viewport, Viewport::Pixel(_));
        if let Draw::Parts(filter, _) = &pass.draw {
            let started = Instant::now();
            let is_new = self.draw_list.fill(&SceneView::new(&self.gpu, &self.cache, scene, &context, filter));
            statistics.prepare += started.elapsed();
            if is_new {
                self.instances.replace(bytemuck::cast_slice(&self.draw_list.instances));
                self.matrices.replace(bytemuck::cast_slice(&self.draw_list.matrices));
            }
        }
        let mut submitter = Submitter::new(self, scene, context, bound);
        match (&pass.draw, state) {
            (Draw::Parts(..), _) if is_reading => return self.draw_and_find_surface(&mut submitter),
            (Draw::Parts(filter, queue), _) => {
                self.draw_parts(&mut submitter, filter, *queue, context.frame.timed && pass.label.is_none(), statistics)
            }
            (Draw::Screen(.., pipeline), Some(state)) => submitter.draw_quad(state, *pipeline),
            (Draw::Quad(_) | Draw::Post(_), Some(state)) => {
                submitter.draw_quad(state, if is_reading { Pipeline::SCREEN } else { state.pipeline });
                statistics.draw_calls += 1;
            }
            (Draw::Compute(_, groups), Some(state)) => {
                submitter.dispatch(state, *groups);
                statistics.draw_calls += 1;
            }
            (Draw::Copy(level), _) => {
                let from = bound.read.iter().find(|(input, _)| input.sampler == Supplied::Image)?.1.texture()?;
                self.gpu.copy(from, slot(&attached.colours[0], None)?.texture, [*level, 0], false);
            }
            (Draw::Nothing, _) | (_, None) => {}
        }
        None
    }

    fn draw_parts(
        &self,
        submitter: &mut Submitter,
        filter: &PartFilter,
        queue: Queue,
        is_timed: bool,
        statistics: &mut Statistics,
    ) {
        let label = |item: &DrawItem| item.state.bindings.label.clone();
        let same_timer = |a: &DrawItem, b: &DrawItem| !is_timed || a.state.bindings.label == b.state.bindings.label;
        let (range, is_batched) = (self.draw_list.range_of(queue), submitter.context.frame.batched);
        let (mut first, mut flushed) = (range.start, statistics.triangles);
        for run in self.draw_list.items[range].chunk_by(same_timer) {
            let timer = is_timed.then(|| Timer::start(&self.gpu));
            for batch in run.chunk_by(|a, b| is_batched && a.batches_with(b)) {
                // A user's `gl_InstanceID` would start again in each portion.
                let (may_be_cut, end) = (batch[0].state.shader().is_built_in(), first + batch.len());
                for (item, next) in batch.iter().zip(first + 1..) {
                    statistics.triangles += item.triangles();
                    let is_full = statistics.triangles - flushed > self.gpu.triangles_a_portion();
                    if next == end || (is_full && may_be_cut) {
                        statistics.draw_calls += submitter.draw(std::mem::replace(&mut first, next)..next);
                    }
                    if is_full && first == next {
                        self.gpu.end_portion();
                        flushed = statistics.triangles;
                    }
                }
            }
            let name = || {
                if filter.casters || filter.purpose == Purpose::Depth {
                    "shadows, outline".to_owned()
                } else {
                    label(&run[0])
                }
            };
            statistics.timers.extend(timer.map(|timer| (name(), timer.end())));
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

/// For a frame debugger.
fn own_label(pass: &Pass) -> &'static str {
    match &pass.draw {
        Draw::Screen(fragment, ..) => fragment,
        Draw::Copy(_) => "copy",
        Draw::Nothing => "background",
        _ if pass.writes().any(|output| output.target.is_shadow_map()) => "shadows",
        Draw::Parts(_, Queue::Blended | Queue::Round(_) | Queue::Over) => "blended",
        _ => "scene",
    }
}

fn clear_image(gpu: &Gpu, (output, surface): &(&Output, Rc<Surface>)) {
    if let Some((texture, colour)) = surface.texture().zip(output.clear) {
        let slot = Slot { texture, level: output.level, slice: None };
        gpu.set_target(&[Some(slot)], None);
        gpu.set_viewport(slot.whole(), None);
        gpu.clear_colour(0, colour);
    }
}

fn bind(gpu: &Gpu, pass: &Pass, attached: &Attached, slice: Option<usize>) {
    gpu.set_target(
        &Vec::from_iter(attached.colours.iter().map(|colour| slot(colour, slice))),
        slot(&attached.depth, slice),
    );
    match pass.viewport {
        Viewport::Whole => gpu.set_viewport(Rect::whole(pass.size), None),
        Viewport::Region(region) => gpu.set_viewport(region, Some(region)),
        Viewport::Pixel(corner) => gpu.set_viewport(Rect::whole(pass.size), Some(Rect { corner, size: [1, 1] })),
    }
    for (location, colour) in pass.colours.iter().enumerate() {
        colour.iter().flat_map(|output| output.clear).for_each(|colour| gpu.clear_colour(location, colour));
    }
    if pass.depth.as_ref().is_some_and(|depth| depth.clear.is_some()) {
        gpu.clear_depth();
    }
    gpu.set_pass_state(&pass.state);
}
