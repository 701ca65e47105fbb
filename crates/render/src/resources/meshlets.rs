//! What lets fewer of a geometry's triangles be drawn for the same picture. It is worked out after the first picture,
//! on a worker, and frames go on without it meanwhile.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use glam::Affine3A;

use crate::drawing::frustum::Frustum;
use crate::resources::uploads::{PIECE_BYTES, send_pieces};
use hotset_format::mesh::Geometry;
use hotset_format::mesh::clusters::{self, Cluster};
use hotset_gpu::{Buffer, Gpu};

const CLUSTERS_FROM_TRIANGLES: usize = 1 << 15;
const UPLOAD_A_FRAME: Duration = Duration::from_millis(2);

type Findings = (bool, (Vec<[u32; 3]>, Vec<Cluster>));

pub fn has_clusters(geometry: &Geometry) -> bool {
    geometry.triangles().len() >= CLUSTERS_FROM_TRIANGLES
}

pub struct Survey {
    pub is_solid: bool,
    /// Empty for a small geometry.
    clusters: Vec<Cluster>,
    /// In the clusters' order.
    pub indices: Option<Buffer>,
    triangles: usize,
    unsent: RefCell<Vec<[u32; 3]>>,
    sent: Cell<Option<usize>>,
}

impl Survey {
    fn new(gpu: &Gpu, (is_solid, (triangles, clusters)): Findings) -> Self {
        Self {
            is_solid,
            indices: (!clusters.is_empty()).then(|| Buffer::new(gpu, size_of_val(&triangles[..]))),
            clusters,
            triangles: triangles.len(),
            unsent: RefCell::new(triangles),
            sent: Cell::new(Some(0)),
        }
    }

    /// Whether it is all there.
    fn upload(&self, waits: bool) -> bool {
        let Some(buffer) = self.indices.as_ref().filter(|_| self.sent.get().is_some()) else { return true };
        let (mut unsent, deadline) = (self.unsent.borrow_mut(), (!waits).then(|| Instant::now() + UPLOAD_A_FRAME));
        let pieces = bytemuck::cast_slice(&unsent).chunks(PIECE_BYTES).zip((0..).step_by(PIECE_BYTES));
        let is_done = (waits || buffer.has_memory())
            && send_pieces(&self.sent, deadline, pieces, |(piece, offset)| {
                buffer.write(offset, piece);
                piece.len()
            });
        if is_done {
            *unsent = Vec::new();
        }
        is_done
    }

    /// The stretches of `indices` that may show, if it has clusters.
    pub fn in_view(&self, frustum: &Frustum, world: &Affine3A, culls_backs: bool) -> Option<Vec<Range<u32>>> {
        self.indices.as_ref()?;
        let sight = frustum.sight_in(world).filter(|_| culls_backs);
        let mut stretches: Vec<Range<u32>> = Vec::new();
        for (number, cluster) in self.clusters.iter().enumerate() {
            if sight.is_some_and(|sight| cluster.faces_away(sight))
                || !frustum.admits(&frustum.place(&cluster.bounds, world))
            {
                continue;
            }
            let [start, end] = [number, number + 1].map(|at| 3 * (at * clusters::TRIANGLES).min(self.triangles) as u32);
            match stretches.last_mut().filter(|last| last.end == start) {
                Some(last) => last.end = end,
                None => stretches.push(start..end),
            }
        }
        Some(stretches)
    }
}

#[derive(Default)]
pub struct LazySurvey {
    first_picture: OnceCell<u64>,
    coming: OnceCell<Receiver<Findings>>,
    made: OnceCell<Survey>,
}

impl LazySurvey {
    pub fn made(&self) -> Option<&Survey> {
        self.made.get()
    }

    /// `picture` counts those drawn. A frame that `waits` does not depend on how fast a worker is.
    pub fn get(&self, gpu: &Gpu, geometry: &Arc<Geometry>, picture: u64, waits: bool) -> Option<&Survey> {
        if self.made.get().is_none() && *self.first_picture.get_or_init(|| picture) != picture {
            let coming = self.coming.get_or_init(|| {
                let ((sender, receiver), geometry) = (mpsc::channel(), geometry.clone());
                rayon::spawn(move || {
                    let is_solid = geometry.is_solid();
                    let _ = sender.send((
                        is_solid,
                        if has_clusters(&geometry) { clusters::cut(&geometry) } else { Default::default() },
                    ));
                });
                receiver
            });
            let findings = if waits { coming.recv().ok() } else { coming.try_recv().ok() }?;
            self.made.get_or_init(|| Survey::new(gpu, findings));
        }
        self.made.get().filter(|survey| survey.upload(waits))
    }
}
