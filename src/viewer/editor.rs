//! Changes made in the window. A change is previewed as edited text, and written to its file when it is let go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::app::App;
use crate::assets::loader::{Command, Loader};
use crate::assets::opening::file_name;
use crate::assets::save;
use crate::format::scene::edit::{self, Change, Edit};
use crate::format::scene::{SceneFile, Step, entry_of, field_of, literal};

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

pub struct Editor {
    /// Gizmos and fields are shown.
    pub is_on: bool,
    read_only: bool,
    draft: Option<Draft>,
    undone: Vec<Record>,
    done: Vec<Record>,
}

impl Editor {
    pub fn new(read_only: bool) -> Self {
        Self { is_on: false, read_only, draft: None, undone: Vec::new(), done: Vec::new() }
    }

    pub fn has_draft(&self) -> bool {
        self.draft.is_some()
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

    pub fn commit(&mut self, loader: &mut Loader) -> Result<(), String> {
        let Some(draft) = &self.draft else { return Ok(()) };
        let (path, is_preview) = (draft.base.path.clone(), draft.base.translated_from.is_some());
        let made = if is_preview {
            edit::apply_all(&draft.base, &draft.edits).map(|edited| (draft.base.text.clone(), edited))
        } else {
            self.write(draft)
        };
        let (from, edited) = made.map_err(|cause| refusal(&path, &cause)).inspect_err(|_| {
            self.cancel(loader);
        })?;
        if from != edited.text {
            self.undone.clear();
            self.done.push(Record { path: path.clone(), is_preview, from, to: edited.text.clone() });
            let too_old = self.done.len().saturating_sub((MOST_UNDO_BYTES / 2 / edited.text.len().max(1)).max(1));
            self.done.drain(..too_old);
        }
        self.draft = None;
        loader.send(Command::Overlay(path, Some(Arc::new(edited))));
        Ok(())
    }

    /// Applies the draft to the file as it is on disk now. Returns the text that was there, and the new file.
    fn write(&self, Draft { base, edits }: &Draft) -> Result<(String, SceneFile), String> {
        if self.read_only {
            return Err("hotset was started with --read-only".to_owned());
        }
        let saved = save::read(&base.path)?;
        let edited = if saved.text == base.text {
            edit::apply_all(base, edits)?
        } else {
            let newer = base.with_text(saved.text.clone()).map_err(|_| "it has an error; mend that first")?;
            let moved = edits.iter().map(|edit| edit::rebase(edit, base, &newer)).collect::<Option<Vec<_>>>();
            edit::apply_all(
                &newer,
                &moved.ok_or("it changed meanwhile, and it is no longer plain which placement is meant")?,
            )?
        };
        if edited.text != saved.text {
            save::replace(&base.path, &saved, &edited.text)?;
        }
        Ok((saved.text, edited))
    }

    /// Takes back the last change, or with `redo` the last undo, but only if the text is still as that left it.
    fn step(&mut self, loader: &mut Loader, shown: &[Arc<SceneFile>], redo: bool) -> Result<String, String> {
        self.cancel(loader);
        let (source, target) =
            if redo { (&mut self.undone, &mut self.done) } else { (&mut self.done, &mut self.undone) };
        let record = source.last().ok_or(if redo { "There is nothing to redo" } else { "There is nothing to undo" })?;
        let restore = || {
            const CHANGED: &str = "it was saved by something else since, and that must not be lost";
            let file = shown.iter().find(|file| file.path == record.path).ok_or("it is no longer in the scene")?;
            if !record.is_preview {
                let saved = Some(save::read(&record.path)?).filter(|saved| saved.text == record.to).ok_or(CHANGED)?;
                save::replace(&record.path, &saved, &record.from)?;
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

impl App {
    pub fn preview(&mut self, file: &Arc<SceneFile>, edit: Edit) {
        if self.editor.draft.as_ref().is_some_and(|draft| draft.base.path != file.path) {
            self.commit();
        }
        if let Err(complaint) = self.editor.preview(&mut self.session.loader, file, edit) {
            self.tell(Err(complaint));
        }
    }

    pub fn commit(&mut self) {
        if let Err(complaint) = self.editor.commit(&mut self.session.loader) {
            self.tell(Err(complaint));
        }
    }

    /// Returns whether there was an edit under way.
    pub fn cancel(&mut self) -> bool {
        self.editor.cancel(&mut self.session.loader)
    }

    pub fn undo(&mut self, redo: bool) {
        let outcome = self.editor.step(&mut self.session.loader, &self.session.stage.snapshot.layout.files, redo);
        self.tell(outcome);
    }

    /// Duplicates or removes the selected placement.
    pub fn change_selected(&mut self, change: Change) {
        let snapshot = self.stage().snapshot.clone();
        let Some(index) = self.inspection.selected_index.filter(|_| self.editor.is_on) else { return };
        let (file, address) = snapshot.layout.source(index);
        self.commit();
        if change == Change::Remove {
            self.inspection.select(None, None, &snapshot.layout);
        }
        self.preview(file, Edit { address, change });
        self.commit();
    }

    /// Writes the present view as the scene's `camera`, or as a named view.
    pub fn save_view(&mut self, name: Option<&str>) {
        let (snapshot, camera) = (self.stage().snapshot.clone(), *self.rig.camera());
        let address =
            name.map_or(vec![Step::Field("camera")], |name| vec![Step::Field("views"), Step::Key(name.to_owned())]);
        let target = camera.target(snapshot.bounds);
        let short = |point: glam::Vec3, resolution: f32| {
            point.to_array().map(|value| literal::rounded(value, resolution)).to_vec()
        };
        let resolution = camera.position.distance(target) / 2000.0;
        let mut fields = vec![
            ("position", short(camera.position, resolution)),
            ("look_at", short(target, resolution)),
            ("fov", vec![literal::rounded(camera.fov, 0.1)]),
        ];
        if camera.mode == crate::format::scene::Mode::Free {
            fields.push(("up", short(camera.orientation * glam::Vec3::Y, 0.001)));
        }
        self.commit();
        for (field, values) in fields {
            self.preview(&snapshot.root, Edit { address: field_of(&address, field), change: Change::Numbers(values) });
        }
        self.commit();
    }

    /// Writes the scene that stands for a mesh, shader or course scene beside it, and opens that.
    pub fn save_as_scene(&mut self) {
        let root = self.stage().snapshot.root.clone();
        let write = || -> Result<PathBuf, String> {
            if self.editor.read_only {
                return Err("hotset was started with --read-only".to_owned());
            }
            let (folder, stem) =
                (root.path.parent().unwrap_or(&root.path), root.path.file_stem().unwrap_or_default().to_string_lossy());
            let bind = |(name, image): &(String, PathBuf)| Edit {
                address: entry_of(&[Step::Field("post"), Step::Index(0)], "textures", name),
                change: Change::Text(literal::string(
                    &image.strip_prefix(folder).unwrap_or(image).to_string_lossy().replace('\\', "/"),
                )),
            };
            let flags = self.settings.options.textures.iter().filter(|_| !root.scene.post.is_empty());
            let edits: Vec<_> = flags.map(bind).collect();
            let text = if edits.is_empty() { root.text.clone() } else { edit::apply_all(&root, &edits)?.text };
            save::create_numbered(folder, &stem, "ron", text.as_bytes()).map_err(|error| error.to_string())
        };
        match write() {
            Ok(path) => {
                let rig = self.rig.clone();
                self.open_or_complain(&path);
                (self.rig, self.editor.is_on) = (rig, true);
                self.tell(Ok(format!("Saved and opened {}", path.display())));
            }
            Err(cause) => self.tell(Err(format!("No scene was saved: {cause}"))),
        }
    }
}
