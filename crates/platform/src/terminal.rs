//! Everything that is printed. A closed pipe is no error, and no control character gets out raw.

use std::io::Write;
use std::path::Path;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use hotset_format::diagnostic::{Diagnostic, Span};

/// Control characters as visible escapes. So are the marks that reorder text, which could disguise a line.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

fn printable_lines(text: &str, separator: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join(separator)
}

/// Relative to the working directory if it is under it, so that editors can jump to it.
pub fn short_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(dunce::simplified(&here)).unwrap_or(path).display().to_string()
}

pub fn location(span: &Span) -> String {
    printable(&format!("{}:{}:{}", short_path(&span.file), span.line().unwrap_or(1), span.column().unwrap_or(1)))
}

/// A result, on standard output.
pub fn result(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", printable_lines(text, "\n"));
}

/// One line of JSON on standard output.
pub fn json_line(value: &Value) {
    // JSON leaves DEL and the C1 controls as they are.
    let escape = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    let _ = writeln!(std::io::stdout(), "{}", value.to_string().chars().map(escape).collect::<String>());
}

/// A remark, on standard error.
pub fn remark(text: &str) {
    let _ = writeln!(std::io::stderr(), "hotset: {}", printable_lines(text, "\n"));
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    let Diagnostic { severity, span, message } = diagnostic;
    let (level, colour) =
        if diagnostic.is_error() { (Level::ERROR, AnsiColor::BrightRed) } else { (Level::WARNING, AnsiColor::Yellow) };
    let (bold, loud) = (Style::new().bold(), colour.on_default().bold());
    let mut text = format!(
        "{bold}{}:{bold:#} {loud}{}:{loud:#} {}",
        location(span),
        severity.label(),
        printable_lines(message, "\n    ")
    );
    if let Some((excerpt, line)) = span.excerpt.as_ref().zip(span.line()) {
        let [before, marked, after] = excerpt.parts().map(printable);
        let (source, marked_bytes) = (format!("{before}{marked}{after}"), before.len()..before.len() + marked.len());
        let snippet = Snippet::source(&source).line_start(line).annotation(AnnotationKind::Primary.span(marked_bytes));
        let drawn = Renderer::styled().render(&[Group::with_level(level).element(snippet)]);
        // Its first line is an empty gutter, and the source belongs right under the message.
        text.extend(drawn.lines().skip(1).map(|line| format!("\n{line}")));
    }
    // anstream drops the colours in a pipe and under NO_COLOR.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn diagnostic_json(diagnostic: &Diagnostic) -> Value {
    let Diagnostic { severity, span, message } = diagnostic;
    json!({"severity": severity.label(), "file": short_path(&span.file), "line": span.line(), "column": span.column(), "message": message})
}

/// Floats with the digits that they really have. JSON has no NaN or infinity, so those become text.
pub fn numbers_json(values: &[f32]) -> Value {
    let one = |value: &f32| {
        value
            .to_string()
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite())
            .map_or(json!(value.to_string()), Value::from)
    };
    values.iter().map(one).collect()
}

/// A point of the scene as its file has it, before it was moved by `shift`. Far out, it has more digits than a float.
pub fn point_json(point: glam::DVec3, shift: glam::Vec3) -> Value {
    let one = |value: f64| match value.abs() {
        1e4..1e12 => json!((value * 1e4).round() / 1e4),
        _ => numbers_json(&[value as f32])[0].clone(),
    };
    (point - shift.as_dvec3()).to_array().into_iter().map(one).collect()
}
