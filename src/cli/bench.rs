//! `hotset bench`.

use std::time::{Duration, Instant};

use glam::Vec2;
use serde_json::json;

use super::Outcome;
use super::arguments::Bench;
use super::headless::{Offscreen, finish_loading, report, start_loading};
use hotset_platform::terminal;
use hotset_render::{Forced, Moment};

const RADIANS_A_FRAME: f32 = 0.002;
const FRAMES_BY_PASS: usize = 3;
const SECONDS_A_FRAME: f32 = 1.0 / 60.0;

pub fn run(arguments: &Bench) -> Outcome {
    let started = Instant::now();
    let loader = start_loading(super::open(&arguments.files)?.0, &arguments.picture.loading);
    let mut offscreen = Offscreen::new()?;
    let scene = offscreen.renderer.prepare(finish_loading(&loader), None, None);
    let outcome = report(scene.diagnostics()).and(offscreen.check_targets(&scene, arguments.picture.size));
    let mut frame = offscreen.frame(&scene, &arguments.picture, Moment::at(0.0, SECONDS_A_FRAME, 0))?;
    frame.forced = Forced::Picture;
    let pivot = frame.camera.target(scene.snapshot.bounds);

    let mut pixels = Vec::new();
    let mut draw = |frame: &hotset_render::Frame| {
        let started = Instant::now();
        let statistics = offscreen.renderer.draw(&scene, frame, &mut offscreen.canvas);
        offscreen.renderer.gpu.read_bytes(offscreen.canvas.output(), &mut pixels);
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
    // Timing each pass makes the CPU wait, so that has frames of its own.
    (frame.forced, frame.timed) = (Forced::Everything, true);
    let has_passes = scene.snapshot.plan().is_written() || !scene.snapshot.posts.is_empty();
    let by_pass = Vec::from_iter((0..if has_passes { FRAMES_BY_PASS } else { 0 }).map(|_| draw(&frame).1.gpu_times()));
    offscreen.check_for_errors()?;
    let pass = |(index, (name, _)): (usize, &(String, f32))| {
        let mut times = Vec::from_iter(by_pass.iter().map(|times| times[index].1));
        times.sort_by(f32::total_cmp);
        let runs = timed.iter().flat_map(|(_, parts)| &parts.ran).filter(|label| ***label == *name).count();
        (name.clone(), milliseconds(Duration::from_secs_f32(times[times.len() / 2] / 1000.0)), runs)
    };
    let passes = Vec::from_iter(by_pass.first().into_iter().flatten().enumerate().map(pass));

    let percentile = |share: f64, of: &dyn Fn(&(Duration, hotset_render::Statistics)) -> Duration| {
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
            "passes": Vec::from_iter(passes.iter().map(|(name, time, runs)| json!({"name": name, "gpu_ms": time, "runs": runs}))),
            "renderer": renderer,
        }));
    } else {
        terminal::result(&format!("renderer  {renderer}\nload      {} ms to the first picture", milliseconds(load)));
        terminal::result(&format!("frame     {median} ms median, {p95} ms at the 95th percentile"));
        terminal::result(&format!(
            "          {cpu} ms culling and sorting, {driver} ms in the driver, {wait} ms waiting for the GPU"
        ));
        terminal::result(&format!("drawn     {} triangles in {} calls", last.triangles, last.draw_calls));
        for (name, time, runs) in &passes {
            terminal::result(&format!("pass      {name}: {time} ms, run {runs} times in {} frames", arguments.frames));
        }
    }
    outcome
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
