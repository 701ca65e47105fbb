//! The threads that run jobs. Source text has a queue of its own, so that a shader never waits behind a large mesh.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::{Done, Job};

/// The scene parser recurses, and scenes may nest 32 deep.
pub const STACK_BYTES: usize = 16 << 20;
/// With more threads than cores, a small texture gets a turn beside large ones.
const EXTRA_THREADS: usize = 2;

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    running: usize,
}

struct UnfinishedJob {
    added: Instant,
    is_quick: bool,
}

pub struct Workers {
    quick_queue: Queue,
    slow_queue: Queue,
    unfinished_by_ticket: FxHashMap<u64, UnfinishedJob>,
    last_start: Instant,
    threads_per_queue: usize,
    deliver: Arc<dyn Fn(Done) + Send + Sync>,
}

impl Workers {
    /// `deliver` is called on the worker's thread. Its receiver must then call `finished`.
    pub fn new(deliver: impl Fn(Done) + Send + Sync + 'static) -> Self {
        Self {
            quick_queue: Queue::default(),
            slow_queue: Queue::default(),
            unfinished_by_ticket: FxHashMap::default(),
            last_start: Instant::now(),
            threads_per_queue: std::thread::available_parallelism().map_or(2, usize::from) + EXTRA_THREADS,
            deliver: Arc::new(deliver),
        }
    }

    pub fn add(&mut self, job: Job) {
        let is_quick = job.is_quick();
        self.unfinished_by_ticket.insert(job.ticket, UnfinishedJob { added: Instant::now(), is_quick });
        self.queue(is_quick).waiting.push_back(job);
        self.start_waiting_jobs();
    }

    /// Frees the job's thread for the next, and returns when the job was added.
    pub fn finished(&mut self, done: &Done) -> Instant {
        let job = self.unfinished_by_ticket.remove(&done.ticket).expect("each result is that of an added job");
        self.queue(job.is_quick).running -= 1;
        self.start_waiting_jobs();
        job.added
    }

    /// Returns when a job was last started, or `None` if all are finished.
    pub fn last_start_while_busy(&self) -> Option<Instant> {
        (!self.unfinished_by_ticket.is_empty()).then_some(self.last_start)
    }

    fn queue(&mut self, is_quick: bool) -> &mut Queue {
        if is_quick { &mut self.quick_queue } else { &mut self.slow_queue }
    }

    fn start_waiting_jobs(&mut self) {
        for queue in [&mut self.quick_queue, &mut self.slow_queue] {
            while queue.running < self.threads_per_queue
                && let Some(job) = queue.waiting.pop_front()
            {
                queue.running += 1;
                self.last_start = Instant::now();
                let deliver = self.deliver.clone();
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || deliver(job.run()));
                thread.expect("the system has room for a thread");
            }
        }
    }
}
