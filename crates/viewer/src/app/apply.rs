//! The one place where an action takes effect.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::Vec2;

use crate::app::App;
use crate::app::action::{Action, ArrangeAction};
use crate::app::docks::Panel;
use crate::app::workspace::{Switch, Tool};
use crate::document::Document;
use crate::document::live_scene::Event;
use crate::document::selection::{Choice, Item, Selection};
use crate::editing::arranging::{self, Arrangement, Names};
use crate::editing::editor::Direction;
use crate::editing::gizmo::HandleDrag;
use crate::editing::motion::Movable;
use crate::editing::{reparenting, visibility};
use hotset_assets::loader::Command;
use hotset_assets::opening::Opening;
use hotset_assets::paths;
use hotset_assets::staging::{self, Inputs};
use hotset_format::text::file_name;
use hotset_scene::layout::PlacementId;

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
            Action::DropUnsavedText => {
                if document.drop_unsaved_text() {
                    let notice =
                        "The connection to your editor has ended. The window now shows and edits the files on disk.";
                    document.events.push(Event::Notice(notice.to_owned()));
                    self.tell(notice.to_owned(), true);
                }
            }
            Action::RereadAll => document.live.loader.send(Command::RereadAll),
            Action::SetText(path, text) => document.set_text(&absolute(&path)?, text),
            Action::Place(id, fields) => {
                let text = document.extras.place(id, fields, document.live.opening.path())?;
                document.live.loader.send(Command::Extra(id, Some(text)));
            }
            Action::Unplace(id) => {
                document.extras.remove(id)?;
                document.live.loader.send(Command::Extra(id, None));
            }
            Action::Screenshot(path) => return self.save_screenshot(path).map(Outcome::Saved),
            Action::BackOut => self.back_out()?,
            Action::Quit => self.quits = true,

            Action::Toggle(switch) => return Ok(self.set(switch, !self.workspace.is_on(switch))),
            Action::Set(switch, on) => return Ok(self.set(switch, on)),
            Action::ToggleTool(tool) => {
                workspace.tool = if workspace.tool == tool { Tool::Select } else { tool };
                document.measured.clear();
            }
            // In a drag, Ctrl is held for snapping, and a key beside it is a slip.
            Action::SetGizmoMode(_) | Action::Arrange(_) | Action::Undo | Action::Redo
                if document.handle_drag.is_some() => {}
            Action::SetGizmoMode(mode) => workspace.gizmo_mode = mode,
            Action::SetSnapSteps(steps) => workspace.snap = steps,
            Action::Dock(action) => workspace.docks.apply(action),
            Action::Browse(assets) => document.library.in_view = assets,
            Action::ShowTexture(texture) => document.texture = texture,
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

            Action::Click(pixel, _) if workspace.tool == Tool::Measure => self.measure_to(pixel),
            Action::Click(pixel, choice) => self.click_to_select(pixel, choice),
            Action::GoInside if workspace.tool == Tool::Measure => {}
            Action::GoInside => self.go_inside(),
            Action::DragBox(corners) => document.selection_box = Some(corners),
            Action::SelectBox(choice) => {
                if let Some(corners) = document.selection_box.take() {
                    self.select_many(Some(corners), choice);
                }
            }
            Action::SelectAll => self.select_many(None, Choice::Only),
            Action::Select(items, choice) => self.select(items, choice),
            Action::SelectLine(path, line) => document.select_line(&absolute(&path)?, line)?,
            Action::ToggleTick(piece) => {
                let is_shown = !document.visibility.is_ticked(piece);
                Rc::make_mut(&mut document.visibility).tick([piece], is_shown);
            }
            Action::HideSelected => {
                let pieces = document.outlined_pieces();
                Rc::make_mut(&mut document.visibility).tick(pieces, false);
                document.selection = Selection::default();
            }
            Action::ToggleIsolation => {
                let pieces = if document.visibility.isolates() { Vec::new() } else { document.outlined_pieces() };
                Rc::make_mut(&mut document.visibility).isolate(pieces);
            }
            Action::ShowEverything => document.visibility = Rc::default(),

            Action::Preview(file, edit) => document.preview(&file, edit)?,
            Action::GrabHandle(pixel) => self.grab_handle(pixel)?,
            Action::DragHandle { pixel, inverts_snapping } => {
                let snap = (workspace.is_on(Switch::Snapping) != inverts_snapping).then_some(workspace.snap);
                document.drag_handle(pixel, snap, &self.view.projection(document.snapshot()))?;
            }
            Action::Commit => {
                document.handle_drag = None;
                document.commit()?;
            }
            Action::CancelEdit => drop(document.cancel_edit()),
            Action::Arrange(action) => return self.arrange(action),
            Action::Undo => return document.undo_or_redo(Direction::Undo).map(|()| Outcome::Remark("Undone".into())),
            Action::Redo => return document.undo_or_redo(Direction::Redo).map(|()| Outcome::Remark("Redone".into())),
            Action::SaveView(name) => self.save_view(name)?,
            Action::AddView => {
                let name = Names::of(document.snapshot().scene()).fresh("view");
                self.save_view(Some(name.clone()))?;
                self.select(vec![Item::View(name.into())], Choice::Only);
            }
            Action::WriteStarter => document.write_starter(&self.settings)?,
            Action::Export(kind) => {
                self.finish_edit()?;
                self.start_export(kind)?;
            }
            Action::CloseExportReport => self.export_report = None,
            Action::SaveAsScene => return self.save_as_scene(),
        }
        Ok(Outcome::Done)
    }

    fn open(&mut self, path: &Path) -> Result<Outcome, String> {
        self.document = Document::open(Opening::choose(path)?, &self.settings, &mut self.renderer, &self.wake);
        self.view = self.view.anew();
        self.has_news = true;
        Ok(Outcome::Remark(format!("Opened {}", file_name(path))))
    }

    fn save_as_scene(&mut self) -> Result<Outcome, String> {
        self.finish_edit()?;
        let saved = self.document.write_as_scene(&self.settings, self.view.rig.camera());
        let path = saved.map_err(|cause| format!("No scene was saved: {cause}"))?;
        let unbound_sampler = self.document.texture_flag_on_models(&self.settings).map(str::to_owned);
        let rig = self.view.rig.clone();
        self.open(&path)?;
        self.view.rig = rig;
        self.workspace.set(Switch::Editing, true);
        let saved = format!("Saved and opened {}", path.display());
        let Some(sampler) = unbound_sampler else { return Ok(Outcome::Remark(saved)) };
        self.tell(
            format!("{saved}. It needs `--texture {sampler}` again; an export to a folder would include that"),
            true,
        );
        Ok(Outcome::Done)
    }

    fn save_screenshot(&mut self, path: Option<PathBuf>) -> Result<PathBuf, String> {
        let Some(path) = path else {
            let stem = chrono::Local::now().format("hotset-%Y%m%d-%H%M%S").to_string();
            let picture = self.screenshot();
            let saved = staging::write_numbered(&self.settings.output_folder, &stem, "png", &picture);
            return saved.map_err(|error| format!("Cannot save a screenshot here: {error}"));
        };
        let unwritable = |cause: String| format!("cannot write `{}`: {cause}", path.display());
        if image::ImageFormat::from_path(&path).ok() != Some(image::ImageFormat::Png) {
            return Err(unwritable("the name must end in .png".to_owned()));
        }
        Inputs::new(self.document.live.loader.files()).check_output(&path)?;
        staging::write_file(&path, &[self.screenshot()]).map_err(|error| unwritable(error.to_string()))?;
        Ok(path)
    }

    fn back_out(&mut self) -> Result<(), String> {
        let (document, workspace) = (&mut self.document, &mut self.workspace);
        if document.cancel_edit() {
            return Ok(());
        }
        if self.export_report.take().is_some() {
            return Ok(());
        }
        if let Some(switch) = [Switch::Palette, Switch::Help].into_iter().find(|&switch| workspace.is_on(switch)) {
            workspace.set(switch, false);
        } else if workspace.tool != Tool::Select {
            workspace.tool = Tool::Select;
            document.measured.clear();
        } else if document.texture.take().is_none() && self.view.target_view.take().is_none() {
            let has_selection = !document.selected().all.is_empty();
            document.selection = Selection::default();
            // Esc is pressed freely while editing.
            let is_last = !has_selection && !workspace.is_on(Switch::Editing);
            if is_last && document.has_unsaved_changes() {
                return Err("Your changes are in no file yet. Use File > Save as scene, or File > Quit.".to_owned());
            }
            self.quits = is_last;
        }
        Ok(())
    }

    fn set(&mut self, switch: Switch, on: bool) -> Outcome {
        let needs_panels = matches!(switch, Switch::Panels | Switch::Help | Switch::Palette);
        self.workspace.set(switch, on && (self.settings.ui || !needs_panels));
        match switch {
            Switch::Help | Switch::Palette => self.workspace.set(Switch::Panels, self.settings.ui),
            Switch::Before if on && self.document.live.before.is_none() => {
                return Outcome::Remark("Nothing has been saved yet, so there is no \"before\"".to_owned());
            }
            _ => {}
        }
        Outcome::Done
    }

    /// For what the user has picked.
    pub fn select(&mut self, items: Vec<Item>, choice: Choice) {
        let document = &mut self.document;
        document.selection = document.selection.with(items, choice, &document.live.scene);
        if let Some(last) = document.selected().last() {
            let (file, address) = last.source(document.snapshot());
            document.events.push(Event::Selected(file.span(&address)));
            self.workspace.set(Switch::Panel(Panel::Inspector), true);
        }
    }

    fn measure_to(&mut self, pixel: Vec2) {
        let document = &mut self.document;
        let Some(hit) = document.picture.pick(&mut self.renderer, pixel) else { return };
        document.measured.truncate(document.measured.len() % 2);
        document.measured.extend(hit.point.map(|(point, _)| point));
    }

    fn grab_handle(&mut self, pixel: Vec2) -> Result<(), String> {
        self.finish_edit()?;
        let (selected, snapshot) = (self.document.selected(), self.document.snapshot());
        let Some((gizmo, last)) = self.gizmo().zip(selected.last()) else { return Ok(()) };
        let moved =
            selected.all.iter().filter_map(|&found| Movable::new(found, snapshot, self.document.picture.time()));
        let file = last.source(snapshot).0.clone();
        self.document.handle_drag = HandleDrag::new(gizmo, file, moved.collect(), pixel, self.view.scale);
        Ok(())
    }

    /// Writes any edit that is under way, and waits until the scene shows all that was written.
    fn finish_edit(&mut self) -> Result<(), String> {
        self.document.commit()?;
        self.document.live.wait_for_commands();
        self.document.events = self.update(self.upload_time());
        Ok(())
    }

    fn arrange(&mut self, action: ArrangeAction) -> Result<Outcome, String> {
        if !self.workspace.is_on(Switch::Editing) {
            if !matches!(action, ArrangeAction::Add(..)) {
                return Err(self.keymap.relabel("Switch on Edit mode (T) to change the scene"));
            }
            self.workspace.set(Switch::Editing, true);
        }
        self.finish_edit()?;
        let (scene, selected) = (self.document.live.scene.clone(), self.document.selected());
        let (snapshot, gone) = (&scene.snapshot, "That is no longer in the scene");
        let mut host = selected.last().and_then(|last| last.host(snapshot));
        let stays_hidden = matches!(action, ArrangeAction::Duplicate)
            && self.document.outlined_pieces().into_iter().all(|piece| !self.document.visibility.is_ticked(piece));
        let arrangement = match action {
            ArrangeAction::Add(asset, pixel) => {
                host = None;
                self.addition(&asset, pixel.unwrap_or(self.view.extent() / 2.0))
            }
            ArrangeAction::Duplicate => arranging::duplicate(&selected, snapshot)?,
            ArrangeAction::Delete => arranging::remove(&selected, snapshot)?,
            ArrangeAction::Group => reparenting::group(&selected, snapshot)?,
            ArrangeAction::Reparent(parent) => {
                let parent = parent.map(|id| snapshot.layout.find(id).ok_or(gone)).transpose()?;
                reparenting::reparent(&selected, parent, snapshot)?
            }
            ArrangeAction::Rename(item, name) => {
                let found = item.find(snapshot).ok_or(gone)?;
                host = found.host(snapshot);
                arranging::rename(found, name.trim(), snapshot)?
            }
            ArrangeAction::DropToSurface => self.drop_to_surface()?,
        };
        self.make(&arrangement, host.map(|host| snapshot.layout.placements[host].id))?;
        let document = &mut self.document;
        if arrangement.relocations.is_empty() {
            let pieces = document.outlined_pieces();
            let visibility = Rc::make_mut(&mut document.visibility);
            visibility.tick(pieces.iter().copied().filter(|_| stays_hidden), false);
            visibility.isolate_also(pieces);
        } else {
            let carried = visibility::carried_over(&document.visibility, &arrangement, snapshot, document.snapshot());
            document.visibility = Rc::new(carried);
        }
        Ok(arrangement.remark.map_or(Outcome::Done, Outcome::Remark))
    }

    /// `host` brings in its file.
    fn make(&mut self, arrangement: &Arrangement, host: Option<PlacementId>) -> Result<(), String> {
        let Arrangement { file, edits, selects, .. } = arrangement;
        self.document.make(file, edits.clone())?;
        // It may say that an earlier try was refused.
        self.note = None;
        self.finish_edit()?;
        if let Some(addresses) = selects {
            self.select(self.document.items_at(&file.path, addresses, host), Choice::Only);
        }
        Ok(())
    }

    fn save_view(&mut self, name: Option<String>) -> Result<(), String> {
        self.finish_edit()?;
        let (file, edits) =
            (self.document.snapshot().root.clone(), self.document.view_edits(name.as_deref(), self.view.rig.camera()));
        self.make(&Arrangement::new(file, edits), None)
    }
}
