//! Waits for something to happen, turns it into actions, and draws when that is due.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use glfw::WindowEvent;

use crate::app::App;
use crate::app::action::{Action, CameraAction};
use crate::app::docks::Docks;
use crate::app::workspace::Switch;
use crate::input::control::Control;
use crate::input::keyboard::Keyboard;
use crate::input::keymap::Keymap;
use crate::input::mouse::Mouse;
use crate::ui::{Painter, Panels};
use crate::{Settings, Window};
use hotset_assets::opening::Opening;
use hotset_gpu::Gpu;
use hotset_render::Renderer;

/// A turn of the loop that takes longer has stalled.
const STALL: Duration = Duration::from_millis(40);

/// A first load that takes longer has large files, whose memory is better taken in the background.
const QUICK_LOAD: Duration = Duration::from_millis(500);

struct Viewer {
    app: App,
    panels: Panels,
    /// `None` under `--no-ui`.
    painter: Option<Painter>,
    control: Option<Control>,
    keyboard: Keyboard,
    mouse: Mouse,
    /// As they are on the disk.
    saved_docks: Docks,
    /// Until the background thread has its context.
    opened: Option<Instant>,
    last_tick: Instant,
    /// The earliest that the next frame may come, unless it shows a reload.
    next_frame: Instant,
    /// Something happened that the window may not show yet.
    is_stale: bool,
    /// The renderer's count, as the window shows it.
    sorts: u64,
    /// Dropped last, since it owns the context.
    window: Window,
}

/// In this order of parameters, an early return drops the context last.
pub fn run(mut window: Window, gpu: Gpu, opening: Opening, settings: Settings) -> Result<(), String> {
    window.set_vsync(settings.vsync);
    window.set_fullscreen(settings.fullscreen);
    let painter = settings.ui.then(|| Painter::new(&gpu, &mut window)).transpose()?;
    let control = settings.control.then(|| Control::start(window.wake()));
    let mut events = window.event_pump();
    let mut app = App::new(opening, settings, Renderer::new(gpu), window.wake(), window.size());
    app.renderer.gpu.choose_drawing_context(window.own_context(), || window.hidden_context());
    app.workspace.docks = Docks::load();
    let viewer = Rc::new(RefCell::new(Viewer {
        saved_docks: app.workspace.docks.clone(),
        app,
        panels: Panels::new(),
        painter,
        control,
        keyboard: Keyboard::default(),
        mouse: Mouse::default(),
        opened: Some(Instant::now()),
        last_tick: Instant::now(),
        next_frame: Instant::now(),
        is_stale: true,
        sorts: 0,
        window,
    }));
    let waiting = Rc::downgrade(&viewer);
    viewer.borrow_mut().window.on_refresh(move || {
        // A refresh that the viewer itself causes, as by going fullscreen, is followed by a frame anyway.
        if let Some(viewer) = waiting.upgrade()
            && let Ok(mut viewer) = viewer.try_borrow_mut()
        {
            viewer.follow_resize();
        }
    });
    while !viewer.borrow().app.quits {
        let (wake_at, since) = (viewer.borrow().wake_at(), Instant::now());
        events.wait(wake_at);
        let (mut viewer, woken) = (viewer.borrow_mut(), Instant::now());
        viewer.app.input_time += woken - since;
        viewer.turn();
        viewer.app.input_time += woken.elapsed().min(STALL);
    }
    let window = Rc::into_inner(viewer).map(|viewer| viewer.into_inner().window);
    if hotset_gpu::is_driver_still_busy() {
        // A background thread is still compiling in one of the window's contexts.
        std::mem::forget(window);
    }
    Ok(())
}

impl Viewer {
    /// Returns whether the size is a new one.
    fn measure_window(&mut self) -> bool {
        self.app.view.scale = self.window.scale();
        std::mem::replace(&mut self.app.view.window, self.window.size()) != self.app.view.window
    }

