//! The process that loads and compiles for the language server, as the window would. A driver may crash in it.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use serde::Deserialize;
use serde_json::{Value, json};

use super::mentions::Language;
use hotset_assets::loader::{Command, Loader, Watching};
use hotset_assets::opening::Opening;
use hotset_assets::paths;
use hotset_format::diagnostic::{self, Diagnostic};
use hotset_format::glsl::ShaderStage;
use hotset_format::scene::{self, SceneFile, literal, recover};
use hotset_format::text::file_name;
use hotset_platform::terminal;
use hotset_render::{GpuScene, Renderer};
use hotset_scene::Snapshot;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
enum Request {
    SetText {
        path: PathBuf,
        text: Option<Arc<str>>,
    },
    /// It is answered under this number, and again whenever a file on the disk changes the answer.
    Check {
        number: u64,
        roots: Vec<PathBuf>,
    },
}

enum Input {
    Request(Request),
    Loaded,
    End,
}

struct Root {
    loader: Loader,
    is_idle: bool,
    snapshot: Option<Arc<Snapshot>>,
    /// Keeps what has been compiled.
    scene: Option<GpuScene>,
    diagnostics: Vec<Diagnostic>,
}

/// An open scene as far as it can be read.
struct Recovered {
    last_read: SceneFile,
    errors: Vec<Diagnostic>,
}

struct Checker<'a> {
    renderer: Option<&'a mut Renderer>,
    wake: Sender<Input>,
    roots: BTreeMap<PathBuf, Root>,
    texts: BTreeMap<PathBuf, Arc<str>>,
    scenes: BTreeMap<PathBuf, Recovered>,
    number: u64,
}

/// Without a renderer, all but the driver's findings.
pub fn run(renderer: Result<&mut Renderer, String>) {
    let (wake, inputs) = mpsc::channel();
    let from_server = wake.clone();
    std::thread::spawn(move || {
        for line in std::io::stdin().lock().lines().map_while(Result::ok) {
            let _ = serde_json::from_str(&line).map(|request| from_server.send(Input::Request(request)));
        }
        from_server.send(Input::End)
    });
    let renderer = renderer.inspect_err(|cause| terminal::json_line(&json!({"without_driver": cause}))).ok();
    let mut checker =
        Checker { renderer, wake, roots: BTreeMap::new(), texts: BTreeMap::new(), scenes: BTreeMap::new(), number: 0 };
    let mut last_answer = Value::Null;
    while let Ok(first) = inputs.recv() {
        // What has been typed over since is never looked at.
        let (mut texts, mut wanted) = (BTreeMap::new(), None);
        for input in [first].into_iter().chain(inputs.try_iter()) {
            match input {
                Input::Request(Request::SetText { path, text }) => drop(texts.insert(path, text)),
                Input::Request(Request::Check { number, roots }) => wanted = Some((number, roots)),
                Input::Loaded => {}
                Input::End => return,
            }
        }
        texts.into_iter().for_each(|(path, text)| checker.set_text(path, text));
        wanted.into_iter().for_each(|(number, roots)| checker.set_roots(number, &roots));
        if let Some(answer) = checker.answer().filter(|answer| *answer != last_answer) {
            terminal::json_line(&answer);
            last_answer = answer;
        }
    }
}

/// What to open for a file, and the made-up files that this needs. A shader that nothing names goes on a quad.
fn opening_for(path: &Path) -> (PathBuf, Vec<(PathBuf, String)>) {
    let (name, beside) = (file_name(path), |ending| path.with_file_name(format!(".{}.{ending}", file_name(path))));
    let pass = |shader: String| (beside("ron"), format!("(passes: [(shader: {})])", literal::string(&shader)));
    match (Language::of(path), ShaderStage::of(&name)) {
        (Some(Language::Scene | Language::Model), _) | (_, Some(ShaderStage::Fragment)) => {
            (path.to_owned(), Vec::new())
        }
        (_, Some(_)) => (beside("ron"), vec![pass(name)]),
        (_, None) => {
            let user = (beside("frag"), format!("#include \"{name}\"\n#define main hotset_main\n"));
            (beside("ron"), vec![pass(file_name(&user.0)), user])
        }
    }
}

