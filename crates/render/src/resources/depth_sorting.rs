//! Sorting a geometry's Gaussian splats, or its triangles, from far to near, which is the order that they must be
//! blended in.
//!
//! The order depends only on the direction of view. While the camera turns, a thread works out the next order, and the
//! order for the nearest direction stands in.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};

use glam::{IVec3, Vec3};
use hotset_format::mesh::{Convexity, Geometry};
use hotset_gpu::{Buffer, Gpu};

/// Directions are rounded to this many steps per unit, so those within about a quarter of a degree share an order.
const SPLAT_DIRECTION_STEPS: f32 = 256.0;
/// Triangles are sorted only by their centres, so finer steps than these would gain nothing.
const TRIANGLE_DIRECTION_STEPS: f32 = 64.0;
/// This many splats or triangles are sorted sooner than a thread would start.
const MOST_SORTED_AT_ONCE: usize = 4096;
/// The most orders of one geometry. It needs one for each way that its placements are turned.
const MOST_ORDERS: usize = 64;

/// The indices of a geometry's splats or triangles from far to near, along one direction.
struct Sorted {
    direction: IVec3,
    primitives: Vec<u32>,
    /// This is `None` for triangles.
    quads: Option<Vec<u32>>,
}

/// Returns the indices of two triangles for each of some splats. Each splat has four vertices.
fn quads_of(points: &[u32]) -> Vec<u32> {
    points.iter().flat_map(|splat| [0, 1, 2, 2, 1, 3].map(|corner| 4 * splat + corner)).collect()
}

impl Sorted {
    fn new(geometry: &Geometry, direction: IVec3) -> Self {
        let positions = &geometry.positions;
        if geometry.is_splats() {
            let points = far_to_near(positions.iter().copied(), direction);
            return Self { direction, quads: Some(quads_of(&points)), primitives: points };
        }
        let triangles = geometry.triangles();
        let centre =
            |triangle: &[u32; 3]| triangle.iter().map(|&corner| positions[corner as usize]).sum::<Vec3>() / 3.0;
        let order = far_to_near(triangles.iter().map(centre), direction);
        Self {
            direction,
            primitives: order.into_iter().flat_map(|index| triangles[index as usize]).collect(),
            quads: None,
        }
    }
}

/// Returns the indices of some points, starting with the one that is furthest along a direction.
fn far_to_near(points: impl Iterator<Item = Vec3>, direction: IVec3) -> Vec<u32> {
    let forward = direction.as_vec3();
    // One 64-bit word sorts much faster than a pair, so each has the key in its high half and the index in its low.
    let word = |(point, index): (Vec3, u64)| u64::from(ordered_bits(-point.dot(forward))) << 32 | index;
    let mut words: Vec<u64> = points.zip(0..).map(word).collect();
    words.sort_unstable();
    words.into_iter().map(|word| word as u32).collect()
}

/// Returns an integer that orders as the float does.
fn ordered_bits(value: f32) -> u32 {
    const SIGN: u32 = 1 << 31;
    if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | SIGN }
}

/// Starts the sorting threads, and tells the viewer when one has finished. All geometries share one.
#[derive(Default)]
pub struct Sorter {
    /// The number of pictures that have been drawn.
    pub picture: Cell<u64>,
    finished: Arc<AtomicU64>,
    /// A function that a thread calls when it has finished an order.
    pub wake: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl Sorter {
    /// Returns how many orders threads have finished.
    pub fn finished(&self) -> u64 {
        self.finished.load(Ordering::Acquire)
    }

    fn start(&self, geometry: Arc<Geometry>, direction: IVec3) -> Receiver<Sorted> {
        let (sender, receiver) = mpsc::channel();
        let finished = self.finished.clone();
        let wake = self.wake.clone();
        std::thread::spawn(move || {
            // The geometry may have left the scene meanwhile, and then nobody is listening.
            let _ = sender.send(Sorted::new(&geometry, direction));
            finished.fetch_add(1, Ordering::Release);
            if let Some(wake) = wake {
                wake();
            }
        });
        receiver
    }
}

/// The index buffers for drawing a geometry in some order.
pub struct SortedIndices {
    /// The triangles, or the centres of splats for shaders that take those as points.
    pub primitives: Buffer,
    /// Two triangles for each splat. This is `None` for a mesh.
    pub quads: Option<Buffer>,
}

/// An order on the GPU.
struct Order {
    direction: IVec3,
    indices: Rc<SortedIndices>,
    last_used_in_picture: u64,
}

impl Order {
    /// Returns whether the current picture, or the one before it, was drawn with this order.
    fn is_in_use(&self, picture: u64) -> bool {
        self.last_used_in_picture + 1 >= picture
    }
}

/// The orders of one geometry's splats or triangles.
#[derive(Default)]
pub struct DepthOrders {
    orders: RefCell<Vec<Order>>,
    /// The order that a thread is working on.
    pending: RefCell<Option<Receiver<Sorted>>>,
    unsorted: OnceCell<Rc<SortedIndices>>,
    convexity: OnceCell<Convexity>,
}

impl DepthOrders {
    pub fn convexity(&self, geometry: &Geometry) -> Convexity {
        *self.convexity.get_or_init(|| geometry.convexity())
    }

