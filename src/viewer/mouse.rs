//! What the mouse does over the scene.

use glam::{Vec2, Vec3, Vec4};
use glfw::{Action, MouseButton, WindowEvent};

use super::app::App;
use super::inspection::Tool;
use super::window::Window;

/// In points: how far a click may slip, and how near the wipe's line can be grabbed.
const SLIP: f32 = 4.0;
const WIPE_REACH: f32 = 10.0;
const ORBIT_RADIANS_A_POINT: f32 = 0.006;

#[derive(Clone, Copy, Default, PartialEq)]
enum Gesture {
    #[default]
    None,
    /// The left button is down here, and it may yet be a click.
    Pressed(Vec2),
    Orbit(Vec3),
    Pan(Vec3),
    Look,
    Handle,
    Wipe,
}

#[derive(Default)]
pub struct Mouse {
    /// In pixels from the top left.
    pub position: Vec2,
    gesture: Gesture,
    is_captured: bool,
    /// Where the hidden cursor was last. It jumps when it is hidden, so it is read anew then.
    hidden_at: Option<Vec2>,
}

impl Mouse {
    pub fn is_looking(&self) -> bool {
        self.is_captured || self.gesture == Gesture::Look
    }

    pub fn is_busy(&self) -> bool {
        self.is_captured || self.gesture != Gesture::None
    }

    pub fn toggle_capture(&mut self, window: &mut Window) {
        self.is_captured ^= true;
        self.update_cursor(window);
    }

    fn update_cursor(&mut self, window: &mut Window) {
        if self.hidden_at.is_some() != self.is_looking() {
            window.capture_cursor(self.is_looking());
            self.hidden_at = self.is_looking().then(|| window.cursor());
        }
    }

    /// Ends any drag and the capture. Returns whether there was one.
    pub fn cancel(&mut self, app: &mut App, window: &mut Window) -> bool {
        let was_busy = self.is_busy();
        if self.gesture == Gesture::Handle {
            app.gizmo.let_go();
            app.cancel();
        }
        (self.gesture, self.is_captured) = (Gesture::None, false);
        self.update_cursor(window);
        was_busy
    }

    pub fn handle(
        &mut self,
        event: &WindowEvent,
        is_over_panel: bool,
        snaps: bool,
        app: &mut App,
        window: &mut Window,
    ) {
        let is_ours = !is_over_panel || self.is_looking();
        match *event {
            WindowEvent::CursorPos(x, y) => self.moved(window.to_pixels(x, y), snaps, app),
            WindowEvent::MouseButton(button, Action::Press, _) if is_ours && self.gesture == Gesture::None => {
                self.pressed(button, app)
            }
            WindowEvent::MouseButton(button, Action::Release, _) => self.released(button, app),
            WindowEvent::Scroll(_, notches) if self.gesture == Gesture::Look => {
                app.rig.take_over().change_speed(notches as f32);
                let speed = app.rig.camera().speed;
                app.tell(Ok(format!(
                    "Speed: {} units a second",
                    crate::format::scene::literal::rounded(speed, speed / 10.0)
                )));
            }
            WindowEvent::Scroll(_, notches) if is_ours => app.rig.take_over().zoom(notches as f32),
            _ => {}
        }
        self.update_cursor(window);
    }

    fn moved(&mut self, position: Vec2, snaps: bool, app: &mut App) {
        if let Some(last) = &mut self.hidden_at {
            return app.rig.take_over().look((position - std::mem::replace(last, position)) / app.scale);
        }
        let mut by = position - std::mem::replace(&mut self.position, position);
        app.pointer.position = Vec2::new(position.x, app.extent().y - position.y);
        if let Gesture::Pressed(start) = self.gesture
            && start.distance(position) > SLIP * app.scale
        {
            (self.gesture, by) = (Gesture::Orbit(point_under(start, app)), position - start);
        }
        let (scale, extent) = (app.scale, app.extent());
        match self.gesture {
            Gesture::Orbit(pivot) => app.rig.take_over().orbit(pivot, by / scale * ORBIT_RADIANS_A_POINT),
            Gesture::Pan(point) => app.rig.take_over().pan(point, by / extent.y),
            Gesture::Handle => app.drag_handle(position, snaps),
            Gesture::Wipe => app.inspection.wipe = Some((position.x / extent.x).clamp(0.0, 1.0)),
            Gesture::None | Gesture::Pressed(_) | Gesture::Look => {}
        }
        if matches!(self.gesture, Gesture::Pressed(_) | Gesture::Orbit(_)) {
            (app.pointer.drag.x, app.pointer.drag.y) = app.pointer.position.into();
        }
    }

    fn pressed(&mut self, button: MouseButton, app: &mut App) {
        let is_on_wipe = app
            .inspection
            .wipe
            .is_some_and(|share| (share * app.extent().x - self.position.x).abs() < WIPE_REACH * app.scale);
        self.gesture = match button {
            glfw::MouseButtonRight => Gesture::Look,
            _ if self.is_captured => Gesture::None,
            glfw::MouseButtonMiddle => Gesture::Pan(point_under(self.position, app)),
            glfw::MouseButtonLeft if is_on_wipe => Gesture::Wipe,
            glfw::MouseButtonLeft if app.grab_handle(self.position) => Gesture::Handle,
            glfw::MouseButtonLeft => {
                app.pointer.drag = Vec4::from((app.pointer.position, app.pointer.position));
                Gesture::Pressed(self.position)
            }
            _ => Gesture::None,
        };
    }

    fn released(&mut self, button: MouseButton, app: &mut App) {
        match (button, self.gesture) {
            (glfw::MouseButtonRight, Gesture::Look)
            | (glfw::MouseButtonMiddle, Gesture::Pan(_))
            | (glfw::MouseButtonLeft, Gesture::Wipe) => {}
            (glfw::MouseButtonLeft, Gesture::Handle) => {
                app.gizmo.let_go();
                app.commit();
            }
            (glfw::MouseButtonLeft, Gesture::Pressed(_) | Gesture::Orbit(_)) => {
                app.pointer.drag.z = -app.pointer.drag.z.abs();
                if let Gesture::Pressed(start) = self.gesture {
                    click(start, app);
                }
            }
            _ => return,
        }
        self.gesture = Gesture::None;
    }
}

/// The surface there, or else a point as far away as the selection or the scene.
fn point_under(pixel: Vec2, app: &mut App) -> Vec3 {
    let surface = app.probe(pixel, false).and_then(|probe| probe.point);
    surface.map_or_else(|| app.rig.camera().target(app.bounds_of_interest()), |(point, _)| point)
}

fn click(pixel: Vec2, app: &mut App) {
    let Some(probe) = app.probe(pixel, false) else { return };
    let (layout, inspection) = (&app.session.stage.snapshot.layout, &mut app.inspection);
    if inspection.tool == Tool::Measure {
        inspection.measured.truncate(inspection.measured.len() % 2);
        inspection.measured.extend(probe.point.map(|(point, _)| point));
    } else {
        inspection.select(probe.placement.filter(|&index| !layout.placements[index].fixed), None, layout);
    }
}
