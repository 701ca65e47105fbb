//! The thread that owns a project: it hands out jobs, listens for saves and sends out snapshots.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::jobs::Done;
use super::opening::Opening;
use super::project::Project;
use super::watch::{self, Watch};
use super::workers::{STACK_BYTES, Workers};
use super::{FollowedName, Options};
use hotset_format::scene::SceneFile;
use hotset_platform::System;
use hotset_scene::Snapshot;

/// The longest that a finished value waits for others that were asked for with it, so that they show together.
const TOGETHER: Duration = Duration::from_millis(25);
/// Or so many times what a snapshot takes to make, so that thousands of files do not each cost one.
const SNAPSHOTS_WAITED: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Watching {
    No,
    Events,
    Polling,
}

pub enum Command {
    RereadAll,
    /// Show this in place of a scene file until the file changes, or stop doing so.
    Overlay(Arc<Path>, Option<Arc<SceneFile>>),
    /// Use this text in place of any file's, or stop doing so.
    SetText(PathBuf, Option<Arc<str>>),
    /// Add a placement to those of the files, change it or take it away, by a number of the sender's.
    Extra(u64, Option<String>),
}

#[derive(Clone, Default)]
pub struct Status {
    pub pending: Vec<Arc<Path>>,
    /// Jobs finished since nothing was pending.
    pub finished: usize,
    /// Jobs finished since the start.
    pub jobs: usize,
    pub watches: usize,
    /// How many commands the latest snapshot has taken in.
    pub commands: usize,
}

pub struct Update {
    pub snapshot: Option<Arc<Snapshot>>,
    /// The files whose new content is in the snapshot, and when the first of them was asked for.
    pub reloaded: Vec<Arc<Path>>,
    pub since: Instant,
    pub status: Status,
    pub notice: Option<String>,
}

enum Message {
    Command(Command),
    Event(watch::Event),
    Done(Done),
    Names(Sender<Vec<FollowedName>>),
    Files(Sender<BTreeSet<PathBuf>>),
    Stop,
}

pub struct Loader {
    inbox: Sender<Message>,
    pub updates: Receiver<Update>,
    pub commands_sent: usize,
}

impl Loader {
    /// `wake` is called after each update is sent.
    pub fn start(opening: Opening, options: Options, watching: Watching, wake: impl Fn() + Send + 'static) -> Self {
        let ((inbox, messages), (outbox, updates)) = (mpsc::channel(), mpsc::channel());
        let (for_events, for_results) = (inbox.clone(), inbox.clone());
        let run = move || {
            let watch =
                |poll| Watch::new(System::HOST, poll, move |event| drop(for_events.send(Message::Event(event))));
            let mut running = Running {
                project: Project::new(opening, options),
                workers: Workers::new(move |done| drop(for_results.send(Message::Done(done)))),
                watch: (watching != Watching::No).then(|| watch(watching == Watching::Polling)),
                stale_since: Some(Instant::now()),
                unsent: None,
                patience: TOGETHER,
                reloaded: Vec::new(),
                asked: None,
                status: Status::default(),
            };
            running.run(&messages, &|update| outbox.send(update).into_iter().for_each(|()| wake()));
        };
        std::thread::Builder::new()
            .name("loader".to_owned())
            .stack_size(STACK_BYTES)
            .spawn(run)
            .expect("the system has room for a thread");
        Self { inbox, updates, commands_sent: 0 }
    }

    pub fn send(&mut self, command: Command) {
        self.commands_sent += 1;
        let _ = self.inbox.send(Message::Command(command));
    }

    /// Every name in use that leads to a file.
    pub fn names(&self) -> Vec<FollowedName> {
        let (reply, answer) = mpsc::channel();
        let _ = self.inbox.send(Message::Names(reply));
        answer.recv().unwrap_or_default()
    }

    pub fn files(&self) -> BTreeSet<PathBuf> {
        let (reply, answer) = mpsc::channel();
        let _ = self.inbox.send(Message::Files(reply));
        answer.recv().unwrap_or_default()
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        let _ = self.inbox.send(Message::Stop);
    }
}

struct Running {
    project: Project,
    workers: Workers,
    watch: Option<Watch>,
    /// When the last snapshot went out of date.
    stale_since: Option<Instant>,
    /// A snapshot that waits for jobs that it asked for, and since when.
    unsent: Option<(Arc<Snapshot>, Instant)>,
    /// How long that may be.
    patience: Duration,
    reloaded: Vec<Arc<Path>>,
    /// When the first of `reloaded` was asked for.
    asked: Option<Instant>,
    status: Status,
}

