//! Converts the server's values to the protocol's, in the forms that the editor has said it understands.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use gen_lsp_types as lsp;

use super::capabilities::{Capabilities, TextFormat};
use crate::features::completion::{Completion, CompletionKind};
use crate::features::navigation::Location;
use crate::features::outline::{OutlineItem, OutlineKind};
use crate::features::signatures::Signature;
use crate::processes::diagnostics::Problem;
use crate::text::{Edit, FileEdits, LineColumn, Lines};
use crate::workspace::Workspace;

pub fn uri(workspace: &Workspace, path: &Path) -> lsp::Uri {
    workspace.uri(path).into()
}

pub fn range(range: Range<LineColumn>) -> lsp::Range {
    let position = |from: LineColumn| lsp::Position { line: from.line as u32, character: from.column as u32 };
    lsp::Range { start: position(range.start), end: position(range.end) }
}

pub fn byte_range(lines: &Lines, bytes: &Range<usize>) -> lsp::Range {
    range(lines.positions(bytes))
}

pub fn text_edit(lines: &Lines, edit: Edit) -> lsp::TextEdit {
    lsp::TextEdit { range: byte_range(lines, &edit.range), new_text: edit.text }
}

/// Uses the form `changes`, which every editor understands.
pub fn workspace_edit(workspace: &Workspace, files: Vec<FileEdits>) -> lsp::WorkspaceEdit {
    let mut changes = HashMap::new();
    for FileEdits { path, text, edits } in files {
        let lines = Lines::new(&text, workspace.encoding);
        changes.insert(uri(workspace, &path), edits.into_iter().map(|edit| text_edit(&lines, edit)).collect());
    }
    lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() }
}

pub fn locations(workspace: &Workspace, locations: &[Location]) -> Vec<lsp::Location> {
    let mut converted = Vec::new();
    for in_one_file in locations.chunk_by(|left, right| left.path == right.path) {
        let path = &in_one_file[0].path;
        // A mesh or an image has no text, and its only location is its start.
        let source = workspace.source(path);
        let lines = Lines::new(source.as_ref().map_or("", |source| &source.text), workspace.encoding);
        for location in in_one_file {
            converted.push(lsp::Location { uri: uri(workspace, path), range: byte_range(&lines, &location.range) });
        }
    }
    converted
}

/// `origin` is the name whose definitions these are. With links, the editor underlines a whole path and not one word.
pub fn definitions(editor: &Capabilities, origin: lsp::Range, targets: Vec<lsp::Location>) -> lsp::DefinitionResponse {
    if !editor.has_definition_links {
        return lsp::Definition::LocationList(targets).into();
    }
    let link = |target: lsp::Location| lsp::LocationLink {
        origin_selection_range: Some(origin),
        target_uri: target.uri,
        target_range: target.range,
        target_selection_range: target.range,
    };
    lsp::DefinitionResponse::DefinitionLinkList(targets.into_iter().map(link).collect())
}

pub fn diagnostic(problem: &Problem) -> lsp::Diagnostic {
    let severity = if problem.is_error { lsp::DiagnosticSeverity::Error } else { lsp::DiagnosticSeverity::Warning };
    lsp::Diagnostic {
        range: range(problem.range.clone()),
        severity: Some(severity),
        source: Some("hotset".to_owned()),
        message: problem.message.clone().into(),
        ..Default::default()
    }
}

pub fn markup(format: TextFormat, markdown: String) -> lsp::MarkupContent {
    match format {
        TextFormat::Markdown => lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: markdown },
        TextFormat::Plain => lsp::MarkupContent { kind: lsp::MarkupKind::PlainText, value: plain_text(&markdown) },
    }
}

/// Removes the marks around code, which are the only Markdown in the server's help texts.
fn plain_text(markdown: &str) -> String {
    let lines: Vec<&str> = markdown.lines().filter(|line| !line.starts_with("```")).collect();
    lines.join("\n").replace('`', "")
}

pub fn completion_item(editor: &Capabilities, lines: &Lines, completion: Completion) -> lsp::CompletionItem {
    let Completion { item, edit } = completion;
    let kind = match item.kind {
        CompletionKind::Function => lsp::CompletionItemKind::Function,
        CompletionKind::Field => lsp::CompletionItemKind::Field,
        CompletionKind::Variable => lsp::CompletionItemKind::Variable,
        CompletionKind::Value => lsp::CompletionItemKind::Value,
        CompletionKind::Keyword => lsp::CompletionItemKind::Keyword,
        CompletionKind::Folder if editor.has_newer_completion_kinds => lsp::CompletionItemKind::Folder,
        CompletionKind::File | CompletionKind::Folder => lsp::CompletionItemKind::File,
    };
    let documentation = match editor.completion_format {
        _ if item.help.is_empty() => None,
        TextFormat::Markdown => Some(markup(TextFormat::Markdown, item.help).into()),
        TextFormat::Plain => Some(plain_text(&item.help).into()),
    };
    lsp::CompletionItem {
        label: item.label,
        kind: Some(kind),
        detail: Some(item.detail).filter(|detail| !detail.is_empty()),
        documentation,
        text_edit: Some(text_edit(lines, edit).into()),
        ..Default::default()
    }
}

pub fn signature(signature: &Signature) -> lsp::SignatureInformation {
    let parameter = |label: &str| lsp::ParameterInformation { label: label.to_owned().into(), documentation: None };
    lsp::SignatureInformation {
        label: signature.label.clone(),
        documentation: Some(signature.help.clone().into()),
        parameters: Some(signature.parameters().map(parameter).collect()),
        active_parameter: None,
    }
}

fn symbol_kind(editor: &Capabilities, kind: OutlineKind) -> lsp::SymbolKind {
    match kind {
        OutlineKind::Statement => lsp::SymbolKind::Property,
        OutlineKind::Function => lsp::SymbolKind::Function,
        OutlineKind::Variable => lsp::SymbolKind::Variable,
        OutlineKind::Object if editor.has_newer_symbol_kinds => lsp::SymbolKind::Object,
        OutlineKind::Object => lsp::SymbolKind::Class,
    }
}

#[expect(deprecated, reason = "the type has no default, so its deprecated field must be named")]
pub fn symbol_tree(editor: &Capabilities, lines: &Lines, items: Vec<OutlineItem>) -> Vec<lsp::DocumentSymbol> {
    let mut symbols = Vec::new();
    for item in items {
        let range = byte_range(lines, &item.range);
        symbols.push(lsp::DocumentSymbol {
            name: item.name,
            detail: Some(item.detail),
            kind: symbol_kind(editor, item.kind),
            tags: None,
            deprecated: None,
            range,
            selection_range: range,
            children: Some(symbol_tree(editor, lines, item.children)),
        });
    }
    symbols
}

/// Appends a tree of symbols to a flat list, in which each names its parent. This is for editors without trees.
#[expect(deprecated, reason = "the type has no default, so its deprecated field must be named")]
pub fn flatten_symbols(
    uri: &lsp::Uri,
    tree: Vec<lsp::DocumentSymbol>,
    parent: Option<&str>,
    list: &mut Vec<lsp::SymbolInformation>,
) {
    for symbol in tree {
        list.push(lsp::SymbolInformation {
            deprecated: None,
            location: lsp::Location { uri: uri.clone(), range: symbol.range },
            base_symbol_information: lsp::BaseSymbolInformation {
                name: symbol.name.clone(),
                kind: symbol.kind,
                tags: None,
                container_name: parent.map(str::to_owned),
            },
        });
        flatten_symbols(uri, symbol.children.unwrap_or_default(), Some(&symbol.name), list);
    }
}
