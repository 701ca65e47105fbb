//! Edited scenes that are shown in place of their files, while the user drags something in the window.

use std::path::Path;
use std::sync::Arc;

use hotset_format::scene::SceneFile;
use rustc_hash::FxHashMap;

struct Overlay {
    shown: Arc<SceneFile>,
    /// The version of the file that the overlay was first shown over. A later version ends the overlay.
    covered: Option<Arc<SceneFile>>,
}

#[derive(Default)]
pub struct Overlays {
    by_path: FxHashMap<Arc<Path>, Overlay>,
    /// Rises with each call of `set`.
    pub revision: u64,
}

impl Overlays {
    /// Shows a scene in place of the file at `path`. `None` removes the overlay.
    pub fn set(&mut self, path: Arc<Path>, shown: Option<Arc<SceneFile>>) {
        self.revision += 1;
        let covered = self.by_path.remove(&path).and_then(|overlay| overlay.covered);
        if let Some(shown) = shown {
            self.by_path.insert(path, Overlay { shown, covered });
        }
    }

    /// Returns the overlay of a file that was just read, or else the file itself.
    pub fn over(&mut self, file: Arc<SceneFile>) -> Arc<SceneFile> {
        let Some(overlay) = self.by_path.get_mut(&file.path) else { return file };
        let covered = overlay.covered.get_or_insert_with(|| file.clone());
        if Arc::ptr_eq(covered, &file) {
            return overlay.shown.clone();
        }
        self.by_path.remove(&file.path);
        file
    }
}
