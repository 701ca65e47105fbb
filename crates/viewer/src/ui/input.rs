//! Hands GLFW's events to egui, and makes up the events that end its typing and dragging.

use egui::{Event, Key, PointerButton, Pos2};
use glfw::WindowEvent;

use super::Panels;
use crate::app::App;
use crate::app::action::Action;
use crate::window::Window;

impl Panels {
    /// Queues an event for the next layout, if the panels should see it.
    pub fn forward(&mut self, event: &WindowEvent, window: &Window) {
        match *event {
            WindowEvent::CursorPos(x, y) => {
                self.pointer = Pos2::from((window.to_pixels(x, y) / window.scale()).to_array());
                self.events.push(Event::PointerMoved(self.pointer));
            }
            WindowEvent::CursorEnter(false) => self.events.push(Event::PointerGone),
            WindowEvent::MouseButton(button, action, held) => self.forward_button(button, action, held),
            WindowEvent::Scroll(x, y) => self.events.push(Event::MouseWheel {
                unit: egui::MouseWheelUnit::Line,
                delta: egui::vec2(x as f32, y as f32),
                phase: egui::TouchPhase::Move,
                source: egui::MouseWheelSource::Unknown,
                modifiers: Default::default(),
            }),
            WindowEvent::Char(character) if self.is_typing() => self.events.push(Event::Text(character.into())),
            WindowEvent::Key(key, _, action, held) => self.forward_key(key, action, held, window),
            _ => {}
        }
    }

    fn forward_button(&mut self, button: glfw::MouseButton, action: glfw::Action, held: glfw::Modifiers) {
        let button = match button {
            glfw::MouseButtonLeft => PointerButton::Primary,
            glfw::MouseButtonRight => PointerButton::Secondary,
            _ => return,
        };
        let pressed = action == glfw::Action::Press;
        let is_over_panel = self.covers(glam::vec2(self.pointer.x, self.pointer.y));
        // Over the picture, the right button captures the cursor, so egui would never see it come up.
        if button == PointerButton::Secondary && pressed && !is_over_panel {
            return;
        }
        self.is_pressed = pressed && is_over_panel;
        let modifiers = egui_modifiers(held);
        self.events.push(Event::ModifiersChanged(modifiers));
        self.events.push(Event::PointerButton { pos: self.pointer, button, pressed, modifiers });
    }

    fn forward_key(&mut self, key: glfw::Key, action: glfw::Action, held: glfw::Modifiers, window: &Window) {
        let pressed = action != glfw::Action::Release;
        // Unless a field is being typed in, keys belong to the camera and must not move the panels' focus.
        if pressed && !self.is_typing() && key != glfw::Key::Escape {
            return;
        }
        let modifiers = egui_modifiers(held);
        self.events.push(Event::ModifiersChanged(modifiers));

        let letter = window.key_name(key);
        let is_shortcut = modifiers.command && pressed;
        let event = match letter {
            Some('c') if is_shortcut => Some(Event::Copy),
            Some('x') if is_shortcut => Some(Event::Cut),
            Some('v') if is_shortcut => window.clipboard().map(Event::Paste),
            _ => egui_key(key, letter).map(|key| Event::Key {
                key,
                physical_key: None,
                pressed,
                repeat: false,
                modifiers,
            }),
        };
        if let Some(event) = event {
            self.events.push(event);
        }
    }

    /// Confirms the field that is being typed in, if the pointer is outside it. Call this before a press is handled,
    /// since the press may select something else.
    pub fn end_typing(&mut self, app: &mut App) {
        let field = self.context.memory(|memory| memory.focused()).and_then(|id| self.context.read_response(id));
        if field.is_none_or(|field| field.rect.contains(self.pointer)) {
            return;
        }
        let modifiers = egui::Modifiers::default();
        for pressed in [true, false] {
            self.events.push(Event::Key { key: Key::Enter, physical_key: None, pressed, repeat: false, modifiers });
        }
        self.process_events(app);
        app.perform([Action::Commit]);
    }

    /// Lays the panels out at once, so that a box that has just opened takes the very next key.
    pub fn catch_up(&mut self, app: &mut App) {
        // The first layout only measures a new box.
        self.process_events(app);
        self.lay_out(app, &[]);
    }

    /// Ends a drag in a panel, as Esc does, and returns whether there was one.
    ///
    /// A widget previews its value once more as its drag ends, so call this before the preview is dropped.
    pub fn end_drag(&mut self, app: &mut App) -> bool {
        if !std::mem::take(&mut self.is_pressed) {
            return false;
        }
        self.process_events(app);
        // The button is released far outside the window, where that clicks nothing.
        let pos = egui::pos2(-1e4, -1e4);
        let release =
            Event::PointerButton { pos, button: PointerButton::Primary, pressed: false, modifiers: Default::default() };
        self.lay_out(app, &[Event::PointerMoved(pos), release]);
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

fn egui_modifiers(held: glfw::Modifiers) -> egui::Modifiers {
    let ctrl = held.contains(glfw::Modifiers::Control);
    let mac_cmd = held.contains(glfw::Modifiers::Super);
    egui::Modifiers {
        alt: held.contains(glfw::Modifiers::Alt),
        ctrl,
        shift: held.contains(glfw::Modifiers::Shift),
        mac_cmd,
        command: ctrl || mac_cmd,
    }
}

/// `letter` is what the key types in the user's layout, if it types anything.
fn egui_key(key: glfw::Key, letter: Option<char>) -> Option<Key> {
    match (key, letter) {
        (glfw::Key::KpEnter, _) => Some(Key::Enter),
        (_, Some(letter)) => Key::from_name(&letter.to_string()),
        // The two libraries give the editing keys the same names.
        (_, None) => Key::from_name(&format!("{key:?}")),
    }
}
