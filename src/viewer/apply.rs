//! The one place where an action takes effect.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec2;

use super::action::{Action, CameraAction};
use super::app::App;
use super::document::Document;
use super::gizmo::{self, HandleDrag};
use super::live_scene::LiveScene;
use super::workspace::{Switch, Tool};
use crate::assets::loader::Command;
use crate::assets::opening::Opening;
use crate::assets::{paths, save};
use crate::format::scene::literal;
use crate::format::text::file_name;
use crate::scene::Piece;

const ORBIT_RADIANS_A_POINT: f32 = 0.006;

pub enum Outcome {
    Done,
    /// Worth telling someone at the window.
    Remark(String),
    Saved(PathBuf),
}

fn absolute(path: &Path) -> Result<PathBuf, String> {
    paths::absolute(path).map_err(|error| format!("cannot use `{}`: {error}", path.display()))
}

impl App {
    /// An action that fails says why, and leaves the files as they were.
    pub fn apply(&mut self, action: Action) -> Result<Outcome, String> {
        let (document, workspace) = (&mut self.document, &mut self.workspace);
        match action {
            Action::Open(path) => return self.open(&path),
            Action::RereadAll => document.live.loader.send(Command::RereadAll),
            Action::SetText(path, text) => document.set_text(&absolute(&path)?, text),
            Action::Place(id, fields) => {
                let scene = document.extras.place(id, fields, document.live.opening.path())?;
                document.live.loader.send(Command::Extras(Arc::new(scene)));
            }
            Action::Unplace(id) => {
                let scene = document.extras.remove(id, document.live.opening.path())?;
                document.live.loader.send(Command::Extras(Arc::new(scene)));
            }
            Action::Screenshot(path) => return self.save_screenshot(path).map(Outcome::Saved),
            Action::BackOut => self.back_out(),
            Action::Quit => self.quits = true,

            Action::Toggle(switch) => return Ok(self.set(switch, !self.workspace.is_on(switch))),
            Action::Set(switch, on) => return Ok(self.set(switch, on)),
            Action::ToggleTool(tool) => {
                workspace.tool = if workspace.tool == tool { Tool::Select } else { tool };
                document.measured.clear();
            }
            // In a drag, Ctrl is held for snapping, and a key beside it is a slip.
            Action::SetGizmoMode(_) | Action::ChangeSelected(_) | Action::Undo | Action::Redo
                if document.handle_drag.is_some() => {}
            Action::SetGizmoMode(mode) => workspace.gizmo_mode = mode,
            Action::SetDebugView(view) => self.view.debug_view = view,
            Action::ShowTarget(view) => self.view.target_view = view,
            Action::TogglePin => return Ok(Outcome::Remark(document.live.toggle_pin().to_owned())),
            Action::ToggleWipe => document.wipe = document.wipe.xor(Some(0.5)),
            Action::MoveWipe(share) => document.wipe = Some(share.clamp(0.0, 1.0)),

            Action::Camera(action) => return Ok(self.move_camera(action)),
            Action::Pointer(action) => self.view.point(action),
            Action::SetTime { time, paused } => self.view.clock.set(time, paused),
            Action::TogglePause => self.view.clock.set(None, Some(!self.view.clock.is_paused())),
            Action::Restart => {
                self.view.clock.set(Some(0.0), None);
                self.view.clock.restart_frames();
            }
            Action::ShaderKey { code, is_down } => self.view.set_key(code, is_down),
            Action::PreviewClip(clip) => document.clip = clip,

            Action::Click(pixel) => self.click(pixel),
            Action::Select(piece) => document.select(piece),
            Action::SelectLine(path, line) => document.select_line(&absolute(&path)?, line)?,
            Action::ToggleTick(piece) => Rc::make_mut(&mut document.visibility).toggle_tick(piece),
            Action::ToggleIsolation(piece) => Rc::make_mut(&mut document.visibility).toggle_isolation(piece),
            Action::ShowEverything => document.visibility = Rc::default(),

            Action::Preview(file, edit) => document.preview(&file, edit)?,
            Action::GrabHandle(pixel) => self.grab_handle(pixel)?,
            Action::DragHandle { pixel, inverts_snapping } => {
                let snaps = workspace.is_on(Switch::Snapping) != inverts_snapping;
                let projection = self.view.projection(document.snapshot());
                if let Some((file, edit)) =
                    document.handle_drag.as_mut().and_then(|drag| drag.to(pixel, snaps, &projection))
                {
                    document.preview(&file, edit)?;
                }
            }
            Action::Commit => {
                document.handle_drag = None;
                document.commit()?;
            }
            Action::CancelEdit => drop(document.cancel_edit()),
            Action::ChangeSelected(change) if workspace.is_on(Switch::Editing) => document.change_selected(change)?,
            Action::ChangeSelected(_) => {}
            Action::Undo => return document.step(false).map(Outcome::Remark),
            Action::Redo => return document.step(true).map(Outcome::Remark),
            Action::SaveView(name) => document.save_view(name.as_deref(), self.view.rig.camera())?,
            Action::WriteStarter => document.write_starter(&self.settings)?,
            Action::SaveAsScene => return self.save_as_scene(),
        }
        Ok(Outcome::Done)
    }

    fn open(&mut self, path: &Path) -> Result<Outcome, String> {
        let live = LiveScene::start(Opening::choose(path)?, &self.settings, &mut self.renderer, self.wake.clone());
        self.document = Document::new(live, self.settings.read_only);
        self.view = self.view.anew();
        self.has_news = true;
        Ok(Outcome::Remark(format!("Opened {}", file_name(path))))
    }

