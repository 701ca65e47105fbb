//! The thread that owns a project. It hands out jobs, listens for saves, and sends out snapshots.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use hotset_format::scene::SceneFile;
use hotset_platform::System;
use hotset_scene::Snapshot;

use crate::graph::Done;
use crate::graph::workers::{STACK_BYTES, Workers};
use crate::opening::Opening;
use crate::project::Project;
use crate::watch::{self, Watch};
use crate::{Names, Options};

/// A finished value waits this long for the others that were asked for with it, so that they show together.
const BATCHING_TIME: Duration = Duration::from_millis(25);
/// While jobs keep starting, it may wait for this many times the cost of a snapshot. So a project of thousands of
/// files does not make a snapshot for each.
const SNAPSHOT_COSTS_WAITED: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Watching {
    No,
    Events,
    Polling,
}

pub enum Command {
    RereadAll,
    /// Shows this scene in place of a scene file until that file changes. `None` stops that.
    Overlay(Arc<Path>, Option<Arc<SceneFile>>),
    /// Uses this text in place of any file's. `None` goes back to the disk.
    SetText(PathBuf, Option<Arc<str>>),
    /// Adds or changes a placement that is in no file, by an id that the sender chooses. `None` removes it.
    Extra(u64, Option<String>),
}

#[derive(Clone, Default)]
pub struct Status {
    /// The file of each asset that is still to be made.
    pub pending: Vec<Arc<Path>>,
    /// The number of jobs that have finished since nothing was pending.
    pub finished: usize,
    /// The number of jobs that have finished since the start.
    pub jobs: usize,
    /// The number of folders that are watched.
    pub watches: usize,
    /// The number of commands that the latest snapshot has taken in.
    pub commands: usize,
}

pub struct Update {
    /// There is none if only the status has changed.
    pub snapshot: Option<Arc<Snapshot>>,
    /// The files whose new content is in the snapshot.
    pub reloaded: Vec<Arc<Path>>,
    /// When the first of `reloaded` was asked for.
    pub since: Instant,
    pub status: Status,
    /// Something to tell the user that is not about any file.
    pub notice: Option<String>,
}

enum Message {
    Command(Command),
    FileEvent(watch::Event),
    Done(Done),
    AskNames(Sender<Names>),
    AskFiles(Sender<BTreeSet<PathBuf>>),
    Stop,
}

/// The handle to a loader's thread, which ends when this is dropped.
pub struct Loader {
    inbox: Sender<Message>,
    pub updates: Receiver<Update>,
    pub commands_sent: usize,
}

impl Loader {
    /// `wake` is called after each update is sent.
    pub fn start(opening: Opening, options: Options, watching: Watching, wake: impl Fn() + Send + 'static) -> Self {
        let (inbox, messages) = mpsc::channel();
        let (outbox, updates) = mpsc::channel();
        let own_inbox = inbox.clone();
        let run = move || {
            let send = |update| {
                if outbox.send(update).is_ok() {
                    wake();
                }
            };
            LoaderThread::new(Project::new(opening, options), watching, own_inbox).run(&messages, &send);
        };
        let thread = std::thread::Builder::new().name("loader".to_owned()).stack_size(STACK_BYTES).spawn(run);
        thread.expect("the system has room for a thread");
        Self { inbox, updates, commands_sent: 0 }
    }

    pub fn send(&mut self, command: Command) {
        self.commands_sent += 1;
        let _ = self.inbox.send(Message::Command(command));
    }

    /// Returns every name in use, and what it leads to.
    pub fn names(&self) -> Names {
        self.ask(Message::AskNames)
    }

    /// Returns every file that a name in use leads to.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.ask(Message::AskFiles)
    }

    fn ask<T: Default>(&self, question: fn(Sender<T>) -> Message) -> T {
        let (reply, answer) = mpsc::channel();
        let _ = self.inbox.send(question(reply));
        answer.recv().unwrap_or_default()
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        let _ = self.inbox.send(Message::Stop);
    }
}

/// A snapshot that waits for the jobs which it asked for.
struct Unsent {
    snapshot: Arc<Snapshot>,
    /// When the oldest change in it came.
    since: Instant,
}

struct LoaderThread {
    project: Project,
    workers: Workers,
    watch: Option<Watch>,
    /// When the last snapshot went out of date, if it has.
    stale_since: Option<Instant>,
    unsent: Option<Unsent>,
    /// The longest that a change waits for other jobs.
    longest_wait: Duration,
    /// The files that the next update reports as reloaded, and when the first of them was asked for.
    reloaded: Vec<Arc<Path>>,
    reloaded_since: Option<Instant>,
    status: Status,
}

impl LoaderThread {
    fn new(project: Project, watching: Watching, inbox: Sender<Message>) -> Self {
        // A send fails only once this thread has ended, and then nobody needs the message.
        let events_inbox = inbox.clone();
        let deliver_event = move |event| drop(events_inbox.send(Message::FileEvent(event)));
        let watch = match watching {
            Watching::No => None,
            Watching::Events => Some(Watch::by_events(System::HOST, deliver_event)),
            Watching::Polling => Some(Watch::by_polling(System::HOST)),
        };
        Self {
            project,
            workers: Workers::new(move |done| drop(inbox.send(Message::Done(done)))),
            watch,
            stale_since: Some(Instant::now()),
            unsent: None,
            longest_wait: BATCHING_TIME,
            reloaded: Vec::new(),
            reloaded_since: None,
            status: Status::default(),
        }
    }

