//! Splats blend from far to near. That order hangs only on the direction of view, and while the camera turns a thread
//! works out the next one, and the nearest that there is stands in.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};

use glam::{IVec3, Vec3};

use hotset_format::mesh::Geometry;
use hotset_gpu::{Buffer, Gpu};

/// Directions that are less than a step apart, about a quarter of a degree, share an order.
const STEPS: f32 = 256.0;
/// So many are sorted sooner than a thread would start.
const FEW: usize = 4096;
/// Of one geometry, which needs one for each way that its placements are turned.
const MOST_ORDERS: usize = 64;

/// A direction, and the indices in its order.
type Sorted = (IVec3, Vec<u32>);

/// What all geometries share.
#[derive(Default)]
pub struct Sorter {
    /// Counts the pictures that were drawn.
    pub picture: Cell<u64>,
    finished: Arc<AtomicU64>,
    /// Is called when a thread has finished an order.
    pub wake: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl Sorter {
    /// How many orders threads have finished.
    pub fn finished(&self) -> u64 {
        self.finished.load(Ordering::Acquire)
    }

    fn start(&self, geometry: Arc<Geometry>, direction: IVec3) -> Receiver<Sorted> {
        let ((sender, receiver), finished, wake) = (mpsc::channel(), self.finished.clone(), self.wake.clone());
        std::thread::spawn(move || {
            let _ = sender.send((direction, far_to_near(&geometry.positions, direction)));
            finished.fetch_add(1, Ordering::Release);
            wake.inspect(|wake| wake());
        });
        receiver
    }
}

struct Order {
    direction: IVec3,
    indices: Rc<Buffer>,
    /// The last picture that wanted it.
    used: u64,
}

/// Those of one geometry.
#[derive(Default)]
pub struct Orders {
    kept: RefCell<Vec<Order>>,
    coming: RefCell<Option<Receiver<Sorted>>>,
}

impl Orders {
    /// `forward` is in the geometry's space. Unless it `waits`, the answer may be for a direction near that.
    pub fn towards(
        &self,
        gpu: &Gpu,
        sorter: &Sorter,
        geometry: &Arc<Geometry>,
        forward: Vec3,
        waits: bool,
    ) -> Rc<Buffer> {
        let (direction, now) = ((forward.normalize_or_zero() * STEPS).round().as_ivec3(), sorter.picture.get());
        let (mut kept, mut coming) = (self.kept.borrow_mut(), self.coming.borrow_mut());
        let keep = |kept: &mut Vec<Order>, (direction, indices): Sorted| {
            kept.retain(|order| order.used + 1 >= now);
            let buffer = Buffer::new(gpu, 0);
            buffer.replace(bytemuck::cast_slice(&indices));
            kept.push(Order { direction, indices: Rc::new(buffer), used: now });
        };
        if let Some(sorted) = coming.as_ref().and_then(|coming| coming.try_recv().ok()) {
            keep(&mut kept, sorted);
            *coming = None;
        }
        let has_room = kept.iter().filter(|order| order.used + 1 >= now).count() < MOST_ORDERS;
        if has_room && kept.iter().all(|order| order.direction != direction) {
            if waits || kept.is_empty() || geometry.positions.len() <= FEW {
                keep(&mut kept, (direction, far_to_near(&geometry.positions, direction)));
            } else if coming.is_none() {
                *coming = Some(sorter.start(geometry.clone(), direction));
            }
        }
        let nearest = kept.iter_mut().min_by_key(|order| order.direction.distance_squared(direction));
        let nearest = nearest.expect("the first is never left to a thread");
        nearest.used = now;
        nearest.indices.clone()
    }
}

fn far_to_near(positions: &[Vec3], forward: IVec3) -> Vec<u32> {
    // Floats order as their bits do, once those of the negative ones are inverted.
    let key = |(position, index): (&Vec3, u64)| {
        let bits = (-position.dot(forward.as_vec3())).to_bits();
        u64::from(if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }) << 32 | index
    };
    let mut keys = Vec::from_iter(positions.iter().zip(0..).map(key));
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_farthest_comes_first_on_either_side_of_the_origin() {
        let positions = [0.5, -2.0, 3.0, -0.25, 0.0].map(|z| Vec3::new(7.0, 0.0, z));
        assert_eq!(far_to_near(&positions, IVec3::NEG_Z), [1, 3, 4, 0, 2]);
        assert_eq!(far_to_near(&positions, IVec3::Z), [2, 0, 4, 3, 1]);
    }
}
