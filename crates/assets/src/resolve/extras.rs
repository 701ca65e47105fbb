//! Placements that come from outside the files. They make a scene of their own beside the opened file, and so load and
//! reload like any others.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::scene::{self, SceneFile};

/// Stands for the file that would hold them.
pub const FILE_NAME: &str = "<control>";

#[derive(Default)]
pub struct Extras {
    texts: BTreeMap<u64, String>,
    /// Made when it is needed, so that a burst of changes is read once.
    scene: Option<Arc<SceneFile>>,
}

/// Each text is one placement.
pub fn scene_of(texts: &[&str], opened: &Path) -> Result<SceneFile, Diagnostic> {
    let path = opened.with_file_name(FILE_NAME).into();
    scene::translated(&path, format!("(models: [\n{}])", texts.join(",\n")), vec![Span::whole(&path); texts.len()])
}

impl Extras {
    /// `scene_of` must accept the text.
    pub fn set(&mut self, id: u64, text: Option<String>) {
        self.texts.remove(&id);
        self.texts.extend(text.map(|text| (id, text)));
        self.scene = None;
    }

    pub fn scene(&mut self, opened: &Path) -> Option<Arc<SceneFile>> {
        if self.scene.is_none() && !self.texts.is_empty() {
            self.scene = scene_of(&Vec::from_iter(self.texts.values().map(String::as_str)), opened).ok().map(Arc::new);
        }
        self.scene.clone()
    }
}
