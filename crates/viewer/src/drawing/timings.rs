//! What recent frames cost.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hotset_render::Statistics;

pub const FRAMES_KEPT: usize = 120;
const SECOND: Duration = Duration::from_secs(1);
/// Times are the median of this many frames. The first frame of a new program is slow on some drivers.
pub const FRAMES_TO_SETTLE: usize = 5;

#[derive(Default)]
pub struct Timings {
    /// When each frame ended, and how long it took.
    pub frames: VecDeque<(Instant, Duration)>,
    pub draw_calls: usize,
    pub triangles: usize,
    pub cpu: Duration,
    /// How many frames were ever drawn.
    pub drawn: usize,
    /// How often each of the user's passes ever ran.
    pub runs: BTreeMap<Arc<str>, usize>,
    /// The latest few frames' GPU milliseconds, by program and pass.
    recent: VecDeque<Vec<(String, f32)>>,
    /// By pass, from the last frame that ran it.
    latest: BTreeMap<String, f32>,
    /// No frame has been drawn untimed since one that ran every pass.
    pub has_every_pass: bool,
    before_save: Vec<(String, f32)>,
    /// Frames a second, and when that was worked out.
    rate: Option<(u32, Instant)>,
}

impl Timings {
    pub fn record(&mut self, statistics: &Statistics, timed: bool, started: Instant) {
        (self.draw_calls, self.triangles, self.cpu) = (statistics.draw_calls, statistics.triangles, statistics.prepare);
        self.drawn += 1;
        for label in &statistics.ran {
            *self.runs.entry(label.clone()).or_default() += 1;
        }
        self.has_every_pass &= timed;
        if timed {
            let times = statistics.gpu_times();
            self.latest.extend(times.iter().cloned());
            self.recent.push_back(times);
            self.recent.drain(..self.recent.len().saturating_sub(FRAMES_TO_SETTLE));
        }
        let now = Instant::now();
        self.frames.push_back((now, now - started));
        self.frames.drain(..self.frames.len().saturating_sub(FRAMES_KEPT));
        if self.rate.is_none_or(|(_, since)| now - since > SECOND / 2) {
            let ends: Vec<Instant> =
                self.frames.iter().map(|&(end, _)| end).filter(|&end| now - end < 2 * SECOND).collect();
            self.rate = (ends.len() > 2)
                .then(|| (((ends.len() - 1) as f32 / (now - ends[0]).as_secs_f32()).round() as u32, now));
        }
    }

    pub fn last_frame(&self) -> Duration {
        self.frames.back().map_or(Duration::ZERO, |&(_, took)| took)
    }

    /// Frames a second while frames are being drawn, and when that will have stopped if no more come.
    pub fn rate(&self) -> Option<(u32, Instant)> {
        let until = self.frames.back()?.0 + SECOND;
        self.rate.filter(|_| Instant::now() < until).map(|(rate, _)| (rate, until))
    }

    pub fn needs_frames(&self) -> bool {
        self.recent.len() < FRAMES_TO_SETTLE
    }

    pub fn note_save(&mut self) {
        self.before_save = self.gpu_times().map(|(label, time, _)| (label.to_owned(), time)).collect();
        self.recent.clear();
    }

    /// A pass's milliseconds, and whether it ran in the last frame.
    pub fn of_pass(&self, label: &str) -> Option<(f32, bool)> {
        let recent = self.gpu_times().find(|(other, ..)| *other == label).map(|(_, time, _)| (time, true));
        recent.or_else(|| Some((*self.latest.get(label)?, false)))
    }

    /// Each program's milliseconds, and their change since the last save.
    pub fn gpu_times(&self) -> impl Iterator<Item = (&str, f32, Option<f32>)> {
        let find = |times: &Vec<(String, f32)>, wanted: &str| {
            times.iter().find(|(label, _)| label == wanted).map(|&(_, time)| time)
        };
        self.recent.back().into_iter().flatten().map(move |(label, _)| {
            let mut samples: Vec<f32> = self.recent.iter().filter_map(|times| find(times, label)).collect();
            samples.sort_by(f32::total_cmp);
            let median = samples[(samples.len() - 1) / 2];
            (&label[..], median, find(&self.before_save, label).map(|before| median - before))
        })
    }
}
