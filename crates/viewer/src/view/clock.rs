//! The scene's time.

use std::time::Instant;

use chrono::{Datelike, Timelike};
use glam::Vec4;

use hotset_render::Moment;

const FIRST_DELTA: f32 = 1.0 / 60.0;

pub struct Clock {
    /// The time when it was last set or paused.
    base: f64,
    /// When it has been running from, unless it is paused.
    running_since: Option<Instant>,
    last: Moment,
    /// Frame 0 has been drawn.
    has_started: bool,
}

impl Clock {
    pub fn new() -> Self {
        Self {
            base: 0.0,
            running_since: Some(Instant::now()),
            last: Moment { date: today(), ..Moment::at(0.0, 0.0, 0) },
            has_started: false,
        }
    }

    pub fn time(&self) -> f64 {
        self.base + self.running_since.map_or(0.0, |since| since.elapsed().as_secs_f64())
    }

    pub fn is_paused(&self) -> bool {
        self.running_since.is_none()
    }

    /// What is not given stays as it is.
    pub fn set(&mut self, time: Option<f64>, paused: Option<bool>) {
        self.base = time.unwrap_or(self.time());
        self.running_since = if paused.unwrap_or(self.is_paused()) { None } else { Some(Instant::now()) };
    }

    /// Frames count from 0 again, and feedback is cleared.
    pub fn restart_frames(&mut self) {
        (self.has_started, self.last.run) = (false, self.last.run.wrapping_add(1));
    }

    /// The moment to draw. It stays the same while nothing depends on it, so that nothing is drawn again.
    pub fn moment(&mut self, matters: bool) -> Moment {
        let (time, last) = (self.time(), self.last);
        // The first frame that moves is number 0, as shaders that set themselves up then expect.
        if matters && !std::mem::replace(&mut self.has_started, true) {
            self.last = Moment { time, delta: FIRST_DELTA, number: 0, date: today(), ..last };
        } else if matters && time != last.time {
            let delta = (time - last.time).clamp(1e-6, 1.0) as f32;
            self.last = Moment { time, delta, number: last.number.wrapping_add(1), date: today(), ..last };
        }
        self.last
    }
}

fn today() -> Vec4 {
    let now = chrono::Local::now();
    let seconds = now.num_seconds_from_midnight() as f32 + now.nanosecond() as f32 / 1e9;
    Vec4::new(now.year() as f32, now.month0() as f32, now.day() as f32, seconds)
}
