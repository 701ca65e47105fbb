//! Drivers' compile logs, mapped back to the user's files and lines.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Compilable, Expanded, words};
use crate::format::diagnostic::{Diagnostic, Place, Severity};
use crate::format::text;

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

/// Lines that only sum up the others.
const SUMMARIES: [&str; 4] = ["compilation errors", "failed to compile with", "successfully compiled", "No errors"];

pub fn read(log: &str, failed: bool, stage: &Expanded, compiled: &Compilable) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let mut unknown = false;
    for entry in log.lines().map(str::trim).filter(|entry| !entry.is_empty()) {
        let Some(found) = FORMS.iter().find_map(|form| form.captures(entry)) else {
            unknown |= !SUMMARIES.iter().any(|summary| entry.contains(summary));
            continue;
        };
        let number = |name| found.name(name).and_then(|digits| digits.as_str().parse::<usize>().ok());
        let severity =
            if found["severity"].eq_ignore_ascii_case("error") { Severity::Error } else { Severity::Warning };
        let line = number("line").and_then(|line| line.checked_sub(compiled.prelude_lines + 1));
        diagnostics.push(locate(stage, line, number("column"), severity, &found["text"]));
    }
    if failed && !diagnostics.iter().any(Diagnostic::is_error) {
        return vec![stage.start().error(format!("the shader does not compile:\n{}", log.trim()))];
    }
    if unknown && diagnostics.is_empty() {
        diagnostics.push(stage.start().warning(log.trim()));
    }
    // After an error, warnings are mostly its echo. So is whatever follows it on its line.
    diagnostics.retain(|diagnostic| !failed || diagnostic.is_error());
    diagnostics.dedup_by(|next, first| (&next.place.file, next.place.line) == (&first.place.file, first.place.line));
    diagnostics.truncate(20);
    diagnostics
}

fn locate(stage: &Expanded, line: Option<usize>, column: Option<usize>, severity: Severity, text: &str) -> Diagnostic {
    let mut message =
        text.replace("hotset_FragColor", "gl_FragColor").replace("hotset_", "").replace("; candidates are:", "");
    if stage.is_shadertoy() && line.is_some_and(|line| line >= stage.lines.len()) {
        message = "a `}` is missing, or the entry is not `void mainImage(out vec4 color, in vec2 pixel)`".to_owned();
    }
    // A line past the user's last one is in our ending, or is the end of the file.
    let Some(line) = line.zip(stage.lines.len().checked_sub(1)).map(|(line, last)| line.min(last)) else {
        let place = stage.directive_place("version").unwrap_or_else(|| stage.start());
        return Diagnostic { severity, place, message };
    };
    if let Some((_, problem)) = stage.problems.iter().find(|(at, _)| *at == line) {
        return problem.clone();
    }
    let code = stage.code(line);
    if message.contains("too many") && text::has_decimal_comma(code) {
        message = text::with_cause(message, Some(text::DECIMAL_COMMA));
    }
    let quoted = message.split(['`', '\'', '"']).nth(1);
    let named = words(code).find(|&(_, word)| Some(word) == quoted).map(|(at, _)| at);
    Diagnostic { severity, place: stage.place(line, named.unwrap_or_else(|| offset_of(code, column))), message }
}

/// Mesa counts columns after its preprocessor has made each run of white space one space.
fn offset_of(code: &str, column: Option<usize>) -> usize {
    let is_blank = |at: usize| code.as_bytes().get(at).is_some_and(u8::is_ascii_whitespace);
    let mut kept = (0..code.len()).filter(|&at| !(is_blank(at) && is_blank(at + 1)));
    let at = column.and_then(|column| kept.nth(column.saturating_sub(1))).unwrap_or(0);
    (at..code.len()).find(|&at| !is_blank(at)).unwrap_or(at)
}

/// Link logs have no lines, so the error goes where a name that it quotes is declared.
pub fn read_link(log: &str, stages: &[&Expanded]) -> Diagnostic {
    let message = log.trim().trim_start_matches("error: ").replace("hotset_", "");
    let own = || stages.iter().rev().filter(|stage| !stage.is_built_in());
    let mut quoted = message.split(['`', '\'', '"']).skip(1).step_by(2);
    let place: Option<Place> = quoted.find_map(|name| own().find_map(|stage| stage.find(name)));
    let place = place.unwrap_or_else(|| own().next().unwrap_or(&stages[0]).start());
    place.error(format!("the shaders do not link: {message}"))
}

impl Expanded {
    pub fn is_built_in(&self) -> bool {
        self.files[0].path.is_relative() && self.files[0].path.starts_with("<hotset")
    }

    fn directive_place(&self, wanted: &str) -> Option<Place> {
        let is_wanted = |&(file, line): &(usize, usize)| {
            self.files[file].lines[line].directive().is_some_and(|(name, _)| name == wanted)
        };
        self.lines.iter().position(is_wanted).map(|line| self.place(line, 0))
    }
}
