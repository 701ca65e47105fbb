//! `--control`: commands on standard input, and replies and events on standard output, as JSON lines.

use std::io::BufRead;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use glam::Vec3;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::app::action::{Action, CameraAction};
use crate::app::apply::Outcome;
use crate::app::{App, Wake};
use crate::document::live_scene::Event;
use crate::ui::Panels;
use hotset_assets::opening;
use hotset_format::scene::Mode;
use hotset_platform::terminal::{self, numbers_json};
use hotset_scene::camera::Viewpoint;

/// Of what is selected.
const MOST_LISTED: usize = 1000;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    Load(Map<String, Value>),
    Update(Map<String, Value>),
    Unload {
        id: u64,
    },
    GetCamera {},
    SetCamera {
        position: Option<[f32; 3]>,
        look_at: Option<[f32; 3]>,
        fov: Option<f32>,
        mode: Option<Mode>,
        view: Option<String>,
    },
    GetTime {},
    SetTime {
        time: Option<f64>,
        paused: Option<bool>,
    },
    Restart {},
    Screenshot {
        path: Option<PathBuf>,
    },
    Open {
        path: PathBuf,
    },
    SetText {
        path: PathBuf,
        text: Option<String>,
    },
    Select {
        file: PathBuf,
        line: usize,
    },
    Widgets {},
    Stats {},
    Quit {},
}

pub struct Control {
    /// The lines of standard input, and then `None` at its end.
    lines: Receiver<Option<String>>,
    /// A line that waits for loading to end. The lines after it wait too, so replies keep their order.
    waiting: Option<String>,
    /// Of the placements that `load` adds.
    last_id: u64,
}

impl Control {
    pub fn start(wake: Wake) -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
                let _ = sender.send(Some(hotset_format::text::decode(&line).into_owned()));
                wake();
            }
            let _ = sender.send(None);
            wake();
        });
        Self { lines, waiting: None, last_id: 0 }
    }

    /// Reports events and answers what has come in. Returns whether there was a command.
    pub fn serve(&mut self, events: &[Event], app: &mut App, panels: &mut Panels) -> bool {
        for event in events {
            terminal::json_line(&describe(event));
        }
        let mut served = false;
        while let Some(line) = self.waiting.take().map(Some).or_else(|| self.lines.try_recv().ok()) {
            let Some(line) = line else {
                // No one is left to save the text that `set_text` gave, or to take edits to it.
                app.perform([Action::DropUnsavedText]);
                return true;
            };
            if line.trim().is_empty() {
                continue;
            }
            let mut tag = None;
            let request = serde_json::from_str::<Map<String, Value>>(&line).and_then(|mut object| {
                tag = object.remove("tag");
                Request::deserialize(Value::Object(object))
            });
            // A line is one of the text that was last given.
            let needs_picture = matches!(request, Ok(Request::Screenshot { .. } | Request::Select { .. }));
            let needs_scene = matches!(request, Ok(Request::GetCamera {} | Request::SetCamera { .. }));
            if (needs_picture && !app.document.live.is_settled()) || (needs_scene && !app.document.live.is_loaded) {
                self.waiting = Some(line);
                break;
            }
            let outcome =
                request.map_err(|error| error.to_string()).and_then(|request| self.answer(request, app, panels));
            let (ok, mut reply) = (outcome.is_ok(), outcome.unwrap_or_else(|error| json!({"error": error})));
            reply["ok"] = ok.into();
            if let Some(tag) = tag {
                reply["tag"] = tag;
            }
            terminal::json_line(&reply);
            served = true;
        }
        served
    }

    fn answer(&mut self, request: Request, app: &mut App, panels: &mut Panels) -> Result<Value, String> {
        let action = match request {
            Request::Load(fields) => {
                fields.get("model").ok_or("missing field `model`")?;
                app.apply(Action::Place(self.last_id + 1, fields))?;
                self.last_id += 1;
                return Ok(json!({"id": self.last_id}));
            }
            Request::Update(mut changes) => {
                let id = changes.remove("id").and_then(|id| id.as_u64()).ok_or("missing field `id`")?;
                let mut fields = app.document.extras.get(id)?.clone();
                for (name, value) in changes {
                    match (fields.get_mut(&name), value) {
                        (Some(Value::Object(uniforms)), Value::Object(more)) => uniforms.extend(more),
                        (_, value) => drop(fields.insert(name, value)),
                    }
                }
                Action::Place(id, fields)
            }
            Request::Unload { id } => Action::Unplace(id),
            Request::GetCamera {} => return Ok(camera(app)),
            Request::SetCamera { position, look_at, fov, mode, view } => {
                let [position, look_at] =
                    [position, look_at].map(|point| Some(Vec3::from(point?) + app.document.snapshot().shift));
                let are_finite = position.iter().chain(&look_at).all(|point| point.is_finite());
                if !are_finite || fov.is_some_and(|fov| fov <= 0.0 || fov >= 180.0) {
                    return Err("expected finite numbers, and a `fov` between 0 and 180".to_owned());
                }
                if view.is_some() {
                    let written = Viewpoint { view, ..Viewpoint::default() }.in_scene(app.document.snapshot())?;
                    app.apply(CameraAction::GoTo(Some(written)).into())?;
                }
                CameraAction::Set { position, look_at, fov, mode }.into()
            }
            Request::GetTime {} => {
                return Ok(json!({"time": app.view.clock.time(), "paused": app.view.clock.is_paused()}));
            }
            Request::SetTime { time, paused } => Action::SetTime { time, paused },
            Request::Restart {} => Action::Restart,
            Request::Screenshot { path } => Action::Screenshot(path),
            Request::Open { path } if !path.exists() => return Err(opening::not_there(&path)),
            Request::Open { path } => Action::Open(path),
            Request::SetText { path, text } => Action::SetText(path, text.map(Arc::from)),
            Request::Select { file, line } => Action::SelectLine(file, line),
            Request::Widgets {} => return Ok(json!({"widgets": panels.widgets(app)})),
            Request::Stats {} => return Ok(statistics(app, panels)),
            Request::Quit {} => Action::Quit,
        };
        Ok(match app.apply(action)? {
            Outcome::Saved(path) => json!({"path": path.to_string_lossy()}),
            Outcome::Done | Outcome::Remark(_) => json!({}),
        })
    }
}

