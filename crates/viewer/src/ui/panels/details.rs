//! Facts about the selection that cost time to work out, and so are kept until it or the scene changes.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use egui::{Context, TextureHandle};

use super::texture;
use crate::document::Document;
use crate::document::selection::{Found, Item};
use hotset_format::diagnostic::Span;
use hotset_format::image::Image;
use hotset_format::mesh::faults::Faults;
use hotset_scene::model::Model;
use hotset_scene::summary::Summary;

/// In pixels.
const PREVIEW_SIDE: usize = 128;

pub struct Details {
    items: Rc<[Item]>,
    /// Of the GPU scene that they were taken from.
    serial: u64,
    pub span: Span,
    pub summary: Summary,
    faults: Option<Faults>,
    previews: Vec<(Arc<Image>, TextureHandle)>,
}

/// Whether the faults of them all are known. If not, they are looked for on another thread, and a frame follows.
pub fn are_examined<'a>(context: &Context, models: impl Iterator<Item = &'a Arc<Model>>) -> bool {
    static IS_AT_WORK: AtomicBool = AtomicBool::new(false);
    let waiting = Vec::from_iter(models.filter(|model| !model.is_examined()).cloned());
    if waiting.is_empty() {
        return true;
    }
    if !IS_AT_WORK.swap(true, Ordering::Relaxed) {
        std::thread::spawn(move || {
            waiting.iter().for_each(|model| _ = model.findings());
            IS_AT_WORK.store(false, Ordering::Relaxed);
        });
    }
    context.request_repaint_after(std::time::Duration::from_millis(50));
    false
}

impl Details {
    pub fn new(document: &Document, last: Found) -> Self {
        let (snapshot, outline) = (document.snapshot(), document.selected().outline.clone().unwrap_or_default());
        let (file, address) = last.source(snapshot);
        Self {
            items: document.selection.items.clone(),
            serial: document.live.scene.serial,
            span: file.span(&address),
            summary: snapshot.summarise(outline.indices(), outline.node),
            faults: None,
            previews: Vec::new(),
        }
    }

    /// A drag makes a new scene for every frame, and the facts can wait for its end.
    pub fn is_stale(&self, document: &Document) -> bool {
        !Rc::ptr_eq(&self.items, &document.selection.items)
            || (self.serial != document.live.scene.serial && document.editor.draft_of().is_none())
    }

    /// `None` while they are looked for.
    pub fn faults(&mut self, context: &Context) -> Option<Faults> {
        if self.faults.is_none() && are_examined(context, self.summary.models.iter().map(|(model, _)| model)) {
            self.faults = Some(self.summary.faults());
        }
        self.faults
    }

    pub fn preview(&mut self, context: &Context, image: &Arc<Image>) -> egui::TextureId {
        if let Some((_, known)) = self.previews.iter().find(|(other, _)| Arc::ptr_eq(other, image)) {
            return known.id();
        }
        let picture = context.load_texture("preview", texture::picture(image, PREVIEW_SIDE, None), Default::default());
        self.previews.push_mut((image.clone(), picture)).1.id()
    }
}
