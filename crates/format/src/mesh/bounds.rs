//! Axis-aligned bounding boxes.

use glam::{Affine3A, BVec3, Vec3, Vec3A};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };
    pub const UNIT: Self = Self { min: Vec3::splat(-0.5), max: Vec3::splat(0.5) };

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().map(|point| Self { min: point, max: point }).collect()
    }

    /// A box that is too large for floats to measure also counts as empty.
    pub fn is_empty(&self) -> bool {
        !(self.max - self.min).length().is_finite()
    }

    pub fn or_unit(self) -> Self {
        if self.is_empty() { Self::UNIT } else { self }
    }

    /// Grows a box that is far from the origin, where rounding may have moved its corners in by much of its size.
    pub fn with_room_for_rounding(self) -> Self {
        if !super::origin::is_far(self) {
            return self;
        }
        Self { min: self.min.map(f32::next_down), max: self.max.map(f32::next_up) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn centre(&self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// Returns the radius of the sphere through the corners.
    pub fn radius(&self) -> f32 {
        self.size().length() / 2.0
    }

    pub fn distance_to(&self, point: Vec3) -> f32 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// Bit 0 of the index chooses the side in x, bit 1 in y and bit 2 in z.
    pub fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            let is_at_max = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            Vec3::select(is_at_max, self.max, self.min)
        })
    }

    /// Returns the axis-aligned box around this box after a transform.
    pub fn transformed(&self, matrix: &Affine3A) -> Self {
        if self.min.x > self.max.x {
            return *self;
        }
        let centre = matrix.transform_point3a(self.centre().into());
        let half_size = matrix.matrix3.abs() * Vec3A::from(self.size() / 2.0);
        Self { min: (centre - half_size).into(), max: (centre + half_size).into() }
    }
}

impl FromIterator<Bounds> for Bounds {
    fn from_iter<I: IntoIterator<Item = Bounds>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