fn camera(app: &App) -> Value {
    let (camera, snapshot) = (app.view.rig.camera(), app.document.snapshot());
    let point = |point: Vec3| terminal::point_json(point.as_dvec3(), snapshot.shift);
    json!({
        "position": point(camera.position),
        "look_at": point(camera.target(snapshot.bounds)),
        "up": numbers_json(&(camera.orientation * Vec3::Y).to_array()),
        "fov": camera.fov,
        "ortho": camera.ortho,
        "mode": camera.mode,
    })
}

fn describe(event: &Event) -> Value {
    match event {
        Event::Loaded => json!({"event": "loaded"}),
        Event::Reloaded { files, since } => {
            let files: Vec<_> = files.iter().map(|file| terminal::short_path(file)).collect();
            json!({"event": "reload", "files": files, "ms": since.elapsed().as_micros() as f64 / 1000.0})
        }
        Event::Raised(diagnostic) => {
            let mut event = terminal::diagnostic_json(diagnostic);
            event["event"] = "diagnostic".into();
            event
        }
        Event::Selected(span) => {
            json!({"event": "selected", "file": terminal::short_path(&span.file), "line": span.line()})
        }
        Event::Edited(edit) => {
            json!({"event": "edit", "path": terminal::short_path(&edit.path), "from": edit.from, "text": edit.to})
        }
        Event::Cleared => json!({"event": "cleared"}),
        Event::Notice(message) => json!({"event": "notice", "message": message}),
    }
}

fn statistics(app: &App, panels: &Panels) -> Value {
    let (usage, live) = (app.renderer.gpu.usage(), &app.document.live);
    let (selected, snapshot) = (app.document.selected(), app.document.snapshot());
    let ([left, top, ..], [width, height]) = (app.view.margins, app.view.size());
    json!({
        "loading": !live.is_settled(),
        "refining": app.document.picture.refines_at().is_some(),
        "diagnostics": live.scene.diagnostics().len(),
        "selected": selected.last().map(|last| last.path(snapshot)),
        "selection": Vec::from_iter(selected.all.iter().take(MOST_LISTED).map(|found| found.path(snapshot))),
        "viewport": [left, top, left + width, top + height],
        "browsing": app.document.library.is_busy(),
        "panels_ms": panels.cpu_time.as_secs_f64() * 1000.0,
        "frames": app.timings.drawn,
        "draw_calls": app.timings.draw_calls,
        "passes": app.timings.runs,
        "jobs": live.status.jobs,
        "uploads": app.renderer.uploads(),
        "watches": live.status.watches,
        "gl_objects": usage.objects,
        "gl_bytes": usage.bytes,
    })
}
