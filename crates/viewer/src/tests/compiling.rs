//! What the viewer does while the driver compiles, with the test choosing when the background thread may work.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use super::Session;
use crate::app::action::Action;
use crate::app::workspace::Switch;
use crate::document::live_scene::Event;
use hotset_gpu::SharedContext;
use hotset_gpu::egl::Shared;

/// A context that, on any thread but the test's, needs a ticket for each piece of work.
struct Gated {
    context: Shared,
    test: ThreadId,
    tickets: Arc<Mutex<Receiver<()>>>,
}

impl SharedContext for Gated {
    fn make_current(&mut self) {
        if std::thread::current().id() != self.test {
            let _ = self.tickets.lock().unwrap().recv();
        }
        self.context.make_current();
    }

    fn release(&mut self) {
        self.context.release();
    }
}

struct Compiling {
    /// The sender is dropped first, which lets all work go on.
    tickets: Sender<()>,
    session: Session,
    _folder: tempfile::TempDir,
}

fn shader(colour: &str) -> Arc<str> {
    format!("out vec4 c; void main() {{ c = vec4({colour}, 1); }}").into()
}

fn scene(background: u8, x: u8) -> Arc<str> {
    let camera = "camera: (position: (0, 0, 4), look_at: (0, 0, 0))";
    format!(r#"({camera}, background: ({background}, 0, 0), models: [(model: "a.model", position: ({x}, 0, 0))])"#)
        .into()
}

impl Compiling {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let model = "m builtin:cube\ns a.frag".into();
        for (name, text) in [("scene.ron", scene(0, 0)), ("a.model", model), ("a.frag", shader("0, 0, 1"))] {
            std::fs::write(root.join(name), &*text).unwrap();
        }
        let mut session = Session::open(&root, "scene.ron");
        let (tickets, taken) = mpsc::channel();
        // Otherwise the browser's thumbnails would take tickets.
        session.app.perform([Action::Set(Switch::Panels, false)]);
        let contexts = &session.context;
        let taken = Arc::new(Mutex::new(taken));
        let test = std::thread::current().id();
        let hidden = || Some(Box::new(Gated { context: contexts.new_shared(), test, tickets: taken.clone() }) as _);
        session.app.renderer.gpu.choose_drawing_context(Box::new(contexts.current()), hidden);
        session.app.renderer.gpu.work_in_background(hidden);
        assert!(session.app.renderer.gpu.can_warm_up(), "these tests need llvmpipe");
        Self { tickets, session, _folder: folder }
    }

    fn write(&mut self, name: &str, text: Arc<str>) {
        self.session.app.document.set_text(&self.session.root.join(name), Some(text));
        self.session.turn();
    }

    /// Draws a new frame at a slightly different size, and returns the colour at its centre.
    fn colour(&mut self) -> [u8; 3] {
        let app = &mut self.session.app;
        app.view.window[0] ^= 2;
        let events = app.update(std::time::Duration::ZERO);
        app.draw();
        assert_eq!(app.renderer.gpu.take_error(), None);
        let is_reported = events.iter().any(|event| matches!(event, Event::Reloaded { .. }));
        assert!(!is_reported || app.document.live.is_settled(), "a reload is reported only once it shows");
        let picture = app.document.picture.now.canvas.picture(&app.renderer.gpu, false);
        *picture.get_pixel(picture.width() / 2, picture.height() / 2).0.first_chunk().unwrap()
    }

    fn link(&mut self) {
        self.tickets.send(()).unwrap();
        let app = &self.session.app;
        while app.document.live.scene.is_linking(&app.renderer.gpu) {
            std::thread::yield_now();
        }
    }

    fn let_it_finish(&mut self, pieces_of_work: usize) {
        for _ in 0..pieces_of_work {
            self.tickets.send(()).unwrap();
        }
        self.session.settle();
    }
}

