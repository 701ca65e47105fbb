//! Surveys lie millions of units from the origin, where 32-bit floats are half a unit apart. Their positions are read
//! relative to a point among them, and their nodes are placed at that point.

use glam::{DVec3, Vec3};

use super::Bounds;

/// Here floats are a thousandth of a unit apart.
const FAR: f32 = 1e4;
/// Of its own size. Nearer than this, a mesh has all the detail that its size leaves room for.
const FAR_FOR_ITS_SIZE: f32 = 100.0;

/// The point to read a file's positions relative to, by its first. It is exact as a 32-bit float.
pub fn near(first: DVec3) -> Vec3 {
    let rounded = first.as_vec3().round();
    if rounded.is_finite() && rounded.abs().max_element() >= FAR { rounded } else { Vec3::ZERO }
}

pub fn relative(position: DVec3, origin: Vec3) -> Vec3 {
    (position - origin.as_dvec3()).as_vec3()
}

pub fn is_far(bounds: Bounds) -> bool {
    let distance = bounds.centre().abs().max_element();
    !bounds.is_empty() && distance >= FAR && distance > FAR_FOR_ITS_SIZE * bounds.size().max_element()
}

/// Puts the positions back as they were written if the mesh is merely large. Returns the origin that is left.
pub fn settle(positions: &mut [Vec3], origin: Vec3) -> Vec3 {
    if origin == Vec3::ZERO {
        return origin;
    }
    let Bounds { min, max } = Bounds::around(positions.iter().copied().filter(|position| position.is_finite()));
    if is_far(Bounds { min: min + origin, max: max + origin }) {
        return origin;
    }
    for position in positions {
        *position += origin;
    }
    Vec3::ZERO
}
