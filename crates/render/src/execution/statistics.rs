//! What drawing a frame cost.

use std::sync::Arc;
use std::time::Duration;

use crate::pass::{Draw, Pass, Queue};
use hotset_gpu::Timer;

#[derive(Default)]
pub struct Statistics {
    /// 0 if the picture was up to date.
    pub passes: usize,
    /// The labels of those that are the user's.
    pub ran: Vec<Arc<str>>,
    pub draw_calls: usize,
    pub triangles: usize,
    pub shadow_maps: usize,
    /// CPU time for culling and sorting.
    pub prepare: Duration,
    /// CPU time in OpenGL calls. A software driver shades vertices in it too.
    pub submit: Duration,
    pub(crate) timers: Vec<(String, Timer)>,
}

impl Statistics {
    pub(crate) fn count(&mut self, pass: &Pass) {
        self.passes += 1;
        self.shadow_maps += usize::from(pass.writes().any(|output| output.target.is_shadow_map()));
        if !matches!(
            pass.draw,
            Draw::Parts(_, Queue::Blended | Queue::Lit | Queue::Round(_) | Queue::Over | Queue::BehindGlass)
        ) {
            self.ran.extend(pass.label.clone());
        }
    }

    /// Milliseconds for each program and pass, in the order first drawn. Waits for the GPU.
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
