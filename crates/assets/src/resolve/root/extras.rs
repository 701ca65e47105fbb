//! Placements that another program adds through `--control`. They make up a scene of their own beside the opened file,
//! and so load and reload like any others.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::scene::{self, SceneFile};

/// The name of that scene in messages.
pub const FILE_NAME: &str = "<control>";

#[derive(Default)]
pub struct Extras {
    /// The RON text of each placement, by its id.
    texts: BTreeMap<u64, String>,
    /// The scene is parsed when it is next needed, so that a burst of changes costs one parse.
    scene: Option<Arc<SceneFile>>,
}

/// Parses a scene in which each text is one placement.
pub fn scene_of(texts: &[&str], opened: &Path) -> Result<SceneFile, Diagnostic> {
    let path = opened.with_file_name(FILE_NAME).into();
    scene::translated(&path, format!("(models: [\n{}])", texts.join(",\n")), vec![Span::whole(&path); texts.len()])
}

impl Extras {
    /// Adds, changes or removes a placement. The caller has checked that `scene_of` accepts the text.
    pub fn set(&mut self, id: u64, text: Option<String>) {
        match text {
            Some(text) => self.texts.insert(id, text),
            None => self.texts.remove(&id),
        };
        self.scene = None;
    }

    pub fn scene(&mut self, opened: &Path) -> Option<Arc<SceneFile>> {
        if self.scene.is_none() && !self.texts.is_empty() {
            let texts: Vec<&str> = self.texts.values().map(String::as_str).collect();
            self.scene = scene_of(&texts, opened).ok().map(Arc::new);
        }
        self.scene.clone()
    }
}
