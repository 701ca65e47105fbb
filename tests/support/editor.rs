//! An editor, as far as the language server can tell. `$0` in a text marks the cursor.

use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use lsp_server::Message;
use serde_json::{Value, json};

use super::{PATIENCE, Project};

pub struct Editor {
    pub process: Child,
    messages: Receiver<Value>,
    /// The server's requests and notifications that nothing has waited for.
    pub heard: Vec<Value>,
    root: PathBuf,
    texts: HashMap<String, String>,
    requests: u64,
}

/// In UTF-16, as editors count unless they say otherwise.
fn position_after(text: &str) -> Value {
    let line = text.rsplit('\n').next().unwrap_or("");
    json!({"line": text.matches('\n').count(), "character": line.encode_utf16().count()})
}

impl Editor {
    pub fn open(project: &Project) -> Self {
        Self::start(project, &mut project.command(), json!({}))
    }

    pub fn start(project: &Project, command: &mut Command, capabilities: Value) -> Self {
        let log = std::fs::File::create(project.path("server.log")).unwrap();
        let mut process = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let ((sender, messages), mut output) = (mpsc::channel(), BufReader::new(process.stdout.take().unwrap()));
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _ = sender.send(json!(message));
            }
        });
        let root = project.path("").canonicalize().unwrap();
        let mut editor = Self { process, messages, heard: Vec::new(), root, texts: HashMap::new(), requests: 0 };
        editor.request("initialize", json!({"rootUri": editor.uri(""), "capabilities": capabilities}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.root.join(name).display()).replace(' ', "%20")
    }

    pub fn send_bytes(&self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.process.stdin.as_ref().unwrap().write_all(&[header.as_bytes(), body].concat()).unwrap();
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_bytes(message.to_string().as_bytes());
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// Takes the first message that passes.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.heard.iter().position(&wanted) {
                return self.heard.remove(index);
            }
            let Ok(message) = self.messages.recv_timeout(PATIENCE) else { panic!("no more after {:#?}", self.heard) };
            self.heard.push(message);
        }
    }

    #[track_caller]
    pub fn response(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({"id": id, "method": method, "params": params}));
        self.wait_for(|message| message["id"] == id && message.get("method").is_none())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.response(method, params);
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    /// Opens the file, or changes just the part of it that differs.
    pub fn type_text(&mut self, name: &str, text: &str) {
        let uri = self.uri(name);
        let Some(old) = self.texts.insert(name.to_owned(), text.to_owned()) else {
            let document = json!({"uri": uri, "languageId": "", "version": 0, "text": text});
            return self.notify("textDocument/didOpen", json!({"textDocument": document}));
        };
        let same = |old: &mut dyn Iterator<Item = char>, new: &mut dyn Iterator<Item = char>| -> usize {
            old.zip(new).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        };
        let start = same(&mut old.chars(), &mut text.chars());
        let end = same(&mut old[start..].chars().rev(), &mut text[start..].chars().rev());
        let range = json!({"start": position_after(&old[..start]), "end": position_after(&old[..old.len() - end])});
        let changes = json!([{"range": range, "text": text[start..text.len() - end]}]);
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": {"uri": uri, "version": 1}, "contentChanges": changes}),
        );
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Gives the file this text, and asks something at its cursor.
    #[track_caller]
    pub fn ask_at(&mut self, method: &str, name: &str, marked: &str) -> Value {
        self.type_text(name, &marked.replace("$0", ""));
        let position = position_after(marked.split("$0").next().unwrap());
        let params = json!({"textDocument": {"uri": self.uri(name)}, "position": position, "context": {"includeDeclaration": true}});
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The next that are published for the file and are so many.
    #[track_caller]
    pub fn diagnostics(&mut self, name: &str, count: usize) -> Vec<Value> {
        let uri = self.uri(name);
        let has_them = |params: &Value| {
            params["uri"] == uri && params["diagnostics"].as_array().is_some_and(|all| all.len() == count)
        };
        let mut said = self.wait_for(|message| has_them(&message["params"]));
        serde_json::from_value(said["params"]["diagnostics"].take()).unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // With its input closed, it ends its own processes.
        self.process.stdin.take();
        let _ = self.process.wait();
    }
}