    fn follow_resize(&mut self) {
        if self.window.is_showing() && self.measure_window() {
            self.draw();
        }
    }

    /// Making a context takes a while, which the first picture should not wait for.
    fn start_background_when_due(&mut self) {
        self.opened.take_if(|opened| self.app.document.live.is_loaded || opened.elapsed() > QUICK_LOAD);
        if self.opened.is_none() {
            self.app.renderer.gpu.work_in_background(|| self.window.hidden_context());
        }
    }

    /// Does whatever ended the wait.
    fn turn(&mut self) {
        self.start_background_when_due();
        // The keys that were down during the wait count, not those that ended it.
        let elapsed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed().min(Duration::from_secs(1));
        let steering = self.keyboard.steering();
        if !steering.is_idle() {
            self.app.perform([CameraAction::Steer(steering, elapsed.as_secs_f32()).into()]);
        }
        self.measure_window();
        for event in self.window.take_events() {
            self.handle(&event);
        }

        let serial = self.app.document.live.scene.serial;
        let events = self.app.update(self.app.upload_time());
        let (is_reloaded, now) = (serial != self.app.document.live.scene.serial, Instant::now());
        let sorts = self.app.renderer.completed_splat_sorts();
        self.is_stale |= is_reloaded | (std::mem::replace(&mut self.sorts, sorts) != sorts);
        if self.window.is_showing() && (is_reloaded || self.frame_due().is_some_and(|due| due <= now)) {
            self.next_frame = now + self.window.pacing().interval;
            self.draw();
        }
        // After the frame, so that what an event reports is on the screen.
        if let Some(control) = &mut self.control {
            self.is_stale |= control.serve(&events, &mut self.app, &mut self.panels);
        }
        self.window.set_title(self.app.title());
        self.start_background_when_due();
    }

    fn shows_panels(&self) -> bool {
        self.app.workspace.is_on(Switch::Panels)
    }

    fn frame_due(&self) -> Option<Instant> {
        let has_news = self.app.has_news && self.shows_panels();
        if !self.window.is_showing() {
            None
        } else if self.is_stale || has_news || self.app.is_moving() || !self.keyboard.steering().is_idle() {
            Some(self.next_frame)
        } else {
            let wanted = self.panels.repaint_at().into_iter().chain(self.app.document.picture.refines_at()).min();
            wanted.map(|wanted| wanted.max(self.next_frame))
        }
    }

    fn wake_at(&self) -> Option<Instant> {
        self.frame_due().into_iter().chain(self.app.wake_at()).min()
    }

