//! `hotset bench`, which times loading and drawing with no window.

use std::time::{Duration, Instant};

use glam::Vec2;
use hotset_platform::terminal;
use hotset_render::{Forced, Frame, GpuScene, Moment, Pace, Statistics};
use serde::Serialize;

use super::arguments::Bench;
use super::headless::{Offscreen, finish_loading, report, start_loading};
use super::{Opened, Outcome};

/// The camera orbits a little, so that each frame is culled and sorted as it would be in flight.
const RADIANS_PER_FRAME: f32 = 0.002;
const SECONDS_PER_FRAME: f32 = 1.0 / 60.0;
/// The time of each pass is the median of this many frames.
const PASS_TIMING_FRAMES: usize = 3;

/// The fields are those of `--json`.
#[derive(Serialize)]
struct Results {
    load_ms: f64,
    frame_ms: FrameTimes,
    cpu_ms: f64,
    driver_ms: f64,
    gpu_wait_ms: f64,
    draw_calls: usize,
    triangles: usize,
    shadow_maps: usize,
    uploads: usize,
    passes: Vec<PassResults>,
    renderer: String,
}

#[derive(Serialize)]
struct FrameTimes {
    median: f64,
    p95: f64,
}

#[derive(Serialize)]
struct PassResults {
    name: String,
    gpu_ms: f64,
    /// How often the pass ran in all the timed frames.
    runs: usize,
}

struct TimedFrame {
    /// The time from the start of the frame until its pixels were read back.
    duration: Duration,
    statistics: Statistics,
}

pub fn run(arguments: &Bench) -> Outcome {
    let started = Instant::now();
    let opened = Opened::from_arguments(&arguments.files)?;
    let loader = start_loading(opened.opening.clone(), &arguments.picture.loading);
    let mut offscreen = Offscreen::new()?;
    let scene = offscreen.prepare(finish_loading(&loader), &arguments.picture, 0.0);
    let content = report(scene.diagnostics()).and(offscreen.check_targets(&scene, arguments.picture.size));
    let mut frame = offscreen.frame(&scene, &arguments.picture, Moment::at(0.0, SECONDS_PER_FRAME, 0))?;
    frame.forced = Forced::Picture;
    frame.pace = Pace::Moving;
    // The frames are those of a moving camera, which is lit as `refine` says but gets none of its paths.
    frame.refine = scene.snapshot.scene().refine.min(1);

    let mut timer = FrameTimer { offscreen, scene: &scene, frame, pixels: Vec::new() };
    // Loading ends with the first picture, since some drivers compile only then.
    timer.draw();
    let load_time = started.elapsed();
    timer.settle_light();
    let frames = timer.draw_orbit(arguments.frames);
    let passes = timer.time_passes(&frames);
    timer.offscreen.check_for_errors()?;

    let last = &frames[frames.len() - 1].statistics;
    let renderer = &timer.offscreen.renderer;
    let results = Results {
        load_ms: milliseconds(load_time),
        frame_ms: FrameTimes {
            median: percentile(&frames, 0.5, |frame| frame.duration),
            p95: percentile(&frames, 0.95, |frame| frame.duration),
        },
        cpu_ms: percentile(&frames, 0.5, |frame| frame.statistics.prepare),
        driver_ms: percentile(&frames, 0.5, |frame| frame.statistics.submit),
        gpu_wait_ms: percentile(&frames, 0.5, |frame| {
            frame.duration.saturating_sub(frame.statistics.prepare + frame.statistics.submit)
        }),
        draw_calls: last.draw_calls,
        triangles: last.triangles,
        shadow_maps: frames.iter().map(|frame| frame.statistics.shadow_maps).sum(),
        uploads: renderer.uploads(),
        passes,
        renderer: renderer.gpu.renderer.clone(),
    };
    if arguments.json {
        terminal::json_line(&serde_json::json!(results));
    } else {
        print_as_text(&results, arguments.frames);
    }
    content
}