impl Running {
    fn run(&mut self, messages: &Receiver<Message>, send: &dyn Fn(Update)) {
        loop {
            self.advance(send);
            let waits = self.stale_since.into_iter().chain(self.unsent.as_ref().map(|(_, since)| *since));
            let waits = waits.map(|since| self.end_of_wait(since));
            let due = waits.chain(self.watch.as_ref().and_then(Watch::next_due)).min();
            let first = match messages
                .recv_timeout(due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now())))
            {
                Err(RecvTimeoutError::Disconnected) => return,
                received => received.ok(),
            };
            let revision = self.project.links.revision;
            // Events go first, since one may say that a result was read from a half-written file.
            let (results, others): (Vec<_>, Vec<_>) =
                first.into_iter().chain(messages.try_iter()).partition(|m| matches!(m, Message::Done(_)));
            for message in others.into_iter().chain(results) {
                match message {
                    Message::Stop => return,
                    Message::Names(reply) => drop(reply.send(self.project.followed_names())),
                    Message::Files(reply) => drop(reply.send(self.project.files())),
                    Message::Event(event) => {
                        self.watch.as_mut().expect("only a watch sends events").handle(event, &mut self.project)
                    }
                    Message::Command(command) => self.obey(command),
                    Message::Done(done) => self.finish(done),
                }
            }
            if let Some(watch) = &mut self.watch {
                watch.tick(&mut self.project, Instant::now());
            }
            if self.project.links.revision != revision {
                self.go_stale();
            }
        }
    }

    fn go_stale(&mut self) {
        self.stale_since.get_or_insert_with(Instant::now);
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::RereadAll => self.project.reread_all(),
            Command::Overlay(path, shown) => self.project.resolver.overlays.set(path, shown),
            Command::SetText(path, text) => self.project.set_text(&path, text),
            Command::Extra(id, text) => self.project.resolver.extras.set(id, text),
        }
        self.status.commands += 1;
        self.go_stale();
    }

    fn finish(&mut self, done: Done) {
        let asked = self.workers.finished(&done);
        (self.status.jobs, self.status.finished) = (self.status.jobs + 1, self.status.finished + 1);
        let path = done.key.path.clone();
        if self.project.finish(done) {
            self.reloaded.push(path);
            self.asked = Some(self.asked.map_or(asked, |earlier| earlier.min(asked)));
            self.go_stale();
        }
    }

    /// Until when something that is ready `since` then waits for jobs that may be about to finish.
    fn end_of_wait(&self, since: Instant) -> Instant {
        self.workers.busy_since().map_or(since, |start| (start + TOGETHER).min(since + self.patience))
    }

    fn is_worth_waiting(&self, since: Instant) -> bool {
        Instant::now() < self.end_of_wait(since)
    }

    fn start_jobs(&mut self) {
        if let Some(watch) = &mut self.watch {
            let revision = self.project.links.revision;
            watch.follow(&mut self.project);
            if self.project.links.revision != revision {
                self.go_stale();
            }
        }
        for job in self.project.take_jobs() {
            self.workers.add(job);
        }
    }

    fn advance(&mut self, send: &dyn Fn(Update)) {
        self.start_jobs();
        // A snapshot never goes out stale, so one whose time is up takes in all that has finished.
        let oldest = |running: &Self| {
            running.stale_since.map(|since| running.unsent.as_ref().map_or(since, |(_, earlier)| *earlier))
        };
        while let Some(since) = oldest(self).filter(|&since| !self.is_worth_waiting(since)) {
            self.stale_since = None;
            let started = Instant::now();
            self.unsent = Some((self.project.snapshot(), since));
            self.patience = TOGETHER.max(started.elapsed() * SNAPSHOTS_WAITED);
            self.start_jobs();
        }
        let is_due =
            self.stale_since.is_none() && self.unsent.as_ref().is_some_and(|&(_, since)| !self.is_worth_waiting(since));
        if !is_due && (self.unsent.is_some() || self.stale_since.is_some()) {
            return;
        }
        let pending = self.project.pending();
        let notice = self.watch.as_mut().and_then(|watch| watch.notice.take());
        if is_due || notice.is_some() || pending.len() != self.status.pending.len() {
            self.status.pending = pending;
            self.status.watches = self.watch.as_ref().map_or(0, Watch::folders);
            let since = self.asked.take().unwrap_or_else(Instant::now);
            let (snapshot, reloaded) =
                (self.unsent.take().map(|(snapshot, _)| snapshot), std::mem::take(&mut self.reloaded));
            send(Update { snapshot, reloaded, since, status: self.status.clone(), notice });
            if self.status.pending.is_empty() {
                self.status.finished = 0;
            }
        }
    }
}
