//! Carries out the actions that move the camera.

use glam::{Vec2, Vec3};
use hotset_format::scene::literal;
use hotset_render::Renderer;

use super::View;
use crate::app::action::CameraAction;
use crate::app::apply::Outcome;
use crate::document::Document;

const ORBIT_RADIANS_PER_POINT: f32 = 0.006;

/// Moves a view's camera. It needs the document and the renderer to find the surface under the cursor.
pub struct Navigator<'a> {
    pub document: &'a mut Document,
    pub view: &'a mut View,
    pub renderer: &'a mut Renderer,
}

impl Navigator<'_> {
    pub fn apply(&mut self, action: CameraAction) -> Outcome {
        let aspect = self.view.aspect();
        let scene_bounds = self.document.snapshot().bounds.or_unit();
        match action {
            CameraAction::Steer(steering, seconds) => self.view.rig.take_over().steer(&steering, seconds),
            CameraAction::Look(points) => self.view.rig.take_over().look(points),
            CameraAction::Pivot(pixel) => {
                self.view.pivot =
                    self.document.picture.surface_at(self.renderer, pixel).unwrap_or_else(|| self.target());
            }
            CameraAction::Orbit(pixels) => {
                let View { rig, pivot, scale, .. } = &mut *self.view;
                if std::mem::take(&mut rig.is_along_axis) {
                    rig.take_over().set_orthographic(false, *pivot, scene_bounds);
                }
                rig.take_over().orbit(*pivot, pixels / *scale * ORBIT_RADIANS_PER_POINT);
            }
            CameraAction::Pan(pixels) => {
                let picture_heights = pixels / self.view.extent().y;
                self.view.rig.take_over().pan(self.view.pivot, picture_heights);
            }
            CameraAction::Zoom(notches) => self.view.rig.take_over().zoom(notches),
            CameraAction::Dolly(pixel, notches) => {
                let point = self.point_under(pixel);
                self.view.rig.take_over().dolly(point, notches);
            }
            CameraAction::LookAlong(direction) => {
                let target = self.target();
                let rig = &mut self.view.rig;
                rig.is_along_axis |= rig.camera().ortho.is_none();
                rig.take_over().look_along(direction, target);
                rig.take_over().set_orthographic(true, target, scene_bounds);
            }
            CameraAction::ToggleOrthographic => {
                let target = self.target();
                self.view.rig.is_along_axis = false;
                let camera = self.view.rig.take_over();
                camera.set_orthographic(camera.ortho.is_none(), target, scene_bounds);
            }
            CameraAction::ChangeSpeed(notches) => {
                let camera = self.view.rig.take_over();
                camera.change_speed(notches);
                let speed = literal::rounded(camera.speed, camera.speed / 10.0);
                return Outcome::Remark(format!("Speed: {speed} units a second"));
            }
            CameraAction::NextMode => {
                let camera = self.view.rig.take_over();
                camera.next_mode();
                return Outcome::Remark(format!("Camera: {:?}", camera.mode));
            }
            CameraAction::Frame => {
                let bounds = self.document.bounds_of_interest();
                let camera = self.view.rig.take_over();
                camera.frame(bounds, aspect);
                if camera.ortho.is_some() {
                    camera.set_orthographic(true, bounds.centre(), scene_bounds);
                }
            }
            CameraAction::GoTo(written) => {
                let snapshot = self.document.snapshot();
                self.view.rig.go_to(&written.unwrap_or(snapshot.scene().camera), snapshot, aspect);
            }
            CameraAction::Set { position, look_at, fov, mode } => {
                let camera = self.view.rig.take_over();
                camera.position = position.unwrap_or(camera.position);
                camera.fov = fov.unwrap_or(camera.fov);
                if let Some(target) = look_at {
                    camera.face(target - camera.position);
                }
                camera.set_mode(mode.unwrap_or(camera.mode));
            }
        }
        Outcome::Done
    }

    /// Returns the point straight ahead that is as far away as the selection, or else the scene.
    fn target(&self) -> Vec3 {
        self.view.rig.camera().target(self.document.bounds_of_interest())
    }

    /// Returns the surface under a pixel, or else the point there that is as far away as `target`.
    fn point_under(&mut self, pixel: Vec2) -> Vec3 {
        if let Some(surface) = self.document.picture.surface_at(self.renderer, pixel) {
            return surface;
        }
        let target = self.target();
        let projection = self.view.projection(self.document.snapshot());
        projection.on_plane(pixel, target, self.view.rig.camera().forward()).unwrap_or(target)
    }
}
