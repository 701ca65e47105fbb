//! A thread with a context of its own, for what would hold up frames: linking, rehearsals, and memory for large
//! objects, which llvmpipe clears at once.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use super::{Gpu, Name};

const LARGE_BYTES: usize = 16 << 20;

/// One of several that share their objects. It is current on one thread at most.
pub trait SharedContext: Send {
    fn make_current(&mut self);
    /// Leaves this thread without a context.
    fn release(&mut self);
}

/// OpenGL calls, and a channel that is closed once they have taken effect.
type Order = (Box<dyn FnOnce() + Send>, Sender<()>);

pub(super) struct Background {
    context: Arc<Mutex<Box<dyn SharedContext>>>,
    thread: Option<(Sender<Order>, JoinHandle<()>)>,
}

/// Work that the background thread was given. Dropping this waits for it.
pub struct Job(Receiver<()>);

impl Job {
    pub fn is_done(&self) -> bool {
        self.0.try_recv() == Err(TryRecvError::Disconnected)
    }

    fn wait(&self) {
        let _ = self.0.recv();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.wait();
    }
}

fn lock(context: &Mutex<Box<dyn SharedContext>>) -> MutexGuard<'_, Box<dyn SharedContext>> {
    context.lock().expect("no order panics")
}

impl Background {
    pub fn start(context: Box<dyn SharedContext>) -> Self {
        let (context, (orders, received)) = (Arc::new(Mutex::new(context)), mpsc::channel::<Order>());
        let shared = context.clone();
        let thread = std::thread::spawn(move || {
            for (work, _done) in received {
                let mut context = lock(&shared);
                context.make_current();
                work();
                // SAFETY: the call takes no arguments.
                unsafe { gl::Finish() };
                context.release();
            }
        });
        Self { context, thread: Some((orders, thread)) }
    }

    /// `work` must leave no object bound, so that deleting one frees it.
    pub fn order(&self, work: impl FnOnce() + Send + 'static) -> Job {
        // SAFETY: the call takes no arguments. It lets the other context see what this one has made.
        unsafe { gl::Flush() };
        let (done, waiting) = mpsc::channel();
        self.thread.as_ref().map(|(orders, _)| orders.send((Box::new(work), done)));
        Job(waiting)
    }

    /// It waits for the order that is under way, and no other starts meanwhile.
    pub fn context(&self) -> MutexGuard<'_, Box<dyn SharedContext>> {
        lock(&self.context)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        // The thread must let go of its context before the window goes.
        if let Some((orders, thread)) = self.thread.take() {
            drop(orders);
            let _ = thread.join();
        }
    }
}

impl Gpu {
    pub(super) fn allocator_for(&self, bytes: usize) -> Option<&Background> {
        self.background.as_ref().filter(|_| bytes >= LARGE_BYTES && self.is_software() && gl::TexStorage2D::is_loaded())
    }
}

impl Name {
    /// Does the first work on its object, on that thread if there is one.
    pub(super) fn set_up(&self, background: Option<&Background>, work: impl FnOnce() + Send + 'static) {
        match background {
            Some(background) => _ = self.job.set(background.order(work)),
            None => work(),
        }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.job.get().is_none_or(Job::is_done)
    }

    /// Comes before the object is used or deleted.
    pub(super) fn wait(&self) {
        self.job.get().into_iter().for_each(Job::wait);
    }
}
