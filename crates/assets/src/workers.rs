//! Threads for jobs, in two lanes, so that a shader never queues behind a large mesh.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::jobs::{Done, Job};

/// Scenes nest 32 deep, and the parser recurses.
pub const STACK_BYTES: usize = 16 << 20;

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Job>,
    running: usize,
}

pub struct Workers {
    /// For text that people edit, and for the rest.
    lanes: [Lane; 2],
    /// When each unfinished job came, by its ticket.
    since: FxHashMap<u64, Instant>,
    last_start: Instant,
    width: usize,
    deliver: Arc<dyn Fn(Done) + Send + Sync>,
}

impl Workers {
    pub fn new(deliver: impl Fn(Done) + Send + Sync + 'static) -> Self {
        // More threads than cores, so that a small texture gets a turn beside large ones.
        let width = std::thread::available_parallelism().map_or(2, usize::from) + 2;
        Self {
            lanes: Default::default(),
            since: FxHashMap::default(),
            last_start: Instant::now(),
            width,
            deliver: Arc::new(deliver),
        }
    }

    pub fn add(&mut self, job: Job) {
        self.since.insert(job.ticket, Instant::now());
        self.lanes[usize::from(!job.key.product.is_quick())].waiting.push_back(job);
        self.start();
    }

    /// Returns when the job came.
    pub fn finished(&mut self, done: &Done) -> Instant {
        self.lanes[usize::from(!done.key.product.is_quick())].running -= 1;
        self.start();
        self.since.remove(&done.ticket).unwrap_or_else(Instant::now)
    }

    /// When a job last started, if any is unfinished.
    pub fn busy_since(&self) -> Option<Instant> {
        Some(self.last_start).filter(|_| !self.since.is_empty())
    }

    fn start(&mut self) {
        for lane in &mut self.lanes {
            while let Some(job) = lane.waiting.pop_front_if(|_| lane.running < self.width) {
                (lane.running, self.last_start) = (lane.running + 1, Instant::now());
                let deliver = self.deliver.clone();
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || deliver(job.run()));
                thread.expect("the system has room for a thread");
            }
        }
    }
}