/// A shader that nothing names is checked without its model and its other stages, so only its compiler is heard.
fn of_lone_shader(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|said| said.is_error() && !said.message.contains(hotset_format::glsl::log::NOT_LINKED));
    diagnostics
}

impl Checker<'_> {
    fn set_text(&mut self, path: PathBuf, mut text: Option<Arc<str>>) {
        let earlier = self.scenes.remove(&path).map(|scene| scene.last_read);
        if let Some(written) = text.as_ref().filter(|_| Language::of(&path) == Some(Language::Scene)) {
            let empty = || scene::parse(&path.as_path().into(), "()".to_owned()).expect("it is a scene");
            let earlier = earlier.unwrap_or_else(empty);
            let (errors, read) = recover::read(&earlier, written.to_string());
            // The loader finds the rest in what is left.
            text = read.as_ref().filter(|_| !errors.is_empty()).map(|read| read.text[..].into()).or(text);
            self.scenes.insert(path.clone(), Recovered { last_read: read.unwrap_or(earlier), errors });
        }
        for root in self.roots.values_mut() {
            root.loader.send(Command::SetText(path.clone(), text.clone()));
            root.is_idle = false;
        }
        match text {
            Some(text) => self.texts.insert(path, text),
            None => self.texts.remove(&path),
        };
    }

    fn set_roots(&mut self, number: u64, wanted: &[PathBuf]) {
        self.number = number;
        self.roots.retain(|path, _| wanted.contains(path));
        for path in wanted {
            let ((opened, made_up), wake) = (opening_for(path), self.wake.clone());
            let Some(opening) = Opening::choose(&opened).ok().filter(|_| !self.roots.contains_key(path)) else {
                continue;
            };
            let mut loader =
                Loader::start(opening, Default::default(), Watching::Events, move || drop(wake.send(Input::Loaded)));
            for (path, text) in
                self.texts.clone().into_iter().chain(made_up.into_iter().map(|(path, text)| (path, text.into())))
            {
                loader.send(Command::SetText(path, Some(text)));
            }
            self.roots.insert(
                path.clone(),
                Root { loader, is_idle: false, snapshot: None, scene: None, diagnostics: Vec::new() },
            );
        }
    }

    /// `None` while something is still loading.
    fn answer(&mut self) -> Option<Value> {
        for root in self.roots.values_mut() {
            for update in root.loader.updates.try_iter() {
                root.snapshot = update.snapshot.or(root.snapshot.take());
                root.is_idle = update.status.pending.is_empty() && update.status.commands == root.loader.commands_sent;
            }
        }
        self.roots.values().all(|root| root.is_idle).then_some(())?;
        let mut all = Vec::from_iter(self.scenes.values().flat_map(|scene| scene.errors.clone()));
        for (path, root) in &mut self.roots {
            if let Some(snapshot) = root.snapshot.take() {
                root.scene = self
                    .renderer
                    .as_mut()
                    .map(|renderer| renderer.prepare(snapshot.clone(), root.scene.as_ref(), None));
                root.diagnostics =
                    root.scene.as_ref().map_or(&snapshot.diagnostics[..], GpuScene::diagnostics).to_vec();
            }
            let is_lone = Language::of(path) == Some(Language::Glsl);
            all.extend(if is_lone { of_lone_shader(root.diagnostics.clone()) } else { root.diagnostics.clone() });
        }
        diagnostic::tidy(&mut all);
        let describe = |said: &Diagnostic| {
            let ends = said.span.range.as_ref().map(|range| [range.start, range.end].map(|end| [end.line, end.column]));
            json!({"path": paths::real(&said.span.file).to_string_lossy(), "ends": ends, "is_error": said.is_error(), "message": said.message})
        };
        Some(json!({"number": self.number, "diagnostics": Vec::from_iter(all.iter().map(describe))}))
    }
}
