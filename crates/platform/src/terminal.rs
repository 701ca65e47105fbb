//! Everything that hotset prints. A closed pipe is no error, and no control character from a user's file gets out raw.

use std::io::Write;
use std::path::Path;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use glam::{DVec3, Vec3};
use hotset_format::diagnostic::{Diagnostic, Span};
use serde_json::{Value, json};

/// Returns the text with its control characters as visible escapes. So are the marks that reorder text, which could
/// disguise a line.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (character.is_control() && character != '\t') || reorders_text {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

fn printable_lines(text: &str, separator: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join(separator)
}

/// Returns the path relative to the working directory if it is under that, and otherwise whole.
pub fn short_path(path: &Path) -> String {
    let working_directory = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(dunce::simplified(&working_directory)).unwrap_or(path).display().to_string()
}

/// Returns `file:line:column`, which editors can jump to.
pub fn location(span: &Span) -> String {
    printable(&format!("{}:{}:{}", short_path(&span.file), span.line().unwrap_or(1), span.column().unwrap_or(1)))
}

/// Prints a command's result on standard output.
pub fn result(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable_lines(text, "\n"));
}

/// Prints one line of JSON on standard output.
pub fn json_line(value: &Value) {
    let mut line = String::new();
    for character in value.to_string().chars() {
        // JSON allows DEL and the C1 controls unescaped, but a terminal may act on them.
        if character.is_control() {
            line += &format!("\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints a message that is not about a place in a file, on standard error.
pub fn remark(text: &str) {
    let _ = writeln!(std::io::stderr(), "hotset: {}", printable_lines(text, "\n"));
}

/// Prints a diagnostic on standard error, with its source line below it.
pub fn diagnostic(diagnostic: &Diagnostic) {
    let Diagnostic { severity, span, message } = diagnostic;
    let bold = Style::new().bold();
    let coloured = if diagnostic.is_error() { AnsiColor::BrightRed } else { AnsiColor::Yellow }.on_default().bold();
    let mut text = format!(
        "{bold}{}:{bold:#} {coloured}{}:{coloured:#} {}",
        location(span),
        severity.label(),
        printable_lines(message, "\n    ")
    );
    if let Some((excerpt, line)) = span.excerpt.as_ref().zip(span.line()) {
        let [before, marked, after] = excerpt.parts().map(printable);
        let source = format!("{before}{marked}{after}");
        let underline = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(&source).line_start(line).annotation(underline);
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let rendered = Renderer::styled().render(&[Group::with_level(level).element(snippet)]);
        // The first rendered line is an empty gutter, and the source belongs right under the message.
        for line in rendered.lines().skip(1) {
            text += "\n";
            text += line;
        }
    }
    // anstream drops the colours in a pipe and under NO_COLOR.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn diagnostic_json(diagnostic: &Diagnostic) -> Value {
    let Diagnostic { severity, span, message } = diagnostic;
    json!({
        "severity": severity.label(),
        "file": short_path(&span.file),
        "line": span.line(),
        "column": span.column(),
        "message": message,
    })
}

/// Returns a float with only the digits that it really has. JSON has no NaN or infinity, so those become strings.
pub fn number_json(value: f32) -> Value {
    // Widening 0.1 to `f64` would print as 0.10000000149, so the value goes through its shortest text.
    let text = value.to_string();
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => number.into(),
        _ => text.into(),
    }
}

pub fn numbers_json(values: &[f32]) -> Value {
    values.iter().copied().map(number_json).collect()
}

/// Returns a point of the scene as its mesh file has it, before it was moved by `shift`.
pub fn point_json(point: DVec3, shift: Vec3) -> Value {
    let coordinate_json = |value: f64| match value.abs() {
        // This far out an `f32` is too coarse, so four decimals of the `f64` are given.
        1e4..1e12 => json!((value * 1e4).round() / 1e4),
        _ => number_json(value as f32),
    };
    (point - shift.as_dvec3()).to_array().into_iter().map(coordinate_json).collect()
}