    /// Returns the indices of splats in the order of the file, for draws that do not blend.
    pub fn unsorted(&self, gpu: &Gpu, geometry: &Geometry) -> Rc<SortedIndices> {
        let upload = || SortedIndices {
            primitives: Buffer::filled(gpu, &geometry.indices),
            quads: Some(Buffer::filled(gpu, &quads_of(&geometry.indices))),
        };
        self.unsorted.get_or_init(|| Rc::new(upload())).clone()
    }

    /// Returns the indices for a view along `forward`, which is in the geometry's space. Unless the frame `waits`,
    /// they may be sorted for a direction near that one.
    pub fn towards(
        &self,
        gpu: &Gpu,
        sorter: &Sorter,
        geometry: &Arc<Geometry>,
        forward: Vec3,
        waits: bool,
    ) -> Rc<SortedIndices> {
        let steps = if geometry.is_splats() { SPLAT_DIRECTION_STEPS } else { TRIANGLE_DIRECTION_STEPS };
        let primitive_count = geometry.indices.len() / geometry.topology.corners();
        let direction = (forward.normalize_or_zero() * steps).round().as_ivec3();
        let picture = sorter.picture.get();
        let mut orders = self.orders.borrow_mut();
        let mut pending = self.pending.borrow_mut();
        if let Some(sorted) = pending.as_ref().and_then(|receiver| receiver.try_recv().ok()) {
            add_order(&mut orders, gpu, &sorted, picture);
            *pending = None;
        }
        let has_room = orders.iter().filter(|order| order.is_in_use(picture)).count() < MOST_ORDERS;
        if has_room && orders.iter().all(|order| order.direction != direction) {
            if waits || orders.is_empty() || primitive_count <= MOST_SORTED_AT_ONCE {
                add_order(&mut orders, gpu, &Sorted::new(geometry, direction), picture);
            } else if pending.is_none() {
                *pending = Some(sorter.start(geometry.clone(), direction));
            }
        }
        let nearest = orders.iter_mut().min_by_key(|order| order.direction.distance_squared(direction));
        let nearest = nearest.expect("the first order is never left to a thread");
        nearest.last_used_in_picture = picture;
        nearest.indices.clone()
    }
}

/// Uploads an order, and frees those that are no longer in use.
fn add_order(orders: &mut Vec<Order>, gpu: &Gpu, sorted: &Sorted, picture: u64) {
    orders.retain(|order| order.is_in_use(picture));
    let indices = SortedIndices {
        primitives: Buffer::filled(gpu, &sorted.primitives),
        quads: sorted.quads.as_ref().map(|quads| Buffer::filled(gpu, quads)),
    };
    orders.push(Order { direction: sorted.direction, indices: Rc::new(indices), last_used_in_picture: picture });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_farthest_comes_first_on_either_side_of_the_origin() {
        let positions = [0.5, -2.0, 3.0, -0.25, 0.0].map(|z| Vec3::new(7.0, 0.0, z));
        assert_eq!(far_to_near(positions.into_iter(), IVec3::NEG_Z), [1, 3, 4, 0, 2]);
        assert_eq!(far_to_near(positions.into_iter(), IVec3::Z), [2, 0, 4, 3, 1]);
    }
}
