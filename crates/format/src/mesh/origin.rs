//! Keeps the precision of meshes that lie far from the origin.
//!
//! Land surveys lie millions of units out, where 32-bit floats are half a unit apart. Their positions are read relative
//! to a local origin among them, and their nodes are placed at that point.

use glam::{DVec3, Vec3};

use super::Bounds;

/// The distance at which floats are about a thousandth of a unit apart.
const FAR: f32 = 1e4;
/// A mesh that is fewer than this many of its own sizes away gains little precision from a local origin.
const FAR_IN_OWN_SIZES: f32 = 100.0;

/// Chooses a file's local origin from its first position. The result is zero unless that position is far out.
pub(crate) fn near(first_position: DVec3) -> Vec3 {
    let rounded = first_position.as_vec3().round();
    if rounded.is_finite() && rounded.abs().max_element() >= FAR { rounded } else { Vec3::ZERO }
}

pub(crate) fn relative(position: DVec3, origin: Vec3) -> Vec3 {
    (position - origin.as_dvec3()).as_vec3()
}

/// Whether a box is far from the origin, both in units and for its size.
pub fn is_far(bounds: Bounds) -> bool {
    let distance = bounds.centre().abs().max_element();
    !bounds.is_empty() && distance >= FAR && distance > FAR_IN_OWN_SIZES * bounds.size().max_element()
}

/// Decides on the local origin once all positions are known, and returns it. If the mesh is merely large, and not far
/// away, its positions go back to how they were written and the result is zero.
pub(crate) fn settle(positions: &mut [Vec3], origin: Vec3) -> Vec3 {
    settle_by_used(positions, 0..positions.len(), origin)
}

/// Does the same as `settle`, but only the positions with these indices count towards the mesh's size.
pub(crate) fn settle_by_used(positions: &mut [Vec3], used: impl Iterator<Item = usize>, origin: Vec3) -> Vec3 {
    if origin == Vec3::ZERO {
        return origin;
    }
    let Bounds { min, max } =
        Bounds::around(used.map(|index| positions[index]).filter(|position| position.is_finite()));
    if is_far(Bounds { min: min + origin, max: max + origin }) {
        return origin;
    }
    for position in positions {
        *position += origin;
    }
    Vec3::ZERO
}
