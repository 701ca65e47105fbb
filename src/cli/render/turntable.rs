//! `hotset render --turntable`, which takes the camera once around the scene.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use hotset_format::mesh::Bounds;
use hotset_render::Frame;
use hotset_scene::Snapshot;
use hotset_scene::camera::Camera;

use crate::cli::arguments::Picture;

pub struct Turntable {
    start: Camera,
    pivot: Vec3,
}

impl Turntable {
    pub fn new(first_frame: &Frame, snapshot: &Snapshot, flags: &Picture) -> Self {
        let bounds = snapshot.bounds.or_unit();
        let stated_camera = flags.viewpoint().in_scene(snapshot).unwrap_or_default();
        let pivot = stated_camera.look_at.unwrap_or(bounds.centre());
        let mut start = first_frame.camera;
        if stated_camera.position.is_none() {
            // The scene must fit from every side, so the camera frames the cylinder that it sweeps.
            let half_size = (bounds.max - pivot).max(pivot - bounds.min);
            let radius = half_size.with_y(0.0).length();
            let half_swept = Vec3::new(radius, half_size.y, radius);
            start.frame(Bounds { min: pivot - half_swept, max: pivot + half_swept }, first_frame.aspect());
        }
        Self { start, pivot }
    }

    /// `share_of_turn` runs from 0 to 1.
    pub fn camera_at(&self, share_of_turn: f32) -> Camera {
        let turn = Quat::from_axis_angle(self.start.up, -share_of_turn * TAU);
        Camera {
            position: self.pivot + turn * (self.start.position - self.pivot),
            orientation: turn * self.start.orientation,
            ..self.start
        }
    }
}
