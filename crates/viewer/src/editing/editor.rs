//! Changes made in the window. A change is previewed as edited text, and written to its file when it is let go.

use std::path::Path;
use std::sync::Arc;

use crate::document::selection::Selection;
use hotset_assets::files::FileSource;
use hotset_assets::loader::{Command, Loader};
use hotset_assets::save;
use hotset_format::merge::merge;
use hotset_format::scene::edit::{self, Edit};
use hotset_format::scene::rebase::rebase;
use hotset_format::scene::{self, SceneFile};
use hotset_format::text::file_name;

const MOST_UNDO_BYTES: usize = 256 << 20;
const BROKEN: &str = "it has an error; mend that first";

struct Draft {
    /// The file as it was when the change began.
    base: Arc<SceneFile>,
    edits: Vec<Edit>,
}

/// A change that was made, as the whole text on each side of it.
struct Record {
    path: Arc<Path>,
    is_preview: bool,
    from: String,
    to: String,
    /// What goes with `from`.
    selection: Selection,
}

/// A change to text that an editor has not saved, which is that editor's to make.
pub struct BufferEdit {
    pub path: Arc<Path>,
    pub from: String,
    pub to: String,
}

/// The text of a scene file as it is now, on the disk or unsaved in an editor.
struct Home {
    saved: save::Saved,
    is_buffer: bool,
}

impl Home {
    fn of(path: &Path, files: &FileSource) -> Result<Self, String> {
        let buffer = files.unsaved_text(path).map(|text| save::Saved::new(text));
        Ok(Self { is_buffer: buffer.is_some(), saved: buffer.map_or_else(|| save::read(path), Ok)? })
    }

    fn text(&self) -> &str {
        &self.saved.text
    }

    fn replace(&self, path: &Arc<Path>, text: &str) -> Result<Option<BufferEdit>, String> {
        if self.text() == text {
            return Ok(None);
        }
        if !self.is_buffer {
            return save::replace(path, &self.saved, text).map(|()| None);
        }
        Ok(Some(BufferEdit { path: path.clone(), from: self.saved.holding(self.text()), to: self.saved.holding(text) }))
    }
}

pub struct Editor {
    /// Not yet taken in and handed on.
    pub buffer_edits: Vec<BufferEdit>,
    read_only: bool,
    draft: Option<Draft>,
    undone: Vec<Record>,
    done: Vec<Record>,
}

impl Editor {
    pub fn new(read_only: bool) -> Self {
        Self { buffer_edits: Vec::new(), read_only, draft: None, undone: Vec::new(), done: Vec::new() }
    }

    /// The file that is being changed.
    pub fn draft_of(&self) -> Option<&Path> {
        Some(&self.draft.as_ref()?.base.path)
    }

    pub fn can_undo_and_redo(&self) -> (bool, bool) {
        (!self.done.is_empty(), !self.undone.is_empty())
    }

    /// The edits that are under way with this one, which takes the place of any earlier one to the same value.
    pub fn draft_with(&self, edit: Edit) -> Vec<Edit> {
        let earlier = self.draft.iter().flat_map(|draft| &draft.edits).filter(|old| old.address != edit.address);
        earlier.cloned().chain([edit.clone()]).collect()
    }

    /// Makes these the edits that are under way.
    pub fn draft(&mut self, file: &Arc<SceneFile>, edits: Vec<Edit>) {
        let base = self.draft.take().map_or_else(|| file.clone(), |draft| draft.base);
        self.draft = (!edits.is_empty()).then_some(Draft { base, edits });
    }

    /// The same, and shows the file with them.
    pub fn preview(&mut self, loader: &mut Loader, file: &Arc<SceneFile>, edits: Vec<Edit>) -> Result<(), String> {
        if edits.is_empty() {
            self.cancel(loader);
            return Ok(());
        }
        self.draft(file, edits);
        match self.draft.as_ref().map(|draft| edit::apply_all(&draft.base, &draft.edits)).transpose() {
            Ok(edited) => loader.send(Command::Overlay(file.path.clone(), edited.map(Arc::new))),
            Err(cause) => {
                self.cancel(loader);
                return Err(refusal(&file.path, &cause));
            }
        }
        Ok(())
    }

