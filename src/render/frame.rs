//! All that a picture depends on besides the snapshot, and what drawing it cost.

use std::rc::Rc;
use std::time::Duration;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::Stage;
use crate::camera::{Camera, Lens};
use crate::gpu::{Gpu, Timer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Show {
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

/// What is left out of the picture although the scene shows it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Hidden {
    /// By placement; empty if none is.
    pub placements: Vec<bool>,
    /// For some placements, by node of their mesh.
    pub nodes: FxHashMap<usize, Vec<bool>>,
}

impl Hidden {
    pub fn has(&self, placement: usize, node: Option<usize>) -> bool {
        let of_node = || self.nodes.get(&placement)?.get(node?);
        self.placements.get(placement) == Some(&true) || of_node() == Some(&true)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub camera: Camera,
    pub size: [usize; 2],
    pub samples: usize,
    pub moment: Moment,
    pub pointer: Pointer,
    pub show: Option<Show>,
    pub transparent: bool,
    pub grid: bool,
    /// A placement to draw a line around, or one node of its mesh.
    pub outline: Option<(usize, Option<usize>)>,
    pub hidden: Rc<Hidden>,
    /// Plays this clip in every model that has it, whatever its placement says.
    pub clip: Option<Rc<str>>,
    /// Measures GPU time by program, which makes the CPU wait.
    pub timed: bool,
    /// Culls and instances. The picture is the same without.
    pub batched: bool,
}

impl Frame {
    pub fn new(camera: Camera, size: [usize; 2], samples: usize, moment: Moment) -> Self {
        let (pointer, hidden) = Default::default();
        Self {
            camera,
            size,
            samples,
            moment,
            pointer,
            hidden,
            show: None,
            transparent: false,
            grid: false,
            outline: None,
            clip: None,
            timed: false,
            batched: true,
        }
    }

    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }
}

/// Where one pass looks from: the camera, or the sun.
#[derive(Clone, Copy)]
pub struct View {
    pub lens: Lens,
    /// From a point relative to the eye to clip space.
    pub turn_and_project: Mat4,
    /// From a point of the picture, with 1 as its third number, to the ray through it.
    pub rays: Mat3,
}

impl View {
    pub fn new(frame: &Frame, stage: &Stage) -> Self {
        Self::through(frame.camera.lens(stage.snapshot.bounds, frame.aspect()))
    }

    pub fn through(lens: Lens) -> Self {
        let rays = Mat3::from_quat(lens.orientation) * Mat3::from_diagonal(lens.scale().recip().extend(-1.0));
        Self { lens, turn_and_project: lens.projection * Mat4::from_quat(lens.orientation.inverse()), rays }
    }

    pub fn without_translation(&self) -> Self {
        Self { lens: Lens { position: Vec3::ZERO, ..self.lens }, ..*self }
    }
}

#[derive(Default)]
pub struct Statistics {
    pub draw_calls: usize,
    pub triangles: usize,
    pub shadow_maps: usize,
    /// CPU time for culling and sorting.
    pub prepare: Duration,
    /// CPU time in OpenGL calls. A software driver shades vertices in it too.
    pub submit: Duration,
    timers: Vec<(String, Timer)>,
}

impl Statistics {
    pub(super) fn time(&mut self, gpu: &Gpu, frame: &Frame, label: &str, work: impl FnOnce(&mut Self)) {
        if !frame.timed {
            return work(self);
        }
        let timer = Timer::around(gpu, || work(self));
        self.timers.push((label.to_owned(), timer));
    }

    /// Milliseconds for each program and pass, in the order first drawn. Waits for the GPU.
    pub fn gpu_times(&self) -> Vec<(String, f32)> {
        let mut times: Vec<(String, f32)> = Vec::new();
        for (label, timer) in &self.timers {
            let milliseconds = timer.result().as_secs_f32() * 1000.0;
            match times.iter_mut().find(|(known, _)| known == label) {
                Some((_, sum)) => *sum += milliseconds,
                None => times.push((label.clone(), milliseconds)),
            }
        }
        times
    }
}
