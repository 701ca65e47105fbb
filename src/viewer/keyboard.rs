//! What keys do.

use glam::Vec3;
use glfw::{Action, Key, Modifiers};
use rustc_hash::FxHashSet;

use super::app::App;
use super::gizmo;
use super::inspection::Tool;
use crate::assets::loader::Command;
use crate::camera::Steering;
use crate::format::scene::edit::Change;

pub struct Press {
    pub key: Key,
    pub action: Action,
    pub modifiers: Modifiers,
    pub is_typing: bool,
}

/// What a key asks of the window or the mouse.
pub enum Request {
    Fullscreen,
    Capture,
    Escape,
}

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

    pub fn snaps(&self) -> bool {
        self.held.contains(&Key::LeftControl) || self.held.contains(&Key::RightControl)
    }

    pub fn release_all(&mut self, app: &mut App) {
        (*self, app.inspection.holds_before) = Default::default();
    }

    pub fn handle(&mut self, press: &Press, app: &mut App) -> Option<Request> {
        match press.action {
            Action::Repeat => return None,
            Action::Release => {
                self.held.remove(&press.key);
                app.inspection.holds_before &= self.before_key.take_if(|key| *key == press.key).is_none();
                return None;
            }
            Action::Press if press.key == Key::Escape => return Some(Request::Escape),
            Action::Press if press.is_typing => return None,
            Action::Press => {}
        }
        let is_command = press.modifiers.intersects(Modifiers::Control | Modifiers::Super);
        let letter = if is_command { app.keymap.letter(press.key) } else { app.keymap.shortcut(press.key) };
        match (press.key, letter) {
            // In a drag, Ctrl is held for snapping.
            _ if (is_command && letter.is_some() || press.key == Key::Delete) && app.gizmo.dragged_axis().is_some() => {
            }
            (_, Some(letter)) if is_command => command(letter, press.modifiers.contains(Modifiers::Shift), app),
            (Key::F11, _) | (_, Some('m')) => return Some(Request::Fullscreen),
            (_, Some('c')) => return Some(Request::Capture),
            (_, Some('b')) => {
                (self.before_key, app.inspection.holds_before) = (Some(press.key), true);
                if app.session.before.is_none() {
                    app.tell(Ok("Nothing has been saved yet, so there is no \"before\"".to_owned()));
                }
            }
            _ if shortcut(press.key, letter, app) => {}
            _ => drop(self.held.insert(press.key)),
        }
        None
    }
}

fn command(letter: char, shift: bool, app: &mut App) {
    match letter {
        'z' => app.undo(shift),
        'y' => app.undo(true),
        'd' => app.change_selected(Change::Duplicate),
        _ => {}
    }
}

/// Whether the key is one.
fn shortcut(key: Key, letter: Option<char>, app: &mut App) -> bool {
    let inspection = &mut app.inspection;
    match (key, letter) {
        (Key::F1, _) => {
            (inspection.shows_help, inspection.shows_panels) =
                (!inspection.shows_help && app.settings.ui, app.settings.ui)
        }
        (Key::F2, _) => inspection.shows_scene_panel ^= true,
        (Key::F3, _) => inspection.shows_statistics ^= true,
        (Key::F12, _) => {
            let saved = app.save_screenshot();
            app.tell(saved.map(|path| format!("Saved {}", path.display())));
        }
        (Key::Home, _) => app.go_to(&app.stage().snapshot.scene().camera.clone()),
        (Key::Delete, _) => app.change_selected(Change::Remove),
        (_, Some('h')) => inspection.shows_panels ^= app.settings.ui,
        (_, Some('g')) => inspection.grid ^= true,
        (_, Some('n')) => inspection.toggle_wipe(),
        (_, Some('x')) => inspection.toggle_tool(Tool::Probe),
        (_, Some('t')) => app.editor.is_on ^= true,
        (_, Some(digit @ '1'..='3')) if app.gizmo.dragged_axis().is_none() => {
            app.gizmo.mode =
                [gizmo::Mode::Move, gizmo::Mode::Rotate, gizmo::Mode::Scale][digit as usize - '1' as usize];
        }
        (_, Some('f')) => app.frame_selection(),
        (_, Some('p')) => app.clock.toggle(),
        (_, Some('r')) => app.session.loader.send(Command::RereadAll),
        (_, Some('v')) => {
            app.rig.take_over().next_mode();
            app.tell(Ok(format!("Camera: {:?}", app.rig.camera().mode)));
        }
        _ => return false,
    }
    true
}