    fn handle(&mut self, event: &WindowEvent) {
        let shows_panels = self.shows_panels();
        let has_palette = self.app.workspace.shows(Switch::Palette);
        let is_typing = has_palette || (shows_panels && self.panels.is_typing());
        let has_popup = has_palette || (shows_panels && self.panels.has_popup());
        let is_over_panel = shows_panels && self.panels.covers(self.mouse.position / self.app.view.scale);
        let is_over_scene = !(is_over_panel || has_popup) || self.mouse.is_looking();
        // Without panels, a cursor that only passes over the window draws nothing.
        let is_idle_motion = matches!(event, WindowEvent::CursorPos(..)) && !shows_panels && !self.mouse.is_busy();
        self.is_stale |= !is_idle_motion || self.app.document.live.scene.reads_pointer();
        if shows_panels && !self.mouse.is_looking() {
            if matches!(event, WindowEvent::MouseButton(_, glfw::Action::Press, _)) && !has_palette {
                self.panels.end_typing(&mut self.app);
            }
            self.panels.forward(event, &self.window);
        }

        let (app, mut actions) = (&self.app, Vec::new());
        match *event {
            WindowEvent::Close => actions.push(Action::Quit),
            WindowEvent::FileDrop(ref paths) => actions.extend(paths.first().cloned().map(Action::Open)),
            WindowEvent::Focus(false) => {
                actions.extend(self.keyboard.release_all());
                actions.extend(self.mouse.cancel());
                actions.push(Action::Set(Switch::Capture, false));
            }
            WindowEvent::Key(glfw::Key::Escape, _, glfw::Action::Press, _) => {
                actions = self.escape(is_typing || has_popup)
            }
            WindowEvent::Key(key, _, glfw::Action::Press, modifiers) if !is_typing => {
                let is_for_shader = app.document.live.scene.reads_keyboard();
                self.app.keymap = Keymap::new(|key| self.window.key_name(key));
                actions.extend(self.keyboard.press(key, modifiers, &self.app.keymap, is_for_shader));
            }
            WindowEvent::Key(key, _, glfw::Action::Release, _) => actions.extend(self.keyboard.release(key)),
            WindowEvent::CursorPos(x, y) => {
                actions = self.mouse.moved(self.window.to_pixels(x, y), self.keyboard.holds_control(), &app.view)
            }
            WindowEvent::MouseButton(button, glfw::Action::Press, modifiers) if is_over_scene => {
                actions.extend(self.mouse.press(button, modifiers.contains(glfw::Modifiers::Shift), app))
            }
            WindowEvent::MouseButton(button, glfw::Action::Release, _) => actions = self.mouse.release(button, app),
            WindowEvent::Scroll(_, notches) if is_over_scene => {
                actions.push(self.mouse.scroll(notches as f32, self.keyboard.holds_control(), app))
            }
            _ => {}
        }
        self.app.perform(actions);
        if !has_palette && self.app.workspace.shows(Switch::Palette) {
            self.panels.catch_up(&mut self.app);
        }
        self.bring_window_in_line();
    }

    /// `panels_take_it` if Esc ends their typing or closes their menu.
    fn escape(&mut self, panels_take_it: bool) -> Vec<Action> {
        let ends_something = self.panels.end_drag(&mut self.app) | self.mouse.is_busy() | panels_take_it;
        let last = if ends_something { Action::CancelEdit } else { Action::BackOut };
        self.mouse
            .cancel()
            .into_iter()
            .chain([Action::Set(Switch::Capture, false), Action::Set(Switch::Palette, false), last])
            .collect()
    }

    fn bring_window_in_line(&mut self) {
        self.window.set_fullscreen(self.app.workspace.is_on(Switch::Fullscreen));
        let looks = self.app.workspace.is_on(Switch::Capture) || self.mouse.wants_to_look();
        if looks != self.mouse.is_looking() {
            self.window.capture_cursor(looks);
            self.mouse.hidden_at = looks.then(|| self.window.cursor());
        }
        if looks {
            self.panels.let_go_of_pointer();
        }
    }

    fn keep_docks(&mut self) {
        if self.saved_docks != self.app.workspace.docks {
            self.saved_docks = self.app.workspace.docks.clone();
            if let Err(complaint) = self.saved_docks.save() {
                self.app.tell(complaint, true);
            }
        }
    }

    fn draw(&mut self) {
        (self.is_stale, self.app.has_news) = (false, false);
        // The panels go first, so that what they change shows in this very frame.
        let output = self.panels.run(&mut self.app);
        if !self.mouse.is_busy() && !self.panels.is_in_use() {
            self.app.perform([Action::Commit]);
            self.keep_docks();
        }
        self.bring_window_in_line();
        self.app.draw();
        let [left, .., bottom] = self.app.view.margins;
        self.app.renderer.gpu.on_window(|gpu| {
            self.app.document.picture.copy_to_window(gpu, [left, bottom]);
            if let Some((painter, output)) = self.painter.as_mut().zip(output) {
                if let Some(text) = &output.copied {
                    self.window.set_clipboard(text);
                }
                painter.paint(output, gpu, self.app.view.window);
            }
            self.window.present();
        });
    }
}
