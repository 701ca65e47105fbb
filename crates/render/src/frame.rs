//! All that a picture depends on besides the snapshot.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec4};

use hotset_format::mesh::parameters::{Factor, Parameter, built_in_maps};
use hotset_format::text;
use hotset_scene::Subset;
use hotset_scene::camera::Camera;
use hotset_scene::visibility::Visibility;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DebugView {
    Wireframe,
    Normals,
    Uv,
    TexelDensity,
    Depth,
    Backfaces,
    Overdraw,
    Nan,
    BaseColor,
    Alpha,
    Metallic,
    Roughness,
    Occlusion,
    /// Any other parameter that a map multiplies.
    Channel(Parameter),
}

static NAMED_VIEWS: LazyLock<Vec<(String, DebugView)>> = LazyLock::new(|| {
    use DebugView::*;
    let of_mesh = [Wireframe, Normals, Uv, TexelDensity, Depth, Backfaces, Overdraw, Nan];
    let own = of_mesh.into_iter().chain([BaseColor, Alpha, Metallic, Roughness, Occlusion]);
    let mut named = Vec::from_iter(own.map(|view| (text::hyphenated(&format!("{view:?}")), view)));
    for row in built_in_maps() {
        if let Factor::Multiplies(parameter, _) = row.factor {
            let name = text::hyphenated(parameter.row().name);
            if named.iter().all(|(other, _)| *other != name) {
                named.push((name, Channel(parameter)));
            }
        }
    }
    named
});

impl DebugView {
    /// Those of the mesh, and from `BaseColor` on those of the material.
    pub fn named() -> impl Iterator<Item = (&'static str, Self)> {
        NAMED_VIEWS.iter().map(|(name, view)| (&name[..], *view))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub time: f64,
    pub delta: f32,
    pub number: u32,
    /// How many restarts came before it. Each clears all feedback.
    pub run: u32,
    /// Year, month from 0, day, and seconds since midnight, as Shadertoy gives them.
    pub date: Vec4,
}

impl Moment {
    /// One that owes nothing to the clock.
    pub fn at(time: f64, delta: f32, number: u32) -> Self {
        Self { time, delta, number, run: 0, date: Vec4::new(2000.0, 0.0, 1.0, time as f32) }
    }
}

/// In pixels from the bottom left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub position: Vec2,
    /// Shadertoy's `iMouse`.
    pub drag: Vec4,
}

/// By JavaScript's key code, as Shadertoy has them: whether each is held, was just pressed, and is toggled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Keys(pub [[bool; 256]; 3]);

impl Keys {
    pub const SIZE: [usize; 2] = [256, 3];
}

impl Default for Keys {
    fn default() -> Self {
        Self([[false; 256]; 3])
    }
}

/// How one of the scene's targets is shown in place of the picture.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetView {
    pub name: String,
    /// A face or layer.
    pub slice: usize,
    pub level: usize,
    /// As a grey; without one, the colour.
    pub channel: Option<usize>,
    /// The values that show as black and as white.
    pub range: [f32; 2],
}

impl TargetView {
    pub fn of(name: &str) -> Self {
        Self { name: name.to_owned(), slice: 0, level: 0, channel: None, range: [0.0, 1.0] }
    }
}

/// Which passes run even if they are up to date, so that their cost can be measured. Our own shadow maps never do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Forced {
    Nothing,
    /// Not those that draw the scene's own targets.
    Picture,
    Everything,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub camera: Camera,
    pub size: [usize; 2],
    pub samples: usize,
    pub moment: Moment,
    pub pointer: Pointer,
    pub keys: Rc<Keys>,
    pub debug_view: Option<DebugView>,
    pub target_view: Option<TargetView>,
    /// Also draws a small copy of each target.
    pub has_thumbnails: bool,
    /// The picture is kept in floats.
    pub is_float: bool,
    pub transparent: bool,
    pub grid: bool,
    /// To draw a line around. It is of the scene that this frame is drawn with.
    pub outline: Option<Arc<Subset>>,
    pub visibility: Rc<Visibility>,
    /// Plays this clip in every model that has it, whatever its placement says.
    pub clip: Option<Rc<str>>,
    /// Probes will follow, so their target is worth keeping.
    pub expects_probes: bool,
    /// In so many steps.
    pub refine: u32,
    /// Takes the next of those, if the picture is still the same.
    pub advances: bool,
    pub forced: Forced,
    /// Measures GPU time by program or pass, which makes the CPU wait.
    pub timed: bool,
    /// Culls and instances. The picture is the same without.
    pub batched: bool,
    /// Otherwise splats may be in the order of an earlier view, and a geometry may lack its meshlets.
    pub waits_for_workers: bool,
}

impl Frame {
    pub fn new(camera: Camera, size: [usize; 2], samples: usize, moment: Moment) -> Self {
        Self {
            camera,
            size,
            samples,
            moment,
            pointer: Pointer::default(),
            keys: Rc::default(),
            debug_view: None,
            target_view: None,
            has_thumbnails: false,
            is_float: false,
            transparent: false,
            grid: false,
            outline: None,
            visibility: Rc::default(),
            clip: None,
            expects_probes: false,
            refine: 0,
            advances: true,
            forced: Forced::Nothing,
            timed: false,
            batched: true,
            waits_for_workers: true,
        }
    }

    pub fn extent(&self) -> Vec2 {
        Vec2::new(self.size[0] as f32, self.size[1] as f32)
    }

    pub fn aspect(&self) -> f32 {
        self.extent().x / self.extent().y
    }
}

/// The middle of a pixel, from -1 to 1 across a picture of that size.
pub fn point_of(pixel: [usize; 2], size: [usize; 2]) -> Vec2 {
    let [pixel, size] = [pixel, size].map(|[x, y]| Vec2::new(x as f32, y as f32));
    (pixel + 0.5) / size * 2.0 - 1.0
}
