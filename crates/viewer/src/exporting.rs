//! An export from the window, which runs on a thread while frames go on.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;

use crate::app::App;
use hotset_assets::{listing, paths};
use hotset_export::{Exported, Source};
use hotset_format::diagnostic::Diagnostic;
use hotset_platform::terminal;

const STEPS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExportKind {
    Glb,
    Folder,
}

pub struct Exporting {
    pub to: PathBuf,
    /// Of `STEPS`.
    done: Arc<AtomicUsize>,
    /// `None` once its result is taken.
    thread: Option<JoinHandle<Result<Exported, String>>>,
}

impl Exporting {
    pub fn share(&self) -> f32 {
        self.done.load(Ordering::Relaxed) as f32 / STEPS as f32
    }
}

impl Drop for Exporting {
    /// Quitting waits for it, or its hidden file would stay behind.
    fn drop(&mut self) {
        self.thread.take().map(JoinHandle::join);
    }
}

impl App {
    /// Where a screenshot goes, under a name that is free.
    pub fn start_export(&mut self, kind: ExportKind) -> Result<(), String> {
        let (live, snapshot) = (&self.document.live, self.document.snapshot());
        if self.exporting.is_some() || live.loading_since.is_some() {
            return Err("Nothing was exported, since files are still being read or written".to_owned());
        } else if snapshot.diagnostics.iter().any(Diagnostic::is_error) {
            return Err("Nothing was exported, since the scene has an error".to_owned());
        }
        let ending = if kind == ExportKind::Glb { ".glb" } else { "" };
        let to = listing::export_path(&self.settings.output_folder, &snapshot.root.path, ending);
        let source =
            Source { snapshot: snapshot.clone(), names: live.loader.names(), options: self.settings.options.clone() };
        let (done, wake) = (Arc::new(AtomicUsize::new(0)), self.wake.clone());
        let (shared, path) = (done.clone(), to.clone());
        let thread = std::thread::spawn(move || {
            let result =
                hotset_export::export(&source, &path, &|step, all| shared.store(STEPS * step / all, Ordering::Relaxed));
            shared.store(STEPS, Ordering::Relaxed);
            wake();
            result
        });
        (self.exporting, self.has_news) = (Some(Exporting { to, done, thread: Some(thread) }), true);
        Ok(())
    }

    /// Says how it went, once it has ended.
    pub fn follow_export(&mut self) {
        let has_ended =
            |own: &mut Exporting| own.share() == 1.0 || own.thread.as_ref().is_some_and(JoinHandle::is_finished);
        let Some(thread) = self.exporting.take_if(has_ended).and_then(|mut ended| ended.thread.take()) else { return };
        match thread.join().unwrap_or_else(|_| Err("the exporter crashed".to_owned())) {
            Ok(exported) => {
                if let Some(text) = exported.describe_outside_files() {
                    terminal::remark(&text);
                }
                for warning in &exported.warnings {
                    terminal::diagnostic(warning);
                }
                let path = paths::absolute(&exported.path).unwrap_or_else(|_| exported.path.clone());
                self.tell(format!("Exported {}", path.display()), false);
                let needs_attention = !exported.outside_files.is_empty() || !exported.warnings.is_empty();
                self.export_report = needs_attention.then_some(exported);
            }
            Err(cause) => self.tell(format!("Nothing was exported: {cause}"), true),
        }
    }
}