    fn save_as_scene(&mut self) -> Result<Outcome, String> {
        let path =
            self.document.write_as_scene(&self.settings).map_err(|cause| format!("No scene was saved: {cause}"))?;
        let rig = self.view.rig.clone();
        self.open(&path)?;
        self.view.rig = rig;
        self.workspace.set(Switch::Editing, true);
        Ok(Outcome::Remark(format!("Saved and opened {}", path.display())))
    }

    fn save_screenshot(&mut self, path: Option<PathBuf>) -> Result<PathBuf, String> {
        let Some(path) = path else {
            let stem = chrono::Local::now().format("hotset-%Y%m%d-%H%M%S").to_string();
            let saved = save::create_numbered(Path::new(""), &stem, "png", &self.screenshot());
            return saved.map_err(|error| format!("Cannot save a screenshot here: {error}"));
        };
        let unwritable = |cause: String| format!("cannot write `{}`: {cause}", path.display());
        if image::ImageFormat::from_path(&path).ok() != Some(image::ImageFormat::Png) {
            return Err(unwritable("the name must end in .png".to_owned()));
        }
        std::fs::write(&path, self.screenshot()).map_err(|error| unwritable(error.to_string()))?;
        Ok(path)
    }

    fn back_out(&mut self) {
        if self.document.cancel_edit() {
            return;
        }
        if self.workspace.is_on(Switch::Help) {
            self.workspace.set(Switch::Help, false);
        } else if self.workspace.tool != Tool::Select {
            self.workspace.tool = Tool::Select;
            self.document.measured.clear();
        } else if self.view.target_view.take().is_none() {
            self.quits = true;
        }
    }

    fn set(&mut self, switch: Switch, on: bool) -> Outcome {
        let needs_panels = matches!(switch, Switch::Panels | Switch::Help);
        self.workspace.set(switch, on && (self.settings.ui || !needs_panels));
        match switch {
            Switch::Help => self.workspace.set(Switch::Panels, self.settings.ui),
            Switch::Before if on && self.document.live.before.is_none() => {
                return Outcome::Remark("Nothing has been saved yet, so there is no \"before\"".to_owned());
            }
            _ => {}
        }
        Outcome::Done
    }

    fn click(&mut self, pixel: Vec2) {
        let document = &mut self.document;
        let Some(hit) = document.picture.pick(&mut self.renderer, pixel) else { return };
        if self.workspace.tool == Tool::Measure {
            document.measured.truncate(document.measured.len() % 2);
            document.measured.extend(hit.point.map(|(point, _)| point));
            return;
        }
        let layout = &document.snapshot().layout;
        let can_be_selected = |&id: &_| layout.find(id).is_some_and(|index| !layout.placements[index].fixed);
        let placement = hit.placement.map(|(id, _)| id).filter(can_be_selected);
        document.select(placement.map(|placement| Piece { placement, node: None }));
    }

    fn grab_handle(&mut self, pixel: Vec2) -> Result<(), String> {
        let handle = gizmo::nearest(&self.handles(), pixel, self.view.scale).cloned();
        let Some((handle, selected)) = handle.zip(self.document.selected()) else { return Ok(()) };
        self.document.commit()?;
        let drag = HandleDrag::new(&self.document.snapshot().layout, selected.placement, handle, pixel);
        self.document.handle_drag = Some(drag);
        Ok(())
    }

    fn move_camera(&mut self, action: CameraAction) -> Outcome {
        let (aspect, extent) = (self.view.aspect(), self.view.extent());
        let (document, rig) = (&mut self.document, &mut self.view.rig);
        match action {
            CameraAction::Steer(steering, seconds) => rig.take_over().steer(&steering, seconds),
            CameraAction::Look(by) => rig.take_over().look(by),
            CameraAction::Pivot(pixel) => {
                // Where there is no surface, a point as far away as the selection or the scene.
                let surface = document.picture.pick(&mut self.renderer, pixel).and_then(|hit| hit.point);
                self.view.pivot =
                    surface.map_or_else(|| rig.camera().target(document.bounds_of_interest()), |(point, _)| point);
            }
            CameraAction::Orbit(by) => {
                rig.take_over().orbit(self.view.pivot, by / self.view.scale * ORBIT_RADIANS_A_POINT)
            }
            CameraAction::Pan(by) => rig.take_over().pan(self.view.pivot, by / extent.y),
            CameraAction::Zoom(notches) => rig.take_over().zoom(notches),
            CameraAction::ChangeSpeed(notches) => {
                rig.take_over().change_speed(notches);
                let speed = rig.camera().speed;
                return Outcome::Remark(format!("Speed: {} units a second", literal::rounded(speed, speed / 10.0)));
            }
            CameraAction::NextMode => {
                rig.take_over().next_mode();
                return Outcome::Remark(format!("Camera: {:?}", rig.camera().mode));
            }
            CameraAction::Frame => rig.take_over().frame(document.bounds_of_interest(), aspect),
            CameraAction::GoTo(view) => {
                let written = view.unwrap_or(document.snapshot().scene().camera);
                rig.go_to(&written, document.snapshot(), aspect);
            }
            CameraAction::Set { position, look_at, fov, mode } => {
                let camera = rig.take_over();
                camera.position = position.unwrap_or(camera.position);
                camera.fov = fov.unwrap_or(camera.fov);
                if let Some(target) = look_at {
                    camera.face(target - camera.position);
                }
                camera.set_mode(mode.unwrap_or(camera.mode));
            }
        }
        Outcome::Done
    }
}
