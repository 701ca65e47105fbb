//! GLFW's events as egui's, and those made up to end its typing and dragging.

use egui::{Event, Key, PointerButton};
use glfw::{Action, WindowEvent};

use super::Panels;
use crate::app::App;
use crate::window::Window;

impl Panels {
    pub fn forward(&mut self, event: &WindowEvent, window: &Window) {
        let point = |pixels: glam::Vec2| egui::Pos2::from((pixels / window.scale()).to_array());
        match *event {
            WindowEvent::CursorPos(x, y) => {
                self.pointer = point(window.to_pixels(x, y));
                self.events.push(Event::PointerMoved(self.pointer));
            }
            WindowEvent::CursorEnter(false) => self.events.push(Event::PointerGone),
            WindowEvent::MouseButton(button @ (glfw::MouseButtonLeft | glfw::MouseButtonRight), action, held) => {
                let (pressed, is_over) =
                    (action == Action::Press, self.covers(glam::vec2(self.pointer.x, self.pointer.y)));
                let button =
                    if button == glfw::MouseButtonLeft { PointerButton::Primary } else { PointerButton::Secondary };
                // Over the picture, the right button hides the cursor, and they would never hear it come up.
                if button == PointerButton::Secondary && pressed && !is_over {
                    return;
                }
                self.is_pressed = pressed && is_over;
                self.events.push(Event::ModifiersChanged(modifiers(held)));
                self.events.push(Event::PointerButton {
                    pos: self.pointer,
                    button,
                    pressed,
                    modifiers: modifiers(held),
                });
            }
            WindowEvent::Scroll(x, y) => self.events.push(Event::MouseWheel {
                unit: egui::MouseWheelUnit::Line,
                delta: egui::vec2(x as f32, y as f32),
                phase: egui::TouchPhase::Move,
                source: egui::MouseWheelSource::Unknown,
                modifiers: Default::default(),
            }),
            WindowEvent::Char(character) if self.is_typing() => self.events.push(Event::Text(character.into())),
            // Other keys belong to the camera, and must not wander through the panels' focus.
            WindowEvent::Key(key, _, action, held)
                if self.is_typing() || key == glfw::Key::Escape || action == Action::Release =>
            {
                let (modifiers, pressed) = (modifiers(held), action != Action::Release);
                let letter = window.key_name(key);
                self.events.push(Event::ModifiersChanged(modifiers));
                self.events.extend(match letter.filter(|_| modifiers.command && pressed) {
                    Some('c') => Some(Event::Copy),
                    Some('x') => Some(Event::Cut),
                    Some('v') => window.clipboard().map(Event::Paste),
                    _ => named(key, letter).map(|key| Event::Key {
                        key,
                        physical_key: None,
                        pressed,
                        repeat: false,
                        modifiers,
                    }),
                });
            }
            _ => {}
        }
    }

    /// A press outside the field that is being typed in confirms it, before that press can select something else.
    pub fn end_typing(&mut self, app: &mut App) {
        let field = self.context.memory(|memory| memory.focused()).and_then(|id| self.context.read_response(id));
        if field.is_some_and(|field| !field.rect.contains(self.pointer)) {
            let (key, modifiers) = (Key::Enter, Default::default());
            let enter = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
            self.events.extend([true, false].map(enter));
            self.take_in_events(app);
            app.perform([crate::app::action::Action::Commit]);
        }
    }

    /// Lays them out at once, so that a box that has just opened takes the very next key.
    pub fn catch_up(&mut self, app: &mut App) {
        // The first time only finds its size.
        self.take_in_events(app);
        self.pass(app, &[]);
    }

    /// Follows Esc, and returns whether there was a drag. A widget previews once more as its drag ends, so this must
    /// come before the preview is dropped.
    pub fn end_drag(&mut self, app: &mut App) -> bool {
        if !std::mem::take(&mut self.is_pressed) {
            return false;
        }
        self.take_in_events(app);
        // Far away, where letting go clicks nothing.
        let (pos, button) = (egui::pos2(-1e4, -1e4), PointerButton::Primary);
        let release = Event::PointerButton { pos, button, pressed: false, modifiers: Default::default() };
        self.pass(app, &[Event::PointerMoved(pos), release]);
        true
    }

    #[cfg(all(test, target_os = "linux"))]
    pub fn push_event(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn let_go_of_pointer(&mut self) {
        if self.events.last() != Some(&Event::PointerGone) {
            self.events.push(Event::PointerGone);
        }
    }
}

fn modifiers(held: glfw::Modifiers) -> egui::Modifiers {
    let has = |modifier| held.contains(modifier);
    let (ctrl, mac_cmd) = (has(glfw::Modifiers::Control), has(glfw::Modifiers::Super));
    egui::Modifiers {
        alt: has(glfw::Modifiers::Alt),
        ctrl,
        shift: has(glfw::Modifiers::Shift),
        mac_cmd,
        command: ctrl || mac_cmd,
    }
}

fn named(key: glfw::Key, letter: Option<char>) -> Option<Key> {
    match key {
        glfw::Key::KpEnter => Some(Key::Enter),
        // The two libraries give the editing keys the same names.
        _ => Key::from_name(&letter.map_or_else(|| format!("{key:?}"), String::from)),
    }
}
