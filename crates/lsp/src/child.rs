//! Another hotset process, spoken to in JSON lines. Neither its slowness nor its end holds up the server.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Sender};

use serde_json::Value;

pub struct Child {
    process: process::Child,
    outbox: Sender<Value>,
}

impl Child {
    /// `hear` gets each line, and `None` at its end.
    pub fn start(arguments: &[&std::ffi::OsStr], hear: impl Fn(Option<Value>) + Send + 'static) -> io::Result<Self> {
        let mut process = Command::new(std::env::current_exe()?)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (mut input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let (outbox, messages) = mpsc::channel::<Value>();
        std::thread::spawn(move || {
            while let Ok(first) = messages.recv() {
                // Of the texts for one file that have piled up, only the last matters.
                let mut waiting = Vec::from_iter([first].into_iter().chain(messages.try_iter()));
                waiting.reverse();
                waiting.dedup_by(|earlier, later| {
                    earlier["command"] == "set_text"
                        && later["command"] == "set_text"
                        && earlier["path"] == later["path"]
                });
                waiting.iter().rev().try_for_each(|message| input.write_all(format!("{message}\n").as_bytes()))?;
            }
            io::Result::Ok(())
        });
        std::thread::spawn(move || {
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_str(&line).ok()).for_each(|said| hear(Some(said)));
            hear(None);
        });
        Ok(Self { process, outbox })
    }

    pub fn send(&self, message: Value) {
        let _ = self.outbox.send(message);
    }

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
