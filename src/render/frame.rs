//! All that a picture depends on besides the snapshot.

use std::rc::Rc;

use glam::{Vec2, Vec4};

use crate::camera::Camera;
use crate::scene::Piece;
use crate::scene::visibility::Visibility;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DebugView {
    Wireframe,
    Normals,
    Uv,
    BaseColor,
    Metallic,
    Roughness,
    Depth,
    Backfaces,
    Overdraw,
    Nan,
}

impl DebugView {
    pub const NAMED: [(&str, Self); 10] = [
        ("wireframe", Self::Wireframe),
        ("normals", Self::Normals),
        ("uv", Self::Uv),
        ("base-color", Self::BaseColor),
        ("metallic", Self::Metallic),
        ("roughness", Self::Roughness),
        ("depth", Self::Depth),
        ("backfaces", Self::Backfaces),
        ("overdraw", Self::Overdraw),
        ("nan", Self::Nan),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub time: f64,
    pub delta: f32,
    pub number: u32,
    /// Year, month from 0, day, and seconds since midnight, as Shadertoy gives them.
    pub date: Vec4,
}

impl Moment {
    /// One that owes nothing to the clock.
    pub fn at(time: f64, delta: f32, number: u32) -> Self {
        Self { time, delta, number, date: Vec4::new(2000.0, 0.0, 1.0, time as f32) }
    }
}

/// In pixels from the bottom left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub position: Vec2,
    /// Shadertoy's `iMouse`.
    pub drag: Vec4,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub camera: Camera,
    pub size: [usize; 2],
    pub samples: usize,
    pub moment: Moment,
    pub pointer: Pointer,
    pub debug_view: Option<DebugView>,
    pub transparent: bool,
    pub grid: bool,
    /// To draw a line around.
    pub outline: Option<Piece>,
    pub visibility: Rc<Visibility>,
    /// Plays this clip in every model that has it, whatever its placement says.
    pub clip: Option<Rc<str>>,
    /// Probes will follow, so their target is worth keeping.
    pub expects_probes: bool,
    /// Runs even the passes that are up to date, short of the shadows, so that their cost can be measured.
    pub forced: bool,
    /// Measures GPU time by program, which makes the CPU wait.
    pub timed: bool,
    /// Culls and instances. The picture is the same without.
    pub batched: bool,
}

impl Frame {
    pub fn new(camera: Camera, size: [usize; 2], samples: usize, moment: Moment) -> Self {
        Self {
            camera,
            size,
            samples,
            moment,
            pointer: Pointer::default(),
            debug_view: None,
            transparent: false,
            grid: false,
            outline: None,
            visibility: Rc::default(),
            clip: None,
            expects_probes: false,
            forced: false,
            timed: false,
            batched: true,
        }
    }

    pub fn extent(&self) -> Vec2 {
        Vec2::new(self.size[0] as f32, self.size[1] as f32)
    }

    pub fn aspect(&self) -> f32 {
        self.extent().x / self.extent().y
    }

    /// The middle of a pixel, from -1 to 1 across the picture.
    pub fn point_of(&self, [x, y]: [usize; 2]) -> Vec2 {
        (Vec2::new(x as f32, y as f32) + 0.5) / self.extent() * 2.0 - 1.0
    }
}
