//! The viewer, in a window that fills a screen of its own.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{PATIENCE, Project, Rgb, Screen, is_near, wait_until};

pub struct Viewer {
    pub process: Child,
    lines: Receiver<Value>,
    /// The events that came before the latest reply.
    pub events: Vec<Value>,
    log: PathBuf,
    pub screen: Screen,
}

impl Viewer {
    /// Returns when the first load has ended.
    pub fn open(project: &Project, arguments: &[&str]) -> Self {
        Self::start(project, project.command().args(arguments), Screen::start())
    }

    pub fn start(project: &Project, command: &mut Command, screen: Screen) -> Self {
        let log = project.path("viewer.log");
        command
            .args(["--control", "--size", &format!("{}x{}", screen.size[0], screen.size[1])])
            .env("DISPLAY", &screen.display);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let ((sender, lines), output) = (mpsc::channel(), BufReader::new(process.stdout.take().unwrap()));
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let mut viewer = Self { process, lines, events: Vec::new(), log, screen };
        viewer.wait_for_event(|event| event["event"] == "loaded");
        viewer
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    #[track_caller]
    fn next_line(&self) -> Value {
        self.lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("the viewer says no more: {}", self.log()))
    }

    #[track_caller]
    pub fn send(&mut self, line: &str) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
        loop {
            match self.next_line() {
                event if event.get("event").is_some() => self.events.push(event),
                reply => return reply,
            }
        }
    }

    #[track_caller]
    pub fn ask(&mut self, request: Value) -> Value {
        let reply = self.send(&request.to_string());
        assert_eq!(reply["ok"], true, "{request} gave {reply}");
        reply
    }

    /// Real key and mouse events, as arguments of xdotool.
    pub fn input(&self, actions: &str) {
        let mut command = Command::new("xdotool");
        assert!(
            command
                .args(actions.split(' '))
                .env("DISPLAY", &self.screen.display)
                .status()
                .expect("xdotool is installed")
                .success()
        );
    }

    pub fn stats(&mut self) -> Value {
        self.ask(json!({"command": "stats"}))
    }

    /// Takes the first event that passes, and drops those before it.
    #[track_caller]
    pub fn wait_for_event(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let event = if self.events.is_empty() { self.next_line() } else { self.events.remove(0) };
            if wanted(&event) {
                return event;
            }
        }
    }

    #[track_caller]
    pub fn wait_for_pixel(&self, at: [usize; 2], colour: Rgb) {
        let describe = || format!("{at:?} is {:?}, not {colour:?}\n{}", self.screen.pixel(at), self.log());
        wait_until(|| is_near(self.screen.pixel(at), colour), describe);
    }

    #[track_caller]
    pub fn wait_for(&self, colour: Rgb) {
        self.wait_for_pixel(self.screen.size.map(|side| side / 2), colour);
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        let log = self.log();
        assert!(std::thread::panicking() || !(log.contains("OpenGL") || log.contains("panicked")), "{log}");
    }
}
