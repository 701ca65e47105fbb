//! `hotset bench`.

use std::time::{Duration, Instant};

use glam::Vec2;
use serde_json::json;

use super::Outcome;
use super::arguments::Bench;
use super::headless::{Offscreen, finish_loading, report, start_loading};
use crate::render::Moment;
use crate::terminal;

const RADIANS_A_FRAME: f32 = 0.002;
const SECONDS_A_FRAME: f32 = 1.0 / 60.0;

pub fn run(arguments: &Bench) -> Outcome {
    let started = Instant::now();
    let loader = start_loading(super::open(Some(&arguments.file))?.0, &arguments.picture.loading);
    let mut offscreen = Offscreen::new()?;
    let scene = offscreen.renderer.prepare(finish_loading(&loader), None, None);
    let outcome = report(scene.diagnostics());
    let mut frame = offscreen.frame(&scene, &arguments.picture, Moment::at(0.0, SECONDS_A_FRAME, 0))?;
    frame.forced = true;
    let pivot = frame.camera.target(scene.snapshot.bounds);

    let mut pixels = Vec::new();
    let mut draw = |frame: &crate::render::Frame| {
        let started = Instant::now();
        let statistics = offscreen.renderer.draw(&scene, frame, &mut offscreen.canvas);
        offscreen.canvas.output().read(&mut pixels);
        (started.elapsed(), statistics)
    };
    // Loading ends with the first picture, since some drivers compile only then.
    draw(&frame);
    let load = started.elapsed();
    let timed: Vec<_> = (1..=arguments.frames)
        .map(|number| {
            frame.camera.orbit(pivot, Vec2::new(RADIANS_A_FRAME, 0.0));
            frame.moment = Moment::at(f64::from(number) * f64::from(SECONDS_A_FRAME), SECONDS_A_FRAME, number);
            draw(&frame)
        })
        .collect();
    offscreen.check_for_errors()?;

    let percentile = |share: f64, of: &dyn Fn(&(Duration, crate::render::Statistics)) -> Duration| {
        let mut all: Vec<Duration> = timed.iter().map(of).collect();
        all.sort();
        milliseconds(all[((all.len() as f64 * share).ceil() as usize).clamp(1, all.len()) - 1])
    };
    let [median, p95] = [0.5, 0.95].map(|share| percentile(share, &|(whole, _)| *whole));
    let (cpu, driver) = (percentile(0.5, &|(_, parts)| parts.prepare), percentile(0.5, &|(_, parts)| parts.submit));
    let wait = percentile(0.5, &|(whole, parts)| whole.saturating_sub(parts.prepare + parts.submit));
    let (last, renderer) = (&timed[timed.len() - 1].1, &offscreen.renderer.gpu.renderer);
    if arguments.json {
        terminal::json_line(&json!({
            "load_ms": milliseconds(load),
            "frame_ms": {"median": median, "p95": p95},
            "cpu_ms": cpu,
            "driver_ms": driver,
            "gpu_wait_ms": wait,
            "draw_calls": last.draw_calls,
            "triangles": last.triangles,
            "shadow_maps": timed.iter().map(|(_, parts)| parts.shadow_maps).sum::<usize>(),
            "uploads": offscreen.renderer.uploads(),
            "renderer": renderer,
        }));
    } else {
        terminal::result(&format!("renderer  {renderer}\nload      {} ms to the first picture", milliseconds(load)));
        terminal::result(&format!("frame     {median} ms median, {p95} ms at the 95th percentile"));
        terminal::result(&format!(
            "          {cpu} ms culling and sorting, {driver} ms in the driver, {wait} ms waiting for the GPU"
        ));
        terminal::result(&format!("drawn     {} triangles in {} calls", last.triangles, last.draw_calls));
    }
    outcome
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