struct FrameTimer<'a> {
    offscreen: Offscreen,
    scene: &'a GpuScene,
    frame: Frame,
    /// The pixels of each frame are read back into this, which makes the CPU wait for the GPU.
    pixels: Vec<[u8; 4]>,
}

impl FrameTimer<'_> {
    fn draw(&mut self) -> TimedFrame {
        let Offscreen { renderer, canvas, .. } = &mut self.offscreen;
        let started = Instant::now();
        let statistics = renderer.draw(self.scene, &self.frame, canvas);
        renderer.gpu.read_bytes(canvas.output(), &mut self.pixels);
        TimedFrame { duration: started.elapsed(), statistics }
    }

    /// Fills the light cache, if the scene has one.
    fn settle_light(&mut self) {
        let Offscreen { renderer, canvas, .. } = &mut self.offscreen;
        renderer.fill_light_cache(self.scene, &Frame { forced: Forced::Nothing, ..self.frame.clone() }, canvas);
    }

    fn draw_orbit(&mut self, count: u32) -> Vec<TimedFrame> {
        let pivot = self.frame.camera.target(self.scene.snapshot.bounds);
        let mut frames = Vec::new();
        for number in 1..=count {
            self.frame.camera.orbit(pivot, Vec2::new(RADIANS_PER_FRAME, 0.0));
            self.frame.moment = Moment::at(f64::from(number) * f64::from(SECONDS_PER_FRAME), SECONDS_PER_FRAME, number);
            frames.push(self.draw());
        }
        frames
    }

    /// Times each of the user's passes. That makes the CPU wait between them, so it takes frames of its own.
    fn time_passes(&mut self, orbit: &[TimedFrame]) -> Vec<PassResults> {
        let snapshot = &self.scene.snapshot;
        if !snapshot.plan().is_written() && snapshot.posts.is_empty() {
            return Vec::new();
        }
        self.frame.forced = Forced::Everything;
        self.frame.timed = true;
        let samples: Vec<Vec<(String, f32)>> =
            (0..PASS_TIMING_FRAMES).map(|_| self.draw().statistics.gpu_times()).collect();
        let mut passes = Vec::new();
        for (index, (name, _)) in samples[0].iter().enumerate() {
            let mut times_ms: Vec<f32> = samples.iter().map(|sample| sample[index].1).collect();
            times_ms.sort_by(f32::total_cmp);
            let median = Duration::from_secs_f32(times_ms[times_ms.len() / 2] / 1000.0);
            let labels_run = orbit.iter().flat_map(|frame| &frame.statistics.ran);
            let runs = labels_run.filter(|label| label.as_ref() == name).count();
            passes.push(PassResults { name: name.clone(), gpu_ms: milliseconds(median), runs });
        }
        passes
    }
}

/// Returns the time, in milliseconds, that this share of the frames stays within.
fn percentile(frames: &[TimedFrame], share: f64, time_of: impl Fn(&TimedFrame) -> Duration) -> f64 {
    let mut times: Vec<Duration> = frames.iter().map(time_of).collect();
    times.sort();
    let rank = (times.len() as f64 * share).ceil() as usize;
    milliseconds(times[rank.clamp(1, times.len()) - 1])
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

fn print_as_text(results: &Results, frame_count: u32) {
    let Results { load_ms, cpu_ms, driver_ms, gpu_wait_ms, draw_calls, triangles, renderer, .. } = results;
    let FrameTimes { median, p95 } = results.frame_ms;
    terminal::result(&format!(
        "renderer  {renderer}\n\
         load      {load_ms} ms to the first picture\n\
         frame     {median} ms median, {p95} ms at the 95th percentile\n          \
         {cpu_ms} ms culling and sorting, {driver_ms} ms in the driver, {gpu_wait_ms} ms waiting for the GPU\n\
         drawn     {triangles} triangles in {draw_calls} calls"
    ));
    for PassResults { name, gpu_ms, runs } in &results.passes {
        terminal::result(&format!("pass      {name}: {gpu_ms} ms, run {runs} times in {frame_count} frames"));
    }
}
