//! Takes the memory for large objects on a second context. The software driver clears it at once, which would hold
//! up frames for up to a second.

use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::JoinHandle;

use super::{Gpu, Name};

const LARGE_BYTES: usize = 16 << 20;

/// OpenGL calls, and a channel that is closed once they have taken effect.
type Order = (Box<dyn FnOnce() + Send>, Sender<()>);

pub(super) struct Allocator(Option<(Sender<Order>, JoinHandle<()>)>);

impl Gpu {
    /// `make_context` is called only if the driver needs one. What it gives must run a function with a context current
    /// that shares this one's objects.
    pub fn allocate_in_background<C: FnOnce(&dyn Fn()) + Send + 'static>(
        &mut self,
        make_context: impl FnOnce() -> Option<C>,
    ) {
        let Some(in_context) = (self.is_software() && gl::TexStorage2D::is_loaded()).then(make_context).flatten()
        else {
            return;
        };
        let (orders, received) = mpsc::channel();
        let thread = std::thread::spawn(move || in_context(&|| serve(&received)));
        self.allocator = Some(Allocator(Some((orders, thread))));
    }

    pub(super) fn allocator_for(&self, bytes: usize) -> Option<&Allocator> {
        self.allocator.as_ref().filter(|_| bytes >= LARGE_BYTES)
    }
}

fn serve(orders: &Receiver<Order>) {
    for (allocate, _done) in orders {
        allocate();
        // SAFETY: the call takes no arguments.
        unsafe { gl::Finish() };
    }
}

impl Allocator {
    /// `allocate` must leave the object unbound, so that deleting it frees it.
    pub fn order(&self, name: &Name, allocate: impl FnOnce() + Send + 'static) {
        let (done, waiting) = mpsc::channel();
        self.0.as_ref().map(|(orders, _)| orders.send((Box::new(allocate), done)));
        name.allocating.get_or_init(|| waiting);
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        // The thread must let go of its context before the window goes.
        if let Some((orders, thread)) = self.0.take() {
            drop(orders);
            let _ = thread.join();
        }
    }
}

impl Name {
    pub(super) fn has_memory(&self) -> bool {
        self.allocating.get().is_none_or(|done| done.try_recv() == Err(TryRecvError::Disconnected))
    }

    /// Comes before the object is bound or deleted.
    pub(super) fn wait_for_memory(&self) {
        let _ = self.allocating.get().map(Receiver::recv);
    }
}
