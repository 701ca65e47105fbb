//! Sending triangles in pieces, to a driver that queues them all until it is told to start on their pixels.
//!
//! With split draws such a driver needs little memory, and its threads work on one piece while the next is set up.

use std::collections::VecDeque;

use crate::Gpu;
use crate::draw::draw_elements;
use crate::query::Fence;

const TRIANGLES_PER_PIECE: usize = 1 << 15;
/// How many pieces may wait to be drawn. This is enough to keep llvmpipe's threads busy.
const MOST_PIECES_AHEAD: usize = 4;

/// What the driver has been given and may not have drawn yet.
#[derive(Default)]
pub(crate) struct DriverQueue {
    triangles_in_open_piece: usize,
    /// A fence after each piece.
    fences: VecDeque<Fence>,
}

impl DriverQueue {
    /// Counts triangles that were drawn, and ends the piece if it is full. This waits if the driver is far behind.
    fn add(&mut self, triangles: usize) {
        self.triangles_in_open_piece += triangles;
        if self.triangles_in_open_piece < TRIANGLES_PER_PIECE {
            return;
        }
        self.triangles_in_open_piece = 0;
        self.fences.push_back(Fence::new());
        if self.fences.len() > MOST_PIECES_AHEAD
            && let Some(oldest) = self.fences.pop_front()
        {
            oldest.wait();
        }
    }
}

impl Gpu {
    /// Draws so many triangles for each instance, in the same order as a single draw would.
    pub(crate) fn draw_in_pieces(&self, triangles: usize, instances: usize) {
        let mut queue = self.unshared.driver_queue.borrow_mut();
        let arrays = self.unshared.vertex_arrays.borrow();
        // `gl_PrimitiveID` and `gl_InstanceID` would start again in each piece.
        if self.state.borrow().program_reads_draw_ids || !arrays.can_skip_instances() {
            draw_elements(gl::TRIANGLES, 0..3 * triangles, instances);
            return queue.add(triangles * instances);
        }
        let instances_per_piece = TRIANGLES_PER_PIECE.div_ceil(triangles.max(1));
        for first_instance in (0..instances).step_by(instances_per_piece) {
            let instance_count = instances_per_piece.min(instances - first_instance);
            arrays.skip_instances(first_instance);
            for first in (0..triangles).step_by(TRIANGLES_PER_PIECE) {
                let end = triangles.min(first + TRIANGLES_PER_PIECE);
                draw_elements(gl::TRIANGLES, 3 * first..3 * end, instance_count);
                queue.add((end - first) * instance_count);
            }
        }
        arrays.skip_instances(0);
    }
}
