//! `hotset render`.

use std::f32::consts::TAU;

use glam::Quat;
use image::DynamicImage;
use serde_json::{Value, json};

use super::arguments::Render;
use super::headless::{Offscreen, finish_loading, progress_bar, report, start_loading};
use super::output::Output;
use super::{Failure, Outcome, compare, target};
use hotset_assets::staging::Inputs;
use hotset_format::mesh::Bounds;
use hotset_platform::terminal::{self, numbers_json};
use hotset_render::{GpuScene, Moment, Probe};
use hotset_scene::camera::Camera;

const TURNTABLE_FRAMES: u32 = 60;

pub fn run(arguments: &Render) -> Outcome {
    let (picture, [width, height]) = (&arguments.picture, arguments.picture.size);
    if arguments.probe.is_some_and(|[x, y]| x >= width || y >= height) {
        return Err(Failure::Call(format!("--probe lies outside the {width}x{height} picture")));
    }
    let frames = arguments.frames.unwrap_or(if arguments.turntable { TURNTABLE_FRAMES } else { 1 });
    let mut output = Output::new(arguments.output.as_deref(), frames, arguments.fps)?;
    let reference = arguments.compare.as_deref().map(compare::read_reference).transpose()?;
    let (opening, _demo) = super::open(&arguments.files)?;

    // The context is made while the files load.
    let loader = start_loading(opening, &picture.loading);
    let mut offscreen = Offscreen::new()?;
    let scene = offscreen.renderer.prepare(finish_loading(&loader), None, None);
    let inputs = Inputs::new(loader.files().iter().chain(&arguments.compare));
    for path in output.paths().into_iter().chain(compare::difference_path(arguments)) {
        inputs.check_output(&path).map_err(Failure::Call)?;
    }
    let content = report(scene.diagnostics());
    let moment = |number: u32| {
        Moment::at(arguments.time + f64::from(number) / arguments.fps, arguments.fps.recip() as f32, number)
    };
    let mut frame = offscreen.frame(&scene, picture, moment(0))?;
    frame.transparent = arguments.transparent;
    frame.refine = arguments.refine.unwrap_or(scene.snapshot.scene().refine);
    frame.clip = arguments.animation.as_deref().map(Into::into);
    if let Some(name) = frame.clip.as_deref().filter(|_| content.is_ok()) {
        scene.snapshot.check_clip(name).map_err(Failure::Call)?;
    }
    frame.is_float = output.takes_floats();
    let content = content.and(offscreen.check_targets(&scene, picture.size));
    let choice = target::Choice::new(&arguments.shown, scene.snapshot.plan(), picture.size)
        .map_err(|failure| if content.is_err() { Failure::Reported } else { failure })?;
    let turntable = arguments.turntable.then(|| Turntable::new(frame.camera, &scene, arguments, frame.aspect()));

    let bar =
        if frames > 1 { progress_bar(frames.into()).with_message("frames") } else { indicatif::ProgressBar::hidden() };
    let mut last = DynamicImage::default();
    for number in 0..frames {
        frame.moment = moment(number);
        frame.camera = turntable.as_ref().map_or(frame.camera, |turntable| turntable.at(number as f32 / frames as f32));
        offscreen.renderer.draw_finished(&scene, &frame, &mut offscreen.canvas);
        last = match &choice {
            Some(choice) if frame.is_float || frame.transparent => choice.read(&offscreen)?.into(),
            Some(choice) => DynamicImage::from(choice.read(&offscreen)?).into_rgb32f().into(),
            None if frame.is_float => {
                target::image(&[offscreen.renderer.read_picture(&offscreen.canvas)], |texel| texel).into()
            }
            None => offscreen.canvas.picture(&offscreen.renderer.gpu, frame.transparent).into(),
        };
        offscreen.check_for_errors()?;
        output.add(number, &last)?;
        bar.inc(1);
    }
    drop(bar);
    output.finish()?;
    if content.is_ok() && choice.is_none() {
        offscreen.renderer.explain(&scene, &frame, &mut offscreen.canvas).iter().for_each(terminal::diagnostic);
    }

    if let Some([x, y]) = arguments.probe {
        let probe = offscreen.renderer.probe(&scene, &frame, &mut offscreen.canvas, [x, height - 1 - y]);
        offscreen.check_for_errors()?;
        terminal::json_line(&probe_json(&probe, [x, y], scene.snapshot.shift));
    }
    if let Some((reference, path)) = reference.zip(compare::difference_path(arguments)) {
        compare::run(&last.into_rgba8(), &reference, arguments.threshold, &path)?;
    }
    content
}

struct Turntable {
    start: Camera,
    pivot: glam::Vec3,
}

impl Turntable {
    fn new(mut start: Camera, scene: &GpuScene, arguments: &Render, aspect: f32) -> Self {
        let (bounds, written) = (
            scene.snapshot.bounds.or_unit(),
            arguments.picture.viewpoint().in_scene(&scene.snapshot).unwrap_or_default(),
        );
        let pivot = written.look_at.unwrap_or(bounds.centre());
        if written.position.is_none() {
            // It must fit from every side, not only from the front.
            let half = (bounds.max - pivot).max(pivot - bounds.min);
            let reach = glam::Vec3::splat(half.with_y(0.0).length()).with_y(half.y);
            start.frame(Bounds { min: pivot - reach, max: pivot + reach }, aspect);
        }
        Self { start, pivot }
    }

    fn at(&self, share: f32) -> Camera {
        let turn = Quat::from_axis_angle(self.start.up, -share * TAU);
        Camera {
            position: self.pivot + turn * (self.start.position - self.pivot),
            orientation: turn * self.start.orientation,
            ..self.start
        }
    }
}

fn probe_json(probe: &Probe, [x, y]: [usize; 2], shift: glam::Vec3) -> Value {
    let pass = |(shader, colour): &(String, [f32; 4])| json!({"shader": shader, "color": numbers_json(colour)});
    let value = |(span, values): &(hotset_format::diagnostic::Span, Vec<f32>)| json!({"file": terminal::short_path(&span.file), "line": span.line(), "source": span.source_text(), "value": numbers_json(values)});
    json!({
        "x": x,
        "y": y,
        "color": numbers_json(&probe.colour),
        "placement": probe.hit.placement.as_ref().map(|(_, path)| path),
        "position": probe.hit.point.map(|(point, _)| terminal::point_json(point.as_dvec3(), shift)),
        "depth": probe.hit.point.map(|(_, distance)| numbers_json(&[distance])[0].clone()),
        "passes": probe.passes.iter().map(pass).collect::<Vec<_>>(),
        "probes": probe.values.iter().map(value).collect::<Vec<_>>(),
    })
}
