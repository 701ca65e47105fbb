//! From what the mouse does over the scene to actions.

use std::time::Duration;

use glam::Vec2;
use glfw::MouseButton;

use crate::app::App;
use crate::app::action::{Action, CameraAction, PointerAction};
use crate::app::workspace::{Switch, Tool};
use crate::document::selection::Choice;
use crate::view::View;

/// In points: how far a click may slip, and how near the wipe's line can be grabbed.
const SLIP: f32 = 4.0;
const WIPE_REACH: f32 = 10.0;
const DOUBLE_CLICK: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Default, PartialEq)]
enum Gesture {
    #[default]
    None,
    /// The left button is down, and it may yet be a click.
    Pressed {
        draws_box: bool,
    },
    Box,
    Orbit,
    Pan,
    Look,
    Handle,
    Wipe,
}

#[derive(Default)]
pub struct Mouse {
    /// In pixels from the window's top left, as are all here.
    pub position: Vec2,
    gesture: Gesture,
    /// Where the gesture began, and whether Shift was held then.
    start: Vec2,
    adds: bool,
    last_click: Option<(Duration, Vec2)>,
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
        matches!(std::mem::take(&mut self.gesture), Gesture::Handle | Gesture::Box).then_some(Action::CancelEdit)
    }

    /// It dollies while editing and zooms while flying, or with Ctrl the other way round.
    pub fn scroll(&self, notches: f32, holds_control: bool, app: &App) -> Action {
        let is_editing = app.workspace.shows(Switch::Editing) && !self.is_looking();
        Action::Camera(if self.wants_to_look() {
            CameraAction::ChangeSpeed(notches)
        } else if is_editing != holds_control {
            CameraAction::Dolly(self.position - app.view.origin(), notches)
        } else {
            CameraAction::Zoom(notches)
        })
    }

    pub fn moved(&mut self, position: Vec2, inverts_snapping: bool, view: &View) -> Vec<Action> {
        if let Some(last) = &mut self.hidden_at {
            return vec![CameraAction::Look((position - std::mem::replace(last, position)) / view.scale).into()];
        }
        let by = position - std::mem::replace(&mut self.position, position);
        let (start, pixel) = (self.start - view.origin(), position - view.origin());
        let mut actions = vec![PointerAction::Move(pixel).into()];
        if matches!(self.gesture, Gesture::Pressed { .. } | Gesture::Orbit) {
            actions.push(PointerAction::Drag.into());
        }
        match self.gesture {
            Gesture::Pressed { .. } if start.distance(pixel) <= SLIP * view.scale => {}
            Gesture::Pressed { draws_box: true } | Gesture::Box => {
                self.gesture = Gesture::Box;
                actions.push(Action::DragBox([start, pixel]));
            }
            Gesture::Pressed { draws_box: false } => {
                self.gesture = Gesture::Orbit;
                actions.extend([CameraAction::Pivot(start).into(), CameraAction::Orbit(pixel - start).into()]);
            }
            Gesture::Orbit => actions.push(CameraAction::Orbit(by).into()),
            Gesture::Pan => actions.push(CameraAction::Pan(by).into()),
            Gesture::Handle => actions.push(Action::DragHandle { pixel, inverts_snapping }),
            Gesture::Wipe => actions.push(Action::MoveWipe(pixel.x / view.extent().x)),
            Gesture::None | Gesture::Look => {}
        }
        actions
    }

    pub fn press(&mut self, button: MouseButton, holds_shift: bool, app: &App) -> Option<Action> {
        if self.gesture != Gesture::None {
            return None;
        }
        let (view, pixel) = (&app.view, self.position - app.view.origin());
        (self.start, self.adds) = (self.position, holds_shift);
        self.last_click
            .take_if(|(when, at)| app.input_time - *when > DOUBLE_CLICK || at.distance(self.start) > SLIP * view.scale);
        let is_on_wipe =
            app.document.wipe.is_some_and(|share| (share * view.extent().x - pixel.x).abs() < WIPE_REACH * view.scale);
        // A first click may have brought a handle under the second.
        let is_on_handle = self.last_click.is_none()
            && !holds_shift
            && app.gizmo().is_some_and(|gizmo| gizmo.nearest(pixel, view.scale).is_some());
        let draws_box = app.workspace.is_on(Switch::Panels) && (holds_shift || app.workspace.tool == Tool::Box);
        let (gesture, action) = match button {
            glfw::MouseButtonRight => (Gesture::Look, None),
            _ if self.is_looking() => return None,
            glfw::MouseButtonMiddle => (Gesture::Pan, Some(CameraAction::Pivot(pixel).into())),
            glfw::MouseButtonLeft if is_on_wipe => (Gesture::Wipe, None),
            glfw::MouseButtonLeft if is_on_handle => (Gesture::Handle, Some(Action::GrabHandle(pixel))),
            glfw::MouseButtonLeft => (Gesture::Pressed { draws_box }, Some(PointerAction::Press.into())),
            _ => return None,
        };
        self.gesture = gesture;
        action
    }

    pub fn release(&mut self, button: MouseButton, app: &App) -> Vec<Action> {
        let choice = |with_shift| if self.adds { with_shift } else { Choice::Only };
        let actions = match (button, self.gesture) {
            (glfw::MouseButtonRight, Gesture::Look)
            | (glfw::MouseButtonMiddle, Gesture::Pan)
            | (glfw::MouseButtonLeft, Gesture::Wipe) => Vec::new(),
            (glfw::MouseButtonLeft, Gesture::Handle) => vec![Action::Commit],
            (glfw::MouseButtonLeft, Gesture::Orbit) => vec![PointerAction::Release.into()],
            (glfw::MouseButtonLeft, Gesture::Box) => {
                vec![PointerAction::Release.into(), Action::SelectBox(choice(Choice::Add))]
            }
            (glfw::MouseButtonLeft, Gesture::Pressed { .. }) => {
                let click = Action::Click(self.start - app.view.origin(), choice(Choice::Toggle));
                let is_second = self.last_click.take().is_some() && !self.adds;
                self.last_click = (!is_second).then_some((app.input_time, self.start));
                vec![PointerAction::Release.into(), if is_second { Action::GoInside } else { click }]
            }
            _ => return Vec::new(),
        };
        self.gesture = Gesture::None;
        actions
    }
}
