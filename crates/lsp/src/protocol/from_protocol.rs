//! Converts the protocol's values to the server's.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use gen_lsp_types as lsp;
use hotset_assets::paths;

use crate::text::{self, LineColumn};
use crate::workspace::{Source, Workspace};

/// Returns the path in a `file:` URI, with its symbolic links resolved.
pub fn real_path(uri: &str) -> Option<PathBuf> {
    Some(paths::real(&text::path_of(uri)?))
}

/// Returns `None` if the document is not a scene, a model or a shader, or cannot be read.
pub fn source(workspace: &Workspace, document: &lsp::TextDocumentIdentifier) -> Option<Rc<Source>> {
    workspace.source(&real_path(document.uri.as_ref())?)
}

pub fn position(position: lsp::Position) -> LineColumn {
    LineColumn { line: position.line as usize, column: position.character as usize }
}

pub fn range(range: lsp::Range) -> Range<LineColumn> {
    position(range.start)..position(range.end)
}
