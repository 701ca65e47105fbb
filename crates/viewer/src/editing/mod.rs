//! The edits that the window offers, as changes to a document's scene files.

pub mod arranging;
pub mod editor;
pub mod gizmo;
mod inheritance;
pub mod motion;
pub mod placing;
pub mod reparenting;
pub mod visibility;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec2;

use crate::Settings;
use crate::document::Document;
use crate::document::live_scene::Event;
use crate::editing::gizmo::SnapSteps;
use crate::view::Projection;
use hotset_assets::editable::{self, TextureFlag};
use hotset_assets::extras;
use hotset_assets::staging::StagedFolder;
use hotset_assets::{paths, save};
use hotset_format::scene::edit::{Change, Edit};
use hotset_format::scene::{Embedded, Mode, SceneFile, Step, entry_of, field_of, literal};
use hotset_scene::camera::Camera;
use hotset_scene::model::Model;

const STARTER: &str = include_str!("../../../../shaders/starter.frag");

impl Document {
    /// It may have been asked for while another document was open, or before a reload took the file out.
    fn has_file(&self, file: &SceneFile) -> bool {
        self.snapshot().layout.files.iter().any(|own| own.path == file.path)
    }

    pub fn preview(&mut self, file: &Arc<SceneFile>, edit: Edit) -> Result<(), String> {
        if !self.has_file(file) {
            return Ok(());
        }
        if self.editor.draft_of().is_some_and(|path| *path != *file.path) {
            self.commit()?;
        }
        let edits = self.editor.draft_with(edit);
        self.editor.preview(&mut self.live.loader, file, edits)
    }

    pub fn drag_handle(&mut self, pixel: Vec2, snap: Option<SnapSteps>, projection: &Projection) -> Result<(), String> {
        let Some(drag) = &mut self.handle_drag else { return Ok(()) };
        let Some(edits) = drag.to(pixel, snap, projection) else { return Ok(()) };
        self.editor.preview(&mut self.live.loader, &drag.file, edits)
    }

    pub fn commit(&mut self) -> Result<(), String> {
        self.editor
            .commit(&mut self.live.loader, &self.files, &self.selection)
            .inspect(|()| self.hand_on_buffer_edits())
    }

    fn hand_on_buffer_edits(&mut self) {
        for edit in std::mem::take(&mut self.editor.buffer_edits) {
            self.set_text(&edit.path, Some(edit.to[..].into()));
            self.events.push(Event::Edited(edit));
        }
    }

    /// Returns whether there was an edit or a box under way.
    pub fn cancel_edit(&mut self) -> bool {
        self.handle_drag = None;
        self.editor.cancel(&mut self.live.loader) | self.selection_box.take().is_some()
    }

    /// To what was opened, which is no RON file.
    pub fn has_unsaved_changes(&self) -> bool {
        self.snapshot().root.translated_from.is_some() && self.editor.can_undo_and_redo().0
    }

    pub fn undo_or_redo(&mut self, direction: editor::Direction) -> Result<(), String> {
        let shown = &self.live.scene.snapshot.layout.files;
        self.editor.step(direction, &mut self.live.loader, &self.files, shown, &mut self.selection)?;
        self.hand_on_buffer_edits();
        Ok(())
    }

    /// Writes some edits as one step. No other may be under way.
    pub fn make(&mut self, file: &Arc<SceneFile>, edits: Vec<Edit>) -> Result<(), String> {
        if file.path.ends_with(extras::FILE_NAME) {
            return Err("That was placed by a program, and is in no file".to_owned());
        }
        self.editor.set_draft(file, edits);
        self.commit()
    }

    /// Those that write a camera as a named view, or as the scene's `camera`.
    pub fn view_edits(&self, name: Option<&str>, camera: &Camera) -> Vec<Edit> {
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
        let scene = self.snapshot().scene();
        let written = name.map_or(Some(&scene.camera), |name| scene.views.get(name));
        let was_orthographic = camera.ortho.is_none() && written.is_some_and(|written| written.ortho.is_some());
        let no_ortho = was_orthographic.then(|| Edit { address: field_of(&address, "ortho"), change: Change::Remove });
        fields.into_iter().map(edit).chain(no_ortho).collect()
    }

    /// Those that write the clip which is previewed into each placement that plays it.
    fn clip_edits(&self) -> Vec<Edit> {
        let (snapshot, Some(clip)) = (self.snapshot(), self.clip.as_deref()) else { return Vec::new() };
        let plays_it = |model: &Model| model.clip(Some(clip).filter(|clip| !clip.is_empty())).is_some();
        let places = snapshot.placed(plays_it).map(|(index, _)| snapshot.layout.source(index));
        let change = Change::Text(literal::string(clip));
        let own = places.filter(|(file, _)| file.path == snapshot.root.path);
        own.map(|(_, address)| Edit { address: field_of(&address, "animation"), change: change.clone() }).collect()
    }

    /// Into the shader that was opened, which is missing or empty.
    pub fn write_starter(&self, settings: &Settings) -> Result<(), String> {
        if settings.read_only {
            return Err("hotset was started with --read-only".to_owned());
        }
        let path = self.live.opening.path();
        save::fill_blank(path, STARTER).map_err(|error| format!("cannot write `{}`: {error}", path.display()))
    }

    /// Writes the scene that stands for a mesh, shader or course scene beside it, as it is now seen.
    pub fn write_as_scene(&self, settings: &Settings, camera: &Camera) -> Result<PathBuf, String> {
        if settings.read_only {
            return Err("hotset was started with --read-only".to_owned());
        }
        let root = &self.snapshot().root;
        let folder = root.path.parent().unwrap_or(&root.path);
        let as_named_beside = |(sampler, image): &(String, PathBuf)| TextureFlag {
            sampler: sampler.clone(),
            image: paths::name_from(folder, image),
        };
        let textures: Vec<TextureFlag> = settings.options.textures.iter().map(as_named_beside).collect();
        let mut edits = if root.scene.models.is_empty() { Vec::new() } else { self.view_edits(None, camera) };
        edits.extend(self.clip_edits());
        let text = editable::scene_text(self.snapshot(), &textures, edits)?;
        let stem = root.path.file_stem().unwrap_or_default().to_string_lossy();
        let scene_name = paths::free_name(folder, &stem, ".ron");
        let write = || {
            let staged = StagedFolder::new(folder)?;
            for Embedded { name, file } in &root.embedded {
                let is_there = std::fs::read(folder.join(name)).is_ok_and(|bytes| bytes == file.text.as_bytes());
                if !is_there {
                    staged.write(Path::new(name), file.text.as_bytes())?;
                }
            }
            staged.write(Path::new(&scene_name), text.as_bytes())?;
            staged.commit()
        };
        write().map_err(|error| error.to_string())?;
        Ok(folder.join(scene_name))
    }

    /// Returns the sampler of a `--texture` that changes a model. A scene file has no field that could hold it.
    pub fn texture_flag_on_models<'a>(&self, settings: &'a Settings) -> Option<&'a str> {
        let models = || self.snapshot().models.iter().flatten();
        let mut samplers = settings.options.textures.iter().map(|(sampler, _)| sampler.as_str());
        samplers.find(|sampler| models().any(|model| editable::is_changed_by_texture(model, sampler)))
    }
}
