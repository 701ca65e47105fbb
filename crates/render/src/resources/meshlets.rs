//! What lets fewer of a geometry's triangles be drawn for the same picture: whether it is solid, and its meshlets.
//!
//! A worker finds these out after the geometry's first picture. Until it is done, frames draw every triangle.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use glam::Affine3A;
use hotset_format::mesh::Geometry;
use hotset_format::mesh::meshlets::{Meshlet, Meshlets};
use hotset_format::model::Cull;
use hotset_gpu::{Buffer, Gpu};

use crate::drawing::frustum::Frustum;
use crate::resources::uploads::{PIECE_BYTES, send_pieces};

/// A smaller geometry is quicker to draw whole than to cull by meshlets.
const FEWEST_TRIANGLES_FOR_MESHLETS: usize = 1 << 15;
const UPLOAD_TIME_PER_FRAME: Duration = Duration::from_millis(2);

pub fn is_split_into_meshlets(geometry: &Geometry) -> bool {
    geometry.triangles().len() >= FEWEST_TRIANGLES_FOR_MESHLETS
}

/// What the worker sends back.
struct Analysis {
    is_solid: bool,
    meshlets: Meshlets,
}

fn start_analysis(geometry: Arc<Geometry>) -> Receiver<Analysis> {
    let (sender, receiver) = mpsc::channel();
    rayon::spawn(move || {
        let meshlets = if is_split_into_meshlets(&geometry) { Meshlets::of(&geometry) } else { Meshlets::default() };
        // The geometry may have left the scene meanwhile, and then nobody is listening.
        let _ = sender.send(Analysis { is_solid: geometry.is_solid(), meshlets });
    });
    receiver
}

pub struct CullingData {
    /// Whether the geometry is closed and faces outwards, so that its back faces cannot be seen from outside.
    pub is_solid: bool,
    meshlets: Vec<Meshlet>,
    /// The geometry's indices in the order of the meshlets. A small geometry has neither.
    indices: Option<Buffer>,
    /// The same indices in memory, until they have all been uploaded.
    indices_to_upload: RefCell<Vec<u32>>,
    /// The number of pieces that have been uploaded, or `None` once they all are.
    pieces_sent: Cell<Option<usize>>,
}

impl CullingData {
    fn new(gpu: &Gpu, analysis: Analysis) -> Self {
        let Meshlets { meshlets, indices } = analysis.meshlets;
        Self {
            is_solid: analysis.is_solid,
            indices: (!meshlets.is_empty()).then(|| Buffer::new(gpu, size_of_val(indices.as_slice()))),
            meshlets,
            indices_to_upload: RefCell::new(indices),
            pieces_sent: Cell::new(Some(0)),
        }
    }

    pub fn has_meshlets(&self) -> bool {
        !self.meshlets.is_empty()
    }

    /// Uploads some of the indices, or all if the frame `waits`. Returns whether they are all on the GPU.
    fn upload(&self, waits: bool) -> bool {
        let Some(buffer) = &self.indices else { return true };
        if self.pieces_sent.get().is_none() {
            return true;
        }
        // If the driver refuses the memory, the geometry goes on being drawn whole.
        if (!waits && !buffer.has_memory()) || buffer.is_refused() {
            return false;
        }
        let mut indices = self.indices_to_upload.borrow_mut();
        let deadline = (!waits).then(|| Instant::now() + UPLOAD_TIME_PER_FRAME);
        let pieces = bytemuck::cast_slice(&indices).chunks(PIECE_BYTES).zip((0..).step_by(PIECE_BYTES));
        let is_done = send_pieces(&self.pieces_sent, deadline, pieces, |(piece, offset)| {
            buffer.write(offset, piece);
            piece.len()
        });
        if is_done {
            *indices = Vec::new();
        }
        is_done
    }

    /// Returns the index ranges of the meshlets that are in the frustum and not culled as back faces.
    pub fn visible_index_ranges(&self, frustum: &Frustum, world: &Affine3A, cull: Cull) -> Vec<Range<u32>> {
        let viewpoint = if cull == Cull::Back { frustum.viewpoint_in(world) } else { None };
        let mut ranges: Vec<Range<u32>> = Vec::new();
        for meshlet in &self.meshlets {
            let faces_away = viewpoint.is_some_and(|viewpoint| meshlet.faces_away_from(viewpoint));
            if faces_away || !frustum.intersects(&frustum.box_around(&meshlet.bounds, world)) {
                continue;
            }
            match ranges.last_mut() {
                Some(last) if last.end == meshlet.indices.start => last.end = meshlet.indices.end,
                _ => ranges.push(meshlet.indices.clone()),
            }
        }
        ranges
    }
}

/// A geometry's culling data, which is made only once a frame has asked for it.
#[derive(Default)]
pub struct LazyCullingData {
    first_picture: OnceCell<u64>,
    analysis: OnceCell<Receiver<Analysis>>,
    data: OnceCell<CullingData>,
}

impl LazyCullingData {
    /// Returns the index buffer that the ranges of the meshlets refer to.
    pub fn indices(&self) -> Option<&Buffer> {
        self.data.get()?.indices.as_ref()
    }

    /// Returns the data if it is ready, and otherwise moves the work on. `picture` is the number of pictures drawn so far.
    /// A frame that `waits` blocks for the worker, so that what it draws does not depend on timing.
    pub fn get(&self, gpu: &Gpu, geometry: &Arc<Geometry>, picture: u64, waits: bool) -> Option<&CullingData> {
        if self.data.get().is_none() {
            // The first picture after a save must not be delayed, and a single picture would gain nothing.
            if *self.first_picture.get_or_init(|| picture) == picture {
                return None;
            }
            let receiver = self.analysis.get_or_init(|| start_analysis(geometry.clone()));
            let analysis = if waits { receiver.recv().ok()? } else { receiver.try_recv().ok()? };
            self.data.get_or_init(|| CullingData::new(gpu, analysis));
        }
        self.data.get().filter(|data| data.upload(waits))
    }
}
