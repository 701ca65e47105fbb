//! What a view can see of a box.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec3A, Vec4};

use crate::frame::point_of;
use crate::pass::Viewport;
use crate::shading::builtins::PassContext;
use hotset_format::mesh::Bounds;
use hotset_format::mesh::clusters::Sight;
use hotset_scene::camera::Lens;

/// Along the world's axes, and relative to the eye.
#[derive(Clone, Copy)]
pub struct SeenBox {
    pub centre: Vec3A,
    pub reach: Vec3A,
}

pub struct Frustum {
    /// The planes of its four sides, one in each row, through points relative to the eye.
    sides: Mat4,
    /// The same without signs.
    slopes: Mat4,
    lens: Lens,
    forward: Vec3A,
}

impl Frustum {
    pub fn new(context: &PassContext) -> Self {
        let size = context.pass.size;
        let [low, high] = match context.pass.viewport {
            Viewport::Pixel(pixel) => [point_of(pixel, size); 2],
            Viewport::Whole | Viewport::Region(_) => [Vec2::NEG_ONE, Vec2::ONE],
        };
        // Points and lines are some pixels wide.
        let margin = 4.0 / Vec2::new(size[0] as f32, size[1] as f32);
        let (low, high) = (low - margin, high + margin);
        let [x, y, w] = [0, 1, 3].map(|row| context.turn_and_project.row(row));
        let sides = Mat4::from_cols(x - low.x * w, high.x * w - x, y - low.y * w, high.y * w - y).transpose();
        Self { sides, slopes: sides.abs(), lens: context.lens, forward: context.lens.forward().into() }
    }

    pub fn place(&self, bounds: &Bounds, world: &Affine3A) -> SeenBox {
        SeenBox {
            centre: world.transform_point3a(bounds.centre().into()) - Vec3A::from(self.lens.position),
            reach: world.matrix3.abs() * Vec3A::from(bounds.size() * 0.5001),
        }
    }

    /// Unless it is wholly outside.
    pub fn admits(&self, seen: &SeenBox) -> bool {
        !(self.sides * seen.centre.extend(1.0) + self.slopes * seen.reach.extend(0.0)).cmplt(Vec4::ZERO).any()
    }

    pub fn contains(&self, seen: &SeenBox) -> bool {
        (self.sides * seen.centre.extend(1.0) - self.slopes * seen.reach.extend(0.0)).cmpge(Vec4::ZERO).all()
    }

    /// Whether neither the eye nor the near plane is in it.
    pub fn is_ahead(&self, seen: &SeenBox) -> bool {
        seen.centre.dot(self.forward) - seen.reach.dot(self.forward.abs()) > self.lens.near * 1.001
    }

    /// `None` for a space that is squashed flat.
    pub fn sight_in(&self, world: &Affine3A) -> Option<Sight> {
        let inverse = Some(world.matrix3.inverse()).filter(|inverse| inverse.is_finite())?;
        Some(match self.lens.is_orthographic() {
            true => Sight::Along(Vec3::from(inverse * self.forward).try_normalize()?),
            false => Sight::From((inverse * (Vec3A::from(self.lens.position) - world.translation)).into()),
        })
    }
}
