//! How the open document is looked at: from where, at what time, and through which window.

pub mod clock;
pub mod moving_camera;
pub mod rig;

use std::rc::Rc;

use glam::{Vec2, Vec3, Vec4};

use crate::app::action::PointerAction;
use crate::view::clock::Clock;
use crate::view::rig::Rig;
use hotset_render::{DebugView, Keys, Pointer, TargetView};
use hotset_scene::Snapshot;
use hotset_scene::camera::{Lens, Viewpoint};

pub struct View {
    pub rig: Rig,
    /// What an orbit turns about, and a pan drags.
    pub pivot: Vec3,
    pub clock: Clock,
    pub debug_view: Option<DebugView>,
    pub target_view: Option<TargetView>,
    pub pointer: Pointer,
    pub keys: Rc<Keys>,
    /// In pixels.
    pub window: [usize; 2],
    /// What bars and panels take of it: on the left, top, right and bottom.
    pub margins: [usize; 4],
    /// Pixels to a point.
    pub scale: f32,
}

/// Between the world and the picture's pixels, which count from the top left.
#[derive(Clone, Copy)]
pub struct Projection {
    pub lens: Lens,
    pub extent: Vec2,
    pub scale: f32,
}

impl Projection {
    pub fn to_pixels(self, point: Vec3) -> Option<Vec2> {
        self.lens.project(point).map(|seen| (seen * Vec2::new(0.5, -0.5) + 0.5) * self.extent)
    }

    pub fn ray(&self, pixel: Vec2) -> (Vec3, Vec3) {
        self.lens.ray((pixel / self.extent - 0.5) * Vec2::new(2.0, -2.0))
    }

    /// Where the ray through a pixel meets the plane through a point, unless it points away.
    pub fn on_plane(&self, pixel: Vec2, point: Vec3, normal: Vec3) -> Option<Vec3> {
        let (eye, step) = self.ray(pixel);
        let distance = (point - eye).dot(normal) / step.dot(normal);
        Some(eye + step * distance).filter(|met| met.is_finite() && (distance > 0.0 || self.lens.is_orthographic()))
    }

    pub fn units_a_pixel(&self, at: Vec3) -> f32 {
        self.lens.height_at(at) / self.extent.y
    }
}

impl View {
    pub fn new(viewpoint: Viewpoint, debug_view: Option<DebugView>, window: [usize; 2]) -> Self {
        let (rig, clock) = (Rig::new(viewpoint), Clock::new());
        let (target_view, pointer, keys, margins) = Default::default();
        Self { rig, pivot: Vec3::ZERO, clock, debug_view, target_view, pointer, keys, window, margins, scale: 1.0 }
    }

    /// For another document in the same window.
    pub fn anew(&self) -> Self {
        let pointer = Pointer { position: self.pointer.position, ..Pointer::default() };
        let (scale, margins) = (self.scale, self.margins);
        Self { scale, margins, pointer, ..Self::new(Viewpoint::default(), self.debug_view, self.window) }
    }

    /// Of the picture.
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.window[axis].saturating_sub(self.margins[axis] + self.margins[axis + 2]).max(1))
    }

    /// The picture's top left corner in the window.
    pub fn origin(&self) -> Vec2 {
        Vec2::new(self.margins[0] as f32, self.margins[1] as f32)
    }

    pub fn extent(&self) -> Vec2 {
        Vec2::from(self.size().map(|side| side as f32))
    }

    pub fn aspect(&self) -> f32 {
        self.extent().x / self.extent().y
    }

    pub fn projection(&self, snapshot: &Snapshot) -> Projection {
        Projection {
            lens: self.rig.camera().lens(snapshot.bounds, self.aspect()),
            extent: self.extent(),
            scale: self.scale,
        }
    }

    /// Shaders count pixels from the bottom, and the window from the top.
    fn flipped(&self, pixel: Vec2) -> Vec2 {
        Vec2::new(pixel.x, self.extent().y - pixel.y)
    }

    pub fn cursor(&self) -> Vec2 {
        self.flipped(self.pointer.position)
    }

    pub fn set_key(&mut self, code: u8, is_down: bool) {
        let (Keys([held, pressed, toggled]), code) = (Rc::make_mut(&mut self.keys), usize::from(code));
        held[code] = is_down;
        pressed[code] |= is_down;
        toggled[code] ^= is_down;
    }

    /// Shadertoy marks only the first frame of a click or a key.
    pub fn end_presses(&mut self) {
        self.pointer.drag.w = -self.pointer.drag.w.abs();
        if self.keys.0[1].contains(&true) {
            Rc::make_mut(&mut self.keys).0[1].fill(false);
        }
    }

    pub fn point(&mut self, action: PointerAction) {
        let Pointer { position, drag } = self.pointer;
        match action {
            PointerAction::Move(pixel) => self.pointer.position = self.flipped(pixel),
            PointerAction::Press => self.pointer.drag = Vec4::from((position, position)),
            PointerAction::Drag => self.pointer.drag = Vec4::from((position, drag.z, drag.w)),
            PointerAction::Release => self.pointer.drag.z = -drag.z.abs(),
        }
    }
}
