//! Drivers' compile logs, mapped back to the user's files and lines.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::tokens::{self, TokenRange};
use super::{Compilable, Expanded, Shader, ShaderStage};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::text;

pub const NOT_LINKED: &str = "the shaders do not link";

static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        // Mesa: `0:12(5): error: text`
        r"^\d+:(?<line>\d+)\((?<column>\d+)\): (?:preprocessor )?(?<severity>error|warning): (?<text>.*)",
        // NVIDIA: `0(12) : error C1008: text`
        r"^\d*\((?<line>\d+)\) ?: (?:fatal )?(?<severity>error|warning) \w+: (?<text>.*)",
        // AMD, Intel and Apple: `ERROR: 0:12: text`
        r"^(?<severity>ERROR|WARNING): \d+:(?<line>\d+): (?:(?:error|warning)\(#\d+\) )?(?<text>.*)",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

const MOST_A_LOG: usize = 20;
/// Lines that only sum up the others.
const SUMMARIES: [&str; 4] = ["compilation errors", "failed to compile with", "successfully compiled", "No errors"];

pub fn read(log: &str, failed: bool, stage: &Expanded, compiled: &Compilable) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let mut unknown = false;
    for entry in log.lines().map(str::trim).filter(|entry| !entry.is_empty()) {
        match read_entry(entry, stage, compiled) {
            Some(diagnostic) => diagnostics.push(diagnostic),
            None => unknown |= !SUMMARIES.iter().any(|summary| entry.contains(summary)),
        }
    }
    if failed && !diagnostics.iter().any(Diagnostic::is_error) {
        return vec![stage.start().error(format!("the shader does not compile:\n{}", log.trim()))];
    }
    if unknown && diagnostics.is_empty() {
        diagnostics.push(stage.start().warning(log.trim()));
    }
    // After an error, warnings are mostly its echo. So is whatever follows it on its line.
    diagnostics.retain(|diagnostic| !failed || diagnostic.is_error());
    diagnostics.dedup_by(|next, first| (&next.span.file, next.span.line()) == (&first.span.file, first.span.line()));
    diagnostics.truncate(MOST_A_LOG);
    diagnostics
}

fn read_entry(entry: &str, stage: &Expanded, compiled: &Compilable) -> Option<Diagnostic> {
    let found = FORMS.iter().find_map(|form| form.captures(entry))?;
    let number = |name| found.name(name).and_then(|digits| digits.as_str().parse::<usize>().ok());
    let severity = if found["severity"].eq_ignore_ascii_case("error") { Severity::Error } else { Severity::Warning };
    let line = number("line").and_then(|line| line.checked_sub(compiled.prelude_lines + 1));
    Some(locate(stage, line, number("column"), severity, &found["text"]))
}

fn locate(stage: &Expanded, line: Option<usize>, column: Option<usize>, severity: Severity, text: &str) -> Diagnostic {
    let mut message = text
        .replace("hotset_FragColor", "gl_FragColor")
        .replace("hotset_idle_", "")
        .replace("hotset_", "")
        .replace("; candidates are:", "");
    if stage.is_shadertoy() && line.is_some_and(|line| line >= stage.lines.len()) {
        message = "a `}` is missing, or the entry is not `void mainImage(out vec4 color, in vec2 pixel)`".to_owned();
    }
    // A line past the user's last one is in our ending, or is the end of the file.
    let Some(line) = line.zip(stage.lines.len().checked_sub(1)).map(|(line, last)| line.min(last)) else {
        let span = stage.directive_span("version").unwrap_or_else(|| stage.start());
        return Diagnostic { severity, span, message };
    };
    if let Some((_, problem)) = stage.problems.iter().find(|(at, _)| *at == line) {
        return problem.clone();
    }
    let code = &stage.line(line).code;
    if message.contains("too many") && text::has_decimal_comma(code) {
        message = text::with_cause(message, Some(text::DECIMAL_COMMA));
    }
    let quoted = message.split(['`', '\'', '"']).nth(1);
    let named = tokens::split(code).find(|&(_, token)| Some(token) == quoted && super::is_identifier(token));
    let offset = offset_of(code, column);
    let at_column = || tokens::split(code).find(|(at, token)| at + token.len() > offset);
    let bytes = match named.or_else(|| at_column().filter(|_| column.is_some())) {
        Some((at, token)) => at..at + token.len(),
        None => text::range_in(code, code.trim()),
    };
    Diagnostic { severity, span: stage.span(&TokenRange { line, bytes }), message }
}

/// Mesa counts columns after its preprocessor has made each run of white space one space.
fn offset_of(code: &str, column: Option<usize>) -> usize {
    let is_blank = |at: usize| code.as_bytes().get(at).is_some_and(u8::is_ascii_whitespace);
    let mut kept = (0..code.len()).filter(|&at| !(is_blank(at) && is_blank(at + 1)));
    let at = column.and_then(|column| kept.nth(column.saturating_sub(1))).unwrap_or(0);
    (at..code.len()).find(|&at| !is_blank(at)).unwrap_or(at)
}

/// `compiled` is by stage.
pub fn read_link(log: &str, shader: &Shader, compiled: &[Compilable]) -> Vec<Diagnostic> {
    // NVIDIA finds some faults only now, and gives their lines under a heading for each stage.
    let (mut section, mut errors) = (None, Vec::new());
    for entry in log.lines().map(str::trim) {
        match entry {
            "Vertex info" => section = Some(ShaderStage::Vertex),
            "Tessellation control info" => section = Some(ShaderStage::TessControl),
            "Tessellation evaluation info" => section = Some(ShaderStage::TessEvaluation),
            "Compute info" => section = Some(ShaderStage::Compute),
            "Geometry info" => section = Some(ShaderStage::Geometry),
            "Fragment info" => section = Some(ShaderStage::Fragment),
            _ if entry.ends_with(" info") => section = None,
            _ => {}
        }
        let mut stages = shader.stages().zip(compiled);
        if let Some((stage, compiled)) = stages.find(|(stage, _)| Some(stage.stage) == section && !stage.is_built_in())
        {
            errors.extend(read_entry(entry, stage, compiled).filter(Diagnostic::is_error));
        }
    }
    if !errors.is_empty() {
        errors.truncate(MOST_A_LOG);
        return errors;
    }
    // Without lines, the error goes where a name that it quotes is declared.
    let message = log.trim().trim_start_matches("error: ").replace("hotset_", "");
    let own = || shader.users_stages().rev();
    let mut quoted = message.split(['`', '\'', '"']).skip(1).step_by(2);
    let span: Option<Span> = quoted.find_map(|name| own().find_map(|stage| stage.span_of(name)));
    let span = span.unwrap_or_else(|| own().next().unwrap_or(shader.first()).start());
    vec![span.error(format!("{NOT_LINKED}: {message}"))]
}

impl Expanded {
    pub fn is_built_in(&self) -> bool {
        self.files[0].is_built_in()
    }

    fn directive_span(&self, wanted: &str) -> Option<Span> {
        let is_wanted = |&line: &usize| self.line(line).directive().is_some_and(|(name, _)| name == wanted);
        let line = (0..self.lines.len()).find(is_wanted)?;
        let code = &self.line(line).code;
        Some(self.span(&TokenRange { line, bytes: text::range_in(code, code.trim()) }))
    }
}
