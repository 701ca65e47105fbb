//! Filling in `#include`.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conditions::Macros;
use super::{Expanded, LineOrigin, ShaderFile, ShaderStage, Symbols, library, words};
use crate::diagnostic::{Diagnostic, Reference, Span};
use crate::{limits, text};

/// Finds the file that an `#include` names.
pub type Include<'a> = &'a mut dyn FnMut(&Reference) -> Result<Arc<ShaderFile>, Diagnostic>;

struct Expander<'a> {
    result: Expanded,
    include: Include<'a>,
    macros: Macros,
    /// The file that each `#include` line led to. A line is met again each time that its own file is included.
    followed: FxHashMap<(usize, usize), Result<usize, Diagnostic>>,
    numbers: FxHashMap<Arc<Path>, usize>,
    /// The files being expanded, outermost first.
    open: Vec<usize>,
    /// How many of the branches around this line the driver will decide.
    doubts: usize,
    bytes: u64,
}

/// An `#if` that has not reached its `#endif`.
struct Conditional {
    /// An earlier branch is certain to be compiled, if none before it is.
    settled: bool,
    /// Where the macros stood when the first uncertain branch began.
    doubted_from: Option<usize>,
    guard: Option<String>,
}

pub fn expand(
    stage: ShaderStage,
    source: Arc<ShaderFile>,
    defines: &[(String, String)],
    include: Include,
) -> Result<Expanded, Diagnostic> {
    // The last definition of a name wins; a driver would refuse two.
    let mut kept: Vec<(String, String)> = Vec::new();
    for define in defines {
        kept.retain(|(name, _)| *name != define.0);
        kept.push(define.clone());
    }
    let mut macros = Macros::default();
    kept.iter().for_each(|(name, _)| macros.set(name, Some(true)));
    let numbers = FxHashMap::from_iter([(source.path.clone(), 0)]);
    let result = Expanded {
        stage,
        defines: kept,
        files: vec![source],
        lines: Vec::new(),
        problems: Vec::new(),
        symbols: Symbols::default(),
        hash: 0,
    };
    let mut expander = Expander {
        result,
        include,
        macros,
        followed: FxHashMap::default(),
        numbers,
        open: Vec::new(),
        doubts: 0,
        bytes: 0,
    };
    expander.file(0)?;

    let mut result = expander.result;
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    (stage, &result.defines).hash(&mut hasher);
    result.all_code().for_each(|code| code.hash(&mut hasher));
    result.hash = hasher.finish();
    result.symbols = Symbols::scan(&result);
    Ok(result)
}

impl Expander<'_> {
    fn file(&mut self, file: usize) -> Result<(), Diagnostic> {
        let source = self.result.files[file].clone();
        let mut conditionals: Vec<Conditional> = Vec::new();
        let doubts_before = self.doubts;
        self.open.push(file);
        let mut next = 0;
        while let Some(line) = source.lines.get(next) {
            let index = next;
            next += 1;
            self.bytes += line.code.len() as u64 + 1;
            if self.bytes > limits::SHADER_BYTES {
                let limit = limits::SHADER_BYTES / limits::MIB;
                return Err(self
                    .result
                    .start()
                    .error(format!("with its includes, this shader is past the limit of {limit} MiB")));
            }
            match line.directive() {
                Some(("include", rest)) => {
                    self.include(file, index, rest)?;
                    continue;
                }
                Some((name @ ("define" | "undef"), rest)) => {
                    words(rest).take(1).for_each(|(_, word)| self.macros.set(word, Some(name == "define")));
                }
                Some((name @ ("if" | "ifdef" | "ifndef" | "elif" | "else"), rest)) => {
                    if name.starts_with("if") {
                        conditionals.push(Conditional { settled: false, doubted_from: None, guard: None });
                    }
                    if conditionals.last_mut().is_some_and(|conditional| !self.enter_branch(conditional, name, rest)) {
                        next = line.branch_end.unwrap_or(next);
                    }
                }
                Some(("endif", _)) => conditionals.pop().into_iter().for_each(|conditional| self.leave(conditional)),
                _ => {}
            }
            self.result.lines.push(LineOrigin { file, line: index, is_certain: self.doubts == 0 });
        }
        self.doubts = doubts_before;
        self.open.pop();
        Ok(())
    }

    /// Whether the branch may be compiled.
    fn enter_branch(&mut self, conditional: &mut Conditional, directive: &str, condition: &str) -> bool {
        conditional.doubted_from.into_iter().for_each(|mark| self.macros.doubt_since(mark));
        let truth = if conditional.settled { Some(false) } else { self.macros.evaluate(directive, condition) };
        conditional.settled |= truth == Some(true);
        conditional.guard = (directive == "ifndef").then(|| condition.to_owned());
        if truth.is_none() && conditional.doubted_from.is_none() {
            conditional.doubted_from = Some(self.macros.mark());
            self.doubts += 1;
        }
        truth != Some(false)
    }

    fn leave(&mut self, conditional: Conditional) {
        let Some(mark) = conditional.doubted_from else { return };
        // After `#ifndef X`, `#define X` and `#endif`, X is defined whichever way it went.
        let guard = conditional.guard.filter(|guard| self.macros.is_defined(guard) == Some(true));
        self.bytes += (self.macros.mark() - mark) as u64;
        self.macros.doubt_since(mark);
        guard.into_iter().for_each(|guard| self.macros.set(&guard, Some(true)));
        self.doubts -= 1;
    }

    fn include(&mut self, file: usize, line: usize, rest: &str) -> Result<(), Diagnostic> {
        if !self.followed.contains_key(&(file, line)) {
            let found = self.look_up(file, line, rest);
            self.followed.insert((file, line), found);
        }
        match self.followed[&(file, line)].clone().and_then(|included| self.check_nesting(included, file, line, rest)) {
            Ok(included) => self.file(included),
            Err(error) if self.doubts == 0 => Err(error),
            Err(error) => {
                // Each costs memory for its message.
                self.bytes += 1024;
                self.result.problems.push((self.result.lines.len(), error));
                self.result.lines.push(LineOrigin { file, line, is_certain: false });
                Ok(())
            }
        }
    }

    fn look_up(&mut self, file: usize, line: usize, rest: &str) -> Result<usize, Diagnostic> {
        let span = self.span(file, line, rest);
        let name = super::references::included_name(rest).ok_or_else(|| span.error("expected `#include \"FILE\"`"))?;
        let reference = Reference { name: name.to_owned(), span };
        let found = match library::include(&reference, rest.starts_with('<')) {
            Some(built_in) => built_in?,
            None => (self.include)(&reference)?,
        };
        Ok(*self.numbers.entry(found.path.clone()).or_insert_with(|| {
            self.result.files.push(found);
            self.result.files.len() - 1
        }))
    }

    fn check_nesting(&self, included: usize, file: usize, line: usize, rest: &str) -> Result<usize, Diagnostic> {
        // A guard stops a file the second time that it is entered, so only a third time is a cycle.
        let message = if self.open.iter().filter(|&&open| open == included).count() >= 2 {
            format!("{rest} includes itself; give it `#pragma once` or a guard")
        } else if self.open.len() > limits::DEPTH {
            format!("includes are nested deeper than the limit of {} levels", limits::DEPTH)
        } else {
            return Ok(included);
        };
        Err(self.span(file, line, rest).error(message))
    }

    fn span(&self, file: usize, line: usize, part: &str) -> Span {
        let source = &self.result.files[file];
        source.span(line, text::range_in(&source.lines[line].code, part))
    }
}