    fn run(&mut self, messages: &Receiver<Message>, send: &dyn Fn(Update)) {
        loop {
            self.make_due_snapshot();
            if let Some(update) = self.take_update() {
                send(update);
            }
            let timeout = self.next_due().map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let first = match messages.recv_timeout(timeout) {
                Ok(message) => Some(message),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let mut batch: Vec<Message> = first.into_iter().chain(messages.try_iter()).collect();
            if batch.iter().any(|message| matches!(message, Message::Stop)) {
                return;
            }
            // Results go last, since a file event may say that one of them was read from a half-written file.
            batch.sort_by_key(|message| matches!(message, Message::Done(_)));

            let links_revision = self.project.links.revision;
            for message in batch {
                self.handle(message);
            }
            if let Some(watch) = &mut self.watch {
                watch.tick(&mut self.project, Instant::now());
            }
            if self.project.links.revision != links_revision {
                self.mark_stale();
            }
        }
    }

    /// Returns when there is something to do even if no message comes.
    fn next_due(&self) -> Option<Instant> {
        let waiting_since = [self.stale_since, self.unsent.as_ref().map(|unsent| unsent.since)];
        let ends_of_waits = waiting_since.into_iter().flatten().map(|since| self.end_of_wait(since));
        ends_of_waits.chain(self.watch.as_ref().and_then(Watch::next_due)).min()
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Command(command) => self.obey(command),
            Message::FileEvent(event) => {
                self.watch.as_mut().expect("only a watch sends events").handle(event, &mut self.project);
            }
            Message::Done(done) => self.finish(done),
            Message::AskNames(reply) => drop(reply.send(self.project.names())),
            Message::AskFiles(reply) => drop(reply.send(self.project.files())),
            Message::Stop => {}
        }
    }

    fn mark_stale(&mut self) {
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
        self.mark_stale();
    }

    fn finish(&mut self, done: Done) {
        let asked_for = self.workers.finished(&done);
        self.status.jobs += 1;
        self.status.finished += 1;
        let path = done.key.path.clone();
        if self.project.finish(done) {
            self.reloaded.push(path);
            self.reloaded_since = Some(self.reloaded_since.map_or(asked_for, |earlier| earlier.min(asked_for)));
            self.mark_stale();
        }
    }

    /// Returns until when a change that came at `since` waits for jobs that may be about to finish.
    fn end_of_wait(&self, since: Instant) -> Instant {
        match self.workers.last_start_while_busy() {
            Some(last_start) => (last_start + BATCHING_TIME).min(since + self.longest_wait),
            None => since,
        }
    }

    fn is_wait_over(&self, since: Instant) -> bool {
        Instant::now() >= self.end_of_wait(since)
    }

    /// The watches come first, so that no save can slip in between reading a file and watching it.
    fn start_jobs(&mut self) {
        if let Some(watch) = &mut self.watch {
            let links_revision = self.project.links.revision;
            watch.follow(&mut self.project);
            if self.project.links.revision != links_revision {
                self.mark_stale();
            }
        }
        for job in self.project.take_jobs() {
            self.workers.add(job);
        }
    }

    /// Starts the jobs that are wanted, and makes a snapshot if the oldest change has waited long enough.
    fn make_due_snapshot(&mut self) {
        self.start_jobs();
        while let Some(stale_since) = self.stale_since {
            // A stale snapshot is never sent, so the one that replaces it takes over its time of waiting.
            let since = self.unsent.as_ref().map_or(stale_since, |unsent| unsent.since);
            if !self.is_wait_over(since) {
                break;
            }
            self.stale_since = None;
            let started = Instant::now();
            self.unsent = Some(Unsent { snapshot: self.project.snapshot(), since });
            self.longest_wait = BATCHING_TIME.max(started.elapsed() * SNAPSHOT_COSTS_WAITED);
            self.start_jobs();
        }
    }

    /// Returns an update if a snapshot is due, or if there is other news and no snapshot is on its way.
    fn take_update(&mut self) -> Option<Update> {
        let is_waiting = self.unsent.as_ref().is_some_and(|unsent| !self.is_wait_over(unsent.since));
        if is_waiting || self.stale_since.is_some() {
            return None;
        }
        let pending = self.project.pending();
        let notice = self.watch.as_mut().and_then(|watch| watch.notice.take());
        if self.unsent.is_none() && notice.is_none() && pending.len() == self.status.pending.len() {
            return None;
        }
        self.status.pending = pending;
        self.status.watches = self.watch.as_ref().map_or(0, Watch::folder_count);
        let update = Update {
            snapshot: self.unsent.take().map(|unsent| unsent.snapshot),
            reloaded: std::mem::take(&mut self.reloaded),
            since: self.reloaded_since.take().unwrap_or_else(Instant::now),
            status: self.status.clone(),
            notice,
        };
        if self.status.pending.is_empty() {
            self.status.finished = 0;
        }
        Some(update)
    }
}
