//! From what the mouse does over the scene to actions.

use glam::Vec2;
use glfw::MouseButton;

use super::action::{Action, CameraAction, PointerAction};
use super::gizmo::{self, Handle};
use super::view::View;

/// In points: how far a click may slip, and how near the wipe's line can be grabbed.
const SLIP: f32 = 4.0;
const WIPE_REACH: f32 = 10.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Gesture {
    #[default]
    None,
    /// The left button is down here, and it may yet be a click.
    Pressed(Vec2),
    Orbit,
    Pan,
    Look,
    Handle,
    Wipe,
}

#[derive(Default)]
pub struct Mouse {
    /// In pixels from the top left.
    pub position: Vec2,
    gesture: Gesture,
    /// While the cursor is hidden: where it was last. It jumps when it is hidden, so it is read anew then.
    pub hidden_at: Option<Vec2>,
}

impl Mouse {
    /// Whether the right button is held to look around.
    pub fn wants_to_look(&self) -> bool {
        self.gesture == Gesture::Look
    }

    pub fn is_looking(&self) -> bool {
        self.hidden_at.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_looking() || self.gesture != Gesture::None
    }

    pub fn cancel(&mut self) -> Option<Action> {
        (std::mem::take(&mut self.gesture) == Gesture::Handle).then_some(Action::CancelEdit)
    }

    pub fn scroll(&self, notches: f32) -> Action {
        if self.wants_to_look() { CameraAction::ChangeSpeed(notches) } else { CameraAction::Zoom(notches) }.into()
    }

    pub fn moved(&mut self, position: Vec2, inverts_snapping: bool, view: &View) -> Vec<Action> {
        if let Some(last) = &mut self.hidden_at {
            return vec![CameraAction::Look((position - std::mem::replace(last, position)) / view.scale).into()];
        }
        let by = position - std::mem::replace(&mut self.position, position);
        let mut actions = vec![PointerAction::Move(position).into()];
        if matches!(self.gesture, Gesture::Pressed(_) | Gesture::Orbit) {
            actions.push(PointerAction::Drag.into());
        }
        match self.gesture {
            Gesture::Pressed(start) if start.distance(position) > SLIP * view.scale => {
                self.gesture = Gesture::Orbit;
                actions.extend([CameraAction::Pivot(start).into(), CameraAction::Orbit(position - start).into()]);
            }
            Gesture::Orbit => actions.push(CameraAction::Orbit(by).into()),
            Gesture::Pan => actions.push(CameraAction::Pan(by).into()),
            Gesture::Handle => actions.push(Action::DragHandle { pixel: position, inverts_snapping }),
            Gesture::Wipe => actions.push(Action::MoveWipe(position.x / view.extent().x)),
            Gesture::None | Gesture::Pressed(_) | Gesture::Look => {}
        }
        actions
    }

    pub fn press(&mut self, button: MouseButton, view: &View, wipe: Option<f32>, handles: &[Handle]) -> Option<Action> {
        if self.gesture != Gesture::None {
            return None;
        }
        let is_on_wipe =
            wipe.is_some_and(|share| (share * view.extent().x - self.position.x).abs() < WIPE_REACH * view.scale);
        let is_on_handle = gizmo::nearest(handles, self.position, view.scale).is_some();
        let (gesture, action) = match button {
            glfw::MouseButtonRight => (Gesture::Look, None),
            _ if self.is_looking() => return None,
            glfw::MouseButtonMiddle => (Gesture::Pan, Some(CameraAction::Pivot(self.position).into())),
            glfw::MouseButtonLeft if is_on_wipe => (Gesture::Wipe, None),
            glfw::MouseButtonLeft if is_on_handle => (Gesture::Handle, Some(Action::GrabHandle(self.position))),
            glfw::MouseButtonLeft => (Gesture::Pressed(self.position), Some(PointerAction::Press.into())),
            _ => return None,
        };
        self.gesture = gesture;
        action
    }

    pub fn release(&mut self, button: MouseButton) -> Vec<Action> {
        let actions = match (button, self.gesture) {
            (glfw::MouseButtonRight, Gesture::Look)
            | (glfw::MouseButtonMiddle, Gesture::Pan)
            | (glfw::MouseButtonLeft, Gesture::Wipe) => Vec::new(),
            (glfw::MouseButtonLeft, Gesture::Handle) => vec![Action::Commit],
            (glfw::MouseButtonLeft, Gesture::Orbit) => vec![PointerAction::Release.into()],
            (glfw::MouseButtonLeft, Gesture::Pressed(start)) => {
                vec![PointerAction::Release.into(), Action::Click(start)]
            }
            _ => return Vec::new(),
        };
        self.gesture = Gesture::None;
        actions
    }
}