#[test]
fn frames_go_on_with_the_old_program_through_the_link_and_the_warm_up() {
    let mut test = Compiling::start();
    let mut shown = [0, 0, 255];
    for (colour, expected) in [("0, 1, 0", [0, 255, 0]), ("1, 1, 0", [255, 255, 0]), ("0, 1, 1", [0, 255, 255])] {
        test.write("a.frag", shader(colour));
        assert_eq!([test.colour(), test.colour()], [shown; 2]);
        test.link();
        assert_eq!([test.colour(), test.colour()], [shown; 2]);
        assert!(!test.session.app.document.live.is_settled());
        test.let_it_finish(1);
        shown = test.colour();
        assert_eq!(shown, expected);
    }
}

#[test]
fn a_mistake_needs_no_warm_up_and_a_save_during_a_compile_is_not_lost() {
    let mut test = Compiling::start();
    test.write("a.frag", shader("oops"));
    test.let_it_finish(1);
    assert_eq!(test.colour(), [0, 0, 255]);
    assert!(test.session.app.document.live.scene.diagnostics()[0].is_error());

    test.write("a.frag", shader("0, 1, 0"));
    test.link();
    test.colour();
    test.write("scene.ron", scene(1, 9));
    test.let_it_finish(1);
    assert_eq!(test.colour(), [255, 0, 0]);
    test.write("scene.ron", scene(1, 0));
    assert_eq!(test.colour(), [0, 255, 0]);
}

#[test]
fn an_edit_in_the_window_waits_for_the_compiler_and_builds_on_the_latest_text() {
    let mut test = Compiling::start();
    test.write("a.frag", shader("0, 1, 0"));
    test.link();
    test.colour();
    test.write("scene.ron", scene(0, 1));
    test.tickets.send(()).unwrap();
    test.session.app.perform([Action::GrabHandle(glam::Vec2::ZERO)]);
    assert_eq!(test.session.app.document.snapshot().layout.placements[0].spec.position.x, 1.0);
}

#[test]
fn a_warm_up_leaves_what_passes_have_stored_as_it_is() {
    let mut test = Compiling::start();
    test.tickets = mpsc::channel().0;
    test.session.app.perform([Action::TogglePause]);
    let count = "#version 430\nlayout(local_size_x = 1) in; buffer Count { uint count; }; void main() { count += 1u; }";
    let show = |green: u8| {
        let head = "#version 430\nreadonly buffer Count { uint count; }; out vec4 c;";
        format!("{head} void main() {{ c = vec4(count, {green}, 0, 255) / 255.0; }}")
    };
    let passes = r#"[(shader: "count.comp", groups: 1), (shader: "show.frag")]"#;
    test.write("count.comp", count.into());
    test.write("show.frag", show(0).into());
    test.write("scene.ron", format!(r#"(buffers: {{"Count": (bytes: 4)}}, passes: {passes})"#).into());
    for green in 1..5 {
        test.session.settle();
        test.write("show.frag", show(green).into());
        test.session.settle();
        let app = &test.session.app;
        assert_eq!(
            app.document.picture.now.canvas.picture(&app.renderer.gpu, false).get_pixel(9, 9).0,
            [1, green, 0, 255]
        );
    }
}

impl Compiling {
    /// Turns the viewer as its event loop does, where any further worker needs no tickets.
    fn settle_with_more_workers(&mut self) {
        self.session.turn();
        while !self.session.app.document.live.is_settled() {
            let context = &self.session.context;
            self.session.app.renderer.gpu.work_in_background(|| Some(Box::new(context.new_shared())));
            self.session.turn();
        }
    }
}

#[test]
fn a_mended_shader_overtakes_a_link_that_never_ends() {
    let mut test = Compiling::start();
    test.colour();
    test.write("a.frag", shader("0, 1, 0"));
    assert_eq!(test.colour(), [0, 0, 255]);
    test.write("a.frag", shader("1, 1, 0"));
    test.settle_with_more_workers();
    assert_eq!(test.colour(), [255, 255, 0]);
}

#[test]
fn a_mended_shader_overtakes_a_warm_up_that_never_ends() {
    let mut test = Compiling::start();
    test.colour();
    test.write("a.frag", shader("0, 1, 0"));
    test.link();
    assert_eq!(test.colour(), [0, 0, 255]);
    test.write("a.frag", shader("1, 1, 0"));
    test.settle_with_more_workers();
    assert_eq!(test.colour(), [255, 255, 0]);
}
