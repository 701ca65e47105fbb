//! What each action of the camera does.

use crate::app::App;
use crate::app::action::CameraAction;
use crate::app::apply::Outcome;
use hotset_format::scene::literal;

const ORBIT_RADIANS_A_POINT: f32 = 0.006;

impl App {
    /// The surface under a pixel, or else a point there that is as far away as the selection or the scene.
    fn point_under(&mut self, pixel: glam::Vec2) -> glam::Vec3 {
        if let Some((point, _)) = self.document.picture.pick(&mut self.renderer, pixel).and_then(|hit| hit.point) {
            return point;
        }
        let (camera, projection) = (self.view.rig.camera(), self.view.projection(self.document.snapshot()));
        let target = camera.target(self.document.bounds_of_interest());
        projection.on_plane(pixel, target, camera.forward()).unwrap_or(target)
    }

    pub fn move_camera(&mut self, action: CameraAction) -> Outcome {
        let (aspect, extent) = (self.view.aspect(), self.view.extent());
        let (document, rig) = (&mut self.document, &mut self.view.rig);
        let scene = document.snapshot().bounds.or_unit();
        match action {
            CameraAction::Steer(steering, seconds) => rig.take_over().steer(&steering, seconds),
            CameraAction::Look(by) => rig.take_over().look(by),
            CameraAction::Pivot(pixel) => {
                // Where there is no surface, a point as far away as the selection or the scene.
                let surface = document.picture.pick(&mut self.renderer, pixel).and_then(|hit| hit.point);
                self.view.pivot =
                    surface.map_or_else(|| rig.camera().target(document.bounds_of_interest()), |(point, _)| point);
            }
            CameraAction::Orbit(by) => {
                if std::mem::take(&mut rig.is_along_axis) {
                    rig.take_over().set_orthographic(false, self.view.pivot, scene);
                }
                rig.take_over().orbit(self.view.pivot, by / self.view.scale * ORBIT_RADIANS_A_POINT)
            }
            CameraAction::Pan(by) => rig.take_over().pan(self.view.pivot, by / extent.y),
            CameraAction::Zoom(notches) => rig.take_over().zoom(notches),
            CameraAction::Dolly(pixel, notches) => {
                let point = self.point_under(pixel);
                self.view.rig.take_over().dolly(point, notches);
            }
            CameraAction::LookAlong(direction) => {
                let point = rig.camera().target(document.bounds_of_interest());
                rig.is_along_axis |= rig.camera().ortho.is_none();
                rig.take_over().look_along(direction, point);
                rig.take_over().set_orthographic(true, point, scene);
            }
            CameraAction::ToggleOrthographic => {
                let (point, is_on) = (rig.camera().target(document.bounds_of_interest()), rig.camera().ortho.is_none());
                rig.is_along_axis = false;
                rig.take_over().set_orthographic(is_on, point, scene);
            }
            CameraAction::ChangeSpeed(notches) => {
                rig.take_over().change_speed(notches);
                let speed = rig.camera().speed;
                return Outcome::Remark(format!("Speed: {} units a second", literal::rounded(speed, speed / 10.0)));
            }
            CameraAction::NextMode => {
                rig.take_over().next_mode();
                return Outcome::Remark(format!("Camera: {:?}", rig.camera().mode));
            }
            CameraAction::Frame => {
                let (bounds, camera) = (document.bounds_of_interest(), rig.take_over());
                camera.frame(bounds, aspect);
                if camera.ortho.is_some() {
                    camera.set_orthographic(true, bounds.centre(), scene);
                }
            }
            CameraAction::GoTo(view) => {
                let written = view.unwrap_or(document.snapshot().scene().camera);
                rig.go_to(&written, document.snapshot(), aspect);
            }
            CameraAction::Set { position, look_at, fov, mode } => {
                let camera = rig.take_over();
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
}
