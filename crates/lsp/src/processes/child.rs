//! Runs another hotset process, and exchanges lines of JSON with it on two threads, so that the server never waits.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};

use serde::de::DeserializeOwned;

use super::messages::Command;

/// A running process, which is killed when this is dropped.
pub struct Child {
    process: process::Child,
    outbox: Sender<Command>,
}

impl Child {
    /// `on_message` gets each line of the process's output that is a `T`, and `None` when the output ends.
    pub fn start<T: DeserializeOwned>(
        arguments: &[&OsStr],
        on_message: impl Fn(Option<T>) + Send + 'static,
    ) -> io::Result<Self> {
        let mut process = process::Command::new(std::env::current_exe()?)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let input = process.stdin.take().expect("the input is piped");
        let output = process.stdout.take().expect("the output is piped");
        let (outbox, commands) = mpsc::channel();
        std::thread::spawn(move || write_commands(&commands, input));
        std::thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                if let Ok(message) = serde_json::from_str(&line) {
                    on_message(Some(message));
                }
            }
            on_message(None);
        });
        Ok(Self { process, outbox })
    }

    /// Queues a command. If the process has ended, the command is dropped.
    pub fn send(&self, command: Command) {
        let _ = self.outbox.send(command);
    }

    /// Waits for the process to end, and returns whether it failed.
    pub fn has_failed(&mut self) -> bool {
        self.process.wait().is_ok_and(|status| !status.success())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn write_commands(commands: &Receiver<Command>, mut input: ChildStdin) -> io::Result<()> {
    while let Ok(first) = commands.recv() {
        // Texts pile up while the process is busy, and only a file's last text matters.
        let mut batch = vec![first];
        for command in commands.try_iter() {
            batch.pop_if(|last| command.supersedes(last));
            batch.push(command);
        }
        for command in batch {
            input.write_all((serde_json::to_string(&command)? + "\n").as_bytes())?;
        }
    }
    Ok(())
}
