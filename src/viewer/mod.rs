//! The window: input, the event loop and the panels. This is the only layer with `glfw` and `egui`.

mod app;
mod clock;
mod control;
mod editor;
mod gizmo;
mod inspection;
mod keyboard;
mod keymap;
mod mouse;
mod picture;
mod rig;
mod session;
mod timings;
mod ui;
mod visibility;
mod window;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use app::App;
use control::Control;
use glfw::WindowEvent;
use keyboard::Keyboard;
use keymap::Keymap;
use mouse::Mouse;
use ui::Ui;
pub use window::Window;

use crate::assets::Options;
use crate::assets::loader::Watching;
use crate::assets::opening::Opening;
use crate::camera::Viewpoint;
use crate::gpu::Gpu;
use crate::render::{Renderer, Show};

pub struct Settings {
    pub options: Options,
    pub watching: Watching,
    pub viewpoint: Viewpoint,
    pub samples: usize,
    pub show: Option<Show>,
    pub batched: bool,
    pub fullscreen: bool,
    pub vsync: bool,
    pub ui: bool,
    pub read_only: bool,
    pub control: bool,
}

struct Viewer {
    app: App,
    ui: Option<Ui>,
    control: Option<Control>,
    keyboard: Keyboard,
    mouse: Mouse,
    last_tick: Instant,
    /// The earliest that the next frame may come, unless it shows a reload.
    next_frame: Instant,
    /// Something happened that the window may not show yet.
    is_stale: bool,
    /// Dropped last, since it owns the context.
    window: Window,
}

/// In this order of parameters, an early return drops the context last.
pub fn run(mut window: Window, mut gpu: Gpu, opening: Opening, settings: Settings) -> Result<(), String> {
    window.set_vsync(settings.vsync);
    if settings.fullscreen {
        window.toggle_fullscreen();
    }
    let ui = settings.ui.then(|| Ui::new(&gpu, &mut window)).transpose()?;
    let control = settings.control.then(|| Control::start(window.waker()));
    gpu.allocate_in_background(|| window.second_context());
    let app = App::new(opening, settings, Renderer::new(gpu), window.waker(), window.size());
    let (keyboard, mouse, now) = (Keyboard::default(), Mouse::default(), Instant::now());
    let mut events = window.event_pump();
    let viewer = Viewer { app, ui, control, keyboard, mouse, last_tick: now, next_frame: now, is_stale: true, window };
    let viewer = Rc::new(RefCell::new(viewer));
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
        let wake_at = viewer.borrow().wake_at();
        events.wait(wake_at);
        viewer.borrow_mut().turn();
    }
    Ok(())
}

impl Viewer {
    fn follow_resize(&mut self) {
        if self.window.is_showing() && self.app.size != self.window.size() {
            (self.app.size, self.app.scale) = (self.window.size(), self.window.scale());
            self.draw();
        }
    }

    /// Does whatever ended the wait.
    fn turn(&mut self) {
        let events = self.window.take_events();
        // The keys that were down during the wait count, not those that ended it.
        let elapsed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed().min(Duration::from_secs(1));
        self.app.rig.steer(&self.keyboard.steering(), elapsed.as_secs_f32());
        self.app.size = self.window.size();
        self.app.scale = self.window.scale();
        events.iter().for_each(|event| self.handle(event));

        let reloaded = self.app.update();
        self.is_stale |= reloaded | self.app.take_news();
        let now = Instant::now();
        if self.window.is_showing() && (reloaded || self.frame_due().is_some_and(|due| due <= now)) {
            self.next_frame = now + self.window.pacing().interval;
            self.draw();
        }
        // After the frame, so that what an event reports is on the screen.
        if let Some(control) = &mut self.control {
            self.is_stale |= control.serve(&mut self.app);
        }
        self.window.set_title(self.app.title());
    }

    fn frame_due(&self) -> Option<Instant> {
        let is_moving = self.is_stale || self.app.is_moving() || !self.keyboard.steering().is_idle();
        let wanted = if is_moving { Some(self.next_frame) } else { self.ui.as_ref().and_then(Ui::repaint_at) };
        wanted.map(|wanted| wanted.max(self.next_frame)).filter(|_| self.window.is_showing())
    }

    fn wake_at(&self) -> Option<Instant> {
        self.frame_due().into_iter().chain(self.app.wake_at()).min()
    }

    fn handle(&mut self, event: &WindowEvent) {
        let ui = self.ui.as_mut().filter(|_| self.app.inspection.shows_panels);
        let is_typing = ui.as_ref().is_some_and(|ui| ui.is_typing());
        let has_popup = ui.as_ref().is_some_and(|ui| ui.has_popup());
        let is_over_panel = ui.as_ref().is_some_and(|ui| ui.covers(self.mouse.position / self.app.scale));
        let is_plain_motion =
            matches!(event, WindowEvent::CursorPos(..)) && !self.mouse.is_busy() && !self.app.stage().reads_pointer;
        // Without panels, a cursor that only passes over the window draws nothing.
        self.is_stale |= !is_plain_motion || ui.is_some();
        if let Some(ui) = ui.filter(|_| !self.mouse.is_looking()) {
            if matches!(event, WindowEvent::MouseButton(_, glfw::Action::Press, _)) {
                ui.end_typing(&mut self.app);
            }
            ui.forward(event, &self.window);
        }
        match event {
            WindowEvent::Close => self.app.quits = true,
            WindowEvent::FileDrop(paths) => paths.iter().take(1).for_each(|path| self.app.open_or_complain(path)),
            WindowEvent::Focus(false) => {
                self.keyboard.release_all(&mut self.app);
                self.mouse.cancel(&mut self.app, &mut self.window);
            }
            &WindowEvent::Key(key, _, action, modifiers) => {
                self.app.keymap = Keymap::new(|key| self.window.key_name(key));
                let press = keyboard::Press { key, action, modifiers, is_typing };
                match self.keyboard.handle(&press, &mut self.app) {
                    Some(keyboard::Request::Fullscreen) => self.window.toggle_fullscreen(),
                    Some(keyboard::Request::Capture) => self.mouse.toggle_capture(&mut self.window),
                    Some(keyboard::Request::Escape) => {
                        let was_dragging = self.ui.as_mut().is_some_and(|ui| ui.end_drag(&mut self.app))
                            | self.mouse.cancel(&mut self.app, &mut self.window)
                            | self.app.cancel();
                        self.app.quits |= !(was_dragging || is_typing || has_popup || self.app.inspection.back_out());
                    }
                    None => {}
                }
            }
            _ => self.mouse.handle(
                event,
                is_over_panel || has_popup,
                self.keyboard.snaps(),
                &mut self.app,
                &mut self.window,
            ),
        }
        if let Some(ui) = self.ui.as_mut().filter(|_| self.mouse.is_looking()) {
            ui.let_go_of_pointer();
        }
    }

    fn draw(&mut self) {
        self.is_stale = false;
        // The panels go first, so that what they change shows in this very frame.
        let ui = self.ui.as_mut().filter(|_| self.app.inspection.shows_panels);
        let painting = ui.map(|ui| (ui.run(&mut self.app, &mut self.window, self.mouse.is_busy()), ui));
        self.app.draw();
        match painting {
            Some((shapes, ui)) => ui.paint(shapes, &self.app),
            None => self.ui.iter_mut().for_each(Ui::rest),
        }
        self.window.present();
    }
}
