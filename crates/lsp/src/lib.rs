//! The language server, for scenes, models and shaders. It never writes a file.
//!
//! What needs only text is answered here at once. Diagnostics come from `checker`, which is a process of its own, and
//! so is each window of `preview`.

mod assets;
pub mod checker;
mod child;
mod colours;
mod completion;
mod diagnostics;
mod functions;
mod hover;
mod mentions;
mod navigation;
mod outline;
mod preview;
mod renaming;
mod shader;
mod text;
mod workspace;

use std::collections::{BTreeSet, VecDeque};
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use diagnostics::Diagnostics;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use preview::Previews;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use text::{Encoding, Lines};
use workspace::{Source, Workspace};

use hotset_assets::paths;
use hotset_platform::terminal;

const PREVIEW: &str = "hotset.preview";
/// The user has asked for code actions, and not merely moved the cursor.
const INVOKED: u8 = 1;
/// The longest that checking waits for a preview's picture, with which it would compete.
const HEAD_START: Duration = Duration::from_millis(300);

enum Input {
    /// `None` when it has gone.
    Editor(Option<Message>),
    Checker(u64, Option<Value>),
    Preview(PathBuf, Option<Value>),
}

/// The editor.
struct Client {
    inbox: Sender<Input>,
    requests: i32,
    /// The files that it has been asked to edit.
    edits: FxHashMap<RequestId, PathBuf>,
}

impl Client {
    fn send(&self, message: impl Into<Message>) {
        let _ = message.into().write(&mut std::io::stdout().lock());
    }

    fn notify(&self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params));
    }

    fn warn(&self, message: &str) {
        self.notify("window/showMessage", json!({"type": 2, "message": format!("hotset: {message}")}));
    }

    fn ask(&mut self, method: &str, params: Value, edited: Option<PathBuf>) {
        self.requests += 1;
        self.edits.extend(edited.map(|path| (self.requests.into(), path)));
        self.send(Request::new(self.requests.into(), method.to_owned(), params));
    }
}

struct Server {
    client: Client,
    workspace: Workspace,
    assets: assets::Assets,
    diagnostics: Diagnostics,
    previews: Previews,
    /// Changed files that wait for the previews to show them, and since when.
    unchecked: Vec<(PathBuf, Instant)>,
    is_shut_down: bool,
}

type Failure = (ErrorCode, String);

fn read_messages(inbox: &Sender<Input>) {
    let mut input = std::io::stdin().lock();
    loop {
        match Message::read(&mut input) {
            Ok(Some(message)) => drop(inbox.send(Input::Editor(Some(message)))),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                terminal::remark(&format!("a bad message is ignored: {error}"))
            }
            Ok(None) | Err(_) => return drop(inbox.send(Input::Editor(None))),
        }
    }
}

/// Returns whether the editor asked it to shut down before it went.
pub fn run() -> bool {
    let (inbox, inputs) = mpsc::channel();
    let client = Client { inbox: inbox.clone(), requests: 0, edits: FxHashMap::default() };
    std::thread::spawn(move || read_messages(&inbox));
    let (workspace, assets, diagnostics, previews) = Default::default();
    let mut server =
        Server { client, workspace, assets, diagnostics, previews, unchecked: Vec::new(), is_shut_down: false };
    let mut waiting = VecDeque::new();
    loop {
        let patience =
            server.unchecked.first().map_or(Duration::MAX, |(_, since)| HEAD_START.saturating_sub(since.elapsed()));
        let Some(input) = waiting.pop_front().or_else(|| inputs.recv_timeout(patience).ok()) else {
            server.check();
            continue;
        };
        waiting.extend(inputs.try_iter());
        match input {
            Input::Editor(None) => break,
            Input::Editor(Some(Message::Notification(said))) if said.method == "exit" => break,
            Input::Editor(Some(Message::Request(request))) => {
                let is_cancelled = waiting.iter().any(|later| {
                    matches!(later, Input::Editor(Some(Message::Notification(said))) if said.method == "$/cancelRequest" && said.params["id"] == json!(request.id))
                });
                server.answer(request, is_cancelled);
            }
            other => drop(catch_unwind(AssertUnwindSafe(|| server.take(other)))),
        }
    }
    server.is_shut_down
}

fn path_in(uri: &Value) -> Option<PathBuf> {
    Some(paths::real(&text::path_of(uri.as_str()?)?))
}

