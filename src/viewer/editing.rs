//! The edits that the window offers, as changes to a document's scene files.

use std::path::PathBuf;
use std::sync::Arc;

use super::Settings;
use super::document::Document;
use super::live_scene::Event;
use crate::assets::{editable, paths, save};
use crate::camera::Camera;
use crate::format::scene::edit::{Change, Edit};
use crate::format::scene::{Embedded, Mode, SceneFile, Step, entry_of, field_of, literal};

const STARTER: &str = include_str!("../../shaders/starter.frag");

impl Document {
    pub fn preview(&mut self, file: &Arc<SceneFile>, edit: Edit) -> Result<(), String> {
        // It was asked for while another document was open, or before a reload took the file out.
        if self.snapshot().layout.files.iter().all(|own| own.path != file.path) {
            return Ok(());
        }
        if self.editor.draft_of().is_some_and(|path| *path != *file.path) {
            self.commit()?;
        }
        self.editor.preview(&mut self.live.loader, file, edit)
    }

    pub fn commit(&mut self) -> Result<(), String> {
        self.editor.commit(&mut self.live.loader, &self.files).inspect(|()| self.hand_on_buffer_edits())
    }

    fn hand_on_buffer_edits(&mut self) {
        for edit in std::mem::take(&mut self.editor.buffer_edits) {
            self.set_text(&edit.path, Some(edit.to[..].into()));
            self.events.push(Event::Edited(edit));
        }
    }

    /// Returns whether there was an edit under way.
    pub fn cancel_edit(&mut self) -> bool {
        self.handle_drag = None;
        self.editor.cancel(&mut self.live.loader)
    }

    /// Undoes or redoes, and says which.
    pub fn step(&mut self, redo: bool) -> Result<String, String> {
        self.editor
            .step(&mut self.live.loader, &self.files, &self.live.scene.snapshot.layout.files, redo)
            .inspect(|_| self.hand_on_buffer_edits())
    }

    /// Writes some edits as one step.
    fn make(&mut self, file: &Arc<SceneFile>, edits: impl IntoIterator<Item = Edit>) -> Result<(), String> {
        self.commit()?;
        for edit in edits {
            self.preview(file, edit)?;
        }
        self.commit()
    }

    pub fn change_selected(&mut self, change: Change) -> Result<(), String> {
        let Some(selected) = self.selected() else { return Ok(()) };
        let (file, address) = self.snapshot().layout.source(selected.placement);
        let is_removal = change == Change::Remove;
        self.make(&file.clone(), [Edit { address, change }])?;
        if is_removal {
            self.selection = None;
        }
        Ok(())
    }

    /// As a named view, or as the scene's `camera`.
    pub fn save_view(&mut self, name: Option<&str>, camera: &Camera) -> Result<(), String> {
        let address = name.map_or(vec![Step::Field("camera")], |name| entry_of(&[], "views", name));
        let target = camera.target(self.snapshot().bounds);
        let short = |point: glam::Vec3, resolution: f32| {
            point.to_array().map(|value| literal::rounded(value, resolution)).to_vec()
        };
        let resolution = camera.position.distance(target) / 2000.0;
        let mut fields = vec![
            ("position", short(camera.position, resolution)),
            ("look_at", short(target, resolution)),
            ("fov", vec![literal::rounded(camera.fov, 0.1)]),
        ];
        fields.extend(camera.ortho.map(|height| ("ortho", vec![literal::rounded(height, height / 1000.0)])));
        if camera.mode == Mode::Free {
            fields.push(("up", short(camera.orientation * glam::Vec3::Y, 0.001)));
        }
        let edit = |(field, values)| Edit { address: field_of(&address, field), change: Change::Numbers(values) };
        self.make(&self.snapshot().root.clone(), fields.into_iter().map(edit))
    }

    /// Into the shader that was opened, which is missing or empty.
    pub fn write_starter(&self, settings: &Settings) -> Result<(), String> {
        if settings.read_only {
            return Err("hotset was started with --read-only".to_owned());
        }
        let path = self.live.opening.path();
        save::create(path, STARTER.as_bytes()).map_err(|error| format!("cannot write `{}`: {error}", path.display()))
    }

    /// Writes the scene that stands for a mesh, shader or course scene beside it.
    pub fn write_as_scene(&self, settings: &Settings) -> Result<PathBuf, String> {
        if settings.read_only {
            return Err("hotset was started with --read-only".to_owned());
        }
        let root = &self.snapshot().root;
        let folder = root.path.parent().unwrap_or(&root.path);
        let beside = |(name, image): &(String, PathBuf)| (name.clone(), paths::name_from(folder, image));
        let text =
            editable::scene_text(self.snapshot(), &Vec::from_iter(settings.options.textures.iter().map(beside)))?;
        for Embedded { name, file } in &root.embedded {
            save::create(&folder.join(name), file.text.as_bytes()).map_err(|error| format!("{name}: {error}"))?;
        }
        let stem = root.path.file_stem().unwrap_or_default().to_string_lossy();
        save::create_numbered(folder, &stem, "ron", text.as_bytes()).map_err(|error| error.to_string())
    }
}
