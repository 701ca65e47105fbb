//! Whether a geometry is closed and faces outwards, so that its back faces cannot be seen from outside.
//!
//! A worker finds that out after the geometry's first picture. Until it is done, two-sided parts draw both sides.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use hotset_format::mesh::Geometry;

#[derive(Default)]
pub struct Solidity {
    /// The number of the picture in which the geometry was first asked about.
    first_picture: OnceCell<u64>,
    worker: OnceCell<Receiver<bool>>,
    is_solid: Cell<Option<bool>>,
}

impl Solidity {
    /// Returns whether the geometry is known to be solid, and starts or polls the worker. `picture` is the number of
    /// pictures drawn so far. A frame that `waits` blocks for the worker, so that what it draws does not depend on
    /// timing.
    pub fn is_solid(&self, geometry: &Arc<Geometry>, picture: u64, waits: bool) -> bool {
        // The first picture after a save must not be delayed, and a single picture would gain nothing.
        let is_first_picture = *self.first_picture.get_or_init(|| picture) == picture;
        if self.is_solid.get().is_none() && !is_first_picture {
            let worker = self.worker.get_or_init(|| start_worker(geometry.clone()));
            self.is_solid.set(if waits { worker.recv().ok() } else { worker.try_recv().ok() });
        }
        self.is_solid.get() == Some(true)
    }
}

fn start_worker(geometry: Arc<Geometry>) -> Receiver<bool> {
    let (sender, receiver) = mpsc::channel();
    rayon::spawn(move || {
        // The geometry may have left the scene meanwhile, and then nobody is listening.
        let _ = sender.send(geometry.is_solid());
    });
    receiver
}
