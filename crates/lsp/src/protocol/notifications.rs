//! Handles the editor's notifications, which tell of its buffers and its cursor.

use std::sync::Arc;

use gen_lsp_types::{self as lsp, LspNotificationMethod as Method};
use hotset_platform::terminal;
use lsp_server::Notification;
use serde_json::from_value;

use super::from_protocol;
use super::server::Server;
use crate::text::Lines;

/// hotset's own notification, for editors that can report each move of the cursor.
const CURSOR_MOVED: &str = "hotset/cursor";

pub fn dispatch(server: &mut Server, Notification { method, params }: Notification) {
    let outcome = match Method::from(method.as_str()) {
        Method::TextDocumentDidOpen => from_value(params).map(|params| did_open(server, params)),
        Method::TextDocumentDidChange => from_value(params).map(|params| did_change(server, params)),
        Method::TextDocumentDidSave => from_value(params).map(|params| did_save(server, params)),
        Method::TextDocumentDidClose => from_value(params).map(|params| did_close(server, params)),
        Method::Custom(CURSOR_MOVED) => from_value(params).map(|params| cursor_moved(server, &params)),
        _ => Ok(()),
    };
    // A notification gets no reply, so only the log can tell of a malformed one.
    if let Err(error) = outcome {
        terminal::remark(&format!("ignored a `{method}` notification with invalid parameters: {error}"));
    }
}

fn did_open(server: &mut Server, params: lsp::DidOpenTextDocumentParams) {
    server.workspace.forget_users();
    set_text(server, &params.text_document.uri, Some(params.text_document.text.into()));
}

fn did_change(server: &mut Server, params: lsp::DidChangeTextDocumentParams) {
    use lsp::TextDocumentContentChangeEvent as Change;

    let document = params.text_document.text_document_identifier;
    let Some(source) = from_protocol::source(&server.workspace, &document) else { return };
    let mut text = source.text.to_string();
    for change in params.content_changes {
        match change {
            Change::TextDocumentContentChangePartial(change) => {
                let replaced =
                    Lines::new(&text, server.workspace.encoding).offsets(&from_protocol::range(change.range));
                text.replace_range(replaced, &change.text);
            }
            Change::TextDocumentContentChangeWholeDocument(change) => text = change.text,
        }
    }
    set_text(server, &document.uri, Some(text.into()));
}

/// The text is unchanged, but the previews must learn that it is now the text on the disk.
fn did_save(server: &mut Server, params: lsp::DidSaveTextDocumentParams) {
    let Some(source) = from_protocol::source(&server.workspace, &params.text_document) else { return };
    server.workspace.forget_users();
    set_text(server, &params.text_document.uri, Some(source.text.clone()));
}

fn did_close(server: &mut Server, params: lsp::DidCloseTextDocumentParams) {
    server.workspace.forget_users();
    set_text(server, &params.text_document.uri, None);
}

fn set_text(server: &mut Server, uri: &lsp::Uri, text: Option<Arc<str>>) {
    if let Some(path) = server.workspace.set_text(uri.as_ref(), text) {
        server.file_changed(path);
    }
}

pub fn cursor_moved(server: &Server, params: &lsp::TextDocumentPositionParams) {
    if let Some(source) = from_protocol::source(&server.workspace, &params.text_document) {
        server.previews.select_line(&source, params.position.line as usize);
    }
}
