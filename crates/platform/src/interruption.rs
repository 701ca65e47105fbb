//! Ctrl+C, SIGTERM and a closed terminal: the program ends, but first it removes the output that is not finished.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// The files and folders to remove. The thread that handles a signal takes this lock, and never gives it back.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// While a `Shield` exists, an interruption waits. A thread must not ask for a second one while it has one.
pub struct Shield(MutexGuard<'static, Vec<PathBuf>>);

impl Shield {
    /// Signals keep their usual handling until the first call, which costs a thread.
    pub fn raise() -> Self {
        static LISTENING: Once = Once::new();
        LISTENING.call_once(listen);
        Self::lock()
    }

    fn lock() -> Self {
        Self(UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn remove_if_interrupted(&mut self, path: &Path) {
        self.0.push(path.to_owned());
    }

    /// Takes back `remove_if_interrupted`.
    pub fn forget(&mut self, path: &Path) {
        self.0.retain(|unfinished| unfinished != path);
    }

    fn remove_unfinished(&self) {
        for path in self.0.iter() {
            // Nothing more can be done about a failure, since the program is ending.
            let _ = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
        }
    }
}

#[cfg(unix)]
fn listen() {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut wanted = vec![SIGINT, SIGTERM];
    // `nohup` takes the terminal away, and a program under it must go on ignoring SIGHUP.
    if std::io::stderr().is_terminal() {
        wanted.push(SIGHUP);
    }
    let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let shield = Shield::lock();
            shield.remove_unfinished();
            // A shell stops its loop only if the program really dies of the signal.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(windows)]
fn listen() {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    let _ = ctrlc::set_handler(|| {
        let shield = Shield::lock();
        shield.remove_unfinished();
        std::process::exit(STATUS_CONTROL_C_EXIT as i32);
    });
}
