//! From keys to actions.

use glam::Vec3;
use glfw::{Key, Modifiers};
use rustc_hash::FxHashSet;

use super::action::{Action, CameraAction};
use super::gizmo::GizmoMode;
use super::keymap::Keymap;
use super::workspace::{Switch, Tool};
use crate::camera::Steering;
use crate::format::scene::edit::Change;

#[derive(Default)]
pub struct Keyboard {
    held: FxHashSet<Key>,
    /// The key that shows the scene before the last save, while it is down.
    before_key: Option<Key>,
}

impl Keyboard {
    pub fn steering(&self) -> Steering {
        let any = |keys: &[Key]| f32::from(keys.iter().any(|key| self.held.contains(key)));
        let axis = |more: &[Key], less: &[Key]| any(more) - any(less);
        Steering {
            travel: Vec3::new(axis(&[Key::D], &[Key::A]), axis(&[Key::E], &[Key::Q]), axis(&[Key::W], &[Key::S])),
            turn: Vec3::new(
                axis(&[Key::Right, Key::L], &[Key::Left, Key::J]),
                axis(&[Key::Up, Key::I], &[Key::Down, Key::K]),
                axis(&[Key::O], &[Key::U]),
            ),
            fast: any(&[Key::LeftShift, Key::RightShift]) > 0.0,
        }
    }

    pub fn holds_control(&self) -> bool {
        self.held.contains(&Key::LeftControl) || self.held.contains(&Key::RightControl)
    }

    pub fn release_all(&mut self) -> Option<Action> {
        self.held.clear();
        self.release(self.before_key?)
    }

    pub fn release(&mut self, key: Key) -> Option<Action> {
        self.held.remove(&key);
        self.before_key.take_if(|before_key| *before_key == key).map(|_| Action::Set(Switch::Before, false))
    }

    pub fn press(&mut self, key: Key, modifiers: Modifiers, keymap: &Keymap) -> Option<Action> {
        if let Some(letter) = keymap.letter(key)
            && modifiers.intersects(Modifiers::Control | Modifiers::Super)
        {
            return command(letter, modifiers.contains(Modifiers::Shift));
        }
        let action = shortcut(key, keymap.shortcut(key));
        match action {
            Some(Action::Set(Switch::Before, true)) => self.before_key = Some(key),
            Some(_) => {}
            None => drop(self.held.insert(key)),
        }
        action
    }
}

fn command(letter: char, shift: bool) -> Option<Action> {
    Some(match letter {
        'z' if shift => Action::Redo,
        'z' => Action::Undo,
        'y' => Action::Redo,
        'd' => Action::ChangeSelected(Change::Duplicate),
        _ => return None,
    })
}

/// A new letter goes into `keymap::SHORTCUTS` too.
fn shortcut(key: Key, letter: Option<char>) -> Option<Action> {
    Some(match (key, letter) {
        (Key::F1, _) => Action::Toggle(Switch::Help),
        (Key::F2, _) => Action::Toggle(Switch::ScenePanel),
        (Key::F3, _) => Action::Toggle(Switch::Statistics),
        (Key::F11, _) | (_, Some('m')) => Action::Toggle(Switch::Fullscreen),
        (Key::F12, _) => Action::Screenshot(None),
        (Key::Home, _) => CameraAction::GoTo(None).into(),
        (Key::Delete, _) => Action::ChangeSelected(Change::Remove),
        (Key::Kp1, _) | (_, Some('1')) => Action::SetGizmoMode(GizmoMode::Move),
        (Key::Kp2, _) | (_, Some('2')) => Action::SetGizmoMode(GizmoMode::Rotate),
        (Key::Kp3, _) | (_, Some('3')) => Action::SetGizmoMode(GizmoMode::Scale),
        (_, Some('b')) => Action::Set(Switch::Before, true),
        (_, Some('c')) => Action::Toggle(Switch::Capture),
        (_, Some('f')) => CameraAction::Frame.into(),
        (_, Some('g')) => Action::Toggle(Switch::Grid),
        (_, Some('h')) => Action::Toggle(Switch::Panels),
        (_, Some('n')) => Action::ToggleWipe,
        (_, Some('p')) => Action::TogglePause,
        (_, Some('r')) => Action::RereadAll,
        (_, Some('t')) => Action::Toggle(Switch::Editing),
        (_, Some('v')) => CameraAction::NextMode.into(),
        (_, Some('x')) => Action::ToggleTool(Tool::Probe),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keymap_knows_every_letter_that_is_a_shortcut() {
        let letters: String = ('a'..='z').filter(|&letter| shortcut(Key::Space, Some(letter)).is_some()).collect();
        assert_eq!(letters, crate::viewer::keymap::SHORTCUTS);
    }
}
