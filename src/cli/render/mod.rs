//! `hotset render`, which draws frames with no window and writes them to files.

mod compare;
mod output;
mod target;
mod turntable;

use hotset_assets::staging::Inputs;
use hotset_format::diagnostic::Span;
use hotset_platform::terminal::{self, numbers_json};
use hotset_render::{Frame, GpuScene, Moment, Probe};
use image::DynamicImage;
use indicatif::ProgressBar;
use output::Output;
use serde_json::{Value, json};
use target::TargetChoice;
use turntable::Turntable;

use super::arguments::Render;
use super::headless::{Offscreen, finish_loading, progress_bar, report, start_loading};
use super::{Failure, Opened, Outcome};

const TURNTABLE_FRAMES: u32 = 60;

pub fn run(arguments: &Render) -> Outcome {
    // Mistakes in the call are refused before any time goes into loading.
    let [width, height] = arguments.picture.size;
    if arguments.probe.is_some_and(|[x, y]| x >= width || y >= height) {
        return Err(Failure::Call(format!("--probe lies outside the {width}x{height} picture")));
    }
    let output = Output::new(arguments.output.as_deref(), frame_count(arguments), arguments.fps)?;
    let reference = arguments.compare.as_deref().map(compare::read_reference).transpose()?;
    let opened = Opened::from_arguments(&arguments.files)?;

    // The context is made while the files load.
    let loader = start_loading(opened.opening.clone(), &arguments.picture.loading);
    let mut offscreen = Offscreen::new()?;
    let scene = offscreen.prepare(finish_loading(&loader), &arguments.picture, arguments.time);
    let inputs = Inputs::new(loader.files().iter().chain(&arguments.compare));
    for path in output.paths().into_iter().chain(compare::difference_path(arguments)) {
        inputs.check_output(&path).map_err(Failure::Call)?;
    }

    // A scene with errors is drawn all the same, and fails only at the end.
    let mut content = report(scene.diagnostics());
    let mut frame = first_frame(arguments, &offscreen, &scene, &output)?;
    if let Some(clip) = frame.clip.as_deref().filter(|_| content.is_ok()) {
        scene.snapshot.check_clip(clip).map_err(Failure::Call)?;
    }
    content = content.and(offscreen.check_targets(&scene, arguments.picture.size));
    let target = TargetChoice::new(&arguments.target, scene.snapshot.plan(), arguments.picture.size)
        .map_err(|failure| if content.is_ok() { failure } else { Failure::Reported })?;

    let mut sequence = Sequence { arguments, scene: &scene, offscreen: &mut offscreen, target: target.as_ref() };
    let last_picture = sequence.draw(&mut frame, output)?;
    if content.is_ok()
        && target.is_none()
        && let Some(why_blank) = offscreen.renderer.explain_blank(&scene, &frame, &mut offscreen.canvas)
    {
        terminal::diagnostic(&why_blank);
    }
    if let Some([x, y]) = arguments.probe {
        let probe = offscreen.renderer.probe(&scene, &frame, &mut offscreen.canvas, [x, height - 1 - y]);
        offscreen.check_for_errors()?;
        terminal::json_line(&probe_json(&probe, [x, y], scene.snapshot.shift));
    }
    if let Some((reference, difference_path)) = reference.zip(compare::difference_path(arguments)) {
        compare::run(&last_picture.into_rgba8(), &reference, arguments.threshold, &difference_path)?;
    }
    content
}

fn frame_count(arguments: &Render) -> u32 {
    arguments.frames.unwrap_or(if arguments.turntable { TURNTABLE_FRAMES } else { 1 })
}

fn moment_of_frame(arguments: &Render, number: u32) -> Moment {
    Moment::at(arguments.time + f64::from(number) / arguments.fps, arguments.fps.recip() as f32, number)
}

