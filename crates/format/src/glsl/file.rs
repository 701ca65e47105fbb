//! One GLSL file, cut into lines of code and directives.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::words;
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::text;

/// How a trailing comment shapes a uniform's widget.
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    Range(f32, f32),
    Colour,
    /// Values with their labels.
    Choice(Arc<[(i32, String)]>),
}

#[derive(Debug)]
pub(super) struct Line {
    pub number: usize,
    /// Where the line starts in the text.
    start: usize,
    /// Comments are blanked byte for byte, so that offsets hold for the text too.
    pub code: String,
    /// For `#if`, `#elif` and `#else`: the line that ends the branch.
    pub branch_end: Option<usize>,
    pub hint: Option<Hint>,
}

impl Line {
    /// The directive's name and the rest of its line.
    pub fn directive(&self) -> Option<(&str, &str)> {
        directive(&self.code)
    }
}

/// Splits a line of code such as `#define A 1` into the directive's name and the rest.
pub(super) fn directive(code: &str) -> Option<(&str, &str)> {
    let after = code.trim_start().strip_prefix('#')?.trim_start();
    let (name, rest) = after.split_at(after.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(after.len()));
    Some((name, rest.trim()))
}

#[derive(Debug)]
pub struct ShaderFile {
    pub path: Arc<Path>,
    pub text: String,
    /// Without the blank ones.
    pub(super) lines: Vec<Line>,
    pub(super) names: FxHashSet<String>,
}

impl ShaderFile {
    pub fn is_built_in(&self) -> bool {
        self.path.starts_with("<hotset")
    }

    pub fn scan(text: &str, report: &Report) -> Result<Self, Diagnostic> {
        let mut source =
            Self { path: report.file.clone(), text: text.to_owned(), lines: Vec::new(), names: Default::default() };
        let mut open_comment = None;
        let mut continues = false;
        for (line, number) in text.lines().zip(1..) {
            let start = text::offset_in(text, line);
            let (mut code, comment) = blank_comments(line, start, &mut open_comment);
            let joins_previous = std::mem::replace(&mut continues, code.ends_with('\\'));
            code.truncate(code.len() - usize::from(continues));
            source.names.extend(words(&code).map(|(_, word)| word.to_owned()));
            match source.lines.last_mut() {
                Some(previous) if joins_previous => previous.code += &code,
                _ if code.is_empty() && !continues => {}
                _ => source.lines.push(Line { number, start, code, branch_end: None, hint: hint(comment) }),
            }
        }
        if let Some(at) = open_comment {
            return Err(Span::in_text(&source.path, text, at..at + 2).error("this comment is never closed"));
        }
        source.refuse_stray_characters()?;
        source.guard_if_once();
        source.link_branches();
        Ok(source)
    }

    /// For a text that has `count` lines of ours before its author's, whose lines keep their numbers.
    pub fn after_lines(mut self, count: usize) -> Self {
        for line in &mut self.lines {
            line.number = line.number.saturating_sub(count).max(1);
        }
        self
    }

    /// Every name in it, also in the branches that are not compiled.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The comment at the end of the line that declares a uniform.
    pub fn comment_on(&self, uniform: &str) -> Option<&str> {
        let declares =
            |line: &&Line| ["uniform", uniform].iter().all(|wanted| words(&line.code).any(|(_, word)| word == *wanted));
        Some(self.text[self.lines.iter().find(declares)?.start..].lines().next()?.split_once("//")?.1.trim())
    }

    pub fn empty() -> Self {
        Self::scan("", &Report::new(Path::new(""))).expect("nothing can be wrong with no text")
    }

    pub(super) fn span(&self, line: usize, bytes: Range<usize>) -> Span {
        let line = &self.lines[line];
        Span::in_line(&self.path, line.number, self.text[line.start..].lines().next().unwrap_or(""), bytes)
    }