impl Server {
    fn answer(&mut self, Request { id, method, params }: Request, is_cancelled: bool) {
        let outcome = if is_cancelled {
            Err((ErrorCode::RequestCanceled, "cancelled".to_owned()))
        } else {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.request(&method, &params)));
            outcome.unwrap_or_else(|_| Err((ErrorCode::InternalError, format!("hotset failed in {method}"))))
        };
        self.client.send(match outcome {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn source_in(&self, params: &Value) -> Option<Rc<Source>> {
        self.workspace.source(&path_in(&params["textDocument"]["uri"])?)
    }

    fn request(&mut self, method: &str, params: &Value) -> Result<Value, Failure> {
        let unknown = || (ErrorCode::MethodNotFound, format!("hotset has no {method}"));
        let Some(about_text) = method.strip_prefix("textDocument/") else {
            return match method {
                "initialize" => Ok(self.initialize(params)),
                "shutdown" => {
                    self.is_shut_down = true;
                    Ok(Value::Null)
                }
                "workspace/willRenameFiles" => {
                    let (edits, problems) = renaming::edits(&self.workspace, &params["files"]);
                    if !problems.is_empty() {
                        self.client.warn(&problems.join("\n"));
                    }
                    Ok(edits)
                }
                "workspace/executeCommand" if params["command"] == PREVIEW => {
                    let path = path_in(&params["arguments"][0])
                        .ok_or((ErrorCode::InvalidParams, "expected a file's URI".to_owned()))?;
                    self.workspace.forget_users();
                    let opened = self.previews.open(path, &self.workspace, &self.client);
                    opened.map(|()| Value::Null).map_err(|cause| (ErrorCode::RequestFailed, cause))
                }
                _ => Err(unknown()),
            };
        };
        if about_text == "references" {
            self.workspace.forget_users();
        }
        let Some(source) = self.source_in(params) else { return Ok(Value::Null) };
        let (workspace, lines) = (&self.workspace, self.workspace.lines(&source));
        let offset = lines.offset(&params["position"]);
        Ok(match about_text {
            "completion" => completion::at(workspace, &self.assets, &source, &lines, offset),
            "signatureHelp" => shader::signatures(workspace, &source, offset),
            "hover" => hover::at(workspace, &self.assets, &source, &lines, offset),
            "definition" => navigation::definition(workspace, &source, offset),
            "references" => {
                navigation::references(workspace, &source, offset, params["context"]["includeDeclaration"] != false)
            }
            // The protocol does not tell of the cursor, but editors ask this whenever it comes to rest.
            "documentHighlight" => {
                self.previews.select(&source, &params["position"]);
                navigation::highlights(&source, &lines, offset)
            }
            "documentLink" => navigation::links(workspace, &source, &lines),
            "documentSymbol" => outline::of(workspace, &source, &lines),
            "documentColor" => colours::of(workspace, &source, &lines),
            "colorPresentation" => colours::presentations(&lines, params),
            "codeAction" => {
                let mut actions = self.diagnostics.fixes(&source, &params["range"], workspace);
                // Some editors have no other way to give a command its file.
                if params["context"]["triggerKind"] == INVOKED
                    && params["context"]["only"].is_null()
                    && actions.is_empty()
                {
                    actions.push(json!({"title": "Open the preview", "command": PREVIEW, "arguments": [workspace.uri(&source.path)]}));
                }
                actions.into()
            }
            _ => return Err(unknown()),
        })
    }

    fn initialize(&mut self, params: &Value) -> Value {
        let offered = params["capabilities"]["general"]["positionEncodings"].as_array().into_iter().flatten();
        let named = |name: &Value| Encoding::NAMED.into_iter().find(|(known, _)| name == known);
        let (name, encoding) = offered.filter_map(named).next().unwrap_or(Encoding::NAMED[1]);
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        self.workspace.folders = folders.chain([&params["rootUri"]]).filter_map(path_in).collect();
        self.workspace.encoding = encoding;
        let any_file = json!({"filters": [{"scheme": "file", "pattern": {"glob": "**"}}]});
        json!({
            "serverInfo": {"name": "hotset", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": name,
                "textDocumentSync": {"openClose": true, "change": 2, "save": true},
                "completionProvider": {"triggerCharacters": ["\"", "/", "@", ".", "<", "(", ":"]},
                "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "documentHighlightProvider": true,
                "documentLinkProvider": {},
                "documentSymbolProvider": true,
                "colorProvider": true,
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
                "executeCommandProvider": {"commands": [PREVIEW]},
                "workspace": {"fileOperations": {"willRename": any_file}},
            },
        })
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Editor(Some(Message::Notification(said))) => drop(self.notification(&said.method, &said.params)),
            Input::Editor(Some(Message::Response(response))) => {
                let is_applied = response.response_result.is_ok_and(|result| result["applied"] == true);
                if let Some(path) = self.client.edits.remove(&response.id).filter(|_| !is_applied) {
                    self.previews.refuse(&path, &self.workspace, &self.client);
                }
            }
            Input::Editor(_) => {}
            Input::Checker(from, said) => self.diagnostics.hear(from, said, &self.workspace, &self.client),
            Input::Preview(_, Some(said)) if said["event"] == "reload" => self.check(),
            Input::Preview(from, said) => self.previews.hear(&from, said, &self.workspace, &mut self.client),
        }
    }

    fn check(&mut self) {
        let changed = BTreeSet::from_iter(self.unchecked.drain(..).map(|(path, _)| path));
        if !changed.is_empty() {
            self.diagnostics.check(changed, &self.workspace, &self.client);
        }
    }

    fn notification(&mut self, method: &str, params: &Value) -> Option<()> {
        let document = &params["textDocument"];
        let text = match method {
            "textDocument/didOpen" => Some(document["text"].as_str()?.into()),
            "textDocument/didChange" => {
                Some(self.changed(&self.source_in(params)?.text, params["contentChanges"].as_array()?)?.into())
            }
            "textDocument/didSave" => Some(self.source_in(params)?.text.clone()),
            "textDocument/didClose" => None,
            "hotset/cursor" => {
                return self.source_in(params).map(|source| self.previews.select(&source, &params["position"]));
            }
            _ => return None,
        };
        let path = self.workspace.set_text(document["uri"].as_str()?, text)?;
        self.previews.follow(&path, &self.workspace);
        if method != "textDocument/didChange" {
            self.workspace.forget_users();
        }
        self.unchecked.push((path, Instant::now()));
        self.diagnostics.go_stale();
        if self.previews.is_empty() {
            self.check();
        }
        Some(())
    }

    fn changed(&self, old: &str, changes: &[Value]) -> Option<String> {
        let mut text = old.to_owned();
        for change in changes {
            let replaced = change.get("range").filter(|range| !range.is_null());
            let replaced =
                replaced.map_or(0..text.len(), |range| Lines::new(&text, self.workspace.encoding).offsets(range));
            text.replace_range(replaced, change["text"].as_str()?);
        }
        Some(text)
    }
}