    pub fn cancel(&mut self, loader: &mut Loader) -> bool {
        let Some(Draft { base, .. }) = self.draft.take() else { return false };
        // Earlier previews of a file that is not RON live only in the overlay.
        loader.send(Command::Overlay(base.path.clone(), base.translated_from.is_some().then_some(base)));
        true
    }

    pub fn commit(&mut self, loader: &mut Loader, files: &FileSource, selection: &Selection) -> Result<(), String> {
        let Some(draft) = &self.draft else { return Ok(()) };
        let (path, is_preview) = (draft.base.path.clone(), draft.base.translated_from.is_some());
        let made = if is_preview {
            edit::apply_all(&draft.base, &draft.edits).map(|edited| (draft.base.text.clone(), edited, None))
        } else {
            self.write(draft, files)
        };
        let (from, edited, buffer_edit) = made.map_err(|cause| refusal(&path, &cause)).inspect_err(|_| {
            self.cancel(loader);
        })?;
        if from != edited.text {
            self.undone.clear();
            let (to, selection) = (edited.text.clone(), Selection::of(selection.items.to_vec()));
            self.done.push(Record { path: path.clone(), is_preview, from, to, selection });
            let too_old = self.done.len().saturating_sub((MOST_UNDO_BYTES / 2 / edited.text.len().max(1)).max(1));
            self.done.drain(..too_old);
        }
        self.draft = None;
        self.buffer_edits.extend(buffer_edit);
        loader.send(Command::Overlay(path, Some(Arc::new(edited))));
        Ok(())
    }

    /// Applies the draft to the file as it is now. Returns the text that was there, and the new file.
    fn write(
        &self,
        Draft { base, edits }: &Draft,
        files: &FileSource,
    ) -> Result<(String, SceneFile, Option<BufferEdit>), String> {
        if self.read_only {
            return Err("hotset was started with --read-only".to_owned());
        }
        let home = Home::of(&base.path, files)?;
        let edited = if home.text() == base.text {
            edit::apply_all(base, edits)?
        } else {
            let newer = base.with_text(home.text().to_owned()).map_err(|_| BROKEN)?;
            let moved = edits.iter().map(|edit| rebase(edit, base, &newer)).collect::<Option<Vec<_>>>();
            edit::apply_all(
                &newer,
                &moved.ok_or("it changed meanwhile, and it is no longer plain which placement is meant")?,
            )?
        };
        let buffer_edit = home.replace(&base.path, &edited.text)?;
        Ok((home.text().to_owned(), edited, buffer_edit))
    }

    /// Takes back the last change, or with `redo` the last undo, and keeps whatever else was saved since.
    pub fn step(
        &mut self,
        loader: &mut Loader,
        files: &FileSource,
        shown: &[Arc<SceneFile>],
        selection: &mut Selection,
        redo: bool,
    ) -> Result<String, String> {
        self.cancel(loader);
        let (source, target) =
            if redo { (&mut self.undone, &mut self.done) } else { (&mut self.done, &mut self.undone) };
        let record = source.last().ok_or(if redo { "There is nothing to redo" } else { "There is nothing to undo" })?;
        let (path, is_preview) = (record.path.clone(), record.is_preview);
        let refuse = |cause: &str| refusal(&path, cause);
        let home = (!is_preview).then(|| Home::of(&path, files)).transpose().map_err(|cause| refuse(&cause))?;
        let present = home.as_ref().map_or(&record.to[..], Home::text).to_owned();
        let read = |text: String| match shown.iter().find(|file| file.path == path) {
            Some(file) => file.with_text(text),
            None => scene::parse(&path, text),
        };
        let Some(restored) = merge(&record.to, &record.from, &present).and_then(|text| read(text).ok()) else {
            read(present).map_err(|_| refuse(BROKEN))?;
            source.pop();
            return Err(refuse("that very text was saved by something else since, so this step is passed over"));
        };
        if let Some(home) = home {
            self.buffer_edits.extend(home.replace(&path, &restored.text).map_err(|cause| refuse(&cause))?);
        }
        let selection = std::mem::replace(selection, source.pop().map(|record| record.selection).unwrap_or_default());
        target.push(Record { path: path.clone(), is_preview, from: present, to: restored.text.clone(), selection });
        loader.send(Command::Overlay(path, Some(Arc::new(restored))));
        Ok(if redo { "Redone" } else { "Undone" }.to_owned())
    }
}

fn refusal(path: &Path, cause: &str) -> String {
    format!("{} was not changed: {cause}", file_name(path))
}
