//! Changes made in the window. A change is previewed as edited text, and written to its file when it is let go.

use std::path::Path;
use std::sync::Arc;

use crate::assets::files::FileSource;
use crate::assets::loader::{Command, Loader};
use crate::assets::save;
use crate::format::scene::SceneFile;
use crate::format::scene::edit::{self, Edit};
use crate::format::text::file_name;

const MOST_UNDO_BYTES: usize = 256 << 20;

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

    /// Shows the file with this edit, which takes the place of any earlier one to the same value.
    pub fn preview(&mut self, loader: &mut Loader, file: &Arc<SceneFile>, edit: Edit) -> Result<(), String> {
        let draft = self.draft.get_or_insert_with(|| Draft { base: file.clone(), edits: Vec::new() });
        draft.edits.retain(|old| old.address != edit.address);
        draft.edits.push(edit);
        let path = draft.base.path.clone();
        match edit::apply_all(&draft.base, &draft.edits) {
            Ok(edited) => loader.send(Command::Overlay(path, Some(Arc::new(edited)))),
            Err(cause) => {
                self.cancel(loader);
                return Err(refusal(&path, &cause));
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

    pub fn commit(&mut self, loader: &mut Loader, files: &FileSource) -> Result<(), String> {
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
            self.done.push(Record { path: path.clone(), is_preview, from, to: edited.text.clone() });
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
            let newer = base.with_text(home.text().to_owned()).map_err(|_| "it has an error; mend that first")?;
            let moved = edits.iter().map(|edit| edit::rebase(edit, base, &newer)).collect::<Option<Vec<_>>>();
            edit::apply_all(
                &newer,
                &moved.ok_or("it changed meanwhile, and it is no longer plain which placement is meant")?,
            )?
        };
        let buffer_edit = home.replace(&base.path, &edited.text)?;
        Ok((home.text().to_owned(), edited, buffer_edit))
    }

    /// Takes back the last change, or with `redo` the last undo, but only if the text is still as that left it.
    pub fn step(
        &mut self,
        loader: &mut Loader,
        files: &FileSource,
        shown: &[Arc<SceneFile>],
        redo: bool,
    ) -> Result<String, String> {
        self.cancel(loader);
        let (source, target) =
            if redo { (&mut self.undone, &mut self.done) } else { (&mut self.done, &mut self.undone) };
        let record = source.last().ok_or(if redo { "There is nothing to redo" } else { "There is nothing to undo" })?;
        let mut restore = || {
            const CHANGED: &str = "it was saved by something else since, and that must not be lost";
            let file = shown.iter().find(|file| file.path == record.path).ok_or("it is no longer in the scene")?;
            if !record.is_preview {
                let home =
                    Some(Home::of(&record.path, files)?).filter(|home| home.text() == record.to).ok_or(CHANGED)?;
                self.buffer_edits.extend(home.replace(&record.path, &record.from)?);
            }
            file.with_text(record.from.clone()).map_err(|error| error.message)
        };
        let restored = restore().map_err(|cause| refusal(&record.path, &cause))?;
        loader.send(Command::Overlay(record.path.clone(), Some(Arc::new(restored))));
        target.extend(source.pop().map(|record| Record { from: record.to, to: record.from, ..record }));
        Ok(if redo { "Redone" } else { "Undone" }.to_owned())
    }
}

fn refusal(path: &Path, cause: &str) -> String {
    format!("{} was not changed: {cause}", file_name(path))
}