    /// Drivers give only "syntax error" for these.
    fn refuse_stray_characters(&self) -> Result<(), Diagnostic> {
        for (index, line) in self.lines.iter().enumerate() {
            let free_text = line.directive().is_some_and(|(name, rest)| match name {
                "include" => rest.starts_with(['"', '<']),
                _ => matches!(name, "pragma" | "error"),
            });
            let odd = line.code.match_indices(|c: char| !c.is_ascii() || c == '\0');
            if let Some((at, cause)) =
                odd.filter(|_| !free_text).find_map(|(at, c)| Some((at..at + c.len(), text::stray_character(c)?)))
            {
                return Err(self.span(index, at).error(cause));
            }
        }
        Ok(())
    }

    /// Turns `#pragma once` into an ordinary guard, which also holds inside branches that the driver decides.
    fn guard_if_once(&mut self) {
        let Some(at) = self.lines.iter().position(|line| line.directive() == Some(("pragma", "once"))) else { return };
        let Line { number, start, .. } = self.lines.remove(at);
        let guard = format!("hotset_once_{:x}", xxhash_rust::xxh3::xxh3_64(self.path.as_os_str().as_encoded_bytes()));
        let line = |code| Line { number, start, code, branch_end: None, hint: None };
        self.lines.splice(0..0, [line(format!("#ifndef {guard}")), line(format!("#define {guard}"))]);
        self.lines.push(line("#endif".to_owned()));
    }

    fn link_branches(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.lines.len() {
            let (ends, starts) = match self.lines[index].directive() {
                Some(("if" | "ifdef" | "ifndef", _)) => (false, true),
                Some(("elif" | "else", _)) => (true, true),
                Some(("endif", _)) => (true, false),
                _ => continue,
            };
            if let Some(branch) = open.pop_if(|_| ends) {
                self.lines[branch].branch_end = Some(index);
            }
            open.extend(starts.then_some(index));
        }
    }
}

/// A line's code and its trailing `//` comment. `open` holds the offset of a `/*` that is not closed yet.
pub(super) fn blank_comments<'a>(line: &'a str, start: usize, open: &mut Option<usize>) -> (String, &'a str) {
    let (mut code, mut rest, mut trailing) = (String::new(), line, "");
    while !rest.is_empty() {
        if open.is_some() {
            let end = rest.find("*/").map(|at| at + 2);
            *open = open.filter(|_| end.is_none());
            code.extend(std::iter::repeat_n(' ', end.unwrap_or(rest.len())));
            rest = &rest[end.unwrap_or(rest.len())..];
        } else if let Some(comment) = rest.strip_prefix("//") {
            (trailing, rest) = (comment, "");
        } else if let Some(inside) = rest.strip_prefix("/*") {
            *open = Some(start + text::offset_in(line, rest));
            code += "  ";
            rest = inside;
        } else {
            // The name of an included file may hold `//`.
            let quoted = rest.strip_prefix('"').and_then(|inside| inside.find('"')).map(|at| at + 2);
            let (kept, after) = rest.split_at(quoted.unwrap_or(rest.ceil_char_boundary(1)));
            code += kept;
            rest = after;
        }
    }
    code.truncate(code.trim_end_matches([' ', '\t', '\r']).len());
    (code, trailing)
}

fn hint(comment: &str) -> Option<Hint> {
    let mut words = comment.split([' ', '\t', ',', ':']).filter(|word| !word.is_empty());
    match &words.next()?.to_ascii_lowercase()[..] {
        "color" | "colour" => Some(Hint::Colour),
        "choice" => {
            let option = |text: &str| {
                text.split_once('=')
                    .and_then(|(value, label)| Some((value.trim().parse().ok()?, label.trim().to_owned())))
            };
            comment.trim_start().get(6..)?.split(',').map(option).collect::<Option<_>>().map(Hint::Choice)
        }
        "range" => {
            let mut number = || text::number(words.next()?).ok().map(|number| number as f32);
            let (low, high) = (number()?, number()?);
            (low < high).then_some(Hint::Range(low, high))
        }
        _ => None,
    }
}
