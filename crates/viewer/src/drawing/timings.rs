//! Keeps what recent frames cost, for the title bar and the panels.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hotset_render::Statistics;

pub const FRAMES_KEPT: usize = 120;
/// GPU times are the median of this many frames, since the first frame of a new program is slow on some drivers.
const FRAMES_TO_SETTLE: usize = 5;
/// The frame rate is an average over this time.
const RATE_WINDOW: Duration = Duration::from_secs(2);
const RATE_REFRESH: Duration = Duration::from_millis(500);
/// The frame rate is no longer shown once no frame has come for this long.
const RATE_LIFETIME: Duration = Duration::from_secs(1);

/// The GPU milliseconds of one frame, by the label of a program or pass.
type GpuTimes = Vec<(String, f32)>;

/// What a program or a pass costs on the GPU.
pub struct GpuTime<'a> {
    pub label: &'a str,
    pub milliseconds: f32,
    /// This is `None` if it was not timed before the last save.
    pub change_since_save: Option<f32>,
}

pub struct FrameRate {
    pub frames_per_second: u32,
    /// The time at which the rate stops being shown if no more frames come.
    pub expires: Instant,
}

#[derive(Default)]
pub struct Timings {
    /// When each recent frame ended, and how long it took.
    pub frames: VecDeque<(Instant, Duration)>,
    pub draw_calls: usize,
    pub triangles: usize,
    /// The time that the last frame took to prepare.
    pub cpu: Duration,
    pub total_frames: usize,
    /// How often each of the user's passes has run.
    pub pass_runs: BTreeMap<Arc<str>, usize>,
    /// Whether a timed frame has run every pass, with no untimed frame since.
    pub has_every_pass: bool,
    recent_gpu_times: VecDeque<GpuTimes>,
    /// The milliseconds of each pass in the last timed frame that ran it.
    last_pass_times: BTreeMap<String, f32>,
    gpu_times_before_save: GpuTimes,
    /// The frames per second, and when that was worked out.
    rate: Option<(u32, Instant)>,
}

impl Timings {
    pub fn record(&mut self, statistics: &Statistics, is_timed: bool, started: Instant) {
        self.draw_calls = statistics.draw_calls;
        self.triangles = statistics.triangles;
        self.cpu = statistics.prepare;
        self.total_frames += 1;
        for label in &statistics.ran {
            *self.pass_runs.entry(label.clone()).or_default() += 1;
        }
        self.has_every_pass &= is_timed;
        if is_timed {
            let times = statistics.gpu_times();
            self.last_pass_times.extend(times.iter().cloned());
            push_bounded(&mut self.recent_gpu_times, times, FRAMES_TO_SETTLE);
        }
        let now = Instant::now();
        push_bounded(&mut self.frames, (now, now - started), FRAMES_KEPT);
        if self.rate.is_none_or(|(_, measured)| now - measured > RATE_REFRESH) {
            self.rate = self.measure_rate(now).map(|rate| (rate, now));
        }
    }

    /// Returns `None` if there are too few frames to speak of a rate.
    fn measure_rate(&self, now: Instant) -> Option<u32> {
        let ends: Vec<Instant> =
            self.frames.iter().map(|&(end, _)| end).filter(|&end| now - end < RATE_WINDOW).collect();
        if ends.len() < 3 {
            return None;
        }
        Some(((ends.len() - 1) as f32 / (now - ends[0]).as_secs_f32()).round() as u32)
    }

    pub fn last_frame(&self) -> Duration {
        self.frames.back().map_or(Duration::ZERO, |&(_, duration)| duration)
    }

    /// Returns the frame rate while frames are being drawn.
    pub fn rate(&self) -> Option<FrameRate> {
        let (frames_per_second, _) = self.rate?;
        let &(last_end, _) = self.frames.back()?;
        let expires = last_end + RATE_LIFETIME;
        (Instant::now() < expires).then_some(FrameRate { frames_per_second, expires })
    }

    /// Whether more timed frames are needed before the GPU times can be trusted.
    pub fn needs_frames(&self) -> bool {
        self.recent_gpu_times.len() < FRAMES_TO_SETTLE
    }

    /// Keeps the present GPU times to compare with, and starts measuring afresh.
    pub fn note_save(&mut self) {
        self.gpu_times_before_save = self.gpu_times().map(|time| (time.label.to_owned(), time.milliseconds)).collect();
        self.recent_gpu_times.clear();
    }

    /// Returns a pass's milliseconds, and whether it ran in the last frame.
    pub fn of_pass(&self, label: &str) -> Option<(f32, bool)> {
        match self.gpu_times().find(|time| time.label == label) {
            Some(time) => Some((time.milliseconds, true)),
            None => Some((*self.last_pass_times.get(label)?, false)),
        }
    }

    pub fn gpu_times(&self) -> impl Iterator<Item = GpuTime<'_>> {
        self.recent_gpu_times.back().into_iter().flatten().map(move |(label, _)| {
            let mut samples: Vec<f32> =
                self.recent_gpu_times.iter().filter_map(|times| time_of(times, label)).collect();
            samples.sort_by(f32::total_cmp);
            let median = samples[(samples.len() - 1) / 2];
            let change_since_save = time_of(&self.gpu_times_before_save, label).map(|before| median - before);
            GpuTime { label, milliseconds: median, change_since_save }
        })
    }
}

fn time_of(times: &GpuTimes, wanted: &str) -> Option<f32> {
    times.iter().find(|(label, _)| label == wanted).map(|&(_, time)| time)
}

fn push_bounded<T>(queue: &mut VecDeque<T>, value: T, capacity: usize) {
    if queue.len() == capacity {
        queue.pop_front();
    }
    queue.push_back(value);
}
