//! `--control`: commands on standard input, and replies and events on standard output, as JSON lines.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use glam::Vec3;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::app::App;
use super::session::Event;
use super::window::Waker;
use crate::assets::loader::Command;
use crate::assets::opening;
use crate::format::diagnostic::Place;
use crate::format::scene::{self, Mode, literal};
use crate::terminal::{self, numbers_json};

/// Stands for the file that would hold the placements loaded this way.
pub const FILE_NAME: &str = "<control>";
const PLACEMENT_FIELDS: [&str; 9] =
    ["model", "name", "position", "rotation", "scale", "spin", "visible", "animation", "uniforms"];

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
    Screenshot {
        path: Option<PathBuf>,
    },
    Open {
        path: PathBuf,
    },
    Stats {},
    Quit {},
}

pub struct Control {
    lines: Receiver<String>,
    /// A line that waits for loading to end. The lines after it wait too, so replies keep their order.
    waiting: Option<String>,
    /// The fields of each placement, by id.
    placements: BTreeMap<u64, Map<String, Value>>,
    last_id: u64,
}

impl Control {
    pub fn start(waker: Waker) -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
                let _ = sender.send(crate::format::text::decode(&line).into_owned());
                waker.wake();
            }
        });
        Self { lines, waiting: None, placements: BTreeMap::new(), last_id: 0 }
    }

    /// Reports events and answers what has come in. Returns whether there was a command.
    pub fn serve(&mut self, app: &mut App) -> bool {
        app.events.iter().for_each(|event| terminal::json_line(&describe(event)));
        let mut served = false;
        while let Some(line) =
            self.waiting.take().or_else(|| self.lines.try_iter().find(|line| !line.trim().is_empty()))
        {
            let mut tag = None;
            let request = serde_json::from_str::<Map<String, Value>>(&line).and_then(|mut object| {
                tag = object.remove("tag");
                Request::deserialize(Value::Object(object))
            });
            let needs_picture = matches!(request, Ok(Request::Screenshot { .. }));
            let needs_scene = matches!(request, Ok(Request::GetCamera {} | Request::SetCamera { .. }));
            if (needs_picture && !app.session.is_settled()) || (needs_scene && !app.session.is_loaded) {
                self.waiting = Some(line);
                break;
            }
            let outcome = request.map_err(|error| error.to_string()).and_then(|request| self.answer(request, app));
            let (ok, mut reply) = (outcome.is_ok(), outcome.unwrap_or_else(|error| json!({"error": error})));
            reply["ok"] = ok.into();
            tag.into_iter().for_each(|tag| reply["tag"] = tag);
            terminal::json_line(&reply);
            served = true;
        }
        served
    }

    fn answer(&mut self, request: Request, app: &mut App) -> Result<Value, String> {
        match request {
            Request::Load(fields) => {
                fields.get("model").ok_or("missing field `model`")?;
                self.place(self.last_id + 1, fields, app)?;
                self.last_id += 1;
                return Ok(json!({"id": self.last_id}));
            }
            Request::Update(mut changes) => {
                let id = changes.remove("id").and_then(|id| id.as_u64()).ok_or("missing field `id`")?;
                let mut fields = self.placements.get(&id).cloned().ok_or_else(|| unknown_id(id))?;
                for (name, value) in changes {
                    match (fields.get_mut(&name), value) {
                        (Some(Value::Object(uniforms)), Value::Object(more)) => uniforms.extend(more),
                        (_, value) => drop(fields.insert(name, value)),
                    }
                }
                self.place(id, fields, app)?;
            }
            Request::Unload { id } => {
                self.placements.remove(&id).ok_or_else(|| unknown_id(id))?;
                self.send_placements(app)?;
            }
            Request::GetCamera {} => {
                let (camera, point) = (app.rig.camera(), |point: Vec3| numbers_json(&point.to_array()));
                let (look_at, up) = (camera.target(app.stage().snapshot.bounds), camera.orientation * Vec3::Y);
                return Ok(
                    json!({"position": point(camera.position), "look_at": point(look_at), "up": point(up), "fov": camera.fov, "mode": camera.mode}),
                );
            }
            Request::SetCamera { position, look_at, fov, mode, view } => {
                if fov.is_some_and(|fov| fov <= 0.0 || fov >= 180.0)
                    || position.iter().chain(&look_at).flatten().any(|value| !value.is_finite())
                {
                    return Err("expected finite numbers, and a `fov` between 0 and 180".to_owned());
                } else if view.is_some() {
                    app.go_to(
                        &crate::camera::Viewpoint { view, ..Default::default() }.in_scene(&app.stage().snapshot)?,
                    );
                }
                let camera = app.rig.take_over();
                (camera.position, camera.fov) =
                    (position.map_or(camera.position, Vec3::from), fov.unwrap_or(camera.fov));
                look_at.into_iter().for_each(|target| camera.face(Vec3::from(target) - camera.position));
                mode.into_iter().for_each(|mode| camera.set_mode(mode));
            }
            Request::GetTime {} => return Ok(json!({"time": app.clock.time(), "paused": app.clock.is_paused()})),
            Request::SetTime { time, paused } => {
                app.clock.set(time.unwrap_or(app.clock.time()), paused.unwrap_or(app.clock.is_paused()))
            }
            Request::Screenshot { path: None } => return Ok(json!({"path": app.save_screenshot()?.to_string_lossy()})),
            Request::Screenshot { path: Some(path) }
                if image::ImageFormat::from_path(&path).ok() != Some(image::ImageFormat::Png) =>
            {
                return Err(format!("cannot write `{}`: the name must end in .png", path.display()));
            }
            Request::Screenshot { path: Some(path) } => {
                std::fs::write(&path, app.screenshot())
                    .map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
                return Ok(json!({"path": path}));
            }
            Request::Open { path } if !path.exists() => return Err(opening::not_there(&path)),
            Request::Open { path } => {
                app.open(&path)?;
                self.placements.clear();
            }
            Request::Stats {} => return Ok(statistics(app)),
            Request::Quit {} => app.quits = true,
        }
        Ok(json!({}))
    }

    /// Fields that a scene would not accept change nothing.
    fn place(&mut self, id: u64, fields: Map<String, Value>, app: &mut App) -> Result<(), String> {
        if let Some(name) = fields.keys().find(|name| !PLACEMENT_FIELDS.contains(&&name[..])) {
            return Err(format!("unknown field `{name}`{}", crate::format::text::suggestion(name, PLACEMENT_FIELDS)));
        }
        let old = self.placements.insert(id, fields);
        self.send_placements(app).inspect_err(|_| {
            self.placements.remove(&id);
            self.placements.extend(old.map(|old| (id, old)));
        })
    }

    /// As a scene of their own beside the opened file, so that they load and reload like any others.
    fn send_placements(&self, app: &mut App) -> Result<(), String> {
        let placement = |fields: &Map<String, Value>| {
            format!(
                "({}),\n",
                fields.iter().map(|(name, value)| format!("{name}: {}", to_ron(value))).collect::<Vec<_>>().join(", ")
            )
        };
        let text = format!("(models: [\n{}])", self.placements.values().map(placement).collect::<String>());
        let path = app.session.opening.path().with_file_name(FILE_NAME).into();
        let file = scene::translated(&path, text, vec![Place::whole(&path); self.placements.len()])
            .map_err(|error| error.message)?;
        app.session.loader.send(Command::Extras(Arc::new(file)));
        Ok(())
    }
}

fn unknown_id(id: u64) -> String {
    format!("no model has the id {id}")
}

fn to_ron(value: &Value) -> String {
    match value {
        Value::String(text) => literal::string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(to_ron).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entry = |(name, value): (&String, &Value)| format!("{}: {}", literal::string(name), to_ron(value));
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        Value::Null => "None".to_owned(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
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
        Event::Cleared => json!({"event": "cleared"}),
        Event::Notice(message) => json!({"event": "notice", "message": message}),
    }
}

fn statistics(app: &App) -> Value {
    let (usage, session) = (app.renderer.gpu.usage(), &app.session);
    json!({
        "loading": !session.is_settled(),
        "diagnostics": session.stage.diagnostics.len(),
        "selected": app.inspection.selected_index.map(|index| session.stage.snapshot.layout.path(index)),
        "frames": app.timings.drawn,
        "draw_calls": app.timings.draw_calls,
        "jobs": session.status.jobs,
        "uploads": app.renderer.uploads(),
        "watches": session.status.watches,
        "gl_objects": usage.objects,
        "gl_bytes": usage.bytes,
    })
}
