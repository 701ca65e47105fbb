//! What drawing a frame cost.

use std::sync::Arc;
use std::time::Duration;

use hotset_gpu::Timer;

use crate::pass::{Draw, Pass, Queue};

#[derive(Default)]
pub struct Statistics {
    /// The number of passes that ran, which is 0 if the picture was up to date.
    pub passes: usize,
    /// The label of each of the user's passes that ran, once for each time that it did.
    pub ran: Vec<Arc<str>>,
    pub draw_calls: usize,
    pub triangles: usize,
    pub shadow_maps: usize,
    /// The CPU time for culling and sorting.
    pub prepare: Duration,
    /// The CPU time in OpenGL calls. A software driver shades vertices in that time too.
    pub submit: Duration,
    /// A timer for each series of draws, after the name of its program or pass.
    timers: Vec<(String, Timer)>,
}

impl Statistics {
    pub(crate) fn count(&mut self, pass: &Pass) {
        self.passes += 1;
        if pass.draws_shadow_map() {
            self.shadow_maps += pass.slices.count();
        }
        // One of the user's passes may be drawn in several queues, and counts with the first.
        let is_later_queue = match pass.draw {
            Draw::Parts(_, queue) => !matches!(queue, Queue::All | Queue::Opaque | Queue::Flat),
            _ => false,
        };
        if !is_later_queue && let Some(label) = &pass.label {
            self.ran.push(label.clone());
        }
    }

    pub(crate) fn add_timer(&mut self, label: &str, timer: Timer) {
        self.timers.push((label.to_owned(), timer));
    }

    /// Returns the milliseconds of each program and pass, in the order first drawn. This waits for the GPU.
    pub fn gpu_times(&self) -> Vec<(String, f32)> {
        let mut times: Vec<(String, f32)> = Vec::new();
        for (label, timer) in &self.timers {
            let milliseconds = timer.result().as_secs_f32() * 1000.0;
            match times.iter_mut().find(|(known, _)| known == label) {
                Some((_, sum)) => *sum += milliseconds,
                None => times.push((label.clone(), milliseconds)),
            }
        }
        times
    }
}
