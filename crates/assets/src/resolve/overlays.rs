//! Edited scene text that is shown in place of a file's, for a drag or a preview.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use hotset_format::scene::SceneFile;

struct Overlay {
    shown: Arc<SceneFile>,
    /// The version of the file that it covers. When the file changes, the file wins.
    covers: Option<Arc<SceneFile>>,
}

#[derive(Default)]
pub struct Overlays {
    by_file: FxHashMap<Arc<Path>, Overlay>,
    pub revision: u64,
}

impl Overlays {
    pub fn set(&mut self, path: Arc<Path>, shown: Option<Arc<SceneFile>>) {
        self.revision += 1;
        let covers = self.by_file.remove(&path).and_then(|overlay| overlay.covers);
        self.by_file.extend(shown.map(|shown| (path, Overlay { shown, covers })));
    }

    pub fn over(&mut self, file: Arc<SceneFile>) -> Arc<SceneFile> {
        let Some(overlay) = self.by_file.get_mut(&file.path) else { return file };
        if Arc::ptr_eq(overlay.covers.get_or_insert_with(|| file.clone()), &file) {
            return overlay.shown.clone();
        }
        self.by_file.remove(&file.path);
        file
    }
}