fn first_frame(arguments: &Render, offscreen: &Offscreen, scene: &GpuScene, output: &Output) -> Result<Frame, Failure> {
    let mut frame = offscreen.frame(scene, &arguments.picture, moment_of_frame(arguments, 0))?;
    frame.transparent = arguments.transparent;
    frame.refine = arguments.refine.unwrap_or(scene.snapshot.scene().refine);
    frame.clip = arguments.animation.as_deref().map(Into::into);
    frame.is_float = output.takes_floats();
    Ok(frame)
}

/// The frames of one call.
struct Sequence<'a> {
    arguments: &'a Render,
    scene: &'a GpuScene,
    offscreen: &'a mut Offscreen,
    /// The target that is written in place of the picture.
    target: Option<&'a TargetChoice<'a>>,
}

impl Sequence<'_> {
    /// Draws and writes every frame. Leaves `frame` at the last one, and returns that one's picture.
    fn draw(&mut self, frame: &mut Frame, mut output: Output) -> Result<DynamicImage, Failure> {
        let arguments = self.arguments;
        let count = frame_count(arguments);
        let turntable = arguments.turntable.then(|| Turntable::new(frame, &self.scene.snapshot, &arguments.picture));
        let bar = if count > 1 { progress_bar(count.into()).with_message("frames") } else { ProgressBar::hidden() };
        let mut picture = DynamicImage::default();
        for number in 0..count {
            frame.moment = moment_of_frame(arguments, number);
            if let Some(turntable) = &turntable {
                frame.camera = turntable.camera_at(number as f32 / count as f32);
            }
            self.draw_refined(frame, count == 1);
            picture = self.read_back(frame)?;
            self.offscreen.check_for_errors()?;
            output.add(number, &picture)?;
            bar.inc(1);
        }
        if let Some(warning) = self.offscreen.canvas.progress.warning(&self.scene.snapshot) {
            terminal::diagnostic(&warning);
        }
        output.finish()?;
        Ok(picture)
    }

    fn draw_refined(&mut self, frame: &Frame, shows_progress: bool) {
        let has_bar = shows_progress && frame.refine > 0;
        let bar = if has_bar { progress_bar(frame.refine.into()).with_message("paths") } else { ProgressBar::hidden() };
        let Offscreen { renderer, canvas, .. } = &mut *self.offscreen;
        renderer.draw_finished(self.scene, frame, canvas, |canvas| bar.set_position(canvas.progress.samples().into()));
    }

    fn read_back(&self, frame: &Frame) -> Result<DynamicImage, Failure> {
        let Offscreen { renderer, canvas, .. } = &*self.offscreen;
        Ok(match self.target {
            Some(target) if frame.is_float || frame.transparent => target.read(self.offscreen)?.into(),
            // A target's alpha is often data, which must not make the file transparent.
            Some(target) => DynamicImage::from(target.read(self.offscreen)?).into_rgb32f().into(),
            None if frame.is_float => target::side_by_side(&[renderer.read_picture(canvas)]).into(),
            None => canvas.picture(&renderer.gpu, frame.transparent).into(),
        })
    }
}

/// `shift` is how far the opened mesh was moved, which positions are given without.
fn probe_json(probe: &Probe, [x, y]: [usize; 2], shift: glam::Vec3) -> Value {
    let pass_json = |(shader, colour): &(String, [f32; 4])| json!({"shader": shader, "color": numbers_json(colour)});
    let value_json = |(span, values): &(Span, Vec<f32>)| {
        json!({
            "file": terminal::short_path(&span.file),
            "line": span.line(),
            "source": span.source_text(),
            "value": numbers_json(values),
        })
    };
    json!({
        "x": x,
        "y": y,
        "color": numbers_json(&probe.colour),
        "placement": probe.hit.placement.as_ref().map(|(_, path)| path),
        "position": probe.hit.point.map(|(point, _)| terminal::point_json(point.as_dvec3(), shift)),
        "depth": probe.hit.point.map(|(_, distance)| terminal::number_json(distance)),
        "passes": probe.passes.iter().map(pass_json).collect::<Value>(),
        "probes": probe.values.iter().map(value_json).collect::<Value>(),
    })
}
