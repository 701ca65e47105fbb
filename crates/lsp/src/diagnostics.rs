//! Keeping the checker running, and the editor's diagnostics up to date with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::child::Child;
use super::workspace::{Source, Workspace};
use super::{Client, Input};
use hotset_format::diagnostic::Position;

/// A checker that has not answered for this long is replaced at the next change.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Finding {
    path: PathBuf,
    /// Two lines and columns.
    ends: Option<[[usize; 2]; 2]>,
    is_error: bool,
    message: String,
}

#[derive(Default)]
pub struct Diagnostics {
    /// With the number of the first request that it was given.
    checker: Option<(u64, Child)>,
    number: u64,
    asked: Option<Instant>,
    has_said_why: bool,
    published: BTreeMap<PathBuf, Vec<Value>>,
    /// Those that have changed since, and so get an answer even if it is the same.
    changed: BTreeSet<PathBuf>,
}

impl Diagnostics {
    /// Answers about the text so far are no longer wanted.
    pub fn go_stale(&mut self) {
        self.number += 1;
    }

    pub fn check(&mut self, changed: BTreeSet<PathBuf>, workspace: &Workspace, client: &Client) {
        self.changed.extend(changed.iter().cloned());
        let is_stuck = self.asked.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
        let mut news = Vec::from_iter(changed.iter().map(PathBuf::as_path));
        if self.checker.is_none() || is_stuck {
            let (number, inbox) = (self.number, client.inbox.clone());
            let hear = move |said| drop(inbox.send(Input::Checker(number, said)));
            let started = Child::start(&["lsp".as_ref(), "--checker".as_ref()], hear);
            self.checker = started
                .inspect_err(|error| client.warn(&format!("cannot start the checker: {error}")))
                .ok()
                .map(|child| (number, child));
            (news, self.asked) = (workspace.open.keys().map(PathBuf::as_path).collect(), Some(Instant::now()));
        }
        let Some((_, checker)) = &self.checker else { return };
        for path in news {
            let text =
                workspace.open.get(path).filter(|(_, source)| !source.is_foreign()).map(|(_, source)| &source.text);
            checker.send(json!({"command": "set_text", "path": path.to_string_lossy(), "text": text}));
        }
        let ours = workspace.open.values().filter(|(_, source)| !source.is_foreign());
        let roots = BTreeSet::from_iter(
            ours.flat_map(|(_, source)| workspace.roots_of(source)).map(|root| root.to_string_lossy().into_owned()),
        );
        checker.send(json!({"command": "check", "number": self.number, "roots": roots}));
    }

    /// `None` is its end. It starts again at the next change, and not at once, since the same text would end it again.
    pub fn hear(&mut self, from: u64, said: Option<Value>, workspace: &Workspace, client: &Client) {
        if self.checker.as_ref().is_none_or(|(number, _)| *number != from) {
            return;
        }
        let Some(said) = said else {
            self.checker = None;
            return client
                .warn("checking has stopped, perhaps in the driver's compiler; it starts again at the next change");
        };
        if let Some(cause) = said["without_driver"].as_str() {
            if !std::mem::replace(&mut self.has_said_why, true) {
                client.warn(&format!("shaders are not compiled, since there is no OpenGL: {cause}"));
            }
        } else if said["number"] == self.number {
            self.asked = None;
            self.publish(Vec::deserialize(&said["diagnostics"]).unwrap_or_default(), workspace, client);
        } else {
            self.asked = Some(Instant::now());
        }
    }

    fn publish(&mut self, mut findings: Vec<Finding>, workspace: &Workspace, client: &Client) {
        findings.retain(|finding| workspace.open.contains_key(&finding.path) || finding.path.is_file());
        findings.sort_by(|a, b| (&a.path, a.ends).cmp(&(&b.path, b.ends)));
        let mut now = BTreeMap::new();
        for of_file in findings.chunk_by(|a, b| a.path == b.path) {
            let source = workspace.source(&of_file[0].path);
            let lines = source.as_ref().map(|source| workspace.lines(source));
            let describe = |finding: &Finding| {
                let [start, end] = finding.ends.unwrap_or([[1, 1]; 2]).map(|[line, column]| match &lines {
                    Some(lines) => lines.position(lines.offset_of(Position { line, column })),
                    None => json!({"line": line - 1, "character": column - 1}),
                });
                json!({"range": {"start": start, "end": end}, "severity": if finding.is_error { 1 } else { 2 }, "source": "hotset", "message": finding.message})
            };
            now.insert(of_file[0].path.clone(), Vec::from_iter(of_file.iter().map(describe)));
        }
        let (before, changed) = (std::mem::replace(&mut self.published, now), std::mem::take(&mut self.changed));
        for path in BTreeSet::from_iter(before.keys().chain(self.published.keys()).chain(&changed)) {
            let list = self.published.get(path);
            if list != before.get(path) || changed.contains(path) {
                let diagnostics = list.map_or(&[][..], Vec::as_slice);
                client.notify(
                    "textDocument/publishDiagnostics",
                    json!({"uri": workspace.uri(path), "diagnostics": diagnostics}),
                );
            }
        }
    }

    /// For the near names that the diagnostics on the lines of a range suggest.
    pub fn fixes(&self, source: &Source, range: &Value, workspace: &Workspace) -> Vec<Value> {
        let (lines, mut fixes) = (workspace.lines(source), Vec::new());
        let asked = lines.offsets(range);
        let asked = lines.line_around(asked.start).start..lines.line_around(asked.end).end;
        for said in self.published.get(&source.path).into_iter().flatten() {
            let (marked, message) = (lines.offsets(&said["range"]), said["message"].as_str().unwrap_or(""));
            let Some((fault, rest)) =
                message.split_once("did you mean `").filter(|_| marked.start <= asked.end && asked.start <= marked.end)
            else {
                continue;
            };
            let right = rest.split('`').next().unwrap_or(rest);
            let mut named = fault
                .split('`')
                .skip(1)
                .step_by(2)
                .filter_map(|name| name.rsplit('/').next())
                .filter(|name| !name.is_empty());
            let around = marked.start.min(lines.line_around(marked.start).start)..marked.end;
            let find = |wrong: &str| {
                let at = [&marked, &around]
                    .into_iter()
                    .find_map(|within| Some(within.start + source.text[within.clone()].rfind(wrong)?))?;
                Some(at..at + wrong.len())
            };
            let Some(wrong) = named.find_map(find) else { continue };
            let edit = lines.edit(&wrong, right.rsplit('/').next().unwrap_or(right));
            let changes = json!({workspace.uri(&source.path): [edit]});
            fixes.push(json!({"title": format!("Change to `{right}`"), "kind": "quickfix", "isPreferred": true, "diagnostics": [said], "edit": {"changes": changes}}));
        }
        fixes
    }
}
