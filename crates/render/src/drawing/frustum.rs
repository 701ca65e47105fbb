//! Testing boxes against the sides of a view's frustum.
//!
//! Positions here are relative to the eye, which keeps their precision in a scene that is far from the origin.

use glam::{Affine3A, Mat4, Vec2, Vec3A, Vec4};
use hotset_format::mesh::Bounds;
use hotset_scene::camera::Lens;

use crate::frame::point_of;
use crate::pass::{PartFilter, Viewport};
use crate::shading::builtins::PassContext;

/// The frustum is widened by this many half pixels, because points and lines are drawn wider than their bounds.
const MARGIN_IN_HALF_PIXELS: f32 = 4.0;
/// A little more than a half, so that rounding never culls a box that touches the frustum.
const PADDED_HALF: f32 = 0.5001;

/// A box along the world's axes, with its centre relative to the eye.
#[derive(Clone, Copy)]
pub struct EyeRelativeBox {
    pub centre: Vec3A,
    pub half_size: Vec3A,
}

#[derive(Clone)]
pub struct Frustum {
    /// The left, right, bottom and top planes, one in each row, facing inwards.
    planes: Mat4,
    /// The absolute values of `planes`, which give how far a box extends towards each plane.
    absolute_planes: Mat4,
    lens: Lens,
    forward: Vec3A,
    /// The square of the distance from the eye beyond which nothing is seen.
    range_squared: f32,
}

impl Frustum {
    /// Takes the planes from the rows of the projection: Gribb and Hartmann, "Fast Extraction of Viewing Frustum Planes
    /// from the World-View-Projection Matrix", 2001. For a pass that draws one pixel, they close in on that pixel.
    pub fn new(context: &PassContext, filter: &PartFilter) -> Self {
        let size = context.pass.size;
        let [low, high] = match context.pass.viewport {
            Viewport::Pixel(pixel) => [point_of(pixel, size); 2],
            Viewport::Whole | Viewport::Region(_) | Viewport::Rows(_) => [Vec2::NEG_ONE, Vec2::ONE],
        };
        let margin = MARGIN_IN_HALF_PIXELS / Vec2::new(size[0] as f32, size[1] as f32);
        let low = low - margin;
        let high = high + margin;
        let [x, y, w] = [0, 1, 3].map(|row| context.clip_from_eye_relative.row(row));
        let planes = Mat4::from_cols(x - low.x * w, high.x * w - x, y - low.y * w, high.y * w - y).transpose();
        Self {
            planes,
            absolute_planes: planes.abs(),
            lens: context.lens,
            forward: context.lens.forward().into(),
            range_squared: if filter.ends_at_far_plane { context.lens.far.powi(2) } else { f32::INFINITY },
        }
    }

    /// Returns the box around some bounds that are placed in the world.
    pub fn box_around(&self, bounds: &Bounds, world_from_object: &Affine3A) -> EyeRelativeBox {
        EyeRelativeBox {
            centre: world_from_object.transform_point3a(bounds.centre().into()) - Vec3A::from(self.lens.position),
            half_size: world_from_object.matrix3.abs() * Vec3A::from(bounds.size() * PADDED_HALF),
        }
    }

    /// Returns false only if the box is wholly outside.
    pub fn intersects(&self, bounds: &EyeRelativeBox) -> bool {
        let innermost = self.planes * bounds.centre.extend(1.0) + self.absolute_planes * bounds.half_size.extend(0.0);
        let nearest = (bounds.centre.abs() - bounds.half_size).max(Vec3A::ZERO);
        !(innermost.cmplt(Vec4::ZERO).any() || nearest.length_squared() > self.range_squared)
    }

    /// Returns whether the box is wholly inside.
    pub fn contains(&self, bounds: &EyeRelativeBox) -> bool {
        let outermost = self.planes * bounds.centre.extend(1.0) - self.absolute_planes * bounds.half_size.extend(0.0);
        outermost.cmpge(Vec4::ZERO).all()
            && (bounds.centre.abs() + bounds.half_size).length_squared() <= self.range_squared
    }

    /// Returns whether the whole box is beyond the near plane, so that the view cannot look into it.
    pub fn is_beyond_near_plane(&self, bounds: &EyeRelativeBox) -> bool {
        let nearest_depth = bounds.centre.dot(self.forward) - bounds.half_size.dot(self.forward.abs());
        // A mirror's near plane is its own plane, which may cut through anything.
        nearest_depth > self.lens.near * 1.001 && !self.lens.is_mirrored()
    }
}
